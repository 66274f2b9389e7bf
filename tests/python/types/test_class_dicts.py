"""A class's real dict can be had from the collector or from a mappingproxy. CPython's caches miss changes to it."""

import gc

from support import only_imugi, raises

WARM = 50


def real_dict(cls):
    return gc.get_referents(cls.__dict__)[0]


@only_imugi
def test_method_replaced_in_the_real_dict_is_seen_by_subclasses():
    class Meter:
        def read(self):
            return 1

    class Derived(Meter):
        pass

    meter, total = Derived(), 0
    for i in range(2 * WARM):
        if i == WARM:
            real_dict(Meter)["read"] = lambda self: 100
        total += meter.read()
    assert total == 101 * WARM


@only_imugi
def test_every_way_of_changing_the_real_dict_is_seen():
    def grow(namespace):
        namespace.update({f"name{i}": i for i in range(100)})
        namespace["value"] = "grown"

    def refill(namespace):
        namespace.clear()
        namespace.update({"value": "refilled"})

    def hoard(namespace):
        exec("for i in range(50): value = property(lambda self: 'computed') if i == 49 else i", namespace)

    changes = [
        (grow, "grown"),
        (refill, "refilled"),
        (hoard, "computed"),
        (dict.clear, None),
        (dict.popitem, None),
        (lambda namespace: namespace.pop("value"), None),
    ]
    for change, expected in changes:

        class Holder:
            pass

        Holder.value = "first"
        holder, seen = Holder(), []
        for i in range(WARM + 1):
            if i == WARM:
                change(real_dict(Holder))
            seen.append(getattr(holder, "value", None))
        assert seen == ["first"] * WARM + [expected]


@only_imugi
def test_dict_leaked_by_a_proxy_operator_is_watched():
    class Thief:
        def __ror__(self, other):
            return other

    class Grid:
        def __getitem__(self, key):
            return key

    grid = Grid()
    with raises(AttributeError, "__getitem__"):
        for i in range(WARM + 1):
            if i == WARM:
                del (Grid.__dict__ | Thief())["__getitem__"]
            assert grid[i] == i


def test_a_large_class_can_gain_and_lose_attributes_later():
    large = type("Large", (), {f"name{number}": number for number in range(100)})
    del large.name7
    for number in range(100, 300):
        setattr(large, f"name{number}", number)
    assert [value for name, value in vars(large).items() if name.startswith("name")] == [*range(7), *range(8, 300)]
