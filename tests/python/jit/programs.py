"""Seeded random programs whose output must not depend on how they are run: programs.py FIRST_SEED COUNT.

They stay near what compiled code assumes, and then break it: numbers at the edges of their representations, types that
change in mid-loop, classes and globals that are rewritten, exceptions, generators and finalisers.
"""

import random
import sys
import zlib

PRELUDE = """
log = []
scale = 3
class Point:
    offset = 1
    def __init__(self, x, y=2): self.x, self.y = x, y
    def shifted(self, by=1): return self.x + by * self.offset
    def __add__(self, other): return NotImplemented if other == 7 else self.y
    def __getitem__(self, i): return (self.x, self.y)[i]
    @property
    def total(self): return self.x + self.y
    def __repr__(self): return "Point"
class Noisy(Point):
    def __del__(self): log.append("freed")
def pick(a, b=0): return b if a else a
def pairs(n):
    for i in range(n):
        yield i, i * 0.5
def tame(v):
    return v % 1000003 if type(v) is int and abs(v) >> 70 else v[:9] if type(v) is str else v
"""
INTS = ["0", "1", "2", "3", "-1", "7", "8", "63", "255", "2**31", "2**53+1", "2**62-1", "-2**62", "True"]
FLOATS = ["0.0", "-0.0", "0.5", "-2.25", "3.0", "1e-30", "1e30", "1e308"]
VARIABLES = ["a", "b", "c", "d"]
CHANGES = [
    "Point.offset = 0.5",
    "Point.shifted = lambda self, by=1: by",
    "Point.total = 9",
    "p.__dict__['x'] = 4",
    "p.__class__ = Noisy",
    "p = Noisy(1.5)",
    "del p.y",
    "scale = 2.5",
    "items = tuple(items)",
    "items.pop()",
    "pick.__defaults__ = (5,)",
    "a = 'text'",
    "b = float('nan')",
    "c = None",
    "del d",
]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.uses_floats = seed % 3 != 0
        self.literals = self.random.sample(INTS, 5) + self.random.sample(FLOATS, 4 * self.uses_floats)

    def choose(self, *forms, depth):
        """One of the forms, with an expression for each {}, and a variable for each {v}."""
        form = self.random.choice(forms)
        # What is not tamed goes to a variable that no expression reads, so that nothing grows without bound.
        form = form.replace("{w}", "e")
        while "{v}" in form:
            form = form.replace("{v}", self.random.choice(VARIABLES), 1)
        return form.format(*(self.expression(depth - 1) for _ in range(form.count("{}"))))

    def expression(self, depth):
        if depth <= 0 or self.random.random() < 0.2:
            return self.random.choice([*VARIABLES, "i", "i", "scale", "p.x", "p.y", "cell", *self.literals])
        if self.random.random() < 0.6:
            symbols = ["+", "-", "*", "/"] if self.uses_floats else ["+", "-", "*", "//", "%", "&", "|", "^"]
            return self.choose(*(f"({{}} {symbol} {{}})" for symbol in symbols), depth=depth)
        return self.choose(
            *(f"({{}} {symbol} {{}})" for symbol in ["<", "<=", "==", "!=", ">", ">=", "and", "or"]),
            *["(-{})", "(not {})", "({} if {} < {} else {})", "abs({})", "pick({})", "pick({}, {})", "(i << i % 64)"],
            *["({} >> i % 9)", "items[i % 5 - 1]", "len(items)", "p.total", "p.shifted({})", "(p + {})", "p[i % 2]"],
            *["Point({}, {}).x", "Noisy({}).y", "({}, {})[1]", "table[i % 4]", "({v} := tame({}))", "(lambda: cell)()"],
            depth=depth,
        )

    def statement(self, depth):
        if depth > 0 and self.random.random() < 0.3:
            heads = ["if {}:", "if {} > {}:", "for j in range(i % 3):", "for j, {v} in pairs(2):", "for {v} in items:"]
            return [self.choose(*heads, "for j, {v} in enumerate(items):", depth=2), *self.block(depth - 1)]
        if self.random.random() < 0.12:
            return [f"if i == {self.random.randrange(10, 40)}: {self.random.choice(CHANGES)}"]
        simple = self.choose(
            *["{v} = tame({})", "{w} = i + {}", "{v}, {v} = {v}, {v}", "{v} = {v} = tame({})", "p.x = tame({})"],
            *["items[i % 4] = tame({})", "table[i % 3] = tame({})", "cell = tame({})", "log.append({})", "{v} -= 1"],
            "log.append([{} for j in (1, 2)])".replace("{}", "{v}"),
            depth=3,
        )
        return ["try: " + simple, "except (ArithmeticError, TypeError, MemoryError) as e: log.append(type(e))"]

    def block(self, depth):
        return ["    " + line for _ in range(self.random.randrange(1, 5)) for line in self.statement(depth)]

    def program(self):
        body = ["try:", *self.block(2), *self.block(2), "except Exception as e: log.append((type(e), i))"]
        return PRELUDE + "\n".join(
            [
                "def main():",
                "    global scale",
                f"    a, b, c, d, cell = {', '.join(self.random.choices(self.literals, k=5))}",
                "    p, items, table = Point(1), [1, 2, 3, 4], {0: 1, 1: 2, 2: 3, 3: 4}",
                "    for i in range(60):",
                *("        " + line for line in body),
                "        log.append([v for k, v in sorted(locals().items()) if k in 'abcde'] if i % 8 == 0 else cell)",
                "    return repr(log)",
            ]
        )


def digest(seed):
    namespace = {}
    exec(Writer(seed).program(), namespace)
    return zlib.crc32(namespace["main"]().encode())


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(seed, digest(seed))
