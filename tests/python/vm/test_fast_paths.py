"""An instruction specialises to what it has seen, and must notice when that stops being true."""

import builtins
import datetime
import io
import math
import operator
import random
import sys
import types

from support import raises

WARM = 50
EDGES = [0, 1, -1, 2, -7, 63, 64, 2**31, 2**53, 2**53 + 1, 2**62 - 1, 2**62, -(2**62), -(2**62) - 1, 2**64, True]
FLOATS = [0.0, -0.0, 1.5, -2.25, 1e-40, 1e39, 1e300, 5e-324, 2.0**53, math.inf, -math.inf, math.nan]


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error)


def agrees_after_warming(source, reference, warm_operands, pairs):
    for left, right in pairs:
        function = eval(source)
        for _ in range(4):
            function(*warm_operands)
        assert outcome(function, left, right) == outcome(reference, left, right), (source, left, right)


def sample_pairs(seed):
    numbers = EDGES + FLOATS
    return random.Random(seed).sample([(left, right) for left in numbers for right in numbers], 150)


def test_arithmetic_paths_agree_with_the_general_operators():
    operators = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
    for seed, (symbol, name) in enumerate(operators.items()):
        for warm in ((7, 3), (7.5, 3.5), (7, 3.5)):
            agrees_after_warming(f"lambda a, b: a {symbol} b", getattr(operator, name), warm, sample_pairs(seed))


def test_bit_paths_agree_with_the_general_operators():
    pairs = [(left, right) for left in EDGES for right in (-1, 0, 1, 2, 61, 62, 63, 64, 65, 200)]
    for symbol, name in {"&": "and_", "|": "or_", "^": "xor", "<<": "lshift", ">>": "rshift"}.items():
        agrees_after_warming(f"lambda a, b: a {symbol} b", getattr(operator, name), (7, 3), pairs)


def test_branching_comparisons_agree_with_the_general_operators():
    for seed, (symbol, name) in enumerate(
        {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}.items()
    ):
        for form in ("True if a {} b else False", "False if not a {} b else True", "a {} b"):
            for warm in ((7, 3), (7.5, 3.5), (7, 3.5)):
                source = "lambda a, b: " + form.format(symbol)
                agrees_after_warming(source, getattr(operator, name), warm, sample_pairs(seed)[:60])


def test_negating_the_least_immediate_gives_a_large_int():
    assert [-n for n in [1] * WARM + [-(2**62)]][-1] == 4611686018427387904


def test_a_warm_index_is_still_checked():
    for sequence in ([1, 2], (1, 2), "ab", b"ab", bytearray(b"ab")):
        pick = eval("lambda items, i: items[i]")
        assert [pick(sequence, -1) for _ in range(WARM)] == [sequence[1]] * WARM
        for index in (2, -3, 2**61):
            with raises(IndexError):
                pick(sequence, index)


def test_a_warm_call_sees_a_method_replaced():
    class Meter:
        def read(self):
            return 1

    meter, total = Meter(), 0
    for i in range(200):
        if i == 100:
            Meter.read = lambda self: 0.5
        if i == 150:
            meter.read = lambda: 0
        total += meter.read()
    assert total == 125


def test_a_warm_load_sees_a_class_attribute_rewritten_and_hidden():
    class Counter:
        count = 0

    counter, seen = Counter(), []
    for i in range(WARM):
        Counter.count += 1
        if i == WARM - 1:
            counter.count = "own"
        seen.append(counter.count)
    assert seen == [*range(1, WARM), "own"]


def test_a_warm_load_sees_a_class_value_become_a_descriptor():
    class Plain:
        pass

    class Holder:
        value = Plain()

    holder, seen = Holder(), []
    for i in range(WARM):
        if i == WARM - 1:
            Plain.__get__ = lambda self, instance, owner: "bound"
        seen.append((holder.value, Holder.value))
    assert seen[-1] == ("bound", "bound")


def test_a_warm_property_that_fails_falls_back_on_getattr():
    class Lazy:
        @property
        def value(self):
            raise AttributeError

        def __getattr__(self, name):
            return name

    assert {Lazy().value for _ in range(WARM)} == {"value"}


def test_a_warm_load_sees_a_builtin_hidden_by_a_new_global():
    namespace = {"__builtins__": builtins}
    measure = eval("lambda: len('abc')", namespace)
    assert [measure() for _ in range(WARM)][-1] == 3
    namespace["len"] = lambda text: "hidden"
    assert measure() == "hidden"
    del namespace["len"]
    assert measure() == 3


def test_one_code_object_runs_with_different_globals():
    code = (lambda: WARM).__code__
    functions = [types.FunctionType(code, {"WARM": i}) for i in range(3)]
    assert [function() for function in functions for _ in range(10)] == [0] * 10 + [1] * 10 + [2] * 10


def test_a_site_that_sees_many_shapes_reads_each_rightly():
    things = []
    for i in range(40):
        thing = type(f"Thing{i}", (), {})()
        for padding in range(i % 5):
            setattr(thing, f"padding{padding}", None)
        thing.value = i
        things.append(thing)
    assert sum(thing.value for _ in range(30) for thing in things) == 30 * 780


def test_a_warm_constructor_checks_what_init_returns():
    class Odd:
        def __init__(self, result):
            return result

    with raises(TypeError, "__init__() should return None, not 'int'"):
        for result in [None] * WARM + [1]:
            Odd(result)


def test_a_warm_operator_method_may_decline():
    class Picky:
        def __add__(self, other):
            return NotImplemented if other == 0 else other

    with raises(TypeError, "unsupported operand type(s) for +=: 'Picky' and 'int'"):
        for n in range(WARM, -1, -1):
            picky = Picky()
            picky += n


def test_a_warm_call_sees_new_code_and_defaults():
    def target(a, b=1):
        return a + b

    seen = []
    for i in range(WARM):
        if i == WARM - 2:
            target.__defaults__ = (5,)
        if i == WARM - 1:
            target.__code__ = (lambda a, b: a * b).__code__
        seen.append(target(2))
    assert seen[-3:] == [3, 7, 10]


def test_warm_pair_loops_give_what_tuples_would():
    def pairs(source):
        return [(a, b) for a, b in source]

    for _ in range(5):
        assert pairs(enumerate("abc", 2**62 - 2)) == [(2**62 - 2, "a"), (2**62 - 1, "b"), (2**62, "c")]
        assert pairs(zip("abc", range(9))) == [("a", 0), ("b", 1), ("c", 2)]
        assert pairs({1: 2, 3: 4, 5: 6}.items()) == [(1, 2), (3, 4), (5, 6)]


def test_a_site_that_has_missed_often_still_checks_the_shape():
    def read(thing):
        return thing.value, thing.method()

    for count in range(30):

        class Thing:
            def method(self):
                return "class"

        plain, other = Thing(), Thing()
        plain.value = other.padding = count
        other.value, other.method = "other", lambda: "own"
        assert [read(plain), read(plain), read(other)] == [(count, "class"), (count, "class"), ("other", "own")]


def test_a_long_str_that_grows_where_it_is_kept_changes_no_other_reference():
    class Holder:
        def __init__(self):
            self.text = ""
            self.inner = self

    holder, items, table, cell, kept = Holder(), ["", ""], {"key": "", 7: ""}, "", []
    scope = {"text": ""}
    module_code = compile("text += piece", "", "exec")

    def grow(piece):
        nonlocal cell
        holder.text += piece
        holder.inner.text += piece
        items[-1] += piece
        table["key"] += piece
        table[len(piece) * 0 + 7] += piece
        cell += piece
        scope["piece"] = piece
        exec(module_code, scope)

    pieces = [str(number) * 20 + "é한"[number % 50 :] for number in range(1, 150)]
    for number, piece in enumerate(pieces):
        grow(piece)
        if number % 7 == 0:
            kept.append((number, items[1], table["key"], table[7], cell, scope["text"], holder.text))
    for number, *texts, doubled in kept:
        assert texts == ["".join(pieces[: number + 1])] * 5
        assert doubled == "".join(piece * 2 for piece in pieces[: number + 1])


def test_a_long_str_is_left_alone_when_its_store_fails():
    class Guarded:
        is_frozen = False

        def __setattr__(self, name, value):
            if self.is_frozen:
                raise AttributeError(name)
            self.__dict__[name] = value

    guarded = Guarded()
    guarded.text = ""
    with raises(AttributeError):
        for number in range(200):
            guarded.is_frozen = number == 100
            guarded.text += "0123456789"
    assert len(guarded.text) == 1000


def test_an_item_setter_can_tell_temporaries_by_their_counts():
    count, seen = sys.getrefcount, {}

    def note(table, key, value):
        seen.setdefault(case, set()).add((count(table), count(key), count(value)))

    class Short:
        def __setitem__(self, key, value):
            note(self, key, value)

    class Recursive(Short):
        def __setitem__(self, key, value):
            if key is not None:
                self[None] = None
                note(self, key, value)

    for kind in Short, Recursive:
        tables, key, value = [kind()], object(), object()
        for _ in range(10_000):
            table = kind()
            case = "variables"
            table[key] = value
            case = "item"
            tables[0][object()] = value
            case = "temporaries"
            kind()[object()] = object()
    assert seen == {"variables": {(5, 5, 5)}, "item": {(5, 4, 5)}, "temporaries": {(4, 4, 4)}}


def test_an_item_setter_lets_go_of_its_operands_however_it_ends():
    class Table:
        def __setitem__(self, key, value):
            return [NotImplemented, None][key]

    table, value, failures = Table(), object(), 0
    for i in range(10_000):
        try:
            table[i % 2 + i // 9_000] = value
        except IndexError:
            failures += 1
    assert (failures, sys.getrefcount(table), sys.getrefcount(value)) == (500, 2, 2)


def test_a_hot_call_sees_a_file_gain_and_lose_its_own_method():
    class Log(io.StringIO):
        pass

    for file in io.StringIO(), Log():
        diverted = []
        for i in range(12_000):
            if i == 6_000:
                file.label = "unrelated"
            elif i == 9_000:
                file.write = diverted.append
            elif i == 11_000:
                del file.write
            file.write("x")
        assert (len(file.getvalue()), len(diverted)) == (10_000, 2_000)


def test_hot_reads_of_native_methods_and_members_follow_their_class():
    class Table(dict):
        pass

    class Span(datetime.timedelta):
        pass

    table, span, total = Table(key=1), Span(2), 0
    for i in range(12_000):
        if i == 11_000:
            Table.get, Span.days = lambda self, key: 10, 20
        get = table.get
        total += get("key") + span.days + span.seconds
    assert total == 11_000 * 3 + 1_000 * 30
