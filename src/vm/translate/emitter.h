// The translator's state: the register code so far, and a model of the bytecode's stack.
//
// Loading a variable or a constant emits nothing: the slot only remembers what it stands for, and the
// instruction that pops it reads the original. A slot is settled, that is filled and owned, when that no
// longer works: at a jump or a label, under an exception handler, and before its variable is reassigned.
//
// So each instruction of the bytecode leads to two at most: its own, and one that fills the slot that it has pushed.
// Room is made for that many beforehand, and nothing that emits can fail.
#pragma once
#include "vm/bytecode.h"
#include "vm/translate.h"

typedef struct {
    uint32_t position;
    int target;  // A unit.
    bool is_exit;
} Fixup;

// What the bytecode that follows may still change about the result of the last instruction.
enum { RESULT_MAY_MOVE = 1 << 0, RESULT_MAY_BE_DISCARDED = 1 << 1 };

enum { MOST_EMITTED_EACH = 2 };

typedef struct {
    Code *code;
    bool fuses;
    int tracked_depth;  // TRACKED_SLOTS if it fuses, and otherwise zero.
    UnitFacts *units;
    char *instructions;
    uint32_t position;  // How many bytes of them there are.
    Site *sites, *sites_end;
    Fixup *fixups, *fixups_end;
    Landing *landings, *landings_end;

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

    bool is_malformed;
} Emitter;

typedef struct {
    uint16_t source;
    bool is_owned;
} Operand;

static inline uint16_t slot_register(const Emitter *e, int slot) { return (uint16_t)(e->code->variable_count + slot); }
// The register of the slot that the next push will take.
static inline uint16_t next_register(const Emitter *e) { return slot_register(e, e->depth); }

void stack_push_slowly(Emitter *e, Slot slot);
void stack_settle_slowly(Emitter *e, int from, int to);
// Settles the slots that stand for `source`, which is about to change.
void stack_settle_readers(Emitter *e, uint16_t source);

// POP_TOP, STORE_FAST and SWAP, which often need only change where the last instruction puts its result.
void stack_discard(Emitter *e);
void stack_store(Emitter *e, uint16_t variable);
void stack_swap(Emitter *e, int distance);

// Starts afresh at the current instruction, a label, with every slot owned.
void emitter_begin_label(Emitter *e, bool is_fallen_into);
// Records the state before the current instruction, if this is the place that was asked for.
void emitter_note_boundary(Emitter *e);

// The steps that nearly every rule takes

ALWAYS_INLINE void emitter_offer_boundary(Emitter *e) {
    if (UNLIKELY(e->boundary)) emitter_note_boundary(e);
}

// Appends a zeroed instruction, whose site is the stack as it is now.
ALWAYS_INLINE Instruction *emit_bare(Emitter *e, Operation operation) {
    uint32_t position = e->position;
    Instruction *instruction = instruction_at(e->instructions, position);
    assert((char *)(instruction + 1) <= (char *)e->sites && (char *)(e->sites_end + 1) <= (char *)e->fixups);
    *e->sites_end++ = (Site){position, (uint32_t)e->current.unit, (uint16_t)e->depth, (uint16_t)~e->unsettled};
    e->last_freedom = 0;
    e->last_position = position;
    e->position = position + operation_facts[operation].words * sizeof(Value);
    *instruction = (Instruction){.operation = operation};
    return instruction;
}

// Has the last instruction jump to `unit`, by its `exit` or else by its `number`.
ALWAYS_INLINE void emit_target(Emitter *e, int unit, bool is_exit) {
    *e->fixups_end++ = (Fixup){e->last_position, unit, is_exit};
}

// emit_bare, with the `count` operands in `b`, `c` and `d`.
ALWAYS_INLINE Instruction *emit_reading(Emitter *e, Operation operation, const Operand *operands, int count) {
    Instruction *instruction = emit_bare(e, operation);
    uint16_t *fields[] = {&instruction->b, &instruction->c, &instruction->d};
    for (int i = 0; i < count; i++) {
        *fields[i] = operands[i].source;
        if (operands[i].is_owned) instruction->flags |= OWNS_FIRST << i;
    }
    return instruction;
}

ALWAYS_INLINE bool is_settled(const Emitter *e, int slot) {
    return (unsigned)slot >= TRACKED_SLOTS || !(e->unsettled >> slot & 1);
}

ALWAYS_INLINE Slot slot_at(const Emitter *e, int slot) {
    return is_settled(e, slot) ? (Slot){.kind = SLOT_OWNED} : e->slots[slot];
}

// The slot `distance` below the top, which is at distance one.
ALWAYS_INLINE Slot stack_peek(const Emitter *e, int distance) { return slot_at(e, e->depth - distance); }

// Pushes a slot that is not owned.
ALWAYS_INLINE void stack_push(Emitter *e, Slot slot) {
    int depth = e->depth;
    if (UNLIKELY(depth >= e->tracked_depth)) {
        stack_push_slowly(e, slot);
        return;
    }
    e->slots[depth] = slot;
    e->unsettled |= 1U << depth;
    e->depth = depth + 1;
}

ALWAYS_INLINE void stack_push_owned(Emitter *e, int count) { e->depth += count; }

// Pushes the result of `instruction`, the last one, and points its `a` at the slot.
ALWAYS_INLINE void stack_push_result(Emitter *e, Instruction *instruction, unsigned freedom) {
    instruction->a = next_register(e);
    instruction->flags |= RESULT_IS_TEMPORARY;
    stack_push_owned(e, 1);
    if (e->fuses) e->last_freedom = freedom;
}

ALWAYS_INLINE void stack_drop(Emitter *e, int count) {
    int depth = e->depth - count;
    if (UNLIKELY(depth < 0)) {
        e->is_malformed = true;
        depth = 0;
    }
    e->depth = depth;
    if (LIKELY(depth < TRACKED_SLOTS)) e->unsettled &= (1U << depth) - 1;
}

// Pops `count` operands, deepest first. A constant is first put in its slot's register.
ALWAYS_INLINE void stack_pop_operands(Emitter *e, Operand *operands, int count) {
    for (int i = 0; i < count; i++) {
        int index = e->depth - count + i;
        Slot slot = slot_at(e, index);
        operands[i].source = slot.kind == SLOT_PENDING ? slot.source : slot_register(e, index);
        operands[i].is_owned = slot.kind == SLOT_OWNED;
        if (slot.kind != SLOT_CONSTANT) continue;
        Instruction *lend = emit_bare(e, DO_LEND_CONSTANT);
        lend->a = operands[i].source;
        lend->constant = slot.constant;
    }
    stack_drop(e, count);
}

ALWAYS_INLINE Operand stack_pop_operand(Emitter *e) {
    Operand operand;
    stack_pop_operands(e, &operand, 1);
    return operand;
}

ALWAYS_INLINE void stack_settle(Emitter *e, int from, int to) {
    if (e->unsettled && from < to) stack_settle_slowly(e, from, to);
}

ALWAYS_INLINE void stack_settle_top(Emitter *e, int count) { stack_settle(e, e->depth - count, e->depth); }
