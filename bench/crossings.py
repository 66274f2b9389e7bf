"""Times calls into binary extensions, in nanoseconds each. Run it with Imugi and with CPython, NumPy being on the path.

imugi bench/crossings.py [NAME...]
"""

import contextlib
import importlib
import pathlib
import sys
import tempfile
import time

TURNS = 200_000
REPEATS = 5
SETUP = """
small, grid, large = numpy.arange(10.0), numpy.ones((3, 3)), numpy.ones(100_000)
point, thing, items = kinds.Point(), object(), list(range(10_000))
"""
# Each statement, and how many ordinary turns one of its own is worth.
CASES = {
    "call": ("crossing.identity(thing)", 1),
    "call_with_int": ("crossing.identity(i)", 1),
    "call_with_long_list": ("crossing.count_of(items)", 1),
    "call_back": ("crossing.call_by_vector(echo, thing)", 1),
    "method": ("point.itself()", 1),
    "member": ("point.x", 1),
    "construct": ("kinds.Point(1.5, 2)", 1),
    "array_item": ("grid[1, 2]", 1),
    "array_slice": ("small[1:5]", 1),
    "array_add": ("small + small", 1),
    "array_sqrt": ("numpy.sqrt(small)", 1),
    "array_from_list": ("numpy.array([i, 2, 3.5])", 1),
    "array_mean": ("numpy.mean(small)", 10),
    "large_array_formula": ("(large * large + large) * 2 - large", 1000),
}


def load_modules() -> dict[str, object]:
    """NumPy, and two of the extensions that the tests use."""
    sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "tests/python/capi"))
    load = importlib.import_module("building").load
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        modules = {name: load(name, "-O2", "-DNDEBUG") for name in ("crossing", "kinds")}
    return {"numpy": importlib.import_module("numpy"), **modules}


def time_case(modules: dict[str, object], statement: str, turns: int) -> float:
    namespace = {**modules, "echo": lambda value: value}
    exec(f"{SETUP}\ndef run():\n    for i in range({turns}):\n        {statement}", namespace)
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        exec("run()", namespace)
        times.append(time.process_time() - start)
    return min(times) / turns * 1e9


def main() -> None:
    modules = load_modules()
    for name in sys.argv[1:] or CASES:
        statement, weight = CASES[name]
        print(f"{name:20} {time_case(modules, statement, TURNS // weight):10.1f}")


if __name__ == "__main__":
    main()
