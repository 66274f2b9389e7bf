// From a graph to x86-64: one pass over the blocks in their order. Whatever seldom happens, such as an exit or the
// destruction of an object, goes to the cold section.
#include <stdlib.h>

#include "base/processor.h"
#include "jit/code_memory.h"
#include "jit/x64/emission.h"

bool machine_is_supported(void) { return PROCESSOR_HAS(BMI2); }

static Ref next_needed(const Emission *g, Ref ref) {
    while (ref && (!lifetime_of(&g->allocator, ref)->is_needed || node_is_phi(node_in(g, ref)))) {
        ref = node_in(g, ref)->next;
    }
    return ref;
}

// Whether `target` is the next block in the same section as the one at `place` in the order.
static bool falls_into(const Graph *graph, size_t place, int32_t target) {
    bool is_aside = block_at(graph, graph->order.items[place])->is_aside;
    for (size_t next = place + 1; next < graph->order.count; next++) {
        if (block_at(graph, graph->order.items[next])->is_aside == is_aside) return graph->order.items[next] == target;
    }
    return false;
}

// A block aside that has come to no code is skipped by whatever leads to it, unless something falls into it.
static void emit_jump(Emission *g, size_t place, int32_t target, Spot start, bool is_fallen_into) {
    Assembler *a = assembler_of(g);
    const Graph *graph = g->allocator.graph;
    int32_t block = graph->order.items[place];
    allocator_jump(&g->allocator, block, target);
    if (falls_into(graph, place, target)) return;
    if (a->section == ASIDE_SECTION && !is_fallen_into && assembler_spot(a).offset == start.offset) {
        alias_label(a, block, target);
    } else {
        emit_branch(a, CC_ALWAYS, target);
    }
}

static void emit_conditional(Emission *g, const Node *node, Ref load) {
    ConditionCode code = emit_condition(g, node, load);
    if (node->kind == NODE_GUARD) {
        jump_to_exit(g, code ^ 1, node);
        return;
    }
    allocator_branch(&g->allocator, (int32_t)node->constant);
    emit_branch(assembler_of(g), code, (int)node->constant);
}

// Until the sections have been laid out, a landmark has a label for its offset.
static void add_landmark(Emission *g, Ref node) {
    if (!g->allocator.graph->is_reported) return;
    Assembler *a = assembler_of(g);
    int label = new_label(a);
    bind_label(a, label);
    a->lacks_memory |= !vector_push(&g->code->landmarks, (Landmark){(uint32_t)label, node});
}

// Gives the next node.
static Ref emit_node(Emission *g, Ref ref) {
    Ref next = next_needed(g, node_in(g, ref)->next), load = NO_REF;
    bool is_compared = node_in(g, next)->kind == NODE_GUARD || node_in(g, next)->kind == NODE_BRANCH;
    if (node_in(g, ref)->kind == NODE_LOAD && is_compared && can_join(g, ref, node_in(g, next))) {
        load = ref;
        ref = next;
        next = next_needed(g, node_in(g, ref)->next);
    }
    const Node *node = node_in(g, ref);
    add_landmark(g, ref);
    allocator_begin_node(&g->allocator, ref);
    switch (node->kind) {
        case NODE_GUARD:
        case NODE_BRANCH: emit_conditional(g, node, load); break;
        case NODE_EXIT: jump_to_exit(g, CC_ALWAYS, node); break;
        case NODE_RETAIN:
        case NODE_DECREMENT:
        case NODE_RELEASE: emit_count(g, node); break;
        case NODE_CALL:
        case NODE_FLOAT_CALL:
        case NODE_CALL_ROUTINE: emit_function_call(g, node); break;
        case NODE_RETURN: emit_leaving(g, node); break;
        default: emit_operation(g, node); break;
    }
    allocator_finish_node(&g->allocator);
    return next;
}

static bool is_entry(const Graph *graph, int32_t block) {
    return block_at(graph, block)->dominator == ROOT_BLOCK && block;
}

// Says whether it falls into the next block of its section.
static bool emit_block(Emission *g, size_t place, bool is_fallen_into) {
    Assembler *a = assembler_of(g);
    const Graph *graph = g->allocator.graph;
    int32_t block = graph->order.items[place];
    Spot start = assembler_spot(a);
    add_landmark(g, NO_REF);
    if (block == graph->entries[CALL_ENTRY]) emit_entry_checks(g, CALL_ENTRY);
    if (block == graph->entries[RESUMPTION_ENTRY]) emit_entry_checks(g, RESUMPTION_ENTRY);
    bind_label(a, block);
    allocator_begin_block(&g->allocator, block);
    if (is_entry(graph, block)) emit_prologue(g);
    Ref ref = next_needed(g, block_at(graph, block)->first);
    while (ref && node_in(g, ref)->kind != NODE_JUMP) ref = emit_node(g, ref);
    if (!ref) return false;
    int32_t target = (int32_t)node_in(g, ref)->constant;
    add_landmark(g, ref);
    allocator_begin_node(&g->allocator, ref);
    emit_jump(g, place, target, start, is_fallen_into);
    return falls_into(graph, place, target);
}

static void emit_graph(Emission *g, void *owner) {
    const Graph *graph = g->allocator.graph;
    Assembler *a = assembler_of(g);
    for (size_t i = 0; i < graph->blocks.count; i++) new_label(a);
    g->taking_exit = new_label(a);
    bool falls_through[SECTION_COUNT] = {false};
    for (size_t place = 0; place < graph->order.count && !a->lacks_memory; place++) {
        Section section = block_at(graph, graph->order.items[place])->is_aside ? ASIDE_SECTION : HOT_SECTION;
        a->section = section;
        falls_through[section] = emit_block(g, place, falls_through[section]);
    }
    // What follows the blocks aside is the cold section.
    a->section = ASIDE_SECTION;
    add_landmark(g, NO_REF);
    emit_exit_paths(g, owner);
}

static void emission_free(Emission *g) {
    allocator_free(&g->allocator);
    vector_free(&g->stack_adjustments);
}

// The tables last as long as the code, so they are cut down to size.
#define TRIM(vector)                                                                                 \
    do {                                                                                             \
        void *trimmed = realloc((vector)->items, (vector)->count * sizeof *(vector)->items + 1);     \
        if (trimmed) *(vector) = (__typeof__(*(vector))){trimmed, (vector)->count, (vector)->count}; \
    } while (0)

static void keep_tables(MachineCode *code, ExitTable *from) {
    ExitTable *table = &code->exits;
    table->inlinings = from->inlinings;
    table->blueprints = from->blueprints;
    memset(&from->inlinings, 0, sizeof from->inlinings);
    memset(&from->blueprints, 0, sizeof from->blueprints);
    TRIM(&table->exits);
    TRIM(&table->debts);
    TRIM(&table->inlinings);
}

static RoutineEntry *entry_at(Emission *g, int label) {
    return label ? (RoutineEntry *)((char *)g->code->code + label_offset(assembler_of(g), label)) : NULL;
}

bool machine_generate(Graph *graph, void *owner, MachineCode *code) {
    __attribute__((cleanup(emission_free))) Emission g = {.code = code};
    if (!allocator_start(&g.allocator, graph)) return false;
    emit_graph(&g, owner);
    const Assembler *a = assembler_of(&g);
    code->size = assembler_size(a);
    code->code = assembler_install(a);
    if (!code->code) return false;
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++) code->entries[kind] = entry_at(&g, graph->entries[kind]);
    code->checked_entry = entry_at(&g, g.checked_entries[CALL_ENTRY]);
    code->checked_resumption = entry_at(&g, g.checked_entries[RESUMPTION_ENTRY]);
    VECTOR_EACH(landmark, &code->landmarks) landmark->offset = (uint32_t)label_offset(a, (int)landmark->offset);
    keep_tables(code, &graph->exits);
    return true;
}

void machine_code_free(MachineCode *code) {
    if (code->code) code_memory_free(code->code, code->size);
    exit_table_free(&code->exits);
    vector_free(&code->constants);
    vector_free(&code->landmarks);
}
