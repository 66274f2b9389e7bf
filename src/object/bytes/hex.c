// Bytes to and from hexadecimal text.
#include "object/bytes/hex.h"

#include <limits.h>

#include "object/bytes/shared.h"
#include "object/operations.h"

static Value read_separator(Thread *t, Value separator, char *character) {
    ssize_t length;
    TRY(length_of(t, separator, &length));
    if (length != 1) return raise_error(t, &value_error_type, "sep must be length 1.");
    if (!is_str(separator) && !is_bytes(separator)) {
        return raise_error(t, &type_error_type, "sep must be str or bytes.");
    }
    Text text = text_view(separator);
    uint32_t first = text_at(text.kind, &text, 0);
    *character = (char)first;
    return first <= MAX_ASCII ? VALUE_NONE : raise_error(t, &value_error_type, "sep must be ASCII.");
}

char *hex_write_digits(char *out, const uint8_t *bytes, size_t length) {
    static char pairs[UINT8_MAX + 1][2];
    for (uint32_t byte = 0; !pairs[UINT8_MAX][0]; byte++) {
        pairs[byte][0] = ascii_hex_digit(byte >> HEX_DIGIT_BITS);
        pairs[byte][1] = ascii_hex_digit(byte);
    }
    for (size_t i = 0; i < length; i++) memcpy(out + 2 * i, pairs[bytes[i]], 2);
    return out + 2 * length;
}

static Value write_hex(Thread *t, const uint8_t *bytes, size_t length, char separator, ssize_t group_size) {
    if (length == 0) return retain(EMPTY_STR);
    size_t group = group_size == 0 ? length : (size_t)(group_size < 0 ? -group_size : group_size);
    Value result = TRY(str_new(t, length * 2 + (length - 1) / group, MAX_ASCII));
    char *out = ascii_str_data(result);
    if (group == 1) {
        for (size_t i = 0; i < length; i++) {
            if (i > 0) *out++ = separator;
            *out++ = ascii_hex_digit(bytes[i] >> HEX_DIGIT_BITS);
            *out++ = ascii_hex_digit(bytes[i]);
        }
        return result;
    }
    size_t stop = group_size > 0 ? (length - 1) % group + 1 : group;
    for (size_t i = 0; i < length; stop += group) {
        if (i > 0) *out++ = separator;
        out = hex_write_digits(out, bytes + i, MIN(stop, length) - i);
        i = stop;
    }
    return result;
}

Value bytes_to_hex(Thread *t, const void *data, size_t length, Value separator, int group_size) {
    char character = 0;
    if (!is_empty(separator)) TRY(read_separator(t, separator, &character));
    return write_hex(t, data, length, character, is_empty(separator) ? 0 : group_size);
}

Value binary_hex(Thread *t, Value self, const Arg *args) {
    // The separator's __len__ must not be able to resize a bytearray.
    bool is_mutable = !is_bytes(self);
    Chars chars = text_view(self).chars;
    if (is_mutable) as_bytearray(self)->exports++;
    Value result = bytes_to_hex(t, chars.data, chars.length, args[0].value, args[1].integer);
    if (is_mutable) as_bytearray(self)->exports--;
    return result;
}

static Value refuse_digit(Thread *t, size_t position) {
    return raise_error(t, &value_error_type, "non-hexadecimal number found in fromhex() arg at position %zu", position);
}

size_t hex_read_digits(uint8_t *out, const uint8_t *text, size_t most) {
    enum { STEP = LANES_SIZE / 2 };
    typedef uint8_t HalfLanes __attribute__((vector_size(STEP)));
    size_t count = 0;
    for (; most - count >= STEP; count += STEP) {
        Lanes lanes = lanes_load(text + 2 * count), letters = lanes_within(lanes | ASCII_CASE_BIT, 'a', 'f');
        if (lanes_mask(letters | lanes_within(lanes, '0', '9')) != ALL_LANES) break;
        ShortLanes pairs = (ShortLanes)((lanes & (HEX_BASE - 1)) + (letters & (DECIMAL_BASE - 1)));
        HalfLanes bytes = __builtin_convertvector(pairs << HEX_DIGIT_BITS | pairs >> CHAR_BIT, HalfLanes);
        memcpy(out + count, &bytes, sizeof bytes);
    }
    for (int byte; count < most; out[count++] = byte) {
        byte = ascii_hex_value(text[2 * count]) * HEX_BASE | ascii_hex_value(text[2 * count + 1]);
        if (byte < 0) break;
    }
    return count;
}

static Value read_hex(Thread *t, Value s) {
    size_t length = str_length(s);
    for (size_t i = 0; !str_is_ascii(s); i++) {
        if (str_char_at(s, i) > MAX_ASCII) return refuse_digit(t, i);
    }
    const uint8_t *text = str_data(s);
    BYTES_BUILDER(out);
    if (!str_builder_reserve(&out, length / 2, 0)) return raise_memory_error(t);
    uint8_t *end = out.data;
    for (size_t i = 0; i < length; i++) {
        size_t count = hex_read_digits(end, text + i, (length - i) / 2);
        end += count;
        i += 2 * count;
        if (i < length && !ascii_is_space(text[i])) return refuse_digit(t, i + (ascii_hex_value(text[i]) >= 0));
    }
    out.length = end - (uint8_t *)out.data;
    return str_builder_finish(t, &out);
}

Value binary_fromhex(Thread *t, Value type, const Arg *args) {
    OWNED Value result = TRY(read_hex(t, args[0].value));
    if (!(as_type(type)->flags & TYPE_BYTES_SUBCLASS)) {
        replace(&result, TRY(bytearray_from(t, bytes_data(result), bytes_length(result))));
    }
    return type_of(result) == as_type(type) ? take(&result) : CALL(t, type, result);
}
