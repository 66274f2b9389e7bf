// memoryview: a window, of any shape and stride, on the memory that another object exports.
#pragma once
#include "object/buffer_view.h"
#include "object/type.h"

extern Type memoryview_type;

ALWAYS_INLINE bool is_memoryview(Value v) { return has_type(v, &memoryview_type); }

// memoryview(exporter), and the same with the buffer asked for by `flags`.
Value memoryview_from_object(Thread *t, Value exporter);
Value memoryview_from_object_with_flags(Thread *t, Value exporter, int flags);
// Of bytes that belong to no object, and that the caller keeps in place until the view is released.
Value memoryview_from_memory(Thread *t, void *memory, size_t size, bool is_writable);
// The same for memory of any shape.
Value memoryview_from_unowned(Thread *t, BufferView model);
// What the memoryview shows.
BufferView *memoryview_buffer(Value memoryview);
// memoryview.release().
Value memoryview_release(Thread *t, Value memoryview);

// For __buffer__ and __release_buffer__.

// memoryview(exporter), with the buffer supplied by `get_buffer` and not by the exporter's class.
Value memoryview_from_entry(Thread *t, Value exporter, Value (*get_buffer)(Thread *, Value, BufferView *, int),
                            int flags);
// Shows a view that is being released, without owning it. Nothing more may be exported from the result.
Value memoryview_from_dying_view(Thread *t, const BufferView *view);
bool memoryview_is_released(Value memoryview);
