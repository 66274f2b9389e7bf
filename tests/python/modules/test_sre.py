import _sre
import re

from support import raises

# The pattern, the subject, and the span and groups that a search finds.
SEARCHES = [
    (r"b+", "abbbc", (1, 4), ()),
    (r"(a|ab)(c|bcd)(d*)", "abcd", (0, 4), ("a", "bcd", "")),
    (r"(\w+)\s(\w+?)d", "one word", (0, 8), ("one", "wor")),
    (r"(a*)*b", "aab", (0, 3), ("",)),
    (r"(?:(a)|b)*", "ab", (0, 2), ("a",)),
    (r"(ab){2,3}?", "ababab", (0, 4), ("ab",)),
    (r"(?:a{2}b){2}", "aabaaabaab", (4, 10), ()),
    (r"(\w)\1", "abccd", (2, 4), ("c",)),
    (r"(<)?x(?(1)>|;)", "<x;", (1, 3), (None,)),
    (r"(?<=a)b(?!c)", "abcab", (4, 5), ()),
    (r"(?=(\d+))\d", "x123", (1, 2), ("123",)),
    (r"(?>a|ab)c|b", "abc", (1, 2), ()),
    (r"a*+a|(?:ab)++", "ababa", (0, 4), ()),
    (r"\bé\B.", "é éa", (2, 4), ()),
    (r"(?m)^b$", "a\nb\nc", (2, 3), ()),
    (r"(?i)straße[α-ω]", "STRAßEΩ", (0, 7), ()),  # noqa: RUF001
    (r"[가-힣]+\U0001f600", "x한글\U0001f600", (1, 4), ()),
    (r"one|two|three|four|five|six|t", "at three", (1, 2), ()),
    (r"\w+@x", "aaa@y bb@x", (6, 10), ()),
]


def test_each_construct_finds_the_first_match_in_order_of_preference():
    for pattern, subject, span, groups in SEARCHES:
        match = re.search(pattern, subject)
        assert (match.span(), match.groups()) == (span, groups), pattern


def test_bounds_limit_the_search_but_not_what_lies_behind():
    assert re.compile(r"(?<=a)b$").search("abc", 1, 2).span() == (1, 2)
    assert re.compile("^b").search("ab", 1) is None
    assert re.fullmatch("a|ab", "ab").span() == (0, 2)


def test_a_match_names_its_groups():
    match = re.match(r"(?P<outer>a(b))(?P<missing>c)?", "ab")
    assert match.groupdict("-") == {"outer": "ab", "missing": "-"}
    assert (match.lastindex, match.lastgroup, match.span("missing")) == (1, "outer", (-1, -1))
    assert match.group(2, "outer") == ("b", match[0])
    assert repr(match) == "<re.Match object; span=(0, 2), match='ab'>"
    with raises(IndexError, "no such group"):
        match.group(4)


def test_an_empty_match_is_followed_by_a_longer_one_at_the_same_place():
    assert re.findall(r"\b|\w+", "a b") == ["", "a", "", "", "b", ""]
    assert re.sub("x*", "-", "axb") == "-a--b-"
    assert re.split(r"(,)|\b", "a,b") == ["", None, "a", ",", "", None, "b", None, ""]


def test_a_replacement_is_a_template_or_a_function():
    assert re.subn(r"(\w)(\d)?", r"\2\g<1>\n", "a1b") == ("1a\nb\n", 2)
    assert re.sub(rb"\d", lambda match: match[0] * 2, bytearray(b"1a2"), count=1) == b"11a2"
    with raises(TypeError, "sequence item 1: expected str instance, int found"):
        re.sub("b", lambda match: 1, "ab")


def test_text_and_bytes_do_not_mix():
    with raises(TypeError, "cannot use a string pattern on a bytes-like object"):
        re.match("a", b"a")
    with raises(TypeError, "expected string or bytes-like object, got 'int'"):
        re.match("a", 1)


def test_a_buffer_cannot_be_resized_while_it_is_scanned():
    data = bytearray(b"aa")
    matches = re.finditer(b"a", data)
    with raises(BufferError):
        data.clear()
    last = list(matches)[-1]
    data.clear()
    assert last[0] == b""


def test_a_long_subject_needs_no_recursion():
    assert re.match("(a|ab)*?c", "a" * 200_000 + "c").end() == 200_001


def test_patterns_compare_by_text_and_flags():
    pattern = re.compile("a", re.I | re.M)
    re.purge()
    assert pattern == re.compile("a", re.I | re.M) != re.compile("a")
    assert repr(pattern) == "re.compile('a', re.IGNORECASE|re.MULTILINE)"


def test_malformed_words_are_refused():
    for words in [], [99, 1], [17, 5, 1], [7, 9, 1], [24, 2, 0, 1, 1]:
        with raises(RuntimeError, "invalid SRE code"):
            _sre.compile("", 0, words, 0, {}, ())
