"""Compiled code must be indistinguishable from the interpreter, however its assumptions break."""

import sys
import textwrap
import threading

from support import only_imugi, raises, run_python

HOT = 10_000


@only_imugi
def test_a_hot_loop_is_compiled_unless_the_jit_is_off():
    program = "import _imugi\ndef f():\n for i in range(9999): pass\nf()\nprint(_imugi.compilations(f.__code__) > 0)"
    with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
        is_supported = "bmi2" in file.read()
    assert run_python("-X", "jit=on", "-c", program).stdout == f"{is_supported}\n"
    assert run_python("-X", "jit=off", "-c", program).stdout == "False\n"


@only_imugi
def test_an_unknown_mode_is_refused():
    result = run_python("-X", "jit=fast", "-c", "pass")
    assert result.returncode == 1
    assert "must be off, on, eager or restless" in result.stderr


@only_imugi
def test_the_graph_keeps_intermediate_floats_unboxed():
    program = """
import _imugi
def blend(a, b): return a * a + b * b - a * b
_imugi.log_jit(log := [])
list(map(blend, [1.5] * 9, [2.5] * 9))
print(*(entry[4] for entry in log if entry[:2] == ("compiled", blend.__code__)))
"""
    graph = run_python("-X", "jit=eager", "-c", program).stdout
    assert (graph.count("FLOAT_MULTIPLY"), graph.count("= BOX"), graph.count("= UNBOX")) == (3, 1, 2)


def test_a_sum_that_outgrows_a_word_stays_exact():
    total = 2**62 - HOT
    for _ in range(2 * HOT):
        total += 1
    assert total == 2**62 + HOT


def test_a_float_that_turns_to_nan_compares_false():
    def is_less(a, b):
        return 1 if a - b < 0.0 else 2 if a - b >= 0.0 else 3

    assert [is_less(1.0, 2.0) + is_less(2.0, 1.0) for _ in range(HOT)][-1] == 3
    assert is_less(float("inf"), float("inf")) == 3


def test_a_callee_sees_its_hot_callers_variables_and_line():
    def peek(i):
        if i == HOT - 1:
            caller = sys._getframe(1)
            return caller.f_locals["half"], caller.f_lineno - caller.f_code.co_firstlineno

    def loop():
        for i in range(HOT):
            half = i * 0.5  # noqa: F841
            seen = peek(i)
        return seen

    assert loop() == ((HOT - 1) / 2, 3)


def test_a_borrowed_operand_survives_the_call_that_replaces_it():
    class Box:
        def swap(self):
            self.items = [len(self.items)] * 2
            return [0]

    box = Box()
    box.items = [7]
    assert [box.items + box.swap() for _ in range(HOT)][-1] == [2, 2, 0]


def test_a_finaliser_that_changes_a_class_is_noticed_at_once():
    class Meter:
        level = 1

    class Saboteur:
        def __del__(self):
            Meter.level = property(lambda self: 100)

    meter, total, held = Meter(), 0, [Saboteur()]
    for i in range(HOT):
        before = meter.level
        held[0] = held[0] if i < HOT - 1 else None
        total = before + meter.level
    assert total == 101


def test_tracing_begun_by_a_callee_reaches_a_hot_loop():
    lines = []

    def tracer(frame, event, argument):
        lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return tracer

    def maybe_trace(i):
        if i == HOT - 1:
            sys._getframe(1).f_trace = tracer
            sys.settrace(lambda *event: None)

    def loop():
        for i in range(HOT):
            maybe_trace(i)
            i += 1

    loop()
    sys.settrace(None)
    assert lines == [3, 1, 1]


def test_hot_recursion_stops_at_the_limit():
    def depth(n):
        try:
            return depth(n + 1)
        except RecursionError:
            return n

    assert len({depth(0) for _ in range(30)}) == 1


def test_a_hot_call_with_wrong_arguments_raises():
    def target(a, b=1):
        return a + b

    with raises(TypeError):
        for function in [target] * HOT + [lambda: None]:
            function(1)


def test_a_hot_loop_lets_another_thread_run():
    flags = []
    thread = threading.Timer(0.02, flags.append, [True])
    thread.start()
    while not flags:
        pass
    thread.join()
    assert flags == [True]


def test_a_function_may_be_freed_as_its_compiled_code_returns():
    def make():
        namespace = {}
        exec("def f(n):\n for i in range(n): pass\n return n", namespace)
        return namespace.pop("f")

    assert [make()(HOT) for _ in range(20)] == [HOT] * 20


def test_an_inlined_generator_cannot_resume_itself():
    def inner():
        while True:
            try:
                yield 1
            except KeyError:
                yield 2

    def outer(source):
        while True:
            for _ in source[0]:
                break
            yield 1

    source = [inner()]
    generator = outer(source)
    sources, turns = [source[0]] * 3 * HOT + [generator], 0
    with raises(ValueError, "generator already executing"):
        for _ in generator:
            source[0] = sources[turns]
            turns += 1


def test_a_hot_loop_over_any_iterator_tells_its_end_from_an_error():
    class Countdown:
        def __init__(self, ending):
            self.left, self.ending = 3, ending

        def __iter__(self):
            return self

        def __next__(self):
            self.left -= 1
            if self.left < 0:
                raise self.ending
            return self.left

    def total(items):
        result = 0
        for item in items:
            result += item
        return result

    assert {total(Countdown(StopIteration)) + total({4, 5}) for _ in range(HOT)} == {12}
    with raises(KeyError):
        total(Countdown(KeyError))


def eager_output(source):
    result = run_python("-X", "jit=eager", "-c", textwrap.dedent(source))
    assert result.returncode == 0, result.stderr[:200]
    return result.stdout


def test_a_variable_that_a_loop_first_binds_is_still_bound_after_it():
    program = """
        def last_range(start, stop):
            for i in range(start, stop):
                items = (item for item in "ab")
                numbers = range(4)
            return numbers
        print({last_range(0, 16) for _ in range(20)})
    """
    assert eager_output(program) == "{range(0, 4)}\n"


def test_a_variable_that_may_be_unbound_passes_through_an_inner_loop():
    program = """
        def last_of_while(count):
            i = 0
            while (i := i + 1) < count:
                pair = i & 3, 1
                if i: continue
                str(i)
            return pair
        print({last_of_while(16) for _ in range(20)})
    """
    assert eager_output(program) == "{(3, 1)}\n"


def test_a_value_guessed_to_be_a_float_may_go_on_to_where_ints_are_added():
    program = """
        def total(x, m, n):
            return max(x, n), m + (n - 1)
        print(set(map(total, [1.25] * 20, [5] * 20, [2] * 20)))
    """
    assert eager_output(program) == "{(2, 6)}\n"


def test_a_large_int_that_is_also_an_operand_survives_leaving():
    def churn(count):
        state = kept = 1
        for i in range(count):
            state += 5
            if i == count - 1:
                return state - kept, [state + n for n in range(9)][0] - kept
            state = (state * 0x9E3779B97F4A7C15 | 2**63) & 2**64 - 1
            kept = state

    assert churn(3 * HOT) == (5, 5)


def test_one_object_may_pass_sites_that_have_seen_different_classes():
    program = """
        class Wide:
            def __init__(self):
                for n in range(25): setattr(self, f"a{n}", n)
                self.x = 1
        class Narrow:
            def __init__(self): self.x = 2
            def __call__(self): return self.x
        def both(thing, flag):
            first = thing.x
            return thing() if flag else first
        narrow = Narrow()
        for thing, flag in [(narrow, 1)] * 2 + [(Wide(), 0)] * 200:
            total = sum(map(both, [thing], [flag]))
        print(total)
    """
    assert eager_output(program) == "1\n"


def test_an_instance_in_an_attribute_may_be_added_to_in_place():
    # The choice of a path looks at the instructions that follow. If it looks after the compiler's copy instead, it
    # takes a class's address for an operation, which a sanitizer reports. Hence classes at many addresses.
    program = """
        source = '''
        class Sum:
            total = 0
            def __add__(self, other):
                self.total += other
                return self
        def add_up(holder):
            for i in range(50):
                holder.sum += i
            return holder.sum.total
        holder = Sum()
        holder.sum = Sum()
        '''
        scopes = [{} for _ in range(20)]
        for scope in scopes:
            exec(source, scope)
        print({scope["add_up"](scope["holder"]) for scope in scopes})
    """
    assert eager_output(program) == "{1225}\n"


def test_each_of_a_thousand_globals_is_seen_to_change():
    names = {f"v{i}": 1 for i in range(1000)}
    for first in range(0, 1000, 50):
        exec(f"def f{first}(): return {' + '.join(f'v{i}' for i in range(first, first + 50))}", names)
    functions = [names[f"f{first}"] for first in range(0, 1000, 50)]
    assert sum(function() for function in functions for _ in range(HOT)) == 1000 * HOT
    for i in range(999, -1, -1):
        names[f"v{i}"] = 0
        assert sum(function() for function in functions) == i
