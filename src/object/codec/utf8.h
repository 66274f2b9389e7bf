// The bit patterns of UTF-8, for the loops that must not call out for each character.
#pragma once
#include "base/utf8.h"

enum {
    UTF8_CONTINUATION = 0x80,
    UTF8_LEAD_OF_TWO = 0xC0,
    UTF8_LEAD_OF_THREE = 0xE0,
    UTF8_LEAD_OF_FOUR = 0xF0,
    UTF8_PAYLOAD_BITS = 6,
    UTF8_SURROGATE_SIZE = 3,
    MAX_OF_TWO_BYTES = 0x7FF,
    FIRST_LEAD = 0xC2,
};

// The bits that a continuation byte carries, added to those gathered so far.
ALWAYS_INLINE uint32_t utf8_extend(uint32_t bits, uint8_t continuation) {
    return bits << UTF8_PAYLOAD_BITS | (continuation ^ UTF8_CONTINUATION);
}

// What three bytes spell, overlong or a surrogate as it may be; or zero if they are not such a sequence.
ALWAYS_INLINE uint32_t utf8_read_three(const uint8_t *bytes) {
    if (bytes[0] < UTF8_LEAD_OF_THREE || bytes[0] >= UTF8_LEAD_OF_FOUR) return 0;
    if (!utf8_is_continuation(bytes[1]) || !utf8_is_continuation(bytes[2])) return 0;
    return utf8_extend(utf8_extend(bytes[0] - UTF8_LEAD_OF_THREE, bytes[1]), bytes[2]);
}
