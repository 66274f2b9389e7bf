"""Each mistake gets CPython's message, at CPython's lines and columns."""

import sys

from support import only_imugi, raises


def error_of(source):
    with raises(SyntaxError) as caught:
        compile(source, "<test>", "exec")
    error = caught.value
    return type(error), error.msg, (error.lineno, error.offset, error.end_lineno, error.end_offset)


def check(source, message, place, kind=SyntaxError):
    assert error_of(source) == (kind, message, place), (source, error_of(source))


def test_misplaced_targets_are_named():
    check("f() = 1", "cannot assign to function call here. Maybe you meant '==' instead of '='?", (1, 1, 1, 4))
    check("a, 1 = b", "cannot assign to literal here. Maybe you meant '==' instead of '='?", (1, 4, 1, 5))
    check("del a + b", "cannot delete expression", (1, 5, 1, 10))
    check("for f() in x: pass", "cannot assign to function call", (1, 5, 1, 8))
    check("with a as f(): pass", "cannot assign to function call", (1, 11, 1, 14))
    check("a + 1 += 2", "'expression' is an illegal expression for augmented assignment", (1, 1, 1, 6))
    check("[a]: int", "only single target (not list) can be annotated", (1, 1, 1, 4))
    check("(a.b := 1)", "cannot use assignment expressions with attribute", (1, 2, 1, 5))
    check("x = yield = 1", "assignment to yield expression not possible", (1, 5, 1, 10))


def test_missing_punctuation_is_pointed_out():
    check("if x\n  pass", "expected ':'", (1, 5, 1, 6))
    check("def f:\n  pass", "expected '('", (1, 6, 1, 7))
    check("[a b]", "invalid syntax. Perhaps you forgot a comma?", (1, 2, 1, 5))
    check("{1: 2, 3}", "':' expected after dictionary key", (1, 8, 1, 0))
    check("a if b", "expected 'else' after 'if' expression", (1, 1, 1, 7))
    check('print "x"', "Missing parentheses in call to 'print'. Did you mean print(...)?", (1, 1, 1, 10))
    check("if a = 1: pass", "invalid syntax. Maybe you meant '==' or ':=' instead of '='?", (1, 4, 1, 9))
    check("try:\n  pass\nx", "expected 'except' or 'finally' block", (3, 1, 3, 2))
    check("from a import b,", "trailing comma not allowed without surrounding parentheses", (1, 17, 1, 18))


def test_faulty_parameters_are_explained():
    check("def f(a=1, b): pass", "parameter without a default follows parameter with a default", (1, 12, 1, 13))
    check("def f(*): pass", "named arguments must follow bare *", (1, 7, 1, 8))
    check("lambda *: 1", "named arguments must follow bare *", (1, 9, 1, 10))
    check("def f(/, a): pass", "at least one argument must precede /", (1, 7, 1, 8))
    check("def f(*a, /): pass", "/ must be ahead of *", (1, 11, 1, 12))
    check("def f(**k, a): pass", "arguments cannot follow var-keyword argument", (1, 12, 1, 13))
    check("lambda (a, b): 1", "Lambda expression parameters cannot be parenthesized", (1, 8, 1, 14))
    check("def f(a=): pass", "expected default value expression", (1, 8, 1, 9))


def test_faulty_arguments_are_explained():
    check("f(a=1, b)", "positional argument follows keyword argument", (1, 9, 1, 10))
    check("f(**a, *b)", "iterable argument unpacking follows keyword argument unpacking", (1, 6, 1, 10))
    check("f(x for x in y, 1)", "Generator expression must be parenthesized", (1, 3, 1, 15))
    check("f(a.b=1)", 'expression cannot contain assignment, perhaps you meant "=="?', (1, 3, 1, 7))
    check("f(None=1)", "cannot assign to None", (1, 3, 1, 8))
    check("f(a=)", "expected argument value expression", (1, 3, 1, 5))


def test_indentation_faults_have_their_own_classes():
    check(" x", "unexpected indent", (1, 1, 1, -1), IndentationError)
    check("if x:\npass", "expected an indented block after 'if' statement on line 1", (2, 1, 2, 5), IndentationError)
    check("if x:\n  a\n b", "unindent does not match any outer indentation level", (3, 3, 3, -1), IndentationError)
    check("if x:\n\ta\n        b", "inconsistent use of tabs and spaces in indentation", (3, 1, 3, 0), TabError)


def test_malformed_tokens_are_refused():
    check("1_", "invalid decimal literal", (1, 2, 1, 2))
    check("0o8", "invalid digit '8' in octal literal", (1, 3, 1, 3))
    check(
        "012",
        "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers",
        (1, 1, 1, 2),
    )
    check("1abc", "invalid decimal literal", (1, 1, 1, 1))
    check('"abc', "unterminated string literal (detected at line 1)", (1, 1, 1, 1))
    check('"""abc\n\n', "unterminated triple-quoted string literal (detected at line 2)", (1, 1, 1, 1))
    check("a ₩ b", "invalid character '₩' (U+20A9)", (1, 3, 1, 3))
    check("a \\ b", "unexpected character after line continuation character", (1, 4, 1, 0))
    check("b'é'", "bytes can only contain ASCII literal characters", (1, 1, 1, 5))
    check(
        "'\\N{none}'",
        "(unicode error) 'unicodeescape' codec can't decode bytes in position 0-7: unknown Unicode character name",
        (1, 1, 1, 11),
    )


def test_unbalanced_brackets_blame_the_opening_one():
    check("x = (1,\ny = 2\nz = 3", "'(' was never closed", (1, 5, 1, 0))
    check("(]", "closing parenthesis ']' does not match opening parenthesis '('", (1, 2, 1, 2))
    check("(\n]", "closing parenthesis ']' does not match opening parenthesis '(' on line 1", (2, 1, 2, 1))
    check(")", "unmatched ')'", (1, 1, 1, 1))


def test_faulty_fstrings_are_explained():
    check("f'{}'", "f-string: valid expression required before '}'", (1, 4, 1, 5))
    check("f'{a!z}'", "f-string: invalid conversion character 'z': expected 's', 'r', or 'a'", (1, 6, 1, 7))
    check("f'{a'", "f-string: expecting '}'", (1, 5, 1, 5))
    check("f'}'", "f-string: single '}' is not allowed", (1, 3, 1, 3))
    check("f'{a;}'", "f-string: expecting '=', or '!', or ':', or '}'", (1, 5, 1, 6))
    check("f'{a:{b:{c:{d}}}}'", "f-string: expressions nested too deeply", (1, 11, 1, 11))


def test_faulty_patterns_are_explained():
    check("match x:\n  case a as _: pass", "cannot use '_' as a target", (2, 13, 2, 14))
    check("match x:\n  case C(a=1, b): pass", "positional patterns follow keyword patterns", (2, 15, 2, 16))
    check("match x:\n  case 1 + 2: pass", "imaginary number required in complex literal", (2, 12, 2, 13))


def test_columns_count_characters_not_bytes():
    check("이름 = [하나 둘]", "invalid syntax. Perhaps you forgot a comma?", (1, 7, 1, 11))


def test_nesting_past_the_limits_is_refused():
    assert error_of("(" * 201 + ")" * 201)[1] == "too many nested parentheses"
    blocks = "".join(" " * depth + "if x:\n" for depth in range(101))
    assert error_of(blocks)[1] == "too many levels of indentation"
    with raises(MemoryError, "Parser stack overflowed - Python source too complex to parse"):
        compile("-" * 100_000 + "x", "<test>", "exec")


@only_imugi
def test_runaway_recursion_through_eval_does_not_blame_the_source():
    def evaluate():
        return eval("((evaluate()))", {"evaluate": evaluate})

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**8)
    try:
        with raises(RecursionError):
            evaluate()
    finally:
        sys.setrecursionlimit(limit)


def test_an_error_deep_in_brackets_is_found_without_exponential_search():
    for opening, closing in ("()", "[]", "{}", ("f(", ")"), ("[*", "]"), ("x[", "]")):
        assert error_of(opening * 25 + "a $" + closing * 25)[0] is SyntaxError
