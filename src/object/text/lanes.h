// Sixteen bytes of text at once. A test of them gives a mask with one bit for each byte, lowest first.
#pragma once
#include <string.h>

#include "base/attributes.h"

enum { LANES_SIZE = 16, ALL_LANES = (1 << LANES_SIZE) - 1 };
typedef char Lanes __attribute__((vector_size(LANES_SIZE)));
typedef uint8_t ByteLanes __attribute__((vector_size(LANES_SIZE)));
typedef uint16_t ShortLanes __attribute__((vector_size(LANES_SIZE)));
typedef uint32_t WordLanes __attribute__((vector_size(LANES_SIZE)));

ALWAYS_INLINE Lanes lanes_load(const void *data) {
    Lanes lanes;
    memcpy(&lanes, data, sizeof lanes);
    return lanes;
}

// All ones in each character of `width` bytes that is `character`, and zeros elsewhere.
ALWAYS_INLINE Lanes lanes_equal(int width, Lanes lanes, uint32_t character) {
    if (width == 1) return (Lanes)((ByteLanes)lanes == (uint8_t)character);
    return width == 2 ? (Lanes)((ShortLanes)lanes == (uint16_t)character) : (Lanes)((WordLanes)lanes == character);
}

// All ones in each byte from `first` to `last`.
ALWAYS_INLINE Lanes lanes_within(Lanes lanes, uint8_t first, uint8_t last) {
    return (Lanes)((ByteLanes)lanes - first <= (uint8_t)(last - first));
}

// The same for characters of `width` bytes, which must be able to hold `last`.
ALWAYS_INLINE Lanes lanes_between(int width, Lanes lanes, uint32_t first, uint32_t last) {
    if (width == 1) return lanes_within(lanes, first, last);
    if (width == 2) return (Lanes)((ShortLanes)lanes - (uint16_t)first <= (uint16_t)(last - first));
    return (Lanes)((WordLanes)lanes - first <= last - first);
}

// `character`, in each of `width` bytes.
ALWAYS_INLINE Lanes lanes_filled(int width, uint32_t character) {
    if (width == 1) return (Lanes)((ByteLanes){0} + (uint8_t)character);
    return width == 2 ? (Lanes)((ShortLanes){0} + (uint16_t)character) : (Lanes)((WordLanes){0} + character);
}

// The top bit of each byte.
ALWAYS_INLINE unsigned lanes_mask(Lanes lanes) {
#ifdef __SSE2__
    return __builtin_ia32_pmovmskb128(lanes);
#else
    unsigned mask = 0;
    for (int i = 0; i < LANES_SIZE; i++) mask |= (unsigned)((int8_t)lanes[i] < 0) << i;
    return mask;
#endif
}
