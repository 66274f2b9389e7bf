import pickle
import random
import sys

from support import raises


class Emptier:
    """Equal to nothing, and empties a container whenever it is compared."""

    def __init__(self, victim):
        self.victim = victim

    def __eq__(self, other):
        self.victim.clear()
        return False


def test_slices_pick_what_the_same_range_picks():
    bounds = [None, -(2**70), -7, -3, -1, 0, 1, 4, 7, 2**70]
    for start in bounds:
        for stop in bounds:
            for step in [None, 1, 2, -1, -3, 2**70, -(2**70)]:
                part = slice(start, stop, step)
                expected = list(range(*part.indices(5)))
                assert list(range(5))[part] == expected
                assert tuple(range(5))[part] == tuple(expected)
                rest = list(range(5))
                del rest[part]
                assert rest == [i for i in range(5) if i not in expected]


def test_a_list_can_be_assigned_to_a_slice_of_itself():
    items = [1, 2, 3]
    items[1:2] = items
    assert items == [1, 1, 2, 3, 3]
    items[::-1] = items
    assert items == [3, 3, 2, 1, 1]


def test_extended_slice_needs_as_many_items():
    with raises(ValueError, "attempt to assign sequence of size 1 to extended slice of size 2"):
        [1, 2, 3][::2] = [0]


def test_slice_assignment_survives_an_iterable_that_empties_the_list():
    items = list(range(100))

    def empty_it():
        items.clear()
        yield "new"

    items[50:60] = empty_it()
    assert items == ["new"]


def test_removed_item_sees_the_list_without_it():
    seen = []

    class Watcher:
        def __del__(self):
            seen.append([type(item) is int for item in items])

    items = [1, Watcher(), 2, Watcher()]
    del items[1]
    items[2:] = [3]
    assert seen == [[True, True, False], [True, True, True]]


def test_search_stops_when_a_comparison_empties_the_list():
    items = [1, 2, 3]
    assert Emptier(items) not in items
    items += [1, 2, 3]
    assert items.count(Emptier(items)) == 0


def test_search_matches_equal_numbers_of_other_types():
    assert [0, 1.0, 1].index(1) == 1
    assert (True, 1, 1.0, 2).count(1) == 3
    assert -0.0 in [0.0]


def test_nan_is_found_only_by_identity():
    nan = float("nan")
    assert nan in [nan]
    assert float("nan") not in [nan]


def test_repetition_shares_items_and_counts_each_reference():
    marker = object()
    before = sys.getrefcount(marker)
    for length in (1, 3, 7, 20):
        run = [marker, *range(length - 1)]
        repeated = run * 41
        assert repeated == [item for _ in range(41) for item in run]
        assert sys.getrefcount(marker) == before + 42
        del run, repeated


def test_absurd_repetition_is_refused():
    for make in (lambda: [0] * 2**60, lambda: (0, 1) * 2**62):
        with raises(MemoryError):
            make()


def test_tuple_and_slice_hashes_are_the_usual_ones():
    assert hash(()) == 5740354900026072187
    assert hash((1, 2.5, (3,))) == 3112700724483305790
    assert hash(slice(1, 2, 3)) == -2340833382717974474


def test_recursive_containers_show_an_ellipsis():
    items = []
    pair = (items, 1)
    items.append(pair)
    assert repr(items) == "[([...], 1)]"
    assert repr(pair) == "([(...)], 1)"


def test_deeply_nested_containers_are_freed():
    nest = None
    for i in range(300_000):
        nest = ([nest], (nest,), {1: nest})[i % 3]
    assert len(nest) == 1
    del nest


def test_iterators_resume_after_pickling():
    for make in (iter, reversed, enumerate, lambda s: zip(s, s), lambda s: map(abs, s), lambda s: filter(None, s)):
        for source in ([1, 2, 3], (1, 2, 3), {1: 0, 2: 0, 3: 0}):
            iterator = make(source)
            next(iterator)
            assert list(pickle.loads(pickle.dumps(iterator))) == list(make(source))[1:]


def test_exhausted_iterator_ignores_later_items():
    items = [1]
    iterator = iter(items)
    assert list(iterator) == [1]
    items.append(2)
    assert list(iterator) == []


def test_enumerate_counts_past_a_machine_word():
    assert [i for i, _ in enumerate("abc", 2**62 - 2)] == [2**62 - 2, 2**62 - 1, 2**62]


def test_strict_zip_names_the_uneven_argument():
    with raises(ValueError, "zip() argument 3 is shorter than arguments 1-2"):
        list(zip("ab", "ab", "a", strict=True))
    with raises(ValueError, "zip() argument 2 is longer than argument 1"):
        list(zip("a", "ab", strict=True))


def test_list_matches_a_model_under_random_edits():
    rng = random.Random(1)
    items, model = [], ""
    for _ in range(3000):
        start = rng.randint(0, len(model))
        stop = rng.randint(start, min(len(model), start + 40))
        text = "".join(rng.choices("abc", k=rng.randrange(40)))
        items[start:stop] = text
        model = model[:start] + text + model[stop:]
        assert "".join(items) == model


def test_search_passes_over_other_forms_of_int_str_and_bytes():
    class Number(int):
        pass

    class Text(str):
        pass

    class Anything(int):
        def __eq__(self, other):
            return True

    numbers = [1 << 70, Number(0), Number(-3), True, Number(1 << 40), Number(1 << 70), 2.0, 7]
    assert [numbers.index(wanted) for wanted in (0, -3, 1, 1 << 40, 2, 7)] == [1, 2, 3, 4, 6, 7]
    assert 3 not in numbers and -(1 << 40) not in numbers
    assert [1 << 70, Number(5), Anything(6)].index(9) == 2
    assert ["a", Text("b"), "c", Text("d")].index("d") == 3
    assert [b"a", b"ab", bytearray(b"ac"), b"ac"].index(b"ac") == 2


def test_long_run_of_one_item_is_released_in_full():
    class Mortal:
        def __del__(self):
            deaths.append(self.name)

    for before in 0, 1, 70:
        deaths = []
        first, last = Mortal(), Mortal()
        first.name, last.name = "first", "last"
        items = [first] * before + [last] * 100
        del first, last, items
        assert deaths == (["last", "first"] if before else ["first", "last"])


def test_extending_from_a_sequences_iterator_takes_the_rest_and_exhausts_it():
    for kind in list, tuple:
        source = kind(range(5))
        iterator = iter(source)
        next(iterator)
        assert list(iterator) == [1, 2, 3, 4] and list(iterator) == []
    source = [1, 2, 3]
    iterator = iter(source)
    next(iterator), next(iterator)
    source.clear()
    assert list(iterator) == []
    source += [1, 2, 3]
    assert list(iterator) == []


def test_max_survives_a_comparison_that_empties_the_list():
    class Destroyer:
        def __gt__(self, other):
            items.clear()
            return True

    items = [1, Destroyer(), 3]
    assert type(max(items)) is Destroyer
    assert max(["단어b", "단어ab", "단어", "단어b", "단a"]) == "단어b" and min(("단어a", "단어", "단어b")) == "단어"
    assert type(max([1, 1.0, True])) is int and type(min((1.0, True, 1))) is float


def test_sum_any_and_all_go_on_where_plain_items_end():
    class Truth:
        def __bool__(self):
            items.clear()
            return False

    assert sum([True, 2, False, 2**62 - 4, 1, True, 0.5]) == 2**62 + 1.5
    assert sum((2**62 - 1, 1, True)) == 2**62 + 1 and sum([-(2**62), -1, True]) == -(2**62)
    assert any([0, None, False, "", 3]) and not any((0, None, False, 0.0))
    assert all([1, True, -1, "a"]) and not all([1, True, None, 1]) and not all((1, "a", 0))
    items = [0, Truth(), 1]
    assert not any(items)


def test_long_sequences_are_told_apart_at_any_place():
    for kind in list, tuple:
        model = list(range(70))
        for place in range(70):
            other = model.copy()
            other[place] += 0.5
            assert kind(model) < kind(other) and kind(model) != kind(other)
            other[place] = float(place)
            assert kind(model) == kind(other) and kind(model[:place]) < kind(other)
