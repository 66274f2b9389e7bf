"""An installed Imugi, tried by tools/package/try.sh: moved, read-only, and far from the folder that built it."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

HOME = Path(sys.base_prefix)
PREFIX = HOME.parent.parent
WITH_PYTHON3 = {**os.environ, "PATH": f"{HOME}/bin:{os.environ['PATH']}"}
WITH_PKG_CONFIG = {**os.environ, "PKG_CONFIG_LIBDIR": f"{PREFIX}/lib/pkgconfig:{HOME}/lib/pkgconfig"}

EXTENSION = """
#include <Python.h>
static PyObject *answer(PyObject *module, PyObject *unused) { return PyLong_FromLong(42); }
static PyMethodDef functions[] = {{"answer", answer, METH_NOARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "oracle", .m_methods = functions};
PyMODINIT_FUNC PyInit_oracle(void) { return PyModule_Create(&definition); }
"""


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def write_wheel():
    files = {
        "greeter.py": "import sys\ndef main(): print('hello from', hasattr(sys.implementation, '_imugi'), sys.prefix)",
        "greeter-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1\n",
        "greeter-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "greeter-1.dist-info/entry_points.txt": "[console_scripts]\ngreet = greeter:main\n",
        "greeter-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile("greeter-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return wheel.filename


def test_a_virtual_environment_installs_a_wheel_and_runs_it():
    environment = os.path.abspath("가상 environment")
    output_of(sys.executable, "-m", "venv", environment)
    output_of(f"{environment}/bin/pip", "install", "--no-index", "--disable-pip-version-check", write_wheel())
    assert output_of(f"{environment}/bin/greet") == f"hello from True {environment}"


def test_an_environment_of_copies_finds_the_installation():
    output_of(HOME / "bin/python3", "-m", "venv", "--copies", "--without-pip", "copies")
    assert output_of("copies/bin/python", "-c", "import sys, json; print(sys.base_prefix)") == str(HOME)


def test_nothing_is_named_python_until_its_folder_is_put_on_the_path():
    assert os.listdir(PREFIX / "bin") == ["imugi"]
    assert {*os.listdir(PREFIX / "lib/pkgconfig")} <= {"imugi-embed.pc", "imugi.pc"}
    for name in ("python", "python3", "python3.12"):
        assert "Imugi" in output_of(name, "--version", env=WITH_PYTHON3)


def test_the_library_is_compiled_for_each_level_of_optimisation():
    program = """if True:
        import sys
        sys.addaudithook(lambda event, what: event == "compile" and what[1].endswith(".py") and print(what[1]))
        import asyncio, email.message, imugi.commands, json, unittest
        print(json.dumps.__code__.co_filename)
    """
    for options in ([], ["-O"], ["-OO"]):
        assert output_of(sys.executable, *options, "-c", program) == f"{HOME}/lib/python3.12/json/__init__.py"


def test_every_native_module_loads():
    output_of(sys.executable, "-c", "import sys\nfor name in sys.builtin_module_names: __import__(name)")


def test_every_path_and_link_stays_inside_the_installation():
    paths = [*sysconfig.get_paths().values(), *sysconfig.get_config_vars("INCLUDEPY", "LIBDIR", "LIBPL", "BINDIR")]
    paths += [path.resolve(strict=True) for path in PREFIX.rglob("*") if path.is_symlink()]
    assert [path for path in paths if not Path(path).is_relative_to(HOME)] == []


def test_an_extension_builds_with_either_kind_of_flags():
    suffix = output_of("python3-config", "--extension-suffix", env=WITH_PYTHON3)
    for flags in (
        output_of("python3-config", "--cflags", "--ldflags", env=WITH_PYTHON3),
        output_of("pkg-config", "--cflags", "--libs", "imugi", env=WITH_PKG_CONFIG),
        output_of("pkg-config", "--cflags", "--libs", "python-3.12", env=WITH_PKG_CONFIG),
    ):
        output_of("cc", "-shared", "-fPIC", "-xc", "-", "-o", f"oracle{suffix}", *flags.split(), input=EXTENSION)
        assert output_of(sys.executable, "-c", "import oracle; print(oracle.answer())") == "42"


def test_a_host_program_builds_with_pkg_config():
    flags = output_of("pkg-config", "--cflags", "--libs", "imugi-embed", env=WITH_PKG_CONFIG)
    output_of("cc", Path(__file__).parent.parent / "host.c", "-o", "host", *flags.split())
    assert "[0, 1, 4, 9, 16]" in output_of("./host")


test_a_host_program_builds_with_pkg_config.left_out = not (HOME / "libimugi.so").exists()


def test_the_manual_and_the_licence_of_the_library_come_with_it():
    assert len(list(PREFIX.glob("share/man/man1/imugi.1*"))) == 1
    assert (PREFIX / "share/doc/imugi/docs/compatibility.md").exists()
    assert "PYTHON SOFTWARE FOUNDATION" in (HOME / "lib/python3.12/LICENSE.txt").read_text()


def test_every_link_of_the_manual_leads_to_an_installed_file():
    manual = PREFIX / "share/doc/imugi"
    for page in manual.rglob("*.md"):
        prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / path).exists(), f"{page.name} links to {path}"
    tour = (manual / "docs/tour.md").read_text(encoding="utf-8")
    assert "(`grammar/python.gram` in the source)" in tour
    assert "](compatibility.md#limits)" in (manual / "docs/reliability.md").read_text(encoding="utf-8")
