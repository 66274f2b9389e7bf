"""The fuzz targets. Each takes libFuzzer's bytes, and catches only what its parser may rightly raise.

Where the library has a second implementation, or the operation has an inverse, the target checks the answer too.
Nothing that an input describes is ever run.
"""

import ast
import binascii
import codecs
import csv
import datetime
import decimal
import io
import json
import json.scanner
import marshal
import pickle
import re
import struct
import tokenize
import zoneinfo
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

TOO_BIG = (MemoryError, OverflowError, RecursionError)
# A width, a count or an exponent of five digits or more makes a call slow and nothing else. Twenty make it fail.
SLOW_NUMBER = re.compile(r"(?<![\d_])[\d_]{5,9}(?![\d_])")
SEPARATOR = "\n"

SOURCE_MODES = ["exec"] * 5 + ["eval", "single", "tokens"]
ENCODINGS = """utf-8 utf-8-sig utf-7 utf-16 utf-16-be utf-32 utf-32-le ascii latin-1 cp1252 unicode_escape
raw_unicode_escape euc_kr cp949 johab iso2022_kr gb2312 gbk gb18030 hz big5 big5hkscs cp950 shift_jis cp932 euc_jp
euc_jis_2004 shift_jis_2004 iso2022_jp iso2022_jp_2 iso2022_jp_2004 iso2022_jp_ext""".split()
HANDLERS = "strict ignore replace backslashreplace surrogateescape surrogatepass xmlcharrefreplace namereplace".split()
FORMATTED = (
    0,
    -1234567,
    10**30,
    True,
    -0.0,
    1234.5678,
    1e300,
    float("nan"),
    1.5 - 2j,
    "텍스트",
    decimal.Decimal("-1.50E+7"),
)
HARMLESS_GLOBALS = {kind.__name__: kind for kind in (set, frozenset, complex, slice, OrderedDict, deque, datetime.date)}


def text_of(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def outcome_of(function: Callable[[], object], *errors: type[Exception]) -> str | None:
    with suppress(*errors):
        return repr(function())
    return None


def fuzz_source(data: bytes) -> None:
    mode = SOURCE_MODES[len(data) % len(SOURCE_MODES)]
    if mode == "tokens":
        with suppress(SyntaxError, ValueError, tokenize.TokenError):
            list(tokenize.generate_tokens(io.StringIO(text_of(data)).readline))
        return
    try:
        code = compile(data, "<fuzz>", mode)
    except (SyntaxError, ValueError, *TOO_BIG):
        return
    assert marshal.loads(marshal.dumps(code)).co_code == code.co_code
    with suppress(RecursionError):
        tree: Any = ast.parse(data, mode=mode)
        assert compile(tree, "<fuzz>", mode).co_code == code.co_code


def fuzz_marshal(data: bytes) -> None:
    try:
        value = marshal.loads(data)
    except (EOFError, ValueError, TypeError, *TOO_BIG):
        return
    with suppress(ValueError, RecursionError):
        marshal.dumps(value)


def fuzz_regex(data: bytes) -> None:
    source, _, subject = text_of(data).partition(SEPARATOR)
    # Backtracking takes time exponential in the length of the subject.
    subject = subject[:12]
    if SLOW_NUMBER.search(source):
        return
    try:
        pattern = re.compile(source)
    except (re.error, ValueError, *TOO_BIG):
        return
    match = pattern.search(subject)
    if match:
        again = pattern.match(subject, match.start())
        assert again and again.span() == match.span()
        match.groups()
    assert pattern.sub(r"\g<0>", subject) == subject
    pattern.fullmatch(subject)
    pattern.split(subject)


def fuzz_json(data: bytes) -> None:
    text = text_of(data)
    with suppress(RecursionError):
        native = outcome_of(lambda: json.loads(text), ValueError)
        if native is None:
            return
        decoder: Any = json.JSONDecoder()
        decoder.scan_once = vars(json.scanner)["py_make_scanner"](decoder)
        assert native == repr(decoder.decode(text))
        value = json.loads(text)
        assert json.dumps(value) == "".join(json.JSONEncoder().iterencode(value))


class HarmlessUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return HARMLESS_GLOBALS[name]


def fuzz_pickle(data: bytes) -> None:
    refusals = (pickle.PickleError, EOFError, ValueError, TypeError, LookupError, AttributeError, BufferError, *TOO_BIG)
    with suppress(*refusals):
        value = HarmlessUnpickler(io.BytesIO(data)).load()
        pickle.dumps(value, len(data) % (pickle.HIGHEST_PROTOCOL + 1))


def fuzz_csv(data: bytes) -> None:
    text = text_of(data).ljust(4)
    choices = ord(text[0])
    dialect: dict[str, Any] = {
        "delimiter": text[1],
        "quotechar": text[2],
        "escapechar": text[3] if choices & 1 else None,
        "doublequote": choices & 2,
        "skipinitialspace": choices & 4,
        "strict": choices & 8,
        "quoting": (choices >> 4) % (csv.QUOTE_NOTNULL + 1),
    }
    with suppress(csv.Error, ValueError, TypeError):
        csv.writer(io.StringIO(), **dialect).writerows(csv.reader(text[4:].splitlines(keepends=True), **dialect))
    rows = [line.split("|") for line in text.split("/")]
    file = io.StringIO(newline="")
    csv.writer(file).writerows(rows)
    file.seek(0)
    assert list(csv.reader(file)) == rows


def fuzz_struct(data: bytes) -> None:
    form, _, contents = data.partition(SEPARATOR.encode())
    try:
        layout = struct.Struct(form)
    except (struct.error, ValueError, *TOO_BIG):
        return
    if layout.size < 10_000:
        values = layout.unpack_from(contents.ljust(layout.size, b"\xa5"))
        assert repr(layout.unpack(layout.pack(*values))) == repr(values)


def fuzz_format(data: bytes) -> None:
    text = text_of(data)
    if SLOW_NUMBER.search(text):
        return
    refusals = (ValueError, TypeError, LookupError, AttributeError, *TOO_BIG)
    for value in FORMATTED:
        outcome_of(lambda: format(value, text), *refusals)  # noqa: B023
        outcome_of(lambda: text % value, *refusals)  # noqa: B023
    outcome_of(lambda: text.format(*FORMATTED, a=[1], b={"c": 5}), *refusals)
    outcome_of(lambda: text % (5, 3, 2.5), *refusals)
    outcome_of(lambda: data % {b"a": 65, b"b": b"text"}, *refusals)


def fuzz_number(data: bytes) -> None:
    text = text_of(data)
    for base in (0, 2, 7, 10, 16, 36):
        with suppress(ValueError):
            whole = int(text, base)
            assert int(hex(whole), 16) == int(str(whole)) == whole
    for read in (float, float.fromhex):
        with suppress(ValueError, OverflowError):
            real = read(text)
            assert repr(float(repr(real))) == repr(float.fromhex(real.hex())) == repr(real)
    with suppress(ValueError):
        number = complex(text)
        assert repr(complex(repr(number))) == repr(number)
    with suppress(ArithmeticError, ValueError):
        exact = decimal.Decimal(text)
        assert decimal.Decimal(str(exact)).compare_total(exact) == 0
        float(+exact)


def fuzz_codec(data: bytes) -> None:
    which_encoding, which_handler, cut = data[:3].ljust(3)
    encoding, handler = ENCODINGS[which_encoding % len(ENCODINGS)], HANDLERS[which_handler % len(HANDLERS)]
    data = data[3:]
    refusals = (UnicodeError, TypeError, RuntimeError)  # The last is that of ISO 2022 for an unknown character set.
    with suppress(*refusals):
        data.decode(encoding, handler).encode(encoding, handler)
    with suppress(*refusals):
        decoder = codecs.getincrementaldecoder(encoding)(handler)
        decoder.decode(data[:cut])
        decoder.decode(data[cut:], final=True)
    with suppress(*refusals):
        encoder = codecs.getincrementalencoder(encoding)(handler)
        encoder.encode(text_of(data)[:cut])
        encoder.encode(text_of(data)[cut:], final=True)
    for decode in (binascii.a2b_base64, binascii.a2b_qp, binascii.a2b_uu, binascii.a2b_hex, codecs.escape_decode):
        with suppress(ValueError):
            decode(data)


def fuzz_time(data: bytes) -> None:
    text = text_of(data)
    kind: Any
    for kind in (datetime.date, datetime.time, datetime.datetime):
        with suppress(ValueError):
            moment = kind.fromisoformat(text)
            assert kind.fromisoformat(moment.isoformat()) == moment
    # A zone file with no transitions, whose last line is the rule for all time.
    header = b"TZif2".ljust(20, b"\0") + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"
    with suppress(ValueError, OverflowError):
        zone = zoneinfo.ZoneInfo.from_file(io.BytesIO(header * 2 + b"\n" + data + b"\n"))
        for month in (1, 3, 7, 12):
            datetime.datetime(2030, month, 28, tzinfo=datetime.UTC).astimezone(zone).isoformat()
