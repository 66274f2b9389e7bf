"""Times five kinds of code under cProfile, the two hooks and two kinds of sys.monitoring tool, in milliseconds of CPU.

It stands apart from bench/programs, which train the optimised build: that should favour code that nobody watches.
"""

import cProfile
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

REPEATS = 3
type Work = Callable[[], object]


def fibonacci(index: int) -> int:
    return index if index < 2 else fibonacci(index - 1) + fibonacci(index - 2)


def calls() -> int:
    return fibonacci(25)


def loops() -> int:
    total = 0
    for number in range(500_000):
        if number & 1:
            total += number * 2
    return total


def natives() -> None:
    items: list[int] = []
    for _ in range(200_000):
        items.append(len(items))


def generators() -> int:
    return sum(number for number in range(200_000))


def exceptions() -> None:
    def fail() -> None:
        raise KeyError

    for _ in range(50_000):
        try:
            fail()
        except KeyError:
            continue


def follow(frame: FrameType, event: str, argument: object) -> Any:
    return follow


def under_cprofile(work: Work) -> None:
    with cProfile.Profile():
        work()


def under_settrace(work: Work) -> None:
    sys.settrace(follow)
    work()
    sys.settrace(None)


def under_setprofile(work: Work) -> None:
    sys.setprofile(follow)
    work()
    sys.setprofile(None)


def under_tool(work: Work, events: dict[int, object]) -> None:
    tool = sys.monitoring.COVERAGE_ID
    sys.monitoring.use_tool_id(tool, "watched")
    for event, answer in events.items():
        sys.monitoring.register_callback(tool, event, lambda *_, answer=answer: answer)
    sys.monitoring.set_events(tool, sum(events))
    work()
    sys.monitoring.set_events(tool, 0)
    sys.monitoring.free_tool_id(tool)


def under_coverage(work: Work) -> None:
    under_tool(work, {sys.monitoring.events.LINE: sys.monitoring.DISABLE})


def under_debugger(work: Work) -> None:
    under_tool(work, {sys.monitoring.events.PY_START: sys.monitoring.DISABLE, sys.monitoring.events.RAISE: None})


def milliseconds(watch: Callable[[Work], None], work: Work) -> float:
    start = time.process_time()
    watch(work)
    return (time.process_time() - start) * 1000


def main() -> None:
    for watch in under_cprofile, under_settrace, under_setprofile, under_coverage, under_debugger:
        print(f"{watch.__name__:16}", end="")
        for work in calls, loops, natives, generators, exceptions:
            print(f"  {work.__name__} {min(milliseconds(watch, work) for _ in range(REPEATS)):5.1f}", end="")
        print()


main()
