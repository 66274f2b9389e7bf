import array
import bisect
import collections
import copy
import decimal
import fractions
import heapq
import inspect
import itertools
import json
import marshal
import math
import operator
import pickle
import struct
import sys
import types

from building import load

from support import raises

crossing = load("crossing")

NUMBERS = [0, 1, -1, 256, 257, 2**30, -(2**30), 2**60, 2**62 - 1, -(2**62), 2**62, 2**64, -(2**100), 0.0, -2.5, 1e300]
HOT = 20_000


def boxed(value):
    items = [value]
    crossing.count_of(items)
    return items[0]


def test_numbers_have_the_public_layout():
    for number in NUMBERS:
        seen = crossing.peek(number)
        assert seen == number and type(seen) is type(number)


def test_what_containers_hold_has_the_public_layout():
    pair = collections.namedtuple("pair", "x y")
    assert crossing.peek([1, (2.5, [2**70]), pair(3, 4), slice(5, None, 7)]) == [
        1,
        [2.5, [2**70]],
        [3, 4],
        [5, None, 7],
    ]
    assert crossing.peek(types.MethodType(print, 1000)) == 1000
    assert crossing.peek(types.CellType(1.5)) == 1.5
    assert crossing.peek(KeyError(1000, 2.5)) == [1000, 2.5]


def test_a_pending_exception_has_the_public_layout():
    def returning():
        return 1000
        yield

    assert crossing.peek_raised(returning().__next__) == 1000
    assert crossing.peek_raised(lambda: {}[2.5]) == [2.5]


def test_deep_nesting_crosses():
    nest = 1000
    for _ in range(100_000):
        nest = [nest]
    assert crossing.innermost(nest) == 1000


def test_a_cycle_crosses():
    ring = [1000]
    ring.append((ring,))
    assert crossing.innermost(ring) == 1000


def test_every_store_into_a_held_list_is_seen():
    changes = [
        lambda x: x.append(1000),
        lambda x: x.insert(0, 2.5),
        lambda x: x.extend([1000, [2000]]),
        lambda x: x.extend({1000}),
        lambda x: x.extend(b"ab"),
        lambda x: x.extend(x),
        lambda x: x.extend(range(1000, 1003)),
        lambda x: x.extend(n for n in (1000, 2**70)),
        lambda x: x.extend({1000: 2}),
        lambda x: x.__iadd__((1000,)),
        lambda x: x.__imul__(3),
        lambda x: x.__init__([1000]),
        lambda x: x.__setitem__(0, 1000),
        lambda x: x.__setitem__(slice(0, 1), [1000, 2000]),
        lambda x: x.__setitem__(slice(None, None, 2), [1000, 2000]),
        lambda x: x.sort(reverse=True),
        lambda x: x.sort(key=float),
        lambda x: heapq.heappush(x, 1000),
        lambda x: heapq.heapreplace(x, 1000),
        lambda x: heapq.heappushpop(x, 1000),
        lambda x: bisect.insort(x, 1000),
    ]
    for change in changes:
        items, expected = [300, 400, 500], [300, 400, 500]
        crossing.hold(items)
        change(items)
        change(expected)
        assert crossing.peek_held() == expected
    crossing.hold(None)


def test_hot_stores_into_a_list_are_seen_once_it_is_held():
    items = [0]
    for i in range(HOT):
        if i == HOT - 100:
            crossing.hold(items)
        items[0] = i
        items.append(i / 2)
    assert crossing.peek_held() == [HOT - 1] + [i / 2 for i in range(HOT)]
    crossing.hold(None)


def test_a_list_that_is_first_held_while_it_is_sorted_is_seen():
    items = [2000, 1000]
    items.sort(key=lambda item: crossing.hold(items) or item)
    assert crossing.peek_held() == [1000, 2000]
    crossing.hold(None)


def test_a_list_that_an_extension_made_and_kept_stays_readable():
    items = crossing.peek([1000])
    crossing.hold(items)
    items.append(2000)
    assert crossing.peek_held() == [1000, 2000]
    crossing.hold(None)


def test_passing_a_list_again_leaves_its_items_where_they_are():
    items = [1000.5]
    assert crossing.first_address(items) == crossing.first_address(items)


def test_a_number_is_still_itself_after_crossing():
    for number in [*NUMBERS[:10], 2.5, math.nan]:
        assert boxed(number) is number and crossing.identity(number) is number
        assert id(boxed(number)) == id(number)
    large = 2**100
    assert boxed(large) is large
    assert id(boxed(large)) == id(crossing.identity(large)) == id(large)
    assert boxed(1) is not boxed(1.0) and boxed(float("nan")) is not math.nan


def test_hot_code_takes_a_box_for_its_number():
    number, pair = 1000, (1000, 2.5)
    box, same, total = boxed(number), 0, 0
    for i in range(HOT):
        if i == HOT - 100:
            crossing.count_of(pair)
        same += (box if i % 2 else number) is number
        total += pair[0] + pair[1]
    assert (same, total) == (HOT, HOT * 1002.5)


def test_hot_code_passes_on_containers_that_it_has_just_made():
    for i in range(HOT):
        items = [i]
        crossing.hold(items)
        items.append(i / 2)
        items[0] = (i, -i)
        assert crossing.peek_held() == [[i, -i], i / 2]
    crossing.hold(None)


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except Exception as error:
        return repr(error)


def test_operations_cannot_tell_a_number_that_has_crossed():
    unary = [abs, bool, hash, str, int, float, complex, round, hex, chr, operator.neg, operator.invert, operator.index]
    unary += [math.sqrt, math.floor, math.isqrt, math.log, json.dumps, pickle.dumps, copy.deepcopy, decimal.Decimal]
    unary += [fractions.Fraction, "{:,}".format, "%d".__mod__, "abc".__getitem__, [1, 2].__getitem__, b"a\1".find]
    unary += [
        lambda n: marshal.loads(marshal.dumps(n)),
        lambda n: (range(n), range(0, 3, n)[:1], n in range(300)),
        lambda n: (struct.pack("q", n), array.array("q", [n])),
        lambda n: (sum([n, n]), max(n, 5), sorted([3, n, 2.5]), math.fsum([n]), math.prod([n, 2])),
        lambda n: (next(itertools.count(n)), next(enumerate("a", n)), "abc"[n:], [1, 2][:n]),
        lambda n: (n.bit_length(), n.to_bytes(16, signed=True), bytes([n])),
    ]
    binary = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod, divmod]
    binary += [operator.and_, operator.or_, operator.xor, operator.rshift, operator.lt, operator.eq, math.gcd]
    binary += [lambda a, b: {a: 1}[b], lambda a, b: b in {a}, lambda a, b: [a].index(b), lambda a, b: (a,) == (b,)]
    for x in NUMBERS:
        for function in unary:
            assert outcome(function, boxed(x)) == outcome(function, x), (function, x)
        for y, function in itertools.product(NUMBERS, binary):
            expected = outcome(function, x, y)
            assert outcome(function, boxed(x), y) == outcome(function, x, boxed(y)) == expected, (function, x, y)


def test_arguments_are_counted_as_the_stack_would_count_them():
    named = object()
    assert (crossing.count_of(object()), crossing.count_of(named), crossing.count_of([])) == (1, 2, 1)


def test_each_calling_convention_gets_its_arguments():
    many = list(range(1000, 1020))
    assert crossing.with_tuple() == crossing.with_vector() == []
    assert crossing.with_tuple(*many) == crossing.with_vector(*many) == many
    assert crossing.with_dict(1000) == ([1000], None)
    assert crossing.with_dict(1000, k=2.5) == ([1000], {"k": 2.5})
    assert crossing.with_names(1000, k=2.5) == ([1000, 2.5], ("k",))


def test_a_call_that_does_not_fit_the_convention_is_refused():
    with raises(TypeError, "crossing.peek() takes exactly one argument (2 given)"):
        crossing.peek(1, 2)
    with raises(TypeError, "crossing.peek_held() takes no arguments (1 given)"):
        crossing.peek_held(1)
    with raises(TypeError, "crossing.with_vector() takes no keyword arguments"):
        crossing.with_vector(k=1)
    with raises(TypeError, "with_tuple() takes no keyword arguments"):
        crossing.with_tuple(k=1)


def test_an_extension_calls_anything_in_each_way():
    def gather(*arguments, **keywords):
        return list(arguments), keywords

    many = tuple(range(1000, 1020))
    for function in gather, crossing.with_dict:
        expected = (list(many), {"k": 2.5})
        assert crossing.call_by_vector(function, *many, k=2.5) == expected
        assert crossing.call_by_tuple(function, many, k=2.5) == expected
        assert crossing.call_by_slot(function, many, k=2.5) == expected
    assert crossing.call_by_vector(int, "ff", base=16) == crossing.call_by_slot(int, ("ff",), base=16) == 255
    assert crossing.call_method("split", "a b c", maxsplit=1) == ["a", "b c"]
    assert crossing.call_method("identity", crossing, 1000) == 1000


def test_recursion_through_an_extension_is_stopped():
    def recurse():
        crossing.call_by_vector(recurse)

    with raises(RecursionError):
        recurse()


def test_a_function_that_breaks_the_contract_is_reported():
    with raises(SystemError, "<built-in function fail_silently> returned NULL without setting an exception"):
        crossing.fail_silently()
    with raises(SystemError, "<built-in function succeed_noisily> returned a result with an exception set"):
        crossing.succeed_noisily()


def test_a_function_describes_itself():
    function = crossing.identity
    assert type(function) is types.BuiltinFunctionType and function.__self__ is crossing
    assert (function.__name__, function.__module__, function.__doc__) == ("identity", "crossing", "Give x back.")
    assert str(inspect.signature(function)) == "(x, /)" and crossing.peek.__doc__ is None
    assert pickle.loads(pickle.dumps(function)) is function


def test_many_crossings_leave_memory_flat():
    def cross(times):
        for i in range(times):
            crossing.call_by_tuple(crossing.with_dict, (i + 1000, i / 3, [2**70 + i]), k=(i,))

    cross(1000)
    before = sys.getallocatedblocks()
    cross(HOT)
    assert sys.getallocatedblocks() - before < 100
