// What the files that turn nodes into x86-64 share.
//
//     C stack:   [ spill slots | preserved registers, if any | RBX | return address ]
#pragma once
#include "jit/machine.h"
#include "jit/x64/allocator.h"

enum { WORD = sizeof(Value), FLOAT_OPERANDS = sizeof(int32_t) };

typedef struct {
    Allocator allocator;
    MachineCode *code;
    // Labels; blocks have the first, by their own numbers.
    int taking_exit;
    int destroying[2];  // Without and with the float registers saved. Zero until it is needed.
    int checked_entries[ENTRY_KIND_COUNT];
    // The last exit that was emitted, which the next guard may be able to share.
    int32_t last_exit;
    int last_exit_label;
    VECTOR(Spot) stack_adjustments;
} Emission;

static inline Assembler *assembler_of(Emission *g) { return &g->allocator.assembler; }
static inline const Node *node_in(const Emission *g, Ref ref) { return node_at(g->allocator.graph, ref); }
static inline int use(Emission *g, Ref ref, int scratch) { return use_register(&g->allocator, ref, scratch); }
static inline int define(Emission *g, Ref reusable) { return define_register(&g->allocator, reusable); }

static inline bool is_immediate(const Emission *g, Ref ref) {
    return node_is_constant(node_in(g, ref)) && fits_int32(node_in(g, ref)->constant);
}
static inline int32_t immediate_of(const Emission *g, Ref ref) { return (int32_t)node_in(g, ref)->constant; }

static inline void emit_between(Emission *g, Opcode opcode, int target, int source) {
    emit_instruction(assembler_of(g), opcode, is_float_register(target) ? FLOAT_OPERANDS : WORD, target,
                     in_register(source));
}

// `scratch` is used only if the address is a high one.
static inline Place place_of_global(Assembler *a, const void *address, int scratch) {
    if (fits_int32((intptr_t)address)) return in_memory(NO_REGISTER, (intptr_t)address);
    emit_load_constant(a, scratch, (intptr_t)address);
    return in_memory(scratch, 0);
}

// Entries, exits, counts and calls (linkage.c)

void emit_prologue(Emission *g);
// The checks that fall into the entry for a call or a resumption.
void emit_entry_checks(Emission *g, EntryKind kind);
// The values that the exit needs must stay where they now are until this jump.
void jump_to_exit(Emission *g, ConditionCode code, const Node *node);
void emit_count(Emission *g, const Node *node);
void emit_function_call(Emission *g, const Node *node);
void emit_leaving(Emission *g, const Node *node);
// What all the exits share. It comes last.
void emit_exit_paths(Emission *g, void *owner);

// Everything else that has no bearing on control (operations.c)

void emit_operation(Emission *g, const Node *node);
// Whether the comparison can read the load's memory for itself.
bool can_join(const Emission *g, Ref load, const Node *comparison);
// Sets the flags, and gives the code under which the node's condition holds. `load` is one that is joined, or NO_REF.
ConditionCode emit_condition(Emission *g, const Node *node, Ref load);
