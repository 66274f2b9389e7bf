"""What the code that Cython and mypyc generate counts on, beyond the documented interface."""

import array
import sys

from building import load

from support import runs_once

caller = load("caller")


@runs_once("the class has no tp_dealloc of its own, so its instance never releases it")
def test_a_class_takes_attributes_before_it_is_ready():
    assert caller.assemble_class("Made")().early == "Made"


def test_the_thread_shows_the_hooks_of_asynchronous_generators():
    sys.set_asyncgen_hooks(print, repr)
    try:
        assert caller.read_generator_hooks() == (print, repr)
    finally:
        sys.set_asyncgen_hooks(None, None)


def test_code_with_no_instructions_can_have_a_frame():
    for bytecode in (b"", bytes(4), bytes(40)):
        assert caller.make_blank_frame(bytecode, "blank", {}).f_code.co_name == "blank"


def test_a_python_profiler_hears_of_an_extensions_frames():
    frame = caller.make_blank_frame(b"", "blank", {})
    heard = []
    assert not caller.report_call(frame)
    sys.setprofile(lambda frame, event, argument: heard.append((frame.f_code.co_name, event)))
    try:
        caller.report_call(frame)
    finally:
        sys.setprofile(None)
    assert ("blank", "call") in heard


def test_an_array_shows_its_items_and_their_type():
    numbers = array.array("d", [0.5, 2])
    assert caller.read_array(numbers) == ("d", numbers.tobytes())
