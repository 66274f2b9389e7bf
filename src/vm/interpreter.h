// The interpreter's entry points.
#pragma once
#include "vm/frame.h"

// Runs a frame that has been linked, from `ip`, until it returns, yields or raises; by then it is unlinked.
// If `ip` is NULL, the frame starts by raising the pending exception.
Value interpret(Thread *t, Frame *frame, Instruction *ip);

// While this is on, every instruction is shown to trace_instruction first.
void interpreter_set_watched(bool is_watched);
