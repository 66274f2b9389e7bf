import _multiprocessing
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

from support import only_imugi, raises, run_python


def test_a_pool_of_forked_workers_gives_its_results_in_order():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(abs, range(-5, 0)) == [5, 4, 3, 2, 1]


def test_a_shared_semaphore_keeps_to_its_bound():
    semaphore = multiprocessing.BoundedSemaphore(1)
    assert semaphore.acquire()
    assert not semaphore.acquire(timeout=0.001)
    semaphore.release()
    with raises(ValueError, "semaphore or lock released too many times"):
        semaphore.release()


def test_a_forked_child_has_only_the_thread_that_forked():
    stop = threading.Event()
    thread = threading.Thread(target=stop.wait)
    thread.start()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        os._exit(len(sys._current_frames()) + thread.is_alive())
    stop.set()
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_a_fatal_signal_shows_the_python_stack():
    result = run_python(
        "-X", "faulthandler", "-c", "import faulthandler\ndef doomed(): faulthandler._sigabrt()\ndoomed()"
    )
    assert result.returncode == -signal.SIGABRT
    assert '  File "<string>", line 2 in doomed\n  File "<string>", line 3 in <module>\n' in result.stderr


def test_real_faults_show_the_python_stack_even_with_no_c_stack_left():
    for fault in ("_read_null", "_stack_overflow"):
        result = run_python("-X", "faulthandler", "-c", f"import faulthandler\nfaulthandler.{fault}()")
        assert result.returncode < 0
        assert result.stderr.startswith("Fatal Python error: Segmentation fault\n")
        assert '  File "<string>", line 2 in <module>\n' in result.stderr


def test_a_fatal_signal_names_the_native_modules_that_are_not_standard():
    program = "import faulthandler, sys\nsys.stdlib_module_names -= {%s}\nfaulthandler._sigabrt()"
    report = run_python("-X", "faulthandler", "-c", program % "'sys', 'faulthandler', 'os'").stderr
    assert "\nExtension modules: sys, faulthandler (total: 2)\n" in report
    assert "Extension modules" not in run_python("-X", "faulthandler", "-c", program % "'os'").stderr


def test_verbose_start_up_names_the_first_imports():
    assert "import '_thread'" in run_python("-v", "-c", "pass").stderr


@only_imugi
def test_a_host_program_gets_a_status_for_each_step():
    host = Path(sys.executable).with_name("embedding_example")
    assert subprocess.run([host], capture_output=True, text=True, check=True).stdout.splitlines() == [
        "initialise: ok",
        "define: ok",
        "[0, 1, 4, 9, 16]",
        "use: ok",
        "fail: error: the program raised an exception",
        "leave: asked to exit with 3",
        "finalise: ok",
    ]


def test_enabling_the_fault_handler_asks_its_file_once():
    program = """import faulthandler, types
faulthandler.enable(types.SimpleNamespace(fileno=lambda: print("fileno") or 2, flush=lambda: print("flush")))"""
    assert run_python("-c", program).stdout == "fileno\nflush\n"


def test_a_semaphore_that_cannot_be_opened_is_never_finalized():
    values = []

    class Watched(_multiprocessing.SemLock):
        def __del__(self):
            values.append(self._get_value())

    with raises(OSError):
        Watched(1, 1, 1, "/not/a/name", True)
    with raises(OSError):
        Watched._rebuild(0, 1, 1, "/not/a/name")
    assert values == []
