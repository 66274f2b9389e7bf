// The operations on a number's digits and exponent as such.
#include "modules/decimal/number.h"

Value decimal_logb(Job *job, const Decimal *x) {
    if (is_nan(x)) return decimal_pass_nan(job, x, NULL);
    if (is_zero(x)) job->conditions |= DIVISION_BY_ZERO;
    if (is_zero(x) || is_infinite(x)) return decimal_infinity(job->t, is_zero(x));
    return decimal_round(job, adjusted(x) < 0, small_int(adjusted(x) < 0 ? -adjusted(x) : adjusted(x)), 0);
}

// Logic. An operand's digits, all zeros and ones, are read as binary.

// The last bits, as many as the precision; or VALUE_EMPTY if `x` is no such operand.
static Value bits_of(Job *job, const Decimal *x) {
    if (!is_finite(x) || x->is_negative || x->exponent != 0) return VALUE_EMPTY;
    SCOPED_BUFFER Buffer text = {0};
    TRY(coefficient_append(job->t, &text, x->coefficient));
    if (strspn(buffer_text(&text), "01") < text.length) return VALUE_EMPTY;
    size_t count = MIN(x->digits, job->limits.precision);
    return int_from_text(job->t, text.data + text.length - count, count, 2);
}

// Consumes `bits` and passes on an error.
static Value from_bits(Thread *t, Value bits) {
    OWNED Value held = TRY(bits);
    SCOPED_BUFFER Buffer text = {0};
    TRY(int_append_digits(t, &text, held, 2));
    return decimal_exact(t, false, coefficient_read(t, text.data, text.length), 0);
}

static Value combine_bits(Job *job, BinaryFunction *operation, const Decimal *x, const Decimal *y) {
    OWNED Value left = TRY(bits_of(job, x));
    OWNED Value right = TRY(bits_of(job, y));
    if (is_empty(left) || is_empty(right)) return decimal_invalid(job, INVALID_OPERATION);
    return from_bits(job->t, operation(job->t, left, right));
}

Value decimal_logical_and(Job *job, const Decimal *x, const Decimal *y) { return combine_bits(job, int_and, x, y); }
Value decimal_logical_or(Job *job, const Decimal *x, const Decimal *y) { return combine_bits(job, int_or, x, y); }
Value decimal_logical_xor(Job *job, const Decimal *x, const Decimal *y) { return combine_bits(job, int_xor, x, y); }

Value decimal_logical_invert(Job *job, const Decimal *x) {
    OWNED Value bits = TRY(bits_of(job, x));
    if (is_empty(bits)) return decimal_invalid(job, INVALID_OPERATION);
    OWNED Value limit = TRY(int_left_shift(job->t, small_int(1), small_int(job->limits.precision)));
    OWNED Value inverted = TRY(int_invert(job->t, bits));
    return from_bits(job->t, int_add(job->t, limit, inverted));
}

// Moving digits

// The result if there is nothing to move, or `y` is not a whole distance of at most `limit`; or else VALUE_EMPTY.
static Value read_distance(Job *job, const Decimal *x, const Decimal *y, int64_t limit, int64_t *distance) {
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    if (!is_finite(y) || y->exponent != 0 || !int_fits_int64(y->coefficient, distance) || *distance > limit) {
        return decimal_invalid(job, INVALID_OPERATION);
    }
    if (y->is_negative) *distance = -*distance;
    return is_infinite(x) ? decimal_infinity(job->t, x->is_negative) : VALUE_EMPTY;
}

Value decimal_scaleb(Job *job, const Decimal *x, const Decimal *y) {
    int64_t distance = 0;
    Value special = read_distance(job, x, y, 2 * (job->limits.greatest_power + job->limits.precision), &distance);
    return is_empty(special) ? decimal_round(job, x->is_negative, retain(x->coefficient), x->exponent + distance)
                             : special;
}

// Within as many digits as the precision, the low ones move to the top; if they wrap, the high ones take their place.
static Value move_digits(Job *job, const Decimal *x, const Decimal *y, bool wraps) {
    Thread *t = job->t;
    int64_t precision = job->limits.precision;
    int64_t distance = 0;
    Value special = read_distance(job, x, y, precision, &distance);
    if (!is_empty(special)) return special;
    int64_t low_count = distance < 0 ? -distance : precision - distance;
    OWNED Value window = TRY(last_digits(t, x->coefficient, precision));
    OWNED Value high = VALUE_EMPTY;
    OWNED Value low = VALUE_EMPTY;
    TRY(split_digits(t, window, low_count, &high, &low));
    OWNED Value raised = wraps || distance >= 0 ? TRY(append_zeros(t, low, precision - low_count)) : small_int(0);
    return decimal_exact(t, x->is_negative, int_add(t, raised, wraps || distance < 0 ? high : small_int(0)),
                         x->exponent);
}

Value decimal_rotate(Job *job, const Decimal *x, const Decimal *y) { return move_digits(job, x, y, true); }
Value decimal_shift(Job *job, const Decimal *x, const Decimal *y) { return move_digits(job, x, y, false); }
