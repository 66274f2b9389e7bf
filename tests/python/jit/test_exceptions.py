"""Exceptions that are so common that compiled code follows them through frames and handlers."""

import sys
import traceback

from support import only_debug, only_imugi, output_of, raises, run_python

HOT = 30_000
SOURCE = """
class Refusal(ValueError):
    def __init__(self, thing):
        super().__init__("refused")
        self.thing = thing
class Manager:
    def __init__(self, log): self.log = log
    def __enter__(self): return self
    def __exit__(self, kind, error, traceback): self.log[:] = [kind, traceback and traceback.tb_lineno]
def refuse(thing):
    if thing: raise Refusal(thing)
def guarded(thing, log):
    with Manager(log):
        refuse(thing)
def caught(thing, log):
    try:
        guarded(thing, log)
    except Refusal as error:
        return error
def translated(table, key):
    try:
        return table[key]
    except KeyError as error:
        raise Refusal(key) from error
def warm_up():
    for i in range(%d):
        caught(i & 1, [])
        try:
            translated({0: 0}, i & 1)
        except Refusal:
            pass
"""


def warmed():
    scope = {}
    exec(SOURCE % HOT, scope)
    scope["warm_up"]()
    return scope


@only_imugi
def test_a_common_exception_stops_leaving_compiled_code():
    program = SOURCE % HOT + "import _imugi\nfor _ in range(4): warm_up()\n_imugi.log_jit(log := [])\nwarm_up()\n"
    program += "print([entry for entry in log if entry[0] == 'left'], _imugi.compilations(warm_up.__code__) > 1)"
    assert run_python("-X", "jit=on", "-c", program).stdout == "[] True\n"


def test_the_traceback_has_every_frame_and_its_line():
    log = []
    error = warmed()["caught"]("this", log)
    places = [(frame.f_code.co_name, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    assert places == [("caught", 17), ("guarded", 14), ("refuse", 11)]
    assert (log, error.args, error.thing) == ([type(error), 14], ("refused",), "this")


def test_a_frame_that_has_been_left_keeps_its_variables_and_the_line_that_raised():
    frame = warmed()["caught"]("this", []).__traceback__.tb_next.tb_frame
    assert (frame.f_lineno, frame.f_locals["thing"]) == (14, "this")


def test_an_exception_raised_in_a_handler_is_chained_and_nothing_stays_handled():
    scope = warmed()
    try:
        scope["translated"]({}, "key")
    except ValueError as error:
        assert error.__cause__ is error.__context__ and error.__cause__.args == ("key",)
    assert sys.exception() is None


def test_the_exception_that_was_being_handled_before_comes_back():
    scope = warmed()
    try:
        raise OSError
    except OSError as outer:
        assert scope["caught"](1, []).__context__ is outer
        assert sys.exception() is outer


def test_another_exception_passes_the_compiled_handler_by():
    class Truthless:
        def __bool__(self):
            raise OSError("no truth")

    log = []
    with raises(OSError, "no truth"):
        warmed()["caught"](Truthless(), log)
    assert log == [OSError, 14]


def test_a_manager_that_starts_to_swallow_is_obeyed():
    scope = warmed()
    scope["Manager"].__exit__ = lambda *details: True
    assert scope["caught"](1, []) is None


def test_a_global_operand_that_the_raising_method_deletes_is_finalised():
    source = """
class Operand:
    def __del__(self): log.append("finalised")
    def __add__(self, turn):
        del self
        if turn == count - 1: del globals()["ONLY_HOLDER"]
        %s
        raise ValueError
ONLY_HOLDER = Operand()
def add_often():
    for i in range(count):
        try:
            ONLY_HOLDER + i
        except ValueError:
            pass
    return log[:]
"""
    too_long_to_inline = "abs(turn); " * 40
    scope = {"log": [], "count": HOT}
    exec(source % too_long_to_inline, scope)
    assert scope["add_often"]() == ["finalised"]


def test_a_profiler_that_is_set_in_mid_unwinding_sees_the_frame_return():
    events = []

    class Switch:
        def __init__(self, is_on):
            self.is_on = is_on

        def __del__(self):
            if self.is_on:
                sys.setprofile(lambda frame, event, _: events.append((frame.f_code.co_name, event)))

    def fail():
        raise ValueError

    def unwound(is_last):
        return [Switch(is_last), fail()]

    try:
        for i in range(HOT):
            try:
                unwound(i == HOT - 1)
            except ValueError:
                pass
    finally:
        sys.setprofile(None)
    assert ("unwound", "return") in events


@only_debug
def test_an_exception_that_memory_runs_out_for_is_finalised_from_the_frame_that_made_it():
    program = """
        import _stress, functools, sys
        callers = set()
        class Noisy(Exception):
            def __del__(self):
                try: callers.add(sys._getframe(1).f_code.co_name)
                except MemoryError: pass
        def make(first, second):
            try: Noisy(first, second)
            except MemoryError: pass
        for i in range(30_000): make(i, callers)
        for _ in range(8): _stress.starve(functools.partial(make, [1], [2]))
        print(callers)
    """
    assert output_of(program) == "{'make'}\n"


def test_a_dict_with_constant_keys_can_grow_and_shrink():
    def make(value):
        return {"a": value, 2: None, "c": value}

    for _ in range(HOT):
        made = make(1.5)
    del made[2]
    made.update(dict.fromkeys("xyz"))
    assert list(made.items()) == [("a", 1.5), ("c", 1.5), ("x", None), ("y", None), ("z", None)]
