"""`yield from` and `await`, when compiled code resumes the delegate itself."""

import types

from support import raises

HOT = 20_000


def inner():
    received = yield 1
    yield received
    return "done"


def outer(delegate):
    result = yield from delegate
    yield result


def warm():
    for _ in range(HOT):
        assert list(outer(inner())) == [1, None, "done"]


def test_a_hot_delegation_passes_on_what_is_sent():
    warm()
    generator = outer(inner())
    assert (next(generator), generator.send(7), next(generator)) == (1, 7, "done")


def test_a_hot_delegation_takes_any_iterable():
    warm()
    assert list(outer("ab")) == ["a", "b", None]


def test_a_hot_delegation_to_a_finished_generator_gives_none():
    warm()
    finished = inner()
    list(finished)
    assert list(outer(finished)) == [None]


def test_a_hot_delegation_refuses_a_running_generator():
    def selfish():
        yield from outer(running)

    warm()
    running = selfish()
    with raises(ValueError, "generator already executing"):
        next(running)


def test_a_hot_await_gives_results_and_errors():
    @types.coroutine
    def pause():
        yield

    async def share(number):
        await pause()
        return 12 // number

    async def total(numbers):
        result = 0
        for number in numbers:
            try:
                result += await share(number)
            except ZeroDivisionError:
                result += 0.5
        return result

    coroutine = total([3] * HOT + [0, 4])
    with raises(StopIteration, f"{4 * HOT + 3.5}"):
        while True:
            coroutine.send(None)
