"""csv: reading and writing rows."""

import csv
import io
import random

from support import only_imugi, raises


def test_awkward_fields_round_trip_in_each_dialect():
    chance = random.Random(3)
    rows = [["".join(chance.choices('a가,"\\ \r\n', k=chance.randrange(5))) for _ in range(3)] for _ in range(100)]
    dialects = [
        {},
        {"quoting": csv.QUOTE_ALL},
        {"doublequote": False, "escapechar": "\\"},
        {"quoting": csv.QUOTE_NONE, "escapechar": "\\"},
    ]
    for dialect in dialects:
        file = io.StringIO(newline="")
        csv.writer(file, **dialect).writerows(rows)
        file.seek(0)
        assert list(csv.reader(file, **dialect)) == rows, dialect


def test_quoted_field_spans_lines():
    reader = csv.reader(['a,"b\n', 'c"\n', "\n"])
    assert (next(reader), reader.line_num, next(reader)) == (["a", "b\nc"], 2, [])


def test_only_a_strict_dialect_minds_stray_quotes():
    assert list(csv.reader(['"a"b,"c'])) == [["ab", "c"]]
    with raises(csv.Error, "',' expected after '\"'"):
        list(csv.reader(['"a"b'], strict=True))
    with raises(csv.Error, "unexpected end of data"):
        list(csv.reader(['"a'], strict=True))


def test_overlong_field_is_refused():
    with raises(csv.Error, "field larger than field limit (131072)"):
        list(csv.reader(["x" * 131073]))


@only_imugi
def test_readers_nested_too_deeply_raise():
    lines = ["a"]
    for _ in range(200_000):
        lines = csv.reader(lines)
    with raises(RecursionError):
        next(lines)


def test_a_field_goes_on_after_an_escaped_line_break_until_a_plain_one():
    assert list(csv.reader(["a\\\n", "b", "", "c\n", "d"], escapechar="\\")) == [["a\nbc"], ["d"]]
    assert list(csv.reader(["a\\\n", "b,c", "d"], escapechar="\\")) == [["a\nb", "c"], ["d"]]
    assert list(csv.reader(["a\\", "b", "c"], escapechar="\\")) == [["a\nb"], ["c"]]
    with raises(csv.Error, "unexpected end of data"):
        list(csv.reader(["a\\\n", "b"], escapechar="\\", strict=True))


def test_an_escaped_character_at_the_end_of_the_data_counts_towards_the_limit():
    limit = csv.field_size_limit(2)
    try:
        with raises(csv.Error, "field larger than field limit (2)"):
            list(csv.reader(["ab\\"], escapechar="\\"))
    finally:
        csv.field_size_limit(limit)


def test_a_character_with_two_meanings_has_the_one_that_suits_its_place():
    assert list(csv.reader(["a\n", "b\n"], escapechar="\n")) == [["a"], ["b"]]
    assert list(csv.reader(["a\n", '"b"\n'], delimiter="\n")) == [["a"], ["b", ""]]
    assert list(csv.reader(['"a",b,c'], escapechar=",")) == [["a", "bc"]]
