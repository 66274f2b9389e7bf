// Register allocation: one linear scan, made as the code is emitted. A value lives within its block, so no moves are
// needed at edges. When registers run short, the value whose last use is furthest off is spilled to the C stack.
//
// RBX holds the frame. RAX, RDX, XMM14 and XMM15 are scratch within a node. Values get only registers that C does not
// preserve, so compiled code is an ordinary C function that saves nothing but RBX.
#pragma once
#include "jit/graph.h"
#include "jit/x64/assembler.h"

enum { FRAME_REGISTER = RBX };

typedef struct {
    Ref last_use;  // NO_REF if nothing needs it.
    int8_t reg;
    int16_t spill_slot;  // Or -1.
} Allocation;

typedef struct {
    Assembler assembler;
    const Graph *graph;
    Allocation *values;
    Ref current;
    Ref occupants[REGISTER_COUNT];
    uint32_t locked;       // A bit for each register that the current node has been given.
    int highest_register;  // That any value has been given.
    VECTOR(Ref) spill_slots;
} Allocator;

// Finds each value's last use. False if memory ran out.
bool allocator_start(Allocator *r, const Graph *graph);
void allocator_free(Allocator *r);
// Whether the node has an effect, or a result that is needed.
bool is_needed(const Allocator *r, Ref ref);
// Frees what the current node was the last to use.
void allocator_finish_node(Allocator *r);

// A register that holds `ref` until the node is finished. A constant is put in `scratch`.
int use_register(Allocator *r, Ref ref, int scratch);
// A register for the current node's result, which is not that of any input: unless `reusable` is used for the last
// time, and then it may be that one's.
int define_register(Allocator *r, Ref reusable);
// Says that the current node's result is in `reg` already.
void define_in(Allocator *r, int reg);

// Puts the current node's arguments where C expects them, its function in RAX if that is not a constant, and
// whatever must outlive the call on the stack.
void prepare_arguments(Allocator *r);
// Around a call on a slow path: saves and restores the registers that hold values.
void save_registers(Allocator *r);
void restore_registers(Allocator *r);
