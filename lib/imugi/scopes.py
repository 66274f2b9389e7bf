"""Says why each name is local, global, free or a cell. The symbol table decides; the bytecode gives the lines."""

import _symtable  # type: ignore[import-not-found]
import dis
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

_KINDS = {
    _symtable.LOCAL: "local",
    _symtable.CELL: "cell",
    _symtable.FREE: "free",
    _symtable.GLOBAL_EXPLICIT: "global",
    _symtable.GLOBAL_IMPLICIT: "global",
}
_COMPREHENSION_VARIABLE = 0x200
_NAMING_OPCODES = {*dis.haslocal, *dis.hasfree, *dis.hasname} - {
    dis.opmap[name]
    for name in ("LOAD_ATTR", "STORE_ATTR", "DELETE_ATTR", "LOAD_SUPER_ATTR", "IMPORT_NAME", "IMPORT_FROM")
}


@dataclass
class Name:
    scope: str
    name: str
    kind: str
    reason: str
    warning: str
    line: int
    positions: dis.Positions | None


class Scope:
    def __init__(self, table: Any, parent: "Scope | None", codes: dict[str, list[CodeType]]) -> None:
        self.table = table
        self.parent = parent
        self.is_function = table.type not in (_symtable.TYPE_MODULE, _symtable.TYPE_CLASS)
        code = _take_code(table, codes)
        self.title: str = code.co_qualname if code else table.name if parent else "<module>"
        self.uses: dict[str, list[dis.Instruction]] = defaultdict(list)
        for instruction in dis.get_instructions(code) if code else ():
            if instruction.opcode in _NAMING_OPCODES and _line_of(instruction):
                self.uses[instruction.argval].append(instruction)
        self.children = [Scope(child, self, codes) for child in table.children]

    def _resolution(self, name: str) -> int:
        return int(self.table.symbols.get(name, 0) >> _symtable.SCOPE_OFF & _symtable.SCOPE_MASK)

    def _binding(self, name: str) -> str:
        flags = self.table.symbols[name]
        if flags & _symtable.DEF_PARAM:
            return "a parameter"
        # Outside a function, the instructions for locals serve only the variables of comprehensions.
        uses = [use for use in self.uses[name] if self.is_function or "_FAST" not in use.opname]
        verbs = {"STORE_": "imported" if flags & _symtable.DEF_IMPORT else "assigned", "DELETE_": "deleted"}
        phrases = []
        for prefix, verb in verbs.items():
            if lines := sorted({_line_of(use) for use in uses if use.opname.startswith(prefix)}):
                phrases.append(f"{verb} on line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}")
        return " and ".join(phrases) or "bound here"

    def _kind(self, name: str) -> str:
        kind = _KINDS[self._resolution(name)]
        is_module_variable = not self.parent and not self.table.symbols[name] & _COMPREHENSION_VARIABLE
        return "global" if kind == "local" and is_module_variable else kind

    def _owner(self, name: str) -> str:
        scope = self.parent
        while scope and scope._resolution(name) != _symtable.CELL:
            scope = scope.parent
        return scope.title if scope else "the enclosing class"

    def _module_binds(self, name: str) -> bool:
        if self.parent:
            return self.parent._module_binds(name)
        return bool(self.table.symbols.get(name, 0) & (_symtable.DEF_BOUND | _symtable.DEF_GLOBAL))

    def _reason(self, name: str) -> str:
        flags = self.table.symbols[name]
        match self._resolution(name):
            case _symtable.CELL:
                sharers = [child.title for child in self.children if child._resolution(name) == _symtable.FREE]
                return f"{self._binding(name)}, and shared with {', '.join(sharers) or 'an inner scope'}"
            case _symtable.FREE:
                how = "declared nonlocal" if flags & _symtable.DEF_NONLOCAL else "not assigned here"
                return f"{how}, so it is the variable of {self._owner(name)}"
            case _symtable.GLOBAL_EXPLICIT if self.parent or not flags & _symtable.DEF_BOUND:
                return "declared global" if self.parent else "declared global in a function"
            case _symtable.GLOBAL_IMPLICIT:
                place = "the module's" if self._module_binds(name) else "sought in the module and then the built-ins"
                return f"not assigned here{' or in an enclosing function' * self.is_function}, so it is {place}"
        if flags & _COMPREHENSION_VARIABLE:
            return "the variable of a comprehension, which cannot be seen outside it"
        if self.is_function and not flags & _symtable.DEF_PARAM:
            return f"{self._binding(name)}, which makes it local throughout the function"
        return self._binding(name)

    def _early_read(self, name: str) -> dis.Instruction | None:
        """The first use of a variable, if that reads it."""
        if self._resolution(name) == _symtable.FREE or self.table.symbols[name] & _symtable.DEF_PARAM:
            return None
        first = next((use for use in self.uses[name] if use.opname != "LOAD_CLOSURE"), None)
        return first if first and first.opname in ("LOAD_FAST_CHECK", "LOAD_DEREF") else None

    def _checks(self, name: str) -> str:
        """The compiler checks a local only where some path, perhaps an exception's, would leave it unbound."""
        check = next((use for use in self.uses[name] if use.opname == "LOAD_FAST_CHECK"), None)
        if not check or self._early_read(name):
            return ""
        return f"; if line {_line_of(check)} finds it without a value, that is an UnboundLocalError"

    def _warning(self, name: str) -> str:
        read = self._early_read(name)
        if not read:
            return ""
        warning = f"line {_line_of(read)} may read it before it has a value, which raises UnboundLocalError"
        return warning + f"; `global {name}` would use the module's" * self._module_binds(name)

    def names(self) -> Iterator[Name]:
        found = []
        for name in self.table.symbols:
            if not name.isidentifier():  # The compiler's own, such as `.0`.
                continue
            first = self._early_read(name) or next(iter(self.uses[name]), None)
            if self.table.symbols[name] & _symtable.DEF_PARAM and not self._warning(name):
                first = None
            found.append(
                Name(
                    self.title,
                    name,
                    self._kind(name),
                    self._reason(name) + self._checks(name),
                    self._warning(name),
                    _line_of(first) if first else max(self.table.lineno, 1),
                    first.positions if first else None,
                )
            )
        yield from sorted(found, key=lambda entry: entry.line)
        for child in self.children:
            yield from child.names()


def _line_of(instruction: dis.Instruction) -> int:
    return (instruction.positions and instruction.positions.lineno) or 0


def _take_code(table: Any, codes: dict[str, list[CodeType]]) -> CodeType | None:
    """The code compiled from a scope: the last with its name to start by its line, as a decorator comes earlier."""
    if table.type == _symtable.TYPE_MODULE:
        name = "<module>"
    elif table.type == _symtable.TYPE_TYPE_PARAM:
        name = f"<generic parameters of {table.name}>"
    else:
        name = table.name if table.name in codes else f"<{table.name}>"
    candidates = codes.get(name, [])
    earlier = [index for index, code in enumerate(candidates) if code.co_firstlineno <= max(table.lineno, 1)]
    return candidates.pop(max(earlier, key=lambda index: candidates[index].co_firstlineno)) if earlier else None


def explain_names(data: bytes, path: str, codes: list[CodeType]) -> Iterator[Name]:
    """`codes` is empty if compilation failed at a later stage."""
    by_name: dict[str, list[CodeType]] = {}
    for code in codes:
        by_name.setdefault(code.co_name, []).append(code)
    return Scope(_symtable.symtable(data, path, "exec"), None, by_name).names()
