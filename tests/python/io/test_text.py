import io

from support import raises

MIXED = "one\r\n둘\rthree\n🐉\r"


def wrap(data, chunk_size=8192, **options):
    stream = io.TextIOWrapper(io.BytesIO(data), **options)
    stream._CHUNK_SIZE = chunk_size
    return stream


def test_lines_end_as_newline_says_wherever_chunks_are_cut():
    expected = {
        None: ["one\n", "둘\n", "three\n", "🐉\n"],
        "": ["one\r\n", "둘\r", "three\n", "🐉\r"],
        "\n": ["one\r\n", "둘\rthree\n", "🐉\r"],
        "\r": ["one\r", "\n둘\r", "three\n🐉\r"],
        "\r\n": ["one\r\n", "둘\rthree\n🐉\r"],
    }
    for newline, lines in expected.items():
        for encoding in ("utf-8", "utf-16", "utf-8-sig"):
            for chunk_size in range(1, 12):
                assert list(wrap(MIXED.encode(encoding), chunk_size, encoding=encoding, newline=newline)) == lines


def test_character_that_holds_the_byte_of_a_newline_ends_no_line():
    assert list(wrap("上\u0a0d\n하".encode(), encoding="utf-8")) == ["上\u0a0d\n", "하"]


def test_endings_that_were_seen_are_reported():
    stream = wrap(MIXED.encode(), encoding="utf-8")
    assert stream.newlines is None
    stream.read()
    assert stream.newlines == ("\r", "\n", "\r\n")


def test_every_position_that_tell_gives_can_be_returned_to():
    for encoding in ("utf-8", "utf-16", "utf-7"):
        for chunk_size in (1, 3, 100):
            stream = wrap((MIXED * 2).encode(encoding), chunk_size, encoding=encoding)
            text = stream.read()
            stream.seek(0)
            positions = []
            for _ in text:
                positions.append(stream.tell())
                stream.read(1)
            for index, position in enumerate(positions):
                stream.seek(position)
                assert stream.read() == text[index:]


def test_iteration_turns_tell_off_until_the_end():
    stream = wrap(b"a\nb\n", encoding="ascii")
    next(stream)
    with raises(OSError, "telling position disabled by next() call"):
        stream.tell()
    list(stream)
    assert stream.tell() == 4


def test_character_cut_short_by_the_end_is_an_error():
    with raises(UnicodeDecodeError):
        list(wrap("용".encode()[:2], encoding="utf-8"))
    assert wrap("용".encode()[:2], encoding="utf-8", errors="replace").read(5) == "\ufffd"


def test_writes_wait_until_a_line_ends_or_the_stream_is_flushed():
    binary = io.BytesIO()
    stream = io.TextIOWrapper(binary, "latin-1", newline="\r\n", line_buffering=True)
    assert stream.write("é") == 1
    assert binary.getvalue() == b""
    stream.write("\n")
    assert binary.getvalue() == b"\xe9\r\n"


def test_appending_adds_no_second_byte_order_mark():
    for text in ("a", "b"):
        with open("marked", "a", encoding="utf-16") as file:
            file.write(text)
    with open("marked", "rb") as file:
        assert file.read() == "ab".encode("utf-16")


def test_encoding_can_change_only_before_the_first_read():
    stream = wrap(b"\xe9\n\n", encoding="ascii")
    stream.reconfigure(encoding="latin-1")
    assert stream.readline() == "é\n"
    with raises(io.UnsupportedOperation):
        stream.reconfigure(encoding="utf-8")
