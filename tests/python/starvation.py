"""Running a test again and again, with each of its allocations failing in turn."""

import _signal as signal  # The wrappers in `signal` are Python code, which the alarm could interrupt.
import gc
import os
import sys
import time

import _stress

from leaks import check_for_leaks, measure_gain

WATCH_SECONDS = 0.02
IDLE_SECONDS = 0.001  # Using less of the processor than this between two looks counts as waiting.
MOST_SECONDS_PER_TEST = 2  # Of the processor. Each allocation costs a run, which is too much for a long test.

started_threads = []
sys.addaudithook(lambda event, details: event == "_thread.start_new_thread" and started_threads.append(None))


class Famine:
    """Calling this runs the test with an allocation failing: the first time a new one, and then the same one again."""

    def __init__(self, test, failures):
        self.test = test
        self.failures = failures
        self.chain = 0
        self.addresses = [0] * 8  # Filled in place, so that noting them does not look like a leak.
        self.work_done = 0.0

    def interrupt_if_waiting(self, number, frame):
        """What the test waits for may have been lost with the allocation."""
        earlier, self.work_done = self.work_done, time.process_time()
        if self.work_done - earlier < IDLE_SECONDS and frame.f_code is not Famine.__call__.__code__:
            raise KeyboardInterrupt

    def __call__(self):
        signal.signal(signal.SIGALRM, self.interrupt_if_waiting)
        signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)
        failure = _stress.starve(self.test, self.chain, self.failures)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        sys.settrace(None)  # The test's own tidying may have failed too.
        sys.setprofile(None)
        if failure:
            self.chain, addresses, error = failure
            self.addresses[: len(addresses)] = addresses
            # A test may catch the MemoryError and then fail in any way, but the interpreter must not.
            complaint = isinstance(error, SystemError) and repr(error)
            del failure, error
            assert not complaint, complaint

    def describe(self):
        calls = " ".join(hex(address - 1) for address in self.addresses if address)
        with os.popen(f"addr2line --pretty-print --functions --basenames -e /proc/{os.getpid()}/exe {calls}") as lines:
            return f"The allocation that failed was in:\n{lines.read()}"


def find_problems(test, failures):
    """Fails each allocation that no earlier test has failed."""
    gc.freeze()  # So that measuring looks only at what is new.
    deadline = time.process_time() + MOST_SECONDS_PER_TEST
    while time.process_time() < deadline:
        famine = Famine(test, failures)
        try:
            if measure_gain(famine) and famine.chain:
                check_for_leaks(famine)
        except AssertionError as problem:
            yield f"{problem}. {famine.describe()}"
        if not famine.chain:
            return


def starve_and_exit(test, failures):
    status = 1
    try:
        sys.stderr = None  # Half-made objects complain as they are finalised.
        problems = "".join(find_problems(test, failures))
        os.write(2, problems.encode())
        status = 1 if problems else 0
    finally:
        os._exit(status)


def starve(test, failures):
    """A test that is cut short does not tidy up, so this happens in a child. One that starts threads is left out."""
    started_threads.clear()
    measure_gain(test)
    if started_threads or hasattr(test, "reason_not_to_starve"):
        return
    child = os.fork()
    if child == 0:
        starve_and_exit(test, failures)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == 0, f"with allocations failing, the test ended with status {status}"
