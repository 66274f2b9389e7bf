"""Calls of every shape: recursive, with keywords and defaults, through decorators, closures and built-ins."""

from collections.abc import Callable
from functools import partial, reduce, wraps


def partitions(total: int, largest: int) -> int:
    if total == 0:
        return 1
    if total < 0 or largest == 0:
        return 0
    return partitions(total - largest, largest) + partitions(total, largest - 1)


def counted[**Parameters](function: Callable[Parameters, int]) -> Callable[Parameters, int]:
    calls = 0

    @wraps(function)
    def wrapper(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> int:
        nonlocal calls
        calls += 1
        return function(*arguments, **keywords) + calls % 2

    return wrapper


def clamp(value: int, low: int = 0, high: int = 255) -> int:
    return max(low, min(value, high))


@counted
def postage(grams: int, *, express: bool = False, zone: int = 1) -> int:
    return clamp(grams // 20, high=100) * zone + (500 if express else 0)


def compose(first: Callable[[int], int], second: Callable[[int], int]) -> Callable[[int], int]:
    return lambda value: second(first(value))


def main() -> None:
    print(partitions(46, 46))
    print(sum(postage(grams, express=grams % 3 == 0, zone=grams % 4) for grams in range(150_000)))
    steps: list[Callable[[int], int]] = [abs, lambda value: value * 3 + 1, partial(clamp, low=7, high=10**5)]
    pipeline = reduce(compose, steps * 2)
    print(sum(map(pipeline, range(-40_000, 40_000))))


main()
