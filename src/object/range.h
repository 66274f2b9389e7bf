// range and its iterators.
#pragma once
#include "object/type.h"

// Each field is a canonical int.
typedef struct {
    Object header;
    Value start, stop, step, length;
} Range;

// Used only when every item is a small int. `next` may pass beyond them once none remains.
typedef struct {
    Object header;
    int64_t next, step, remaining;
} RangeIterator;

extern Type range_type, range_iterator_type, long_range_iterator_type;

ALWAYS_INLINE bool is_range(Value v) { return has_type(v, &range_type); }

// The arguments are canonical ints, and `step` is not zero.
Value range_new(Thread *t, Value start, Value stop, Value step);
Value range_iterator_new(Thread *t, int64_t first, int64_t step, int64_t count);
