// What lists and tuples have in common. Each `self` here is one or the other, and since a list may change
// whenever Python code runs, its length and items are read afresh at every step.
#pragma once
#include "object/list.h"
#include "object/slice.h"

// Runs of values

// Long sequences are often all numbers, which have no counts. These two pass over such values several at a time.
enum { MANY_VALUES = 16 };
void values_copy_many(Value *destination, const Value *source, size_t count);
// How many values are left once the ints or the floats at the end have been passed over, or most of them.
size_t values_before_numbers(const Value *values, size_t count);

ALWAYS_INLINE void values_copy(Value *destination, const Value *source, size_t count) {
    if (count >= MANY_VALUES && !is_pointer(*source)) {
        values_copy_many(destination, source, count);
        return;
    }
    for (size_t i = 0; i < count; i++) destination[i] = retain(source[i]);
}

ALWAYS_INLINE void values_copy_range(Value *destination, const Value *source, const SliceRange *range) {
    ssize_t start = range->start, step = range->step, count = range->count;
    for (ssize_t i = 0; i < count; i++) destination[i] = retain(source[start + i * step]);
}

// How many of the first `count` values are the very same in both, from the start.
ALWAYS_INLINE ssize_t values_count_identical(const Value *left, const Value *right, ssize_t count) {
    enum { STEP = 32 };
    ssize_t done = 0;
    while (UNLIKELY(count - done >= STEP) && same(left[done], right[done]) &&
           memcmp(left + done, right + done, STEP * sizeof(Value)) == 0) {
        done += STEP;
    }
    while (done < count && same(left[done], right[done])) done++;
    return done;
}

ALWAYS_INLINE void values_visit(Visitor *visitor, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) visit(visitor, values[i]);
}

// The last goes first, which is the order in which programs see a sequence's items die.
ALWAYS_INLINE void values_release(const Value *values, size_t count) {
    while (count > 0) release(values[--count]);
}

// Releases `v` unless that would destroy it, and says whether it did.
ALWAYS_INLINE bool release_if_shared(Value v) {
    if (!is_object(v)) return true;
    Object *object = as_object(v);
    if (object->count == 1) return false;
    TALLY_REFERENCES(object, -1);
    object->count--;
    return true;
}

// Starts on values_release, but stops short of destroying anything. Says how many values are left.
ALWAYS_INLINE ssize_t values_release_shared(const Value *values, ssize_t count) {
    if (count >= MANY_VALUES && !is_pointer(values[count - 1])) count = (ssize_t)values_before_numbers(values, count);
    while (count > 0 && release_if_shared(values[count - 1])) count--;
    return count;
}

ALWAYS_INLINE void values_reverse(Value *values, size_t count) {
    for (size_t low = 0, high = count; low + 1 < high; low++, high--) {
        Value moved = values[low];
        values[low] = values[high - 1];
        values[high - 1] = moved;
    }
}

// Follows the first `count` values, which are owned, with copies of them until there are `times` runs.
void values_repeat(Value *values, size_t count, size_t times);

// Mixes the hashes of the values as a tuple does, but leaves out their number.
Value values_hash(Thread *t, const Value *values, size_t count, Hash *result);

// Operations and methods

Value sequence_get_length(Thread *t, Value self, ssize_t *result);
Value sequence_contains(Thread *t, Value self, Value wanted);
// The index of the first item in [start, stop) that equals `wanted`, as an int; or -1.
Value sequence_find(Thread *t, Value self, Value wanted, ssize_t start, ssize_t stop);
// The same for the arguments (value, start, stop) of `index`.
Value sequence_find_within(Thread *t, Value self, const Arg *args);
Value sequence_count(Thread *t, Value self, const Arg *args);
// Both must be lists, or both tuples.
Value sequence_compare(Thread *t, Value self, Value other, CompareOp op);
// `brackets` is the opening and the closing one.
Value sequence_repr(Thread *t, Value self, const char *brackets);
// Converts a subscript that is not a slice. `kind` names the sequence in the TypeError.
Value sequence_index_of_key(Thread *t, Value key, const char *kind, ssize_t *index);

// Iterators

extern Type list_reverse_iterator_type;
Value sequence_iterator_new(Thread *t, Type *type, Value sequence, ssize_t index);
