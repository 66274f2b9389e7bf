import codecs
import gc
import pickle
import sys
import weakref

from building import load

from support import only_imugi, raises, unless_collector_is_eager

call = load("caller").call
rarities = load("rarities")
codecs.register_error("test.span", lambda error: (f"<{error.start}-{error.end}>", error.end))


def test_a_struct_sequence_made_at_run_time_is_a_class_like_any_other():
    record_type = rarities.make_record_type()
    record = record_type([1, 2.5, "three"])
    assert (record, record.left, record.hidden) == ((1, 2.5), 1, "three")
    assert repr(record) == "rarities.Record(left=1, right=2.5)"
    assert (record_type.__name__, record_type.__module__, record_type.__doc__) == ("Record", "rarities", "Two and one.")
    assert (record_type.__mro__[1:], record_type.__match_args__) == ((tuple, object), ("left", "right"))
    record_type.total = property(sum)
    record_type.__len__ = lambda self: 7
    assert (record.total, len(record)) == (3.5, 7)
    usual = record_type.__repr__
    record_type.__repr__ = lambda self: usual(self).upper()
    assert repr(record) == "RARITIES.RECORD(LEFT=1, RIGHT=2.5)"
    del record_type.__len__
    rarities.Record = record_type
    assert pickle.loads(pickle.dumps(record)).hidden == "three"
    with raises(TypeError, "type 'rarities.Record' is not an acceptable base type"):
        type("Derived", (record_type,), {})
    with raises(TypeError):
        tuple.__new__(record_type, [1])
    with raises(TypeError):
        record.__class__ = type("Plain", (tuple,), {"__slots__": ()})
    record_type.kept, reference = record, weakref.ref(record_type)
    del record, record_type, rarities.Record, usual
    gc.collect()
    assert reference() is None


def test_translation_hands_a_character_that_maps_to_none_to_the_error_handler():
    def translate(errors):
        return call("PyUnicode_Translate", "O:OOs", "abb가c", {97: "xy", 98: None, 99: 0x1F600}, errors)

    assert translate(b"ignore") == "xy가😀" and translate(b"replace") == "xy\ufffd\ufffd가😀"
    assert translate(b"test.span") == "xy<1-3>가😀"
    with raises(UnicodeTranslateError, "can't translate characters in position 1-2: character maps to <undefined>"):
        translate(b"strict")


@unless_collector_is_eager
def test_a_cycle_through_tp_del_is_put_in_garbage_whole():
    gc.collect()
    link, before = rarities.Link(), gc.get_stats()[2]["uncollectable"]
    link.next = [link, "kept"]
    del link
    assert gc.collect() == 2 == gc.get_stats()[2]["uncollectable"] - before
    link = gc.garbage.pop()
    assert link.next == [link, "kept"] and gc.garbage == []
    link.next = None


def test_the_collector_leaves_alone_what_tp_is_gc_disowns():
    for byte in range(8):
        rarities.refill(byte)
        holder = [rarities.fixed]
        gc.collect()
        assert rarities.refill(0) == bytes([byte]) * 32 and call("PyObject_IS_GC", "i:O", *holder) == 0


def test_an_extension_makes_a_slot_wrapper_of_its_own():
    class Owner:
        pass

    owner, wrapper = Owner(), rarities.make_wrapper(Owner)
    assert type(wrapper) is type(int.__add__) and (wrapper.__name__, wrapper.__doc__) == ("__call__", "Describes.")
    assert wrapper(owner, 1, 2.5) == (owner, (1, 2.5), "wrapped", None)
    Owner.__call__ = wrapper
    assert owner(key=1) == owner.__call__(key=1) == (owner, (), "wrapped", {"key": 1})
    with raises(TypeError, "descriptor '__call__' requires a 'Owner' object but received a 'int'"):
        wrapper(1)


def test_the_weak_references_to_an_object_can_be_walked():
    target = {1}
    assert rarities.list_weak_references(target) == []
    first, second = weakref.ref(target), weakref.ref(target, print)
    assert [id(each) for each in rarities.list_weak_references(target)] == [id(first), id(second)]
    del second


def test_the_frame_within_a_frame_object_tells_its_place():
    def waiting():
        yield

    generator = waiting()
    next(generator)
    frame = generator.gi_frame
    assert rarities.look_inside(frame) == (waiting.__code__, frame.f_lasti, frame.f_lineno)
    assert rarities.look_inside(sys._getframe())[2] == sys._getframe().f_lineno


def counting():
    yield 1
    yield 2


async def answering():
    return 42


async def streaming():
    yield 3


def test_generators_are_made_from_frames():
    for maker, function in [("PyGen_NewWithQualName", counting), ("PyAsyncGen_New", streaming)]:
        made = call(maker, "O:NOO", rarities.new_frame(function), "short", "long")
        assert (type(made), made.__name__, made.__qualname__) == (type(function()), "short", "long")


@only_imugi  # CPython starts such a frame at the wrong instruction.
def test_a_generator_made_from_a_frame_runs_its_code():
    assert list(call("PyGen_New", "O:N", rarities.new_frame(counting))) == [1, 2]
    with raises(StopIteration, "42"):
        call("PyCoro_New", "O:N00", rarities.new_frame(answering)).send(None)
    with raises(SystemError):
        call("PyGen_New", "O:N", rarities.new_frame(answering))
