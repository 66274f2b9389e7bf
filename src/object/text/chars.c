// Copying, measuring and comparing characters. Loops go by blocks of a fixed count, which compilers vectorise.
#include "object/text/chars.h"

enum { BLOCK = 16 };

ALWAYS_INLINE void convert(int from_width, int width, void *restrict to, const void *restrict from, size_t length) {
    size_t done = 0;
    for (; length - done >= BLOCK; done += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++) chars_set(width, to, done + i, chars_get(from_width, from, done + i));
    }
    for (; done < length; done++) chars_set(width, to, done, chars_get(from_width, from, done));
}

ALWAYS_INLINE void convert_to(int width, void *to, int from_width, const void *from, size_t length) {
    BY_WIDTH(from_width, convert, width, to, from, length);
}

void chars_convert(int width, void *restrict to, int from_width, const void *restrict from, size_t length) {
    BY_WIDTH(width, convert_to, to, from_width, from, length);
}

void bytes_replicate(void *data, size_t size, size_t total) {
    if (size == 1 && total > 0) {
        memset(data, *(char *)data, total);
        return;
    }
    for (size_t done = size; done < total; done *= 2) memcpy((char *)data + done, data, MIN(done, total - done));
}

void chars_fill(int width, void *to, uint32_t character, size_t count) {
    if (count == 0) return;
    if (width == 1 && count <= BLOCK) {
        char block[BLOCK];
        copy_bytes(to, memset(block, (int)character, sizeof block), count);
        return;
    }
    chars_set(width, to, 0, character);
    bytes_replicate(to, width, count * width);
}

// The union of the characters' bits needs the same form as the largest of them.
ALWAYS_INLINE uint32_t find_limit(int width, const void *data, size_t length) {
    uint32_t narrower_limit = width == 1 ? MAX_ASCII : width == 2 ? MAX_LATIN1 : MAX_BMP;
    size_t per_word = sizeof(uint64_t) / width;
    uint32_t bits = 0;
    size_t done = 0;
    for (; length - done >= BLOCK && bits <= narrower_limit; done += BLOCK) {
        uint64_t merged = 0;
        for (size_t i = 0; i < BLOCK; i += per_word) {
            uint64_t word;
            memcpy(&word, chars_at(width, data, done + i), sizeof word);
            merged |= word;
        }
        for (size_t i = 0; i < per_word; i++) bits |= chars_get(width, &merged, i);
    }
    for (; done < length && bits <= narrower_limit; done++) bits |= chars_get(width, data, done);
    return char_limit_for(bits);
}

uint32_t chars_limit(int width, const void *data, size_t length) { return BY_WIDTH(width, find_limit, data, length); }

ALWAYS_INLINE int compare_each(int b_width, int a_width, const void *a, const void *b, size_t length) {
    for (size_t i = 0; i < length; i++) {
        int difference = (int)chars_get(a_width, a, i) - (int)chars_get(b_width, b, i);
        if (difference) return difference;
    }
    return 0;
}

ALWAYS_INLINE int compare_with(int a_width, const void *a, const Chars *b, size_t length) {
    return BY_WIDTH(b->width, compare_each, a_width, a, b->data, length);
}

int chars_compare(const Chars *a, const Chars *b) {
    size_t length = MIN(a->length, b->length);
    int order = a->width == 1 && b->width == 1 ? memcmp(a->data, b->data, length)
                                               : BY_WIDTH(a->width, compare_with, a->data, b, length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}
