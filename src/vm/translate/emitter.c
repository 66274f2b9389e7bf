#include "vm/translate/emitter.h"

// The stack

static void set_slot(Emitter *e, int index, Slot slot) {
    if (index >= TRACKED_SLOTS) return;
    e->slots[index] = slot;
    e->unsettled = (e->unsettled & ~(1U << index)) | (unsigned)(slot.kind != SLOT_OWNED) << index;
}

// Gives `target` a reference of its own to what `slot` stands for.
ALWAYS_INLINE void emit_copy(Emitter *e, uint16_t target, Slot slot) {
    Instruction *copy = emit_bare(e, slot.kind == SLOT_CONSTANT ? DO_COPY_CONSTANT : DO_COPY);
    copy->a = target;
    copy->b = slot.source;
    copy->constant = slot.constant;
    if (target >= e->code->variable_count) copy->flags = RESULT_IS_TEMPORARY;
}

static void emit_move(Emitter *e, uint16_t target, uint16_t source) {
    Instruction *move = emit_bare(e, DO_MOVE);
    move->a = target;
    move->b = source;
    if (target >= e->code->variable_count) move->flags = RESULT_IS_TEMPORARY;
}

void stack_push_slowly(Emitter *e, Slot slot) {
    emit_copy(e, next_register(e), slot);
    stack_push_owned(e, 1);
}

void stack_settle_slowly(Emitter *e, int from, int to) {
    unsigned range = (1U << MAX(MIN(to, TRACKED_SLOTS), 0)) - 1;
    range &= ~0U << MAX(MIN(from, TRACKED_SLOTS), 0);
    while (e->unsettled & range) {
        int slot = __builtin_ctz(e->unsettled & range);
        emit_copy(e, slot_register(e, slot), e->slots[slot]);
        e->unsettled &= ~(1U << slot);
    }
}

void stack_settle_readers(Emitter *e, uint16_t source) {
    for (unsigned rest = e->unsettled; rest; rest &= rest - 1) {
        int index = __builtin_ctz(rest);
        if (e->slots[index].kind == SLOT_PENDING && e->slots[index].source == source) stack_settle(e, index, index + 1);
    }
}

void emitter_begin_label(Emitter *e, bool is_fallen_into) {
    UnitFacts *facts = &e->units[e->current.start];
    if (is_fallen_into) {
        emitter_offer_boundary(e);
        stack_settle(e, 0, e->depth);
    }
    e->depth = facts->depth;
    e->unsettled = 0;
    e->last_freedom = 0;
    facts->position = e->position;
}

// Redirecting the last result

static bool is_unpack(const Instruction *instruction) {
    return instruction->operation >= DO_UNPACK_2 && instruction->operation <= DO_UNPACK_4;
}

// The last instruction, if the top of the stack is its result and it allows `freedom`; or else NULL.
ALWAYS_INLINE Instruction *producer_of_top(Emitter *e, unsigned freedom) {
    if (!(e->last_freedom & freedom) || stack_peek(e, 1).kind != SLOT_OWNED) return NULL;
    Instruction *last = instruction_at(e->instructions, e->last_position);
    uint16_t target = is_unpack(last) ? last->operands[e->unpacked_targets] : last->a;
    return target == next_register(e) - 1 ? last : NULL;
}

// The last instruction has taken over the current one's work, so the boundary after it lies further on.
static void absorb_current(Emitter *e) {
    e->last_freedom = 0;
    if (e->boundary && e->position == e->boundary_position) e->boundary->exists = false;
}

void stack_discard(Emitter *e) {
    Instruction *producer = producer_of_top(e, RESULT_MAY_BE_DISCARDED);
    bool is_owned = stack_peek(e, 1).kind == SLOT_OWNED;
    stack_drop(e, 1);
    if (producer) {
        producer->flags |= RESULT_IS_DISCARDED;
        absorb_current(e);
    } else if (is_owned) {
        emit_bare(e, DO_RELEASE)->b = next_register(e);
    }
}

// An UNPACK has a bit in `d` for each target that is still a temporary.
static void redirect_unpacked(Emitter *e, Instruction *unpack, uint16_t variable) {
    unpack->operands[e->unpacked_targets] = variable;
    unpack->d &= ~(1U << e->unpacked_targets);
    if (++e->unpacked_targets < unpack->c) e->last_freedom = RESULT_MAY_MOVE;
}

void stack_store(Emitter *e, uint16_t variable) {
    stack_settle_readers(e, variable);
    Instruction *producer = producer_of_top(e, RESULT_MAY_MOVE);
    Slot slot = stack_peek(e, 1);
    stack_drop(e, 1);
    if (producer) {
        absorb_current(e);
        if (is_unpack(producer)) {
            redirect_unpacked(e, producer, variable);
        } else {
            producer->a = variable;
            producer->flags &= ~RESULT_IS_TEMPORARY;
        }
    } else if (slot.kind == SLOT_OWNED) {
        emit_move(e, variable, next_register(e));
    } else {
        emit_copy(e, variable, slot);
    }
}

// A slot that stands for a deeper one would outlive it if the two changed places.
static void settle_readers_of_slots(Emitter *e, int from) {
    for (int index = from; index < TRACKED_SLOTS && e->unsettled >> index; index++) {
        Slot slot = slot_at(e, index);
        if (slot.kind == SLOT_PENDING && slot.source >= e->code->variable_count) stack_settle(e, index, index + 1);
    }
}

void stack_swap(Emitter *e, int distance) {
    int top = e->depth - 1, other = e->depth - distance;
    if (other < 0 || other >= top) return;
    settle_readers_of_slots(e, other);
    if (top >= TRACKED_SLOTS) stack_settle(e, other, other + 1);
    Slot upper = slot_at(e, top), lower = slot_at(e, other);
    Instruction *producer = producer_of_top(e, RESULT_MAY_MOVE);

    if (upper.kind == SLOT_OWNED && lower.kind == SLOT_OWNED) {
        Instruction *swap = emit_bare(e, DO_SWAP);
        swap->a = slot_register(e, other);
        swap->b = slot_register(e, top);
    } else if (producer && !is_unpack(producer)) {
        producer->a = slot_register(e, other);
        absorb_current(e);
    } else if (upper.kind == SLOT_OWNED) {
        emit_move(e, slot_register(e, other), slot_register(e, top));
    } else if (lower.kind == SLOT_OWNED) {
        emit_move(e, slot_register(e, top), slot_register(e, other));
    }
    set_slot(e, top, lower);
    set_slot(e, other, upper);
}

void emitter_note_boundary(Emitter *e) {
    if (e->boundary->exists || e->position != e->boundary_position) return;
    *e->boundary = (Boundary){.exists = true, .unit = e->current.start, .depth = e->depth};
    for (int slot = 0; slot < MIN(e->depth, TRACKED_SLOTS); slot++) e->boundary->slots[slot] = slot_at(e, slot);
}
