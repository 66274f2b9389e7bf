// The built-in iterators that work on any iterable, and what every picklable iterator needs.
#pragma once
#include "object/operations.h"

typedef struct {
    Object header;
    Value iterator;
    Value index;  // The next one: an int, and nearly always an immediate.
    void *public_padding[3];
} Enumerate;
PUBLIC_SIZE(Enumerate, 56);

typedef struct {
    Object header;
    Value iterators;  // A tuple.
    bool is_strict;
    void *public_padding[2];
} Zip;
PUBLIC_SIZE(Zip, 48);

// See iterators/pairs.c. The sequences are exact lists or tuples, until one has ended and is VALUE_EMPTY.
typedef struct {
    Object header;
    ssize_t index;
    Value second, first;  // In the order in which they die. For enumerate, `first` is None.
} SequencePairs;
extern Type sequence_pairs_type;

extern Type enumerate_type, reversed_type, zip_type, map_type, filter_type;

// An iterator that asks `sequence` for items 0, 1, 2... until IndexError.
Value index_iterator_new(Thread *t, Value sequence);
// iter(callable, sentinel).
Value callable_iterator_new(Thread *t, Value callable, Value sentinel);

// These two advance without making a tuple, and give VALUE_NONE, VALUE_EXHAUSTED or VALUE_ERROR.
// What they store is owned; they store nothing unless they give VALUE_NONE.
Value enumerate_next_pair(Thread *t, Value enumerate, Value *index, Value *item);
// `items` has room for one item from each iterator, and Python code must not be able to see it meanwhile.
Value zip_next_items(Thread *t, Value zip, Value *items);

// For __reduce__: the attribute of `builtins`, such as `iter`. Fetch it first, since that may run Python code.
Value iterator_builtin(Thread *t, Value name);
// The __reduce__ of an iterator that has reached `index` of `*sequence`, which is empty once it is exhausted.
Value iterator_reduce_at(Thread *t, const Value *sequence, const ssize_t *index);

// The __reduce__ of an iterator over a hash table: `copy`, which is consumed, is read into a list.
Value iterator_reduce_to_list(Thread *t, Value copy);
// Converts the argument of a __setstate__ that takes a position.
Value iterator_state_to_index(Thread *t, Value state, ssize_t *index);

// Rows for an iterator's Method table.
#define LENGTH_HINT_METHOD(function) \
    { "__length_hint__($self, /)", function, "Estimate how many items remain." }
#define REDUCE_METHOD(function) \
    { "__reduce__($self, /)", function, "Describe the object for pickling and copying." }
#define SET_STATE_METHOD(function) \
    { "__setstate__($self, state, /)", function, "Restore what __reduce__ saved." }

// Runs the statement that follows for each item, which is owned by the loop. An error returns VALUE_ERROR.
//
//     FOR_EACH(t, item, iterator) TRY(set_add(t, set, item));
#define FOR_EACH(t, item, iterator) \
    for (OWNED Value item = VALUE_EMPTY; clear(&item), !is_exhausted(item = TRY(iter_next(t, iterator)));)
