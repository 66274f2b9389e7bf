// What every digest accepts as its input.
#pragma once
#include "object/buffer_view.h"
#include "object/error.h"
#include "object/str.h"

static inline Value digest_input_open(Thread *t, Value input, BufferView *view) {
    if (is_str(input)) return raise_error(t, &type_error_type, "Strings must be encoded before hashing");
    if (!has_buffer(input)) return raise_error(t, &type_error_type, "object supporting the buffer API required");
    return buffer_view_acquire(t, input, view, BUFFER_SIMPLE);
}
