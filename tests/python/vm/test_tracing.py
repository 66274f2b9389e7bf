import sys

from support import only_imugi, raises


class Recorder:
    """Notes each event of one function, with its line counted from the `def`."""

    def __init__(self, function, on_line=None):
        self.code, self.on_line, self.events = function.__code__, on_line, []

    def __call__(self, frame, event, argument):
        if frame.f_code is not self.code:
            return None
        line = frame.f_lineno - self.code.co_firstlineno
        self.events.append((event, line))
        if event == "line" and self.on_line:
            self.on_line(frame, line)
        return self


def traced(tracer, action):
    sys.settrace(tracer)
    try:
        return action()
    finally:
        sys.settrace(None)


def test_a_loop_reports_each_line_each_time():
    def loop():
        for _ in range(2):
            pass

    recorder = Recorder(loop)
    traced(recorder, loop)
    assert [line for _, line in recorder.events] == [0, 1, 2, 1, 2, 1, 1]


def test_an_exception_is_reported_before_the_frame_ends():
    def failing():
        raise KeyError

    recorder = Recorder(failing)
    with raises(KeyError):
        traced(recorder, failing)
    assert recorder.events == [("call", 0), ("line", 1), ("exception", 1), ("return", 1)]


def test_tracing_can_begin_in_the_middle_of_an_expression():
    def begin():
        sys._getframe(1).f_trace = recorder
        sys.settrace(recorder)
        return 10

    def busy(x):
        total = max(x, 2, begin())
        return total + x

    recorder = Recorder(busy)
    assert traced(None, lambda: busy(1)) == 11
    assert recorder.events == [("line", 2), ("return", 2)]


def test_a_generator_begun_untraced_reports_its_resumption():
    def steps():
        yield
        yield

    generator, recorder = steps(), Recorder(steps)
    next(generator)
    traced(recorder, generator.__next__)
    assert recorder.events == [("call", 1), ("line", 2), ("return", 2)]


def test_a_tracer_can_change_a_variable():
    def target():
        x = 1
        return x

    def rewrite(frame, line):
        if line == 2:
            frame.f_locals["x"] = "changed"

    assert traced(Recorder(target, rewrite), target) == "changed"


def test_a_tracer_can_jump_out_of_a_loop_but_not_into_one():
    def target(log):
        for n in range(3):
            log.append(n)
        log.append("end")

    def jump_at(start, end):
        def jump(frame, line):
            if line == start:
                frame.f_lineno += end - start

        return Recorder(target, jump)

    log = []
    traced(jump_at(2, 3), lambda: target(log))
    assert log == ["end"]
    with raises(ValueError, "can't jump into the body of a for loop"):
        traced(jump_at(3, 2), lambda: target(log))


@only_imugi
def test_a_tracer_cannot_jump_from_a_comprehension_into_a_with_block():
    def target():
        numbers = [
            abs(number)  # The stack holds the unbound variable where the block has its __exit__.
            for number in range(2)
        ]
        with memoryview(b""):
            numbers.clear()

    def jump(frame, line):
        if line == 2:
            frame.f_lineno += 4

    with raises(ValueError, "incompatible stacks"):
        traced(Recorder(target, jump), target)


def jump_once(origin, destination):
    pending = [origin]

    def jump(frame, line):
        if line in pending:
            pending.clear()
            frame.f_lineno += destination - origin

    return jump


@only_imugi
def test_a_tracer_cannot_jump_into_a_display_that_has_not_been_begun():
    def target(items):
        pair = (
            len(items),
            len(items),
        )
        return [
            *pair,
            *items,
        ]

    with raises(ValueError, "incompatible stacks"):
        traced(Recorder(target, jump_once(3, 7)), lambda: target("ab"))


def test_a_tracer_can_jump_within_a_display():
    def target(items):
        results.append(
            [
                *items,
                *"cd",
                *"ef",
            ]
        )

    results = []
    traced(Recorder(target, jump_once(4, 5)), lambda: target("ab"))
    assert results == [["a", "b", "e", "f"]]


@only_imugi
def test_a_tracer_cannot_jump_from_an_async_loop_into_a_plain_one():
    async def numbers():
        yield 1

    async def target():
        async for number in numbers():
            abs(number)
        for number in range(2):
            abs(number)

    with raises(ValueError, "can't jump into the body of a for loop"):
        traced(Recorder(target, jump_once(2, 4)), lambda: target().send(None))


@only_imugi
def test_a_finaliser_that_a_jump_sets_off_cannot_jump_too():
    class Meddler:
        def __iter__(self):
            return self

        def __next__(self):
            self.frame = sys._getframe(1)

        def __del__(self):
            with raises(ValueError, "f_lineno can only be set in a trace function"):
                self.frame.f_lineno += 1
            log.append("refused")

    def target():
        for _ in Meddler():
            log.append("skipped")
        log.append("end")

    log = []
    traced(Recorder(target, jump_once(2, 3)), target)
    assert log == ["refused", "end"]


def test_a_tracer_that_raises_is_removed():
    def broken(frame, event, argument):
        raise KeyError

    sys.settrace(broken)
    try:
        (lambda: None)()
    except KeyError:
        assert sys.gettrace() is None
    else:
        raise AssertionError


def test_a_profiler_sees_python_and_native_calls():
    def measure():
        return len("abc")

    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event))
    measure()
    sys.setprofile(None)
    assert events == ["call", "c_call", "c_return", "return", "c_call"]


def test_the_stop_iteration_that_ends_a_delegation_is_reported():
    class Done:
        def __iter__(self):
            return self

        def __next__(self):
            raise StopIteration

    def delegating():
        yield from Done()

    recorder = Recorder(delegating)
    traced(recorder, lambda: list(delegating()))
    assert recorder.events == [("call", 0), ("line", 1), ("exception", 1), ("return", 1)]
