// Arithmetic on ints. Each operation tries operands of one or two limbs in the CPU's own arithmetic, and leaves
// the rest to a function apart, so that the short cut needs no stack frame.
#include <float.h>
#include <math.h>

#include "object/float.h"
#include "object/int/limbs.h"

// Addition

static bool has_smaller_magnitude(const Operand *a, const Operand *b) {
    if (a->length != b->length) return a->length < b->length;
    return mpn_cmp(a->limbs, b->limbs, (mp_size_t)a->length) < 0;
}

static Value add_operands(Thread *t, const Operand *a, const Operand *b) {
    bool is_sum = a->is_negative == b->is_negative;
    if (is_sum ? a->length < b->length : has_smaller_magnitude(a, b)) {
        const Operand *larger = b;
        b = a;
        a = larger;
    }
    BigInt *result = TRY_ALLOCATE(t, big_int_allocate(a->length + is_sum));
    if (is_sum) {
        result->limbs[a->length] =
            mpn_add(result->limbs, a->limbs, (mp_size_t)a->length, b->limbs, (mp_size_t)b->length);
    } else {
        mpn_sub(result->limbs, a->limbs, (mp_size_t)a->length, b->limbs, (mp_size_t)b->length);
    }
    return big_int_finish(result, a->length + is_sum, a->is_negative);
}

// Adding a little to a positive int seldom carries far.
ALWAYS_INLINE bool adds_without_carry(Value left, Value right) {
    if (!is_small_int(right) || !is_big_int(left) || (int_tag(left) & INT_IS_NEGATIVE)) return false;
    Limb sum;
    return int_tag(left) >> INT_LENGTH_SHIFT > 1 &&
           !__builtin_add_overflow(AS(BigInt, left)->limbs[0], small_int_value(right), &sum);
}

static Value add_to_lowest_limb(Thread *t, const BigInt *big, int64_t addend) {
    size_t length = big->tag >> INT_LENGTH_SHIFT;
    BigInt *sum = TRY_ALLOCATE(t, big_int_allocate(length));
    sum->tag = big->tag;
    sum->limbs[0] = big->limbs[0] + (Limb)addend;
    copy_limbs(sum->limbs + 1, big->limbs + 1, length - 1);
    return value_of(sum);
}

static NOINLINE Value add_long(Thread *t, Value left, Value right) {
    if (adds_without_carry(left, right)) return add_to_lowest_limb(t, AS(BigInt, left), small_int_value(right));
    REQUIRE_CANONICAL(t, int_add, left, right);
    OPERAND(a, left);
    OPERAND(b, right);
    return add_operands(t, &a, &b);
}

static NOINLINE Value subtract_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_subtract, left, right);
    OPERAND(a, left);
    OPERAND(b, right);
    b.is_negative = !b.is_negative;
    return add_operands(t, &a, &b);
}

Value int_add(Thread *t, Value left, Value right) {
    Wide a, b;
    return as_wide(left, &a) && as_wide(right, &b) ? wide_to_int(t, a + b) : add_long(t, left, right);
}

Value int_subtract(Thread *t, Value left, Value right) {
    Wide a, b;
    return as_wide(left, &a) && as_wide(right, &b) ? wide_to_int(t, a - b) : subtract_long(t, left, right);
}

Value int_negate(Thread *t, Value v) {
    if (!is_big_int(v)) return int_subtract(t, small_int(0), v);
    OPERAND(a, v);
    return int_from_limbs(t, a.limbs, a.length, !a.is_negative);
}
Value int_absolute(Thread *t, Value v) { return int_sign(v) < 0 ? int_negate(t, v) : int_exact(t, v); }
Value int_invert(Thread *t, Value v) { return int_subtract(t, small_int(-1), v); }

// Multiplication

static NOINLINE Value multiply_pairs(Thread *t, Value left, Value right) {
    const Limb *a = AS(BigInt, left)->limbs, *b = AS(BigInt, right)->limbs;
    BigInt *result = TRY_ALLOCATE(t, big_int_allocate(4));
    Limb *product = result->limbs;
    UnsignedWide low = (UnsignedWide)a[0] * b[0];
    UnsignedWide first_cross = (UnsignedWide)a[0] * b[1] + (Limb)(low >> LIMB_BITS);
    UnsignedWide cross = (UnsignedWide)a[1] * b[0] + (Limb)first_cross;
    UnsignedWide high = (UnsignedWide)a[1] * b[1] + (Limb)(first_cross >> LIMB_BITS) + (Limb)(cross >> LIMB_BITS);
    product[0] = (Limb)low;
    product[1] = (Limb)cross;
    product[2] = (Limb)high;
    product[3] = (Limb)(high >> LIMB_BITS);
    result->tag = limbs_tag(product[3] ? 4 : 3, (int_tag(left) ^ int_tag(right)) & INT_IS_NEGATIVE);
    return value_of(result);
}

ALWAYS_INLINE bool has_two_limbs(Value v) {
    return has_type(v, &int_type) && (int_tag(v) & ~(size_t)INT_IS_NEGATIVE) == limbs_tag(2, false);
}

static NOINLINE Value multiply_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_multiply, left, right);
    OPERAND(a, left);
    OPERAND(b, right);
    const Operand *longer = a.length < b.length ? &b : &a;
    const Operand *shorter = a.length < b.length ? &a : &b;
    if (shorter->length == 0) return small_int(0);
    size_t length = a.length + b.length;
    OWNED Value product = value_of(TRY_ALLOCATE(t, big_int_allocate(length)));
    Limb *limbs = AS(BigInt, product)->limbs;
    if (shorter->length == 1) {
        limbs[length - 1] = mpn_mul_1(limbs, longer->limbs, (mp_size_t)longer->length, shorter->limbs[0]);
    } else {
        TRY(gmp_secure_scratch(t, length));
        if (same(left, right)) {
            mpn_sqr(limbs, a.limbs, (mp_size_t)a.length);
        } else {
            mpn_mul(limbs, longer->limbs, (mp_size_t)longer->length, shorter->limbs, (mp_size_t)shorter->length);
        }
    }
    return big_int_finish(AS(BigInt, take(&product)), length, a.is_negative != b.is_negative);
}

Value int_multiply(Thread *t, Value left, Value right) {
    Limb a, b;
    bool is_a_negative, is_b_negative;
    if (!as_one_limb(left, &a, &is_a_negative) || !as_one_limb(right, &b, &is_b_negative)) {
        return (has_two_limbs(left) && has_two_limbs(right) ? multiply_pairs : multiply_long)(t, left, right);
    }
    return int_from_magnitude(t, (UnsignedWide)a * b, is_a_negative != is_b_negative);
}

// Powers

// False if it overflows.
static bool power_small(int64_t base, int64_t exponent, int64_t *result) {
    for (*result = 1;;) {
        if (exponent % 2 == 1 && __builtin_mul_overflow(*result, base, result)) return false;
        exponent /= 2;
        if (exponent == 0) return true;
        if (__builtin_mul_overflow(base, base, &base)) return false;
    }
}

Value int_power(Thread *t, Value base, Value exponent) {
    REQUIRE_CANONICAL(t, int_power, base, exponent);
    if (int_sign(exponent) < 0) {
        double real_base, real_exponent;
        TRY(int_to_double(t, base, &real_base));
        TRY(int_to_double(t, exponent, &real_exponent));
        return double_power(t, real_base, real_exponent);
    }
    if (!is_small_int(exponent)) {
        if (int_bit_length(base) > 1) return raise_memory_error(t);
        exponent = small_int(2 + (int64_t)(int_low_bits(exponent) % 2));
    }
    int64_t times = small_int_value(exponent);
    int64_t small_result;
    if (is_small_int(base) && power_small(small_int_value(base), times, &small_result)) {
        return int_from(t, small_result);
    }
    if (same(base, small_int(2))) return int_left_shift(t, small_int(1), exponent);
    size_t bits;
    if (__builtin_mul_overflow(int_bit_length(base), (size_t)times, &bits)) return raise_memory_error(t);
    TRY(gmp_secure_scratch(t, bits / LIMB_BITS));
    OPERAND(a, base);
    GMP_INTEGER(result);
    mpz_pow_ui(result, operand_integer(&a), times);
    return int_from_gmp(t, result);
}

// Of numbers below the modulus.
ALWAYS_INLINE Limb multiply_modulo(Limb a, Limb b, Limb modulus) {
    UnsignedWide product = (UnsignedWide)a * b;
    Limb remainder;
    divide_pair((Limb)(product >> LIMB_BITS), (Limb)product, modulus, &remainder);
    return remainder;
}

static Limb power_modulo_small(Limb base, Limb exponent, Limb modulus) {
    Limb result = 1 % modulus;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) result = multiply_modulo(result, base, modulus);
        base = multiply_modulo(base, base, modulus);
    }
    return result;
}

static Value power_modulo_long(Thread *t, Value base, Value exponent, Value modulus) {
    enum { WINDOW_FACTOR = 64 };  // GMP keeps a table of up to 512 powers.
    OPERAND(a, base);
    OPERAND(e, exponent);
    OPERAND(m, modulus);
    TRY(gmp_secure_scratch(t, a.length + m.length * WINDOW_FACTOR));
    GMP_INTEGER(result);
    if (e.is_negative) {
        if (!mpz_invert(result, operand_integer(&a), operand_integer(&m))) {
            return raise_error(t, &value_error_type, "base is not invertible for the given modulus");
        }
        e.is_negative = false;
        mpz_powm(result, result, operand_integer(&e), operand_integer(&m));
    } else {
        mpz_powm(result, operand_integer(&a), operand_integer(&e), operand_integer(&m));
    }
    if (m.is_negative && mpz_sgn(result) != 0) mpz_add(result, result, operand_integer(&m));
    return int_from_gmp(t, result);
}

Value int_power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    if (!is_given(modulus)) return int_power(t, base, exponent);
    if (!is_int(base) || !is_int(exponent) || !is_int(modulus)) return VALUE_NOT_IMPLEMENTED;
    if (int_sign(modulus) == 0) return raise_error(t, &value_error_type, "pow() 3rd argument cannot be 0");
    if (int_bit_length(modulus) == 1) return small_int(0);
    OWNED Value a = TRY(int_exact(t, base));
    OWNED Value e = TRY(int_exact(t, exponent));
    OWNED Value m = TRY(int_exact(t, modulus));
    if (!is_small_int(a) || !is_small_int(e) || !is_small_int(m) || int_sign(e) < 0 || int_sign(m) < 0) {
        return power_modulo_long(t, a, e, m);
    }
    return small_int(
        (int64_t)power_modulo_small(small_int_value(int_remainder(t, a, m)), small_int_value(e), small_int_value(m)));
}

// Number theory

// Stein's method, after one division that brings the two close together.
static Limb gcd_of_limbs(Limb a, Limb b) {
    Limb least = MIN(a, b);
    b = least ? MAX(a, b) % least : MAX(a, b);
    if (least == 0 || b == 0) return least | b;
    int shared_twos = __builtin_ctzll(least | b);
    a = least >> __builtin_ctzll(least);
    for (b >>= __builtin_ctzll(b); a != b;) {
        Limb difference = MAX(a, b) - MIN(a, b);
        int twos = __builtin_ctzll(a - b);
        a = MIN(a, b);
        b = difference >> twos;
    }
    return a << shared_twos;
}

Value int_gcd(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right)) {
        return int_from_unsigned(
            t, gcd_of_limbs(magnitude_of(small_int_value(left)), magnitude_of(small_int_value(right))));
    }
    REQUIRE_CANONICAL(t, int_gcd, left, right);
    OPERAND(a, left);
    OPERAND(b, right);
    if (a.length == 0) return int_absolute(t, right);
    if (b.length == 0) return int_absolute(t, left);
    if (b.length == 1) return int_from_unsigned(t, mpn_gcd_1(a.limbs, (mp_size_t)a.length, b.limbs[0]));
    if (a.length == 1) return int_from_unsigned(t, mpn_gcd_1(b.limbs, (mp_size_t)b.length, a.limbs[0]));
    TRY(gmp_secure_scratch(t, a.length + b.length));
    GMP_INTEGER(result);
    mpz_gcd(result, operand_integer(&a), operand_integer(&b));
    return int_from_gmp(t, result);
}

Value int_square_root(Thread *t, Value v) {
    // So small a number is exact as a double, and no root of one can round up to a whole number.
    if (int_bit_length(v) < DBL_MANT_DIG) return small_int((int64_t)sqrt((double)(int64_t)int_low_bits(v)));
    OWNED Value exact = TRY(int_exact(t, v));
    OPERAND(a, exact);
    TRY(gmp_secure_scratch(t, a.length));
    size_t length = (a.length + 1) / 2;
    BigInt *root = TRY_ALLOCATE(t, big_int_allocate(length));
    mpn_sqrtrem(root->limbs, NULL, a.limbs, (mp_size_t)a.length);
    return big_int_finish(root, length, false);
}
