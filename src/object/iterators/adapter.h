// For iterators that draw on other iterators: map, zip, and all of itertools.
#pragma once
#include "object/arity.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/list.h"

// Advances an iterator that another one wraps. Lists and tuples, the usual sources, are read with no call.
// Like any `next`, it may end by raising StopIteration, whose value a wrapper passes on.
ALWAYS_INLINE Value inner_next(Thread *t, Value inner) {
    const Type *type = as_object(inner)->type;
    if (type == &list_iterator_type || type == &tuple_iterator_type) {
        SequenceIterator *iterator = AS(SequenceIterator, inner);
        Value sequence = iterator->sequence;
        if (LIKELY(!is_empty(sequence) && iterator->index < sequence_length(sequence))) {
            return retain(
                (type == &list_iterator_type ? list_items(sequence) : tuple_items(sequence))[iterator->index++]);
        }
    }
    // Wrappers can be nested to any depth.
    TRY(stack_check(t, " while calling a Python object"));
    return type->table->next(t, inner);
}

// The same, with StopIteration absorbed.
ALWAYS_INLINE Value inner_next_or_end(Thread *t, Value inner) {
    Value item = inner_next(t, inner);
    return is_error(item) ? iter_absorb_stop(t) : item;
}

// Whether what a `next` gave is VALUE_EXHAUSTED or VALUE_ERROR.
ALWAYS_INLINE bool is_ending(Value v) { return UNLIKELY((v.bits & TAG_MASK) == TAG_SENTINEL); }

// The next item of `inner`; but if there is none, the enclosing function ends in the same way.
#define NEXT_OR_RETURN(t, inner)            \
    ({                                      \
        Value item_ = inner_next(t, inner); \
        if (is_ending(item_)) return item_; \
        item_;                              \
    })

// Room for the items of a tuple that is being gathered, where Python code cannot see that some are missing.
enum { ROW_INLINE_COUNT = 8 };
typedef struct {
    Value *items;
    Value inline_items[ROW_INLINE_COUNT];
} Row;

ALWAYS_INLINE void row_free(Row *row) {
    if (row->items && row->items != row->inline_items) memory_free(row->items);
}

#define ROW(t, name, count)                                                                                  \
    __attribute__((cleanup(row_free))) Row name;                                                             \
    name.items = (count) <= ROW_INLINE_COUNT ? name.inline_items : memory_allocate((count) * sizeof(Value)); \
    if (!name.items) return raise_memory_error(t)

// Keywords are refused, unless a subclass has an __init__ of its own to take them.
ALWAYS_INLINE Value refuse_keywords(Thread *t, Value type, const Type *base, const char *name, Value names) {
    if (!has_keywords(names)) return VALUE_NONE;
    bool has_own_initializer = as_type(type)->table->initialize != base->table->initialize;
    return has_own_initializer ? VALUE_NONE : raise_arity_error(t, name, 0, names, 0, 0);
}

// A tuple of an iterator for each of the iterables.
Value iterators_open(Thread *t, const Value *iterables, size_t count);

// The pair (type(self), arguments) for a __reduce__, or a triple with `state`. Consumes both, and passes on an error.
ALWAYS_INLINE Value reduction_of(Thread *t, Value self, Value arguments, Value state) {
    Value parts[] = {retain(value_of(type_of(self))), arguments, state};
    return tuple_from_owned(t, parts, is_empty(state) ? 2 : 3);
}

// A function and an iterator, which is how filter and several of itertools start.
typedef struct {
    Object header;
    Value function, iterator;
} Filter;

// Given (function, iterable).
Value filter_constructor(Thread *t, Value type, const Arg *args);
// The next item of which the function's truth is `wanted`.
Value filter_next_where(Thread *t, Value filter, bool wanted);

// Defines a subclassable iterator type. The rest of the arguments are entries of its table.
#define ADAPTER_TYPE(variable, type_name, structure, type_doc, ...)                            \
    static TypeTable variable##_table = {.iter = iter_self, __VA_ARGS__};                      \
    STATIC_TYPE(variable, .name = type_name, .basic_size = sizeof(structure), .doc = type_doc, \
                .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &variable##_table)
