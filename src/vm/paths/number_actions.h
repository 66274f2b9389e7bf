// The actions of paths.def on immediate numbers. Integer ones work on the tagged words, 2n + 1, where they can.
// Each declines whatever would not give an immediate, and whatever would raise.
#pragma once
#include "vm/paths/guards.h"

ALWAYS_INLINE int64_t left_word(const Step *step) { return (int64_t)step->left.bits; }
ALWAYS_INLINE int64_t right_word(const Step *step) { return (int64_t)step->right.bits; }

ALWAYS_INLINE bool give(Step *step, Value result) {
    step->result = result;
    return true;
}

ALWAYS_INLINE bool give_word(Step *step, int64_t word) { return give(step, (Value){(uint64_t)word}); }

ALWAYS_INLINE bool add_ints(Step *step) {
    int64_t sum;
    return !__builtin_add_overflow(left_word(step), right_word(step) - TAG_INT, &sum) && give_word(step, sum);
}

ALWAYS_INLINE bool subtract_ints(Step *step) {
    int64_t difference;
    return !__builtin_sub_overflow(left_word(step), right_word(step) - TAG_INT, &difference) &&
           give_word(step, difference);
}

ALWAYS_INLINE bool multiply_ints(Step *step) {
    int64_t product;
    return !__builtin_mul_overflow(small_int_value(step->left), right_word(step) - TAG_INT, &product) &&
           give_word(step, product | TAG_INT);
}

ALWAYS_INLINE bool floor_divide_ints(Step *step) {
    int64_t dividend = small_int_value(step->left), divisor = small_int_value(step->right);
    return divisor > 0 && give(step, small_int(dividend / divisor - (dividend % divisor < 0)));
}

ALWAYS_INLINE bool remainder_ints(Step *step) {
    int64_t divisor = small_int_value(step->right);
    if (divisor <= 0) return false;
    int64_t remainder = small_int_value(step->left) % divisor;
    return give(step, small_int(remainder < 0 ? remainder + divisor : remainder));
}

ALWAYS_INLINE bool and_ints(Step *step) { return give_word(step, left_word(step) & right_word(step)); }
ALWAYS_INLINE bool or_ints(Step *step) { return give_word(step, left_word(step) | right_word(step)); }
ALWAYS_INLINE bool xor_ints(Step *step) { return give_word(step, (left_word(step) ^ right_word(step)) | TAG_INT); }

enum { WORD_BITS = 64 };

ALWAYS_INLINE bool left_shift_ints(Step *step) {
    uint64_t count = (uint64_t)small_int_value(step->right);
    if (count >= WORD_BITS) return false;
    int64_t doubled = left_word(step) - TAG_INT;
    int64_t shifted = (int64_t)((uint64_t)doubled << count);
    return shifted >> count == doubled && give_word(step, shifted | TAG_INT);
}

ALWAYS_INLINE bool right_shift_ints(Step *step) {
    uint64_t count = (uint64_t)small_int_value(step->right);
    return count < WORD_BITS && give_word(step, left_word(step) >> count | TAG_INT);
}

ALWAYS_INLINE bool negate_int(Step *step) {
    return small_int_value(step->left) != SMALL_INT_MIN && give(step, small_int(-small_int_value(step->left)));
}

ALWAYS_INLINE bool invert_int(Step *step) { return give_word(step, ~left_word(step) | TAG_INT); }

// Floats

ALWAYS_INLINE bool give_float(Step *step, double number) { return small_float_from(number, &step->result); }
ALWAYS_INLINE double left_float(const Step *step) { return small_float_value(step->left); }
ALWAYS_INLINE double right_float(const Step *step) { return small_float_value(step->right); }

ALWAYS_INLINE double immediate_to_double(Value v) {
    return is_small_int(v) ? (double)small_int_value(v) : small_float_value(v);
}
ALWAYS_INLINE double left_number(const Step *step) { return immediate_to_double(step->left); }
ALWAYS_INLINE double right_number(const Step *step) { return immediate_to_double(step->right); }

ALWAYS_INLINE bool add_floats(Step *step) { return give_float(step, left_float(step) + right_float(step)); }
ALWAYS_INLINE bool subtract_floats(Step *step) { return give_float(step, left_float(step) - right_float(step)); }
ALWAYS_INLINE bool multiply_floats(Step *step) { return give_float(step, left_float(step) * right_float(step)); }
ALWAYS_INLINE bool divide_floats(Step *step) {
    return right_float(step) != 0 && give_float(step, left_float(step) / right_float(step));
}
ALWAYS_INLINE bool negate_float(Step *step) { return give_float(step, -left_float(step)); }

ALWAYS_INLINE bool add_mixed(Step *step) { return give_float(step, left_number(step) + right_number(step)); }
ALWAYS_INLINE bool subtract_mixed(Step *step) { return give_float(step, left_number(step) - right_number(step)); }
ALWAYS_INLINE bool multiply_mixed(Step *step) { return give_float(step, left_number(step) * right_number(step)); }
ALWAYS_INLINE bool divide_mixed(Step *step) {
    return right_number(step) != 0 && give_float(step, left_number(step) / right_number(step));
}

// Comparisons

ALWAYS_INLINE bool ints_less(const Step *step) { return left_word(step) < right_word(step); }
ALWAYS_INLINE bool ints_less_equal(const Step *step) { return left_word(step) <= right_word(step); }
ALWAYS_INLINE bool ints_equal(const Step *step) { return left_word(step) == right_word(step); }
ALWAYS_INLINE bool ints_not_equal(const Step *step) { return left_word(step) != right_word(step); }
ALWAYS_INLINE bool ints_greater(const Step *step) { return left_word(step) > right_word(step); }
ALWAYS_INLINE bool ints_greater_equal(const Step *step) { return left_word(step) >= right_word(step); }

// Whether `op` holds, without a branch: each operator has three bits, for less, equal and greater.
ALWAYS_INLINE bool outcome_satisfies(bool is_at_least, bool is_greater, unsigned op) {
    enum { LESS = 1, EQUAL = 2, GREATER = 4, BITS = 3 };
    const unsigned outcomes = LESS << BITS * OP_LESS | (LESS | EQUAL) << BITS * OP_LESS_EQUAL |
                              EQUAL << BITS * OP_EQUAL | (LESS | GREATER) << BITS * OP_NOT_EQUAL |
                              GREATER << BITS * OP_GREATER | (GREATER | EQUAL) << BITS * OP_GREATER_EQUAL;
    return outcomes >> (BITS * op + is_at_least + is_greater) & 1;
}

ALWAYS_INLINE bool doubles_satisfy(double left, double right, unsigned op) {
    return outcome_satisfies(left >= right, left > right, op);
}

ALWAYS_INLINE bool floats_satisfy(const Step *step) {
    return doubles_satisfy(left_float(step), right_float(step), step->ip->a);
}

ALWAYS_INLINE bool numbers_satisfy(const Step *step) {
    return doubles_satisfy(left_number(step), right_number(step), step->ip->a);
}

ALWAYS_INLINE bool compare_ints(Step *step) {
    return give(step, bool_from(outcome_satisfies(ints_greater_equal(step), ints_greater(step), step->ip->number)));
}

ALWAYS_INLINE bool compare_numbers(Step *step) {
    return give(step, bool_from(doubles_satisfy(left_number(step), right_number(step), step->ip->number)));
}
