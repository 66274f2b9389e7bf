import random

from support import raises


class Boxed:
    def __init__(self, value):
        self.value = value

    def __lt__(self, other):
        return self.value < other.value


def assert_sorts_stably(keys):
    for wrap in (lambda key: key, Boxed):
        for reverse in (False, True):
            order = sorted(range(len(keys)), key=lambda i: wrap(keys[i]), reverse=reverse)
            assert len(set(order)) == len(keys)
            for i, j in zip(order, order[1:]):
                low, high = (keys[j], keys[i]) if reverse else (keys[i], keys[j])
                assert low < high or (low == high and i < j)


def test_every_kind_of_key_sorts_stably():
    rng = random.Random(2)
    makers = [
        lambda: rng.randint(-20, 20),
        lambda: rng.choice([-(2**62), 2**62 - 1, 2**62, 0]),
        lambda: rng.choice([0.0, -0.0, 1.5, -1.5, float("inf"), -float("inf"), rng.random()]),
        lambda: rng.choice([1, 1.0, True, 0.5, 1e300]),
        lambda: "".join(rng.choices("a\0\xe9\ud800한😀", k=rng.randrange(6))),
        lambda: "shared/prefix/" + "".join(rng.choices("ab", k=rng.randrange(12))),
        lambda: (rng.randrange(4), rng.choice("abc"), rng.random() < 0.5),
        lambda: tuple(rng.choices("ab", k=rng.randrange(4))),
    ]
    for make in makers:
        for count in (0, 1, 2, 7, 8, 13, 65, 700):
            assert_sorts_stably([make() for _ in range(count)])


def test_long_runs_merge_stably():
    rng = random.Random(3)
    for _ in range(10):
        keys = []
        for _ in range(rng.randint(2, 9)):
            start = rng.randrange(300)
            run = [i // 3 for i in range(start, start + rng.randrange(500))]
            keys += run if rng.random() < 0.7 else run[::-1]
        assert_sorts_stably(keys)


def test_numbers_that_are_nearly_in_order_are_sorted():
    rng = random.Random(10)
    for scale in (1, -1, 0.25, -0.25):
        for count in (2, 16, 17, 100, 3000):
            for strays in (0, 1, count // 20, count // 5):
                numbers = [(i // 2 - count // 4) * scale for i in range(count)]
                for _ in range(strays):
                    numbers[rng.randrange(count)] = rng.randint(-count, count) * scale
                for reverse in (False, True):
                    assert repr(sorted(numbers, reverse=reverse)) == repr(sorted(numbers, key=Boxed, reverse=reverse))


def test_zeros_of_both_signs_keep_their_order():
    assert repr(sorted([0.0, 1.0, -0.0, 0.0, -0.0], reverse=True)) == "[1.0, 0.0, -0.0, 0.0, -0.0]"


def test_sorted_input_costs_one_comparison_an_item():
    calls = []

    class Counted(Boxed):
        def __lt__(self, other):
            calls.append(1)
            return self.value < other.value

    sorted(map(Counted, range(500)))
    assert len(calls) == 499


def test_inconsistent_order_loses_no_item():
    rng = random.Random(4)

    class Fickle(int):
        def __lt__(self, other):
            return rng.random() < 0.9

    assert sorted(map(int, sorted(map(Fickle, range(2000))))) == list(range(2000))


def test_failed_comparison_loses_no_item():
    items = [*range(300, 0, -2), "odd one", *range(301)]
    before = sorted(map(str, items))
    with raises(TypeError):
        items.sort()
    assert sorted(map(str, items)) == before


def test_tuples_that_tie_compare_their_next_items():
    with raises(TypeError, "'<' not supported between instances of 'dict' and 'dict'"):
        sorted([(i // 2, {i: i}) for i in range(20)])


def test_list_looks_empty_while_it_is_sorted():
    items = [3, 1, 2]
    items.sort(key=lambda item: item + len(items) * item * -9)
    assert items == [1, 2, 3]


def test_changing_the_list_meanwhile_is_reported():
    items = [3, 1, 2]
    with raises(ValueError, "list modified during sort"):
        items.sort(key=lambda item: items.append(0) or item)
    assert items == [1, 2, 3]


def test_texts_that_part_at_any_place_of_a_long_prefix_are_ordered():
    for place in range(20):
        texts = ["p" * 24, "p" * place + "q" + "p" * 9, "p" * place + "a" + "z" * 9, "p" * place]
        assert sorted(texts) == [texts[3], texts[2], texts[0], texts[1]]
