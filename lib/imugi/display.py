"""The views as text for a terminal."""

import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from imugi.capture import flush_streams
from imugi.compiled import JIT_STAGES, Setback, Summary
from imugi.lifetimes import Life
from imugi.running import Cut
from imugi.source import Source
from imugi.stages import Row
from imugi.steps import Changes, Step

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"
_MARGIN = " " * 7
_DEEPEST_INDENT = 40
# The program's text must not be able to steer the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if code != ord("\t")}


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


class Terminal:
    """Writes to its own copy of standard output, which the program can neither replace nor close."""

    def __init__(self, colour: str) -> None:
        self.file = open(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
        is_capable = self.file.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
        self._has_colour = colour == "always" or (colour == "auto" and is_capable)

    def paint(self, text: str, style: str = "") -> str:
        text = text if text.isprintable() else text.translate(_CONTROLS)
        return f"\x1b[{style}m{text}\x1b[0m" if self._has_colour and style and text else text

    def line(self, *pieces: str) -> None:
        self.file.write("".join(pieces).rstrip() + "\n")

    def source_line(self, source: Source, number: int, remark: str = "") -> None:
        self.line(self.paint(f"{number:4} | ", DIM), self.paint(source.line(number), BOLD), self.paint(remark, DIM))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]], styles: Sequence[str]) -> None:
        lines = [headings, *rows]
        widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]
        widths[-1] = 0
        for cells in lines:
            looks = [BOLD] * len(cells) if cells is headings else styles
            self.line(
                *(
                    self.paint(pad(cell, width), look) + "  "
                    for cell, width, look in zip(cells, widths, looks, strict=True)
                )
            )


def _is_heading(row: Row) -> bool:
    return row.name.endswith(":")


def show_stage(terminal: Terminal, source: Source, stage: str, rows: list[Row]) -> None:
    is_tree = stage == "tree"
    lead_width = 0 if is_tree else max((width_of(row.lead) for row in rows), default=0)
    name_width = 0 if is_tree else max((len(row.name) for row in rows if not _is_heading(row)), default=0)
    for index, (group, members) in enumerate(
        groupby(rows, key=lambda row: (row.group, row.instruction and row.instruction[0]))
    ):
        terminal.line(
            "\n" * (index > 0), terminal.paint(f"{stage} of {group[0] or os.path.basename(source.path)}", YELLOW)
        )
        shown_line = 0
        for row in members:
            if _is_heading(row):
                terminal.line(_MARGIN, terminal.paint(row.name, GREEN))
                continue
            if row.span and row.span[0] != shown_line and row.span[0] <= len(source.lines):
                shown_line = row.span[0]
                terminal.source_line(source, shown_line)
            elif shown_line and not row.span and stage in JIT_STAGES:
                shown_line = 0
                terminal.line(terminal.paint("     |", DIM))
            lead = row.lead.rjust(lead_width) if row.instruction or stage in JIT_STAGES else pad(row.lead, lead_width)
            terminal.line(
                _MARGIN + "  " * min(row.depth, _DEEPEST_INDENT),
                terminal.paint(
                    f"{lead}: " * bool(lead) if is_tree else f"{lead}  ", DIM if stage != "scopes" else BOLD
                ),
                terminal.paint(pad(row.name, name_width), CYAN),
                "  " + terminal.paint(row.detail),
            )
            if row.warning:
                terminal.line(_MARGIN, " " * (lead_width + 2), terminal.paint(f"! {row.warning}", RED))


def _describe_changes(changes: Changes) -> list[str]:
    return [f"del {name}" if text is None else f"{name} = {text}" for name, text in changes.items()]


@dataclass
class StepPrinter:
    terminal: Terminal
    source: Source
    place: tuple[str, int, int] | None = None

    def __call__(self, step: Step) -> None:
        paint = self.terminal.paint
        flush_streams()  # So that what the program prints appears beside the instruction that printed it.
        if step.span and self.place != (step.function, step.depth, step.span[0]):
            self.place = step.function, step.depth, step.span[0]
            self.terminal.source_line(self.source, step.span[0], f"    (in {step.function})" * (step.depth > 0))
        after = "" if step.after is None else f" -> [{', '.join(step.after)}]"
        changes = "; ".join(_describe_changes(step.variables) + _describe_changes(step.globals))
        self.terminal.line(
            paint(f"{_MARGIN}{'  ' * min(step.depth, _DEEPEST_INDENT)}{step.instruction[1]:3}  ", DIM),
            paint(pad(step.name, 18), CYAN),
            paint(f" {pad(step.argument, 18)} [{', '.join(step.before)}]{after}"),
            paint(f"   {changes}" * bool(changes), GREEN),
            paint(f"   {step.note}", YELLOW),
        )
        try:
            self.terminal.file.flush()
        except BrokenPipeError:  # Nobody is reading, and the program must not mistake this error for its own.
            raise Cut from None


def describe_fate(life: Life) -> str:
    if life.freed_line is None:
        return f"alive at the end, held by {life.held_by}"
    return f"freed {f'on line {life.freed_line}' if life.freed_line else 'outside the program'}: {life.cause}"


def show_lifetimes(terminal: Terminal, lives: list[tuple[Life, int]]) -> None:
    if not lives:
        terminal.line("The program kept no objects of its own; --all includes temporaries, functions and classes.")
        return
    rows = [
        (
            f"line {life.made_line}",
            f"{count} x " * (count > 1) + life.type,
            life.name,
            str(life.size),
            describe_fate(life),
        )
        for life, count in lives
    ]
    terminal.table(("made on", "object", "name", "bytes", "fate"), rows, ("", CYAN, GREEN, "", ""))


def show_hot(terminal: Terminal, source: Source, summaries: list[Summary], setbacks: list[tuple[Setback, int]]) -> None:
    def place(at: Summary | Setback) -> str:
        return f"line {at.line}" if at.file == source.path else f"{os.path.basename(at.file)}:{at.line}"

    if summaries:
        compiled = [
            (place(it), "a loop in " * it.is_loop + it.function, str(it.count), str(it.size), ", ".join(it.inlined))
            for it in summaries
        ]
        terminal.table(("at", "compiled", "times", "bytes", "inlined"), compiled, ("", CYAN, "", "", GREEN))
    else:
        terminal.line("Nothing ran often enough to be compiled; that takes some thousands of calls or turns of a loop.")
    if setbacks:
        terminal.line()
        left = [(place(it), it.function, str(count), it.reason) for it, count in setbacks]
        terminal.table(("at", "left in", "times", "because"), left, ("", CYAN, "", ""))
