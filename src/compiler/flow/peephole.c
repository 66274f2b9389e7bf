// Local improvements to the instructions. A rule turns what it no longer needs into a NOP, which keeps its line until
// block_drop_nops finds that the line is traced without it.
#include "compiler/constants.h"
#include "compiler/flow/graph.h"
#include "object/operations.h"

enum { LONGEST_COPIED_EXIT = 4, LONGEST_UNPACKING_BY_SWAP = 3 };

static int opcode_at(const Block *block, int index) {
    return index < block->count ? block->code[index].opcode : BC_NOP;
}

static bool tests_truth(int opcode) { return opcode == BC_POP_JUMP_IF_FALSE || opcode == BC_POP_JUMP_IF_TRUE; }

static bool duplicates_top(const Instruction *instruction) {
    return instruction->opcode == BC_COPY && instruction->argument == 1;
}

// The instruction at `index` pushes constant number `constant`.
static void use_constant(Graph *graph, Block *block, int index, int constant) {
    Instruction *push = &block->code[index], *user = push + 1;
    Value value = graph->constants.items[constant];
    int opcode = opcode_at(block, index + 1);
    if (tests_truth(opcode)) {
        bool is_truthy = is_true(job_check(graph->job, truth_of(graph->job->t, value)));
        make_nop(push);
        if (is_truthy == (opcode == BC_POP_JUMP_IF_TRUE)) {
            user->opcode = PSEUDO_JUMP;
        } else {
            make_nop(user);
        }
    } else if (opcode == BC_IS_OP && is_none(value) && tests_truth(opcode_at(block, index + 2))) {
        Instruction *jump = user + 1;
        bool jumps_if_none = user->argument == (jump->opcode == BC_POP_JUMP_IF_FALSE);
        jump->opcode = jumps_if_none ? BC_POP_JUMP_IF_NONE : BC_POP_JUMP_IF_NOT_NONE;
        make_nop(push);
        make_nop(user);
    } else if (opcode == BC_RETURN_VALUE) {
        make_nop(push);
        user->opcode = BC_RETURN_CONST;
        user->argument = constant;
    }
}

static void fold_tuple(Graph *graph, Instruction *build) {
    int count = build->argument;
    Instruction *pushes = build - count;
    for (int i = 0; i < count; i++) {
        if (pushes[i].opcode != BC_LOAD_CONST) return;
    }
    Value *items = JOB_ARRAY(graph->job, Value, count);
    for (int i = 0; i < count; i++) {
        items[i] = graph->constants.items[pushes[i].argument];
        make_nop(&pushes[i]);
    }
    build->opcode = BC_LOAD_CONST;
    build->argument = roster_add(graph->job, &graph->constants, constant_tuple(graph->job, items, count));
}

static void avoid_building_tuple(Graph *graph, Block *block, int index) {
    Instruction *build = &block->code[index], *next = build + 1;
    int count = build->argument;
    bool is_unpacked = opcode_at(block, index + 1) == BC_UNPACK_SEQUENCE && next->argument == count;
    if (is_unpacked && count >= 1 && count <= LONGEST_UNPACKING_BY_SWAP) {
        make_nop(build);
        next->opcode = BC_SWAP;
    } else if (count <= index) {
        fold_tuple(graph, build);
    }
}

// Sends a jump to a jump straight on, unless that would skip a line. `limit` ends the search in an endless loop.
static void thread_jump(Instruction *jump, int limit) {
    while (limit-- > 0) {
        const Instruction *onward = jump->target->code;
        if (onward->opcode != PSEUDO_JUMP || onward->target == jump->target) return;
        if (has_line(onward) && onward->span.line != jump->span.line) return;
        jump->target = onward->target;
    }
}

static void optimize_block(Graph *graph, Block *block, int block_count) {
    int constant = NOT_LISTED;  // The constant that the previous instruction pushed.
    for (int i = 0; i < block->count; i++) {
        Instruction *instruction = &block->code[i];
        if (!duplicates_top(instruction)) {
            constant = instruction->opcode == BC_LOAD_CONST ? instruction->argument : NOT_LISTED;
        }
        if (constant != NOT_LISTED) use_constant(graph, block, i, constant);
        switch (instruction->opcode) {
            case BC_BUILD_TUPLE: avoid_building_tuple(graph, block, i); break;
            case BC_POP_JUMP_IF_FALSE:
            case BC_POP_JUMP_IF_TRUE:
            case BC_POP_JUMP_IF_NONE:
            case BC_POP_JUMP_IF_NOT_NONE:
            case PSEUDO_JUMP: thread_jump(instruction, block_count); break;
            case BC_SWAP:
                if (instruction->argument == 1) {
                    make_nop(instruction);
                } else {
                    i = block_optimize_swaps(graph, block, i);
                }
                break;
            case BC_PUSH_NULL:
                if (opcode_at(block, i + 1) == BC_LOAD_GLOBAL && !(instruction[1].argument & 1)) {
                    make_nop(instruction);
                    instruction[1].argument |= 1;
                }
                break;
            default: break;
        }
    }
}

// Drops each constant or copy that is popped at once, and says whether there was any.
static bool drop_idle_pushes(Graph *graph) {
    bool has_changed = false;
    Instruction *previous = NULL;
    EACH_BLOCK(block, graph) {
        block_drop_nops(block);
        if (block->is_labelled) previous = NULL;
        EACH_INSTRUCTION(instruction, block) {
            if (instruction->opcode == BC_POP_TOP && previous &&
                (previous->opcode == BC_LOAD_CONST || duplicates_top(previous))) {
                make_nop(previous);
                make_nop(instruction);
                has_changed = true;
            }
            previous = instruction;
        }
    }
    return has_changed;
}

// Replaces each jump to a short exit with a copy of that exit.
static void inline_exits(Graph *graph) {
    EACH_BLOCK(block, graph) {
        const Block *target = block_jump_target(block);
        if (!target || block_falls_through(block)) continue;
        if (target->count == 0 || target->count > LONGEST_COPIED_EXIT || !is_exit(block_last(target)->opcode)) continue;
        make_nop(block_last(block));
        Instruction *code = JOB_ARRAY(graph->job, Instruction, block->count + target->count);
        memcpy(code, block->code, block->count * sizeof *code);
        memcpy(code + block->count, target->code, target->count * sizeof *code);
        block->code = code;
        block->count += target->count;
    }
}

void graph_optimize(Graph *graph) {
    int block_count = 0;
    EACH_BLOCK(block, graph) block_count++;
    inline_exits(graph);
    EACH_BLOCK(block, graph) optimize_block(graph, block, block_count);
    while (drop_idle_pushes(graph)) continue;
    inline_exits(graph);
    graph_drop_unreachable_code(graph);
    EACH_BLOCK(block, graph) block_drop_nops(block);
    graph_drop_empty_blocks(graph);
    graph_drop_idle_jumps(graph);
}
