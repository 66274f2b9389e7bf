// Lists. `items` comes from memory_allocate, or is NULL while `capacity` is zero. Any Python code may
// resize a list, so its length and items must be read afresh after each call that can run some.
#pragma once
#include "object/slice.h"
#include "object/tuple.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    ssize_t length;
    Value *items;
    ssize_t capacity;
} List;
PUBLIC_OFFSET(List, length, 16);
PUBLIC_OFFSET(List, items, 24);
PUBLIC_SIZE(List, 40);

extern Type list_type, list_iterator_type;

ALWAYS_INLINE bool is_list(Value v) { return has_type_flag(v, TYPE_LIST_SUBCLASS); }
ALWAYS_INLINE bool is_exact_list(Value v) { return has_type(v, &list_type); }
ALWAYS_INLINE List *as_list(Value v) { return AS(List, v); }
ALWAYS_INLINE ssize_t list_length(Value v) { return as_list(v)->length; }
ALWAYS_INLINE Value *list_items(Value v) { return as_list(v)->items; }

// For a value that is a list or a tuple, such as sequence_from_iterable gives.
ALWAYS_INLINE ssize_t sequence_length(Value v) { return as_tuple(v)->length; }
ALWAYS_INLINE Value *sequence_items(Value v) { return is_list(v) ? list_items(v) : tuple_items(v); }
// An exact list or tuple itself, or else a new list. `complaint`, unless NULL, words the TypeError for a non-iterable.
Value sequence_from_iterable(Thread *t, Value iterable, const char *complaint);

// A list whose `length` items are uninitialised, or NULL with nothing raised. `length` must be reasonable.
ALWAYS_INLINE List *list_allocate(size_t length) {
    Value *items = NULL;
    if (length > 0) {
        items = memory_allocate(length * sizeof(Value));
        if (UNLIKELY(!items)) return NULL;
    }
    List *list = object_allocate(SPACE_COLLECTED, &list_type, sizeof(List));
    if (UNLIKELY(!list)) {
        memory_free(items);
        return NULL;
    }
    list->length = list->capacity = (ssize_t)length;
    list->items = items;
    return list;
}

Value list_new(Thread *t);
// A list whose items are empty, for the caller to fill before any Python code can see it.
Value list_with_length(Thread *t, size_t length);
Value list_from_values(Thread *t, const Value *values, size_t count);
// list(iterable).
Value list_from_iterable(Thread *t, Value iterable);
Value list_to_tuple(Thread *t, Value list);

// Makes room for one more item. False, with nothing raised, if memory ran out.
bool list_make_room(List *list);
// Also for any list that is exposed.
Value list_grow_and_append(Thread *t, List *list, Value owned);

// Consumes `owned`, even if it fails.
ALWAYS_INLINE Value list_append_owned(Thread *t, Value self, Value owned) {
    List *list = as_list(self);
    if (UNLIKELY(list->length >= list->capacity) || is_exposed(list)) return list_grow_and_append(t, list, owned);
    list->items[list->length++] = owned;
    return VALUE_NONE;
}

ALWAYS_INLINE Value list_append(Thread *t, Value list, Value item) { return list_append_owned(t, list, retain(item)); }

// What may be written directly into `list` in place of `owned`, which it consumes. It runs no Python code.
ALWAYS_INLINE Value list_admit(Value list, Value owned) {
    return is_exposed(as_object(list)) ? expose_stored(owned) : owned;
}

// The values must not lie within the list.
Value list_append_values(Thread *t, Value list, const Value *values, size_t count);
Value list_extend(Thread *t, Value list, Value iterable);
// As list.insert and list.pop, negative indices included.
Value list_insert(Thread *t, Value list, ssize_t index, Value item);
Value list_pop(Thread *t, Value list, ssize_t index);
// In these two the bounds are clamped to the list; negative ones do not count from the end.
Value list_slice(Thread *t, Value list, ssize_t start, ssize_t stop);
// Deletes the slice if `iterable` is VALUE_EMPTY.
Value list_set_slice(Thread *t, Value list, ssize_t start, ssize_t stop, Value iterable);
// The same for a range that has been unpacked but not yet adjusted, and whose step is not one.
Value list_set_extended_slice(Thread *t, Value list, SliceRange range, Value iterable);
Value list_repeat(Thread *t, Value list, ssize_t times);
Value list_repeat_in_place(Thread *t, Value list, ssize_t times);
Value list_concatenate(Thread *t, Value left, Value right);
void list_clear(Value list);
void list_reverse(Value list);
// `key` may be None or VALUE_EMPTY.
Value list_sort(Thread *t, Value list, Value key, bool reverse);
