// The type float, and its arithmetic.
#include <errno.h>
#include <float.h>
#include <math.h>

#include "object/arity.h"
#include "object/complex.h"
#include "object/error.h"
#include "object/float.h"
#include "object/float/decimal.h"
#include "object/float/text.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/number_format.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

// Construction and conversion

Value float_box(Thread *t, double number) {
    Float *box = TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &float_type, sizeof(Float)));
    box->value = number;
    return value_of(box);
}

static void float_dispose(Object *self) { object_deallocate(SPACE_PLAIN, self); }

static Value float_exact(Thread *t, Value self) {
    return is_exact_float(self) ? retain(self) : float_from(t, float_value(self));
}

// VALUE_FALSE if the type has neither __float__ nor __index__.
static Value convert_by_methods(Thread *t, Value v, double *result) {
    if (!table_of(v)->to_float) {
        if (!has_index(v)) return VALUE_FALSE;
        OWNED Value integer = TRY(index_of(t, v));
        return int_to_double(t, integer, result);
    }
    OWNED Value converted = TRY(table_of(v)->to_float(t, v));
    if (!is_float(converted)) {
        return raise_error(t, &type_error_type, "%T.__float__ returned non-float (type %T)", v, converted);
    }
    if (!is_exact_float(converted)) {
        TRY(warn(
            t, &deprecation_warning_type, 1,
            "%T.__float__ returned non-float (type %T).  The ability to return an instance of a strict subclass of "
            "float is deprecated, and may be removed in a future version of Python.",
            v, converted));
    }
    *result = float_value(converted);
    return VALUE_NONE;
}

Value number_to_double_slowly(Thread *t, Value v, double *result) {
    if (is_exact_int(v)) return int_to_double(t, v, result);
    if (is_float(v)) {
        *result = float_value(v);
        return VALUE_NONE;
    }
    if (!is_false(TRY(convert_by_methods(t, v, result)))) return VALUE_NONE;
    return raise_error(t, &type_error_type, "must be real number, not %T", v);
}

Value float_from_value(Thread *t, Value v) {
    if (is_small_int(v)) return float_from(t, (double)small_int_value(v));
    if (is_exact_float(v)) return retain(v);
    double number;
    if (!is_false(TRY(convert_by_methods(t, v, &number)))) return float_from(t, number);
    Value result = float_from_text_value(t, v);
    if (!is_empty(result)) return result;
    return raise_error(t, &type_error_type, "float() argument must be a string or a real number, not '%T'", v);
}

static Value float_new(Thread *t, Value type, Value source) {
    OWNED Value exact = TRY(float_from_value(t, source));
    if (as_type(type) == &float_type) return take(&exact);
    Value instance = TRY(object_new(t, as_type(type), 0));
    AS(Float, instance)->value = float_value(exact);
    return instance;
}

// A subclass with an __init__ of its own may take keywords, which are not for __new__ to refuse.
static Value float_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    const TypeTable *table = as_type(type)->table;
    bool has_initializer = table->initialize != float_type.table->initialize;
    TRY(arity_check(t, "float", count, has_initializer ? VALUE_EMPTY : names, 0, 1));
    return float_new(t, type, count == 1 ? values[0] : small_int(0));
}

// Arithmetic

double double_remainder(double left, double right) {
    double remainder = fmod(left, right);
    if (remainder == 0) return copysign(0, right);
    return (right < 0) != (remainder < 0) ? remainder + right : remainder;
}

double double_floor_divide(double left, double right) {
    double remainder = fmod(left, right);
    double quotient = (left - remainder) / right;
    if (remainder != 0 && (right < 0) != (remainder < 0)) quotient -= 1;
    if (quotient == 0) return copysign(0, left / right);
    // In exact arithmetic the quotient is whole, so the nearest whole number is the answer.
    double below = floor(quotient);
    return quotient - below > 0.5 ? below + 1 : below;
}

Value double_power(Thread *t, double base, double exponent) {
    double result = pow(base, exponent);
    if (LIKELY(isfinite(result)) || !isfinite(base) || !isfinite(exponent)) return float_from(t, result);
    if (base == 0) return raise_error(t, &zero_division_error_type, "0.0 cannot be raised to a negative power");
    if (isnan(result)) return complex_power(t, (ComplexPair){base, 0}, (ComplexPair){exponent, 0});
    OWNED Value reason = TRY(str_from_c(t, strerror(ERANGE)));
    OWNED Value error = TRY(CALL(t, value_of(&overflow_error_type), small_int(ERANGE), reason));
    return raise_instance(t, error);
}

// NotImplemented for what is neither a float nor an int.
ALWAYS_INLINE Value read_operand(Thread *t, Value v, double *result) {
    if (!is_float(v)) return is_int(v) ? int_to_double(t, v, result) : VALUE_NOT_IMPLEMENTED;
    *result = float_value(v);
    return VALUE_NONE;
}

static Value raise_zero_division(Thread *t, const char *message) {
    return raise_error(t, &zero_division_error_type, "%s", message);
}

// Defines an operator as `result`, in which the operands are the doubles `a` and `b`.
#define FLOAT_OPERATOR(name, result)                                                           \
    static Value name(Thread *t, Value left, Value right) {                                    \
        double a, b;                                                                           \
        if (is_not_implemented(TRY(read_operand(t, left, &a)))) return VALUE_NOT_IMPLEMENTED;  \
        if (is_not_implemented(TRY(read_operand(t, right, &b)))) return VALUE_NOT_IMPLEMENTED; \
        return result;                                                                         \
    }
#define FLOAT_DIVISION(name, complaint, result) \
    FLOAT_OPERATOR(name, b == 0 ? raise_zero_division(t, complaint) : (result))

FLOAT_OPERATOR(float_add, float_from(t, a + b))
FLOAT_OPERATOR(float_subtract, float_from(t, a - b))
FLOAT_OPERATOR(float_multiply, float_from(t, (a * b)))
FLOAT_OPERATOR(float_power, double_power(t, a, b))
FLOAT_DIVISION(float_true_divide, "float division by zero", float_from(t, a / b))
FLOAT_DIVISION(float_floor_divide, "float floor division by zero", float_from(t, double_floor_divide(a, b)))
FLOAT_DIVISION(float_remainder, "float modulo", float_from(t, double_remainder(a, b)))
FLOAT_DIVISION(float_divmod, "float divmod()",
               TUPLE_OWNED(t, float_from(t, double_floor_divide(a, b)), float_from(t, double_remainder(a, b))))

static Value float_power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    if (!is_given(modulus)) return float_power(t, base, exponent);
    return raise_error(t, &type_error_type, "pow() 3rd argument not allowed unless all arguments are integers");
}

static Value float_negative(Thread *t, Value self) { return float_from(t, -float_value(self)); }
static Value float_absolute(Thread *t, Value self) { return float_from(t, fabs(float_value(self))); }
static Value float_truth(Thread *t, Value self) { return bool_from(float_value(self) != 0); }
static Value float_to_int(Thread *t, Value self) { return int_from_double(t, float_value(self)); }

static Value float_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_float(other) && !is_int(other)) return VALUE_NOT_IMPLEMENTED;
    double left = float_value(self);
    if (isnan(left)) return bool_from(op == OP_NOT_EQUAL);
    if (is_int(other)) return bool_from(order_satisfies(-int_compare_double(other, left), op));
    double right = float_value(other);
    return bool_from(isnan(right) ? op == OP_NOT_EQUAL : order_satisfies((left > right) - (left < right), op));
}

Hash double_hash(double number, Value owner) {
    enum { INFINITY_HASH = 314159 };
    if (isnan(number)) return hash_of_address(as_object(owner));
    if (isinf(number)) return number > 0 ? INFINITY_HASH : -INFINITY_HASH;
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(fabs(number), &exponent) * 0x1p53);
    // Modulo one less than a power of two, multiplying by a power of two is a rotation.
    int turn = (exponent - DBL_MANT_DIG) % HASH_MODULUS_BITS;
    if (turn < 0) turn += HASH_MODULUS_BITS;
    Hash hash = (Hash)(((mantissa << turn) & HASH_MODULUS) | mantissa >> (HASH_MODULUS_BITS - turn));
    return small_int_hash(small_int(number < 0 ? -hash : hash));
}

static Value float_hash_entry(Thread *t, Value self, Hash *result) {
    *result = float_hash(self);
    return VALUE_NONE;
}

static Value float_repr(Thread *t, Value self) {
    char text[DOUBLE_REPR_SIZE];
    return str_from_ascii(t, text, double_repr(float_value(self), text));
}

// Methods

static Value float_conjugate(Thread *t, Value self, const Arg *args) { return float_exact(t, self); }
static Value float_trunc(Thread *t, Value self, const Arg *args) { return float_to_int(t, self); }
static Value float_floor(Thread *t, Value self, const Arg *args) {
    return int_from_double(t, floor(float_value(self)));
}
static Value float_ceil(Thread *t, Value self, const Arg *args) { return int_from_double(t, ceil(float_value(self))); }
static Value float_hex(Thread *t, Value self, const Arg *args) { return double_to_hex(t, float_value(self)); }
static Value float_getnewargs(Thread *t, Value self, const Arg *args) { return TUPLE_OWNED(t, float_exact(t, self)); }
static Value float_format_method(Thread *t, Value self, const Arg *args) {
    return float_format(t, self, args[0].value);
}

static Value float_is_integer(Thread *t, Value self, const Arg *args) {
    double number = float_value(self);
    return bool_from(isfinite(number) && floor(number) == number);
}

static Value float_round(Thread *t, Value self, const Arg *args) {
    double number = float_value(self);
    if (is_none(args[0].value)) return int_from_double(t, rint(number));
    ssize_t places;
    TRY(index_to_size(t, args[0].value, NULL, &places));
    if (!isfinite(number) || places > MAX_FRACTION_DIGITS) return float_from(t, number);
    Decimal decimal;
    decimal_with_places(&decimal, number, (int)MAX(places, INT32_MIN));
    double rounded = double_from_decimal(decimal.digits, decimal.count, decimal.point);
    if (isinf(rounded)) return raise_error(t, &overflow_error_type, "rounded value too large to represent");
    return float_from(t, copysign(rounded, number));
}

static Value float_as_integer_ratio(Thread *t, Value self, const Arg *args) {
    double number = float_value(self);
    if (isinf(number)) return raise_error(t, &overflow_error_type, "cannot convert Infinity to integer ratio");
    if (isnan(number)) return raise_error(t, &value_error_type, "cannot convert NaN to integer ratio");
    if (floor(number) == number) return TUPLE_OWNED(t, int_from_double(t, number), small_int(1));
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(number, &exponent), DBL_MANT_DIG);
    int twos = __builtin_ctzll(mantissa);
    Value denominator = int_left_shift(t, small_int(1), small_int(DBL_MANT_DIG - exponent - twos));
    return TUPLE_OWNED(t, small_int(mantissa >> twos), denominator);
}

static Value float_fromhex(Thread *t, Value type, const Arg *args) {
    if (!is_str(args[0].value)) return raise_error(t, &type_error_type, "bad argument type for built-in operation");
    double number;
    TRY(double_from_hex(t, args[0].value, &number));
    OWNED Value exact = TRY(float_from(t, number));
    return as_type(type) == &float_type ? take(&exact) : CALL(t, type, exact);
}

static Value float_getformat(Thread *t, Value type, const Arg *args) {
    if (strcmp(args[0].text, "double") != 0 && strcmp(args[0].text, "float") != 0) {
        return raise_error(t, &value_error_type, "__getformat__() argument 1 must be 'double' or 'float'");
    }
    return str_from_c(t, "IEEE, little-endian");
}

static const Method float_methods[] = {
    {"conjugate($self, /)", float_conjugate, "The complex conjugate, which for a float is the float itself."},
    {"__trunc__($self, /)", float_trunc, "The nearest int towards zero."},
    {"__floor__($self, /)", float_floor, "The greatest int that is not above the float."},
    {"__ceil__($self, /)", float_ceil, "The least int that is not below the float."},
    {"__round__($self, ndigits=None, /)", float_round,
     "The nearest int, or the nearest float with `ndigits` decimal places. A tie goes to the even digit."},
    {"as_integer_ratio($self, /)", float_as_integer_ratio,
     "Two ints in lowest terms, the second positive, whose ratio is exactly the float.\n\n>>> "
     "(0.75).as_integer_ratio()\n(3, 4)"},
    {"fromhex($type, string, /)", float_fromhex,
     "The float that hexadecimal text stands for.\n\n>>> float.fromhex('0x1.8p3')\n12.0"},
    {"hex($self, /)", float_hex, "The float as exact hexadecimal text.\n\n>>> (12.0).hex()\n'0x1.8000000000000p+3'"},
    {"is_integer($self, /)", float_is_integer, "Whether the float is finite and has no fraction."},
    {"__getnewargs__($self, /)", float_getnewargs, "The arguments that would make an equal float."},
    {"__getformat__($type, typestr: utf8, /)", float_getformat, "How this machine stores a C 'float' or 'double'."},
    {"__format__($self, format_spec: str, /)", float_format_method, "The float as text, as the specification says."},
    {0},
};

static Value float_get_imag(Thread *t, Value self) { return float_from(t, 0); }

static const Getter float_getters[] = {
    {"real", float_exact, NULL, "The real part: the float itself."},
    {"imag", float_get_imag, NULL, "The imaginary part: zero."},
    {0},
};

static TypeTable float_table = {
    .dispose = float_dispose,
    .create = float_create,
    .construct = float_create,
    .methods = float_methods,
    .getters = float_getters,
    .repr = float_repr,
    .hash = float_hash_entry,
    .compare = float_compare,
    .binary =
        {
            [OP_ADD] = float_add,
            [OP_FLOOR_DIVIDE] = float_floor_divide,
            [OP_MULTIPLY] = float_multiply,
            [OP_REMAINDER] = float_remainder,
            [OP_POWER] = float_power,
            [OP_SUBTRACT] = float_subtract,
            [OP_TRUE_DIVIDE] = float_true_divide,
            [OP_DIVMOD] = float_divmod,
        },
    .power_modulo = float_power_modulo,
    .unary = {[OP_NEGATIVE] = float_negative, [OP_POSITIVE] = float_exact, [OP_ABSOLUTE] = float_absolute},
    .truth = float_truth,
    .to_int = float_to_int,
    .to_float = float_exact,
};

STATIC_TYPE(float_type, .name = "float", .basic_size = sizeof(Float),
            .flags = TYPE_FLOAT_SUBCLASS | TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF, .table = &float_table,
            .doc = "float(x=0, /)\n--\n\nA binary floating-point number, made from a number or from text.");
