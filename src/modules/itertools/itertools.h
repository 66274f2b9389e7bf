// The itertools module. Most of its iterators draw on another, which can run any Python code, even a `next` of the
// same iterator; so one that lets go of its source holds it during each call.
#pragma once
#include "object/equality.h"
#include "object/iterators/adapter.h"
#include "object/name.h"
#include "object/sequence.h"

extern Type count_type, cycle_type, repeat_type;
extern Type accumulate_type, chain_type, compress_type, drop_while_type, take_while_type, filter_false_type;
extern Type islice_type, starmap_type;
extern Type batched_type, pairwise_type, group_by_type, grouper_type, zip_longest_type;
extern Type product_type, combinations_type, replacing_combinations_type, permutations_type;
extern Type tee_type, tee_block_type;

// The function tee(iterable, n).
Value itertools_tee(Thread *t, Value module, const Arg *args);

// Every __reduce__ and __setstate__ here starts with this.
Value warn_of_pickling(Thread *t);
// For a __setstate__: warns, and then requires a tuple of from `least` to `most` items.
Value expect_state_tuple(Thread *t, Value state, ssize_t least, ssize_t most);

// A new instance of `type` whose Value at `offset` is an iterator over `iterable`.
Value adapter_open(Thread *t, Value type, size_t offset, Value iterable);
#define ADAPTER_OPEN(t, type, structure, field, iterable) adapter_open(t, type, offsetof(structure, field), iterable)

// inner_next of a field that a nested call of the same `next` may empty.
#define NEXT_FROM_FIELD(t, field)          \
    ({                                     \
        OWNED Value held_ = retain(field); \
        inner_next(t, held_);              \
    })
