// The inside of a memoryview. An exporter is asked for its buffer once; that goes into a SharedBuffer, which every view
// made from the first (by slicing, casting or copying) shares, and which gives it back when the last is released.
#pragma once
#include "object/error.h"
#include "object/memoryview.h"

typedef struct {
    Object header;
    int is_released;
    ssize_t view_count;
    BufferView master;
} SharedBuffer;

enum {
    VIEW_RELEASED = 0x1,
    VIEW_C_CONTIGUOUS = 0x2,
    VIEW_F_CONTIGUOUS = 0x4,
    VIEW_SCALAR = 0x8,
    VIEW_INDIRECT = 0x10,
    VIEW_RESTRICTED = 0x20,  // Nothing may be made from it that could outlive it.
};

typedef struct {
    Object header;
    ssize_t public_size;
    Value shared;
    Hash hash;
    int flags;
    ssize_t exports;
    BufferView view;  // Always has a format and, unless it is a scalar, a shape and strides. Its owner is borrowed.
    void *public_weak_list;
    ssize_t extents[];  // The shape, the strides and the suboffsets.
} MemoryView;
PUBLIC_OFFSET(MemoryView, view, 56);
PUBLIC_OFFSET(MemoryView, extents, 144);

ALWAYS_INLINE MemoryView *as_memoryview(Value v) { return AS(MemoryView, v); }

// Raises ValueError if the memoryview has been released, which any Python code may bring about.
ALWAYS_INLINE Value view_check(Thread *t, Value self) {
    if (LIKELY(!(as_memoryview(self)->flags & VIEW_RELEASED) &&
               !AS(SharedBuffer, as_memoryview(self)->shared)->is_released)) {
        return VALUE_NONE;
    }
    raise_error(t, &value_error_type, "operation forbidden on released memoryview object");
    return VALUE_ERROR;
}

// Another view of the same buffer, showing what `model` does.
Value view_derive(Thread *t, Value self, const BufferView *model);
// To be called when a new view's shape or strides have been changed.
void view_update_layout(MemoryView *memory);

// Where the item or the row at `index` of `dimension` starts, given where that dimension does.
ALWAYS_INLINE char *view_step(const BufferView *view, int dimension, const char *start, ssize_t index) {
    char *place = (char *)start + index * view->strides[dimension];
    bool is_indirect = UNLIKELY(view->suboffsets) && view->suboffsets[dimension] >= 0;
    return is_indirect ? *(char **)place + view->suboffsets[dimension] : place;
}

// Items (items.c). Only the native formats of one letter are understood.

// The letter of such a format, or zero.
char item_letter(const char *format);
// The size of an item, or zero if the letter is not one of them.
size_t item_size(char letter);
ALWAYS_INLINE bool item_is_byte(char letter) { return letter == 'B' || letter == 'b' || letter == 'c'; }
Value item_load(Thread *t, const char *format, const char *place);
// Converting `value` can run Python code, so `self` is checked again before the store.
Value item_store(Thread *t, Value self, char *place, Value value);
// Raises NotImplementedError for a format of more than one letter.
Value item_check_format(Thread *t, const char *format);

// Entries of the type's table (subscript.c, compare.c).
Value view_get_item(Thread *t, Value self, Value key);
Value view_set_item(Thread *t, Value self, Value key, Value value);
Value view_iter(Thread *t, Value self);
Value view_compare(Thread *t, Value self, Value other, CompareOp op);

// Its life (lifetime.c).
void view_traverse(Object *self, Visitor *visitor);
void view_destroy(Object *self);
Value view_get_buffer(Thread *t, Value self, BufferView *view, int flags);
void view_release_buffer(Value self, BufferView *view);
