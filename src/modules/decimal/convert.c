// Decimals to and from the other kinds of value, and how they compare and hash with them.
#include <float.h>
#include <math.h>

#include "modules/decimal/context.h"
#include "modules/decimal/wide.h"
#include "object/attribute.h"
#include "object/complex.h"
#include "object/float.h"
#include "object/int/limbs.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/number_text.h"
#include "object/str.h"
#include "object/unicode.h"
#include "object/upcalls.h"

static Value rational_class, tuple_class;

// To a Decimal

static Value decimal_from_int(Thread *t, Value v) { return decimal_exact(t, int_sign(v) < 0, int_absolute(t, v), 0); }

Value operand_of_slowly(Thread *t, Value v) {
    if (is_int(v)) return decimal_from_int(t, v);
    return is_decimal(v) ? retain(v)
                         : raise_error(t, &type_error_type, "conversion from %T to Decimal is not supported", v);
}

static Value decimal_from_double(Thread *t, double number) {
    bool is_negative = signbit(number);
    if (isnan(number)) return decimal_special(t, QUIET_NAN, false, small_int(0));
    if (isinf(number)) return decimal_infinity(t, is_negative);
    if (number == floor(number)) return decimal_exact(t, is_negative, int_from_double(t, fabs(number)), 0);
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(fabs(number), &exponent), DBL_MANT_DIG);
    int twos = __builtin_ctzll(mantissa);
    int places = DBL_MANT_DIG - exponent - twos;
    OWNED Value fives = TRY(int_power(t, small_int(5), small_int(places)));
    return decimal_exact(t, is_negative, int_multiply(t, small_int(mantissa >> twos), fives), -places);
}

Value decimal_from_real(Thread *t, Value v) {
    if (is_int(v)) return decimal_from_int(t, v);
    return is_float(v) ? decimal_from_double(t, float_value(v))
                       : raise_error(t, &type_error_type, "argument must be int or float");
}

// The constructor lets there be spaces around the text and underscores anywhere. VALUE_EMPTY if it is malformed.
static Value decimal_from_str(Thread *t, Value text, bool is_lenient) {
    ssize_t start = 0;
    ssize_t stop = str_length(text);
    while (is_lenient && start < stop && unicode_is_space(str_char_at(text, start))) start++;
    while (is_lenient && start < stop && unicode_is_space(str_char_at(text, stop - 1))) stop--;
    const char *data = str_data(text);
    if (str_is_ascii(text) && !memchr(data, '_', stop)) return decimal_read(t, data + start, stop - start);
    SCOPED_BUFFER Buffer ascii = {0};
    for (ssize_t i = start; i < stop; i++) {
        uint32_t character = str_char_at(text, i);
        if (character != '_' || !is_lenient) buffer_append_byte(&ascii, ascii_equivalent(character));
    }
    return ascii.failed ? raise_memory_error(t) : decimal_read(t, buffer_text(&ascii), ascii.length);
}

static Value coefficient_from_digits(Thread *t, Value digits) {
    const char *complaint = "coefficient must be a tuple of digits";
    if (!is_tuple(digits) && !is_list(digits)) return raise_error(t, &value_error_type, complaint);
    SCOPED_BUFFER Buffer text = {0};
    for (ssize_t i = 0; i < sequence_length(digits); i++) {
        Value item = sequence_items(digits)[i];
        uint64_t digit;
        if (!is_int(item) || !int_fits_uint64(item, &digit) || digit > 9) {
            return raise_error(t, &value_error_type, complaint);
        }
        buffer_append_byte(&text, '0' + digit);
    }
    return text.failed ? raise_memory_error(t) : coefficient_read(t, text.data, text.length);
}

// A Kind, as an int.
static Value kind_from_exponent(Thread *t, Value exponent) {
    if (is_int(exponent)) return small_int(FINITE);
    if (!is_str(exponent)) return raise_error(t, &value_error_type, "exponent must be an integer");
    if (str_equals_ascii(exponent, "F")) return small_int(INFINITE);
    if (str_equals_ascii(exponent, "n")) return small_int(QUIET_NAN);
    if (str_equals_ascii(exponent, "N")) return small_int(SIGNALING_NAN);
    return raise_error(t, &value_error_type, "string argument in the third position must be 'F', 'n' or 'N'");
}

static Value decimal_from_sequence(Thread *t, Value sequence) {
    if (sequence_length(sequence) != 3) {
        return raise_error(t, &value_error_type, "argument must be a sequence of length 3");
    }
    const Value *parts = sequence_items(sequence);
    if (!is_int(parts[0]) || int_sign(parts[0]) < 0 || int_bit_length(parts[0]) > 1) {
        return raise_error(t, &value_error_type, "sign must be an integer with the value 0 or 1");
    }
    bool is_negative = int_sign(parts[0]);
    Kind kind = small_int_value(TRY(kind_from_exponent(t, parts[2])));
    ssize_t exponent = 0;
    if (kind == FINITE) TRY(int_to_size(t, parts[2], &exponent));
    OWNED Value coefficient = TRY(coefficient_from_digits(t, parts[1]));
    if (kind == INFINITE) return decimal_infinity(t, is_negative);
    if (kind != FINITE) return decimal_special(t, kind, is_negative, take(&coefficient));
    return decimal_exact(t, is_negative, take(&coefficient), MAX(-FAR_EXPONENT, MIN(exponent, FAR_EXPONENT)));
}

static Value read_any(Thread *t, Value v, Value context, bool is_lenient) {
    if (is_str(v)) return decimal_from_str(t, v, is_lenient);
    if (is_tuple(v) || is_list(v)) return decimal_from_sequence(t, v);
    if (!is_float(v)) return operand_of(t, v);
    return context_report(t, context, FLOAT_OPERATION, decimal_from_double(t, float_value(v)));
}

static bool is_representable(const Decimal *x) {
    return adjusted(x) <= MAX_EXPONENT && x->exponent >= least_exponent(&WIDEST_LIMITS);
}

Value decimal_from_value(Thread *t, Value v, Value context, bool is_rounded) {
    OWNED Value exact = TRY(read_any(t, v, context, !is_rounded));
    const Decimal *x = as_decimal(exact);
    if (x && !is_rounded && is_representable(x)) return take(&exact);
    Job job = job_in(t, context);
    Value result;
    if (!x || (is_nan(x) && !is_nought(x->coefficient) && x->digits > job.limits.precision - job.limits.clamps)) {
        result = decimal_invalid(&job, CONVERSION_SYNTAX);
    } else {
        result = is_rounded ? decimal_apply(&job, x) : decimal_invalid(&job, INVALID_OPERATION);
    }
    return context_report(t, context, job.conditions, result);
}

// From a Decimal

Value decimal_describe(Thread *t, Value v, Value context, Notation notation) {
    OWNED Value chosen = TRY(context_or_current(t, context));
    OWNED Value x = TRY(operand_of(t, v));
    return decimal_to_text(t, as_decimal(x), notation, as_context(chosen)->has_capitals);
}

static Value require_finite(Thread *t, const Decimal *x, const char *target) {
    if (is_nan(x)) return raise_error(t, &value_error_type, "cannot convert NaN to %s", target);
    return is_infinite(x) ? raise_error(t, &overflow_error_type, "cannot convert Infinity to %s", target) : VALUE_NONE;
}

Value decimal_to_int(Thread *t, Value self, Rounding rounding) {
    const Decimal *x = as_decimal(self);
    TRY(require_finite(t, x, "integer"));
    OWNED Value magnitude = TRY(coefficient_at(&(Job){t, {.rounding = rounding}}, x, 0));
    return x->is_negative ? int_negate(t, magnitude) : take(&magnitude);
}

Value decimal_to_float(Thread *t, Value self) {
    const Decimal *x = as_decimal(self);
    if (x->kind == SIGNALING_NAN) return raise_error(t, &value_error_type, "cannot convert signaling NaN to float");
    if (is_nan(x)) return float_from(t, x->is_negative ? -NAN : NAN);
    OWNED Value text = TRY(decimal_to_text(t, x, NOTATION_SCIENTIFIC, true));
    return float_from_value(t, text);
}

Value decimal_as_tuple(Thread *t, Value self, const Arg *args) {
    const Decimal *x = as_decimal(self);
    SCOPED_BUFFER Buffer text = {0};
    if (!is_nan(x) || !is_nought(x->coefficient)) TRY(coefficient_append(t, &text, x->coefficient));
    OWNED Value digits = TRY(tuple_new(t, text.length));
    for (size_t i = 0; i < text.length; i++) tuple_items(digits)[i] = small_int(text.data[i] - '0');
    const Value exponents[] = {small_int(x->exponent), NAME(F), NAME(n), NAME(N)};
    return tuple_new_of_type(t, as_type(tuple_class), VALUES(small_int(x->is_negative), digits, exponents[x->kind]));
}

Value decimal_as_integer_ratio(Thread *t, Value self, const Arg *args) {
    const Decimal *x = as_decimal(self);
    TRY(require_finite(t, x, "integer ratio"));
    if (x->exponent >= 0 || is_zero(x)) return TUPLE_OWNED(t, decimal_to_int(t, self, ROUND_DOWN), small_int(1));
    OWNED Value denominator = TRY(power_of_ten(t, -x->exponent));
    OWNED Value divisor = TRY(int_gcd(t, x->coefficient, denominator));
    OWNED Value numerator = TRY(x->is_negative ? int_negate(t, x->coefficient) : retain(x->coefficient));
    return TUPLE_OWNED(t, int_floor_divide(t, numerator, divisor), int_floor_divide(t, denominator, divisor));
}

static Value compute_hash(Thread *t, Value self, Hash *result) {
    const int64_t inverse_of_ten = HASH_MODULUS - HASH_MODULUS / 10;
    const Decimal *x = as_decimal(self);
    if (x->kind == SIGNALING_NAN) return raise_error(t, &type_error_type, "Cannot hash a signaling NaN value");
    if (!is_finite(x)) {
        *result = double_hash(is_nan(x) ? NAN : x->is_negative ? -INFINITY : INFINITY, self);
        return VALUE_NONE;
    }
    Value base = small_int(x->exponent < 0 ? inverse_of_ten : 10);
    Value scale =
        TRY(int_power_modulo(t, base, small_int((int64_t)magnitude_of(x->exponent)), small_int(HASH_MODULUS)));
    int64_t hash = (int64_t)((UnsignedWide)int_hash(x->coefficient) * small_int_value(scale) % HASH_MODULUS);
    *result = small_int_hash(small_int(x->is_negative ? -hash : hash));
    return VALUE_NONE;
}

Value decimal_hash(Thread *t, Value self, Hash *result) {
    if (as_decimal(self)->hash == -1) TRY(compute_hash(t, self, &as_decimal(self)->hash));
    *result = as_decimal(self)->hash;
    return VALUE_NONE;
}

// Comparison

static Value signal_in_current(Thread *t, Conditions conditions, bool may_trap) {
    OWNED Value context = TRY(context_or_current(t, VALUE_NONE));
    as_context(context)->flags |= conditions;
    return may_trap ? context_report(t, context, conditions, VALUE_NONE) : VALUE_NONE;
}

// Gives the numerator, having multiplied `*left` by the denominator.
static Value clear_denominator(Thread *t, Value *left, Value rational) {
    OWNED Value numerator = TRY(attribute_get(t, rational, NAME(numerator)));
    OWNED Value denominator = TRY(attribute_get(t, rational, NAME(denominator)));
    if (!is_int(numerator) || !is_int(denominator)) return raise_error(t, &type_error_type, "an integer is required");
    const Decimal *x = as_decimal(*left);
    if (is_finite(x)) {
        OWNED Value factor = TRY(int_absolute(t, denominator));
        bool is_negative = x->is_negative != (int_sign(denominator) < 0);
        replace(left, TRY(decimal_exact(t, is_negative, int_multiply(t, x->coefficient, factor), x->exponent)));
    }
    return decimal_from_int(t, numerator);
}

// The Decimal to compare `*left` with, or NotImplemented.
static Value comparand(Thread *t, Value *left, Value other, bool is_equality) {
    if (is_decimal(other) || is_int(other)) return operand_of(t, other);
    if (is_complex(other) && (!is_equality || complex_value(other).imaginary != 0)) return VALUE_NOT_IMPLEMENTED;
    if (is_float(other) || is_complex(other)) {
        TRY(signal_in_current(t, FLOAT_OPERATION, !is_equality));
        return decimal_from_double(t, is_float(other) ? float_value(other) : complex_value(other).real);
    }
    return TRY_TEST(instance_check(t, other, rational_class)) ? clear_denominator(t, left, other)
                                                              : VALUE_NOT_IMPLEMENTED;
}

// Whether it is finite, and its coefficient can be scaled to `exponent` within 128 bits; which it stores, signed.
ALWAYS_INLINE bool scale_briefly(const Decimal *x, int64_t exponent, Wide *scaled) {
    enum { MOST_ZEROS = 18 };
    if (!is_finite(x) || !is_small_int(x->coefficient) || x->exponent - exponent > MOST_ZEROS) return false;
    int64_t coefficient = small_int_value(x->coefficient);
    *scaled = (Wide)(x->is_negative ? -coefficient : coefficient) * (int64_t)WIDE_TENS[x->exponent - exponent];
    return true;
}

Value decimal_compare_any(Thread *t, Value self, Value other, CompareOp op) {
    if (has_type(other, &decimal_type)) {
        int64_t exponent = MIN(as_decimal(self)->exponent, as_decimal(other)->exponent);
        Wide first, second;
        if (scale_briefly(as_decimal(self), exponent, &first) && scale_briefly(as_decimal(other), exponent, &second)) {
            return bool_from(order_satisfies((first > second) - (first < second), op));
        }
    }
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    OWNED Value left = retain(self);
    OWNED Value right = TRY(comparand(t, &left, other, is_equality));
    if (is_not_implemented(right)) return VALUE_NOT_IMPLEMENTED;
    const Decimal *x = as_decimal(left);
    const Decimal *y = as_decimal(right);
    if (!is_nan(x) && !is_nan(y)) {
        return bool_from(order_satisfies(TRY_ORDER(decimal_order(t, x, y)), op));
    }
    if (!is_equality || x->kind == SIGNALING_NAN || y->kind == SIGNALING_NAN) {
        TRY(signal_in_current(t, INVALID_OPERATION, true));
    }
    return bool_from(op == OP_NOT_EQUAL);
}

// What the module takes from the library

static Value make_tuple_class(Thread *t) {
    OWNED Value namedtuple = TRY(import_attribute(t, "collections", NAME(namedtuple)));
    OWNED Value fields = TRY(TUPLE(t, NAME(sign), NAME(digits), NAME(exponent)));
    OWNED Value class = TRY(CALL(t, namedtuple, NAME(DecimalTuple), fields));
    if (!is_type(class) || !type_is_subtype(as_type(class), &tuple_type)) {
        return raise_error(t, &type_error_type, "namedtuple did not give a class of tuples");
    }
    TRY(attribute_set(t, class, NAME(__module__), NAME(decimal)));
    return take(&class);
}

Value conversions_populate(Thread *t, Value module) {
    OWNED Value number_class = TRY(import_attribute(t, "numbers", NAME(Number)));
    TRY_DISCARD(CALL_METHOD(t, number_class, NAME(register), value_of(&decimal_type)));
    replace(&rational_class, TRY(import_attribute(t, "numbers", NAME(Rational))));
    if (is_empty(tuple_class)) tuple_class = TRY(make_tuple_class(t));
    return module_add(t, module, "DecimalTuple", retain(tuple_class));
}
