// The math module's sums and products. They keep what each operation rounds off, which is itself a double.
#include <float.h>
#include <math.h>

#include "base/vector.h"
#include "modules/math/parts.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/iterators/adapter.h"

// An exact result: the double nearest to it, and what is left over.
typedef struct {
    double rounded, error;
} Exact;

ALWAYS_INLINE Exact exact_sum(double a, double b) {
    double sum = a + b;
    double share_of_b = sum - a;
    return (Exact){sum, (a - (sum - share_of_b)) + (b - share_of_b)};
}

ALWAYS_INLINE Exact exact_product(double a, double b) { return (Exact){a * b, fma(a, b, -(a * b))}; }

// fsum, by Shewchuk's method

// An exact sum, as doubles of rising magnitude whose bits do not overlap. So there is at most one for each exponent.
typedef struct {
    size_t count;
    double parts[DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 1];
} Expansion;

// False if it overflows.
ALWAYS_INLINE bool expansion_add(Expansion *expansion, double x) {
    size_t kept = 0;
    for (size_t i = 0; i < expansion->count; i++) {
        double part = expansion->parts[i];
        double sum = x + part;
        double error = fabs(x) < fabs(part) ? x - (sum - part) : part - (sum - x);
        if (error != 0) expansion->parts[kept++] = error;
        x = sum;
    }
    if (x != 0) expansion->parts[kept++] = x;
    expansion->count = kept;
    return isfinite(x);
}

static double expansion_round(const Expansion *expansion) {
    Exact total = {0, 0};
    size_t rest = expansion->count;
    while (rest > 0 && total.error == 0) {
        double part = expansion->parts[--rest];
        double sum = total.rounded + part;
        total = (Exact){sum, part - (sum - total.rounded)};
    }
    if (rest == 0 || (total.error < 0) != (expansion->parts[rest - 1] < 0)) return total.rounded;
    // If that was a tie, the smaller parts break it.
    double beyond = total.rounded + 2 * total.error;
    return beyond - total.rounded == 2 * total.error ? beyond : total.rounded;
}

static Value math_fsum(Thread *t, Value module, const Arg *args) {
    OWNED Value iterator = TRY(iter_open(t, args[0].value));
    Expansion finite;
    finite.count = 0;
    double infinities = 0;
    double nans = 0;
    for (;;) {
        OWNED Value item = TRY(inner_next_or_end(t, iterator));
        if (is_exhausted(item)) break;
        double x;
        TRY(number_to_double(t, item, &x));
        if (UNLIKELY(!isfinite(x))) {
            *(isinf(x) ? &infinities : &nans) += x;
            finite.count = 0;
        } else if (!expansion_add(&finite, x)) {
            return raise_error(t, &overflow_error_type, "intermediate overflow in fsum");
        }
    }
    if (isnan(infinities)) return raise_error(t, &value_error_type, "-inf + inf in fsum");
    return float_from(t, infinities + nans == 0 ? expansion_round(&finite) : infinities + nans);
}

// Distances

// The root of the sum of the squares, all but always correctly rounded: the sum is kept to twice a double's
// precision, which allows one step of Newton's method on its root.
static double euclidean_norm(const double *values, size_t count) {
    double greatest = 0;
    bool has_nan = false;
    for (size_t i = 0; i < count; i++) {
        has_nan |= isnan(values[i]);
        if (fabs(values[i]) > greatest) greatest = fabs(values[i]);
    }
    if (isinf(greatest)) return greatest;
    if (has_nan) return NAN;
    if (greatest == 0) return 0;
    double scale = greatest > 0x1p400 ? 0x1p-600 : greatest < 0x1p-400 ? 0x1p600 : 1;
    Exact total = {0, 0};
    for (size_t i = 0; i < count; i++) {
        Exact square = exact_product(values[i] * scale, values[i] * scale);
        Exact sum = exact_sum(total.rounded, square.rounded);
        total = (Exact){sum.rounded, total.error + (sum.error + square.error)};
    }
    double root = sqrt(total.rounded);
    return (root + (fma(-root, root, total.rounded) + total.error) / (2 * root)) / scale;
}

// From the origin if `others` is NULL.
static Value distance(Thread *t, const Value *coordinates, const Value *others, size_t count) {
    enum { USUAL_DIMENSIONS = 16 };
    double few[USUAL_DIMENSIONS];
    SCOPED_VECTOR VECTOR(double) many = {0};
    if (count > USUAL_DIMENSIONS && !vector_reserve(&many, count)) return raise_memory_error(t);
    double *gaps = many.items ? many.items : few;
    for (size_t i = 0; i < count; i++) {
        double other = 0;
        TRY(number_to_double(t, coordinates[i], &gaps[i]));
        if (others) TRY(number_to_double(t, others[i], &other));
        gaps[i] -= other;
    }
    return float_from(t, count == 0 ? 0 : euclidean_norm(gaps, count));
}

static Value math_hypot(Thread *t, Value module, const Arg *args) {
    return distance(t, args[0].rest->values, NULL, args[0].rest->count);
}

static Value as_point(Thread *t, Value v) { return is_tuple(v) ? retain(v) : tuple_from_iterable(t, v); }

static Value math_dist(Thread *t, Value module, const Arg *args) {
    OWNED Value p = TRY(as_point(t, args[0].value));
    OWNED Value q = TRY(as_point(t, args[1].value));
    if (tuple_length(p) != tuple_length(q)) {
        return raise_error(t, &value_error_type, "both points must have the same number of dimensions");
    }
    return distance(t, tuple_items(p), tuple_items(q), tuple_length(p));
}

// Products

static Value math_prod(Thread *t, Value module, const Arg *args) {
    OWNED Value iterator = TRY(iter_open(t, args[0].value));
    OWNED Value product = retain(args[1].value);
    for (;;) {
        OWNED Value item = TRY(inner_next_or_end(t, iterator));
        if (is_exhausted(item)) return take(&product);
        if (is_small_float(product) && is_small_float(item)) {
            product = TRY(float_from(t, small_float_value(product) * small_float_value(item)));
        } else {
            bool are_small = is_small_int(product) && is_small_int(item);
            replace(&product,
                    TRY(are_small ? int_multiply(t, product, item) : binary_operation(t, OP_MULTIPLY, product, item)));
        }
    }
}

// A sum of products goes through these stages, and never back.
typedef enum { STAGE_INTS, STAGE_FLOATS, STAGE_ANY } Stage;

typedef struct {
    Stage stage;
    bool has_floats;
    double high, middle, low;  // The products of floats so far, to three times a double's precision.
} DotProduct;

ALWAYS_INLINE bool read_factor(Value v, double *result) {
    if (is_exact_float(v)) {
        *result = float_value(v);
        return true;
    }
    if (!is_exact_int(v) && !is_bool(v)) return false;
    int64_t exponent;
    double fraction = int_to_fraction(v, &exponent);
    *result = scalbln(fraction, exponent);
    return true;
}

// False, with nothing changed, unless one factor is a float, the other a float or an int, and the sum finite.
static bool add_float_product(DotProduct *dot, Value p, Value q) {
    double a, b;
    if ((!is_exact_float(p) && !is_exact_float(q)) || !read_factor(p, &a) || !read_factor(q, &b)) return false;
    Exact product = exact_product(a, b);
    Exact high = exact_sum(dot->high, product.rounded);
    if (!isfinite(high.rounded)) return false;
    Exact carried = exact_sum(dot->middle, product.error);
    Exact middle = exact_sum(carried.rounded, high.error);
    *dot = (DotProduct){STAGE_FLOATS, true, high.rounded, middle.rounded, dot->low + carried.error + middle.error};
    return true;
}

static Value settle_floats(Thread *t, DotProduct *dot, Value *total) {
    dot->stage = STAGE_ANY;
    if (!dot->has_floats) return VALUE_NONE;
    dot->has_floats = false;
    Exact upper = exact_sum(dot->middle, dot->high);
    OWNED Value floats = TRY(float_from(t, dot->low + upper.error + upper.rounded));
    replace(total, TRY(binary_operation(t, OP_ADD, *total, floats)));
    return VALUE_NONE;
}

static Value add_product(Thread *t, DotProduct *dot, Value *total, Value p, Value q) {
    bool are_ints = dot->stage == STAGE_INTS && is_small_int(p) && is_small_int(q);
    if (!are_ints) {
        if (dot->stage != STAGE_ANY && add_float_product(dot, p, q)) return VALUE_NONE;
        TRY(settle_floats(t, dot, total));
    }
    OWNED Value product = TRY(are_ints ? int_multiply(t, p, q) : binary_operation(t, OP_MULTIPLY, p, q));
    replace(total, TRY(are_ints ? int_add(t, *total, product) : binary_operation(t, OP_ADD, *total, product)));
    return VALUE_NONE;
}

static Value math_sumprod(Thread *t, Value module, const Arg *args) {
    OWNED Value first = TRY(iter_open(t, args[0].value));
    OWNED Value second = TRY(iter_open(t, args[1].value));
    OWNED Value total = small_int(0);
    DotProduct dot = {STAGE_INTS};
    for (;;) {
        OWNED Value p = TRY(inner_next_or_end(t, first));
        OWNED Value q = TRY(inner_next_or_end(t, second));
        if (is_exhausted(p) != is_exhausted(q)) {
            return raise_error(t, &value_error_type, "Inputs are not the same length");
        }
        if (is_exhausted(p)) break;
        TRY(add_product(t, &dot, &total, p, q));
    }
    TRY(settle_floats(t, &dot, &total));
    return take(&total);
}

const Method math_sum_functions[] = {
    {"dist(p, q, /)", math_dist, "The straight-line distance between two points, each given by its coordinates."},
    {"fsum(seq, /)", math_fsum, "The sum of the numbers, rounded only once."},
    {"hypot(*coordinates)", math_hypot, "The straight-line distance of a point from the origin."},
    {"prod(iterable, /, *, start=1)", math_prod, "The product of `start` and all the items."},
    {"sumprod(p, q, /)", math_sumprod,
     "The sum of the products of corresponding items, with extra precision for floats."},
    {0},
};
