// The out-of-line half of the comparisons that containers make.
#include "object/equality.h"

Value lent_values_equal(Thread *t, Value left, Value right) {
    OWNED Value held_left = retain(left);
    OWNED Value held_right = retain(right);
    return values_equal(t, held_left, held_right);
}

// Decides the order of two tuples by their first differing items, if those and all before them are plain.
static Value tuples_less_plainly(Thread *t, Value left, Value right) {
    ssize_t shared = MIN(tuple_length(left), tuple_length(right));
    for (ssize_t i = 0; i < shared; i++) {
        Value left_item = tuple_items(left)[i], right_item = tuple_items(right)[i];
        Verdict verdict = equal_plainly(left_item, right_item);
        if (verdict == VERDICT_UNDECIDED) return VALUE_EMPTY;
        if (verdict == VERDICT_UNEQUAL) return less_quickly(t, left_item, right_item);
    }
    return bool_from(tuple_length(left) < tuple_length(right));
}

Value lent_values_less(Thread *t, Value left, Value right) {
    if (is_exact_str(left) && is_exact_str(right)) return bool_from(str_compare(left, right) < 0);
    if (is_exact_tuple(left) && is_exact_tuple(right)) {
        Value answer = tuples_less_plainly(t, left, right);
        if (!is_empty(answer)) return answer;
    }
    OWNED Value held_left = retain(left);
    OWNED Value held_right = retain(right);
    return compare_test(t, OP_LESS, held_left, held_right);
}
