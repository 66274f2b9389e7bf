"""The patches in examples/patches, applied to a copy of the project and built."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import only_imugi

PROJECT = Path(__file__).resolve().parents[3]
BUILD = Path(sys.executable).resolve().parent
PROGRAM = """\
import keyword, shared
proceed
패스
unless = 0
unless unless:
    print(keyword.iskeyword("패스"), keyword.issoftkeyword("unless"), shared.__cached__.split(".")[-2].count("-"))
"""


def run(*command, **options):
    # The copy is built as a user would build it, not as part of a `make` that may be running these tests.
    of_make = ("MAKE", "MFLAGS", "BUILD", "STDLIB")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(of_make)}
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, env=environment, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@only_imugi
def test_patched_copy_has_new_keywords_a_new_statement_and_another_print():
    copy = Path("copy").resolve()
    shutil.copytree(PROJECT, copy, ignore=shutil.ignore_patterns(".*", "build", "build-*", BUILD.name))
    for patch in sorted((PROJECT / "examples" / "patches").glob("*.patch")):
        run("git", "apply", patch, cwd=copy)
    # With the options of the build under test, the compiler's cache already has all but the changed files.
    (copy / "build").mkdir()
    if (BUILD / "options.cmake").exists():
        shutil.copy(BUILD / "options.cmake", copy / "build")
    run("make", "regen-pegen", f"STDLIB={BUILD / 'lib' / 'python3.12'}", cwd=copy)
    run("make", "-j2", "-s", cwd=copy)
    Path("shared.py").touch()
    Path("program.py").write_text(PROGRAM, encoding="utf-8")
    output = run(copy / "build" / "imugi", "program.py")
    assert output == "True$True$2\n", output
    assert run(copy / "build" / "imugi", "-qi", input="패스\nproceed\n1\n") == "1\n"
