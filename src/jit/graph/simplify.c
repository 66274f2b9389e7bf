// Rules that replace a node with a simpler one as it is added, and that decide conditions. Each stands alone.
#include "jit/graph/graph.h"

static bool is_constant(const Graph *graph, Ref ref) { return ref && node_is_constant(node_at(graph, ref)); }
static int64_t constant_of(const Graph *graph, Ref ref) { return node_at(graph, ref)->constant; }

static Ref rewrite(Graph *graph, const Node *node, NodeKind kind, Ref left, int64_t right) {
    return graph_add(graph, (Node){kind, .inputs = {left, graph_word(graph, right)}, .epoch = node->epoch});
}

// Words

static bool fold(NodeKind kind, uint64_t left, uint64_t right, uint64_t *result) {
    unsigned count = right % MACHINE_BITS;
    switch (kind) {
        case NODE_ADD: *result = left + right; return true;
        case NODE_SUBTRACT: *result = left - right; return true;
        case NODE_MULTIPLY: *result = left * right; return true;
        case NODE_MULTIPLY_HIGH: *result = (uint64_t)((unsigned __int128)left * right >> MACHINE_BITS); return true;
        case NODE_AND: *result = left & right; return true;
        case NODE_OR: *result = left | right; return true;
        case NODE_XOR: *result = left ^ right; return true;
        case NODE_SHIFT_LEFT: *result = left << count; return true;
        case NODE_SHIFT_RIGHT: *result = (uint64_t)((int64_t)left >> count); return true;
        case NODE_SHIFT_RIGHT_UNSIGNED: *result = left >> count; return true;
        default: return false;
    }
}

static bool is_commutative(NodeKind kind) {
    return kind == NODE_ADD || kind == NODE_MULTIPLY || kind == NODE_AND || kind == NODE_OR || kind == NODE_XOR;
}

static Ref simplify_by_constant(Graph *graph, const Node *node, int64_t right) {
    Ref left = node->inputs[0];
    const Node *inner = node_at(graph, left);
    switch (node->kind) {
        case NODE_SUBTRACT: return rewrite(graph, node, NODE_ADD, left, (int64_t) - (uint64_t)right);
        case NODE_ADD:
            if (inner->kind == NODE_ADD && is_constant(graph, inner->inputs[1])) {
                uint64_t sum = (uint64_t)right + (uint64_t)constant_of(graph, inner->inputs[1]);
                return rewrite(graph, node, NODE_ADD, inner->inputs[0], (int64_t)sum);
            }
            return right == 0 ? left : NO_REF;
        case NODE_MULTIPLY:
            if (right == 0) return node->inputs[1];
            if (right < 0 || (right & (right - 1))) return NO_REF;
            return rewrite(graph, node, NODE_SHIFT_LEFT, left, __builtin_ctzll((uint64_t)right));
        case NODE_AND: return right == -1 ? left : right == 0 ? node->inputs[1] : NO_REF;
        case NODE_OR:
        case NODE_XOR:
        case NODE_SHIFT_LEFT:
        case NODE_SHIFT_RIGHT:
        case NODE_SHIFT_RIGHT_UNSIGNED: return right == 0 ? left : NO_REF;
        default: return NO_REF;
    }
}

static Ref simplify_words(Graph *graph, const Node *node) {
    Ref left = node->inputs[0], right = node->inputs[1];
    if (!is_constant(graph, right)) {
        bool swaps = is_constant(graph, left) && is_commutative(node->kind);
        return swaps ? rewrite(graph, node, node->kind, right, constant_of(graph, left)) : NO_REF;
    }
    uint64_t result;
    if (is_constant(graph, left) &&
        fold(node->kind, (uint64_t)constant_of(graph, left), (uint64_t)constant_of(graph, right), &result)) {
        return graph_word(graph, (int64_t)result);
    }
    return simplify_by_constant(graph, node, constant_of(graph, right));
}

// Conversions

static Ref simplify_conversion(Graph *graph, NodeKind kind, const Node *input) {
    bool is_known = node_is_constant(input);
    Value value = {(uint64_t)input->constant};
    switch (kind) {
        case NODE_TAG:
            if (input->kind == NODE_UNTAG) return input->inputs[0];
            return is_known ? graph_literal(graph, small_int(input->constant)) : NO_REF;
        case NODE_UNTAG:
            if (input->kind == NODE_TAG) return input->inputs[0];
            return is_known ? graph_word(graph, small_int_value(value)) : NO_REF;
        case NODE_UNBOX:
            if (input->kind == NODE_BOX) return input->inputs[0];
            return is_known ? graph_double(graph, small_float_value(value)) : NO_REF;
        default: return is_known ? graph_double(graph, (double)input->constant) : NO_REF;
    }
}

static Ref simplify_floats(Graph *graph, const Node *node) {
    const Node *left = node_at(graph, node->inputs[0]), *right = node_at(graph, node->inputs[1]);
    if (right->kind != NODE_FLOAT_CONSTANT) return NO_REF;
    double first, second;
    memcpy(&first, &left->constant, sizeof first);
    memcpy(&second, &right->constant, sizeof second);
    if (left->kind == NODE_FLOAT_CONSTANT) {
        return graph_double(graph, node->kind == NODE_FLOAT_MULTIPLY ? first * second : first / second);
    }
    // The reciprocal of a power of two is exact, so multiplying by it rounds just as dividing does.
    enum { EXPONENT_AND_SIGN_BITS = 12 };
    bool is_power_of_two = (uint64_t)right->constant << EXPONENT_AND_SIGN_BITS == 0 && __builtin_isnormal(1 / second);
    if (node->kind != NODE_FLOAT_DIVIDE || !is_power_of_two) return NO_REF;
    Ref reciprocal = graph_double(graph, 1 / second);
    return graph_add(graph, (Node){NODE_FLOAT_MULTIPLY, .inputs = {node->inputs[0], reciprocal}, .epoch = node->epoch});
}

// Conditions

static bool holds_of_numbers(Condition condition, int64_t left, int64_t right) {
    switch (condition) {
        case IF_EQUAL: return left == right;
        case IF_LESS: return left < right;
        case IF_LESS_EQUAL: return left <= right;
        case IF_BELOW: return (uint64_t)left < (uint64_t)right;
        default: return (left & right) == 0;
    }
}

static Certainty decide_identity(const Graph *graph, Ref left, Ref right) {
    if (left == right) return ALWAYS_HOLDS;
    Facts first = graph_facts(graph, left), second = graph_facts(graph, right);
    // What is known only as an object may be an immortal one.
    unsigned first_kinds = first.kinds & MAY_BE_OBJECT ? first.kinds | MAY_BE_POINTER : first.kinds;
    unsigned second_kinds = second.kinds & MAY_BE_OBJECT ? second.kinds | MAY_BE_POINTER : second.kinds;
    bool differ = !(first_kinds & second_kinds) || (first.type && second.type && first.type != second.type);
    return differ ? NEVER_HOLDS : MAY_HOLD;
}

Certainty graph_decide(const Graph *graph, Condition condition, Ref left, Ref right) {
    if (condition & 1) {
        Certainty opposite = graph_decide(graph, opposite_condition(condition), left, right);
        return opposite == MAY_HOLD ? MAY_HOLD : !opposite;
    }
    if (is_constant(graph, left) && is_constant(graph, right)) {
        return holds_of_numbers(condition, constant_of(graph, left), constant_of(graph, right));
    }
    const Node *first = node_at(graph, left), *second = node_at(graph, right);
    if (first->kind == NODE_FLOAT_CONSTANT && second->kind == NODE_FLOAT_CONSTANT) {
        double numbers[2];
        memcpy(&numbers[0], &first->constant, sizeof(double));
        memcpy(&numbers[1], &second->constant, sizeof(double));
        if (condition == IF_EQUAL) return numbers[0] == numbers[1];
        return condition == IF_LESS ? numbers[0] < numbers[1] : numbers[0] <= numbers[1];
    }
    return condition == IF_EQUAL && !node_is_float(first) ? decide_identity(graph, left, right) : MAY_HOLD;
}

static Ref simplify_choice(Graph *graph, const Node *node) {
    Certainty certainty = graph_decide(graph, node->detail, node->inputs[0], node->inputs[1]);
    if (certainty == MAY_HOLD) return NO_REF;
    if (node->kind == NODE_TEST) return graph_literal(graph, bool_from(certainty == ALWAYS_HOLDS));
    return node->inputs[certainty == ALWAYS_HOLDS ? 2 : 3];
}

Ref graph_simplify(Graph *graph, const Node *node) {
    switch (node->kind) {
        case NODE_TAG:
        case NODE_UNTAG:
        case NODE_UNBOX:
        case NODE_FROM_INTEGER: return simplify_conversion(graph, node->kind, node_at(graph, node->inputs[0]));
        case NODE_FLOAT_MULTIPLY:
        case NODE_FLOAT_DIVIDE: return simplify_floats(graph, node);
        case NODE_TEST:
        case NODE_SELECT: return simplify_choice(graph, node);
        default: return node->kind >= NODE_ADD && node->kind < NODE_DIVIDE ? simplify_words(graph, node) : NO_REF;
    }
}
