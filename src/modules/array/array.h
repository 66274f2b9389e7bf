// array.array: a list of numbers of one C type, stored without boxes.
//
// Converting a value can run Python code that resizes the array, so a value is converted into an Item
// first, and only then is its index checked and the item stored.
#pragma once
#include "object/buffer_view.h"

typedef enum ItemForm { FORM_SIGNED, FORM_UNSIGNED, FORM_FLOAT, FORM_CHARACTER } ItemForm;

// Cython's code reads an array's fields, and the code and size of its type.
typedef struct ItemType {
    char code[4];
    unsigned size;
    ItemForm form;
    const char *name;  // As an OverflowError has it.
} ItemType;
PUBLIC_OFFSET(ItemType, size, 4);

typedef struct Array {
    Object header;
    ssize_t length;
    char *items;  // NULL while the capacity is zero.
    ssize_t capacity;
    const ItemType *type;
    void *public_weak_list;
    ssize_t export_count;
} Array;
PUBLIC_OFFSET(Array, type, 40);
PUBLIC_SIZE(Array, 64);

// One item's bytes, at the start.
typedef struct Item {
    _Alignas(uint64_t) char bytes[sizeof(uint64_t)];
} Item;

extern Type array_type, array_iterator_type;

ALWAYS_INLINE bool is_array(Value v) { return is_instance_of(v, &array_type); }
ALWAYS_INLINE Array *as_array(Value v) { return AS(Array, v); }
ALWAYS_INLINE char *array_item_at(const Array *array, ssize_t index) {
    return array->items + index * array->type->size;
}
ALWAYS_INLINE size_t array_byte_count(const Array *array) { return (size_t)array->length * array->type->size; }

// items.c

// NULL, with ValueError raised, for an unknown code.
const ItemType *item_type_find(Thread *t, uint32_t code);
Value array_item_load(Thread *t, const ItemType *type, const void *at, bool is_little_endian);
Value item_convert(Thread *t, const ItemType *type, Value value, Item *item);
// The index must be in range.
Value array_item(Thread *t, const Array *array, ssize_t index);

// sequence.c

// Of uninitialised items.
Value array_new(Thread *t, Type *class, const ItemType *type, ssize_t length);
// Replaces the items from `start` to `stop` by `count` uninitialised ones. Refuses to resize an exported array.
Value array_splice(Thread *t, Array *array, ssize_t start, ssize_t stop, ssize_t count);
// Appends `count` items from memory that is not the array's own.
Value array_append_items(Thread *t, Array *array, const void *items, ssize_t count);
// As list.insert does.
Value array_insert(Thread *t, Array *array, ssize_t index, Value value);
Value array_extend(Thread *t, Array *array, Value iterable);
// The index of the first item in the range that equals `value`, as an int; or None.
Value array_find(Thread *t, const Array *array, Value value, ssize_t start, ssize_t stop);
Value array_to_list(Thread *t, const Array *array);
Value array_to_str(Thread *t, const Array *array);

// methods.c

extern const Method array_methods[];
NativeFunction array_reconstruct;
Value array_append_bytes(Thread *t, Array *array, Value source);
Value array_append_str(Thread *t, Array *array, Value text);
