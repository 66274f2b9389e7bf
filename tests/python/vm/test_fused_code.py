"""Register code reads variables where they are and stores results where they go; no program may be able to tell."""

import dis
import sys
import types

from support import only_imugi, raises


class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)


def test_a_variable_read_before_it_is_reassigned_keeps_its_old_value():
    x = 1
    assert (x, (x := 2), x) == (1, 2, 2)
    assert x + (x := 10) == 12


def test_variables_rotate():
    a, b, c = 1, 2, 3
    for _ in range(100):
        a, b, c = b, c, a
    assert (a, b, c) == (2, 3, 1)


def test_a_variable_can_be_unpacked_into_itself():
    a = ([1], [2])
    a, b = a
    assert (a, b) == ([1], [2])


def test_the_last_of_repeated_targets_wins():
    a, a, a = 1, 2, 3
    b, b = iter((4, 5))
    assert (a, b) == (3, 5)


def test_items_swap_in_place():
    items = list(range(6))
    for i in range(3):
        items[i], items[-1 - i] = items[-1 - i], items[i]
    assert items == [5, 4, 3, 2, 1, 0]


def test_a_failed_operation_leaves_its_target_alone():
    x = 5
    with raises(ZeroDivisionError):
        x = x // 0
    assert x == 5


def test_a_failed_unpacking_assigns_nothing():
    a = b = "old"
    with raises(ValueError, "too many values to unpack (expected 2)"):
        a, b = 1, 2, 3
    assert (a, b) == ("old", "old")


def test_a_temporary_is_released_as_soon_as_it_is_used():
    log = []
    log.append(Noisy(log, "freed").name + " next")
    assert log == ["freed", "freed next"]


def test_the_operands_of_a_warm_operator_method_are_released_left_first():
    class Operand(Noisy):
        def __add__(self, other):
            return 0

    log = []
    for _ in range(10):
        Operand(log, "left") + Operand(log, "right")
    assert log == ["left", "right"] * 10


def test_temporaries_are_released_when_an_expression_raises():
    log = []
    kept = Noisy(log, "kept")
    try:
        print(Noisy(log, "first"), kept, Noisy(log, "second"), 1 / 0)
    except ZeroDivisionError:
        assert log == ["second", "first"]
    assert sys.getrefcount(kept) == 2


def test_an_expression_deeper_than_the_tracked_slots_keeps_its_counts():
    x = object()
    for _ in range(3):
        with raises(ZeroDivisionError):
            [x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, 1 / 0]
    assert sys.getrefcount(x) == 2


def test_a_comprehension_that_raises_restores_the_variable_it_hid():
    i = "outer"
    with raises(ZeroDivisionError):
        max(i, [1 / i for i in (1, 0)])
    assert i == "outer"


def test_a_str_that_is_shared_does_not_grow_in_place():
    text, snapshots = "".join(["a", "b"]), []
    for _ in range(20):
        snapshots.append(text)
        text += "c"
    assert [len(each) for each in snapshots] == list(range(2, 22))


def test_a_str_grows_by_a_conditional_piece_whether_or_not_it_is_shared():
    text, snapshots = "".join(["a", "b"]), []
    for i in range(20):
        if i % 5 == 0:
            snapshots.append(text)
        text += "c" if i % 2 else "d"
    assert snapshots == [text[:2], text[:7], text[:12], text[:17]]
    assert text == "ab" + "dc" * 10


def test_a_str_can_be_added_to_itself():
    text = "".join(["a", "b"])
    for _ in range(12):
        text += text
    assert text == "ab" * 4096


def test_chained_comparisons_evaluate_each_operand_once():
    seen = []

    def note(value):
        seen.append(value)
        return value

    assert [note(0) < note(i) <= note(2) for i in (0, 2, 3)] == [False, True, False]
    assert seen == [0, 0, 0, 2, 2, 0, 3, 2]


def test_augmented_assignment_evaluates_its_container_once():
    rows, calls = [[0, 0]], []

    def first():
        calls.append(1)
        return rows[0]

    for _ in range(10):
        first()[1] += 2
    assert (rows, len(calls)) == ([[0, 20]], 10)


def test_a_discarded_result_is_released_at_once():
    log = []
    for _ in range(5):
        Noisy(log, "freed")
        log.append("next")
    assert log == ["freed", "next"] * 5


def test_python_recursion_needs_no_c_stack():
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300_000)
    try:
        assert depth(250_000) == 250_000
    finally:
        sys.setrecursionlimit(limit)


def test_code_of_every_size_runs_with_each_slot_filled_apart():
    for count in 1, 15, 16, 17, 100, 300, 3000:
        source = f"lambda a, b: b.count({'(a, ' * min(count, 90)}{'a, ' * count}{')' * min(count, 90)})"
        assert eval(source)(1, [1]) == 0
        assert eval(f"lambda a: [{'a, 2, ' * count}]")(1) == [1, 2] * count


@only_imugi
def test_damaged_jumps_and_depths_are_refused():
    def assemble(*instructions):
        return b"".join(bytes([dis.opmap[name], argument]) for name, argument in instructions)

    call = [("LOAD_GLOBAL", 0), *[("CACHE", 0)] * 4, ("RETURN_VALUE", 0)]
    for instructions in (
        [("JUMP_FORWARD", 9), *call],
        [("JUMP_BACKWARD", 9), *call],
        [("JUMP_FORWARD", 2), *call],
        [("POP_TOP", 0), *call],
        [("LOAD_CONST", 0), ("JUMP_BACKWARD", 2)],
        call[:2],
    ):
        function = types.FunctionType((lambda: len).__code__.replace(co_code=assemble(*instructions)), {})
        with raises(SystemError, "malformed bytecode in '<lambda>'"):
            function()
