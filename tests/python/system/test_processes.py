import os
import signal
import subprocess
import time

from support import raises, run_python


def test_child_gets_its_input_folder_and_environment():
    result = subprocess.run(
        ["/bin/sh", "-c", 'read line; echo "$line $WORD $PWD"; exit 3'],
        input=b"hello\n",
        stdout=subprocess.PIPE,
        cwd="/",
        env={"WORD": "이무기"},
    )
    assert (result.returncode, result.stdout.decode()) == (3, "hello 이무기 /\n")


def test_failure_to_start_names_what_is_missing():
    with raises(FileNotFoundError, "[Errno 2] No such file or directory: './no program'"):
        subprocess.run(["./no program"])
    with raises(FileNotFoundError, "[Errno 2] No such file or directory: 'no folder'"):
        subprocess.run(["true"], cwd="no folder")
    with raises(subprocess.SubprocessError, "Exception occurred in preexec_fn."):
        subprocess.run(["true"], preexec_fn=lambda: 1 / 0)


def test_only_the_descriptors_that_are_passed_reach_the_child():
    kept, closed = os.pipe2(0)
    for descriptor, status in [(kept, 0), (closed, 1)]:
        assert subprocess.call(["test", "-e", f"/proc/self/fd/{descriptor}"], pass_fds=[kept]) == status


def test_spawn_applies_file_actions():
    actions = [(os.POSIX_SPAWN_OPEN, 1, "output", os.O_WRONLY | os.O_CREAT, 0o600)]
    child = os.posix_spawnp("echo", ["echo", "spawned"], os.environ, file_actions=actions)
    assert os.waitpid(child, 0) == (child, 0)
    with open("output") as file:
        assert file.read() == "spawned\n"


def test_fork_hooks_run_inside_out():
    program = """
import os
for name in "ab":
    say = lambda text: lambda: print(text, end=" ", flush=True)
    os.register_at_fork(before=say(name), after_in_child=say(name.upper()))
if os.fork() == 0:
    os._exit(5)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python("-c", program).stdout == "b a A B 5\n"


def test_interrupted_read_goes_on_after_the_handler():
    source, sink = os.pipe()
    signal.signal(signal.SIGALRM, lambda *_: os.write(sink, b"woken"))
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    assert os.read(source, 9) == b"woken"


def test_handler_that_raises_ends_a_sleep():
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    with raises(ZeroDivisionError):
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        time.sleep(100)
