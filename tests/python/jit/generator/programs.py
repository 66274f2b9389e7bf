"""Seeded random programs whose output must not depend on how they are run.

    programs.py FIRST_SEED COUNT [TURNS]    prints a digest of each program's output
    programs.py SEED                        prints that program

They stay near what compiled code assumes, and then break it. Each uses only a few of the forms in grammar.txt, so that
those meet often, and so that many loops call nothing. A debug build also checks that no program leaks a reference.
"""

import gc
import marshal
import os
import random
import re
import sys
import zlib

CALLS, USUAL_TURNS = 10, 16
RECURSION_LIMIT = 60
MOST_REPEATS = 60

# The variables, with their first values. A program has only those that it mentions.
VARIABLES = {
    **{"a": "<K>", "b": "<k>", "c": "start", "j": "0", "x": "<F>", "y": "1.25", "v": "None", "held": "None"},
    **{"p": "Point(1)", "q": "Point(2, 3)", "s": "1, 2", "t": "start, 4", "box": "Box(0)", "cells": "[0.5] * 4"},
    **{"items": "[1, 2, 3, 4]", "table": "dict.fromkeys((0, 1, 2, 3), 1)", "seen": "{1}", "shelf": "{}"},
    **{"text": "'abcd'", "data": "bytearray(4)", "mixed": "1, 2**65, True, -7, 2.5", "span": "range(2)"},
    **{"cursor": "iter([5, 6, 7])", "stream": "upto(9)", "sink": "echo(); next(sink)", "add": "adder(1)"},
    **{"method": "origin.shifted", "own": "vars(origin)"},
    **{name: "start" for name in "defgh"},
    **{name: "<F>" for name in ("x1", "x2", "x3", "x4", "x5", "x6")},
}
CLOSURES = """\
    cell = 1
    def read(): return cell
    def write(value): nonlocal cell; cell = value; return 1
"""


def read(name):
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


def read_themes():
    themes = {}
    for line in read("grammar.txt").splitlines():
        if line.startswith("["):
            theme = themes.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            kind, forms = line.split(": ", 1)
            theme += [(kind, form) for form in forms.split(" ;; ")]
    return themes


THEMES = read_themes()
# Loading it anew gives each program code that has never run.
CAST = marshal.dumps(compile(read("cast.py"), "cast", "exec"))


class Writer:
    def __init__(self, seed, turns):
        self.random = random.Random(seed)
        self.turns = turns
        self.forms = {}
        self.loop_count = 0
        for kind, form in THEMES["core"]:
            self.forms.setdefault(kind, []).append(form)
        share = self.random.choice([0.25, 0.5, 1])
        for name in self.random.sample(sorted(THEMES.keys() - {"core"}), self.random.randint(1, 4)):
            for kind, form in THEMES[name]:
                if kind not in self.forms or self.random.random() < share:
                    self.forms.setdefault(kind, []).append(form)

    def expand(self, kind, depth):
        if kind == "turn":
            return str(int(self.random.random() * CALLS * self.turns))
        if kind == "N":
            return f"n{self.loop_count}"
        stops = kind not in self.forms or depth <= 0 or self.random.random() < 0.15
        has_end = kind + "0" in self.forms
        form = self.random.choice(self.forms[kind + "0" if stops and has_end else kind])
        return self.fill(form, depth - has_end)

    def fill(self, form, depth):
        while True:
            text = re.sub(r"<(\w+)>", lambda match: self.expand(match[1], depth), form)
            # A comprehension's iterable may not have :=.
            if ":=" not in text or " for " not in form:
                return text

    def statement(self, depth):
        if "jump" in self.forms and self.random.random() < 0.1:
            return [self.expand("jump", 1)]
        if depth <= 0 or self.random.random() < 0.7:
            return [self.expand("simple", self.random.randint(1, 3))]
        self.loop_count += 1
        lines = []
        for line in self.expand("statement", 2).split("\\n"):
            has_block = line.endswith(":") and not line.startswith("match")
            lines += [line, *self.block(depth - 1, 3)] if has_block else [line]
        return lines

    def block(self, depth, most):
        return ["    " + line for _ in range(self.random.randint(1, most)) for line in self.statement(depth)]

    def program(self):
        statements = [self.statement(2) for _ in range(self.random.choice([2, 2, 3, 4, 5, 7, 16]))]
        changes = []
        for is_trap, statement in enumerate(["hooks[i]()", "traps[i] = None"]):
            if self.random.random() < 0.3:
                statements.insert(self.random.randrange(len(statements)), [statement])
                changes += [(self.random.random(), is_trap, self.expand("change", 0)) for _ in range(3)]
        body = "".join(f"        {line}\n" for statement in statements for line in statement)
        words = set(re.findall(r"\w+", body))
        names = [name for name in VARIABLES if name in words]
        loop = self.random.choice(["for i in range(start, stop):", "i = start - 1\n    while (i := i + 1) < stop:"])
        beginning = "".join(f"    {name} = {self.fill(VARIABLES[name], 0)}\n" for name in names)
        beginning += CLOSURES if words & {"cell", "read", "write"} else ""
        work = self.enclose(f"{beginning}    {loop}\n{body}", f"[{', '.join(names)}]")
        return f"{work}output = drive(work, {changes}, {CALLS}, {self.turns})\n"

    def enclose(self, body, result):
        """Makes `work` of it: mostly a function, but now and then a generator or a module."""
        head, chance = "def work(start, stop, hooks, traps):\n", self.random.random()
        if chance < 0.15:
            return f"{head}    yield\n{body}        yield i\n    yield {result}\nwork = exhausting(work)\n"
        if chance < 0.25 and "return" not in body:
            return f'work = at_top_level(r"""if True:\n{body}    result = {result}""")\n'
        return f"{head}{body}    return {result}\n"


def output_of(program):
    namespace = {}
    exec(marshal.loads(CAST), namespace)
    code = compile(program, "program", "exec")
    limit = sys.getrecursionlimit()
    # The collector's moments are its own affair, and would show in the order of finalisers.
    gc.disable()
    sys.setrecursionlimit(RECURSION_LIMIT)
    exec(code, namespace)
    sys.setrecursionlimit(limit)
    gc.enable()
    return namespace["output"]


def references_after(program):
    output_of(program)
    while gc.collect():
        pass
    return sys.gettotalrefcount()


def leaks(program):
    """Caches take references for a while, but a leak goes on."""
    total = references_after(program)
    return all(total < (total := references_after(program)) for _ in range(MOST_REPEATS))


def main(first, count=None, turns=USUAL_TURNS):
    if count is None:
        print(Writer(first, turns).program())
        return
    sys.unraisablehook = lambda unraisable: None
    for seed in range(first, first + count):
        program = Writer(seed, turns).program()
        has_leak = hasattr(sys, "gettotalrefcount") and leaks(program)
        print(seed, "leaks" if has_leak else zlib.crc32(output_of(program).encode()), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
