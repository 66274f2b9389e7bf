// Which nodes of a finished graph are needed, and where each value is used. A position is a count of needed nodes in
// the order of the blocks, so a value is live from its own position to its `end`.
#pragma once
#include "base/arena.h"
#include "jit/graph/graph.h"

typedef struct {
    bool is_needed;
    bool has_other_uses;  // Than those below.
    int32_t position;
    int32_t end;  // Its last use; or the end of a loop that uses it and comes after it.
    // The uses that want it in a register, in order. An exit or a phi can take it from anywhere.
    int32_t use_count;
    int32_t *uses;
} Lifetime;

typedef struct {
    Lifetime *values;                    // For each node.
    int32_t *block_starts, *block_ends;  // For each block. A loop's header ends where the loop does.
    int32_t *calls;                      // The positions of the calls that are not aside, and then INT32_MAX.
} Liveness;

// False if memory ran out.
bool liveness_find(Liveness *liveness, const Graph *graph, Arena *arena);
