// UTF-8: encoding, decoding and measuring.
#pragma once
#include "base/attributes.h"

enum { UTF8_MAX_LENGTH = 4 };

static inline bool utf8_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

// How many bytes encode `code_point`.
static inline size_t utf8_encoded_length(uint32_t code_point) {
    if (code_point < 0x80) return 1;
    if (code_point < 0x800) return 2;
    return code_point < 0x10000 ? 3 : 4;
}

// Writes up to UTF8_MAX_LENGTH bytes and returns how many. A surrogate is encoded like any other code point.
size_t utf8_encode(uint32_t code_point, char *out);
// Reads one code point from `size` bytes and returns how many it took, or 0 if they do not start with
// a well-formed sequence (cut short, overlong, a surrogate, or beyond U+10FFFF).
size_t utf8_decode(const char *text, size_t size, uint32_t *code_point);
// The length of the longest prefix that is ASCII.
size_t utf8_ascii_prefix(const char *text, size_t size);
// The length of the longest prefix that is well-formed.
size_t utf8_valid_prefix(const char *text, size_t size);
// How many code points start within `size` bytes of well-formed text.
size_t utf8_count(const char *text, size_t size);
