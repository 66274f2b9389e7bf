"""Documents as trees of many classes: dispatch, `super`, operators, `match`, dataclasses, enums and cycles."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple


class Align(Enum):
    LEFT = 0
    CENTRE = 1


class Style(NamedTuple):
    size: int
    align: Align


@dataclass(frozen=True, order=True)
class Extent:
    width: int
    height: int

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(self.width + other.width, max(self.height, other.height))

    def __truediv__(self, other: "Extent") -> "Extent":
        return Extent(max(self.width, other.width), self.height + other.height)


class Node(ABC):
    created = 0

    def __init__(self, *children: "Node") -> None:
        Node.created += 1
        self.parent: Node | None = None
        self.children = list(children)
        for child in children:
            child.parent = self

    def __len__(self) -> int:
        return len(self.children)

    def __getitem__(self, index: int) -> "Node":
        return self.children[index]

    @abstractmethod
    def measure(self, style: Style) -> Extent: ...


class Word(Node):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def measure(self, style: Style) -> Extent:
        return Extent(len(self.text) * style.size, style.size)


class Row(Node):
    def measure(self, style: Style) -> Extent:
        return sum((child.measure(style) for child in self.children), Extent(0, 0))


class Column(Node):
    def measure(self, style: Style) -> Extent:
        return self[0].measure(style) / self[-1].measure(style)


class Heading(Row):
    def measure(self, style: Style) -> Extent:
        return super().measure(style._replace(size=style.size + 1, align=Align.CENTRE))


class Framed(Column):
    def measure(self, style: Style) -> Extent:
        inner = super().measure(style)
        return replace(inner, height=inner.height + 2) if style.align is Align.LEFT else inner


class Census:
    def visit(self, node: Node) -> int:
        count: int = getattr(self, "visit_" + type(node).__name__, self.visit_children)(node)
        return count

    def visit_children(self, node: Node) -> int:
        return sum([self.visit(child) for child in node.children]) + hasattr(node, "text")

    def visit_Word(self, node: Node) -> int:
        match node.parent:
            case Heading(children=[Word(text=text), *_]):
                return len(text)
            case Row() | Framed():
                return 2
            case _:
                return int(isinstance(node.parent, Column))


KINDS: list[type[Node]] = [Row, Column, Heading, Framed]
KINDS += [type(f"Custom{kind.__name__}", (kind,), {}) for kind in KINDS]


def build(depth: int, seed: int) -> Node:
    if depth == 0:
        return Word("w" * (seed % 9))
    return KINDS[seed % len(KINDS)](build(depth - 1, seed * 3 + 1), build(depth - 1, seed + 5))


results = set()
for seed in range(70):
    document = build(9, seed)
    results.add((document.measure(Style(10, Align.LEFT)), Census().visit(document)))
print(max(results), Node.created)
