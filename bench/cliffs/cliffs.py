"""Runs each job at its usual size and at ten times that, and fails if time or memory grows much faster than the job."""

import argparse
import shutil
import subprocess
import sys
from dataclasses import dataclass
from math import inf

import jobs

SCALE = 10
# A job that outgrows the processor's caches slows down too; one that is quadratic grows a hundredfold.
MOST_GROWTH = 30
# Costs below these are mostly noise.
LEAST_SECONDS = 0.002
LEAST_KIB = 1024
TIME_LIMIT = 10


@dataclass
class Cost:
    seconds: float
    kibibytes: float


def measure(interpreter: str, name: str, scale: int) -> Cost:
    command = [interpreter, jobs.__file__, name, str(scale)]
    try:
        # A forked child starts with the pages in use now; one made by vfork would inherit this process's peak.
        output = subprocess.check_output(command, timeout=TIME_LIMIT, preexec_fn=lambda: None)
    except subprocess.TimeoutExpired:
        return Cost(inf, 0)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{name} failed on {interpreter} with status {error.returncode}")
    return Cost(*map(float, output.split()))


def describe(interpreter: str, name: str) -> tuple[str, bool]:
    """The job's columns of the report, and whether they show a cliff."""
    usual, large = measure(interpreter, name, 1), measure(interpreter, name, SCALE)
    slowing = large.seconds / max(usual.seconds, LEAST_SECONDS)
    swelling = large.kibibytes / max(usual.kibibytes, LEAST_KIB)
    columns = f"{large.seconds:9.3f} s {slowing:5.0f}x {large.kibibytes / 1024:6.0f} MiB {swelling:3.0f}x"
    return columns, not (slowing <= MOST_GROWTH and swelling <= MOST_GROWTH)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the jobs to run (default: all)")
    parser.add_argument("--peer", help="another Python to show beside this one")
    options = parser.parse_args()
    if unknown := set(options.names) - set(jobs.JOBS):
        parser.error(f"no job is called {min(unknown)}; there are: {', '.join(jobs.JOBS)}")
    if options.peer and not shutil.which(options.peer):
        parser.error(f"cannot find {options.peer}")
    return options


def main() -> None:
    options = parse_options()
    print(f"At {SCALE} times the usual size, and as a multiple of the usual cost")
    print(f"{'':28}{'Imugi':>34}" + (f"{'peer':>34}" if options.peer else ""))
    cliffs = []
    for name in options.names or jobs.JOBS:
        columns, is_cliff = describe(sys.executable, name)
        if options.peer:
            columns += describe(options.peer, name)[0]
        print(f"{name:28}{columns}{'  cliff' if is_cliff else ''}", flush=True)
        if is_cliff:
            cliffs.append(name)
    if cliffs:
        sys.exit(f"cliffs: {', '.join(cliffs)}")


if __name__ == "__main__":
    main()
