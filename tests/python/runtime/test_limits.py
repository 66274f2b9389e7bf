import resource

from support import only_imugi, run_python

ENDLESS_REPR = "import sys; sys.setrecursionlimit(10**7)\nclass A:\n    def __repr__(self): return repr(self)\n"


def limiting(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@only_imugi
def test_a_small_main_stack_still_gives_recursion_error():
    result = run_python("-c", ENDLESS_REPR + "repr(A())", preexec_fn=limiting(resource.RLIMIT_STACK, 1024 * 1024))
    assert result.returncode == 1
    assert "RecursionError" in result.stderr


@only_imugi
def test_the_smallest_thread_stack_still_gives_recursion_error():
    start = "import threading; threading.stack_size(32768); threading.Thread(target=repr, args=[A()]).start()"
    result = run_python("-c", ENDLESS_REPR + start)
    assert result.returncode == 0
    assert "RecursionError" in result.stderr


@only_imugi
def test_a_very_long_chain_of_exceptions_is_shown_whole():
    program = "e = None\nfor i in range(20_000):\n    later = KeyError(i); later.__context__ = e; e = later\nraise e"
    assert run_python("-c", program).stderr.count("KeyError") == 20_000


def test_closed_standard_streams_become_none():
    probe = "import sys; sys.exit(7 if sys.stdin is sys.stdout is None else 1)"
    start = f"import os, sys; os.close(0); os.close(1); os.execv(sys.executable, [sys.executable, '-c', {probe!r}])"
    assert run_python("-c", start).returncode == 7


def test_a_second_import_of_builtins_is_complete():
    program = "import sys; del sys.modules['builtins']; import builtins; print(builtins.len('abc'))"
    assert run_python("-c", program).stdout == "3\n"
