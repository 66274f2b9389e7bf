import gc
import sys
import weakref

from support import only_imugi, raises


def drive(awaitable):
    try:
        while True:
            awaitable.send(None)
    except StopIteration as stop:
        return stop.value


def test_delegation_passes_values_exceptions_and_the_result():
    def inner():
        try:
            received = yield "first"
            yield received
        except KeyError:
            return "caught"

    def outer():
        yield (yield from inner())

    generator = outer()
    assert [next(generator), generator.send("sent"), generator.throw(KeyError)] == ["first", "sent", "caught"]


def test_dropping_a_generator_runs_its_finally_at_once():
    log = []

    def guarded():
        try:
            yield
        finally:
            log.append("closed")

    for _ in guarded():
        break
    assert log == ["closed"]


def test_stop_iteration_cannot_leak_out_of_a_generator():
    with raises(RuntimeError, "generator raised StopIteration"):
        list(next(iter(())) for _ in range(1))


def test_a_running_generator_cannot_be_resumed():
    def selfish():
        yield from generator

    generator = selfish()
    with raises(ValueError, "generator already executing"):
        next(generator)


def test_a_generator_keeps_its_own_handled_exception():
    def handler():
        try:
            raise KeyError
        except KeyError:
            yield
            yield sys.exception()

    generator = handler()
    next(generator)
    assert sys.exception() is None
    assert type(next(generator)) is KeyError


def test_a_cycle_through_a_suspended_stack_is_collected():
    def holder():
        return [(yield), (yield)]

    generator = holder()
    next(generator)
    generator.send(generator)
    reference = weakref.ref(generator)
    del generator
    gc.collect()
    assert reference() is None


def test_a_frame_object_outlives_its_generator():
    def remembering(value):
        yield

    generator = remembering("kept")
    next(generator)
    frame = generator.gi_frame
    list(generator)
    assert (generator.gi_frame, frame.f_locals) == (None, {"value": "kept"})


def test_an_async_generator_yields_and_closes():
    log = []

    async def numbers():
        try:
            for n in range(5):
                yield n
        finally:
            log.append("closed")

    async def consume():
        generator = numbers()
        log.append(await anext(generator))
        log.append(await generator.asend(None))
        await generator.aclose()
        return [n async for n in numbers()]

    assert drive(consume()) == [0, 1, 2, 3, 4]
    assert log == [0, 1, "closed", "closed"]


def test_a_coroutine_cannot_be_awaited_twice():
    async def once():
        return 1

    coroutine = once()
    assert drive(coroutine) == 1
    with raises(RuntimeError, "cannot reuse already awaited coroutine"):
        coroutine.send(None)


@only_imugi
def test_the_code_of_a_generator_expression_refuses_what_is_not_an_iterator():
    function = type(drive)((x for x in ()).gi_code, {})
    assert list(function(iter([1]))) == [1]
    for argument in ([1], 7):
        with raises(TypeError, f"'{type(argument).__name__}' object is not an iterator"):
            function(argument)


def test_a_generator_drops_its_dict_of_locals_first_unless_it_simply_returns():
    class Noted(str):
        def __del__(self):
            dropped.append(str(self))

    def generate():
        _early = Noted("early")
        locals()
        _late = Noted("late")
        yield

    for finish, keeps_frame, order in [
        (list, False, ["late", "early"]),
        (list, True, ["early", "late"]),
        (lambda generator: generator.close(), False, ["early", "late"]),
        (lambda generator: generator.close(), True, ["early", "late"]),
        (id, False, ["early", "late"]),
    ]:
        dropped = []
        generator = generate()
        next(generator)
        frame = generator.gi_frame if keeps_frame else None
        finish(generator)
        del generator, frame
        assert dropped == order
