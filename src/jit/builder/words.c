// Nodes that neither guard nor touch a slot: arithmetic, memory, leaf calls and forks.
#include "jit/builder/builder.h"

Value literal_of(const Builder *b, Ref ref) {
    const Node *node = node_of(b, ref);
    return node_is_constant(node) && node->detail ? (Value){(uint64_t)node->constant} : VALUE_EMPTY;
}

Facts facts_of(const Builder *b, Ref ref) {
    if (!is_virtual(b, ref)) return graph_facts(&b->graph, ref);
    const Blueprint *blueprint = &b->state.blueprints[virtual_number(b, ref)];
    Facts facts = facts_of_object(blueprint->type);
    return blueprint->is_optional ? facts_join(facts, facts_of_kinds(MAY_BE_EMPTY)) : facts;
}

Ref known_to_satisfy(Builder *b, Ref value, Facts facts) {
    if (!is_phantom(b, value)) graph_learn(&b->graph, value, facts);
    return value;
}

// Nothing is shared across a call, since computing it again is cheaper than keeping it on the stack.
Ref add_pure(Builder *b, Node node) {
    node.epoch = b->state.epochs[MEMORY_FIXED];
    return graph_add(&b->graph, node);
}

Ref operate(Builder *b, NodeKind kind, Ref left, Ref right) {
    return add_pure(b, (Node){kind, .inputs = {left, right}});
}

Ref tagged(Builder *b, Ref number, Span span) {
    return known_to_satisfy(b, convert(b, NODE_TAG, number), facts_of_int(span));
}

Ref test(Builder *b, Condition condition, Ref left, Ref right) {
    return known_as(b, add_pure(b, (Node){NODE_TEST, condition, .inputs = {left, right}}), MAY_BE_BOOL);
}

Ref select_if(Builder *b, Condition condition, Ref left, Ref right, Ref if_so, Ref if_not) {
    return add_pure(b, (Node){NODE_SELECT, condition, .inputs = {left, right, if_so, if_not}});
}

Ref thread_pointer(Builder *b) { return load_fixed(b, ADDRESS(b, &current_thread), 0, sizeof(Thread *)); }

// Memory

static int memory_kind(int64_t offset) { return (int)((uint64_t)offset / sizeof(Value) % FIELD_KIND_COUNT); }
static void forget_kind(Builder *b, int kind) { b->state.epochs[kind] = ++b->last_epoch; }
void forget_field(Builder *b, int64_t offset) { forget_kind(b, memory_kind(offset)); }
void forget_items(Builder *b) { forget_kind(b, MEMORY_OF_ITEMS); }

void forget_memory(Builder *b) {
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) forget_kind(b, kind);
}

// A constant that was added to the base goes into the instruction.
static Node access(const Builder *b, NodeKind kind, Ref base, int64_t offset, int size, uint32_t epoch) {
    const Node *sum = node_of(b, base), *addend = node_of(b, sum->inputs[1]);
    const int64_t reach = INT32_MAX / 2;
    if (sum->kind == NODE_ADD && node_is_constant(addend) && addend->constant > -reach && addend->constant < reach) {
        return (Node){kind, (uint8_t)size, .inputs = {sum->inputs[0]}, .epoch = epoch, offset + addend->constant};
    }
    return (Node){kind, (uint8_t)size, .inputs = {base}, .epoch = epoch, offset};
}

static Node field_load(const Builder *b, Ref base, int64_t offset, int size) {
    return access(b, NODE_LOAD, base, offset, size, b->state.epochs[memory_kind(offset)]);
}

Ref load(Builder *b, Ref base, int64_t offset, int size) {
    return graph_add(&b->graph, field_load(b, base, offset, size));
}

static Node fixed_load(const Builder *b, Ref base, int64_t offset, int size) {
    return access(b, NODE_LOAD, base, offset, size, b->state.epochs[MEMORY_FIXED]);
}

Ref load_fixed(Builder *b, Ref base, int64_t offset, int size) {
    return graph_add(&b->graph, fixed_load(b, base, offset, size));
}

Ref fixed_if_known(Builder *b, Ref base, int64_t offset, int size) {
    Node node = fixed_load(b, base, offset, size);
    return graph_find(&b->graph, &node);
}

void note_fixed(Builder *b, Ref base, int64_t offset, int size, Ref value) {
    graph_note_load(&b->graph, fixed_load(b, base, offset, size), value);
}

Ref load_afresh(Builder *b, Ref base, int64_t offset, int size) {
    return graph_append(&b->graph, access(b, NODE_LOAD, base, offset, size, 0));
}

Ref load_if_known(Builder *b, Ref base, int64_t offset, int size) {
    Node node = field_load(b, base, offset, size);
    return graph_find(&b->graph, &node);
}

void note_loaded(Builder *b, Ref base, int64_t offset, int size, Ref value) {
    graph_note_load(&b->graph, field_load(b, base, offset, size), value);
}

void store_unshared(Builder *b, Ref base, int64_t offset, int size, Ref value) {
    Node node = access(b, NODE_STORE, base, offset, size, 0);
    node.inputs[1] = value;
    graph_append(&b->graph, node);
}

void store(Builder *b, Ref base, int64_t offset, int size, Ref value) {
    store_unshared(b, base, offset, size, value);
    forget_field(b, offset);
    note_loaded(b, base, offset, size, value);
}

void increase(Builder *b, Ref base, int64_t offset, int size, int amount) {
    Node node = access(b, NODE_INCREASE, base, offset, size, 0);
    node.inputs[1] = word(b, amount);
    graph_append(&b->graph, node);
}

static Node item_load(const Builder *b, Ref base, int64_t offset, int size, Ref index) {
    Node node = {NODE_LOAD, (uint8_t)size, .inputs = {base}, .epoch = b->state.epochs[MEMORY_OF_ITEMS], offset};
    const Node *number = node_of(b, index);
    if (node_is_constant(number) && number->constant == (int16_t)number->constant) {
        node.constant += number->constant * size;
    } else {
        node.inputs[1] = index;
        node.scale = (uint8_t)size;
    }
    return node;
}

Ref load_item(Builder *b, Ref base, int64_t offset, int size, Ref index) {
    return graph_add(&b->graph, item_load(b, base, offset, size, index));
}

void store_item(Builder *b, Ref base, int size, Ref index, Ref value) {
    forget_items(b);
    Node loading = item_load(b, base, 0, size, index), storing = loading;
    storing.kind = NODE_STORE;
    storing.inputs[1] = value;
    storing.inputs[2] = loading.inputs[1];
    graph_append(&b->graph, storing);
    graph_note_load(&b->graph, loading, value);
}

Ref call_leaf(Builder *b, const void *function, const Ref *arguments, int count) {
    Node node = {NODE_CALL, .inputs = {ADDRESS(b, function)}};
    memcpy(node.inputs + 1, arguments, (size_t)count * sizeof(Ref));
    return graph_append(&b->graph, node);
}

// The latest epoch of all changes whenever anything may have been written.
static Node search_of(const Builder *b, Ref container, Ref key) {
    uint32_t latest = 0;
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) latest = MAX(latest, b->state.epochs[kind]);
    return (Node){NODE_CALL, .inputs = {container, key}, .epoch = latest};
}

Ref search_if_known(Builder *b, Ref container, Ref key) {
    Node node = search_of(b, container, key);
    return graph_find(&b->graph, &node);
}

void note_searched(Builder *b, Ref container, Ref key, Ref found) {
    graph_note_load(&b->graph, search_of(b, container, key), found);
}

// Forks

static int32_t new_successor(Graph *graph) {
    int32_t block = graph_new_block(graph, graph->current);
    block_at(graph, block)->is_aside = block_at(graph, graph->current)->is_aside;
    return block;
}

Fork fork_begin(Builder *b) { return (Fork){new_successor(&b->graph)}; }

int32_t branch_off(Builder *b, Condition condition, Ref left, Ref right) {
    Graph *graph = &b->graph;
    int32_t taken = new_successor(graph), otherwise = new_successor(graph);
    graph_append(graph, (Node){NODE_BRANCH, condition, .inputs = {left, right}, .constant = taken});
    graph_jump(graph, otherwise, NULL, 0);
    graph_enter(graph, otherwise);
    return taken;
}

int32_t fork_aside(Builder *b, Condition condition, Ref left, Ref right) {
    int32_t block = branch_off(b, condition, left, right);
    block_at(&b->graph, block)->is_aside = true;
    return block;
}

void fork_switch(Builder *b, Fork *fork, Ref value, int32_t block) {
    if (value && !fork->phi) fork->phi = graph_phi(&b->graph, fork->meeting, is_double(b, value), (Facts){0});
    graph_jump(&b->graph, fork->meeting, &(Move){fork->phi, value}, value != NO_REF);
    graph_enter(&b->graph, block);
}

Ref fork_end(Builder *b, Fork *fork, Ref value) {
    fork_switch(b, fork, value, fork->meeting);
    return fork->phi;
}
