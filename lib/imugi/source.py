"""A program's file, and places in it."""

import io
import os
import tokenize
from dataclasses import dataclass

# Line, column, end line and end column. Lines count from 1, and columns count characters from 0.
type Span = tuple[int, int, int, int]


@dataclass
class Source:
    path: str
    data: bytes
    lines: list[str]

    @classmethod
    def read(cls, path: str) -> "Source":
        with open(path, "rb") as file:
            data = file.read()
        # Whatever cannot be decoded is still shown; the parser is the one to complain of it.
        try:
            encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
            text = data.decode(encoding, "replace")
        except (SyntaxError, LookupError, UnicodeError):
            text = data.decode("utf-8-sig", "replace")
        return cls(os.path.abspath(path), data, [line.removesuffix("\n") for line in io.StringIO(text, newline=None)])

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else ""

    def _characters(self, line: int, byte_count: int) -> int:
        text = self.line(line)
        return byte_count if text.isascii() else len(text.encode(errors="replace")[:byte_count].decode(errors="ignore"))

    def span(self, line: int | None, column: int | None, end_line: int | None, end_column: int | None) -> Span | None:
        """From the compiler's kind of place, whose columns count UTF-8 bytes."""
        if not line or not end_line:
            return None
        if column is None or end_column is None:
            return line, 0, end_line, len(self.line(end_line))
        return line, self._characters(line, column), end_line, self._characters(end_line, end_column)
