"""Times single operations on this interpreter and on a peer, and lists the worst first."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from math import inf

import measure

WAYS = ["small", "large", "cold"]
RETRIES = 2


@dataclass
class Case:
    group: str
    statement: str
    way: str
    ours: float = inf
    theirs: float = inf

    @property
    def speed(self) -> float:
        return self.theirs / self.ours


def run_worker(interpreter: str, cases: list[Case]) -> list[float]:
    request = json.dumps([(case.statement, case.way) for case in cases])
    command = [interpreter, measure.__file__, cases[0].group]
    worker = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=False)
    if worker.returncode != 0:
        sys.exit(f"the group {cases[0].group} failed on {interpreter} with status {worker.returncode}")
    times: list[float] = json.loads(worker.stdout)
    return times


def time_group(cases: list[Case], peer: str, floor: float) -> None:
    """What looks slow is timed again, since a busy moment may have fallen on it."""
    for _ in range(1 + RETRIES):
        if not cases:
            return
        for case, ours, theirs in zip(cases, run_worker(sys.executable, cases), run_worker(peer, cases), strict=True):
            case.ours = min(case.ours, ours)
            case.theirs = min(case.theirs, theirs)
        cases = [case for case in cases if case.speed < floor]


def parse_options() -> argparse.Namespace:
    known = sorted(path.stem for path in measure.CASES.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"the groups to time (default: all of {', '.join(known)})")
    parser.add_argument("--peer", default="python3.12", help="the Python to compare with (default: %(default)s)")
    parser.add_argument("--match", default="", help="time only the statements that contain this regular expression")
    parser.add_argument("--way", action="append", choices=WAYS, help="time only in this way; may be repeated")
    parser.add_argument("--below", type=float, default=1.0, help="list what is under this speed (default: %(default)s)")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(known):
        parser.error(f"no group is called {min(unknown)}; there are: {', '.join(known)}")
    if not shutil.which(options.peer):
        parser.error(f"cannot find {options.peer}")
    try:
        options.match = re.compile(options.match)
    except re.error as error:
        parser.error(f"--match: {error}")
    options.groups = options.groups or known
    options.way = options.way or WAYS
    return options


def report(cases: list[Case], below: float) -> None:
    print(f"{'speed':>6}{'Imugi, ns':>12}{'peer, ns':>12}  {'way':6}{'group':12}statement")
    for case in sorted(cases, key=lambda case: case.speed):
        if case.speed < below:
            statement = " ".join(case.statement.split())
            print(f"{case.speed:6.2f}{case.ours:12.0f}{case.theirs:12.0f}  {case.way:6}{case.group:12}{statement}")
    for way in WAYS:
        if speeds := [case.speed for case in cases if case.way == way]:
            slow = sum(speed < below for speed in speeds)
            mean = statistics.geometric_mean(speeds)
            print(f"{way}: {len(speeds)} cases, {mean:.2f} times the peer's speed in the mean, {slow} under {below}")


def main() -> None:
    options = parse_options()
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    # With one seed, both sides' sets have one order, so a search that stops early has as far to go on each.
    os.environ["PYTHONHASHSEED"] = "1"
    timed = []
    for group in options.groups:
        cases = [
            Case(group, statement, way)
            for statement, way in measure.list_cases(group)
            if way in options.way and options.match.search(statement)
        ]
        time_group(cases, options.peer, min(options.below, 1.0))
        timed += cases
    if not timed:
        sys.exit("no case matches")
    report(timed, options.below)


if __name__ == "__main__":
    main()
