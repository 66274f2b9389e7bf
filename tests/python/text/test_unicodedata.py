import unicodedata

from support import raises


def test_properties_come_from_unicode_15():
    assert unicodedata.unidata_version == "15.0.0"
    assert [unicodedata.category(c) for c in "a한\U0001fae8\U0002ebf0"] == ["Ll", "Lo", "So", "Cn"]
    assert (unicodedata.east_asian_width("한"), unicodedata.bidirectional("א")) == ("W", "R")
    assert (unicodedata.numeric("⅓"), unicodedata.numeric("萬"), unicodedata.digit("²")) == (1 / 3, 10000, 2)
    assert unicodedata.decomposition("½") == "<fraction> 0031 2044 0032"


def test_every_name_finds_its_character():
    for character in map(chr, range(0, 0x32400, 7)):
        name = unicodedata.name(character, None)
        assert name is None or unicodedata.lookup(name) == character


def test_names_may_be_aliases_or_sequences():
    assert unicodedata.name("똠") == "HANGUL SYLLABLE DDOM"
    assert unicodedata.lookup("line feed") == "\n"
    assert unicodedata.lookup("KEYCAP DIGIT ONE") == "1\ufe0f\u20e3"
    with raises(KeyError):
        unicodedata.lookup("HANGUL SYLLABLE DDOMX")


def test_normal_forms_order_marks_and_compose_hangul():
    assert unicodedata.normalize("NFD", "한\u1e69") == "\u1112\u1161\u11abs\u0323\u0307"
    assert unicodedata.normalize("NFC", "\u1112\u1161\u11abs\u0307\u0323") == "한\u1e69"
    assert (unicodedata.normalize("NFKC", "ﬁ²"), unicodedata.is_normalized("NFC", "ﬁ²")) == ("fi2", True)


def test_a_mark_of_the_same_class_blocks_composition():
    assert unicodedata.normalize("NFC", "a\u0305\u0301") == "a\u0305\u0301"


def test_idna_sees_unicode_3_2():
    assert unicodedata.ucd_3_2_0.category("😀") == "Cn"
    assert "한글.Straße".encode("idna") == b"xn--bj0bj06e.strasse"
