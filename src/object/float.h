// Floats. Most are immediate (value.h); NaNs, extreme magnitudes and instances of subclasses are on the heap.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    double value;
} Float;
PUBLIC_OFFSET(Float, value, 16);
PUBLIC_SIZE(Float, 24);

ALWAYS_INLINE bool is_float(Value v) { return is_small_float(v) || has_type_flag(v, TYPE_FLOAT_SUBCLASS); }
ALWAYS_INLINE bool is_exact_float(Value v) { return is_small_float(v) || has_type(v, &float_type); }
// `v` must be a float.
ALWAYS_INLINE double float_value(Value v) {
    return LIKELY(is_small_float(v)) ? small_float_value(v) : AS(Float, v)->value;
}

// A float on the heap, whatever its value.
Value float_box(Thread *t, double number);

ALWAYS_INLINE Value float_from(Thread *t, double number) {
    Value result;
    return small_float_from(number, &result) ? result : float_box(t, number);
}

// float(v).
Value float_from_value(Thread *t, Value v);

Value number_to_double_slowly(Thread *t, Value v, double *result);
// Through __float__ or __index__: "must be real number, not str".
ALWAYS_INLINE Value number_to_double(Thread *t, Value v, double *result) {
    if (UNLIKELY(!is_small_float(v))) return number_to_double_slowly(t, v, result);
    *result = small_float_value(v);
    return VALUE_NONE;
}

// A NaN hashes as the object that holds it, `owner`.
Hash double_hash(double number, Value owner);
ALWAYS_INLINE Hash float_hash(Value v) { return double_hash(float_value(v), v); }

// Python's //, % and ** on doubles. A divisor must not be zero. A power may be a complex.
double double_floor_divide(double left, double right);
double double_remainder(double left, double right);
Value double_power(Thread *t, double base, double exponent);

// Reads the longest prefix of `text` that is a float, without spaces or underscores, whatever the locale.
// Returns its length, which is zero if there is none.
size_t double_scan(const char *text, size_t length, double *result);
// float(text) for ASCII text, which may have spaces around it and underscores between its digits.
Value float_from_text(Thread *t, const char *text, size_t length);

// IEEE 754's interchange formats of 2, 4 or 8 bytes. Packing raises OverflowError for what is too large.
Value double_pack(Thread *t, double number, void *bytes, size_t size, bool is_little_endian);
double double_unpack(const void *bytes, size_t size, bool is_little_endian);
