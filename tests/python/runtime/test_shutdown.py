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
