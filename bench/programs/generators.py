"""Generators and coroutines: pipelines, delegation, `send`, and a small scheduler."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise

type Nested = int | list[Nested]


def readings() -> Iterator[int]:
    value = 1
    while True:
        value = value * 75 % 65537
        yield value % 100


def smoothed(values: Iterable[int]) -> Iterator[int]:
    for before, after in pairwise(values):
        yield (before + after) // 2


def flatten(item: Nested) -> Iterator[int]:
    if isinstance(item, int):
        yield item
    else:
        for part in item:
            yield from flatten(part)


def peak_tracker() -> Generator[int, int, None]:
    peak = 0
    while True:
        peak = max(peak - 1, (yield peak))


class Pause:
    def __await__(self) -> Generator[None, None, None]:
        yield


async def fetch(number: int) -> int:
    await Pause()
    return number % 7


async def worker(results: list[int]) -> None:
    results.append(sum([await fetch(number) for number in range(1000)]))


def run_workers(count: int) -> int:
    results: list[int] = []
    ready = deque(worker(results) for _ in range(count))
    while ready:
        task = ready.popleft()
        try:
            task.send(None)
        except StopIteration:
            continue
        ready.append(task)
    return sum(results)


def main() -> None:
    warm = (value > 50 for value in islice(smoothed(readings()), 300_000))
    print(max(sum(1 for _ in run) for _, run in groupby(warm)))
    tree: Nested = 1
    for depth in range(15):
        tree = [tree, depth, tree]
    print(sum(chain(flatten(tree), flatten(tree))))
    tracker = peak_tracker()
    next(tracker)
    print(sum(tracker.send(value) for value in islice(readings(), 200_000)), run_workers(150))
    print(sum(any(n % divisor == 0 for divisor in (2, 3, 5)) for n in range(80_000)))


main()
