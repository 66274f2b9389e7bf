// UTF-8 for long text that is not all ASCII, with vector instructions. Each function does as much as it can, which on a
// CPU without them is nothing, and leaves the rest to utf8.c: the ends, the faults and the rarer characters.
#pragma once
#include "object/text/chars.h"

typedef struct {
    size_t read, written;
} Progress;

// `bytes` starts at the start of a sequence. `out` has room for that many characters, and is wide enough for all.
Progress utf8_decode_blocks(int width, void *out, size_t room, const uint8_t *bytes, size_t size);
// `out` has room for the worst case.
Progress utf8_encode_blocks(uint8_t *out, Chars chars);
