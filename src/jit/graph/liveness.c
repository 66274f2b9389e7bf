#include "jit/graph/liveness.h"

typedef struct {
    Liveness *liveness;
    const Graph *graph;
    VECTOR(int32_t) open_loops;  // Their headers, outermost first.
    bool has_changed;
} Search;

typedef void UseVisitor(Search *search, Ref used, int32_t position, bool wants_register);

ALWAYS_INLINE void visit_uses(Search *search, Ref ref, UseVisitor *visit_use) {
    const Graph *graph = search->graph;
    const Node *node = node_at(graph, ref);
    int32_t position = search->liveness->values[ref].position;
    for (int i = 0; i < MOST_INPUTS && node->inputs[i]; i++) visit_use(search, node->inputs[i], position, true);
    const Exit *exit = &graph->exits.exits.items[node->exit];
    for (size_t i = 0; i < exit->debt_count; i++) {
        const Debt *debt = &graph->exits.debts.items[exit->first_debt + i];
        if (debt_reads_value(debt)) visit_use(search, debt->where, position, false);
    }
    if (node->kind != NODE_JUMP) return;
    const Block *block = block_at(graph, node->block);
    for (size_t i = 0; i < block->move_count; i++) {
        const Move *move = &graph->moves.items[block->first_move + i];
        if (search->liveness->values[move->phi].is_needed) visit_use(search, move->value, position, false);
    }
}

// What is needed

// Only a jump is visited more than once, and that wants nothing in a register.
ALWAYS_INLINE void mark_needed(Search *search, Ref used, int32_t position, bool wants_register) {
    Lifetime *value = &search->liveness->values[used];
    search->has_changed |= !value->is_needed & node_is_phi(node_at(search->graph, used));
    value->is_needed = true;
    value->use_count += wants_register;
    value->has_other_uses |= !wants_register;
}

// A node comes after its inputs, so one sweep backwards is enough but for the phis.
static void find_needed(Search *search) {
    const Graph *graph = search->graph;
    for (bool is_first = true; is_first || search->has_changed; is_first = false) {
        search->has_changed = false;
        for (Ref ref = (Ref)graph->nodes.count - 1; ref > NO_REF; ref--) {
            const Node *node = node_at(graph, ref);
            Lifetime *value = &search->liveness->values[ref];
            value->is_needed |= !node_is_pure(node) && block_at(graph, node->block)->is_placed;
            // Until positions are given out, one marks a node whose inputs have been seen to.
            if (!value->is_needed || (value->position && node->kind != NODE_JUMP)) continue;
            value->position = 1;
            visit_uses(search, ref, mark_needed);
        }
    }
}

// Positions

static void number_nodes(Search *search) {
    const Graph *graph = search->graph;
    Liveness *liveness = search->liveness;
    int32_t position = 0, *call = liveness->calls;
    VECTOR_EACH(block, &graph->order) {
        liveness->block_starts[*block] = ++position;
        for (Ref ref = block_at(graph, *block)->first; ref; ref = node_at(graph, ref)->next) {
            const Node *node = node_at(graph, ref);
            if (!liveness->values[ref].is_needed) continue;
            if (!node_is_phi(node)) position++;
            liveness->values[ref].position = liveness->values[ref].end = position;
            bool is_call = node->kind >= NODE_CALL && node->kind <= NODE_CALL_ROUTINE;
            if (is_call && !block_at(graph, *block)->is_aside) *call++ = position;
        }
        liveness->block_ends[*block] = position;
    }
    *call = INT32_MAX;
    VECTOR_EACH(block, &graph->order) {
        int32_t loop_end = block_at(graph, *block)->loop_end;
        if (loop_end) liveness->block_ends[*block] = liveness->block_ends[graph->order.items[loop_end - 1]];
    }
}

ALWAYS_INLINE void record_use(Search *search, Ref used, int32_t position, bool wants_register) {
    Liveness *liveness = search->liveness;
    Lifetime *value = &liveness->values[used];
    if (wants_register) value->uses[value->use_count++] = position;
    value->end = MAX(value->end, position);
    VECTOR_EACH(header, &search->open_loops) {
        if (liveness->block_starts[*header] <= value->position) continue;
        value->end = MAX(value->end, liveness->block_ends[*header] + 1);
        return;
    }
}

static bool record_uses(Search *search) {
    const Graph *graph = search->graph;
    const Liveness *liveness = search->liveness;
    VECTOR_EACH(block, &graph->order) {
        while (search->open_loops.count > 0 &&
               liveness->block_ends[vector_last(&search->open_loops)] < liveness->block_starts[*block]) {
            search->open_loops.count--;
        }
        if (block_at(graph, *block)->loop_end && !vector_push(&search->open_loops, *block)) return false;
        for (Ref ref = block_at(graph, *block)->first; ref; ref = node_at(graph, ref)->next) {
            if (liveness->values[ref].is_needed) visit_uses(search, ref, record_use);
        }
    }
    return true;
}

static bool make_room_for_uses(Liveness *liveness, const Graph *graph, Arena *arena) {
    Lifetime *end = liveness->values + graph->nodes.count;
    size_t total = 0;
    for (const Lifetime *value = liveness->values; value < end; value++) total += (size_t)value->use_count;
    int32_t *room = ARENA_ARRAY(arena, int32_t, total + 1);
    for (Lifetime *value = liveness->values; room && value < end; value++) {
        value->uses = room;
        room += value->use_count;
        value->use_count = 0;
    }
    return room;
}

bool liveness_find(Liveness *liveness, const Graph *graph, Arena *arena) {
    *liveness = (Liveness){
        .values = ARENA_ARRAY(arena, Lifetime, graph->nodes.count),
        .block_starts = ARENA_ARRAY(arena, int32_t, graph->blocks.count),
        .block_ends = ARENA_ARRAY(arena, int32_t, graph->blocks.count),
        .calls = ARENA_ARRAY(arena, int32_t, graph->nodes.count),
    };
    if (!liveness->values || !liveness->block_starts || !liveness->block_ends || !liveness->calls) return false;
    Search search = {liveness, graph};
    find_needed(&search);
    number_nodes(&search);
    if (!make_room_for_uses(liveness, graph, arena)) return false;
    bool is_done = record_uses(&search);
    vector_free(&search.open_loops);
    return is_done;
}
