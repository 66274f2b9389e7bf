"""Running and reading C files. The programs run in a process of their own, since they change its __main__."""

import os

from building import load

from support import run_program

load("caller")
HOME = os.getcwd()
PRELUDE = """
import ctypes, sys
from caller import call

def opened(text):
    with open("input.txt", "w", newline="") as file:
        file.write(text)
    return call("fopen", "n:ss", b"input.txt", b"r")
"""


def outputs_of(program):
    result = run_program(PRELUDE + program, cwd=HOME)
    return result.stdout, result.stderr


def test_statements_are_run_one_at_a_time_with_prompts():
    output, errors = outputs_of("""
sys.ps1, sys.ps2 = "1>", "2>"
file = opened("if True:\\n    x = 6\\n\\nx * 7\\n1 / 0\\n")
print([call("PyRun_InteractiveOne", "i:ns", file, b"typed") for _ in range(2)], x)
print(ctypes.pythonapi.PyRun_InteractiveOne(ctypes.c_void_p(file), b"typed"))
print(call("PyRun_InteractiveOne", "i:ns", file, b"typed"))
""")
    assert output == "42\n[0, 0] 6\n-1\n11\n"
    assert errors.startswith("1>2>2>1>1>Traceback") and 'File "typed", line 1' in errors


def test_the_loop_survives_errors_and_remembers_future_statements():
    output, errors = outputs_of("""
file = opened("from __future__ import annotations\\n1 / 0\\nx: later = 1\\n__annotations__\\n")
print(call("PyRun_InteractiveLoop", "i:ns", file, b"typed"), repr(sys.ps1))
""")
    assert output == "{'x': 'later'}\n0 '>>> '\n" and "ZeroDivisionError" in errors


def test_a_file_that_is_no_terminal_is_run_as_a_script():
    assert outputs_of("""
file = opened("1 + 1\\nprint(__file__)\\n")
print(call("Py_FdIsInteractive", "i:ns", file, b"<stdin>"), call("PyRun_AnyFileEx", "i:nsi", file, b"given.py", 1))
print(call("PyRun_File", "O:nsiOO", opened("x + 1"), b"given.py", 258, {"x": 1}, {}))
""") == ("given.py\n0 0\n2\n", "")


def test_lines_are_read_from_c_files():
    assert outputs_of("""
file, line = opened("one\\r\\ntwo\\rthree and more"), ctypes.create_string_buffer(10)
print([call("Py_UniversalNewlineFgets", "s:nin0", ctypes.addressof(line), 10, file) for _ in range(5)])
file = opened("first\\nlast")
lines = [call("PyOS_Readline", "n:nns", file, file, b"?") for _ in range(3)]
print([ctypes.string_at(line) for line in lines])
for line in lines:
    call("PyMem_Free", "v:n", line)
""") == ("[b'one\\n', b'two\\n', b'three and', b' more', 'NULL']\n[b'first\\n', b'last', b'']\n", "???")


def test_a_standard_printer_writes_straight_to_its_descriptor():
    assert outputs_of("""
printer = call("PyFile_NewStdPrinter", "O:i", 2)
print(type(printer).__name__, printer.write("a\\udc80"), printer.fileno(), printer.closed, printer.mode)
""") == ("stderrprinter 7 2 False w\n", "a\\udc80")


def test_machine_code_is_named_in_the_perf_map():
    output, _ = outputs_of("""
import os
call("PyUnstable_WritePerfMapEntry", "i:nis", 0x1234, 256, b"made")
call("PyUnstable_PerfMapState_Fini", "v:")
path = f"/tmp/perf-{os.getpid()}.map"
with open(path) as file:
    print(file.readlines()[-1], end="")
os.remove(path)
""")
    assert output == "1234 100 made\n"
