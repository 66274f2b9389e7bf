import functools
import operator
import pickle
import types

from support import raises


def echo(*args, **keywords):
    return args, keywords


def test_partial_joins_arguments_and_overrides_keywords():
    partial = functools.partial(functools.partial(echo, 1, a=1), 2, b=2)
    assert partial.func is echo
    assert partial(3, a=4) == ((1, 2, 3), {"a": 4, "b": 2})
    assert functools.partial(echo, *range(20))(20, c=1) == (tuple(range(21)), {"c": 1})


def test_cache_evicts_the_least_recently_used():
    calls = []
    cached = functools.lru_cache(2)(calls.append)
    for key in "abacba":
        cached(key)
    assert calls == list("abcba")
    assert tuple(cached.cache_info()) == (1, 5, 2, 2)


def test_cache_survives_being_cleared_during_a_call():
    @functools.lru_cache(2)
    def count(n):
        if n == 3:
            count.cache_clear()
        return n and 1 + count(n - 1)

    assert [count(n) for n in range(8)] == list(range(8))
    assert count.cache_info().currsize == 2


def test_typed_cache_tells_equal_keys_apart():
    cached = functools.lru_cache(typed=True)(lambda x: type(x))
    assert [cached(x=1), cached(x=1.0), cached(True)] == [int, float, bool]


def test_reduce_and_comparison_keys():
    assert functools.reduce(operator.mul, range(1, 6)) == 120
    assert sorted([1, 3, 2], key=functools.cmp_to_key(lambda a, b: b - a)) == [3, 2, 1]
    with raises(TypeError, "reduce() of empty iterable with no initial value"):
        functools.reduce(operator.mul, [])


def test_getters_fetch_and_survive_pickling():
    def revived(getter):
        return pickle.loads(pickle.dumps(getter))

    assert revived(operator.attrgetter("a.real", "b"))(types.SimpleNamespace(a=1, b=2)) == (1, 2)
    assert revived(operator.itemgetter(-1, 0))("abc") == ("c", "a")
    caller = revived(operator.methodcaller("split", ",", maxsplit=1))
    assert caller("a,b,c") == ["a", "b,c"]
    assert repr(caller) == "operator.methodcaller('split', ',', maxsplit=1)"
