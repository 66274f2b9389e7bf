"""What is built here must work both here and in CPython."""

import os
import pathlib
import subprocess

from support import run_python

SETUP = "from setuptools import Extension, setup\nsetup(name='made', py_modules=[], ext_modules={})"


def outputs_of(program):
    ours = run_python("-c", program)
    theirs = subprocess.run([os.environ["PEER_PYTHON"], "-c", program], capture_output=True, text=True)
    return [result.stdout + result.stderr for result in (ours, theirs)]


def build(setup):
    pathlib.Path("setup.py").write_text(setup)
    result = run_python("setup.py", "build_ext", "--inplace", env=os.environ | {"CFLAGS": "-O0"})
    assert result.returncode == 0, result.stdout + result.stderr


def test_setuptools_builds_for_the_stable_interface():
    pathlib.Path("plain.c").write_text("""
        #define Py_LIMITED_API 0x030c0000
        #include <Python.h>
        static PyObject *twice(PyObject *module, PyObject *x) { return PyNumber_Add(x, x); }
        static PyMethodDef functions[] = {{"twice", twice, METH_O}, {0}};
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "plain", .m_methods = functions};
        PyMODINIT_FUNC PyInit_plain(void) { return PyModuleDef_Init(&definition); }""")
    build(SETUP.format("[Extension('plain', ['plain.c'], py_limited_api=True)]"))
    assert outputs_of("import plain; print(plain.twice(21), plain.__file__[-8:])") == ["42 .abi3.so\n"] * 2


def test_cython_builds_classes_generators_and_tracebacks():
    pathlib.Path("typed.pyx").write_text(
        "cdef class Counter:\n"
        "    cdef public long count\n"
        "    def upto(self, int limit):\n"
        "        while self.count < limit:\n"
        "            self.count += 1\n"
        "            yield 6 // (3 - self.count)\n"
    )
    build("from Cython.Build import cythonize\n" + SETUP.format("cythonize('typed.pyx')"))
    program = """if True:
        import traceback, typed
        try:
            for n in typed.Counter().upto(5): print(n, end=" ")
        except ZeroDivisionError as error:
            print(*traceback.extract_tb(error.__traceback__)[-1][:3])"""
    assert outputs_of(program) == ["3 6 typed.pyx 6 upto\n"] * 2


def test_cffi_builds_a_module():
    pathlib.Path("describe.py").write_text(
        "import cffi\n"
        "ffi = cffi.FFI()\n"
        "ffi.cdef('double half(int);')\n"
        "ffi.set_source('halving', 'static double half(int n) { return n / 2.0; }')\n"
        "ffi.compile()\n"
    )
    assert run_python("describe.py").returncode == 0
    assert outputs_of("import halving; print(halving.lib.half(5))") == ["2.5\n"] * 2


def test_cython_gives_a_ready_type_its_weak_references():
    pathlib.Path("weak.pxd").write_text("cdef class Handle:\n    cdef object __weakref__\n")
    pathlib.Path("weak.pyx").write_text("cdef class Handle: pass\n")
    build("from Cython.Build import cythonize\n" + SETUP.format("cythonize('weak.pyx')"))
    program = "import weak, weakref; h = weak.Handle(); r = weakref.ref(h); print(r() is h); del h; print(r())"
    assert outputs_of(program) == ["True\nNone\n"] * 2


def test_cython_works_on_the_fields_of_an_array():
    pathlib.Path("raw.pyx").write_text(
        "from cpython cimport array\n"
        "def grow(array.array model):\n"
        "    cdef array.array made = array.clone(model, 2, True)\n"
        "    made.data.as_ints[1] = model.ob_descr.itemsize\n"
        "    array.extend(made, model)\n"
        "    return made\n"
    )
    build("from Cython.Build import cythonize\n" + SETUP.format("cythonize('raw.pyx')"))
    program = "import array, raw; print(raw.grow(array.array('i', [7])))"
    assert outputs_of(program) == ["array('i', [0, 4, 7])\n"] * 2


def test_an_event_loop_closes_cythons_asynchronous_generators():
    pathlib.Path("ticking.pyx").write_text(
        "async def ticks():\n    try: yield 1\n    finally: print('closed')\nasync def idle(): print('done')\n"
    )
    build("from Cython.Build import cythonize\n" + SETUP.format("cythonize('ticking.pyx')"))
    program = """if True:
        import asyncio, ticking
        ticks, coroutine = ticking.ticks(), ticking.idle()
        async def first(): print(await anext(ticks), coroutine.cr_frame.f_code.co_name)
        asyncio.run(first())
        asyncio.run(coroutine)"""
    assert outputs_of(program) == ["1 idle\nclosed\ndone\n"] * 2
