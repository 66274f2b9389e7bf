// sys.settrace, sys.setprofile and sys.monitoring. While none is in use, nothing here runs and nothing tests for them
// but the paths that exceptions take.
#pragma once
#include "vm/frame.h"
#include "vm/monitoring.h"

ALWAYS_INLINE bool thread_is_traced(const Thread *t) {
    return UNLIKELY(t->trace_function.bits | t->profile_function.bits | monitoring.interest_count) &&
           t->tracing_depth == 0;
}

// Adds to the number of hooks and interests; the interpreter is watched while there are any.
void trace_count_watchers(int change);

// Called before `ip` runs, while the interpreter is watched. Moves the frame to the unfused translation and reports
// its events. Gives the instruction to run, which a jump or an exception may have changed; or NULL if an exception
// is to leave the frame.
Instruction *trace_instruction(Thread *t, Frame *frame, Instruction *ip);

// These report on the pending exception: it is thrown into a generator's frame, has reached the frame, or is
// leaving it. A tracer that raises replaces it.
void trace_thrown(Thread *t, Frame *frame);
void trace_exception(Thread *t, Frame *frame);
void trace_unwound(Thread *t, Frame *frame);
// And these: it is raised again, or the handler at `target` is about to take it.
void trace_reraised(Thread *t, Frame *frame);
void trace_handled(Thread *t, Frame *frame, int target);

// How many slots the stack of a frame holds, while a trace function is being told of its next instruction.
size_t trace_stack_depth(const Frame *frame);
// Sets f_lineno from within a trace function or a tool's callback.
Value trace_jump(Thread *t, FrameObject *object, Value line);
// Reports the StopIteration that ends a loop or a delegation, though the generator raised none. If the tracer
// raises, `returned` is released.
Value trace_generator_returned(Thread *t, Frame *frame, Value returned);
