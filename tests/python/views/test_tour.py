"""The tour page, driven in headless Chromium. Those tests are left out where it is not installed."""

import html
import json
import os
import shutil
import subprocess
from pathlib import Path

from support import IS_IMUGI, only_imugi, run_python

CHROMIUM = shutil.which("chromium")
QUIET = "--disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync"
HELPERS = """
const press = (key, target = document) => target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const texts = (selector) => Array.from(document.querySelectorAll(selector), (node) => node.textContent.trim());
"""


def in_browser(test):
    test.left_out = not (IS_IMUGI and CHROMIUM)
    return test


def write_page(source, *options):
    Path("program.py").write_text(source, encoding="utf-8")
    return run_python("-m", "imugi", "tour", "program.py", *options)


def ask_page(source, script, *options):
    """What `script`, the body of a function, returns when it is run in the program's page."""
    assert write_page(source, *options).returncode == 0
    with open("program.html", "a", encoding="utf-8") as page:
        page.write(f"<script>{HELPERS} document.title = JSON.stringify((() => {{ {script} }})());</script>")
    # Chromium will not start its sandbox as root.
    flags = [*QUIET.split(), *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={Path('profile').resolve()}"]
    command = [CHROMIUM, "--headless", *flags, "--dump-dom", Path("program.html").resolve().as_uri()]
    document = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=60).stdout
    return json.loads(html.unescape(document.split("<title>")[1].split("</title>")[0]))


@in_browser
def test_keys_step_forwards_and_backwards():
    script = """
        for (let i = 0; i < 9; i++) press("ArrowRight");
        press("ArrowLeft"); press("ArrowLeft");
        const middle = [texts("#stack .row"), texts("mark"), texts("#bytecode .chosen .name"), texts("#output")];
        press("End");
        return [...middle, texts("#output"), texts("#freed .row").length];
    """
    source = "x = 1; y = 2; z = x + y\nbox = [z]; print('합', z); del box\n"
    assert ask_page(source, script) == [["2", "1", "3"], ["x + y"], ["BINARY_OP"], [""], ["합 3"], 1]


@in_browser
def test_selecting_a_node_links_the_other_views():
    script = """
        const tree = document.getElementById("tree");
        while (texts("#tree .chosen .name")[0] !== "BinOp") press("ArrowDown", tree);
        return [texts("mark"), texts("#tokens .linked .name"), texts("#bytecode .linked .name")];
    """
    linked = ask_page("둘 = 2\n'🐉', 둘 + 1\n", script)
    assert linked == [["둘 + 1"], ["NAME", "PLUS", "NUMBER"], ["LOAD_NAME", "LOAD_CONST", "BINARY_OP"]]


@in_browser
def test_programs_text_stays_text():
    source = "print('</script><!--<img src=x>/* script */')\n"
    script = "press('End'); return [texts('#source .text'), texts('#output'), texts('img')];"
    assert ask_page(source, script) == [[source.strip()], [source[7:-3]], []]


@in_browser
def test_page_says_where_a_run_was_cut_or_why_there_was_none():
    assert ask_page("while True: pass", "return texts('#notice')", "--limit", "20")[0].startswith(
        "The run was cut after 20"
    )
    titles, (notice,) = ask_page("x = = 1", "return [texts('main h2'), texts('#notice')]")
    assert titles == ["Source", "Tokens"]
    assert notice.endswith("SyntaxError: invalid syntax")


@only_imugi
def test_a_full_disk_is_reported():
    result = write_page("x = 1\n", "-o", "/dev/full")
    assert (result.returncode, result.stderr) == (2, "imugi: cannot write the output: No space left on device\n")


@only_imugi
def test_page_never_overwrites_the_program():
    assert write_page("x = 1\n", "-o", "program.py").returncode == 2
    assert Path("program.py").read_text(encoding="utf-8") == "x = 1\n"


@in_browser
def test_selecting_a_node_links_its_graph_and_machine_code():
    script = """
        const tree = document.getElementById("tree");
        while (texts("#tree .chosen .name")[0] !== "BinOp") press("ArrowDown", tree);
        return [texts("#graph .linked .name"), texts("#machine .linked .name")];
    """
    graph, machine = ask_page("def f(x):\n    return x * x\nlist(map(f, [0.5] * 30))\n", script, "--jit")
    assert "FLOAT_MULTIPLY" in graph and "mulsd" in machine
