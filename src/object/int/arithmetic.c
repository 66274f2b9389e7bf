// Arithmetic on ints. Each operation tries operands of one or two limbs in the CPU's own arithmetic, and leaves
// the rest to a function apart, so that the short cut needs no stack frame.
#include <float.h>
#include <math.h>

#include "object/float.h"
#include "object/int/limbs.h"
#include "object/tuple.h"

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

static NOINLINE Value add_long(Thread *t, Value left, Value right) {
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

Value int_negate(Thread *t, Value v) { return int_subtract(t, small_int(0), v); }
Value int_absolute(Thread *t, Value v) { return int_sign(v) < 0 ? int_negate(t, v) : int_exact(t, v); }
Value int_invert(Thread *t, Value v) { return int_subtract(t, small_int(-1), v); }

// Multiplication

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
        return multiply_long(t, left, right);
    }
    return int_from_magnitude(t, (UnsignedWide)a * b, is_a_negative != is_b_negative);
}

// Division

static Value raise_division_by_zero(Thread *t) {
    return raise_error(t, &zero_division_error_type, "integer division or modulo by zero");
}

// Floor division of canonical ints, by one that is not zero. Stores two owned values.
static Value divide_long(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    OPERAND(a, left);
    OPERAND(b, right);
    size_t length = a.length < b.length ? 0 : a.length - b.length + 1;
    OWNED Value whole = value_of(TRY_ALLOCATE(t, big_int_allocate(length + 1)));
    OWNED Value rest = value_of(TRY_ALLOCATE(t, big_int_allocate(b.length)));
    Limb *whole_limbs = AS(BigInt, whole)->limbs;
    Limb *rest_limbs = AS(BigInt, rest)->limbs;
    whole_limbs[length] = 0;
    if (length == 0) {
        mpn_zero(rest_limbs, (mp_size_t)b.length);
        memcpy(rest_limbs, a.limbs, a.length * sizeof(Limb));
    } else {
        if (b.length > 1) TRY(gmp_secure_scratch(t, a.length));
        mpn_tdiv_qr(whole_limbs, rest_limbs, 0, a.limbs, (mp_size_t)a.length, b.limbs, (mp_size_t)b.length);
    }
    bool is_negative = a.is_negative != b.is_negative;
    if (is_negative && !mpn_zero_p(rest_limbs, (mp_size_t)b.length)) {
        mpn_add_1(whole_limbs, whole_limbs, (mp_size_t)length + 1, 1);
        mpn_sub_n(rest_limbs, b.limbs, rest_limbs, (mp_size_t)b.length);
    }
    *quotient = big_int_finish(AS(BigInt, take(&whole)), length + 1, is_negative);
    *remainder = big_int_finish(AS(BigInt, take(&rest)), b.length, b.is_negative);
    return VALUE_NONE;
}

typedef struct {
    int64_t quotient, remainder;
} SmallDivision;

ALWAYS_INLINE SmallDivision divide_small(Value left, Value right) {
    int64_t divisor = small_int_value(right);
    SmallDivision result = {small_int_value(left) / divisor, small_int_value(left) % divisor};
    if (result.remainder != 0 && (result.remainder < 0) != (divisor < 0)) {
        result.quotient--;
        result.remainder += divisor;
    }
    return result;
}

Value int_divide(Thread *t, Value left, Value right, Value *quotient, Value *remainder) {
    if (int_sign(right) == 0) return raise_division_by_zero(t);
    if (is_small_int(left) && is_small_int(right)) {
        SmallDivision result = divide_small(left, right);
        *quotient = TRY(int_from(t, result.quotient));
        *remainder = small_int(result.remainder);
        return VALUE_NONE;
    }
    OWNED Value a = TRY(int_exact(t, left));
    OWNED Value b = TRY(int_exact(t, right));
    return divide_long(t, a, b, quotient, remainder);
}

// Whether `left` is a BigInt and `right` a canonical int of one limb, and both are positive.
ALWAYS_INLINE bool is_short_division(Value left, Value right, Limb *divisor) {
    bool is_negative;
    return is_big_int(left) && !(int_tag(left) & INT_IS_NEGATIVE) && as_one_limb(right, divisor, &is_negative) &&
           !is_negative && *divisor != 0;
}

static NOINLINE Value floor_divide_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_floor_divide, left, right);
    Value quotient, remainder;
    TRY(int_divide(t, left, right, &quotient, &remainder));
    release(remainder);
    return quotient;
}

Value int_floor_divide(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right) && small_int_value(right) != 0) {
        return int_from(t, divide_small(left, right).quotient);
    }
    Limb divisor;
    if (!is_short_division(left, right, &divisor)) return floor_divide_long(t, left, right);
    const Limb *limbs = AS(BigInt, left)->limbs;
    size_t length = int_tag(left) >> INT_LENGTH_SHIFT;
    if (length == 1) return int_from_magnitude(t, limbs[0] / divisor, false);
    if (length == 2) return int_from_magnitude(t, ((UnsignedWide)limbs[1] << LIMB_BITS | limbs[0]) / divisor, false);
    BigInt *quotient = TRY_ALLOCATE(t, big_int_allocate(length));
    mpn_divrem_1(quotient->limbs, 0, limbs, (mp_size_t)length, divisor);
    return big_int_finish(quotient, length, false);
}

static NOINLINE Value remainder_long(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_remainder, left, right);
    if (same(right, small_int(0))) return raise_error(t, &zero_division_error_type, "integer modulo by zero");
    Value quotient, remainder;
    TRY(divide_long(t, left, right, &quotient, &remainder));
    release(quotient);
    return remainder;
}

Value int_remainder(Thread *t, Value left, Value right) {
    if (is_small_int(left) && is_small_int(right) && small_int_value(right) != 0) {
        return small_int(divide_small(left, right).remainder);
    }
    Limb divisor;
    if (!is_short_division(left, right, &divisor)) return remainder_long(t, left, right);
    const Limb *limbs = AS(BigInt, left)->limbs;
    size_t length = int_tag(left) >> INT_LENGTH_SHIFT;
    if (length == 1 || (divisor & (divisor - 1)) == 0) return int_from_magnitude(t, limbs[0] % divisor, false);
    if (length == 2) return int_from_magnitude(t, ((UnsignedWide)limbs[1] << LIMB_BITS | limbs[0]) % divisor, false);
    return int_from_magnitude(t, mpn_mod_1(limbs, (mp_size_t)length, divisor), false);
}

Value int_divmod(Thread *t, Value left, Value right) {
    if (!is_int(left) || !is_int(right)) return VALUE_NOT_IMPLEMENTED;
    Value quotient, remainder;
    TRY(int_divide(t, left, right, &quotient, &remainder));
    return TUPLE_OWNED(t, quotient, remainder);
}

Value int_divide_nearest(Thread *t, Value left, Value right) {
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, left, right, &quotient, &remainder));
    OWNED Value doubled = TRY(int_add(t, remainder, remainder));
    int order = int_compare(doubled, right) * int_sign(right);
    bool rounds_up = order > 0 || (order == 0 && int_low_bits(quotient) % 2 == 1);
    return int_add(t, quotient, small_int(rounds_up));
}

// The magnitude of the quotient, correctly rounded. It is worked out to 62 or 63 bits, of which the lowest stands
// for all the rest. A long double holds that exactly even where a double is subnormal, so it is rounded only once.
static Value divide_to_double(Thread *t, Value left, Value right, double *result) {
    _Static_assert(LDBL_MANT_DIG >= LIMB_BITS, "a long double holds a limb");
    enum { QUOTIENT_BITS = 62 };
    ssize_t exponent = (ssize_t)int_bit_length(left) - (ssize_t)int_bit_length(right) - QUOTIENT_BITS;
    if (exponent > DBL_MAX_EXP || exponent < 2 * DBL_MIN_EXP) {
        *result = exponent > 0 ? INFINITY : 0;
        return VALUE_NONE;
    }
    OWNED Value a = TRY(int_absolute(t, left));
    OWNED Value b = TRY(int_absolute(t, right));
    Value *scaled = exponent < 0 ? &a : &b;
    replace(scaled, TRY(int_left_shift(t, *scaled, small_int(exponent < 0 ? -exponent : exponent))));
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, a, b, &quotient, &remainder));
    *result = (double)ldexpl((long double)(int_low_bits(quotient) | int_sign(remainder)), (int)exponent);
    return VALUE_NONE;
}

Value int_true_divide(Thread *t, Value left, Value right) {
    REQUIRE_CANONICAL(t, int_true_divide, left, right);
    if (same(right, small_int(0))) return raise_error(t, &zero_division_error_type, "division by zero");
    if (int_bit_length(left) <= DBL_MANT_DIG && int_bit_length(right) <= DBL_MANT_DIG) {
        return float_from(t, (double)small_int_value(left) / (double)small_int_value(right));
    }
    double magnitude;
    TRY(divide_to_double(t, left, right, &magnitude));
    if (isinf(magnitude)) return raise_error(t, &overflow_error_type, "integer division result too large for a float");
    return float_from(t, (int_sign(left) < 0) != (int_sign(right) < 0) ? -magnitude : magnitude);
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
    if (is_small_int(base) && power_small(small_int_value(base), times, &small_result))
        return int_from(t, small_result);
    if (same(base, small_int(2))) return int_left_shift(t, small_int(1), exponent);
    size_t bits;
    if (__builtin_mul_overflow(int_bit_length(base), (size_t)times, &bits)) return raise_memory_error(t);
    TRY(gmp_secure_scratch(t, bits / LIMB_BITS));
    OPERAND(a, base);
    GMP_INTEGER(result);
    mpz_pow_ui(result, operand_integer(&a), times);
    return int_from_gmp(t, result);
}

static Limb power_modulo_small(Limb base, Limb exponent, Limb modulus) {
    Limb result = 1 % modulus;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) result = (Limb)((UnsignedWide)result * base % modulus);
        base = (Limb)((UnsignedWide)base * base % modulus);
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
    return small_int((int64_t)power_modulo_small(divide_small(a, m).remainder, small_int_value(e), small_int_value(m)));
}

// Number theory

Value int_gcd(Thread *t, Value left, Value right) {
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
