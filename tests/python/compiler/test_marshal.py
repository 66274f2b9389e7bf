import contextlib
import io
import marshal
import random

from support import only_imugi, raises

VALUES = [
    *(None, True, ..., StopIteration, 0, -(2**31), 2**31, -(10**40), 1.5, float("inf"), -0.0, 2 - 3j),
    *("", "name", "한글\ud800", "x" * 300, b"\x00\xff", (), (1,) * 300, [1, [2]], {"a": {1: 2}}, {1}, frozenset({2})),
]


def test_every_version_gives_back_what_it_was_given():
    for version in range(marshal.version + 1):
        assert repr(marshal.loads(marshal.dumps(VALUES, version))) == repr(VALUES)


def test_the_bytes_are_those_of_the_format():
    assert marshal.dumps([1, 2**31, "é", None], 2) == (
        b"[\x04\x00\x00\x00i\x01\x00\x00\x00l\x03\x00\x00\x00\x00\x00\x00\x00\x02\x00u\x02\x00\x00\x00\xc3\xa9N"
    )


def test_code_still_runs():
    code = compile("[(lambda: x * 2)() for x in range(3)]", "<test>", "eval")
    copy = marshal.loads(marshal.dumps(code))
    assert (copy, copy.co_filename, eval(copy)) == (code, "<test>", [0, 2, 4])


def test_sharing_and_cycles_survive():
    inner = []
    outer = (inner, inner)
    inner.append(outer)
    copy = marshal.loads(marshal.dumps(outer))
    assert copy[0] is copy[1]
    assert copy[0][0] is copy


def test_a_file_is_read_one_value_at_a_time():
    file = io.BytesIO()
    marshal.dump([1, "two"], file)
    marshal.dump(3, file)
    file.seek(0)
    assert (marshal.load(file), marshal.load(file)) == ([1, "two"], 3)
    with raises(EOFError, "EOF read where object expected"):
        marshal.load(file)


def test_what_has_no_form_is_refused():
    with raises(ValueError, "unmarshallable object"):
        marshal.dumps([object()])
    deep = []
    for _ in range(3000):
        deep = [deep]
    with raises(ValueError, "object too deeply nested to marshal"):
        marshal.dumps(deep)


def test_truncated_data_raises_eof_error():
    data = marshal.dumps([VALUES, compile("lambda x: x.y", "<test>", "eval")])
    for length in range(len(data)):
        with raises(EOFError):
            marshal.loads(data[:length])


def test_data_that_ends_before_a_short_count_is_not_said_to_lack_an_object():
    for tag in (b"z", b"Z", b")", b"f", b"x"):
        with raises(EOFError, "EOF read where not expected"):
            marshal.loads(tag)


def test_a_float_in_text_has_no_spaces_or_underscores_and_ends_at_a_nul():
    assert marshal.loads(b"f\x041\0ab") == 1.0
    assert marshal.loads(b"x\x04-inf\x051e999") == complex("-inf+infj")
    for text in (b" 1.5", b"1.5 ", b"1_0", b"", b"1e", b"\xff1"):
        with raises(ValueError, f"could not convert string to float: '{text.decode(errors='replace')}'"):
            marshal.loads(b"f" + bytes([len(text)]) + text)


def test_other_bytes_in_an_ascii_str_are_latin_1():
    for head in (b"z\x03", b"Z\x03", b"a\x03\0\0\0", b"A\x03\0\0\0"):
        assert marshal.loads(head + b"\xc3\xa9\xff") == "\xc3\xa9\xff"


@only_imugi
def test_damaged_data_raises_or_loads():
    data = marshal.dumps([VALUES[:14], compile("lambda x: x in {'a', (1, 2)}", "<test>", "eval")])
    generator = random.Random(1)
    loaded = 0
    for _ in range(5000):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] = generator.randrange(256)
        with contextlib.suppress(EOFError, ValueError, TypeError, OverflowError):
            marshal.loads(damaged)
            loaded += 1
    assert 0 < loaded < 5000
