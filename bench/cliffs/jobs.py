"""Jobs whose time and memory should grow in step with their size. Run as a program, it does one and prints its cost."""

import collections
import contextlib
import gc
import io
import json
import marshal
import pickle
import re
import resource
import sys
import threading
import time
import types
import weakref
from collections.abc import Callable, Generator
from decimal import Decimal
from typing import Any

Job = Callable[[int], object]
JOBS: dict[str, tuple[Job, int]] = {}
counter = 0


def job(usual_size: int) -> Callable[[Job], Job]:
    def register(function: Job) -> Job:
        JOBS[function.__name__] = function, usual_size
        return function

    return register


def run_source(source: str, **names: object) -> dict[str, Any]:
    exec(source, names)
    return names


# Text


@job(200_000)
def append_to_local(size: int) -> None:
    text = ""
    for _ in range(size):
        text += "piece"


@job(100_000)
def append_wide_and_read(size: int) -> None:
    text = "한"
    for _ in range(size):
        text += "piece"
        text = text + text[-1]


@job(50_000)
def append_to_global(size: int) -> None:
    run_source("text = ''\nfor _ in range(size): text += 'piece'", size=size)


@job(10_000)
def append_to_attribute(size: int) -> None:
    page = types.SimpleNamespace(text="")
    for _ in range(size):
        page.text += "piece"


@job(10_000)
def append_to_item(size: int) -> None:
    pages = {"text": ""}
    for _ in range(size):
        pages["text"] += "piece"


@job(10_000)
def append_in_closure(size: int) -> None:
    text = ""

    def write(piece: str) -> None:
        nonlocal text
        text += piece

    for _ in range(size):
        write("piece")


@job(10_000)
def append_to_bytes(size: int) -> None:
    data = b""
    for _ in range(size):
        data += b"piece"


@job(100_000)
def consume_bytearray(size: int) -> None:
    data = bytearray(8 * size)
    while data:
        del data[:8]


@job(200_000)
def index_wide_text(size: int) -> None:
    text = "한\U0001f600" * size
    for index in range(len(text)):
        text[index]


@job(50_000)
def tokenize_wide_text(size: int) -> None:
    text, token, position = "단어 word 12 " * size, re.compile(r"\w+|\s+"), 0
    while match := token.match(text, position):
        position = match.end()


@job(50_000)
def search_in_vain(size: int) -> None:
    text = "a" * size
    for pattern in [r"\w+@", r"\b[a-z]+\d", r".*x\d", r"(?m)^\s*a+$x"]:
        re.search(pattern, text + "\n-@ x")


@job(50_000)
def repeat_a_group(size: int) -> None:
    re.fullmatch(r"(?:(a)|(b)c?)*", "ab" * size)


@job(100_000)
def nearly_match(size: int) -> None:
    text, half = "a" * size, "a" * (size // 20)
    text.find(half + "b" + half)
    text.rfind(half + "b" + half)
    text.count(half + "b" + half)


@job(50_000)
def write_and_peek(size: int) -> None:
    file = io.StringIO()
    for _ in range(size):
        file.write("줄\n")
        file.seek(file.tell() - 1)
        file.read(1)


@job(500_000)
def read_one_long_line(size: int) -> None:
    io.TextIOWrapper(io.BytesIO("한".encode() * size * 4), "utf-8").readline()


# Classes, functions and names


@job(2_000)
def class_per_call(size: int) -> None:
    class Base:
        def describe(self) -> int:
            return 1

    def make() -> int:
        class Local(Base):
            def describe(self) -> int:
                return super().describe() + 1

        return sum(Local().describe() for _ in range(5))

    for _ in range(size):
        make()


@job(2_000)
def many_live_subclasses(size: int) -> None:
    base = type("Base", (), {})
    classes = [type("Child", (base,), {}) for _ in range(size)]
    while classes:
        classes.pop(len(classes) // 2)
    gc.collect()


@job(100_000)
def closure_per_call(size: int) -> None:
    def adder(amount: int) -> Callable[[int], int]:
        return lambda number: number + amount

    for index in range(size):
        adder(index)(1)


@job(500_000)
def rewrite_global(size: int) -> None:
    global counter
    for _ in range(size):
        counter += len(JOBS)


@job(30_000)
def add_globals(size: int) -> None:
    run_source("def f(): return len(name)\nfor i in range(size): name = f'v{i}'; globals()[name] = f()", size=size)


@job(200)
def namespaces_beside_compiled_code(size: int) -> None:
    names = [f"v{i}" for i in range(50)]
    source = f"{' = '.join(names)} = 1\ndef f(): return {', '.join(names)}\nfor _ in range(2500): f()"
    kept = [run_source(source) for _ in range(size)]
    for _ in range(size * 10):
        namespace = run_source("v0 = 0; v0, v0")
        namespace.update(kept[0])


@job(200_000)
def rewrite_class_attribute(size: int) -> None:
    class Node:
        count = 0

        def __init__(self) -> None:
            Node.count += 1

    for _ in range(size):
        Node()


@job(30_000)
def replace_method(size: int) -> None:
    patient: Any = type("Patient", (), {})
    for _ in range(size):
        patient.method = lambda self: 1
        patient().method()
        del patient.method


@job(2_000)
def many_shapes(size: int) -> None:
    record = type("Record", (), {})
    records = [record() for _ in range(size)]
    for index, each in enumerate(records):
        setattr(each, f"field{index}", 1)
        each.value = index
    for _ in range(50):
        sum(each.value for each in records)


@job(1_000)
def many_classes_at_one_site(size: int) -> None:
    objects = [type("Kind", (), {"method": lambda self: 1})() for _ in range(size)]
    for _ in range(50):
        sum(each.method() for each in objects)


@job(20_000)
def many_attributes(size: int) -> None:
    holder = type("Holder", (), {})()
    for index in range(size):
        setattr(holder, f"field{index}", index)
    for index in range(size):
        delattr(holder, f"field{index}")


@job(20_000)
def passing_attribute_names(size: int) -> None:
    kind = type("Kind", (), {})
    for index in range(size):
        setattr(kind(), f"field{index}", getattr(kind, f"other{index}", None))


@job(300)
def many_hot_functions(size: int) -> None:
    for index in range(size):
        run_source(f"def f(n):\n for i in range(n): n += i * {index}")["f"](5_000)


# Depth and bulk


@job(100_000)
def deep_recursion(size: int) -> None:
    def descend(depth: int) -> int:
        return descend(depth - 1) + 1 if depth else 0

    sys.setrecursionlimit(size + 100)
    descend(size)


@job(20_000)
def raise_from_the_depths(size: int) -> None:
    def descend(depth: int) -> None:
        if depth == 0:
            raise LookupError
        try:
            descend(depth - 1)
        finally:
            depth += 1

    sys.setrecursionlimit(size + 100)
    with contextlib.suppress(LookupError):
        descend(size)


@job(20_000)
def suspended_generators(size: int) -> None:
    def wait() -> Generator[int, None, None]:
        yield from range(3)

    generators = [wait() for _ in range(size)]
    for _ in range(3):
        for generator in generators:
            next(generator)


class Link:
    def __init__(self, other: object) -> None:
        self.other = other


@job(1_000_000)
def live_objects(size: int) -> None:
    [Link(index) for index in range(size)]


@job(200_000)
def long_chain(size: int) -> None:
    chain = None
    for _ in range(size):
        chain = Link([chain])
    gc.collect()


@job(50_000)
def cycles_beside_live_objects(size: int) -> None:
    live = []
    for _ in range(size):
        live.append({"link": Link(None)})
        for _ in range(3):
            cycle = Link(None)
            cycle.other = cycle


@job(20_000)
def weak_references(size: int) -> None:
    target = Link(None)
    references = [weakref.ref(target, id) for _ in range(size)]
    table = weakref.WeakKeyDictionary(dict.fromkeys([Link(None) for _ in range(size)]))
    del references[::2], target, table


@job(2_000)
def huge_function(size: int) -> None:
    body = "".join(f" v{i} = a + {i}\n if v{i} < 0: a = v{i}\n" for i in range(size))
    function = run_source(f"def f(a):\n{body}")["f"]
    for _ in range(50):
        function(1)


@job(500)
def huge_handlers(size: int) -> None:
    body = "".join(
        f" try: a = {i} // 0\n except ZeroDivisionError as e: e.__traceback__.tb_lineno\n" for i in range(size)
    )
    function = run_source(f"def f(a):\n{body}")["f"]
    for _ in range(3):
        function(1)


@job(10_000)
def huge_literal(size: int) -> None:
    run_source("table = {" + "".join(f"'k{i}': [{i}, {i}.5], " for i in range(size)) + "}")


@job(2_000)
def many_keywords(size: int) -> None:
    keywords: dict[str, Any] = {f"k{i}": i for i in range(size)}
    for _ in range(50):
        (lambda **given: dict(**given))(**keywords)


# Containers


@job(100_000)
def dict_as_queue(size: int) -> None:
    table = dict.fromkeys(range(size // 10))
    for key in range(size // 10, size):
        del table[next(iter(table))]
        table[key] = None


@job(50_000)
def ordered_dict_from_both_ends(size: int) -> None:
    table = collections.OrderedDict.fromkeys(range(size))
    while table:
        table.move_to_end(next(reversed(table)), last=False)
        del table[next(reversed(table))]


@job(100_000)
def set_as_worklist(size: int) -> None:
    work = set(range(size))
    while work:
        if (item := work.pop()) % 2:
            work.add(item * 2 + size)


@job(50_000)
def strided_keys(size: int) -> None:
    for shift in [10, 20, 32, 44]:
        keys = [index << shift for index in range(size)]
        dict.fromkeys(keys)
        set(keys)


@job(50_000)
def sort_awkward_orders(size: int) -> None:
    sorted([index % 7 for index in range(size)])
    sorted(["x" * 100 + str(index * 7919 % size) for index in range(size)])
    sorted([(0,) * 12 + (index * 7919 % size,) for index in range(size)])


@job(30_000)
def serialize_shared(size: int) -> None:
    rows = [[str(index)] for index in range(size)] * 2
    pickle.loads(pickle.dumps(rows))
    marshal.loads(marshal.dumps(rows))
    json.loads(json.dumps({row[0]: row for row in rows}))


@job(30_000)
def sum_decimals(size: int) -> None:
    sum(Decimal(index) / 7 for index in range(size))


# Threads and tracing


@job(200_000)
def busy_threads(size: int) -> None:
    def work() -> None:
        total = 0
        for index in range(size):
            total += index * index % 7

    threads = [threading.Thread(target=work) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@job(100)
def idle_threads(size: int) -> None:
    done = threading.Event()
    threads = [threading.Thread(target=done.wait) for _ in range(size)]
    for thread in threads:
        thread.start()
    done.set()
    for thread in threads:
        thread.join()


@job(1_000)
def trace_huge_function(size: int) -> None:
    function = run_source("def f(a):\n" + " a = abs(a) + 1\n" * size)["f"]
    lines = set()

    def note(frame: types.FrameType, event: str, argument: object) -> Any:
        lines.add(frame.f_lineno)
        return note

    sys.settrace(note)
    for _ in range(20):
        function(1)
    sys.settrace(None)


def main() -> None:
    """Prints the seconds of processor time, and the KiB by which the peak of memory rose."""
    function, size = JOBS[sys.argv[1]]
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    function(size * int(sys.argv[2]))
    print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


if __name__ == "__main__":
    main()
