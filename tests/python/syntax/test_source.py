"""Source as people really save it, and the literals in it."""

import codeop
import warnings

from support import raises, run_python


def value_of_x(source):
    namespace = {}
    exec(source, namespace)
    return namespace["x"]


def test_bom_and_any_line_ending_are_accepted():
    for ending in (b"\n", b"\r\n", b"\r"):
        assert value_of_x(b"\xef\xbb\xbfif 1:" + ending + b"  x = '''a" + ending + b"b'''") == "a\nb"


def test_coding_line_counts_only_in_the_first_two_lines():
    assert value_of_x(b"#!/bin/sh\n# -*- coding: latin-1 -*-\nx = '\xe9'") == "é"
    with raises(SyntaxError):
        value_of_x(b"\n\n# coding: latin-1\nx = '\xe9'")
    with raises(SyntaxError):
        value_of_x(b"y = 1\n# coding: latin-1\nx = '\xe9'")


def test_coding_line_of_a_str_is_ignored():
    assert value_of_x("# coding: latin-1\nx = 'é'") == "é"


def test_bom_with_another_encoding_is_refused():
    with raises(SyntaxError) as caught:
        value_of_x(b"\xef\xbb\xbf# coding: latin-1\n")
    assert caught.value.msg == "encoding problem: iso-8859-1 with BOM"


def test_script_that_is_not_utf8_says_so():
    with open("legacy.py", "wb") as file:
        file.write(b"x = 1\n# \xe9\n")
    result = run_python("legacy.py")
    assert result.returncode == 1
    assert "Non-UTF-8 code starting with '\\xe9'" in result.stderr
    assert "on line 2" in result.stderr


def test_null_byte_is_refused():
    with raises(SyntaxError, "source code string cannot contain null bytes"):
        value_of_x("x = 1\0")


def test_names_are_normalised():
    assert value_of_x("\N{FULLWIDTH LATIN SMALL LETTER X} = 1") == 1
    assert value_of_x("\u1100\u1161 = 2; x = 가") == 2


def test_soft_keywords_are_still_names():
    assert value_of_x("match = case = type = _ = 2\nmatch (match):\n  case 2: x = type * case") == 4


def test_fstrings_nest_and_reuse_their_quotes():
    assert eval('''f"{f"{1 + 1 = }":>{4 * 3}}{{}}"''') == "   1 + 1 = 2{}"
    assert eval("f'''{1 # one\n=}'''") == "1 \n=1"


def test_unknown_escape_warns_once_at_its_own_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert value_of_x("x = '''é\n\\d'''") == "é\n\\d"
    assert [(w.category, w.lineno, str(w.message)) for w in caught] == [
        (SyntaxWarning, 2, "invalid escape sequence '\\d'")
    ]


def test_unfinished_input_is_told_from_wrong_input():
    for unfinished in ("if x:", "if x:\n  pass", "(1,", "'''a", "x = \\", "@f"):
        assert codeop.compile_command(unfinished) is None, unfinished
    assert codeop.compile_command("if x:\n  pass\n") is not None
    with raises(SyntaxError):
        codeop.compile_command("1 +* 2")


def test_quoted_line_is_decoded_as_its_file_declares():
    # These bytes are well-formed UTF-8 too, but mean something else in it.
    source = "# coding: cp437\n'┬ó' +\n".encode("cp437")
    with open("declared.py", "wb") as file:
        file.write(source)
    with raises(SyntaxError) as caught:
        compile(source, "declared.py", "exec")
    assert caught.value.text == "'┬ó' +\n"
