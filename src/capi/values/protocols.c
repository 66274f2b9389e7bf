// The protocols of containers and iterators. C tells a sequence from a mapping by their separate slots, which the
// runtime's table folds together; so what is particular to sequences goes by the public slots, which every type has.
#include "capi/values/values.h"
#include "object/dict.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"
#include "vm/eval.h"

// The slot of a sequence or a mapping, or NULL.
#define SLOT(object, group, slot) (public_type_of(object)->group ? public_type_of(object)->group->slot : NULL)
#define SEQUENCE_SLOT(object, slot) SLOT(object, tp_as_sequence, slot)
#define MAPPING_SLOT(object, slot) SLOT(object, tp_as_mapping, slot)

// Raises TypeError, with a `complaint` about the object's type.
COLD static Value refuse(const char *complaint, PyObject *object) {
    return raise_error(current_thread, &type_error_type, complaint, value_of(object));
}

ALWAYS_INLINE bool is_plain_sequence(PyObject *object) {
    return object->type == &list_type || object->type == &tuple_type;
}

// Any container

API Py_ssize_t PyObject_Size(PyObject *object) {
    EXPECT_GIVEN(-1, object);
    Py_ssize_t length;
    TRY_OR(-1, length_of(current_thread, value_of(object), &length));
    return length;
}
API_ALIAS(PyObject_Length, PyObject_Size);

API Py_ssize_t PyObject_LengthHint(PyObject *object, Py_ssize_t fallback) {
    Py_ssize_t length;
    TRY_OR(-1, length_hint(current_thread, from_c(object), fallback, &length));
    return length;
}

API PyObject *PyObject_GetItem(PyObject *container, PyObject *key) {
    EXPECT_GIVEN(NULL, container && key);
    return to_c(item_get(current_thread, value_of(container), from_c(key)));
}

API int PyObject_SetItem(PyObject *container, PyObject *key, PyObject *value) {
    EXPECT_GIVEN(-1, container && key && value);
    return status_to_c(item_set(current_thread, value_of(container), from_c(key), stored_from_c(value)));
}

API int PyObject_DelItem(PyObject *container, PyObject *key) {
    EXPECT_GIVEN(-1, container && key);
    return status_to_c(item_set(current_thread, value_of(container), from_c(key), VALUE_EMPTY));
}

// Mappings

static Value key_from_text(const char *text) {
    return text ? str_from_c(current_thread, text) : raise_null_argument(current_thread);
}

API int PyMapping_Check(PyObject *object) { return object && MAPPING_SLOT(object, mp_subscript); }

API Py_ssize_t PyMapping_Size(PyObject *mapping) {
    EXPECT_GIVEN(-1, mapping);
    if (!MAPPING_SLOT(mapping, mp_length) && SEQUENCE_SLOT(mapping, sq_length)) {
        return status_to_c(refuse("%T is not a mapping", mapping));
    }
    return PyObject_Size(mapping);
}
API_ALIAS(PyMapping_Length, PyMapping_Size);

API PyObject *PyMapping_GetItemString(PyObject *mapping, const char *text) {
    OWNED Value key = TRY_OR(NULL, key_from_text(text));
    return PyObject_GetItem(mapping, as_object(key));
}

API int PyMapping_SetItemString(PyObject *mapping, const char *text, PyObject *value) {
    OWNED Value key = TRY_OR(-1, key_from_text(text));
    return PyObject_SetItem(mapping, as_object(key), value);
}

API int PyObject_DelItemString(PyObject *mapping, const char *text) {
    OWNED Value key = TRY_OR(-1, key_from_text(text));
    return PyObject_DelItem(mapping, as_object(key));
}

static bool was_found(PyObject *item) {
    if (!item) error_clear(current_thread);
    release(value_of(item));
    return item != NULL;
}

API int PyMapping_HasKey(PyObject *mapping, PyObject *key) { return was_found(PyObject_GetItem(mapping, key)); }

API int PyMapping_HasKeyString(PyObject *mapping, const char *key) {
    return was_found(PyMapping_GetItemString(mapping, key));
}

static PyObject *list_part(PyObject *mapping, UnaryFunction *of_dict, Value method) {
    EXPECT_GIVEN(NULL, mapping);
    Value self = value_of(mapping);
    return to_c(is_exact_dict(self) ? of_dict(current_thread, self) : mapping_list(current_thread, self, method));
}

API PyObject *PyMapping_Keys(PyObject *mapping) { return list_part(mapping, dict_keys, NAME(keys)); }
API PyObject *PyMapping_Values(PyObject *mapping) { return list_part(mapping, dict_values, NAME(values)); }
API PyObject *PyMapping_Items(PyObject *mapping) { return list_part(mapping, dict_items, NAME(items)); }

// Sequences

API int PySequence_Check(PyObject *object) { return !is_dict(value_of(object)) && SEQUENCE_SLOT(object, sq_item); }

API Py_ssize_t PySequence_Size(PyObject *sequence) {
    EXPECT_GIVEN(-1, sequence);
    if (is_plain_sequence(sequence)) return sequence_length(value_of(sequence));
    lenfunc length = SEQUENCE_SLOT(sequence, sq_length);
    if (length) return length(sequence);
    bool is_mapping = MAPPING_SLOT(sequence, mp_length);
    return status_to_c(refuse(is_mapping ? "%T is not a sequence" : "object of type '%T' has no len()", sequence));
}
API_ALIAS(PySequence_Length, PySequence_Size);

static bool count_from_end(PyObject *sequence, Py_ssize_t *index) {
    if (*index >= 0 || !SEQUENCE_SLOT(sequence, sq_length)) return true;
    Py_ssize_t length = PySequence_Size(sequence);
    *index += length;
    return length >= 0;
}

API PyObject *PySequence_GetItem(PyObject *sequence, Py_ssize_t index) {
    EXPECT_GIVEN(NULL, sequence);
    Value self = value_of(sequence);
    if (is_plain_sequence(sequence) && (size_t)index < (size_t)sequence_length(self)) {
        return as_object(retain(sequence_items(self)[index]));
    }
    ssizeargfunc get = SEQUENCE_SLOT(sequence, sq_item);
    if (get) return count_from_end(sequence, &index) ? get(sequence, index) : NULL;
    return to_c(
        refuse(PyMapping_Check(sequence) ? "%T is not a sequence" : "'%T' object does not support indexing", sequence));
}

API int PySequence_SetItem(PyObject *sequence, Py_ssize_t index, PyObject *value) {
    EXPECT_GIVEN(-1, sequence);
    ssizeobjargproc set = SEQUENCE_SLOT(sequence, sq_ass_item);
    if (set) return count_from_end(sequence, &index) ? set(sequence, index, value) : -1;
    if (MAPPING_SLOT(sequence, mp_ass_subscript)) return status_to_c(refuse("%T is not a sequence", sequence));
    return status_to_c(
        refuse(value ? "'%T' object does not support item assignment" : "'%T' object doesn't support item deletion",
               sequence));
}

API int PySequence_DelItem(PyObject *sequence, Py_ssize_t index) { return PySequence_SetItem(sequence, index, NULL); }

static Value slice_between(Thread *t, ssize_t start, ssize_t stop) {
    OWNED Value first = TRY(int_from(t, start));
    OWNED Value last = TRY(int_from(t, stop));
    return slice_new(t, first, last, VALUE_EMPTY);
}

API PyObject *_PySlice_FromIndices(Py_ssize_t start, Py_ssize_t stop) {
    return to_c(slice_between(current_thread, start, stop));
}

API PyObject *PySequence_GetSlice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop) {
    EXPECT_GIVEN(NULL, sequence);
    if (!PyMapping_Check(sequence)) return to_c(refuse("'%T' object is unsliceable", sequence));
    OWNED Value slice = TRY_OR(NULL, slice_between(current_thread, start, stop));
    return to_c(item_get(current_thread, value_of(sequence), slice));
}

API int PySequence_SetSlice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop, PyObject *items) {
    EXPECT_GIVEN(-1, sequence);
    if (!MAPPING_SLOT(sequence, mp_ass_subscript)) {
        return status_to_c(refuse(
            items ? "'%T' object doesn't support slice assignment" : "'%T' object doesn't support slice deletion",
            sequence));
    }
    OWNED Value slice = TRY_OR(-1, slice_between(current_thread, start, stop));
    return status_to_c(item_set(current_thread, value_of(sequence), slice, from_c(items)));
}

API int PySequence_DelSlice(PyObject *sequence, Py_ssize_t start, Py_ssize_t stop) {
    return PySequence_SetSlice(sequence, start, stop, NULL);
}

// A class written in Python has only the number slots for + and *, so a sequence that lacks its own falls back on
// those.
static Value ask_as_number(BinaryOp op, bool is_in_place, PyObject *sequence, Value other, const char *complaint) {
    const TypeTable *table = sequence->type->table;
    bool can_answer = table->binary[op] || (is_in_place && table->in_place[op]) || table_of(other)->binary[op];
    if (!can_answer || !PySequence_Check(sequence)) return refuse(complaint, sequence);
    return (is_in_place ? in_place_operation : binary_operation)(current_thread, op, value_of(sequence), other);
}

static PyObject *concatenate(bool is_in_place, PyObject *left, PyObject *right) {
    EXPECT_GIVEN(NULL, left && right);
    binaryfunc slot = is_in_place ? SEQUENCE_SLOT(left, sq_inplace_concat) : NULL;
    if (!slot) slot = SEQUENCE_SLOT(left, sq_concat);
    if (slot) return slot(left, right);
    const char *complaint = "'%T' object can't be concatenated";
    return to_c(PySequence_Check(right) ? ask_as_number(OP_ADD, is_in_place, left, value_of(right), complaint)
                                        : refuse(complaint, left));
}

static PyObject *repeat(bool is_in_place, PyObject *sequence, Py_ssize_t times) {
    EXPECT_GIVEN(NULL, sequence);
    ssizeargfunc slot = is_in_place ? SEQUENCE_SLOT(sequence, sq_inplace_repeat) : NULL;
    if (!slot) slot = SEQUENCE_SLOT(sequence, sq_repeat);
    if (slot) return slot(sequence, times);
    OWNED Value count = TRY_OR(NULL, int_from(current_thread, times));
    return to_c(ask_as_number(OP_MULTIPLY, is_in_place, sequence, count, "'%T' object can't be repeated"));
}

API PyObject *PySequence_Concat(PyObject *left, PyObject *right) { return concatenate(false, left, right); }
API PyObject *PySequence_InPlaceConcat(PyObject *left, PyObject *right) { return concatenate(true, left, right); }
API PyObject *PySequence_Repeat(PyObject *sequence, Py_ssize_t times) { return repeat(false, sequence, times); }
API PyObject *PySequence_InPlaceRepeat(PyObject *sequence, Py_ssize_t times) { return repeat(true, sequence, times); }

// Iterables

API PyObject *PySequence_List(PyObject *iterable) {
    EXPECT_GIVEN(NULL, iterable);
    return to_c(list_from_iterable(current_thread, value_of(iterable)));
}

API PyObject *PySequence_Tuple(PyObject *iterable) {
    EXPECT_GIVEN(NULL, iterable);
    return to_c(tuple_from_iterable(current_thread, value_of(iterable)));
}

API PyObject *PySequence_Fast(PyObject *iterable, const char *complaint) {
    EXPECT_GIVEN(NULL, iterable);
    return to_c(sequence_from_iterable(current_thread, value_of(iterable), complaint));
}

API int PySequence_Contains(PyObject *container, PyObject *item) {
    return answer_to_c(container_has(current_thread, value_of(container), from_c(item)));
}
API_ALIAS(PySequence_In, PySequence_Contains);

static Value count_equal(Thread *t, Value iterable, Value wanted) {
    OWNED Value iterator = TRY(iter_open_to_search(t, iterable));
    ssize_t count = 0;
    FOR_EACH(t, item, iterator) count += TRY_TEST(values_equal(t, item, wanted));
    return small_int(count);
}

static Value find_equal(Thread *t, Value iterable, Value wanted) {
    OWNED Value iterator = TRY(iter_open_to_search(t, iterable));
    ssize_t index = 0;
    FOR_EACH(t, item, iterator) {
        if (TRY_TEST(values_equal(t, item, wanted))) return small_int(index);
        index++;
    }
    return raise_error(t, &value_error_type, "sequence.index(x): x not in sequence");
}

API Py_ssize_t PySequence_Count(PyObject *iterable, PyObject *item) {
    EXPECT_GIVEN(-1, iterable && item);
    return small_int_value(TRY_OR(-1, count_equal(current_thread, value_of(iterable), from_c(item))));
}

API Py_ssize_t PySequence_Index(PyObject *iterable, PyObject *item) {
    EXPECT_GIVEN(-1, iterable && item);
    return small_int_value(TRY_OR(-1, find_equal(current_thread, value_of(iterable), from_c(item))));
}

// Iterators

API PyObject *PyObject_GetIter(PyObject *iterable) { return to_c(iter_open(current_thread, value_of(iterable))); }
API int PyIter_Check(PyObject *object) { return is_iterator(value_of(object)); }
API PyObject *PyIter_Next(PyObject *iterator) { return to_c(iter_next(current_thread, value_of(iterator))); }

API PySendResult PyIter_Send(PyObject *iterator, PyObject *value, PyObject **result) {
    bool has_returned = false;
    *result = to_c(iterator_send(current_thread, value_of(iterator), from_c(value), &has_returned));
    if (!*result) return PYGEN_ERROR;
    return has_returned ? PYGEN_RETURN : PYGEN_NEXT;
}

API PyObject *PySeqIter_New(PyObject *sequence) {
    EXPECT(NULL, PySequence_Check(sequence));
    return to_c(index_iterator_new(current_thread, value_of(sequence)));
}

API PyObject *PyCallIter_New(PyObject *callable, PyObject *sentinel) {
    return to_c(callable_iterator_new(current_thread, from_c(callable), from_c(sentinel)));
}

API int PyAIter_Check(PyObject *object) { return object->type->table->async_next != NULL; }

API PyObject *PyObject_GetAIter(PyObject *iterable) {
    OWNED Value aiter = TRY_OR(NULL, import_attribute(current_thread, "builtins", NAME(aiter)));
    return to_c(CALL(current_thread, aiter, from_c(iterable)));
}
