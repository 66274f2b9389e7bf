// range, in the arithmetic of ints, which is quick for small ones; and its two iterators.
#include "object/range.h"

#include "object/arity.h"
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/tuple.h"

static Range *as_range(Value v) { return AS(Range, v); }
static bool is_zero(Value v) { return same(v, small_int(0)); }

// start + index * step.
static Value step_from(Thread *t, Value start, Value index, Value step) {
    OWNED Value distance = TRY(int_multiply(t, index, step));
    return int_add(t, start, distance);
}

static Value count_items(Thread *t, Value start, Value stop, Value step) {
    if (LIKELY(is_small_int(start) && is_small_int(stop) && same(step, small_int(1)))) {
        return int_from(t, MAX(small_int_value(stop) - small_int_value(start), 0));
    }
    if (int_compare(stop, start) != int_sign(step)) return small_int(0);
    if (same(step, small_int(1))) return int_subtract(t, stop, start);
    OWNED Value distance = TRY(int_subtract(t, start, stop));
    OWNED Value negated = TRY(int_floor_divide(t, distance, step));
    return int_negate(t, negated);
}

Value range_new(Thread *t, Value start, Value stop, Value step) {
    OWNED Value length = TRY(count_items(t, start, stop, step));
    Range *range = TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &range_type, sizeof(Range)));
    range->start = retain(start);
    range->stop = retain(stop);
    range->step = retain(step);
    range->length = take(&length);
    return value_of(range);
}

// The range of `count` items from `start`.
static Value range_of_count(Thread *t, Value start, Value step, Value count) {
    OWNED Value stop = TRY(step_from(t, start, count, step));
    return range_new(t, start, stop, step);
}

static void range_dispose(Object *self) {
    Range *range = (Range *)self;
    release(range->start);
    release(range->stop);
    release(range->step);
    release(range->length);
    object_deallocate(SPACE_PLAIN, range);
}

static Value range_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "range", count, names, 1, 3));
    OWNED Value start = count > 1 ? TRY(index_of(t, values[0])) : small_int(0);
    OWNED Value stop = TRY(index_of(t, values[count > 1]));
    OWNED Value step = count > 2 ? TRY(index_of(t, values[2])) : small_int(1);
    if (is_zero(step)) return raise_error(t, &value_error_type, "range() arg 3 must not be zero");
    return range_new(t, start, stop, step);
}

// Iterators

Value range_iterator_new(Thread *t, int64_t first, int64_t step, int64_t count) {
    RangeIterator *iterator =
        TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &range_iterator_type, sizeof(RangeIterator)));
    iterator->next = first;
    iterator->step = step;
    iterator->remaining = count;
    return value_of(iterator);
}

static void range_iterator_dispose(Object *self) { object_deallocate(SPACE_PLAIN, self); }

static Value range_iterator_next(Thread *t, Value self) {
    RangeIterator *iterator = AS(RangeIterator, self);
    if (iterator->remaining == 0) return VALUE_EXHAUSTED;
    iterator->remaining--;
    iterator->next += iterator->step;
    return small_int(iterator->next - iterator->step);
}

static Value reduce_iterator(Thread *t, Value next, Value step, Value remaining) {
    OWNED Value rest = TRY(range_of_count(t, next, step, remaining));
    OWNED Value iter = TRY(iterator_builtin(t, NAME(iter)));
    return TUPLE_OWNED(t, take(&iter), TUPLE(t, rest), VALUE_NONE);
}

static Value range_iterator_length_hint(Thread *t, Value self, const Arg *args) {
    return int_from(t, AS(RangeIterator, self)->remaining);
}

static Value range_iterator_reduce(Thread *t, Value self, const Arg *args) {
    const RangeIterator *iterator = AS(RangeIterator, self);
    OWNED Value next = TRY(int_from(t, iterator->next));
    OWNED Value remaining = TRY(int_from(t, iterator->remaining));
    return reduce_iterator(t, next, small_int(iterator->step), remaining);
}

static Value range_iterator_setstate(Thread *t, Value self, const Arg *args) {
    RangeIterator *iterator = AS(RangeIterator, self);
    int64_t skipped;
    TRY(int_to_int64(t, args[0].value, &skipped));
    skipped = MAX(0, MIN(skipped, iterator->remaining));
    iterator->next = (int64_t)((uint64_t)iterator->next + (uint64_t)skipped * (uint64_t)iterator->step);
    iterator->remaining -= skipped;
    return VALUE_NONE;
}

typedef struct {
    Object header;
    Value next, step, remaining;
} LongRangeIterator;

static Value long_iterator_skip(Thread *t, LongRangeIterator *iterator, Value count) {
    OWNED Value next = TRY(step_from(t, iterator->next, count, iterator->step));
    replace(&iterator->remaining, TRY(int_subtract(t, iterator->remaining, count)));
    replace(&iterator->next, take(&next));
    return VALUE_NONE;
}

static Value long_iterator_next(Thread *t, Value self) {
    LongRangeIterator *iterator = AS(LongRangeIterator, self);
    if (is_zero(iterator->remaining)) return VALUE_EXHAUSTED;
    OWNED Value item = retain(iterator->next);
    TRY(long_iterator_skip(t, iterator, small_int(1)));
    return take(&item);
}

static Value long_iterator_length_hint(Thread *t, Value self, const Arg *args) {
    return retain(AS(LongRangeIterator, self)->remaining);
}

static Value long_iterator_reduce(Thread *t, Value self, const Arg *args) {
    const LongRangeIterator *iterator = AS(LongRangeIterator, self);
    return reduce_iterator(t, iterator->next, iterator->step, iterator->remaining);
}

static Value long_iterator_setstate(Thread *t, Value self, const Arg *args) {
    LongRangeIterator *iterator = AS(LongRangeIterator, self);
    Value skipped = args[0].value;
    if (int_sign(skipped) < 0) return VALUE_NONE;
    return long_iterator_skip(t, iterator,
                              int_compare(skipped, iterator->remaining) < 0 ? skipped : iterator->remaining);
}

#define ITERATOR_METHODS(prefix, state)                                                            \
    {"__length_hint__($self, /)", prefix##_length_hint, "How many items remain."},                 \
        {"__reduce__($self, /)", prefix##_reduce, "How to make an iterator over the same items."}, \
        {"__setstate__($self, " state ", /)", prefix##_setstate, "Skip this many items."}, {       \
        0                                                                                          \
    }

static const Method range_iterator_methods[] = {ITERATOR_METHODS(range_iterator, "state")};
static const Method long_iterator_methods[] = {ITERATOR_METHODS(long_iterator, "state: integer")};

static TypeTable range_iterator_table = {
    .dispose = range_iterator_dispose,
    .methods = range_iterator_methods,
    .iter = iter_self,
    .next = range_iterator_next,
};

static TypeTable long_iterator_table = {
    .fields = FIELDS(LongRangeIterator, next, remaining),
    .methods = long_iterator_methods,
    .iter = iter_self,
    .next = long_iterator_next,
};

STATIC_TYPE(range_iterator_type, .name = "range_iterator", .basic_size = sizeof(RangeIterator),
            .table = &range_iterator_table);
STATIC_TYPE(long_range_iterator_type, .name = "longrange_iterator", .basic_size = sizeof(LongRangeIterator),
            .table = &long_iterator_table);

// The items of `range`, from `first` by `step`.
static Value iterate(Thread *t, const Range *range, Value first, Value step) {
    if (LIKELY(range->start.bits & range->stop.bits & range->length.bits & first.bits & step.bits & TAG_INT)) {
        return range_iterator_new(t, small_int_value(first), small_int_value(step), small_int_value(range->length));
    }
    LongRangeIterator *iterator = AS(LongRangeIterator, TRY(object_new(t, &long_range_iterator_type, 0)));
    iterator->next = retain(first);
    iterator->step = retain(step);
    iterator->remaining = retain(range->length);
    return value_of(iterator);
}

static Value range_iter(Thread *t, Value self) {
    return iterate(t, as_range(self), as_range(self)->start, as_range(self)->step);
}

static Value range_reversed(Thread *t, Value self, const Arg *args) {
    const Range *range = as_range(self);
    OWNED Value last_index = TRY(int_subtract(t, range->length, small_int(1)));
    OWNED Value last = TRY(step_from(t, range->start, last_index, range->step));
    OWNED Value step = TRY(int_negate(t, range->step));
    return iterate(t, range, last, step);
}

// The sequence

static Value range_length(Thread *t, Value self, ssize_t *result) {
    return int_to_size(t, as_range(self)->length, result);
}
static Value range_truth(Thread *t, Value self) { return bool_from(!is_zero(as_range(self)->length)); }

static Value range_slice(Thread *t, const Range *range, Value slice) {
    OWNED Value indices = TRY(slice_indices(t, slice, range->length));
    OWNED Value start = TRY(step_from(t, range->start, tuple_items(indices)[0], range->step));
    OWNED Value stop = TRY(step_from(t, range->start, tuple_items(indices)[1], range->step));
    OWNED Value step = TRY(int_multiply(t, range->step, tuple_items(indices)[2]));
    return range_new(t, start, stop, step);
}

static Value range_get_item(Thread *t, Value self, Value key) {
    const Range *range = as_range(self);
    if (is_slice(key)) return range_slice(t, range, key);
    if (!has_index(key)) {
        return raise_error(t, &type_error_type, "range indices must be integers or slices, not %T", key);
    }
    OWNED Value index = TRY(index_of(t, key));
    if (int_sign(index) < 0) replace(&index, TRY(int_add(t, index, range->length)));
    if (int_sign(index) < 0 || int_compare(index, range->length) >= 0) {
        return raise_error(t, &index_error_type, "range object index out of range");
    }
    return step_from(t, range->start, index, range->step);
}

// Anything else, an instance of a subclass included, may have its own idea of equality.
static bool is_plain_int(Value v) { return is_exact_int(v) || is_bool(v); }

// The index of the int, or VALUE_EMPTY.
static Value find_int(Thread *t, const Range *range, Value item) {
    int direction = int_sign(range->step);
    if (int_compare(item, range->start) == -direction || int_compare(range->stop, item) != direction) {
        return VALUE_EMPTY;
    }
    OWNED Value distance = TRY(int_subtract(t, item, range->start));
    OWNED Value index = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, distance, range->step, &index, &remainder));
    return is_zero(remainder) ? take(&index) : VALUE_EMPTY;
}

// Compares `item` with each item in turn. Gives how many are equal; or else the index of the first, or VALUE_EMPTY.
static Value search(Thread *t, Value self, Value item, bool is_counting) {
    OWNED Value iterator = TRY(range_iter(t, self));
    int64_t count = 0;
    for (int64_t index = 0;; index++) {
        OWNED Value candidate = TRY(iter_next(t, iterator));
        if (is_exhausted(candidate)) return is_counting ? small_int(count) : VALUE_EMPTY;
        if (!TRY_TEST(values_equal(t, candidate, item))) continue;
        if (!is_counting) return small_int(index);
        count++;
    }
}

static Value range_contains(Thread *t, Value self, Value item) {
    OWNED Value index = TRY(is_plain_int(item) ? find_int(t, as_range(self), item) : search(t, self, item, false));
    return bool_from(!is_empty(index));
}

static Value range_count(Thread *t, Value self, const Arg *args) {
    Value item = args[0].value;
    return is_plain_int(item) ? small_int(TRY_TEST(range_contains(t, self, item))) : search(t, self, item, true);
}

static Value range_index(Thread *t, Value self, const Arg *args) {
    Value item = args[0].value;
    Value index = is_plain_int(item) ? find_int(t, as_range(self), item) : search(t, self, item, false);
    if (!is_empty(index)) return index;
    if (is_plain_int(item)) return raise_error(t, &value_error_type, "%R is not in range", item);
    return raise_error(t, &value_error_type, "sequence.index(x): x not in sequence");
}

// A tuple of what decides the items, in which whatever makes no difference is None.
static Value range_essence(Thread *t, Value self) {
    const Range *range = as_range(self);
    int order = int_compare(range->length, small_int(1));
    return TUPLE(t, range->length, order >= 0 ? range->start : VALUE_NONE, order > 0 ? range->step : VALUE_NONE);
}

static Value range_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_range(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    if (same(self, other)) return bool_from(op == OP_EQUAL);
    const Range *left = as_range(self), *right = as_range(other);
    int order = int_compare(left->length, small_int(1));
    bool is_equal = int_compare(left->length, right->length) == 0 &&
                    (order < 0 || int_compare(left->start, right->start) == 0) &&
                    (order <= 0 || int_compare(left->step, right->step) == 0);
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value range_hash(Thread *t, Value self, Hash *result) {
    OWNED Value essence = TRY(range_essence(t, self));
    return tuple_hash(t, essence, result);
}

static Value range_repr(Thread *t, Value self) {
    const Range *range = as_range(self);
    if (same(range->step, small_int(1))) return str_format(t, "range(%R, %R)", range->start, range->stop);
    return str_format(t, "range(%R, %R, %R)", range->start, range->stop, range->step);
}

static Value range_reduce(Thread *t, Value self, const Arg *args) {
    const Range *range = as_range(self);
    return TUPLE_OWNED(t, value_of(&range_type), TUPLE(t, range->start, range->stop, range->step));
}

static const Method range_methods[] = {
    {"__reversed__($self, /)", range_reversed, "An iterator over the items, from the last to the first."},
    {"__reduce__($self, /)", range_reduce, "How to make an equal range."},
    {"count($self, value, /)", range_count, "How many items equal the value."},
    {"index($self, value, /)", range_index, "The index of the item that equals the value. ValueError if none does."},
    {0},
};

static const Member range_members[] = {
    {"start", MEMBER_VALUE, offsetof(Range, start), READ_ONLY},
    {"stop", MEMBER_VALUE, offsetof(Range, stop), READ_ONLY},
    {"step", MEMBER_VALUE, offsetof(Range, step), READ_ONLY},
    {0},
};

static TypeTable range_table = {
    .dispose = range_dispose,
    .create = range_create,
    .construct = range_create,
    .methods = range_methods,
    .members = range_members,
    .repr = range_repr,
    .hash = range_hash,
    .compare = range_compare,
    .iter = range_iter,
    .truth = range_truth,
    .length = range_length,
    .get_item = range_get_item,
    .contains = range_contains,
};

STATIC_TYPE(range_type, .name = "range", .basic_size = sizeof(Range), .flags = TYPE_SEQUENCE, .table = &range_table,
            .doc = "range(stop) -> range object\nrange(start, stop[, step]) -> range object\n\n"
                   "The ints from start, which is 0 unless given, by steps of step, up to but not including stop.");
