"""Runs a program as `__main__`, showing each instruction of its own file to listeners."""

import os
import sys
import threading
import traceback
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any, NoReturn

import _imugi
from imugi.capture import flush_streams
from imugi.preview import NULL

_INTERRUPTED = 130


class Listener:
    """None of these may keep a frame or a value: that would change when the program's objects are freed."""

    needs_tracing = True  # Which keeps the program in the interpreter.

    def enter(self, frame: FrameType) -> None:
        """The frame starts or resumes."""

    def instruction(self, frame: FrameType, stack: tuple[object, ...]) -> None:
        """The instruction at `frame.f_lasti` is about to run."""

    def exception(self, frame: FrameType, error: BaseException) -> None:
        """An exception has been raised in the frame, or has reached it."""

    def leave(self, frame: FrameType, value: object) -> None:
        """The frame returns, yields, or is left by an exception."""

    def finish(self, variables: dict[str, object]) -> None:
        """The program is over, and these are its globals."""


class Cut(BaseException):
    """Raised by a listener to end a program that has gone on for long enough."""


@dataclass
class Outcome:
    status: int = 0
    error: str = ""  # What Python would have written to standard error.
    was_cut: bool = False


def _tracer(filename: str, listeners: Sequence[Listener]) -> Callable[[FrameType, str, Any], Any]:
    turn = threading.RLock()

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "call":
            if frame.f_code.co_filename != filename:
                return None
            frame.f_trace_opcodes, frame.f_trace_lines = True, False
        with turn:
            for listener in listeners:
                if event == "opcode":
                    listener.instruction(frame, _imugi.value_stack(frame, NULL))
                elif event == "call":
                    listener.enter(frame)
                elif event == "return":
                    listener.leave(frame, argument)
                elif event == "exception":
                    listener.exception(frame, argument[1])
        return trace

    return trace


def _outcome_of(error: BaseException) -> Outcome:
    if isinstance(error, Cut):
        return Outcome(was_cut=True)
    if isinstance(error, SystemExit):
        return Outcome(error.code or 0) if isinstance(error.code, int | None) else Outcome(1, f"{error.code}\n")
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [entry for entry in report.stack if os.path.dirname(entry.filename) != os.path.dirname(__file__)]
    return Outcome(_INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1, "".join(report.format()))


def _execute(code: CodeType, variables: dict[str, object], listeners: Sequence[Listener]) -> Outcome:
    trace = _tracer(code.co_filename, listeners) if any(listener.needs_tracing for listener in listeners) else None
    threading.settrace(trace)
    try:
        sys.settrace(trace)
        try:
            exec(code, variables)
        finally:
            sys.settrace(None)
    except BaseException as error:
        return _outcome_of(error)
    return Outcome()


def leave(status: int) -> NoReturn:
    """Exits, without waiting for the threads of a program that was cut short, which might never end."""
    if any(thread is not threading.current_thread() and not thread.daemon for thread in threading.enumerate()):
        flush_streams()
        os._exit(status)
    sys.exit(status)


def _end_forked_child(outcome: Outcome) -> NoReturn:
    """Only the first process is reported on."""
    sys.stderr.write(outcome.error)
    flush_streams()
    os._exit(outcome.status)


def run(code: CodeType, argv: Sequence[str], listeners: Sequence[Listener]) -> Outcome:
    main = types.ModuleType("__main__")
    vars(main).update(
        __file__=code.co_filename, __cached__=None, __annotations__={}, __builtins__=sys.modules["builtins"]
    )
    sys.modules["__main__"] = main
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(code.co_filename))
    listening = list(listeners)
    process = os.getpid()
    outcome = _execute(code, vars(main), listening)
    if os.getpid() != process:
        _end_forked_child(outcome)
    if not outcome.was_cut:
        threading._shutdown()  # type: ignore[attr-defined]  # Ends thread pools and waits for threads, as exiting does.
    threading.settrace(None)
    listening.clear()  # Daemon threads may still be running.
    for listener in listeners:
        listener.finish(vars(main))
    return outcome
