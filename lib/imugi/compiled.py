"""What the JIT did during a run: its graphs and machine code as rows, and why it had to leave that code."""

import dis
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import _imugi
from imugi.disassembly import Disassembler, Unavailable, name_addresses
from imugi.running import Listener
from imugi.source import Span
from imugi.stages import Compilation, Row

JIT_STAGES = ("graph", "machine")

# A code object, and the index of a unit of its bytecode.
type Place = tuple[CodeType, int] | None

_REASONS = {
    "unexplored": "this had never run when the code was compiled",
    "unboxable": "a float was too large, too small or NaN, and needed memory of its own",
    "raised": "it raised an exception",
    "finalizer": "freeing an object ran other code, such as a __del__ or an extension's",
}
# What a wrong guess means, by how the name of the instruction starts.
_SURPRISES = {
    ("BINARY", "UNARY"): "an operand had another type, a number outgrew its range, or a divisor was not positive",
    ("COMPARE", "BRANCH_COMPARE"): "a comparison met another type",
    ("CONTAINS", "BRANCH_CONTAINS"): "`in` met another type of container or key",
    ("BRANCH_TRUTH", "NOT"): "a condition had another type",
    (
        "LOAD_ATTRIBUTE",
        "LOAD_METHOD",
        "LOAD_SUPER",
        "STORE_ATTRIBUTE",
    ): "an object had another class or other attributes",
    (
        "GET_ITEM",
        "SET_ITEM",
        "GET_SLICE",
    ): "an index was negative or out of range, or a container or item had another type",
    ("GET_ITER", "FOR_ITER"): "a loop met another kind of sequence",
    ("CALL",): "a call met another function, or another kind of argument",
    ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "STORE_NAME"): "a global was added or removed, or had another type",
    ("UNPACK",): "another kind of sequence was unpacked",
    ("RETURN",): "an inlined function's frame had been looked at, or it returned another kind of value",
}
_SPOILT = "a global, class or function that it took for constant was changed"
_REFUSED = "it is too large, or has been compiled too often, so it stays in the interpreter"


class Compiled(NamedTuple):
    """An entry of the log; see src/jit/jit.h."""

    code: CodeType
    loop_line: int | None
    inlined: list[CodeType]
    graph: str
    address: int
    machine: bytes
    graph_places: list[Place]
    landmarks: list[tuple[int, Place]]

    @property
    def title(self) -> str:
        return self.code.co_qualname + (f", from its loop on line {self.loop_line}" if self.loop_line else "")


@dataclass
class Summary:
    """All the compilations of a function for one way into it. The size and what is inlined are the last one's."""

    file: str
    line: int
    function: str
    is_loop: bool
    count: int
    size: int
    inlined: list[str]


@dataclass(frozen=True)
class Setback:
    file: str
    line: int
    function: str
    reason: str


def _reason(kind: str, instruction: str) -> str:
    surprises = (reason for starts, reason in _SURPRISES.items() if instruction.startswith(starts))
    return _REASONS.get(kind) or next(surprises, "a value was not of the kind seen before")


@dataclass
class Recorder(Listener):
    """Keeps the JIT's log, from `start` until the program is over."""

    needs_tracing = False

    compilation: Compilation
    includes_all: bool = False  # Code from other files.
    log: list[Any] = field(default_factory=list)

    def start(self, is_eager: bool) -> None:
        if not _imugi.log_jit(self.log):
            raise Unavailable("the JIT is off: see -X jit and IMUGI_JIT; it needs an x86-64 processor with BMI2")
        if is_eager:
            _imugi.hasten_jit()

    def finish(self, variables: dict[str, object]) -> None:
        _imugi.log_jit(None)

    def _is_wanted(self, code: CodeType) -> bool:
        if self.includes_all:
            return os.path.dirname(code.co_filename) != os.path.dirname(__file__)
        return code.co_filename == self.compilation.source.path

    def _histories(self) -> list[list[Compiled]]:
        histories: dict[tuple[int, int | None], list[Compiled]] = {}
        for kind, code, *rest in self.log:
            if kind == "compiled" and self._is_wanted(code):
                compiled = Compiled(code, *rest)
                histories.setdefault((id(code), compiled.loop_line), []).append(compiled)
        return sorted(histories.values(), key=lambda history: _position(history[0]))

    def summaries(self) -> Iterator[Summary]:
        for history in self._histories():
            last = history[-1]
            inlined = list(dict.fromkeys(code.co_qualname for code in last.inlined))
            is_loop = last.loop_line is not None
            yield Summary(*_position(last), last.code.co_qualname, is_loop, len(history), len(last.machine), inlined)

    def setbacks(self) -> list[tuple[Setback, int]]:
        """Each with how often it happened."""
        counts: Counter[Setback] = Counter()
        for kind, code, *rest in self.log:
            if kind == "compiled" or not self._is_wanted(code):
                continue
            line, reason = code.co_firstlineno, _SPOILT if kind == "spoilt" else _REFUSED
            if kind == "left":
                code, line, reason = rest[0], rest[1], _reason(*rest[2:])
            counts[Setback(code.co_filename, line, code.co_qualname, reason)] += 1
        return sorted(counts.items(), key=lambda item: (item[0].file, item[0].line))

    def graph(self) -> Iterator[Row]:
        span_of = self._span_finder()
        for *_, compiled in self._histories():
            for line, place in zip(compiled.graph.splitlines(), compiled.graph_places, strict=False):
                if place is None:
                    yield Row(line, "", None, group=compiled.title)
                    continue
                number, _, node = line.partition(" = ") if line.split()[0].isdecimal() else ("", "", line)
                name, _, operands = node.strip().partition(" ")
                lead = f"%{number.strip()} =" if number else ""
                yield Row(name, name_addresses(operands.strip()), span_of(place), lead=lead, group=compiled.title)

    def machine(self, disassemble: Disassembler) -> Iterator[Row]:
        span_of = self._span_finder()
        for *_, compiled in self._histories():
            places = dict(compiled.landmarks)
            own = range(compiled.address, compiled.address + len(compiled.machine))
            place = None
            for offset, mnemonic, operands in disassemble(compiled.machine, compiled.address):
                place = places.get(offset, place)
                detail = name_addresses(operands, own)
                yield Row(mnemonic, detail, span_of(place), lead=f"@{offset}", group=compiled.title)

    def _span_finder(self) -> Callable[[Place], Span | None]:
        @cache
        def positions(code: CodeType) -> Sequence[tuple[int | None, ...]]:
            return list(code.co_positions())

        def span_of(place: Place) -> Span | None:
            if place is None or place[0].co_filename != self.compilation.source.path:
                return None
            return self.compilation.span_of(dis.Positions(*positions(place[0])[place[1]]))

        return span_of


def _position(compiled: Compiled) -> tuple[str, int]:
    return compiled.code.co_filename, compiled.loop_line or compiled.code.co_firstlineno
