"""Native modules, set against the library's own Python versions or a plain model, on random input."""

import csv
import heapq
import hmac
import io
import json
import math
import random
import sys
from array import array
from collections import OrderedDict, deque
from datetime import datetime
from decimal import Decimal
from fractions import Fraction


def random_text(rng):
    alphabet = rng.choice(["a", "a" * 50 + '"', 'ab"\\/\n\x01\x7f', "aé\t", 'a한"', "a\U0001f600\ud800\\"])
    return "".join(rng.choices(alphabet, k=rng.choice([0, 1, 5, 15, 16, 17, 31, 33, 64, 65, 200])))


def random_document(rng, depth):
    count = rng.choice([0, 1, 3, 16, 17]) if depth else 0
    return rng.choice(
        [
            lambda: random_text(rng),
            lambda: rng.randrange(-(10 ** rng.randrange(22)), 10 ** rng.randrange(22)),
            lambda: round(rng.uniform(-1, 1) * 10 ** rng.randrange(-3, 15), rng.randrange(16)),
            lambda: rng.choice([None, True, False, -0.0, math.inf, -math.inf]),
            lambda: [random_document(rng, depth - 1) for _ in range(count)],
            lambda: {random_text(rng): random_document(rng, depth - 1) for _ in range(count)},
        ]
    )()


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except json.JSONDecodeError as error:
        return error.pos


def test_json_is_written_and_read_as_the_python_version_does():
    rng = random.Random(1)
    plain = json.JSONDecoder()
    plain.parse_string = json.decoder.py_scanstring
    plain.scan_once = json.scanner.py_make_scanner(plain)
    for _ in range(400):
        document = random_document(rng, 2)
        encoder = json.JSONEncoder(ensure_ascii=rng.random() < 0.5, sort_keys=rng.random() < 0.5)
        text = encoder.encode([document])
        assert text == "".join(encoder.iterencode([document]))
        assert repr(json.loads(text)) == repr(plain.decode(text))
        cut = text[: rng.randrange(len(text))].removesuffix("\\")
        if "\\u" not in cut[-12:]:
            assert outcome(json.loads, cut) == outcome(plain.decode, cut)
        string = random_text(rng)
        assert json.dumps(string) == json.encoder.py_encode_basestring_ascii(string)
        assert json.dumps(string, ensure_ascii=False) == json.encoder.py_encode_basestring(string)


def read_rows(text, **options):
    try:
        return list(csv.reader(io.StringIO(text, newline=""), **options))
    except csv.Error as error:
        return str(error)


def test_csv_is_read_alike_with_and_without_an_unused_escape_character():
    rng = random.Random(2)
    for _ in range(3000):
        text = "".join(rng.choices(rng.choice(['a,,"\n', "a" * 20 + ',"\r\n\vé']), k=rng.randrange(70)))
        options = {"strict": rng.random() < 0.3, "doublequote": rng.random() < 0.8}
        assert read_rows(text, **options) == read_rows(text, escapechar="~", **options)


def test_csv_rows_come_back_as_they_were_written():
    rng = random.Random(3)
    for quoting in [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]:
        for delimiter in ",.1é한":
            rows = [
                [rng.choice([random_text(rng), rng.randint(-9, 99), rng.random()]) for _ in "abc"] for _ in range(40)
            ]
            file = io.StringIO(newline="")
            csv.writer(file, quoting=quoting, delimiter=delimiter).writerows(rows)
            assert read_rows(file.getvalue(), delimiter=delimiter) == [list(map(str, row)) for row in rows]


class Boxed:
    """Compares as its value does, but only by way of Python code."""

    def __init__(self, value):
        self.value = value

    def __lt__(self, other):
        return self.value < other.value


def test_heaps_and_sorts_order_plain_items_as_they_do_any_others():
    rng = random.Random(4)

    def number():
        return rng.choice([rng.randrange(5), rng.randrange(5), float(rng.randrange(5)), 2**70])

    for make in [number, lambda: random_text(rng), lambda: (number(), number()), lambda: [number()] * rng.randrange(3)]:
        items = [make() for _ in range(150)]
        boxes = list(map(Boxed, items))
        assert repr(sorted(items)) == repr([box.value for box in sorted(boxes)])
        assert repr((min(items), max(items))) == repr((min(boxes).value, max(boxes).value))
        heapq.heapify(items)
        heapq.heapify(boxes)
        while items:
            assert repr(heapq.heappop(items)) == repr(heapq.heappop(boxes).value)


def test_sorting_and_searching_treat_every_kind_of_key_as_its_own_operators_do():
    rng = random.Random(12)
    Text, Number, Real, Row = (type("Derived", (base,), {}) for base in (str, int, float, tuple))
    Backwards = type("Backwards", (int,), {"__lt__": lambda self, other: int(self) > other})
    near = [0, 2**30, 2**53, 2**62, 2**63, 2**64, 2**90, 2**200]

    def integer(most=len(near)):
        return rng.choice([int, Number])(rng.choice([1, -1]) * rng.choice(near[:most]) + rng.randint(-2, 2))

    def raw():
        return bytes(rng.choices([0, 1, 255], k=rng.choice([0, 1, 8, 9])))

    makers = [integer, lambda: integer(4), lambda: rng.choice([True, False, 1, 0.0, -0.0, 1e-300, Real(0.5)]), raw]
    makers += [lambda: rng.choice([int, float])(integer(3)), lambda: rng.choice([str, Text])(random_text(rng))]
    makers += [
        lambda: Backwards(rng.randrange(9)),
        lambda: datetime(2000 + rng.randrange(2), 1, 1, 0, 0, 0, rng.randrange(300)),
    ]
    rows = [lambda make=make: rng.choice([tuple, Row])([((make(),),), make()]) for make in makers]
    for make in makers + rows + [lambda make=make: (make(), make()) for make in makers]:
        items = [make() for _ in range(100)]
        assert list(map(id, sorted(items))) == [id(box.value) for box in sorted(map(Boxed, items))]
        items += [None, "a", 1, math.nan, [1], (1,), object()]
        for wanted in items[::7] + items[-7:]:
            assert items.count(wanted) == sum(item is wanted or item == wanted for item in items)
            assert items.index(wanted) == [item is wanted or item == wanted for item in items].index(True)


def test_a_deque_is_reversed_wherever_its_ring_begins():
    for length in range(20):
        queue = deque(range(length))
        for _ in range(40):
            queue.rotate(3)
            expected = list(queue)[::-1]
            queue.reverse()
            assert list(queue) == expected


def test_views_of_floats_compare_by_value():
    for code in "fd":
        assert memoryview(array(code, [1, 0.0])) == array(code, [1, -0.0]) != memoryview(array(code, [1, 2]))
        view = memoryview(array(code, [1, math.nan]))
        assert view != view


def test_set_algebra_agrees_with_membership():
    rng = random.Random(5)
    keys = [*range(-2, 60), *"abcdefgh", *[(index, "a") for index in range(20)], 1.5, 2**61 - 1, 2**70]
    for _ in range(300):
        left, right = (set(rng.sample(keys, rng.choice([0, 3, 7, 20, 80]))) for _ in "lr")
        left -= set(rng.sample(keys, 9))
        shared = [key for key in keys if key in left and key in right]
        assert [key for key in keys if key in left & right] == shared
        assert [key for key in keys if key in left - right] == [key for key in keys if key in left and key not in right]
        assert len(left | right) == len(left) + len(right) - len(shared) == len(left ^ right) + len(shared)
        assert (left <= right, left.isdisjoint(right)) == (len(shared) == len(left), not shared)
        assert hash(frozenset(left)) == hash(frozenset(list(left)))
    assert set("\0ā\x01a\0aš") == {"\0", "ā", "\x01", "a", "š"}


def test_a_set_survives_being_changed_while_it_is_compared():
    class Meddler:
        def __hash__(self):
            return 40

        def __eq__(self, other):
            left.clear()
            right.clear()
            return False

    for operation in [set.intersection, set.difference, set.issubset, set.isdisjoint, set.update]:
        left, right = {*range(40), *range(41, 99), Meddler()}, {*range(40), *range(41, 99), Meddler()}
        operation(left, right)


def test_an_ordered_dict_moves_its_keys_as_a_list_would():
    rng = random.Random(6)
    ordered, model = OrderedDict(), []
    for _ in range(3000):
        key, action = rng.randrange(12), rng.randrange(4)
        if key in model:
            model.remove(key)
        if action == 0:
            ordered.pop(key, None)
        else:
            ordered[key] = None
            ordered.move_to_end(key, last=action == 1)
            model.insert(len(model) if action == 1 else 0, key)
        assert list(ordered) == model == list(reversed(ordered))[::-1]


def test_long_ints_pass_through_text_and_bytes():
    rng = random.Random(7)
    for bits in [*range(60, 200), 1023, 1024, 1025, 4000]:
        number = rng.getrandbits(bits) | 1 << bits - 1
        for base in [2, 4, 8, 10, 16, 32, 35, 36]:
            digits, rest = "", number
            while rest:
                rest, digit = divmod(rest, base)
                digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
            assert int(digits, base) == int("0_" + "_".join(digits.upper()), base) == number
            if base in (2, 16):
                assert {2: bin, 16: hex}[base](-number) == {2: "-0b", 16: "-0x"}[base] + digits
        raw = (-number).to_bytes(bits // 8 + 2, "little", signed=True)
        assert list(raw) == [-number >> 8 * index & 255 for index in range(len(raw))]
        assert (-number).to_bytes(len(raw), "big", signed=True) == raw[::-1]


def test_division_by_two_words_is_undone_by_multiplication():
    rng = random.Random(11)

    def number(count):
        edges = [0, 1, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1]
        return sum(
            rng.choice([*edges, rng.getrandbits(64), rng.getrandbits(9)]) << 64 * index for index in range(count)
        )

    for _ in range(20_000):
        divisor, quotient = max(number(2), 2**64), number(rng.randrange(5))
        rest = rng.choice([0, 1, divisor - 1, rng.randrange(divisor)])
        dividend = quotient * divisor + rest
        assert divmod(dividend, divisor) == (quotient, rest) == (dividend // divisor, dividend % divisor)
        assert dividend + 2 == 2 + dividend == -(-dividend - 2) and dividend + -2 == dividend - 2


def test_gcd_agrees_with_euclid():
    rng = random.Random(8)
    for _ in range(2000):
        factor = rng.getrandbits(rng.randrange(20))
        pair = a, b = [factor * rng.randrange(-(2 ** rng.randrange(43)), 2 ** rng.randrange(43)) for _ in "ab"]
        while b:
            a, b = b, a % b
        assert math.gcd(*pair) == abs(a)
    assert math.gcd(-(2**62), 0) == 2**62


def test_decimals_compare_as_fractions_do():
    numbers = [
        Decimal(f"{digits}e{power}") for digits in [0, "-0", 1, -10, 10**18, -(2**62 - 1)] for power in [-19, -1, 0, 18]
    ]
    for left in numbers:
        for right in numbers:
            assert (left < right, left == right) == (
                Fraction(left) < Fraction(right),
                Fraction(left) == Fraction(right),
            )


def test_lines_are_found_in_any_order():
    source = "def f(wanted):\n" + "".join(f" if wanted == {n}: return sys._getframe().f_lineno\n" for n in range(200))
    names = {"sys": sys}
    exec(source, names)
    moved = type(names["f"])(names["f"].__code__.replace(co_firstlineno=1001), names)
    for wanted in [*range(200), *random.Random(9).choices(range(200), k=1000)]:
        assert (names["f"](wanted), moved(wanted)) == (wanted + 2, wanted + 1002)


def test_secrets_differ_wherever_one_byte_does():
    for length in range(20):
        secret = bytes(length)
        assert hmac.compare_digest(secret, bytes(length)) and not hmac.compare_digest(secret, secret + b"\0")
        assert not any(hmac.compare_digest(secret, secret[:i] + b"\1" + secret[i + 1 :]) for i in range(length))


def test_a_string_stream_never_changes_a_str_that_it_was_given_or_gave():
    rng = random.Random(10)
    for first in ["", "abc", "é" * 70_000, "한" + "a" * 70_000]:
        stream, model, given = io.StringIO(first), first, []
        for _ in range(60):
            place, text = rng.choice([0, len(model), len(model) // 2]), rng.choice(["x", "한", "y" * 40_000])
            stream.seek(place)
            if rng.random() < 0.2:
                model = model[: stream.truncate()]
            elif rng.random() < 0.7:
                model = model[:place] + text + model[place + stream.write(text) :]
            stream.seek(0)
            given.append((rng.choice([stream.getvalue, stream.read])(), model))
        assert all(text == expected for text, expected in given)
