"""Times calls into binary extensions, in nanoseconds each. Run it with Imugi and with CPython, with NumPy, pandas
and Pillow on the path.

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
crossing.count_of(items)
image = Image.new("RGB", (512, 512), (10, 20, 30))
pixels, moment, hour = image.load(), pandas.Timestamp(2024, 5, 6), pandas.Timedelta(hours=1)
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
    "construct_with_keywords": ("kinds.Point(x=1.5, y=2)", 1),
    "set_of_crossed_list": ("set(items)", 1000),
    "array_item": ("grid[1, 2]", 1),
    "array_slice": ("small[1:5]", 1),
    "array_add": ("small + small", 1),
    "array_sqrt": ("numpy.sqrt(small)", 1),
    "array_from_list": ("numpy.array([i, 2, 3.5])", 1),
    "array_mean": ("numpy.mean(small)", 10),
    "large_array_formula": ("(large * large + large) * 2 - large", 1000),
    "read_pixel": ("pixels[i & 511, 300]", 1),
    "write_pixel": ("pixels[i & 511, 300] = (i & 255, 2, 3)", 1),
    "get_pixel": ("image.getpixel((i & 511, 300))", 2),
    "make_timestamp": ("pandas.Timestamp(2024, 5, 6, i & 15)", 10),
    "make_timedelta": ("pandas.Timedelta(days=i & 1023)", 20),
    "add_to_timestamp": ("moment + hour", 10),
    "subtract_timestamps": ("moment - moment", 10),
}


def load_modules() -> dict[str, object]:
    """The packages, and two of the extensions that the tests use."""
    sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "tests/python/capi"))
    load = importlib.import_module("building").load
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        modules = {name: load(name, "-O2", "-DNDEBUG") for name in ("crossing", "kinds")}
    return modules | {name.split(".")[-1]: importlib.import_module(name) for name in ("numpy", "pandas", "PIL.Image")}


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
        print(f"{name:24} {time_case(modules, statement, TURNS // weight):10.1f}")


if __name__ == "__main__":
    main()
