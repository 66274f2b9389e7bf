// _operator: the operators as functions.
#include "object/module.h"
#include "modules/operator/compare_digest.h"

#include "modules/operator/getters.h"
#include "object/buffer_view.h"
#include "object/error.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/str.h"

// The function's name, its in-place twin's, the operator and its symbol.
#define ARITHMETIC(X)                             \
    X(add, iadd, OP_ADD, "+")                     \
    X(sub, isub, OP_SUBTRACT, "-")                \
    X(mul, imul, OP_MULTIPLY, "*")                \
    X(matmul, imatmul, OP_MATRIX_MULTIPLY, "@")   \
    X(floordiv, ifloordiv, OP_FLOOR_DIVIDE, "//") \
    X(truediv, itruediv, OP_TRUE_DIVIDE, "/")     \
    X(mod, imod, OP_REMAINDER, "%")               \
    X(pow, ipow, OP_POWER, "**")                  \
    X(lshift, ilshift, OP_LEFT_SHIFT, "<<")       \
    X(rshift, irshift, OP_RIGHT_SHIFT, ">>")      \
    X(and_, iand, OP_AND, "&")                    \
    X(xor, ixor, OP_XOR, "^")                     \
    X(or_, ior, OP_OR, "|")

#define COMPARISONS(X)         \
    X(eq, OP_EQUAL, "==")      \
    X(ne, OP_NOT_EQUAL, "!=")  \
    X(lt, OP_LESS, "<")        \
    X(le, OP_LESS_EQUAL, "<=") \
    X(gt, OP_GREATER, ">")     \
    X(ge, OP_GREATER_EQUAL, ">=")

#define UNARIES(X)                \
    X(neg, OP_NEGATIVE, "-a")     \
    X(pos, OP_POSITIVE, "+a")     \
    X(abs, OP_ABSOLUTE, "abs(a)") \
    X(inv, OP_INVERT, "~a")       \
    X(invert, OP_INVERT, "~a")

#define X(name, in_place_name, op, symbol)                                            \
    static Value operator_##name(Thread *t, Value module, const Arg *args) {          \
        return binary_operation(t, op, args[0].value, args[1].value);                 \
    }                                                                                 \
    static Value operator_##in_place_name(Thread *t, Value module, const Arg *args) { \
        return in_place_operation(t, op, args[0].value, args[1].value);               \
    }
ARITHMETIC(X)
#undef X

#define X(name, op, symbol)                                                  \
    static Value operator_##name(Thread *t, Value module, const Arg *args) { \
        return compare_operation(t, op, args[0].value, args[1].value);       \
    }
COMPARISONS(X)
#undef X

#define X(name, op, expression)                                              \
    static Value operator_##name(Thread *t, Value module, const Arg *args) { \
        return unary_operation(t, op, args[0].value);                        \
    }
UNARIES(X)
#undef X

static Value operator_truth(Thread *t, Value module, const Arg *args) { return truth_of(t, args[0].value); }
static Value operator_not(Thread *t, Value module, const Arg *args) {
    return bool_from(!TRY_TEST(truth_of(t, args[0].value)));
}
static Value operator_is(Thread *t, Value module, const Arg *args) {
    return bool_from(same(args[0].value, args[1].value));
}
static Value operator_is_not(Thread *t, Value module, const Arg *args) {
    return bool_from(!same(args[0].value, args[1].value));
}
static Value operator_index(Thread *t, Value module, const Arg *args) { return index_of(t, args[0].value); }

static Value operator_call(Thread *t, Value module, const Arg *args) {
    const Arguments *rest = args[1].rest;
    return call_vector(t, args[0].value, rest->values, rest->count, rest->names);
}

// Containers

static Value concatenate(Thread *t, Value left, Value right, bool is_in_place) {
    const TypeTable *table = table_of(left);
    if (is_in_place && table->concatenate_in_place) return table->concatenate_in_place(t, left, right);
    if (table->concatenate) return table->concatenate(t, left, right);
    // A class's __add__ is a number operation, whatever it does.
    bool can_add = table->binary[OP_ADD] || table_of(right)->binary[OP_ADD] || (is_in_place && table->in_place[OP_ADD]);
    if (!can_add || !is_sequence(left) || !is_sequence(right)) {
        return raise_error(t, &type_error_type, "'%T' object can't be concatenated", left);
    }
    return (is_in_place ? in_place_operation : binary_operation)(t, OP_ADD, left, right);
}

static Value operator_concat(Thread *t, Value module, const Arg *args) {
    return concatenate(t, args[0].value, args[1].value, false);
}
static Value operator_iconcat(Thread *t, Value module, const Arg *args) {
    return concatenate(t, args[0].value, args[1].value, true);
}
static Value operator_contains(Thread *t, Value module, const Arg *args) {
    return container_has(t, args[0].value, args[1].value);
}
static Value operator_getitem(Thread *t, Value module, const Arg *args) {
    return item_get(t, args[0].value, args[1].value);
}

static Value operator_setitem(Thread *t, Value module, const Arg *args) {
    TRY(item_set(t, args[0].value, args[1].value, args[2].value));
    return VALUE_NONE;
}

static Value operator_delitem(Thread *t, Value module, const Arg *args) {
    TRY(item_set(t, args[0].value, args[1].value, VALUE_EMPTY));
    return VALUE_NONE;
}

static Value operator_count_of(Thread *t, Value module, const Arg *args) {
    OWNED Value iterator = TRY(iter_open_to_search(t, args[0].value));
    int64_t count = 0;
    FOR_EACH(t, item, iterator) count += TRY_TEST(values_equal(t, item, args[1].value));
    return small_int(count);
}

static Value operator_index_of(Thread *t, Value module, const Arg *args) {
    OWNED Value iterator = TRY(iter_open_to_search(t, args[0].value));
    int64_t index = 0;
    FOR_EACH(t, item, iterator) {
        if (TRY_TEST(values_equal(t, item, args[1].value))) return small_int(index);
        index++;
    }
    return raise_error(t, &value_error_type, "sequence.index(x): x not in sequence");
}

static Value operator_length_hint(Thread *t, Value module, const Arg *args) {
    ssize_t hint;
    TRY(length_hint(t, args[0].value, args[1].index, &hint));
    return int_from(t, hint);
}

// Secrets

// Takes a time that depends on `right_size` alone.
static Value secrets_equal(const void *left, ssize_t left_size, const void *right, ssize_t right_size) {
    const uint8_t *first = left_size == right_size ? left : right, *second = right;
    volatile uint64_t difference = left_size != right_size;
    for (ssize_t i = 0; i < right_size;) {
        uint64_t first_word = first[i], second_word = second[i];
        bool is_whole = right_size - i >= (ssize_t)sizeof first_word;
        if (is_whole) {
            memcpy(&first_word, first + i, sizeof first_word);
            memcpy(&second_word, second + i, sizeof second_word);
        }
        difference |= first_word ^ second_word;
        i += is_whole ? sizeof first_word : 1;
    }
    return bool_from(difference == 0);
}

Value compare_digest(Thread *t, Value module, const Arg *args) {
    Value left = args[0].value, right = args[1].value;
    if (is_str(left) && is_str(right)) {
        if (!str_is_ascii(left) || !str_is_ascii(right)) {
            return raise_error(t, &type_error_type, "comparing strings with non-ASCII characters is not supported");
        }
        return secrets_equal(str_data(left), str_length(left), str_data(right), str_length(right));
    }
    if (!has_buffer(left) && !has_buffer(right)) {
        return raise_error(t, &type_error_type, "unsupported operand types(s) or combination of types: '%T' and '%T'",
                           left, right);
    }
    SCOPED_VIEW BufferView first = {0};
    SCOPED_VIEW BufferView second = {0};
    TRY(buffer_view_acquire(t, left, &first, BUFFER_SIMPLE));
    TRY(buffer_view_acquire(t, right, &second, BUFFER_SIMPLE));
    if (first.dimension_count > 1 || second.dimension_count > 1) {
        return raise_error(t, &buffer_error_type, "Buffer must be single dimension");
    }
    return secrets_equal(first.data, first.length, second.data, second.length);
}

#define ARITHMETIC_ROWS(name, in_place_name, op, symbol)          \
    {#name "(a, b, /)", operator_##name, "Give a " symbol " b."}, \
        {#in_place_name "(a, b, /)", operator_##in_place_name, "Do a " symbol "= b, and give the new a."},
#define COMPARISON_ROW(name, op, symbol) {#name "(a, b, /)", operator_##name, "Give a " symbol " b."},
#define UNARY_ROW(name, op, expression) {#name "(a, /)", operator_##name, "Give " expression "."},

// clang-format off
static const Method operator_functions[] = {
    ARITHMETIC(ARITHMETIC_ROWS)
    COMPARISONS(COMPARISON_ROW)
    UNARIES(UNARY_ROW)
    {"truth(a, /)", operator_truth, "Give bool(a)."},
    {"not_(a, /)", operator_not, "Give not a."},
    {"is_(a, b, /)", operator_is, "Give a is b."},
    {"is_not(a, b, /)", operator_is_not, "Give a is not b."},
    {"index(a, /)", operator_index, "Give the int that a stands for as an index."},
    {"call(obj, /, *args, **kwargs: forward)", operator_call, "Give obj(*args, **kwargs)."},
    {"concat(a, b, /)", operator_concat, "Give a + b, for two sequences."},
    {"iconcat(a, b, /)", operator_iconcat, "Do a += b, for two sequences, and give the new a."},
    {"contains(a, b, /)", operator_contains, "Give b in a."},
    {"getitem(a, b, /)", operator_getitem, "Give a[b]."},
    {"setitem(a, b, c, /)", operator_setitem, "Do a[b] = c."},
    {"delitem(a, b, /)", operator_delitem, "Do del a[b]."},
    {"countOf(a, b, /)", operator_count_of, "Count the items of a that are b or equal it."},
    {"indexOf(a, b, /)", operator_index_of, "Give the position of the first item of a that is b or equals it."},
    {"length_hint(obj, default: index = 0, /)", operator_length_hint,
     "Give the length of obj, or else its own estimate, or else default."},
    {"_compare_digest(a, b, /)", compare_digest,
     "Give a == b, for ASCII strs or for buffers, in a time that tells nothing of their contents."},
    {0},
};
// clang-format on

static Value operator_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &attribute_getter_type));
    TRY(module_add_type(t, module, &item_getter_type));
    return module_add_type(t, module, &method_caller_type);
}

NATIVE_MODULE(_operator, .doc = "Python's operators as functions: add(x, y) is x + y.", .functions = operator_functions,
              .populate = operator_populate);
