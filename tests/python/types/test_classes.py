import abc
import gc
import weakref

from support import only_imugi, raises


def test_diamond_is_searched_in_c3_order():
    class Top: ...

    class Left(Top): ...

    class Right(Top): ...

    class Bottom(Left, Right): ...

    assert Bottom.__mro__ == (Bottom, Left, Right, Top, object)
    assert Top.__subclasses__() == [Left, Right]
    with raises(TypeError, "Cannot create a consistent method resolution\norder (MRO) for bases Top, Left"):
        type("Bad", (Top, Left), {})


def test_unsuitable_bases_are_refused():
    with raises(TypeError, "multiple bases have instance lay-out conflict"):
        type("Bad", (list, dict), {})
    with raises(TypeError, "type 'bool' is not an acceptable base type"):
        type("Bad", (bool,), {})
    with raises(TypeError, "duplicate base class int"):
        type("Bad", (int, int), {})
    with raises(TypeError, "nonempty __slots__ not supported for subtype of 'tuple'"):
        type("Bad", (tuple,), {"__slots__": ("a",)})


def test_hooks_run_names_first_then_the_base():
    log = []

    class Field:
        def __set_name__(self, owner, name):
            log.append((owner.__name__, name))

    class Base:
        def __init_subclass__(cls, **keywords):
            log.append(keywords)

    class Derived(Base, colour="red"):
        size = Field()

    assert log == [("Derived", "size"), {"colour": "red"}]


def test_new_bases_bring_their_methods_to_every_subclass():
    class Old: ...

    class New:
        def __len__(self):
            return 3

    class Middle(Old): ...

    class Leaf(Middle): ...

    leaf = Leaf()
    assert not hasattr(leaf, "__len__")
    Middle.__bases__ = (New,)
    assert len(leaf) == 3
    assert isinstance(leaf, New) and not isinstance(leaf, Old)
    assert (Old.__subclasses__(), New.__subclasses__()) == ([], [Middle])
    with raises(TypeError, "a __bases__ item causes an inheritance cycle"):
        Middle.__bases__ = (Leaf,)


def test_failed_change_of_bases_is_undone():
    class A: ...

    class B: ...

    class Middle(A, B): ...

    class Leaf(Middle, A, B): ...

    before = Middle.__mro__, Leaf.__mro__
    with raises(TypeError):
        Middle.__bases__ = (B, A)
    assert Middle.__bases__ == (A, B)
    assert (Middle.__mro__, Leaf.__mro__) == before


@only_imugi
def test_change_to_a_class_that_only_the_mro_names_is_seen():
    class Stranger:
        value = 1

    class Meta(type):
        def mro(cls):
            return [cls, Stranger, object]

    class Odd(metaclass=Meta): ...

    assert Odd().value == 1
    del Stranger.value
    assert not hasattr(Odd(), "value")


def test_lookups_see_changes_to_a_base():
    class Base:
        count = 0

    class Derived(Base): ...

    instance, seen = Derived(), []
    for i in range(300):
        seen.append(instance.count)
        if i < 200:
            Base.count += 1
        else:
            Base.count = property(lambda self: "described")
    assert seen == [*range(201), *["described"] * 99]


def test_class_attribute_that_becomes_a_descriptor_is_seen():
    class Late: ...

    class Owner:
        field = Late()

    owner, seen = Owner(), []
    for i in range(300):
        if i == 200:
            Late.__get__ = lambda self, instance, kind: "described"
        seen.append(owner.field == "described")
    assert seen == [False] * 200 + [True] * 100


def test_unused_class_is_collected():
    class Base: ...

    class Derived(Base):
        __slots__ = ("a",)

        def method(self):
            return super()

    Derived().method()
    reference = weakref.ref(Derived)
    del Derived
    gc.collect()
    assert reference() is None
    assert Base.__subclasses__() == []


def test_native_types_cannot_be_changed():
    with raises(TypeError, "cannot set 'x' attribute of immutable type 'int'"):
        int.x = 1
    with raises(TypeError, "can't apply this __setattr__ to type object"):
        object.__setattr__(int, "x", 1)
    with raises(TypeError, "object.__new__(dict) is not safe, use dict.__new__()"):
        object.__new__(dict)


def test_isinstance_heeds_a_claimed_class():
    class Proxy:
        __class__ = property(lambda self: int)

    class Derived(Proxy): ...

    assert isinstance(Derived(), int)
    assert isinstance(Derived(), (str, (int | bytes,)))
    assert not isinstance(Derived(), str)


def test_registration_overturns_a_remembered_refusal():
    class Shape(abc.ABC):
        @abc.abstractmethod
        def area(self): ...

    class Blob: ...

    assert not isinstance(Blob(), Shape)
    Shape.register(Blob)
    assert isinstance(Blob(), Shape)
    with raises(
        TypeError, "Can't instantiate abstract class Shape without an implementation for abstract method 'area'"
    ):
        Shape()


def test_abstract_class_does_not_mistake_a_new_class_for_a_dead_one():
    class Even(abc.ABC):  # noqa: B024
        @classmethod
        def __subclasshook__(cls, other):
            return other.number % 2 == 0

    for number in range(300):
        assert issubclass(type("Short", (), {"number": number}), Even) == (number % 2 == 0)
        gc.collect(0)
