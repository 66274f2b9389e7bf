import os
import py_compile
import signal
import subprocess
import sys
from pathlib import Path

from support import only_imugi, run_python

WHO_AM_I = "import sys; print(__name__, sys.argv, repr(sys.path[0]))"


def environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | variables


def test_options_after_a_command_belong_to_the_program():
    assert run_python("-Bsc", WHO_AM_I, "-x", "한 글").stdout == "__main__ ['-c', '-x', '한 글'] ''\n"


def test_a_script_finds_modules_beside_its_real_file():
    Path("tool").mkdir()
    Path("tool/main.py").write_text(WHO_AM_I)
    Path("link.py").symlink_to("tool/main.py")
    assert run_python("link.py", "1").stdout == f"__main__ ['link.py', '1'] '{Path('tool').resolve()}'\n"


def test_a_folder_runs_its_main_module():
    Path("application").mkdir()
    Path("application/__main__.py").write_text("print(__name__)")
    assert run_python("application").stdout == "__main__\n"
    assert run_python("-m", "application").stdout == "__main__\n"


def test_standard_input_is_a_program_that_echoes_nothing():
    assert run_python("-", "a", input="1 + 1\n" + WHO_AM_I).stdout == "__main__ ['-', 'a'] ''\n"


def test_a_missing_script_exits_with_two():
    result = run_python("absent.py")
    assert result.returncode == 2
    assert f"can't open file '{Path('absent.py').resolve()}': [Errno 2] No such file or directory" in result.stderr


def test_an_unknown_option_exits_with_two():
    result = run_python("-z")
    assert (result.returncode, result.stderr.splitlines()[0]) == (2, "Unknown option: -z")


def test_system_exit_gives_the_status():
    for argument, status, message in [("", 0, ""), ("3", 3, ""), ("258", 2, ""), ("'bad'", 1, "bad\n")]:
        result = run_python("-c", f"raise SystemExit({argument})")
        assert (result.returncode, result.stderr) == (status, message)


def test_an_uncaught_interrupt_kills_the_process_with_its_signal():
    assert run_python("-c", "raise KeyboardInterrupt").returncode == -signal.SIGINT


def test_output_that_cannot_be_flushed_exits_with_120():
    result = run_python("-c", "import os; os.dup2(os.open('/dev/full', os.O_WRONLY), 1); print('lost')")
    assert result.returncode == 120
    assert "No space left" in result.stderr


def test_a_bytecode_file_runs_and_a_truncated_one_is_refused():
    Path("hello.py").write_text("def greet(name): print('hello', name)\ngreet('there')")
    whole = Path(py_compile.compile("hello.py", "hello.pyc")).read_bytes()
    assert run_python("hello.pyc").stdout == "hello there\n"
    for length in (3, 10, 17, len(whole) // 2, len(whole) - 1):
        Path("cut.pyc").write_bytes(whole[:length])
        assert run_python("cut.pyc").returncode == 1


def test_the_prompt_keeps_its_state_after_errors():
    result = run_python("-qi", input="kept = 5\nkept / 0\nkept +* 1\nif kept:\n    kept * 2\n\n_ + 1\n")
    assert (result.returncode, result.stdout) == (0, "10\n11\n")
    assert "ZeroDivisionError" in result.stderr
    assert "SyntaxError" in result.stderr


def test_inspection_follows_a_failed_script():
    Path("crash.py").write_text("total = 41\nraise KeyError('late')")
    assert run_python("-i", "crash.py", input="total + 1\n").stdout == "42\n"


def test_variables_set_flags_unless_they_are_ignored():
    probe = "import sys; print(sys.flags.optimize, sys.warnoptions)"
    variables = environment(PYTHONOPTIMIZE="2", PYTHONWARNINGS="ignore")
    assert run_python("-Werror", "-c", probe, env=variables).stdout == "2 ['ignore', 'error']\n"
    assert run_python("-E", "-c", probe, env=variables).stdout == "0 []\n"


def test_a_hash_seed_gives_known_hashes():
    assert (
        run_python("-c", "print(hash('abc'))", env=environment(PYTHONHASHSEED="0")).stdout == "-4594863902769663758\n"
    )


def test_a_bad_setting_is_refused_before_anything_runs():
    result = run_python("-c", "print(1)", env=environment(PYTHONHASHSEED="many"))
    assert (result.returncode, result.stdout) == (1, "")
    assert 'PYTHONHASHSEED must be "random" or an integer' in result.stderr


def test_the_c_locale_is_read_as_utf8():
    assert run_python("-c", "print('é')", env=environment(LC_ALL="C"), encoding="utf-8").stdout == "é\n"


def test_a_virtual_environment_has_its_own_prefix():
    Path("venv/bin").mkdir(parents=True)
    real = Path(sys.executable).resolve()
    Path("venv/bin/python").symlink_to(real)
    Path("venv/pyvenv.cfg").write_text(f"home = {real.parent}\n")
    probe = "import os, sys; os.execv('venv/bin/python', ['venv/bin/python', '-c', 'import sys; print(sys.prefix)'])"
    assert run_python("-c", probe).stdout == f"{Path('venv').resolve()}\n"


@only_imugi
def test_the_version_names_imugi():
    assert run_python("--version").stdout.endswith(f" (Imugi {sys.implementation._imugi})\n")


def test_pth_file_beside_the_executable_gives_the_whole_search_path():
    os.symlink(sys.executable, "python")
    library = [entry for entry in sys.path if os.path.isabs(entry)]
    program = "import sys; print(sys.path[:2], sys.flags.isolated, 'site' in sys.modules, 'ignored' in str(sys.path))"
    expected = [os.path.abspath("first"), os.path.abspath("..")]
    for last_line, imports_site in [("# import site", False), ("import site", True)]:
        with open("python._pth", "w", newline="\r\n") as file:
            print("  first  # A comment.", "", "..", *library, last_line, sep="\n", file=file)
        environment = {**os.environ, "PYTHONPATH": "ignored"}
        output = subprocess.check_output(["./python", "-c", program], env=environment, text=True)
        assert output == f"{expected} 1 {imports_site} False\n"
