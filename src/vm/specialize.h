// Choosing among the paths of paths.def.
#pragma once
#include "vm/frame.h"

// Called when a family's instruction has no path yet, or its path has missed. It may rewrite the instruction
// for the next time, and returns the path that will serve this time whatever the operands are.
Operation specialize(Thread *t, Frame *frame, Instruction *ip);
