// Finds the reads of locals that may have no value. The first 64 locals are followed through the whole graph as bits
// of a word; each of the others counts as bound only after the same block has given it a value or checked it.
#include "compiler/flow/graph.h"

enum { TRACKED_LOCALS = 64 };

typedef enum { LEAVES_ALONE, BINDS, UNBINDS } Effect;

static Effect effect_on_local(int opcode) {
    switch (opcode) {
        case BC_STORE_FAST:
        case BC_LOAD_FAST:  // If the read succeeds, there is a value.
        case BC_LOAD_FAST_CHECK: return BINDS;
        case BC_DELETE_FAST:
        case BC_LOAD_FAST_AND_CLEAR:
        case PSEUDO_RESTORE_FAST: return UNBINDS;
        default: return LEAVES_ALONE;
    }
}

static void check_untracked(Graph *graph, int local_count) {
    Block **bound_in = JOB_ARRAY(graph->job, Block *, local_count);
    EACH_BLOCK(block, graph) {
        EACH_INSTRUCTION(instruction, block) {
            Effect effect = effect_on_local(instruction->opcode);
            int local = instruction->argument;
            if (effect == LEAVES_ALONE || local < TRACKED_LOCALS) continue;
            if (instruction->opcode == BC_LOAD_FAST && bound_in[local] != block) {
                instruction->opcode = BC_LOAD_FAST_CHECK;
            }
            bound_in[local] = effect == BINDS ? block : NULL;
        }
    }
}

static void flow_into(Block **work, Block *block, uint64_t maybe_unbound) {
    if (!block || !(maybe_unbound & ~block->maybe_unbound)) return;
    block->maybe_unbound |= maybe_unbound;
    work_push(work, block);
}

static void check_tracked(Block **work, Block *block) {
    uint64_t maybe_unbound = block->maybe_unbound;
    EACH_INSTRUCTION(instruction, block) {
        flow_into(work, instruction->handler, maybe_unbound);
        Effect effect = effect_on_local(instruction->opcode);
        if (effect == LEAVES_ALONE || instruction->argument >= TRACKED_LOCALS) continue;
        uint64_t bit = UINT64_C(1) << instruction->argument;
        if (instruction->opcode == BC_LOAD_FAST && maybe_unbound & bit) instruction->opcode = BC_LOAD_FAST_CHECK;
        maybe_unbound = effect == BINDS ? maybe_unbound & ~bit : maybe_unbound | bit;
    }
    if (block_falls_through(block)) flow_into(work, block->next, maybe_unbound);
    flow_into(work, block_jump_target(block), maybe_unbound);
}

void graph_check_unbound_locals(Graph *graph, int parameter_count, int local_count) {
    if (local_count == 0) return;
    if (local_count > TRACKED_LOCALS) check_untracked(graph, local_count);
    for (int i = parameter_count; i < MIN(local_count, TRACKED_LOCALS); i++) {
        graph->entry->maybe_unbound |= UINT64_C(1) << i;
    }
    // Any block may unbind something, so each is looked at once at least. Only a later change queues it again.
    Block *work = NULL;
    EACH_BLOCK(block, graph) block->is_pending = true;
    EACH_BLOCK(block, graph) {
        block->is_pending = false;
        check_tracked(&work, block);
    }
    while (work) check_tracked(&work, work_pop(&work));
}
