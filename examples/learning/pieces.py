"""Shows which calls `print` makes on a file."""

import sys


class Recorder:
    def write(self, text: str) -> None:
        sys.stdout.write(f"write({text!r})\n")

    def flush(self) -> None:
        sys.stdout.write("flush()\n")


print("hello", "world", sep="$", end="@", file=Recorder(), flush=True)
