import binascii
import random

from support import raises


def test_small_sets_print_in_the_usual_order():
    assert repr(set(range(100, 0, -13))) == "{35, 100, 9, 74, 48, 22, 87, 61}"
    assert repr(frozenset([(1, 2), (2, 1), 0.5])) == "frozenset({0.5, (1, 2), (2, 1)})"


def test_every_operation_leaves_the_usual_order():
    rng = random.Random(6)
    names = ["union", "intersection", "difference", "symmetric_difference"]
    names += ["update", "intersection_update", "difference_update", "symmetric_difference_update"]
    current, checksum = set(), 0
    for _ in range(4000):
        numbers = [rng.randrange(600) * 8 for _ in range(rng.choice([1, 3, 20, 300]))]
        other = rng.choice([list, set, frozenset, dict.fromkeys])(numbers)
        result = getattr(current, rng.choice(names))(other)
        current = current if result is None else result
        current.discard(numbers[0])
        current.add(rng.randrange(5000))
        popped = current.pop() if rng.random() < 0.3 else None
        checksum = binascii.crc32(repr((current, popped)).encode(), checksum)
    assert checksum == 3089697301


def test_frozenset_hash_ignores_order_and_history():
    grown = set(range(100))
    grown -= set(range(3, 100))
    assert hash(frozenset(grown)) == hash(frozenset([2, 1, 0])) == -4850097147344926394


def test_a_set_can_be_looked_for_among_frozensets():
    family = {frozenset("ab")}
    assert set("ab") in family
    family.remove(set("ab"))
    assert not family
    with raises(TypeError, "unhashable type: 'set'"):
        family.add(set())


def test_operators_take_only_sets_and_keep_the_left_kind():
    assert type(frozenset([1]) | {2}) is frozenset
    with raises(TypeError, "unsupported operand type(s) for |: 'set' and 'list'"):
        {1} | [2]


def test_comparison_that_empties_the_set_is_survived():
    class Emptier:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            victim.clear()
            return False

    victim = {Emptier(), *range(2, 50)}
    newcomer = Emptier()
    victim.add(newcomer)
    assert [id(key) for key in victim] == [id(newcomer)]


def test_change_of_size_during_iteration_is_reported():
    numbers = {1}
    with raises(RuntimeError, "Set changed size during iteration"):
        for number in numbers:
            numbers.add(number + 1)


def test_every_key_is_found_in_a_table_with_removed_keys():
    # Keys whose words are zero in one half or the other, in tables of every small size.
    keys = [0, 2.0, 1 << 31, 1 << 47, -1, 5, 6, "a", None, *range(100, 160)]
    for count in range(len(keys)):
        made = set(keys[:count]) | {"gone"}
        made.remove("gone")
        assert sorted(map(repr, made.copy())) == sorted(map(repr, keys[:count]))
        assert hash(frozenset(made)) == hash(frozenset(keys[:count]))
        assert made ^ set(keys) == set(keys[count:])


def test_copies_of_copies_keep_their_order_and_stay_apart():
    for count in range(40):
        first = {key * 37 for key in range(count)}.copy()
        second = first.copy()
        assert list(second) == list(first)
        second.add(-5)
        first.clear()
        assert sorted(second) == [-5, *range(0, count * 37, 37)]
