"""Runs the tests: run.py [--jobs N] [FILE | FOLDER | FILE::TEST]...

Each file gets a process and an empty working folder of its own, so a crash fails that file alone. The process appends
"start NAME" and then "pass NAME" or "fail NAME" to a report; an executable that does the same, given the report's
path, can stand among the files, as the C tests do. Any Python 3.12 can run this, which is how the tests are checked.

A --with-pydebug build counts its references. There each test is repeated, and fails if the count never comes to rest.
With IMUGI_STARVE=N it is then run again for each of its allocations, with that one failing and the next N - 1 too.
"""

import os
import resource
import sys
import time

TESTS = os.path.dirname(os.path.abspath(__file__))
SECONDS_PER_FILE = 300
POLL_SECONDS = 0.005
SIGKILL = 9
# The real packages of tests/packages have leaks of their own.
COUNTS_REFERENCES = hasattr(sys, "gettotalrefcount") and "PEER_PYTHON" not in os.environ


def work_of_children():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def run_test(test):
    earlier_work = work_of_children()
    if test() is not None:
        raise AssertionError("a test returns nothing (the body of a generator or coroutine would never run)")
    # A test that starts processes is slow, and what it tests happens in them, out of the count's sight.
    if COUNTS_REFERENCES and work_of_children() == earlier_work and not hasattr(test, "reason_to_run_once"):
        from leaks import check_for_leaks

        check_for_leaks(test)
        # The extensions of the tests take memory for granted.
        if "IMUGI_STARVE" in os.environ and "building" not in sys.modules:
            from starvation import starve

            starve(test, int(os.environ["IMUGI_STARVE"]))


def run_file(target, report_path):
    """Runs one file's tests in this process."""
    path, _, wanted = target.partition("::")
    module = type(sys)(os.path.basename(path).removesuffix(".py"))
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.insert(0, os.path.dirname(path))
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))

    def record(event, name):
        with open(report_path, "a", encoding="utf-8") as report:
            report.write(f"{event} {name}\n")

    for name, test in list(vars(module).items()):
        if not name.startswith("test_") or wanted not in ("", name):
            continue
        if getattr(test, "left_out", False):
            record("omit", name)
            continue
        record("start", name)
        try:
            run_test(test)
        except BaseException as error:
            print(f"--- {name}", file=sys.__stderr__, flush=True)
            sys.__excepthook__(type(error), error, error.__traceback__)
            record("fail", name)
        else:
            record("pass", name)


class Job:
    """One file of tests, running in its own process."""

    def __init__(self, target, folder):
        self.target = target
        self.report = os.path.join(folder, "report")
        self.output = os.path.join(folder, "output")
        self.deadline = time.monotonic() + SECONDS_PER_FILE
        self.problem = None
        work = os.path.join(folder, "work")
        os.makedirs(work)
        open(self.report, "w").close()

        command = [os.path.abspath(target), self.report]
        if target.partition("::")[0].endswith(".py"):
            command = [sys.executable, os.path.join(TESTS, "run.py"), "--file", *command]
        self.pid = os.fork()
        if self.pid == 0:
            self.become(command, work)

    def become(self, command, work):
        try:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(os.open(self.output, os.O_WRONLY | os.O_CREAT), 1)
            os.dup2(1, 2)
            os.chdir(work)
            os.execv(command[0], command)
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        finally:
            os._exit(127)

    def has_ended(self):
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        if pid == 0 and time.monotonic() < self.deadline:
            return False
        if pid == 0:
            os.kill(self.pid, SIGKILL)
            os.waitpid(self.pid, 0)
            self.problem = f"still running after {SECONDS_PER_FILE} seconds"
        elif os.WIFSIGNALED(status):
            self.problem = f"killed by signal {os.WTERMSIG(status)}"
        elif status != 0:
            self.problem = f"exit status {os.WEXITSTATUS(status)}"
        return True

    def tally(self):
        """Prints what went wrong, if anything, and returns how many tests passed, failed and were left out."""
        with open(self.report, encoding="utf-8") as report:
            events = [line.split() for line in report]
        passed = sum(event == "pass" for event, _ in events)
        failures = [name for event, name in events if event == "fail"]
        if events and events[-1][0] == "start":
            failures.append(f"{events[-1][1]} ({self.problem or 'ended the process'})")
        elif self.problem:
            failures.append(f"({self.problem})")
        elif not events and "::" in self.target:
            failures.append("(no such test)")

        if failures:
            with open(self.output, encoding="utf-8", errors="replace") as output:
                print(output.read(), end="")
            print("".join(f"FAILED {self.target}: {failure}\n" for failure in failures), flush=True)
        return passed, len(failures), sum(event == "omit" for event, _ in events)


def find_targets(arguments):
    for argument in arguments:
        if not os.path.isdir(argument):
            yield argument
        for folder, _, names in sorted(os.walk(argument)):
            for name in sorted(names):
                if name.startswith("test_") and name.endswith(".py"):
                    yield os.path.join(folder, name)


def run_all(targets, jobs, scratch):
    totals = [0, 0, 0]
    waiting, running = targets[::-1], []
    while waiting or running:
        while waiting and len(running) < jobs:
            running.append(Job(waiting.pop(), os.path.join(scratch, str(len(waiting)))))
        time.sleep(POLL_SECONDS)
        for job in [job for job in running if job.has_ended()]:
            running.remove(job)
            totals = [total + count for total, count in zip(totals, job.tally())]
    return totals


def main(arguments):
    if arguments[:1] == ["--file"]:
        return run_file(*arguments[1:])
    jobs = os.cpu_count()
    if arguments[:1] == ["--jobs"]:
        jobs, arguments = int(arguments[1]), arguments[2:]
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)

    scratch = os.path.join(os.environ.get("TMPDIR", "/tmp"), f"imugi-tests-{os.urandom(8).hex()}")
    os.mkdir(scratch, 0o700)
    try:
        passed, failed, left_out = run_all(list(find_targets(arguments or [TESTS])), jobs, scratch)
    finally:
        os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", scratch)
    print(f"{passed} passed, {failed} failed" + (f", {left_out} left out" if left_out else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
