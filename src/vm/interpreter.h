// The interpreter's entry points.
#pragma once
#include "vm/tier.h"

// Runs a frame that has been linked, from `ip`, until it returns, yields or raises; by then it is unlinked.
// If `ip` is NULL, the frame starts by raising the pending exception. `is_new` says that it has just been called.
Value interpret(Thread *t, Frame *frame, Instruction *ip, bool is_new);

// While this is on, every instruction is shown to trace_instruction first, and no compiled code runs.
extern bool interpreter_is_watched;
void interpreter_set_watched(bool is_watched);

ALWAYS_INLINE bool may_run_compiled(const Thread *t) {
    return (const char *)__builtin_frame_address(0) > t->stack_limit + JIT_STACK_RESERVE && t->frames.chunk &&
           t->frames.top <= t->frames.limit && t->recursion_remaining >= JIT_RECURSION_RESERVE &&
           !interpreter_is_watched;
}

// Whether a new frame is just what compiled code would have pushed for itself.
ALWAYS_INLINE bool frame_is_plain(const Frame *frame) {
    return !(frame->traits & ~(uint64_t)(FRAME_CALLED_FROM_C | FRAME_NEEDS_COMPLETING)) &&
           as_code(frame->function->code) == frame->routine->code;
}

// jit_enter for a frame that has just been called or resumed, with no search if it has code already.
ALWAYS_INLINE Outcome enter_hot_frame(Thread *t, Frame *frame, Instruction *ip, bool is_new) {
    Routine *routine = frame->routine;
    if (UNLIKELY(!routine->body_entry || !may_run_compiled(t) || (is_new && !frame_is_plain(frame)))) {
        return jit_enter(t, frame, ip);
    }
    routine->countdown = 0;
    return is_new ? enter_compiled_body(t, frame) : routine->resumption_entry(frame, 0);
}

// Like interpret, for a frame that has just been called or resumed; but in compiled code if the routine is hot.
ALWAYS_INLINE Value frame_run(Thread *t, Frame *frame, Instruction *ip, bool is_new) {
    if (--frame->routine->countdown >= 0 || t->recursion_remaining < 0 || interrupt_is_pending()) {
        return interpret(t, frame, ip, is_new);
    }
    Outcome outcome = enter_hot_frame(t, frame, ip, is_new);
    return same(outcome.result, VALUE_UNFINISHED) ? interpret(t, frame, outcome.ip, false) : outcome.result;
}
