// tuple, list and slice. One that C holds is exposed, so its items are objects and can be lent as they stand.
#include "capi/values/values.h"
#include "object/list.h"
#include "object/sequence.h"

ALWAYS_INLINE PyObject *item_at(const char *kind, const Value *items, ssize_t length, ssize_t index) {
    if (LIKELY((size_t)index < (size_t)length)) return as_object(items[index]);
    return to_c(raise_error(current_thread, &index_error_type, "%s index out of range", kind));
}

// Takes `*item` if it succeeds.
static int store_at(const char *kind, Value *items, ssize_t length, ssize_t index, Value *item) {
    if ((size_t)index >= (size_t)length) {
        return status_to_c(raise_error(current_thread, &index_error_type, "%s assignment index out of range", kind));
    }
    replace(&items[index], take(item));
    return 0;
}

// For a list or a tuple that is empty, or whose items have all come from one that C holds.
ALWAYS_INLINE PyObject *of_exposed_items(Value container) { return born_exposed(TRY_OR(NULL, container)); }

// Tuples

API PyObject *PyTuple_New(Py_ssize_t length) {
    EXPECT(NULL, length >= 0);
    return of_exposed_items(tuple_new(current_thread, length));
}

API PyObject *PyTuple_Pack(Py_ssize_t length, ...) {
    PyObject *tuple = PyTuple_New(length);
    va_list items;
    va_start(items, length);
    for (ssize_t i = 0; tuple && i < length; i++) {
        tuple_items(value_of(tuple))[i] = retain(kept_from_c(va_arg(items, PyObject *)));
    }
    va_end(items);
    return tuple;
}

API Py_ssize_t PyTuple_Size(PyObject *tuple) {
    EXPECT(-1, is_tuple(value_of(tuple)));
    return tuple_length(value_of(tuple));
}

API PyObject *PyTuple_GetItem(Tuple *tuple, Py_ssize_t index) {
    EXPECT(NULL, is_tuple(value_of(tuple)));
    return item_at("tuple", tuple->items, tuple->length, index);
}

API int PyTuple_SetItem(Tuple *tuple, Py_ssize_t index, PyObject *stolen) {
    OWNED Value item = kept_from_c(stolen);
    EXPECT(-1, is_tuple(value_of(tuple)) && tuple->header.count == 1);
    return store_at("tuple", tuple->items, tuple->length, index, &item);
}

API PyObject *PyTuple_GetSlice(PyObject *tuple, Py_ssize_t start, Py_ssize_t stop) {
    EXPECT(NULL, tuple && is_tuple(value_of(tuple)));
    return of_exposed_items(tuple_slice(current_thread, value_of(tuple), start, stop));
}

API int _PyTuple_Resize(PyObject **tuple, Py_ssize_t length) {
    OWNED Value old = value_of(*tuple);
    *tuple = NULL;
    EXPECT(-1, !is_empty(old) && is_exact_tuple(old) && (tuple_length(old) == 0 || as_object(old)->count == 1));
    *tuple = PyTuple_New(length);
    if (!*tuple) return -1;
    values_copy(tuple_items(value_of(*tuple)), tuple_items(old), MIN(length, tuple_length(old)));
    return 0;
}

// Lists

API PyObject *PyList_New(Py_ssize_t length) {
    EXPECT(NULL, length >= 0);
    return of_exposed_items(list_with_length(current_thread, length));
}

API Py_ssize_t PyList_Size(PyObject *list) {
    EXPECT(-1, is_list(value_of(list)));
    return list_length(value_of(list));
}

API PyObject *PyList_GetItem(List *list, Py_ssize_t index) {
    EXPECT(NULL, is_list(value_of(list)));
    return item_at("list", list->items, list->length, index);
}

API int PyList_SetItem(List *list, Py_ssize_t index, PyObject *stolen) {
    OWNED Value item = kept_from_c(stolen);
    EXPECT(-1, is_list(value_of(list)));
    return store_at("list", list->items, list->length, index, &item);
}

API int PyList_Append(PyObject *list, PyObject *item) {
    EXPECT(-1, is_list(value_of(list)) && item);
    List *fields = (List *)list;
    if (LIKELY(fields->length < fields->capacity)) {
        fields->items[fields->length++] = retain(kept_from_c(item));
        return 0;
    }
    return status_to_c(list_append(current_thread, value_of(list), kept_from_c(item)));
}

API int PyList_Insert(PyObject *list, Py_ssize_t index, PyObject *item) {
    EXPECT(-1, is_list(value_of(list)) && item);
    return status_to_c(list_insert(current_thread, value_of(list), index, kept_from_c(item)));
}

API PyObject *_PyList_Extend(PyObject *list, PyObject *iterable) {
    TRY_OR(NULL, list_extend(current_thread, value_of(list), from_c(iterable)));
    return &none_object;
}

API PyObject *PyList_GetSlice(PyObject *list, Py_ssize_t start, Py_ssize_t stop) {
    EXPECT(NULL, is_list(value_of(list)));
    return of_exposed_items(list_slice(current_thread, value_of(list), start, stop));
}

API int PyList_SetSlice(PyObject *list, Py_ssize_t start, Py_ssize_t stop, PyObject *items) {
    EXPECT(-1, is_list(value_of(list)));
    return status_to_c(list_set_slice(current_thread, value_of(list), start, stop, from_c(items)));
}

API int PyList_Sort(PyObject *list) {
    EXPECT(-1, list && is_list(value_of(list)));
    return status_to_c(list_sort(current_thread, value_of(list), VALUE_EMPTY, false));
}

API int PyList_Reverse(PyObject *list) {
    EXPECT(-1, list && is_list(value_of(list)));
    list_reverse(value_of(list));
    return 0;
}

API PyObject *PyList_AsTuple(PyObject *list) {
    EXPECT(NULL, list && is_list(value_of(list)));
    return of_exposed_items(list_to_tuple(current_thread, value_of(list)));
}

// Slices

API PyObject *PySlice_New(PyObject *start, PyObject *stop, PyObject *step) {
    return as_object(TRY_OR(NULL, slice_new(current_thread, kept_from_c(start), kept_from_c(stop), kept_from_c(step))));
}

API int PySlice_Unpack(PyObject *slice, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step) {
    SliceRange range;
    TRY_OR(-1, slice_unpack(current_thread, value_of(slice), &range));
    *start = range.start;
    *stop = range.stop;
    *step = range.step;
    return 0;
}

API Py_ssize_t PySlice_AdjustIndices(Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t step) {
    SliceRange range = {*start, *stop, step};
    slice_adjust(&range, length);
    *start = range.start;
    *stop = range.stop;
    return range.count;
}

API int PySlice_GetIndicesEx(PyObject *slice, Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step,
                             Py_ssize_t *count) {
    if (PySlice_Unpack(slice, start, stop, step) < 0) return -1;
    *count = PySlice_AdjustIndices(length, start, stop, *step);
    return 0;
}

// `origin` is what a negative part counts from.
static bool read_plain_part(Value part, ssize_t fallback, ssize_t origin, ssize_t *result) {
    *result = fallback;
    if (is_none(part)) return true;
    if (!is_int(part) || !int_fits_int64(part, result)) return false;
    if (*result < 0) *result += origin;
    return true;
}

// The oldest form, which clamps nothing and fails with no exception.
API int PySlice_GetIndices(Slice *slice, Py_ssize_t length, Py_ssize_t *start, Py_ssize_t *stop, Py_ssize_t *step) {
    bool is_read = read_plain_part(slice->step, 1, 0, step) &&
                   read_plain_part(slice->start, *step < 0 ? length - 1 : 0, length, start) &&
                   read_plain_part(slice->stop, *step < 0 ? -1 : length, length, stop);
    return is_read && *step != 0 && *start < length && *stop <= length ? 0 : -1;
}

// A converter for the format O&. None leaves `*result` as it is.
API int _PyEval_SliceIndex(PyObject *bound, Py_ssize_t *result) {
    return status_to_c(slice_convert_bound(current_thread, from_c(bound), result)) == 0;
}
