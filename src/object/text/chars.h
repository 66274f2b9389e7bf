// Runs of characters of one width (1, 2 or 4 bytes): copying, measuring, comparing and searching. Nothing here raises.
#pragma once
#include "object/str.h"

typedef struct {
    const void *data;
    size_t length;
    int width;
} Chars;

// Calls `template` with `width` as a constant, so that the compiler makes a loop for each.
#define BY_WIDTH(width, template, ...) \
    ((width) == 1 ? template(1, __VA_ARGS__) : (width) == 2 ? template(2, __VA_ARGS__) : template(4, __VA_ARGS__))

// No text can be longer, since its size in bytes would overflow.
#define TEXT_MAX_LENGTH ((size_t)INT64_MAX / sizeof(uint32_t) - sizeof(IndirectStr))

ALWAYS_INLINE Chars str_chars(Value s) { return (Chars){str_data(s), str_length(s), str_width(s)}; }
ALWAYS_INLINE void *chars_at(int width, const void *data, size_t index) { return (char *)data + index * width; }
ALWAYS_INLINE Chars chars_slice(Chars chars, size_t start, size_t stop) {
    return (Chars){chars_at(chars.width, chars.data, start), stop - start, chars.width};
}

// The least of the four MAX_ constants that is not below `character`.
ALWAYS_INLINE uint32_t char_limit_for(uint32_t character) {
    if (character <= MAX_ASCII) return MAX_ASCII;
    if (character <= MAX_LATIN1) return MAX_LATIN1;
    return character <= MAX_BMP ? MAX_BMP : MAX_CODE_POINT;
}

ALWAYS_INLINE int char_width_for(uint32_t character) {
    if (character <= MAX_LATIN1) return 1;
    return character <= MAX_BMP ? 2 : 4;
}

// Copies the first and the last `piece` bytes, which is all of them if `size` is at most twice that.
ALWAYS_INLINE void copy_ends(size_t piece, void *to, const void *from, size_t size) {
    memcpy(to, from, piece);
    memcpy((char *)to + size - piece, (const char *)from + size - piece, piece);
}

// memcpy, without a call for the few bytes that most strs have.
ALWAYS_INLINE void copy_bytes(void *to, const void *from, size_t size) {
    if (size > 2 * sizeof(uint64_t)) {
        if (size > 2 * sizeof(__int128)) {
            memcpy(to, from, size);
        } else {
            copy_ends(sizeof(__int128), to, from, size);
        }
    } else if (size >= sizeof(uint64_t)) {
        copy_ends(sizeof(uint64_t), to, from, size);
    } else if (size >= sizeof(uint32_t)) {
        copy_ends(sizeof(uint32_t), to, from, size);
    } else if (size > 0) {
        copy_ends(1, to, from, size);
        ((char *)to)[size / 2] = ((const char *)from)[size / 2];
    }
}

ALWAYS_INLINE bool ends_equal(size_t piece, const void *a, const void *b, size_t size) {
    return memcmp(a, b, piece) == 0 &&
           memcmp((const char *)a + size - piece, (const char *)b + size - piece, piece) == 0;
}

// The same for memcmp's test of equality.
ALWAYS_INLINE bool same_bytes(const void *a, const void *b, size_t size) {
    if (size > 2 * sizeof(uint64_t)) return memcmp(a, b, size) == 0;
    if (size >= sizeof(uint64_t)) return ends_equal(sizeof(uint64_t), a, b, size);
    if (size >= sizeof(uint32_t)) return ends_equal(sizeof(uint32_t), a, b, size);
    return size == 0 || (ends_equal(1, a, b, size) && ((const char *)a)[size / 2] == ((const char *)b)[size / 2]);
}

void chars_convert(int width, void *to, int from_width, const void *from, size_t length);
// Copies to characters of `width` bytes, which must be able to hold them, and gives the end of the copy.
ALWAYS_INLINE void *chars_copy(int width, void *to, Chars from) {
    if (LIKELY(width == from.width)) {
        copy_bytes(to, from.data, from.length * width);
    } else {
        chars_convert(width, to, from.width, from.data, from.length);
    }
    return chars_at(width, to, from.length);
}

void chars_fill(int width, void *to, uint32_t character, size_t count);
// Fills `total` bytes with copies of the `size` bytes at their start.
void bytes_replicate(void *data, size_t size, size_t total);
// The least of the four MAX_ constants that no character exceeds.
uint32_t chars_limit(int width, const void *data, size_t length);
// Negative, zero or positive.
int chars_compare(const Chars *a, const Chars *b);

// Whether `part` stands at `index`, where there must be room for it.
ALWAYS_INLINE bool chars_match_at(Chars chars, size_t index, Chars part) {
    Chars window = chars_slice(chars, index, index + part.length);
    if (LIKELY(chars.width == part.width)) return same_bytes(window.data, part.data, part.length * part.width);
    return chars_compare(&window, &part) == 0;
}

// Searching (search.c). Each looks within [start, stop), which must lie within the text, and gives an index or -1.

ssize_t chars_find_char(const Chars *chars, uint32_t character, size_t start, size_t stop);
ssize_t chars_find_last_char(const Chars *chars, uint32_t character, size_t start, size_t stop);
ssize_t chars_find(const Chars *chars, const Chars *part, size_t start, size_t stop);
ssize_t chars_find_last(const Chars *chars, const Chars *part, size_t start, size_t stop);
// Stores the places of the first matches that do not overlap, up to `most`, and gives their count.
// Neither `most` nor the part's length may be zero.
size_t chars_find_all(const Chars *chars, const Chars *part, size_t start, size_t stop, size_t *places, size_t most);
// How many matches there are that do not overlap, up to `limit`.
size_t chars_count(const Chars *chars, const Chars *part, size_t start, size_t stop, size_t limit);
