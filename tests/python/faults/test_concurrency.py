"""Forks among threads, daemon threads at exit, and storms of signals."""

from pathlib import Path

from support import only_imugi, output_of, run_program

# Threads that never stop, each busy with something that holds state inside the interpreter.
BUSY_THREADS = """
import gc, importlib, os, queue, sys, threading, time, warnings, zlib
warnings.simplefilter("ignore")
sys.setswitchinterval(1e-4)
def compute():
    return sum(n * n % 7 for n in range(3000))
def make_garbage():
    class Cycle:
        def __del__(self): time.sleep(0)
    cycle = Cycle(); cycle.me = cycle
    del cycle
    gc.collect(0)
def import_again():
    sys.modules.pop("colorsys", None)
    importlib.import_module("colorsys")
def use_a_file():
    with open(os.devnull, "w") as file: file.write("x" * 9000)
def leave_the_lock():
    zlib.compress(bytes(50_000))
def repeat(work):
    while True: work()
for work in (compute, make_garbage, import_again, use_a_file, leave_the_lock, queue.SimpleQueue().get):
    threading.Thread(target=repeat, args=[work], daemon=True).start()
"""

STORM = """
import os, signal, threading
handled = 0
def count(number, frame):
    global handled
    handled += 1
signal.signal(signal.SIGALRM, count)
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
"""
CALM = "signal.setitimer(signal.ITIMER_REAL, 0)\n"


def test_a_child_forked_among_busy_threads_can_compute_import_and_start_threads():
    program = """
for _ in range(20):
    time.sleep(0.002)
    child = os.fork()
    if child == 0:
        import quopri
        thread = threading.Thread(target=compute)
        thread.start()
        thread.join()
        os._exit(threading.active_count() + compute() % 100)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert set(output_of(BUSY_THREADS + program).split()) == {str(1 + sum(n * n % 7 for n in range(3000)) % 100)}


@only_imugi
def test_a_child_forked_during_a_collection_in_another_thread_still_frees_its_objects():
    program = """
        import gc, os, threading, warnings, weakref
        warnings.simplefilter("ignore")
        entered, forked = threading.Event(), threading.Event()
        class Slow:
            def __del__(self): entered.set(); forked.wait()
        def collect():
            slow = Slow(); slow.me = slow
            del slow
            gc.collect()
        threading.Thread(target=collect).start()
        entered.wait()
        if os.fork() == 0:
            class Cycle: pass
            cycle = Cycle(); cycle.me = cycle
            reference = weakref.ref(cycle)
            del cycle
            gc.collect()
            print(reference(), flush=True)
            os._exit(0)
        os.wait()
        forked.set()
    """
    assert output_of(program) == "None\n"


def test_busy_daemon_threads_neither_hold_up_the_exit_nor_lose_the_main_threads_data():
    for _ in range(8):
        result = run_program(
            BUSY_THREADS + "log = open('log', 'w'); time.sleep(0.01); print('done'); log.write('a'); log.flush()"
        )
        assert (result.returncode, result.stdout, Path("log").read_text()) == (0, "done\n", "a"), result


def test_a_storm_of_signals_loses_no_byte_of_a_pipe():
    program = """
reader, writer = os.pipe()
lines = [f"line {n} é\\n" for n in range(60_000)]
def send():
    with open(writer, "w", encoding="utf-8") as pipe: pipe.writelines(lines)
threading.Thread(target=send).start()
with open(reader, encoding="utf-8") as pipe: received = list(pipe)
while handled < 100: pass
print(received == lines)
"""
    assert output_of(STORM + program + CALM) == "True\n"


def test_a_storm_of_signals_cuts_no_wait_short():
    program = """
import queue, select, time
lock = threading.Lock()
lock.acquire()
for wait in (time.sleep, lambda time: lock.acquire(timeout=time), lambda time: select.select([], [], [], time)):
    start = time.monotonic()
    wait(0.03)
    print(time.monotonic() - start >= 0.03)
"""
    assert output_of(STORM + program + CALM + "print(handled > 0)") == "True\n" * 4


def test_a_handler_that_raises_again_and_again_leaves_hot_code_right():
    program = """
def interrupt(number, frame):
    global handled, is_armed
    if is_armed:
        is_armed = False
        handled += 1
        raise TimeoutError
def work():
    return sum(len({n: str(n)}[n]) for n in range(1000))
is_armed, results = False, set()
signal.signal(signal.SIGALRM, interrupt)
while handled < 300:
    try:
        is_armed = True
        results.add(work())
        is_armed = False
    except TimeoutError:
        pass
print(results | {work()})
"""
    assert output_of(STORM + program + CALM) == "{2890}\n"


def test_a_child_forked_by_a_second_thread_ends_well():
    source = """
        import os, threading, warnings
        warnings.simplefilter("ignore")
        def fork_and_wait():
            child = os.fork()
            if child:
                print(os.waitpid(child, 0)[1])
        thread = threading.Thread(target=fork_and_wait)
        thread.start()
        thread.join()
    """
    # Only a long command gets a block of its own, which a search for leaks would miss on the first thread's stack.
    assert output_of(source + "    # padding\n    " * 100) == "0\n"
