// The out-of-line half of the comparisons that containers make.
#include "object/equality.h"

#include "object/list.h"

Value lent_values_equal(Thread *t, Value left, Value right) {
    OWNED Value held_left = retain(left);
    OWNED Value held_right = retain(right);
    return values_equal(t, held_left, held_right);
}

ALWAYS_INLINE int order_of_items(const Value *left, ssize_t left_length, const Value *right, ssize_t right_length) {
    for (ssize_t i = 0; i < MIN(left_length, right_length); i++) {
        int order = same(left[i], right[i]) ? 0 : order_of_scalars(left[i], right[i]);
        if (order != 0) return order;
    }
    return (left_length > right_length) - (left_length < right_length);
}

ALWAYS_INLINE int order_of(Value left, Value right) {
    if (is_exact_tuple(left) && is_exact_tuple(right)) {
        return order_of_items(tuple_items(left), tuple_length(left), tuple_items(right), tuple_length(right));
    }
    if (is_exact_list(left) && is_exact_list(right)) {
        return order_of_items(list_items(left), list_length(left), list_items(right), list_length(right));
    }
    return order_of_scalars(left, right);
}

int order_plainly(Value left, Value right) { return order_of(left, right); }

Value lent_values_less(Thread *t, Value left, Value right) {
    int order = order_of(left, right);
    if (order != ORDER_UNDECIDED) return bool_from(order < 0);
    OWNED Value held_left = retain(left);
    OWNED Value held_right = retain(right);
    return compare_test(t, OP_LESS, held_left, held_right);
}

static bool has_plain_hash(Value v) {
    return !is_pointer(v) || is_exact_str(v) || is_none(v) || is_bool(v) ||
           table_of(v)->hash == object_type.table->hash;
}

bool hash_plainly(Value key, Hash *hash) {
    bool is_tuple = is_exact_tuple(key);
    for (ssize_t i = 0; is_tuple && i < tuple_length(key); i++) {
        if (!has_plain_hash(tuple_items(key)[i])) return false;
    }
    return (is_tuple || has_plain_hash(key)) && !is_error(hash_of(current_thread, key, hash));
}
