// Nodes are simplified and shared as they are added, so there is no separate pass for either. Those of one kind are
// chained, latest first, and a search for a twin stops where an input was made or memory may have changed.
#include "jit/graph.h"

#include "object/collector.h"
#include "object/str_builder.h"

enum { RESULT_N, RESULT_W, RESULT_F };
enum { LONGEST_SEARCH = 48 };

static const struct {
    const char *name;
    uint8_t result;
    bool is_pure;
} node_kinds[] = {
#define X(name, result, is_pure) {#name, RESULT_##result, is_pure},
    NODE_KINDS(X)
#undef X
};

bool node_is_float(const Node *node) { return node_kinds[node->kind].result == RESULT_F; }
bool node_has_result(const Node *node) { return node_kinds[node->kind].result != RESULT_N; }
bool node_is_pure(const Node *node) { return node_kinds[node->kind].is_pure; }

Facts facts_of_value(Value v) {
    if (is_empty(v)) return (Facts){MAY_BE_EMPTY};
    if (!is_pointer(v)) return (Facts){is_small_int(v) ? MAY_BE_INT : MAY_BE_FLOAT};
    const Type *type = type_of(v);
    unsigned kinds = is_immortal(as_object(v)) ? MAY_BE_STATIC : MAY_BE_OBJECT;
    bool keeps_type = !(type->flags & (TYPE_HEAP | TYPE_MODULE_SUBCLASS));
    return (Facts){is_bool(v) ? MAY_BE_BOOL : kinds, keeps_type ? type : NULL};
}

Facts facts_join(Facts a, Facts b) { return (Facts){a.kinds | b.kinds, a.type == b.type ? a.type : NULL}; }

bool graph_reset(Graph *graph) {
    graph->nodes.count = graph->exits.count = graph->debts.count = 0;
    memset(graph->latest, 0, sizeof graph->latest);
    graph->block_start = graph->last_clobber = NO_REF;
    return vector_push(&graph->nodes, (Node){NODE_CONSTANT}) && vector_push(&graph->exits, (Exit){0});
}

void graph_free(Graph *graph) {
    vector_free(&graph->nodes);
    vector_free(&graph->exits);
    vector_free(&graph->debts);
}

Ref graph_append(Graph *graph, Node node) {
    Ref ref = (Ref)graph->nodes.count;
    node.previous = graph->latest[node.kind];
    if (!node.facts.kinds) node.facts = NO_FACTS;
    if (!vector_push(&graph->nodes, node)) {
        graph->lacks_memory = true;
        return NO_REF;
    }
    // The builder keeps its own account of the frame's registers, and no other access can overlap one.
    if (node.kind == NODE_STORE && node_at(graph, node.inputs[0])->kind == NODE_FRAME) return ref;
    graph->latest[node.kind] = ref;
    if (node.kind == NODE_LABEL || node.kind == NODE_ENTRY) graph->block_start = ref;
    if (ref == graph->block_start || node.kind == NODE_CALL || node.kind == NODE_CALL_ROUTINE ||
        node.kind == NODE_RELEASE) {
        graph->last_clobber = ref;
    }
    return ref;
}

// Sharing

// The latest store that may have written what `load` reads, or else the latest clobber. A field is always reached
// at the same offset, so stores at other offsets cannot have.
static Ref last_writer(const Graph *graph, const Node *load) {
    Ref ref = graph->latest[NODE_STORE];
    for (int steps = 0; ref > graph->last_clobber; ref = node_at(graph, ref)->previous) {
        if (node_at(graph, ref)->constant == load->constant || ++steps == LONGEST_SEARCH) return ref;
    }
    return graph->last_clobber;
}

Ref graph_find(const Graph *graph, const Node *node) {
    Ref limit = MAX(graph->block_start, MAX(node->inputs[0], node->inputs[1]));
    if (node->kind == NODE_TYPE_OF) limit = MAX(limit, graph->last_clobber);
    if (node->kind == NODE_LOAD) {
        Ref writer = last_writer(graph, node);
        const Node *store = node_at(graph, writer);
        bool is_same_place = store->inputs[0] == node->inputs[0] && store->constant == node->constant;
        if (store->kind == NODE_STORE && is_same_place && store->detail == node->detail) return store->inputs[1];
        limit = MAX(limit, writer);
    }
    Ref ref = graph->latest[node->kind];
    for (int steps = 0; ref > limit && steps < LONGEST_SEARCH; ref = node_at(graph, ref)->previous, steps++) {
        const Node *other = node_at(graph, ref);
        if (other->inputs[0] == node->inputs[0] && other->inputs[1] == node->inputs[1] &&
            other->constant == node->constant && other->detail == node->detail) {
            return ref;
        }
    }
    return NO_REF;
}

// Simplifying

static bool fold(NodeKind kind, int64_t left, int64_t right, int64_t *result) {
    switch (kind) {
        case NODE_ADD: *result = (int64_t)((uint64_t)left + (uint64_t)right); return true;
        case NODE_SUBTRACT: *result = (int64_t)((uint64_t)left - (uint64_t)right); return true;
        case NODE_AND: *result = left & right; return true;
        case NODE_SHIFT_RIGHT: *result = left >> (right & 63); return true;
        default: return false;
    }
}

static Ref constant(Graph *graph, int64_t value) { return graph_add(graph, (Node){NODE_CONSTANT, .constant = value}); }

static Ref simplify_by_constant(Graph *graph, const Node *node, int64_t right) {
    Ref left = node->inputs[0];
    int64_t result;
    if (node_is_constant(node_at(graph, left)) && fold(node->kind, node_at(graph, left)->constant, right, &result)) {
        return constant(graph, result);
    }
    if ((node->kind == NODE_ADD || node->kind == NODE_SUBTRACT) && right == 0) return left;
    if (node->kind == NODE_AND && (right == 0 || right == -1)) return right == 0 ? node->inputs[1] : left;
    if (right <= 0 || (right & (right - 1)) != 0) return NO_REF;
    if (node->kind == NODE_MODULO)
        return graph_add(graph, (Node){NODE_AND, .inputs = {left, constant(graph, right - 1)}});
    if (node->kind != NODE_FLOOR_DIVIDE) return NO_REF;
    return graph_add(graph,
                     (Node){NODE_SHIFT_RIGHT, .inputs = {left, constant(graph, __builtin_ctzll((uint64_t)right))}});
}

static Ref simplify_unboxing(Graph *graph, const Node *boxed) {
    if (boxed->kind == NODE_BOX) return boxed->inputs[0];
    if (!node_is_constant(boxed)) return NO_REF;
    Value value = {(uint64_t)boxed->constant};
    double number = is_small_int(value) ? (double)small_int_value(value) : small_float_value(value);
    Node folded = {NODE_FLOAT_CONSTANT};
    memcpy(&folded.constant, &number, sizeof number);
    return graph_add(graph, folded);
}

static Ref simplify(Graph *graph, const Node *node) {
    if (node->kind == NODE_UNBOX) return simplify_unboxing(graph, node_at(graph, node->inputs[0]));
    const Node *right = node_at(graph, node->inputs[1]);
    return node->inputs[1] && node_is_constant(right) ? simplify_by_constant(graph, node, right->constant) : NO_REF;
}

Ref graph_add(Graph *graph, Node node) {
    Ref ref = simplify(graph, &node);
    if (!ref) ref = graph_find(graph, &node);
    return ref ? ref : graph_append(graph, node);
}

// Listings

static Value list_node(Thread *t, StrBuilder *out, const Graph *graph, Ref ref) {
    static const char *const conditions[] = {
        "==", "!=", "<", ">=", ">", "<=", "below", "not below", "no bits", "any bits", "ordered", "unordered"};
    const Node *node = node_at(graph, ref);
    if (node->kind == NODE_LABEL) return str_builder_format(t, out, "block %ld:\n", node->constant);
    TRY(node_has_result(node) ? str_builder_format(t, out, "%6d = ", ref) : str_builder_format(t, out, "%9s", ""));
    str_builder_append_c(out, node_kinds[node->kind].name);
    if (node->kind == NODE_TEST || node->kind == NODE_GUARD || node->kind == NODE_BRANCH) {
        TRY(str_builder_format(t, out, " %s", conditions[node->detail]));
    }
    for (int i = 0; i < MOST_INPUTS && node->inputs[i]; i++) {
        const Node *input = node_at(graph, node->inputs[i]);
        if (input->kind == NODE_FRAME) str_builder_append_c(out, " frame");
        if (input->kind == NODE_FRAME) continue;
        TRY(node_is_constant(input) ? str_builder_format(t, out, " 0x%lx", input->constant)
                                    : str_builder_format(t, out, " %%%d", node->inputs[i]));
    }
    if (node->kind == NODE_BRANCH || node->kind == NODE_JUMP)
        TRY(str_builder_format(t, out, " -> %ld", node->constant));
    if (node->kind == NODE_LOAD || node->kind == NODE_STORE) TRY(str_builder_format(t, out, " at %ld", node->constant));
    if (node->exit) TRY(str_builder_format(t, out, " (exit %d)", node->exit));
    str_builder_append_char(out, '\n');
    return VALUE_NONE;
}

Value graph_listing(Thread *t, const Graph *graph) {
    STR_BUILDER(out);
    for (Ref ref = 1; ref < (Ref)graph->nodes.count; ref++) {
        NodeKind kind = node_at(graph, ref)->kind;
        if (kind != NODE_CONSTANT && kind != NODE_FRAME) TRY(list_node(t, &out, graph, ref));
    }
    return str_builder_finish(t, &out);
}
