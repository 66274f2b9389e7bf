import dis


def function(source):
    namespace = {}
    exec(source, namespace)
    return namespace["f"]


def listing(source):
    """The function's instructions after its RESUME, on one line."""
    instructions = list(dis.get_instructions(function(source)))[1:]
    return "; ".join(f"{each.opname} {each.argrepr}".strip() for each in instructions)


def test_a_test_against_none_is_one_jump():
    assert listing("def f(x):\n    if x is None: return 1") == (
        "LOAD_FAST x; POP_JUMP_IF_NOT_NONE to 8; RETURN_CONST 1; RETURN_CONST None"
    )


def test_exchanging_two_locals_builds_no_tuple():
    assert listing("def f(a, b):\n    a, b = b, a") == (
        "LOAD_FAST b; LOAD_FAST a; STORE_FAST b; STORE_FAST a; RETURN_CONST None"
    )


def test_dead_code_leaves_only_its_line():
    assert listing("def f():\n    if 0:\n        g(5)\n    return 1") == "NOP; RETURN_CONST 1"


def test_handlers_go_to_the_end_and_into_the_exception_table():
    code = function("def f():\n    try:\n        g()\n    except E:\n        pass\n    return h()").__code__
    entries = [tuple(entry) for entry in dis.Bytecode(code).exception_entries]
    assert entries == [(4, 24, 44, 0, False), (44, 62, 86, 1, True), (84, 86, 86, 1, True)]
    assert code.co_stacksize == 4


def test_each_instruction_knows_its_columns():
    positions = {each.opname: tuple(each.positions) for each in dis.get_instructions("x = (a +\n     b[0])")}
    assert positions["BINARY_SUBSCR"] == (2, 2, 5, 9)
    assert positions["BINARY_OP"] == (1, 2, 5, 9)


def test_jumps_and_constants_past_one_byte_are_extended():
    body = "".join(f"        total += {number}\n" for number in range(1000))
    assert function(f"def f():\n    total = 0\n    for _ in 'ab':\n{body}    return total")() == 999_000


def test_a_long_display_or_call_keeps_the_stack_shallow():
    items = ", ".join(["x"] * 500)
    pairs = ", ".join(f"x + {number}: x" for number in range(500))
    for expression in f"[{items}]", f"({items})", f"max({items})", "{" + pairs + "}":
        assert compile(expression, "<test>", "eval").co_stacksize < 40


def test_finally_runs_on_every_way_out():
    events = []

    def leave(how):
        for _ in range(1):
            try:
                if how == "break":
                    break
                if how == "continue":
                    continue
                return events.append("value")
            finally:
                events.append(how)

    for how in "break", "continue", "return":
        leave(how)
    assert events == ["break", "continue", "value", "return"]


def test_alternative_patterns_may_bind_their_names_in_any_order():
    def unscramble(subject):
        match subject:
            case [0, a, b, c] | [1, c, a, b] | {"b": b, "a": a, **c}:
                return a, b, c

    assert unscramble([0, 1, 2, 3]) == unscramble([1, 3, 1, 2]) == (1, 2, 3)
    assert unscramble({"a": 1, "b": 2, "z": 3}) == (1, 2, {"z": 3})
    assert unscramble([2, 1, 2, 3]) is None


def test_postponed_annotations_keep_only_the_parentheses_that_they_need():
    for written, stored in [
        ("(a + b) * (c * d) ** (e ** f)", "(a + b) * (c * d) ** e ** f"),
        ("dict[(str, (int))] | None", "dict[str, int] | None"),
        ("lambda a, /, b=1, *, c: (a, b)", "lambda a, /, b=1, *, c: (a, b)"),
        ('f"{x!r:>{width}}{{"', "f'{x!r:>{width}}{{'"),
        ("[x for (x, y) in z if (not y)][::2]", "[x for x, y in z if not y][::2]"),
        ("1 + 1e999", "1 + 1e309"),
    ]:
        source = f"from __future__ import annotations\ndef f(x: {written}): pass"
        assert function(source).__annotations__ == {"x": stored}


def test_stack_effect_depends_on_the_argument():
    assert dis.stack_effect(dis.opmap["BUILD_MAP"], 3) == -5
    assert dis.stack_effect(dis.opmap["POP_TOP"]) == -1


def test_an_implicit_return_has_the_place_of_what_ran_last():
    for source, place in ("def f(): pass", (1, 1, 9, 13)), ("f = lambda: x", (1, 1, 12, 13)):
        assert list(function(source).__code__.co_positions())[-1] == place
