"""sum, any and all, when compiled code does their work within the generator that they are given."""

import sys
import traceback
from fractions import Fraction

from support import only_imugi, raises, run_python

HOT = 8_000


def warmed(function, *arguments):
    for _ in range(HOT):
        function(*arguments)
    return function


def summing():
    scope = {}
    exec("def total(items): return sum(item for item in items)", scope)
    return warmed(scope["total"], [1, 2, 3])


@only_imugi
def test_a_generator_expression_is_inlined_into_the_caller_of_sum():
    program = """
import _imugi
def total(n): return sum(i * i for i in range(n))
_imugi.log_jit(log := [])
list(map(total, [9] * 20))
print(*(entry[4] for entry in log if entry[:2] == ("compiled", total.__code__)))
"""
    assert "exits to <genexpr>" in run_python("-X", "jit=eager", "-c", program).stdout


def test_a_hot_sum_goes_on_past_a_word():
    assert summing()([2**61, 2**61, 2**61, 5]) == 3 * 2**61 + 5


def test_a_hot_sum_compensates_floats_that_follow_ints():
    assert summing()([1, 1e100, 1.0, -1e100, True]) == 2.0


def test_a_hot_sum_stops_compensating_after_another_type():
    assert summing()([1, Fraction(1, 2), 2]) == Fraction(7, 2)

    class Count(int):
        pass

    assert summing()([1, Count(2), 1e100, 1.0, -1e100]) == 0.0


def test_a_hot_sum_of_nothing_is_zero():
    assert summing()([]) == 0


def test_a_hot_sum_refuses_what_cannot_be_added():
    with raises(TypeError, "unsupported operand type(s) for +: 'int' and 'str'"):
        summing()([1, "2"])


def test_an_error_in_a_hot_generator_has_both_frames():
    def total(items):
        return sum(12 // item for item in items)

    warmed(total, [1, 2, 3])
    try:
        total([1, 0])
    except ZeroDivisionError as error:
        names = [entry.name for entry in traceback.extract_tb(error.__traceback__)]
    assert names[1:] == ["total", "<genexpr>"]


def test_hot_any_and_all_stop_at_the_answer_and_leave_the_rest():
    def rest_after(items):
        some, every = (item > 1 for item in items), (item < 3 for item in items)
        return any(some), all(every), list(some), list(every)

    assert warmed(rest_after, [1, 2, 3, 0])([0, 2, 5, 1]) == (True, False, [True, False], [True])
    assert rest_after([0, 1]) == (False, True, [], [])


def test_hot_any_and_all_take_the_truth_of_other_things():
    def both(items):
        return any(item for item in items), all(item for item in items)

    warmed(both, [False, True, False])
    assert [both(items) for items in ([False, "", [0]], [True, 2, None], [0.0])] == [
        (True, False),
        (True, False),
        (False, False),
    ]


def test_a_generator_that_hot_any_abandons_is_closed_at_once():
    events = []

    def flags():
        try:
            yield False
            yield True
        finally:
            events.append("closed")

    def search():
        events.clear()
        events.append(any(flags()))
        return events

    assert warmed(search)() == ["closed", True]


def test_a_hot_sum_takes_up_a_generator_that_has_begun():
    def numbers():
        sent = yield 1
        yield 2 if sent is None else 0
        yield 4
        return 8

    def total(generator):
        return sum(generator)

    assert [total(numbers()) for _ in range(HOT)][-1] == 7
    begun = numbers()
    next(begun)
    assert (total(begun), total(begun)) == (6, 0)


def test_a_callee_of_a_hot_generator_sees_the_whole_stack():
    def depth_of(item):
        return len(sys._getframe(2).f_code.co_name) if item else 0

    def total(items):
        return sum(depth_of(item) for item in items)

    assert warmed(total, [0, 0])([0, 1, 1]) == 2 * len("total")
