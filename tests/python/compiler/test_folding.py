import math

from support import raises


def constants(expression):
    return compile(expression, "<test>", "eval").co_consts


def test_arithmetic_on_literals_is_done_once():
    assert constants("2 * 3 + 4 ** 2 - ~1") == (24,)
    assert constants("('a' + 'b') * 2") == ("abab",)
    assert constants("(1, 2, 3)[1]") == (2,)


def test_an_operation_that_raises_is_left_for_run_time():
    code = compile("1 / 0", "<test>", "eval")
    with raises(ZeroDivisionError):
        eval(code)


def test_a_large_result_is_not_stored():
    assert constants("2 ** 64") == (2**64,)
    assert constants("2 ** 65") == (2, 65)
    assert constants("'a' * 4096") == ("a" * 4096,)
    assert constants("'a' * 4097") == ("a", 4097)
    assert constants("(0,) * 257") == ((0,), 257)
    assert constants("1 << 128") == (1, 128)


def test_a_display_that_is_only_searched_becomes_immutable():
    assert constants("x in [1, 2]") == ((1, 2),)
    assert constants("x in {1, 2}") == (frozenset({1, 2}),)


def test_equal_constants_of_different_kinds_stay_apart():
    values = eval("[x, 0, 0.0, -0.0, False, 0j, (0,), (0.0,), '', b'']", {"x": None})[1:]
    assert repr(values) == "[0, 0.0, -0.0, False, 0j, (0,), (0.0,), '', b'']"
    assert math.copysign(1, values[2]) == -1


def test_functions_of_one_source_share_their_constants():
    first, second = eval("lambda: ('a b', 10 ** 30), lambda: ('a b', 10 ** 30)")
    assert first() is second()


def test_percent_formatting_of_a_tuple_display_means_the_same():
    text, number = "é", 1234.5
    assert "%s|%5r|%-5a|%.3s|%%" % (text, text, text, number) == "é|  'é'|'\\xe9'|123|%"  # noqa: UP031
    with raises(TypeError, "not all arguments converted during string formatting"):
        eval("'%s' % (x, x)", {"x": 1})


def test_a_folded_str_is_no_docstring():
    namespace = {}
    exec("def f():\n    'a' + 'b'", namespace)
    assert namespace["f"].__doc__ is None


def test_optimization_drops_assertions_and_then_docstrings():
    source = "def f():\n    'doc'\n    assert False\n    return __debug__"
    for level, docstring in (1, "doc"), (2, None):
        namespace = {}
        exec(compile(source, "<test>", "exec", optimize=level), namespace)
        assert (namespace["f"](), namespace["f"].__doc__) == (False, docstring)
