import gc
import importlib.machinery
import importlib.util
import os
import pathlib
import shutil
import sys
import weakref

from building import build

from support import only_imugi, raises, runs_once

DEMANDING = shutil.move(build("phases", "-DNEEDS_MORE"), os.path.abspath("demanding.so"))
PATH = build("phases")


def import_as(name, path=PATH):
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader(name, loader))
    loader.exec_module(module)
    return module


def complaint(name, path):
    try:
        import_as(name, path)
    except ImportError as error:
        assert (error.name, error.path) == (name, path)
        return str(error)


@runs_once("it keeps what its first run made")
def test_a_module_with_one_phase_is_started_once_under_its_full_name():
    first = import_as("package.single")
    assert (first.__name__, first.__doc__, first.__file__) == ("package.single", "One phase.", PATH)
    assert first.find() is first and first.runs.__module__ == "package.single"
    del sys.modules["package.single"]
    second = import_as("package.single")
    assert second is not first and second.runs()[0] == 1


def test_each_module_with_two_phases_has_its_own_state():
    first, second = import_as("double"), import_as("double")
    assert (first.swap(1000), second.swap(2000), first.swap(None), second.swap(None)) == (None, None, 1000, 2000)


def test_running_a_module_again_keeps_its_state():
    module = import_as("double")
    module.swap(1000)
    module.__loader__.exec_module(module)
    assert module.swap(None) == 1000


def test_a_cycle_through_a_modules_state_is_collected():
    witness, module = import_as("double"), import_as("double")
    gc.collect()
    before, reference = witness.runs()[1], weakref.ref(module)
    module.swap(module)
    del module
    gc.collect()
    assert reference() is None and witness.runs()[1] == before + 1


def test_a_module_may_have_a_korean_name():
    assert import_as("용").__name__ == "용"


def test_a_module_that_fails_to_start_says_how():
    with raises(ValueError, "not today"):
        import_as("raising")
    with raises(SystemError, "initialization of silent failed without raising an exception"):
        import_as("silent")
    with raises(SystemError, "initialization of stranger did not return an extension module"):
        import_as("stranger")
    with raises(SystemError, "execution of module failing failed without setting an exception"):
        import_as("failing")


def test_a_library_without_the_module_names_the_function():
    assert complaint("absent", PATH) == "dynamic module does not define module export function (PyInit_absent)"


def test_a_library_that_needs_an_unknown_symbol_names_the_file_and_the_symbol():
    assert complaint("phases", DEMANDING) == f"{DEMANDING}: undefined symbol: PyFuture_Function"


def test_a_file_that_is_no_library_is_named():
    path = os.path.abspath("text.so")
    pathlib.Path(path).write_text("not a library\n" * 10)
    assert complaint("text", path) == f"{path}: invalid ELF header"


@only_imugi
def test_a_library_that_was_cut_short_is_refused():
    path, whole = os.path.abspath("short.so"), pathlib.Path(PATH).read_bytes()
    for size in 0, 100, 1000, 5000:
        pathlib.Path(path).write_bytes(whole[:size])
        assert complaint("single", path) == f"{path}: file too short"


@only_imugi
def test_a_library_for_another_version_is_refused():
    for tag in "311", "313t", "39":
        path = shutil.copy(PATH, os.path.abspath(f"single.cpython-{tag}-x86_64-linux-gnu.so"))
        assert complaint("single", path) == f"{path}: built for another version of Python than 3.12"
