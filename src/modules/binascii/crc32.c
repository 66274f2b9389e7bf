// Row n of the table gives what a byte adds to the sum once n more have followed it, so many can be looked up at once.
#include "modules/binascii/crc32.h"

#include <limits.h>

#include "base/attributes.h"

enum { STRIDE = 16 };
static uint32_t table[STRIDE][UINT8_MAX + 1];

static void fill_table(void) {
    const uint32_t polynomial = 0xEDB88320;
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        uint32_t remainder = byte;
        for (int i = 0; i < CHAR_BIT; i++) remainder = remainder >> 1 ^ (remainder & 1 ? polynomial : 0);
        table[0][byte] = remainder;
    }
    for (int row = 1; row < STRIDE; row++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            table[row][byte] = table[row - 1][byte] >> CHAR_BIT ^ table[0][(uint8_t)table[row - 1][byte]];
        }
    }
}

// `count` is at least the size of the sum.
ALWAYS_INLINE uint32_t add_bytes(size_t count, uint32_t sum, const uint8_t *data) {
    uint32_t next = 0;
#pragma GCC unroll 16
    for (size_t i = count; i-- > 0;) {
        uint8_t carried = i < sizeof sum ? (uint8_t)(sum >> i * CHAR_BIT) : 0;
        next ^= table[count - 1 - i][data[i] ^ carried];
    }
    return next;
}

uint32_t crc32_update(uint32_t sum, const uint8_t *data, size_t length) {
    if (UNLIKELY(!table[0][1])) fill_table();
    sum = ~sum;
    for (; length >= STRIDE; length -= STRIDE, data += STRIDE) sum = add_bytes(STRIDE, sum, data);
    for (; length >= sizeof sum; length -= sizeof sum, data += sizeof sum) sum = add_bytes(sizeof sum, sum, data);
    for (size_t i = 0; i < length; i++) sum = sum >> CHAR_BIT ^ table[0][(uint8_t)sum ^ data[i]];
    return ~sum;
}
