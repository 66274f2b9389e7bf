// Addition, multiplication, the divisions and the square root.
#include "modules/decimal/number.h"
#include "object/tuple.h"

// Addition

// `x` has the greater exponent. A `y` too small to do more than tip the rounding is replaced by one that is not so
// far off, so that the work never grows with the exponents.
static Value add_finite(Job *job, const Decimal *x, bool is_x_negative, const Decimal *y, bool is_y_negative) {
    Thread *t = job->t;
    Value lesser = y->coefficient;
    int64_t exponent = y->exponent;
    int64_t negligible = x->exponent + MIN(-1, x->digits - job->limits.precision - 2);
    if (!is_zero(x) && adjusted(y) < negligible) {
        lesser = small_int(!is_zero(y));
        exponent = negligible;
    }
    OWNED Value greater =
        x->exponent == exponent ? retain(x->coefficient) : TRY(append_zeros(t, x->coefficient, x->exponent - exponent));
    if (is_x_negative == is_y_negative) return decimal_round(job, is_x_negative, int_add(t, greater, lesser), exponent);
    int order = int_compare(greater, lesser);
    if (order == 0) return decimal_round(job, job->limits.rounding == ROUND_FLOOR, small_int(0), exponent);
    if (order > 0) return decimal_round(job, is_x_negative, int_subtract(t, greater, lesser), exponent);
    return decimal_round(job, is_y_negative, int_subtract(t, lesser, greater), exponent);
}

static Value add_signed(Job *job, const Decimal *x, const Decimal *y, bool is_y_negative) {
    if (LIKELY(is_finite(x) && is_finite(y))) {
        return x->exponent >= y->exponent ? add_finite(job, x, x->is_negative, y, is_y_negative)
                                          : add_finite(job, y, is_y_negative, x, x->is_negative);
    }
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (x->kind == y->kind && x->is_negative != is_y_negative) return decimal_invalid(job, INVALID_OPERATION);
    return decimal_infinity(job->t, is_infinite(x) ? x->is_negative : is_y_negative);
}

Value decimal_add(Job *job, const Decimal *x, const Decimal *y) { return add_signed(job, x, y, y->is_negative); }
Value decimal_subtract(Job *job, const Decimal *x, const Decimal *y) { return add_signed(job, x, y, !y->is_negative); }

// Multiplication

Value decimal_multiply(Job *job, const Decimal *x, const Decimal *y) {
    if (LIKELY(is_finite(x) && is_finite(y))) return decimal_round_product(job, x, y);
    bool is_negative = x->is_negative != y->is_negative;
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    return is_zero(x) || is_zero(y) ? decimal_invalid(job, INVALID_OPERATION) : decimal_infinity(job->t, is_negative);
}

Value decimal_fma(Job *job, const Decimal *x, const Decimal *y, const Decimal *z) {
    OWNED Value product = VALUE_EMPTY;
    if (is_finite(x) && is_finite(y)) {
        Value coefficient = int_multiply(job->t, x->coefficient, y->coefficient);
        product = TRY(decimal_exact(job->t, x->is_negative != y->is_negative, coefficient, x->exponent + y->exponent));
    } else {
        product = TRY(decimal_multiply(job, x, y));
        if (job->conditions & INVALID_OPERATION) return take(&product);
    }
    return decimal_add(job, as_decimal(product), z);
}

// Division

// Fits a result that was cut off after a digit more than the precision. If that lost nothing, it comes as near to
// the ideal exponent as it can.
static Value round_truncated(Job *job, bool is_negative, Value coefficient, int64_t exponent, bool is_exact,
                             int64_t ideal) {
    Thread *t = job->t;
    if (is_exact) {
        int64_t count;
        Value stripped = TRY(strip_zeros(t, coefficient, ideal - exponent, &count));
        return decimal_round(job, is_negative, stripped, exponent + count);
    }
    bool looks_exact = is_nought(TRY(int_remainder(t, coefficient, small_int(5))));
    return decimal_round(job, is_negative, int_add(t, coefficient, small_int(looks_exact)), exponent);
}

// At a precision that is far more than an exact result could need, it is tried at this one first.
static int64_t trial_precision(const Job *job, int64_t enough) {
    enum { MODEST_PRECISION = 100 };
    return job->limits.precision > MODEST_PRECISION + 2 * enough ? enough : job->limits.precision;
}

static Value divide_to(Job *job, const Decimal *x, const Decimal *y, int64_t precision) {
    Thread *t = job->t;
    int64_t shift = y->digits - x->digits + precision + 1;
    OWNED Value dividend = TRY(append_zeros(t, x->coefficient, MAX(shift, 0)));
    OWNED Value divisor = TRY(append_zeros(t, y->coefficient, MAX(-shift, 0)));
    OWNED Value quotient = VALUE_EMPTY;
    OWNED Value remainder = VALUE_EMPTY;
    TRY(int_divide(t, dividend, divisor, &quotient, &remainder));
    if (!is_nought(remainder) && precision < job->limits.precision) return divide_to(job, x, y, job->limits.precision);
    int64_t ideal = x->exponent - y->exponent;
    return round_truncated(job, x->is_negative != y->is_negative, quotient, ideal - shift, is_nought(remainder), ideal);
}

// Of small coefficients: the exact quotient if it needs only a few more digits, or else VALUE_EMPTY.
static Value divide_briefly(Job *job, const Decimal *x, const Decimal *y) {
    enum { EXTRA_DIGITS = 6, EXTRA_SCALE = 1000000 };
    int64_t divisor = small_int_value(y->coefficient);
    int64_t dividend;
    if (__builtin_mul_overflow(small_int_value(x->coefficient), EXTRA_SCALE, &dividend) || dividend % divisor != 0) {
        return VALUE_EMPTY;
    }
    int64_t quotient = dividend / divisor;
    int extra = EXTRA_DIGITS;
    for (; extra > 0 && quotient % 10 == 0; extra--) quotient /= 10;
    return decimal_round(job, x->is_negative != y->is_negative, int_from(job->t, quotient),
                         x->exponent - y->exponent - extra);
}

// The quotient, exact or whole, if an operand is special or the divisor is zero; or else VALUE_EMPTY.
static Value special_quotient(Job *job, const Decimal *x, const Decimal *y, int64_t zero_exponent) {
    if (LIKELY(is_finite(x) && is_finite(y) && !is_zero(y))) return VALUE_EMPTY;
    bool is_negative = x->is_negative != y->is_negative;
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (is_infinite(x)) {
        return is_infinite(y) ? decimal_invalid(job, INVALID_OPERATION) : decimal_infinity(job->t, is_negative);
    }
    if (is_infinite(y)) return decimal_exact(job->t, is_negative, small_int(0), zero_exponent);
    if (is_zero(x)) return decimal_invalid(job, DIVISION_UNDEFINED);
    job->conditions |= DIVISION_BY_ZERO;
    return decimal_infinity(job->t, is_negative);
}

Value decimal_divide(Job *job, const Decimal *x, const Decimal *y) {
    enum { GROWTH = 4 };  // Dividing by a power of two takes fewer than four digits for each of the divisor's.
    if (is_finite(x) && is_infinite(y)) job->conditions |= CLAMPED;
    Value special = special_quotient(job, x, y, least_exponent(&job->limits));
    if (!is_empty(special)) return special;
    if (is_zero(x)) {
        return decimal_round(job, x->is_negative != y->is_negative, small_int(0), x->exponent - y->exponent);
    }
    if (is_small_int(x->coefficient) && is_small_int(y->coefficient)) {
        Value quotient = divide_briefly(job, x, y);
        if (!is_empty(quotient)) return quotient;
    }
    Value rounded = decimal_round_quotient(job, x, y);
    if (!is_empty(rounded)) return rounded;
    return divide_to(job, x, y, trial_precision(job, x->digits + GROWTH * y->digits));
}

// The three are coefficients; the last two are at `exponent`.
typedef struct {
    Value quotient, remainder, divisor;
    int64_t exponent;
} Division;

static void division_release(Division *division) {
    release(division->quotient);
    release(division->remainder);
    release(division->divisor);
}
#define DIVISION(name) __attribute__((cleanup(division_release))) Division name = {0}

static Value fits_precision(Job *job, Value coefficient) {
    return bool_from(small_int_value(TRY(count_digits(job->t, coefficient))) <= job->limits.precision);
}

// Of finite numbers, by one that is not zero. VALUE_FALSE if the quotient has too many digits.
static Value divide_whole(Job *job, const Decimal *x, const Decimal *y, Division *result) {
    Thread *t = job->t;
    if (!is_zero(x) && adjusted(x) - adjusted(y) > job->limits.precision) return VALUE_FALSE;
    result->exponent = MIN(x->exponent, y->exponent);
    OWNED Value dividend = TRY(append_zeros(t, x->coefficient, x->exponent - result->exponent));
    if (is_zero(x) || adjusted(x) < adjusted(y) - 1) {
        // The divisor may be too great to write out. Any that is more than twice the dividend does as well.
        OWNED Value successor = TRY(int_add(t, dividend, small_int(1)));
        result->divisor = TRY(append_zeros(t, successor, 1));
    } else {
        result->divisor = TRY(append_zeros(t, y->coefficient, y->exponent - result->exponent));
    }
    TRY(int_divide(t, dividend, result->divisor, &result->quotient, &result->remainder));
    return fits_precision(job, result->quotient);
}

Value decimal_divide_int(Job *job, const Decimal *x, const Decimal *y) {
    Value special = special_quotient(job, x, y, 0);
    if (!is_empty(special)) return special;
    DIVISION(division);
    if (!TRY_TEST(divide_whole(job, x, y, &division))) return decimal_invalid(job, DIVISION_IMPOSSIBLE);
    return decimal_round(job, x->is_negative != y->is_negative, take(&division.quotient), 0);
}

static Value remainder_of(Job *job, const Decimal *x, const Decimal *y, bool is_nearest) {
    Thread *t = job->t;
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (is_infinite(x) || is_zero(y)) return decimal_invalid(job, is_zero(x) ? DIVISION_UNDEFINED : INVALID_OPERATION);
    if (is_infinite(y)) return decimal_apply(job, x);
    DIVISION(division);
    if (!TRY_TEST(divide_whole(job, x, y, &division))) return decimal_invalid(job, DIVISION_IMPOSSIBLE);
    if (is_nearest) {
        OWNED Value shortfall = TRY(int_subtract(t, division.divisor, division.remainder));
        int order = int_compare(division.remainder, shortfall);
        if (order > 0 || (order == 0 && int_low_bits(division.quotient) % 2 == 1)) {
            OWNED Value quotient = TRY(int_add(t, division.quotient, small_int(1)));
            if (!TRY_TEST(fits_precision(job, quotient))) return decimal_invalid(job, DIVISION_IMPOSSIBLE);
            return decimal_round(job, !x->is_negative, take(&shortfall), division.exponent);
        }
    }
    return decimal_round(job, x->is_negative, take(&division.remainder), division.exponent);
}

Value decimal_remainder(Job *job, const Decimal *x, const Decimal *y) { return remainder_of(job, x, y, false); }
Value decimal_remainder_near(Job *job, const Decimal *x, const Decimal *y) { return remainder_of(job, x, y, true); }

Value decimal_divmod(Job *job, const Decimal *x, const Decimal *y) {
    DIVISION(division);
    if (!is_finite(x) || !is_finite(y) || is_zero(y) || !TRY_TEST(divide_whole(job, x, y, &division))) {
        Value quotient = TRY(decimal_divide_int(job, x, y));
        return TUPLE_OWNED(job->t, quotient, decimal_remainder(job, x, y));
    }
    Value quotient = TRY(decimal_round(job, x->is_negative != y->is_negative, take(&division.quotient), 0));
    return TUPLE_OWNED(job->t, quotient,
                       decimal_round(job, x->is_negative, take(&division.remainder), division.exponent));
}

// The square root

static Value root_to(Job *job, const Decimal *x, int64_t precision) {
    Thread *t = job->t;
    int64_t shift = MAX(2 * (precision + 1) - x->digits, 0);
    shift += (x->exponent - shift) % 2 != 0;
    OWNED Value scaled = TRY(append_zeros(t, x->coefficient, shift));
    OWNED Value root = TRY(int_square_root(t, scaled));
    OWNED Value square = TRY(int_multiply(t, root, root));
    bool is_exact = int_compare(square, scaled) == 0;
    if (!is_exact && precision < job->limits.precision) return root_to(job, x, job->limits.precision);
    return round_truncated(job, false, root, (x->exponent - shift) / 2, is_exact, x->exponent >> 1);
}

Value decimal_sqrt(Job *job, const Decimal *x) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_zero(x)) return decimal_round(job, x->is_negative, small_int(0), x->exponent >> 1);
    if (x->is_negative) return decimal_invalid(job, INVALID_OPERATION);
    if (is_infinite(x)) return decimal_infinity(job->t, false);
    job->limits.rounding = ROUND_HALF_EVEN;
    return root_to(job, x, trial_precision(job, x->digits));
}
