// Copying, measuring and comparing characters. Loops go by blocks of a fixed count, which compilers vectorise.
#include "object/text/chars.h"

#include <wchar.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "object/ascii.h"
#include "object/text/lanes.h"

enum { BLOCK = 16 };

const uint8_t ascii_hex_ranks[UINT8_MAX + 1] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                                12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};

// Spelt out in vectors, since a profile-guided build finds it too rare to vectorise.
ALWAYS_INLINE void widen_fourfold(void *to, const void *from) {
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128(from), zeros = {0}, *words = to;
    __m128i low = _mm_unpacklo_epi8(bytes, zeros), high = _mm_unpackhi_epi8(bytes, zeros);
    _mm_storeu_si128(words++, _mm_unpacklo_epi16(low, zeros));
    _mm_storeu_si128(words++, _mm_unpackhi_epi16(low, zeros));
    _mm_storeu_si128(words++, _mm_unpacklo_epi16(high, zeros));
    _mm_storeu_si128(words, _mm_unpackhi_epi16(high, zeros));
#else
    for (size_t i = 0; i < BLOCK; i++) chars_set(4, to, i, chars_get(1, from, i));
#endif
}

ALWAYS_INLINE void convert(int from_width, int width, void *restrict to, const void *restrict from, size_t length) {
    size_t done = 0;
    for (; length - done >= BLOCK; done += BLOCK) {
        if (from_width == 1 && width == 4) {
            widen_fourfold(chars_at(width, to, done), chars_at(from_width, from, done));
            continue;
        }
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

// `limit` is one of the MAX_ constants.
ALWAYS_INLINE bool exceeds(int width, Lanes lanes, uint32_t limit) {
    if (width == 1) return lanes_mask(lanes) != 0;
    return lanes_mask(lanes_equal(1, lanes & lanes_filled(width, ~limit), 0)) != ALL_LANES;
}

// The union of the characters' bits needs the same form as the largest of them.
ALWAYS_INLINE uint32_t find_limit(int width, const void *data, size_t length) {
    enum { LANES_AT_ONCE = 8 };
    uint32_t narrower_limit = width == 1 ? MAX_ASCII : width == 2 ? MAX_LATIN1 : MAX_BMP;
    size_t step = LANES_SIZE / width;
    if (length < step) {
        uint32_t bits = 0;
        for (size_t i = 0; i < length; i++) bits |= chars_get(width, data, i);
        return char_limit_for(bits);
    }
    Lanes merged = lanes_load(chars_at(width, data, length - step));
    size_t done = 0;
    for (; length - done >= LANES_AT_ONCE * step; done += LANES_AT_ONCE * step) {
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES_AT_ONCE; i++) merged |= lanes_load(chars_at(width, data, done + i * step));
        if (exceeds(width, merged, narrower_limit)) break;
    }
    for (size_t stop = MIN(length, done + LANES_AT_ONCE * step); stop - done >= step; done += step) {
        merged |= lanes_load(chars_at(width, data, done));
    }
    if (width == 4 && exceeds(width, merged, MAX_BMP)) return MAX_CODE_POINT;
    if (width > 1 && exceeds(width, merged, MAX_LATIN1)) return MAX_BMP;
    return exceeds(width, merged, MAX_ASCII) ? MAX_LATIN1 : MAX_ASCII;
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

// Wide characters are stored with their low byte first, so memcmp cannot order them; but it can pass what is equal.
static size_t equal_prefix(const Chars *a, const Chars *b, size_t length) {
    enum { LONG_STEP = 1024 };
    size_t size = length * a->width, done = 0;
    const char *left = a->data, *right = b->data;
    while (size - done >= LONG_STEP && memcmp(left + done, right + done, LONG_STEP) == 0) done += LONG_STEP;
    while (size - done >= LANES_SIZE && memcmp(left + done, right + done, LANES_SIZE) == 0) done += LANES_SIZE;
    return done >> a->width / 2;
}

static int compare_wide(const Chars *a, const Chars *b, size_t length) {
    if (a->width == sizeof(wchar_t) && b->width == sizeof(wchar_t)) return wmemcmp(a->data, b->data, length);
    if (a->width == b->width && length < LANES_SIZE) return compare_each(2, 2, a->data, b->data, length);
    size_t start = a->width == b->width ? equal_prefix(a, b, length) : 0;
    Chars rest = chars_slice(*b, start, length);
    return BY_WIDTH(a->width, compare_with, chars_at(a->width, a->data, start), &rest, rest.length);
}

int chars_compare(const Chars *a, const Chars *b) {
    size_t length = MIN(a->length, b->length);
    int order = a->width == 1 && b->width == 1 ? memcmp(a->data, b->data, length) : compare_wide(a, b, length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}
