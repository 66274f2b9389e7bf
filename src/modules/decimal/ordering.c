// Comparing decimals: by value, and in the total order that also tells apart 1.0 from 1.00 and one NaN from another.
#include "modules/decimal/number.h"

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

static Value order_magnitudes(Thread *t, const Decimal *x, const Decimal *y) {
    if (x->kind != y->kind) return small_int(ORDER_OF(x->kind, y->kind));
    if (x->exponent == y->exponent) return small_int(int_compare(x->coefficient, y->coefficient));
    if (is_zero(x) || is_zero(y)) return small_int(is_zero(y) - is_zero(x));
    if (adjusted(x) != adjusted(y)) return small_int(ORDER_OF(adjusted(x), adjusted(y)));
    OWNED Value left = TRY(append_zeros(t, x->coefficient, MAX(x->exponent - y->exponent, 0)));
    OWNED Value right = TRY(append_zeros(t, y->coefficient, MAX(y->exponent - x->exponent, 0)));
    return small_int(int_compare(left, right));
}

static int sign_of(const Decimal *x) { return x->is_negative ? -1 : 1; }

Value decimal_order(Thread *t, const Decimal *x, const Decimal *y) {
    if (x->is_negative != y->is_negative) return small_int(is_zero(x) && is_zero(y) ? 0 : sign_of(x));
    return small_int((int64_t)sign_of(x) * TRY_ORDER(order_magnitudes(t, x, y)));
}

static Value order_magnitudes_totally(Thread *t, const Decimal *x, const Decimal *y) {
    if (is_nan(x) && is_nan(y) && x->kind != y->kind) return small_int(x->kind == QUIET_NAN ? 1 : -1);
    int order = TRY_ORDER(order_magnitudes(t, x, y));
    return small_int(order != 0 ? order : ORDER_OF(x->exponent, y->exponent));
}

static Value order_totally(Thread *t, const Decimal *x, const Decimal *y) {
    if (x->is_negative != y->is_negative) return small_int(sign_of(x));
    return small_int((int64_t)sign_of(x) * TRY_ORDER(order_magnitudes_totally(t, x, y)));
}

static Value order_to_decimal(Thread *t, Value order) {
    int sign = TRY_ORDER(order);
    return decimal_exact(t, sign < 0, small_int(sign != 0), 0);
}

Value decimal_compare(Job *job, const Decimal *x, const Decimal *y) {
    return is_nan(x) || is_nan(y) ? decimal_pass_nan(job, x, y) : order_to_decimal(job->t, decimal_order(job->t, x, y));
}

Value decimal_compare_signal(Job *job, const Decimal *x, const Decimal *y) {
    if (is_nan(x) || is_nan(y)) job->conditions |= INVALID_OPERATION;
    return decimal_compare(job, x, y);
}

Value decimal_compare_total(Job *job, const Decimal *x, const Decimal *y) {
    return order_to_decimal(job->t, order_totally(job->t, x, y));
}

Value decimal_compare_total_mag(Job *job, const Decimal *x, const Decimal *y) {
    return order_to_decimal(job->t, order_magnitudes_totally(job->t, x, y));
}

// Gives `x` if it compares with `y` as `wanted` says. A quiet NaN loses to any number.
static Value choose(Job *job, const Decimal *x, const Decimal *y, int wanted, bool by_magnitude) {
    if (x->kind == QUIET_NAN && !is_nan(y)) return decimal_apply(job, y);
    if (y->kind == QUIET_NAN && !is_nan(x)) return decimal_apply(job, x);
    if (is_nan(x) || is_nan(y)) return decimal_pass_nan(job, x, y);
    int order = by_magnitude ? TRY_ORDER(order_magnitudes(job->t, x, y)) : 0;
    if (order == 0) order = TRY_ORDER(order_totally(job->t, x, y));
    return decimal_apply(job, order == wanted ? x : y);
}

Value decimal_max(Job *job, const Decimal *x, const Decimal *y) { return choose(job, x, y, 1, false); }
Value decimal_min(Job *job, const Decimal *x, const Decimal *y) { return choose(job, x, y, -1, false); }
Value decimal_max_mag(Job *job, const Decimal *x, const Decimal *y) { return choose(job, x, y, 1, true); }
Value decimal_min_mag(Job *job, const Decimal *x, const Decimal *y) { return choose(job, x, y, -1, true); }
