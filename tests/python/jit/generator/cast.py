"""What generated programs work with. Each program is this text and then a `work` of its own, in a fresh namespace."""

import math  # noqa: F401
import sys
import weakref

log = []
scale = 3
ratio = 0.5
counter = 0
WORD = 2**64 - 1
INFINITY = float("inf")
NAN = float("nan")
KINDS = (int, str)
PLAIN = (int, float, str, range)


class Point:
    offset = 1

    def __init__(self, x, y=2):
        self.x = x
        self.y = y

    def shifted(self, by=1, times=2):
        return self.x + by * times + self.offset

    def itself(self):
        return self

    @property
    def total(self):
        return self.x + self.y

    @total.setter
    def total(self, value):
        self.y = value & 255

    @classmethod
    def make(cls, x):
        return cls(x)

    @staticmethod
    def twice(x):
        return x + x

    def __add__(self, other):
        return Point(self.x + other.x & 1023, other.y) if isinstance(other, Point) else NotImplemented

    def __rmul__(self, factor):
        return NotImplemented if factor == 77 else Point(factor & 63, self.x)

    def __neg__(self):
        return Point(self.y, self.x)

    def __abs__(self):
        return self.y

    def __lt__(self, other):
        return self.x < other.x

    def __bool__(self):
        return self.x != 3

    def __len__(self):
        return 2

    def __contains__(self, item):
        return item & 1

    def __getitem__(self, index):
        return (self.x, self.y)[index]

    def __setitem__(self, index, value):
        self.x = value & 255

    def __call__(self, x):
        return x - self.y

    def __repr__(self):
        return "Point"

    def __enter__(self):
        return self.x

    def __exit__(self, kind, value, traceback):
        self.y = 5 if kind is None else 6
        return kind is ZeroDivisionError


class Child(Point):
    def __init__(self, x, y=4):
        self.z = 0
        super().__init__(x, y)

    def shifted(self, by=1, times=3):
        return super().shifted(by, times) - 1


class Noisy(Point):
    def __del__(self):
        log.append(("freed", self.x))


class Nosy(Point):
    def __del__(self):
        frame = sys._getframe(1)
        if frame.f_code.co_name == "work":
            log.append(("seen", self.x, frame.f_lineno))


class Slotted:
    __slots__ = ("x", "y")

    def __init__(self, x, y=None):
        self.x = x
        if y is not None:
            self.y = y


class Box:
    def __init__(self, item):
        self.item = item


class Key:
    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return self.number

    def __eq__(self, other):
        return self.number == other

    def __repr__(self):
        return "Key"


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return refuse(self.left + 1 + len(log) % 64)


class Trap:
    """Does something when it is freed."""

    def __init__(self, action):
        self.action = action

    def __del__(self):
        self.action()


class Fault(ValueError):
    def __init__(self, thing, code=3):
        super().__init__(code)
        self.thing = thing
        refuse(code)


class Guard:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        log.append((kind and kind.__name__, traceback and traceback.tb_lineno, line_of_caller()))
        return self.swallows > 1 and refuse(self.swallows) or self.swallows


def fail(thing, fails):
    with Guard(0):
        if fails:
            raise Fault(thing)
    return 1


def translate(thing, fails):
    try:
        return fail(thing, fails)
    except Fault as error:
        raise ArithmeticError(1, 2) from error


def recovering(n):
    for z in range(n):
        try:
            yield 6 // (z & 1)
        except ZeroDivisionError:
            yield len(sys.exception().args)


class Leaf:
    def __init__(self, value):
        self.value = value

    def weigh(self, extra):
        return self.value

    def hold(self, thing):
        self.held = thing


class Sum(Leaf):
    def weigh(self, extra):
        return self.value + extra


class Twice(Sum):
    def weigh(self, extra):
        return self.value * 2 if extra & 1 else line()


class Moved(Sum):
    def __init__(self, value):
        self.other, self.value = 0, value

    def hold(self, thing):
        return thing


class Branch(Leaf):
    def weigh(self, extra):
        return sum(node.weigh(extra) for node in nodes[:2]) + self.value


class Packed:
    __slots__ = ("held", "value")
    __init__, weigh, hold = Leaf.__init__, Sum.weigh, Leaf.hold


NODES = (Leaf, Sum, Twice, Moved, Branch, Packed)
nodes = [kind(number) for number, kind in enumerate(NODES)]
ROOT = Point
VARIED = [type(f"Kind{n}", (Point,), {"offset": n}) for n in range(7)]
origin = Point(0)
namespace = globals()
shift_origin = origin.shifted
references = []


def pick(a, b=0, c=9):
    return b if a & 1 else c


def same(x):
    return x


def first(x, y):
    return x


def shuffle(x, y, z):
    again = x
    return (again, z)[0] if y is z else 0


def unbox(box, other):
    item = box.item
    return item is other


def pair(x, y):
    return x, y


def blend(x, y=0.25):
    return x * y + ratio


def gather(*values, extra=1, **named):
    return len(values) + extra + len(named)


def triangle(n):
    total = 0
    for i in range(n & 7):
        if i == 6:
            return -total
        total += i
    return total


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def bump():
    global counter
    counter += 1
    return counter


def adder(n):
    def add(x):
        return x + n

    return add


def careful(x, y):
    try:
        return x // y
    except ZeroDivisionError:
        return -1
    finally:
        origin.y = 3


def refuse(x):
    if x % 23 == 0:
        raise ValueError(x)
    return x


def watched(thing):
    references[:] = references[-9:]
    references.append(weakref.ref(thing, lambda reference: log.append("called back")))
    return thing


def upto(n):
    i = 0
    while i < n:
        yield i
        i += 1


def pairs(n):
    for i in range(n):
        yield i, i * 0.5


def points(n):
    held = Noisy(n)
    for i in range(n):
        yield Point(i, held.x)
        if i & 1:
            yield held


def guarded(n):
    try:
        for i in upto(n):
            yield refuse(i + counter + 1)
    finally:
        log.append("closed")


def relay(source):
    for item in source:
        if item != 2:
            yield item


def delegate(source):
    result = yield from source
    yield result or 0


def chained(n):
    yield -1
    yield from upto(n)
    return n


def echo():
    total = 0
    while True:
        total = (total + (yield total)) & 1023


class Pause:
    def __await__(self):
        return (yield 1)


async def leaf(x):
    return x + 1 if x & 3 else await Pause()


async def counted(n):
    for i in range(n):
        yield await leaf(i)


async def task(x):
    total = await leaf(x)
    async for item in counted(2):
        total += item
    return total


def finish(coroutine):
    sent = None
    while True:
        try:
            sent = coroutine.send(sent)
        except StopIteration as stop:
            return stop.value


def plunge(n):
    try:
        return plunge(same(n) + pick(1, 1))
    except RecursionError:
        return n


# Looking at frames


def describe(value, depth=4):
    if depth and isinstance(value, (tuple, list)):
        return [describe(item, depth - 1) for item in value]
    if isinstance(value, ROOT):
        return describe(vars(value), depth)
    if depth and isinstance(value, dict):
        return [(key, describe(item, depth - 1)) for key, item in value.items()]
    return repr(value) if isinstance(value, PLAIN) else type(value).__name__


def is_shown(name):
    """A module's variables are among all these globals, whose names are longer; and `len` may have been replaced."""
    return not name[5:] and name not in ("hooks", "traps", "log")


def describe_frame(frame):
    variables = {name: describe(value) for name, value in frame.f_locals.items() if is_shown(name)}
    return frame.f_lineno, variables


def working_frame():
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "work":
        frame = frame.f_back
    return frame


def line():
    return sys._getframe(1).f_lineno


def line_of_caller():
    return same(sys._getframe(1)).f_lineno + line()


def peek():
    if frame := working_frame():
        log.append(describe_frame(frame))


def trace():
    """Follows the next few lines."""
    events = []

    def tracer(frame, event, argument):
        # CPython may report a line again when a call on it has returned.
        if event == "line" and len(events) < 6 and events[-1:] != [frame.f_lineno]:
            events.append(frame.f_lineno)
        return tracer

    if frame := working_frame():
        log.append(events)
        frame.f_trace = tracer
        sys.settrace(lambda *event: None)


def change(source):
    return lambda: exec(source, globals())


def nothing():
    pass


def exhausting(generator_function):
    def run(*arguments):
        for item in generator_function(*arguments):
            last = item
        return last

    return run


def at_top_level(source):
    """Runs it as a module's code, whose variables are globals."""
    code = compile(source, "program", "exec").replace(co_name="work")

    def run(start, stop, hooks, traps):
        globals().update(start=start, stop=stop, hooks=hooks, traps=traps)
        exec(code, globals())
        return globals()["result"]

    return run


def drive(work, changes, calls, turns):
    """Calls `work` for consecutive stretches of turns. At some turns, a call or a release in it makes a change."""
    count = calls * turns
    hooks, traps = [nothing] * count, [None] * count
    for share, is_trap, source in changes:
        turn = int(share * count)
        (traps if is_trap else hooks)[turn] = Trap(change(source)) if is_trap else change(source)
    for start in range(0, count, turns):
        try:
            log.append(describe(work(start, start + turns, hooks, traps)))
        except Exception as error:
            traceback = error.__traceback__
            while traceback.tb_frame.f_code.co_name != "work":
                traceback = traceback.tb_next
            log.append((type(error).__name__, traceback.tb_lineno, describe_frame(traceback.tb_frame)[1]))
            del traceback
        sys.settrace(None)
    return repr(log)
