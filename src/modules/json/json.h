// What the files of the `_json` module share.
#pragma once
#include "object/error.h"
#include "object/type.h"

extern Type json_scanner_type, json_encoder_type;
NativeFunction json_scan_string, json_quote, json_quote_ascii;

// Guards one more level of nesting. `where` completes the RecursionError's message.
ALWAYS_INLINE Value json_check_depth(Thread *t, int depth, const char *where) {
    enum { MAX_DEPTH = 10000 };
    return UNLIKELY(depth >= MAX_DEPTH) ? raise_recursion_error(t, where) : stack_check(t, where);
}

// The escapes that are a backslash and a letter, and the characters that they stand for.
#define JSON_ESCAPE_LETTERS "\"\\bfnrt/"
#define JSON_ESCAPED_CHARACTERS "\"\\\b\f\n\r\t/"

// How many of these one-byte characters come before a quote, a backslash or a control character; or before
// any character that is not printable ASCII, if `only_ascii`.
ALWAYS_INLINE size_t json_plain_prefix(const uint8_t *text, size_t length, bool only_ascii) {
    typedef uint8_t Block __attribute__((vector_size(16)));
    uint8_t highest = only_ascii ? '~' : UINT8_MAX;
    size_t count = 0;
    for (Block block; length - count >= sizeof block; count += sizeof block) {
        memcpy(&block, text + count, sizeof block);
        Block stops = (Block)((block == '"') | (block == '\\') | (block < ' ') | (block > highest));
        uint64_t halves[2];
        memcpy(halves, &stops, sizeof halves);
        if (halves[0] | halves[1]) break;
    }
    while (count < length && text[count] >= ' ' && text[count] <= highest && text[count] != '"' && text[count] != '\\')
        count++;
    return count;
}
