import sys

from building import load

from support import raises

caller = load("caller")
call, parse_keywords = caller.call, caller.parse_keywords


def parse(units, outputs, *arguments):
    return call("_PyArg_ParseTuple_SizeT", "i:Os" + outputs, arguments, units)[1:]


def test_units_convert_numbers_and_text():
    assert parse(b"bHlKdp", ">n>n>n>n>d>i", 255, -1, -(2**63), 2**64 + 3, 2, [0]) == (255, 65535, -(2**63), 3, 2.0, 1)
    assert parse(b"sz#yCU|i", ">s>s>n>s>i>B>i", "é", b"ab", b"c", "한", "u") == (
        "é".encode(),
        b"ab",
        2,
        b"c",
        ord("한"),
        "u",
        0,
    )


def test_a_wrong_argument_is_named_by_its_place():
    for units, arguments, kind, message in [
        (b"is:f", (1, None), TypeError, "f() argument 2 must be str, not None"),
        (b"(i(ik))", ((1, (2, 3.0)),), TypeError, "argument 1, item 1, item 1 must be int, not float"),
        (b"(ii)", ([1],), TypeError, "argument 1 must be sequence of length 2, not 1"),
        (b"y", (bytearray(),), TypeError, "argument 1 must be read-only bytes-like object, not bytearray"),
        (b"s;no good", (1,), TypeError, "no good"),
        (b"i|i:f", (), TypeError, "f() takes at least 1 argument (0 given)"),
        (b"ii", (1,), TypeError, "function takes exactly 2 arguments (1 given)"),
        (b"h", (2**15,), OverflowError, "signed short integer is greater than maximum"),
        (b"s", ("a\0",), ValueError, "embedded null character"),
    ]:
        with raises(kind, message):
            parse(units, ">n>n>n", *arguments)


def test_lengths_are_refused_without_the_macro():
    with raises(SystemError, "PY_SSIZE_T_CLEAN macro must be defined for '#' formats"):
        call("PyArg_ParseTuple", "i:Os>s>n", ("a",), b"s#")


def test_keywords_skip_the_units_between():
    assert parse_keywords(0.5, flag=[1], size=1000) == (0.5, 1000, [0, 0], None, 1)
    assert parse_keywords(0, 1, text="a\0", pair=(2, 3)) == (0, 1, [2, 3], b"a\0", 0)


def test_wrong_keywords_are_explained():
    for arguments, keywords, message in [
        ((), {"size": 1}, "parse() takes at least 1 positional argument (0 given)"),
        ((0,), {}, "parse() missing required argument 'size' (pos 2)"),
        ((0, 1), {"size": 1}, "argument for parse() given by name ('size') and position (2)"),
        ((0, 1), {"": 1}, "'' is an invalid keyword argument for parse()"),
        ((0, 1, (2, 3), "", 1), {}, "parse() takes at most 4 positional arguments (5 given)"),
        ((0,) * 6, {}, "parse() takes at most 5 arguments (6 given)"),
    ]:
        with raises(TypeError, message):
            parse_keywords(*arguments, **keywords)


def test_a_failed_parse_gives_back_its_views():
    data = bytearray(b"abc")
    assert caller.parse_view_then_int(data, "é", 4) == (3, b"\xe9", 4)
    with raises(TypeError):
        caller.parse_view_then_int(data, "é", "4")
    data.clear()
    assert data == b""


def test_values_are_built_to_any_depth():
    built = call("_Py_BuildValue_SizeT", "O:sisnd0k", b"i, {s#: [d z]} (K) ()", -1, b"key", 2, 0.5, 2**64 - 1)
    assert built == (-1, {"ke": [0.5, None]}, (2**64 - 1,), ())
    assert call("Py_BuildValue", "O:s", b"") is None


def test_a_failed_build_releases_what_it_was_handed():
    token = object()
    before = sys.getrefcount(token)
    with raises(SystemError, "NULL object passed to Py_BuildValue"):
        call("Py_BuildValue", "O:sN0N", b"N[ON]", token, token)
    assert sys.getrefcount(token) == before


def test_a_lone_tuple_is_spread_over_a_call():
    def gather(*arguments):
        return arguments

    assert call("PyObject_CallFunction", "O:OsO", gather, b"O", (1, 2)) == (1, 2)
    assert call("PyObject_CallFunction", "O:Osd", gather, b"d", 0.5) == (0.5,)
    assert call("PyObject_CallFunctionObjArgs", "O:OOO0", gather, (1,), 1000) == ((1,), 1000)
    assert call("PyObject_CallMethod", "O:Ossi", "a", b"center", b"i", 3) == " a "
    assert call("PyObject_CallMethodObjArgs", "O:OOO0", "a,b", "split", ",") == ["a", "b"]
