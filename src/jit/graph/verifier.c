// Checks what the code generator takes for granted. Debug builds run it on every graph.
#include "jit/graph/graph.h"

static bool ends_block(const Node *node) { return node->kind >= NODE_JUMP; }

static const char *check_use(const Graph *graph, int32_t block, Ref user, Ref used) {
    const Node *node = node_at(graph, used);
    if (used <= NO_REF || node->equal || node_kinds[node->kind].result == RESULT_NOTHING) return "a use of no value";
    if (!block_at(graph, node->block)->is_placed) return "a use of a value that is never computed";
    bool comes_first = node->block == block ? used < user : graph_dominates(graph, node->block, block);
    return comes_first ? NULL : "a use that its definition does not dominate";
}

static const char *check_real_use(const Graph *graph, int32_t block, Ref user, Ref used) {
    return node_is_phantom(node_at(graph, used)) ? "a use of a phantom" : check_use(graph, block, user, used);
}

static bool takes_doubles(NodeKind kind) {
    return (kind >= NODE_FLOAT_ADD && kind <= NODE_SQUARE_ROOT) || kind == NODE_TRUNCATE || kind == NODE_BOX;
}

static const char *check_inputs(const Graph *graph, int32_t block, Ref ref) {
    const Node *node = node_at(graph, ref);
    bool compares = node->kind >= NODE_TEST && node->kind <= NODE_BRANCH;
    for (int i = 0; i < MOST_INPUTS && node->inputs[i] && !node_is_phantom(node); i++) {
        const char *fault = check_real_use(graph, block, ref, node->inputs[i]);
        if (fault) return fault;
        bool wants_double = takes_doubles(node->kind) || (node->kind == NODE_FLOAT_CALL && i > 0) ||
                            (compares && i < 2 && node_is_float(node_at(graph, node->inputs[0])));
        if (node_is_float(node_at(graph, node->inputs[i])) != wants_double) return "a double mistaken for a word";
    }
    return NULL;
}

static const char *check_exit(const Graph *graph, int32_t block, Ref ref) {
    const Node *node = node_at(graph, ref);
    bool needs_exit = node_kinds[node->kind].treatment == TREATED_CHECK || node->kind == NODE_EXIT;
    if (!node->exit) return needs_exit ? "a check with no exit" : NULL;
    const Exit *exit = &graph->exits.exits.items[node->exit];
    for (size_t i = 0; i < exit->debt_count; i++) {
        const Debt *debt = &graph->exits.debts.items[exit->first_debt + i];
        if (!debt_reads_value(debt)) continue;
        const char *fault = check_real_use(graph, block, ref, debt->where);
        if (fault) return fault;
        if (node_is_float(node_at(graph, debt->where)) != (debt->source == OWED_DOUBLE)) return "a misread debt";
    }
    return NULL;
}

static const char *check_edge(const Graph *graph, int32_t from, Ref ref) {
    const Node *node = node_at(graph, ref);
    if (node->kind != NODE_JUMP && node->kind != NODE_BRANCH) return NULL;
    const Block *block = block_at(graph, from), *target = block_at(graph, (int32_t)node->constant);
    if (!target->is_placed) return "a jump to a block that has no place";
    if (!graph_dominates(graph, target->dominator, from)) return "a jump past a block's dominator";
    size_t phi_count = 0, move_count = node->kind == NODE_JUMP ? block->move_count : 0;
    for (Ref phi = target->first; node_is_phi(node_at(graph, phi)); phi = node_at(graph, phi)->next) phi_count++;
    if (phi_count != move_count) return "a phi with no value";
    for (size_t i = 0; i < move_count; i++) {
        Move move = graph->moves.items[block->first_move + i];
        if (node_at(graph, move.phi)->block != node->constant) return "a value for another block's phi";
        if (node_is_float(node_at(graph, move.phi)) != node_is_float(node_at(graph, move.value))) {
            return "a misread phi";
        }
        const char *fault = check_real_use(graph, from, ref, move.value);
        if (fault) return fault;
    }
    return NULL;
}

const char *graph_find_fault(const Graph *graph) {
    VECTOR_EACH(block, &graph->order) {
        if (!block_at(graph, *block)->first) return "an empty block";
        for (Ref ref = block_at(graph, *block)->first; ref; ref = node_at(graph, ref)->next) {
            const Node *node = node_at(graph, ref);
            if (ends_block(node) == (node->next != NO_REF)) return "a block that does not end with its last node";
            const char *fault = check_inputs(graph, *block, ref);
            if (!fault) fault = check_exit(graph, *block, ref);
            if (!fault) fault = check_edge(graph, *block, ref);
            if (fault) return fault;
        }
    }
    return NULL;
}
