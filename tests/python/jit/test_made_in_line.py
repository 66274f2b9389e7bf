"""Functions, generators and search keys that compiled code makes for itself, or does without."""

import builtins
import sys
import types

from support import only_imugi, raises

HOT = 8_000


def warmed(source, *arguments):
    scope = {"__name__": "first"}
    exec(source, scope)
    for _ in range(HOT):
        scope["work"](*arguments)
    return scope


MAKER = """
def work(n):
    def inner(m=n):
        "Adds."
        return n + m
    return inner
"""


def test_a_function_has_all_its_attributes():
    scope = warmed(MAKER, 1)
    made = scope["work"](4)
    assert (made(), made.__defaults__, made.__doc__, made.__module__) == (8, (4,), "Adds.", "first")
    assert (made.__qualname__, made.__dict__, made.__annotations__) == ("work.<locals>.inner", {}, {})
    assert made.__globals__ is scope and made.__builtins__ is vars(builtins)


def test_a_function_takes_the_module_name_and_the_builtins_of_the_moment():
    scope = warmed(MAKER, 1)
    scope["__name__"], scope["__builtins__"] = "second", {"only": 1}
    made = scope["work"](4)
    assert (made.__module__, made.__builtins__) == ("second", {"only": 1})


def test_a_generator_takes_its_function_s_present_name():
    scope = warmed("def numbers(n): yield n\ndef work(n): return numbers(n)", 1)
    scope["numbers"].__qualname__ = "renamed"
    made = scope["work"](3)
    assert (made.__qualname__, made.gi_frame.f_locals, list(made)) == ("renamed", {"n": 3}, [3])


@only_imugi
def test_a_generator_expression_s_code_refuses_what_is_no_iterator():
    code = (item for item in ()).gi_code
    function = types.FunctionType(code, {})
    for _ in range(HOT):
        function(iter(()))
    with raises(TypeError, "'int' object is not an iterator"):
        list(function(5))


def test_a_coroutine_records_its_origin_once_that_is_asked_for():
    scope = warmed("async def task(): pass\ndef work():\n    made = task()\n    made.close()\n    return made")
    sys.set_coroutine_origin_tracking_depth(1)
    try:
        assert scope["work"]().cr_origin == (("<string>", 3, "work"),)
    finally:
        sys.set_coroutine_origin_tracking_depth(0)


def test_a_missing_pair_is_a_real_tuple_in_the_key_error():
    scope = warmed("def work(table, x, y): return table[x, y]", {(1, 2): 3}, 1, 2)
    errors = []
    for x in 5, 6:
        try:
            scope["work"]({}, x, 7)
        except KeyError as error:
            errors.append(error.args[0])
    assert errors == [(5, 7), (6, 7)]


def test_a_second_search_sees_an_attribute_that_was_stored_between_the_two():
    class Box:
        pass

    box = Box()
    box.item = 0
    source = "def work(box, names, n):\n    old = names['item']\n    box.item = n\n    return old, names['item']"
    assert warmed(source, box, vars(box), 1)["work"](box, vars(box), 2) == (1, 2)


def test_a_bytearray_that_is_exported_cannot_be_appended_to():
    data = bytearray()
    scope = warmed("def work(data, n): data.append(n)", data, 1)
    with raises(ValueError, "byte must be in range(0, 256)"):
        scope["work"](data, 256)
    with memoryview(data), raises(BufferError, "Existing exports of data: object cannot be re-sized"):
        scope["work"](data, 1)
    assert data == b"\1" * HOT


def test_a_loop_over_zip_sees_a_list_grow_and_stops_with_the_shorter():
    source = """
def work(first, second, extra):
    pairs = []
    for pair in zip(first, second):
        pairs.append(pair)
        first += extra
    return pairs
"""
    work = warmed(source, [1, 2], (3, 4), [])["work"]
    assert work([1], (3, 4, 5), [2]) == [(1, 3), (2, 4), (2, 5)]
    assert work([1, 2, 3], "ab", []) == [(1, "a"), (2, "b")]


def test_a_loop_over_enumerate_goes_on_after_a_surprise():
    work = warmed("def work(items): return [n * item for n, item in enumerate(items)]", [1, 2, 3])["work"]
    assert work((1, 2.5, "a", 4)) == [0, 2.5, "aa", 12]


def test_a_generator_expression_is_given_a_real_enumerate():
    work = warmed("def work(items): return (n for n, item in enumerate(items))", [1])["work"]
    assert type(work([1]).gi_frame.f_locals[".0"]) is enumerate


def test_a_special_method_that_is_a_generator_is_still_judged_by_its_result():
    source = """
class Odd:
    def __contains__(self, item): yield False
class Unfinished:
    def __init__(self): yield
def work():
    try:
        Unfinished()
    except TypeError as error:
        return str(error), "yes" if 1 in Odd() else "no"
"""
    assert warmed(source)["work"]() == ("__init__() should return None, not 'generator'", "yes")
