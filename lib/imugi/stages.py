"""The stages of compilation as rows, each from the real tokenizer, parser, compiler or translator."""

import ast
import dis
import io
import tokenize
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType

import _imugi
from imugi.preview import preview
from imugi.scopes import explain_names
from imugi.source import Source, Span

# What refusing a program can raise. The last three are for nesting that is too deep and text that is too long.
REFUSALS = (SyntaxError, tokenize.TokenError, UnicodeError, RecursionError, MemoryError, OverflowError)
_CODE_UNIT = 2


@dataclass
class Row:
    name: str  # The kind of token, node, name or instruction.
    detail: str
    span: Span | None
    lead: str = ""  # What comes before the name: a position, a field or an offset.
    group: str = ""  # The scope or code object.
    depth: int = 0
    warning: str = ""
    instruction: tuple[int, int] | None = None  # The index of a code object, and an offset in its bytecode.


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_code(constant)


def describe_argument(code: CodeType, instruction: dis.Instruction) -> str:
    """As `dis` shows it, but briefly for a constant."""
    if instruction.arg is None:
        return ""
    meaning = preview(code.co_consts[instruction.arg]) if instruction.opcode in dis.hasconst else instruction.argrepr
    return f"{instruction.arg} ({meaning})" if meaning else str(instruction.arg)


def _is_subtree(value: object) -> bool:
    """Operators and contexts are nodes too, but read better as details of their parent."""
    return isinstance(value, ast.AST) and bool(value._fields or value._attributes)


def _node_detail(node: ast.AST) -> str:
    def describe(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(describe, value))}]"
        return type(value).__name__ if isinstance(value, ast.AST) else preview(value)

    details = []
    for name, value in ast.iter_fields(node):
        items = value if isinstance(value, list) else [value]
        is_constant = name == "value" and isinstance(node, ast.Constant | ast.MatchSingleton)
        if is_constant or any(item is not None and not _is_subtree(item) for item in items):
            details.append(f"{name}={describe(value)}")
    return " ".join(details)


def _subtrees(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            yield from ((f"{name}[{index}]", item) for index, item in enumerate(value) if _is_subtree(item))
        elif _is_subtree(value):
            yield name, value


class Compilation:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def codes(self) -> list[CodeType]:
        """The module's code and then all that is nested in it."""
        return list(_all_code(compile(self.source.data, self.source.path, "exec", dont_inherit=True)))

    def instruction_span(self, instruction: dis.Instruction) -> Span | None:
        return self.span_of(instruction.positions)

    def span_of(self, at: dis.Positions | None) -> Span | None:
        return self.source.span(at.lineno, at.col_offset, at.end_lineno, at.end_col_offset) if at else None

    def tokens(self) -> Iterator[Row]:
        lines = io.BytesIO(b"\n".join(self.source.data.replace(b"\r\n", b"\n").split(b"\r")))
        for token in tokenize.tokenize(lines.readline):
            (line, column), (end_line, end_column) = token.start, token.end
            span = (line, column, end_line, end_column) if line else None
            position = f"{line},{column}-{end_line},{end_column}"
            yield Row(tokenize.tok_name[token.exact_type], repr(token.string), span, lead=position)

    def tree(self) -> Iterator[Row]:
        waiting: list[tuple[int, str, ast.AST]] = [(0, "", ast.parse(self.source.data, self.source.path))]
        while waiting:
            depth, label, node = waiting.pop()
            place = (getattr(node, name, None) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))
            yield Row(type(node).__name__, _node_detail(node), self.source.span(*place), lead=label, depth=depth)
            waiting += reversed([(depth + 1, name, child) for name, child in _subtrees(node)])

    def scopes(self) -> Iterator[Row]:
        try:
            codes = self.codes
        except REFUSALS:
            codes = []
        for name in explain_names(self.source.data, self.source.path, codes):
            span = self.span_of(name.positions) or self.source.span(name.line, None, name.line, None)
            yield Row(name.kind, name.reason, span, lead=name.name, group=name.scope, warning=name.warning)

    def bytecode(self) -> Iterator[Row]:
        for index, code in enumerate(self.codes):
            for instruction in dis.get_instructions(code):
                yield Row(
                    instruction.opname,
                    describe_argument(code, instruction),
                    self.instruction_span(instruction),
                    lead=f"{'>> ' * instruction.is_jump_target}{instruction.offset}",
                    group=code.co_qualname,
                    instruction=(index, instruction.offset),
                )

    def registers(self) -> Iterator[Row]:
        for index, code in enumerate(self.codes):
            listing, units = _imugi.register_code(code)
            positions = list(code.co_positions())
            for line, unit in zip(listing.split("\n"), units, strict=False):
                _, position, operation, *operands = line.split(maxsplit=3)
                yield Row(
                    operation,
                    "".join(operands).replace(f', file "{code.co_filename}"', ""),
                    self.span_of(dis.Positions(*positions[unit])),
                    lead=position,
                    group=code.co_qualname,
                    instruction=(index, unit * _CODE_UNIT),
                )


STAGES: dict[str, Callable[[Compilation], Iterator[Row]]] = {
    "tokens": Compilation.tokens,
    "tree": Compilation.tree,
    "scopes": Compilation.scopes,
    "bytecode": Compilation.bytecode,
    "registers": Compilation.registers,
}


@dataclass
class Stages:
    rows: dict[str, list[Row]] = field(default_factory=dict)
    error: BaseException | None = None


def run_stages(compilation: Compilation, last: str) -> Stages:
    """Each stage up to `last`, stopping where the program is refused."""
    result = Stages()
    with warnings.catch_warnings():
        # Several stages parse the file, and each would repeat the same warnings.
        warnings.simplefilter("ignore")
        for stage, produce in STAGES.items():
            rows: list[Row] = []
            try:
                for row in produce(compilation):
                    rows.append(row)  # One at a time, so that the tokens before an error are kept.
            except REFUSALS as error:
                result.error = _best_explanation(compilation, error)
            if rows or not result.error:
                result.rows[stage] = rows
            if result.error or stage == last:
                break
    return result


def _best_explanation(compilation: Compilation, error: BaseException) -> BaseException:
    """The compiler's complaint if it has one, since that is what running the file would show."""
    try:
        compile(compilation.source.data, compilation.source.path, "exec", dont_inherit=True)
    except REFUSALS as refusal:
        return refusal
    return error
