import copy
import gc
import weakref

from support import raises


class Plain:
    pass


def filled(kind, **attributes):
    instance = kind()
    for name, value in attributes.items():
        setattr(instance, name, value)
    return instance


def test_dict_and_attributes_show_each_others_changes():
    instance = filled(Plain, a=1)
    view = instance.__dict__
    view["b"] = 2
    instance.c = 3
    view["a"] = 4
    assert (instance.a, instance.b) == (4, 2)
    assert view == {"a": 4, "b": 2, "c": 3}
    assert view is vars(instance)


def test_dict_outlives_its_instance():
    view = filled(Plain, a=[1], b=2).__dict__
    view["c"] = 3
    assert view == {"a": [1], "b": 2, "c": 3}


def test_deleted_attribute_comes_back_last():
    instance = filled(Plain, a=1, b=2, c=3)
    del instance.a
    assert not hasattr(instance, "a")
    instance.a = 4
    assert list(vars(instance).items()) == [("b", 2), ("c", 3), ("a", 4)]
    with raises(AttributeError, "'Plain' object has no attribute 'z'"):
        del instance.z


def test_any_number_of_attributes_is_kept():
    class Wide:
        pass

    for count in (1, 9, 60, 60, 60, 130, 500, 3):
        expected = {f"name{i}": i for i in range(count)}
        instance = filled(Wide, **expected)
        assert [getattr(instance, name) for name in expected] == list(range(count))
        assert vars(instance) == expected


def test_class_used_as_a_bag_of_names_keeps_working():
    class Bag:
        pass

    bags = [filled(Bag, **{f"key{i}": i}) for i in range(3000)]
    assert all(vars(bag) == {f"key{i}": i} for i, bag in enumerate(bags))


def test_dict_accepts_a_key_that_is_no_name():
    instance = filled(Plain, a=1)
    vars(instance)[2] = 3
    instance.b = 4
    assert vars(instance) == {"a": 1, 2: 3, "b": 4}


def test_two_instances_can_share_one_dict():
    first, second = filled(Plain, a=1), filled(Plain, b=2)
    old = vars(second)
    second.__dict__ = first.__dict__
    second.c = 3
    assert (first.c, second.a, old) == (3, 1, {"b": 2})
    del first
    assert vars(second) == {"a": 1, "c": 3}


def test_changing_class_keeps_the_attributes():
    class Small:
        def __init__(self):
            self.a = 1

    class Large:
        def __init__(self):
            self.x = self.y = self.z = self.a = 0

    instance = filled(Small, b=2, c=3)
    instance.__class__ = Large
    instance.x = 4
    assert type(instance) is Large
    assert vars(instance) == {"a": 1, "b": 2, "c": 3, "x": 4}


def test_changing_class_needs_the_same_layout():
    class Slotted:
        __slots__ = ("a",)

    with raises(TypeError, "__class__ assignment: 'Slotted' object layout differs from 'Plain'"):
        Plain().__class__ = Slotted
    with raises(TypeError, "__class__ assignment only supported for mutable types or ModuleType subclasses"):
        Plain().__class__ = int


def test_subclasses_of_native_types_take_attributes():
    for base, argument in [(int, 10**30), (tuple, (1, 2, 3)), (bytes, b"abc"), (str, "é"), (list, [1]), (float, 0.5)]:
        instance = type("Derived", (base,), {})(argument)
        for i in range(10):
            setattr(instance, f"name{i}", i)
        assert instance == argument
        assert list(vars(instance).values()) == list(range(10))


def test_attributes_are_released_in_the_order_they_were_set():
    log = []

    class Noisy(str):
        def __del__(self):
            log.append(str(self))

    filled(Plain, first=Noisy("first"), second=Noisy("second"))
    assert log == ["first", "second"]


def test_cycles_through_attributes_dicts_and_slots_are_collected():
    class Slotted:
        __slots__ = ("__weakref__", "me")

    references = []
    for kind, has_view in [(Plain, False), (Plain, True), (Slotted, False)]:
        instance = kind()
        instance.me = instance
        if has_view:
            instance.view = vars(instance)
        references.append(weakref.ref(instance))
    del instance
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_long_chain_of_instances_is_freed():
    head = tail = Plain()
    reference = weakref.ref(tail)
    for _ in range(200_000):
        head = filled(Plain, next=head)
    del tail, head
    assert reference() is None


def test_slots_hold_only_the_declared_names():
    class Base:
        __slots__ = ("__private", "a")

    class Derived(Base):
        __slots__ = "b"

    instance = filled(Derived, a=1, b=2, _Base__private=3)
    assert (instance.a, instance.b, instance._Base__private) == (1, 2, 3)
    del instance.a
    with raises(AttributeError, "'Derived' object has no attribute 'a'"):
        _ = instance.a
    with raises(AttributeError, "'Derived' object has no attribute 'c'"):
        instance.c = 1


def test_copy_keeps_both_dict_and_slots():
    class Mixed:
        __slots__ = ("__dict__", "a")

    duplicate = copy.copy(filled(Mixed, a=1, b=2))
    assert duplicate.__getstate__() == ({"b": 2}, {"a": 1})
