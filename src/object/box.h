// Boxes: exact ints and floats that could be immediates, but that an extension has needed as objects. They stay in the
// containers that it has seen, so the runtime's slower paths look inside them before they try anything general.
#pragma once
#include "object/float.h"
#include "object/int.h"

// without_box, for a heap int of more than one digit.
Value long_int_without_box(Value v);

// Any int as an immediate, if it has one digit or none; or else as it is. A BigInt's flag makes it seem long too.
ALWAYS_INLINE Value int_shortened(Value v) {
    if (is_small_int(v) || AS(DigitInt, v)->tag > (1 << INT_LENGTH_SHIFT | INT_IS_NEGATIVE)) return v;
    int64_t sign = 1 - (int64_t)(AS(DigitInt, v)->tag & (INT_IS_ZERO | INT_IS_NEGATIVE));
    return small_int(sign * AS(DigitInt, v)->digits[0]);
}

// What the object `v` stands for: the immediate that a box equals, or else itself. Both are borrowed.
ALWAYS_INLINE Value object_without_box(Value v) {
    const Type *type = as_object(v)->type;
    if (type == &int_type) {
        Value shortened = int_shortened(v);
        return is_small_int(shortened) || (AS(DigitInt, v)->tag & INT_HAS_LIMBS) ? shortened : long_int_without_box(v);
    }
    Value immediate;
    return type == &float_type && small_float_from(AS(Float, v)->value, &immediate) ? immediate : v;
}

// The same for any word.
ALWAYS_INLINE Value without_box(Value v) { return is_object(v) ? object_without_box(v) : v; }
