import pickle
import types
import typing

from support import raises


def test_an_alias_stands_in_for_its_origin():
    alias = dict[str, list[int]]
    assert repr(alias) == "dict[str, list[int]]"
    assert (alias.__origin__, alias.__args__) == (dict, (str, list[int]))
    assert alias(a=[1]) == alias.fromkeys("a", [1])
    assert pickle.loads(pickle.dumps(alias)) == alias
    with raises(TypeError, "isinstance() argument 2 cannot be a parameterized generic"):
        isinstance({}, alias)


def test_subscripting_an_alias_replaces_its_variables():
    t, ts = typing.TypeVar("T"), typing.TypeVarTuple("Ts")
    assert dict[t, list[t]][int] == dict[int, list[int]]
    assert tuple[t, *ts][int, str, bytes] == tuple[int, str, bytes]
    with raises(TypeError, "Too many arguments for list[~T]; actual 2, expected 1"):
        list[t][int, str]


def test_a_union_is_flat_and_unordered():
    union = int | None | (str | int)
    assert isinstance(union, types.UnionType)
    assert repr(union) == "int | None | str"
    assert union == str | int | None
    assert hash(union) == hash(None | str | int)
    assert isinstance("", union)
    assert int | int is int


def test_type_parameters_belong_to_their_definition():
    def first[T: int, *Ts, **P](x: T = 1, *, y=2):
        return T, x, y

    variable, variadic, parameters = first.__type_params__
    assert first() == (variable, 1, 2)
    assert (repr(variable), variable.__bound__, repr(parameters.args)) == ("T", int, "P.args")
    assert isinstance(variadic, typing.TypeVarTuple)


def test_a_generic_class_derives_from_generic():
    class Box[T]:
        kind = "seen"
        type Content = list[T, kind]

    assert Box.__orig_bases__ == (typing.Generic[Box.__type_params__],)
    assert Box[int]().__orig_class__ == Box[int]
    assert repr(Box.Content.__value__) == "list[T, 'seen']"


def test_an_alias_or_bound_is_evaluated_late_and_once():
    calls = []
    type Lazy = calls.append(1) or later
    later = int
    assert calls == []
    assert Lazy.__value__ is Lazy.__value__ is int
    assert calls == [1]


def test_a_type_variable_checks_its_arguments():
    assert repr(typing.TypeVar("T", covariant=True)) == "+T"
    assert typing.TypeVar("T").__module__ == __name__
    with raises(TypeError, "A single constraint is not allowed"):
        typing.TypeVar("T", int)
    with raises(ValueError, "Bivariant types are not supported."):
        typing.TypeVar("T", covariant=True, contravariant=True)
