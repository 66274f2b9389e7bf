// A sequence is a lead byte, whose high bits give its length, and then six bits in each further byte.
#include "base/utf8.h"

#include <string.h>

enum {
    PAYLOAD_BITS = 6,
    PAYLOAD_MASK = 0x3F,
    CONTINUATION_MARK = 0x80,
    FIRST_SURROGATE = 0xD800,
    LAST_SURROGATE = 0xDFFF,
    LAST_CODE_POINT = 0x10FFFF,
};

static const uint8_t lead_marks[UTF8_MAX_LENGTH + 1] = {0, 0x00, 0xC0, 0xE0, 0xF0};

size_t utf8_encode(uint32_t code_point, char *out) {
    size_t length = utf8_encoded_length(code_point);
    for (size_t i = length - 1; i > 0; i--) {
        out[i] = (char)(CONTINUATION_MARK | (code_point & PAYLOAD_MASK));
        code_point >>= PAYLOAD_BITS;
    }
    out[0] = (char)(lead_marks[length] | code_point);
    return length;
}

size_t utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    if (size == 0) return 0;
    uint8_t lead = (uint8_t)text[0];
    if (utf8_is_continuation(lead)) return 0;
    size_t length = 1;
    while (length < UTF8_MAX_LENGTH && lead >= lead_marks[length + 1]) length++;
    if (length > size) return 0;
    uint32_t value = lead - lead_marks[length];
    for (size_t i = 1; i < length; i++) {
        if (!utf8_is_continuation((uint8_t)text[i])) return 0;
        value = value << PAYLOAD_BITS | ((uint8_t)text[i] & PAYLOAD_MASK);
    }
    if (utf8_encoded_length(value) != length || value > LAST_CODE_POINT) return 0;
    if (value >= FIRST_SURROGATE && value <= LAST_SURROGATE) return 0;
    *code_point = value;
    return length;
}

size_t utf8_ascii_prefix(const char *text, size_t size) {
    const uint64_t high_bits = 0x8080808080808080;
    size_t length = 0;
    uint64_t word;
    for (; size - length >= sizeof word; length += sizeof word) {
        memcpy(&word, text + length, sizeof word);
        if (word & high_bits) break;
    }
    if (length > 0 && size - length < sizeof word) {
        memcpy(&word, text + size - sizeof word, sizeof word);
        if (!(word & high_bits)) return size;
    }
    while (length < size && (uint8_t)text[length] < CONTINUATION_MARK) length++;
    return length;
}

size_t utf8_valid_prefix(const char *text, size_t size) {
    size_t length = 0;
    for (;;) {
        length += utf8_ascii_prefix(text + length, size - length);
        uint32_t code_point;
        size_t step = utf8_decode(text + length, size - length, &code_point);
        if (step == 0) return length;
        length += step;
    }
}

size_t utf8_count(const char *text, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) count += !utf8_is_continuation((uint8_t)text[i]);
    return count;
}
