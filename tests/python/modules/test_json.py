"""json, on its native scanner and encoder."""

import json

from support import raises


def test_values_round_trip_in_text_of_every_width():
    for word in ("plain" * 9, 'é"\\\n', "이무기\0", "🐉"):
        value = {word: [word, -12, 2**70, 1.5e-7, None, True, {}, []], "key": {word: word}}
        assert json.loads(json.dumps(value)) == value
        assert json.loads(json.dumps(value, ensure_ascii=False)) == value


def test_astral_characters_are_escaped_as_surrogate_pairs():
    assert json.dumps("🐉\x7f") == '"\\ud83d\\udc09\\u007f"'
    assert json.loads('"\\ud83d\\u0041"') == "\ud83dA"


def test_similar_keys_are_not_confused():
    assert list(json.loads('{"a1b1c": 1, "a2b2c": 2, "a1b1c\\n": 3}')) == ["a1b1c", "a2b2c", "a1b1c\n"]


def test_errors_say_where():
    with raises(json.JSONDecodeError, "Expecting value: line 1 column 4 (char 3)"):
        json.loads("[1,]")
    with raises(json.JSONDecodeError, "Unterminated string starting at: line 2 column 1 (char 2)"):
        json.loads('[\n"abc\\')


def test_cycles_of_any_length_are_found():
    for length in (1, 40, 300):
        first = last = []
        for _ in range(length - 1):
            last = [last]
        first.append(last)
        with raises(ValueError, "Circular reference detected"):
            json.dumps([[[first]]])


def test_runaway_nesting_raises_recursion_error():
    with raises(RecursionError):
        json.loads("[" * 100_000)


def test_list_emptied_while_it_is_encoded_ends_early():
    items = [object(), 1, 2]
    assert json.dumps(items, default=lambda _: items.clear()) == "[null]"
