"""Runs service.py under wrk on loopback, and fails if a request does, or if memory or machine code keeps growing."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SERVICE = Path(__file__).with_name("service.py")
ROUNDS = 10
CONNECTIONS = 16
KIB_PER_MIB = 1024
# How much the second half of the run may add to the most that the first half used.
GROWTH_ALLOWED = 1.05
SLACK_MIB = 0.5


@dataclass
class Round:
    requests: int
    failures: int
    processor_seconds: float  # Since the service started.
    memory_mib: float
    code_mib: float


def resident_mib(process: int, mapping: str) -> float:
    """Of the mappings whose line, from the permissions on, matches the pattern."""
    maps = Path(f"/proc/{process}/smaps").read_text()
    return sum(map(int, re.findall(rf"^\w+-\w+ {mapping}\n(?:.*\n)*?Rss: +(\d+)", maps, re.MULTILINE))) / KIB_PER_MIB


def processor_seconds(process: int) -> float:
    nanoseconds = [int(path.read_text().split()[0]) for path in Path(f"/proc/{process}/task").glob("*/schedstat")]
    return sum(nanoseconds) / 1e9


def load(process: int, port: int, seconds: int) -> Round:
    url = f"http://127.0.0.1:{port}/shops/main/items?q=tea"
    command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={seconds}s", "--timeout=30s", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [requests] = re.findall(r"(\d+) requests in", report)
    failures = re.findall(r"(?:3xx responses:|connect|read|write|timeout) (\d+)", report)
    anonymous_code = r"r-xp \w+ 00:00 0 *"
    memory, code = resident_mib(process, ".*"), resident_mib(process, anonymous_code)
    return Round(int(requests), sum(map(int, failures)), processor_seconds(process), memory, code)


def is_flat(sizes: list[float]) -> bool:
    half = len(sizes) // 2
    return max(sizes[half:]) <= max(sizes[:half]) * GROWTH_ALLOWED + SLACK_MIB


def soak(interpreter: str, seconds: int) -> bool:
    print(f"{interpreter}\n seconds  requests/s  failed  memory MiB  code MiB")
    rounds: list[Round] = []
    with subprocess.Popen([interpreter, SERVICE], stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout
            port = int(service.stdout.readline() or sys.exit("The service needs Flask and waitress."))
            for number in range(1, ROUNDS + 1):
                rounds.append(last := load(service.pid, port, seconds))
                speed = f"{number * seconds:8} {last.requests / seconds:11.0f} {last.failures:7}"
                print(f"{speed} {last.memory_mib:11.1f} {last.code_mib:9.2f}", flush=True)
        finally:
            service.kill()
    requests, failures = sum(each.requests for each in rounds), sum(each.failures for each in rounds)
    cost = rounds[-1].processor_seconds / requests * 1e6
    is_steady = is_flat([each.memory_mib for each in rounds]) and is_flat([each.code_mib for each in rounds])
    print(f"{requests} requests, {cost:.0f} µs of processor time each, {failures} failed;", end=" ")
    print("memory and code are flat" if is_steady else "memory or code is growing")
    return is_steady and failures == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--peer", help="another Python to run the same service on afterwards")
    options = parser.parse_args()
    seconds = max(1, round(options.minutes * 60 / ROUNDS))
    is_sound = soak(sys.executable, seconds)
    if options.peer:
        soak(options.peer, seconds)
    return 0 if is_sound else 1


sys.exit(main())
