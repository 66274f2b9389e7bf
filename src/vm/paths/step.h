// One instruction being carried out: what the guards and actions of paths.def work on. Everything that
// takes a Step is inlined into a handler, so its fields are only ever machine registers.
#pragma once
#include "object/tuple.h"
#include "vm/frame.h"

typedef struct {
    Thread *t;
    Frame *frame;
    Instruction *ip;
    Value left, right, third;
    Value result;
    Value method;  // For a call's first slot: the method whose self is `result`, or VALUE_EMPTY.
} Step;

enum { LEFT, RIGHT, THIRD };

ALWAYS_INLINE Step step_begin(Thread *t, Frame *frame, Instruction *ip, Sources sources) {
    Step step = {.t = t, .frame = frame, .ip = ip};
    const Value *registers = frame->registers;
    if (sources == READS_NOTHING) return step;
    step.left = registers[sources == READS_CALL_SLOTS ? ip->d : ip->b];
    if (sources == READS_CALL_SLOTS) step.right = registers[ip->d + 1];
    if (sources == READS_B_K) step.right = ip->constant;
    if (sources == READS_B_C || sources == READS_B_C_D) step.right = registers[ip->c];
    if (sources == READS_B_C_D) step.third = registers[ip->d];
    return step;
}

// Like retain and release, for a value that is known not to be VALUE_EMPTY. Only a release that destroys
// something lets other code run, so only that one need say where the frame is.
ALWAYS_INLINE Value hold(Value v) {
    if (is_pointer(v)) object_retain(as_object(v));
    return v;
}

ALWAYS_INLINE void drop_object(Frame *frame, Instruction *ip, Object *object) {
    assert(object->count > 0);
    TALLY_REFERENCES(object, -1);
    if (LIKELY(--object->count != 0)) return;
    frame->ip = ip;
    object_destroy(object);
}

ALWAYS_INLINE void drop(Frame *frame, Instruction *ip, Value v) {
    if (is_pointer(v)) drop_object(frame, ip, as_object(v));
}

ALWAYS_INLINE void drop_operand(Frame *frame, Instruction *ip, int index, Value v) {
    if (owns_operand(ip, index)) drop(frame, ip, v);
}

// A reference to an operand: the instruction's own if it has one, or else a new one.
ALWAYS_INLINE Value take_operand(const Instruction *ip, int index, Value v) {
    return owns_operand(ip, index) ? v : hold(v);
}

ALWAYS_INLINE Value take_listed(const Frame *frame, const Instruction *ip, int index) {
    return take_operand(ip, index, frame->registers[ip->operands[index]]);
}

ALWAYS_INLINE void step_drop_operands(const Step *step, Sources sources) {
    if (sources == READS_NOTHING) return;
    drop_operand(step->frame, step->ip, LEFT, step->left);
    if (sources == READS_B_C || sources == READS_B_C_D) drop_operand(step->frame, step->ip, RIGHT, step->right);
    if (sources == READS_B_C_D) drop_operand(step->frame, step->ip, THIRD, step->third);
}

// Stores `owned` in a register. `is_temporary` is RESULT_IS_TEMPORARY or zero; other bits above TAG_MASK may be set.
ALWAYS_INLINE void store_register(Frame *frame, Instruction *ip, size_t index, unsigned is_temporary, Value owned) {
    Value old = frame->registers[index];
    frame->registers[index] = owned;
    if (LIKELY((old.bits | is_temporary) & TAG_MASK)) return;
    if (!is_empty(old)) drop_object(frame, ip, as_object(old));
}

ALWAYS_INLINE void store_result(Frame *frame, Instruction *ip, Value owned) {
    if (LIKELY(ip->flags & RESULT_IS_TEMPORARY)) {
        frame->registers[ip->a] = owned;
    } else {
        store_register(frame, ip, ip->a, 0, owned);
    }
}

ALWAYS_INLINE void store_call_result(Frame *frame, Instruction *ip, Value owned) {
    if (ip->flags & RESULT_IS_DISCARDED) {
        drop(frame, ip, owned);
    } else {
        store_result(frame, ip, owned);
    }
}

// Stores one of an UNPACK's items.
ALWAYS_INLINE void store_unpacked(Frame *frame, Instruction *unpack, int index, Value owned) {
    store_register(frame, unpack, unpack->operands[index], unpack->d >> index & RESULT_IS_TEMPORARY, owned);
}

ALWAYS_INLINE Value code_name_at(const Frame *frame, int index) {
    return tuple_items(frame_code_of(frame)->names)[index];
}

ALWAYS_INLINE Value step_name(const Step *step) { return code_name_at(step->frame, step->ip->number); }

ALWAYS_INLINE bool is_in_place(const Instruction *ip) { return ip->number >= OP_DIVMOD; }
ALWAYS_INLINE BinaryOp binary_operator(const Instruction *ip) { return ip->number % OP_DIVMOD; }
