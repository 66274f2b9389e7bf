"""An object that compiled code has not allocated must be there for whoever looks."""

import sys

from support import raises

HOT = 30_000


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)


def last_point(items):
    for item in items:
        if item < 0:
            continue
        point = Point(item * 0.5, item + 1)
    return point


def test_a_variable_that_a_loop_may_not_assign_stays_unbound():
    for _ in range(HOT // 4):
        point = last_point([-1, 3, 4, -1])
    assert (point.x, point.y) == (2.0, 5)
    with raises(UnboundLocalError):
        last_point([-1, -2])


def test_a_variable_that_a_loop_may_not_assign_survives_a_surprise():
    def scan(items):
        for item in items:
            if item == "look":
                return vars(sys._getframe().f_locals.get("point", Point(None, None)))
            if item > 0:
                point = Point(item / 2, item)  # noqa: F841
        return None

    for _ in range(HOT // 4):
        scan([0, 1, 2, 0])
    assert scan([0, 3, 0, "look"]) == {"x": 1.5, "y": 3}
    assert scan([0, 0, "look"]) == {"x": None, "y": None}


def test_objects_pass_through_a_tuple_with_their_identity():
    def split(i):
        shared = Point(i, 0)
        return shared, Point(1, i), shared

    def run(count, last):
        total = Point(0, 0)
        for i in [*range(count), last]:
            first, second, third = split(i)
            first.y = 2
            total += third + second
        return total.x, total.y, first is third

    assert run(HOT, 0.5) == (sum(range(HOT)) + HOT + 1.5, sum(range(HOT)) + 2 * HOT + 2.5, True)


def test_an_object_may_be_given_the_tuple_that_holds_it():
    def make(i):
        point = Point(i, i)
        point.x = (point, i)
        return point

    for i in range(HOT):
        point = make(i)
        assert point.x[0] is point


def test_a_tuple_of_objects_crosses_branches_and_loops():
    pair = (Point(0, 0), Point(1, 1))
    for i in range(HOT):
        pair = (pair[1], pair[0] + Point(1, i)) if i % 3 else (Point(i, 0), pair[1])
    assert [vars(point) for point in pair] == [{"x": 29998, "y": 29998}, {"x": 10001, "y": 150005001}]
