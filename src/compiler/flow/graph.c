// The passes that follow the flow of control: handlers, reachability, the order of blocks and the depth of the stack.
#include "compiler/flow/graph.h"

Block *block_insert(Graph *graph, Block *previous, const Instruction *code, int count) {
    Block *block = JOB_NEW(graph->job, Block);
    block->code = memcpy(JOB_ARRAY(graph->job, Instruction, count), code, count * sizeof *code);
    block->count = count;
    if (previous) {
        block->next = previous->next;
        previous->next = block;
    }
    return block;
}

static Block *first_with_code(Block *block) {
    Block *found = block;
    while (found && found->count == 0) found = found->next;
    // Shorten the way for the next search, so that a long run of empty blocks is crossed only once.
    for (Block *next; block != found; block = next) {
        next = block->next;
        block->next = found;
    }
    return found;
}

void graph_drop_empty_blocks(Graph *graph) {
    graph->entry = first_with_code(graph->entry);
    EACH_BLOCK(block, graph) {
        block->next = first_with_code(block->next);
        EACH_INSTRUCTION(instruction, block) {
            if (instruction->target) instruction->target = first_with_code(instruction->target);
        }
    }
}

static void forget_visits(Graph *graph) { EACH_BLOCK(block, graph) block->is_visited = false; }

// Queues `block` unless it has been queued before, and says whether it did.
static bool visit_once(Block **work, Block *block) {
    if (!block || block->is_visited) return false;
    block->is_visited = true;
    work_push(work, block);
    return true;
}

static Block *fallthrough_of(const Block *block) { return block_falls_through(block) ? block->next : NULL; }

// Handlers

static void enter_with_handler(Block **work, Block *block, Block *handler) {
    if (visit_once(work, block)) block->enclosing_handler = handler;
}

static int depth_of(const Block *handler) { return handler ? handler->handler_depth : 0; }

// The active handlers need no stack: a handler's block starts under the handler that was active before it.
static void assign_handlers(Block **work, Block *block) {
    Block *handler = block->enclosing_handler;
    EACH_INSTRUCTION(instruction, block) {
        if (is_try(instruction->opcode)) {
            Block *inner = instruction->target;
            enter_with_handler(work, inner, handler);
            inner->is_handler = true;
            inner->wants_offset = instruction->opcode != PSEUDO_TRY;
            inner->handler_depth = depth_of(handler) + 1;
            handler = inner;
        } else if (instruction->opcode == PSEUDO_END_TRY) {
            assert(handler);
            handler = handler->enclosing_handler;
        } else {
            instruction->handler = handler;
            if (instruction->opcode == BC_YIELD_VALUE) instruction->argument = depth_of(handler);
        }
    }
    enter_with_handler(work, block_jump_target(block), handler);
    enter_with_handler(work, fallthrough_of(block), handler);
}

void graph_assign_handlers(Graph *graph) {
    Block *work = NULL;
    visit_once(&work, graph->entry);
    while (work) assign_handlers(&work, work_pop(&work));
}

// Reachability

static void reach(Block **work, Block *block) {
    if (block && block->predecessors++ == 0) work_push(work, block);
}

void graph_drop_unreachable_code(Graph *graph) {
    Block *work = NULL;
    reach(&work, graph->entry);
    while (work) {
        Block *block = work_pop(&work);
        reach(&work, fallthrough_of(block));
        EACH_INSTRUCTION(instruction, block) reach(&work, instruction->target);
    }
    EACH_BLOCK(block, graph) {
        if (block->predecessors == 0) block->count = 0;
    }
}

// The order of blocks

void graph_drop_idle_jumps(Graph *graph) {
    EACH_BLOCK(block, graph) {
        Instruction *last = block_last(block);
        if (always_jumps(last->opcode) && last->target == block->next) make_nop(last);
    }
}

// Says whether any block is cold.
static bool mark_cold_blocks(Graph *graph) {
    forget_visits(graph);
    Block *work = NULL;
    visit_once(&work, graph->entry);
    while (work) {
        Block *block = work_pop(&work);
        visit_once(&work, fallthrough_of(block));
        visit_once(&work, block_jump_target(block));
    }
    bool has_cold = false;
    EACH_BLOCK(block, graph) {
        block->is_cold = !block->is_visited;
        has_cold |= block->is_cold;
    }
    return has_cold;
}

void graph_sink_cold_blocks(Graph *graph) {
    if (!mark_cold_blocks(graph)) return;
    EACH_BLOCK(block, graph) {
        Block *next = fallthrough_of(block);
        if (!block->is_cold || !next || next->is_cold) continue;
        block_insert(graph, block, &(Instruction){PSEUDO_JUMP, 0, NOWHERE, next}, 1)->is_cold = true;
    }
    Block *cold = NULL, **warm_end = &graph->entry, **cold_end = &cold;
    EACH_BLOCK(block, graph) {
        Block ***end = block->is_cold ? &cold_end : &warm_end;
        **end = block;
        *end = &block->next;
    }
    *cold_end = NULL;
    *warm_end = cold;
    graph_drop_idle_jumps(graph);
}

// The depth of the stack

static int stack_effect(const Instruction *instruction) {
    if (instruction->opcode == PSEUDO_RESTORE_FAST) return -1;
    return bytecode_stack_effect(instruction->opcode, instruction->argument);
}

// What a handler finds on the stack beyond what was there at its PSEUDO_TRY.
static int handler_effect(int opcode) {
    if (!is_try(opcode)) return 0;
    return opcode == PSEUDO_TRY_CLEANUP ? 2 : 1;
}

static void enter_at_depth(Block **work, Block *block, int depth) {
    if (visit_once(work, block)) block->stack_depth = depth;
    assert(!block || block->stack_depth == depth);
}

int graph_measure_stack(Graph *graph, int initial_depth) {
    forget_visits(graph);
    int greatest = 0;
    Block *work = NULL;
    enter_at_depth(&work, graph->entry, initial_depth);
    while (work) {
        Block *block = work_pop(&work);
        int depth = block->stack_depth;
        greatest = MAX(greatest, depth);
        EACH_INSTRUCTION(instruction, block) {
            depth += stack_effect(instruction);
            greatest = MAX(greatest, depth);
            if (instruction->target) {
                enter_at_depth(&work, instruction->target, depth + handler_effect(instruction->opcode));
            }
        }
        enter_at_depth(&work, fallthrough_of(block), depth);
    }
    return greatest;
}
