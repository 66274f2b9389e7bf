import array
import gc
import pickle
import weakref

from support import raises


def test_slices_share_the_memory():
    data = bytearray(b"abcdef")
    view = memoryview(data)[::-2]
    view[0] = ord("F")
    assert (data, bytes(view), view.strides, view.contiguous) == (b"abcdeF", b"Fdb", (-2,), False)


def test_overlapping_assignment_reads_before_it_writes():
    view = memoryview(bytearray(b"abcdef"))
    view[::-1] = view
    view[1:] = view[:-1]
    assert view == b"ffedcb"


def test_casting_changes_format_and_shape():
    view = memoryview(array.array("h", range(6))).cast("B").cast("h", (2, 3))
    assert (view.tolist(), view[1, -1]) == ([[0, 1, 2], [3, 4, 5]], 5)
    assert view.tobytes("F") == array.array("h", [0, 3, 1, 4, 2, 5]).tobytes()
    with raises(TypeError, "memoryview: cannot cast between two non-byte formats"):
        view.cast("i")


def test_equality_is_by_value():
    assert memoryview(array.array("d", [1, 2])) == b"\1\2"
    not_a_number = memoryview(array.array("d", [float("nan")]))
    assert not_a_number != not_a_number
    assert hash(memoryview(b"abc")[::-1]) == hash(b"cba")


def test_items_must_fit_their_format():
    view = memoryview(bytearray(2)).cast("h")
    with raises(ValueError, "memoryview: invalid value for format 'h'"):
        view[0] = 2**15
    with raises(TypeError, "memoryview: invalid type for format 'h'"):
        view[0] = 1.0


def test_the_buffer_is_held_until_the_last_view_is_released():
    data = bytearray(b"abc")
    view = memoryview(data)
    part = view[1:]
    view.release()
    with raises(BufferError):
        data.clear()
    part.release()
    data.clear()


def test_a_value_that_releases_the_view_is_not_stored():
    view = memoryview(bytearray(1))

    class Releasing:
        def __index__(self):
            view.release()
            return 1

    with raises(ValueError, "operation forbidden on released memoryview object"):
        view[0] = Releasing()


def test_a_cycle_through_a_view_is_collected():
    class Holder(bytearray):
        pass

    holder = Holder(b"abc")
    holder.view = memoryview(holder)
    reference = weakref.ref(holder)
    del holder
    gc.collect()
    assert reference() is None


def test_a_view_cannot_be_pickled():
    with raises(TypeError) as caught:
        pickle.dumps(memoryview(b"a"))
    assert str(caught.value).startswith("cannot pickle")


def test_a_list_takes_every_item_of_a_view_of_any_length_stride_or_format():
    data = bytes(range(256)) * 5
    for length in 0, 1, 2, 256, 257, 258, 514, 515, 1280:
        for step in 1, 3, -1:
            assert list(memoryview(data)[:length][::step]) == list(data[:length][::step])
    assert list(memoryview(b"\x01\xff").cast("b")) == [1, -1]
    assert list(memoryview(b"ab").cast("c")) == [b"a", b"b"]


def test_a_list_takes_what_is_left_of_a_views_iterator_unless_the_view_is_released():
    view = memoryview(b"abcd")
    used, stale = iter(view), iter(view)
    next(used)
    assert list(used) == [98, 99, 100] and list(used) == []
    view.release()
    with raises(ValueError, "operation forbidden on released memoryview object"):
        list(stale)
