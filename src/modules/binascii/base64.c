// Base64 and uuencoding. Both write each three bytes as four characters of six bits.
#include <limits.h>

#include "modules/binascii/binascii.h"
#include "object/bytes.h"
#include "object/error.h"

enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_COUNT = 1 << DIGIT_BITS, NO_DIGIT = 0xFF };

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static size_t encoded_length(size_t length) { return (length + GROUP_BYTES - 1) / GROUP_BYTES * GROUP_DIGITS; }

ALWAYS_INLINE char *encode_group(const uint8_t *data, const char *digits, char *out) {
    uint32_t bits = (uint32_t)data[0] << 2 * CHAR_BIT | (uint32_t)data[1] << CHAR_BIT | data[2];
    out[0] = digits[bits >> 3 * DIGIT_BITS];
    out[1] = digits[(bits >> 2 * DIGIT_BITS) % DIGIT_COUNT];
    out[2] = digits[(bits >> DIGIT_BITS) % DIGIT_COUNT];
    out[3] = digits[bits % DIGIT_COUNT];
    return out + GROUP_DIGITS;
}

// A short last group is filled out with zeros.
static char *encode_groups(const uint8_t *data, size_t length, const char *digits, char *out) {
    for (; length >= GROUP_BYTES; length -= GROUP_BYTES, data += GROUP_BYTES) out = encode_group(data, digits, out);
    if (length == 0) return out;
    uint8_t last[GROUP_BYTES] = {0};
    return encode_group(memcpy(last, data, length), digits, out);
}

// Turns digits into bytes as soon as there are bits enough.
typedef struct Decoder {
    uint8_t *out;
    uint32_t bits;
    unsigned digit_count;  // Within the current group.
} Decoder;

ALWAYS_INLINE void decode_digit(Decoder *decoder, unsigned digit) {
    decoder->bits = decoder->bits << DIGIT_BITS | digit;
    decoder->digit_count = (decoder->digit_count + 1) % GROUP_DIGITS;
    if (decoder->digit_count != 1) {
        *decoder->out++ = (uint8_t)(decoder->bits >> decoder->digit_count * DIGIT_BITS % CHAR_BIT);
    }
}

Value base64_encode(Thread *t, Value module, const Arg *args) {
    size_t length = (size_t)args[0].buffer->length;
    bool wants_newline = args[1].flag;
    Value text = TRY(bytes_new(t, encoded_length(length) + wants_newline));
    char *end = encode_groups(args[0].buffer->data, length, base64_digits, bytes_data(text));
    size_t padding = (GROUP_BYTES - length % GROUP_BYTES) % GROUP_BYTES;
    memset(end - padding, '=', padding);
    if (wants_newline) *end = '\n';
    return text;
}

static const uint8_t *base64_values(void) {
    static uint8_t values[UINT8_MAX + 1];
    if (values[0] != NO_DIGIT) {
        memset(values, NO_DIGIT, sizeof values);
        for (int i = 0; i < DIGIT_COUNT; i++) values[(uint8_t)base64_digits[i]] = (uint8_t)i;
    }
    return values;
}

// Decodes for as long as whole groups of plain digits come, and returns where they stop.
static const uint8_t *decode_whole_groups(Decoder *decoder, const uint8_t *values, const uint8_t *at,
                                          const uint8_t *end) {
    uint8_t *out = decoder->out;
    for (; end - at >= GROUP_DIGITS; at += GROUP_DIGITS) {
        uint32_t digits[] = {values[at[0]], values[at[1]], values[at[2]], values[at[3]]};
        if ((digits[0] | digits[1] | digits[2] | digits[3]) == NO_DIGIT) break;
        uint32_t bits = digits[0] << 3 * DIGIT_BITS | digits[1] << 2 * DIGIT_BITS | digits[2] << DIGIT_BITS | digits[3];
        *out++ = (uint8_t)(bits >> 2 * CHAR_BIT);
        *out++ = (uint8_t)(bits >> CHAR_BIT);
        *out++ = (uint8_t)bits;
    }
    decoder->out = out;
    return at;
}

// Returns what is wrong, or NULL. Complete padding ends the text, and leaves no group open.
static const char *decode_base64(Decoder *decoder, const uint8_t *at, const uint8_t *end, bool is_strict) {
    const uint8_t *values = base64_values();
    if (is_strict && at < end && *at == '=') return "Leading padding not allowed";
    for (unsigned padding = 0; at < end; at++) {
        if (decoder->digit_count == 0 && (at = decode_whole_groups(decoder, values, at, end)) == end) break;
        if (*at == '=') {
            if (is_strict && decoder->digit_count == 0) return "Excess padding not allowed";
            if (decoder->digit_count + ++padding < GROUP_DIGITS || decoder->digit_count < 2) continue;
            decoder->digit_count = 0;
            return is_strict && at + 1 < end ? "Excess data after padding" : NULL;
        }
        if (values[*at] != NO_DIGIT) {
            if (is_strict && padding > 0) return "Discontinuous padding not allowed";
            padding = 0;
            decode_digit(decoder, values[*at]);
        } else if (is_strict) {
            return "Only base64 data is allowed";
        }
    }
    return decoder->digit_count > 1 ? "Incorrect padding" : NULL;
}

Value base64_decode(Thread *t, Value module, const Arg *args) {
    SCOPED_VIEW BufferView text = {0};
    TRY(binascii_acquire_text(t, args[0].value, &text));
    OWNED Value data = TRY(bytes_new(t, ((size_t)text.length / GROUP_DIGITS + 1) * GROUP_BYTES));
    Decoder decoder = {(uint8_t *)bytes_data(data)};
    const char *fault = decode_base64(&decoder, text.data, (const uint8_t *)text.data + text.length, args[1].flag);
    if (fault) return raise_error(t, binascii_error_type, "%s", fault);
    if (decoder.digit_count == 0) return binascii_finish(t, &data, decoder.out);
    return raise_error(
        t, binascii_error_type,
        "Invalid base64-encoded string: number of data characters (%zd) cannot be 1 more than a multiple of 4",
        ((char *)decoder.out - bytes_data(data)) / GROUP_BYTES * GROUP_DIGITS + 1);
}

// A uuencoded line is its length and then its data, with each digit written as that much more than a space.

Value uu_encode(Thread *t, Value module, const Arg *args) {
    enum { MAX_LINE_BYTES = 45 };
    size_t length = (size_t)args[0].buffer->length;
    if (length > MAX_LINE_BYTES) return raise_error(t, binascii_error_type, "At most 45 bytes at once");
    char digits[DIGIT_COUNT];
    for (int i = 0; i < DIGIT_COUNT; i++) digits[i] = (char)(' ' + i);
    if (args[1].flag) digits[0] = '`';
    Value line = TRY(bytes_new(t, 1 + encoded_length(length) + 1));
    *bytes_data(line) = digits[length];
    *encode_groups(args[0].buffer->data, length, digits, bytes_data(line) + 1) = '\n';
    return line;
}

static unsigned uu_value(uint8_t c) { return (unsigned)(c - ' ') % DIGIT_COUNT; }

Value uu_decode(Thread *t, Value module, const Arg *args) {
    SCOPED_VIEW BufferView text = {0};
    TRY(binascii_acquire_text(t, args[0].value, &text));
    const uint8_t *line = text.data;
    size_t length = uu_value(text.length > 0 ? line[0] : '\0');
    OWNED Value data = TRY(bytes_new(t, length));
    Decoder decoder = {(uint8_t *)bytes_data(data)};
    ssize_t at = 1;
    for (; decoder.out < (uint8_t *)bytes_data(data) + length; at++) {
        // Mail can strip a line's trailing spaces, so whatever is missing is taken for those.
        uint8_t c = at < text.length && line[at] != '\n' && line[at] != '\r' ? line[at] : ' ';
        if (c < ' ' || c > '`') return raise_error(t, binascii_error_type, "Illegal char");
        decode_digit(&decoder, uu_value(c));
    }
    for (; at < text.length; at++) {
        if (!line[at] || !strchr(" `\r\n", line[at])) return raise_error(t, binascii_error_type, "Trailing garbage");
    }
    return take(&data);
}
