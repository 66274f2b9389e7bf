"""Finds what keeps objects alive: the shortest chain of references that leads to each from a variable."""

import builtins
import gc
import sys
import types
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from imugi.preview import class_name, namespaces, preview

type Roots = Iterable[tuple[str, object]]

_LONGEST_CHAIN = 12


def _attributes(holder: object) -> Iterator[tuple[object, object]]:
    """What the holder's slots, native fields and instance dict hold, read only through native descriptors."""
    for _, names in namespaces(type(holder)):
        for name, descriptor in list(names.items()):
            kind = type(descriptor)
            is_dict = kind is types.GetSetDescriptorType and descriptor.__name__ == "__dict__"
            if kind is not types.MemberDescriptorType and not is_dict:
                continue
            try:
                value = descriptor.__get__(holder)
            except (AttributeError, TypeError):
                continue
            yield name, value
            if is_dict and (type(value) is dict or issubclass(type(holder), type)):
                yield from value.items()


def _links(holder: Any) -> dict[int, str]:
    """By id: how a program would write the step from the holder to each thing that it holds."""
    kind = type(holder)
    if kind is dict:
        links = {id(key): " → one of its keys" for key in holder}
        return links | {id(value): f"[{preview(key, 1)}]" for key, value in holder.items()}
    if kind is list or kind is tuple:
        return {id(item): f"[{index}]" for index, item in enumerate(holder)}
    return {id(value): f".{name}" for name, value in _attributes(holder) if type(name) is str}


class _Search:
    def __init__(self) -> None:
        # By id: each object reached, and the id of its holder or the name of its variable.
        self.reached: dict[int, tuple[object, int | str]] = {}
        self.links: dict[int, dict[int, str]] = {}

    def spread(self, roots: Roots, missing: set[int], enters_modules: bool) -> None:
        waiting: deque[tuple[object, int | str]] = deque((value, name) for name, value in roots)
        while waiting and missing:
            value, origin = waiting.popleft()
            if id(value) in self.reached or (type(value) is types.ModuleType and not enters_modules):
                continue
            self.reached[id(value)] = value, origin
            missing.discard(id(value))
            skipped = (value.__globals__, vars(builtins)) if type(value) is types.FunctionType else ()
            waiting.extend((held, id(value)) for held in gc.get_referents(value) if not any(held is s for s in skipped))

    def chain(self, address: int) -> str:
        steps: list[str] = []
        value, origin = self.reached[address]
        while not isinstance(origin, str):
            if len(steps) == _LONGEST_CHAIN:
                return "…" + "".join(reversed(steps))
            holder, next_origin = self.reached[origin]
            if origin not in self.links:
                self.links[origin] = _links(holder)
            steps.append(self.links[origin].get(id(value), f" → {class_name(type(value))}"))
            value, origin = holder, next_origin
        return origin + "".join(reversed(steps))


def variables_as_roots(variables: dict[Any, object], description: str) -> Roots:
    return [
        (f"{description} {name}", value)
        for name, value in variables.items()
        if type(name) is str and name != "__builtins__"
    ]


def find_holders(targets: Collection[object], roots: Roots) -> dict[int, str]:
    """By id: what holds each target. Chains from `roots` are preferred to those from loaded modules."""
    search = _Search()
    missing = {id(target) for target in targets}
    search.spread(roots, missing, enters_modules=False)
    modules = [(f"module {name}", module) for name, module in list(sys.modules.items()) if not name.startswith("imugi")]
    search.spread(modules, missing, enters_modules=True)
    unreachable = "nothing that a variable leads to: a cycle that awaits the collector, or native code"
    return {id(target): unreachable if id(target) in missing else search.chain(id(target)) for target in targets}
