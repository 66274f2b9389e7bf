"""The command line of `imugi -m imugi`."""

import argparse
import json
import os
import signal
import sys
import traceback
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import _imugi
from imugi import display, tour
from imugi.capture import Capture, flush_streams
from imugi.compiled import JIT_STAGES, Recorder
from imugi.disassembly import Disassembler, Unavailable
from imugi.display import Terminal
from imugi.lifetimes import Life, Lifetimes
from imugi.running import Listener, Outcome, run
from imugi.source import Source
from imugi.stages import REFUSALS, STAGES, Compilation, Stages, run_stages
from imugi.steps import Step, Stepper

_CANNOT_OPEN = 2
_NANOSECONDS_PER_MILLISECOND = 1e6


def _write_json(terminal: Terminal, document: object) -> None:
    terminal.line(json.dumps(document, indent=1))


def _error_text(error: BaseException | None) -> str:
    return "".join(traceback.format_exception_only(error)) if error else ""


def _complain(terminal: Terminal, text: str) -> None:
    terminal.file.flush()
    flush_streams()
    os.write(2, text.encode(terminal.file.encoding, "backslashreplace"))


def _stage_facts(source: Source, stages: Stages) -> dict[str, Any]:
    rows = {stage: [vars(row) for row in rows] for stage, rows in stages.rows.items()}
    return {
        "file": os.path.basename(source.path),
        "lines": source.lines,
        "stages": rows,
        "error": _error_text(stages.error),
    }


def _show(options: argparse.Namespace, terminal: Terminal) -> int:
    source = Source.read(options.file)
    if options.stage in JIT_STAGES:
        return _show_compiled(options, terminal, source)
    stages = run_stages(Compilation(source), options.stage)
    if not stages.error:
        stages.rows = {options.stage: stages.rows[options.stage]}
    if options.json:
        _write_json(terminal, _stage_facts(source, stages))
    else:
        for stage, rows in stages.rows.items():
            display.show_stage(terminal, source, stage, rows)
            if stages.error:
                terminal.line()
        _complain(terminal, _error_text(stages.error))
    return int(stages.error is not None)


def _run(options: argparse.Namespace, compilation: Compilation, listener: Listener) -> tuple[Outcome, dict[str, Any]]:
    """With --json, what the program prints goes into the document instead of among its lines."""
    if not options.json:
        return run(compilation.codes[0], [options.file, *options.arguments], [listener]), {}
    with Capture() as capture:
        outcome = run(compilation.codes[0], [options.file, *options.arguments], [listener])
        return outcome, {"output": capture.take(), **asdict(outcome)}


def _show_compiled(options: argparse.Namespace, terminal: Terminal, source: Source) -> int:
    disassembler = Disassembler() if options.stage == "machine" else None
    recorder = Recorder(Compilation(source))
    recorder.start(is_eager=True)
    outcome, facts = _run(options, recorder.compilation, recorder)
    stages = Stages({"graph": list(recorder.graph())})
    if disassembler:
        stages.rows["machine"] = list(recorder.machine(disassembler))
    if options.json:
        _write_json(terminal, _stage_facts(source, stages) | facts)
        return outcome.status
    _complain(terminal, outcome.error)
    display.show_stage(terminal, source, options.stage, stages.rows[options.stage])
    if not stages.rows[options.stage]:
        terminal.line("Nothing was compiled: a function must be called, or a loop turn, about ten times.")
    return outcome.status


def _hot(options: argparse.Namespace, terminal: Terminal) -> int:
    recorder = Recorder(Compilation(Source.read(options.file)), options.all)
    recorder.start(is_eager=False)
    outcome, facts = _run(options, recorder.compilation, recorder)
    summaries, setbacks = list(recorder.summaries()), recorder.setbacks()
    if options.json:
        left = [vars(setback) | {"count": count} for setback, count in setbacks]
        _write_json(terminal, {"compiled": [vars(summary) for summary in summaries], "left": left, **facts})
    else:
        _complain(terminal, outcome.error)
        display.show_hot(terminal, recorder.compilation.source, summaries, setbacks)
    return outcome.status


def _steps(options: argparse.Namespace, terminal: Terminal) -> int:
    compilation = Compilation(Source.read(options.file))
    steps: list[Step] = []
    report = steps.append if options.json else display.StepPrinter(terminal, compilation.source)
    outcome, facts = _run(options, compilation, Stepper(compilation, report, options.limit))
    if options.json:
        _write_json(terminal, {"steps": [vars(step) for step in steps], **facts})
    else:
        _complain(terminal, f"The run was cut after {options.limit} steps.\n" if outcome.was_cut else outcome.error)
    return outcome.status


def _lifetimes(options: argparse.Namespace, terminal: Terminal) -> int:
    # Objects with the same story share a row, which keeps a loop's report short and its memory bounded.
    groups: dict[object, tuple[Life, int]] = {}

    def note(life: Life) -> None:
        story = life.made_line, life.type, life.name, life.freed_line, life.cause
        first, count = groups.get(story, (life, 0))
        first.size = max(first.size, life.size)
        groups[story] = first, count + 1

    outcome, facts = _run(options, Compilation(Source.read(options.file)), Lifetimes(note, options.all))
    lives = sorted(groups.values(), key=lambda group: group[0].made_line)
    if options.json:
        _write_json(terminal, {"objects": [vars(life) | {"count": count} for life, count in lives], **facts})
    else:
        _complain(terminal, outcome.error)
        display.show_lifetimes(terminal, lives)
    return outcome.status


def _startup(options: argparse.Namespace, terminal: Terminal) -> int:
    # A step is recorded only once it has succeeded: a failure would have ended start-up with its own message.
    steps = [
        {"step": step, "function": function, "status": "ok", "nanoseconds": end - start, "since_main": end}
        for (_, _, start), (step, function, end) in pairwise([("", "", 0), *_imugi.startup_steps()])
    ]
    if options.json:
        _write_json(terminal, {"steps": steps})
        return 0

    def milliseconds(step: dict[str, Any], key: str) -> str:
        return f"{step[key] / _NANOSECONDS_PER_MILLISECOND:7.3f}"

    rows = [
        (
            milliseconds(s, "since_main"),
            milliseconds(s, "nanoseconds"),
            str(s["status"]),
            str(s["function"]),
            str(s["step"]),
        )
        for s in steps
    ]
    terminal.table(("at (ms)", "took", "status", "in", "step"), rows, ("", "", display.GREEN, display.CYAN, ""))
    return 0


def _tour(options: argparse.Namespace, terminal: Terminal) -> int:
    source = Source.read(options.file)
    page = os.path.abspath(options.output or f"{os.path.splitext(os.path.basename(source.path))[0]}.html")
    if not options.json:
        if os.path.exists(page) and os.path.samefile(page, source.path):
            _complain(terminal, "imugi: the page would overwrite the program\n")
            return _CANNOT_OPEN
        open(page, "a").close()  # Better to fail now than after the run.
    compilation = Compilation(source)
    stages = run_stages(compilation, "registers")
    facts = _stage_facts(source, stages)
    if not stages.error and options.jit:
        facts["stages"] |= tour.record_compiled_run(source.path, options.arguments)
    if not stages.error:
        facts |= tour.record_run(compilation, [options.file, *options.arguments], options.limit)
    if options.json:
        _write_json(terminal, facts)
        return 0
    with open(page, "w", encoding="utf-8") as file:
        file.write(tour.render(facts))
    summary = f"it ends in the {type(stages.error).__name__}" if stages.error else f"{len(facts['steps'])} steps"
    is_cut = not stages.error and facts["ending"]["was_cut"]
    terminal.line(terminal.paint(f"Wrote {page}: {summary}{', where the run was cut' * is_cut}."))
    return 0


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("must be a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="imugi -m imugi",
        description="See what the tokenizer, parser, compiler, interpreter, JIT and allocator do with a program.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(name: str, function: object, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(function=function)
        command.add_argument("--json", action="store_true", help="write one JSON document instead of text")
        command.add_argument("--color", choices=("auto", "always", "never"), default="auto", help="when to use colour")
        return command

    show = add("show", _show, "show a stage of compilation beside the source; graph and machine run the program")
    show.add_argument("stage", choices=[*STAGES, *JIT_STAGES])
    steps = add("steps", _steps, "run a program, printing each instruction with the value stack")
    steps.add_argument("--limit", type=_count, metavar="N", help="stop the program after N instructions")
    lifetimes = add("lifetimes", _lifetimes, "run a program, and say where each of its objects was made and freed")
    lifetimes.add_argument("--all", action="store_true", help="include temporaries, functions and classes")
    hot = add("hot", _hot, "run a program, and say what the JIT compiled and why it had to leave that code")
    hot.add_argument("--all", action="store_true", help="include the modules that the program imports")
    add("startup", _startup, "time each step from main to the first instruction")
    page = add("tour", _tour, "write a web page with every stage of a program and its run")
    page.add_argument("-o", "--output", metavar="PAGE", help="where to write it (default: FILE's name with .html)")
    page.add_argument(
        "--limit",
        type=_count,
        metavar="N",
        default=tour.DEFAULT_LIMIT,
        help="stop the program after N instructions (default: %(default)s)",
    )
    page.add_argument(
        "--jit", action="store_true", help="add the JIT's graphs and machine code, by running the program once more"
    )
    for command in (show, steps, lifetimes, hot, page):
        command.add_argument("file", metavar="FILE")
        command.add_argument(
            "arguments", nargs="*", metavar="ARGUMENT", help="for the program; put -- before any that start with -"
        )
    return parser


def _parse_arguments() -> argparse.Namespace:
    ours = sys.argv[1:]
    split = ours.index("--") if "--" in ours else len(ours)
    options = _parser().parse_args(ours[:split])
    options.arguments = getattr(options, "arguments", []) + ours[split + 1 :]
    return options


def main() -> int:
    options = _parse_arguments()
    terminal = Terminal(options.color)
    try:
        with terminal.file:
            return int(options.function(options, terminal))
    except BrokenPipeError:  # Like any filter, end quietly when the reader of a pipe goes away.
        return 128 + signal.SIGPIPE
    except OSError as error:
        subject = "cannot write the output" if error.filename is None else error.filename
        print(f"imugi: {subject}: {error.strerror}", file=sys.stderr)
        return _CANNOT_OPEN
    except Unavailable as error:
        print(f"imugi: {error}", file=sys.stderr)
        return _CANNOT_OPEN
    except REFUSALS as error:
        if options.json:
            print(json.dumps(asdict(Outcome(1, _error_text(error))), indent=1))
        else:
            print(_error_text(error), end="", file=sys.stderr)
        return 1
