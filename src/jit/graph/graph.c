#include "jit/graph/graph.h"

const NodeKindFacts node_kinds[NODE_KIND_COUNT] = {
#define NODE(name, result, treatment) {#name, RESULT_##result, TREATED_##treatment},
#include "jit/graph/nodes.def"
};

bool graph_reset(Graph *graph) {
    ExitTable *table = &graph->exits;
    graph->nodes.count = graph->blocks.count = graph->order.count = graph->moves.count = graph->learnt.count = 0;
    table->exits.count = table->debts.count = table->inlinings.count = table->blueprints.count = 0;
    memset(graph->twins, 0, sizeof graph->twins);
    memset(graph->constants, 0, sizeof graph->constants);
    memset(graph->entries, 0, sizeof graph->entries);
    graph->current = ROOT_BLOCK;
    graph->has_tight_loop = graph->has_calls = false;
    return vector_push(&graph->nodes, (Node){NODE_CONSTANT, .facts = NO_FACTS}) &&
           vector_push(&graph->blocks, (Block){.is_placed = true, .is_dominating = true}) &&
           vector_push(&graph->learnt, (Learnt){0}) && vector_push(&table->exits, (Exit){0});
}

void graph_free(Graph *graph) {
    vector_free(&graph->nodes);
    vector_free(&graph->blocks);
    vector_free(&graph->order);
    vector_free(&graph->moves);
    vector_free(&graph->learnt);
    exit_table_free(&graph->exits);
}

// Blocks

int32_t graph_new_block(Graph *graph, int32_t dominator) {
    Block block = {.dominator = dominator, .depth = block_at(graph, dominator)->depth + 1};
    if (vector_push(&graph->blocks, block)) return (int32_t)graph->blocks.count - 1;
    graph->lacks_memory = true;
    return ROOT_BLOCK;
}

int32_t graph_common_dominator(const Graph *graph, int32_t first, int32_t second) {
    while (first != second) {
        int32_t *deeper = block_at(graph, first)->depth > block_at(graph, second)->depth ? &first : &second;
        *deeper = block_at(graph, *deeper)->dominator;
    }
    return first;
}

bool graph_dominates(const Graph *graph, int32_t dominator, int32_t block) {
    while (block_at(graph, block)->depth > block_at(graph, dominator)->depth) block = block_at(graph, block)->dominator;
    return block == dominator;
}

static void mark_dominating(Graph *graph, int32_t from, int32_t to, bool is_dominating) {
    for (; from != to; from = block_at(graph, from)->dominator) block_at(graph, from)->is_dominating = is_dominating;
}

void graph_focus(Graph *graph, int32_t block) {
    int32_t shared = graph_common_dominator(graph, graph->current, block);
    mark_dominating(graph, graph->current, shared, false);
    mark_dominating(graph, block, shared, true);
    graph->current = block;
}

void graph_enter(Graph *graph, int32_t block) {
    graph_focus(graph, block);
    if (block_at(graph, block)->is_placed) return;
    block_at(graph, block)->is_placed = true;
    graph->lacks_memory |= !vector_push(&graph->order, block);
}

void graph_jump(Graph *graph, int32_t target, const Move *moves, size_t count) {
    Block *block = block_at(graph, graph->current);
    block->first_move = (uint32_t)graph->moves.count;
    for (size_t i = 0; i < count; i++) graph->lacks_memory |= !vector_push(&graph->moves, moves[i]);
    block->move_count = (uint32_t)graph->moves.count - block->first_move;
    graph_append(graph, (Node){NODE_JUMP, .constant = target});
}

// Nodes

ALWAYS_INLINE Ref store_node(Graph *graph, const Node *node, int32_t block) {
    if (!vector_reserve(&graph->nodes, 1)) {
        graph->lacks_memory = true;
        return NO_REF;
    }
    Node *stored = &graph->nodes.items[graph->nodes.count];
    *stored = *node;
    stored->block = block;
    stored->origin = graph->origin;
    if (!node->facts.kinds) stored->facts = facts_of_kinds(node_is_float(node) ? MAY_BE_FLOAT : MAY_BE_ANYTHING);
    return (Ref)graph->nodes.count++;
}

static void link_last(Graph *graph, Ref ref) {
    Block *block = block_at(graph, node_at(graph, ref)->block);
    *(block->last ? &node_at(graph, block->last)->next : &block->first) = ref;
    block->last = ref;
}

static size_t bucket_of(const Node *node) {
    uint64_t key = (uint64_t)node->constant * 31 + node->kind;
    key = ((key * 31 + (uint64_t)node->inputs[0]) * 31 + (uint64_t)node->inputs[1]) * 31 + node->epoch;
    return key * GOLDEN_MULTIPLIER >> (MACHINE_BITS - __builtin_ctz(TWIN_BUCKETS));
}

static Ref put_in_bucket(Graph *graph, Ref *bucket, Ref ref) {
    if (!ref) return NO_REF;
    node_at(graph, ref)->twin = *bucket;
    *bucket = ref;
    return ref;
}

Ref graph_phi(Graph *graph, int32_t block, bool is_float, Facts facts) {
    Ref ref = store_node(graph, &(Node){is_float ? NODE_FLOAT_PHI : NODE_PHI, .facts = facts}, block);
    if (ref) link_last(graph, ref);
    return ref;
}

Ref graph_append(Graph *graph, Node node) {
    Ref ref = store_node(graph, &node, node_floats(&node) ? ROOT_BLOCK : graph->current);
    if (ref && !node_floats(&node)) link_last(graph, ref);
    return ref;
}

Ref graph_append_shared(Graph *graph, const Node *node) {
    return put_in_bucket(graph, &graph->twins[bucket_of(node)], graph_append(graph, *node));
}

void graph_note_load(Graph *graph, Node node, Ref value) {
    node.equal = value;
    put_in_bucket(graph, &graph->twins[bucket_of(&node)], store_node(graph, &node, graph->current));
}

static bool are_twins(const Node *a, const Node *b) {
    return a->epoch == b->epoch && a->kind == b->kind && a->constant == b->constant && a->detail == b->detail &&
           a->scale == b->scale && memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

Ref graph_find(const Graph *graph, const Node *node) {
    enum { LONGEST_SEARCH = 32 };
    Ref ref = graph->twins[bucket_of(node)];
    for (int steps = 0; ref && (steps < LONGEST_SEARCH || node_floats(node)); steps++) {
        const Node *other = node_at(graph, ref);
        if (are_twins(node, other) && block_at(graph, other->block)->is_dominating) {
            return other->equal ? other->equal : ref;
        }
        ref = other->twin;
    }
    return NO_REF;
}

Ref graph_add(Graph *graph, Node node) {
    Ref ref = node.inputs[0] ? graph_simplify(graph, &node) : NO_REF;
    if (!ref) ref = graph_find(graph, &node);
    return ref ? ref : graph_append_shared(graph, &node);
}

// Constants are asked for more often than all other nodes, so they have a plainer table.

static Ref *constant_bucket(Graph *graph, int64_t bits) {
    return &graph->constants[(uint64_t)bits * GOLDEN_MULTIPLIER >> (MACHINE_BITS - __builtin_ctz(CONSTANT_BUCKETS))];
}

ALWAYS_INLINE Ref add_constant(Graph *graph, NodeKind kind, bool is_value, int64_t bits) {
    Ref *bucket = constant_bucket(graph, bits);
    for (Ref ref = *bucket; ref; ref = node_at(graph, ref)->twin) {
        const Node *other = node_at(graph, ref);
        if (other->constant == bits && other->kind == kind && other->detail == is_value) return ref;
    }
    Node node = {kind, is_value, .constant = bits};
    if (is_value) node.facts = facts_of_value((Value){(uint64_t)bits});
    return put_in_bucket(graph, bucket, store_node(graph, &node, ROOT_BLOCK));
}

Ref graph_word(Graph *graph, int64_t value) { return add_constant(graph, NODE_CONSTANT, false, value); }
Ref graph_literal(Graph *graph, Value value) { return add_constant(graph, NODE_CONSTANT, true, (int64_t)value.bits); }
Ref graph_frame(Graph *graph) { return add_constant(graph, NODE_FRAME, false, 0); }

Ref graph_double(Graph *graph, double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof number);
    return add_constant(graph, NODE_FLOAT_CONSTANT, false, bits);
}

// Facts

Facts graph_facts(const Graph *graph, Ref ref) {
    const Node *node = node_at(graph, ref);
    for (int32_t index = node->lesson; index; index = graph->learnt.items[index].previous) {
        const Learnt *learnt = &graph->learnt.items[index];
        if (block_at(graph, learnt->block)->is_dominating) return learnt->facts;
    }
    return node->facts;
}

void graph_learn(Graph *graph, Ref ref, Facts facts) {
    Facts known = graph_facts(graph, ref), both = facts_meet(known, facts);
    Node *node = node_at(graph, ref);
    if (same_facts(known, both) || !ref) return;
    if (node->block == graph->current) {
        node->facts = both;
    } else if (vector_push(&graph->learnt, (Learnt){graph->current, node->lesson, both})) {
        node->lesson = (int32_t)graph->learnt.count - 1;
    }
}
