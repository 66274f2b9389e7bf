// The buffer protocol: borrowing the memory of an object, which may not move it until the view is released.
#pragma once
#include "object/type.h"

struct BufferView {
    void *data;
    Value owner;     // Owned; VALUE_EMPTY once released, or if nothing was acquired.
    ssize_t length;  // In bytes.
    ssize_t item_size;
    int is_read_only;
    int dimension_count;
    const char *format;  // In the struct module's notation; NULL stands for "B".
    ssize_t *shape, *strides, *suboffsets;
    void *internal;  // The exporter's own.
};
PUBLIC_OFFSET(BufferView, format, 40);
PUBLIC_SIZE(BufferView, 80);

// What the consumer can cope with. The values are those of inspect.BufferFlags.
enum {
    BUFFER_SIMPLE = 0,
    BUFFER_WRITABLE = 0x1,
    BUFFER_FORMAT = 0x4,
    BUFFER_SHAPE = 0x8,
    BUFFER_STRIDES = 0x10 | BUFFER_SHAPE,
    BUFFER_C_CONTIGUOUS = 0x20 | BUFFER_STRIDES,
    BUFFER_F_CONTIGUOUS = 0x40 | BUFFER_STRIDES,
    BUFFER_ANY_CONTIGUOUS = 0x80 | BUFFER_STRIDES,
    BUFFER_INDIRECT = 0x100 | BUFFER_STRIDES,
    BUFFER_FULL_READ_ONLY = BUFFER_INDIRECT | BUFFER_FORMAT,
    BUFFER_FULL = BUFFER_FULL_READ_ONLY | BUFFER_WRITABLE,
};
enum { BUFFER_MAX_DIMENSIONS = 64 };

ALWAYS_INLINE bool has_buffer(Value v) { return table_of(v)->get_buffer != NULL; }

// Raises "a bytes-like object is required, not 'int'" for an object with no buffer. A view may point into
// itself, so it must not be copied.
Value buffer_view_acquire(Thread *t, Value object, BufferView *view, int flags);
// Does nothing to a view that is zeroed or already released.
void buffer_view_release(BufferView *view);
// `SCOPED_VIEW BufferView view = {0};` is released when its scope ends.
#define SCOPED_VIEW __attribute__((cleanup(buffer_view_release)))

// The `get_buffer` of a plain run of bytes. It retains `owner`, which may be VALUE_EMPTY.
Value buffer_view_fill(Thread *t, BufferView *view, Value owner, void *data, ssize_t length, bool is_read_only,
                       int flags);
// `order` is 'C', 'F', or 'A' for either.
bool buffer_view_is_contiguous(const BufferView *view, char order);
// Copies all `view->length` bytes to `destination` in C order, whatever the view's strides.
void buffer_view_copy_out(const BufferView *view, void *destination);
