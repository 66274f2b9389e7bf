import ast
import warnings

from support import raises, run_python

# The source, the message, and the line and columns.
ERRORS = [
    ("return", "'return' outside function", (1, 1, 7)),
    ("class C:\n    yield", "'yield' outside function", (2, 5, 10)),
    ("def f():\n    await x", "'await' outside async function", (2, 5, 12)),
    ("def f():\n    async with x: pass", "'async with' outside async function", (2, 5, 23)),
    ("async def f():\n    yield from x", "'yield from' inside async function", (2, 5, 17)),
    ("async def f():\n    yield\n    return 1", "'return' with value in async generator", (3, 5, 13)),
    ("[x async for x in y]", "asynchronous comprehension outside of an asynchronous function", (1, 1, 21)),
    ("def f():\n    [(yield) for x in y]", "'yield' inside list comprehension", (2, 7, 12)),
    ("while x: pass\nelse: break", "'break' outside loop", (2, 7, 12)),
    ("continue", "'continue' not properly in loop", (1, 1, 9)),
    ("def f(a, a): pass", "duplicate argument 'a' in function definition", (1, 10, 11)),
    ("def f():\n    nonlocal x", "no binding for nonlocal 'x' found", (2, 5, 15)),
    ("def f():\n    x = 1\n    global x", "name 'x' is assigned to before global declaration", (3, 5, 13)),
    ("def f():\n    from os import *", "import * only allowed at module level", (2, 20, 21)),
    ("[x := 1 for x in y]", "assignment expression cannot rebind comprehension iteration variable 'x'", (1, 2, 3)),
    ("*a, *b = x", "multiple starred expressions in assignment", (1, 1, 7)),
    ("*a = x", "starred assignment target must be in a list or tuple", (1, 1, 3)),
    ("f(a=1, a=2)", "keyword argument repeated: a", (1, 8, 11)),
    ("x.__debug__ = 1", "cannot assign to __debug__", (1, 1, 12)),
    ("try: pass\nexcept: pass\nexcept E: pass", "default 'except:' must be last", (2, 1, 13)),
    ("from __future__ import flying", "future feature flying is not defined", (1, 24, 30)),
    (
        "x\nfrom __future__ import annotations",
        "from __future__ imports must occur at the beginning of the file",
        (2, 1, 35),
    ),
    ("match x:\n case y: pass\n case 1: pass", "name capture 'y' makes remaining patterns unreachable", (2, 7, 8)),
    ("match x:\n case [a, a]: pass", "multiple assignments to name 'a' in pattern", (2, 11, 12)),
    ("match x:\n case [a] | [b]: pass", "alternative patterns bind different names", (2, 7, 16)),
    ("match x:\n case {1: _, 1.0: _}: pass", "mapping pattern checks duplicate key (1.0)", (2, 7, 21)),
    (
        "class C:\n    type A = lambda: 0",
        "Cannot use lambda in annotation scope within class scope",
        (2, 14, 23),
    ),
    ("def f[T, T](): pass", "duplicate type parameter 'T'", (1, 10, 11)),
    ("type A = (yield)", "yield expression cannot be used within a type alias", (1, 11, 16)),
]

WARNINGS = [
    ("x is 1", '"is" with \'int\' literal. Did you mean "=="?'),
    ("'a' is not x", '"is not" with \'str\' literal. Did you mean "!="?'),
    ("[(1, 2) (3, 4)]", "'tuple' object is not callable; perhaps you missed a comma?"),
    ("[{1} [2]]", "'set' object is not subscriptable; perhaps you missed a comma?"),
    ("[[1] [2, 3]]", "list indices must be integers or slices, not tuple; perhaps you missed a comma?"),
    ("assert (x, 'why')", "assertion is always true, perhaps remove parentheses?"),
]


def test_each_error_has_its_message_and_place():
    for source, message, place in ERRORS:
        with raises(SyntaxError) as caught:
            compile(source, "<test>", "exec")
        error = caught.value
        assert (error.msg, (error.lineno, error.offset, error.end_offset)) == (message, place), source


def test_each_likely_mistake_gets_one_warning():
    for source, message in WARNINGS:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            compile(source, "<test>", "exec")
        assert [(warning.category, str(warning.message)) for warning in caught] == [(SyntaxWarning, message)]


def test_a_warning_that_is_made_an_error_is_a_syntax_error():
    with warnings.catch_warnings(), raises(SyntaxError):
        warnings.simplefilter("error")
        compile("x is 1", "<test>", "exec")


def test_blocks_nest_twenty_one_deep_and_no_deeper():
    def nested(depth):
        return "".join(" " * i + "while x:\n" for i in range(depth)) + " " * depth + "pass"

    compile(nested(21), "<test>", "exec")
    with raises(SyntaxError) as caught:
        compile(nested(22), "<test>", "exec")
    assert caught.value.msg == "too many statically nested blocks"


def test_an_absurdly_long_chain_raises_instead_of_overflowing_the_stack():
    for link in ".a", "()", "+a":
        with raises(RecursionError):
            compile("a" + link * 1_000_000, "<test>", "eval")


def test_await_is_allowed_at_the_top_level_only_on_request():
    coroutine_flag = 0x80
    assert compile("await x", "<test>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT).co_flags & coroutine_flag
    assert not compile("x", "<test>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT).co_flags & coroutine_flag
    with raises(SyntaxError):
        compile("await x", "<test>", "exec")


def test_a_nul_in_a_script_is_reported_before_a_later_undecodable_byte():
    with open("damaged.py", "wb") as file:
        file.write(b"#\x00\n#\xfd\n")
    assert "source code cannot contain null bytes" in run_python("damaged.py").stderr
