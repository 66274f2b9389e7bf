// What the files of the `_json` module share.
#pragma once
#include "object/error.h"
#include "object/str/allocate.h"
#include "object/type.h"

extern Type json_scanner_type, json_encoder_type;
NativeFunction json_scan_string, json_quote, json_quote_ascii;

// Guards one more level of nesting. `where` completes the RecursionError's message.
ALWAYS_INLINE Value json_check_depth(Thread *t, int depth, const char *where) {
    enum { MAX_DEPTH = 10000 };
    return UNLIKELY(depth >= MAX_DEPTH) ? raise_recursion_error(t, where) : stack_check(t, where);
}

// The escapes that are a backslash and a letter, as (letter, character).
#define JSON_ESCAPES(X) \
    X('"', '"')         \
    X('\\', '\\')       \
    X('b', '\b')        \
    X('f', '\f')        \
    X('n', '\n')        \
    X('r', '\r')        \
    X('t', '\t')

// Whether a string holds the character as it is.
ALWAYS_INLINE bool json_is_plain(uint32_t character, bool only_ascii) {
    return character >= ' ' && character != '"' && character != '\\' && (character <= '~' || !only_ascii);
}

// A mask of those that it does not.
ALWAYS_INLINE unsigned json_find_special(int width, Lanes lanes, bool only_ascii) {
    Lanes unprintable = only_ascii ? ~lanes_between(width, lanes, ' ', '~') : lanes_between(width, lanes, 0, ' ' - 1);
    return lanes_mask(unprintable | lanes_equal(width, lanes, '"') | lanes_equal(width, lanes, '\\'));
}

// The index of the first such character of a str from `index` on. The zero that ends the str is one.
ALWAYS_INLINE size_t json_skip_plain(int width, const void *data, size_t index, size_t length, bool only_ascii) {
    for (size_t step = LANES_SIZE / width; length - index >= step; index += step) {
        unsigned mask = json_find_special(width, lanes_load(chars_at(width, data, index)), only_ascii);
        if (mask) return index + (size_t)__builtin_ctz(mask) / width;
    }
    while (json_is_plain(chars_get(width, data, index), only_ascii)) index++;
    return index;
}
