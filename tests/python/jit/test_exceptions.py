"""Exceptions that are so common that compiled code follows them through frames and handlers."""

import sys
import traceback

from support import only_imugi, raises, run_python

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


def test_a_dict_with_constant_keys_can_grow_and_shrink():
    def make(value):
        return {"a": value, 2: None, "c": value}

    for _ in range(HOT):
        made = make(1.5)
    del made[2]
    made.update(dict.fromkeys("xyz"))
    assert list(made.items()) == [("a", 1.5), ("c", 1.5), ("x", None), ("y", None), ("z", None)]
