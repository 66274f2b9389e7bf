"""A full disk, a folder that is read-only or gone, and processes that die or race while they write bytecode."""

import errno
import marshal
import os
import signal
import subprocess
import sys
from pathlib import Path

from support import limiting, output_of, raises, run_program

PYC_HEADER_SIZE = 16
LARGE_MODULE = "".join(f"def f{n}(): return {n}\n" for n in range(300))


def write_module(folder):
    os.mkdir(folder)
    Path(folder, "large.py").write_text(LARGE_MODULE)


def import_succeeds(folder, **options):
    return output_of("import large; print(large.f299())", cwd=folder, **options) == "299\n"


def test_a_full_disk_is_reported_by_close_and_the_descriptor_is_still_closed():
    for mode, data in (("w", "text"), ("wb", b"bytes")):
        file = open("/dev/full", mode)
        descriptor = file.fileno()
        file.write(data)
        with raises(OSError) as caught:
            file.close()
        assert caught.value.errno == errno.ENOSPC
        assert file.closed
        with raises(OSError):
            os.fstat(descriptor)


def test_what_a_full_disk_refused_is_written_once_there_is_room():
    program = """
        import resource
        data = bytes(range(250)) * 20
        file = open("data", "wb", buffering=len(data) + 1)
        file.write(data)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1234, most))
        try:
            file.flush()
        except OSError as error:
            print(error.errno)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        file.close()
        print(open("data", "rb").read() == data)
    """
    assert output_of(program) == f"{errno.EFBIG}\nTrue\n"


def test_a_text_file_drops_no_more_than_8_kib_on_a_full_disk():
    program = """
        import resource
        file = open("text", "w", buffering=4096)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, most))
        accepted = 0
        try:
            while True:
                accepted += file.write("x" * 100)
        except OSError as error:
            print(error.errno)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        file.close()
        print(0 < accepted - len(open("text").read()) <= 8192)
    """
    assert output_of(program) == f"{errno.EFBIG}\nTrue\n"


def test_an_import_on_a_full_disk_works_and_leaves_no_partial_bytecode():
    write_module("full")
    assert import_succeeds("full", preexec_fn=limiting(FSIZE=1000))
    assert list(Path("full").glob("__pycache__/*")) == []


def test_a_process_killed_while_it_writes_bytecode_spoils_no_later_import():
    write_module("killed")
    in_the_write = """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        import large
    """
    before_the_rename = """
        import os, sys
        sys.addaudithook(lambda event, what: event == "os.rename" and "large" in what[0] and os.kill(os.getpid(), 9))
        import large
    """
    assert run_program(in_the_write, cwd="killed", preexec_fn=limiting(CORE=0)).returncode == -signal.SIGXFSZ
    assert run_program(before_the_rename, cwd="killed").returncode == -signal.SIGKILL
    assert list(Path("killed").glob("__pycache__/*.pyc")) == []
    assert import_succeeds("killed")


def test_bytecode_cut_short_at_any_point_is_refused():
    data = marshal.dumps(compile("def f(x, *, y=1.5): return [x, 'text', 2**70, b'z']", "cut.py", "exec"))
    for length in range(len(data)):
        with raises(EOFError):
            marshal.loads(data[:length])


def test_many_processes_may_import_a_new_module_at_once():
    write_module("shared")
    command = [sys.executable, "-c", "import sys; sys.stdin.read(); import large; sys.exit(large.f7())"]
    start, starter = os.pipe()
    processes = [subprocess.Popen(command, cwd="shared", stdin=start) for _ in range(12)]
    os.close(start)
    os.close(starter)
    assert {process.wait() for process in processes} == {7}
    [cached] = Path("shared/__pycache__").iterdir()
    assert len(marshal.loads(cached.read_bytes()[PYC_HEADER_SIZE:]).co_names) == 300


def test_a_module_in_a_read_only_folder_is_imported_without_a_word():
    write_module("fixed")
    os.chmod("fixed", 0o555)
    bound_by_permissions = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    result = subprocess.run([*bound_by_permissions, sys.executable, "-m", "large"], cwd="fixed", capture_output=True)
    os.chmod("fixed", 0o755)
    assert (result.returncode, result.stderr, os.listdir("fixed")) == (0, b"", ["large.py"])


def test_a_program_starts_in_a_folder_that_has_been_removed():
    script = Path("script.py").resolve()
    script.write_text("import json; print(json.dumps([1]))")
    for arguments in (["-c", script.read_text()], [script], ["-m", "json.tool", "--compact"]):
        os.mkdir("gone")
        command = ["sh", "-c", 'rmdir ../gone && exec "$@"', "sh", sys.executable, *arguments]
        result = subprocess.run(command, cwd="gone", input=b"[1]", capture_output=True)
        assert (result.returncode, result.stdout, result.stderr) == (0, b"[1]\n", b"")


def test_a_traceback_survives_the_removal_of_its_source():
    write_module("fleeting")
    result = run_program("import large, os, shutil; shutil.rmtree(os.getcwd()); large.f1(2)", cwd="fleeting")
    assert result.stderr.endswith("TypeError: f1() takes 0 positional arguments but 1 was given\n")
