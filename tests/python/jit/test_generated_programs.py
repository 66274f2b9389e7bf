"""The seeded programs of generator/ give what they give on CPython, however they are run."""

import os
import zlib

from support import run_python

PROGRAMS = os.path.join(os.path.dirname(__file__), "generator", "programs.py")
# Each is the first seed, the count, the turns of each loop, and the checksum of what CPython 3.12 prints for them.
BRIEF = (0, 120, 16, 4259559256)
LONG = (1000, 10, 2500, 4057530148)


def check(mode, first, count, turns, checksum):
    result = run_python("-Wignore", "-X", f"jit={mode}", PROGRAMS, str(first), str(count), str(turns))
    assert (result.returncode, result.stderr) == (0, ""), (result.stdout[-100:], result.stderr[-2000:])
    assert zlib.crc32(result.stdout.encode()) == checksum, result.stdout


def test_generated_programs_agree_with_the_jit_off():
    check("off", *BRIEF)


def test_generated_programs_agree_when_compiled_at_once():
    check("eager", *BRIEF)


def test_generated_programs_agree_when_compiled_code_is_left_at_random():
    check("restless", *BRIEF)


def test_generated_programs_agree_when_they_run_long_enough_to_be_hot():
    check("on", *LONG)
