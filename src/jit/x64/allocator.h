// Register allocation: one linear scan, made as the code is emitted. A live value is in a register, in its spill slot,
// or in both. When registers run short, the value whose next use is furthest off gives up its own. The first jump to a
// block decides where values are at its start, and every other jump moves them there.
//
// RBX holds the frame. RAX, RDX, XMM14 and XMM15 are scratch within a node. The registers that C preserves cost a
// push and a pop each, so only code with a tight loop has them.
#pragma once
#include "jit/graph/liveness.h"
#include "jit/x64/assembler.h"

enum { FRAME_REGISTER = RBX, PRESERVED_COUNT = 5 };
extern const int8_t preserved_registers[PRESERVED_COUNT];

// A register; or from REGISTER_COUNT up, a spill slot.
typedef int32_t Home;

typedef struct {
    int8_t reg;
    int32_t spill_slot;  // Or -1.
    int32_t next_use;    // An index into its Lifetime's uses.
} Allocation;

// A bit for each register.
typedef uint32_t RegisterSet;
enum { PRESERVED_SET = 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15, INTEGER_SET = (1 << XMM0) - 1 };

// Loops over the registers that are in the set at the start.
#define EACH_REGISTER(reg, set)                                \
    for (RegisterSet rest_ = (set); rest_; rest_ &= rest_ - 1) \
        for (int reg = __builtin_ctz(rest_); reg != NO_REGISTER; reg = NO_REGISTER)

typedef struct {
    Ref occupants[REGISTER_COUNT];
    RegisterSet occupied;
    RegisterSet spilled;  // Those whose values are in their spill slots too.
} Registers;

// A new occupant is not yet in its spill slot.
static inline void registers_give(Registers *registers, int reg, Ref ref) {
    registers->occupants[reg] = ref;
    registers->occupied |= 1U << reg;
    registers->spilled &= ~(1U << reg);
}

static inline void registers_clear(Registers *registers, int reg) {
    registers->occupants[reg] = NO_REF;
    registers->occupied &= ~(1U << reg);
}

typedef struct {
    Assembler assembler;
    const Graph *graph;
    Arena arena;
    Liveness liveness;
    Allocation *values;
    Registers now;
    Registers **at_blocks;  // NULL until something jumps there.
    Ref current;
    int32_t position;
    const int32_t *next_call;
    RegisterSet locked;  // Those that the current node has been given.
    bool has_used_floats;
    VECTOR(Ref) spill_slots;
} Allocator;

// False if memory ran out.
bool allocator_start(Allocator *r, const Graph *graph);
void allocator_free(Allocator *r);
static inline const Lifetime *lifetime_of(const Allocator *r, Ref ref) { return &r->liveness.values[ref]; }

void allocator_begin_block(Allocator *r, int32_t block);
void allocator_begin_node(Allocator *r, Ref ref);
// Frees what the current node was the last to use.
void allocator_finish_node(Allocator *r);

// Where a value that is not a constant is now.
Home home_of(const Allocator *r, Ref ref);
// A register that holds `ref` until the node is finished. A constant is put in `scratch`.
int use_register(Allocator *r, Ref ref, int scratch);
// A register for the current node's result, which is not that of any input: unless `reusable` is used for the last
// time, and then it may be that one's.
int define_register(Allocator *r, Ref reusable);
// Whether the value is in a register that it has no more need of after the current node.
bool is_last_use(const Allocator *r, Ref ref);

// Puts the current node's arguments where C expects them, its function in R11 if that is not a constant, and
// whatever must outlive the call out of harm's way.
void prepare_arguments(Allocator *r);
// Around a call on a slow path: saves and restores the registers that hold values.
void save_registers(Allocator *r);
void restore_registers(Allocator *r);

// For edges.c and moves.c.
static inline bool is_preserved(int reg) { return (RegisterSet)PRESERVED_SET >> reg & 1; }
// A register for `ref` that is free in `registers`, or NO_REGISTER.
int find_free_register(const Allocator *r, const Registers *registers, Ref ref);
Home spill_home(Allocator *r, Ref ref);
void spill_register(Allocator *r, int reg);

// edges.c

// Before a BRANCH to a block that nothing else leads to.
void allocator_branch(Allocator *r, int32_t target);
// Emits the moves that must come before the current block's JUMP.
void allocator_jump(Allocator *r, int32_t from, int32_t target);

// moves.c

typedef struct {
    Home to, from;
    Ref value;
} Transfer;

void emit_copy(Assembler *a, Home to, Home from);
void emit_known_value(Assembler *a, Home to, const Node *constant);
// Moves each `value` to its home `to`, all as if at once.
void emit_transfers(Allocator *r, Transfer *transfers, size_t count);
