// Variables that are found by name, and the errors of those that are unbound.
#pragma once
#include "vm/frame.h"

// In the globals and then the builtins.
Value global_load(Thread *t, const Frame *frame, Value name);
// In the frame's namespace first.
Value name_load(Thread *t, const Frame *frame, Value name);
Value name_store(Thread *t, const Frame *frame, Value name, Value value);
// The error for reading the frame's variable `index`, or its cell, while that is empty.
COLD Value raise_unbound(Thread *t, const Frame *frame, int index);

// An attribute through `super`: the operands are whatever that name stands for, the class, and self.
// If `takes_self` is not NULL, a method may be left unbound, as by attribute_get_method.
Value super_load(Thread *t, const Value operands[3], Value name, bool is_explicit, bool *takes_self);
