// The list type: its operations and methods, over the storage in list.c.
#include "object/arity.h"
#include "object/collector.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/list.h"
#include "object/sequence.h"

// Making and destroying

static Value list_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return object_new(t, as_type(type), 0);
}

static Value list_initializer(Thread *t, Value self, const Arg *args) {
    list_clear(self);
    return list_extend(t, self, args[0].value);
}

static Value list_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "list", count, names, 0, 1));
    return count == 0 ? list_new(t) : list_from_iterable(t, values[0]);
}

static void list_traverse(Object *self, Visitor *visitor) {
    values_visit(visitor, ((List *)self)->items, ((List *)self)->length);
}

static void list_release_items(Object *self) { list_clear(value_of(self)); }

ALWAYS_INLINE void list_deallocate(List *list) {
    if (list->items) memory_free(list->items);
    object_deallocate(SPACE_COLLECTED, list);
}

static NOINLINE void list_dispose_with_items(List *list) {
    if (!destruction_enter(&list->header)) return;
    values_release(list->items, list->length);
    list_deallocate(list);
    destruction_leave();
}

// A list such as `[None] * n` may end in a long run of one object. All of that but its first is released at once.
static NOINLINE void release_last_run(List *list) {
    const Value *items = list->items;
    ssize_t length = list->length;
    Value last = items[length - 1];
    enum { STEP = 32 };
    while (length > STEP && memcmp(items + length - STEP - 1, items + length - STEP, STEP * sizeof(Value)) == 0) {
        length -= STEP;
    }
    while (length > 1 && same(items[length - 2], last)) length--;
    if (is_object(last)) {
        TALLY_REFERENCES(as_object(last), length - list->length);
        as_object(last)->count -= list->length - length;
    }
    list->length = length;
}

static void list_dispose(Object *self) {
    enum { LONG_LIST = 64 };
    List *list = (List *)self;
    if (UNLIKELY(list->length >= LONG_LIST)) release_last_run(list);
    list->length = values_release_shared(list->items, list->length);
    if (list->length > 0) {
        list_dispose_with_items(list);
    } else {
        list_deallocate(list);
    }
}

// Operations

static Value list_get_slice(Thread *t, Value self, Value slice) {
    SliceRange range;
    TRY(slice_unpack(t, slice, &range));
    slice_adjust(&range, list_length(self));
    List *list = TRY_ALLOCATE(t, list_allocate(range.count));
    values_copy_range(list->items, list_items(self), &range);
    return value_of(list);
}

static Value list_get_item(Thread *t, Value self, Value key) {
    if (is_slice(key)) return list_get_slice(t, self, key);
    ssize_t index = small_int_value(key);
    if (!is_small_int(key)) TRY(sequence_index_of_key(t, key, "list", &index));
    if (!index_normalize(&index, list_length(self))) {
        return raise_error(t, &index_error_type, "list index out of range");
    }
    return retain(list_items(self)[index]);
}

static Value list_assign_slice(Thread *t, Value self, Value slice, Value iterable) {
    SliceRange range;
    TRY(slice_unpack(t, slice, &range));
    if (range.step != 1) return list_set_extended_slice(t, self, range, iterable);
    slice_adjust(&range, list_length(self));
    return list_set_slice(t, self, range.start, range.stop, iterable);
}

static Value list_set_item(Thread *t, Value self, Value key, Value value) {
    if (is_slice(key)) return list_assign_slice(t, self, key, value);
    ssize_t index = small_int_value(key);
    if (!is_small_int(key)) TRY(sequence_index_of_key(t, key, "list", &index));
    if (!index_normalize(&index, list_length(self))) {
        return raise_error(t, &index_error_type, "list assignment index out of range");
    }
    if (is_empty(value)) {
        TRY_DISCARD(list_pop(t, self, index));
    } else {
        replace(&list_items(self)[index], TRY(list_admit(self, retain(value))));
    }
    return VALUE_NONE;
}

static Value list_concatenate_in_place(Thread *t, Value self, Value iterable) {
    TRY(list_extend(t, self, iterable));
    return retain(self);
}

static Value list_compare(Thread *t, Value self, Value other, CompareOp op) {
    return is_list(other) ? sequence_compare(t, self, other, op) : VALUE_NOT_IMPLEMENTED;
}

static Value list_repr(Thread *t, Value self) { return sequence_repr(t, self, "[]"); }
static Value list_iter(Thread *t, Value self) { return sequence_iterator_new(t, &list_iterator_type, self, 0); }

// Methods

static Value method_get_item(Thread *t, Value self, const Arg *args) { return list_get_item(t, self, args[0].value); }
static Value method_append(Thread *t, Value self, const Arg *args) { return list_append(t, self, args[0].value); }
static Value method_extend(Thread *t, Value self, const Arg *args) { return list_extend(t, self, args[0].value); }
static Value method_pop(Thread *t, Value self, const Arg *args) { return list_pop(t, self, args[0].index); }

static Value method_insert(Thread *t, Value self, const Arg *args) {
    return list_insert(t, self, args[0].index, args[1].value);
}

static Value method_copy(Thread *t, Value self, const Arg *args) {
    return list_from_values(t, list_items(self), list_length(self));
}

static Value method_clear(Thread *t, Value self, const Arg *args) {
    list_clear(self);
    return VALUE_NONE;
}

static Value method_index(Thread *t, Value self, const Arg *args) {
    Value index = TRY(sequence_find_within(t, self, args));
    return small_int_value(index) >= 0 ? index : raise_error(t, &value_error_type, "%R is not in list", args[0].value);
}

static Value method_remove(Thread *t, Value self, const Arg *args) {
    ssize_t index = small_int_value(TRY(sequence_find(t, self, args[0].value, 0, SEQUENCE_MAX_LENGTH)));
    if (index < 0) return raise_error(t, &value_error_type, "list.remove(x): x not in list");
    // The comparison that found the item may have shortened the list.
    if (index < list_length(self)) TRY_DISCARD(list_pop(t, self, index));
    return VALUE_NONE;
}

static Value method_reverse(Thread *t, Value self, const Arg *args) {
    list_reverse(self);
    return VALUE_NONE;
}

static Value method_sort(Thread *t, Value self, const Arg *args) {
    return list_sort(t, self, args[0].value, args[1].flag);
}

static Value method_reversed(Thread *t, Value self, const Arg *args) {
    return sequence_iterator_new(t, &list_reverse_iterator_type, self, list_length(self) - 1);
}

static Value method_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + MAX(as_list(self)->capacity, 0) * (ssize_t)sizeof(Value));
}

static const Method list_methods[] = {
    {"__getitem__($self, index, /)", method_get_item, "Return self[index]."},
    {"__reversed__($self, /)", method_reversed, "Return an iterator from the last item to the first."},
    {"__sizeof__($self, /)", method_sizeof, "Return the bytes that the list takes, not counting its items."},
    {"clear($self, /)", method_clear, "Remove every item."},
    {"copy($self, /)", method_copy, "Return a new list of the same items."},
    {"append($self, object, /)", method_append, "Add object at the end."},
    {"insert($self, index: index, object, /)", method_insert, "Put object before the item at index."},
    {"extend($self, iterable, /)", method_extend, "Add the items of iterable at the end."},
    {"pop($self, index: index = -1, /)", method_pop, "Remove the item at index and return it, or raise IndexError."},
    {"remove($self, value, /)", method_remove, "Remove the first item equal to value, or raise ValueError."},
    {"index($self, value, start: bound = 0, stop: bound = MAX, /)", method_index,
     "Return the position of the first item equal to value, or raise ValueError."},
    {"count($self, value, /)", sequence_count, "Return how many items equal value."},
    {"reverse($self, /)", method_reverse, "Reverse the items in place."},
    {"sort($self, /, *, key=None, reverse: bool = False)", method_sort,
     "Sort the items in place, keeping equal ones in their order.\n\n"
     "If key is given, it is called once on each item and its results are compared."},
    CLASS_GETITEM_METHOD,
    {0},
};

static TypeTable list_table = {
    .traverse = list_traverse,
    .clear = list_release_items,
    .destroy = list_release_items,
    .dispose = list_dispose,
    .create = list_create,
    .initializer = {"list(iterable=(), /)", list_initializer},
    .construct = list_construct,
    .methods = list_methods,
    .repr = list_repr,
    .compare = list_compare,
    .iter = list_iter,
    .concatenate = list_concatenate,
    .concatenate_in_place = list_concatenate_in_place,
    .repeat = list_repeat,
    .repeat_in_place = list_repeat_in_place,
    .length = sequence_get_length,
    .get_item = list_get_item,
    .set_item = list_set_item,
    .contains = sequence_contains,
};

STATIC_TYPE(list_type, .name = "list", .basic_size = sizeof(List),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_LIST_SUBCLASS | TYPE_SEQUENCE | TYPE_MATCHES_SELF,
            .doc = "A mutable sequence, starting with the items of the iterable if one is given.",
            .table = &list_table);
