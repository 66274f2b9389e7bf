"""Python code that runs in the middle of a native operation, and takes away what that was using."""

import gc
import io
import os
import sys
import weakref
from contextlib import redirect_stderr, suppress

from support import only_imugi, raises


@only_imugi
def test_long_chain_of_call_wrappers_does_not_overflow_the_stack():
    function = max
    for _ in range(1_000_000):
        function = function.__call__
    # Where the C compiler makes these tail calls, they take no stack and the call arrives.
    with suppress(RecursionError):
        assert function(1, 2) == 2


@only_imugi
def test_class_renamed_while_a_failed_set_name_is_described():
    owners = []

    class Name:
        def __repr__(self):
            owners.pop().__name__ = "Renamed"
            return "name"

    class Failing:
        def __set_name__(self, owner, name):
            owners.append(owner)
            owner.__name__ = "long".upper()
            raise KeyError

    with raises(KeyError) as caught:
        type("Owner", (), {Name(): Failing()})
    assert caught.value.__notes__ == ["Error calling __set_name__ on 'Failing' instance name in 'LONG'"]


@only_imugi
def test_exception_that_changes_class_while_it_is_reported():
    class Plain(Exception):
        pass

    def change_class(name):
        error.__class__ = Plain
        gc.collect()
        return "module"

    metaclass = type("Meta", (type,), {"__getattribute__": staticmethod(change_class)})
    error = metaclass("Fleeting", (Exception,), {})("message")
    with redirect_stderr(io.StringIO()) as output:
        sys.__excepthook__(Plain, error, None)
    assert output.getvalue() == "module.Fleeting: message\n"


def test_plain_base_of_a_metaclass_cannot_replace_a_class_dict():
    class Plain:
        pass

    class Meta(Plain, type):
        pass

    with raises(AttributeError, "attribute '__dict__' of 'type' objects is not writable"):
        Plain.__dict__["__dict__"].__set__(Meta("Made", (), {}), {})


@only_imugi
def test_finalizer_may_cut_the_traceback_that_an_import_is_trimming():
    error = ImportError()

    class Cutter:
        def __del__(self):
            error.__traceback__ = None

    def fail():
        raise error

    namespace = {}
    exec(compile("def hidden(make, call): local = make(); call()", "<frozen importlib._bootstrap>", "exec"), namespace)

    class Finder:
        def find_spec(self, *arguments):
            namespace["hidden"](Cutter, fail)

    sys.meta_path.insert(0, Finder())
    try:
        with raises(ImportError) as caught:
            __import__("no_such_module")
    finally:
        del sys.meta_path[0]
    assert caught.value is error


@only_imugi
def test_hashing_a_long_chain_of_references_or_views_does_not_overflow_the_stack():
    class Reference(weakref.ref):
        pass

    references, view = [Reference], memoryview(b"a")
    for _ in range(300_000):
        references.append(Reference(references[-1]))
        view = view.__buffer__(0)
    for last in (references[-1], view):
        with suppress(RecursionError):
            hash(last)


@only_imugi
def test_a_metaclass_finalizes_a_class_whose_name_was_refused():
    names = []

    class Meta(type):
        def __del__(cls):
            names.append((cls.__name__, cls.__qualname__, repr(cls)))

    with raises(ValueError, "type name must not contain null characters"):
        Meta("a\0", (), {"__module__": "m"})
    assert names == [("", "", "<class 'm.'>")]


def test_a_custom_order_cannot_lend_a_tuple_the_fields_of_a_struct_sequence():
    class Meta(type):
        def mro(cls):
            return [cls, os.stat_result, tuple, object]

    with raises(TypeError, "mro() returned base with unsuitable layout ('os.stat_result')"):
        Meta("Short", (tuple,), {})


def test_a_class_has_no_instances_while_its_order_is_being_chosen():
    class Meta(type):
        def mro(cls):
            native = cls.__base__.__base__
            with raises(TypeError, f"{native.__name__}.__new__(Early) is not safe, use Early.__new__()"):
                native.__new__(cls)
            return super().mro()

    for native in (object, list, int, dict, Exception):
        base = type("Base", (native,), {"__new__": lambda cls: cls.__mro__[2].__new__(cls)})
        early = Meta("Early", (base,), {})
        assert type(early()) is early
