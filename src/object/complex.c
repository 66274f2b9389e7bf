// The type complex. Its arithmetic is spelt out, since C's own treats infinities differently from Python.
#include "object/complex.h"

#include <math.h>

#include "object/error.h"
#include "object/float.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/name.h"
#include "object/number_format.h"
#include "object/number_text.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

Value complex_from(Thread *t, double real, double imaginary) {
    Complex *result = TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &complex_type, sizeof(Complex)));
    result->value = (ComplexPair){real, imaginary};
    return value_of(result);
}

static Value from_pair(Thread *t, ComplexPair number) { return complex_from(t, number.real, number.imaginary); }
static void complex_dispose(Object *self) { object_deallocate(SPACE_PLAIN, self); }

static Value complex_exact(Thread *t, Value self) {
    return is_exact_complex(self) ? retain(self) : from_pair(t, complex_value(self));
}

// Arithmetic

static bool is_zero(ComplexPair number) { return number.real == 0 && number.imaginary == 0; }

ComplexPair complex_product(ComplexPair a, ComplexPair b) {
    return (ComplexPair){a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

// Smith's method: dividing through by the larger part of the divisor keeps what is in between from overflowing.
bool complex_quotient(ComplexPair left, ComplexPair right, ComplexPair *result) {
    if (is_zero(right)) return false;
    if (fabs(right.real) >= fabs(right.imaginary)) {
        double ratio = right.imaginary / right.real;
        double scale = right.real + right.imaginary * ratio;
        *result =
            (ComplexPair){(left.real + left.imaginary * ratio) / scale, (left.imaginary - left.real * ratio) / scale};
    } else {
        double ratio = right.real / right.imaginary;
        double scale = right.real * ratio + right.imaginary;
        *result =
            (ComplexPair){(left.real * ratio + left.imaginary) / scale, (left.imaginary * ratio - left.real) / scale};
    }
    return true;
}

bool complex_magnitude(ComplexPair number, double *result) {
    *result = hypot(number.real, number.imaginary);
    return isfinite(*result) || !isfinite(number.real) || !isfinite(number.imaginary);
}

// These two give false for zero to a negative or complex power.

static bool power_by_squaring(ComplexPair base, int exponent, ComplexPair *result) {
    const ComplexPair one = {1, 0};
    *result = one;
    for (int rest = exponent < 0 ? -exponent : exponent; rest > 0; rest /= 2, base = complex_product(base, base)) {
        if (rest % 2 == 1) *result = complex_product(*result, base);
    }
    return exponent > 0 || complex_quotient(one, *result, result);
}

bool complex_power_by_polar_form(ComplexPair base, ComplexPair exponent, ComplexPair *result) {
    if (is_zero(base)) {
        *result = (ComplexPair){0, 0};
        return exponent.imaginary == 0 && !(exponent.real < 0);
    }
    double radius = hypot(base.real, base.imaginary);
    double angle = atan2(base.imaginary, base.real);
    double length = pow(radius, exponent.real);
    double phase = angle * exponent.real;
    if (exponent.imaginary != 0) {
        length *= exp(-angle * exponent.imaginary);
        phase += exponent.imaginary * log(radius);
    }
    *result = (ComplexPair){length * cos(phase), length * sin(phase)};
    return !isinf(phase);  // CPython reports the C library's domain error in the same words.
}

Value complex_power(Thread *t, ComplexPair base, ComplexPair exponent) {
    enum { SQUARING_LIMIT = 100 };
    bool is_small_whole =
        exponent.imaginary == 0 && fabs(exponent.real) <= SQUARING_LIMIT && exponent.real == (int)exponent.real;
    ComplexPair result;
    if (!(is_small_whole ? power_by_squaring(base, (int)exponent.real, &result)
                         : complex_power_by_polar_form(base, exponent, &result))) {
        return raise_error(t, &zero_division_error_type, "0.0 to a negative or complex power");
    }
    if (isinf(result.real) || isinf(result.imaginary)) {
        return raise_error(t, &overflow_error_type, "complex exponentiation");
    }
    return from_pair(t, result);
}

static Value divide(Thread *t, ComplexPair left, ComplexPair right) {
    ComplexPair result;
    if (!complex_quotient(left, right, &result)) {
        return raise_error(t, &zero_division_error_type, "complex division by zero");
    }
    return from_pair(t, result);
}

// NotImplemented for what is not a complex, a float or an int.
ALWAYS_INLINE Value read_operand(Thread *t, Value v, ComplexPair *result) {
    if (is_complex(v)) {
        *result = complex_value(v);
        return VALUE_NONE;
    }
    *result = (ComplexPair){0, 0};
    if (is_int(v)) return int_to_double(t, v, &result->real);
    if (!is_float(v)) return VALUE_NOT_IMPLEMENTED;
    result->real = float_value(v);
    return VALUE_NONE;
}

// Defines an operator as `result`, in which the operands are the pairs `a` and `b`.
#define COMPLEX_OPERATOR(name, result, ...)                                                    \
    static Value name(Thread *t, Value left, Value right, ##__VA_ARGS__) {                     \
        ComplexPair a, b;                                                                      \
        if (is_not_implemented(TRY(read_operand(t, left, &a)))) return VALUE_NOT_IMPLEMENTED;  \
        if (is_not_implemented(TRY(read_operand(t, right, &b)))) return VALUE_NOT_IMPLEMENTED; \
        return result;                                                                         \
    }

COMPLEX_OPERATOR(complex_add, complex_from(t, a.real + b.real, a.imaginary + b.imaginary))
COMPLEX_OPERATOR(complex_subtract, complex_from(t, a.real - b.real, a.imaginary - b.imaginary))
COMPLEX_OPERATOR(complex_multiply, from_pair(t, complex_product(a, b)))
COMPLEX_OPERATOR(complex_true_divide, divide(t, a, b))
COMPLEX_OPERATOR(complex_power_entry, complex_power(t, a, b))
COMPLEX_OPERATOR(complex_power_modulo,
                 is_given(modulus) ? raise_error(t, &value_error_type, "complex modulo") : complex_power(t, a, b),
                 Value modulus)

static Value complex_negative(Thread *t, Value self) {
    return complex_from(t, -complex_value(self).real, -complex_value(self).imaginary);
}

static Value complex_absolute(Thread *t, Value self) {
    double magnitude;
    if (complex_magnitude(complex_value(self), &magnitude)) return float_from(t, magnitude);
    return raise_error(t, &overflow_error_type, "absolute value too large");
}

static Value complex_truth(Thread *t, Value self) { return bool_from(!is_zero(complex_value(self))); }

static Value complex_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (op != OP_EQUAL && op != OP_NOT_EQUAL) return VALUE_NOT_IMPLEMENTED;
    ComplexPair left = complex_value(self);
    bool is_equal;
    if (is_int(other)) {
        is_equal = left.imaginary == 0 && !isnan(left.real) && int_compare_double(other, left.real) == 0;
    } else {
        ComplexPair right;
        if (is_not_implemented(read_operand(t, other, &right))) return VALUE_NOT_IMPLEMENTED;
        is_equal = left.real == right.real && left.imaginary == right.imaginary;
    }
    return bool_from(is_equal == (op == OP_EQUAL));
}

static Value complex_hash(Thread *t, Value self, Hash *result) {
    enum { IMAGINARY_FACTOR = 1000003 };
    ComplexPair number = complex_value(self);
    uint64_t imaginary = double_hash(number.imaginary, self);
    *result = (Hash)((uint64_t)double_hash(number.real, self) + IMAGINARY_FACTOR * imaginary);
    if (*result == -1) *result = -2;
    return VALUE_NONE;
}

static Value complex_repr(Thread *t, Value self) {
    ComplexPair number = complex_value(self);
    bool shows_real = number.real != 0 || signbit(number.real);
    SMALL_BUFFER(text);
    if (shows_real) {
        buffer_append_byte(&text, '(');
        double_append(&text, number.real, 'r', 0, 0);
    }
    double_append(&text, number.imaginary, 'r', 0, shows_real ? DOUBLE_SHOW_SIGN : 0);
    buffer_append_text(&text, shows_real ? "j)" : "j");
    return text.failed ? raise_memory_error(t) : str_from_ascii(t, text.data, text.length);
}

// Construction

// What __complex__ gives; or `v` itself if it has none.
static Value apply_complex_method(Thread *t, Value v) {
    if (is_exact_complex(v) || !is_pointer(v)) return retain(v);
    OWNED Value result = TRY(CALL_SPECIAL(t, v, NAME(__complex__)));
    if (is_empty(result)) return retain(v);
    if (!is_complex(result)) {
        return raise_error(t, &type_error_type, "__complex__ returned non-complex (type %T)", result);
    }
    if (!is_exact_complex(result)) {
        TRY(warn(t, &deprecation_warning_type, 1,
                 "__complex__ returned non-complex (type %T).  The ability to return an instance of a strict subclass "
                 "of complex is deprecated, and may be removed in a future version of Python.",
                 result));
    }
    return take(&result);
}

Value number_to_complex(Thread *t, Value v, ComplexPair *result) {
    OWNED Value number = is_complex(v) ? retain(v) : TRY(apply_complex_method(t, v));
    if (is_complex(number)) {
        *result = complex_value(number);
        return VALUE_NONE;
    }
    result->imaginary = 0;
    return number_to_double(t, number, &result->real);
}

// Reads a float and a j, or a float alone. Before a j, a mere sign or nothing stands for one.
static bool scan_term(const char **cursor, const char *end, double *number, bool *is_imaginary) {
    size_t length = double_scan(*cursor, end - *cursor, number);
    *cursor += length;
    if (length == 0) *number = skip_sign(cursor, end) ? -1 : 1;
    *is_imaginary = *cursor < end && (**cursor == 'j' || **cursor == 'J');
    *cursor += *is_imaginary;
    return length > 0 || *is_imaginary;
}

static bool scan_complex(NumberText *text, ComplexPair *result) {
    if (text->end - text->start >= 2 && text->start[0] == '(' && text->end[-1] == ')') {
        number_text_of_ascii(text, text->start + 1, text->end - text->start - 2);
    }
    const char *cursor = text->start;
    double number;
    bool is_imaginary;
    if (!scan_term(&cursor, text->end, &number, &is_imaginary)) return false;
    *result = is_imaginary ? (ComplexPair){0, number} : (ComplexPair){number, 0};
    if (!is_imaginary && cursor < text->end && (*cursor == '+' || *cursor == '-')) {
        if (!scan_term(&cursor, text->end, &result->imaginary, &is_imaginary) || !is_imaginary) return false;
    }
    return cursor == text->end;
}

static Value read_text(Thread *t, Value source, ComplexPair *result) {
    SCOPED_NUMBER_TEXT NumberText text = {0};
    TRY(number_text_open(t, source, &text));
    if (!TRY_TEST(number_text_drop_underscores(t, &text))) {
        return raise_error(t, &value_error_type, "could not convert string to complex: %R", source);
    }
    return scan_complex(&text, result) ? VALUE_NONE
                                       : raise_error(t, &value_error_type, "complex() arg is a malformed string");
}

// Having __int__ is not enough.
static bool can_be_part(Value v) { return is_complex(v) || table_of(v)->to_float || has_index(v); }

static Value read_part(Thread *t, Value v, ComplexPair *result) {
    if (is_complex(v)) return read_operand(t, v, result);
    OWNED Value real = TRY(float_from_value(t, v));
    return read_operand(t, real, result);
}

// first + second * 1j, where `second` may be missing. A part that is absent is not added, so a zero keeps its sign.
static Value combine_parts(Thread *t, Value given, Value second, ComplexPair *result) {
    OWNED Value first = TRY(apply_complex_method(t, given));
    if (!can_be_part(first)) {
        return raise_error(t, &type_error_type, "complex() first argument must be a string or a number, not '%T'",
                           first);
    }
    if (!is_empty(second) && !can_be_part(second)) {
        return raise_error(t, &type_error_type, "complex() second argument must be a number, not '%T'", second);
    }
    TRY(read_part(t, first, result));
    if (is_empty(second)) return VALUE_NONE;
    ComplexPair turned;
    TRY(read_part(t, second, &turned));
    if (is_complex(second)) result->real -= turned.imaginary;
    result->imaginary = is_complex(first) ? turned.real + result->imaginary : turned.real;
    return VALUE_NONE;
}

static Value complex_new(Thread *t, Value type, const Arg *args) {
    Value first = args[0].value;
    Value second = args[1].value;
    bool is_exact = as_type(type) == &complex_type;
    if (is_exact && is_exact_complex(first) && is_empty(second)) return retain(first);
    ComplexPair number = {0, 0};
    if (is_str(first)) {
        if (!is_empty(second)) {
            return raise_error(t, &type_error_type, "complex() can't take second arg if first is a string");
        }
        TRY(read_text(t, first, &number));
    } else {
        if (!is_empty(second) && is_str(second)) {
            return raise_error(t, &type_error_type, "complex() second arg can't be a string");
        }
        TRY(combine_parts(t, first, second, &number));
    }
    if (is_exact) return from_pair(t, number);
    Value instance = TRY(object_new(t, as_type(type), 0));
    AS(Complex, instance)->value = number;
    return instance;
}

// Methods

static Value complex_conjugate(Thread *t, Value self, const Arg *args) {
    return complex_from(t, complex_value(self).real, -complex_value(self).imaginary);
}

static Value complex_getnewargs(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, float_from(t, complex_value(self).real), float_from(t, complex_value(self).imaginary));
}

static Value complex_itself(Thread *t, Value self, const Arg *args) { return complex_exact(t, self); }
static Value complex_format_method(Thread *t, Value self, const Arg *args) {
    return complex_format(t, self, args[0].value);
}

static const Method complex_methods[] = {
    {"conjugate($self, /)", complex_conjugate, "The number with the sign of its imaginary part reversed."},
    {"__complex__($self, /)", complex_itself, "The same number, as an exact complex."},
    {"__getnewargs__($self, /)", complex_getnewargs, "The arguments that would make an equal complex."},
    {"__format__($self, format_spec: str, /)", complex_format_method, "The number as text, as the specification says."},
    {0},
};

static const Member complex_members[] = {
    {"real", MEMBER_DOUBLE, offsetof(Complex, value.real), READ_ONLY, "The real part."},
    {"imag", MEMBER_DOUBLE, offsetof(Complex, value.imaginary), READ_ONLY, "The imaginary part."},
    {0},
};

static TypeTable complex_table = {
    .dispose = complex_dispose,
    .constructor = {"complex(real=0, imag=?0)", complex_new},
    .methods = complex_methods,
    .members = complex_members,
    .repr = complex_repr,
    .hash = complex_hash,
    .compare = complex_compare,
    .binary =
        {
            [OP_ADD] = complex_add,
            [OP_MULTIPLY] = complex_multiply,
            [OP_POWER] = complex_power_entry,
            [OP_SUBTRACT] = complex_subtract,
            [OP_TRUE_DIVIDE] = complex_true_divide,
        },
    .power_modulo = complex_power_modulo,
    .unary = {[OP_NEGATIVE] = complex_negative, [OP_POSITIVE] = complex_exact, [OP_ABSOLUTE] = complex_absolute},
    .truth = complex_truth,
};

STATIC_TYPE(
    complex_type, .name = "complex", .basic_size = sizeof(Complex), .flags = TYPE_SUBCLASSABLE, .table = &complex_table,
    .doc = "complex(real=0, imag=0)\n--\n\nThe number real + imag * 1j; or the one that text such as '1+2j' spells.");
