import itertools as it
import pickle
import warnings

from support import raises


def test_combinatorics_are_the_fitting_parts_of_the_product():
    for size in range(5):
        for width in range(5):
            everything = list(it.product(range(size), repeat=width))
            assert everything == sorted(set(everything)) and len(everything) == size**width
            distinct = [row for row in everything if len(set(row)) == width]
            assert list(it.permutations(range(size), width)) == distinct
            assert list(it.combinations(range(size), width)) == [row for row in distinct if list(row) == sorted(row)]
            ascending = [row for row in everything if list(row) == sorted(row)]
            assert list(it.combinations_with_replacement(range(size), width)) == ascending


def test_islice_picks_what_a_slice_does():
    for start in (None, 0, 3, 20):
        for stop in (None, 0, 7, 20):
            for step in (None, 1, 3):
                assert list(it.islice(range(10), start, stop, step)) == list(range(10))[start:stop:step]


def test_islice_consumes_up_to_its_stop_and_no_further():
    source = iter(range(10))
    assert list(it.islice(source, 1, 6, 3)) == [1, 4]
    assert next(source) == 6


def test_gathering_iterators():
    assert list(it.batched("abcde", 2)) == [("a", "b"), ("c", "d"), ("e",)]
    assert list(it.pairwise("abc")) == [("a", "b"), ("b", "c")]
    assert list(it.zip_longest("a", "bc", fillvalue="-")) == [("a", "b"), ("-", "c")]
    assert [(key, "".join(group)) for key, group in it.groupby("aAbba", str.lower)] == [
        ("a", "aA"),
        ("b", "bb"),
        ("a", "a"),
    ]


def test_group_is_emptied_by_moving_on():
    groups = list(it.groupby("aabaa"))
    assert [list(group) for _, group in groups] == [[], [], []]


def test_count_passes_a_machine_word():
    assert list(it.islice(it.count(2**62 - 2), 3)) == [2**62 - 2, 2**62 - 1, 2**62]
    assert repr(it.count(1, 1.0)) == "count(1, 1.0)"


def test_tee_gives_each_copy_every_item_from_one_reading():
    first, second = it.tee(iter(range(200)))
    assert list(it.islice(first, 130)) == list(range(130))
    assert list(second) == list(range(200))
    assert list(first) == list(range(130, 200))


def test_tee_refuses_to_be_entered_from_its_own_source():
    first, second = it.tee(map(lambda _: next(second), "a"))
    with raises(RuntimeError, "cannot re-enter the tee iterator"):
        next(first)


def test_iterators_resume_after_pickling():
    makers = [
        lambda: it.accumulate([1, 2, 3], initial=5),
        lambda: it.chain("ab", "", "cd"),
        lambda: it.combinations("abcd", 2),
        lambda: it.combinations_with_replacement("ab", 3),
        lambda: it.compress("abcd", [1, 0, 1, 1]),
        lambda: it.count(3, 2),
        lambda: it.cycle("ab"),
        lambda: it.dropwhile(bool, [1, 0, 2, 0]),
        lambda: it.filterfalse(None, [0, 1, "", ()]),
        lambda: it.islice(range(30), 2, 20, 3),
        lambda: it.permutations("abc"),
        lambda: it.product("ab", "cd"),
        lambda: it.repeat(1, 4),
        lambda: it.starmap(pow, [(2, 3), (3, 2)]),
        lambda: it.takewhile(bool, [1, 2, 0, 3]),
        lambda: it.tee("abcd")[0],
        lambda: it.zip_longest("a", "bcd"),
    ]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for make in makers:
            for taken in range(4):
                iterator = make()
                list(it.islice(iterator, taken))
                resumed = pickle.loads(pickle.dumps(iterator))
                assert list(it.islice(resumed, 9)) == list(it.islice(make(), taken, taken + 9))


def test_an_islice_survives_being_exhausted_from_within_its_source():
    class Source:
        depth = 0

        def __iter__(self):
            return self

        def __next__(self):
            self.depth += 1
            return [*part] if self.depth == 1 else self.depth

    part = it.islice(Source(), 2)
    assert list(part) == [[2, 3]]


def test_a_list_takes_from_chain_and_islice_what_a_loop_would():
    def failing():
        yield 7
        raise KeyError

    class Doubling(it.chain):
        def __next__(self):
            return super().__next__() * 2

    assert list(it.chain([1, 2], (), (3, 4, 5), "ab", iter([6]))) == [1, 2, 3, 4, 5, "a", "b", 6]
    assert list(Doubling([1, 2])) == [2, 4]
    source = iter(range(10))
    assert (list(it.islice(source, 1, 6, 2)), next(source)) == ([1, 3, 5], 6)
    for iterator in it.chain([5, 6], failing()), it.islice(it.chain([5, 6], failing()), 9):
        taken = []
        with raises(KeyError):
            taken.extend(iterator)
        assert taken == [5, 6, 7]
    taken.extend(it.islice(it.chain(taken), 5))
    assert taken == [5, 6, 7, 5, 6, 7, 5, 6]
