// The cmath module. The C library's complex functions have the special values that Python wants, and see to extreme
// magnitudes. For the rest, where they differ from CPython in the last digit, Kahan's formulas are used instead.
#include <complex.h>
#include <math.h>

#include "modules/math/parts.h"
#include "object/error.h"
#include "object/float.h"
#include "object/tuple.h"

typedef double _Complex Number;

static Number number_of(double real, double imaginary) { return __builtin_complex(real, imaginary); }

static Value read_number(Thread *t, Value v, Number *result) {
    ComplexPair pair;
    TRY(number_to_complex(t, v, &pair));
    *result = number_of(pair.real, pair.imaginary);
    return VALUE_NONE;
}

static ComplexPair pair_of(Number z) { return (ComplexPair){creal(z), cimag(z)}; }
static bool has_nan(Number z) { return isnan(creal(z)) || isnan(cimag(z)); }
static bool has_infinity(Number z) { return isinf(creal(z)) || isinf(cimag(z)); }
static bool is_finite(Number z) { return !has_nan(z) && !has_infinity(z); }

static Value checked(Thread *t, Number result, Number z, Infinities infinities) {
    if (has_nan(result) && !has_nan(z)) return raise_domain_error(t);
    if (has_infinity(result) && is_finite(z)) {
        return infinities == HAS_POLES ? raise_domain_error(t) : raise_range_error(t);
    }
    return complex_from(t, creal(result), cimag(result));
}

// Near the unit circle the logarithm of the rounded magnitude would lose most of its digits.
static Number natural_logarithm(Number z) {
    double size = cabs(z);
    if (!isnormal(size)) return clog(z);
    double larger = fmax(fabs(creal(z)), fabs(cimag(z)));
    double smaller = fmin(fabs(creal(z)), fabs(cimag(z)));
    bool is_near_one = size >= 0.71 && size <= 1.73;
    return number_of(is_near_one ? log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2 : log(size), carg(z));
}

static Number common_logarithm(Number z) { return natural_logarithm(z) / M_LN10; }

// Whether neither part's square can overflow or vanish.
static bool is_moderate(Number z) {
    double x = fabs(creal(z));
    double y = fabs(cimag(z));
    const double largest = 0x1p500, smallest = 1 / largest;
    return x < largest && y < largest && (x == 0 || x > smallest) && (y == 0 || y > smallest);
}

static Number inverse_cosine(Number z) {
    if (!is_moderate(z)) return cacos(z);
    Number a = csqrt(number_of(1 - creal(z), -cimag(z)));
    Number b = csqrt(number_of(1 + creal(z), cimag(z)));
    return number_of(2 * atan2(creal(a), creal(b)), asinh(creal(b) * cimag(a) - cimag(b) * creal(a)));
}

static Number inverse_hyperbolic_cosine(Number z) {
    if (creal(z) == 0 && isnan(cimag(z))) return number_of(NAN, NAN);
    if (!is_moderate(z)) return cacosh(z);
    Number a = csqrt(number_of(creal(z) - 1, cimag(z)));
    Number b = csqrt(number_of(creal(z) + 1, cimag(z)));
    return number_of(asinh(creal(a) * creal(b) + cimag(a) * cimag(b)), 2 * atan2(cimag(a), creal(b)));
}

static Number inverse_hyperbolic_sine(Number z) {
    if (!is_moderate(z)) return casinh(z);
    Number a = csqrt(number_of(1 + cimag(z), -creal(z)));
    Number b = csqrt(number_of(1 - cimag(z), creal(z)));
    return number_of(asinh(creal(a) * cimag(b) - creal(b) * cimag(a)),
                     atan2(cimag(z), creal(a) * creal(b) - cimag(a) * cimag(b)));
}

static Number inverse_hyperbolic_tangent(Number z) {
    double x = creal(z);
    double y = cimag(z);
    if (!is_moderate(z) || (fabs(x) == 1 && y == 0)) return catanh(z);
    if (x < 0) return -inverse_hyperbolic_tangent(-z);
    return number_of(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

static Number hyperbolic_tangent(Number z) {
    enum { COSH_STAYS_FINITE_BELOW = 700 };
    if (creal(z) == 0 && !is_finite(z)) return number_of(NAN, NAN);
    if (!is_finite(z) || fabs(creal(z)) >= COSH_STAYS_FINITE_BELOW) return ctanh(z);
    double a = tanh(creal(z));
    double b = tan(cimag(z));
    double secant = 1 / cosh(creal(z));
    double divisor = 1 + (a * b) * (a * b);
    return number_of(a * (1 + b * b) / divisor, b / divisor * secant * secant);
}

// A circular function is its hyperbolic one, turned by a right angle.
static Number turned(Number (*function)(Number), Number z) {
    Number result = function(number_of(-cimag(z), creal(z)));
    return number_of(cimag(result), -creal(result));
}

static Number inverse_sine(Number z) { return turned(inverse_hyperbolic_sine, z); }
static Number inverse_tangent(Number z) { return turned(inverse_hyperbolic_tangent, z); }
static Number tangent(Number z) { return turned(hyperbolic_tangent, z); }

#define OF_ONE(name, result)                                              \
    static Value cmath_##name(Thread *t, Value module, const Arg *args) { \
        Number z;                                                         \
        TRY(read_number(t, args[0].value, &z));                           \
        return result;                                                    \
    }

#define EACH_PLAIN_FUNCTION(X)                                                         \
    X(acos, inverse_cosine, HAS_POLES, "The inverse cosine.")                          \
    X(acosh, inverse_hyperbolic_cosine, HAS_POLES, "The inverse hyperbolic cosine.")   \
    X(asin, inverse_sine, HAS_POLES, "The inverse sine.")                              \
    X(asinh, inverse_hyperbolic_sine, HAS_POLES, "The inverse hyperbolic sine.")       \
    X(atan, inverse_tangent, HAS_POLES, "The inverse tangent.")                        \
    X(atanh, inverse_hyperbolic_tangent, HAS_POLES, "The inverse hyperbolic tangent.") \
    X(cos, ccos, MAY_OVERFLOW, "The cosine.")                                          \
    X(cosh, ccosh, MAY_OVERFLOW, "The hyperbolic cosine.")                             \
    X(exp, cexp, MAY_OVERFLOW, "e to the power z.")                                    \
    X(log10, common_logarithm, HAS_POLES, "The logarithm to base 10.")                 \
    X(sin, csin, MAY_OVERFLOW, "The sine.")                                            \
    X(sinh, csinh, MAY_OVERFLOW, "The hyperbolic sine.")                               \
    X(sqrt, csqrt, MAY_OVERFLOW, "The square root.")                                   \
    X(tan, tangent, MAY_OVERFLOW, "The tangent.")                                      \
    X(tanh, hyperbolic_tangent, MAY_OVERFLOW, "The hyperbolic tangent.")

#define DEFINE_PLAIN(name, function, infinities, doc) OF_ONE(name, checked(t, function(z), z, infinities))
EACH_PLAIN_FUNCTION(DEFINE_PLAIN)

static Value polar_form(Thread *t, Number z) {
    double size;
    if (!complex_magnitude(pair_of(z), &size)) return raise_range_error(t);
    return TUPLE_OWNED(t, float_from(t, size), float_from(t, carg(z)));
}

OF_ONE(isfinite, bool_from(is_finite(z)))
OF_ONE(isinf, bool_from(has_infinity(z)))
OF_ONE(isnan, bool_from(has_nan(z)))
OF_ONE(phase, float_from(t, carg(z)))
OF_ONE(polar, polar_form(t, z))

static Value cmath_log(Thread *t, Value module, const Arg *args) {
    Number z;
    TRY(read_number(t, args[0].value, &z));
    if (is_empty(args[1].value)) return checked(t, natural_logarithm(z), z, HAS_POLES);
    Number base;
    TRY(read_number(t, args[1].value, &base));
    ComplexPair result;
    if (base == 0 || !complex_quotient(pair_of(natural_logarithm(z)), pair_of(natural_logarithm(base)), &result)) {
        return raise_domain_error(t);
    }
    return complex_from(t, result.real, result.imaginary);
}

static Value cmath_rect(Thread *t, Value module, const Arg *args) {
    double size = args[0].real;
    double angle = args[1].real;
    if (angle == 0) return complex_from(t, size, isnan(size) ? 0 : angle * copysign(1, size));
    if (isfinite(angle)) return complex_from(t, size * cos(angle), size * sin(angle));
    if (size == 0) return complex_from(t, 0, 0);
    if (isinf(angle) && !isnan(size)) return raise_domain_error(t);
    return complex_from(t, isinf(size) ? INFINITY : NAN, NAN);
}

static Value cmath_isclose(Thread *t, Value module, const Arg *args) {
    ComplexPair a, b;
    TRY(number_to_complex(t, args[0].value, &a));
    TRY(number_to_complex(t, args[1].value, &b));
    return numbers_are_close(t, a, b, args[2].real, args[3].real);
}

#define PLAIN_METHOD(name, function, infinities, doc) {#name "(z, /)", cmath_##name, doc},

static const Method cmath_functions[] = {
    {"isclose(a, b, *, rel_tol: float = 1e-09, abs_tol: float = 0.0)", cmath_isclose,
     "Whether a and b differ by no more than abs_tol, or than rel_tol times the larger."},
    {"isfinite(z, /)", cmath_isfinite, "Whether both parts are finite."},
    {"isinf(z, /)", cmath_isinf, "Whether either part is an infinity."},
    {"isnan(z, /)", cmath_isnan, "Whether either part is a NaN."},
    {"log(z, base=?, /)", cmath_log, "The logarithm of z; the natural one unless a base is given."},
    {"phase(z, /)", cmath_phase, "The angle of z, in radians from -pi to pi."},
    {"polar(z, /)", cmath_polar, "The pair of the magnitude and the angle of z."},
    {"rect(r: float, phi: float, /)", cmath_rect, "The complex number of this magnitude and angle."},
    EACH_PLAIN_FUNCTION(PLAIN_METHOD){0},
};

static Value cmath_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "infj", complex_from(t, 0, INFINITY)));
    TRY(module_add(t, module, "nanj", complex_from(t, 0, NAN)));
    return math_add_constants(t, module);
}

NATIVE_MODULE(cmath, .doc = "Mathematical functions of complex numbers.", .functions = cmath_functions,
              .populate = cmath_populate);
