import codecs
import random

from support import raises

UNICODE_ENCODINGS = ["utf-8", "utf-7", "utf-16", "utf-16-be", "utf-32", "utf-32-be", "unicode_escape", "gb18030"]


def random_texts(seed):
    generator = random.Random(seed)
    for _ in range(60):
        alphabet = generator.choice(["a+-\\", "aaaaaaaé", "aé한글", "a한😀\0"])
        yield "".join(generator.choices(alphabet, k=generator.randrange(200)))


def test_unicode_encodings_round_trip():
    for text in random_texts(5):
        assert all(text.encode(encoding).decode(encoding) == text for encoding in UNICODE_ENCODINGS)


def test_decoding_a_byte_at_a_time_gives_the_same_text():
    text = "a+é한😀\\z"
    for encoding in UNICODE_ENCODINGS:
        assert "".join(codecs.iterdecode((bytes([byte]) for byte in text.encode(encoding)), encoding)) == text


def test_encodings_give_the_standard_bytes():
    assert "é한😀".encode() == b"\xc3\xa9\xed\x95\x9c\xf0\x9f\x98\x80"
    assert "😀".encode("utf-16") == b"\xff\xfe\x3d\xd8\x00\xde"
    assert "a한-+".encode("utf-7") == b"a+1Vw--+-"
    assert "€é".encode("cp1252") == b"\x80\xe9"


def test_malformed_utf8_is_located_and_explained():
    for data, start, end, reason in [
        (b"a\xc0\x80", 1, 2, "invalid start byte"),
        (b"\xed\xa0\x80", 0, 1, "invalid continuation byte"),
        (b"\xed\x95\x9c\xe0\x9f\xbfabc", 3, 4, "invalid continuation byte"),
        (b"\xf0\x9f\x98a", 0, 3, "invalid continuation byte"),
        (b"ab\xed\x95", 2, 4, "unexpected end of data"),
    ]:
        with raises(UnicodeDecodeError) as caught:
            data.decode()
        assert (caught.value.start, caught.value.end, caught.value.reason) == (start, end, reason)


def test_surrogateescape_carries_any_bytes():
    generator = random.Random(6)
    for _ in range(200):
        data = bytes(generator.choices(b"a\x80\x9c\xa0\xc3\xed\xf0\xff", k=generator.randrange(40)))
        assert data.decode("utf-8", "surrogateescape").encode("utf-8", "surrogateescape") == data


def test_each_standard_handler_has_its_replacement():
    handlers = ["ignore", "replace", "xmlcharrefreplace", "backslashreplace", "namereplace"]
    expected = [b"a", b"a?", b"a&#54620;", b"a\\ud55c", b"a\\N{HANGUL SYLLABLE HAN}"]
    assert ["a한".encode("ascii", handler) for handler in handlers] == expected
    assert "\ud800".encode("utf-16-be", "surrogatepass") == b"\xd8\x00"


def test_a_handler_may_swap_the_input():
    def swap(error):
        error.object = b"fresh"
        return "!", -3

    codecs.register_error("text.swap", swap)
    assert b"a\xffb".decode("utf-8", "text.swap") == "a!esh"


def test_a_handler_may_not_resume_outside_the_input():
    codecs.register_error("text.far", lambda error: ("", 9))
    with raises(IndexError, "position 9 from error handler out of bounds"):
        "한".encode("ascii", "text.far")


def test_search_functions_get_normalised_names_and_only_the_arguments_given():
    def search(name):
        return codecs.CodecInfo(lambda text: (b"made", 0), None) if name == "my_codec" else None

    codecs.register(search)
    try:
        assert "a".encode("My--Codec") == b"made"
    finally:
        codecs.unregister(search)
    with raises(LookupError, "unknown encoding: my codec"):
        codecs.lookup("my codec")


def test_str_refuses_codecs_that_are_not_for_text():
    with raises(LookupError, "'hex' is not a text encoding; use codecs.encode() to handle arbitrary codecs"):
        "a".encode("hex")


def test_utf8_finds_a_fault_anywhere_in_korean_text():
    text = "안녕하세요 세계, 파이썬 입니다. 한a글é\u0800\ud7ff\ue000\uffff😀가나다라"
    for cut in range(len(text)):
        head, tail = text[:cut].encode(), text[cut:].encode()
        assert head.decode() + tail.decode() == text
        for fault in [b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xed\xbf\xbf", b"\xea\xb0", b"\x80"]:
            with raises(UnicodeDecodeError):
                (head + fault + tail).decode()
            assert (head + fault + tail).decode(errors="ignore") == text


ALPHABETS = ["abc +-\\\n", "\x80éÿ", "Ж\u07ff", "\u0800한\ud7ff\ue000\uffff", "\U00010000\U0010ffff"]


def mixed_texts(count):
    chance = random.Random(8)
    for _ in range(count):
        alphabets = chance.sample(ALPHABETS, chance.randint(1, 3))
        weights = [chance.choice([1, 30]) for _ in alphabets]
        yield "".join(map(chance.choice, chance.choices(alphabets, weights, k=chance.randrange(330))))


def test_long_text_converts_as_its_characters_do():
    for text in mixed_texts(60):
        for encoding in "utf-8", "utf-16-le", "unicode_escape":
            encoded = text.encode(encoding)
            assert encoded == b"".join(character.encode(encoding) for character in text)
            assert encoded.decode(encoding) == text
        assert text.encode("utf-7").decode("utf-7") == text


def test_utf7_closes_a_section_only_where_it_must():
    assert "é é-éaéé.\U0001f600a+".encode("utf-7") == b"+AOk +AOk--+AOk-a+AOkA6Q.+2D3eAA-a+-"
    assert ("a" * 20 + "+\\" + "b" * 20).encode("utf-7") == b"a" * 20 + b"+-+AFw-" + b"b" * 20


def test_a_fault_is_found_wherever_it_is_in_long_utf8():
    faults = [b"\x80", b"\xc1\xbf", b"\xc3a", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xe1\x80a", b"\xff"]
    for filler in "é", "한":
        for count in range(20):
            start = ("é" + "a" * count).encode()
            for fault in faults:
                with raises(UnicodeDecodeError):
                    (start + fault + filler.encode() * 40).decode()
            with raises(UnicodeEncodeError):
                (filler * count + "\udfff" + filler * 60).encode()


def test_a_codec_that_was_just_used_goes_with_its_search_function():
    for name in ("brief", "x" * 31, "x" * 32, "x" * 200):
        for made in (b"first", b"second"):
            codec = codecs.CodecInfo(lambda text, made=made: (made, 0), None)
            search = {name: codec}.get
            codecs.register(search)
            try:
                assert ["a".encode(name) for _ in range(3)] == [made] * 3
                with raises(LookupError):
                    codecs.lookup(name + "y")
            finally:
                codecs.unregister(search)
            with raises(LookupError):
                codecs.lookup(name)
