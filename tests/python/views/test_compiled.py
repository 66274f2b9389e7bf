"""`imugi -m imugi show graph`, `show machine` and `hot`: what the JIT makes of a program."""

import json
import os
import sys
import textwrap
from pathlib import Path

from support import IS_IMUGI, raises, run_python

SQUARES = """\
def 제곱(n):
    return n * n

def total(items):
    result = 0
    for item in items:
        result += 제곱(item)
    return result

for _ in range(60):
    total([3] * 1000)
"""


def needs_jit(test):
    test.left_out = not (IS_IMUGI and "bmi2" in Path("/proc/cpuinfo").read_text())
    return test


def view(command, source, *more, mode="on"):
    Path("program.py").write_text(source, encoding="utf-8")
    environment = os.environ | {"IMUGI_JIT": mode}
    return run_python("-m", "imugi", *command.split(), "program.py", *more, env=environment)


def facts(command, source, *more):
    return json.loads(view(command + " --json", source, *more).stdout)


def lines_of(rows, name):
    return {row["span"][0] for row in rows if row["name"] == name and row["group"] == "total"}


@needs_jit
def test_an_inlined_node_is_placed_in_the_function_that_it_came_from():
    rows = facts("show graph", SQUARES)["stages"]["graph"]
    assert [2, 11, 2, 16] in [row["span"] for row in rows if row["group"] == "total"]
    assert (lines_of(rows, "MULTIPLY_CHECKED"), lines_of(rows, "ADD_CHECKED")) == ({2}, {7})


@needs_jit
def test_machine_code_is_placed_on_its_line_and_names_the_runtime():
    rows = facts("show machine", SQUARES)["stages"]["machine"]
    assert lines_of(rows, "imul") == {2}
    assert any("[pending_interrupts]" in row["detail"] for row in rows)
    assert {row["detail"] for row in rows if row["name"] == "jo"} <= {row["lead"] for row in rows}


@needs_jit
def test_a_short_loop_is_enough_to_be_shown():
    shown = view("show graph", "import sys\nx = 0.5\nfor i in range(99):\n    x *= 1.5\nprint(sys.argv[1])\n", "hello")
    assert shown.stdout.startswith("hello\ngraph of <module>, from its loop on line 3\n")
    assert "   4 |     x *= 1.5\n" in shown.stdout and "FLOAT_MULTIPLY" in shown.stdout


@needs_jit
def test_a_program_that_compiles_nothing_is_told_so():
    assert view("show machine", "x = 1\n").stdout.startswith("Nothing was compiled")
    assert view("hot", "for i in range(99): pass\n").stdout.startswith("Nothing ran often enough")


@needs_jit
def test_hot_names_what_was_inlined():
    report = facts("hot", SQUARES)
    assert ("total", ["제곱"]) in [(entry["function"], entry["inlined"]) for entry in report["compiled"]]


@needs_jit
def test_hot_gives_the_line_and_reason_of_each_departure():
    left = facts("hot", SQUARES + "total([3, 0.5])\n제곱 = abs\n")["left"]
    reasons = {(entry["line"], entry["function"]): entry["reason"] for entry in left}
    assert reasons[2, "제곱"].startswith("an operand had another type")
    assert reasons[4, "total"] == "a global, class or function that it took for constant was changed"


@needs_jit
def test_hot_reports_on_imported_code_only_when_asked():
    source = "import colorsys\nfor i in range(30000): colorsys.rgb_to_yiq(0.5, 0.25, 0.75)\n"
    assert "colorsys.py:" not in view("hot", source).stdout
    assert "colorsys.py:" in view("hot --all", source).stdout


@needs_jit
def test_hot_still_reports_when_the_program_raises():
    result = view("hot", SQUARES + "1 / 0\n")
    assert result.returncode == 1
    assert result.stderr.endswith("ZeroDivisionError: division by zero\n") and "제곱" in result.stdout


@needs_jit
def test_with_the_jit_off_the_program_is_not_run():
    for command in ("hot", "show graph", "tour --jit"):
        result = view(command, "open('ran', 'w')\n", mode="off")
        assert (result.returncode, os.path.exists("ran")) == (2, False)
        assert result.stderr.startswith("imugi: the JIT is off")


@needs_jit
def test_a_missing_disassembler_is_named():
    Path("program.py").write_text("")
    program = """
import sys, imugi.commands, imugi.disassembly
imugi.disassembly._LIBRARIES = {"libabsent.so": 16}
sys.argv[1:] = ["show", "machine", "program.py"]
sys.exit(imugi.commands.main())
"""
    result = run_python("-c", program)
    assert result.returncode == 2 and "libcapstone-dev" in result.stderr


@needs_jit
def test_the_tour_runs_a_program_twice_only_when_asked_for_the_jit():
    source = "with open('runs', 'a') as file: file.write('x')\nfor i in range(99): pass\n"
    assert "graph" not in facts("tour", source)["stages"]
    stages = facts("tour --jit", source)["stages"]
    assert stages["graph"] and stages["machine"]
    assert Path("runs").read_text() == "xxx"


@needs_jit
def test_hot_reports_once_when_the_program_forks():
    report = facts("hot", "import os\nif os.fork(): os.wait()\nprint('both')\n")
    assert report["output"] == "both\nboth\n"


@needs_jit
def test_the_program_has_its_name_as_it_was_typed():
    assert facts("hot", "import sys\nprint(sys.argv)\n")["output"] == "['program.py']\n"


@needs_jit
def test_perf_is_told_the_name_and_file_of_compiled_code():
    Path("program.py").write_text(SQUARES + "import os\nprint(os.getpid())\n", encoding="utf-8")
    names = Path(f"/tmp/perf-{int(run_python('-X', 'jit=on', '-X', 'perf', 'program.py').stdout)}.map")
    text = names.read_text(encoding="utf-8")
    names.unlink()
    assert f" py::제곱:{os.path.abspath('program.py')}:1\n" in text


@needs_jit
def test_perf_is_told_of_what_is_compiled_while_the_trampoline_is_active():
    source = """
        import os, sys

        def spin(name):
            exec(f"def {name}(n): return n * n", space := {})
            for n in range(100):
                space[name](n)
            print(sys.is_stack_trampoline_active())

        spin("before")
        sys.activate_stack_trampoline("perf")
        spin("during")
        sys.deactivate_stack_trampoline()
        spin("after")
        print(os.getpid())
    """
    Path("program.py").write_text(textwrap.dedent(source), encoding="utf-8")
    *states, process = run_python("-X", "jit=eager", "program.py").stdout.split()
    names = Path(f"/tmp/perf-{process}.map")
    text = names.read_text(encoding="utf-8")
    names.unlink()
    assert states == ["False", "True", "False"]
    assert [f"py::{name}:" in text for name in ("before", "during", "after")] == [False, True, False]


def test_perf_is_the_only_backend_for_the_trampoline():
    with raises(ValueError, "invalid backend: x"):
        sys.activate_stack_trampoline("x")
    with raises(ValueError, "embedded null character"):
        sys.activate_stack_trampoline("perf\0")
    assert not sys.is_stack_trampoline_active()
