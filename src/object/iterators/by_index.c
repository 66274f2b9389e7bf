// The iterators for objects that have none of their own: a sequence is asked for its items by index, forwards
// or in reverse, and a callable is called until it returns a sentinel.
#include "object/attribute.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/sequence.h"
#include "object/upcalls.h"

// Any sequence, in either direction

static Value item_at(Thread *t, Value sequence, ssize_t position) {
    Value item = has_type_flag(sequence, TYPE_FOREIGN_LAYOUT) ? foreign_item_at(t, sequence, position) : VALUE_EMPTY;
    if (!is_empty(item)) return item;
    OWNED Value index = TRY(int_from(t, position));
    return item_get(t, sequence, index);
}

static Value next_by_index(Thread *t, SequenceIterator *iterator, ssize_t step) {
    OWNED Value sequence = retain(iterator->sequence);
    Value item = item_at(t, sequence, iterator->index);
    if (!is_error(item)) {
        // Fetching the item may have moved the iterator to either end.
        if (iterator->index >= 0 && iterator->index < INT64_MAX) iterator->index += step;
        return item;
    }
    bool has_ended = error_catch(t, &index_error_type) || error_catch(t, &stop_iteration_type);
    if (has_ended || step < 0) clear(&iterator->sequence);
    return has_ended ? VALUE_EXHAUSTED : VALUE_ERROR;
}

static Value forward_next(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_empty(iterator->sequence)) return VALUE_EXHAUSTED;
    if (iterator->index == INT64_MAX) return raise_error(t, &overflow_error_type, "iter index too large");
    return next_by_index(t, iterator, 1);
}

static Value current_length(Thread *t, const SequenceIterator *iterator, ssize_t *length) {
    OWNED Value sequence = retain(iterator->sequence);
    return length_of(t, sequence, length);
}

static Value forward_length_hint(Thread *t, Value self, const Arg *args) {
    const SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_empty(iterator->sequence)) return small_int(0);
    if (!table_of(iterator->sequence)->length) return VALUE_NOT_IMPLEMENTED;
    ssize_t length;
    TRY(current_length(t, iterator, &length));
    return int_from(t, MAX(length - iterator->index, 0));
}

static Value forward_reduce(Thread *t, Value self, const Arg *args) {
    return iterator_reduce_at(t, &AS(SequenceIterator, self)->sequence, &AS(SequenceIterator, self)->index);
}

static Value forward_set_state(Thread *t, Value self, const Arg *args) {
    ssize_t index;
    TRY(iterator_state_to_index(t, args[0].value, &index));
    AS(SequenceIterator, self)->index = MAX(index, 0);
    return VALUE_NONE;
}

static const Method forward_methods[] = {
    LENGTH_HINT_METHOD(forward_length_hint),
    REDUCE_METHOD(forward_reduce),
    SET_STATE_METHOD(forward_set_state),
    {0},
};

static TypeTable forward_table = {
    .fields = FIELDS(SequenceIterator, sequence, sequence),
    .methods = forward_methods,
    .iter = iter_self,
    .next = forward_next,
};

STATIC_TYPE(index_iterator_type, .name = "iterator", .basic_size = sizeof(SequenceIterator), .flags = TYPE_COLLECTED,
            .table = &forward_table);

Value index_iterator_new(Thread *t, Value sequence) {
    return sequence_iterator_new(t, &index_iterator_type, sequence, 0);
}

static Value reversed_constructor(Thread *t, Value type, const Arg *args) {
    Value sequence = args[0].value;
    if (is_exact_list(sequence)) {
        return sequence_iterator_new(t, &list_reverse_iterator_type, sequence, list_length(sequence) - 1);
    }
    OWNED Value method = TRY(attribute_find_special(t, sequence, NAME(__reversed__)));
    if (is_given(method)) return call_vector(t, method, NULL, 0, VALUE_EMPTY);
    if (is_none(method) || !is_sequence(sequence)) {
        return raise_error(t, &type_error_type, "'%T' object is not reversible", sequence);
    }
    ssize_t length;
    TRY(length_of(t, sequence, &length));
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(SequenceIterator, self)->index = length - 1;
    AS(SequenceIterator, self)->sequence = retain(sequence);
    return self;
}

static Value reversed_next(Thread *t, Value self) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    if (iterator->index < 0) clear(&iterator->sequence);
    if (is_empty(iterator->sequence)) return VALUE_EXHAUSTED;
    if (is_exact_tuple(iterator->sequence)) return retain(tuple_items(iterator->sequence)[iterator->index--]);
    if (is_exact_str(iterator->sequence)) return str_from_char(t, str_char_at(iterator->sequence, iterator->index--));
    return next_by_index(t, iterator, -1);
}

static Value reversed_length_hint(Thread *t, Value self, const Arg *args) {
    const SequenceIterator *iterator = AS(SequenceIterator, self);
    ssize_t length = 0;
    if (!is_empty(iterator->sequence)) TRY(current_length(t, iterator, &length));
    return int_from(t, iterator->index < length ? iterator->index + 1 : 0);
}

static Value reversed_reduce(Thread *t, Value self, const Arg *args) {
    const SequenceIterator *iterator = AS(SequenceIterator, self);
    Value type = retain(value_of(type_of(self)));
    if (is_empty(iterator->sequence)) return TUPLE_OWNED(t, type, TUPLE(t, EMPTY_TUPLE));
    return TUPLE_OWNED(t, type, TUPLE(t, iterator->sequence), int_from(t, iterator->index));
}

static Value reversed_set_state(Thread *t, Value self, const Arg *args) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    ssize_t index, length;
    TRY(iterator_state_to_index(t, args[0].value, &index));
    if (is_empty(iterator->sequence)) return VALUE_NONE;
    TRY(current_length(t, iterator, &length));
    iterator->index = MAX(-1, MIN(index, length - 1));
    return VALUE_NONE;
}

static const Method reversed_methods[] = {
    LENGTH_HINT_METHOD(reversed_length_hint),
    REDUCE_METHOD(reversed_reduce),
    SET_STATE_METHOD(reversed_set_state),
    {0},
};

static Value reversed_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 1 && is_empty(names)) return reversed_constructor(t, type, (const Arg *)values);
    return table_create(t, reversed_type.table, type, values, count, names);
}

static TypeTable reversed_table = {
    .fields = FIELDS(SequenceIterator, sequence, sequence),
    .constructor = {"reversed(sequence, /)", reversed_constructor},
    .construct = reversed_construct,
    .methods = reversed_methods,
    .iter = iter_self,
    .next = reversed_next,
};

STATIC_TYPE(reversed_type, .name = "reversed", .basic_size = sizeof(SequenceIterator),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE,
            .doc = "An iterator over a sequence from its last item to its first.", .table = &reversed_table);

// A callable

typedef struct {
    Object header;
    Value callable, sentinel;  // Both empty once exhausted.
} CallableIterator;

static Value callable_next(Thread *t, Value self) {
    CallableIterator *iterator = AS(CallableIterator, self);
    if (is_empty(iterator->callable)) return VALUE_EXHAUSTED;
    TRY(stack_check(t, " while calling a Python object"));
    OWNED Value callable = retain(iterator->callable);
    OWNED Value item = call_vector(t, callable, NULL, 0, VALUE_EMPTY);
    if (is_error(item)) {
        TRY(iter_absorb_stop(t));
    } else if (!is_empty(iterator->sentinel) && !TRY_TEST(equal_quickly(t, iterator->sentinel, item))) {
        return take(&item);
    }
    clear(&iterator->callable);
    clear(&iterator->sentinel);
    return VALUE_EXHAUSTED;
}

static Value callable_reduce(Thread *t, Value self, const Arg *args) {
    const CallableIterator *iterator = AS(CallableIterator, self);
    Value iter = TRY(iterator_builtin(t, NAME(iter)));
    if (is_empty(iterator->callable)) return TUPLE_OWNED(t, iter, TUPLE(t, EMPTY_TUPLE));
    return TUPLE_OWNED(t, iter, TUPLE(t, iterator->callable, iterator->sentinel));
}

static const Method callable_methods[] = {REDUCE_METHOD(callable_reduce), {0}};

static TypeTable callable_table = {
    .fields = FIELDS(CallableIterator, callable, sentinel),
    .methods = callable_methods,
    .iter = iter_self,
    .next = callable_next,
};

STATIC_TYPE(callable_iterator_type, .name = "callable_iterator", .basic_size = sizeof(CallableIterator),
            .flags = TYPE_COLLECTED, .table = &callable_table);

Value callable_iterator_new(Thread *t, Value callable, Value sentinel) {
    Value self = TRY(object_new(t, &callable_iterator_type, 0));
    AS(CallableIterator, self)->callable = retain(callable);
    AS(CallableIterator, self)->sentinel = retain(sentinel);
    return self;
}
