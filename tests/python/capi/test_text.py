import pathlib

from building import load

from support import is_sanitized, raises

caller = load("caller")
call = caller.call
TEXTS = ["", "plain", "café", "한글", "a😀"]


def test_strs_of_every_width_cross_as_utf8():
    for text in TEXTS:
        encoded = text.encode()
        assert call("PyUnicode_AsUTF8AndSize", "s:O>n", text) == (encoded, len(encoded))
        assert call("PyUnicode_FromString", "O:s", encoded) == text
        assert call("PyUnicode_FromKindAndData", "O:isn", 4, text.encode("utf-32-le"), len(text)) == text
    with raises(UnicodeEncodeError):
        call("PyUnicode_AsUTF8", "s:O", "\ud800")
    with raises(TypeError, "bad argument type for built-in operation"):
        call("PyUnicode_AsUTF8", "s:O", b"")


def test_formats_take_objects_and_c_values():
    template = b"%-4d|%05zd|%.2s|%U|%R|%S|%V|%c|%x"
    made = call("PyUnicode_FromFormat", "O:sinsOOO0sii", template, 1, -2, b"abc", "é", "r", 1.5, b"v", 0x100, 255)
    assert made == "1   |-0002|ab|é|'r'|1.5|v|Ā|ff"
    assert call("PyBytes_FromFormat", "O:ssni", b"%s %zd %c %y %d", b"\xff", -3, 200) == b"\xff -3 \xc8 %y %d"


def test_the_writer_widens_as_it_goes():
    assert caller.write_all(TEXTS * 50) == ",".join(TEXTS * 50) + ","
    assert caller.write_all([]) == ""


def test_searches_take_the_bounds_of_a_slice():
    assert call("PyUnicode_Find", "n:OOnni", "abcabc", "bc", 0, -1, -1) == 1
    assert call("PyUnicode_Find", "n:OOnni", "abc", "", 4, 9, 1) == -1
    assert call("PyUnicode_FindChar", "n:Oinni", "a한a", ord("한"), 0, 99, 1) == 1
    assert call("PyUnicode_Count", "n:OOnn", "aaaa", "aa", 0, 99) == 2
    assert call("PyUnicode_Count", "n:OOnn", "abc", "", 0, 99) == 4
    assert call("PyUnicode_Tailmatch", "n:OOnni", "abc", "b", 0, 2, 1) == 1


def test_methods_ignore_what_a_subclass_overrides():
    class Loud(str):
        def partition(self, separator):
            raise AssertionError

    assert call("PyUnicode_Partition", "O:OO", Loud("a=b"), "=") == ("a", "=", "b")
    assert call("PyUnicode_RSplit", "O:O0n", "a b c", 1) == ["a b", "c"]
    assert call("PyUnicode_Join", "O:0O", ("a", "é")) == "a é"
    assert call("PyUnicode_Replace", "O:OOOn", "aaa", "a", "한", 2) == "한한a"
    assert call("PyUnicode_Substring", "O:Onn", "한ab", 1, 99) == "ab"
    assert call("PyUnicode_Format", "O:OO", "%d %.1f", (300, 2.25)) == "300 2.2"
    assert call("PyUnicode_Append", "v:+OO", "a", "é") == (None, "aé")
    assert (
        call("PyUnicode_Compare", "i:OO", "a", "z") == call("PyUnicode_CompareWithASCIIString", "i:Os", "a", b"z") == -1
    )


def test_a_shared_str_cannot_be_written():
    with raises(SystemError, "Cannot modify a string currently used"):
        call("PyUnicode_WriteChar", "i:Oni", "shared", 0, ord("x"))


def test_codecs_are_reached_by_name_and_directly():
    assert call("PyUnicode_AsEncodedString", "O:Oss", "é한", b"latin-1", b"replace") == b"\xe9?"
    assert call("PyUnicode_DecodeUTF8Stateful", "O:sn0>n", b"a\xed\x95", 3) == ("a", 1)
    assert call("PyUnicode_DecodeUTF16", "O:sn0>i", b"\xfe\xff\0a", 4) == ("a", 1)
    assert call("PyUnicode_DecodeUnicodeEscape", "O:sn0", rb"\u00e9", 6) == "é"
    assert call("PyUnicode_FromEncodedObject", "O:Os0", bytearray(b"\xe9"), b"cp1252") == "é"
    assert call("PyCodec_Encode", "O:Os0", b"a", b"hex") == b"61"
    assert call("PyCodec_IncrementalDecoder", "O:ss", b"ascii", b"ignore").decode(b"a\xff") == "a"
    assert call("PyCodec_KnownEncoding", "i:s", b"no such") == 0
    assert call("PyUnicode_FSConverter", "v:O>O", pathlib.PurePath("a/b")) == (None, b"a/b")


def test_characters_have_classes_and_cases():
    assert call("_PyUnicode_IsAlpha", "i:i", ord("한")) == 1
    assert call("_PyUnicode_IsDigit", "i:i", 0x7FFFFFFF) == 0
    assert call("_PyUnicode_ToUppercase", "i:i", ord("é")) == ord("É")
    assert call("_PyUnicode_ToNumeric", "d:i", ord("½")) == 0.5


def test_bytes_join_any_buffers():
    assert call("PyBytes_Concat", "v:+OO", b"a", memoryview(b"bc")) == (None, b"abc")
    assert call("PyByteArray_Concat", "O:OO", b"a", b"b") == bytearray(b"ab")
    assert call("_PyBytes_Join", "O:OO", b",", [b"a", bytearray(b"b")]) == b"a,b"
    assert call("PyBytes_Repr", "O:Oi", b"it's", 0) == r"b'it\'s'"
    with raises(ValueError, "embedded null byte"):
        call("PyBytes_AsStringAndSize", "i:O>s0", b"a\0b")


def test_text_that_grows_is_seldom_moved():
    for part in ["plain", "café", "한글", "a😀", b"bytes"]:
        grow = caller.grow_bytes if isinstance(part, bytes) else caller.grow_str
        grown, moves = grow([part] * 4000)
        assert grown == part * 4000
        assert moves < 1000 or is_sanitized()  # The sanitizer's realloc always moves.
