"""A function's code is only partly made when its module is unmarshalled. No program can tell."""

import _imp
import marshal
import traceback
import types
import warnings

from support import only_imugi, raises

SOURCE = f'''
def outer(first, second=2, **rest):
    """The docstring."""
    total = first.real + second * 1000 + len("shared text") + len({"long " * 80!r})

    def inner(only):
        return total + only + len("shared text") + len((1.5, b"bytes", "é"))

    return inner


def fails(argument):
    return argument.missing


def takes(named=None, **rest):
    return named, rest


class Point:
    def __init__(self):
        self.across, self.down = 1, 2
'''
ORIGINAL = compile(SOURCE, "original.py", "exec")


def loaded():
    return marshal.loads(marshal.dumps(ORIGINAL))


def nested(code, name):
    return next(constant for constant in code.co_consts if getattr(constant, "co_name", None) == name)


def run(code):
    namespace = {}
    exec(code, namespace)
    return namespace


def test_each_attribute_can_be_the_first_to_be_read():
    expected = nested(ORIGINAL, "outer")
    with warnings.catch_warnings(action="ignore"):
        for name in dir(expected):
            if name.startswith("co_") and not callable(getattr(expected, name)):
                assert getattr(nested(loaded(), "outer"), name) == getattr(expected, name), name
    assert list(nested(loaded(), "outer").co_lines()) == list(expected.co_lines())
    assert list(nested(loaded(), "outer").co_positions()) == list(expected.co_positions())
    assert nested(loaded(), "outer")._varname_from_oparg(1) == "second"
    assert nested(loaded(), "outer").replace(co_name="other").co_consts == expected.co_consts


def test_code_that_has_never_run_compares_hashes_and_marshals():
    assert loaded() == ORIGINAL
    assert hash(loaded()) == hash(ORIGINAL)
    assert marshal.loads(marshal.dumps(loaded())) == ORIGINAL


def test_functions_run_and_share_their_constants():
    namespace = run(loaded())
    outer = namespace["outer"]
    assert outer.__doc__ == "The docstring."
    assert outer(second=3, first=1)(5) == 3431
    assert outer.__doc__ is outer.__code__.co_consts[0]
    texts = [c for code in (outer.__code__, outer(1).__code__) for c in code.co_consts if c == "shared text"]
    assert texts[0] is texts[1]
    assert vars(namespace["Point"]()) == {"across": 1, "down": 2}


def test_a_first_call_binds_unpacked_keywords():
    assert run(loaded())["takes"](**{"named": 1, "other": 2}) == (1, {"other": 2})
    with raises(TypeError, "fails() missing 1 required positional argument: 'argument'"):
        run(loaded())["fails"]()


def test_a_traceback_has_its_place():
    try:
        run(loaded())["fails"](1)
    except AttributeError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
    assert (place.lineno, place.colno, place.end_colno) == (13, 11, 27)


def test_renaming_the_file_reaches_nested_functions():
    code = loaded()
    _imp._fix_co_filename(code, "moved.py")
    assert nested(nested(code, "outer"), "inner").co_filename == "moved.py"


def test_data_that_is_cut_short_anywhere_is_refused():
    data = marshal.dumps(ORIGINAL)
    for size in range(0, len(data), 7):
        with raises(EOFError):
            marshal.loads(data[:size])


@only_imugi
def test_a_damaged_part_of_a_nested_function_is_bad_data_whenever_it_is_found():
    data = marshal.dumps((lambda argument: argument.attribute).__code__)
    number = b"i\x07\0\0\0"
    for name in (b"attribute", b"argument"):
        start = data.index(name) - 2
        damaged = data[:start] + number + data[start + 2 + len(name) :]
        with raises(ValueError, "bad marshal data (malformed code object)"):
            marshal.loads(b">\x01\0\0\0" + damaged)
        with raises(ValueError, "bad marshal data (malformed code object)"):
            types.FunctionType(marshal.loads(b")\x01" + damaged)[0], {})(None)
