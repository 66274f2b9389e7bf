"""Once the collector has begun to take garbage apart, it is kept from Python code."""

import gc
import weakref

from support import only_imugi


class Node:
    pass


@only_imugi
def test_weak_reference_made_by_a_finalizer_dies_before_the_garbage_is_cleared():
    references, seen = [], []

    class Finalized:
        def __del__(self):
            references.extend(
                weakref.ref(node, lambda _: seen.append([r() for r in references])) for node in self.nodes
            )

    garbage = Finalized()
    garbage.nodes = [Node(), Node()]
    for node in garbage.nodes:
        node.owner = garbage
    del garbage, node
    gc.collect()
    assert seen == [[None, None], [None, None]]


@only_imugi
def test_finalizer_that_a_class_gains_during_a_collection_is_not_run():
    finalized = []

    class Late:
        pass

    late, trigger = Late(), Node()
    late.cycle = [late, trigger]
    reference = weakref.ref(trigger, lambda _: setattr(Late, "__del__", lambda self: finalized.append(self)))
    del late, trigger
    gc.collect()
    assert reference() is None and finalized == []


@only_imugi
def test_exporter_collected_with_its_view_is_not_called_half_cleared():
    released = []

    class Exporter:
        def __buffer__(self, flags):
            return memoryview(b"bytes")

        def __release_buffer__(self, view):
            released.append(self)

    doomed, living = Exporter(), Exporter()
    doomed.views = [memoryview(doomed), memoryview(living)]
    del doomed
    gc.collect()
    assert released == [living]
