// Turning a whole routine into a graph.
#pragma once
#include "jit/builder.h"

// The blocks that are called and not jumped to.
enum { CALL_ENTRY, BODY_ENTRY, RESUMPTION_ENTRY, ENTRY_KIND_COUNT };

// Builds `b->graph`, given `routine`, `lessons` and `boxes_at_once`. It also gets an entry that suits `frame` as it
// stands at `ip`. False if the routine is too large, or memory ran out.
bool build_graph(Builder *b, const Frame *frame, const Instruction *ip);
void builder_free(Builder *b);

static inline bool is_loop_edge(const Instruction *ip) {
    return ip->operation == DO_LOOP || instruction_family(ip) == DO_FOR_ITER;
}
static inline bool is_suspension(const Instruction *ip) {
    return ip->operation == DO_YIELD || ip->operation == DO_START_GENERATOR;
}
