"""No descriptors left, no memory left, and a small stack."""

import errno

from support import limiting, only_imugi, output_of, run_program, unless_sanitized

MEBIBYTE = 1024 * 1024

USES_EVERY_DESCRIPTOR = """
import os
held = []
try:
    while True: held.append(os.dup(0))
except OSError:
    pass
"""

# Each grows until memory runs out, in a different part of the interpreter.
GROWTHS = {
    "small objects": "while True: kept = (kept, [1.5e300])",
    "instances": "while True: kept = Node(kept)",
    "a list": "kept = []\nwhile True: kept.append(0)",
    "a dict": "kept = {}\nwhile True: kept[str(len(kept))] = 0",
    "a set": "kept = set(range(10**9))",
    "a str": "kept = 'é'\nwhile True: kept += kept",
    "an int": "kept = 3 << 10**7\nwhile True: kept *= 1 << kept.bit_length()",
    "classes": "while True: kept = type('Fresh', (), {'previous': kept})",
    "code": "while True: kept = (kept, eval('lambda: [x for x in range(3)]')); kept[1]()",
    "frames": "def descend(): descend()\ndescend()",
    "generators": "while True: kept = (x for x in [kept])",
    "a match": "import re; re.match('(a|b)*c', 'ab' * 20_000_000)",
    "a syntax tree": "compile('x = [1, 2]\\n' * 3_000_000, '', 'exec')",
}

# Each recurses through a different part of the interpreter's C.
RECURSIONS = """
import ast, json, marshal, pickle, sys
def nest(make, depth=200_000):
    value = None
    for _ in range(depth): value = make(value)
    return value
class Endless:
    def __repr__(self): return repr(self)
    def __getattr__(self, name): return getattr(self, name)
def through_sort(item): sorted([1, 2], key=through_sort)
def through_generator(): yield list(through_generator())
lists, tuples = nest(lambda inner: [inner]), nest(lambda inner: (inner,))
WAYS = '''
repr(Endless())
Endless().missing
through_sort(0)
list(through_generator())
repr(lists)
lists == [lists]
hash(tuples)
json.dumps(lists)
json.loads('[' * 200_000)
pickle.dumps(lists)
marshal.dumps(lists)
isinstance(0, tuples)
repr(nest(lambda inner: {0: inner}))
list(nest(lambda inner: map(abs, inner or [1])))
eval('-' * 200_000 + '1')
eval('a' + '.a' * 200_000)
ast.parse('1' + '+1' * 200_000)
ExceptionGroup('', [nest(lambda e: ExceptionGroup('', [e or OSError()]))]).split(KeyError)
'''
def recurse_in_every_way():
    for source in WAYS.strip().splitlines():
        try:
            eval(source)
            print('no limit to', source)
        except (RecursionError, MemoryError, ValueError):
            pass
    print('survived')
sys.setrecursionlimit(10**7)
"""


def test_with_no_descriptor_left_opening_fails_and_recovers():
    program = """
for attempt in ("open('file', 'w')", "os.pipe()", "os.listdir()", "__import__('colorsys')"):
    try:
        eval(attempt)
    except OSError as error:
        print(error.errno)
print(len(os.urandom(8)))
os.close(held.pop())
import colorsys
"""
    output = output_of(USES_EVERY_DESCRIPTOR + program, preexec_fn=limiting(NOFILE=20))
    assert output.split() == [str(errno.EMFILE)] * 4 + ["8"]


def test_a_native_module_that_could_not_load_its_library_loads_later():
    program = """
try:
    import _sqlite3
except (ImportError, OSError):
    print("refused")
while held: os.close(held.pop())
import sqlite3
print(sqlite3.connect(":memory:").execute("select 1").fetchone())
"""
    assert output_of(USES_EVERY_DESCRIPTOR + program, preexec_fn=limiting(NOFILE=20)) == "refused\n(1,)\n"


@unless_sanitized  # Its check for leaks needs a descriptor.
def test_with_no_descriptor_left_an_error_is_still_shown():
    result = run_program(USES_EVERY_DESCRIPTOR + "1 / 0", preexec_fn=limiting(NOFILE=20))
    assert (result.returncode, result.stderr.splitlines()[-1]) == (1, "ZeroDivisionError: division by zero")


@unless_sanitized
@only_imugi
def test_running_out_of_memory_raises_memory_error_and_the_program_goes_on():
    program = """
        import gc, sys
        class Node:
            def __init__(self, previous): self.previous = previous
        sys.setrecursionlimit(10**9)
        names = {"Node": Node, "kept": None}
        try:
            exec(sys.argv[1], names)
        except MemoryError:
            names.clear()
        gc.collect()
        print(len([str(n) for n in range(100_000)]))
    """
    for name, growth in GROWTHS.items():
        result = run_program(program, growth, preexec_fn=limiting(AS=80 * MEBIBYTE))
        assert (result.returncode, result.stdout, result.stderr[-500:]) == (0, "100000\n", ""), (name, result)


@unless_sanitized
def test_an_uncaught_memory_error_is_shown_and_open_files_are_flushed():
    program = "log = open('log', 'w'); log.write('kept'); kept = None\nwhile True: kept = (kept, [])"
    result = run_program(program, preexec_fn=limiting(AS=80 * MEBIBYTE))
    assert (result.returncode, "MemoryError" in result.stderr) == (1, True), result
    with open("log") as log:
        assert log.read() == "kept"


@unless_sanitized
@only_imugi
def test_start_up_under_any_memory_limit_ends_without_a_crash():
    statuses = {
        size: run_program("import json", preexec_fn=limiting(AS=size * MEBIBYTE // 4)).returncode
        for size in range(48, 120)
    }
    # Under the smallest limits the system's loader fails, and it may crash in doing so.
    least = min(size for size, status in statuses.items() if status in (0, 1))
    assert 0 in statuses.values()
    assert {size: status for size, status in statuses.items() if size > least and status not in (0, 1)} == {}


@unless_sanitized
def test_a_thread_that_cannot_be_started_raises_runtime_error():
    program = """
        import threading
        threading.stack_size(1 << 30)
        try:
            threading.Thread().start()
        except RuntimeError as error:
            print(error)
    """
    assert output_of(program, preexec_fn=limiting(AS=200 * MEBIBYTE)) == "can't start new thread\n"


@only_imugi
def test_a_small_main_stack_still_gives_recursion_error():
    assert output_of(RECURSIONS + "recurse_in_every_way()", preexec_fn=limiting(STACK=MEBIBYTE)) == "survived\n"


@only_imugi
def test_source_too_deep_for_the_smallest_thread_stack_is_refused():
    program = """
        import threading
        def parse():
            try:
                eval("(" * 199 + "1" + ")" * 199)
            except (MemoryError, RecursionError):
                print("refused")
        threading.stack_size(32768)
        threading.Thread(target=parse).start()
    """
    assert output_of(program) == "refused\n"


@only_imugi
def test_the_smallest_thread_stack_still_gives_recursion_error():
    start = "import threading; threading.stack_size(32768); threading.Thread(target=recurse_in_every_way).start()"
    assert output_of(RECURSIONS + start) == "survived\n"
