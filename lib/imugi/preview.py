"""Describes values without running any of the program's code.

repr, len, isinstance, == and even reading an attribute can all call something that the program defined, so this
module goes only by exact types and by the descriptors of `type` itself.
"""

import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

NULL = object()  # Stands for an empty slot of the value stack.

_MOST_ITEMS = 6
_MOST_CHARACTERS = 40
_MOST_BITS = 128
_HEAP_TYPE = 1 << 9
# By id, since hashing a class calls its metaclass.
_PLAIN = {id(kind) for kind in (bool, float, complex, types.NoneType, types.EllipsisType, types.NotImplementedType)}
_BRACKETS = {
    id(list): ("[", "]"),
    id(tuple): ("(", ")"),
    id(set): ("{", "}"),
    id(frozenset): ("frozenset({", "})"),
    id(dict): ("{", "}"),
}


def _of_class(kind: type, attribute: str) -> Any:
    return type.__dict__[attribute].__get__(kind)


def class_name(kind: type) -> str:
    return str.__str__(_of_class(kind, "__name__"))


def is_built_in(kind: type) -> bool:
    """Whether the class is native and has no module of its own, like list and unlike an open file's."""
    return not _of_class(kind, "__flags__") & _HEAP_TYPE and _of_class(kind, "__module__") == "builtins"


def namespaces(kind: type) -> Iterator[tuple[bool, Mapping[str, Any]]]:
    """For the class and then each ancestor: whether it is native, and its dict."""
    for ancestor in _of_class(kind, "__mro__"):
        yield not _of_class(ancestor, "__flags__") & _HEAP_TYPE, _of_class(ancestor, "__dict__")


def size_of(value: object) -> int:
    """Its bytes and those of the storage that it alone owns, as its nearest native class counts them."""
    kind = type(value)
    if not _of_class(kind, "__flags__") & _HEAP_TYPE:
        return sys.getsizeof(value)
    measure = next(names["__sizeof__"] for is_native, names in namespaces(kind) if is_native and "__sizeof__" in names)
    return int(measure(value))


def _container(value: Any, depth: int) -> str:
    opening, closing = _BRACKETS[id(type(value))]
    count = len(value)
    if count == 0:
        return repr(value)
    if depth == 0:
        return f"{opening}…{closing}"
    shown: Iterable[str]
    if type(value) is dict:
        pairs = list(islice(value.items(), _MOST_ITEMS))
        shown = (f"{preview(key, 0)}: {preview(item, depth - 1)}" for key, item in pairs)
    else:
        shown = (preview(item, depth - 1) for item in list(islice(value, _MOST_ITEMS)))
    ending = f", … {count} in all" if count > _MOST_ITEMS else "," * (type(value) is tuple and count == 1)
    return opening + ", ".join(shown) + ending + closing


def _named(value: Any) -> str | None:
    kind = type(value)
    if kind is types.FunctionType or kind is types.GeneratorType or kind is types.CoroutineType:
        return f"<{class_name(kind)} {str.__str__(value.__qualname__)}>"
    if kind is types.BuiltinFunctionType or kind is types.MethodDescriptorType:
        return f"<built-in {value.__name__}>"
    if kind is types.MethodType and type(value.__func__) is types.FunctionType:
        return f"<method {str.__str__(value.__func__.__qualname__)}>"
    if kind is types.CodeType:
        return f"<code {str.__str__(value.co_qualname)}>"
    if kind is types.ModuleType and type(name := value.__dict__.get("__name__")) is str:
        return f"<module {name}>"
    return f"<class {class_name(value)}>" if issubclass(kind, type) else None


def preview(value: Any, depth: int = 2) -> str:
    """A short likeness of the value's repr, which goes `depth` levels into containers."""
    kind = type(value)
    if kind is int:
        return repr(value) if value.bit_length() <= _MOST_BITS else f"<int of {value.bit_length()} bits>"
    if kind is str or kind is bytes or kind is bytearray:
        return repr(value[:_MOST_CHARACTERS]) + "…" * (len(value) > _MOST_CHARACTERS)
    if id(kind) in _PLAIN:
        return repr(value)
    if id(kind) in _BRACKETS:
        return _container(value, depth)
    if (kind is range or kind is slice) and depth > 0:
        return f"{class_name(kind)}({', '.join(preview(part, 0) for part in (value.start, value.stop, value.step))})"
    return "NULL" if value is NULL else _named(value) or f"<{class_name(kind)}>"
