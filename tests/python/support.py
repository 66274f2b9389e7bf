"""What the tests share. It imports next to nothing, so that a fault in the library cannot fail every test."""

import sys

IS_IMUGI = hasattr(sys.implementation, "_imugi")


class raises:
    """`with raises(TypeError, "exact message") as caught:` demands that exception, kept as `caught.value`."""

    def __init__(self, expected, message=None):
        self.expected = expected
        self.message = message
        self.value = None

    def __enter__(self):
        return self

    def __exit__(self, kind, value, traceback):
        if kind is None:
            raise AssertionError(f"{self.expected} was not raised")
        if not issubclass(kind, self.expected):
            return False
        if self.message is not None and str(value) != self.message:
            raise AssertionError(f"the message is {str(value)!r}, not {self.message!r}")
        self.value = value
        return True


def only_imugi(test):
    """Marks a test that cannot hold on CPython, where the runner leaves it out."""
    test.left_out = not IS_IMUGI
    return test


def only_debug(test):
    """Marks a test that needs a debug build of Imugi, which can make allocations fail."""
    test.left_out = "_stress" not in sys.builtin_module_names
    return test


def runs_once(reason):
    """Marks a test that changes the process for good, so that the check for leaks does not repeat it."""

    def mark(test):
        test.reason_to_run_once = reason
        return test

    return mark


def never_starved(reason):
    """Marks a test that is bound to leak if an allocation fails, so that IMUGI_STARVE leaves it out."""

    def mark(test):
        test.reason_not_to_starve = reason
        return test

    return mark


def run_python(*arguments, **options):
    """Runs this interpreter anew and returns the CompletedProcess, with its output as text."""
    import subprocess

    options.setdefault("encoding", "utf-8")
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=False, **options)


def run_program(source, *arguments, **options):
    """run_python, for source that may be indented. A program that hangs fails the test."""
    import textwrap

    return run_python("-c", textwrap.dedent(source), *arguments, timeout=120, **options)


def output_of(source, *arguments, **options):
    """The output of a program that must end well and complain of nothing."""
    result = run_program(source, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, ""), (result.returncode, result.stderr[-2000:])
    return result.stdout


def limiting(**limits):
    """A `preexec_fn` that sets resource limits: `limiting(NOFILE=20)`."""
    import resource

    def apply():
        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    return apply


def is_sanitized():
    """AddressSanitizer reserves terabytes of address space, so it cannot run under a limit on that."""
    with open(sys.executable, "rb") as executable:
        return b"__asan_init" in executable.read()


def unless_sanitized(test):
    test.left_out = getattr(test, "left_out", False) or is_sanitized()
    return test


def unless_collector_is_eager(test):
    """Marks a test that counts on there being no collections but its own."""
    import os

    test.left_out = getattr(test, "left_out", False) or "IMUGI_EAGER_COLLECTOR" in os.environ
    return test
