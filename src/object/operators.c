// The operators: which operand is asked first, what is tried next, and the complaint if nothing answers.
#include "object/box.h"
#include "object/builtin_function.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/type/special.h"

// Arithmetic

static const char *const binary_symbols[BINARY_OP_COUNT] = {
    [OP_ADD] = "+",
    [OP_AND] = "&",
    [OP_FLOOR_DIVIDE] = "//",
    [OP_LEFT_SHIFT] = "<<",
    [OP_MULTIPLY] = "*",
    [OP_REMAINDER] = "%",
    [OP_OR] = "|",
    [OP_MATRIX_MULTIPLY] = "@",
    [OP_POWER] = "**",
    [OP_RIGHT_SHIFT] = ">>",
    [OP_SUBTRACT] = "-",
    [OP_TRUE_DIVIDE] = "/",
    [OP_XOR] = "^",
    [OP_DIVMOD] = "divmod()",
};

Value binary_method_name(BinaryOp op) { return binary_names[op]; }
Value binary_reflected_name(BinaryOp op) { return reflected_names[op]; }

Value raise_unsupported_operands(Thread *t, BinaryOp op, bool is_in_place, Value left, Value right) {
    const char *suffix = op == OP_POWER ? " or pow()" : "";
    return raise_error(t, &type_error_type, "unsupported operand type(s) for %s%s: '%T' and '%T'", binary_symbols[op],
                       is_in_place ? "=" : suffix, left, right);
}

// The left operand is asked first, unless the right one is of a class derived from it.
ALWAYS_INLINE Value ask_operands(Thread *t, BinaryOp op, Value left, Value right) {
    Type *left_type = type_of(left), *right_type = type_of(right);
    BinaryFunction *first = left_type->table->binary[op], *second = right_type->table->binary[op];
    if (first == second || !second) return first ? first(t, left, right) : VALUE_NOT_IMPLEMENTED;
    if (!first) return second(t, left, right);
    bool is_swapped = type_is_subtype(right_type, left_type);
    Value result = (is_swapped ? second : first)(t, left, right);
    return is_not_implemented(result) ? (is_swapped ? first : second)(t, left, right) : result;
}

static Value repeat_with(Thread *t, Value (*repeat)(Thread *, Value, ssize_t), Value sequence, Value times) {
    if (!has_index(times)) {
        return raise_error(t, &type_error_type, "can't multiply sequence by non-int of type '%T'", times);
    }
    ssize_t count;
    TRY(index_to_size(t, times, &overflow_error_type, &count));
    return repeat(t, sequence, count);
}

static Value ask_sequences(Thread *t, BinaryOp op, Value left, Value right) {
    const TypeTable *table = table_of(left);
    if (op == OP_ADD && table->concatenate) return table->concatenate(t, left, right);
    if (op != OP_MULTIPLY) return VALUE_NOT_IMPLEMENTED;
    if (table->repeat) return repeat_with(t, table->repeat, left, right);
    if (table_of(right)->repeat) return repeat_with(t, table_of(right)->repeat, right, left);
    return VALUE_NOT_IMPLEMENTED;
}

static bool is_print(Value v) {
    return is_builtin_function(v) &&
           strncmp(AS(BuiltinFunction, v)->method->signature, "print(", strlen("print(")) == 0;
}

Value binary_operation(Thread *t, BinaryOp op, Value left, Value right) {
    Value result = ask_operands(t, op, left, right);
    if (is_not_implemented(result)) result = ask_sequences(t, op, left, right);
    if (LIKELY(!is_not_implemented(result))) return result;
    if (op == OP_RIGHT_SHIFT && is_print(left)) {
        return raise_error(t, &type_error_type,
                           "unsupported operand type(s) for >>: '%T' and '%T'. "
                           "Did you mean \"print(<message>, file=<output_stream>)\"?",
                           left, right);
    }
    return raise_unsupported_operands(t, op, false, left, right);
}

Value in_place_operation(Thread *t, BinaryOp op, Value left, Value right) {
    BinaryFunction *in_place = table_of(left)->in_place[op];
    Value result = in_place ? in_place(t, left, right) : VALUE_NOT_IMPLEMENTED;
    if (is_not_implemented(result)) result = ask_operands(t, op, left, right);
    if (!is_not_implemented(result)) return result;

    const TypeTable *table = table_of(left);
    if (op == OP_ADD && table->concatenate_in_place) return table->concatenate_in_place(t, left, right);
    if (op == OP_MULTIPLY && table->repeat_in_place) return repeat_with(t, table->repeat_in_place, left, right);
    result = ask_sequences(t, op, left, right);
    return is_not_implemented(result) ? raise_unsupported_operands(t, op, true, left, right) : result;
}

Value power_operation(Thread *t, Value base, Value exponent, Value modulus) {
    if (!is_given(modulus)) return binary_operation(t, OP_POWER, base, exponent);
    bool is_swapped = type_is_subtype(type_of(exponent), type_of(base));
    Value (*const powers[])(Thread *, Value, Value, Value) = {
        table_of(is_swapped ? exponent : base)->power_modulo,
        table_of(is_swapped ? base : exponent)->power_modulo,
        table_of(modulus)->power_modulo,
    };
    for (size_t i = 0; i < COUNT_OF(powers); i++) {
        bool was_asked = i > 0 && (powers[i] == powers[0] || powers[i] == powers[i - 1]);
        if (!powers[i] || was_asked) continue;
        Value result = powers[i](t, base, exponent, modulus);
        if (!is_not_implemented(result)) return result;
    }
    return raise_error(t, &type_error_type, "unsupported operand type(s) for ** or pow(): '%T', '%T', '%T'", base,
                       exponent, modulus);
}

Value unary_operation(Thread *t, UnaryOp op, Value operand) {
    static const char *const symbols[UNARY_OP_COUNT] = {"unary -", "unary +", "unary ~", "abs()"};
    UnaryFunction *function = table_of(operand)->unary[op];
    if (LIKELY(function)) return function(t, operand);
    return raise_error(t, &type_error_type, "bad operand type for %s: '%T'", symbols[op], operand);
}

// Comparison

ALWAYS_INLINE Value ask_comparison(Thread *t, Value self, Value other, CompareOp op) {
    return table_of(self)->compare(t, self, other, op);
}

static const CompareOp reflections[] = {OP_GREATER, OP_GREATER_EQUAL, OP_EQUAL, OP_NOT_EQUAL, OP_LESS, OP_LESS_EQUAL};

Value comparison_method_name(CompareOp op) { return comparison_names[op]; }

// For operands that have both declined.
static Value compare_identities(Thread *t, CompareOp op, Value left, Value right) {
    static const char *const symbols[] = {"<", "<=", "==", "!=", ">", ">="};
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) return bool_from(same(left, right) == (op == OP_EQUAL));
    return raise_error(t, &type_error_type, "'%s' not supported between instances of '%T' and '%T'", symbols[op], left,
                       right);
}

Value compare_reflected(Thread *t, CompareOp op, Value left, Value right) {
    Value result = ask_comparison(t, right, left, reflections[op]);
    return is_not_implemented(result) ? compare_identities(t, op, left, right) : result;
}

Value compare_operation(Thread *t, CompareOp op, Value left, Value right) {
    TRY(stack_check(t, " in comparison"));
    bool is_swapped = type_of(left) != type_of(right) && type_is_subtype(type_of(right), type_of(left));
    Value result = is_swapped ? ask_comparison(t, right, left, reflections[op]) : VALUE_NOT_IMPLEMENTED;
    if (is_not_implemented(result)) result = ask_comparison(t, left, right, op);
    if (!is_not_implemented(result)) return result;
    return is_swapped ? compare_identities(t, op, left, right) : compare_reflected(t, op, left, right);
}

// Whether it has no comparison but identity, as most instances, classes and functions have, and None.
ALWAYS_INLINE bool equals_only_itself(Value v) {
    return is_pointer(v) && as_object(v)->type->table->compare == object_type.table->compare;
}

// Whether it leaves the answer to such a value.
ALWAYS_INLINE bool knows_no_stranger(Value v) { return !is_pointer(v) || is_exact_str(v) || equals_only_itself(v); }

Value compare_test(Thread *t, CompareOp op, Value left, Value right) {
    left = without_box(left);
    right = without_box(right);
    if (is_small_float(left) && is_small_float(right)) {
        double first = small_float_value(left), second = small_float_value(right);
        return bool_from(order_satisfies((first > second) - (first < second), op));
    }
    if (is_small_int(left) && is_small_int(right)) {
        int64_t first = (int64_t)left.bits, second = (int64_t)right.bits;
        return bool_from(order_satisfies((first > second) - (first < second), op));
    }
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) {
        bool is_by_identity =
            equals_only_itself(right) ? knows_no_stranger(left) : equals_only_itself(left) && knows_no_stranger(right);
        if (is_by_identity) return bool_from(same(left, right) == (op == OP_EQUAL));
    }
    Value result = compare_operation(t, op, left, right);
    if (LIKELY(is_bool(result)) || is_error(result)) return result;
    OWNED Value held = result;
    return truth_of(t, held);
}

Value values_equal(Thread *t, Value left, Value right) {
    if (same(left, right)) return VALUE_TRUE;
    if (is_small_int(left) && is_small_int(right)) return VALUE_FALSE;
    if (is_exact_str(left) && is_exact_str(right)) return bool_from(str_equal(left, right));
    return compare_test(t, OP_EQUAL, left, right);
}

// Truth and hashing

Value truth_of(Thread *t, Value v) {
    if (is_bool(v)) return v;
    if (is_small_int(v)) return bool_from(!same(v, small_int(0)));
    if (is_none(v)) return VALUE_FALSE;
    const TypeTable *table = table_of(v);
    if (table->truth) return table->truth(t, v);
    if (!table->length) return VALUE_TRUE;
    ssize_t length;
    TRY(table->length(t, v, &length));
    return bool_from(length > 0);
}

Value hash_of(Thread *t, Value v, Hash *result) {
    if (is_small_int(v)) {
        *result = small_int_hash(v);
    } else if (is_exact_str(v)) {
        *result = str_hash(v);
    } else {
        return table_of(v)->hash(t, v, result);
    }
    return VALUE_NONE;
}

Value hash_unsupported(Thread *t, Value v, Hash *result) {
    return raise_error(t, &type_error_type, "unhashable type: '%T'", v);
}

Hash hash_of_address(const void *address) {
    // Alignment leaves the lowest bits zero, and those are the ones that a table uses first.
    enum { ALIGNMENT_BITS = 3 };
    uint64_t bits = (uintptr_t)address;
    Hash hash = (Hash)(bits >> ALIGNMENT_BITS | bits << (64 - ALIGNMENT_BITS));
    return hash == -1 ? -2 : hash;
}
