"""Times the cases of one group on the interpreter that runs it, and prints them as JSON.

A group is a file in cases/. Its `[setup]` is a module that may read the size `n`. Each line under `[fixed]` or
`[sized]` is a statement, with any indented lines after it; a sized one is timed at both sizes. A statement must leave
its operands fit for running it again.
"""

import json
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from time import thread_time_ns
from types import FunctionType
from typing import Any

CASES = Path(__file__).parent / "cases"
SIZES = {"small": 8, "large": 10_000}
SAMPLE_NANOSECONDS = 1_500_000
SAMPLE_COUNT = 4
COLD_COPIES = 20
COLD_GROUP = "statements"  # To the interpreter, the other groups' cases are just more calls and operators.
CONTINUATIONS = (" ", "else", "elif", "except", "finally")

Namespace = dict[str, Any]


def read_group(group: str) -> dict[str, list[str]]:
    """The statements under each heading."""
    sections: dict[str, list[str]] = {"setup": [], "fixed": [], "sized": []}
    statements = sections["setup"]
    for line in (CASES / f"{group}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.strip("[]") in sections:
            statements = sections[line.strip("[]")]
        elif line.startswith(CONTINUATIONS):
            statements[-1] += "\n" + line
        elif line and not line.startswith("#"):
            statements.append(line)
    return sections


def list_cases(group: str) -> Iterator[tuple[str, str]]:
    """Each statement, with each way in which it is timed."""
    sections = read_group(group)
    for statement in sections["fixed"] + sections["sized"]:
        yield statement, "small"
        if group == COLD_GROUP:
            yield statement, "cold"
    for statement in sections["sized"]:
        yield statement, "large"


def make_function(body: str, statement: str, namespace: Namespace) -> FunctionType:
    """A function whose local variables are the names that the statement uses. Those in capitals stay global."""
    names = compile(statement, "<case>", "exec").co_names
    parameters = "".join(f", {name}={name}" for name in names if name in namespace and name.islower())
    exec(f"def _case(_count{parameters}):\n{textwrap.indent(body, ' ')}", namespace)
    function: FunctionType = namespace.pop("_case")
    return function


def elapsed(function: Callable[[int], object], count: int) -> int:
    start = thread_time_ns()
    function(count)
    return thread_time_ns() - start


def time_hot(statement: str, namespace: Namespace) -> float:
    function = make_function(f"for _ in range(_count):\n{textwrap.indent(statement, ' ')}", statement, namespace)
    function(1)
    count = 1
    while (taken := elapsed(function, count)) < SAMPLE_NANOSECONDS // 2:
        count = min(count * 10, count * SAMPLE_NANOSECONDS // max(taken, 1))
    return min(elapsed(function, count) for _ in range(SAMPLE_COUNT)) / count


def time_cold(statement: str, namespace: Namespace) -> float:
    """Times code that has never run before."""
    model = make_function("\n".join([statement] * COLD_COPIES), statement, namespace)
    copies = [FunctionType(model.__code__.replace(), namespace, None, model.__defaults__) for _ in range(SAMPLE_COUNT)]
    return min(elapsed(function, 1) for function in copies) / COLD_COPIES


def main() -> None:
    """Reads a list of (statement, way) and writes the nanoseconds that each takes."""
    warnings.simplefilter("ignore")
    setup = "\n".join(read_group(sys.argv[1])["setup"])
    namespaces: dict[str, Namespace] = {}
    times = []
    for statement, way in json.load(sys.stdin):
        size = "large" if way == "large" else "small"
        if size not in namespaces:
            namespaces[size] = {"n": SIZES[size], "__name__": __name__}
            exec(setup, namespaces[size])
        try:
            times.append((time_cold if way == "cold" else time_hot)(statement, namespaces[size]))
        except Exception as error:
            error.add_note(f"in the case {statement!r}")
            raise
    json.dump(times, sys.stdout)


if __name__ == "__main__":
    main()
