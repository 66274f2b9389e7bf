// Slots, operands and reference counts. A count belongs to a node and not to a slot: while any slot holds a node
// counted, the others may go on borrowing it, and when that slot dies its count passes to one of them.
#include "jit/builder/builder.h"
#include "object/str.h"

enum { NO_HOLDER = INT32_MIN };

const Scope *scope_of_slot(const Builder *b, int index) {
    const Scope *scope = b->scope;
    while (scope->first_slot > index) scope = scope->parent;
    return scope;
}

int64_t slot_offset(const Scope *scope, int index) {
    return index == scope->first_slot ? (int64_t)offsetof(Frame, function)
                                      : register_offset(index - scope->first_slot - 1);
}

Facts slot_facts(const Builder *b, int index) {
    const Slot *slot = slot_at(b, index);
    return slot->value ? facts_of(b, slot->value) : slot->facts;
}

Ref slot_read(Builder *b, int index) {
    Slot *slot = slot_at(b, index);
    if (slot->value) return slot->value;
    // Only hand-made bytecode reads a slot that holds nothing.
    if (!slot->is_in_frame) *slot = framed(NO_FACTS);
    const Scope *scope = scope_of_slot(b, index);
    slot->value = load_afresh(b, frame_address(b, scope), slot_offset(scope, index), sizeof(Value));
    node_of(b, slot->value)->facts = slot->facts;
    return slot->value;
}

Slot slot_remove(Builder *b, int index) {
    Slot removed = {slot_read(b, index), slot_at(b, index)->holding};
    *slot_at(b, index) = (Slot){0};
    return removed;
}

void register_write(Builder *b, int index, Slot value) {
    int target = slot_of_register(b, index);
    bool is_variable = index < (int)b->scope->routine->variable_count;
    if (is_variable && (slot_facts(b, target).kinds & MAY_BE_OBJECT)) let_go(b, slot_remove(b, target));
    *slot_at(b, target) = (Slot){value.value, value.holding};
}

void slots_replace(Builder *b, Ref old, Slot value) {
    for (int i = lowest_slot(&b->state); i < b->state.slot_count; i++) {
        if (slot_at(b, i)->value != old) continue;
        *slot_at(b, i) = value;
        value.holding = HELD_BORROWED;
    }
}

// Counts

bool may_need_count(const Builder *b, Ref value) {
    return !is_phantom(b, value) && (kinds_of(b, value) & MAY_BE_OBJECT);
}

// These refer to nothing, so their end runs no Python code and needs no exit.
static bool dies_quietly(const Builder *b, Ref value) {
    const Type *type = known_type(b, value);
    return type == &int_type || type == &str_type;
}

static void add_counting(Builder *b, NodeKind kind, Ref value, int32_t exit) {
    if (!may_need_count(b, value)) return;
    int64_t destroyer = (intptr_t)(dies_quietly(b, value) ? known_type(b, value)->table->dispose : object_destroy);
    graph_append(&b->graph,
                 (Node){kind, (uint8_t)kinds_of(b, value), .inputs = {value}, .exit = exit, .constant = destroyer});
}

void add_retain(Builder *b, Ref value) { add_counting(b, NODE_RETAIN, value, 0); }
void add_decrement(Builder *b, Ref value) { add_counting(b, NODE_DECREMENT, value, 0); }

void slot_count(Builder *b, int index) {
    Slot *slot = slot_at(b, index);
    if (!slot->value || slot->holding != HELD_BORROWED) return;
    add_retain(b, slot->value);
    slot->holding = HELD_COUNTED;
}

void slot_flush(Builder *b, int index) {
    Slot *slot = slot_at(b, index);
    if (!slot->value || slot->is_in_frame) return;
    Ref value = boxed(b, slot->value);
    slot_count(b, index);
    const Scope *scope = scope_of_slot(b, index);
    store_unshared(b, frame_address(b, scope), slot_offset(scope, index), sizeof(Value), value);
    slot->is_in_frame = true;
}

// Releasing

static int find_holder(const Builder *b, Ref value, Holding holding, int end) {
    for (int i = lowest_slot(&b->state); i < end; i++) {
        if (slot_at(b, i)->value == value && slot_at(b, i)->holding == holding) return i;
    }
    return NO_HOLDER;
}

// Whether its count is with something that may be dying too, so that the slot may turn out to be the last holder.
static bool may_inherit_count(const Builder *b, Ref value) {
    for (int i = lowest_slot(&b->state); i < b->state.slot_count; i++) {
        bool is_variable = i >= 0 && i < b->scope->slot_end;
        if (!is_variable && slot_at(b, i)->value == value && slot_at(b, i)->holding == HELD_COUNTED) return true;
    }
    return false;
}

// Whether one dying slot may be its only owner in the heap, so that it would be freed before another that is dying.
static bool may_die_out_of_turn(const Builder *b, Ref value) {
    int end = b->state.slot_count;
    return end - b->scope->slot_end >= 2 && may_need_count(b, value) && is_empty(literal_of(b, value)) &&
           find_holder(b, value, HELD_BORROWED, end) == NO_HOLDER &&
           find_holder(b, value, HELD_COUNTED, end) == NO_HOLDER;
}

void let_go(Builder *b, Slot slot) {
    if (slot.holding == HELD_BORROWED && may_die_out_of_turn(b, slot.value)) {
        add_retain(b, slot.value);
        slot.holding = HELD_COUNTED;
    }
    bool is_borrowed = slot.holding == HELD_BORROWED;
    bool counts = may_need_count(b, slot.value) &&
                  (is_borrowed ? may_inherit_count(b, slot.value) : slot.holding == HELD_COUNTED);
    if (counts || is_virtual(b, slot.value)) b->state.slots[b->state.slot_count++] = (Slot){slot.value, slot.holding};
}

// A literal is kept alive by something that cannot let go of it unnoticed.
static void count_what_is_borrowed(Builder *b) {
    for (int i = lowest_slot(&b->state); i < b->state.slot_count; i++) {
        Ref value = slot_at(b, i)->value;
        if (!value || slot_at(b, i)->holding != HELD_BORROWED || !is_empty(literal_of(b, value))) continue;
        if (may_need_count(b, value) && find_holder(b, value, HELD_COUNTED, b->scope->slot_end) == NO_HOLDER) {
            slot_count(b, i);
        }
    }
}

static Slot pop_first_dying(Builder *b) {
    Slot *first = slot_at(b, b->scope->slot_end), popped = *first;
    memmove(first, first + 1, (size_t)(--b->state.slot_count - b->scope->slot_end) * sizeof(Slot));
    return popped;
}

// Its fields die before whatever was let go of after it.
static void drop_virtual(Builder *b, Ref object) {
    int end = b->state.slot_count;
    if (find_holder(b, object, HELD_BORROWED, end) != NO_HOLDER ||
        find_holder(b, object, HELD_COUNTED, end) != NO_HOLDER) {
        return;
    }
    virtual_forget(b, virtual_number(b, object));
    for (int later = end - b->scope->slot_end; later > 0; later--) {
        Slot slot = pop_first_dying(b);
        b->state.slots[b->state.slot_count++] = slot;
    }
}

// Sees to the first dying slot if that can be done without any chance of freeing something. If not, gives its value.
static Ref try_to_spare_release(Builder *b, bool trusts_literals) {
    Ref value = pop_first_dying(b).value;
    if (is_virtual(b, value)) {
        drop_virtual(b, value);
        return NO_REF;
    }
    if (!may_need_count(b, value)) return NO_REF;
    int heir = find_holder(b, value, HELD_BORROWED, b->state.slot_count);
    if (heir != NO_HOLDER) {
        slot_at(b, heir)->holding = HELD_COUNTED;
        return NO_REF;
    }
    bool is_kept_alive = trusts_literals && !is_empty(literal_of(b, value));
    if (!is_kept_alive && find_holder(b, value, HELD_COUNTED, b->state.slot_count) == NO_HOLDER) return value;
    add_decrement(b, value);
    return NO_REF;
}

static bool has_dying(const Builder *b) { return b->state.slot_count > b->scope->slot_end; }

// A dying slot that is still only borrowed when its turn comes has nothing to release.
static Ref next_to_release(Builder *b, bool trusts_literals) {
    while (has_dying(b)) {
        const Slot *first = slot_at(b, b->scope->slot_end);
        if (first->holding == HELD_BORROWED && !is_virtual(b, first->value)) {
            pop_first_dying(b);
            continue;
        }
        Ref value = try_to_spare_release(b, trusts_literals);
        if (value) return value;
    }
    return NO_REF;
}

// Once a release may have run Python code, the code may have been spoilt.
void release_dying_plainly(Builder *b) {
    bool trusts_literals = true;
    for (Ref value; (value = next_to_release(b, trusts_literals)); trusts_literals = false) {
        add_counting(b, NODE_RELEASE, value, 0);
    }
}

static void release_as_a_call(Builder *b) {
    prepare_step(b);
    release_dying_plainly(b);
    forget_after_call(b);
    guard_unspoilt(b, add_exit(b, EXIT_PLANNED, COMPLETES_PLAINLY, NO_REF));
}

// A virtual object that dies, or that an exit has no memory for, leaves its fields to be released in its place.
static bool has_too_many_dying(const Builder *b) {
    int count = b->state.slot_count - b->scope->slot_end;
    for (int i = lowest_slot(&b->state); i < 0; i++) count += slot_is_live(slot_at(b, i));
    return count + b->state.virtual_count > MOST_DYING;
}

void release_dying(Builder *b, Instruction *resumption) {
    b->resumption = resumption;
    if (has_dying(b) && (current_lesson(b)->runs_finalizers || has_too_many_dying(b))) release_as_a_call(b);
    for (Ref value; (value = next_to_release(b, true));) {
        count_what_is_borrowed(b);
        int32_t exit = dies_quietly(b, value) ? 0 : add_exit(b, EXIT_FINALIZER, COMPLETES_PLAINLY, NO_REF);
        add_counting(b, NODE_RELEASE, value, exit);
    }
}

// Operands

Slot operand_move(Builder *b, Operand *operand) {
    if (!operand->is_consumed) return borrowed(operand_value(b, *operand));
    operand->is_consumed = false;
    return slot_remove(b, operand->slot);
}

Ref operand_take(Builder *b, Operand *operand) {
    Ref value = operand_boxed(b, *operand);
    if (operand_move(b, operand).holding != HELD_COUNTED) add_retain(b, value);
    return value;
}

void operand_drop(Builder *b, Operand *operand) {
    if (operand->is_consumed) let_go(b, operand_move(b, operand));
}
