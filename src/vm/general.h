// The functions behind the GENERAL rows of instructions.def.
//
// `slots` points at the instruction's inputs, which it borrows; the slots below them can be read too. Most give
// one result, and the interpreter then releases the inputs. An IN_PLACE function instead replaces its inputs with
// its outputs and gives None. One that raises must leave the slots as they were.
#pragma once
#include "vm/frame.h"

#define GENERAL_FUNCTION(function) Value function(Thread *t, Frame *frame, Value *slots, int argument)

#define GENERAL(name, function, inputs, outputs) GENERAL_FUNCTION(function);
#include "vm/instructions.def"

// Takes `count` items from `iterable`, which must have just that many, and stores them last first.
Value unpack_exactly(Thread *t, Value iterable, Value *reversed_items, int count);
