"""Standard streams that are closed, broken, full or not streams at all."""

import os
import subprocess
import sys
from pathlib import Path

from support import run_program

SAVES_AT_EXIT = "import atexit; atexit.register(lambda: open('saved', 'w').write('whole'))\n"


def run_with(program, **streams):
    """Gives the exit status and standard error, having checked that the program's own file was still written."""
    Path("saved").unlink(missing_ok=True)
    streams.setdefault("stderr", subprocess.PIPE)
    result = subprocess.run([sys.executable, "-c", SAVES_AT_EXIT + program], text=True, timeout=120, **streams)
    assert Path("saved").read_text() == "whole"
    return result.returncode, result.stderr


def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "wb")


def test_closed_standard_streams_become_none():
    for descriptor, name in enumerate(["stdin", "stdout", "stderr"]):
        program = f"import sys; print(); sys.exit(7 if sys.{name} is None else 1)"
        assert run_with(program, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.close(descriptor))[0] == 7


def test_an_error_is_not_written_into_a_file_that_took_the_place_of_standard_error():
    program = "file = open('data', 'w'); assert file.fileno() == 2; file.write('data'); 1 / 0"
    assert run_with(program, preexec_fn=lambda: os.close(2))[0] == 1
    assert Path("data").read_text() == "data"


def test_a_reader_that_has_gone_gives_broken_pipe_error():
    with broken_pipe() as pipe:
        status, errors = run_with("while True: print('y')", stdout=pipe)
    assert status in (1, 120)
    assert errors.endswith("BrokenPipeError: [Errno 32] Broken pipe\n")


def test_output_lost_at_exit_is_reported():
    with broken_pipe() as pipe, open("/dev/full", "w") as full:
        for stream, reason in ((pipe, "Broken pipe"), (full, "No space left on device")):
            status, errors = run_with("print('last')", stdout=stream)
            assert (status, errors.endswith(f"{reason}\n")) == (120, True)


def test_an_error_that_cannot_be_shown_still_fails_the_program():
    with broken_pipe() as pipe, open("/dev/full", "w") as full:
        for stream in (pipe, full):
            assert run_with("1 / 0", stderr=stream)[0] in (1, 120)


def test_a_descriptor_closed_under_its_stream_is_reported():
    status, errors = run_with("import os; print('last'); os.close(1)", stdout=subprocess.DEVNULL)
    assert (status, errors.endswith("Bad file descriptor\n")) == (120, True)


def test_a_folder_as_standard_input_is_refused():
    folder = os.open(".", os.O_RDONLY)
    result = run_program("pass", stdin=folder)
    os.close(folder)
    assert (result.returncode, "directory" in result.stderr) == (1, True)


def test_the_prompt_ends_when_its_input_cannot_be_read():
    with open("unreadable", "w") as file:
        result = subprocess.run([sys.executable, "-iq"], stdin=file, capture_output=True, timeout=120)
    assert result.returncode == 0
