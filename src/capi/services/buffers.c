// The buffer protocol as its consumers see it, memoryview and PickleBuffer.
#include "capi/services/services.h"
#include "modules/pickle/shared.h"
#include "object/memoryview/view.h"

API int PyObject_CheckBuffer(PyObject *object) { return has_buffer(value_of(object)); }

API int PyObject_GetBuffer(PyObject *object, Py_buffer *view, int flags) {
    return status_to_c(buffer_view_acquire(current_thread, value_of(object), view, flags));
}

API void PyBuffer_Release(Py_buffer *view) { buffer_view_release(view); }

API int PyBuffer_FillInfo(Py_buffer *view, PyObject *owner, void *data, Py_ssize_t length, int is_read_only,
                          int flags) {
    Thread *t = current_thread;
    if (!view) {
        return status_to_c(raise_error(t, &buffer_error_type, "PyBuffer_FillInfo: view==NULL argument is obsolete"));
    }
    return status_to_c(buffer_view_fill(t, view, value_of(owner), data, length, is_read_only, flags));
}

API Py_ssize_t PyBuffer_SizeFromFormat(const char *format) {
    Thread *t = current_thread;
    OWNED Value calculate = TRY_OR(-1, import_attribute(t, "struct", NAME(calcsize)));
    OWNED Value text = TRY_OR(-1, str_from_c(t, format));
    OWNED Value size = TRY_OR(-1, CALL(t, calculate, text));
    ssize_t result = 0;
    TRY_OR(-1, int_to_size(t, size, &result));
    return result;
}

// Layouts. An order is 'C', 'F', or 'A' for either.

API int PyBuffer_IsContiguous(const Py_buffer *view, char order) {
    return (order == 'C' || order == 'F' || order == 'A') && buffer_view_is_contiguous(view, order);
}

API void PyBuffer_FillContiguousStrides(int count, Py_ssize_t *shape, Py_ssize_t *strides, int item_size, char order) {
    Py_ssize_t stride = item_size;
    for (int i = 0; i < count; i++) {
        int dimension = order == 'F' ? i : count - 1 - i;
        strides[dimension] = stride;
        stride *= shape[dimension];
    }
}

API void *PyBuffer_GetPointer(const Py_buffer *view, const Py_ssize_t *indices) {
    char *place = view->data;
    for (int i = 0; i < view->dimension_count; i++) place = view_step(view, i, place, indices[i]);
    return place;
}

typedef enum { COPY_OUT, COPY_IN } Direction;

// Copies between the items of a view, taken in `order`, and `length` bytes that lie side by side.
static void copy_items(const Py_buffer *given, char *packed, Py_ssize_t length, char order, Direction direction) {
    if (buffer_view_is_contiguous(given, order)) {
        memmove(direction == COPY_OUT ? packed : given->data, direction == COPY_OUT ? given->data : packed, length);
        return;
    }
    Py_buffer view = *given;
    int count = view.dimension_count;
    Py_ssize_t indices[BUFFER_MAX_DIMENSIONS] = {0}, strides[BUFFER_MAX_DIMENSIONS];
    if (!view.strides) PyBuffer_FillContiguousStrides(count, view.shape, view.strides = strides, view.item_size, 'C');
    for (const char *end = packed + length; packed + view.item_size <= end; packed += view.item_size) {
        char *item = PyBuffer_GetPointer(&view, indices);
        memcpy(direction == COPY_OUT ? packed : item, direction == COPY_OUT ? item : packed, view.item_size);
        for (int i = 0; i < count; i++) {
            int dimension = order == 'F' ? i : count - 1 - i;
            if (++indices[dimension] < view.shape[dimension]) break;
            indices[dimension] = 0;
        }
    }
}

API int PyBuffer_ToContiguous(void *destination, const Py_buffer *view, Py_ssize_t length, char order) {
    if (length != view->length) {
        return status_to_c(raise_error(current_thread, &value_error_type, "PyBuffer_ToContiguous: len != view->len"));
    }
    copy_items(view, destination, length, order, COPY_OUT);
    return 0;
}

API int PyBuffer_FromContiguous(const Py_buffer *view, const void *source, Py_ssize_t length, char order) {
    copy_items(view, (char *)source, MIN(length, view->length), order, COPY_IN);
    return 0;
}

static Value copy_data(Thread *t, Value destination, Value source) {
    if (!has_buffer(destination) || !has_buffer(source)) {
        return raise_error(t, &type_error_type, "both destination and source must be bytes-like objects");
    }
    SCOPED_VIEW BufferView to = {0}, from = {0};
    TRY(buffer_view_acquire(t, destination, &to, BUFFER_FULL));
    TRY(buffer_view_acquire(t, source, &from, BUFFER_FULL_READ_ONLY));
    if (to.length < from.length) {
        return raise_error(t, &buffer_error_type, "destination is too small to receive data from source");
    }
    OWNED Value packed = TRY(bytes_new(t, from.length));
    buffer_view_copy_out(&from, bytes_data(packed));
    copy_items(&to, bytes_data(packed), from.length, 'C', COPY_IN);
    return VALUE_NONE;
}

API int PyObject_CopyData(PyObject *destination, PyObject *source) {
    return status_to_c(copy_data(current_thread, from_c(destination), from_c(source)));
}

// The old protocol, which trusts that the memory stays where it is.

static Value peek(Thread *t, PyObject *object, void **data, Py_ssize_t *length, int flags) {
    if (!object || !data || !length) return raise_null_argument(t);
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, value_of(object), &view, flags));
    *data = view.data;
    *length = view.length;
    return VALUE_NONE;
}

API int PyObject_AsReadBuffer(PyObject *object, void **data, Py_ssize_t *length) {
    return status_to_c(peek(current_thread, object, data, length, BUFFER_SIMPLE));
}

API int PyObject_AsCharBuffer(PyObject *object, void **data, Py_ssize_t *length) {
    return PyObject_AsReadBuffer(object, data, length);
}

API int PyObject_AsWriteBuffer(PyObject *object, void **data, Py_ssize_t *length) {
    if (!is_error(peek(current_thread, object, data, length, BUFFER_WRITABLE))) return 0;
    return status_to_c(raise_error(current_thread, &type_error_type, "expected a writable bytes-like object"));
}

API int PyObject_CheckReadBuffer(PyObject *object) {
    if (!is_error(peek(current_thread, object, &(void *){0}, &(Py_ssize_t){0}, BUFFER_SIMPLE))) return 1;
    error_clear(current_thread);
    return 0;
}

// memoryview

enum { ACCESS_WRITE = 0x200 };

API PyObject *PyMemoryView_FromObject(PyObject *object) {
    return to_c(memoryview_from_object(current_thread, value_of(object)));
}

API PyObject *PyMemoryView_FromMemory(char *memory, Py_ssize_t size, int access) {
    return to_c(memoryview_from_memory(current_thread, memory, size, access == ACCESS_WRITE));
}

API PyObject *PyMemoryView_FromBuffer(const Py_buffer *view) {
    Thread *t = current_thread;
    if (view->data) return to_c(memoryview_from_unowned(t, *view));
    return to_c(raise_error(t, &value_error_type, "PyMemoryView_FromBuffer(): info->buf must not be NULL"));
}

// The copy of the format lies behind the items, so that it lasts as long as they do.
static Value contiguous_copy(Thread *t, const BufferView *source, char order) {
    OWNED Value bytes = TRY(bytes_new(t, source->length + strlen(source->format) + 1));
    copy_items(source, bytes_data(bytes), source->length, order, COPY_OUT);
    OWNED Value whole = TRY(memoryview_from_object(t, bytes));
    Py_ssize_t strides[BUFFER_MAX_DIMENSIONS];
    PyBuffer_FillContiguousStrides(source->dimension_count, source->shape, strides, source->item_size, order);
    BufferView model = *memoryview_buffer(whole);
    model.format = strcpy(bytes_data(bytes) + source->length, source->format);
    model.item_size = source->item_size;
    model.dimension_count = source->dimension_count;
    model.shape = source->shape;
    model.strides = strides;
    return view_derive(t, whole, &model);
}

static Value contiguous_view(Thread *t, Value object, bool is_for_writing, char order) {
    OWNED Value memory = TRY(memoryview_from_object(t, object));
    const BufferView *view = memoryview_buffer(memory);
    if (is_for_writing && view->is_read_only) {
        return raise_error(t, &buffer_error_type, "underlying buffer is not writable");
    }
    if (buffer_view_is_contiguous(view, order)) return take(&memory);
    if (!is_for_writing) return contiguous_copy(t, view, order);
    return raise_error(t, &buffer_error_type, "writable contiguous buffer requested for a non-contiguous object.");
}

API PyObject *PyMemoryView_GetContiguous(PyObject *object, int access, char order) {
    return to_c(contiguous_view(current_thread, value_of(object), access == ACCESS_WRITE, order));
}

// PickleBuffer

static Value expect_pickle_buffer(PyObject *object) {
    if (object->type == &pickle_buffer_type) return value_of(object);
    return raise_error(current_thread, &type_error_type, "expected PickleBuffer, %T found", value_of(object));
}

API PyObject *PyPickleBuffer_FromObject(PyObject *object) {
    return to_c(CALL(current_thread, value_of(&pickle_buffer_type), from_c(object)));
}

API const Py_buffer *PyPickleBuffer_GetBuffer(PyObject *object) {
    const BufferView *view = pickle_buffer_view(current_thread, TRY_OR(NULL, expect_pickle_buffer(object)));
    if (!view) failure_to_c();
    return view;
}

API int PyPickleBuffer_Release(PyObject *object) {
    return status_to_c(CALL_METHOD(current_thread, TRY_OR(-1, expect_pickle_buffer(object)), NAME(release)));
}
