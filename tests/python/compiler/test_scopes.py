import symtable

from support import raises


def run(source):
    namespace = {}
    exec(source, namespace)
    return namespace


def test_a_variable_passes_through_functions_and_classes_that_do_not_use_it():
    def outer(x):
        def middle():
            class Inner:
                x = "class"

                def get(self):
                    return x

            return Inner

        return middle

    assert outer(1)()().get() == 1
    assert outer(1).__code__.co_freevars == ("x",)


def test_a_comprehension_leaves_the_variable_that_it_shadows_alone():
    x = "kept"
    assert [x for x in range(2)] == [0, 1]
    with raises(ZeroDivisionError):
        [1 / x for x in range(2)]
    assert x == "kept"


def test_a_comprehension_at_the_top_level_leaks_nothing():
    assert "x" not in run("y = [x for x in range(3)]")


def test_closures_made_in_a_comprehension_share_its_variable():
    assert run("x = 'outer'\nfs = [lambda: x for x in range(3)]\ny = [f() for f in fs], x")["y"] == ([2, 2, 2], "outer")


def test_a_comprehension_in_a_class_sees_the_class_only_in_its_first_iterable():
    source = "n = 'global'\nclass C:\n    n = 'ab'\n    pairs = [(c, n) for c in n]"
    assert run(source)["C"].pairs == [("a", "global"), ("b", "global")]


def test_a_named_expression_binds_outside_its_comprehension():
    assert [last := x for x in range(3)] == [0, 1, 2]
    assert last == 2


def test_private_names_are_mangled_by_the_innermost_class():
    source = "class _Outer:\n    __a = __b__ = 1\n    class Inner:\n        def f(self, __p): pass"
    outer = run(source)["_Outer"]
    assert outer._Outer__a == outer.__b__ == 1
    assert outer.Inner.f.__code__.co_varnames == ("self", "_Inner__p")


def test_qualified_names_follow_the_nesting():
    source = "def f():\n    global g\n    def g(): pass\n    class C:\n        h = lambda: 0\n    return C.h"
    namespace = run(source)
    assert namespace["f"]().__qualname__ == "f.<locals>.C.<lambda>"
    assert namespace["g"].__qualname__ == "g"


def test_a_local_that_may_be_unbound_is_checked_however_many_there_are():
    for count in 1, 100:
        names = " = ".join(f"v{i}" for i in range(count))
        function = run(f"def f(bind):\n    if bind: {names} = 7\n    return v{count - 1}")["f"]
        assert function(True) == 7
        with raises(UnboundLocalError):
            function(False)


def test_symtable_shows_where_each_name_lives():
    module = symtable.symtable("import os\ndef f(a):\n    global g\n    return lambda: a + b", "<test>", "exec")
    function = module.get_children()[0]
    inner = function.get_children()[0]
    assert module.lookup("os").is_imported()
    assert (function.get_parameters(), function.get_globals()) == (("a",), ("g",))
    assert (inner.get_name(), inner.get_frees(), inner.get_globals()) == ("lambda", ("a",), ("b",))
