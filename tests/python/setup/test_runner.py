"""The test runner notices each way in which a test can go wrong."""

import sys
from pathlib import Path

from support import run_python

RUNNER = Path(__file__).resolve().parents[1] / "run.py"


def run(source):
    Path("test_sample.py").write_text(source)
    result = run_python(RUNNER, "test_sample.py")
    return result.returncode, result.stdout.splitlines()[-1]


def test_passes_and_failures_are_counted():
    assert run("def test_a(): pass") == (0, "1 passed, 0 failed")
    assert run("def test_a(): assert False\ndef test_b(): pass") == (1, "1 passed, 1 failed")


def test_tests_that_are_left_out_are_counted():
    source = "def test_a(): pass\ndef test_b(): assert False\ntest_b.left_out = True"
    assert run(source) == (0, "1 passed, 0 failed, 1 left out")


def test_dying_process_is_a_failure():
    assert run("import os\ndef test_a(): os.kill(os.getpid(), 9)") == (1, "0 passed, 1 failed")
    assert run("import os\ndef test_a(): pass\ndef test_b(): os._exit(0)") == (1, "1 passed, 1 failed")


def test_file_that_does_not_load_is_a_failure():
    assert run("def test_a(:") == (1, "0 passed, 1 failed")


def test_generator_is_not_taken_for_a_passing_test():
    assert run("def test_a(): yield") == (1, "0 passed, 1 failed")


def test_raises_demands_the_exception_and_its_message():
    source = """from support import raises
def test_nothing_raised():
    with raises(KeyError): pass
def test_other_message():
    with raises(ValueError, "a"): raise ValueError("b")
def test_other_type():
    with raises(ValueError): raise KeyError
"""
    assert run(source) == (1, "0 passed, 3 failed")


def test_leak_is_a_failure_where_references_are_counted():
    leaking = (1, "0 passed, 1 failed") if hasattr(sys, "gettotalrefcount") else (0, "1 passed, 0 failed")
    assert run("kept = []\ndef test_a(): kept.append(kept)") == leaking
    assert run("kept = []\ndef test_a(): kept.append(object())") == leaking


def test_filling_a_cache_or_leaving_a_cycle_is_no_leak():
    source = """kept = []
def test_cache():
    if len(kept) < 3: kept.append(object())
def test_cycle():
    cycle = []
    cycle.append(cycle)
"""
    assert run(source) == (0, "2 passed, 0 failed")
