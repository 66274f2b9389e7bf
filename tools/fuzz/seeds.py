"""The inputs from which each fuzz target starts: small, valid and between them using all of its format."""

import datetime
import marshal
import pickle
from collections import OrderedDict, deque
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

SOURCE = """\
# coding: utf-8
from __future__ import annotations

type Pair[T: int, *Rest, **P] = tuple[T, *Rest]

@wrap(1)
class Box[T](Base, metaclass=Meta): x: int = 0x_f + 0o7 * 1e-3j; y = lambda a, /, b=1, *c, d, **e: super().f(*c, **e)

async def f(a):
    async with a as (b, c), d: return [x async for x in b if (y := await x)]

def g():
    global a; x, *y = yield from z[1:2, ..., ::3]
    while x < y <= 3 or not z:
        try: continue
        except (A, B) as e: break
        finally: del x, y.z

try: assert {**a, 1: 2}, {k for k in (1, 2)}
except* E: raise A from b

match p:
    case [1, *r] | {"k": -1+2j, **r} if r: pass
    case A.B(x, y=None) as z: import a.b as c

f"{a!r:>{w}} {b=} {'''c'''}\\N{DASH}" rf'\\{{' "%s" % (b"\\x00\\777" if 가 else u'\\u1234',)
"""

PLAIN: list[object] = [
    None,
    True,
    1,
    -(2**70),
    1.5,
    2j,
    "é",
    "ascii",
    b"bytes",
    (1, ("a", "a")),
    [[]],
    {1: {2}},
    frozenset("ab"),
]
RICH = [*PLAIN, bytearray(b"x"), OrderedDict(a=1), deque([1]), datetime.date(2000, 1, 2)]

TEXTS = {
    "source": [*SOURCE.split("\n\n"), *(path.read_text("utf-8") for path in PROJECT.glob("examples/learning/*.py"))],
    "regex": [
        "(a|bc)*?(?P<n>d+)(?P=n)\\b$\nabcdd",
        "(?i)[^\\W_a-c]{2,3}+(?>x|y)?(?<!é)\nÉÉx",
        "(?ms)^(a)?(?(1)b|c)(?=.)(?!\\d)(?<=\\w).*\\Z\nab\n가",
    ],
    "json": ['{"a": [1, -2.5e+3, true, false, null, NaN, -Infinity], "\\u00e9\\ud83d\\ude00\\n": {"가": ""}}'],
    "csv": ['\x02,"\\a,"b ""c""",\r\n1,"2\n3"', "\x25;'\\ a\\;b; 1.5\n"],
    "struct": ["@bBhHiIlLqQnNP?c\n", "<2x3s5pefd\nabcdefgh", "! 2H 0q"],
    "format": ["*^+z#012,.3f", "=_x", "10.2e", "%-*.*g %%", "%(a)#5c %(b)r", "{0!r:>{3}} {a[0]} {b[c].real:n} {{"],
    "number": ["-1_000", " 0x_fF ", "1.5e-300", "0x1.8p+3", "(1-2.5j)", "sNaN12", "-Infinity", "١٢٣", "9" * 60],
    "codec": [f"{number:c}\2\5a+AGE-\\N{{DASH}}\x1b$B가漢😀~{{" for number in range(32)],
    "time": ["2024-02-29T23:59:59.123456+05:30:15", "2024W011", "T1230Z", "EST5EDT,M3.2.0/2,J300/-1:30", "<+03>-3"],
}


def seeds_of(target: str) -> list[bytes]:
    if target == "marshal":
        return [marshal.dumps(PLAIN, version) for version in (1, 4)] + [
            marshal.dumps(compile("lambda x: x", "", "eval"))
        ]
    if target == "pickle":
        return [pickle.dumps(value, protocol) for value in (PLAIN, RICH) for protocol in range(6)]
    return [text.encode() for text in TEXTS[target]]
