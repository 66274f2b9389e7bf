import os
from pathlib import Path

from support import run_python


def failure(source):
    Path("bad.py").write_text(source)
    result = run_python("bad.py")
    assert result.returncode == 1
    return result.stderr.replace(os.getcwd() + "/", "")


def test_carets_mark_the_failing_operator():
    assert failure("zero = 0\nprint(1 + 2 // zero)\n") == (
        "Traceback (most recent call last):\n"
        '  File "bad.py", line 2, in <module>\n'
        "    print(1 + 2 // zero)\n"
        "              ~~^^~~~~~\n"
        "ZeroDivisionError: integer division or modulo by zero\n"
    )


def test_a_syntax_error_shows_the_line_and_a_caret():
    assert failure("x = 1\ny = (2 3)\n").startswith('  File "bad.py", line 2\n    y = (2 3)\n         ^^^\n')


def test_a_misspelt_name_gets_a_hint():
    assert failure("length = 1\nlenght").endswith("Did you mean: 'length'?\n")


def test_runaway_recursion_is_abbreviated():
    assert "[Previous line repeated 996 more times]\nRecursionError" in failure("def f(): f()\nf()")


def test_recursion_through_native_code_raises():
    source = "import sys; sys.setrecursionlimit(10**7)\nnest = []\nfor _ in range(10**6): nest = [nest]\nrepr(nest)"
    assert "RecursionError" in failure(source)


def test_the_traceback_limit_keeps_the_innermost_frames():
    report = failure("import sys; sys.tracebacklimit = 1\ndef inner(): 1 / 0\ninner()")
    assert "in inner" in report
    assert "in <module>" not in report


def test_showing_an_error_runs_no_file_that_shadows_the_library():
    Path("project").mkdir()
    for name in ("traceback", "token", "re", "textwrap"):
        Path(f"project/{name}.py").write_text("print('shadow')")
    Path("project/main.py").write_text("print(1 / 0)")
    result = run_python("project/main.py")
    assert result.stdout == ""
    assert "~~^~~" in result.stderr


def test_an_error_is_shown_even_when_nothing_can_be_imported():
    report = failure("import sys; sys.modules['traceback'] = None\nraise KeyError('plain')")
    assert report.endswith("line 2, in <module>\n    raise KeyError('plain')\nKeyError: 'plain'\n")


def test_a_broken_hook_shows_both_errors():
    report = failure("import sys; sys.excepthook = lambda *_: 1 / 0\nraise KeyError('first')")
    assert report.index("Error in sys.excepthook:") < report.index("Original exception was:") < report.index("KeyError")


def test_importlib_frames_are_left_out():
    Path("broken.py").write_text("1 / 0")
    assert "importlib" not in failure("import broken")
    assert "importlib" not in failure("import absent")


def test_an_error_in_a_finaliser_is_reported_and_survived():
    result = run_python("-c", "class A:\n    def __del__(self): raise OSError('late')\nA()\nprint('on')")
    assert (result.returncode, result.stdout) == (0, "on\n")
    assert result.stderr.startswith("Exception ignored in: <function A.__del__")
    assert result.stderr.endswith("OSError: late\n")
