// Integers of 1, 2, 4 or 8 bytes in memory, at any alignment and in either byte order.
#pragma once
#include <limits.h>
#include <string.h>

#include "base/attributes.h"

enum { HOST_IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

// How many bits of a 64-bit word an integer of `size` bytes leaves unused.
ALWAYS_INLINE unsigned integer_spare_bits(size_t size) { return (unsigned)(sizeof(uint64_t) - size) * CHAR_BIT; }

ALWAYS_INLINE uint64_t integer_reorder(uint64_t bits, size_t size, bool is_little_endian) {
    return is_little_endian == HOST_IS_LITTLE_ENDIAN ? bits : __builtin_bswap64(bits) >> integer_spare_bits(size);
}

#define INTEGER_LOAD_AS(Type)                 \
    ({                                        \
        Type loaded_;                         \
        memcpy(&loaded_, at, sizeof loaded_); \
        loaded_;                              \
    })

ALWAYS_INLINE uint64_t integer_load(const void *at, size_t size, bool is_little_endian) {
    switch (size) {
        case sizeof(uint8_t): return INTEGER_LOAD_AS(uint8_t);
        case sizeof(uint16_t): return integer_reorder(INTEGER_LOAD_AS(uint16_t), size, is_little_endian);
        case sizeof(uint32_t): return integer_reorder(INTEGER_LOAD_AS(uint32_t), size, is_little_endian);
        default: return integer_reorder(INTEGER_LOAD_AS(uint64_t), size, is_little_endian);
    }
}

ALWAYS_INLINE int64_t integer_load_signed(const void *at, size_t size, bool is_little_endian) {
    return (int64_t)(integer_load(at, size, is_little_endian) << integer_spare_bits(size)) >> integer_spare_bits(size);
}

// Stores the low bytes of `bits`.
ALWAYS_INLINE void integer_store(void *at, size_t size, bool is_little_endian, uint64_t bits) {
    bits = integer_reorder(bits, size, is_little_endian);
    switch (size) {
        case sizeof(uint8_t): *(uint8_t *)at = (uint8_t)bits; break;
        case sizeof(uint16_t): memcpy(at, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t)); break;
        case sizeof(uint32_t): memcpy(at, &(uint32_t){(uint32_t)bits}, sizeof(uint32_t)); break;
        default: memcpy(at, &bits, sizeof bits); break;
    }
}

ALWAYS_INLINE uint64_t integer_unsigned_max(size_t size) { return UINT64_MAX >> integer_spare_bits(size); }
ALWAYS_INLINE int64_t integer_signed_max(size_t size) { return INT64_MAX >> integer_spare_bits(size); }
ALWAYS_INLINE int64_t integer_signed_min(size_t size) { return -integer_signed_max(size) - 1; }
