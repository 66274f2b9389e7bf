import itertools
import pickle

from support import raises


def counted(start, stop, step):
    return list(itertools.takewhile(lambda n: n < stop if step > 0 else n > stop, itertools.count(start, step)))


def test_a_range_is_the_sequence_that_counting_gives_at_any_size():
    for base, span, step in itertools.product((0, 2**62 - 3, -(2**62) + 3, 2**64), (-7, 0, 7), (-3, -1, 1, 3)):
        numbers, items = range(base, base + span, step), counted(base, base + span, step)
        assert list(numbers) == items
        assert list(reversed(numbers)) == items[::-1]
        assert list(numbers[-2::-2]) == items[-2::-2]
        assert [numbers.index(n) for n in items] == list(range(len(numbers)))
        assert [n for n in range(base - 9, base + 9) if n in numbers] == sorted(items)


def test_ranges_are_equal_if_their_items_are():
    assert {range(0), range(5, 2), range(1, 2), range(1, 3, 9)} == {range(0), range(1, 2)}


def test_an_iterator_pickles_with_its_position():
    for base in (0, 2**70):
        iterator = iter(range(base, base + 3))
        next(iterator)
        assert list(pickle.loads(pickle.dumps(iterator))) == [base + 1, base + 2]


def test_a_huge_range_has_items_but_no_len():
    assert range(2**100)[-1] == 2**100 - 1
    with raises(OverflowError, "Python int too large to convert to C ssize_t"):
        len(range(2**100))
