// Integers. An int takes one of three forms:
//
//     immediate   every exact int that fits 63 bits, as arithmetic makes it
//     BigInt      every other exact int that arithmetic makes: a sign and 64-bit limbs
//     DigitInt    a bool, an instance of a subclass, or an extension's box: 3.12's 30-bit digits
//
// The first two are canonical. Everything here accepts all three and returns canonical ints.
#pragma once
#include "base/buffer.h"
#include "object/type.h"

// Both heap forms keep `length << INT_LENGTH_SHIFT` and these flags in their `tag`.
enum { INT_IS_ZERO = 1, INT_IS_NEGATIVE = 2, INT_HAS_LIMBS = 4, INT_LENGTH_SHIFT = 3 };
enum { INT_DIGIT_BITS = 30 };

typedef struct DigitInt {
    Object header;
    size_t tag;
    uint32_t digits[1];  // As many as the tag says, least significant first.
} DigitInt;
PUBLIC_OFFSET(DigitInt, tag, 16);
PUBLIC_OFFSET(DigitInt, digits, 24);

typedef struct {
    Object header;
    size_t tag;
    uint64_t limbs[];  // The magnitude, least significant first. The last is not zero.
} BigInt;

ALWAYS_INLINE bool is_int(Value v) { return is_small_int(v) || has_type_flag(v, TYPE_INT_SUBCLASS); }
ALWAYS_INLINE bool is_exact_int(Value v) { return is_small_int(v) || has_type(v, &int_type); }
// Whether index_of would accept it.
ALWAYS_INLINE bool has_index(Value v) { return is_small_int(v) || table_of(v)->to_index != NULL; }

// Making ints

Value int_from_limb(Thread *t, uint64_t magnitude, bool is_negative);

ALWAYS_INLINE Value int_from(Thread *t, int64_t n) {
    if (LIKELY(fits_small_int(n))) return small_int(n);
    return int_from_limb(t, n < 0 ? -(uint64_t)n : (uint64_t)n, n < 0);
}

ALWAYS_INLINE Value int_from_unsigned(Thread *t, uint64_t n) {
    return LIKELY(n <= SMALL_INT_MAX) ? small_int((int64_t)n) : int_from_limb(t, n, false);
}

Value int_from_wide(Thread *t, __int128 n);
// Truncates. Raises for an infinity or a NaN.
Value int_from_double(Thread *t, double number);
Value int_from_bytes(Thread *t, const void *bytes, size_t length, bool is_little_endian, bool is_signed);
// int(text, base) for ASCII text. Base 0 reads a literal, prefix and underscores included.
Value int_from_text(Thread *t, const char *text, size_t length, int base);
// int(v).
Value int_from_value(Thread *t, Value v);
// The canonical int equal to the int `v`. Runs no Python code.
Value int_exact(Thread *t, Value v);

Value index_of_slowly(Thread *t, Value v);
// operator.index(v), as a canonical int.
ALWAYS_INLINE Value index_of(Thread *t, Value v) { return LIKELY(is_small_int(v)) ? v : index_of_slowly(t, v); }

// Reading an int. None of these raises or runs Python code.

// -1, 0 or 1.
int int_sign(Value v);
int int_compare(Value left, Value right);
// The same against a double, which is not a NaN. It is exact.
int int_compare_double(Value left, double right);
size_t int_bit_length(Value v);
Hash int_hash(Value v);
// A number that is lower only if the int is, made of its length in bits and its leading bits.
int64_t int_rough_rank(Value v);
// These store the value if it fits.
bool int_fits_int64(Value v, int64_t *result);
bool int_fits_uint64(Value v, uint64_t *result);
// The value modulo 2**64.
uint64_t int_low_bits(Value v);

// Numbers hash to their value modulo this prime, so that equal numbers of any types hash alike.
enum { HASH_MODULUS_BITS = 61 };
#define HASH_MODULUS ((INT64_C(1) << HASH_MODULUS_BITS) - 1)

ALWAYS_INLINE Hash small_int_hash(Value v) {
    Hash hash = small_int_value(v);
    if (UNLIKELY(hash >= HASH_MODULUS || hash <= -HASH_MODULUS)) hash %= HASH_MODULUS;
    return hash == -1 ? -2 : hash;
}

// To C's numbers. These go through __index__, and raise OverflowError if the value does not fit.

Value int_to_int64(Thread *t, Value v, int64_t *result);    // "Python int too large to convert to C long"
Value int_to_uint64(Thread *t, Value v, uint64_t *result);  // "... to C unsigned long"
Value int_to_int(Thread *t, Value v, int *result);          // "... to C int"
Value int_to_size(Thread *t, Value v, ssize_t *result);     // "... to C ssize_t"
Value index_to_size_slowly(Thread *t, Value v, Type *overflow_error, ssize_t *result);

// What does not fit raises `overflow_error` ("cannot fit 'int' into an index-sized integer"), or is
// clamped if that is NULL.
ALWAYS_INLINE Value index_to_size(Thread *t, Value v, Type *overflow_error, ssize_t *result) {
    if (UNLIKELY(!is_small_int(v))) return index_to_size_slowly(t, v, overflow_error, result);
    *result = small_int_value(v);
    return VALUE_NONE;
}

// In these, `v` is an int.

// Correctly rounded.
Value int_to_double(Thread *t, Value v, double *result);
// The same without a limit to the range: `v` is the result, in [0.5, 1) or zero, times 2**exponent.
double int_to_fraction(Value v, int64_t *exponent);
Value int_to_bytes(Thread *t, Value v, void *bytes, size_t length, bool is_little_endian, bool is_signed);
// The str that bin, oct, repr or hex gives, for a base of 2, 8, 10 or 16.
Value int_to_text(Thread *t, Value v, int base);
// Appends the digits of the magnitude, in lower case, with no sign or prefix.
Value int_append_digits(Thread *t, Buffer *text, Value v, int base);

// sys.get_int_max_str_digits(). Zero means no limit.
extern int int_max_str_digits;
enum { INT_DEFAULT_MAX_STR_DIGITS = 4300, INT_LEAST_MAX_STR_DIGITS = 640 };

// Arithmetic. Each gives NotImplemented unless both operands are ints.

Value int_add(Thread *t, Value left, Value right);
Value int_subtract(Thread *t, Value left, Value right);
Value int_multiply(Thread *t, Value left, Value right);
Value int_floor_divide(Thread *t, Value left, Value right);
Value int_remainder(Thread *t, Value left, Value right);
Value int_true_divide(Thread *t, Value left, Value right);
Value int_power(Thread *t, Value base, Value exponent);
// On two bools, these three still give an int.
Value int_and(Thread *t, Value left, Value right);
Value int_or(Thread *t, Value left, Value right);
Value int_xor(Thread *t, Value left, Value right);
Value int_left_shift(Thread *t, Value left, Value right);
Value int_right_shift(Thread *t, Value left, Value right);

// In these, the operands are ints.

// Stores two owned values.
Value int_divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder);
// The quotient rounded to the nearest int, a tie to the even one.
Value int_divide_nearest(Thread *t, Value left, Value right);
Value int_negate(Thread *t, Value v);
Value int_absolute(Thread *t, Value v);
Value int_invert(Thread *t, Value v);
Value int_gcd(Thread *t, Value left, Value right);
// The floor of the root of `v`, which is not negative.
Value int_square_root(Thread *t, Value v);
