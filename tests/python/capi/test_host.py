"""A program that embeds Python. `make test` links extensions/host.c with Imugi alone; it acts the same on CPython."""

import marshal
import os
import signal
import subprocess
import sys
import venv

from support import only_imugi

HOST = os.path.join(os.path.dirname(sys.executable), "interface_host")


def run_host(*arguments, given=b"", **variables):
    environment = os.environ | variables
    return subprocess.run([HOST, *arguments], input=given, capture_output=True, check=False, env=environment)


def output_of(*arguments, **options):
    result = run_host(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, b""), result
    return result.stdout.decode("latin-1")


@only_imugi
def test_a_host_starts_the_interpreter_with_a_module_of_its_own():
    assert output_of("__import__('host').answer()") == "0 1 42\n"
    assert output_of("-c", "import host; print(host.answer(), host)") == "42 <module 'host' (built-in)>\n"
    program = "import sys; print(sys.flags.optimize, sys.flags.hash_randomization, sys._xoptions, sys.argv)"
    assert output_of("-c", program, "more") == "2 0 {'from': 'host'} ['-c', 'more']\n"


@only_imugi
def test_a_configuration_is_read_and_then_changed():
    program = "import sys; print(sys.flags.optimize, sys.flags.dev_mode, sys.argv, sys.warnoptions, sys.orig_argv[:2])"
    options = ["-OS", "-X", "dev", "-Wignore", "-c", program, "-v"]
    assert output_of("read", *options, PYTHONHASHSEED="7", PYTHONIOENCODING=":replace").splitlines() == [
        "-c -v | dev | default ignore | 1 1 1 0 4300 7 replace",
        "2 True ['-c', '-v'] ['default', 'ignore'] ['read', '-OS']",
    ]
    assert run_host("read", "--no-such-option").returncode == 2


@only_imugi
def test_a_list_of_a_configuration_may_be_set_from_its_own_items():
    assert output_of("drop", "one", "two") == "one two | "


@only_imugi
def test_a_host_joins_a_virtual_environment_by_taking_the_name_of_its_python():
    venv.create("place")
    program = "import os, sys; print(os.path.relpath(sys.prefix), os.path.relpath(sys.executable), sys.path[1:3])"
    assert output_of("read", "-c", program).splitlines()[1] == "place place/bin/python ['/first', '/second']"


@only_imugi
def test_preinitialization_chooses_the_encoding_and_the_allocator():
    program = "import json, sys; print(sys.flags.utf8_mode, json.loads('[1]'), chr(233), chr(0xAC00))"
    assert output_of("preinitialize", program, PYTHONUTF8="0") == "cd fd\n1 [1] é ?\n"
    overrun = run_host("preinitialize", "pass", "overrun")
    assert overrun.returncode == -signal.SIGABRT and b"bad trailing pad byte" in overrun.stderr


@only_imugi
def test_a_host_runs_a_frozen_program():
    program = "import sys, other; print(sys.argv, other.answer(), 'other' in sys.builtin_module_names)"
    code = marshal.dumps(compile(program, "frozen", "exec"))
    assert output_of("frozen", "-V", given=code) == "other\n['frozen', '-V'] 42 True\n"
