// Choosing among the paths of paths.def.
#pragma once
#include "vm/frame.h"

// Called when a family's instruction has no path yet, or its path has missed. It may rewrite the instruction
// for the next time, and returns the path that will serve this time whatever the operands are.
Operation specialize(Thread *t, Frame *frame, Instruction *ip);

// Whether it is a FAMILY row.
bool operation_has_paths(Operation family);
// Whether the instruction has a path that depends on its inline cache, but has seen too much to be likely to keep it.
bool is_unsettled(const Instruction *ip);
