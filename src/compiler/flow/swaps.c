// Unpacking and pattern matching leave runs of SWAPs. A run amounts to one permutation of the stack, which is redone
// in the fewest SWAPs; and where the values are only stored or popped, those instructions trade places instead.
#include "compiler/flow/graph.h"

enum { NONE = -1 };

// Rewrites the `count` SWAPs and NOPs of `run`, which reach `depth` deep, putting the NOPs first.
static void minimize(Graph *graph, Instruction *run, int count, int depth) {
    int *source = JOB_ARRAY(graph->job, int, depth);  // Where the value that ends up at each depth comes from.
    for (int i = 0; i < depth; i++) source[i] = i;
    for (int i = 0; i < count; i++) {
        if (run[i].opcode != BC_SWAP) continue;
        int top = source[0];
        source[0] = source[run[i].argument - 1];
        source[run[i].argument - 1] = top;
        make_nop(&run[i]);
    }
    // Each cycle of the permutation is walked once, back to its start, and written from the end of the run.
    Instruction *unwritten = run + count;
    for (int start = 0; start < depth; start++) {
        if (source[start] == NONE || source[start] == start) continue;
        for (int place = start; place != NONE;) {
            if (place > 0) {
                unwritten--;
                unwritten->opcode = BC_SWAP;
                unwritten->argument = place + 1;
            }
            int next = source[place];
            source[place] = NONE;
            place = next;
        }
    }
}

// The local that the instruction stores into, or NONE.
static int stored_local(const Instruction *instruction) {
    bool stores = instruction->opcode == BC_STORE_FAST || instruction->opcode == PSEUDO_RESTORE_FAST;
    return stores ? instruction->argument : NONE;
}

// Whether it takes one value off the stack and does nothing else that a program could notice the order of.
static bool is_movable(const Instruction *instruction) {
    return instruction->opcode == BC_POP_TOP || stored_local(instruction) != NONE;
}

// The instruction after `from`, NOPs aside, if it is movable and all are on `line` (unless that is NO_LINE); or NULL.
static Instruction *next_movable(const Block *block, Instruction *from, int line) {
    for (Instruction *next = from + 1; next <= block_last(block); next++) {
        if (line >= 0 && next->span.line != line) return NULL;
        if (next->opcode != BC_NOP) return is_movable(next) ? next : NULL;
    }
    return NULL;
}

// Whether exchanging `first` and `last` leaves every local with the same final value.
static bool can_exchange(const Instruction *first, const Instruction *last) {
    for (const Instruction *between = first; between <= last; between++) {
        int local = stored_local(between);
        if (local == NONE) continue;
        if (between != first && local == stored_local(first)) return false;
        if (between != last && local == stored_local(last)) return false;
    }
    return true;
}

static bool replace_by_reordering(const Block *block, Instruction *swap) {
    Instruction *first = next_movable(block, swap, NO_LINE), *last = first;
    for (int i = 1; last && i < swap->argument; i++) last = next_movable(block, last, first->span.line);
    if (!last || !can_exchange(first, last)) return false;
    make_nop(swap);
    Instruction moved = *first;
    *first = *last;
    *last = moved;
    return true;
}

int block_optimize_swaps(Graph *graph, Block *block, int index) {
    int end = index, swap_count = 0, depth = 0;
    for (; end < block->count && (block->code[end].opcode == BC_SWAP || block->code[end].opcode == BC_NOP); end++) {
        if (block->code[end].opcode != BC_SWAP) continue;
        swap_count++;
        depth = MAX(depth, block->code[end].argument);
    }
    if (swap_count > 1) {
        minimize(graph, &block->code[index], end - index, depth);
        index = end - 1;
    }
    for (int i = index; i >= 0; i--) {
        Instruction *instruction = &block->code[i];
        bool goes_on = instruction->opcode == BC_SWAP ? replace_by_reordering(block, instruction)
                                                      : instruction->opcode == BC_NOP || is_movable(instruction);
        if (!goes_on) break;
    }
    return index;
}
