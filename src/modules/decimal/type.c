// The type Decimal, with its operators; and the _decimal module.
#include "modules/decimal/context.h"
#include "object/heap.h"
#include "object/module.h"
#include "object/str.h"

static Value decimal_construct(Thread *t, Value type, const Arg *args) {
    OWNED Value context = TRY(context_or_current(t, args[1].value));
    OWNED Value number = TRY(decimal_from_value(t, args[0].value, context, false));
    if (as_type(type) == &decimal_type && has_type(number, &decimal_type)) return take(&number);
    const Decimal *x = as_decimal(number);
    Decimal *copy = as_decimal(TRY(object_new(t, as_type(type), 0)));
    *copy = (Decimal){copy->header, retain(x->coefficient), x->exponent, x->digits, -1, x->kind, x->is_negative};
    return value_of(copy);
}

static void decimal_destroy(Object *self) { release(((Decimal *)self)->coefficient); }

static void decimal_dispose(Object *self) {
    decimal_destroy(self);
    object_deallocate(SPACE_PLAIN, self);
}

static bool is_operand(Value v) { return is_decimal(v) || is_int(v); }

#define BINARY_OPERATOR(name)                                                        \
    static Value operator_##name(Thread *t, Value left, Value right) {               \
        if (!is_operand(left) || !is_operand(right)) return VALUE_NOT_IMPLEMENTED;   \
        return run_binary(t, decimal_##name, VALUE_EMPTY, VALUE_EMPTY, left, right); \
    }
BINARY_OPERATOR(add)
BINARY_OPERATOR(subtract)
BINARY_OPERATOR(multiply)
BINARY_OPERATOR(divide)
BINARY_OPERATOR(divide_int)
BINARY_OPERATOR(remainder)
BINARY_OPERATOR(divmod)
BINARY_OPERATOR(power)

static Value operator_power_modulo(Thread *t, Value base, Value exponent, Value modulus) {
    if (!is_given(modulus)) return operator_power(t, base, exponent);
    if (!is_operand(base) || !is_operand(exponent) || !is_operand(modulus)) return VALUE_NOT_IMPLEMENTED;
    return run_ternary(t, decimal_power_modulo, VALUE_EMPTY, base, exponent, modulus);
}

static Value operator_minus(Thread *t, Value self) {
    return run_unary(t, decimal_minus, VALUE_EMPTY, VALUE_EMPTY, self);
}
static Value operator_plus(Thread *t, Value self) { return run_unary(t, decimal_plus, VALUE_EMPTY, VALUE_EMPTY, self); }
static Value operator_abs(Thread *t, Value self) { return run_unary(t, decimal_abs, VALUE_EMPTY, VALUE_EMPTY, self); }
static Value decimal_truth(Thread *t, Value self) { return bool_from(!is_zero(as_decimal(self))); }
static Value decimal_truncate(Thread *t, Value self) { return decimal_to_int(t, self, ROUND_DOWN); }
static Value decimal_str(Thread *t, Value self) { return decimal_describe(t, self, VALUE_EMPTY, NOTATION_SCIENTIFIC); }

static Value decimal_repr(Thread *t, Value self) {
    OWNED Value text = TRY(decimal_str(t, self));
    return str_format(t, "Decimal('%U')", text);
}

static Value decimal_get_real(Thread *t, Value self) { return retain(self); }
static Value decimal_get_imag(Thread *t, Value self) { return decimal_exact(t, false, small_int(0), 0); }

static const Getter decimal_getters[] = {
    {"real", decimal_get_real, NULL, "The real part: the number itself."},
    {"imag", decimal_get_imag, NULL, "The imaginary part: zero."},
    {0},
};

static TypeTable decimal_table = {
    .destroy = decimal_destroy,
    .dispose = decimal_dispose,
    .constructor = {"Decimal(value='0', context=None)", decimal_construct},
    .methods = decimal_methods,
    .getters = decimal_getters,
    .repr = decimal_repr,
    .str = decimal_str,
    .hash = decimal_hash,
    .compare = decimal_compare_any,
    .binary =
        {
            [OP_ADD] = operator_add,
            [OP_FLOOR_DIVIDE] = operator_divide_int,
            [OP_MULTIPLY] = operator_multiply,
            [OP_REMAINDER] = operator_remainder,
            [OP_POWER] = operator_power,
            [OP_SUBTRACT] = operator_subtract,
            [OP_TRUE_DIVIDE] = operator_divide,
            [OP_DIVMOD] = operator_divmod,
        },
    .power_modulo = operator_power_modulo,
    .unary = {[OP_NEGATIVE] = operator_minus, [OP_POSITIVE] = operator_plus, [OP_ABSOLUTE] = operator_abs},
    .truth = decimal_truth,
    .to_int = decimal_truncate,
    .to_float = decimal_to_float,
};

STATIC_TYPE(decimal_type, .name = "decimal.Decimal", .basic_size = sizeof(Decimal), .flags = TYPE_SUBCLASSABLE,
            .table = &decimal_table,
            .doc = "Decimal(value='0', context=None)\n--\n\n"
                   "The exact value of an int, a float, text, or a tuple of sign, digits and exponent.\n"
                   "The context says only whether malformed text raises an exception or gives a NaN.");

static const IntConstant decimal_constants[] = {
    {"MAX_PREC", MAX_PRECISION},
    {"MAX_EMAX", MAX_EXPONENT},
    {"MIN_EMIN", -MAX_EXPONENT},
    {"MIN_ETINY", -MAX_EXPONENT - MAX_PRECISION + 1},
    {0},
};

static Value decimal_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &decimal_type));
    TRY(contexts_populate(t, module));
    TRY(signals_populate(t, module));
    TRY(conversions_populate(t, module));
    TRY(module_add(t, module, "HAVE_CONTEXTVAR", VALUE_TRUE));
    TRY(module_add(t, module, "HAVE_THREADS", VALUE_TRUE));
    TRY(module_add(t, module, "__version__", str_from_c(t, "1.70")));  // Of the specification.
    // The library imports this name. It is the version of CPython's engine whose results these match.
    TRY(module_add(t, module, "__libmpdec_version__", str_from_c(t, "2.5.1")));
    return module_add_constants(t, module, decimal_constants);
}

NATIVE_MODULE(_decimal, .doc = "Decimal floating-point arithmetic of any precision.", .functions = context_functions,
              .populate = decimal_populate);
