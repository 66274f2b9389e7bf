"""Black as its wheels have it, compiled by mypyc. conda-forge's is pure Python, so that is compiled here, once."""

import argparse
import os
import pathlib
import shutil

import black

from support import run_python

PACKAGES = pathlib.Path(black.__file__).parents[1]
# What Black's own build leaves in Python; and __init__, which mypyc 1.20 cannot have import those, even on CPython.
UNCOMPILED = {"__init__", "__main__", "concurrency", "debug", "files", "output", "report", "schema", "conv"}


def compiled_black():
    """A folder to put first on the path. It is kept with the installed packages."""
    finished = PACKAGES.parent / "compiled-black"
    if not finished.exists():
        folder = PACKAGES.parent / f"compiling-black-{os.getpid()}"
        for package in "black", "blib2to3":
            shutil.copytree(PACKAGES / package, folder / package)
        sources = [
            str(path.relative_to(folder))
            for pattern in ("black/*.py", "blib2to3/py*.py", "blib2to3/pgen2/[a-z]*.py")
            for path in sorted(folder.glob(pattern))
            if path.stem not in UNCOMPILED
        ]
        environment = os.environ | {"MYPYC_OPT_LEVEL": "0", "MYPYC_DEBUG_LEVEL": "0"}
        built = run_python("-m", "mypyc", "--ignore-missing-imports", *sources, cwd=folder, env=environment)
        assert built.returncode == 0, built.stdout + built.stderr
        shutil.rmtree(folder / "build")
        folder.rename(finished)
    return finished


def run_with_compiled_black(*arguments, source=""):
    environment = os.environ | {"PYTHONPATH": f"{compiled_black()}:{PACKAGES}", "BLACK_CACHE_DIR": os.getcwd()}
    return run_python(*arguments, input=source, env=environment)


def test_black_formats():
    assert black.format_str("x = {  'a':37,'b':42}\n", mode=black.Mode()) == 'x = {"a": 37, "b": 42}\n'


def test_compiled_black_formats_as_its_sources_do():
    program = (
        "from black import linegen; from blib2to3 import pytree; print(linegen.__file__[-3:], pytree.__file__[-3:])"
    )
    assert run_with_compiled_black("-c", program).stdout == ".so .so\n"
    source = pathlib.Path(argparse.__file__).read_text()
    result = run_with_compiled_black("-m", "black", "-", source=source)
    assert result.returncode == 0, result.stderr
    assert source != result.stdout == black.format_str(source, mode=black.Mode())


def test_compiled_black_says_where_a_syntax_error_is():
    result = run_with_compiled_black("-m", "black", "-", source="x = 1\ny = = 2\n")
    assert result.returncode == 123 and "2:4" in result.stderr
