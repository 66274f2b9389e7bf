// Binding a call's arguments to a Python function's parameters.
#pragma once
#include "object/tuple.h"
#include "vm/frame.h"

// Completes a frame whose first `given` parameters are filled, and whose function has defaults for the rest.
ALWAYS_INLINE void frame_fill_defaults(Frame *frame, size_t given) {
    size_t wanted = (size_t)frame->routine->plain_argument_count;
    Value defaults = frame->function->defaults;
    for (size_t i = given; i < wanted; i++) {
        frame->registers[i] = retain(tuple_items(defaults)[(size_t)tuple_length(defaults) - (wanted - i)]);
    }
    frame_unbind_from(frame, wanted);
}

// Pushes a frame for `function`, not yet linked, with the arguments in their variables: `first`, unless it is
// VALUE_EMPTY, and then the vector. Everything is borrowed. NULL if it raised.
Frame *frame_bind(Thread *t, Function *function, Value first, const Value *values, size_t count, Value names);
// The same for `total` values, keywords included. It consumes them and the function, even if it fails.
Frame *frame_bind_owned(Thread *t, Function *function, const Value *values, size_t total, Value names);
