// Binding a call's arguments to a Python function's parameters.
#pragma once
#include "vm/frame.h"

// Pushes a frame for `function`, not yet linked, with the arguments in their variables: `first`, unless it is
// VALUE_EMPTY, and then `arguments`. Everything is borrowed. NULL if it raised.
Frame *frame_bind(Thread *t, Function *function, Value first, Arguments arguments);
// The same for positional arguments alone. It consumes them and the function, even if it fails.
Frame *frame_bind_owned(Thread *t, Function *function, const Value *values, size_t count);
