// The math module, and its functions of reals. The C library's results become exceptions by one rule: a NaN made
// from numbers is a domain error, and an infinity made from finite ones is an overflow, or a domain error at a pole.
#include <float.h>
#include <math.h>

#include "modules/math/parts.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/tuple.h"

Value raise_domain_error(Thread *t) { return raise_error(t, &value_error_type, "math domain error"); }
Value raise_range_error(Thread *t) { return raise_error(t, &overflow_error_type, "math range error"); }

ALWAYS_INLINE Value checked(Thread *t, double result, double x, double y, Infinities infinities) {
    if (UNLIKELY(!isfinite(result))) {
        if (isnan(result) && !isnan(x) && !isnan(y)) return raise_domain_error(t);
        if (isfinite(x) && isfinite(y)) return infinities == HAS_POLES ? raise_domain_error(t) : raise_range_error(t);
    }
    return float_from(t, result);
}

// These convert their own arguments, so that the interpreter can pass its registers as they are.
#define OF_ONE(name, result)                                             \
    static Value math_##name(Thread *t, Value module, const Arg *args) { \
        double x;                                                        \
        TRY(number_to_double(t, args[0].value, &x));                     \
        return result;                                                   \
    }
#define OF_TWO(name, result)                                             \
    static Value math_##name(Thread *t, Value module, const Arg *args) { \
        double x, y;                                                     \
        TRY(number_to_double(t, args[0].value, &x));                     \
        TRY(number_to_double(t, args[1].value, &y));                     \
        return result;                                                   \
    }

#define EACH_PLAIN_FUNCTION(X)                                                                \
    X(acos, acos, HAS_POLES, "The angle from 0 to pi, in radians, whose cosine is x.")        \
    X(acosh, acosh, HAS_POLES, "The inverse hyperbolic cosine.")                              \
    X(asin, asin, HAS_POLES, "The angle from -pi/2 to pi/2, in radians, whose sine is x.")    \
    X(asinh, asinh, HAS_POLES, "The inverse hyperbolic sine.")                                \
    X(atan, atan, HAS_POLES, "The angle from -pi/2 to pi/2, in radians, whose tangent is x.") \
    X(atanh, atanh, HAS_POLES, "The inverse hyperbolic tangent.")                             \
    X(cbrt, cbrt, HAS_POLES, "The cube root.")                                                \
    X(cos, cos, HAS_POLES, "The cosine of an angle in radians.")                              \
    X(cosh, cosh, MAY_OVERFLOW, "The hyperbolic cosine.")                                     \
    X(erf, erf, HAS_POLES, "The error function.")                                             \
    X(erfc, erfc, HAS_POLES, "1 - erf(x), accurate even where that is tiny.")                 \
    X(exp, exp, MAY_OVERFLOW, "e to the power x.")                                            \
    X(exp2, exp2, MAY_OVERFLOW, "2 to the power x.")                                          \
    X(expm1, expm1, MAY_OVERFLOW, "exp(x) - 1, accurate even where x is tiny.")               \
    X(fabs, fabs, HAS_POLES, "The absolute value, as a float.")                               \
    X(gamma, gamma_of, MAY_OVERFLOW, "The gamma function.")                                   \
    X(lgamma, log_gamma_of, MAY_OVERFLOW, "The natural logarithm of abs(gamma(x)).")          \
    X(log1p, log1p, HAS_POLES, "log(1 + x), accurate even where x is tiny.")                  \
    X(sin, sin, HAS_POLES, "The sine of an angle in radians.")                                \
    X(sinh, sinh, MAY_OVERFLOW, "The hyperbolic sine.")                                       \
    X(sqrt, sqrt, HAS_POLES, "The square root.")                                              \
    X(tan, tan, HAS_POLES, "The tangent of an angle in radians.")                             \
    X(tanh, tanh, HAS_POLES, "The hyperbolic tangent.")

#define DEFINE_PLAIN(name, function, infinities, doc) OF_ONE(name, checked(t, function(x), x, x, infinities))
EACH_PLAIN_FUNCTION(DEFINE_PLAIN)

static Value split_exponent(Thread *t, double x) {
    int exponent = 0;
    double fraction = isfinite(x) ? frexp(x, &exponent) : x;
    return TUPLE_OWNED(t, float_from(t, fraction), small_int(exponent));
}

static Value split_fraction(Thread *t, double x) {
    double whole;
    double fraction = modf(x, &whole);
    return TUPLE_OWNED(t, float_from(t, fraction), float_from(t, whole));
}

static double unit_in_last_place(double x) {
    if (!isfinite(x)) return x;
    return x == DBL_MAX ? x - nextafter(x, 0) : nextafter(x, INFINITY) - x;
}

OF_ONE(degrees, float_from(t, (x * (180 / M_PI))))
OF_ONE(radians, float_from(t, (x * (M_PI / 180))))
OF_ONE(isfinite, bool_from(isfinite(x)))
OF_ONE(isinf, bool_from(isinf(x)))
OF_ONE(isnan, bool_from(isnan(x)))
OF_ONE(frexp, split_exponent(t, x))
OF_ONE(modf, split_fraction(t, x))
OF_ONE(ulp, float_from(t, unit_in_last_place(fabs(x))))
OF_TWO(atan2, float_from(t, atan2(x, y)))
OF_TWO(copysign, float_from(t, copysign(x, y)))
OF_TWO(fmod, checked(t, fmod(x, y), x, y, HAS_POLES))
OF_TWO(remainder, checked(t, remainder(x, y), x, y, HAS_POLES))
OF_TWO(pow, checked(t, pow(x, y), x, y, x == 0 ? HAS_POLES : MAY_OVERFLOW))

// Logarithms, which also take ints that are too large to be floats.

ALWAYS_INLINE Value logarithm(Thread *t, double (*function)(double), Value v, double *result) {
    double x;
    int64_t exponent = 0;
    if (is_pointer(v) && is_int(v)) {
        x = int_to_fraction(v, &exponent);
        if (exponent <= DBL_MAX_EXP) {
            x = ldexp(x, (int)exponent);
            exponent = 0;
        }
    } else {
        TRY(number_to_double(t, v, &x));
    }
    if (x <= 0) return raise_domain_error(t);
    *result = exponent == 0 ? function(x) : function(x) + function(2) * (double)exponent;
    return VALUE_NONE;
}

static Value math_log(Thread *t, Value module, const Arg *args) {
    const Arguments *given = args[0].rest;
    if (given->count == 0) return raise_error(t, &type_error_type, "log expected at least 1 argument, got 0");
    if (given->count > 2) {
        return raise_error(t, &type_error_type, "log expected at most 2 arguments, got %zu", given->count);
    }
    double result = 0;
    TRY(logarithm(t, log, given->values[0], &result));
    if (given->count == 1) return float_from(t, result);
    double unit = 0;
    TRY(logarithm(t, log, given->values[1], &unit));
    return unit == 0 ? raise_error(t, &zero_division_error_type, "float division by zero")
                     : float_from(t, result / unit);
}

ALWAYS_INLINE Value logarithm_as_float(Thread *t, double (*function)(double), Value v) {
    double result = 0;
    TRY(logarithm(t, function, v, &result));
    return float_from(t, result);
}

static Value math_log2(Thread *t, Value module, const Arg *args) { return logarithm_as_float(t, log2, args[0].value); }
static Value math_log10(Thread *t, Value module, const Arg *args) {
    return logarithm_as_float(t, log10, args[0].value);
}

// Rounding

ALWAYS_INLINE Value round_by(Thread *t, Value v, Value method, double (*function)(double)) {
    if (is_small_int(v)) return v;
    if (!is_exact_float(v)) {
        Value result = CALL_SPECIAL(t, v, method);
        if (!is_empty(result)) return result;
    }
    double x;
    TRY(number_to_double(t, v, &x));
    return int_from_double(t, function(x));
}

static Value math_floor(Thread *t, Value module, const Arg *args) {
    return round_by(t, args[0].value, NAME(__floor__), floor);
}
static Value math_ceil(Thread *t, Value module, const Arg *args) {
    return round_by(t, args[0].value, NAME(__ceil__), ceil);
}

static Value math_trunc(Thread *t, Value module, const Arg *args) {
    Value v = args[0].value;
    if (is_exact_float(v)) return int_from_double(t, float_value(v));
    Value result = CALL_SPECIAL(t, v, NAME(__trunc__));
    return is_empty(result) ? raise_error(t, &type_error_type, "type %T doesn't define __trunc__ method", v) : result;
}

// The rest

static Value math_ldexp(Thread *t, Value module, const Arg *args) {
    if (!is_int(args[1].value)) return raise_error(t, &type_error_type, "Expected an int as second argument to ldexp.");
    ssize_t exponent;
    TRY(index_to_size(t, args[1].value, NULL, &exponent));
    return checked(t, scalbln(args[0].real, exponent), args[0].real, 0, MAY_OVERFLOW);
}

// Numbers the doubles in their order, with both zeros at zero.
static int64_t rank_of(double x) {
    double size = fabs(x);
    int64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return x < 0 ? -bits : bits;
}

static Value math_nextafter(Thread *t, Value module, const Arg *args) {
    double x = args[0].real;
    double y = args[1].real;
    if (is_none(args[2].value)) return float_from(t, nextafter(x, y));
    OWNED Value count = TRY(index_of(t, args[2].value));
    if (int_sign(count) < 0) return raise_error(t, &value_error_type, "steps must be a non-negative integer");
    uint64_t steps = UINT64_MAX;
    int_fits_uint64(count, &steps);
    if (steps == 0 || isnan(x)) return float_from(t, x);
    __int128 distance = (__int128)rank_of(y) - rank_of(x);
    if (isnan(y) || steps >= (distance < 0 ? -distance : distance)) return float_from(t, y);
    int64_t rank = (int64_t)(distance < 0 ? (__int128)rank_of(x) - steps : (__int128)rank_of(x) + steps);
    int64_t bits = rank < 0 ? -rank : rank;
    double size;
    memcpy(&size, &bits, sizeof size);
    return float_from(t, copysign(size, rank == 0 ? x : (double)rank));
}

static double size_of(double real, double imaginary) { return imaginary == 0 ? fabs(real) : hypot(real, imaginary); }

Value numbers_are_close(Thread *t, ComplexPair a, ComplexPair b, double relative, double absolute) {
    if (relative < 0 || absolute < 0) return raise_error(t, &value_error_type, "tolerances must be non-negative");
    if (a.real == b.real && a.imaginary == b.imaginary) return VALUE_TRUE;
    if (isinf(a.real) || isinf(a.imaginary) || isinf(b.real) || isinf(b.imaginary)) return VALUE_FALSE;
    double gap = size_of(a.real - b.real, a.imaginary - b.imaginary);
    return bool_from(gap <= absolute || gap <= relative * size_of(a.real, a.imaginary) ||
                     gap <= relative * size_of(b.real, b.imaginary));
}

static Value math_isclose(Thread *t, Value module, const Arg *args) {
    return numbers_are_close(t, (ComplexPair){args[0].real}, (ComplexPair){args[1].real}, args[2].real, args[3].real);
}

#define PLAIN_METHOD(name, function, infinities, doc) {#name "(x, /)", math_##name, doc},

static const Method math_real_functions[] = {
    {"atan2(y, x, /)", math_atan2, "The angle of the point (x, y), in radians from -pi to pi."},
    {"ceil(x, /)", math_ceil, "The least integer that is not below x."},
    {"copysign(x, y, /)", math_copysign, "A float with the magnitude of x and the sign of y."},
    {"degrees(x, /)", math_degrees, "An angle in radians, as degrees."},
    {"floor(x, /)", math_floor, "The greatest integer that is not above x."},
    {"fmod(x, y, /)", math_fmod, "The remainder of x / y with the sign of x, unlike x % y."},
    {"frexp(x, /)", math_frexp, "The pair (m, e) for which x is m * 2**e and abs(m) is zero or from 0.5 up to 1."},
    {"isclose(a: float, b: float, *, rel_tol: float = 1e-09, abs_tol: float = 0.0)", math_isclose,
     "Whether a and b differ by no more than abs_tol, or than rel_tol times the larger."},
    {"isfinite(x, /)", math_isfinite, "Whether x is neither an infinity nor a NaN."},
    {"isinf(x, /)", math_isinf, "Whether x is an infinity of either sign."},
    {"isnan(x, /)", math_isnan, "Whether x is a NaN."},
    {"ldexp(x: float, i, /)", math_ldexp, "x * 2**i."},
    {"log(*args)", math_log, "log(x[, base]): the logarithm of x; the natural one unless a base is given."},
    {"log10(x, /)", math_log10, "The logarithm to base 10."},
    {"log2(x, /)", math_log2, "The logarithm to base 2."},
    {"modf(x, /)", math_modf, "The fraction and the whole part of x, as floats with its sign."},
    {"nextafter(x: float, y: float, /, *, steps=None)", math_nextafter,
     "The float that is one step, or `steps`, from x towards y."},
    {"pow(x, y, /)", math_pow, "x to the power y, as a float."},
    {"radians(x, /)", math_radians, "An angle in degrees, as radians."},
    {"remainder(x, y, /)", math_remainder, "x less the multiple of y nearest to it; a tie goes to the even multiple."},
    {"trunc(x, /)", math_trunc, "The nearest integer towards zero."},
    {"ulp(x, /)", math_ulp, "The value of the last bit of x."},
    EACH_PLAIN_FUNCTION(PLAIN_METHOD){0},
};

Value math_add_constants(Thread *t, Value module) {
    TRY(module_add(t, module, "pi", float_from(t, M_PI)));
    TRY(module_add(t, module, "e", float_from(t, M_E)));
    TRY(module_add(t, module, "tau", float_from(t, 2 * M_PI)));
    TRY(module_add(t, module, "inf", float_from(t, INFINITY)));
    return module_add(t, module, "nan", float_from(t, NAN));
}

static Value math_populate(Thread *t, Value module) {
    TRY(module_add_functions(t, module, math_integer_functions));
    TRY(module_add_functions(t, module, math_sum_functions));
    return math_add_constants(t, module);
}

NATIVE_MODULE(math, .doc = "Mathematical functions of real numbers.", .functions = math_real_functions,
              .populate = math_populate);
