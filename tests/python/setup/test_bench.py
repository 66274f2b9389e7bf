"""How `make bench` runs its peer."""

import shlex
import sys
from pathlib import Path

from support import run_python

BENCH = str(Path(__file__).resolve().parents[3] / "bench/run.py")


def bench_beside(script):
    peer = Path("shim").absolute()
    peer.write_text(f"#!/bin/sh\n{script}\n")
    peer.chmod(0o755)
    return run_python(BENCH, "--peer", str(peer), "--repeats", "1", "startup")


def test_a_shim_in_front_of_the_peer_is_not_timed():
    result = bench_beside(f'echo "$@" >>calls; exec {shlex.quote(sys.executable)} "$@"')
    assert result.returncode == 0, result.stderr
    assert "geometric mean" in result.stdout
    assert "startup.py" not in Path("calls").read_text()


def test_a_peer_that_does_not_start_is_reported_before_anything_is_timed():
    result = bench_beside("exit 127")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("shim failed to start, with status 127\n")
