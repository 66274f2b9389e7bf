"""The chart that `make bench` draws."""

import runpy
from pathlib import Path
from xml.etree import ElementTree

draw = runpy.run_path(str(Path(__file__).resolve().parents[3] / "bench/chart.py"))["draw"]


def test_bars_are_to_scale_and_end_with_the_geometric_mean():
    picture = ElementTree.fromstring(draw({"slow": 1.0, "<fast>": 4.0}, "A & B"))
    _, *bars = picture.iterfind("{*}rect")
    assert [int(bar.get("width")) for bar in bars] == [460, 115, 230]
    words = [label.text for label in picture.iterfind("{*}text")]
    assert words[0] == "Times as fast as A & B"
    assert words[-6:] == ["<fast>", "4.0", "slow", "1.0", "geometric mean", "2.0"]
