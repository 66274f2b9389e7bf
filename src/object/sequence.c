// Searching, comparing, showing and iterating, written once for lists and tuples.
#include "object/sequence.h"

#include "object/box.h"
#include "object/collector.h"
#include "object/equality.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/text/text.h"

enum { NUMBER_GROUP = 8 };

// Values that share a bit of their tags are all immediates.
ALWAYS_INLINE bool are_numbers(const Value *group) {
    uint64_t shared = TAG_NUMBER_MASK;
#pragma GCC unroll 8
    for (int i = 0; i < NUMBER_GROUP; i++) shared &= group[i].bits;
    return shared;
}

void values_copy_many(Value *destination, const Value *source, size_t count) {
    size_t done = 0;
    for (; done + NUMBER_GROUP <= count && are_numbers(source + done); done += NUMBER_GROUP) {
        memcpy(destination + done, source + done, NUMBER_GROUP * sizeof(Value));
    }
    for (; done < count; done++) destination[done] = retain(source[done]);
}

size_t values_before_numbers(const Value *values, size_t count) {
    while (count >= NUMBER_GROUP && are_numbers(values + count - NUMBER_GROUP)) count -= NUMBER_GROUP;
    return count;
}

void values_repeat(Value *values, size_t count, size_t times) {
    for (size_t i = 0; i < count; i++) {
        if (!is_object(values[i])) continue;
        TALLY_REFERENCES(as_object(values[i]), (ssize_t)times - 1);
        as_object(values[i])->count += (ssize_t)times - 1;
    }
    enum { SHORT_RUN = 16, LONG_RUN = 256 };
    size_t total = count * times, filled = count;
    for (; filled < total && (filled < SHORT_RUN || filled % count != 0); filled++) {
        values[filled] = values[filled - count];
    }
    // The part that is copied stops doubling once it is long, so that it stays in the nearest cache.
    for (size_t piece = filled; filled < total; piece = piece < LONG_RUN ? filled : piece) {
        memcpy(values + filled, values, MIN(piece, total - filled) * sizeof(Value));
        filled += piece;
    }
}

Value sequence_from_iterable(Thread *t, Value iterable, const char *complaint) {
    if (is_exact_list(iterable) || is_exact_tuple(iterable)) return retain(iterable);
    OWNED Value iterator = iter_open(t, iterable);
    if (!is_error(iterator)) return list_from_iterable(t, iterator);
    return complaint && error_catch(t, &type_error_type) ? raise_error(t, &type_error_type, "%s", complaint)
                                                         : VALUE_ERROR;
}

Value sequence_get_length(Thread *t, Value self, ssize_t *result) {
    *result = sequence_length(self);
    return VALUE_NONE;
}

Value sequence_index_of_key(Thread *t, Value key, const char *kind, ssize_t *index) {
    if (has_index(key)) return index_to_size(t, key, &index_error_type, index);
    return raise_error(t, &type_error_type, "%s indices must be integers or slices, not %T", kind, key);
}

// Searching

ALWAYS_INLINE bool differs_from_small_int(Value item, Value wanted) {
    if (comparing_of(item) != COMPARES_INT) return false;
    item = int_shortened(item);
    return is_small_int(item) ? !same(item, wanted)
                              : (AS(DigitInt, item)->tag & INT_HAS_LIMBS) || int_compare(item, wanted) != 0;
}

// The first index from `start` on whose item is not plainly different from `wanted`; or `stop`.
ALWAYS_INLINE ssize_t skip_plain_mismatches(const Value *items, Value wanted, ssize_t start, ssize_t stop) {
    if (is_small_int(wanted)) {
        while (start < stop && is_small_int(items[start]) && !same(items[start], wanted)) start++;
        while (start < stop && differs_from_small_int(items[start], wanted)) start++;
    } else if (is_exact_str(wanted)) {
        while (start < stop && is_exact_str(items[start]) && !str_equal(items[start], wanted)) start++;
        while (start < stop && comparing_of(items[start]) == COMPARES_STR && !str_equal(items[start], wanted)) start++;
    } else if (is_exact_bytes(wanted)) {
        while (start < stop && is_exact_bytes(items[start]) && !bytes_equal(items[start], wanted)) start++;
    } else if (comparing_of(wanted) == COMPARES_IDENTITY) {
        while (start < stop && table_of(items[start])->compare == object_type.table->compare &&
               !same(items[start], wanted)) {
            start++;
        }
    }
    return start;
}

ALWAYS_INLINE Value find_item(Thread *t, Value self, Value wanted, ssize_t start, ssize_t stop) {
    wanted = without_box(wanted);
    for (ssize_t i = start;; i++) {
        const Value *items = sequence_items(self);
        ssize_t end = MIN(stop, sequence_length(self));
        i = skip_plain_mismatches(items, wanted, i, end);
        if (i >= end) return small_int(-1);
        if (TRY_TEST(equal_quickly(t, items[i], wanted))) return small_int(i);
    }
}

Value sequence_find(Thread *t, Value self, Value wanted, ssize_t start, ssize_t stop) {
    return find_item(t, self, wanted, start, stop);
}

Value sequence_contains(Thread *t, Value self, Value wanted) {
    return bool_from(small_int_value(TRY(find_item(t, self, wanted, 0, SEQUENCE_MAX_LENGTH))) >= 0);
}

Value sequence_find_within(Thread *t, Value self, const Arg *args) {
    ssize_t start = args[1].index, stop = args[2].index;
    if (start < 0) start = slice_clamp(start, sequence_length(self));
    if (stop < 0) stop = slice_clamp(stop, sequence_length(self));
    return sequence_find(t, self, args[0].value, start, stop);
}

// Whether two values are of a kind of which no two are equal.
ALWAYS_INLINE bool differs_by_identity(Value left, Value right) {
    return is_small_int(right) ? is_small_int(left) : is_bool(left) && is_bool(right);
}

Value sequence_count(Thread *t, Value self, const Arg *args) {
    ssize_t count = 0;
    Value wanted = args[0].value;
    for (ssize_t i = 0; i < sequence_length(self); i++) {
        const Value *items = sequence_items(self);
        ssize_t length = sequence_length(self);
        for (; i < length && same(items[i], wanted); i++) count++;
        for (; i < length && differs_by_identity(items[i], wanted); i++) count += same(items[i], wanted);
        if (i < length) count += TRY_TEST(equal_quickly(t, items[i], wanted));
    }
    return small_int(count);
}

// Comparing and showing

Value sequence_compare(Thread *t, Value self, Value other, CompareOp op) {
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    // Tuples compare their shared items even when their lengths differ, and __eq__ can tell.
    if (is_equality && is_list(self) && list_length(self) != list_length(other)) return bool_from(op == OP_NOT_EQUAL);
    int order = is_equality ? ORDER_UNDECIDED : order_plainly(self, other);
    if (order != ORDER_UNDECIDED) return bool_from(order_satisfies(order, op));
    ssize_t shared = MIN(sequence_length(self), sequence_length(other));
    ssize_t i = values_count_identical(sequence_items(self), sequence_items(other), shared);
    while (i < sequence_length(self) && i < sequence_length(other) &&
           TRY_TEST(equal_quickly(t, sequence_items(self)[i], sequence_items(other)[i]))) {
        i++;
    }
    ssize_t length = sequence_length(self), other_length = sequence_length(other);
    if (i >= length || i >= other_length) {
        return bool_from(order_satisfies((length > other_length) - (length < other_length), op));
    }
    if (is_equality) return bool_from(op == OP_NOT_EQUAL);
    OWNED Value item = retain(sequence_items(self)[i]);
    OWNED Value other_item = retain(sequence_items(other)[i]);
    return compare_operation(t, op, item, other_item);
}

static Value repr_items(Thread *t, Value self, const char *brackets) {
    STR_BUILDER(out);
    str_builder_append_char(&out, brackets[0]);
    for (ssize_t i = 0; i < sequence_length(self); i++) {
        OWNED Value item = retain(sequence_items(self)[i]);
        if (i > 0) {
            str_builder_append_char(&out, ',');
            str_builder_append_char(&out, ' ');
        }
        if (is_small_int(item)) {
            text_append_small_int(&out, item);
        } else if (is_bool(item) || is_none(item)) {
            str_builder_append(&out, is_none(item) ? NAME(None) : is_true(item) ? NAME(True) : NAME(False));
        } else {
            TRY(str_builder_append_repr(t, &out, item));
        }
    }
    if (is_tuple(self) && tuple_length(self) == 1) str_builder_append_char(&out, ',');
    str_builder_append_char(&out, brackets[1]);
    return str_builder_finish(t, &out);
}

Value sequence_repr(Thread *t, Value self, const char *brackets) {
    if (sequence_length(self) == 0) return str_from_c(t, brackets);
    if (TRY_TEST(repr_enter(t, self))) return str_format(t, "%c...%c", brackets[0], brackets[1]);
    Value text = repr_items(t, self, brackets);
    repr_leave(t, self);
    return text;
}

// Iterators

Value sequence_iterator_new(Thread *t, Type *type, Value sequence, ssize_t index) {
    SequenceIterator *iterator = TRY_ALLOCATE(t, sequence_iterator_allocate(type, sequence));
    iterator->index = index;
    return value_of(iterator);
}

static void iterator_dispose(Object *self) {
    Value sequence = ((SequenceIterator *)self)->sequence;
    object_deallocate(SPACE_COLLECTED, self);
    release(sequence);
}

ALWAYS_INLINE Value iterator_advance(Value self, bool over_list, ssize_t step) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    Value sequence = iterator->sequence;
    if (is_empty(sequence)) return VALUE_EXHAUSTED;
    ssize_t index = iterator->index;
    if (UNLIKELY((size_t)index >= (size_t)sequence_length(sequence))) {
        clear(&iterator->sequence);
        return VALUE_EXHAUSTED;
    }
    iterator->index += step;
    return retain(over_list ? list_items(sequence)[index] : tuple_items(sequence)[index]);
}

static Value tuple_iterator_next(Thread *t, Value self) { return iterator_advance(self, false, 1); }
static Value list_iterator_next(Thread *t, Value self) { return iterator_advance(self, true, 1); }
static Value reverse_iterator_next(Thread *t, Value self) { return iterator_advance(self, true, -1); }

static bool is_reverse(Value iterator) { return has_type(iterator, &list_reverse_iterator_type); }

static Value iterator_length_hint(Thread *t, Value self, const Arg *args) {
    const SequenceIterator *iterator = AS(SequenceIterator, self);
    if (is_empty(iterator->sequence)) return small_int(0);
    ssize_t length = sequence_length(iterator->sequence);
    if (iterator->index >= length) return small_int(0);
    return small_int(is_reverse(self) ? iterator->index + 1 : length - iterator->index);
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    const SequenceIterator *iterator = AS(SequenceIterator, self);
    OWNED Value maker = TRY(iterator_builtin(t, is_reverse(self) ? NAME(reversed) : NAME(iter)));
    if (!is_empty(iterator->sequence)) {
        return TUPLE_OWNED(t, retain(maker), TUPLE(t, iterator->sequence), small_int(iterator->index));
    }
    Value nothing = has_type(self, &tuple_iterator_type) ? EMPTY_TUPLE : list_new(t);
    return TUPLE_OWNED(t, retain(maker), TUPLE_OWNED(t, nothing));
}

static Value iterator_set_state(Thread *t, Value self, const Arg *args) {
    SequenceIterator *iterator = AS(SequenceIterator, self);
    ssize_t index;
    TRY(iterator_state_to_index(t, args[0].value, &index));
    if (is_empty(iterator->sequence)) return VALUE_NONE;
    ssize_t lowest = is_reverse(self) ? -1 : 0;
    iterator->index = MAX(lowest, MIN(index, sequence_length(iterator->sequence) + lowest));
    return VALUE_NONE;
}

static const Method iterator_methods[] = {
    LENGTH_HINT_METHOD(iterator_length_hint),
    REDUCE_METHOD(iterator_reduce),
    SET_STATE_METHOD(iterator_set_state),
    {0},
};

#define SEQUENCE_ITERATOR_TYPE(variable, type_name, next_function)                                            \
    static TypeTable variable##_table = {.fields = FIELDS(SequenceIterator, sequence, sequence),              \
                                         .dispose = iterator_dispose,                                         \
                                         .methods = iterator_methods,                                         \
                                         .iter = iter_self,                                                   \
                                         .next = next_function};                                              \
    STATIC_TYPE(variable, .name = type_name, .basic_size = sizeof(SequenceIterator), .flags = TYPE_COLLECTED, \
                .table = &variable##_table)

SEQUENCE_ITERATOR_TYPE(tuple_iterator_type, "tuple_iterator", tuple_iterator_next);
SEQUENCE_ITERATOR_TYPE(list_iterator_type, "list_iterator", list_iterator_next);
SEQUENCE_ITERATOR_TYPE(list_reverse_iterator_type, "list_reverseiterator", reverse_iterator_next);
