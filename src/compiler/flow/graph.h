// The flow graph: a code object's instructions, in blocks that are entered only at the top and left only at the bottom.
//
// The passes, and their order, are what make 3.12's bytecode what it is, down to each NOP that is kept so that a line
// is traced. Tools read that bytecode, and speed comes from the later translation, so nothing here tries to do better.
#pragma once
#include "compiler/roster.h"
#include "object/opcode.h"

// Instructions that exist only in the graph. They take numbers that 3.12's bytecode never uses.
enum {
    // Each makes its target the handler for what follows, until the matching PSEUDO_END_TRY.
    PSEUDO_TRY = 200,
    PSEUDO_TRY_CLEANUP,  // The handler is also given the offset of the instruction that raised.
    PSEUDO_TRY_WITH,     // Likewise, and the result of __enter__ is not left on the stack for it.
    PSEUDO_END_TRY,
    PSEUDO_RESTORE_FAST,  // A STORE_FAST that may store nothing, leaving the variable unbound.
    // A jump in either direction, until the blocks have their final order.
    PSEUDO_JUMP = BC_JUMP_FORWARD,
};

// The span of an instruction that belongs to no line; it may inherit one from what runs before it.
#define NOWHERE ((SourceSpan){-1, -1, -1, -1})

typedef struct Block Block;

typedef struct Instruction {
    int opcode, argument;
    SourceSpan span;
    Block *target;   // Of a jump or a PSEUDO_TRY.
    Block *handler;  // Where an exception raised here goes, or NULL.
} Instruction;

struct Block {
    Instruction *code;
    int count;
    int start;    // During generation, where its instructions start; during assembly, its offset in units.
    Block *next;  // In the order of the code.
    Block *next_pending;
    Block *enclosing_handler;  // The handler that is active when the block starts.
    uint64_t maybe_unbound;    // Which of the first 64 locals may have no value when it starts.
    int predecessors;
    int stack_depth;    // When it starts.
    int handler_depth;  // For a handler: how many handlers are active where it is, itself included.
    bool is_labelled, is_pending, is_visited;
    bool is_cold;  // Reached only by way of an exception.
    bool is_handler, wants_offset;
};

typedef struct {
    Job *job;
    Block *entry;
    Roster constants;  // Pooled.
    int first_line;
} Graph;

#define EACH_BLOCK(block, graph) for (Block *block = (graph)->entry; block; block = block->next)
#define EACH_INSTRUCTION(instruction, block) \
    for (Instruction *instruction = (block)->code; instruction < (block)->code + (block)->count; instruction++)

ALWAYS_INLINE bool is_jump(int opcode) { return bytecode_info[opcode].jump != GOES_NEXT; }
ALWAYS_INLINE bool is_try(int opcode) { return opcode >= PSEUDO_TRY && opcode <= PSEUDO_TRY_WITH; }
ALWAYS_INLINE bool always_jumps(int opcode) { return is_jump(opcode) && bytecode_ends_flow(opcode); }
// Whether it returns or raises.
ALWAYS_INLINE bool is_exit(int opcode) { return !is_jump(opcode) && bytecode_ends_flow(opcode); }
ALWAYS_INLINE bool has_line(const Instruction *instruction) { return instruction->span.line >= 0; }

ALWAYS_INLINE void make_nop(Instruction *instruction) {
    instruction->opcode = BC_NOP;
    instruction->argument = 0;
    instruction->target = NULL;
}

// The block must not be empty.
ALWAYS_INLINE Instruction *block_last(const Block *block) { return &block->code[block->count - 1]; }
ALWAYS_INLINE bool block_falls_through(const Block *block) {
    return block->count == 0 || !bytecode_ends_flow(block_last(block)->opcode);
}
// Where the block jumps to, or NULL.
ALWAYS_INLINE Block *block_jump_target(const Block *block) {
    return block->count > 0 && is_jump(block_last(block)->opcode) ? block_last(block)->target : NULL;
}

// A work list is a stack of blocks, none of which is on it twice. NULL is an empty one.
ALWAYS_INLINE void work_push(Block **list, Block *block) {
    if (block->is_pending) return;
    block->is_pending = true;
    block->next_pending = *list;
    *list = block;
}

ALWAYS_INLINE Block *work_pop(Block **list) {
    Block *block = *list;
    *list = block->next_pending;
    block->is_pending = false;
    return block;
}

// graph.c

// A new block, with a copy of `count` instructions, that comes next after `previous` unless that is NULL.
Block *block_insert(Graph *graph, Block *previous, const Instruction *code, int count);
void graph_drop_empty_blocks(Graph *graph);
// Gives each instruction its handler.
void graph_assign_handlers(Graph *graph);
// Counts each block's predecessors, and empties those that cannot be reached.
void graph_drop_unreachable_code(Graph *graph);
// Moves the code that only an exception leads to out of the way, to the end.
void graph_sink_cold_blocks(Graph *graph);
// Turns each jump to the very next block into a NOP.
void graph_drop_idle_jumps(Graph *graph);
// Sets each block's stack_depth, and returns the greatest depth anywhere.
int graph_measure_stack(Graph *graph, int initial_depth);

// peephole.c

void graph_optimize(Graph *graph);

// swaps.c

// Shortens the run of SWAPs at `index`, or drops them by reordering what follows. Returns the index of the run's end.
int block_optimize_swaps(Graph *graph, Block *block, int index);

// lines.c

// Drops the NOPs that are not needed for their line to be traced.
void block_drop_nops(Block *block);
// Gives a line to the instructions that have none, where what runs before them is known.
void graph_propagate_lines(Graph *graph);

// unbound.c

// Makes a LOAD_FAST_CHECK of each LOAD_FAST whose variable may be unbound.
void graph_check_unbound_locals(Graph *graph, int parameter_count, int local_count);

// assemble.c

// Makes the code object, given the `parts` that do not depend on the instructions.
Value graph_assemble(Graph *graph, CodeParts *parts);
