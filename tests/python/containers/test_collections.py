import bisect
import heapq
import os
import pickle
import queue
import random
import threading
import time
import types
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

from support import raises


def test_deque_matches_a_list_under_random_edits():
    rng = random.Random(7)
    ring, model = deque(), []
    for step in range(3000):
        index = rng.randint(-len(model) - 2, len(model) + 2)
        choice = rng.randrange(5)
        if choice < 2:
            ring.insert(index, step)
            model.insert(index, step)
        elif choice == 2 and model:
            del ring[index % len(model)], model[index % len(model)]
        elif choice == 3 and model:
            ring.rotate(index)
            cut = -index % len(model)
            model = model[cut:] + model[:cut]
        else:
            ring.reverse()
            model.reverse()
        assert list(ring) == model


def test_deque_keeps_its_order_as_it_grows_and_shrinks():
    ring = deque()
    ring.extendleft(range(-1, -5000, -1))
    ring.extend(range(5000))
    assert [ring.popleft() for _ in range(len(ring))] == list(range(-4999, 5000))


def test_bounded_deque_drops_from_the_other_end():
    ring = deque("abc", maxlen=4)
    ring += "de"
    ring.appendleft("z")
    assert repr(ring) == "deque(['z', 'b', 'c', 'd'], maxlen=4)"
    assert deque("abc", 4) * 10**15 == deque("cabc")


def test_deque_notices_a_change_during_iteration():
    ring = deque("ab")
    with raises(RuntimeError, "deque mutated during iteration"):
        for _ in ring:
            ring.rotate()


def test_ordered_dict_moves_keys_to_either_end():
    rng = random.Random(8)
    table, keys = OrderedDict(), []
    for _ in range(4000):
        key, last = rng.choice([*range(30), "a", (1,)]), rng.random() < 0.5
        if key not in keys:
            table[key] = key
            keys.append(key)
        elif rng.random() < 0.8:
            table.move_to_end(key, last)
            keys.remove(key)
            keys.insert(len(keys) if last else 0, key)
        else:
            assert table.popitem(last)[0] == keys.pop(-1 if last else 0)
        assert list(table) == [table[key] for key in keys] == list(reversed(table.values()))[::-1]


def test_order_counts_only_between_ordered_dicts():
    assert OrderedDict(a=1, b=2) != OrderedDict(b=2, a=1) == {"a": 1, "b": 2}


def test_ordered_dict_notices_a_move_during_iteration():
    table = OrderedDict(a=1, b=2)
    with raises(RuntimeError, "OrderedDict mutated during iteration"):
        for key in table:
            table.move_to_end(key)


def test_ordered_dict_fills_itself_through_a_subclass():
    class Doubling(OrderedDict):
        def __setitem__(self, key, value):
            super().__setitem__(key, value * 2)

    assert repr(Doubling([("a", 1)], b=2).copy()) == "Doubling({'a': 4, 'b': 8})"


def test_defaultdict_stores_what_it_makes_only_for_a_subscript():
    table = defaultdict(list)
    table["a"].append(1)
    assert table.get("b") is None
    assert repr(pickle.loads(pickle.dumps(table))) == "defaultdict(<class 'list'>, {'a': [1]})"


def test_counter_adds_to_counts_of_any_kind():
    counter = Counter(a=0.5, b=2**62 - 1)
    counter.update("abcc")
    assert counter == {"a": 1.5, "b": 2**62, "c": 2}


def test_named_tuple_fields_cannot_be_set():
    point = namedtuple("Point", "x y")(1, 2)
    assert point.y == 2
    with raises(AttributeError, "can't set attribute"):
        point.x = 3


def test_struct_sequence_keeps_hidden_fields_through_pickling():
    moment = pickle.loads(pickle.dumps(time.struct_time(range(9), {"tm_zone": "KST"})))
    assert (len(moment), moment.tm_zone, moment.tm_gmtoff) == (9, "KST", None)
    with raises(TypeError, "os.terminal_size() takes a 2-sequence (1-sequence given)"):
        os.terminal_size([1])


def test_namespace_shows_its_attributes():
    space = types.SimpleNamespace(a=1)
    space.me = space
    assert repr(space) == "namespace(a=1, me=namespace(...))"


def test_heap_gives_items_in_order():
    rng = random.Random(9)
    items = [(rng.randrange(9), rng.random()) for _ in range(500)]
    heap = items[:250]
    heapq.heapify(heap)
    for item in items[250:]:
        heapq.heappush(heap, item)
    assert [heapq.heappop(heap) for _ in items] == sorted(items)
    assert heapq.nsmallest(5, items) == sorted(items)[:5]


def test_heap_notices_a_comparison_that_empties_it():
    class Emptier:
        def __lt__(self, other):
            heap.clear()
            return True

    heap = [Emptier() for _ in range(10)]
    with raises(RuntimeError, "list changed size during iteration"):
        heapq.heappop(heap)


def test_bisect_finds_both_sides_of_equal_items():
    assert (bisect.bisect_left([1, 2, 2, 3], 2), bisect.bisect_right([1, 2, 2, 3], 2.0)) == (1, 3)
    assert bisect.bisect_left(range(2**63 - 1), 2**63 - 3) == 2**63 - 3
    words = ["a", "ccc"]
    bisect.insort(words, "bb", key=len)
    assert words == ["a", "bb", "ccc"]


def test_simple_queue_hands_each_item_to_one_getter():
    items, received = queue.SimpleQueue(), []
    getters = [threading.Thread(target=lambda: received.extend(iter(items.get, None))) for _ in range(4)]
    for getter in getters:
        getter.start()
    for item in [*range(500), None, None, None, None]:
        items.put(item)
    for getter in getters:
        getter.join()
    assert sorted(received) == list(range(500))
    with raises(queue.Empty):
        items.get(timeout=0.01)


def test_a_deque_rotates_across_the_ends_of_its_storage():
    for length in 7, 8, 16, 21:
        ring, model = deque(range(length)), list(range(length))
        for steps in [*range(-length, length), *range(length)]:
            ring.rotate(steps)
            model = model[-steps % length :] + model[: -steps % length]
            assert list(ring) == model
