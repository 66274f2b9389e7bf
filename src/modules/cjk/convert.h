// Running a multibyte codec over a whole text.
#pragma once
#include "modules/cjk/codec.h"

typedef struct {
    const Codec *codec;
    CodecState *state;
    const char *errors;
    bool is_final;  // Otherwise conversion stops before what may be incomplete.
} Conversion;

// Gives a bytes, and stores how many characters it took. A final one also returns to the first state.
Value multibyte_encode(Thread *t, Conversion conversion, Value s, size_t *taken);
// Gives a str, and stores how many bytes are left over.
Value multibyte_decode(Thread *t, Conversion conversion, const void *data, size_t size, size_t *left_over);
