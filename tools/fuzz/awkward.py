"""Calls native functions with awkward arguments: awkward.py SEED SECONDS. fuzz.py starts it, confined.

A subject is a module, a sample object, or an instance that was never initialised. Each gets a process, which writes
short random programs about it: call a method, set an attribute, go on with the result. Arguments that a function took
without a TypeError are remembered and changed one at a time, which is how the programs get past its checks.
A finding is a process that dies, or a SystemError. One that runs out of time was only asked for something huge.
"""

import ctypes
import mmap
import os
import random
import re
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import samples

ARGUMENTS = samples.listed("numbers", "texts", "containers", "meddlers")
COMMON_ARGUMENTS = [*samples.listed("meddlers"), "0", "1", "2", "-1", "None", "'a'", "b'a'", "2**63 - 1"]
MODULES = samples.listed("modules")
NEVER_USED = set(samples.listed("names never used"))
PROGRAMS_PER_NAME = 3
STEPS_PER_PROGRAM = 8
SECONDS_PER_STEP = 0.2
SECONDS_OF_WAITING = 2
LOG_SIZE = 1 << 16
IMMUTABLE_TYPE = 1 << 8


class Progress(ctypes.Structure):
    _fields_ = [(name, ctypes.c_long) for name in ("programs", "steps", "successes", "timeouts")]


namespace = vars(samples)
# These two are shared with the parent, which outlives a crash.
log = mmap.mmap(-1, LOG_SIZE)  # The program so far.
progress = Progress.from_buffer(mmap.mmap(-1, ctypes.sizeof(Progress)))
accepted: dict[tuple[type, str], list[str]] = {}


@cache
def compiled(expression: str) -> CodeType:
    return compile(expression, "<sample>", "eval")


def value_of(expression: str) -> Any:
    value = eval(compiled(expression), namespace)
    samples.victims.append(value)
    return value


def is_native(kind: type) -> bool:
    return bool(kind.__flags__ & IMMUTABLE_TYPE)


def list_subjects() -> Iterator[str]:
    yield from samples.listed("numbers")[::5] + samples.listed("texts")[::3]
    yield from samples.listed("containers", "subjects")
    for module in MODULES:
        yield module
        for name, kind in vars(namespace[module]).items():
            if isinstance(kind, type) and is_native(kind) and not issubclass(kind, Warning | ConnectionError):
                yield f"type('Bare', ({module}.{name},), {{'__init__': lambda self: None}})()"
                yield f"{module}.{name}.__new__({module}.{name})"


@cache
def names_in(holder: type | ModuleType) -> list[str]:
    if isinstance(holder, ModuleType):
        names = {name for name, value in vars(holder).items() if callable(value) and not name.startswith("__")}
    else:
        names = {name for base in holder.__mro__[:-1] if is_native(base) for name in vars(base)}
        names = names - {"__doc__", "__module__"} | {"__repr__", "__reduce_ex__", "__sizeof__"}
    return sorted(names - NEVER_USED)


def names_of(target: Any) -> list[str]:
    holder: Any = target if isinstance(target, ModuleType) else type(target)
    return names_in(holder)


def choose_argument(variables: list[str]) -> str:
    return random.choice(random.choices([ARGUMENTS, COMMON_ARGUMENTS, variables or ARGUMENTS], [6, 3, 1])[0])


def choose_arguments(function: object, earlier: list[str] | None, variables: list[str]) -> list[str]:
    """Expressions, some of which may start with `keyword=`."""
    signature = getattr(function, "__text_signature__", None)
    if not isinstance(signature, str):
        signature = "(" + ",".join("a" * random.randrange(4)) + ")"
    required = re.findall(r"[(, ](\w+)(?=[,)])", signature)
    optional = re.findall(r"(\w+)=", signature.rpartition("/")[2])
    if earlier and random.random() < 0.8:
        arguments = earlier.copy()
        arguments[random.randrange(len(arguments))] = choose_argument(variables)
    else:
        extra = random.randint(0, signature.count("=") + 2 * signature.count("*"))
        arguments = [choose_argument(variables) for _ in range(len(required) + random.choice([0, extra]))]
    if optional and random.random() < 0.3:
        arguments.append(f"{random.choice(optional)}={choose_argument(variables)}")
    return arguments


def call(variable: str, name: str, variables: list[str]) -> object:
    target = namespace[variable]
    function = getattr(target, name)
    key = (type(target), name)
    arguments = choose_arguments(function, accepted.get(key), variables)
    log.write(f"v{len(variables)} = {variable}.{name}({', '.join(arguments)})\n".encode())
    keyword = re.match(r"(\w+)=(.*)", arguments[-1]) if arguments else None
    positional = arguments[:-1] if keyword else arguments
    earlier, accepted[key] = accepted.get(key, []), positional
    try:
        return function(*map(value_of, positional), **{keyword[1]: value_of(keyword[2])} if keyword else {})
    except TypeError:
        accepted[key] = earlier
        raise


def take_step(variable: str, name: str, variables: list[str]) -> object:
    target = namespace[variable]
    if not hasattr(type(getattr(type(target), name, None)), "__set__"):
        return call(variable, name, variables)
    place, result = f"{variable}.{name}", f"v{len(variables)}"
    statement = random.choice([f"{result} = {place}", f"del {place}", f"{place} = {choose_argument(variables)}"])
    log.write(f"{statement}\n".encode())
    exec(statement, namespace)
    return namespace.pop(result, None)


def is_worth_following(result: object) -> bool:
    kind = type(result)
    return (
        is_native(kind)
        and not issubclass(kind, type | ModuleType | int | str | bytes | None)
        and result is not NotImplemented
    )


def run_program(subject: str, first_name: str) -> None:
    log[: log.tell()] = bytes(log.tell())
    log.seek(0)
    log.write(f"v0 = {subject}\n".encode())
    samples.victims.clear()
    namespace["v0"] = value_of(subject)
    variables = ["v0"]
    for step in range(STEPS_PER_PROGRAM):
        variable = random.choice([variables[-1], "v0"])
        name = random.choice([first_name] if variable == "v0" and step % 2 == 0 else names_of(namespace[variable]))
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_STEP)
        signal.alarm(SECONDS_OF_WAITING)
        progress.steps += 1
        try:
            result = take_step(variable, name, variables)
        except SystemError:
            raise
        except BaseException:
            continue
        progress.successes += 1
        if is_worth_following(result):
            variables.append(f"v{len(variables)}")
            namespace[variables[-1]] = result
            samples.victims.append(result)
    for variable in variables:
        del namespace[variable]


def exercise(subject: str, seed: str) -> None:
    try:
        names = names_of(value_of(subject)) * PROGRAMS_PER_NAME
    except (TypeError, ValueError, AttributeError, MemoryError, RuntimeError):
        if "Bare" in subject or "__new__" in subject:
            return  # The type has no such instances.
        raise
    random.seed(f"{seed} {progress.programs}")
    while progress.programs < len(names):
        progress.programs += 1
        run_program(subject, names[progress.programs - 1])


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
    deadline = time.monotonic() + seconds
    count = findings = 0
    while time.monotonic() < deadline if seconds else count < len(subjects):
        findings += not survives(subjects[count % len(subjects)], f"{seed} {count}")
        count += 1
    steps = f"{progress.steps} steps, of which {progress.successes} raised nothing and {progress.timeouts} timed out"
    print(f"Seed {seed}, {count} subjects of {len(subjects)}, {steps}; {findings} findings", file=sys.__stderr__)
    return 1 if findings else 0


sys.exit(main(sys.argv[1], int(sys.argv[2])))
