"""Times the programs in bench/programs on this interpreter and, if one is named, on a peer."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import chart

PROGRAMS = Path(__file__).parent / "programs"
KIB_PER_MIB = 1024


@dataclass
class Measurement:
    seconds: float
    output: bytes
    mebibytes: float


def measure(interpreter: str, program: Path) -> Measurement:
    start = time.perf_counter()
    # A forked child starts with the pages in use now; one made by vfork would inherit this process's peak.
    with subprocess.Popen([interpreter, program], stdout=subprocess.PIPE, preexec_fn=lambda: None) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{program.name} failed on {interpreter} with status {process.returncode}")
    return Measurement(time.perf_counter() - start, output, usage.ru_maxrss / KIB_PER_MIB)


def fastest(interpreters: list[str], program: Path, repeats: int) -> list[Measurement]:
    """Each interpreter's best run. They take turns, so that a busy moment does not fall on one alone."""
    rounds = [[measure(interpreter, program) for interpreter in interpreters] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def executable_of(command: str) -> str:
    """The interpreter that a command leads to. A shim such as pyenv's can take longer than the program itself."""
    answer = subprocess.run([command, "-c", "import sys; print(sys.executable)"], stdout=subprocess.PIPE, check=False)
    if answer.returncode != 0:
        sys.exit(f"{command} failed to start, with status {answer.returncode}")
    return os.fsdecode(answer.stdout.removesuffix(b"\n"))


def describe(interpreter: str) -> str:
    source = "import platform; print(platform.python_implementation(), platform.python_version())"
    return subprocess.check_output([interpreter, "-c", source], text=True).strip()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the programs to run (default: all)")
    parser.add_argument("--peer", help="another Python to time, which must print the same")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the speed-ups in this SVG file")
    options = parser.parse_args()
    known = sorted(program.stem for program in PROGRAMS.glob("*.py"))
    if unknown := set(options.names) - set(known):
        parser.error(f"no program is called {min(unknown)}; there are: {', '.join(known)}")
    if options.peer and not shutil.which(options.peer):
        parser.error(f"cannot find {options.peer}")
    if options.chart and not options.peer:
        parser.error("--chart needs a --peer")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"there is no folder {options.chart.parent}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    options.names = options.names or known
    return options


def main() -> None:
    options = parse_options()
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    interpreters = [sys.executable, executable_of(options.peer)] if options.peer else [sys.executable]

    print(f"{'':16}{'Imugi':>20}" + (f"{'peer':>20}{'speed-up':>10}" if options.peer else ""))
    ratios = {}
    for name in options.names:
        ours, *peers = runs = fastest(interpreters, PROGRAMS / f"{name}.py", options.repeats)
        line = f"{name:16}" + "".join(f"{run.seconds:9.3f} s {run.mebibytes:4.0f} MiB" for run in runs)
        for peer in peers:
            if peer.output != ours.output:
                sys.exit(f"{name} printed {ours.output!r}, but {peer.output!r} on the peer")
            ratios[name] = peer.seconds / ours.seconds
            line += f"{ratios[name]:9.2f}x"
        print(line, flush=True)
    if ratios:
        print(f"{'geometric mean':56}{statistics.geometric_mean(ratios.values()):9.2f}x")
    if options.chart:
        options.chart.write_text(chart.draw(ratios, describe(options.peer)), encoding="utf-8")


if __name__ == "__main__":
    main()
