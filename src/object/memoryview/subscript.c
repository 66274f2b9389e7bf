// Indexing, slicing and iterating over a memoryview. An index's __index__ may release the view, so that is checked
// after every conversion.
#include "object/int.h"
#include "object/list.h"
#include "object/memoryview/view.h"
#include "object/slice.h"
#include "object/tuple.h"

static Value refuse(Thread *t, Type *type, const char *message) { return raise_error(t, type, "%s", message); }

// Finds the item that one index for each dimension picks.
ALWAYS_INLINE Value locate(Thread *t, Value self, const Value *indices, ssize_t count, char **place) {
    const BufferView *view = &as_memoryview(self)->view;
    *place = view->data;
    if (count < view->dimension_count) return refuse(t, &not_implemented_error_type, "sub-views are not implemented");
    if (count > view->dimension_count) {
        return raise_error(t, &type_error_type, "cannot index %d-dimension view with %zd-element tuple",
                           view->dimension_count, count);
    }
    for (int dimension = 0; dimension < count; dimension++) {
        ssize_t index;
        TRY(index_to_size(t, indices[dimension], &index_error_type, &index));
        TRY(view_check(t, self));
        if (!index_normalize(&index, view->shape[dimension])) {
            return raise_error(t, &index_error_type, "index out of bounds on dimension %d", dimension + 1);
        }
        *place = view_step(view, dimension, *place, index);
    }
    return VALUE_NONE;
}

static bool is_tuple_of(Value key, bool (*test)(Value)) {
    if (!is_tuple(key)) return false;
    for (ssize_t i = 0; i < tuple_length(key); i++) {
        if (!test(tuple_items(key)[i])) return false;
    }
    return true;
}

static bool is_index(Value v) { return has_index(v); }
static bool is_any_slice(Value v) { return is_slice(v); }

// For any key but a slice that the view can take. `several_slices` is the complaint about those.
static Value locate_key(Thread *t, Value self, Value key, const char *several_slices, char **place) {
    const BufferView *view = &as_memoryview(self)->view;
    *place = view->data;
    if (view->dimension_count == 0) {
        bool is_whole = same(key, VALUE_ELLIPSIS) || (is_tuple(key) && tuple_length(key) == 0);
        return is_whole ? VALUE_NONE : refuse(t, &type_error_type, "invalid indexing of 0-dim memory");
    }
    if (has_index(key)) return locate(t, self, &key, 1, place);
    if (is_tuple_of(key, is_index)) return locate(t, self, tuple_items(key), tuple_length(key), place);
    if (is_slice(key) || is_tuple_of(key, is_any_slice)) return refuse(t, &not_implemented_error_type, several_slices);
    return refuse(t, &type_error_type, "memoryview: invalid slice key");
}

// Narrows the first dimension of a view whose shape and strides are its own.
static Value apply_slice(Thread *t, BufferView *view, Value slice) {
    SliceRange range;
    TRY(slice_resolve(t, slice, view->shape[0], &range));
    view->data = (char *)view->data + view->strides[0] * range.start;
    view->shape[0] = range.count;
    view->strides[0] = (ssize_t)((size_t)view->strides[0] * range.step);
    return VALUE_NONE;
}

Value view_get_item(Thread *t, Value self, Value key) {
    TRY(view_check(t, self));
    const BufferView *view = &as_memoryview(self)->view;
    if (view->dimension_count == 0 && same(key, VALUE_ELLIPSIS)) return retain(self);
    if (view->dimension_count > 0 && is_slice(key)) {
        OWNED Value part = TRY(view_derive(t, self, view));
        TRY(apply_slice(t, memoryview_buffer(part), key));
        view_update_layout(as_memoryview(part));
        return take(&part);
    }
    if (view->dimension_count > 1 && has_index(key)) {
        return refuse(t, &not_implemented_error_type, "multi-dimensional sub-views are not implemented");
    }
    char *place;
    TRY(locate_key(t, self, key, "multi-dimensional slicing is not implemented", &place));
    return item_load(t, view->format, place);
}

static bool have_one_structure(const BufferView *row, const BufferView *source) {
    if (source->dimension_count != 1 || source->item_size != row->item_size) return false;
    return item_letter(source->format ? source->format : "B") == item_letter(row->format) &&
           source->length == row->shape[0] * row->item_size;
}

static Value assign_slice(Thread *t, Value self, Value slice, Value value) {
    SCOPED_VIEW BufferView source = {0};
    TRY(buffer_view_acquire(t, value, &source, BUFFER_FULL_READ_ONLY));
    TRY(view_check(t, self));
    BufferView row = as_memoryview(self)->view;
    row.shape = &(ssize_t){row.shape[0]};
    row.strides = &(ssize_t){row.strides[0]};
    TRY(apply_slice(t, &row, slice));
    TRY(view_check(t, self));
    if (!have_one_structure(&row, &source)) {
        return refuse(t, &value_error_type, "memoryview assignment: lvalue and rvalue have different structures");
    }
    if (!row.suboffsets && row.strides[0] == row.item_size && buffer_view_is_contiguous(&source, 'C')) {
        buffer_view_copy_out(&source, row.data);
        return VALUE_NONE;
    }
    // The two may overlap.
    char *copy = TRY_ALLOCATE(t, memory_allocate(source.length + 1));
    buffer_view_copy_out(&source, copy);
    for (ssize_t i = 0; i < row.shape[0]; i++) {
        memcpy(view_step(&row, 0, row.data, i), copy + i * row.item_size, row.item_size);
    }
    memory_free(copy);
    return VALUE_NONE;
}

Value view_set_item(Thread *t, Value self, Value key, Value value) {
    TRY(view_check(t, self));
    const BufferView *view = &as_memoryview(self)->view;
    TRY(item_check_format(t, view->format));
    if (view->is_read_only) return refuse(t, &type_error_type, "cannot modify read-only memory");
    if (is_empty(value)) return refuse(t, &type_error_type, "cannot delete memory");
    if (view->dimension_count == 1 && is_slice(key)) return assign_slice(t, self, key, value);
    char *place;
    TRY(locate_key(t, self, key, "memoryview slice assignments are currently restricted to ndim = 1", &place));
    return item_store(t, self, place, value);
}

static Value iterator_next(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_empty(iterator->sequence)) return VALUE_EXHAUSTED;
    const BufferView *view = &as_memoryview(iterator->sequence)->view;
    if (iterator->index == view->shape[0]) {
        clear(&iterator->sequence);
        return VALUE_EXHAUSTED;
    }
    TRY(view_check(t, iterator->sequence));
    return item_load(t, view->format, view_step(view, 0, view->data, iterator->index++));
}

// Bytes are taken a stretch at a time, and anything else singly.
static Value iterator_pour(Thread *t, Value self, Value list) {
    enum { STRETCH = 256 };
    SequenceIterator *iterator = AS(SequenceIterator, self);
    for (Value item; !is_exhausted(item = TRY(iterator_next(t, self)));) {
        const BufferView *view = &as_memoryview(iterator->sequence)->view;
        Value bytes[STRETCH];
        ssize_t count = item_letter(view->format) == 'B' ? MIN(view->shape[0] - iterator->index, STRETCH) : 0;
        for (ssize_t i = 0; i < count; i++) {
            bytes[i] = small_int((uint8_t)*view_step(view, 0, view->data, iterator->index + i));
        }
        iterator->index += count;
        TRY(list_append_owned(t, list, item));
        if (count > 0) TRY(list_append_values(t, list, bytes, count));
    }
    return VALUE_NONE;
}

static TypeTable iterator_table = {
    .fields = FIELDS(SequenceIterator, sequence, sequence),
    .iter = iter_self,
    .next = iterator_next,
    .pour = iterator_pour,
};
STATIC_TYPE(memory_iterator_type, .name = "memory_iterator", .basic_size = sizeof(SequenceIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

Value view_iter(Thread *t, Value self) {
    TRY(view_check(t, self));
    const BufferView *view = &as_memoryview(self)->view;
    if (view->dimension_count == 0) return refuse(t, &type_error_type, "invalid indexing of 0-dim memory");
    if (view->dimension_count > 1) {
        return refuse(t, &not_implemented_error_type, "multi-dimensional sub-views are not implemented");
    }
    TRY(item_check_format(t, view->format));
    return value_of(TRY_ALLOCATE(t, sequence_iterator_allocate(&memory_iterator_type, self)));
}
