// Ints that outgrow an immediate, as hashes and random generators make them: `(x * 0x9E3779B97F4A7C15 + 1) & MASK`.
//
// One that is natural and fits a word is kept in a register, as a WIDE node. One that may not fit is not computed at
// all: a DEFERRED node remembers the operation, in case an exit needs it. Its low word depends only on the low words of
// its operands, and that is all that a mask wants.
#include "jit/lowering/lowering.h"
#include "vm/paths/actions.h"

enum { DEEPEST_DEFERRAL = 4 };

static const NodeKind word_operations[BINARY_OP_COUNT] = {
    [OP_ADD] = NODE_ADD, [OP_SUBTRACT] = NODE_SUBTRACT, [OP_MULTIPLY] = NODE_MULTIPLY,     [OP_AND] = NODE_AND,
    [OP_OR] = NODE_OR,   [OP_XOR] = NODE_XOR,           [OP_LEFT_SHIFT] = NODE_SHIFT_LEFT,
};

static bool is_small(const Builder *b, Ref value) { return kinds_of(b, value) == MAY_BE_INT; }
static bool is_large_phantom(const Builder *b, Ref value) { return is_phantom(b, value) && !is_virtual(b, value); }

static bool has_overflowed(const Instruction *ip) {
    return ip->operation == DO_BINARY_LARGE_INTS || ip->operation == DO_BINARY_K_LARGE_INTS;
}

static Value large_literal(const Builder *b, Ref value) {
    Value known = literal_of(b, value);
    return is_object(known) && is_exact_int(known) ? known : VALUE_EMPTY;
}

// Whether its low word can be had without looking at the heap.
static bool is_at_hand(const Builder *b, Ref value) {
    return is_small(b, value) || is_large_phantom(b, value) || !is_empty(large_literal(b, value));
}

static Span span_of_int(const Builder *b, Ref value) {
    Value known = large_literal(b, value);
    if (is_empty(known)) return span_of(b, value);
    return (Span){(uint8_t)MIN(int_bit_length(known), UINT8_MAX), int_sign(known) >= 0};
}

static bool is_word(const Builder *b, Ref value) {
    Span span = span_of_int(b, value);
    return kind_of(b, value) != NODE_DEFERRED && span.is_natural && span.bits <= MACHINE_BITS;
}

static Ref low_word(Builder *b, Ref value) {
    Node node = *node_of(b, value);
    if (node.kind == NODE_WIDE) return node.inputs[0];
    if (!is_empty(large_literal(b, value))) return word(b, (int64_t)int_low_bits(large_literal(b, value)));
    if (node.kind != NODE_DEFERRED) return untagged(b, value);
    Ref first = low_word(b, node.inputs[0]);
    return operate(b, word_operations[node.detail], first, low_word(b, node.inputs[1]));
}

static Ref operate_on_low_words(Builder *b, NodeKind kind, Ref first, Ref second) {
    Ref low = low_word(b, first);
    return operate(b, kind, low, low_word(b, second));
}

static Ref phantom_int(Builder *b, Node node, Span span) {
    node.facts = (Facts){MAY_BE_INT | MAY_BE_OBJECT, span, &int_type};
    return add_pure(b, node);
}

static Ref int_of_word(Builder *b, Ref number, int bits) {
    Span span = {(uint8_t)bits, true};
    return bits <= SMALL_INT_BITS ? tagged(b, number, span)
                                  : phantom_int(b, (Node){NODE_WIDE, .inputs = {number}}, span);
}

static int deferral_depth(const Builder *b, Ref value) {
    const Node *node = node_of(b, value);
    if (node->kind != NODE_DEFERRED) return 0;
    return 1 + MAX(deferral_depth(b, node->inputs[0]), deferral_depth(b, node->inputs[1]));
}

// Operands

static Ref unbox_word(Builder *b, Ref value) {
    Fork fork = fork_begin(b);
    int32_t on_heap = branch_off(b, IF_NO_BITS, value, word(b, TAG_INT));
    guard(b, IF_NOT_LESS, value, word(b, 0));
    fork_switch(b, &fork, untagged(b, value), on_heap);
    guard(b, IF_NO_BITS, value, word(b, TAG_MASK));
    guard(b, IF_EQUAL, load_fixed(b, value, FIELD(Object, type)), ADDRESS(b, &int_type));
    guard(b, IF_EQUAL, load_fixed(b, value, FIELD(BigInt, tag)), word(b, 1 << INT_LENGTH_SHIFT | INT_HAS_LIMBS));
    Ref number = fork_end(b, &fork, load_fixed(b, value, offsetof(BigInt, limbs), sizeof(uint64_t)));
    return int_of_word(b, number, MACHINE_BITS);
}

// What the interpreter last saw of an operand. Under any other path than LARGE_INTS it was small.
static unsigned seen_of(const Builder *b, int side) {
    return has_overflowed(b->ip) ? sighting_of(b->ip->left_version, side) : SAW_WORD;
}

static bool can_be_had(Builder *b, Operand operand, int side) {
    Ref value = operand_value(b, operand);
    if (is_at_hand(b, value)) return true;
    return may_guess_again(b) && (kinds_of(b, value) & MAY_BE_INT) && (seen_of(b, side) & (SAW_WORD | SAW_NEGATIVE));
}

static Ref operand_at_hand(Builder *b, Operand operand, int side) {
    Ref value = operand_value(b, operand);
    if (is_at_hand(b, value)) return value;
    return seen_of(b, side) & SAW_NEGATIVE || !may_guess(b) ? guard_kinds(b, value, MAY_BE_INT) : unbox_word(b, value);
}

// The guess is that a small int is not negative.
static bool becomes_word(Builder *b, Ref value) {
    if (is_word(b, value) || !is_small(b, value) || !may_guess(b)) return is_word(b, value);
    guard(b, IF_NOT_LESS, value, word(b, 0));
    known_to_satisfy(b, value, facts_of_int((Span){SMALL_INT_BITS, true}));
    return true;
}

// Operations

static Ref mask(Builder *b, Ref first, Ref second) {
    if (!is_word(b, first) && !is_word(b, second)) return NO_REF;
    int bits = MIN(is_word(b, first) ? span_of_int(b, first).bits : MACHINE_BITS,
                   is_word(b, second) ? span_of_int(b, second).bits : MACHINE_BITS);
    return int_of_word(b, operate_on_low_words(b, NODE_AND, first, second), bits);
}

static Ref shift_word_right(Builder *b, Ref value, Ref count, int most) {
    if (!is_word(b, value)) return NO_REF;
    int bits = span_of_int(b, value).bits;
    if (node_is_constant(node_of(b, count))) bits = MAX(bits - most, 0);
    return int_of_word(b, operate_on_low_words(b, NODE_SHIFT_RIGHT_UNSIGNED, value, count), bits);
}

static uint64_t remainder_of_product(uint64_t left, uint64_t right, uint64_t addend, uint64_t modulus) {
    return (uint64_t)(((unsigned __int128)left * right + addend) % modulus);
}

static bool is_deferred(const Builder *b, Ref value, BinaryOp op) {
    return kind_of(b, value) == NODE_DEFERRED && node_of(b, value)->detail == op;
}

// `(x * y + z) % m`, where either operation may be missing.
static Ref remainder_of_deferred(Builder *b, Ref value, Ref modulus) {
    Ref parts[] = {value, literal(b, small_int(1)), literal(b, small_int(0))};
    if (is_deferred(b, parts[0], OP_ADD)) {
        parts[2] = node_of(b, value)->inputs[1];
        parts[0] = node_of(b, value)->inputs[0];
    }
    if (is_deferred(b, parts[0], OP_MULTIPLY)) {
        parts[1] = node_of(b, parts[0])->inputs[1];
        parts[0] = node_of(b, parts[0])->inputs[0];
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!becomes_word(b, parts[i])) return NO_REF;
        parts[i] = low_word(b, parts[i]);
    }
    return call_leaf(b, remainder_of_product, REFS(parts[0], parts[1], parts[2], modulus));
}

// The exponent, if it is a constant power of two up to 2**64; or else -1.
static int power_of_two(const Builder *b, Ref value) {
    Value known = literal_of(b, value);
    if (is_empty(known) || int_sign(known) <= 0 || int_bit_length(known) > MACHINE_BITS + 1) return -1;
    int exponent = (int)int_bit_length(known) - 1;
    return int_low_bits(known) == (uint64_t)((unsigned __int128)1 << exponent) ? exponent : -1;
}

static Ref divide_words(Builder *b, BinaryOp op, Ref value, Ref divisor) {
    int exponent = op == OP_REMAINDER ? power_of_two(b, divisor) : -1;
    if (exponent >= 0) {
        Ref low_bits = word(b, (int64_t)(((unsigned __int128)1 << exponent) - 1));
        return int_of_word(b, operate(b, NODE_AND, low_word(b, value), low_bits), exponent);
    }
    if (!may_guess_again(b) || !becomes_word(b, divisor)) return NO_REF;
    Ref by = low_word(b, divisor);
    guard(b, IF_NOT_EQUAL, by, word(b, 0));
    if (op == OP_FLOOR_DIVIDE) {
        if (!is_word(b, value)) return NO_REF;
        return int_of_word(b, operate(b, NODE_DIVIDE, low_word(b, value), by), span_of_int(b, value).bits);
    }
    Ref rest =
        is_word(b, value) ? operate(b, NODE_REMAINDER, low_word(b, value), by) : remainder_of_deferred(b, value, by);
    return rest ? int_of_word(b, rest, span_of_int(b, divisor).bits) : NO_REF;
}

static Ref operate_on_words(Builder *b, BinaryOp op, Ref first, Ref second) {
    int most_shifted = op == OP_LEFT_SHIFT || op == OP_RIGHT_SHIFT ? guard_shift_count(b, second) : 0;
    Span span = span_of_result(op, span_of_int(b, first), span_of_int(b, second), most_shifted);
    bool stays_small = is_small(b, first) && is_small(b, second) && span.bits <= SMALL_INT_BITS;
    if (stays_small && may_guess_again(b)) return operate_on_ints(b, op, first, second);
    if (op == OP_RIGHT_SHIFT) return shift_word_right(b, first, second, most_shifted);
    if (op == OP_REMAINDER || op == OP_FLOOR_DIVIDE) return divide_words(b, op, first, second);
    Ref masked = op == OP_AND ? mask(b, first, second) : NO_REF;
    if (masked) return masked;
    if (span.is_natural && span.bits <= MACHINE_BITS) {
        return int_of_word(b, operate_on_low_words(b, word_operations[op], first, second), span.bits);
    }
    if (MAX(deferral_depth(b, first), deferral_depth(b, second)) >= DEEPEST_DEFERRAL) return NO_REF;
    return phantom_int(b, (Node){NODE_DEFERRED, op, .inputs = {first, second}}, span);
}

// Ints run no Python code, whatever they raise.
static void call_int_operation(Builder *b) {
    guard_class(b, b->left, &int_type);
    guard_class(b, b->right, &int_type);
    Ref first = operand_boxed(b, b->left), second = operand_boxed(b, b->right);
    take_leaf_result(b, call_leaf(b, int_operations[b->ip->number], REFS(thread_pointer(b), first, second)));
    known_to_satisfy(b, b->result.value, (Facts){MAY_BE_INT | MAY_BE_OBJECT, ANY_SMALL_INT, &int_type});
}

bool lower_large_operation(Builder *b) {
    BinaryOp op = binary_operator(b->ip);
    bool was_small = b->ip->operation >= DO_BINARY_ADD_INTS && b->ip->operation <= DO_BINARY_K_RIGHT_SHIFT_INTS;
    bool has_phantom = is_large_phantom(b, left(b)) || is_large_phantom(b, right(b));
    if (!has_overflowed(b->ip) && !(was_small && has_phantom)) return false;
    if (op == OP_POWER || current_lesson(b)->surprises >= DOUBTS_FEEDBACK) return false;
    bool shifts = op == OP_LEFT_SHIFT || op == OP_RIGHT_SHIFT;
    if (can_be_had(b, b->left, LEFT) && can_be_had(b, b->right, RIGHT) && (!shifts || may_guess_again(b))) {
        Ref second = shifts ? guard_kinds(b, right(b), MAY_BE_INT) : operand_at_hand(b, b->right, RIGHT);
        lend(b, operate_on_words(b, op, operand_at_hand(b, b->left, LEFT), second));
        if (b->result.value) return true;
    }
    call_int_operation(b);
    return true;
}

bool lower_wide_test(Builder *b) {
    static const Condition conditions[] = {IF_BELOW, IF_NOT_BELOW, IF_EQUAL, IF_NOT_EQUAL, IF_BELOW, IF_NOT_BELOW};
    bool is_truth = instruction_family(b->ip) == DO_BRANCH_TRUTH;
    Ref first = left(b), second = is_truth ? literal(b, small_int(0)) : right(b);
    if (kind_of(b, first) != NODE_WIDE && kind_of(b, second) != NODE_WIDE) return false;
    if (!is_at_hand(b, first) || !is_at_hand(b, second) || !is_word(b, first) || !is_word(b, second)) return false;
    CompareOp op = instruction_family(b->ip) == DO_COMPARE ? b->ip->number : b->ip->d;
    if (is_truth) op = OP_NOT_EQUAL;
    bool swaps = op == OP_LESS_EQUAL || op == OP_GREATER;
    Ref low = low_word(b, swaps ? second : first);
    lend(b, test(b, conditions[op], low, low_word(b, swaps ? first : second)));
    return true;
}
