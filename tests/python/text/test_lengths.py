"""Text is handled many characters at a time, so each method meets a plain model at lengths around each step."""

import binascii
import codecs
import random

from support import raises

LENGTHS = [*range(36), 47, 48, 49, 63, 64, 65, 127, 128, 129, 255, 256, 257, 400, 700, 1100, 2500]
EXTRAS = ["", "é", "한", "\U0001f600"]


def texts(alphabet, seed=1):
    rng = random.Random(seed)
    for length in LENGTHS:
        for extra in EXTRAS:
            yield "".join(rng.choices(alphabet + extra, k=length))
            yield "".join(rng.choices(alphabet[0] * 200 + alphabet + extra, k=length))


def places(text, part):
    found = []
    for index in range(len(text)):
        if (not found or index >= found[-1] + len(part)) and text[index : index + len(part)] == part:
            found.append(index)
    return found


def pieces(text, part, most=None):
    found = places(text, part)[:most]
    return [text[start:stop] for start, stop in zip([0] + [place + len(part) for place in found], found + [None])]


def test_counting_splitting_and_replacing_find_the_same_places():
    for text in texts("abc"):
        for part in ["a", "b", "aa", "ab", "aba", "aaab", "한", "aé"]:
            expected = pieces(text, part)
            assert text.count(part) == len(expected) - 1
            assert text.split(part) == expected
            assert text.encode().split(part.encode()) == [piece.encode() for piece in expected]
            for new in ["", "x", "é", "한", "xyz"]:
                assert text.replace(part, new) == new.join(expected)
        for most in [0, 1, 63, 64, 65, 1024, 1025]:
            assert text.split("a", most) == pieces(text, "a", most)
            assert text.replace("a", "-", most) == "-".join(pieces(text, "a", most))


def test_a_lone_match_is_found_wherever_it_lies_in_a_long_text():
    for filler in "aé한\U0001f600":
        for part in ["x", "xy", "x" + filler * 40 + "y"]:
            for index in range(0, 900, 7):
                text = filler * index + part + filler * (900 - index)
                assert (text.find(part), text.rfind(part), text.count(part)) == (index, index, 1)
                assert text.find(part, index + 1) == text.rfind(part, 0, index + len(part) - 1) == -1


def test_a_search_that_keeps_nearly_matching_still_counts_every_match():
    part = "a" * 100 + "b" + "a" * 100
    text = ("a" * 3000 + "b") * 5 + "a" * 100
    assert (text.count(part), len(text.split(part)), text.find(part)) == (5, 6, 2900)
    for filler in "a한":
        part = filler * 100 + "b" + filler * 100
        for index in [0, 1, 777, 3895, 3896, 3897, 20_000]:
            text = filler * index + part + filler * (20_000 - index)
            assert (text.rfind(part), text.rfind(part, index + 1)) == (index, -1)


def test_appending_to_bytes_leaves_every_other_holder_of_them_alone():
    class Holder:
        data = b""

    data, holder, kept = b"", Holder(), []
    for index in range(3000):
        data += b"ab"
        holder.data += b"ab"
        assert hash(data) == hash(holder.data) == hash(b"ab" * (index + 1))
        if index % 100 == 0:
            kept += [data, memoryview(holder.data)]
    data += data
    assert data == b"ab" * 6000 and kept == [b"ab" * (index // 2 * 100 + 1) for index in range(60)]


def test_numbers_are_set_out_alike_whatever_the_fill():
    for number in [0, 7, -7, 999, 1000, -123456, 10**30, 0.5, -1234567.891, float("inf"), float("-nan")]:
        for kind in ["", "d", "#x", "#X", "#b"] if isinstance(number, int) else ["", "f", "e", "%", "g"]:
            for start in [align + sign for align in "<>^=" for sign in ["", "+", " "]]:
                for middle in ["", "1", "14", "14_"]:
                    spec = start + kind[:-1] + middle + kind[-1:]
                    assert format(number, "*" + spec) == format(number, "é" + spec).replace("é", "*")


def test_a_character_is_not_found_among_the_fields_before_a_short_str():
    for length in range(20):
        text = "x" * length
        assert [code for code in range(128) if chr(code) in text] == [ord("x")][:length]


def test_strs_order_as_their_characters_do():
    for prefix in texts("a\0b"):
        ends = [prefix + end for end in ["", "\0", "a", "ab", "b", "\x7f", "ā", "Ȁ", "\U00010001", "\U00020000"]]
        for left in ends[:: 1 if len(prefix) < 70 else 3]:
            assert [left < right for right in ends] == [list(left) < list(right) for right in ends]


def test_every_space_and_line_break_splits():
    for code in range(0x3001):
        character = chr(code)
        for filler in "aé한\U0001f600":
            text = filler * 20 + character + filler * 20
            assert len(text.split()) == 1 + character.isspace()
            assert len(text.splitlines()) == 1 + (character in "\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029")


def test_case_is_changed_and_tested_in_each_part_of_a_text():
    for text in texts("azAZ@[`{ 1"):
        if not text.isascii():
            continue
        # A character beyond ASCII takes the text down another path.
        wide, raw = text + "§", text.encode() + b"\xc1"
        for method in ["lower", "upper", "swapcase", "title", "capitalize"]:
            expected = getattr(wide, method)()[:-1]
            assert getattr(text, method)() == expected
            assert getattr(raw, method)() == expected.encode() + b"\xc1"
        for sample in [text, text.title(), text.lower(), text.upper(), text.title() + "aA"]:
            for method in ["islower", "isupper", "istitle"]:
                expected = getattr(sample + "§", method)()
                assert getattr(sample, method)() == getattr(sample.encode(), method)() == expected


def test_one_stranger_anywhere_spoils_a_class():
    for method, member in [("isalpha", "z"), ("isalnum", "0"), ("isdigit", "9"), ("isspace", "\r"), ("isascii", "a")]:
        for index in [*range(40), 127, 128, 200, 299]:
            for stranger in [b"\xe1"] if method == "isascii" else [b"/", b":", b"@", b"{", b"\x0e", b"\xe1"]:
                raw = bytearray(member.encode() * 300)
                assert getattr(raw, method)()
                raw[index : index + 1] = stranger
                assert not getattr(raw, method)()


def test_a_slice_takes_the_narrowest_form():
    for wide in "é한\U0001f600":
        for index in [*range(40), 127, 128, 129, 299]:
            text = "a" * index + wide + "a" * (299 - index)
            assert (text + "\U0001f600")[:-1] == text
            assert text[:index] == "a" * index


def test_whole_texts_encode_as_their_characters_do():
    for text in texts("a+\\ \x7fя"):
        for encoding in ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "unicode_escape"]:
            encoded = text.encode(encoding)
            assert encoded == b"".join(character.encode(encoding) for character in text)
            assert encoded.decode(encoding) == str(memoryview(b"-" + encoded)[1:], encoding) == text
        for encoding in ["utf-7", "utf-16", "utf-32"]:
            assert text.encode(encoding).decode(encoding) == text
        assert ascii(text)[1:-1] == "".join(ascii(character)[1:-1] for character in text)


def test_a_fault_is_handled_wherever_it_lies():
    for index in [*range(20), 255, 256, 257]:
        before, after = "a" * index, "b" * 20
        for encoding in ["utf-8", "utf-16-le", "utf-32-le"]:
            raw = (before + "\udc00" + after).encode(encoding, "surrogatepass")
            assert raw.decode(encoding, "ignore") == before + after
        raw = (before + "é" + after).encode("latin-1")
        for errors, mark in [("ignore", ""), ("replace", "\ufffd"), ("surrogateescape", "\udce9")]:
            assert raw.decode("ascii", errors) == before + mark + after
        for errors, mark in [("ignore", ""), ("replace", "??"), ("xmlcharrefreplace", "&#54620;&#128512;")]:
            for encoding in ["ascii", "latin-1", "cp1252"]:
                assert (before + "한\U0001f600" + after).encode(encoding, errors) == (before + mark + after).encode()
        escaped = b"\\x41" + before.encode() + b"\\U00110000\\u12" + b" " * 20
        assert escaped.decode("unicode_escape", "replace") == "A" + before + "\ufffd\ufffd" + " " * 20


def test_lenient_decoding_agrees_with_the_handlers_themselves():
    rng = random.Random(2)
    for errors in ["ignore", "replace", "surrogateescape"]:
        codecs.register_error(f"slow {errors}", codecs.lookup_error(errors))
        for length in LENGTHS:
            raw = bytes(rng.choices(b"aaa\x80\x90\xa0\xbf\xc0\xc3\xe0\xe1\xed\xf0\xf1\xf4\xff", k=length))
            assert raw.decode("utf-8", errors) == raw.decode("utf-8", f"slow {errors}")


def test_east_asian_codecs_give_the_same_the_second_time():
    text = "a\\~\0¥‾か\u309aかｱ日本Ê\u0304Ê中한\U00020089€" * 2
    for encoding in ["shift_jis", "cp932", "euc_jp", "euc_jis_2004", "shift_jis_2004", "big5hkscs", "gb18030", "johab"]:
        raw = text.encode(encoding, "replace")
        assert raw == text.encode(encoding, "replace") == raw[: len(raw) // 2] * 2
        decoded = raw.decode(encoding)
        assert decoded == raw.decode(encoding) == "".join(codecs.iterdecode([bytes([b]) for b in raw], encoding))


def test_four_byte_sequences_are_checked():
    for raw in [b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80", b"\xf0\x90\x80a"]:
        with raises(UnicodeDecodeError):
            raw.decode()
    assert b"\xf0\x90\x80\x80\xf4\x8f\xbf\xbf".decode() == "\U00010000\U0010ffff"


def test_euc_kr_spells_out_the_syllables_that_it_has_no_code_for():
    text = "한국 똠 방각하"
    assert text.encode("euc-kr").hex() == "c7d1b1b920a4d4a4a8a4c7a4b120b9e6b0a2c7cf"
    assert text.encode("euc-kr").decode("euc-kr") == text
    with raises(UnicodeDecodeError):
        text.encode("cp949").decode("euc-kr")


def test_hexadecimal_text_is_read_up_to_its_first_fault():
    raw = bytes(range(0, 256, 5))
    assert bytes.fromhex(raw.hex().upper()) == bytes.fromhex(raw.hex(" ")) == binascii.unhexlify(raw.hex()) == raw
    for index in range(40):
        for stranger in "/:@G`g":
            text = raw.hex()[:index] + stranger + raw.hex()[index + 1 :]
            with raises(ValueError, f"non-hexadecimal number found in fromhex() arg at position {index}"):
                bytes.fromhex(text)
