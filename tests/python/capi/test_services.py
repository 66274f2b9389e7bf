import contextvars
import ctypes
import datetime
import gc
import io
import os
import re
import signal
import subprocess
import sys
import sysconfig
import traceback
import warnings
import weakref

from building import load

from support import raises, run_python, runs_once, unless_collector_is_eager

call = load("caller").call
services = load("services")
FILE_INPUT, EVAL_INPUT = 257, 258
HOME = os.getcwd()


def declared_names(*options):
    source = '#define PyAPI_FUNC(type) EXPORTED\n#define PyAPI_DATA(type) EXPORTED\n#include "Python.h"\n'
    source += '#include "structmember.h"\n#include "frameobject.h"\n#include "marshal.h"'
    command = ["cc", "-E", "-P", *options, "-I", sysconfig.get_path("include"), "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"EXPORTED[^;]*?\b(_?Py\w+)", text))


def test_all_that_the_headers_declare_of_the_stable_and_the_public_interface_is_exported():
    stable = declared_names("-DPy_LIMITED_API=0x030c0000")
    public = {name for name in declared_names() if name.startswith("Py")}
    assert len(stable) > 800 and len(public - stable) > 200
    assert sorted(name for name in stable | public if not hasattr(ctypes.pythonapi, name)) == []


def test_c_adds_its_own_place_to_a_traceback():
    with raises(ValueError, "from C") as caught:
        services.fail_at(70)
    last = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (last.filename, last.lineno, last.name) == ("made.pyx", 70, "made")
    assert caught.value.__traceback__.tb_next.tb_frame.f_globals is vars(services)


def test_the_running_frame_and_its_variables_are_shown():
    number = 2**40
    frame = call("PyEval_GetFrame", "B:")
    assert frame is sys._getframe() and call("PyFrame_GetBack", "O:O", frame) is frame.f_back
    assert call("PyFrame_GetLineNumber", "i:O", frame) == frame.f_lineno
    assert call("PyFrame_GetVarString", "O:Os", frame, b"number") == call("PyEval_GetLocals", "B:")["number"] == number
    assert call("PyEval_GetGlobals", "B:") is globals() and call("PyEval_GetBuiltins", "B:")["len"] is len
    with raises(NameError, "variable 'other' does not exist"):
        call("PyFrame_GetVar", "O:OO", frame, "other")


def test_c_hooks_hear_of_every_frame():
    def traced():
        hook = sys.gettrace()
        return 1.5 if hook is log else 0

    first, log = traced.__code__.co_firstlineno, []
    assert services.watch(traced, log, True) == 1.5
    assert log == [(0, first, None), (2, first + 1, None), (2, first + 2, None), (3, first + 2, 1.5)]
    log.clear()
    services.watch(traced, log, False)
    assert [(event, detail) for event, _, detail in log] == [(0, None), (4, sys.gettrace), (6, sys.gettrace), (3, 0)]
    assert sys.gettrace() is sys.getprofile() is None


def test_source_is_compiled_and_run():
    names = {}
    call("PyRun_StringFlags", "O:siOO0", "이름 = 6 * 7".encode(), FILE_INPUT, names, names)
    code = call("Py_CompileString", "O:ssi", "이름 + 0.5".encode(), b"made", EVAL_INPUT)
    assert (code.co_filename, call("PyEval_EvalCode", "O:OO0", code, names)) == ("made", 42.5)
    with raises(SyntaxError):
        call("Py_CompileString", "O:ssi", b"1 +", b"made", EVAL_INPUT)


def test_a_hot_function_sees_defaults_that_c_has_changed():
    function = call("PyFunction_New", "O:OO", (lambda n: n).__code__, {})
    call("PyFunction_SetDefaults", "i:OO", function, (1,))
    total = 0
    for i in range(20_000):
        if i == 15_000:
            call("PyFunction_SetDefaults", "i:OO", function, (0.5,))
        total += function()
    assert total == 17_500 and call("PyFunction_GetDefaults", "B:O", function) == (0.5,)
    assert call("PyMethod_New", "O:OO", function, 2**40)() == 2**40
    with raises(SystemError, "non-tuple default args"):
        call("PyFunction_SetDefaults", "i:OO", function, [])


def test_cells_hold_numbers():
    cell = call("PyCell_New", "O:0")
    assert call("PyCell_Get", "O:O", cell) == "NULL"
    call("PyCell_Set", "i:OO", cell, 2.5)
    assert cell.cell_contents == call("PyCell_Get", "O:O", cell) == 2.5


def test_what_is_attached_to_code_lives_as_long():
    code, attached = compile("0", "", "eval"), {1}
    assert services.attach(code, attached) is attached
    reference = weakref.ref(attached)
    del attached
    assert reference() is not None
    del code
    assert reference() is None


def test_code_keeps_the_names_that_it_has_given_out():
    code = (lambda first, second: lambda: second).__code__
    assert call("PyCode_GetVarnames", "O:O", code) is call("PyCode_GetVarnames", "O:O", code)
    assert [call(f"PyCode_Get{kind}", "O:O", code) for kind in ("Cellvars", "Freevars")] == [("second",), ()]
    assert services.lacks_first_item(call("PyCode_GetFreevars", "O:O", code))


def test_modules_are_imported_and_made_from_code():
    assert call("PyImport_ImportModule", "O:s", b"os.path") is os.path
    assert call("PyImport_ImportModuleLevel", "O:s000i", b"os.path", 0) is os
    assert call("PyImport_GetModule", "O:O", "absent") == "NULL"
    module = call("PyImport_ExecCodeModule", "O:sO", b"made", compile("n = 1", "made.py", "exec"))
    assert sys.modules.pop("made") is module and (module.n, module.__file__) == (1, "made.py")
    with raises(ZeroDivisionError):
        call("PyImport_ExecCodeModule", "O:sO", b"made", compile("1 / 0", "made.py", "exec"))
    assert "made" not in sys.modules


def test_sys_is_read_and_written():
    assert call("PySys_GetObject", "B:s", b"maxsize") == sys.maxsize
    assert call("PySys_GetObject", "B:s", b"absent") == "NULL"
    assert call("Py_GetVersion", "s:").decode() == sys.version
    assert ctypes.c_ulong.in_dll(ctypes.pythonapi, "Py_Version").value == sys.hexversion
    former, sys.stdout = sys.stdout, io.StringIO()
    try:
        call("PySys_WriteStdout", "v:sis", b"%d %s|", 7, b"x" * 2000)
        call("PySys_FormatStdout", "v:sO", b"%R", "a")
        assert sys.stdout.getvalue() == "7 " + "x" * 998 + "... truncated'a'"
    finally:
        sys.stdout = former


def test_warnings_point_at_the_caller():
    with warnings.catch_warnings(record=True, action="always") as caught:
        call("PyErr_WarnFormat", "i:Onsi", UserWarning, 1, b"%d left", 3)
        call("PyErr_WarnExplicit", "i:0ssi00", b"there", b"place.py", 9)
    seen = [(each.category, str(each.message), each.filename) for each in caught]
    assert seen == [(UserWarning, "3 left", __file__), (RuntimeWarning, "there", "place.py")]
    with warnings.catch_warnings(action="error"), raises(UserWarning, "stop"):
        call("PyErr_WarnEx", "i:Osn", UserWarning, b"stop", 1)


def test_a_capsule_demands_its_name_and_runs_its_destructor():
    log = []
    capsule = services.capsule_calling(lambda: log.append("freed"))
    assert repr(capsule).startswith('<capsule object "services.capsule" at')
    assert call("PyCapsule_GetPointer", "B:Os", capsule, b"services.capsule") is services
    with raises(ValueError, "PyCapsule_GetPointer called with incorrect name"):
        call("PyCapsule_GetPointer", "n:O0", capsule)
    with raises(AttributeError, 'PyCapsule_Import "os.sep" is not valid'):
        call("PyCapsule_Import", "n:si", b"os.sep", 0)
    del capsule
    assert log == ["freed"]


def test_dates_are_made_and_read_by_macro():
    zone = datetime.timezone(datetime.timedelta(hours=9))
    day, time, moment, delta = services.make_moments()
    assert (day, time, time.fold) == (datetime.date(2024, 2, 29), datetime.time(1, 2, 3, 4), 1)
    assert (moment, delta) == (datetime.datetime(2024, 2, 29, 1, 2, 3, 4, zone), datetime.timedelta(1, 1))
    assert services.read_moment(moment) == (2024, 1, 4, zone)
    assert services.read_moment(datetime.datetime.max) == (9999, 23, 999_999, None)


def test_buffers_are_copied_in_either_order():
    data = bytearray(b"abcdef")
    assert services.transpose(memoryview(data).cast("B", (2, 3))) == b"adbecf" == data
    copy = call("PyMemoryView_GetContiguous", "O:Oii", memoryview(data).cast("H")[::2], 0x100, ord("C"))
    assert (copy.c_contiguous, copy.format, copy.tobytes()) == (True, "H", b"adcf")
    call("PyObject_CopyData", "i:OO", data, b"xy")
    assert data == b"xybecf"
    with raises(BufferError, "Object is not writable."):
        services.transpose(b"fixed")


def test_context_variables_are_set_and_reset():
    variable = call("PyContextVar_New", "O:sO", b"variable", 0.5)
    context = contextvars.Context()
    call("PyContext_Enter", "i:O", context)
    token = call("PyContextVar_Set", "O:OO", variable, 2)
    assert call("PyContextVar_Get", "i:O0>O", variable) == (0, 2) and context[variable] == 2
    call("PyContextVar_Reset", "i:OO", variable, token)
    call("PyContext_Exit", "i:O", context)
    assert call("PyContextVar_Get", "i:O0>O", variable) == (0, 0.5)


def test_files_and_marshal():
    file = io.StringIO()
    call("PyFile_WriteObject", "i:OOi", "a", file, 0)
    call("PyFile_WriteString", "i:sO", b"\n", file)
    file.seek(0)
    assert call("PyFile_GetLine", "O:Oi", file, -1) == "'a'"
    with raises(EOFError, "EOF when reading a line"):
        call("PyFile_GetLine", "O:Oi", file, -1)
    assert services.through_a_file([1, "two", 3.5]) == ([1, "two", 3.5], -7)


@runs_once("a failed allocation would leave it waiting")
def test_another_thread_has_the_main_one_make_a_call():
    log = []
    assert services.ask_from_afar(lambda: log.append("called"))
    call("Py_MakePendingCalls", "i:")
    assert log == ["called"]


def test_a_pretended_signal_runs_its_handler():
    former = signal.signal(signal.SIGUSR1, lambda *_: 1 / 0)
    try:
        with raises(ZeroDivisionError):
            call("PyErr_SetInterruptEx", "i:i", signal.SIGUSR1)
            call("PyErr_CheckSignals", "i:")
    finally:
        signal.signal(signal.SIGUSR1, former)


def test_blocks_are_aligned_and_the_collector_can_be_paused():
    blocks = [call("PyMem_Malloc", "k:n", size) for size in (0, 1, 8, 24, 24, 24, 600)]
    assert len(set(blocks)) == len(blocks) and all(block and block % 16 == 0 for block in blocks)
    for block in blocks:
        call("PyMem_Free", "v:k", block)
    assert call("PyMem_Calloc", "k:kk", 2**40, 2**40) == 0
    assert (call("PyGC_Disable", "i:"), gc.isenabled(), call("PyGC_Enable", "i:")) == (1, False, 0)


def test_c_hooks_audit_and_run_at_exit():
    program = """if True:
        import services, sys
        services.add_hooks()
        try: sys.audit("forbidden", 1.5)
        except PermissionError as error: print(error, flush=True)"""
    assert run_python("-c", program, cwd=HOME).stdout == "1.5\ngoodbye 0\n"


def test_a_fatal_error_names_its_cause_and_aborts():
    result = run_python("-c", "import ctypes; ctypes.pythonapi.Py_FatalError(b'no way on')")
    assert result.returncode == -signal.SIGABRT and result.stderr.startswith("Fatal Python error: no way on\n")


def test_ctypes_calls_the_interface():
    def function(name, result, *parameters):
        return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))

    add = function("PyNumber_Add", ctypes.py_object, ctypes.py_object, ctypes.py_object)
    assert [add(1, 2), add(0.5, 2**40), add(2**70, 1), add([1], [2.5])] == [3, 2**40 + 0.5, 2**70 + 1, [1, 2.5]]
    with raises(TypeError):
        add(1, "a")
    encode = function("Py_EncodeLocale", ctypes.c_void_p, ctypes.c_wchar_p, ctypes.c_void_p)
    encoded = encode("a\udcff", None)
    assert ctypes.string_at(encoded) == b"a\xff"
    function("PyMem_Free", None, ctypes.c_void_p)(encoded)


@unless_collector_is_eager
def test_cycles_that_hold_memory_from_outside_the_heap_do_not_pile_up():
    program = """if True:
        import mmap, os, services
        if os.fork():  # A process inherits the peak size of the one that started it, but not of one that forked it.
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))

        class Node:
            alive = most = 0

            def __init__(self):
                self.itself = self
                self.items = mmap.mmap(-1, 2**15, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
                Node.alive += 1
                Node.most = max(Node.most, Node.alive)

            def __del__(self):
                Node.alive -= 1

        kept = [[] for _ in range(50_000)]
        for _ in range(8000):
            Node()
        print(Node.most)"""
    assert int(run_python("-c", program, cwd=HOME).stdout) < 4000
