// Decimal numbers and their arithmetic, after the General Decimal Arithmetic specification.
//
// A coefficient is an int, so up to eighteen digits cost no allocation and long ones run on GMP. An operation works
// out its exact result, or enough of it with a last digit that stands for the rest, and decimal_round fits that.
#pragma once
#include "object/error.h"
#include "object/int.h"

typedef enum { FINITE, INFINITE, QUIET_NAN, SIGNALING_NAN } Kind;

typedef struct {
    Object header;
    Value coefficient;  // Canonical and not negative. It is a NaN's payload, and zero for an infinity.
    int64_t exponent;
    int64_t digits;  // Of the coefficient; one for zero.
    Hash hash;       // -1 until it is known.
    uint8_t kind;
    bool is_negative;
} Decimal;

extern Type decimal_type;

ALWAYS_INLINE Decimal *as_decimal(Value v) { return AS(Decimal, v); }
ALWAYS_INLINE bool is_decimal(Value v) { return is_instance_of(v, &decimal_type); }
ALWAYS_INLINE bool is_finite(const Decimal *x) { return x->kind == FINITE; }
ALWAYS_INLINE bool is_infinite(const Decimal *x) { return x->kind == INFINITE; }
ALWAYS_INLINE bool is_nan(const Decimal *x) { return x->kind >= QUIET_NAN; }
ALWAYS_INLINE bool is_nought(Value integer) { return same(integer, small_int(0)); }
ALWAYS_INLINE bool is_zero(const Decimal *x) { return is_finite(x) && is_nought(x->coefficient); }
// The power of ten of the first digit.
ALWAYS_INLINE int64_t adjusted(const Decimal *x) { return x->exponent + x->digits - 1; }

#define DECIMAL_CONSTANT(coefficient, exponent, digits, kind, is_negative) \
    (Decimal) { STATIC_HEADER(&decimal_type), small_int(coefficient), exponent, digits, -1, kind, is_negative }

// Contexts

#define MAX_PRECISION INT64_C(999999999999999999)
#define MAX_EXPONENT MAX_PRECISION

typedef enum {
    ROUND_UP,
    ROUND_DOWN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
    ROUND_05UP,
    ROUNDING_COUNT,
} Rounding;

typedef struct {
    int64_t precision;
    int64_t least_power, greatest_power;  // Emin and Emax.
    Rounding rounding;
    bool clamps;
} Limits;

#define WIDEST_LIMITS ((Limits){MAX_PRECISION, -MAX_EXPONENT, MAX_EXPONENT, ROUND_HALF_EVEN})

// Etiny and Etop.
ALWAYS_INLINE int64_t least_exponent(const Limits *limits) { return limits->least_power - limits->precision + 1; }
ALWAYS_INLINE int64_t top_exponent(const Limits *limits) { return limits->greatest_power - limits->precision + 1; }

// What can befall an operation. Each has an exception class.
typedef unsigned Conditions;
enum {
    INVALID_OPERATION = 1 << 0,
    CONVERSION_SYNTAX = 1 << 1,
    DIVISION_IMPOSSIBLE = 1 << 2,
    DIVISION_UNDEFINED = 1 << 3,
    INVALID_CONTEXT = 1 << 4,
    FLOAT_OPERATION = 1 << 5,
    DIVISION_BY_ZERO = 1 << 6,
    OVERFLOWED = 1 << 7,
    UNDERFLOWED = 1 << 8,
    SUBNORMAL = 1 << 9,
    INEXACT = 1 << 10,
    ROUNDED = 1 << 11,
    CLAMPED = 1 << 12,
    CONDITION_COUNT = 13,
    ANY_INVALID = FLOAT_OPERATION - 1,  // These all raise the one signal, InvalidOperation.
};

// An operation under way. It raises only MemoryError: all else is noted in `conditions`. No Python code runs.
typedef struct {
    Thread *t;
    Limits limits;
    Conditions conditions;
} Job;

// Coefficients (coefficient.c). These take canonical ints that are not negative.

Value power_of_ten(Thread *t, int64_t exponent);
// As an int.
Value count_digits(Thread *t, Value coefficient);
// Times 10**count.
Value append_zeros(Thread *t, Value coefficient, int64_t count);
// Without as many as `most` final zeros; `*count` says how many went. The coefficient must not be zero.
Value strip_zeros(Thread *t, Value coefficient, int64_t most, int64_t *count);
// Stores the two owned parts: without the last `count` digits, and those digits.
Value split_digits(Thread *t, Value coefficient, int64_t count, Value *high, Value *low);
Value last_digits(Thread *t, Value coefficient, int64_t count);
// In decimal text, with no limit on its length.
Value coefficient_append(Thread *t, Buffer *text, Value coefficient);
Value coefficient_read(Thread *t, const char *digits, size_t count);

// Results (rounding.c). A `coefficient` is consumed, and an error in its place is passed on.

Value decimal_exact(Thread *t, bool is_negative, Value coefficient, int64_t exponent);
Value decimal_round(Job *job, bool is_negative, Value coefficient, int64_t exponent);
// Rounds the product of two finite numbers.
Value decimal_round_product(Job *job, const Decimal *x, const Decimal *y);
// Rounds the inexact quotient of two short numbers that are finite and not zero. VALUE_EMPTY for any other.
Value decimal_round_quotient(Job *job, const Decimal *x, const Decimal *y);
Value decimal_special(Thread *t, Kind kind, bool is_negative, Value coefficient);
ALWAYS_INLINE Value decimal_infinity(Thread *t, bool is_negative) {
    return decimal_special(t, INFINITE, is_negative, small_int(0));
}
Value decimal_with_sign(Thread *t, const Decimal *x, bool is_negative);
// Notes the condition and gives a NaN.
Value decimal_invalid(Job *job, Conditions condition);
// What an operation gives if an operand is a NaN; `y` may be NULL.
Value decimal_pass_nan(Job *job, const Decimal *x, const Decimal *y);
Value decimal_overflow(Job *job, bool is_negative);
// The coefficient that the finite `x` has at another exponent. Notes only INEXACT.
Value coefficient_at(Job *job, const Decimal *x, int64_t exponent);

// The operations

typedef Value UnaryOperation(Job *job, const Decimal *x);
typedef Value BinaryOperation(Job *job, const Decimal *x, const Decimal *y);
typedef Value TernaryOperation(Job *job, const Decimal *x, const Decimal *y, const Decimal *z);

// rounding.c. decimal_apply rounds any number to the limits.
UnaryOperation decimal_apply, decimal_plus, decimal_minus, decimal_abs, decimal_normalize;
UnaryOperation decimal_to_integral, decimal_to_integral_exact, decimal_next_minus, decimal_next_plus;
BinaryOperation decimal_quantize, decimal_next_toward;
// arithmetic.c. decimal_divmod gives a tuple.
BinaryOperation decimal_add, decimal_subtract, decimal_multiply, decimal_divide;
BinaryOperation decimal_divide_int, decimal_remainder, decimal_remainder_near, decimal_divmod;
TernaryOperation decimal_fma;
UnaryOperation decimal_sqrt;
// ordering.c
BinaryOperation decimal_compare, decimal_compare_signal, decimal_compare_total, decimal_compare_total_mag;
BinaryOperation decimal_max, decimal_min, decimal_max_mag, decimal_min_mag;
// -1, 0 or 1, as an int. Neither may be a NaN.
Value decimal_order(Thread *t, const Decimal *x, const Decimal *y);
#define TRY_ORDER(call) ((int)small_int_value(TRY(call)))
// digits.c
UnaryOperation decimal_logb, decimal_logical_invert;
BinaryOperation decimal_logical_and, decimal_logical_or, decimal_logical_xor;
BinaryOperation decimal_rotate, decimal_shift, decimal_scaleb;
// functions.c
UnaryOperation decimal_exp, decimal_ln, decimal_log10;
BinaryOperation decimal_power;
TernaryOperation decimal_power_modulo;

// Text (text.c)

// The number that ASCII text spells, not yet rounded; its exponent may lie beyond any limits. VALUE_EMPTY if there
// is none.
Value decimal_read(Thread *t, const char *text, size_t length);
typedef enum { NOTATION_SCIENTIFIC, NOTATION_ENGINEERING } Notation;
Value decimal_to_text(Thread *t, const Decimal *x, Notation notation, bool has_capitals);
// `conventions` is a dict like localeconv's, or VALUE_EMPTY.
Value decimal_format(Job *job, Value self, Value specification, bool has_capitals, Value conventions);
