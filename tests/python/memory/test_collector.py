import gc
import itertools
import weakref

from support import only_imugi, run_python, unless_collector_is_eager


class Node:
    def __init__(self, other=None):
        self.other = other


def cycle(kind=Node):
    node = kind()
    node.other = node
    return node


def test_cycles_through_each_kind_of_container_are_freed():
    wrappers = (lambda x: [x], lambda x: (x,) * 100, lambda x: {0: x}, lambda x: {x}, lambda x: lambda: x, Node, vars)
    for wrap in wrappers:
        node = Node()
        node.other = wrap(node)
        watcher = weakref.ref(node)
        del node
        gc.collect()
        assert watcher() is None


def test_a_class_is_freed_with_its_instances():
    class Passing:
        pass

    Passing.instance = Passing()
    watcher = weakref.ref(Passing)
    del Passing
    gc.collect()
    assert watcher() is None


@unless_collector_is_eager
def test_a_young_collection_spares_what_an_old_object_holds():
    holder = Node()
    gc.collect()
    holder.other = cycle()
    kept, dropped = weakref.ref(holder.other), weakref.ref(cycle())
    gc.collect(0)
    assert (kept(), dropped()) == (holder.other, None)


def test_collections_start_by_themselves_unless_disabled():
    gc.collect()
    gc.disable()
    try:
        watcher = weakref.ref(cycle())
        ballast = [[] for _ in range(50_000)]
        assert watcher() is not None
    finally:
        gc.enable()
    ballast += [[] for _ in range(50_000)]
    assert watcher() is None


def test_garbage_that_has_grown_old_does_not_pile_up():
    gc.collect()
    before = len(gc.get_objects())
    for _ in range(40):
        batch = [cycle() for _ in range(30_000)]
    assert len(gc.get_objects()) - before < 15 * len(batch)


@unless_collector_is_eager
@only_imugi
def test_cycles_that_hold_large_blocks_are_collected_sooner():
    gc.collect()
    watchers = []
    for _ in range(100):
        node = cycle()
        node.payload = bytes(2**20)
        watchers.append(weakref.ref(node))
    assert sum(watcher() is not None for watcher in watchers) < 30


def test_a_resurrected_cycle_is_whole_and_is_finalised_only_once():
    saved = []

    class Phoenix(Node):
        def __del__(self):
            saved.append(self)

    cycle(Phoenix).payload = [1, 2]
    bystander = weakref.ref(cycle())
    gc.collect()
    assert saved[0].other is saved[0]
    assert saved[0].payload == [1, 2]
    assert bystander() is None
    watcher = weakref.ref(saved.pop())
    gc.collect()
    assert (saved, watcher()) == ([], None)


def test_a_long_chain_is_freed_and_collected_without_recursion():
    for wrap in (Node, lambda x: [x], lambda x: (x,), lambda x: {0: x}, lambda x: slice(x)):
        chain = Node()
        watcher = weakref.ref(chain)
        for _ in range(200_000):
            chain = wrap(chain)
        gc.collect()
        del chain
        assert watcher() is None


@only_imugi
def test_a_collection_needs_no_memory_to_spare():
    program = """
import gc, resource
collect = gc.collect
collect()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**25, resource.RLIM_INFINITY))
chain = []
try:
    for _ in range(1_000_000):  # A sanitizer has reserved its memory already, and never runs out.
        chain = [chain]
except MemoryError:
    pass
collect()
chain = None
print("survived")
"""
    assert run_python("-c", program).stdout == "survived\n"


def test_frozen_garbage_waits_until_it_is_unfrozen():
    node = cycle()
    watcher = weakref.ref(node)
    gc.freeze()
    del node
    gc.collect()
    assert watcher() is not None
    gc.unfreeze()
    gc.collect()
    assert watcher() is None


def test_referents_and_referrers():
    node = Node()
    holder = [node, 7, 0.5]
    assert set(gc.get_referents(holder)) == {node, 7, 0.5}
    assert any(found is holder for found in gc.get_referrers(node))


def test_a_generator_is_no_referrer_of_its_variables_while_it_is_the_one_that_asks():
    def ask(node):
        return gc.get_referrers(node)

    def holder():
        node = Node()
        yield gc.get_referrers(node), ask(node)

    generator = holder()
    assert next(generator) == ([], [generator])


@unless_collector_is_eager
def test_callbacks_bracket_a_collection():
    gc.collect()
    seen = []
    gc.callbacks.append(lambda phase, info: seen.append((phase, info["generation"])))
    try:
        gc.collect(1)
    finally:
        gc.callbacks.clear()
    assert seen == [("start", 1), ("stop", 1)]


@only_imugi
def test_a_file_that_a_cycle_holds_is_flushed_before_it_is_closed():
    holder = [open("held.txt", "w", encoding="ascii")]
    holder.append(holder)
    holder[0].write("kept")
    del holder
    gc.collect()
    with open("held.txt", encoding="ascii") as file:
        assert file.read() == "kept"


def test_an_owner_is_finalised_before_what_it_made():
    log = []

    class Part:
        def __del__(self):
            log.append("part")

    class Owner:
        def __init__(self):
            self.me, self.part, self.padding = self, Part(), None

        def __del__(self):
            log.append("owner")

    Owner()
    gc.collect()
    assert log == ["owner", "part"]


@unless_collector_is_eager
def test_young_collections_find_a_cycle_made_after_idle_ones():
    class Node:
        pass

    for size in (0, 10_000):
        gc.collect()
        assert [gc.collect(0) for _ in range(3)] == [0, 0, 0]
        node = Node()
        node.items = (node,) * (size + 1)
        reference = weakref.ref(node)
        del node
        gc.collect(0)
        assert reference() is None


def test_a_collection_while_iterators_are_opened_does_not_hide_their_cycle():
    class Collecting:
        def __iter__(self):
            gc.collect()
            return self

        def __next__(self):
            return 1

    for adapt in (zip, itertools.zip_longest, lambda source: map(abs, source)):
        source = Collecting()
        source.adapter = adapt(source)
        reference = weakref.ref(source)
        del source
        gc.collect()
        assert reference() is None
