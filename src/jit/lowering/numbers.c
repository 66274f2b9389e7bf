// Arithmetic on small ints and on floats. Where the ranges of the operands show that the result is a small int too,
// it is computed on plain numbers and tagged only if need be. Otherwise it is computed on the tagged words, 2n + 1,
// whose overflow is just that of a small int.
#include "jit/lowering/lowering.h"

static bool is_constant(const Builder *b, Ref ref) { return node_is_constant(node_of(b, ref)); }
static Ref doubled(Builder *b, Ref value) { return plus(b, value, -TAG_INT); }

static Ref checked_result(Builder *b, Ref value, Span span) {
    return known_to_satisfy(b, value, facts_of_int((Span){SMALL_INT_BITS, span.is_natural}));
}

// Division. The machine's is slow, and a constant divisor can do without it.

Ref divide_naturals(Builder *b, Ref number, Ref divisor) {
    if (!is_constant(b, divisor) || node_of(b, divisor)->constant <= 0) return operate(b, NODE_DIVIDE, number, divisor);
    uint64_t known = (uint64_t)node_of(b, divisor)->constant;
    if ((known & (known - 1)) == 0) return operate(b, NODE_SHIFT_RIGHT, number, word(b, __builtin_ctzll(known)));
    // Granlund and Montgomery: with as many bits in the reciprocal as the two numbers have, the quotient is exact.
    int precision = SMALL_INT_BITS + MACHINE_BITS - __builtin_clzll(known);
    uint64_t reciprocal = (uint64_t)(((unsigned __int128)1 << precision) / known) + 1;
    Ref high = operate(b, NODE_MULTIPLY_HIGH, number, word(b, (int64_t)reciprocal));
    return operate(b, NODE_SHIFT_RIGHT_UNSIGNED, high, word(b, precision - MACHINE_BITS));
}

// The floor of a negative number's quotient is the complement of its complement's.
static Ref divide(Builder *b, BinaryOp op, Ref left, Ref right) {
    Ref number = untagged(b, left), divisor = untagged(b, right);
    guard(b, IF_NOT_LESS_EQUAL, divisor, word(b, 0));
    Span span = span_of_result(op, span_of(b, left), span_of(b, right), 0);
    int64_t known = is_constant(b, divisor) ? node_of(b, divisor)->constant : 0;
    if (known > 0 && (known & (known - 1)) == 0) {
        if (op == OP_REMAINDER) return operate_on_ints(b, OP_AND, left, literal(b, small_int(known - 1)));
        return operate_on_ints(b, OP_RIGHT_SHIFT, left, literal(b, small_int(__builtin_ctzll((uint64_t)known))));
    }
    Ref sign =
        span_of(b, left).is_natural ? word(b, 0) : operate(b, NODE_SHIFT_RIGHT, number, word(b, MACHINE_BITS - 1));
    Ref quotient = operate(b, NODE_XOR, divide_naturals(b, operate(b, NODE_XOR, number, sign), divisor), sign);
    if (op == OP_FLOOR_DIVIDE) return tagged(b, quotient, span);
    return tagged(b, operate(b, NODE_SUBTRACT, number, operate(b, NODE_MULTIPLY, quotient, divisor)), span);
}

// Shifts

int guard_shift_count(Builder *b, Ref count) {
    enum { COUNT_BITS = 6 };
    Span span = span_of(b, count);
    if (!span.is_natural || span.bits > COUNT_BITS) guard(b, IF_BELOW, untagged(b, count), word(b, MACHINE_BITS));
    if (is_constant(b, count)) return (int)(node_of(b, count)->constant >> 1 & (MACHINE_BITS - 1));
    known_to_satisfy(b, count, facts_of_int((Span){COUNT_BITS, true}));
    return (1 << MIN(span.bits, COUNT_BITS)) - 1;
}

static Ref shift_left(Builder *b, Ref left, Ref right) {
    Span span = span_of_result(OP_LEFT_SHIFT, span_of(b, left), span_of(b, right), guard_shift_count(b, right));
    Ref count = untagged(b, right);
    if (span.bits <= SMALL_INT_BITS) return tagged(b, operate(b, NODE_SHIFT_LEFT, untagged(b, left), count), span);
    Ref shifted = operate(b, NODE_SHIFT_LEFT, doubled(b, left), count);
    guard(b, IF_EQUAL, operate(b, NODE_SHIFT_RIGHT, shifted, count), doubled(b, left));
    return checked_result(b, plus(b, shifted, TAG_INT), span);
}

static Ref shift_right(Builder *b, Ref left, Ref right) {
    int most = guard_shift_count(b, right);
    Span span = span_of(b, left);
    if (is_constant(b, right)) span.bits = (uint8_t)MAX(span.bits - most, 0);
    return tagged(b, operate(b, NODE_SHIFT_RIGHT, untagged(b, left), untagged(b, right)), span);
}

static Ref operate_with_check(Builder *b, BinaryOp op, Ref left, Ref right, Span span) {
    if (op == OP_MULTIPLY) {
        Ref product = operate_checked(b, NODE_MULTIPLY_CHECKED, doubled(b, left), untagged(b, right));
        return checked_result(b, plus(b, product, TAG_INT), span);
    }
    NodeKind kind = op == OP_ADD ? NODE_ADD_CHECKED : NODE_SUBTRACT_CHECKED;
    return checked_result(b, operate_checked(b, kind, left, doubled(b, right)), span);
}

Ref operate_on_ints(Builder *b, BinaryOp op, Ref left, Ref right) {
    static const NodeKind kinds[BINARY_OP_COUNT] = {
        [OP_ADD] = NODE_ADD, [OP_SUBTRACT] = NODE_SUBTRACT, [OP_MULTIPLY] = NODE_MULTIPLY, [OP_AND] = NODE_AND,
        [OP_OR] = NODE_OR,   [OP_XOR] = NODE_XOR,
    };
    if (op == OP_FLOOR_DIVIDE || op == OP_REMAINDER) return divide(b, op, left, right);
    if (op == OP_LEFT_SHIFT) return shift_left(b, left, right);
    if (op == OP_RIGHT_SHIFT) return shift_right(b, left, right);
    Span span = span_of_result(op, span_of(b, left), span_of(b, right), 0);
    if (span.bits <= SMALL_INT_BITS) {
        return tagged(b, operate(b, kinds[op], untagged(b, left), untagged(b, right)), span);
    }
    bool swaps = op != OP_SUBTRACT && is_constant(b, left);
    return operate_with_check(b, op, swaps ? right : left, swaps ? left : right, span);
}

// Comparisons

Ref compare_doubles(Builder *b, CompareOp op, Ref left, Ref right) {
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) return test(b, op == OP_EQUAL ? IF_EQUAL : IF_NOT_EQUAL, left, right);
    Condition condition = op == OP_LESS || op == OP_GREATER ? IF_LESS : IF_LESS_EQUAL;
    return op >= OP_GREATER ? test(b, condition, right, left) : test(b, condition, left, right);
}

static bool has_number_at_hand(const Builder *b, Ref value) {
    return is_constant(b, value) || kind_of(b, value) == NODE_TAG;
}

Ref compare_small_ints(Builder *b, CompareOp op, Ref left, Ref right) {
    static const Condition conditions[] = {IF_LESS,      IF_LESS_EQUAL,     IF_EQUAL,
                                           IF_NOT_EQUAL, IF_NOT_LESS_EQUAL, IF_NOT_LESS};
    if (!has_number_at_hand(b, left) || !has_number_at_hand(b, right)) return test(b, conditions[op], left, right);
    return test(b, conditions[op], untagged(b, left), untagged(b, right));
}

// Floats. A result stays a double, and so may be a NaN until something boxes it.

Ref as_double(Builder *b, Ref value) {
    if (is_double(b, value)) return value;
    if (kinds_of(b, value) == MAY_BE_INT) return convert(b, NODE_FROM_INTEGER, untagged(b, value));
    if (!(kinds_of(b, value) & MAY_BE_INT)) return convert(b, NODE_UNBOX, value);
    Fork fork = fork_begin(b);
    int32_t of_int = branch_off(b, IF_ANY_BITS, value, word(b, TAG_INT));
    fork_switch(b, &fork, convert(b, NODE_UNBOX, value), of_int);
    return fork_end(b, &fork, convert(b, NODE_FROM_INTEGER, untagged(b, value)));
}

void operate_on_floats(Builder *b, NodeKind kind) {
    Ref first = as_double(b, left(b)), second = as_double(b, right(b));
    if (kind == NODE_FLOAT_DIVIDE) guard(b, IF_NOT_EQUAL, second, graph_double(&b->graph, 0));
    lend_double(b, operate(b, kind, first, second));
}
