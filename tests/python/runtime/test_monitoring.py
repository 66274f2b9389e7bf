import cProfile
import pstats
import sys
import tracemalloc
from contextlib import contextmanager

from support import output_of, raises

monitoring, events = sys.monitoring, sys.monitoring.events
TOOL = 4


@contextmanager
def watching(function, event, callback, wanted=None):
    monitoring.use_tool_id(TOOL, "test")
    monitoring.register_callback(TOOL, event, callback)
    monitoring.set_local_events(TOOL, function.__code__, wanted or event)
    try:
        yield
    finally:
        monitoring.set_local_events(TOOL, function.__code__, 0)
        monitoring.register_callback(TOOL, event, None)
        monitoring.free_tool_id(TOOL)
        monitoring.restart_events()


def count_to(limit):
    total = 0
    for number in range(limit):
        total += number
    return total


def test_a_disabled_line_stays_quiet_until_events_are_restarted():
    lines = []

    def on_line(code, line):
        lines.append(line - code.co_firstlineno)
        return monitoring.DISABLE

    with watching(count_to, events.LINE, on_line):
        count_to(50)
        first = sorted(set(lines))
        lines.clear()
        count_to(50)
        assert lines == []
        monitoring.restart_events()
        count_to(50)
    assert first == sorted(set(lines)) == [1, 2, 3, 4]


def test_code_with_every_event_disabled_is_heard_again_when_more_is_wanted():
    heard = []

    def on_event(code, *details):
        heard.append(details[-1])
        return monitoring.DISABLE

    with watching(count_to, events.PY_START, on_event):
        assert [count_to(3) for _ in range(5)] == [3] * 5
        assert heard == [0]
        monitoring.register_callback(TOOL, events.PY_RETURN, on_event)
        monitoring.set_local_events(TOOL, count_to.__code__, events.PY_START | events.PY_RETURN)
        assert [count_to(4) for _ in range(5)] == [6] * 5
        monitoring.register_callback(TOOL, events.PY_RETURN, None)
        assert heard == [0, 6]
        sys.setprofile(lambda frame, event, argument: frame.f_code is count_to.__code__ and heard.append(event))
        count_to(1)
        sys.setprofile(None)
    assert heard == [0, 6, "call", "return"]


def test_a_disabled_local_event_is_heard_again_once_it_is_dropped_and_asked_for_anew():
    starts = []
    with watching(count_to, events.PY_START, lambda code, offset: starts.append(offset) or monitoring.DISABLE):
        counts = []
        for wanted in events.PY_START, events.PY_START | events.LINE, events.LINE, events.PY_START:
            monitoring.set_local_events(TOOL, count_to.__code__, wanted)
            count_to(1)
            count_to(1)
            counts.append(len(starts))
    assert counts == [1, 1, 1, 2]


def test_a_line_that_is_first_reached_late_is_heard_among_disabled_ones():
    def choose(number):
        if number == 70:
            return "rare"
        return "usual"

    lines = []
    with watching(
        choose, events.LINE, lambda code, line: lines.append(line - code.co_firstlineno) or monitoring.DISABLE
    ):
        for number in range(100):
            choose(number)
    assert lines == [1, 3, 2]


def test_a_tool_that_wants_nothing_else_hears_a_generator_end():
    def produce():
        yield 1
        return "done"

    def consume():
        for _ in produce():
            pass

    values = []
    with watching(consume, events.STOP_ITERATION, lambda code, offset, stop: values.append(stop.value)):
        for _ in range(100):
            consume()
    assert set(values) == {"done"}


def visit_lines(visited, number=None):
    visited.append(1)
    for number in range(1):
        visited.append(3 + number)
    visited.append(4)
    visited.append(5)


def jump_at_first(event):
    """The lines that run when a tool tries to jump to the last, and then its refusal if there is one."""
    visited, refusals, targets = [], [], [visit_lines.__code__.co_firstlineno + 5]

    def on_event(*details):
        try:
            if targets:
                sys._getframe(1).f_lineno = targets.pop()
        except ValueError as error:
            refusals.append(str(error))

    with watching(visit_lines, event, on_event):
        visit_lines(visited)
    return visited + refusals


def test_a_tool_can_jump_from_a_line_a_branch_or_a_jump():
    assert jump_at_first(events.LINE) == [5]
    assert jump_at_first(events.BRANCH) == [1, 5]
    assert jump_at_first(events.JUMP) == [1, 3, 5]


def test_a_tool_is_told_why_it_cannot_jump_from_other_events():
    assert jump_at_first(events.PY_START) == [1, 3, 4, 5, "can't jump from the 'call' trace event of a new frame"]
    assert jump_at_first(events.CALL) == [1, 3, 4, 5, "can't jump during a call"]
    assert jump_at_first(events.PY_RETURN) == [1, 3, 4, 5, "can only jump from a 'line' trace event"]


def test_a_tool_hears_of_a_line_once_though_a_loop_turns_within_it():
    def squares():
        return [number * number for number in range(5)]

    lines = []
    with watching(squares, events.LINE, lambda code, line: lines.append(line - code.co_firstlineno)):
        squares()
    assert lines == [1]


def test_a_profile_function_sees_a_native_call_end_on_its_own_line():
    def measure():
        return (
            len(""),
            None,
        )

    def on_event(frame, event, argument):
        if argument is len:
            heard.append((event, frame.f_lineno - measure.__code__.co_firstlineno))

    heard = []
    sys.setprofile(on_event)
    measure()
    sys.setprofile(None)
    assert heard == [("c_call", 2), ("c_return", 2)]


def test_a_loop_branches_once_for_each_item_and_once_to_leave():
    targets = []
    with watching(count_to, events.BRANCH, lambda code, origin, target: targets.append(target)):
        count_to(3)
    assert targets[0] == targets[1] == targets[2] < targets[3]
    assert len(targets) == 4


def test_the_end_of_a_native_call_names_the_callee_and_its_first_argument():
    seen = []
    with watching(count_to, events.C_RETURN, lambda code, offset, *call: seen.append(call), events.CALL):
        count_to(2)
    assert seen == [(range, 2)]


def test_an_error_in_a_callback_is_raised_in_the_watched_code():
    with watching(count_to, events.PY_RETURN, lambda code, offset, value: 1 / 0), raises(ZeroDivisionError):
        count_to(1)


def test_the_profiler_tells_recursive_calls_from_first_ones():
    def descend(depth):
        return len("") if depth == 0 else descend(depth - 1)

    with cProfile.Profile() as profile:
        descend(3)
    counts = {name: row[:2] for (_, _, name), row in pstats.Stats(profile).stats.items()}
    assert counts["descend"] == (1, 4)
    assert counts["<built-in method builtins.len>"] == (1, 1)


def test_traced_memory_follows_an_object_from_its_line_to_its_end():
    tracemalloc.start()
    try:
        before = tracemalloc.get_traced_memory()[0]
        block, line = bytes(1_000_000), sys._getframe().f_lineno
        assert tracemalloc.get_object_traceback(block)[0].lineno == line
        del block
        after, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert after < before + 100_000 < before + 1_000_000 <= peak


def test_a_block_that_cannot_grow_stays_traced():
    tracemalloc.start()
    try:
        block = bytearray(1_000_000)
        with raises(MemoryError):
            block *= 2**40
        held = tracemalloc.get_traced_memory()[0]
        del block
        assert held - tracemalloc.get_traced_memory()[0] > 900_000
    finally:
        tracemalloc.stop()


def test_the_stack_is_dropped_before_an_exception_is_reported_as_handled():
    program = """
        import sys
        class Operand:
            def __del__(self): print("dropped")
        def catch():
            try:
                [Operand(), 1 / 0]
            except ZeroDivisionError:
                print("caught")
        handled = sys.monitoring.events.EXCEPTION_HANDLED
        sys.monitoring.use_tool_id(2, "order")
        sys.monitoring.register_callback(2, handled, lambda *_: print("reported"))
        sys.monitoring.set_events(2, handled)
        catch()
    """
    assert output_of(program).split() == ["dropped", "reported", "caught"]
