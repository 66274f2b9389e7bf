import os
import tempfile
from pathlib import Path

from support import run_python


def test_threads_end_before_exit_functions_and_those_before_finalisers():
    program = """if True:
        import atexit, threading
        class Resource:
            def __del__(self): print('finalised')
        resource = Resource()
        atexit.register(print, 'second')
        atexit.register(print, 'first')
        threading.Thread(target=lambda: (threading.main_thread().join(), print('thread'))).start()
    """
    assert run_python("-c", program).stdout == "thread\nfirst\nsecond\nfinalised\n"


def test_a_file_left_open_is_flushed():
    run_python("-c", "file = open('left.txt', 'w'); file.write('kept')")
    assert Path("left.txt").read_text() == "kept"


def test_a_busy_daemon_thread_does_not_hold_up_the_exit():
    program = "import threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin, daemon=True).start()"
    result = run_python("-c", program)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_failing_exit_function_does_not_stop_the_others():
    result = run_python("-c", "import atexit; atexit.register(print, 'ran'); atexit.register(int, 'x')")
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert result.stderr.startswith("Exception ignored in atexit callback: <class 'int'>")


def test_a_file_left_open_is_flushed_at_exit():
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "left")
        run_python("-c", f"file = open({path!r}, 'w'); file.write('kept'); cycle = [file]; cycle.append(cycle)")
        with open(path) as file:
            assert file.read() == "kept"


def test_a_suspended_generator_cleans_up_at_exit():
    program = "def waiting():\n    try: yield\n    finally: print('closed')\nheld = waiting(); next(held)"
    assert run_python("-c", program).stdout == "closed\n"


def test_the_callback_of_a_weak_reference_runs_at_exit():
    program = "import os, weakref; target = {1}; os.reference = weakref.ref(target, print)"
    assert run_python("-c", program).stdout.startswith("<weakref at")


def test_a_replaced_standard_output_is_still_flushed_at_exit():
    program = "import sys, types; print('early'); sys.stdout = types.SimpleNamespace(flush=int)"
    assert run_python("-E", "-c", program).stdout == "early\n"


def test_a_stream_class_with_its_own_flush_or_close_is_closed_at_exit():
    for base, method in ("RawIOBase", "flush"), ("BytesIO", "close"):
        program = f"import io, os\nclass S(io.{base}):\n    def {method}(self, say=os.write): say(1, b'ran')\ns = S()"
        assert run_python("-c", program).stdout == "ran"
