"""Scores this interpreter on CPython's test package: run.py TESTS [MODULE]...

TESTS is the `test` folder of a Python 3.12 library, and a MODULE is named without its prefix (`dict`). Without any,
those in language.txt are run. Tests that skip themselves, as those of CPython's private details do, are counted apart.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

SECONDS_PER_MODULE = 600


def run_here(module: str, report: str) -> None:
    """Runs a module's tests in this process. Until they end, the report counts them all as failed."""
    from test import support  # type: ignore[import-not-found]

    # Imugi gives its name as "cpython" for the sake of installers; the tests must not take that at its word.
    support.check_impl_detail = lambda **guards: bool(guards) and not any(guards.values())
    support.use_resources = []
    __import__(f"test.test_{module}")
    suite = unittest.defaultTestLoader.loadTestsFromModule(sys.modules[f"test.test_{module}"])
    total = suite.countTestCases()
    Path(report).write_text(json.dumps({"failed": total, "crashes": 1}))

    result = unittest.TestResult()
    suite.run(result)
    # A test counts once, however many of its subtests fail or skip.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    skipped = {test.id() for test, _ in result.skipped if not hasattr(test, "test_case")}
    passed = max(result.testsRun - len(failed) - len(skipped), 0)
    Path(report).write_text(json.dumps({"passed": passed, "failed": len(failed), "skipped": len(skipped)}))


def run_apart(tests: Path, module: str) -> Counter[str]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # Only the tests are put on the path, not the library around them, and their folder is left as it was.
        (folder / "test").symlink_to(tests)
        environment = os.environ | {"PYTHONPATH": name}
        report = folder / "report"
        report.write_text(json.dumps({"failed": 1, "crashes": 1}))
        command = ["timeout", "--signal=KILL", str(SECONDS_PER_MODULE), sys.executable, "-B", __file__, "--here"]
        silence = subprocess.DEVNULL
        subprocess.run([*command, module, report], cwd=name, env=environment, stdin=silence, stdout=silence)
        return Counter(json.loads(report.read_text()))


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "failed", "skipped", "crashes"))


def main(folder: str, modules: list[str]) -> None:
    tests = Path(folder).resolve()
    if not (tests / "test_grammar.py").exists():
        sys.exit(f"{folder} is not CPython's test package: it has no test_grammar.py")
    modules = modules or Path(__file__).with_name("language.txt").read_text().split()
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for module, counts in zip(modules, pool.map(partial(run_apart, tests), modules), strict=True):
            print(f"{module:28}{describe(counts)}", flush=True)
            totals += counts
    share = totals["passed"] / max(totals["passed"] + totals["failed"], 1)
    print(f"{share:.2%} of the tests that ran: {describe(totals)}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--here", module_name, report_path]:
            run_here(module_name, report_path)
        case [tests_folder, *module_names]:
            main(tests_folder, module_names)
        case _:
            sys.exit(__doc__)
