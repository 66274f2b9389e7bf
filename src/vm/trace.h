// sys.settrace and sys.setprofile. While no thread uses them, nothing here runs and nothing tests for them
// but the paths that exceptions take.
#pragma once
#include "vm/frame.h"

ALWAYS_INLINE bool thread_is_traced(const Thread *t) {
    return UNLIKELY(t->trace_function.bits | t->profile_function.bits) && t->tracing_depth == 0;
}

// Called before `ip` runs, while the interpreter is watched. Moves the frame to the unfused translation and reports
// its events. Gives the instruction to run, which a jump or an exception may have changed; or NULL if an exception
// is to leave the frame.
Instruction *trace_instruction(Thread *t, Frame *frame, Instruction *ip);

// These report on the pending exception: it is thrown into a generator's frame, has reached the frame, or is
// leaving it. A tracer that raises replaces it.
void trace_thrown(Thread *t, Frame *frame);
void trace_exception(Thread *t, Frame *frame);
void trace_unwound(Thread *t, Frame *frame);

// Sets f_lineno from within a trace function.
Value trace_jump(Thread *t, FrameObject *object, Value line);
// Reports the StopIteration that ends a loop or a delegation, though the generator raised none. If the tracer
// raises, `returned` is released.
Value trace_generator_returned(Thread *t, Frame *frame, Value returned);
