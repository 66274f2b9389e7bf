// The translator's state: the register code so far, and a model of the bytecode's stack.
//
// Loading a variable or a constant emits nothing: the slot only remembers what it stands for, and the
// instruction that pops it reads the original. A slot is settled, that is filled and owned, when that no
// longer works: at a jump or a label, under an exception handler, and before its variable is reassigned.
#pragma once
#include "base/vector.h"
#include "vm/bytecode.h"
#include "vm/translate.h"

typedef struct {
    uint32_t position;
    int target;  // A unit.
    bool is_exit;
} Fixup;

// What the bytecode that follows may still change about the result of the last instruction.
enum { RESULT_MAY_MOVE = 1 << 0, RESULT_MAY_BE_DISCARDED = 1 << 1 };

typedef struct {
    Code *code;
    bool fuses;
    UnitFacts *units;
    VECTOR(uint64_t) words;
    VECTOR(Site) sites;
    VECTOR(Fixup) fixups;
    VECTOR(Landing) landings;

    Decoded current;
    int depth;
    Slot slots[TRACKED_SLOTS];
    unsigned unsettled;   // A bit for each slot that is not owned.
    Value keyword_names;  // From a KW_NAMES, for the CALL after it.

    uint32_t last_position;
    unsigned last_freedom;
    int unpacked_targets;  // How many results of the last instruction, an UNPACK, have been moved.

    Boundary *boundary;  // Wanted at `boundary_position`; or NULL.
    uint32_t boundary_position;

    Instruction scratch;  // Written in place of the code once memory has run out.
    bool lacks_memory, is_malformed;
} Emitter;

typedef struct {
    uint16_t source;
    bool is_owned;
} Operand;

static inline uint32_t emitter_position(const Emitter *e) { return (uint32_t)(e->words.count * sizeof(uint64_t)); }
static inline uint16_t slot_register(const Emitter *e, int slot) { return (uint16_t)(e->code->variable_count + slot); }
// The register of the slot that the next push will take.
static inline uint16_t next_register(const Emitter *e) { return slot_register(e, e->depth); }

// Appends a zeroed instruction, whose site is the stack as it is now. The pointer lasts until the next one.
Instruction *emit_bare(Emitter *e, Operation operation);
// The same, with the `count` operands in `b`, `c` and `d`.
Instruction *emit_reading(Emitter *e, Operation operation, const Operand *operands, int count);
// Has the last instruction jump to `unit`, by its `exit` or else by its `number`.
void emit_target(Emitter *e, int unit, bool is_exit);

// The slot `distance` below the top, which is at distance one.
Slot stack_peek(const Emitter *e, int distance);
void stack_push(Emitter *e, Slot slot);
void stack_push_owned(Emitter *e, int count);
// Pushes the result of `instruction`, the last one, and points its `a` at the slot.
void stack_push_result(Emitter *e, Instruction *instruction, unsigned freedom);
void stack_drop(Emitter *e, int count);
// Pops `count` operands, deepest first. A constant is first put in its slot's register.
void stack_pop_operands(Emitter *e, Operand *operands, int count);
Operand stack_pop_operand(Emitter *e);
void stack_settle(Emitter *e, int from, int to);
void stack_settle_top(Emitter *e, int count);
// Settles the slots that stand for `source`, which is about to change.
void stack_settle_readers(Emitter *e, uint16_t source);
// Starts afresh at a label, with every slot owned.
void stack_reset(Emitter *e, int depth);

// POP_TOP, STORE_FAST and SWAP, which often need only change where the last instruction puts its result.
void stack_discard(Emitter *e);
void stack_store(Emitter *e, uint16_t variable);
void stack_swap(Emitter *e, int distance);

// Records the state before the current instruction, if this is the place that was asked for.
void emitter_offer_boundary(Emitter *e);
