import collections
import os
import threading
import weakref

from building import load

from support import raises

caller = load("caller")
call = caller.call
NUMBERS = [1, 1000, -(2**62), 2**100, 0.5, 1e300]


class Plain:
    pass


def test_lists_and_tuples_lend_their_numbers():
    for i, number in enumerate(NUMBERS):
        assert call("PyList_GetItem", "B:On", list(NUMBERS), i) == number
        assert call("PyTuple_GetItem", "B:On", tuple(NUMBERS), i) == number
    with raises(IndexError, "list index out of range"):
        call("PyList_GetItem", "B:On", [1], -1)


def test_a_list_is_changed_in_place():
    items = [3.5, 1000]
    call("PyList_Append", "i:OO", items, 2)
    call("PyList_Insert", "i:OnO", items, -1, 2**70)
    call("PyList_SetItem", "i:OnN", items, 0, 0.25)
    call("PyList_SetSlice", "i:OnnO", items, 0, 0, range(300, 302))
    call("PyList_Sort", "i:O", items)
    assert items == [0.25, 2, 300, 301, 1000, 2**70]
    assert call("PyList_GetSlice", "O:Onn", items, -5, 2) == [0.25, 2]
    assert call("PyList_AsTuple", "O:O", items) == tuple(items)


def test_a_dict_still_works_after_lending_numbers():
    table = {number: number for number in ["gone", *NUMBERS]}
    del table["gone"]
    assert caller.walk_dict(table) == [(number, number) for number in NUMBERS]
    for number in NUMBERS:
        assert table[number] == call("PyDict_GetItemWithError", "B:OO", table, number) == number
    table = {n: n for n in range(1000, 1020)}
    assert caller.walk_dict(table) == list(table.items())
    table.update({n: n for n in range(1010, 1100)})
    assert table == {n: n for n in range(1000, 1100)}


def test_a_small_dict_can_be_copied_after_lending_its_keys():
    table = {1000: 1, 1001: 2}
    assert caller.walk_dict(table) == [(1000, 1), (1001, 2)]
    copies = [table.copy() for _ in range(100)]
    for copy in copies:
        copy[1002] = 3
    assert copies == [{1000: 1, 1001: 2, 1002: 3}] * 100


def test_an_instance_lends_through_its_dict():
    instance = Plain()
    instance.size, instance.ratio = 1000, 0.5
    assert caller.walk_dict(vars(instance)) == [("size", 1000), ("ratio", 0.5)]
    assert call("PyDict_GetItemString", "B:Os", vars(instance), b"size") == instance.size == 1000


def test_only_the_oldest_lookup_hides_errors():
    assert call("PyDict_GetItem", "B:OO", {}, []) == "NULL"
    with raises(TypeError, "unhashable type: 'list'"):
        call("PyDict_GetItemWithError", "B:OO", {}, [])


def test_dicts_merge_by_the_rule_given():
    table = {"a": 1}
    call("PyDict_Merge", "i:OOi", table, collections.UserDict(a=2, b=2), 0)
    call("PyDict_MergeFromSeq2", "i:OOi", table, [("b", 3), ("c", 3), ("c", 4)], 0)
    assert (
        call("PyDict_SetDefault", "B:OOO", table, "d", 0.5) == call("PyDict_SetDefault", "B:OOO", table, "d", 9) == 0.5
    )
    assert table == {"a": 1, "b": 2, "c": 3, "d": 0.5}
    assert call("_PyDict_Pop", "O:OO0", table, "a") == 1
    assert call("PyMapping_Items", "O:O", collections.UserDict(a=2)) == [("a", 2)]


def test_sets_lend_their_keys():
    members = {1000}
    assert call("_PySet_NextEntry", "i:O+n>B>n", members, 0)[2:] == (1000, 1000)
    assert 1000 in members and call("PySet_Discard", "i:OO", members, 1000) == 1
    with raises(TypeError, "unhashable type: 'set'"):
        call("PySet_Contains", "i:OO", members, set())


def test_sequences_and_mappings_are_told_apart():
    assert [call("PySequence_Check", "i:O", v) for v in ("", {}, set(), collections.deque())] == [1, 0, 0, 1]
    assert [call("PyMapping_Check", "i:O", v) for v in ("", {}, set(), 1)] == [1, 1, 0, 0]
    with raises(TypeError, "dict is not a sequence"):
        call("PySequence_GetItem", "O:On", {0: 1}, 0)
    with raises(TypeError, "'int' object does not support indexing"):
        call("PySequence_GetItem", "O:On", 1, 0)


def test_a_python_class_serves_as_a_sequence():
    items = collections.UserList([1.5, 2, 2])
    assert call("PySequence_GetItem", "O:On", items, -3) == 1.5
    assert call("PySequence_Concat", "O:OO", items, [4]) == [1.5, 2, 2, 4]
    assert call("PySequence_Repeat", "O:On", items, 2) == [1.5, 2, 2] * 2
    assert call("PySequence_GetSlice", "O:Onn", items, 1, 9) == [2, 2]
    assert (call("PySequence_Count", "n:OO", items, 2), call("PySequence_Index", "n:OO", items, 2)) == (2, 1)
    call("PySequence_DelItem", "i:On", items, -1)
    assert call("PySequence_Fast", "O:Os", items, b"unused") == [1.5, 2]


def test_slices_are_fitted_to_a_length():
    assert call("PySlice_GetIndicesEx", "i:On>n>n>n>n", slice(None, -1000, -2), 5) == (0, 4, -1, -2, 3)
    assert call("PySlice_New", "O:O00", 1000) == slice(1000, None)


def test_iterators_end_without_an_error():
    def echo():
        return (yield 0.5)

    generator = echo()
    assert call("PyIter_Send", "i:OO>O", generator, None) == (1, 0.5)
    assert call("PyIter_Send", "i:OO>O", generator, 1000) == (0, 1000)
    assert call("PyIter_Next", "O:O", generator) == "NULL"


def test_attributes_are_set_found_and_deleted():
    instance = Plain()
    call("PyObject_SetAttrString", "i:OsO", instance, b"size", 1000)
    assert instance.size == call("PyObject_GetAttr", "O:OO", instance, "size") == 1000
    call("PyObject_SetAttr", "i:OO0", instance, "size")
    assert call("_PyObject_LookupAttr", "i:OO>O", instance, "size") == (0, "NULL")
    with raises(TypeError, "attribute name must be string, not 'int'"):
        call("PyObject_GetAttr", "O:OO", instance, 1)


def test_a_weak_reference_lends_its_referent():
    instance = Plain()
    reference = call("PyWeakref_NewRef", "O:O0", instance)
    assert reference is weakref.ref(instance) and call("PyWeakref_GetObject", "B:O", reference) is instance
    del instance
    assert call("PyWeakref_GetObject", "B:O", reference) is None


def test_a_struct_sequence_hides_its_last_fields():
    record = caller.make_record()
    assert (record, record.size, record.hidden) == ((0.0, 1.0), 0.0, 2.0)
    assert (type(record).__module__, type(record).n_unnamed_fields) == ("caller", 1)
    assert call("PyStructSequence_GetItem", "B:On", type(record)((1, 2, 0.5)), 2) == 0.5


def test_numbers_in_exceptions_and_hidden_fields_are_objects():
    error, leaving, status = OSError(2, "absent"), SystemExit(3), os.stat(".")
    assert caller.read_number_fields(error, leaving, status) == (int, int, float)
    assert (error.errno, leaving.code, str(error)) == (2, 3, "[Errno 2] absent")


def test_a_deque_is_a_sequence_and_no_mapping():
    queue = collections.deque("ab")
    assert (call("PyMapping_Check", "i:O", queue), call("PySequence_Check", "i:O", queue)) == (0, 1)
    assert call("PyObject_GetItem", "O:OO", queue, 1) == call("PySequence_GetItem", "O:On", queue, 1) == "b"


def test_a_blank_format_passes_no_arguments():
    assert call("PyObject_CallFunction", "O:Os", lambda *arguments: arguments, b" ") == ()


def test_generators_and_coroutines_have_a_slot_to_send():
    async def answer():
        return 42

    assert caller.send_by_slot(n for n in [7]) == (1, 7)
    assert caller.send_by_slot(answer()) == (0, 42)


def test_a_type_is_asked_about_collection_and_told_of_deletion():
    assert caller.try_old_slots() == (0, 1)


def test_threads_that_follow_one_another_have_different_ids():
    ids = []

    def note():
        ids.append(call("PyThreadState_GetID", "k:k", call("PyThreadState_Get", "k:")))

    for _ in range(5):
        thread = threading.Thread(target=note)
        thread.start()
        thread.join()
    note()
    note()
    assert len(set(ids)) == 6


def test_the_constants_of_code_are_objects_and_it_still_runs():
    def total(count):
        result = 0
        for n in range(count):
            result += (n % 1000 in (7, 999)) + (n & 1) * 1180591620717411303424 + 3000
        return result

    def half():
        return 0.5

    assert caller.last_constant_type(half.__code__) is float and half() == 0.5
    expected = total(20_000)
    for function in [total, type(total)(total.__code__.replace(), {})]:
        assert caller.last_constant_type(function.__code__) is int
        assert function(20_000) == expected
