// Finding the handler for the pending exception.
#pragma once
#include "vm/frame.h"

// For an exception that has just reached the frame's current instruction: adds the frame to its traceback, and
// tells the tracer. Then, as unwind_from.
Instruction *unwind_raised(Thread *t, Frame *frame);
// The same, with the stack as `site` describes it.
Instruction *unwind_raised_at(Thread *t, Frame *frame, Site site);
// The same for a new exception, with no tracer to tell and no searching to do.
Instruction *unwind_untraced(Thread *t, Frame *frame, const Site *site, const Landing *landing);
// Raises the exception that a RERAISE holds again, with no new entry in its traceback.
Instruction *unwind_reraised(Thread *t, Frame *frame);
// Each of them pops the stack and gives the handler, with the exception pushed for it; or NULL if the exception is
// to leave the frame, whose stack is then empty.

// Adds an entry for `frame`, which is at `unit`, to the pending exception's traceback.
void traceback_add(Thread *t, Frame *frame, int unit);
// Starts the traceback of an exception that has not been raised, at the running frame, if there is the memory.
void traceback_begin(Thread *t, Value exception);
