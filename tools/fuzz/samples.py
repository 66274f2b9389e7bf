"""The samples of samples.txt, and the helpers that they name. Its expressions are evaluated in this module."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def listed(*sections: str) -> list[str]:
    text = Path(__file__).with_suffix(".txt").read_text("utf-8")
    bodies = [text.partition(f"\n[{section}]\n")[2].partition("\n\n")[0] for section in sections]
    return [line for body in bodies for line in body.splitlines() if not line.startswith("#")]


# The objects of the calls under way. A meddler does to them what a careless or hostile callback might.
victims: list[Any] = []
is_meddling = False


def victim(value: object) -> object:
    victims.append(value)
    return value


def meddle() -> None:
    global is_meddling
    if is_meddling:
        return
    is_meddling = True
    try:
        for target in victims:
            for name, *arguments in MISCHIEF[len(victims) % len(MISCHIEF)]:
                with suppress(Exception):
                    getattr(type(target), name)(target, *arguments)
    finally:
        is_meddling = False


MISCHIEF: list[list[tuple[Any, ...]]] = [
    [("clear",), ("close",), ("release",), ("__delitem__", slice(None))],
    [("__init__",), ("detach",), ("truncate", 0), ("resize", 1), ("pop",), ("popitem",), ("__next__",)],
    [("extend", [0] * 999), ("update", dict.fromkeys(range(99))), ("write", b"a" * 999), ("flush",), ("__next__",)],
]


def answering(answer: Callable[[Any], object]) -> Callable[..., object]:
    def method(self: Any, *arguments: object, **keywords: object) -> object:
        meddle()
        return answer(self)

    return method


class Meddler:
    """Has every method. Each meddles, and then returns the value that the Meddler was made with."""

    closed = False

    def __init__(self, value: object) -> None:
        self.value = value

    def __getattr__(self, name: str) -> object:
        if name.startswith("_") or name == "value":
            raise AttributeError(name)
        return self


ANSWERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(
        "call index float len length_hint bytes eq lt gt add radd mul setitem reduce".split(), lambda self: self.value
    ),
    "hash": lambda self: 1,
    "bool": lambda self: bool(self.value),
    "repr": lambda self: "meddler",
    "iter": lambda self: (self() and item for item in self.value),
    "buffer": lambda self: memoryview(self.value),
}
for special, answer in ANSWERS.items():
    setattr(Meddler, f"__{special}__", answering(answer))


class Parting:
    def __del__(self) -> None:
        meddle()


def meddling(base: type, *arguments: object) -> object:
    """An instance of a subclass whose usual operations meddle."""
    names = "__eq__ __lt__ __hash__ __len__ __index__ __getitem__ __del__ utcoffset dst tzname".split()
    return type("Meddling", (base,), dict.fromkeys(names, answering(lambda self: 1)))(*arguments)


def looped() -> list[object]:
    items: list[object] = [1]
    items.append(items)
    return items


async def coroutine() -> None:
    meddle()


async def asynchronous_generator() -> Any:
    meddle()
    yield


def element() -> object:
    root = sys.modules["_elementtree"].Element("a", b="c")
    root.extend([root.makeelement(Meddler(0), {"a": Parting()}) for _ in range(9)])
    return root


def expat_parser() -> object:
    parser = sys.modules["pyexpat"].ParserCreate()
    parser.StartElementHandler = parser.CharacterDataHandler = Meddler(1)
    return parser


def database() -> object:
    connection = sys.modules["_sqlite3"].connect(":memory:")
    connection.executescript("create table a(a); insert into a values (x'0102'), (2), ('c')")
    connection.create_function("meddle", 1, Meddler(1))
    return connection
