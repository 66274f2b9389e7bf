"""Methods and attributes at hot sites that see several classes."""

import traceback
import weakref

from support import only_imugi, raises, run_python

HOT = 8_000
SOURCE = """
class Number:
    def __init__(self, value): self.value = value
    def evaluate(self, extra): return self.value
class Plus(Number):
    def evaluate(self, extra): return self.value + extra
class Ratio(Number):
    def evaluate(self, extra): return self.value // extra
def evaluate(node, extra): return node.evaluate(extra)
def evaluate_after(node, action): return node.evaluate(action())
def value_of(node): return node.value
nodes = [Number(6), Plus(6), Ratio(6)]
"""


def warmed():
    scope = {}
    exec(SOURCE, scope)
    for i in range(HOT):
        node = scope["nodes"][i % 3]
        scope["evaluate"](node, 2), scope["evaluate_after"](node, lambda: 2), scope["value_of"](node)
    return scope


@only_imugi
def test_the_short_methods_of_each_class_are_inlined():
    program = f"""{SOURCE}
import _imugi
_imugi.log_jit(log := [])
for i in range(20_000): evaluate(nodes[i % 3], 2)
entries = [entry for entry in log if entry[:2] == ("compiled", evaluate.__code__)]
print(*sorted(code.co_qualname for code in entries[-1][3]))
"""
    inlined = run_python("-X", "jit=on", "-c", program).stdout.split()
    assert inlined == ["Number.evaluate", "Plus.evaluate", "Ratio.evaluate"]


def test_a_class_that_the_site_has_never_seen_has_its_own_method_called():
    class Other:
        def evaluate(self, extra):
            return "other"

    assert warmed()["evaluate"](Other(), 2) == "other"


def test_an_instance_attribute_hides_an_inlined_method():
    scope = warmed()
    scope["nodes"][1].evaluate = str
    assert [scope["evaluate"](node, 2) for node in scope["nodes"]] == [6, "2", 3]


def test_a_method_that_is_replaced_by_its_own_argument_still_runs_and_is_then_freed():
    scope = warmed()
    old = weakref.ref(scope["Plus"].evaluate)

    def replace():
        scope["Plus"].evaluate = None
        return 5

    assert scope["evaluate_after"](scope["nodes"][1], replace) == 11
    assert old() is None


def test_an_inlined_method_is_in_the_traceback():
    scope = warmed()
    try:
        scope["evaluate"](scope["nodes"][2], 0)
    except ZeroDivisionError as error:
        names = [frame.f_code.co_qualname for frame, _ in traceback.walk_tb(error.__traceback__)]
    assert names[1:] == ["evaluate", "Ratio.evaluate"]


def test_a_field_is_found_in_a_class_that_keeps_it_elsewhere():
    class Other:
        def __init__(self):
            self.first, self.value = 1, 2

    assert warmed()["value_of"](Other()) == 2


def test_an_empty_slot_at_the_usual_place_is_missing():
    class Other:
        __slots__ = ("value",)

    with raises(AttributeError, "'Other' object has no attribute 'value'"):
        warmed()["value_of"](Other())
