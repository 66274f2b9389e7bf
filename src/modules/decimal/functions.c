// Exponentials, logarithms and powers. All but whole powers are correctly rounded, by Ziv's strategy: approximate
// with some digits to spare, and start again with more if the error could straddle a point where rounding changes.
#include <math.h>

#include "modules/decimal/fixed.h"

enum { FIRST_SPARE_DIGITS = 8, ERROR_BOUND = 4, MARGIN_BITS = 16 };
enum { EXPONENT_DIGITS = 19 };  // exp of anything with more digits before its point is beyond all limits.

#define ONE DECIMAL_CONSTANT(1, 0, 1, FINITE, false)

static size_t bits_for(int64_t digits) { return (size_t)((double)digits * M_LN10 / M_LN2) + MARGIN_BITS; }

// Sets `value`, which may be negative, to about `digits` digits and within a unit, and gives its exponent.
typedef int64_t Approximation(mpz_t value, const Decimal *x, const Decimal *y, int64_t digits);

// Whether the error leaves it clear which side `value` lies of each multiple of half the last digit that is kept.
// If not, `nearest` becomes that multiple.
static bool is_decisive(mpz_t nearest, mpz_srcptr value, int64_t precision) {
    int64_t spare = (int64_t)mpz_sizeinbase(value, 10) - 1 - precision;  // GMP may count a digit too many.
    mpz_set(nearest, value);
    if (spare < FIRST_SPARE_DIGITS / 2) return false;
    GMP_INTEGER(half);
    GMP_INTEGER(gap);
    mpz_ui_pow_ui(half, 10, spare - 1);
    mpz_mul_ui(half, half, 5);
    mpz_add_ui(nearest, value, ERROR_BOUND);
    mpz_fdiv_r(gap, nearest, half);
    mpz_sub(nearest, nearest, gap);
    return mpz_cmp_ui(gap, 2UL * ERROR_BOUND) > 0;
}

// Only a power can fall exactly on such a point, and one that is still on it after `patience` digits is taken to.
static Value approximate(Job *job, Approximation *function, const Decimal *x, const Decimal *y, int64_t patience) {
    enum { WORKING_COPIES = 4 };
    GMP_INTEGER(value);
    GMP_INTEGER(nearest);
    for (int64_t spare = FIRST_SPARE_DIGITS;; spare *= 2) {
        int64_t digits = job->limits.precision + spare;
        TRY(gmp_secure_scratch(job->t,
                               WORKING_COPIES * (bits_for(digits + x->digits + (y ? y->digits : 0)) / LIMB_BITS)));
        int64_t exponent = function(value, x, y, digits);
        bool is_negative = mpz_sgn(value) < 0 || (y && x->is_negative);
        mpz_abs(value, value);
        bool is_clear = is_decisive(nearest, value, job->limits.precision);
        if (!is_clear && spare <= patience) continue;
        job->conditions |= INEXACT;
        Value result = decimal_round(job, is_negative, int_from_gmp(job->t, is_clear ? value : nearest), exponent);
        if (job->conditions & SUBNORMAL) job->conditions |= UNDERFLOWED;
        return result;
    }
}

static int64_t fixed_to_digits(mpz_t value, size_t bits, int64_t places) {
    GMP_INTEGER(power);
    mpz_ui_pow_ui(power, 10, places);
    mpz_mul(value, value, power);
    mpz_fdiv_q_2exp(value, value, bits);
    return -places;
}

// Replaces the fixed-point `value` by its exponential. `bits` has a limb to spare for the power of ten.
static int64_t exponentiate(mpz_t value, size_t bits, int64_t digits) {
    const int64_t beyond_limits = 3 * MAX_EXPONENT;
    GMP_INTEGER(tens);
    GMP_INTEGER(rest);
    fixed_log_of_ten(rest, bits);
    mpz_fdiv_qr(tens, rest, value, rest);
    int64_t power = mpz_cmpabs_ui(tens, beyond_limits) > 0 ? mpz_sgn(tens) * beyond_limits : mpz_get_si(tens);
    fixed_exp(value, rest, bits);
    return power + fixed_to_digits(value, bits, digits);
}

static int64_t approximate_exp(mpz_t value, const Decimal *x, const Decimal *y, int64_t digits) {
    size_t bits = bits_for(digits) + LIMB_BITS;
    fixed_times_decimal(value, NULL, x, bits);
    if (x->is_negative) mpz_neg(value, value);
    return exponentiate(value, bits, digits);
}

// Near one, the logarithm starts with zeros; but no more of them than the number has digits.
static int64_t logarithm_places(const Decimal *x, int64_t digits) {
    return adjusted(x) == 0 || adjusted(x) == -1 ? digits + x->digits : digits;
}

static int64_t approximate_ln(mpz_t value, const Decimal *x, const Decimal *y, int64_t digits) {
    int64_t places = logarithm_places(x, digits);
    fixed_log(value, x, bits_for(places));
    return fixed_to_digits(value, bits_for(places), places);
}

static int64_t approximate_log10(mpz_t value, const Decimal *x, const Decimal *y, int64_t digits) {
    int64_t places = logarithm_places(x, digits);
    size_t bits = bits_for(places) + LIMB_BITS;
    GMP_INTEGER(unit);
    fixed_log(value, x, bits);
    fixed_log_of_ten(unit, bits);
    mpz_mul_2exp(value, value, bits);
    mpz_fdiv_q(value, value, unit);
    return fixed_to_digits(value, bits, places);
}

static int64_t approximate_power(mpz_t value, const Decimal *x, const Decimal *y, int64_t digits) {
    size_t bits = bits_for(digits + MAX(adjusted(y) + 1, 0)) + LIMB_BITS;
    fixed_log(value, x, bits);
    fixed_times_decimal(value, value, y, bits);
    if (y->is_negative) mpz_neg(value, value);
    return exponentiate(value, bits, digits);
}

// Results that need no approximation

// Just above one if `direction` is positive, just below it if negative, and else one itself; but inexact.
static Value about_one(Job *job, bool is_negative, int direction) {
    int64_t places = job->limits.precision + 2;
    OWNED Value one = TRY(power_of_ten(job->t, places));
    job->conditions |= INEXACT;
    return decimal_round(job, is_negative, int_add(job->t, one, small_int(direction)), -places);
}

static Value beyond_limits(Job *job, bool is_negative, bool is_huge) {
    if (is_huge) return decimal_overflow(job, is_negative);
    return decimal_round(job, is_negative, small_int(1), least_exponent(&job->limits) - 2);
}

static Value is_power_of_ten(Thread *t, const Decimal *x) {
    OWNED Value power = TRY(power_of_ten(t, x->digits - 1));
    return bool_from(int_compare(x->coefficient, power) == 0);
}

// exp, ln and log10, which round to even whatever the context says

Value decimal_exp(Job *job, const Decimal *x) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_infinite(x)) {
        return x->is_negative ? decimal_exact(job->t, false, small_int(0), 0) : decimal_infinity(job->t, false);
    }
    if (is_zero(x)) return decimal_exact(job->t, false, small_int(1), 0);
    job->limits.rounding = ROUND_HALF_EVEN;
    if (adjusted(x) >= EXPONENT_DIGITS) return beyond_limits(job, false, !x->is_negative);
    if (adjusted(x) < -job->limits.precision - 2) return about_one(job, false, x->is_negative ? -1 : 1);
    return approximate(job, approximate_exp, x, NULL, INT64_MAX);
}

static Value logarithm(Job *job, const Decimal *x, Approximation *function) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_zero(x)) return decimal_infinity(job->t, true);
    if (x->is_negative) return decimal_invalid(job, INVALID_OPERATION);
    if (is_infinite(x)) return decimal_infinity(job->t, false);
    job->limits.rounding = ROUND_HALF_EVEN;
    bool may_be_exact = adjusted(x) == 0 || function == approximate_log10;
    if (may_be_exact && TRY_TEST(is_power_of_ten(job->t, x))) return decimal_logb(job, x);
    return approximate(job, function, x, NULL, INT64_MAX);
}

Value decimal_ln(Job *job, const Decimal *x) { return logarithm(job, x, approximate_ln); }
Value decimal_log10(Job *job, const Decimal *x) { return logarithm(job, x, approximate_log10); }

// Powers

typedef enum { NOT_WHOLE, WHOLE_EVEN, WHOLE_ODD } Wholeness;

// A Wholeness, as an int.
static Value wholeness_of(Thread *t, const Decimal *x) {
    if (!is_finite(x)) return small_int(NOT_WHOLE);
    if (x->exponent > 0) return small_int(WHOLE_EVEN);
    OWNED Value whole = VALUE_EMPTY;
    OWNED Value fraction = VALUE_EMPTY;
    TRY(split_digits(t, x->coefficient, -x->exponent, &whole, &fraction));
    return small_int(!is_nought(fraction) ? NOT_WHOLE : int_low_bits(whole) % 2 ? WHOLE_ODD : WHOLE_EVEN);
}

// `x` is one, perhaps with zeros after its point, each of which a positive whole power multiplies.
static Value power_of_one(Job *job, const Decimal *x, const Decimal *y, bool is_negative) {
    int64_t most = job->limits.precision - 1;
    int64_t zeros = 0;
    if (!y->is_negative && x->exponent < 0) {
        OWNED Value times = adjusted(y) < EXPONENT_DIGITS ? TRY(coefficient_at(job, y, 0)) : small_int(MAX_PRECISION);
        if (!is_small_int(times) || __builtin_mul_overflow(-x->exponent, small_int_value(times), &zeros)) {
            zeros = INT64_MAX;
        }
    }
    if (zeros > most) job->conditions |= ROUNDED;
    return decimal_round(job, is_negative, power_of_ten(job->t, MIN(zeros, most)), -MIN(zeros, most));
}

// By squaring and multiplying with digits to spare, in the order that gives CPython's results.
static Value whole_power(Job *job, const Decimal *x, const Decimal *y) {
    OWNED Value times = TRY(coefficient_at(job, y, 0));
    Job work = {job->t, WIDEST_LIMITS};
    work.limits.precision = job->limits.precision + adjusted(y) + 3 + y->is_negative;
    OWNED Value base = TRY(y->is_negative ? decimal_divide(&work, &ONE, x) : decimal_with_sign(job->t, x, false));
    OWNED Value result = retain(base);
    for (size_t bit = int_bit_length(times) - 1; bit-- > 0 && !(work.conditions & (OVERFLOWED | CLAMPED));) {
        replace(&result, TRY(decimal_multiply(&work, as_decimal(result), as_decimal(result))));
        if (int_limb_at(times, bit / LIMB_BITS) >> bit % LIMB_BITS & 1) {
            replace(&result, TRY(decimal_multiply(&work, as_decimal(result), as_decimal(base))));
        }
    }
    const Decimal *power = as_decimal(result);
    bool is_negative = x->is_negative && int_low_bits(times) % 2 == 1;
    if (is_infinite(power) || is_zero(power)) return beyond_limits(job, is_negative, is_infinite(power));
    job->conditions |= work.conditions & (INEXACT | ROUNDED);
    Value rounded = decimal_round(job, is_negative, retain(power->coefficient), power->exponent);
    if ((job->conditions & SUBNORMAL) && (job->conditions & INEXACT)) job->conditions |= UNDERFLOWED;
    return rounded;
}

// `x` is not one, and `is_growing` says whether the result is above one in magnitude.
static Value finite_power(Job *job, const Decimal *x, const Decimal *y, Wholeness wholeness, bool is_growing) {
    // The logarithm of x lies between 10**-digits and 10**EXPONENT_DIGITS.
    bool is_negative = x->is_negative && wholeness == WHOLE_ODD;
    if (adjusted(y) > EXPONENT_DIGITS + logarithm_places(x, 1)) return beyond_limits(job, is_negative, is_growing);
    if (wholeness != NOT_WHOLE) return whole_power(job, x, y);
    if (adjusted(y) < -job->limits.precision - EXPONENT_DIGITS - 3) return about_one(job, false, is_growing ? 1 : -1);
    return approximate(job, approximate_power, x, y,
                       2 * (job->limits.precision + x->digits + y->digits + EXPONENT_DIGITS));
}

Value decimal_power(Job *job, const Decimal *x, const Decimal *y) {
    Thread *t = job->t;
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (is_zero(y)) {
        return is_zero(x) ? decimal_invalid(job, INVALID_OPERATION) : decimal_exact(t, false, small_int(1), 0);
    }
    Wholeness wholeness = small_int_value(TRY(wholeness_of(t, y)));
    if (x->is_negative && !is_zero(x) && wholeness == NOT_WHOLE) return decimal_invalid(job, INVALID_OPERATION);
    bool is_negative = x->is_negative && wholeness == WHOLE_ODD;

    Decimal magnitude = *x;
    magnitude.is_negative = false;
    int order = TRY_ORDER(decimal_order(t, &magnitude, &ONE));
    if (order == 0) return wholeness == NOT_WHOLE ? about_one(job, false, 0) : power_of_one(job, x, y, is_negative);
    bool is_growing = (order > 0) != y->is_negative;
    if (is_finite(x) && is_finite(y) && !is_zero(x)) return finite_power(job, x, y, wholeness, is_growing);
    return is_growing ? decimal_infinity(t, is_negative) : decimal_exact(t, is_negative, small_int(0), 0);
}

// The whole number `x` modulo `modulus`, without writing out its zeros.
static Value residue(Job *job, const Decimal *x, Value modulus) {
    OWNED Value coefficient = TRY(coefficient_at(job, x, MAX(x->exponent, 0)));
    OWNED Value scale = TRY(int_power_modulo(job->t, small_int(10), small_int(MAX(x->exponent, 0)), modulus));
    return int_multiply(job->t, coefficient, scale);
}

Value decimal_power_modulo(Job *job, const Decimal *x, const Decimal *y, const Decimal *z) {
    Thread *t = job->t;
    if (is_nan(x) || is_nan(y) || is_nan(z)) return decimal_pass_nan(job, y->kind > x->kind ? y : x, z);
    Wholeness parity = small_int_value(TRY(wholeness_of(t, y)));
    bool are_whole = parity != NOT_WHOLE && small_int_value(TRY(wholeness_of(t, x))) != NOT_WHOLE &&
                     small_int_value(TRY(wholeness_of(t, z))) != NOT_WHOLE;
    if (!are_whole || is_zero(z) || adjusted(z) >= job->limits.precision ||
        (is_zero(y) ? is_zero(x) : y->is_negative)) {
        return decimal_invalid(job, INVALID_OPERATION);
    }
    OWNED Value modulus = TRY(coefficient_at(job, z, 0));
    OWNED Value base = TRY(residue(job, x, modulus));
    OWNED Value times = TRY(coefficient_at(job, y, MAX(y->exponent, 0)));
    OWNED Value result = TRY(int_power_modulo(t, base, times, modulus));
    for (int64_t zeros = y->exponent; zeros > 0 && int_bit_length(result) > 1; zeros--) {
        replace(&result, TRY(int_power_modulo(t, result, small_int(10), modulus)));
    }
    return decimal_exact(t, x->is_negative && parity == WHOLE_ODD, take(&result), 0);
}
