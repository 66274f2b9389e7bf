import codecs
import io

from support import raises

SAMPLES = [
    ("euc_kr", "a한똠", "61c7d1a4d4a4a8a4c7a4b1"),
    ("cp949", "a한똠", "61c7d18c63"),
    ("johab", "한ㄱ", "d0658841"),
    ("iso2022_kr", "a한b", "611b2429430e47510f62"),
    ("gb2312", "中文", "d6d0cec4"),
    ("gbk", "中國", "d6d087f8"),
    ("gb18030", "é한😀", "a8a6833684339439fc36"),
    ("hz", "~中a", "7e7e7e7b56507e7d61"),
    ("big5", "中あ", "a4a4c6a6"),
    ("cp950", "中€", "a4a4a3e1"),
    ("big5hkscs", "Ê̄Ê", "88628866"),
    ("shift_jis", "日ｱ", "93fab1"),
    ("cp932", "①日", "874093fa"),
    ("euc_jp", "日ｱ丂", "c6fc8eb18fb0a1"),
    ("euc_jis_2004", "か゚𠂉", "a4f78fa1a1"),
    ("shift_jis_2004", "\\か゚𠂉", "815f82f5f040"),
    ("iso2022_jp", "日a¥", "1b2442467c1b2842611b284a5c1b2842"),
    ("iso2022_jp_2", "日한é", "1b2442467c1b24284347511b2428442b311b2842"),
    ("iso2022_jp_2004", "かか゚", "1b2442242b1b24285124771b2842"),
]


def test_each_encoding_gives_the_standard_bytes():
    for encoding, text, digits in SAMPLES:
        assert text.encode(encoding).hex() == digits
        assert bytes.fromhex(digits).decode(encoding) == text


def test_converting_piece_by_piece_gives_the_same():
    for encoding, text, digits in SAMPLES:
        data = bytes.fromhex(digits)
        assert b"".join(codecs.iterencode(text, encoding)) == data
        reader = codecs.getreader(encoding)(io.BytesIO(data))
        assert "".join(iter(lambda reader=reader: reader.read(1), "")) == text


def test_every_hangul_syllable_round_trips():
    syllables = "".join(map(chr, range(0xAC00, 0xD7A4)))
    for encoding in "cp949", "euc_kr", "johab":
        assert syllables.encode(encoding).decode(encoding) == syllables


def test_a_decoder_resumes_from_a_saved_state():
    first, second = (codecs.getincrementaldecoder("iso2022_jp")() for _ in range(2))
    first.decode(b"\x1b$BF")
    second.setstate(first.getstate())
    assert second.decode(b"|") == "日"


def test_faults_are_told_apart():
    with raises(
        UnicodeDecodeError, "'cp949' codec can't decode byte 0xc7 in position 1: incomplete multibyte sequence"
    ):
        b"a\xc7".decode("cp949")
    assert b"\xc7\xd1\xff \xb1\xdb".decode("cp949", "replace") == "한\ufffd 글"
    assert "한😀".encode("iso2022_kr", "replace") == b"\x1b$)C\x0eGQ\x0f?"


def test_iso2022_changes_sets_within_a_long_text():
    for encoding, text, encoded in [
        ("iso2022_jp", "日本 a¥\n", b"\x1b$BF|K\\\x1b(B a\x1b(J\\\x1b(B\n"),
        ("iso2022_jp_2", "日한a", b"\x1b$BF|\x1b$(CGQ\x1b(Ba"),
    ]:
        assert (text * 50).encode(encoding) == encoded * 50
        assert (encoded * 50).decode(encoding) == text * 50
    encoded = b"\x1b$)C" + b"\x0eGQ1[\x0f a" * 50
    assert ("한글 a" * 50).encode("iso2022_kr") == encoded and encoded.decode("iso2022_kr") == "한글 a" * 50


def test_iso2022_jp_knows_the_mark_of_the_revised_set():
    assert b"\x1b&@\x1b$B0!".decode("iso2022_jp") == "亜"
