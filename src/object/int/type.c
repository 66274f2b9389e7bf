// The types int and bool.
#include "object/ascii.h"
#include "object/bytes.h"
#include "object/float.h"
#include "object/int/limbs.h"
#include "object/name.h"
#include "object/number_format.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

enum { GREATEST_BASE = 36 };

// Construction

// VALUE_EMPTY if there is no __trunc__.
static Value int_from_truncation(Thread *t, Value v) {
    if (is_empty(type_lookup(type_of(v), NAME(__trunc__)))) return VALUE_EMPTY;
    TRY(warn(t, &deprecation_warning_type, 1, "The delegation of int() to __trunc__ is deprecated."));
    OWNED Value result = TRY(CALL_SPECIAL(t, v, NAME(__trunc__)));
    if (is_empty(result)) return VALUE_EMPTY;
    if (!has_index(result)) {
        return raise_error(t, &type_error_type, "__trunc__ returned non-Integral (type %T)", result);
    }
    return index_of(t, result);
}

Value int_from_value(Thread *t, Value v) {
    if (is_small_int(v)) return v;
    if (is_small_float(v)) return int_from_double(t, small_float_value(v));
    if (is_exact_str(v)) return int_from_text_value(t, v, DECIMAL_BASE);
    if (table_of(v)->to_int) {
        OWNED Value result = TRY(table_of(v)->to_int(t, v));
        return int_accept_converted(t, result, "__int__");
    }
    if (has_index(v)) return index_of(t, v);
    Value result = int_from_truncation(t, v);
    if (is_empty(result)) result = int_from_text_value(t, v, DECIMAL_BASE);
    if (!is_empty(result)) return result;
    return raise_error(t, &type_error_type,
                       "int() argument must be a string, a bytes-like object or a real number, not '%T'", v);
}

static Value int_from_arguments(Thread *t, Value source, Value base_value) {
    if (is_empty(base_value)) return is_empty(source) ? small_int(0) : int_from_value(t, source);
    if (is_empty(source)) return raise_error(t, &type_error_type, "int() missing string argument");
    ssize_t base;
    TRY(index_to_size(t, base_value, NULL, &base));
    if (base != 0 && (base < 2 || base > GREATEST_BASE)) {
        return raise_error(t, &value_error_type, "int() base must be >= 2 and <= 36, or 0");
    }
    if (!is_str(source) && !is_bytes(source) && !is_bytearray(source)) {
        return raise_error(t, &type_error_type, "int() can't convert non-string with explicit base");
    }
    return int_from_text_value(t, source, (int)base);
}

static Value int_new(Thread *t, Value type, const Arg *args) {
    OWNED Value exact = TRY(int_from_arguments(t, args[0].value, args[1].value));
    return as_type(type) == &int_type ? take(&exact) : digit_int_new(t, as_type(type), exact);
}

static Value int_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (is_empty(names) && count == 1) return int_from_value(t, values[0]);
    if (is_empty(names) && count == 2) return int_from_arguments(t, values[0], values[1]);
    if (is_empty(names) && count > 2) {
        return raise_error(t, &type_error_type, "int() takes at most 2 arguments (%zu given)", count);
    }
    return table_create(t, int_type.table, type, values, count, names);
}

static void int_dispose(Object *self) {
    size_t tag = int_tag(value_of(self));
    if (UNLIKELY(!(tag & INT_HAS_LIMBS) && tag >> INT_LENGTH_SHIFT > 2)) box_forget(self);
    object_deallocate(SPACE_PLAIN, self);
}

// Operations

static Value int_repr(Thread *t, Value self) { return int_to_text(t, self, DECIMAL_BASE); }
static Value int_truth(Thread *t, Value self) { return bool_from(int_sign(self) != 0); }

static Value int_hash_entry(Thread *t, Value self, Hash *result) {
    *result = int_hash(self);
    return VALUE_NONE;
}

static Value int_compare_entry(Thread *t, Value self, Value other, CompareOp op) {
    return is_int(other) ? bool_from(order_satisfies(int_compare(self, other), op)) : VALUE_NOT_IMPLEMENTED;
}

static Value int_to_float(Thread *t, Value self) {
    double number;
    TRY(int_to_double(t, self, &number));
    return float_from(t, number);
}

// Methods

static Value int_itself(Thread *t, Value self, const Arg *args) { return int_exact(t, self); }
static Value int_is_integer(Thread *t, Value self, const Arg *args) { return VALUE_TRUE; }
static Value int_format_method(Thread *t, Value self, const Arg *args) { return int_format(t, self, args[0].value); }
static Value int_getnewargs(Thread *t, Value self, const Arg *args) { return TUPLE_OWNED(t, int_exact(t, self)); }

static Value int_as_integer_ratio(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, int_exact(t, self), small_int(1));
}

static Value int_bit_length_method(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)int_bit_length(self));
}

static Value int_bit_count(Thread *t, Value self, const Arg *args) {
    OWNED Value exact = TRY(int_exact(t, self));
    OPERAND(a, exact);
    return small_int(a.length == 0 ? 0 : (int64_t)mpn_popcount(a.limbs, (mp_size_t)a.length));
}

// What CPython would answer, since programs size their caches by it.
static Value int_sizeof(Thread *t, Value self, const Arg *args) {
    ssize_t digit_count = ((ssize_t)int_bit_length(self) + INT_DIGIT_BITS - 1) / INT_DIGIT_BITS;
    return small_int(type_of(self)->basic_size + MAX(digit_count, 1) * int_type.item_size);
}

static Value int_round(Thread *t, Value self, const Arg *args) {
    if (is_empty(args[0].value)) return int_exact(t, self);
    ssize_t digits;
    TRY(index_to_size(t, args[0].value, NULL, &digits));
    if (digits >= 0) return int_exact(t, self);
    if (digits < -(ssize_t)int_bit_length(self)) return small_int(0);
    OWNED Value unit = TRY(int_power(t, small_int(10), small_int(-digits)));
    OWNED Value count = TRY(int_divide_nearest(t, self, unit));
    return int_multiply(t, count, unit);
}

static Value is_little_endian(Thread *t, Value order) {
    if (same(order, NAME(big))) return VALUE_FALSE;
    if (str_equal(order, NAME(little))) return VALUE_TRUE;
    if (str_equal(order, NAME(big))) return VALUE_FALSE;
    return raise_error(t, &value_error_type, "byteorder must be either 'little' or 'big'");
}

static Value int_to_bytes_method(Thread *t, Value self, const Arg *args) {
    ssize_t length = args[0].index;
    bool is_little = TRY_TEST(is_little_endian(t, args[1].value));
    if (length < 0) return raise_error(t, &value_error_type, "length argument must be non-negative");
    OWNED Value bytes = TRY(bytes_new(t, length));
    TRY(int_to_bytes(t, self, bytes_data(bytes), length, is_little, args[2].flag));
    return take(&bytes);
}

static Value int_from_bytes_method(Thread *t, Value type, const Arg *args) {
    Value source = args[0].value;
    bool is_little = TRY_TEST(is_little_endian(t, args[1].value));
    OWNED Value bytes = is_exact_bytes(source) ? retain(source) : TRY(bytes_of(t, source));
    OWNED Value exact = TRY(int_from_bytes(t, bytes_data(bytes), bytes_length(bytes), is_little, args[2].flag));
    return as_type(type) == &int_type ? take(&exact) : CALL(t, type, exact);
}

static const Method int_methods[] = {
    {"conjugate($self, /)", int_itself, "The complex conjugate, which for an int is the int itself."},
    {"bit_length($self, /)", int_bit_length_method,
     "How many binary digits the magnitude has; none for zero.\n\n>>> (-9).bit_length()\n4"},
    {"bit_count($self, /)", int_bit_count,
     "How many of the magnitude's binary digits are ones.\n\n>>> (-7).bit_count()\n3"},
    {"to_bytes($self, /, length: index = 1, byteorder: str = 'big', *, signed: bool = False)", int_to_bytes_method,
     "The int as `length` bytes, in 'big' or 'little' order; in two's complement if `signed`."},
    {"from_bytes($type, /, bytes, byteorder: str = 'big', *, signed: bool = False)", int_from_bytes_method,
     "The int that these bytes spell, in 'big' or 'little' order; in two's complement if `signed`."},
    {"as_integer_ratio($self, /)", int_as_integer_ratio, "The pair (self, 1).\n\n>>> (6).as_integer_ratio()\n(6, 1)"},
    {"is_integer($self, /)", int_is_integer, "True, as for a float with no fraction."},
    {"__trunc__($self, /)", int_itself, "The int itself."},
    {"__floor__($self, /)", int_itself, "The int itself."},
    {"__ceil__($self, /)", int_itself, "The int itself."},
    {"__round__($self, ndigits=?, /)", int_round,
     "The nearest multiple of 10 ** -ndigits; a tie goes to the even one."},
    {"__getnewargs__($self, /)", int_getnewargs, "The arguments that would make an equal int."},
    {"__format__($self, format_spec: str, /)", int_format_method, "The int as text, as the specification says."},
    {"__sizeof__($self, /)", int_sizeof, "The size of the int, in bytes."},
    {0},
};

static Value get_zero(Thread *t, Value self) { return small_int(0); }
static Value get_one(Thread *t, Value self) { return small_int(1); }

static const Getter int_getters[] = {
    {"real", int_exact, NULL, "The real part: the int itself."},
    {"imag", get_zero, NULL, "The imaginary part: zero."},
    {"numerator", int_exact, NULL, "The numerator in lowest terms: the int itself."},
    {"denominator", get_one, NULL, "The denominator in lowest terms: one."},
    {0},
};

static TypeTable int_table = {
    .dispose = int_dispose,
    .constructor = {"int(x=?, /, base=?)", int_new},
    .construct = int_construct,
    .methods = int_methods,
    .getters = int_getters,
    .repr = int_repr,
    .hash = int_hash_entry,
    .compare = int_compare_entry,
    .binary =
        {
            [OP_ADD] = int_add,
            [OP_AND] = int_and,
            [OP_FLOOR_DIVIDE] = int_floor_divide,
            [OP_LEFT_SHIFT] = int_left_shift,
            [OP_MULTIPLY] = int_multiply,
            [OP_REMAINDER] = int_remainder,
            [OP_OR] = int_or,
            [OP_POWER] = int_power,
            [OP_RIGHT_SHIFT] = int_right_shift,
            [OP_SUBTRACT] = int_subtract,
            [OP_TRUE_DIVIDE] = int_true_divide,
            [OP_XOR] = int_xor,
            [OP_DIVMOD] = int_divmod,
        },
    .power_modulo = int_power_modulo,
    .unary =
        {[OP_NEGATIVE] = int_negate, [OP_POSITIVE] = int_exact, [OP_INVERT] = int_invert, [OP_ABSOLUTE] = int_absolute},
    .truth = int_truth,
    .to_int = int_exact,
    .to_float = int_to_float,
    .to_index = int_exact,
};

STATIC_TYPE(int_type, .name = "int", .basic_size = offsetof(DigitInt, digits), .item_size = sizeof(uint32_t),
            .flags = TYPE_INT_SUBCLASS | TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF, .table = &int_table,
            .doc = "int([x]) -> integer\nint(x, base=10) -> integer\n\n"
                   "A whole number of any size. A number is truncated towards zero. Text is read in the\n"
                   "base given, from 2 to 36; base 0 reads it as a literal.\n\n>>> int('0x2a', 0)\n42");

// bool

ALIASED DigitInt false_object = {STATIC_HEADER(&bool_type), INT_IS_ZERO, {0}};
ALIASED DigitInt true_object = {STATIC_HEADER(&bool_type), 1 << INT_LENGTH_SHIFT, {1}};

static Value bool_new(Thread *t, Value type, const Arg *args) { return truth_of(t, args[0].value); }

static Value bool_construct(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (is_empty(names) && count == 1) return truth_of(t, values[0]);
    return table_create(t, bool_type.table, type, values, count, names);
}

static Value bool_repr(Thread *t, Value self) { return is_true(self) ? NAME(True) : NAME(False); }

static Value bool_and(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? bool_from(is_true(left) && is_true(right)) : int_and(t, left, right);
}

static Value bool_or(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? bool_from(is_true(left) || is_true(right)) : int_or(t, left, right);
}

static Value bool_xor(Thread *t, Value left, Value right) {
    return is_bool(left) && is_bool(right) ? bool_from(!same(left, right)) : int_xor(t, left, right);
}

static Value bool_invert(Thread *t, Value self) {
    TRY(warn(t, &deprecation_warning_type, 1,
             "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the bitwise "
             "inversion of the underlying int object and is usually not what you expect from negating a bool. Use the "
             "'not' operator for boolean negation or ~int(x) if you really want the bitwise inversion of the "
             "underlying int."));
    return int_invert(t, self);
}

static TypeTable bool_table = {
    .constructor = {"bool(x=False, /)", bool_new},
    .construct = bool_construct,
    .repr = bool_repr,
    .binary = {[OP_AND] = bool_and, [OP_OR] = bool_or, [OP_XOR] = bool_xor},
    .unary = {[OP_INVERT] = bool_invert},
};

STATIC_TYPE(bool_type, .name = "bool", .base = &int_type, .basic_size = offsetof(DigitInt, digits),
            .item_size = sizeof(uint32_t), .flags = TYPE_INT_SUBCLASS | TYPE_MATCHES_SELF, .table = &bool_table,
            .doc = "bool(x) -> bool\n\nThe truth of x: True or False, which are also the ints 1 and 0.");
