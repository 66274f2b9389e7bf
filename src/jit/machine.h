// All that the rest of the JIT knows of the processor. x64/ is the one implementation.
#pragma once
#include "jit/walk.h"

// Where an exit finds a value: a constant, or a word of what the machine code saved as it left.
typedef struct {
    bool is_constant, is_float;
    uint64_t where;  // The constant, or the word's index.
} Location;

typedef struct {
    void *code;  // From code_memory_install.
    size_t size;
    RoutineEntry *entries[ENTRY_KIND_COUNT];  // NULL where the graph has none.
    // Runs the frame from a block, whose address is the second argument.
    Outcome (*enter_at)(Frame *frame, const void *block);
} MachineCode;

typedef struct {
    const void **block_addresses;  // For each block.
    Location *debt_locations;      // For each of the graph's debts,
    Location *exit_operands;       // and for each of its exits.
} MachineMaps;

// Whether this processor can run what is generated.
bool machine_is_supported(void);
// Fills in `code` and the `maps`, which the caller provides. Exits call jit_take_exit with `owner`. False if memory
// ran out.
bool machine_generate(const Graph *graph, void *owner, MachineCode *code, MachineMaps maps);

// What generated code calls back.
Outcome jit_take_exit(void *owner, size_t exit, Frame *frame, const uint64_t *saved);
// Interprets the rest of the running frame, which a RoutineEntry left unfinished at `ip`.
Value jit_finish_callee(Instruction *ip);
