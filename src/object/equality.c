// The out-of-line half of the comparisons that containers make.
#include "object/equality.h"

#include <math.h>

#include "object/float.h"
#include "object/sequence.h"
#include "object/text/chars.h"

// What lies deeper within tuples and lists is left to their own comparisons, which guard the stack.
enum { MOST_DEPTH = 3 };

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

ALWAYS_INLINE Chars bytes_chars(Value v) { return (Chars){bytes_data(v), bytes_length(v), 1}; }

ALWAYS_INLINE int order_of_bytes(Value left, Value right) {
    Chars first = bytes_chars(left), second = bytes_chars(right);
    // An empty one has its closing zero there, which sorts as it should.
    return (int)*(const uint8_t *)first.data - *(const uint8_t *)second.data ?: chars_compare(&first, &second);
}

// Of a float, or of an int that a float holds exactly; or else NaN.
ALWAYS_INLINE double exact_double(Value v, Comparing comparing) {
    if (comparing == COMPARES_FLOAT) return float_value(v);
    return is_small_int(v) && int_is_exact_as_double(small_int_value(v)) ? (double)small_int_value(v) : NAN;
}

static int order_of_sequences(Value left, Value right, int depth, bool only_equality);

// If `only_equality`, what is merely different counts as greater.
ALWAYS_INLINE int order_of(Value left, Value right, int depth, bool only_equality) {
    if (has_type(left, &int_type) && has_type(right, &int_type)) return int_compare(left, right);
    Comparing first = comparing_of(left), second = comparing_of(right);
    if (first == COMPARES_OTHERWISE || second == COMPARES_OTHERWISE) return ORDER_UNDECIDED;
    if (first == COMPARES_INT && second == COMPARES_INT) return int_compare(left, right);
    if (first <= COMPARES_FLOAT && second <= COMPARES_FLOAT) {
        double a = exact_double(left, first), b = exact_double(right, second);
        return isunordered(a, b) ? ORDER_UNDECIDED : ORDER_OF(a, b);
    }
    if (first != second || first == COMPARES_IDENTITY) {
        // Bytes may have to warn of being compared with something else.
        bool is_silent = first != COMPARES_BYTES && second != COMPARES_BYTES;
        return only_equality && is_silent ? !same(left, right) : ORDER_UNDECIDED;
    }
    if (first == COMPARES_STR) return only_equality ? !str_equal(left, right) : str_compare(left, right);
    if (first != COMPARES_BYTES) return order_of_sequences(left, right, depth + 1, only_equality);
    if (!only_equality) return order_of_bytes(left, right);
    return bytes_length(left) != bytes_length(right) ||
           !same_bytes(bytes_data(left), bytes_data(right), bytes_length(left));
}

static NOINLINE ssize_t skip_identical(const Value *left, const Value *right, ssize_t count) {
    return values_count_identical(left, right, count);
}

static int order_of_sequences(Value left, Value right, int depth, bool only_equality) {
    enum { LONG_ROW = 32 };
    if (depth > MOST_DEPTH) return ORDER_UNDECIDED;
    const Value *first = sequence_items(left), *second = sequence_items(right);
    ssize_t length = sequence_length(left), other_length = sequence_length(right);
    if (only_equality && length != other_length && is_list(left)) return 1;
    ssize_t shared = MIN(length, other_length);
    for (ssize_t i = UNLIKELY(shared > LONG_ROW) ? skip_identical(first, second, shared) : 0; i < shared; i++) {
        if (same(first[i], second[i])) continue;
        if (is_small_int(first[i]) && is_small_int(second[i])) return order_of_scalars(first[i], second[i]);
        int order = order_of(first[i], second[i], depth, only_equality);
        if (order != 0) return order;
    }
    return ORDER_OF(length, other_length);
}

int order_plainly(Value left, Value right) {
    if (is_exact_tuple(left) && is_exact_tuple(right)) return order_of_sequences(left, right, 1, false);
    return order_of(left, right, 0, false);
}

static NOINLINE Value ask_lent(Thread *t, CompareOp op, Value left, Value right) {
    OWNED Value held_left = retain(left);
    OWNED Value held_right = retain(right);
    return op == OP_EQUAL ? values_equal(t, held_left, held_right) : compare_test(t, op, held_left, held_right);
}

Value lent_values_equal(Thread *t, Value left, Value right) {
    int order = order_of(left, right, 0, true);
    return order == ORDER_UNDECIDED ? ask_lent(t, OP_EQUAL, left, right) : bool_from(order == 0);
}

Value lent_values_less(Thread *t, Value left, Value right) {
    int order = order_plainly(left, right);
    return order == ORDER_UNDECIDED ? ask_lent(t, OP_LESS, left, right) : bool_from(order < 0);
}

static bool has_plain_hash(Value v) {
    return !is_pointer(v) || is_exact_str(v) || is_none(v) || is_bool(v) ||
           table_of(v)->hash == object_type.table->hash;
}

bool hash_plainly(Value key, Hash *hash) {
    bool is_tuple = is_exact_tuple(key);
    if (is_tuple && tuple_hash_at_hand(key, hash)) return true;
    for (ssize_t i = 0; is_tuple && i < tuple_length(key); i++) {
        if (!has_plain_hash(tuple_items(key)[i])) return false;
    }
    return (is_tuple || has_plain_hash(key)) && !is_error(hash_of(current_thread, key, hash));
}
