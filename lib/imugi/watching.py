"""Follows one object to the moment its memory is freed."""

import sys
from types import FrameType

import _imugi
from imugi.holders import find_holders, variables_as_roots
from imugi.preview import class_name, size_of

BY_COUNT = "its count reached zero"
BY_COLLECTOR = "the collector broke a cycle"


class Watch:
    """What has become of a watched object, which this does not keep alive. Its repr tells the story so far."""

    def __init__(self, value: object, quiet: bool) -> None:
        self.type_name = class_name(type(value))
        self.size = size_of(value)
        self._title = f"{self.type_name} ({self.size} bytes)"
        self._number = _imugi.watch(value, None if quiet else self._title)

    def _fate(self) -> tuple[str, bool] | None:
        return None if self._number is None else _imugi.fate(self._number)

    @property
    def alive(self) -> bool:
        return self._fate() is None

    @property
    def freed_at(self) -> str | None:
        """`file:line`, once it has been freed."""
        fate = self._fate()
        return fate[0] if fate else None

    @property
    def cause(self) -> str | None:
        fate = self._fate()
        return (BY_COLLECTOR if fate[1] else BY_COUNT) if fate else None

    @property
    def held_by(self) -> str | None:
        """While it lives, the shortest chain of references to it, such as `global cache['key'].file`."""
        value = None if self._number is None else _imugi.find_watched(self._number)
        if value is None:
            return None
        roots: list[tuple[str, object]] = []
        frame: FrameType | None = sys._getframe(1)
        while frame:
            name = frame.f_code.co_qualname
            if frame.f_globals is not globals():
                roots += variables_as_roots(
                    _imugi.variables(frame), "global" if name == "<module>" else f"{name}'s variable"
                )
                roots += variables_as_roots(frame.f_globals, "global")
            frame = frame.f_back
        return find_holders([value], roots)[id(value)]

    def __repr__(self) -> str:
        if self._number is None:
            return f"<watch: this {self.type_name} is never freed: it is immortal, or needs no memory of its own>"
        if self.alive:
            return f"<watch: {self._title} is alive, held by {self.held_by}>"
        return f"<watch: {self._title} was freed at {self.freed_at}: {self.cause}>"


def watch(value: object, *, quiet: bool = False) -> Watch:
    """Start watching `value`. Unless `quiet`, a line on standard error marks the moment that it is freed."""
    return Watch(value, quiet)
