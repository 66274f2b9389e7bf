import gc
import inspect
import sys
import types
import warnings
import weakref

from building import load

from support import raises


class Early:
    def __add__(self, other):
        return "early"


kinds = load("kinds")
Point, Node, slot = kinds.Point, kinds.Node, kinds.slot
HOT = 20_000


def living():
    gc.collect()
    return kinds.living()


def test_a_static_type_describes_itself():
    assert (Point.__name__, Point.__module__, Point.__doc__) == ("Point", "kinds", "A place.")
    assert str(inspect.signature(Point)) == "(x=0, y=0)"
    assert Point.__mro__ == (Point, object) and Point in object.__subclasses__()
    assert (Point.x.__doc__, Point.doubled.__doc__, Point.__hash__) == ("Across.", "Twice x.", None)
    assert type(Point.x) is types.MemberDescriptorType and type(Point.doubled) is types.GetSetDescriptorType
    with raises(TypeError, "cannot set 'z' attribute of immutable type 'kinds.Point'"):
        Point.z = 1
    with raises(TypeError, "cannot create 'kinds.Sealed' instances"):
        kinds.Sealed()


def test_slots_serve_the_operators():
    point = Point(1, y=2)
    assert repr(point) == str(point) == "Point(1, 2)"
    assert (point + 1000, 2.5 + point, point.__radd__(1)) == ((point, 1000), (2.5, point), (1, point))
    assert (point**2, pow(point, 2, 5)) == ((2, None), (2, 5))
    assert Point(1) < Point(2) and Point(1) == Point(1) and point != 1
    assert (len(point), point[-1], list(point), 2 in point) == (2, 2.0, [1.0, 2.0], True)
    with raises(TypeError, "unsupported operand type(s) for +: 'kinds.Point' and 'str'"):
        point + "a"
    with raises(TypeError, "sequence index must be integer, not 'str'"):
        point["a"]
    with raises(TypeError, "unhashable type: 'kinds.Point'"):
        hash(point)


def test_only_a_temporary_operand_looks_like_one():
    named, listed = Point(), [Point()]
    seen = [(*(named - Point()), *(Point() - listed[0])) for _ in range(HOT)]
    assert [count == 1 for count in seen[-1]] == [False, True, True, False]
    assert all(by_name > 1 and by_item > 1 for by_name, _, _, by_item in seen)


def test_members_and_computed_attributes_read_and_write_fields():
    point = Point()
    point.doubled, point.y, point.label = 5, -7, 1000
    assert (point.x, point.doubled, point.fixed_y, point.label) == (2.5, 5.0, -7, 1000)
    del point.label, point.doubled
    assert point.x == 0
    with raises(AttributeError, "'kinds.Point' object has no attribute 'label'"):
        point.label  # noqa: B018
    with raises(AttributeError, "readonly attribute"):
        point.fixed_y = 1
    with raises(TypeError, "can't delete numeric/char attribute"):
        del point.x
    with warnings.catch_warnings(record=True, action="always") as caught:
        point.y = 65537
    assert (point.y, str(caught[0].message)) == (1, "Truncation of value to short")


def test_methods_get_the_receiver_that_their_flags_ask_for():
    class Sub(Point):
        pass

    sub = Sub()
    assert sub.itself() is Point.itself(sub) is sub
    assert (sub.its_class(), Sub.its_class(), sub.nothing(), sub.definer()) == (Sub, Sub, None, Point)
    with raises(TypeError, "descriptor 'itself' for 'kinds.Point' objects doesn't apply to a 'int' object"):
        Point.itself(1)


def test_hot_code_uses_slots_members_and_methods():
    point, total = Point(1, 2), 0
    for i in range(HOT):
        point.x = i
        total += point.itself().doubled + point.y + point[0] + len(point)
    assert total == 3 * sum(range(HOT)) + 4 * HOT


def test_hot_code_sees_a_change_to_a_types_dict():
    kinds.set_in_type(1)
    total = 0
    for i in range(HOT):
        if i == HOT - 10:
            kinds.set_in_type(1000)
        total += Point.constant
    assert total == HOT - 10 + 10_000


def test_a_class_extends_an_extensions_type():
    class Named(Point):
        __slots__ = ("__dict__", "name")

        def __init__(self, name):
            super().__init__(3, 4)
            self.name, self.other = name, 1

        def __repr__(self):
            return f"{self.name} {super().__repr__()}"

        def __radd__(self, other):
            return "first"

    named = Named("n")
    assert (repr(named), named.x, vars(named)) == ("n Point(3, 4)", 3.0, {"other": 1})
    assert (Point() + named, named + 1) == ("first", (named, 1))
    with raises(TypeError, "object.__new__(Named) is not safe, use Named.__new__()"):
        object.__new__(Named)


def test_an_extension_extends_any_type():
    class Plain:
        def __init__(self, size):
            self.size = size

    cases = [(Plain, 1000), (complex, 1j), (list, [1000]), (dict, {1: 2}), (float, 2.5), (str, "s"), (Point, 1)]
    for base, argument in cases:
        derived = kinds.derive(base)
        for kind in derived, type("Sub", (derived,), {}):
            instance = kind(argument)
            instance.extra = 7
            assert repr(instance) == f"<{base.__repr__(instance)} 7>" and isinstance(instance, base)
            assert kinds.module_of(kind) is kinds
    error = kinds.derive(KeyError)
    with raises(KeyError, "1000"):
        raise error(1000)


def test_fields_cannot_be_added_where_a_base_has_its_items():
    with raises(SystemError, "Cannot extend variable-size class without Py_TPFLAGS_ITEMS_AT_END."):
        kinds.derive(tuple)


def test_an_instance_cannot_move_between_types_that_add_their_own_fields():
    first, second = kinds.derive(Node), kinds.derive(Node)
    with raises(TypeError, "__class__ assignment: 'kinds.Derived' object layout differs from 'kinds.Derived'"):
        first().__class__ = second
    instance = type("Left", (first,), {})()
    instance.__class__ = type("Right", (first,), {})
    assert type(instance).__name__ == "Right"


def test_an_extension_defines_a_metaclass():
    metaclass = kinds.derive(type)

    class Made(metaclass=metaclass):
        __slots__ = ("field",)

    Made.extra = 7
    instance = Made()
    for i in range(HOT):
        instance.field = i / 2
    assert repr(Made).endswith("Made'> 7>") and instance.field == kinds.first_slot(instance) == (HOT - 1) / 2
    assert type(kinds.derive(Made)) is metaclass


def test_a_static_subclass_of_list_has_its_own_length():
    pair = kinds.Pair([1, 2, 3])
    assert sum(len(pair) for _ in range(HOT)) == 2 * HOT and pair[2] == 3


def test_built_in_types_have_their_slots():
    assert slot(int, kinds.Py_nb_add, 2**62, 2**62) == 2**63
    assert slot(int, kinds.Py_nb_add, 1, 2.5) is NotImplemented
    assert slot(int, kinds.Py_nb_power, 2, 10, 1000) == 24
    assert slot(float, kinds.Py_tp_repr, 2.5) == "2.5"
    assert slot(list, kinds.Py_sq_item, [1000], 0) == slot(dict, kinds.Py_mp_subscript, {1: 1000}, 1) == 1000
    assert slot(list, kinds.Py_nb_add, [], []) is slot(dict, kinds.Py_sq_item, {}, 0) is None
    assert slot(int, kinds.Py_tp_new, int, ("ff",), {"base": 16}) == 255
    with raises(IndexError, "list index out of range"):
        slot(list, kinds.Py_sq_item, [1], -1)


def test_a_classs_slots_follow_its_methods():
    class Base:
        pass

    class Sub(Base):
        pass

    assert slot(Early, kinds.Py_nb_add, Early(), 1) == "early"
    assert slot(Sub, kinds.Py_nb_add, Sub(), 1) is None and kinds.has_generic_attributes(Sub)
    Base.__add__ = lambda self, other: other
    Base.__getattr__ = lambda self, name: name
    assert slot(Sub, kinds.Py_nb_add, Sub(), 1000) == 1000 and not kinds.has_generic_attributes(Sub)
    del Base.__add__
    assert slot(Sub, kinds.Py_nb_add, Sub(), 1) is None


def test_a_special_method_of_a_heap_type_can_be_replaced_and_put_back():
    original = Node.__repr__
    Node.__repr__ = lambda self: f"[{original(self)}]"
    assert repr(Node()) == slot(Node, kinds.Py_tp_repr, Node()) == "[node]"
    Node.__repr__ = original
    assert repr(Node()) == slot(Node, kinds.Py_tp_repr, Node()) == "node"


def test_an_instance_is_called_by_vector_unless_a_class_says_otherwise():
    class Loud(Node):
        def __call__(self, *arguments):
            return "loud", super().__call__(*arguments)

    assert Node()(1, 2, k=3) == Node().__call__(1, 2, k=3) == (2, ("k",))
    assert Loud()(1) == ("loud", (1, None))


def test_an_instance_method_binds_any_callable():
    class Host:
        kind = kinds.instance_method(type)

    assert Host().kind() is Host and Host.kind is type


def test_objects_are_aligned_as_malloc_aligns():
    class Wide(Node):
        __slots__ = [f"s{i}" for i in range(101)]

    objects = [kind() for kind in (Point, Node, Wide, type("Sub", (Point,), {})) for _ in range(5)]
    assert all(kinds.address_of(each) % 16 == 0 for each in objects)


def test_an_instance_dies_at_once_and_its_weak_references_with_it():
    class Sub(Point):
        def __del__(self):
            events.append("del")

    before = living()
    for kind, expected in (Point, ["callback"]), (Sub, ["del", "callback"]):
        events = []
        point = kind()
        reference = weakref.ref(point, lambda _: events.append("callback"))  # noqa: B023
        assert reference() is point
        del point
        assert (reference(), events, kinds.living()) == (None, expected, before)


def test_cycles_through_an_extensions_objects_are_collected():
    class Sub(Node):
        __slots__ = ("field",)

    class Tagged(Point):
        pass

    before = living()
    by_member, by_dict, by_slot, by_attribute, by_item = Node(), Node(), Sub(), Tagged(), kinds.derive(list)()
    by_member.next, by_dict.other, by_slot.field, by_attribute.me = (by_member,), by_dict, by_slot, by_attribute
    by_item += by_item, Point()
    assert living() == before + 5 and by_member.next[0] is by_member
    del by_member, by_dict, by_slot, by_attribute, by_item
    assert living() == before


def test_a_heap_type_dies_with_its_last_instance():
    derived = kinds.derive(Node)
    derived.sample = derived()
    reference = weakref.ref(derived)
    del derived
    gc.collect()
    assert reference() is None


def test_a_bound_slot_names_its_class_without_giving_it_away():
    derived = kinds.derive(Node)
    bound = derived().__repr__
    before = sys.getrefcount(derived)
    assert bound.__objclass__ is derived
    assert sys.getrefcount(derived) == before


def test_a_finaliser_runs_once_and_may_revive():
    before, rescued = living(), []
    node = Node()
    node.next = rescued
    del node
    assert len(rescued) == 1 and kinds.living() == before + 1
    rescued.clear()
    assert rescued == [] and kinds.living() == before


def test_a_long_chain_is_freed_without_recursion():
    before, chain = living(), None
    for _ in range(200_000):
        node = Node()
        node.next, chain = chain, node
    del node, chain
    assert kinds.living() == before


def test_basic_sizes_are_those_that_extensions_are_compiled_against():
    sizes = {type: 920, enumerate: 56, zip: 48, types.GeneratorType: 144, types.CoroutineType: 144}
    sizes |= {types.AsyncGeneratorType: 144, types.FrameType: 120, types.BuiltinFunctionType: 56}
    assert {kind: kind.__basicsize__ for kind in sizes} == sizes
