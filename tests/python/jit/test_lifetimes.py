"""Compiled code leaves counts and objects out, yet finalisers run at the same moments and in the same order."""

import gc
import signal
import weakref

from support import never_starved, only_imugi, raises

HOT = 10_000


class Noisy:
    def __init__(self, log, name):
        self.log = log
        self.name = name

    def __del__(self):
        self.log.append(self.name)


def test_a_tuple_that_was_never_made_releases_its_last_item_first():
    log = []
    for _ in range(HOT):
        held = Noisy(log, 1), Noisy(log, 2)
        held = None  # noqa: F841
    assert log == [2, 1] * HOT


def test_an_object_in_two_variables_is_freed_with_the_second():
    def drop(first, second):
        again = first  # noqa: F841

    log = []
    for _ in range(HOT):
        drop(Noisy(log, 1), Noisy(log, 2))
    assert log == [2, 1] * HOT


def test_an_item_in_a_variable_outlives_its_container():
    def drop(container, second):
        item = container[0]  # noqa: F841

    log = []
    for _ in range(HOT):
        drop([Noisy(log, 1)], Noisy(log, 2))
    assert log == [2, 1] * HOT


@only_imugi
def test_a_collection_that_appending_asks_for_comes_before_the_loops_test():
    collections, late = [], []

    def fill():
        kept = []
        collections.clear()
        while not collections:
            late.append(len(collections))
            kept.append([])

    gc.callbacks.append(lambda phase, details: collections.append(phase))
    try:
        for _ in range(20):
            fill()
    finally:
        gc.callbacks.pop()
    assert not any(late)


@never_starved("it uses the timer that the runner does")
def test_a_signal_that_raises_at_an_append_loses_neither_the_list_nor_the_item():
    class Item:
        pass

    def fill(items):
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        while True:
            items.append((items, items))

    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(30):
            items = [Item()]
            first = weakref.ref(items[0])
            with raises(KeyboardInterrupt):
                fill(items)
            del items
            gc.collect()
            assert first() is None
    finally:
        signal.signal(signal.SIGALRM, former)


def test_a_finaliser_can_run_while_many_tuples_are_unmade():
    def hold(i, things):
        a, b, c = (i, 1, 2, 3, 4, 5, 6), (i, 2, 3, 4, 5, 6, 7), (i, 3, 4, 5, 6, 7, 8)
        d, e, f = (i, 4, 5, 6, 7, 8, 9), (i, 5, 6, 7, 8, 9, 0), (i, 6, 7, 8, 9, 0, 1)
        g, h, k = (i, 7, 8, 9, 0, 1, 2), (i, 8, 9, 0, 1, 2, 3), (i, 9, 0, 1, 2, 3, 4)
        m, n = (i, 0, 1, 2, 3, 4, 5), (i, 1, 1, 1, 1, 1, 1)
        things.pop()
        return a[1] + b[1] + c[1] + d[1] + e[1] + f[1] + g[1] + h[1] + k[1] + m[1] + n[1]

    log = []
    for i in range(HOT):
        assert hold(i, [Noisy(log, i) if i == HOT - 1 else log]) == 46
    assert log == [HOT - 1]
