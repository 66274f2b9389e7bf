import _thread
import contextvars
import os
import signal
import threading
import weakref

from support import output_of, raises


def run_in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_every_spinning_thread_gets_a_turn():
    turns, stop = set(), []

    def spin(number):
        while not stop:
            turns.add(number)

    threads = [threading.Thread(target=spin, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    while len(turns) < len(threads):
        pass
    stop.append(True)
    for thread in threads:
        thread.join()
    assert turns == {0, 1, 2, 3}


def test_a_lock_that_is_always_retaken_still_reaches_a_waiter():
    lock, served = threading.Lock(), []

    def wait():
        with lock:
            served.append(True)

    lock.acquire()
    thread = threading.Thread(target=wait)
    thread.start()
    while not served:
        lock.release()
        lock.acquire()
    lock.release()
    thread.join()
    assert served == [True]


def test_every_waiter_gets_the_lock_though_others_give_up():
    lock, served = threading.Lock(), []

    def wait(timeout):
        for _ in range(200):
            if lock.acquire(timeout=timeout):
                os.stat(".")
                served.append(timeout)
                lock.release()

    threads = [threading.Thread(target=wait, args=(timeout,)) for timeout in (-1, 1e-6, -1, 1e-5, -1, 1e-4, -1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert served.count(-1) == 800


def test_a_lock_is_not_kept_for_a_waiter_that_gave_up_in_a_forked_child():
    source = """
        import os, sys, threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        lock = threading.Lock()
        lock.acquire()
        threading.Thread(target=lock.acquire, daemon=True).start()
        time.sleep(0.05)
        if os.fork() == 0:
            waiter = threading.Thread(target=lambda: lock.acquire(timeout=0.1) and lock.release())
            waiter.start()
            time.sleep(0.02)
            # The waiter is woken, but runs only once the lock has been retaken and its time is up.
            sys.setswitchinterval(60)
            lock.release()
            lock.acquire()
            end = time.monotonic() + 0.1
            while time.monotonic() < end:
                pass
            waiter.join()
            lock.release()
            print(lock.acquire(blocking=False), flush=True)
            os._exit(0)
        os.wait()
    """
    assert output_of(source) == "True\n"


def test_lock_arguments_are_checked():
    lock = threading.Lock()
    with raises(ValueError, "can't specify a timeout for a non-blocking call"):
        lock.acquire(False, 1)
    with raises(RuntimeError, "release unlocked lock"):
        lock.release()
    assert lock.acquire()
    assert not lock.acquire(timeout=0.001)


def test_only_the_owner_holds_a_reentrant_lock():
    lock, seen = threading.RLock(), []
    with lock, lock:
        run_in_thread(lambda: seen.append(lock.acquire(False)))
    run_in_thread(lambda: seen.append(lock.acquire(False)))
    assert seen == [False, True]


def test_thread_local_data_dies_with_its_thread():
    class Local(threading.local):
        def __init__(self, start):
            self.items = {start}

    local, references = Local(1), []
    local.items.add(2)
    run_in_thread(lambda: references.extend([set(local.items), weakref.ref(local.items)]))
    assert (references[0], references[1](), local.items) == ({1}, None, {1, 2})


def test_a_signal_interrupts_a_wait_for_a_lock():
    def ring(number, frame):
        raise TimeoutError(number)

    former = signal.signal(signal.SIGALRM, ring)
    lock = threading.Lock()
    lock.acquire()
    with raises(TimeoutError, str(int(signal.SIGALRM))):
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        lock.acquire()
    signal.signal(signal.SIGALRM, former)


def test_an_interrupt_from_a_new_thread_leaves_its_start_event_whole():
    thread = threading.Thread(target=_thread.interrupt_main)
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    with raises(KeyboardInterrupt):
        thread.start()
        while True:
            pass
    signal.signal(signal.SIGINT, former)
    thread.join()


def test_handlers_run_in_the_main_thread():
    handled_by = []
    former = signal.signal(signal.SIGUSR1, lambda *_: handled_by.append(threading.current_thread()))
    run_in_thread(lambda: os.kill(os.getpid(), signal.SIGUSR1))
    while not handled_by:
        pass
    signal.signal(signal.SIGUSR1, former)
    assert handled_by == [threading.main_thread()]


def test_a_copied_context_is_independent():
    def check():
        variable = contextvars.ContextVar("variable", default=0)
        token = variable.set(1)
        copy = contextvars.copy_context()
        copy.run(variable.set, 2)
        assert (variable.get(), copy[variable]) == (1, 2)
        variable.reset(token)
        assert (variable.get(), copy[variable]) == (0, 2)

    contextvars.Context().run(check)


def test_account_look_ups_and_long_digests_let_other_threads_run():
    program = """
        import grp, hashlib, pwd, sys, threading
        sys.setswitchinterval(1000)
        user, group, data = pwd.getpwuid(0).pw_name, grp.getgrgid(0).gr_name, bytes(10_000)
        for function, argument in [(pwd.getpwuid, 0), (pwd.getpwnam, user), (grp.getgrgid, 0), (grp.getgrnam, group),
                                   (hashlib.blake2b, data), (hashlib.blake2s().update, data)]:
            gate, passed = threading.Lock(), []
            gate.acquire()
            thread = threading.Thread(target=lambda: passed.append(gate.acquire()))
            thread.start()
            gate.release()
            for _ in range(100_000):
                function(argument)
                if passed:
                    break
            print(passed)
            thread.join()
    """
    assert output_of(program) == "[True]\n" * 6
