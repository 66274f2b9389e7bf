"""`imugi -m imugi`: the stages, steps, lifetimes and start-up, as a learner would ask for them."""

import json
from pathlib import Path

from support import only_imugi, run_python

SHY_CLASS = """\
class Meta(type):
    def __getattribute__(cls, name): raise SystemExit(9)
    def __hash__(cls): raise SystemExit(9)
class Shy(list, metaclass=Meta):
    def __repr__(self): raise SystemExit(9)
    def __len__(self): raise SystemExit(9)
    def __sizeof__(self): raise SystemExit(9)
    def __getattribute__(self, name): raise SystemExit(9)
"""


def view(command, source, *more):
    Path("program.py").write_bytes(source if isinstance(source, bytes) else source.encode())
    return run_python("-m", "imugi", *command.split(), "program.py", *more)


def facts(command, source, *more):
    return json.loads(view(command + " --json", source, *more).stdout)


def rows(stage, source):
    return facts(f"show {stage}", source)["stages"][stage]


def lives(source):
    return {life["name"] or life["type"]: life for life in facts("lifetimes", source)["objects"]}


@only_imugi
def test_every_stage_places_korean_text_by_characters():
    source = "가 = 나 + 1\n"
    for stage, name in {"tokens": "NAME", "tree": "Name", "bytecode": "LOAD_NAME", "registers": "LOAD_NAME"}.items():
        assert [1, 4, 1, 5] in [row["span"] for row in rows(stage, source) if row["name"] == name], stage


@only_imugi
def test_file_with_bom_and_old_line_endings_is_shown_line_by_line():
    shown = facts("show tokens", b"\xef\xbb\xbfa = 1\r\nb = 2\rc = 3")
    assert shown["lines"] == ["a = 1", "b = 2", "c = 3"]
    assert [row["span"][0] for row in shown["stages"]["tokens"] if row["name"] == "NAME"] == [1, 2, 3]


@only_imugi
def test_scopes_explain_an_unbound_local():
    names = {(row["group"], row["lead"]): row for row in rows("scopes", "a = 1\ndef f():\n  print(a)\n  a = 2\n")}
    assert names["<module>", "a"]["name"] == names["f", "print"]["name"] == "global"
    assert names["f", "a"]["detail"] == "assigned on line 4, which makes it local throughout the function"
    assert names["f", "a"]["warning"].startswith("line 3 may read it before it has a value, which raises UnboundLocal")


@only_imugi
def test_scopes_tell_cells_free_names_and_comprehension_variables():
    found = rows("scopes", "def f(n):\n  return lambda: n\n[i for i in ()]\n")
    assert [(row["lead"], row["name"]) for row in found] == [
        ("f", "global"),
        ("i", "local"),
        ("n", "cell"),
        ("n", "free"),
    ]


@only_imugi
def test_syntax_error_comes_after_the_stages_that_were_reached():
    for source, reached in {"x = 'a": 1, "x = = 1": 1, "nonlocal x": 2, "return": 3}.items():
        assert list(facts("show registers", source)["stages"]) == ["tokens", "tree", "scopes"][:reached]
    result = view("show tree", "x = = 1")
    assert result.returncode == 1
    assert "NUMBER" in result.stdout
    assert result.stderr.endswith("SyntaxError: invalid syntax\n")


@only_imugi
def test_steps_show_the_stack_around_each_instruction():
    steps = facts("steps", "x = 1; y = 2; z = x + y")["steps"]
    addition, store = steps[-3:-1]
    assert (addition["name"], addition["before"], addition["after"]) == ("BINARY_OP", ["1", "2"], ["3"])
    assert store["globals"] == {"z": "3"}


@only_imugi
def test_steps_follow_calls_generators_and_exceptions():
    source = "def g():\n  yield 1\n  1 / 0\ntry:\n  list(g())\nexcept Exception:\n  print('caught')\n"
    run = facts("steps", source)
    notes = [step["note"] for step in run["steps"] if step["note"]]
    assert notes == ["enters g", "yields 1", "raises ZeroDivisionError", "returns None"]
    assert run["output"] == "caught\n"


@only_imugi
def test_watching_runs_none_of_the_programs_methods():
    source = SHY_CLASS + "shy = Shy(); shy += [[1]]; kept = {1: (shy, Shy)}; del shy\n"
    for command in ("steps", "lifetimes --all", "tour"):
        assert facts(command, source).get("ending", facts(command, source))["status"] == 0, command


@only_imugi
def test_watching_keeps_nothing_alive():
    source = "class A:\n  def __del__(self): print('freed')\ndef f():\n  a = A()\n  del a\n  print('after')\nf()\n"
    for command in ("steps", "lifetimes"):
        assert facts(command, source)["output"] == "freed\nafter\n"


@only_imugi
def test_program_that_raises_or_exits_is_still_shown():
    assert (run := facts("steps", "import sys; sys.exit(int(sys.argv[1]))", "--", "-3"))["status"] == -3
    assert run["steps"][-1]["note"] == "raises SystemExit"
    result = view("lifetimes", "data = [1]\n1 / 0\n")
    assert result.returncode == 1
    assert "held by global data" in result.stdout
    assert result.stderr.count("  File ") == 1


@only_imugi
def test_endless_program_is_cut_at_the_limit():
    run = facts("steps --limit 50", "while True: pass")
    assert (len(run["steps"]), run["was_cut"]) == (50, True)


@only_imugi
def test_with_closes_a_file_but_only_the_last_reference_frees_it():
    file = lives("with open(__file__) as file:\n  pass\nother = file\ndel file\ndel other\npass\n")["file"]
    assert (file["made_line"], file["freed_line"], file["cause"]) == (1, 5, "its count reached zero")


@only_imugi
def test_cycle_is_freed_by_the_collector_and_counts_what_it_grew_to():
    ring = lives("import gc\nring = []\nring.extend([ring] * 1000)\ndel ring\ngc.collect()\n")["ring"]
    assert (ring["made_line"], ring["freed_line"], ring["cause"]) == (2, 5, "the collector broke a cycle")
    assert ring["size"] > 8000


@only_imugi
def test_survivor_is_traced_to_a_variable():
    source = "class Box: pass\nbox = Box()\nbox.item = leak = bytearray(9)\ncache = {'k': [box]}\ndel box, leak\n"
    assert lives(source)["leak"]["held_by"] == "global cache['k'][0].item"


@only_imugi
def test_startup_runs_in_order_from_main():
    steps = json.loads(run_python("-m", "imugi", "startup", "--json").stdout)["steps"]
    assert "main" in steps[0]["step"] and "first instruction" in steps[-1]["step"]
    assert sum(step["nanoseconds"] for step in steps) == steps[-1]["since_main"] > 0


@only_imugi
def test_colour_is_on_request_and_never_from_the_program():
    assert "\x1b" not in view("show tree", "x = 1  # \x1b[2J").stdout
    assert "\x1b[36mAssign\x1b[0m" in view("show tree --color always", "x = 1").stdout


@only_imugi
def test_missing_file_exits_with_2():
    result = run_python("-m", "imugi", "steps", "absent.py")
    assert (result.returncode, result.stderr) == (2, "imugi: absent.py: No such file or directory\n")


@only_imugi
def test_threads_are_waited_for_and_keep_their_own_lines():
    source = (
        "from concurrent.futures import ThreadPoolExecutor\ndef work():\n  part = [1]\npool = ThreadPoolExecutor()\n"
    )
    found = lives(source + "whole = [2]\nwhole = pool.submit(work).result()\n")
    assert (found["part"]["freed_line"], found["whole"]["freed_line"]) == (3, 6)
