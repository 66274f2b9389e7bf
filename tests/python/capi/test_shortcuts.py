"""Private functions that hand-written extensions borrow."""

import ctypes
import os
import signal
import sys
import threading
import tracemalloc
from unittest import mock

from building import load

from support import raises, run_program

call = load("caller").call


class Identifier(ctypes.Structure):
    _fields_ = [("string", ctypes.c_char_p), ("index", ctypes.c_ssize_t)]


UPPER = Identifier(b"upper", -1)


def test_converters_read_unsigned_numbers_and_optional_sizes():
    for kind, bits in [("UnsignedShort", 16), ("UnsignedInt", 32), ("UnsignedLong", 64), ("Size_t", 64)]:
        converter = f"_PyLong_{kind}_Converter"
        assert call(converter, "i:O>n", 65535) == (1, 65535)
        with raises(ValueError, "value must be positive"):
            call(converter, "i:O>n", -1)
        with raises(OverflowError):
            call(converter, "i:O>n", 2**bits)
    with raises(TypeError, "an integer is required"):
        call("_PyLong_UnsignedLongLong_Converter", "i:O>n", 1.0)
    assert [call("_Py_convert_optional_to_ssize_t", "i:O+n", given, 7) for given in (None, -3)] == [(1, 7), (1, -3)]
    with raises(TypeError, "argument should be integer or None, not 'str'"):
        call("_Py_convert_optional_to_ssize_t", "i:O>n", "")
    assert call("_PyEval_SliceIndexNotNone", "i:O>n", 2**80) == (1, sys.maxsize)
    with raises(TypeError, "slice indices must be integers or have an __index__ method"):
        call("_PyEval_SliceIndexNotNone", "i:O>n", None)


def test_objects_are_described():
    assert [call("_PyObject_HasLen", "i:O", each) for each in ([], {}, 1)] == [1, 1, 0]
    assert [call("_PyObject_FunctionStr", "O:O", each) for each in (len, sys.exit)] == ["len()", "sys.exit()"]
    assert call("_PyObject_GetState", "O:O", threading.Event())["_flag"] is False
    assert call("_PySys_GetSizeOf", "n:O", "text") == sys.getsizeof("text")
    assert call("_PyUnicode_TransformDecimalAndSpaceToASCII", "O:O", "?\u0663\u20031가2") == "?3 1?"


def test_static_names_serve_as_keys():
    name, table = ctypes.addressof(UPPER), {}
    assert call("_PyType_LookupId", "B:On", str, name) is str.upper
    call("_PyDict_SetItemId", "i:OnO", table, name, 1.5)
    assert table == {"upper": 1.5} and call("_PyDict_ContainsId", "i:On", table, name) == 1
    assert [call("_PyDict_HasOnlyStringKeys", "i:O", each) for each in (table, {1: 2})] == [1, 0]
    call("_PyDict_DelItemId", "i:On", table, name)
    assert table == {}


def test_threads_are_looked_into():
    assert call("_PyOS_IsMainThread", "i:") == 1
    assert call("_PyThread_CurrentFrames", "O:")[threading.get_ident()] is sys._getframe()
    try:
        raise KeyError
    except KeyError as error:
        assert call("_PyThread_CurrentExceptions", "O:")[threading.get_ident()] is error
        assert call("_PyErr_GetHandledException", "O:n", call("PyThreadState_Get", "n:")) is error
    usual = call("_PyEval_GetSwitchInterval", "k:")
    try:
        call("_PyEval_SetSwitchInterval", "v:k", 250_000)
        assert sys.getswitchinterval() == 0.25
    finally:
        sys.setswitchinterval(usual / 1e6)


def test_memory_profilers_find_what_they_ask_for():
    def is_entry():
        return call("_PyFrame_IsEntryFrame", "i:O", sys._getframe())

    assert call("PyObject_CallNoArgs", "O:O", is_entry) == 1
    assert call("_PyMem_GetCurrentAllocatorName", "s:") == os.environ.get("PYTHONMALLOC", "pymalloc").encode()
    tracemalloc.start()
    try:
        _, line = call("PyTraceMalloc_Track", "i:inn", 5, 4096, 1), sys._getframe().f_lineno
        found = [call("_PyTraceMalloc_GetTraceback", "O:in", domain, 4096) for domain in (5, 6)]
    finally:
        tracemalloc.stop()
    assert found == [((__file__, line),), None]


def test_importing_is_locked_and_asked():
    interpreter = call("PyInterpreterState_Get", "n:")
    assert call("_PyImport_GetModuleAttr", "O:OO", "signal", "SIGINT") is signal.SIGINT
    call("_PyImport_AcquireLock", "v:n", interpreter)
    assert [call("_PyImport_ReleaseLock", "i:n", interpreter) for _ in range(2)] == [1, -1]


def test_the_process_is_served():
    noise = ctypes.create_string_buffer(32)
    assert call("_PyOS_URandom", "i:nn", ctypes.addressof(noise), 31) == 0 and any(noise.raw) and noise.raw[31] == 0
    assert call("fclose", "i:n", call("_Py_fopen_obj", "n:Os", __file__, b"rb")) == 0
    with raises(FileNotFoundError, "[Errno 2] No such file or directory: 'absent'"):
        call("_Py_fopen_obj", "n:Os", "absent", b"rb")
    result = run_program("import ctypes; ctypes.pythonapi._Py_FatalErrorFormat(b'here', b'%d ways', 0)")
    assert result.returncode == -signal.SIGABRT and result.stderr.startswith("Fatal Python error: here: 0 ways\n")


def test_replacing_a_function_of_the_library_changes_no_shortcut():
    size, noise = sys.getsizeof("text"), ctypes.create_string_buffer(32)
    with mock.patch("sys.getsizeof"), mock.patch("os.fsencode"), mock.patch("posix.urandom") as urandom:
        assert call("_PySys_GetSizeOf", "n:O", "text") == size
        assert call("fclose", "i:n", call("_Py_fopen_obj", "n:Os", __file__, b"rb")) == 0
        assert call("_PyOS_URandom", "i:nn", ctypes.addressof(noise), 32) == 0 and not urandom.called
