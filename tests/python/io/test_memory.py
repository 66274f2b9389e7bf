import copy
import io

from support import only_imugi, raises


def test_value_that_was_handed_out_never_changes():
    initial = b"abcd"
    stream = io.BytesIO(initial)
    stream.write(b"x")
    first = stream.getvalue()
    stream.getbuffer()[1] = ord("y")
    assert (initial, first, stream.getvalue()) == (b"abcd", b"xbcd", b"xycd")


@only_imugi
def test_value_hashes_by_its_present_contents():
    stream = io.BytesIO()
    stream.write(b"abc")
    hash(stream.getvalue())
    stream.seek(0)
    stream.write(b"x")
    assert hash(stream.getvalue()) == hash(b"xbc")


def test_contents_cannot_move_while_a_view_is_out():
    stream = io.BytesIO(b"abc")
    with stream.getbuffer():
        for change in (lambda: stream.write(b"long enough"), stream.truncate, stream.close):
            with raises(BufferError):
                change()
    stream.close()


def test_writing_past_the_end_fills_the_gap_with_zeros():
    for stream, piece, expected in [(io.BytesIO(b"abc"), b"z", b"a\0\0z"), (io.StringIO("abc"), "z", "a\0\0z")]:
        stream.truncate(1)
        stream.seek(3)
        stream.write(piece)
        assert stream.getvalue() == expected


def test_text_widens_and_narrows_with_its_characters():
    stream = io.StringIO()
    for piece in ("plain ", "é ", "용 ", "🐉"):
        stream.write(piece)
    assert stream.getvalue() == "plain é 용 🐉"
    stream.seek(0)
    assert stream.read(5).isascii()


def test_text_is_translated_as_it_is_written():
    assert io.StringIO("a\r\nb\r", newline=None).getvalue() == "a\nb\n"
    assert io.StringIO("a\nb", newline="\r\n").readlines() == ["a\r\n", "b"]


def test_copy_keeps_contents_position_and_attributes():
    for stream in (io.BytesIO(b"abc"), io.StringIO("abc")):
        stream.read(1)
        stream.label = "mine"
        twin = copy.deepcopy(stream)
        assert (twin.read(), twin.label) == (stream.read(), "mine")


def test_view_of_no_dimensions_has_as_many_bytes_as_its_exporter_says():
    import ctypes

    class Empty(ctypes.Structure):
        pass

    for size in (0, 2):
        structure = Empty()
        ctypes.resize(structure, size)
        assert io.BytesIO(b"abc").readinto(memoryview(structure).cast("B")) == size
