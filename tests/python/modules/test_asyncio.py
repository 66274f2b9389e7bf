import asyncio
import contextvars
import functools

from support import raises


def in_a_loop(test):
    return functools.wraps(test)(lambda: asyncio.run(test()))


@in_a_loop
async def test_callbacks_run_in_order_unless_removed():
    future, seen = asyncio.Future(), []
    callbacks = [lambda _, i=i: seen.append(i) for i in range(3)]
    for callback in callbacks * 2:
        future.add_done_callback(callback)
    assert future.remove_done_callback(callbacks[1]) == 2
    future.set_result((1, 2))
    assert (await future, seen) == ((1, 2), [])
    await asyncio.sleep(0)
    assert seen == [0, 2, 0, 2]
    with raises(asyncio.InvalidStateError):
        future.set_result(None)


@in_a_loop
async def test_cancelling_a_task_cancels_what_it_awaits():
    future = asyncio.Future()
    task = asyncio.ensure_future(asyncio.wait_for(future, None))
    await asyncio.sleep(0)
    assert task.cancel("why")
    with raises(asyncio.CancelledError, "why"):
        await task
    assert (future.cancelled(), task.cancelled(), task.cancelling()) == (True, True, 1)


@in_a_loop
async def test_task_has_its_own_copy_of_the_context():
    variable = contextvars.ContextVar("variable")
    variable.set("outer")

    async def change():
        seen = variable.get()
        variable.set("inner")
        await asyncio.sleep(0)
        return seen, variable.get()

    assert await asyncio.create_task(change()) == ("outer", "inner")
    assert variable.get() == "outer"


@in_a_loop
async def test_eager_task_runs_inside_its_constructor():
    async def identify():
        return asyncio.current_task()

    outer = asyncio.current_task()
    task = asyncio.Task(identify(), loop=asyncio.get_running_loop(), eager_start=True)
    assert task.result() is task
    assert asyncio.current_task() is outer


@in_a_loop
async def test_bad_yield_is_thrown_back():
    class Stranger:
        def __await__(self):
            yield 5

    with raises(RuntimeError, "Task got bad yield: 5"):
        await Stranger()


@in_a_loop
async def test_exception_that_nothing_saw_is_reported():
    reports = []
    asyncio.get_running_loop().set_exception_handler(lambda loop, details: reports.append(details["message"]))
    asyncio.Future().set_exception(KeyError)
    seen = asyncio.Future()
    seen.set_exception(KeyError)
    seen.exception()
    del seen
    assert reports == ["Future exception was never retrieved"]
