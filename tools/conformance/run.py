"""Scores this interpreter on CPython's test package: the share that it passes of the tests that a CPython passes.

Both run the tests in the same way, without CPython's private test modules and its tests of implementation details.
A test that the peer passes and this interpreter fails, skips or never reaches counts against it.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

SECONDS_PER_MODULE = 600
GROUPS = {path.stem: path.read_text().split() for path in sorted(Path(__file__).parent.glob("*.txt"))}
HOOK_MODULES = ("_testcapi", "_testinternalcapi")
PRIVATE_MODULES = (
    *HOOK_MODULES,
    *("_testbuffer", "_testclinic", "_testmultiphase", "_testsinglephase", "_ctypes_test", "xxsubtype"),
    *("_xxsubinterpreters", "_xxinterpchannels"),
)


class Report(unittest.TestResult):
    """Notes each pass at once, so that a crash loses only the tests that come after it."""

    def __init__(self, path: Path, stand_in: mock.MagicMock) -> None:
        super().__init__()
        self.path = path
        self.stand_in = stand_in

    def startTest(self, test: unittest.TestCase) -> None:
        self.stand_in.reset_mock()

    def addSuccess(self, test: unittest.TestCase) -> None:
        # A test that called the stand-in has shown nothing.
        if not self.stand_in.mock_calls:
            with self.path.open("a", encoding="utf-8") as file:
                print(test.id(), file=file)


def run_here(module: str, report: Path) -> None:
    from test import support  # type: ignore[import-not-found]

    # Imugi gives its name as "cpython" for the sake of installers; the tests must not take that at its word.
    support.check_impl_detail = lambda **guards: bool(guards) and not any(guards.values())
    support.has_no_debug_ranges = lambda: False
    support.use_resources = []
    sys.modules.update(dict.fromkeys(PRIVATE_MODULES))  # type: ignore[arg-type]
    stand_in = mock.MagicMock()
    try:
        loaded = importlib.import_module(f"test.test_{module}")
    except (AttributeError, ImportError, unittest.SkipTest):
        # A few modules cannot even be loaded without these, though most of their tests never use them.
        sys.modules.update(dict.fromkeys(HOOK_MODULES, stand_in))
        loaded = importlib.import_module(f"test.test_{module}")
    unittest.defaultTestLoader.loadTestsFromModule(loaded).run(Report(report, stand_in))


def run_apart(python: str, tests: Path, module: str) -> tuple[set[str], bool]:
    """Gives the tests that passed, and whether the process crashed or hung."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # Only the tests are put on the path, not the library around them, and their folder is left as it was.
        (folder / "test").symlink_to(tests)
        report = folder / "report"
        report.touch()
        command = ["timeout", "--signal=KILL", str(SECONDS_PER_MODULE), python, "-B", __file__, "--here", module]
        environment = os.environ | {"PYTHONPATH": name}
        result = subprocess.run([*command, report], cwd=name, env=environment, input=b"", capture_output=True)
        return set(report.read_text(encoding="utf-8").splitlines()), result.returncode != 0


def compare(peer: str, tests: Path, module: str) -> tuple[set[str], set[str], bool]:
    """Gives the tests that count, those of them that were not passed, and whether there was a crash."""
    wanted, _ = run_apart(peer, tests, module)
    passed, has_crashed = run_apart(sys.executable, tests, module)
    return wanted, wanted - passed, has_crashed


def parse_command_line() -> tuple[str, Path, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="python3.12", help="a CPython 3.12 (default: %(default)s)")
    parser.add_argument("tests", type=Path, help="the `test` folder of a Python 3.12 library")
    parser.add_argument("modules", nargs="*", help=f"names such as `dict`, or groups: {', '.join(GROUPS)}")
    options = parser.parse_args()
    tests = options.tests.expanduser().resolve()
    if not (tests / "test_grammar.py").exists():
        parser.error(f"{tests} is not CPython's test package: it has no test_grammar.py")
    modules = [module for name in options.modules or ["language"] for module in GROUPS.get(name, [name])]
    if unknown := [module for module in modules if not any(tests.glob(f"test_{module}*"))]:
        parser.error(f"{tests} has no test_{unknown[0]}")
    peer = shutil.which(os.path.expanduser(options.peer))
    if not peer or subprocess.run([peer, "-c", "import sys; sys.exit(sys.version_info[:2] != (3, 12))"]).returncode:
        parser.error(f"{options.peer} is not a Python 3.12 that runs: name one with PEER=")
    return os.path.abspath(peer), tests, modules


def main() -> None:
    peer, tests, modules = parse_command_line()
    total = failures = crashes = 0
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        # The peer must not run the bytecode that another patch level has left there.
        copy = shutil.copytree(tests, Path(folder, "test"), ignore=shutil.ignore_patterns("__pycache__"))
        results = pool.map(partial(compare, peer, copy), modules)
        for module, (wanted, failed, has_crashed) in zip(modules, results, strict=True):
            print(f"{module:24}{len(wanted) - len(failed):5} of {len(wanted)}{', crashed' if has_crashed else ''}")
            print("".join(f"    {name}\n" for name in sorted(failed)), end="", flush=True)
            total += len(wanted)
            failures += len(failed)
            crashes += has_crashed
    print(
        f"{total - failures} of {total} passed ({(total - failures) / max(total, 1):.2%}), {crashes} crashes or hangs"
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--here", module_name, report_path]:
            run_here(module_name, Path(report_path))
        case _:
            main()
