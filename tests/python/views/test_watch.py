"""imugi.watch: one object, followed to the moment that its memory is freed."""

import gc
import sys

from support import only_imugi, run_python


def watch(value):
    import imugi

    return imugi.watch(value, quiet=True)


@only_imugi
def test_watch_holds_no_reference_and_notes_the_line():
    for make in (lambda: [1], lambda: "long".center(999), lambda: type("A", (), {})(), lambda: 2 ** len(sys.path * 99)):
        value = make()
        watched = watch(value)
        assert watched.alive and watched.held_by.endswith("variable value")
        del value
        line = sys._getframe().f_lineno - 1
        assert (watched.freed_at, watched.cause) == (f"{__file__}:{line}", "its count reached zero")


@only_imugi
def test_cycle_waits_for_the_collector():
    ring = []
    ring.append(ring)
    watched = watch(ring)
    del ring
    assert watched.held_by.startswith("nothing that a variable leads to")
    gc.collect()
    assert watched.cause == "the collector broke a cycle"


@only_imugi
def test_resurrected_object_is_still_alive():
    saved = []
    watched = watch(type("Phoenix", (), {"__del__": lambda self: saved.append(self)})())
    assert watched.alive
    saved.clear()
    assert not watched.alive


@only_imugi
def test_many_objects_are_told_apart():
    values = [[number] for number in range(2000)]
    watches = [watch(value) for value in values]
    del values[::3]
    assert [watched.alive for watched in watches] == [number % 3 != 0 for number in range(2000)]


@only_imugi
def test_immediate_and_immortal_values_are_never_freed():
    for value in (1, 1.5, None):
        assert "never freed" in repr(watch(value))


@only_imugi
def test_prompt_announces_the_moment():
    session = run_python("-qi", input="import imugi\nx = [1]\nw = imugi.watch(x)\nw\ndel x\n")
    assert "is alive, held by global x" in session.stdout
    assert "was freed at <stdin>:1: its count reached zero" in session.stderr
