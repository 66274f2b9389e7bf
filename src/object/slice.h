// Slice objects, and how an index or a slice picks items from a sequence.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    Value start, stop, step;  // None where omitted.
} Slice;
PUBLIC_SIZE(Slice, 40);

// The `count` indices start, start + step, ...
typedef struct {
    ssize_t start, stop, step, count;
} SliceRange;

extern Type slice_type;

ALWAYS_INLINE bool is_slice(Value v) { return has_type(v, &slice_type); }
ALWAYS_INLINE Slice *as_slice(Value v) { return AS(Slice, v); }

// Any part may be VALUE_EMPTY, for None.
Value slice_new(Thread *t, Value start, Value stop, Value step);

// One part, clamped to a size. None leaves `*result` as it is.
Value slice_convert_bound(Thread *t, Value bound, ssize_t *result);
// The first half of slice_resolve: converts the three parts, which may run Python code.
Value slice_unpack(Thread *t, Value slice, SliceRange *range);
// The second half: fits an unpacked range to a sequence of `length` items, and counts it.
void slice_adjust(SliceRange *range, ssize_t length);
// Both at once, for a sequence whose length __index__ cannot change.
Value slice_resolve(Thread *t, Value slice, ssize_t length, SliceRange *range);
// slice.indices(length) for an int of any size: a tuple of three ints.
Value slice_indices(Thread *t, Value slice, Value length);

// A bound of a slice with a positive step, counted from the end if negative, and brought within 0..length.
ALWAYS_INLINE ssize_t slice_clamp(ssize_t bound, ssize_t length) {
    if (bound < 0) return bound + length < 0 ? 0 : bound + length;
    return bound > length ? length : bound;
}

// Counts a negative `*index` from the end, and says whether it then picks one of `length` items.
ALWAYS_INLINE bool index_normalize(ssize_t *index, ssize_t length) {
    if (*index < 0) *index += length;
    return (size_t)*index < (size_t)length;
}
