import pickle
import random
import sys

from support import raises, run_python

# One alphabet for each form of str: ASCII, Latin-1, the BMP and beyond.
ALPHABETS = ["ab ", "ab é", "ab 한", "ab 😀한"]


def random_texts(seed, count=300):
    generator = random.Random(seed)
    for _ in range(count):
        text = "".join(generator.choices(generator.choice(ALPHABETS), k=generator.randrange(80)))
        part = "".join(generator.choices(generator.choice(ALPHABETS), k=generator.randrange(1, 4)))
        yield text, part


def places(text, part):
    return [i for i in range(len(text)) if list(text[i : i + len(part)]) == list(part)]


def is_canonical(text):
    rebuilt = "".join(map(chr, map(ord, text)))
    return text == rebuilt and hash(text) == hash(rebuilt) and text.isascii() == rebuilt.isascii()


def test_searching_agrees_with_looking_at_every_place():
    for text, part in random_texts(1):
        found = places(text, part) or [-1]
        assert (text.find(part), text.rfind(part), part in text) == (found[0], found[-1], found[0] >= 0)


def test_split_join_count_and_replace_agree():
    for text, part in random_texts(2):
        pieces = text.split(part)
        assert part.join(pieces) == part.join(text.rsplit(part)) == text
        assert text.count(part) == len(pieces) - 1
        assert text.replace(part, "ÿ") == "ÿ".join(pieces)


def test_every_result_equals_the_same_text_made_otherwise():
    for text, part in random_texts(3):
        results = [text[3:9], text[::-3], text.replace(part, "x"), text.strip(part), text.upper(), f"{text:.4}"]
        assert all(map(is_canonical, [*results, "%.3s" % text, *text.split(), *text.partition(part)]))


def test_search_finds_a_part_that_nearly_matches_everywhere():
    for letter, tail in ("a", ""), ("a", "한"), ("한", "😀"):
        part = letter * 3000 + "b" + letter * 3000
        assert (letter * 100_000 + part + tail).find(part) == 100_000
        assert (letter * 100_000 + tail).find(part) == -1


def test_search_does_not_match_across_the_halves_of_wide_characters():
    assert ("\u0100" * 9000).find("\u0001" * 200) == -1


def test_replace_handles_more_matches_than_it_remembers():
    assert ("ab-" * 3000).replace("ab", "c", 2000) == "c-" * 2000 + "ab-" * 1000


def test_an_empty_part_is_found_between_all_characters():
    assert ("abc".count(""), "abc".find("", 3), "abc".find("", 4)) == (4, 3, -1)
    assert "abc".replace("", "-", 3) == "-a-b-c"


def test_adding_in_place_leaves_other_references_alone():
    text, kept = "x" * 100, []
    for addition in "abé한😀" * 20:
        text += addition
        text += addition
        hash(text)
        if addition == "b":
            kept.append((text, len(text)))
    assert text == "x" * 100 + "aabbéé한한😀😀" * 20
    assert is_canonical(text)
    assert all(old == text[:length] for old, length in kept)


def test_order_is_by_code_point_whatever_the_width():
    ordered = ["", "\0", "a", "aé", "a\u0100", "a\u01ff", "a\u0200", "a😀", "é", "😀"]
    assert sorted(reversed(ordered)) == ordered


def test_only_str_knows_unicode_spaces_and_line_breaks():
    assert "a\x1cb\x85c\u3000d".split() == ["a", "b", "c", "d"]
    assert ("한" * 20 + "\u2028b\r\nc\x0b").splitlines(True) == ["한" * 20 + "\u2028", "b\r\n", "c\x0b"]
    assert b"a\x1cb\x85c\x0bd".splitlines() == [b"a\x1cb\x85c\x0bd"]


def test_case_mappings_may_change_the_length():
    assert ("straße".upper(), "ﬁn".title(), "İ".lower(), "ẞ".casefold()) == ("STRASSE", "Fin", "i̇", "ss")


def test_sigma_is_final_only_at_the_end_of_a_word():
    assert "ΣΑΣ Σ ΑΣ.Α".lower() == "σας σ ασ.α"


def test_padding():
    assert ("ab".center(5, "한"), "a".center(4), "-7".zfill(4)) == ("한한ab한", " a  ", "-007")
    assert "a\tbc\n\td".expandtabs(4) == "a   bc\n    d"


def test_repr_picks_its_quotes_and_hides_what_is_not_printable():
    assert repr("it's") == '"it\'s"'
    assert repr("'\"\n\x7f\xa0한\ud800") == "'\\'\"\\n\\x7f\\xa0한\\ud800'"
    assert ascii("é한😀") == "'\\xe9\\ud55c\\U0001f600'"


def test_translate_maps_expands_and_drops():
    assert "abcé-abc".translate({97: "한글", 98: None, 99: 67, 0xE9: "e"}) == "한글Ce-한글C"


def test_methods_of_a_subclass_give_plain_strs():
    class Label(str):
        pass

    label = Label("한글")
    assert label == "한글" and {"한글": 1}[label] == 1
    assert {type(label[:]), type(label.strip()), type(label + ""), type(label.replace("x", "y"))} == {str}


def test_interning_gives_one_object():
    assert sys.intern("".join(["한", "글"])) is sys.intern("".join(["한글", ""]))


def test_iterators_resume_after_pickling():
    for text in "abc", "a한c", b"abc", bytearray(b"abc"):
        iterator = iter(text)
        next(iterator)
        assert list(pickle.loads(pickle.dumps(iterator))) == list(text[1:])


def test_a_hash_seed_gives_the_same_hashes_everywhere():
    code = "print(hash('abc'), hash(b'abcdefghijk'), hash('한글'))"
    assert run_python("-c", code, env={"PYTHONHASHSEED": "42"}).stdout.split() == [
        "3869580338025362921",
        "7764564197781545852",
        "-8777872666455489185",
    ]


def test_absurd_sizes_are_refused():
    with raises(MemoryError):
        "a".ljust(2**62)
    with raises(OverflowError, "repeated string is too long"):
        "abc" * 2**62


def test_wrong_arguments_are_named():
    with raises(TypeError, "replace() argument 2 must be str, not None"):
        "a".replace("a", None)
    with raises(TypeError, "sequence item 1: expected str instance, int found"):
        "".join(["a", 1])
    with raises(ValueError, "empty separator"):
        "a".split("")


def test_wide_characters_taken_singly_stay_what_they_were():
    text = "".join(map(chr, range(0x100, 0x20000, 256)))
    singles = list(text * 2)
    grown = singles[0]
    grown += "가"
    assert "".join(singles) == text * 2 and text[0] == "\u0100" and len(grown) == 2


def test_stepped_slice_is_as_narrow_as_its_characters():
    for wide in "é", "가", "\U00010428":
        text = f"a{wide}b{wide}c{wide}"
        assert text[::2] == "abc" and text[::2].isascii() and text[1::2] == wide * 3
    assert "\U00010428a" < "\U00010428\U00010000" < "\U00010429"


def test_replacing_leaves_a_str_as_narrow_as_its_characters():
    for gone, others in ("😀", "😎한é"), ("한", "국é"), ("é", "è"):
        for kept in (*others, "a"):
            for padding in "", "b", "b" * 40:
                for new in "", "c", "cd":
                    assert (gone + padding + kept).replace(gone, new) == new + padding + kept
        assert gone.replace(gone, "") == "" and gone.replace(gone, "c").isascii()
