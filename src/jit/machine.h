// All that the rest of the JIT knows of the processor. x64/ is the one implementation.
#pragma once
#include "jit/graph/graph.h"

// Where an exit finds a value: that word of what the machine code saved as it left; or if negative, among the
// constants, counting from -1.
typedef int32_t Location;

// Where a node's code starts; or with NO_REF, code that belongs to no node.
typedef struct {
    uint32_t offset;
    Ref node;
} Landmark;

typedef struct {
    void *code;  // From code_memory_allocate.
    size_t size;
    RoutineEntry *entries[ENTRY_KIND_COUNT];  // NULL where the graph has none.
    // Two of those again, after checks that pass whatever they cannot take to the routine's slow entries.
    RoutineEntry *checked_entry, *checked_resumption;
    ExitTable exits;  // Those that are needed, with Locations.
    VECTOR(uint64_t) constants;
    VECTOR(Landmark) landmarks;  // Only if the graph is reported. Of two at one offset, the later holds.
} MachineCode;

// Whether this processor can run what is generated.
bool machine_is_supported(void);
// Fills in `code`, taking over some of the graph's exit table. Exits call jit_take_exit with `owner`. False if memory
// ran out.
bool machine_generate(Graph *graph, void *owner, MachineCode *code);
void machine_code_free(MachineCode *code);

// What generated code calls back (deoptimize.c). The second is for a release: it destroys the object, and comes to
// VALUE_EMPTY if the code can go on after all.
typedef Outcome ExitFunction(void *owner, size_t exit, const uint64_t *saved, Frame *frame, Object *dying);
ExitFunction jit_take_exit, jit_destroy;
// Interprets the rest of the running frame, which a RoutineEntry left unfinished at `ip`.
Value jit_finish_callee(Instruction *ip);
