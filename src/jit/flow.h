// The control flow of register code, as the JIT sees it. It leaves out exceptions until they have proved common in the
// routine, and it takes the copy of a FOR_ITER at the end of a loop for a jump back to the original. Handlers come
// last, so a jump from one back to the main path makes a loop.
#pragma once
#include "base/arena.h"
#include "vm/routine.h"

static inline bool is_loop_edge(const Instruction *ip) {
    return ip->operation == DO_LOOP || instruction_family(ip) == DO_FOR_ITER;
}
static inline bool is_suspension(const Instruction *ip) {
    return ip->operation == DO_YIELD || ip->operation == DO_START_GENERATOR;
}
static inline bool is_loop_copy(const Instruction *ip) {
    return instruction_family(ip) == DO_FOR_ITER && ip->number <= 0;
}

// Where a loop's edge leads.
static inline Instruction *loop_header_of(const Instruction *edge) {
    Instruction *target = instruction_at(edge, edge->number);
    return edge->operation == DO_LOOP ? target : instruction_after(target, -WORDS_FOR_ITER);
}

// Where an instruction may go besides the next one; or NULL.
Instruction *jump_target_of(const Instruction *ip);

// The arrays have an element for each site.
typedef struct {
    bool *is_reached;
    uint16_t *loop_ends;  // Of a loop's header: the number of the first site after the loop. Loops are nested.
    bool has_handlers;
} Flow;

// Only what can be reached from `entry` counts. False if memory ran out.
bool find_flow(Flow *flow, const Routine *routine, const Site *entry, Arena *arena);
