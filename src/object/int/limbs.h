// How the arithmetic sees an int: a sign and a run of limbs, which is what GMP works on.
#pragma once
#include <gmp.h>

#include "object/error.h"
#include "object/heap.h"
#include "object/int.h"

typedef uint64_t Limb;
typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;
_Static_assert(sizeof(mp_limb_t) == sizeof(Limb) && GMP_NAIL_BITS == 0, "GMP's limbs are ours");

enum { LIMB_BITS = 64, WIDE_BITS = 128 };
enum { MAX_LIMBS = INT32_MAX / 2 };  // GMP counts the limbs of an operand, and of a product, in an int.

ALWAYS_INLINE size_t int_tag(Value v) { return AS(BigInt, v)->tag; }
ALWAYS_INLINE size_t limbs_tag(size_t length, bool is_negative) {
    return length << INT_LENGTH_SHIFT | INT_HAS_LIMBS | (is_negative ? INT_IS_NEGATIVE : 0);
}
ALWAYS_INLINE bool is_big_int(Value v) { return has_type(v, &int_type) && (int_tag(v) & INT_HAS_LIMBS); }
ALWAYS_INLINE bool is_canonical_int(Value v) { return is_small_int(v) || is_big_int(v); }
ALWAYS_INLINE Limb magnitude_of(int64_t n) { return n < 0 ? -(Limb)n : (Limb)n; }
ALWAYS_INLINE size_t limb_bit_length(Limb limb) { return limb ? LIMB_BITS - __builtin_clzll(limb) : 0; }

// The quotient of two limbs by one that is greater than `high`, so that it fits a limb.
ALWAYS_INLINE Limb divide_pair(Limb high, Limb low, Limb divisor, Limb *remainder) {
    Limb quotient;
#ifdef __x86_64__
    __asm__("divq %4" : "=a"(quotient), "=d"(*remainder) : "a"(low), "d"(high), "rm"(divisor));
#else
    quotient = (Limb)(((UnsignedWide)high << LIMB_BITS | low) / divisor);
    *remainder = low - quotient * divisor;
#endif
    return quotient;
}

// Limb number `index` of the magnitude of any int; zero past the end.
Limb int_limb_at(Value v, size_t index);

// A canonical int, borrowed. It may point into itself, so it must not be copied.
typedef struct {
    const Limb *limbs;
    size_t length;  // Zero for zero.
    bool is_negative;
    Limb only_limb;
    mpz_t integer;
} Operand;

ALWAYS_INLINE void operand_open(Operand *operand, Value v) {
    if (is_small_int(v)) {
        operand->only_limb = magnitude_of(small_int_value(v));
        operand->limbs = &operand->only_limb;
        operand->length = operand->only_limb != 0;
        operand->is_negative = small_int_value(v) < 0;
    } else {
        operand->limbs = AS(BigInt, v)->limbs;
        operand->length = int_tag(v) >> INT_LENGTH_SHIFT;
        operand->is_negative = int_tag(v) & INT_IS_NEGATIVE;
    }
}

#define OPERAND(name, v) \
    Operand name;        \
    operand_open(&name, v)

// The operand for GMP's mpz functions to read, with nothing copied.
static inline mpz_srcptr operand_integer(Operand *operand) {
    mp_size_t length = (mp_size_t)operand->length;
    return mpz_roinit_n(operand->integer, operand->limbs, operand->is_negative ? -length : length);
}

// The short cuts for one and two limbs. Each accepts any value, and says whether it is such a canonical int.

ALWAYS_INLINE bool as_one_limb(Value v, Limb *magnitude, bool *is_negative) {
    if (is_small_int(v)) {
        *magnitude = magnitude_of(small_int_value(v));
        *is_negative = small_int_value(v) < 0;
        return true;
    }
    if (!has_type(v, &int_type) || (int_tag(v) & ~(size_t)INT_IS_NEGATIVE) != limbs_tag(1, false)) return false;
    *magnitude = AS(BigInt, v)->limbs[0];
    *is_negative = int_tag(v) & INT_IS_NEGATIVE;
    return true;
}

// Only magnitudes below 2**126 count, so that the sum of two cannot overflow.
ALWAYS_INLINE bool as_wide(Value v, Wide *result) {
    if (is_small_int(v)) {
        *result = small_int_value(v);
        return true;
    }
    if (!has_type(v, &int_type)) return false;
    const Limb *limbs = AS(BigInt, v)->limbs;
    size_t form = int_tag(v) & ~(size_t)INT_IS_NEGATIVE;
    if (LIKELY(form == limbs_tag(1, false))) {
        *result = limbs[0];
    } else if (form == limbs_tag(2, false) && limbs[1] <= SMALL_INT_MAX) {
        *result = (Wide)limbs[1] << LIMB_BITS | limbs[0];
    } else {
        return false;
    }
    Wide sign = -(Wide)(bool)(int_tag(v) & INT_IS_NEGATIVE);
    *result = (*result ^ sign) - sign;
    return true;
}

// Making results

ALWAYS_INLINE void copy_limbs(Limb *to, const Limb *from, size_t length) {
    enum { WORTH_A_CALL = 8 };
    if (length >= WORTH_A_CALL) {
        memcpy(to, from, length * sizeof(Limb));
        return;
    }
    for (size_t i = 0; i < length; i++) {
        to[i] = from[i];
        __asm__("");  // Keeps the compiler from calling memcpy after all.
    }
}

// Room for `length` limbs, to be filled and handed to big_int_finish; or NULL with nothing raised.
ALWAYS_INLINE BigInt *big_int_allocate(size_t length) {
    if (UNLIKELY(length > MAX_LIMBS)) return NULL;
    return object_allocate(SPACE_PLAIN, &int_type, sizeof(BigInt) + length * sizeof(Limb));
}

// The canonical int of the first `length` limbs, of which the last may be zeros. Consumes `big`.
Value big_int_finish(BigInt *big, size_t length, bool is_negative);
Value int_from_limbs(Thread *t, const Limb *limbs, size_t length, bool is_negative);

ALWAYS_INLINE Value int_from_magnitude(Thread *t, UnsignedWide magnitude, bool is_negative) {
    Limb low = (Limb)magnitude;
    Limb high = (Limb)(magnitude >> LIMB_BITS);
    if (high == 0 && low <= (Limb)SMALL_INT_MAX + is_negative) return small_int((int64_t)(is_negative ? -low : low));
    // Both lengths take the same size, which spares a branch that is hard to predict.
    BigInt *big = TRY_ALLOCATE(t, big_int_allocate(2));
    big->tag = limbs_tag(1 + (high != 0), is_negative);
    big->limbs[0] = low;
    big->limbs[1] = high;
    return value_of(big);
}

// The sign of a difference is hard to predict, so nothing branches on it.
ALWAYS_INLINE Value wide_to_int(Thread *t, Wide n) {
    UnsignedWide sign = (UnsignedWide)(n >> (WIDE_BITS - 1));
    return int_from_magnitude(t, ((UnsignedWide)n ^ sign) - sign, sign & 1);
}

// GMP's own integers, for results whose size is hard to tell beforehand.
static inline void gmp_integer_free(mpz_t *integer) { mpz_clear(*integer); }
#define GMP_INTEGER(name)                                  \
    __attribute__((cleanup(gmp_integer_free))) mpz_t name; \
    mpz_init(name)
Value int_from_gmp(Thread *t, mpz_srcptr integer);

// GMP aborts if it cannot allocate, so this comes before any call whose operands or result have `length` limbs.
Value gmp_secure_large_scratch(Thread *t, size_t length);
ALWAYS_INLINE Value gmp_secure_scratch(Thread *t, size_t length) {
    enum { LARGE_LENGTH = 1 << 11 };
    return LIKELY(length < LARGE_LENGTH) ? VALUE_NONE : gmp_secure_large_scratch(t, length);
}

// Applies `operation` to the canonical forms of two values; or gives NotImplemented unless both are ints.
Value int_apply_converted(Thread *t, BinaryFunction *operation, Value left, Value right);
// Opens an operation: from here on both operands are canonical.
#define REQUIRE_CANONICAL(t, operation, left, right)                   \
    if (UNLIKELY(!is_canonical_int(left) || !is_canonical_int(right))) \
    return int_apply_converted(t, operation, left, right)

// An instance of `type`, a subclass of int, equal to the int `v`.
Value digit_int_new(Thread *t, Type *type, Value v);
Value int_power_modulo(Thread *t, Value base, Value exponent, Value modulus);
Value int_divmod(Thread *t, Value left, Value right);
// int(text, base) for a str or a buffer; VALUE_EMPTY for anything else.
Value int_from_text_value(Thread *t, Value text, int base);
// Checks what a conversion `method` has returned, and gives it in canonical form.
Value int_accept_converted(Thread *t, Value result, const char *method);
// These two ignore int_max_str_digits. The digits, among which may be underscores, must be well formed.
Value int_from_digits(Thread *t, const char *cursor, const char *end, int base, bool is_negative);
Value int_append_all_digits(Thread *t, Buffer *text, Value v, int base);
