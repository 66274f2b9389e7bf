#include "object/buffer_view.h"

#include "object/error.h"

Value buffer_view_acquire(Thread *t, Value object, BufferView *view, int flags) {
    view->owner = VALUE_EMPTY;
    if (!has_buffer(object)) {
        return raise_error(t, &type_error_type, "a bytes-like object is required, not '%T'", object);
    }
    return table_of(object)->get_buffer(t, object, view, flags);
}

void buffer_view_release(BufferView *view) {
    if (is_empty(view->owner)) return;
    const TypeTable *table = table_of(view->owner);
    if (table->release_buffer) table->release_buffer(view->owner, view);
    clear(&view->owner);
}

Value buffer_view_fill(Thread *t, BufferView *view, Value owner, void *data, ssize_t length, bool is_read_only,
                       int flags) {
    if (is_read_only && (flags & BUFFER_WRITABLE)) return raise_error(t, &buffer_error_type, "Object is not writable.");
    *view = (BufferView){
        .data = data,
        .owner = retain(owner),
        .length = length,
        .item_size = 1,
        .is_read_only = is_read_only,
        .dimension_count = 1,
        .format = flags & BUFFER_FORMAT ? "B" : NULL,
        .shape = flags & BUFFER_SHAPE ? &view->length : NULL,
        .strides = (flags & BUFFER_STRIDES) == BUFFER_STRIDES ? &view->item_size : NULL,
    };
    return VALUE_NONE;
}

// Whether the items lie side by side when the last index (or else the first) varies fastest.
static bool is_packed(const BufferView *view, bool last_is_fastest) {
    ssize_t expected = view->item_size;
    for (int i = 0; i < view->dimension_count; i++) {
        int dimension = last_is_fastest ? view->dimension_count - 1 - i : i;
        if (view->shape[dimension] > 1 && view->strides[dimension] != expected) return false;
        expected *= view->shape[dimension];
    }
    return true;
}

static bool is_one_row(const BufferView *view) {
    if (view->dimension_count <= 1) return true;
    int long_dimensions = 0;
    for (int i = 0; i < view->dimension_count; i++) long_dimensions += view->shape[i] > 1;
    return long_dimensions <= 1;
}

bool buffer_view_is_contiguous(const BufferView *view, char order) {
    if (view->suboffsets) return false;
    if (view->length == 0) return true;
    if (!view->strides) return order != 'F' || is_one_row(view);
    return (order != 'F' && is_packed(view, true)) || (order != 'C' && is_packed(view, false));
}

// Returns the end of what it wrote.
static char *copy_dimension(const BufferView *view, int dimension, const char *source, char *destination) {
    if (dimension == view->dimension_count) return mempcpy(destination, source, view->item_size);
    for (ssize_t i = 0; i < view->shape[dimension]; i++) {
        const char *item = source + i * view->strides[dimension];
        if (view->suboffsets && view->suboffsets[dimension] >= 0) {
            item = *(const char *const *)item + view->suboffsets[dimension];
        }
        destination = copy_dimension(view, dimension + 1, item, destination);
    }
    return destination;
}

void buffer_view_copy_out(const BufferView *view, void *destination) {
    if (view->length == 0) return;
    if (buffer_view_is_contiguous(view, 'C')) {
        memmove(destination, view->data, view->length);
    } else {
        copy_dimension(view, 0, view->data, destination);
    }
}
