import bisect
import hashlib
import inspect
import io
import operator
import queue
import resource
import sqlite3
import ssl
import types
import zlib

from support import raises


def test_wrong_counts_are_worded_by_the_kind_of_signature():
    with raises(TypeError, "list.clear() takes no arguments (1 given)"):
        [].clear(1)
    with raises(TypeError, "list.append() takes exactly one argument (0 given)"):
        [].append()
    with raises(TypeError, "_operator.neg() takes exactly one argument (2 given)"):
        operator.neg(1, 2)
    with raises(TypeError, "get expected at least 1 argument, got 0"):
        {}.get()
    with raises(TypeError, "find() takes at least 1 argument (0 given)"):
        "".find()
    with raises(TypeError, "split() takes at most 2 arguments (3 given)"):
        "".split(1, 2, 3)
    with raises(TypeError, "sort() takes no positional arguments"):
        [].sort(1)
    with raises(TypeError, "classmethod expected 1 argument, got 0"):
        classmethod()


def test_wrong_keywords_are_named():
    with raises(TypeError, "list.append() takes no keyword arguments"):
        [].append(item=1)
    with raises(TypeError, "'colour' is an invalid keyword argument for split()"):
        "".split(colour=1)
    with raises(TypeError, "argument for split() given by name ('sep') and position (1)"):
        "".split(",", sep=",")
    with raises(TypeError, "module() missing required argument 'name' (pos 1)"):
        type(operator)(doc="")


def test_keyword_made_at_run_time_is_recognised():
    assert "a,b,c".split(**{"".join(["s", "ep"]): ",", "maxsplit": True}) == ["a", "b,c"]


def test_wrong_types_name_the_argument():
    with raises(TypeError, "module() argument 'name' must be str, not None"):
        type(operator)(None)
    with raises(TypeError, "__format__() argument must be str, not int"):
        object().__format__(1)
    with raises(TypeError, "'str' object cannot be interpreted as an integer"):
        operator.length_hint([], "1")


def test_unbound_method_checks_its_receiver():
    with raises(TypeError, "descriptor 'append' for 'list' objects doesn't apply to a 'int' object"):
        list.append(1, 2)
    with raises(TypeError, "unbound method list.append() needs an argument"):
        list.append()


def test_inspect_reads_native_signatures():
    assert str(inspect.signature(operator.length_hint)) == "(obj, default=0, /)"
    assert str(inspect.signature(str.split)) == "(self, /, sep=None, maxsplit=-1)"
    assert str(inspect.signature((1).__add__)) == "(value, /)"


def test_keywords_meant_for_a_subclass_pass_the_native_constructor():
    class Tagged(tuple):
        def __init__(self, items, tag):
            self.tag = tag

    assert Tagged([1], tag="a") == (1,)


def test_default_that_only_inspect_sees_is_shown():
    assert str(inspect.signature("".encode)) == "(encoding='utf-8', errors='strict')"
    assert "usedforsecurity" in inspect.signature(hashlib.md5).parameters


def test_signature_is_read_where_the_declaration_alone_cannot_give_it():
    for function, expected in [
        (float, "(x=0, /)"),
        (__import__, "(name, globals=None, locals=None, fromlist=(), level=0)"),
        (types.CodeType.replace, "(self, /, **changes)"),
        (operator.itemgetter, "(item, /, *items)"),
        (bisect.bisect_left, "(a, x, lo=0, hi=None, *, key=None)"),
        (bytes.center, "(self, width, fillchar=b' ', /)"),
        (str.center, "(self, width, fillchar=' ', /)"),
        (sqlite3.Cursor.execute, "(self, sql, parameters=(), /)"),
        (queue.SimpleQueue, "()"),
        (zlib.decompressobj, "(wbits=15, zdict=b'')"),
    ]:
        assert str(inspect.signature(function)) == expected
    assert inspect.signature(io.TextIOWrapper.reconfigure).parameters["newline"].default is None


def test_docstring_leaves_out_the_signature_that_it_carries():
    for documented in (float, complex, operator.itemgetter, types.CodeType.replace):
        assert "\n--\n" not in documented.__doc__
    assert vars(float)["__doc__"] == float.__doc__


def test_docstring_shows_how_to_call_what_has_no_signature():
    assert "getattr(object, name" in getattr.__doc__
    assert "pop(k" in dict.pop.__doc__


def test_fields_and_module_exceptions_have_docstrings():
    name_of_generator = vars(types.GeneratorType)["__name__"]
    for documented in (resource.struct_rusage.ru_maxrss, queue.Empty, ssl.SSLEOFError, name_of_generator):
        assert documented.__doc__
