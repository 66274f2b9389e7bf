import os
import pathlib
import sys

import jupyter_client
import mypy.api
import mypy.checker

from support import run_python


def test_mypy_checks_through_mypyc():
    assert mypy.checker.__file__.endswith(".so")
    report, errors, status = mypy.api.run(["--cache-dir", os.devnull, "-c", "x: list[int] = ['a']"])
    assert (errors, status) == ("", 1) and 'List item 0 has incompatible type "str"; expected "int"' in report


def test_mypyc_builds_a_module():
    pathlib.Path("typed.py").write_text("class Box:\n    def __init__(self, n: int) -> None: self.n = n * 2**40\n")
    built = run_python("-m", "mypyc", "typed.py", env=os.environ | {"MYPYC_OPT_LEVEL": "0"})
    assert built.returncode == 0, built.stdout + built.stderr
    program = "import typed; print(typed.Box(2**30).n == 2**70, typed.__file__[-3:])"
    assert run_python("-c", program).stdout == "True .so\n"


def test_ipython_runs_magics_and_shows_tracebacks():
    environment = os.environ | {"IPYTHONDIR": os.getcwd()}
    typed = "%time x = 6 * 7\nx\nx / 0\n"
    shown = run_python("-m", "IPython", "--simple-prompt", "--colors=nocolor", input=typed, env=environment).stdout
    assert "Wall time" in shown and "Out[2]: 42" in shown and "----> 1 x / 0" in shown


def test_a_jupyter_kernel_answers_and_can_be_interrupted():
    os.environ |= {"IPYTHONDIR": os.getcwd(), "JUPYTER_RUNTIME_DIR": os.getcwd()}
    manager = jupyter_client.KernelManager(ip="127.0.0.1")
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel()
    client = manager.client()

    def next_content(kind):
        while (message := client.get_iopub_msg(timeout=120))["msg_type"] != kind:
            pass
        return message["content"]

    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        client.execute("import numpy, sys; sys.version, int(numpy.arange(10).sum())")
        assert eval(next_content("execute_result")["data"]["text/plain"]) == (sys.version, 45)
        client.execute("print('looping', flush=True)\nwhile True: pass")
        assert next_content("stream")["text"] == "looping\n"
        manager.interrupt_kernel()
        assert next_content("error")["ename"] == "KeyboardInterrupt"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


BINDINGS = """
struct Shape {
    virtual ~Shape() = default;
    virtual double area() const { return 0; }
    int sides = 0;
    static inline int most = 9;
};
struct PythonShape : Shape { OVERRIDING };
MODULE(bound, m) {
    b::class_<Shape, PythonShape>(m, "Shape").def(b::init<>()).def("area", &Shape::area)
        .FIELD("sides", &Shape::sides).STATIC_FIELD("most", &Shape::most, "The most sides.");
    m.def("scaled", [](const Shape &shape, std::vector<double> factors) {
        for (double &factor : factors) factor *= shape.area();
        return factors;
    }, b::arg("shape"), b::arg("factors"));
    m.def("fail", [] { throw std::out_of_range("too far"); });
}"""
USE = """if True:
    import bound
    class Square(bound.Shape):
        def area(self): return self.sides * 1.5
    square = Square()
    square.sides = 4
    print(bound.scaled(square, factors=[1, 0.5]), bound.Shape().area(), Square.most)
    try: bound.fail()
    except IndexError as error: print(error)"""


def check_bindings(folder, preamble, sources=(), headers=()):
    os.mkdir(folder)
    pathlib.Path(folder, "bound.cpp").write_text(preamble + BINDINGS)
    options = {"include_dirs": [*headers], "extra_compile_args": ["-std=c++17", "-O0"]}
    extension = f"Extension('bound', {['bound.cpp', *sources]}, **{options})"
    setup = f"from setuptools import *; setup(py_modules=[], ext_modules=[{extension}])"
    built = run_python("-c", setup, "build_ext", "--inplace", cwd=folder)
    assert built.returncode == 0, built.stderr
    result = run_python("-c", USE, cwd=folder)
    assert (result.stdout, result.stderr) == ("[6.0, 3.0] 0.0 9\ntoo far\n", "")


def test_pybind11_binds_a_class_that_python_overrides():
    import pybind11

    preamble = """#include <pybind11/stl.h>
        namespace b = pybind11;
        #define MODULE PYBIND11_MODULE
        #define FIELD def_readwrite
        #define STATIC_FIELD def_readwrite_static
        #define OVERRIDING double area() const override { PYBIND11_OVERRIDE(double, Shape, area); }"""
    check_bindings("with_pybind11", preamble, headers=[pybind11.get_include()])


def test_nanobind_binds_a_class_that_python_overrides():
    import nanobind

    preamble = """#include <nanobind/stl/vector.h>
        #include <nanobind/trampoline.h>
        namespace b = nanobind;
        #define MODULE NB_MODULE
        #define FIELD def_rw
        #define STATIC_FIELD def_rw_static
        #define OVERRIDING NB_TRAMPOLINE(Shape, 1); double area() const override { NB_OVERRIDE(area); }"""
    home = pathlib.Path(nanobind.__file__).parent
    headers = [nanobind.include_dir(), str(home / "ext/robin_map/include")]
    check_bindings("with_nanobind", preamble, [str(home / "src/nb_combined.cpp")], headers)
