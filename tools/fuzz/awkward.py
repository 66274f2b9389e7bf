"""Calls native functions with awkward arguments: awkward.py SEED SECONDS. fuzz.py starts it, confined.

A subject is a module, a sample object, or an instance that was never initialised. Each gets a process, which writes
short random programs about it: call a method, set an attribute, go on with the result. Arguments that a function took
without a TypeError are remembered and changed one at a time, which is how the programs get past its checks.
Each program is then repeated, to look for leaks, and with each of its allocations failing in turn.

A finding is a process that dies, a SystemError or a leak. One that runs out of time was only asked for something huge.
"""

import contextvars
import ctypes
import gc
import mmap
import os
import random
import re
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import _stress
import samples

ARGUMENTS = samples.listed("numbers", "texts", "containers", "meddlers")
COMMON_ARGUMENTS = [*samples.listed("meddlers"), "0", "1", "2", "-1", "None", "'a'", "b'a'", "2**63 - 1"]
PARTS = {module: names.split() for module, names in (line.split(":") for line in samples.listed("parts of modules"))}
MODULES = [*samples.listed("modules"), *PARTS]
NEVER_USED = set(samples.listed("names never used"))
SHORT_PASS_SUBJECTS = 150
STEPS_PER_PROGRAM = 8
SECONDS_PER_STEP = 0.2
SECONDS_OF_WAITING = 2
MOST_REPEATS = 200  # More than the size of any cache.
LOG_SIZE = 1 << 16
IMMUTABLE_TYPE = 1 << 8


class Progress(ctypes.Structure):
    _fields_ = [(name, ctypes.c_long) for name in ("programs", "steps", "successes", "timeouts")]


namespace = vars(samples)
variables: dict[str, Any] = {}
# These two are shared with the parent, which outlives a crash.
log = mmap.mmap(-1, LOG_SIZE)  # The program so far.
progress = Progress.from_buffer(mmap.mmap(-1, ctypes.sizeof(Progress)))
accepted: dict[tuple[type, str], list[str]] = {}


def is_native(kind: type) -> bool:
    return bool(kind.__flags__ & IMMUTABLE_TYPE)


def list_subjects() -> Iterator[str]:
    yield from samples.listed("numbers")[::5] + samples.listed("texts")[::3]
    yield from samples.listed("containers", "subjects")
    for module in MODULES:
        yield module
        for name in names_in(namespace[module]):
            kind = getattr(namespace[module], name)
            if isinstance(kind, type) and is_native(kind) and not issubclass(kind, Warning | ConnectionError):
                yield f"type('Bare', ({module}.{name},), {{'__init__': lambda self: None}})()"
                yield f"{module}.{name}.__new__({module}.{name})"


@cache
def names_in(holder: type | ModuleType) -> list[str]:
    if isinstance(holder, ModuleType):
        names = {name for name, value in vars(holder).items() if callable(value) and not name.startswith("__")}
        names = set(PARTS.get(holder.__name__, names))
    else:
        names = {name for base in holder.__mro__[:-1] if is_native(base) for name in vars(base)}
        names = names - {"__doc__", "__module__"} | {"__repr__", "__reduce_ex__", "__sizeof__"}
    return sorted(names - NEVER_USED)


def names_of(target: Any) -> list[str]:
    holder: Any = target if isinstance(target, ModuleType) else type(target)
    return names_in(holder)


def choose_argument() -> str:
    [choices] = random.choices([ARGUMENTS, COMMON_ARGUMENTS, [*variables]], weights=[6, 3, 1])
    return f"victim({random.choice(choices)})"


def choose_arguments(function: object, earlier: list[str] | None) -> list[str]:
    """Expressions, some of which may start with `keyword=`."""
    signature = getattr(function, "__text_signature__", None)
    if not isinstance(signature, str):
        signature = "(" + ",".join("a" * random.randrange(4)) + ")"
    required = re.findall(r"[(, ](\w+)(?=[,)])", signature)
    optional = re.findall(r"(\w+)=", signature.rpartition("/")[2])
    if earlier and random.random() < 0.8:
        arguments = earlier.copy()
        arguments[random.randrange(len(arguments))] = choose_argument()
    else:
        extra = random.randint(0, signature.count("=") + 2 * signature.count("*"))
        arguments = [choose_argument() for _ in range(len(required) + random.choice([0, extra]))]
    if optional and random.random() < 0.3:
        arguments.append(f"{random.choice(optional)}={choose_argument()}")
    return arguments


def is_field(target: object, name: str) -> bool:
    return hasattr(type(getattr(type(target), name, None)), "__set__")


def run_statement(statement: str, program: list[CodeType]) -> type[BaseException] | None:
    """Adds it to the program, runs it, and says what it raised."""
    log.write(f"{statement}\n".encode())
    program.append(compile(statement, "<program>", "exec"))
    progress.steps += 1
    return run_code(program[-1])


def run_code(code: CodeType) -> type[BaseException] | None:
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_STEP)
    signal.alarm(SECONDS_OF_WAITING)
    try:
        exec(code, namespace, variables)
    except SystemError:
        raise
    except BaseException as error:
        return type(error)
    return None


def take_step(variable: str, name: str, program: list[CodeType]) -> None:
    target, result = variables[variable], f"v{len(program)}"
    place, key = f"{variable}.{name}", (type(target), name)
    if is_field(target, name):
        choices = [f"{result} = {place}", f"del {place}", f"{place} = {choose_argument()}"]
        error = run_statement(random.choice(choices), program)
    else:
        arguments = choose_arguments(getattr(target, name, None), accepted.get(key))
        error = run_statement(f"{result} = {place}({', '.join(arguments)})", program)
        if error is not TypeError:
            accepted[key] = [argument for argument in arguments if argument.startswith("victim(")]
    progress.successes += error is None
    if not is_worth_following(variables.get(result)):
        variables.pop(result, None)


def is_worth_following(result: object) -> bool:
    kind = type(result)
    return (
        is_native(kind)
        and not issubclass(kind, type | ModuleType | int | str | bytes | None)
        and result is not NotImplemented
    )


def forget_objects() -> None:
    samples.victims.clear()
    variables.clear()


def write_program(subject: str, first_name: str) -> list[CodeType]:
    log[: log.tell()] = bytes(log.tell())
    log.seek(0)
    program: list[CodeType] = []
    if run_statement(f"v0 = victim({subject})", program) is None:
        for step in range(STEPS_PER_PROGRAM):
            variable = random.choice([[*variables][-1], "v0"])
            names = [first_name] if variable == "v0" and step % 2 == 0 else names_of(variables[variable])
            take_step(variable, random.choice(names), program)
    forget_objects()
    return program


def replay(program: list[CodeType]) -> None:
    try:
        context = contextvars.Context()  # The thread's own would keep each variable that is set.
        for code in program:
            context.run(run_code, code)
    finally:
        forget_objects()


def count_references() -> int:
    sys._getframe()  # A finaliser that raises would otherwise make this frame's object, in only one of two counts.
    gc.collect()
    return int(vars(sys)["gettotalrefcount"]())


def check_for_leaks(action: Callable[[], object]) -> None:
    """Caches fill during the first runs, but a leak goes on."""
    for _ in range(MOST_REPEATS):
        before = count_references()
        action()
        gain = count_references() - before
        if gain <= 0:
            return
    raise AssertionError(f"each run gains {gain} references")


def starve(program: list[CodeType], chain: int = 0) -> int:
    """Replays the program with an allocation failing, and gives its chain; zero if there was no new one to fail."""
    chain, _, error = _stress.starve(lambda: replay(program), chain) or (0, (), None)
    forget_objects()
    assert not isinstance(error, SystemError), error
    return chain


def try_program(subject: str, first_name: str) -> None:
    program = write_program(subject, first_name)
    check_for_leaks(lambda: replay(program))
    log.write(b"# With an allocation failing\n")
    while chain := starve(program):
        check_for_leaks(lambda: starve(program, chain))


def exercise(subject: str, seed: str) -> None:
    try:
        names = names_of(eval(subject, namespace))
    except (TypeError, ValueError, AttributeError, MemoryError, RuntimeError):
        if "Bare" in subject or "__new__" in subject:
            return  # The type has no such instances.
        raise
    random.seed(f"{seed} {progress.programs}")
    while progress.programs < len(names):
        progress.programs += 1
        try_program(subject, names[progress.programs - 1])


def status_of_child(subject: str, seed: str) -> int:
    log[:] = bytes(LOG_SIZE)
    child = os.fork()
    if child == 0:
        try:
            exercise(subject, seed)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def survives(subject: str, seed: str) -> bool:
    progress.programs = 0
    while (status := status_of_child(subject, seed)) in (-signal.SIGVTALRM, -signal.SIGALRM):
        progress.timeouts += 1
    if status != 0:
        program = log[:].partition(b"\0")[0].decode()
        print(f"--- Status {status} for {subject}, from:\n{program}", file=sys.__stderr__, flush=True)
    return status == 0


def main(seed: str, seconds: int) -> int:
    if "IMUGI_CONFINED" not in os.environ:
        sys.exit("This must be confined. Run: make fuzz ARGS=arguments")
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda report: None
    sys.stdout = sys.stderr = None
    namespace.update({name: __import__(name) for name in MODULES + samples.listed("helper modules")})
    subjects = list(list_subjects())
    random.seed(seed)
    random.shuffle(subjects)
    gc.freeze()  # So that looking for leaks visits only what is new.
    deadline = time.monotonic() + seconds
    count = findings = 0
    while time.monotonic() < deadline if seconds else count < SHORT_PASS_SUBJECTS:
        findings += not survives(subjects[count % len(subjects)], f"{seed} {count}")
        count += 1
    steps = f"{progress.steps} steps, of which {progress.successes} raised nothing and {progress.timeouts} timed out"
    print(f"Seed {seed}, {count} subjects of {len(subjects)}, {steps}; {findings} findings", file=sys.__stderr__)
    return 1 if findings else 0


sys.exit(main(sys.argv[1], int(sys.argv[2])))
