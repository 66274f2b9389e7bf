"""One self-contained page with every stage of a program and its run."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from imugi.capture import Capture
from imugi.disassembly import Unavailable
from imugi.display import describe_fate
from imugi.lifetimes import Life, Lifetimes
from imugi.running import run
from imugi.stages import Compilation
from imugi.steps import Step, Stepper

DEFAULT_LIMIT = 5000


def record_run(compilation: Compilation, argv: list[str], limit: int) -> dict[str, Any]:
    """The steps, each with what it printed and freed, and how the program ended."""
    steps: list[dict[str, Any]] = []
    freed: list[str] = []
    survivors: list[str] = []

    def note_life(life: Life) -> None:
        name = f" {life.name}" * bool(life.name)
        story = f"{life.type}{name} ({life.size} bytes, from line {life.made_line}): {describe_fate(life)}"
        (survivors if life.freed_line is None else freed).append(story)

    def note_step(step: Step) -> None:
        steps.append(vars(step) | {"output": capture.take(), "freed": freed.copy()})
        freed.clear()

    with Capture() as capture:
        # Lifetimes comes first, so that what an instruction freed is known when its step is complete.
        listeners = [Lifetimes(note_life, includes_all=False), Stepper(compilation, note_step, limit)]
        outcome = run(compilation.codes[0], argv, listeners)
        ending = {"output": capture.take(), "freed": freed, "survivors": survivors, "limit": limit}
    return {"steps": steps, "ending": ending | asdict(outcome)}


def record_compiled_run(path: str, arguments: list[str]) -> Any:
    """The JIT's stages. They need a run of their own, since code that is being stepped through is never compiled."""
    options = [f"-Xjit={sys._xoptions['jit']}"] if "jit" in sys._xoptions else []
    command = [sys.executable, *options, "-m", "imugi", "show", "machine", "--json", path, "--", *arguments]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if not result.stdout:
        raise Unavailable(result.stderr.strip().removeprefix("imugi: ") or "the program ended its process abruptly")
    return json.loads(result.stdout)["stages"]


def render(facts: dict[str, Any]) -> str:
    folder = Path(__file__).parent
    style, script, page = ((folder / f"tour.{kind}").read_text(encoding="utf-8") for kind in ("css", "js", "html"))
    # With no `<` in it, nothing that the program contains can end the element that holds the data.
    data = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
    return page.replace("/* style */", style).replace("/* script */", script).replace("/* data */", data)
