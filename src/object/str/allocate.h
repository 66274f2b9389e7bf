// Making exact strs, inline, for the files that make many.
#pragma once
#include "object/error.h"
#include "object/heap.h"
#include "object/text/chars.h"
#include "object/text/lanes.h"

ALWAYS_INLINE size_t str_header_size(uint32_t max_char) {
    return max_char <= MAX_ASCII ? sizeof(Str) : sizeof(WideStr);
}

// Fills in the fields of a compact str whose header is set, and ends its characters with a zero.
ALWAYS_INLINE Value str_initialize(Str *str, size_t length, uint32_t max_char) {
    int width = char_width_for(max_char);
    *str = (Str){str->header,    (ssize_t)length,    HASH_UNKNOWN,
                 .width = width, .is_compact = true, .is_ascii = max_char <= MAX_ASCII};
    if (max_char > MAX_ASCII) {
        ((WideStr *)str)->utf8_size = 0;
        ((WideStr *)str)->utf8 = NULL;
    }
    chars_set(width, (char *)str + str_header_size(max_char), length, 0);
    return value_of(str);
}

// The same for a block from memory_allocate, in which the characters are already in place.
ALWAYS_INLINE Value str_from_block(void *block, size_t length, uint32_t max_char) {
    *(Object *)block = (Object){1, &str_type};
    TALLY_REFERENCES((Object *)block, 1);
    return str_initialize(block, length, max_char);
}

// str_new, for a length that is positive and at most TEXT_MAX_LENGTH.
ALWAYS_INLINE Value str_allocate(Thread *t, size_t length, uint32_t max_char) {
    size_t size = str_header_size(max_char) + (length + 1) * char_width_for(max_char);
    return str_initialize(TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, &str_type, size)), length, max_char);
}

// The characters of an exact str that is known to be ASCII.
ALWAYS_INLINE char *ascii_str_data(Value s) { return (char *)(as_str(s) + 1); }

// The sixteen bytes that end with the last character of such a str. Before a short one they are from its fields.
ALWAYS_INLINE Lanes ascii_str_tail(Value s) { return lanes_load(ascii_str_data(s) + str_length(s) - LANES_SIZE); }

ALWAYS_INLINE bool ascii_str_has(Value s, char character) {
    size_t length = str_length(s);
    if (length > LANES_SIZE) return memchr(ascii_str_data(s), character, length) != NULL;
    return lanes_mask(lanes_equal(1, ascii_str_tail(s), character)) >> (LANES_SIZE - length) != 0;
}

ALWAYS_INLINE Value ascii_str_from(Thread *t, const char *text, size_t length) {
    if (length <= 1) return length ? str_from_char(t, (uint8_t)*text) : retain(EMPTY_STR);
    Value result = TRY(str_allocate(t, length, MAX_ASCII));
    copy_bytes(ascii_str_data(result), text, length);
    return result;
}

// Adds room for characters that the caller will write, in amortised constant time for each. `*s` must be the only
// reference to an exact str that has cached no UTF-8; it may move. Gives None; on failure `*s` is unchanged.
Value str_lengthen(Thread *t, Value *s, size_t added);
