// The methods of Decimal and of Context. Most operations are a method of both, so they are listed once:
// x.exp(context) is context.exp(x).
#include "modules/decimal/context.h"
#include "object/complex.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/str.h"
#include "object/tuple.h"

// Running an operation

typedef struct {
    UnaryOperation *unary;
    BinaryOperation *binary;
    TernaryOperation *ternary;
} Operation;

ALWAYS_INLINE Value run(Thread *t, Operation operation, Value given, Value rounding, Value a, Value b, Value c) {
    OWNED Value context = TRY(context_or_current(t, given));
    Job job = job_in(t, context);
    if (!is_empty(rounding)) TRY(rounding_read(t, rounding, &job.limits.rounding));
    OWNED Value x = TRY(operand_of(t, a));
    OWNED Value y = operation.unary ? VALUE_EMPTY : TRY(operand_of(t, b));
    OWNED Value z = operation.ternary ? TRY(operand_of(t, c)) : VALUE_EMPTY;
    Value result = operation.unary    ? operation.unary(&job, as_decimal(x))
                   : operation.binary ? operation.binary(&job, as_decimal(x), as_decimal(y))
                                      : operation.ternary(&job, as_decimal(x), as_decimal(y), as_decimal(z));
    return context_report(t, context, job.conditions, result);
}

Value run_unary(Thread *t, UnaryOperation *operation, Value context, Value rounding, Value x) {
    return run(t, (Operation){.unary = operation}, context, rounding, x, VALUE_EMPTY, VALUE_EMPTY);
}

Value run_binary(Thread *t, BinaryOperation *operation, Value context, Value rounding, Value x, Value y) {
    return run(t, (Operation){.binary = operation}, context, rounding, x, y, VALUE_EMPTY);
}

Value run_ternary(Thread *t, TernaryOperation *operation, Value context, Value x, Value y, Value z) {
    return run(t, (Operation){.ternary = operation}, context, VALUE_EMPTY, x, y, z);
}

// Operations that do no arithmetic

static bool is_below_normal(const Job *job, const Decimal *x) { return adjusted(x) < job->limits.least_power; }

#define PREDICATE(name, condition) \
    static Value decimal_##name(Job *job, const Decimal *x) { return bool_from(condition); }
PREDICATE(is_finite, is_finite(x))
PREDICATE(is_infinite, is_infinite(x))
PREDICATE(is_nan, is_nan(x))
PREDICATE(is_qnan, x->kind == QUIET_NAN)
PREDICATE(is_snan, x->kind == SIGNALING_NAN)
PREDICATE(is_signed, x->is_negative)
PREDICATE(is_zero, is_zero(x))
PREDICATE(is_normal, is_finite(x) && !is_zero(x) && !is_below_normal(job, x))
PREDICATE(is_subnormal, is_finite(x) && !is_zero(x) && is_below_normal(job, x))

static Value decimal_copy_decimal(Job *job, const Decimal *x) { return retain(value_of(x)); }
static Value decimal_copy_abs(Job *job, const Decimal *x) { return decimal_with_sign(job->t, x, false); }
static Value decimal_copy_negate(Job *job, const Decimal *x) { return decimal_with_sign(job->t, x, !x->is_negative); }
static Value decimal_copy_sign(Job *job, const Decimal *x, const Decimal *y) {
    return decimal_with_sign(job->t, x, y->is_negative);
}
static Value decimal_to_integral_value(Job *job, const Decimal *x) { return decimal_to_integral(job, x); }

static Value decimal_same_quantum(Job *job, const Decimal *x, const Decimal *y) {
    return bool_from(is_nan(x) ? is_nan(y) : x->kind == y->kind && x->exponent == y->exponent);
}

static Value decimal_number_class(Job *job, const Decimal *x) {
    if (is_nan(x)) return str_from_c(job->t, x->kind == QUIET_NAN ? "NaN" : "sNaN");
    const char *name = is_infinite(x)            ? "Infinity"
                       : is_zero(x)              ? "Zero"
                       : is_below_normal(job, x) ? "Subnormal"
                                                 : "Normal";
    return str_format(job->t, "%c%s", x->is_negative ? '-' : '+', name);
}

// The lists

// Of one operand, and needing no context.
#define EACH_PROPERTY(X)                                                      \
    X(is_finite, "Whether it is neither an infinity nor a NaN.")              \
    X(is_infinite, "Whether it is an infinity of either sign.")               \
    X(is_nan, "Whether it is a NaN, quiet or signalling.")                    \
    X(is_qnan, "Whether it is a quiet NaN.")                                  \
    X(is_snan, "Whether it is a signalling NaN.")                             \
    X(is_signed, "Whether it has a minus sign, as even a zero or a NaN may.") \
    X(is_zero, "Whether it is a zero of either sign.")                        \
    X(copy_abs, "The same with no minus sign, not rounded.")                  \
    X(copy_negate, "The same with the other sign, not rounded.")

#define EACH_UNARY(X)                                                                \
    X(exp, "e to this power, correctly rounded.")                                    \
    X(ln, "The natural logarithm, correctly rounded.")                               \
    X(log10, "The logarithm to base ten, correctly rounded.")                        \
    X(sqrt, "The square root, correctly rounded.")                                   \
    X(next_minus, "The greatest number in the context that is below it.")            \
    X(next_plus, "The least number in the context that is above it.")                \
    X(normalize, "The same, rounded, and with no zeros at the end of its digits.")   \
    X(logb, "The power of ten of its first digit.")                                  \
    X(logical_invert, "Its digits, all zeros and ones, inverted.")                   \
    X(number_class, "Which kind of number it is, such as '+Normal' or '-Infinity'.") \
    X(is_normal, "Whether it is finite, not zero, and no smaller than Emin allows.") \
    X(is_subnormal, "Whether it is not zero, but smaller than Emin allows.")

// Decimal's take a rounding too.
#define EACH_ROUNDING(X)                                                                 \
    X(to_integral, "The nearest whole number, with no signal if that is inexact.")       \
    X(to_integral_value, "The nearest whole number, with no signal if that is inexact.") \
    X(to_integral_exact, "The nearest whole number, signalling Inexact or Rounded as due.")

#define EACH_BINARY(X)                                                                         \
    X(compare, "-1, 0 or 1 as a Decimal; or a NaN if either is one.")                          \
    X(compare_signal, "The same as compare, but every NaN signals.")                           \
    X(compare_total, "-1, 0 or 1, in an order that tells every two representations apart.\n\n" \
                     ">>> Decimal('2.50').compare_total(Decimal('2.5'))\nDecimal('-1')")       \
    X(compare_total_mag, "The same as compare_total, ignoring the signs.")                     \
    X(max, "The greater. A quiet NaN loses to a number.")                                      \
    X(max_mag, "The greater in magnitude.")                                                    \
    X(min, "The lesser. A quiet NaN loses to a number.")                                       \
    X(min_mag, "The lesser in magnitude.")                                                     \
    X(next_toward, "The number next to the first, on the side of the second.")                 \
    X(remainder_near, "The first, less the multiple of the second that is nearest to it.")     \
    X(copy_sign, "The first with the sign of the second, not rounded.\n\n"                     \
                 ">>> Decimal('7.20').copy_sign(-1)\nDecimal('-7.20')")                        \
    X(same_quantum, "Whether the two have the same exponent.")                                 \
    X(logical_and, "The `and` of their digits, which are all zeros and ones.")                 \
    X(logical_or, "The `or` of their digits, which are all zeros and ones.")                   \
    X(logical_xor, "The exclusive `or` of their digits, which are all zeros and ones.")        \
    X(rotate, "The first, with its digits rotated left by the second.")                        \
    X(shift, "The first, with its digits shifted left by the second.")                         \
    X(scaleb, "The first times ten to the power of the second.")

// Decimal has operators for these.
#define EACH_CONTEXT_UNARY(X)              \
    X(abs, "The absolute value, rounded.") \
    X(minus, "The negation, rounded.")     \
    X(plus, "The same number, rounded.")   \
    X(copy_decimal, "The same number, not rounded.")

#define QUANTIZE_DOC                                        \
    "The first, rounded to the exponent of the second.\n\n" \
    ">>> Decimal('19.987').quantize(Decimal('0.01'))\nDecimal('19.99')"
#define EACH_CONTEXT_BINARY(X)                                          \
    X(add, "The sum.")                                                  \
    X(subtract, "The difference.")                                      \
    X(multiply, "The product.")                                         \
    X(divide, "The quotient.")                                          \
    X(divide_int, "The whole part of the quotient.")                    \
    X(remainder, "What divide_int leaves, with the sign of the first.") \
    X(divmod, "The pair of the whole quotient and the remainder.")      \
    X(quantize, QUANTIZE_DOC)

#define DEFINE(name, result) \
    static Value name(Thread *t, Value self, const Arg *args) { return result; }

// Decimal

#define DEFINE_PROPERTY(name, doc) DEFINE(own_##name, decimal_##name(&(Job){t}, as_decimal(self)))
#define DEFINE_UNARY(name, doc) DEFINE(own_##name, run_unary(t, decimal_##name, args[0].value, VALUE_EMPTY, self))
#define DEFINE_ROUNDING(name, doc) DEFINE(own_##name, run_unary(t, decimal_##name, args[1].value, args[0].value, self))
#define DEFINE_BINARY(name, doc) \
    DEFINE(own_##name, run_binary(t, decimal_##name, args[1].value, VALUE_EMPTY, self, args[0].value))
EACH_PROPERTY(DEFINE_PROPERTY)
EACH_UNARY(DEFINE_UNARY)
EACH_ROUNDING(DEFINE_ROUNDING)
EACH_BINARY(DEFINE_BINARY)

DEFINE(own_quantize, run_binary(t, decimal_quantize, args[2].value, args[1].value, self, args[0].value))
DEFINE(own_fma, run_ternary(t, decimal_fma, args[2].value, self, args[0].value, args[1].value))
DEFINE(own_itself, retain(self))
DEFINE(own_is_canonical, VALUE_TRUE)
DEFINE(own_adjusted, small_int(is_finite(as_decimal(self)) ? adjusted(as_decimal(self)) : 0))
DEFINE(own_to_eng_string, decimal_describe(t, self, args[0].value, NOTATION_ENGINEERING))
DEFINE(own_ceil, decimal_to_int(t, self, ROUND_CEILING))
DEFINE(own_floor, decimal_to_int(t, self, ROUND_FLOOR))
DEFINE(own_trunc, decimal_to_int(t, self, ROUND_DOWN))
DEFINE(radix, decimal_exact(t, false, small_int(10), 0))

static Value own_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, retain(value_of(type_of(self))),
                       TUPLE_OWNED(t, decimal_describe(t, self, VALUE_NONE, NOTATION_SCIENTIFIC)));
}

static Value own_from_float(Thread *t, Value type, const Arg *args) {
    OWNED Value exact = TRY(decimal_from_real(t, args[0].value));
    return as_type(type) == &decimal_type ? take(&exact) : CALL(t, type, exact);
}

static Value own_complex(Thread *t, Value self, const Arg *args) {
    OWNED Value real = TRY(decimal_to_float(t, self));
    return complex_from(t, float_value(real), 0);
}

static Value own_round(Thread *t, Value self, const Arg *args) {
    if (is_empty(args[0].value)) return decimal_to_int(t, self, ROUND_HALF_EVEN);
    if (!is_int(args[0].value)) return raise_error(t, &type_error_type, "optional arg must be an integer");
    ssize_t places;
    TRY(int_to_size(t, args[0].value, &places));
    Decimal unit = DECIMAL_CONSTANT(1, -MAX(places, -INT64_MAX), 1, FINITE, false);
    return run_binary(t, decimal_quantize, VALUE_NONE, VALUE_EMPTY, self, value_of(&unit));
}

static Value own_format(Thread *t, Value self, const Arg *args) {
    Value conventions = args[1].value;
    if (!is_str(args[0].value)) return raise_error(t, &type_error_type, "format arg must be str");
    if (!is_empty(conventions) && !is_dict(conventions)) {
        return raise_error(t, &type_error_type, "optional argument must be a dict");
    }
    OWNED Value context = TRY(context_or_current(t, VALUE_NONE));
    Job job = job_in(t, context);
    return decimal_format(&job, self, args[0].value, as_context(context)->has_capitals, conventions);
}

static Value own_sizeof(Thread *t, Value self, const Arg *args) {
    Value coefficient = as_decimal(self)->coefficient;
    size_t size = is_small_int(coefficient) ? 0 : sizeof(BigInt) + ALIGN_UP(int_bit_length(coefficient), 64) / 8;
    return small_int(type_of(self)->basic_size + (ssize_t)size);
}

#define PROPERTY_METHOD(name, doc) {#name "($self, /)", own_##name, doc},
#define UNARY_METHOD(name, doc) {#name "($self, /, context=None)", own_##name, doc},
#define ROUNDING_METHOD(name, doc) {#name "($self, /, rounding=None, context=None)", own_##name, doc},
#define BINARY_METHOD(name, doc) {#name "($self, /, other, context=None)", own_##name, doc},
#define FMA_DOC                                                           \
    "The product of the first two plus the third, rounded only once.\n\n" \
    ">>> Decimal('1.5').fma(4, 1)\nDecimal('7.0')"
#define ENGINEERING_DOC "The number as text, with any exponent a multiple of three."
#define ITSELF_DOC "The number itself."
#define CANONICAL_DOC "True: every Decimal is in its canonical encoding."

const Method decimal_methods[] = {
    {"quantize($self, /, exp, rounding=None, context=None)", own_quantize, QUANTIZE_DOC},
    {"fma($self, /, other, third, context=None)", own_fma, FMA_DOC},
    {"is_canonical($self, /)", own_is_canonical, CANONICAL_DOC},
    {"adjusted($self, /)", own_adjusted, "The power of ten of the first digit, as an int."},
    {"canonical($self, /)", own_itself, ITSELF_DOC},
    {"conjugate($self, /)", own_itself, ITSELF_DOC},
    {"radix($self, /)", radix, "Ten."},
    {"to_eng_string($self, /, context=None)", own_to_eng_string, ENGINEERING_DOC},
    {"from_float($type, f, /)", own_from_float, "The exact value of a float or an int."},
    {"as_tuple($self, /)", decimal_as_tuple, "The sign, the digits and the exponent."},
    {"as_integer_ratio($self, /)", decimal_as_integer_ratio, "Two ints in lowest terms whose ratio is the number."},
    {"__copy__($self, /)", own_itself, ITSELF_DOC},
    {"__deepcopy__($self, memo, /)", own_itself, ITSELF_DOC},
    {"__format__($self, specifier, override=?, /)", own_format, "The number as text, as the specifier says."},
    {"__reduce__($self, /)", own_reduce, "How to make an equal Decimal."},
    {"__round__($self, ndigits=?, /)", own_round, "The nearest int, or the nearest Decimal with that many places."},
    {"__ceil__($self, /)", own_ceil, "The least int that is not below the number."},
    {"__floor__($self, /)", own_floor, "The greatest int that is not above the number."},
    {"__trunc__($self, /)", own_trunc, "The nearest int towards zero."},
    {"__complex__($self, /)", own_complex, "The nearest complex."},
    {"__sizeof__($self, /)", own_sizeof, "The size of the number, in bytes."},
    EACH_PROPERTY(PROPERTY_METHOD) EACH_UNARY(UNARY_METHOD) EACH_ROUNDING(ROUNDING_METHOD)
        EACH_BINARY(BINARY_METHOD){0},
};

// Context

#define EACH_UNARY_OF_CONTEXT(X) EACH_PROPERTY(X) EACH_UNARY(X) EACH_ROUNDING(X) EACH_CONTEXT_UNARY(X)
#define EACH_BINARY_OF_CONTEXT(X) EACH_BINARY(X) EACH_CONTEXT_BINARY(X)

#define DEFINE_CONTEXT_UNARY(name, doc) \
    DEFINE(context_##name, run_unary(t, decimal_##name, self, VALUE_EMPTY, args[0].value))
#define DEFINE_CONTEXT_BINARY(name, doc) \
    DEFINE(context_##name, run_binary(t, decimal_##name, self, VALUE_EMPTY, args[0].value, args[1].value))
EACH_UNARY_OF_CONTEXT(DEFINE_CONTEXT_UNARY)
EACH_BINARY_OF_CONTEXT(DEFINE_CONTEXT_BINARY)

DEFINE(context_apply, run_unary(t, decimal_apply, self, VALUE_EMPTY, args[0].value))
DEFINE(context_fma, run_ternary(t, decimal_fma, self, args[0].value, args[1].value, args[2].value))
DEFINE(context_etiny, small_int(least_exponent(&as_context(self)->limits)))
DEFINE(context_etop, small_int(top_exponent(&as_context(self)->limits)))
DEFINE(context_to_sci_string, decimal_describe(t, args[0].value, self, NOTATION_SCIENTIFIC))
DEFINE(context_to_eng_string, decimal_describe(t, args[0].value, self, NOTATION_ENGINEERING))
DEFINE(context_create_decimal, decimal_from_value(t, args[0].value, self, true))

static Value context_power(Thread *t, Value self, const Arg *args) {
    if (is_none(args[2].value)) return run_binary(t, decimal_power, self, VALUE_EMPTY, args[0].value, args[1].value);
    return run_ternary(t, decimal_power_modulo, self, args[0].value, args[1].value, args[2].value);
}

static Value context_canonical(Thread *t, Value self, const Arg *args) {
    return is_decimal(args[0].value) ? retain(args[0].value)
                                     : raise_error(t, &type_error_type, "argument must be a Decimal");
}

static Value context_is_canonical(Thread *t, Value self, const Arg *args) {
    TRY_DISCARD(context_canonical(t, self, args));
    return VALUE_TRUE;
}

static Value context_from_float(Thread *t, Value self, const Arg *args) {
    OWNED Value exact = TRY(decimal_from_real(t, args[0].value));
    return run_unary(t, decimal_apply, self, VALUE_EMPTY, exact);
}

static Value context_clear_flags(Thread *t, Value self, const Arg *args) {
    as_context(self)->flags = 0;
    return VALUE_NONE;
}

static Value context_clear_traps(Thread *t, Value self, const Arg *args) {
    as_context(self)->traps = 0;
    return VALUE_NONE;
}

#define CONTEXT_UNARY_METHOD(name, doc) {#name "($self, x, /)", context_##name, doc},
#define CONTEXT_BINARY_METHOD(name, doc) {#name "($self, x, y, /)", context_##name, doc},

const Method context_methods[] = {
    {"power($self, /, a, b, modulo=None)", context_power,
     "a to the power b; for whole numbers, modulo a third if one is given."},
    {"fma($self, x, y, z, /)", context_fma, FMA_DOC},
    {"Etiny($self, /)", context_etiny, "The least exponent that a result can have."},
    {"Etop($self, /)", context_etop, "The greatest exponent that a result of full precision can have."},
    {"radix($self, /)", radix, "Ten."},
    {"is_canonical($self, x, /)", context_is_canonical, CANONICAL_DOC},
    {"canonical($self, x, /)", context_canonical, ITSELF_DOC},
    {"_apply($self, x, /)", context_apply, "The number, rounded."},
    {"to_sci_string($self, x, /)", context_to_sci_string, "The number as text."},
    {"to_eng_string($self, x, /)", context_to_eng_string, ENGINEERING_DOC},
    {"clear_flags($self, /)", context_clear_flags, "Forget which signals have occurred."},
    {"clear_traps($self, /)", context_clear_traps, "Let no signal raise an exception."},
    {"copy($self, /)", context_copy, "A separate context with the same settings and flags."},
    {"__copy__($self, /)", context_copy, "A separate context with the same settings and flags."},
    {"__reduce__($self, /)", context_reduce, "How to make a context with the same settings and flags."},
    {"create_decimal($self, num='0', /)", context_create_decimal, "A Decimal of the value, rounded."},
    {"create_decimal_from_float($self, f, /)", context_from_float, "A Decimal of the float or int, rounded."},
    EACH_UNARY_OF_CONTEXT(CONTEXT_UNARY_METHOD) EACH_BINARY_OF_CONTEXT(CONTEXT_BINARY_METHOD){0},
};
