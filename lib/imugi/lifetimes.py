"""Follows a program's objects from the line that made each to the line at which its memory was freed.

The allocator reports every block; an object becomes the program's own once one of the program's frames holds it.
"""

import dis
import types
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType

import _imugi
from imugi.holders import find_holders, variables_as_roots
from imugi.preview import class_name, is_built_in, size_of
from imugi.running import Listener
from imugi.watching import BY_COLLECTOR, BY_COUNT

_STORES = {dis.opmap[f"STORE_{place}"] for place in ("FAST", "NAME", "GLOBAL", "DEREF")}
_ENTERS_WITH = {dis.opmap["BEFORE_WITH"], dis.opmap["BEFORE_ASYNC_WITH"]}
_MAY_RESIZE = {
    code for name, code in dis.opmap.items() if name.startswith(("CALL", "LIST_", "SET_", "DICT_", "MAP_"))
} | {dis.opmap[name] for name in ("BINARY_OP", "STORE_SUBSCR", "STORE_SLICE")}
_DEFINITIONS = (types.FunctionType, types.ModuleType, types.CodeType, type)


@dataclass
class Life:
    type: str
    made_line: int
    size: int
    name: str = ""  # The first variable that held it.
    is_notable: bool = False  # As opposed to a function, a class, or a built-in value that never had a name.
    freed_line: int | None = None  # Zero if none of the program's was running. None for a survivor.
    cause: str = ""
    held_by: str = ""


class Lifetimes(Listener):
    def __init__(self, report: Callable[[Life], None], includes_all: bool) -> None:
        self._report = report
        self._includes_all = includes_all
        self._living: dict[int, Life] = {}
        self._recent: list[int] = []  # The ids of what the last instruction could have resized.
        self._names: dict[tuple[types.CodeType, int], str] = {}

    def _conclude(self, life: Life) -> None:
        if life.is_notable or self._includes_all:
            self._report(life)

    def _catch_up(self, frame: FrameType | None) -> None:
        """Deals with what the last instruction freed or resized, and moves on to the frame's line."""
        for address, line, is_by_collector in _imugi.take_deaths():
            life = self._living.pop(address)
            life.freed_line, life.cause = line, BY_COLLECTOR if is_by_collector else BY_COUNT
            self._conclude(life)
        for address in self._recent:
            if (value := _imugi.find_claimed(address)) is not None:
                self._living[address].size = max(self._living[address].size, size_of(value))
        self._recent.clear()
        line = frame.f_lineno if frame else 0
        if line is not None:  # Instructions that the compiler added have none.
            _imugi.set_line(line)

    def _see(self, value: object) -> Life | None:
        if birth := _imugi.claim(value):
            kind = type(value)
            line, block_size = birth
            is_notable = not is_built_in(kind) and not issubclass(kind, _DEFINITIONS)
            self._living[id(value)] = Life(
                class_name(kind), line, max(block_size, size_of(value)), is_notable=is_notable
            )
        return self._living.get(id(value))

    def _see_named(self, value: object, name: str) -> None:
        life = self._see(value)
        if life and not issubclass(type(value), _DEFINITIONS):
            life.is_notable = True
            if not life.name and name != "self":  # That would not say which object it is.
                life.name = name

    def _stored_name(self, frame: FrameType) -> str:
        code = frame.f_code
        if (code, frame.f_lasti) not in self._names:
            stores = (instruction for instruction in dis.get_instructions(code) if instruction.opcode in _STORES)
            self._names.update(((code, store.offset), store.argval) for store in stores)
        return self._names[code, frame.f_lasti]

    def enter(self, frame: FrameType) -> None:
        _imugi.start_noting_births()
        self._catch_up(frame)
        if frame.f_code.co_name != "<module>":
            for name, value in _imugi.variables(frame).items():
                if type(name) is str and name.isidentifier():
                    self._see_named(value, name)

    def instruction(self, frame: FrameType, stack: tuple[object, ...]) -> None:
        self._catch_up(frame)
        opcode = frame.f_code.co_code[frame.f_lasti]
        if opcode in _MAY_RESIZE:
            self._recent = [id(value) for value in stack if self._see(value)]
        elif stack:
            self._see(stack[-1])
        if opcode in _STORES or opcode in _ENTERS_WITH:
            self._see_named(stack[-1], self._stored_name(frame) if opcode in _STORES else "")

    def leave(self, frame: FrameType, value: object) -> None:
        self._catch_up(frame)

    def finish(self, variables: dict[str, object]) -> None:
        self._catch_up(None)
        survivors = [value for address in self._living if (value := _imugi.find_claimed(address)) is not None]
        _imugi.stop_noting_births()
        holders = find_holders(survivors, variables_as_roots(variables, "global"))
        for address, held_by in holders.items():
            self._living[address].held_by = held_by
            self._conclude(self._living[address])
        self._living.clear()
