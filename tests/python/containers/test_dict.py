import random
import types

from support import raises


class Colliding:
    def __init__(self, name, on_compare=None):
        self.name, self.on_compare = name, on_compare

    def __hash__(self):
        return 7

    def __eq__(self, other):
        if self.on_compare:
            action, self.on_compare = self.on_compare, None
            action()
        return self.name == getattr(other, "name", None)


def test_dict_matches_a_list_of_pairs_under_random_edits():
    rng = random.Random(5)
    pools = [range(-40, 40), [i << 45 for i in range(80)], [f"k{i}" for i in range(80)]]
    pools.append([*range(20), *map(str, range(20)), *((i, "x") for i in range(20)), 0.5, None, 2**70])
    for pool in pools:
        table, keys, values = {}, [], []
        for step in range(2500):
            key, choice = rng.choice(pool), rng.random()
            if choice < 0.5:
                table[key] = step
                if key in keys:
                    values[keys.index(key)] = step
                else:
                    keys.append(key)
                    values.append(step)
            elif choice < 0.85 and key in keys:
                assert table.pop(key) == values.pop(keys.index(key))
                keys.remove(key)
            elif choice < 0.95 and keys:
                assert table.popitem() == (keys.pop(), values.pop())
            else:
                table = table.copy()
            assert (key in table) == (key in keys)
            assert list(table.items()) == list(zip(keys, values))
            assert list(reversed(table)) == keys[::-1]


def test_equal_numbers_are_one_key_and_the_first_is_kept():
    table = {1: "a"}
    table[1.0] = table[True] = "b"
    assert repr(table) == "{1: 'b'}"
    assert {-1: "a", -2: "b"}[-2] == "b"
    assert {2**61 - 1: "a", 0: "b"}[0] == "b"


def test_str_subclass_finds_a_plain_key():
    class Text(str):
        pass

    assert {"a": 1}[Text("a")] == 1
    assert {Text("a"): 1}["a"] == 1


def test_lookup_starts_again_when_a_comparison_rebuilds_the_dict():
    table = {}

    def rebuild():
        table.clear()
        table.update(dict.fromkeys(range(100, 200)))
        table[Colliding("wanted")] = "found"

    table[Colliding("other", rebuild)] = 0
    assert table[Colliding("wanted")] == "found"


def test_hashes_are_not_asked_for_twice():
    calls = []

    class Counted:
        def __hash__(self):
            calls.append(1)
            return id(self)

    table = {Counted(): None for _ in range(50)}
    assert dict.fromkeys(set(table.copy() | table)) == table
    assert len(calls) == 50


def test_change_of_size_during_iteration_is_reported_every_time():
    table = {1: 1}
    iterator = iter(table)
    table[2] = 2
    for _ in range(2):
        with raises(RuntimeError, "dictionary changed size during iteration"):
            next(iterator)
        table.pop(2, None)


def test_change_of_keys_during_iteration_is_reported():
    table = {0: 0}
    with raises(RuntimeError, "dictionary keys changed during iteration"):
        for key in table:
            del table[key]
            table[key + 1] = 0


def test_missing_tuple_key_stays_one_argument():
    with raises(KeyError) as caught:
        {}[1, 2]
    assert caught.value.args == ((1, 2),)


def test_update_names_the_faulty_element():
    with raises(ValueError, "dictionary update sequence element #1 has length 3; 2 is required"):
        dict(["ab", "abc"])
    with raises(TypeError, "cannot convert dictionary update sequence element #0 to a sequence"):
        dict([1])


def test_views_act_as_sets():
    left, right = {1: [], 2: "b"}, {1: [], 3: "c"}
    assert left.keys() & right.keys() == {1}
    assert [0, 1] - left.keys() == {0}
    assert left.items() ^ right.items() == {(2, "b"), (3, "c")}
    assert left.keys() < {1, 2, 3}


def test_instance_dict_is_an_ordinary_dict_to_its_users():
    class Point:
        pass

    point = Point()
    point.x, point.y = 1, 2
    attributes = vars(point)
    attributes["z"] = 3
    assert (point.z, dict(attributes), list(reversed(attributes))) == (3, {"x": 1, "y": 2, "z": 3}, ["z", "y", "x"])
    assert attributes.pop("x") == 1
    attributes[5] = "five"
    assert not hasattr(point, "x")
    del point
    assert attributes == {"y": 2, "z": 3, 5: "five"}


def test_proxy_shows_changes_but_allows_none():
    table = {}
    proxy = types.MappingProxyType(table)
    table["a"] = 1
    assert proxy | {"b": 2} == {"a": 1, "b": 2}
    with raises(TypeError, "'mappingproxy' object does not support item assignment"):
        proxy["a"] = 2


def test_a_literal_or_a_copy_of_any_small_size_can_shrink_and_grow():
    for size in range(1, 25):
        literal = eval("{" + ", ".join(f"'k{i}': {i}" for i in range(size)) + "}")
        for table in literal.copy(), (lambda **rest: rest)(**literal), literal:
            expected = list(table.items())[:-1] + [("new", 0), ((), 1), (5, 2)]
            table.popitem()
            again = table.copy()
            for key, value in expected[-3:]:
                table[key] = again[key] = value
            assert list(table.items()) == list(again.items()) == expected
            assert all(table[key] == value for key, value in expected) and "absent" not in table


def test_iterators_pass_holes_anywhere_in_either_direction():
    for holes in range(1 << 5):
        made = dict.fromkeys(range(5), "v")
        for key in range(5):
            if holes >> key & 1:
                del made[key]
        kept = [key for key in range(5) if not holes >> key & 1]
        assert [*iter(made)] == kept == [key for key, _ in made.items()]
        assert [*reversed(made)] == kept[::-1] == [key for key, _ in reversed(made.items())]
