"""The limits that docs/compatibility.md states. At each the work is done; past it, and far past it, it is refused.

Every program runs under a cap on its memory and its processor time.
"""

from support import is_sanitized, limiting, only_imugi, output_of, run_python, unless_sanitized

CAP = limiting(CPU=100) if is_sanitized() else limiting(CPU=30, AS=1 << 30)
FAR = 200_000

PROGRAM = """
import marshal, sys
def run(source): exec(source, {"x": 0})
def indented(opening, depth):
    return "".join(" " * level + opening + "\\n" for level in range(depth)) + " " * depth + "0"
def nested_lists(depth):
    value = []
    for _ in range(depth - 1): value = [value]
    return value
def descend(depth): return depth and descend(depth - 1)
for n in map(int, sys.argv[2:]):
    try:
        exec(sys.argv[1])
        print("done")
    except Exception as error:
        print(f"{type(error).__name__}: {error.args[0] if error.args else ''}")
"""


def check(work, allowed, refused, refusal):
    """`work` is a statement that depends on a size `n`."""
    first, *rest = output_of(PROGRAM, work, *map(str, [allowed, *refused]), preexec_fn=CAP).splitlines()
    assert first == "done", first
    assert [outcome[: len(refusal)] for outcome in rest] == [refusal] * len(refused), rest


def test_brackets_nest_200_deep():
    for opening, closing in ("()", "[]", ("{0:", "}")):
        work = f"run({opening!r} * n + '0' + {closing!r} * n)"
        check(work, 200, [201, FAR], "SyntaxError: too many nested parentheses")


def test_blocks_nest_99_deep():
    check("run(indented('if x:', n))", 99, [100, 5000], "IndentationError: too many levels of indentation")


def test_loops_nest_21_deep():
    check("run(indented('while x:', n))", 21, [22, 99], "SyntaxError: too many statically nested blocks")


def test_f_strings_nest_149_deep():
    check("""run('f"{' * n + '0' + '}"' * n)""", 149, [150, FAR], "SyntaxError: too many nested f-strings")


def test_255_targets_may_come_before_a_star():
    work = "run('x, ' * n + '*y = range(999)')"
    check(work, 255, [256, FAR], "SyntaxError: too many expressions in star-unpacking assignment")


def test_marshal_nests_2000_deep():
    check("marshal.dumps(nested_lists(n))", 2000, [2001, FAR], "ValueError: object too deeply nested to marshal")
    check("marshal.loads(b')\\1' * (n - 1) + b'N')", 2000, [2001, FAR], "ValueError: recursion limit exceeded")


@only_imugi
def test_grammar_rules_nest_6000_deep():
    check("run('-' * n + 'x')", 2000, [6000, FAR], "MemoryError: Parser stack overflowed")
    check("run('if x: 0\\n' + 'elif x: 0\\n' * n)", 2000, [6000, FAR], "MemoryError: Parser stack overflowed")


def test_a_syntax_tree_is_as_deep_as_the_stack_allows():
    check("run('x' + ' + x' * n)", 2000, [5 * FAR], "RecursionError: maximum recursion depth exceeded")


def test_python_calls_nest_as_deep_as_the_recursion_limit():
    check("descend(n)", 990, [1000, FAR], "RecursionError: maximum recursion depth exceeded")
    check("sys.setrecursionlimit(1_000_010); descend(n)", 1_000_000, [1_000_010], "RecursionError")


def test_the_decimal_text_of_an_int_has_4300_digits():
    refusal = "ValueError: Exceeds the limit (4300 digits) for integer string conversion"
    check("int('9' * n)", 4300, [4301, 50_000_000], refusal)
    check("str(1 << n)", 14_284, [14_285, 1_000_000_000], refusal)
    check("run('9' * n)", 4300, [4301, 5_000_000], refusal.replace("Value", "Syntax"))


@only_imugi
def test_an_int_that_cannot_fit_is_refused_before_any_work():
    for work in ("1 << n", "2**n", "3**n", "(10**30) ** n"):
        check(work, 1000, [2**40, 2**61], "MemoryError")


@only_imugi
def test_a_function_has_65535_variables_and_temporaries():
    work = "run('def f():' + ''.join(f' v{i} = 0;' for i in range(n)) + '\\nf()')"
    check(work, 65_500, [65_536, FAR], "OverflowError")


@unless_sanitized
def test_the_amount_of_code_has_no_limit():
    for source in (
        "''.join(f'v{i} = {i}.5\\n' for i in range(n))",
        "'[' + ''.join(f'(x, {i}),' for i in range(n)) + ']'",
        "'{' + ''.join(f'{i}: x,' for i in range(n)) + '}'",
        "'max(' + 'x,' * n + ')'",
        "'def f(x):\\n for _ in range(3):\\n' + '  if x: x += 1\\n' * n + 'f(1)'",
        "'def f():\\n' + ' try: x\\n except OSError: pass\\n' * (n // 2) + 'f()'",
        "''.join(f'def f{i}(): pass\\n' for i in range(n // 2))",
        "'match x:\\n' + ''.join(f' case {i + 1}: pass\\n' for i in range(n))",
        "'x or ' * n + 'x'",
        "'x < ' * n + 'x'",
    ):
        check(f"run({source})", 100_000, [], "")


@unless_sanitized
@only_imugi
def test_source_text_has_two_gibibytes():
    program = "compile(b'#' * 2**31, '', 'exec')"
    assert (
        run_python("-c", program, preexec_fn=limiting(CPU=30, AS=5 << 29))
        .stderr.splitlines()[-1]
        .startswith("OverflowError")
    )


@only_imugi
def test_a_very_long_chain_of_exceptions_is_shown_whole():
    program = "e = None\nfor i in range(20_000):\n    later = KeyError(i); later.__context__ = e; e = later\nraise e"
    assert run_python("-c", program).stderr.count("KeyError") == 20_000
