"""Syntax trees as Python objects, out of the parser and back into the compiler."""

import ast
import copy
import io
import tokenize

from support import raises


def compile_expression(node):
    return compile(ast.fix_missing_locations(ast.Expression(node)), "<tree>", "eval")


def test_operators_bind_and_associate_as_documented():
    tree = ast.parse("a - b - -c ** d ** e < f", mode="eval")
    assert ast.dump(tree) == ast.dump(ast.parse("((a - b) - (-(c ** (d ** e)))) < f", mode="eval"))


def test_targets_get_their_context_and_what_they_read_does_not():
    target = ast.parse("[a.b, *c[d]] = x").body[0].targets[0]
    stored = [type(node) for node in ast.walk(target) if isinstance(getattr(node, "ctx", None), ast.Store)]
    assert stored == [ast.List, ast.Attribute, ast.Starred, ast.Subscript]


def test_positions_count_utf8_bytes():
    node = ast.parse("가 = (나 +\n  1)").body[0].value
    assert (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset) == (1, 7, 2, 3)


def test_edited_tree_compiles():
    tree = copy.deepcopy(ast.parse("6 + 7", mode="eval"))
    tree.body.op = ast.Mult()
    assert eval(compile(tree, "<tree>", "eval")) == 42


def test_malformed_trees_are_refused():
    with raises(TypeError, 'required field "right" missing from BinOp'):
        compile_expression(ast.BinOp(ast.Constant(1), ast.Add()))
    with raises(ValueError, "expression must have Load context but has Store instead"):
        compile_expression(ast.Name("x", ast.Store()))
    with raises(ValueError, "None disallowed in expression list"):
        compile_expression(ast.List([None], ast.Load()))
    with raises(TypeError, "got an invalid type in Constant: list"):
        compile_expression(ast.Constant((1, [])))


def test_cyclic_tree_raises_recursion_error():
    node = ast.UnaryOp(ast.Not(), lineno=1, col_offset=0)
    node.operand = node
    with raises(RecursionError):
        compile(ast.Expression(node), "<tree>", "eval")


def test_type_comments_are_kept_on_request():
    tree = ast.parse("x = 1  # type: int\ny = 2  # type: ignore[why]\n", type_comments=True)
    assert tree.body[0].type_comment == "int"
    assert [(ignore.lineno, ignore.tag) for ignore in tree.type_ignores] == [(2, "[why]")]


def test_feature_version_refuses_later_syntax():
    with raises(SyntaxError) as caught:
        ast.parse("(x := 1)", feature_version=(3, 7))
    assert caught.value.msg == "Assignment expressions are only supported in Python 3.8 and greater"


def test_tokens_cover_layout_and_count_characters():
    tokens = list(tokenize.generate_tokens(io.StringIO("if 가:  # why\n  f'{a}b'").readline))
    assert " ".join(tokenize.tok_name[token.exact_type] for token in tokens) == (
        "NAME NAME COLON COMMENT NEWLINE INDENT FSTRING_START LBRACE NAME RBRACE FSTRING_MIDDLE FSTRING_END "
        "NEWLINE DEDENT ENDMARKER"
    )
    assert (tokens[2].start, tokens[2].end) == ((1, 4), (1, 5))


def test_tokenizer_reads_no_further_than_it_must():
    lines = iter(["a\n", "b\n"])
    tokens = tokenize.generate_tokens(lines.__next__)
    assert [next(tokens).string, next(tokens).string] == ["a", "\n"]
    assert list(lines) == ["b\n"]


def test_some_nodes_may_have_any_position():
    cases = [
        ("def f(*a): pass", lambda s: s.args.vararg),
        ("def f(**a): pass", lambda s: s.args.kwarg),
        ("(a := 1)", lambda s: s.value.target),
        ("try: pass\nexcept* OSError: pass", lambda s: s.handlers[0]),
    ]
    for source, pick in cases:
        for field, value in [("lineno", 50), ("lineno", -2), ("col_offset", 50), ("end_col_offset", -2)]:
            tree = ast.parse(source)
            setattr(pick(tree.body[0]), field, value)
            assert compile(tree, "<tree>", "exec").co_filename == "<tree>"


def test_a_plain_parameter_needs_a_valid_position():
    tree = ast.parse("def f(a, *b): pass")
    tree.body[0].args.args[0].lineno = 50
    with raises(ValueError, "AST node line range (50, 1) is not valid"):
        compile(tree, "<tree>", "exec")


def test_a_singleton_pattern_names_what_it_may_hold():
    tree = ast.parse("match a:\n case None: pass")
    tree.body[0].cases[0].pattern.value = 1
    with raises(ValueError, "MatchSingleton can only contain True, False and None"):
        compile(tree, "<tree>", "exec")
