"""Runs the fuzz targets, one after another, with the interpreter of a --with-fuzzer build.

With --seconds, each explores for that long from a fresh seed, and keeps what it learns in BUILD/fuzz/TARGET for the
next run. Without, each makes the same short pass every time. An input that fails is saved in BUILD/fuzz; give its
path in place of a target to run it again.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import targets
from seeds import seeds_of

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.base_prefix)
FINDINGS = BUILD / "fuzz"
PARSERS = [name.removeprefix("fuzz_") for name in vars(targets) if name.startswith("fuzz_")]
CALLER = "arguments"

SHORT_PASS_RUNS = 5000
LONGEST_INPUT = 512
SECONDS_PER_INPUT = 20
# A larger block is refused, which is a MemoryError.
ENVIRONMENT = {"ASAN_OPTIONS": "max_allocation_size_mb=64:quarantine_size_mb=32", "PYTHONHASHSEED": "0"}


def run_libfuzzer(target: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, **ENVIRONMENT, "PYTHONPATH": str(HERE), "IMUGI_FUZZ_TARGET": f"fuzz_{target}"}
    options = [f"-max_len={LONGEST_INPUT}", f"-timeout={SECONDS_PER_INPUT}", f"-artifact_prefix={FINDINGS}/{target}-"]
    # Caches make any input look like a leak. The tests look for real ones.
    options += ["-detect_leaks=0", "-malloc_limit_mb=1000000"]
    command = [BUILD / "fuzzer", *options, *arguments]
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")


def fuzz_parser(target: str, seconds: int, scratch: Path) -> subprocess.CompletedProcess[str]:
    corpus = FINDINGS / target if seconds else scratch
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds_of(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={SHORT_PASS_RUNS}", "-seed=1"]
    return run_libfuzzer(target, *length, corpus)


def confine(scratch: Path) -> list[str | Path]:
    """A command's prefix: no network, no other processes, and only `scratch` to write in."""
    command: list[str | Path] = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/usr", "/lib", "/lib64", BUILD, HERE):
        command += ["--ro-bind-try", folder, folder]
    return [*command, "--bind", scratch, scratch, "--chdir", scratch]


def call_awkwardly(seconds: int, scratch: Path) -> subprocess.CompletedProcess[str]:
    seed = random.randrange(2**32) if seconds else 1
    command = [*confine(scratch), sys.executable, HERE / "awkward.py", str(seed), str(seconds)]
    environment = {**ENVIRONMENT, "PATH": "/usr/bin", "PYTHONTZPATH": "", "IMUGI_CONFINED": "1"}
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")


def run_target(target: str, seconds: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        if target == CALLER:
            result = call_awkwardly(seconds, Path(scratch))
        elif target in PARSERS:
            result = fuzz_parser(target, seconds, Path(scratch))
        else:
            result = run_libfuzzer(Path(target).name.partition("-")[0], Path(target).resolve(strict=True))
    # libFuzzer's lines of progress start with a count, and the sanitizer's warnings are of blocks that it refused.
    lines = [line for line in result.stderr.splitlines() if not line.startswith("#") and "failed to alloc" not in line]
    print(f"{target}:", "\n".join(["FAILED", *lines]) if result.returncode else lines[-1], flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=0, help="for each target")
    parser.add_argument("targets", nargs="*", default=[*PARSERS, CALLER], help=", ".join([*PARSERS, CALLER]))
    arguments = parser.parse_args()
    FINDINGS.mkdir(exist_ok=True)
    outcomes = [run_target(target, arguments.seconds) for target in arguments.targets]
    return 0 if all(outcomes) else 1


sys.exit(main())
