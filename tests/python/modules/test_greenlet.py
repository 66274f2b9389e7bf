import contextlib
import contextvars
import gc
import io
import sys
import threading
import weakref

from support import IS_IMUGI, never_starved, only_imugi, raises, run_python, runs_once

# Elsewhere these tests need the package itself.
try:
    module = __import__("_greenlet" if IS_IMUGI else "greenlet")
except ImportError:
    sys.exit()
greenlet, getcurrent, GreenletExit = module.greenlet, module.getcurrent, module.GreenletExit


def back(*arguments, **keywords):
    return getcurrent().parent.switch(*arguments, **keywords)


def run_in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_switch_carries_arguments_both_ways():
    def echo(*arguments, **keywords):
        received = (arguments, keywords)
        for _ in range(4):
            received = back(received)
        return received

    child = greenlet(echo)
    assert not child and not child.dead
    assert child.switch(1, a=2) == ((1,), {"a": 2})
    assert child and not child.dead
    assert [child.switch(), child.switch(1, 2), child.switch(a=1)] == [(), (1, 2), {"a": 1}]
    assert child.switch(1, a=2) == ((1,), {"a": 2})
    assert child.dead and not child
    assert child.switch("to its parent") == "to its parent"


def test_an_ending_goes_to_the_parent_which_may_start_then():
    parent = greenlet(lambda result: result + 1)
    assert greenlet(lambda: 41, parent).switch() == 42
    with raises(ZeroDivisionError):
        greenlet(lambda: 1 / 0, greenlet(print)).switch()
    with raises(AttributeError, "run"):
        greenlet().switch()


def test_throw_raises_where_the_greenlet_waits():
    def catcher():
        try:
            back()
        except KeyError as error:
            back(error.args)

    child = greenlet(catcher)
    child.switch()
    assert child.throw(KeyError, "key") == ("key",)
    assert type(child.throw()) is GreenletExit and child.dead
    with raises(ValueError, "never ran"):
        greenlet(print).throw(ValueError("never ran"))
    with raises(TypeError, "exceptions must be classes, or instances, not str"):
        child.throw("text")


def test_a_switch_passes_through_native_calls_and_generators():
    def numbers():
        yield from sorted(range(3), key=back)

    child = greenlet(lambda: list(numbers()))
    assert [child.switch(), child.switch(9), child.switch(8), child.switch(7)] == [0, 1, 2, [2, 1, 0]]


def test_hot_loops_keep_their_own_variables():
    def count(step):
        total = 0.5
        for _ in range(30_000):
            total += step
            back()
        return total

    first, second = greenlet(count), greenlet(count)
    results = first.switch(1), second.switch(2)
    while first:
        results = first.switch(), second.switch()
    assert results == (30_000.5, 60_000.5)


def test_each_has_its_own_handled_exception_context_and_frames():
    variable = contextvars.ContextVar("variable", default="unset")

    def look():
        seen = sys.exception(), variable.get(), sys._getframe().f_back
        variable.set("child's")
        try:
            raise KeyError
        except KeyError:
            back(seen)

    def look_from_outside():
        variable.set("main's")
        child = greenlet(look)
        try:
            raise ValueError
        except ValueError:
            assert child.switch() == (None, "unset", None)
            assert type(sys.exception()) is ValueError
        assert (variable.get(), child.gr_context[variable]) == ("main's", "child's")
        assert child.gr_frame.f_back.f_code.co_name == "look" and getcurrent().gr_frame is None

    contextvars.Context().run(look_from_outside)


def test_dropping_a_suspended_greenlet_unwinds_it():
    log = []

    def wait():
        try:
            back()
        finally:
            log.append(type(sys.exception()))

    child = greenlet(wait)
    child.switch()
    reference = weakref.ref(child)
    del child
    assert log == [GreenletExit] and reference() is None

    held = [greenlet(wait)]
    held[0].switch()
    run_in_thread(held.clear)
    assert len(log) == 1
    getcurrent()
    assert len(log) == 2


@never_starved("a greenlet that cannot be unwound keeps its frames")
def test_a_subclass_with_a_finaliser_is_unwound_too():
    log = []

    def wait():
        try:
            back()
        finally:
            log.append("unwound")

    class Noting(greenlet):
        def __del__(self):
            log.append("finalised")

    Noting(wait).switch()
    assert log == ["finalised", "unwound"]


@never_starved("a greenlet that cannot be unwound keeps its frames")
def test_one_that_its_finaliser_revives_unwinds_later_as_itself():
    log, kept = [], []

    def wait():
        try:
            back()
        finally:
            log.append((type(getcurrent()).__name__, getcurrent().label))

    class Reviving(greenlet):
        def __del__(self):
            log.append("finalised")
            kept.append(self)

    child = Reviving(wait)
    child.label = "mine"
    child.switch()
    del child
    assert log == ["finalised"] and not kept[0].dead
    kept.clear()
    assert log == ["finalised", ("Reviving", "mine")]


def test_greenlets_that_start_one_another_without_end_meet_the_recursion_limit():
    def start_another():
        greenlet(start_another).switch()

    with raises(RecursionError):
        start_another()


@only_imugi
def test_an_ending_never_leaves_its_thread():
    foreign = []
    run_in_thread(lambda: foreign.append(getcurrent()))
    unstarted = greenlet(print)

    def bend_the_chain():
        unstarted.parent = foreign[0]

    with raises(module.error):
        greenlet(bend_the_chain, unstarted).switch()


def test_a_cycle_of_unstarted_greenlets_is_collected():
    child = greenlet()
    child.run = child.switch
    reference = weakref.ref(child)
    del child
    gc.collect()
    assert reference() is None


def test_parents_form_no_cycle():
    elder = greenlet()
    with raises(ValueError, "cyclic parent chain"):
        elder.parent = greenlet(parent=elder)
    with raises(AttributeError, "cannot set the parent of a main greenlet"):
        getcurrent().parent = elder


@runs_once("a greenlet whose thread has ended can never be unwound")
def test_a_greenlet_stays_on_its_thread():
    held = []
    run_in_thread(lambda: held.append(greenlet(back)) or held[0].switch())
    getcurrent()
    with raises(module.error):
        held[0].switch()


def test_the_trace_function_hears_of_each_switch():
    events, main, child = [], getcurrent(), greenlet(back)
    module.settrace(lambda event, pair: events.append((event, *pair)))
    try:
        child.switch()
        child.throw()
    finally:
        module.settrace(None)
    assert events == [("switch", main, child), ("switch", child, main), ("throw", main, child), ("switch", child, main)]


def test_endless_recursion_through_native_code_is_an_exception():
    class Endless:
        def __repr__(self):
            return repr(self)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000 if IS_IMUGI else limit)
    try:
        with raises(RecursionError):
            greenlet(repr).switch(Endless())
    finally:
        sys.setrecursionlimit(limit)


def test_more_greenlets_can_wait_than_the_system_has_mappings_for():
    program = f"""if True:
        from {module.__name__} import greenlet, getcurrent
        waiting = [greenlet(lambda: getcurrent().parent.switch()) for _ in range(40_000)]
        for each in waiting: each.switch()
        print(sum(each.switch(1) for each in waiting))"""
    assert run_python("-c", program).stdout == "40000\n"


def test_a_hot_greenlet_sees_what_changed_while_it_waited():
    class Meter:
        def read(self, n):
            back()
            return n

    def add_up(meter):
        total = 0
        for n in range(12_000):
            total += meter.read(n % 2)
        return total

    child = greenlet(add_up)
    child.switch(Meter())
    for _ in range(9_999):
        child.switch()
    inner = child.gr_frame.f_back
    assert (inner.f_locals["n"], inner.f_back.f_locals["total"]) == (1, 4_999)
    Meter.read = lambda self, n: 0.5
    assert child.switch() == 5_000 + 1_000


@never_starved("a greenlet that cannot be unwound keeps its frames")
def test_finalisers_switch_in_the_midst_of_hot_code():
    class Yielding:
        def __del__(self):
            back(sys._getframe(1).f_locals["n"])

    def churn():
        for n in range(8_000):
            [Yielding(), n]

    first, second = greenlet(churn), greenlet(churn)
    assert [(first.switch(), second.switch()) for _ in range(8_001)] == [(n, n) for n in range(8_000)] + [(None, None)]


@never_starved("a greenlet that cannot be unwound keeps its frames")
def test_one_that_revives_itself_is_told_to_exit_again():
    kept, exits = [], []

    def cling():
        try:
            back()
        except GreenletExit:
            kept.append(getcurrent())
        try:
            back()
        except GreenletExit:
            exits.append(id(getcurrent()))

    greenlet(cling).switch()
    identity = id(kept[0])
    kept.clear()
    assert exits == [identity]


@runs_once("a greenlet that ignores its exit is kept for good")
def test_one_that_ignores_its_exit_is_reported():
    def ignore():
        with contextlib.suppress(GreenletExit):
            back()
        back()

    with contextlib.redirect_stderr(io.StringIO()) as report:
        greenlet(ignore).switch()
    assert report.getvalue().startswith("GreenletExit did not kill <greenlet.greenlet object at ")
