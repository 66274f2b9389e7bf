// Weak proxies, which pass every operation on to their referent.
#include "object/attribute.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/weakref/registry.h"

Value weak_proxy_new(Thread *t, Value referent, Value callback) {
    Type *type = is_callable(referent) ? &weak_callable_proxy_type : &weak_proxy_type;
    return weak_reference_make(t, type, referent, callback);
}

// What a proxy stands for; any other value stands for itself. It is owned, since the operation may drop it.
static Value unwrap(Thread *t, Value v) {
    if (!is_weak_proxy(v)) return retain(v);
    Value referent = weakref_referent(v);
    if (is_none(referent)) return raise_error(t, &reference_error_type, "weakly-referenced object no longer exists");
    return retain(referent);
}

// Defines a function that takes `parameters` after `self` and gives `result`, in which `referent` is at hand.
#define FORWARD(name, result, ...)                            \
    static Value name(Thread *t, Value self, ##__VA_ARGS__) { \
        OWNED Value referent = TRY(unwrap(t, self));          \
        return result;                                        \
    }

// The same for two operands, either of which may be a proxy.
#define FORWARD_BOTH(name, result, ...)                                      \
    static Value name(Thread *t, Value first, Value second, ##__VA_ARGS__) { \
        OWNED Value left = TRY(unwrap(t, first));                            \
        OWNED Value right = TRY(unwrap(t, second));                          \
        return result;                                                       \
    }

static Value power_with_modulus(Thread *t, Value base, Value exponent, Value modulus) {
    OWNED Value unwrapped = TRY(unwrap(t, modulus));
    return power_operation(t, base, exponent, unwrapped);
}

FORWARD(proxy_str, str_of(t, referent))
FORWARD(proxy_truth, truth_of(t, referent))
FORWARD(proxy_to_int, int_from_value(t, referent))
FORWARD(proxy_to_float, float_from_value(t, referent))
FORWARD(proxy_to_index, index_of(t, referent))
FORWARD(proxy_negative, unary_operation(t, OP_NEGATIVE, referent))
FORWARD(proxy_positive, unary_operation(t, OP_POSITIVE, referent))
FORWARD(proxy_invert, unary_operation(t, OP_INVERT, referent))
FORWARD(proxy_absolute, unary_operation(t, OP_ABSOLUTE, referent))
FORWARD(proxy_iter, iter_open(t, referent))
FORWARD(proxy_next,
        is_iterator(referent)
            ? table_of(referent)->next(t, referent)
            : raise_error(t, &type_error_type, "Weakref proxy referenced a non-iterator '%T' object", referent))
FORWARD(proxy_length, length_of(t, referent, result), ssize_t *result)
FORWARD(proxy_contains, container_has(t, referent, item), Value item)
FORWARD(proxy_set_item, item_set(t, referent, key, value), Value key, Value value)
FORWARD(proxy_get_attribute, attribute_get(t, referent, name), Value name)
FORWARD(proxy_set_attribute, attribute_set(t, referent, name, value), Value name, Value value)
FORWARD(proxy_call, call_vector(t, referent, values, count, names), const Value *values, size_t count, Value names)
FORWARD(proxy_bytes, CALL_METHOD(t, referent, NAME(__bytes__)), const Arg *args)
FORWARD(proxy_reversed, CALL_METHOD(t, referent, NAME(__reversed__)), const Arg *args)
FORWARD_BOTH(proxy_get_item, item_get(t, left, right))
FORWARD_BOTH(proxy_compare, compare_operation(t, op, left, right), CompareOp op)
FORWARD_BOTH(proxy_power_modulo, power_with_modulus(t, left, right, modulus), Value modulus)
FORWARD_BOTH(proxy_divmod, binary_operation(t, OP_DIVMOD, left, right))

#define EACH_OPERATOR(X)                   \
    X(OP_ADD, add)                         \
    X(OP_AND, and)                         \
    X(OP_FLOOR_DIVIDE, floor_divide)       \
    X(OP_LEFT_SHIFT, left_shift)           \
    X(OP_MATRIX_MULTIPLY, matrix_multiply) \
    X(OP_MULTIPLY, multiply)               \
    X(OP_REMAINDER, remainder)             \
    X(OP_OR, or)                           \
    X(OP_POWER, power)                     \
    X(OP_RIGHT_SHIFT, right_shift)         \
    X(OP_SUBTRACT, subtract)               \
    X(OP_TRUE_DIVIDE, true_divide)         \
    X(OP_XOR, xor)

#define DEFINE_OPERATOR(op, name)                                    \
    FORWARD_BOTH(proxy_##name, binary_operation(t, op, left, right)) \
    FORWARD_BOTH(proxy_##name##_in_place, in_place_operation(t, op, left, right))
EACH_OPERATOR(DEFINE_OPERATOR)

static Value proxy_repr(Thread *t, Value self) {
    Value referent = weakref_referent(self);
    return str_format(t, "<weakproxy at %p to %T at %p>", as_object(self), referent, as_object(referent));
}

static const Method proxy_methods[] = {
    {"__bytes__($self, /)", proxy_bytes, "The bytes of the referent."},
    {"__reversed__($self, /)", proxy_reversed, "A reverse iterator over the referent."},
    {0},
};

#define BINARY_ENTRY(op, name) [op] = proxy_##name,
#define IN_PLACE_ENTRY(op, name) [op] = proxy_##name##_in_place,
#define PROXY_OPERATIONS                                                                                            \
    .traverse = weak_reference_traverse, .clear = weak_reference_clear, .destroy = weak_reference_clear,            \
    .repr = proxy_repr, .str = proxy_str, .compare = proxy_compare, .get_attribute = proxy_get_attribute,           \
    .set_attribute = proxy_set_attribute, .iter = proxy_iter, .next = proxy_next,                                   \
    .binary = {EACH_OPERATOR(BINARY_ENTRY)[OP_DIVMOD] = proxy_divmod}, .in_place = {EACH_OPERATOR(IN_PLACE_ENTRY)}, \
    .power_modulo = proxy_power_modulo, .unary = {proxy_negative, proxy_positive, proxy_invert, proxy_absolute},    \
    .truth = proxy_truth, .to_int = proxy_to_int, .to_float = proxy_to_float, .to_index = proxy_to_index,           \
    .length = proxy_length, .get_item = proxy_get_item, .set_item = proxy_set_item, .contains = proxy_contains,     \
    .is_only_mapping = true

static TypeTable proxy_table = {PROXY_OPERATIONS, .methods = proxy_methods};
static TypeTable callable_proxy_table = {PROXY_OPERATIONS, .call = proxy_call};

STATIC_TYPE(weak_proxy_type, .name = "weakref.ProxyType", .basic_size = sizeof(WeakReference), .flags = TYPE_COLLECTED,
            .table = &proxy_table);
STATIC_TYPE(weak_callable_proxy_type, .name = "weakref.CallableProxyType", .basic_size = sizeof(WeakReference),
            .flags = TYPE_COLLECTED, .table = &callable_proxy_table);
