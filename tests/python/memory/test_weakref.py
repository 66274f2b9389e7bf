import gc
import random
import weakref

from support import raises


class Thing:
    pass


def test_references_without_callbacks_are_shared():
    thing = Thing()
    with_callback = weakref.ref(thing, id)
    plain = weakref.ref(thing)
    assert plain is weakref.ref(thing) is thing.__weakref__
    assert plain is not with_callback
    assert weakref.getweakrefcount(thing) == 2


def test_callbacks_run_newest_first_once_all_references_are_dead():
    thing, seen = Thing(), []
    references = [weakref.ref(thing, lambda _, n=n: seen.append((n, references[0]()))) for n in range(3)]
    del thing
    assert seen == [(2, None), (1, None), (0, None)]


def test_a_callback_that_is_garbage_itself_never_runs():
    thing, seen = Thing(), []
    thing.cycle = thing
    thing.inside = weakref.ref(thing, lambda _: seen.append("inside"))
    outside = weakref.ref(thing, lambda _: seen.append("outside"))
    del thing
    gc.collect()
    assert (seen, outside()) == (["outside"], None)


def test_each_of_many_references_follows_its_own_referent():
    things = [Thing() for _ in range(5000)]
    references = [weakref.ref(thing) for thing in things]
    for index in random.Random(4).sample(range(5000), 4900):
        things[index] = None
    assert [reference() for reference in references] == things
    assert all(weakref.ref(thing) is references[i] for i, thing in enumerate(things) if thing)


def test_built_in_types_can_be_referred_to_but_numbers_cannot():
    assert weakref.ref(int)() is int
    with raises(TypeError, "cannot create weak reference to 'int' object"):
        weakref.ref(1)


def test_a_proxy_stands_in_until_its_referent_dies():
    class Items(list):
        pass

    items = Items([1, 2])
    proxy = weakref.proxy(items)
    proxy.append(3)
    assert (len(proxy), proxy[-1], proxy * 2, list(reversed(proxy))) == (3, 3, [1, 2, 3] * 2, [3, 2, 1])
    del items
    with raises(ReferenceError, "weakly-referenced object no longer exists"):
        len(proxy)
