// Tuples, and the iterator that they share with lists. There is only one exact tuple of length zero.
#pragma once
#include "object/heap.h"
#include "object/operations.h"

typedef struct {
    Object header;
    ssize_t length;
    Value items[];
} Tuple;
PUBLIC_OFFSET(Tuple, length, 16);
PUBLIC_OFFSET(Tuple, items, 24);

// Of tuple_iterator_type and list_iterator_type.
typedef struct {
    Object header;
    ssize_t index;
    Value sequence;  // Empty once exhausted.
} SequenceIterator;

extern Type tuple_type, tuple_iterator_type;

// The empty tuple is static, but has the Prefix that its type promises.
extern struct EmptyTuple {
    Prefix prefix;
    Object header;
    ssize_t length;
    Value beyond;  // Empty, for the extensions that read a first item without asking whether there is one.
} empty_tuple;
#define EMPTY_TUPLE value_of(&empty_tuple.header)

// No sequence of Values can be longer, since its size in bytes would overflow.
#define SEQUENCE_MAX_LENGTH ((ssize_t)(INT64_MAX / sizeof(Value)) - 8)

ALWAYS_INLINE bool is_tuple(Value v) { return has_type_flag(v, TYPE_TUPLE_SUBCLASS); }
ALWAYS_INLINE bool is_exact_tuple(Value v) { return has_type(v, &tuple_type); }
ALWAYS_INLINE Tuple *as_tuple(Value v) { return AS(Tuple, v); }
ALWAYS_INLINE ssize_t tuple_length(Value v) { return as_tuple(v)->length; }
ALWAYS_INLINE Value *tuple_items(Value v) { return as_tuple(v)->items; }

// A tuple whose items are uninitialised, or NULL with nothing raised. `length` must be positive and reasonable.
ALWAYS_INLINE Tuple *tuple_allocate(size_t length) {
    Tuple *tuple = object_allocate(SPACE_COLLECTED, &tuple_type, sizeof(Tuple) + length * sizeof(Value));
    if (LIKELY(tuple)) tuple->length = (ssize_t)length;
    return tuple;
}

// A tuple whose items are empty, for the caller to fill.
Value tuple_new(Thread *t, size_t length);
Value tuple_from_values(Thread *t, const Value *values, size_t count);
// The same, but it consumes the values and passes on an error among them, so calls can stand as the arguments.
Value tuple_from_owned(Thread *t, const Value *values, size_t count);
#define TUPLE(t, ...) tuple_from_values(t, VALUES(__VA_ARGS__))
#define TUPLE_OWNED(t, ...) tuple_from_owned(t, VALUES(__VA_ARGS__))
// tuple(iterable).
Value tuple_from_iterable(Thread *t, Value iterable);
// An instance of `type`, which is tuple or a class derived from it.
Value tuple_new_of_type(Thread *t, Type *type, const Value *values, size_t count);
// The bounds are clamped to the tuple; negative ones do not count from the end.
Value tuple_slice(Thread *t, Value tuple, ssize_t start, ssize_t stop);
Value tuple_concatenate(Thread *t, Value left, Value right);
// The same if every item's hash is at hand (equality.h); or else false.
bool tuple_hash_at_hand(Value tuple, Hash *result);
Value tuple_hash(Thread *t, Value tuple, Hash *result);

// An iterator of `type` at the start of `sequence`, which it retains; or NULL with nothing raised.
ALWAYS_INLINE SequenceIterator *sequence_iterator_allocate(Type *type, Value sequence) {
    SequenceIterator *iterator = object_allocate(SPACE_COLLECTED, type, sizeof(SequenceIterator));
    if (UNLIKELY(!iterator)) return NULL;
    iterator->index = 0;
    iterator->sequence = retain(sequence);
    return iterator;
}
