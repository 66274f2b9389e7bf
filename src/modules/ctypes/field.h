// The descriptor of one field of a structure or a union.
#pragma once
#include "modules/ctypes/ctypes.h"

typedef struct {
    Object header;
    Value name, type;
    ssize_t offset, index;
    int bit_count, bit_offset;  // For a bit field, its place in the integer at `offset`. Otherwise both are zero.
    bool is_anonymous;          // Its own fields appear as fields of the enclosing class.
} Field;

extern Type field_type;

ALWAYS_INLINE Field *as_field(Value v) { return AS(Field, v); }

// A field like `model`, whose header is ignored.
Value field_new(Thread *t, Field model);
