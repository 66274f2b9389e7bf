"""Turns a run into steps: one for each bytecode instruction, with the stack around it and what it changed.

An instruction's effect is known only at the next event, so the latest step stays pending until then.
"""

import dis
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import _imugi
from imugi.preview import class_name, preview
from imugi.running import Cut, Listener
from imugi.source import Span
from imugi.stages import Compilation, describe_argument

_SUPPLIED_GLOBALS = {
    "__name__",
    "__doc__",
    "__package__",
    "__loader__",
    "__spec__",
    "__file__",
    "__cached__",
    "__builtins__",
    "__annotations__",
}
_LEAVING = {"RETURN_VALUE": "returns", "RETURN_CONST": "returns", "YIELD_VALUE": "yields"}

type Changes = dict[str, str | None]  # None for a variable that has been deleted.


@dataclass
class Step:
    function: str
    depth: int  # How many of the program's frames are below this one.
    instruction: tuple[int, int]  # As a Row's. The index is -1 for code that the program made as it ran.
    span: Span | None
    name: str
    argument: str
    before: list[str]
    after: list[str] | None = None  # None if control left the frame before the instruction was complete.
    variables: Changes = field(default_factory=dict)
    globals: Changes = field(default_factory=dict)
    note: str = ""


def _previews(variables: dict[Any, object]) -> dict[str, str]:
    return {
        name: preview(value) for name, value in variables.items() if type(name) is str and name not in _SUPPLIED_GLOBALS
    }


def _changes(old: dict[str, str], new: dict[str, str]) -> Changes:
    changed: Changes = {name: text for name, text in new.items() if old.get(name) != text}
    return changed | dict.fromkeys(name for name in old if name not in new)


class Stepper(Listener):
    def __init__(self, compilation: Compilation, report: Callable[[Step], None], limit: int | None) -> None:
        self._compilation = compilation
        self._report = report
        self._remaining = limit
        self._indexes = {id(code): index for index, code in enumerate(compilation.codes)}
        self._instructions: dict[CodeType, dict[int, dis.Instruction]] = {}
        self._globals: dict[str, str] = {}
        # By the id of each running frame: its depth, and its variables as last seen.
        self._frames: dict[int, tuple[int, dict[str, str]]] = {}
        self._pending: tuple[int, Step] | None = None

    def _begin(self, frame: FrameType, stack: list[str]) -> None:
        if self._remaining is not None:
            if self._remaining == 0:
                raise Cut
            self._remaining -= 1
        code = frame.f_code
        if code not in self._instructions:
            self._instructions[code] = {instruction.offset: instruction for instruction in dis.get_instructions(code)}
        instruction = self._instructions[code][frame.f_lasti]
        step = Step(
            code.co_qualname,
            self._frames[id(frame)][0],
            (self._indexes.get(id(code), -1), instruction.offset),
            self._compilation.instruction_span(instruction),
            instruction.opname,
            describe_argument(code, instruction),
            stack,
        )
        self._pending = id(frame), step

    def _note_changes(self, frame: FrameType, step: Step) -> None:
        depth, old = self._frames[id(frame)]
        current_globals = _previews(dict.copy(frame.f_globals))
        variables = _previews(_imugi.variables(frame))
        if frame.f_code.co_name == "<module>":  # All that is left is the variables of comprehensions.
            variables = {name: text for name, text in variables.items() if current_globals.get(name) != text}
        step.variables = _changes(old, variables)
        step.globals = _changes(self._globals, current_globals)
        self._frames[id(frame)] = depth, variables
        self._globals = current_globals

    def _complete(self, frame: FrameType, after: list[str] | None, note: str = "") -> None:
        if not self._pending:
            return
        (owner, step), self._pending = self._pending, None
        step.note = step.note or note
        if owner == id(frame):
            self._note_changes(frame, step)
            step.after = after
            if step.name == "RESUME":
                step.before = after or []
        self._report(step)

    def enter(self, frame: FrameType) -> None:
        self._complete(frame, None, f"enters {frame.f_code.co_qualname}")
        caller = frame.f_back
        while caller and id(caller) not in self._frames:
            caller = caller.f_back
        self._frames[id(frame)] = (self._frames[id(caller)][0] + 1 if caller else 0), {}
        if frame.f_code.co_code[frame.f_lasti] == dis.opmap["RESUME"]:  # Not so if an exception is thrown in.
            self._begin(frame, [])

    def instruction(self, frame: FrameType, stack: tuple[object, ...]) -> None:
        previews = [preview(value) for value in stack]
        self._complete(frame, previews)
        self._begin(frame, previews)

    def exception(self, frame: FrameType, error: BaseException) -> None:
        if self._pending and self._pending[0] == id(frame):
            self._pending[1].note = f"raises {class_name(type(error))}"

    def leave(self, frame: FrameType, value: object) -> None:
        step = self._pending[1] if self._pending else None
        if step and step.name in _LEAVING:
            after = step.before if step.name == "RETURN_CONST" else step.before[:-1]
            self._complete(frame, after, f"{_LEAVING[step.name]} {preview(value)}")
        else:
            self._complete(frame, None)
        del self._frames[id(frame)]

    def finish(self, variables: dict[str, object]) -> None:
        if self._pending:
            self._report(self._pending[1])
        self._pending = None
