"""Dicts, sets, lists and tuples: an inverted index, shortest paths over a grid, and sorting by keys."""

import bisect
import heapq
from collections import Counter, OrderedDict, defaultdict, deque

type Cell = tuple[int, int]


def search_documents(count: int) -> int:
    index: defaultdict[str, set[int]] = defaultdict(set)
    for number in range(count):
        for step in range(1, 12):
            index[f"word{number * step * step % 701}"].add(number)
    words = sorted(index, key=lambda word: (-len(index[word]), word))[:70]
    return sum(
        len(index[first] & index[second]) + len(index[first] - index[second]) for first in words for second in words
    )


def cheapest_crossing(size: int) -> int:
    tolls = {(x, y): (x * y + x + 3 * y) % 9 + 1 for x in range(size) for y in range(size)}
    costs: dict[Cell, int] = {}
    frontier = [(0, (0, 0))]
    while frontier:
        cost, cell = heapq.heappop(frontier)
        if cell in costs:
            continue
        costs[cell] = cost
        x, y = cell
        for neighbour in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if neighbour not in costs and (toll := tolls.get(neighbour)):
                heapq.heappush(frontier, (cost + toll, neighbour))
    return costs[size - 1, size - 1]


def cache_hits(requests: list[int], capacity: int) -> int:
    cache: OrderedDict[int, dict[str, int]] = OrderedDict()
    hits = 0
    for key in requests:
        if key in cache:
            cache.move_to_end(key)
            hits += cache[key]["size"]
        else:
            cache[key] = {"key": key, "size": key % 5}
            if len(cache) > capacity:
                cache.popitem(last=False)
    return hits


def running_medians(values: list[int], width: int) -> list[int]:
    window: deque[int] = deque()
    ordered: list[int] = []
    medians = []
    for value in values:
        window.append(value)
        bisect.insort(ordered, value)
        if len(window) > width:
            del ordered[bisect.bisect_left(ordered, window.popleft())]
        medians.append(ordered[len(ordered) // 2])
    return medians


numbers = [i * i % 10_007 % 900 for i in range(120_000)]
print(search_documents(8000), cheapest_crossing(180), cache_hits(numbers, 300))
print(Counter(running_medians(numbers, 31)).most_common(2), sorted(numbers, reverse=True)[5000:5003])
