// The interpreter's entry points.
#pragma once
#include "vm/tier.h"

// Runs a frame that has been linked, from `ip`, until it returns, yields or raises; by then it is unlinked.
// If `ip` is NULL, the frame starts by raising the pending exception. `is_new` says that it has just been called.
Value interpret(Thread *t, Frame *frame, Instruction *ip, bool is_new);

// The same, but in compiled code if the routine is hot.
ALWAYS_INLINE Value frame_run(Thread *t, Frame *frame, Instruction *ip, bool is_new) {
    if (--frame->routine->countdown >= 0 || t->recursion_remaining < 0 || interrupt_is_pending()) {
        return interpret(t, frame, ip, is_new);
    }
    Outcome outcome = jit_enter(t, frame, ip);
    return same(outcome.result, VALUE_UNFINISHED) ? interpret(t, frame, outcome.ip, false) : outcome.result;
}

// While this is on, every instruction is shown to trace_instruction first, and no compiled code runs.
extern bool interpreter_is_watched;
void interpreter_set_watched(bool is_watched);
