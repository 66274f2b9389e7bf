import math
import sys

from building import load

from support import raises

call = load("caller").call
EDGES = [sign * (2**bits + step) for sign in (1, -1) for bits in (0, 8, 30, 60, 62) for step in (-1, 0, 1)]


class Index:
    def __index__(self):
        return 7


def test_ints_cross_both_ways_at_every_change_of_form():
    for n in [*EDGES, 2**63 - 1, -(2**63)]:
        assert call("PyLong_FromLong", "O:n", n) == n
        assert call("PyLong_AsLong", "n:O", n) == call("PyLong_AsSsize_t", "n:O", n) == n
        assert call("PyLong_AsDouble", "d:O", n) == float(n)
    assert call("PyLong_FromUnsignedLong", "O:k", 2**64 - 1) == 2**64 - 1
    assert call("PyLong_AsUnsignedLongLong", "k:O", 2**64 - 1) == 2**64 - 1
    assert call("PyLong_AsUnsignedLongMask", "k:O", -(2**70) - 1) == 2**64 - 1
    assert call("PyLong_AsVoidPtr", "n:O", -2) == -2


def test_each_reader_of_ints_has_its_own_complaint():
    for name, value, message in [
        ("AsLong", 2**63, "Python int too large to convert to C long"),
        ("AsLongLong", 2**63, "int too big to convert"),
        ("AsSsize_t", 2**63, "Python int too large to convert to C ssize_t"),
        ("AsSize_t", -1, "can't convert negative value to size_t"),
        ("AsUnsignedLong", -1, "can't convert negative value to unsigned int"),
        ("AsUnsignedLongLong", -1, "can't convert negative int to unsigned"),
    ]:
        with raises(OverflowError, message):
            call("PyLong_" + name, "n:O", value)
    assert call("PyLong_AsLongAndOverflow", "n:O>i", -(2**80)) == (-1, -1)


def test_only_some_readers_of_ints_use_index():
    assert call("PyLong_AsLong", "n:O", Index()) == call("PyNumber_Index", "O:O", Index()) == 7
    with raises(TypeError, "an integer is required"):
        call("PyLong_AsSsize_t", "n:O", Index())
    assert type(call("PyNumber_Index", "O:O", True)) is int
    assert call("PyNumber_AsSsize_t", "n:O0", 2**80) == sys.maxsize


def test_large_ints_are_made_from_text_and_bytes():
    assert call("PyLong_FromString", "O:s>si", b" 0x1_0 ", 0) == (16, b"")
    assert call("PyLong_FromUnicodeObject", "O:Oi", "9" * 30, 10) == 10**30 - 1
    assert call("_PyLong_FromByteArray", "O:snii", b"\xff" * 9 + b"\x7f", 10, 1, 1) == 2**79 - 1
    assert call("_PyLong_NumBits", "n:O", -(2**100)) == 101
    assert call("_PyLong_Copy", "O:O", -(2**100)) == -(2**100)


def test_operators_accept_boxed_operands():
    for n in EDGES:
        assert call("PyNumber_Multiply", "O:OO", n, n) == n * n
        assert call("PyNumber_Add", "O:OO", n, 0.5) == n + 0.5
        assert call("PyNumber_Invert", "O:O", n) == ~n
        assert call("PyObject_Hash", "n:O", n) == hash(n)
    assert call("PyNumber_Power", "O:OOO", 3, 100, 7) == pow(3, 100, 7)
    assert call("PyNumber_ToBase", "O:Oi", -255, 16) == "-0xff"
    items = [1]
    assert call("PyNumber_InPlaceAdd", "O:OO", items, (2.5,)) is items and items == [1, 2.5]


def test_floats_and_complex_numbers_convert():
    assert call("PyFloat_AsDouble", "d:O", Index()) == 7.0
    assert call("PyFloat_FromString", "O:O", " 1_0.5") == 10.5
    assert math.isnan(call("PyFloat_FromDouble", "O:d", math.nan))
    assert call("PyComplex_FromDoubles", "O:dd", 1, -2) == 1 - 2j
    assert call("PyComplex_ImagAsDouble", "d:O", 1 - 2j) == -2
    with raises(TypeError, "must be real number, not str"):
        call("PyFloat_AsDouble", "d:O", "1")


def test_c_strings_are_read_as_numbers():
    assert call("PyOS_string_to_double", "d:s>s0", b"-1.5e3,7") == (-1500.0, b",7")
    assert call("PyOS_string_to_double", "d:s0O", b"-Infinity", OverflowError) == -math.inf
    with raises(OverflowError, "value too large to convert to float: '1e999'"):
        call("PyOS_string_to_double", "d:s0O", b"1e999", OverflowError)
    with raises(ValueError, "could not convert string to float: '1x'"):
        call("PyOS_string_to_double", "d:s00", b"1x")
    assert call("PyOS_strtol", "n:s>si", b" -0x1fz", 0) == (-31, b"z")
    assert call("PyOS_strtoul", "k:s>si", b"0o", 0) == (0, b"o")
