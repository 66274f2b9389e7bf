from support import raises


def test_subclass_on_the_right_is_asked_first_if_it_overrides():
    class Base:
        def __add__(self, other):
            return "add"

        def __radd__(self, other):
            return "radd"

    class Same(Base): ...

    class Overriding(Base):
        def __radd__(self, other):
            return "override"

    assert (Base() + Same(), Base() + Overriding(), 1 + Base()) == ("add", "override", "radd")


def test_reflected_method_comes_before_concatenation():
    class Right:
        def __radd__(self, other):
            return "radd"

    assert [] + Right() == "radd"  # noqa: RUF005


def test_list_subclass_with_add_still_extends_in_place():
    class Adding(list):
        def __add__(self, other):
            return "add"

    items = alias = Adding([1])
    items += [2]
    assert items is alias and items == [1, 2]


def test_method_added_or_removed_later_takes_effect():
    class Base: ...

    class Derived(Base): ...

    Base.__neg__ = lambda self: "negative"
    assert -Derived() == "negative"
    del Base.__neg__
    with raises(TypeError, "bad operand type for unary -: 'Derived'"):
        _ = -Derived()


def test_loop_survives_the_loss_of_next():
    class Fickle:
        def __iter__(self):
            return self

        def __next__(self):
            del Fickle.__next__

    with raises(TypeError, "'Fickle' object is not iterable"):
        for _ in Fickle():
            pass


def test_equality_without_hash_is_unhashable():
    class Equal:
        def __eq__(self, other):
            return True

    assert (Equal() != 1) is False
    with raises(TypeError, "unhashable type: 'Equal'"):
        hash(Equal())


def test_results_of_special_methods_are_checked():
    def instance(**methods):
        return type("Odd", (), methods)()

    with raises(ValueError, "__len__() should return >= 0"):
        len(instance(__len__=lambda self: -1))
    with raises(TypeError, "__bool__ should return bool, returned int"):
        bool(instance(__bool__=lambda self: 1))
    with raises(TypeError, "__repr__ returned non-string (type int)"):
        repr(instance(__repr__=lambda self: 1))
    with raises(TypeError, "__init__() should return None, not 'int'"):
        instance(__init__=lambda self: 1)
    with raises(TypeError, "iter() returned non-iterator of type 'int'"):
        iter(instance(__iter__=lambda self: 1))


def test_getattr_takes_over_from_a_failing_property():
    class Lazy:
        @property
        def broken(self):
            raise AttributeError

        def __getattr__(self, name):
            return name

    assert [Lazy().broken for _ in range(200)] == ["broken"] * 200


def test_callable_that_calls_itself_raises_recursion_error():
    class Loop: ...

    Loop.__call__ = Loop()
    with raises(RecursionError):
        Loop()()


def test_slot_wrapper_calls_the_native_method_and_checks_its_use():
    class Counting(dict):
        def __setitem__(self, key, value):
            super().__setitem__(key, value + 1)

    counting = Counting()
    counting["a"] = 1
    assert counting == {"a": 2}
    assert (5).__rsub__(7) == 2
    with raises(TypeError, "descriptor '__add__' requires a 'int' object but received a 'str'"):
        int.__add__("a", 1)
    with raises(TypeError, "expected 1 argument, got 0"):
        (1).__add__()


def test_each_builtin_exception_has_its_own_initializer():
    class Mixin(Exception):
        def __init__(self):
            super().__init__("mixin")

        def __str__(self):
            return "text"

    class Both(ValueError, Mixin): ...

    assert Both(1, 2).args == (1, 2)
    assert str(Both()) == "text"


def test_buffer_methods_are_paired():
    log = []

    class Exporter:
        def __buffer__(self, flags):
            log.append("lend")
            return memoryview(b"abc")

        def __release_buffer__(self, view):
            log.append(bytes(view))

    assert bytes(Exporter()) == b"abc"
    assert log == ["lend", b"abc"]
