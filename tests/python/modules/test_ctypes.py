import _ctypes
import errno
import gc
import pickle
import sys
import threading
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    ArgumentError,
    BigEndianStructure,
    Structure,
    Union,
    byref,
    c_byte,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_long,
    c_short,
    c_uint8,
    c_uint16,
    c_ulong,
    c_void_p,
    c_wchar_p,
    cast,
    create_string_buffer,
    get_errno,
    pointer,
    sizeof,
)

from support import raises, runs_once

libc = CDLL("libc.so.6", use_errno=True)
libm = CDLL("libm.so.6")


class Point(Structure):
    _fields_ = (("x", c_int), ("y", c_double))


def test_undeclared_arguments_are_passed_by_their_own_types():
    text = create_string_buffer(40)
    assert libc.snprintf(text, len(text), b"%s %d %.2f", b"row", -7, c_double(2.5)) == 11
    assert text.value == b"row -7 2.50"
    assert libc.wcslen("이무기") == 3


def test_declared_arguments_are_converted_or_refused():
    power = CFUNCTYPE(c_double, c_double, c_double)(("pow", libm))
    assert power(4, 0.5) == 2.0
    with raises(ArgumentError, "argument 1: TypeError: must be real number, not str"):
        power("4", 1)
    with raises(TypeError, "this function takes at least 2 arguments (1 given)"):
        power(4)


def test_errno_is_kept_for_python():
    assert libc.chdir(b"absent") == -1
    assert get_errno() == errno.ENOENT


def test_outputs_become_the_result():
    split = CFUNCTYPE(c_double, c_double, POINTER(c_int))(("frexp", libm), ((1, "x"), (2, "exponent")))
    assert split(x=8.0) == 4


@runs_once("ctypes keeps every function type")
def test_structures_pass_in_both_kinds_of_register():
    class Quotient(Structure):
        _fields_ = (("whole", c_long), ("rest", c_long))

    class Complex(Structure):
        _fields_ = (("parts", c_float * 2),)

    quotient = CFUNCTYPE(Quotient, c_long, c_long)(("ldiv", libc))(10**12 + 3, 10)
    assert (quotient.whole, quotient.rest) == (10**11, 3)
    assert CFUNCTYPE(Complex, Complex)(("conjf", libm))(Complex((1, 2))).parts[:] == [1, -2]


def test_fields_are_aligned_packed_and_overlaid():
    class Packed(Structure):
        _pack_ = 1
        _fields_ = Point._fields_

    class Either(Union):
        _fields_ = (("number", c_int), ("low", c_byte))

    assert (sizeof(Point), Point.y.offset, sizeof(Packed)) == (16, 8, 12)
    assert Either(0x1FF).low == -1
    assert memoryview(Point()).format == "T{<i:x:4x<d:y:}"


def test_bit_fields_keep_their_order_and_sign():
    class Header(BigEndianStructure):
        _fields_ = (("version", c_uint8, 4), ("words", c_uint8, 4), ("length", c_uint16))

    class Mixed(Structure):
        _fields_ = (("wide", c_int, 20), ("narrow", c_short, 3))

    assert bytes(Header(4, 5, 258)).hex() == "45000102"
    assert (Mixed(wide=-2).wide, sizeof(Mixed)) == (-2, 4)


@runs_once("ctypes keeps every pointer type")
def test_structure_can_point_to_its_own_kind():
    class Node(Structure):
        pass

    Node._fields_ = (("value", c_int), ("next", POINTER(Node)))
    head = Node(1, pointer(Node(2)))
    gc.collect()
    assert head.next[0].value == 2
    with raises(ValueError, "NULL pointer access"):
        head.next[0].next[0]
    with raises(AttributeError, "_fields_ is final"):
        Node._fields_ = ()


def test_pointed_to_memory_is_kept_until_it_is_replaced():
    text = bytes(range(1, 50))
    before = sys.getrefcount(text)
    table = (c_char_p * 2 * 2)()
    table[1][0] = text
    assert sys.getrefcount(text) == before + 1
    table[1][0] = b"other"
    assert sys.getrefcount(text) == before
    assert cast(c_wchar_p("né"), POINTER(c_int))[:3] == [110, 233, 0]


def test_array_shares_a_writable_buffer():
    data = bytearray(b"abcdef")
    window = (c_char * 3).from_buffer(data, 2)
    window[::2] = b"--"
    assert data == b"ab-d-f"
    with raises(BufferError):
        data.clear()
    with raises(IndexError, "invalid index"):
        window[3]


def test_plain_data_survives_pickling():
    assert pickle.loads(pickle.dumps(Point(1, 2.5))).y == 2.5
    with raises(ValueError, "ctypes objects containing pointers cannot be pickled"):
        pickle.dumps(c_void_p())


def test_callback_sorts_and_its_failure_is_reported():
    compare = CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))
    numbers = (c_int * 4)(3, 1, 4, 2)
    libc.qsort(numbers, 4, sizeof(c_int), compare(lambda a, b: a[0] - b[0]))
    assert numbers[:] == [1, 2, 3, 4]

    reports = []
    sys.unraisablehook = lambda report: reports.append(report.exc_type)
    CFUNCTYPE(None)(lambda: 1 / 0)()
    sys.unraisablehook = sys.__unraisablehook__
    assert reports == [ZeroDivisionError]


def test_callback_runs_on_a_thread_that_c_started():
    main = threading.get_ident()
    body = CFUNCTYPE(c_void_p, c_void_p)(lambda number: number + (threading.get_ident() != main))
    thread, result = c_ulong(), c_void_p()
    libc.pthread_create(byref(thread), None, body, c_void_p(41))
    libc.pthread_join(thread, byref(result))
    assert result.value == 42


def test_an_object_is_found_again_by_its_id():
    for thing in ([1], "text", 7, 2.5, 10**30, None):
        assert _ctypes.PyObj_FromPtr(id(thing)) is thing


@runs_once("ctypes keeps every pointer type")
def test_a_structure_can_point_at_an_array_of_itself():
    class Node(Structure):
        pass

    Node._fields_ = [("weight", c_int), ("children", POINTER(Node * 4))]
    assert sizeof(Node) == 16
    assert not Node(7).children
