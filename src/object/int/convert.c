// Ints to and from C's numbers, bytes, and each other's forms.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "object/box.h"
#include "object/int/limbs.h"
#include "object/upcalls.h"

// Making

Value int_from_limb(Thread *t, uint64_t magnitude, bool is_negative) {
    return int_from_magnitude(t, magnitude, is_negative);
}

Value int_from_wide(Thread *t, __int128 n) { return wide_to_int(t, n); }

Value big_int_finish(BigInt *big, size_t length, bool is_negative) {
    size_t allocated = length;
    while (length > 0 && big->limbs[length - 1] == 0) length--;
    if (length <= 1) {
        Limb magnitude = length ? big->limbs[0] : 0;
        if (magnitude <= (Limb)SMALL_INT_MAX + is_negative) {
            object_release(&big->header);
            return small_int((int64_t)(is_negative ? -magnitude : magnitude));
        }
    }
    if (UNLIKELY(length < allocated / 2)) {
        BigInt *shrunk = memory_resize(big, sizeof(BigInt) + length * sizeof(Limb));
        if (shrunk) big = shrunk;
    }
    big->tag = limbs_tag(length, is_negative);
    return value_of(big);
}

Value int_from_limbs(Thread *t, const Limb *limbs, size_t length, bool is_negative) {
    while (length > 0 && limbs[length - 1] == 0) length--;
    if (length <= 2) {
        UnsignedWide high = length == 2 ? limbs[1] : 0;
        return int_from_magnitude(t, high << LIMB_BITS | (length ? limbs[0] : 0), is_negative);
    }
    BigInt *big = TRY_ALLOCATE(t, big_int_allocate(length));
    copy_limbs(big->limbs, limbs, length);
    big->tag = limbs_tag(length, is_negative);
    return value_of(big);
}

Value int_from_gmp(Thread *t, mpz_srcptr integer) {
    return int_from_limbs(t, mpz_limbs_read(integer), mpz_size(integer), mpz_sgn(integer) < 0);
}

Value gmp_secure_large_scratch(Thread *t, size_t length) {
    enum { SCRATCH_FACTOR = 12 };  // More than multiplication, division or conversion to text takes.
    // Volatile, or the compiler would drop the allocation and take it to have succeeded.
    void *volatile trial = length > MAX_LIMBS ? NULL : malloc(length * SCRATCH_FACTOR * sizeof(Limb));
    if (!trial) return raise_memory_error(t);
    free(trial);
    return VALUE_NONE;
}

Value int_from_double(Thread *t, double number) {
    if (LIKELY(fabs(number) < 0x1p62)) return small_int((int64_t)number);
    if (isnan(number)) return raise_error(t, &value_error_type, "cannot convert float NaN to integer");
    if (isinf(number)) return raise_error(t, &overflow_error_type, "cannot convert float infinity to integer");
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(number, &exponent), DBL_MANT_DIG);
    return int_left_shift(t, small_int(mantissa), small_int(exponent - DBL_MANT_DIG));
}

// Reading any form

static size_t heap_length(Value v) { return int_tag(v) >> INT_LENGTH_SHIFT; }

Limb int_limb_at(Value v, size_t index) {
    if (is_small_int(v)) return index == 0 ? magnitude_of(small_int_value(v)) : 0;
    size_t length = heap_length(v);
    if (int_tag(v) & INT_HAS_LIMBS) return index < length ? AS(BigInt, v)->limbs[index] : 0;
    const uint32_t *digits = AS(DigitInt, v)->digits;
    size_t first = index * LIMB_BITS / INT_DIGIT_BITS;
    size_t skipped = index * LIMB_BITS % INT_DIGIT_BITS;
    UnsignedWide bits = 0;
    for (size_t i = 0; first + i < length && i * INT_DIGIT_BITS < LIMB_BITS + skipped; i++) {
        bits |= (UnsignedWide)digits[first + i] << (i * INT_DIGIT_BITS);
    }
    return (Limb)(bits >> skipped);
}

// The LIMB_BITS bits of the magnitude from bit number `position` up.
static Limb bits_at(Value v, size_t position) {
    size_t index = position / LIMB_BITS;
    UnsignedWide pair = (UnsignedWide)int_limb_at(v, index + 1) << LIMB_BITS | int_limb_at(v, index);
    return (Limb)(pair >> position % LIMB_BITS);
}

static bool has_bits_below(Value v, size_t position) {
    for (size_t index = 0; index < position / LIMB_BITS; index++) {
        if (int_limb_at(v, index)) return true;
    }
    return int_limb_at(v, position / LIMB_BITS) & (((Limb)1 << position % LIMB_BITS) - 1);
}

size_t int_bit_length(Value v) {
    if (is_small_int(v)) return limb_bit_length(magnitude_of(small_int_value(v)));
    if (heap_length(v) == 0) return 0;
    size_t last = heap_length(v) - 1;
    if (int_tag(v) & INT_HAS_LIMBS) return last * LIMB_BITS + limb_bit_length(AS(BigInt, v)->limbs[last]);
    const uint32_t *digits = AS(DigitInt, v)->digits;
    return last * INT_DIGIT_BITS + limb_bit_length(digits[last]);
}

static size_t limb_count(Value v) { return (int_bit_length(v) + LIMB_BITS - 1) / LIMB_BITS; }

int int_sign(Value v) {
    if (is_small_int(v)) return (small_int_value(v) > 0) - (small_int_value(v) < 0);
    return 1 - (int)(int_tag(v) & (INT_IS_ZERO | INT_IS_NEGATIVE));
}

uint64_t int_low_bits(Value v) {
    if (is_small_int(v)) return small_int_value(v);
    return int_sign(v) < 0 ? -int_limb_at(v, 0) : int_limb_at(v, 0);
}

bool int_fits_int64(Value v, int64_t *result) {
    v = int_shortened(v);
    if (is_big_int(v) && heap_length(v) > 1) return false;
    int64_t low = (int64_t)int_low_bits(v);
    if (!is_small_int(v) && (int_bit_length(v) > LIMB_BITS || (low < 0) != (int_sign(v) < 0))) return false;
    *result = low;
    return true;
}

bool int_fits_uint64(Value v, uint64_t *result) {
    if (int_sign(v) < 0 || int_bit_length(v) > LIMB_BITS) return false;
    *result = int_limb_at(v, 0);
    return true;
}

Value long_int_without_box(Value v) {
    int64_t n;
    if (heap_length(v) == 2) {
        const uint32_t *digits = AS(DigitInt, v)->digits;
        return small_int(int_sign(v) * ((int64_t)digits[1] << INT_DIGIT_BITS | digits[0]));
    }
    return int_fits_int64(v, &n) && fits_small_int(n) ? small_int(n) : v;
}

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

static NOINLINE int compare_any_forms(Value left, Value right) {
    left = without_box(left);
    right = without_box(right);
    if (is_small_int(left) && is_small_int(right)) return ORDER_OF(small_int_value(left), small_int_value(right));
    int sign = int_sign(left);
    if (sign != int_sign(right)) return ORDER_OF(sign, int_sign(right));
    size_t length = limb_count(left);
    if (length != limb_count(right)) return sign * ORDER_OF(length, limb_count(right));
    while (length > 1 && int_limb_at(left, length - 1) == int_limb_at(right, length - 1)) length--;
    return length == 0 ? 0 : sign * ORDER_OF(int_limb_at(left, length - 1), int_limb_at(right, length - 1));
}

int int_compare(Value left, Value right) {
    left = int_shortened(left);
    right = int_shortened(right);
    if (is_small_int(left) && is_small_int(right)) return ORDER_OF(small_int_value(left), small_int_value(right));
    if (UNLIKELY(!is_canonical_int(left) || !is_canonical_int(right))) return compare_any_forms(left, right);
    // A BigInt lies beyond every immediate, and beyond every shorter BigInt.
    if (is_small_int(left) || (!is_small_int(right) && heap_length(left) < heap_length(right))) return -int_sign(right);
    if (is_small_int(right) || int_tag(left) != int_tag(right)) return int_sign(left);
    int order = mpn_cmp(AS(BigInt, left)->limbs, AS(BigInt, right)->limbs, (mp_size_t)heap_length(left));
    return int_sign(left) * ORDER_OF(order, 0);
}

int int_compare_double(Value left, double right) {
    size_t bits = int_bit_length(left);
    if (bits <= DBL_MANT_DIG) return ORDER_OF((double)(int64_t)int_low_bits(left), right);
    if (isinf(right)) return right > 0 ? -1 : 1;
    int sign = int_sign(left);
    if (sign != ORDER_OF(right, 0)) return sign;
    int exponent;
    Limb mantissa = (Limb)ldexp(frexp(fabs(right), &exponent), DBL_MANT_DIG);
    if ((ssize_t)bits != exponent) return sign * ORDER_OF((ssize_t)bits, exponent);
    Limb top = bits_at(left, bits - DBL_MANT_DIG);
    return sign * (top != mantissa ? ORDER_OF(top, mantissa) : has_bits_below(left, bits - DBL_MANT_DIG));
}

int64_t int_rough_rank(Value v) {
    enum { LEADING_BITS = 26 };
    bool is_long = is_big_int(v) && heap_length(v) > 1;
    size_t count = is_long ? heap_length(v) : limb_count(v);
    if (count == 0) return 0;
    Limb high = is_long ? AS(BigInt, v)->limbs[count - 1] : int_limb_at(v, count - 1);
    Limb low = is_long ? AS(BigInt, v)->limbs[count - 2] : count > 1 ? int_limb_at(v, count - 2) : 0;
    Limb leading = (Limb)(((UnsignedWide)high << LIMB_BITS | low) >> limb_bit_length(high));
    size_t length = (count - 1) * LIMB_BITS + limb_bit_length(high);
    return int_sign(v) * (int64_t)(length << LEADING_BITS | leading >> (LIMB_BITS - LEADING_BITS));
}

ALWAYS_INLINE Hash hash_limbs(Value v, bool is_big) {
    Limb hash = 0;
    for (size_t index = is_big ? heap_length(v) : limb_count(v); index-- > 0;) {
        // The modulus is one less than a power of two, so the bits above that power wrap round to the bottom.
        UnsignedWide sum = ((UnsignedWide)hash << (LIMB_BITS - HASH_MODULUS_BITS)) +
                           (is_big ? AS(BigInt, v)->limbs[index] : int_limb_at(v, index));
        hash = (Limb)(sum & HASH_MODULUS) + (Limb)(sum >> HASH_MODULUS_BITS);
        if (hash >= HASH_MODULUS) hash -= HASH_MODULUS;
    }
    return !(int_tag(v) & INT_IS_NEGATIVE) ? (Hash)hash : hash == 1 ? -2 : -(Hash)hash;
}

static NOINLINE Hash hash_digits(Value v) { return hash_limbs(v, false); }

Hash int_hash(Value v) {
    v = int_shortened(v);
    if (is_small_int(v)) return small_int_hash(v);
    return int_tag(v) & INT_HAS_LIMBS ? hash_limbs(v, true) : hash_digits(v);
}

double int_to_fraction(Value v, int64_t *exponent) {
    size_t bits = int_bit_length(v);
    size_t dropped = bits > LIMB_BITS ? bits - LIMB_BITS : 0;
    // The lowest bit stands for all that were dropped, which is enough for the conversion to round correctly.
    Limb top = bits_at(v, dropped) | has_bits_below(v, dropped);
    int top_exponent;
    double fraction = frexp((double)top, &top_exponent);
    *exponent = (int64_t)dropped + top_exponent;
    return int_sign(v) * fraction;
}

Value int_to_double(Thread *t, Value v, double *result) {
    if (LIKELY(is_small_int(v))) {
        *result = (double)small_int_value(v);
    } else if (int_bit_length(v) <= LIMB_BITS) {
        *result = int_sign(v) * (double)int_limb_at(v, 0);
    } else {
        int64_t exponent;
        double fraction = int_to_fraction(v, &exponent);
        if (exponent > DBL_MAX_EXP) return raise_error(t, &overflow_error_type, "int too large to convert to float");
        *result = ldexp(fraction, (int)exponent);
    }
    return VALUE_NONE;
}

// Between the forms

Value int_exact(Thread *t, Value v) {
    if (is_canonical_int(v)) return retain(v);
    if (heap_length(v) <= 1) return small_int(int_sign(v) * (int64_t)AS(DigitInt, v)->digits[0]);
    size_t length = limb_count(v);
    BigInt *big = TRY_ALLOCATE(t, big_int_allocate(length));
    for (size_t index = 0; index < length; index++) big->limbs[index] = int_limb_at(v, index);
    return big_int_finish(big, length, int_sign(v) < 0);
}

static NOINLINE Value apply_to_exact(Thread *t, BinaryFunction *operation, Value left, Value right) {
    OWNED Value a = TRY(int_exact(t, without_box(left)));
    OWNED Value b = TRY(int_exact(t, without_box(right)));
    return operation(t, a, b);
}

Value int_apply_converted(Thread *t, BinaryFunction *operation, Value left, Value right) {
    if (!is_int(left) || !is_int(right)) return VALUE_NOT_IMPLEMENTED;
    left = int_shortened(left);
    right = int_shortened(right);
    return is_small_int(left) && is_small_int(right) ? operation(t, left, right)
                                                     : apply_to_exact(t, operation, left, right);
}

Value digit_int_new(Thread *t, Type *type, Value v) {
    size_t length = (int_bit_length(v) + INT_DIGIT_BITS - 1) / INT_DIGIT_BITS;
    DigitInt *result = AS(DigitInt, TRY(object_new(t, type, MAX(length, 1))));
    result->tag = length << INT_LENGTH_SHIFT | (size_t)(1 - int_sign(v));
    uint32_t *digits = result->digits;
    for (size_t i = 0; i < length; i++) digits[i] = bits_at(v, i * INT_DIGIT_BITS) & ((1U << INT_DIGIT_BITS) - 1);
    return value_of(result);
}

// Through __index__

Value index_of_slowly(Thread *t, Value v) {
    if (is_int(v)) return int_exact(t, v);
    if (!has_index(v)) return raise_error(t, &type_error_type, "'%T' object cannot be interpreted as an integer", v);
    OWNED Value result = TRY(table_of(v)->to_index(t, v));
    return int_accept_converted(t, result, "__index__");
}

Value int_accept_converted(Thread *t, Value result, const char *method) {
    if (!is_int(result)) return raise_error(t, &type_error_type, "%s returned non-int (type %T)", method, result);
    if (!is_exact_int(result)) {
        TRY(warn(t, &deprecation_warning_type, 1,
                 "%s returned non-int (type %T).  The ability to return an instance of a strict subclass of int is "
                 "deprecated, and may be removed in a future version of Python.",
                 method, result));
    }
    return int_exact(t, result);
}

static Value raise_too_large(Thread *t, const char *c_type) {
    return raise_error(t, &overflow_error_type, "Python int too large to convert to C %s", c_type);
}

static Value to_signed(Thread *t, Value v, const char *c_type, int64_t *result) {
    if (LIKELY(is_small_int(v))) {
        *result = small_int_value(v);
        return VALUE_NONE;
    }
    OWNED Value integer = TRY(index_of(t, v));
    return int_fits_int64(integer, result) ? VALUE_NONE : raise_too_large(t, c_type);
}

Value int_to_int64(Thread *t, Value v, int64_t *result) { return to_signed(t, v, "long", result); }
Value int_to_size(Thread *t, Value v, ssize_t *result) { return to_signed(t, v, "ssize_t", result); }

Value int_to_int(Thread *t, Value v, int *result) {
    int64_t wide;
    TRY(to_signed(t, v, "int", &wide));
    if (wide != (int)wide) return raise_too_large(t, "int");
    *result = (int)wide;
    return VALUE_NONE;
}

Value int_to_uint64(Thread *t, Value v, uint64_t *result) {
    OWNED Value integer = TRY(index_of(t, v));
    if (int_sign(integer) < 0) {
        return raise_error(t, &overflow_error_type, "can't convert negative value to unsigned int");
    }
    return int_fits_uint64(integer, result) ? VALUE_NONE : raise_too_large(t, "unsigned long");
}

Value index_to_size_slowly(Thread *t, Value v, Type *overflow_error, ssize_t *result) {
    if (is_small_int(without_box(v))) return index_to_size(t, without_box(v), NULL, result);
    OWNED Value integer = TRY(index_of(t, v));
    if (int_fits_int64(integer, result)) return VALUE_NONE;
    if (overflow_error) return raise_error(t, overflow_error, "cannot fit '%T' into an index-sized integer", v);
    *result = int_sign(integer) < 0 ? INT64_MIN : INT64_MAX;
    return VALUE_NONE;
}

// Bytes, in two's complement

// The `count` bytes, at most a limb's worth, that start `offset` bytes from the least significant end.
ALWAYS_INLINE Limb read_limb(const uint8_t *bytes, size_t length, bool is_little_endian, size_t offset, Limb fill) {
    Limb limb = fill;
    if (length - offset >= sizeof limb) {
        memcpy(&limb, bytes + (is_little_endian ? offset : length - offset - sizeof limb), sizeof limb);
        return is_little_endian ? le64toh(limb) : be64toh(limb);
    }
    for (size_t i = length; i-- > offset;) {
        limb = limb << CHAR_BIT | bytes[is_little_endian ? i : length - 1 - i];
    }
    return limb;
}

Value int_from_bytes(Thread *t, const void *bytes, size_t length, bool is_little_endian, bool is_signed) {
    if (length == 0) return small_int(0);
    bool is_negative = is_signed && ((const int8_t *)bytes)[is_little_endian ? length - 1 : 0] < 0;
    Limb fill = is_negative ? ~(Limb)0 : 0;
    if (length <= sizeof(Limb)) {
        Limb limb = read_limb(bytes, length, is_little_endian, 0, fill);
        return int_from_magnitude(t, is_negative ? -limb : limb, is_negative);
    }
    size_t count = (length + sizeof(Limb) - 1) / sizeof(Limb);
    BigInt *big = TRY_ALLOCATE(t, big_int_allocate(count));
    for (size_t i = 0; i < count; i++) {
        big->limbs[i] = read_limb(bytes, length, is_little_endian, i * sizeof(Limb), fill);
    }
    if (is_negative) mpn_neg(big->limbs, big->limbs, (mp_size_t)count);
    return big_int_finish(big, count, is_negative);
}

Value int_to_bytes(Thread *t, Value v, void *bytes, size_t length, bool is_little_endian, bool is_signed) {
    bool is_negative = int_sign(v) < 0;
    if (is_negative && !is_signed) {
        return raise_error(t, &overflow_error_type, "can't convert negative int to unsigned");
    }
    size_t bits = int_bit_length(v);
    // Only a negative power of two, or zero, needs no further bit for its sign.
    if (is_signed && bits > 0 && (!is_negative || has_bits_below(v, bits - 1))) bits++;
    bool is_minus_one = is_negative && bits == 1;  // CPython lets it fit even no bytes.
    if (!is_minus_one && (bits + CHAR_BIT - 1) / CHAR_BIT > length) {
        return raise_error(t, &overflow_error_type, "int too big to convert");
    }
    bool carry = true;
    for (size_t offset = 0; offset < length; offset += sizeof(Limb)) {
        size_t index = offset / sizeof(Limb);
        Limb limb = is_big_int(v) && index < heap_length(v) ? AS(BigInt, v)->limbs[index] : int_limb_at(v, index);
        if (is_negative) {
            limb = ~limb + carry;
            carry = carry && limb == 0;
        }
        if (length - offset >= sizeof limb) {
            limb = is_little_endian ? htole64(limb) : htobe64(limb);
            memcpy((char *)bytes + (is_little_endian ? offset : length - offset - sizeof limb), &limb, sizeof limb);
            continue;
        }
        for (size_t i = offset; i < length; i++, limb >>= CHAR_BIT) {
            ((uint8_t *)bytes)[is_little_endian ? i : length - 1 - i] = (uint8_t)limb;
        }
    }
    return VALUE_NONE;
}
