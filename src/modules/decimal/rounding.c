// Making results, and the operations that only round.
#include "modules/decimal/number.h"
#include "modules/decimal/wide.h"

// Making

ALWAYS_INLINE Value decimal_new(Thread *t, Kind kind, bool is_negative, Value coefficient, int64_t exponent,
                                int64_t digits) {
    Decimal *x = object_allocate(SPACE_PLAIN, &decimal_type, sizeof(Decimal));
    if (UNLIKELY(!x)) {
        release(coefficient);
        return raise_memory_error(t);
    }
    *x = (Decimal){x->header, coefficient, exponent, digits, -1, kind, is_negative};
    return value_of(x);
}

Value decimal_exact(Thread *t, bool is_negative, Value coefficient, int64_t exponent) {
    if (is_small_int(coefficient)) {
        return decimal_new(t, FINITE, is_negative, coefficient, exponent,
                           count_wide_digits((Limb)small_int_value(coefficient)));
    }
    OWNED Value held = TRY(coefficient);
    int64_t digits = small_int_value(TRY(count_digits(t, held)));
    return decimal_new(t, FINITE, is_negative, take(&held), exponent, digits);
}

Value decimal_special(Thread *t, Kind kind, bool is_negative, Value coefficient) {
    Value result = TRY(decimal_exact(t, is_negative, coefficient, 0));
    as_decimal(result)->kind = kind;
    return result;
}

Value decimal_with_sign(Thread *t, const Decimal *x, bool is_negative) {
    return decimal_new(t, x->kind, is_negative, retain(x->coefficient), x->exponent, x->digits);
}

Value decimal_invalid(Job *job, Conditions condition) {
    job->conditions |= condition;
    return decimal_special(job->t, QUIET_NAN, false, small_int(0));
}

static Value fit_nan(Job *job, const Decimal *nan, Kind kind) {
    Value payload = last_digits(job->t, nan->coefficient, job->limits.precision - job->limits.clamps);
    return decimal_special(job->t, kind, nan->is_negative, payload);
}

Value decimal_pass_nan(Job *job, const Decimal *x, const Decimal *y) {
    const Decimal *nan = y && y->kind > x->kind ? y : x;
    if (nan->kind == SIGNALING_NAN) job->conditions |= INVALID_OPERATION;
    return fit_nan(job, nan, QUIET_NAN);
}

// Rounding

// Whether an inexact result moves away from zero. `order` compares what was dropped with half a unit.
ALWAYS_INLINE bool rounds_away(Rounding rounding, bool is_negative, int order, bool is_odd, bool ends_in_0_or_5) {
    switch (rounding) {
        case ROUND_UP: return true;
        case ROUND_DOWN: return false;
        case ROUND_CEILING: return !is_negative;
        case ROUND_FLOOR: return is_negative;
        case ROUND_HALF_UP: return order >= 0;
        case ROUND_HALF_DOWN: return order > 0;
        case ROUND_HALF_EVEN: return order > 0 || (order == 0 && is_odd);
        default: return ends_in_0_or_5;
    }
}

// What `kept` becomes, given the `count` digits that were dropped after it.
ALWAYS_INLINE UnsignedWide round_wide(Job *job, bool is_negative, UnsignedWide kept, UnsignedWide dropped,
                                      int64_t count) {
    if (dropped == 0) return kept;
    job->conditions |= INEXACT;
    UnsignedWide half = WIDE_TENS[count] / 2;
    Rounding rounding = job->limits.rounding;
    return kept + rounds_away(rounding, is_negative, (dropped > half) - (dropped < half), kept % 2,
                              rounding == ROUND_05UP && kept % 5 == 0);
}

static Value drop_wide_digits(Job *job, bool is_negative, UnsignedWide coefficient, int64_t count) {
    UnsignedWide dropped;
    UnsignedWide kept = split_wide(coefficient, count, &dropped);
    return int_from_magnitude(job->t, round_wide(job, is_negative, kept, dropped, count), false);
}

// As an int.
static Value compare_with_half(Thread *t, Value part, Value whole) {
    Wide a, b;
    if (as_wide(part, &a) && as_wide(whole, &b)) return small_int((2 * a > b) - (2 * a < b));
    OWNED Value doubled = TRY(int_add(t, part, part));
    return small_int(int_compare(doubled, whole));
}

// The coefficient without its last `count` digits, rounded.
static Value drop_digits(Job *job, bool is_negative, Value coefficient, int64_t digits, int64_t count) {
    Thread *t = job->t;
    Wide wide;
    if (count <= WIDE_DIGITS && as_wide(coefficient, &wide)) return drop_wide_digits(job, is_negative, wide, count);
    OWNED Value kept = small_int(0);
    OWNED Value dropped = VALUE_EMPTY;
    int order = -1;
    if (count <= digits) {
        OWNED Value unit = TRY(power_of_ten(t, count));
        TRY(split_digits(t, coefficient, count, &kept, &dropped));
        if (is_nought(dropped)) return take(&kept);
        order = TRY_ORDER(compare_with_half(t, dropped, unit));
    } else if (is_nought(coefficient)) {
        return coefficient;
    }
    job->conditions |= INEXACT;
    Rounding rounding = job->limits.rounding;
    bool ends_in_0_or_5 = rounding == ROUND_05UP && is_nought(TRY(int_remainder(t, kept, small_int(5))));
    if (!rounds_away(rounding, is_negative, order, int_low_bits(kept) % 2, ends_in_0_or_5)) return take(&kept);
    if (is_small_int(kept) || int_low_bits(kept) == UINT64_MAX) return int_add(t, kept, small_int(1));
    AS(BigInt, kept)->limbs[0]++;  // The quotient is new, so nothing else has seen it.
    return take(&kept);
}

Value coefficient_at(Job *job, const Decimal *x, int64_t exponent) {
    if (exponent <= x->exponent) return append_zeros(job->t, x->coefficient, x->exponent - exponent);
    return drop_digits(job, x->is_negative, x->coefficient, x->digits, exponent - x->exponent);
}

static Value decimal_largest(Job *job, bool is_negative) {
    OWNED Value power = TRY(power_of_ten(job->t, job->limits.precision));
    return decimal_exact(job->t, is_negative, int_subtract(job->t, power, small_int(1)), top_exponent(&job->limits));
}

Value decimal_overflow(Job *job, bool is_negative) {
    job->conditions |= OVERFLOWED | INEXACT | ROUNDED;
    bool reaches_infinity = rounds_away(job->limits.rounding, is_negative, 1, true, false);
    return reaches_infinity ? decimal_infinity(job->t, is_negative) : decimal_largest(job, is_negative);
}

static Value round_zero(Job *job, bool is_negative, int64_t exponent) {
    const Limits *limits = &job->limits;
    int64_t greatest = limits->clamps ? top_exponent(limits) : limits->greatest_power;
    int64_t fitted = MAX(least_exponent(limits), MIN(exponent, greatest));
    if (fitted != exponent) job->conditions |= CLAMPED;
    return decimal_new(job->t, FINITE, is_negative, small_int(0), fitted, 1);
}

// Rounds `x` in place to a greater exponent.
static Value shorten(Job *job, Decimal *x, int64_t exponent, bool is_subnormal) {
    Job own = {job->t, job->limits, ROUNDED};
    replace(&x->coefficient, TRY(coefficient_at(&own, x, exponent)));
    x->exponent = exponent;
    x->digits = small_int_value(TRY(count_digits(job->t, x->coefficient)));
    if (x->digits > job->limits.precision) {
        replace(&x->coefficient, TRY(power_of_ten(job->t, job->limits.precision - 1)));
        x->exponent++;
        x->digits--;
    }
    job->conditions |= own.conditions;
    if (is_subnormal && (own.conditions & INEXACT)) job->conditions |= UNDERFLOWED;
    if (is_nought(x->coefficient)) job->conditions |= CLAMPED;
    return VALUE_NONE;
}

static NOINLINE Value round_fully(Job *job, bool is_negative, Value coefficient, int64_t exponent) {
    if (is_nought(coefficient)) return round_zero(job, is_negative, exponent);
    const Limits *limits = &job->limits;
    OWNED Value result = TRY(decimal_exact(job->t, is_negative, coefficient, exponent));
    Decimal *x = as_decimal(result);
    bool is_subnormal = adjusted(x) < limits->least_power;
    if (is_subnormal) job->conditions |= SUBNORMAL;
    int64_t least = is_subnormal ? least_exponent(limits) : adjusted(x) - limits->precision + 1;
    if (exponent < least) TRY(shorten(job, x, least, is_subnormal));
    if (adjusted(x) > limits->greatest_power) return decimal_overflow(job, is_negative);
    if (!limits->clamps || x->exponent <= top_exponent(limits)) return take(&result);
    job->conditions |= CLAMPED;
    return decimal_exact(job->t, is_negative, coefficient_at(job, x, top_exponent(limits)), top_exponent(limits));
}

// Rounds in registers. VALUE_EMPTY if what is kept or dropped is not wide, or the exponent is near its limits.
ALWAYS_INLINE Value round_briefly(Job *job, bool is_negative, Product exact, int64_t digits, int64_t exponent) {
    const Limits *limits = &job->limits;
    int64_t count = MAX(digits - limits->precision, 0);
    digits -= count;
    if (digits > WIDE_DIGITS || count > WIDE_DIGITS) return VALUE_EMPTY;
    if (exponent < limits->least_power || exponent + count >= top_exponent(limits)) return VALUE_EMPTY;
    UnsignedWide kept = exact.low;
    if (count > 0) {
        job->conditions |= ROUNDED;
        UnsignedWide dropped;
        kept = split_product(exact, count, &dropped);
        kept = round_wide(job, is_negative, kept, dropped, count);
        if (UNLIKELY(kept == WIDE_TENS[digits])) {
            kept = WIDE_TENS[digits - 1];
            count++;
        }
    }
    Value coefficient = TRY(int_from_magnitude(job->t, kept, false));
    return decimal_new(job->t, FINITE, is_negative, coefficient, exponent + count, digits);
}

Value decimal_round(Job *job, bool is_negative, Value coefficient, int64_t exponent) {
    OWNED Value held = TRY(coefficient);
    Wide wide;
    if (as_wide(held, &wide)) {
        const Limits *limits = &job->limits;
        int64_t digits = count_wide_digits(wide);
        if (digits <= limits->precision && exponent >= limits->least_power && exponent <= top_exponent(limits)) {
            return decimal_new(job->t, FINITE, is_negative, take(&held), exponent, digits);
        }
        Value result = round_briefly(job, is_negative, (Product){.low = wide}, digits, exponent);
        if (!is_empty(result)) return result;
    }
    return round_fully(job, is_negative, take(&held), exponent);
}

Value decimal_round_quotient(Job *job, const Decimal *x, const Decimal *y) {
    const Limits *limits = &job->limits;
    Wide dividend;
    if (limits->precision >= WIDE_DIGITS || x->digits >= WIDE_DIGITS || !as_wide(x->coefficient, &dividend) ||
        !is_small_int(y->coefficient)) {
        return VALUE_EMPTY;
    }
    Limb divisor = (Limb)small_int_value(y->coefficient);
    // The shift gives the quotient just as many digits as the precision.
    int64_t lead = y->digits - x->digits;
    bool starts_higher = dividend * WIDE_TENS[MAX(lead, 0)] >= divisor * WIDE_TENS[MAX(-lead, 0)];
    int64_t shift = limits->precision + lead - starts_higher, exponent = x->exponent - y->exponent - shift;
    if (shift < 0 || shift > WIDE_DIGITS || exponent < limits->least_power || exponent > top_exponent(limits)) {
        return VALUE_EMPTY;
    }
    Product quotient = multiply_wide(dividend, WIDE_TENS[shift]);
    Limb rest = divide_product(&quotient, divisor);
    bool is_negative = x->is_negative != y->is_negative;
    UnsignedWide kept = quotient.low;
    kept += rounds_away(limits->rounding, is_negative, (2 * rest > divisor) - (2 * rest < divisor), kept % 2,
                        limits->rounding == ROUND_05UP && kept % 5 == 0);
    if (rest == 0 || kept == WIDE_TENS[limits->precision]) return VALUE_EMPTY;
    job->conditions |= INEXACT | ROUNDED;
    return decimal_new(job->t, FINITE, is_negative, TRY(int_from_magnitude(job->t, kept, false)), exponent,
                       limits->precision);
}

Value decimal_round_product(Job *job, const Decimal *x, const Decimal *y) {
    bool is_negative = x->is_negative != y->is_negative;
    int64_t exponent = x->exponent + y->exponent;
    Wide a, b;
    if (as_wide(x->coefficient, &a) && as_wide(y->coefficient, &b)) {
        Product exact = multiply_wide(a, b);
        Value result =
            round_briefly(job, is_negative, exact, count_product_digits(exact, x->digits, y->digits), exponent);
        if (!is_empty(result)) return result;
    }
    return decimal_round(job, is_negative, int_multiply(job->t, x->coefficient, y->coefficient), exponent);
}

// Operations

static Value apply_with_sign(Job *job, const Decimal *x, bool is_negative) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_infinite(x)) return decimal_infinity(job->t, is_negative);
    return decimal_round(job, is_negative, retain(x->coefficient), x->exponent);
}

Value decimal_apply(Job *job, const Decimal *x) {
    return is_nan(x) ? fit_nan(job, x, x->kind) : apply_with_sign(job, x, x->is_negative);
}

// These two add to a zero, which leaves a zero negative only when rounding down.
static bool can_be_negative(const Job *job, const Decimal *x) {
    return !is_zero(x) || job->limits.rounding == ROUND_FLOOR;
}
Value decimal_plus(Job *job, const Decimal *x) {
    return apply_with_sign(job, x, x->is_negative && can_be_negative(job, x));
}
Value decimal_minus(Job *job, const Decimal *x) {
    return apply_with_sign(job, x, !x->is_negative && can_be_negative(job, x));
}
Value decimal_abs(Job *job, const Decimal *x) { return apply_with_sign(job, x, false); }

Value decimal_normalize(Job *job, const Decimal *x) {
    OWNED Value result = TRY(apply_with_sign(job, x, x->is_negative));
    x = as_decimal(result);
    if (!is_finite(x)) return take(&result);
    if (is_zero(x)) return decimal_exact(job->t, x->is_negative, small_int(0), 0);
    int64_t greatest = job->limits.clamps ? top_exponent(&job->limits) : job->limits.greatest_power;
    int64_t count;
    Value stripped = TRY(strip_zeros(job->t, x->coefficient, greatest - x->exponent, &count));
    return decimal_exact(job->t, x->is_negative, stripped, x->exponent + count);
}

Value decimal_to_integral_exact(Job *job, const Decimal *x) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_infinite(x) || x->exponent >= 0) return decimal_with_sign(job->t, x, x->is_negative);
    if (!is_zero(x)) job->conditions |= ROUNDED;
    return decimal_exact(job->t, x->is_negative, coefficient_at(job, x, 0), 0);
}

Value decimal_to_integral(Job *job, const Decimal *x) {
    Value result = decimal_to_integral_exact(job, x);
    job->conditions &= ~(INEXACT | ROUNDED);
    return result;
}

Value decimal_quantize(Job *job, const Decimal *x, const Decimal *y) {
    const Limits *limits = &job->limits;
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (is_infinite(x) && is_infinite(y)) return decimal_infinity(job->t, x->is_negative);
    int64_t exponent = y->exponent;
    if (!is_finite(x) || !is_finite(y) || exponent < least_exponent(limits) || exponent > limits->greatest_power) {
        return decimal_invalid(job, INVALID_OPERATION);
    }
    if (is_zero(x)) return round_zero(job, x->is_negative, exponent);
    if (adjusted(x) - exponent >= limits->precision) return decimal_invalid(job, INVALID_OPERATION);
    Job own = {job->t, *limits, exponent > x->exponent ? ROUNDED : 0};
    OWNED Value result = TRY(decimal_exact(job->t, x->is_negative, coefficient_at(&own, x, exponent), exponent));
    x = as_decimal(result);
    if (x->digits > limits->precision || adjusted(x) > limits->greatest_power) {
        return decimal_invalid(job, INVALID_OPERATION);
    }
    job->conditions |= own.conditions;
    return limits->clamps || adjusted(x) < limits->least_power ? decimal_apply(job, x) : take(&result);
}

// The nearest number below `x`, or above it. Nothing is noted.
static Value neighbour(Job *job, const Decimal *x, bool is_below) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_infinite(x)) {
        return x->is_negative == is_below ? decimal_infinity(job->t, is_below) : decimal_largest(job, x->is_negative);
    }
    Job own = {job->t, job->limits};
    own.limits.rounding = is_below ? ROUND_FLOOR : ROUND_CEILING;
    OWNED Value rounded = TRY(decimal_apply(&own, x));
    if (own.conditions & INEXACT) return take(&rounded);
    return decimal_add(&own, x, &DECIMAL_CONSTANT(1, least_exponent(&own.limits) - 1, 1, FINITE, is_below));
}

Value decimal_next_minus(Job *job, const Decimal *x) { return neighbour(job, x, true); }
Value decimal_next_plus(Job *job, const Decimal *x) { return neighbour(job, x, false); }

Value decimal_next_toward(Job *job, const Decimal *x, const Decimal *y) {
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    int order = TRY_ORDER(decimal_order(job->t, x, y));
    if (order == 0) return decimal_with_sign(job->t, x, y->is_negative);
    Value result = TRY(neighbour(job, x, order > 0));
    x = as_decimal(result);
    if (is_infinite(x)) {
        job->conditions |= OVERFLOWED | INEXACT | ROUNDED;
    } else if (adjusted(x) < job->limits.least_power) {
        job->conditions |= UNDERFLOWED | SUBNORMAL | INEXACT | ROUNDED | (is_zero(x) ? CLAMPED : 0);
    }
    return result;
}
