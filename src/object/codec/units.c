// UTF-16 and UTF-32: text as units of two or four bytes, in either order. The machine's own order is little-endian.
#include <limits.h>

#include "object/bytes.h"
#include "object/codec/recovery.h"
#include "object/text/lanes.h"
#include "object/unicode.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "unmarked text is in the machine's order");

// Calls `template` with the size of a unit and whether to swap its bytes as constants.
#define BY_UNIT(unit_size, order, template, ...)                                                                  \
    ((unit_size) == 2 ? ((order) == ORDER_BIG ? template(2, true, __VA_ARGS__) : template(2, false, __VA_ARGS__)) \
                      : ((order) == ORDER_BIG ? template(4, true, __VA_ARGS__) : template(4, false, __VA_ARGS__)))

ALWAYS_INLINE uint32_t swap_unit(int unit_size, bool is_swapped, uint32_t unit) {
    if (!is_swapped) return unit;
    return unit_size == 2 ? __builtin_bswap16(unit) : __builtin_bswap32(unit);
}

ALWAYS_INLINE uint32_t load_unit(int unit_size, bool is_swapped, const uint8_t *bytes) {
    uint32_t unit = 0;
    memcpy(&unit, bytes, unit_size);
    return swap_unit(unit_size, is_swapped, unit);
}

ALWAYS_INLINE uint8_t *store_unit(int unit_size, bool is_swapped, uint8_t *bytes, uint32_t unit) {
    unit = swap_unit(unit_size, is_swapped, unit);
    memcpy(bytes, &unit, unit_size);
    return bytes + unit_size;
}

static const char *encoding_name(int unit_size, ByteOrder order) {
    static const char *const names[2][3] = {{"utf-16-le", "utf-16", "utf-16-be"}, {"utf-32-le", "utf-32", "utf-32-be"}};
    return names[unit_size == 4][order - ORDER_LITTLE];
}

// Whether each unit, in the machine's order, is a character by itself.
ALWAYS_INLINE bool are_characters(int unit_size, const void *units, size_t count) {
    size_t i = 0;
    Lanes odd_ones = {0};
    for (size_t step = LANES_SIZE / unit_size; count - i >= step; i += step) {
        Lanes lanes = lanes_load(chars_at(unit_size, units, i));
        odd_ones |= lanes_between(unit_size, lanes, HIGH_SURROGATE_START, SURROGATE_END - 1);
        if (unit_size == 4) odd_ones |= (Lanes)((WordLanes)lanes > MAX_CODE_POINT);
    }
    for (; i < count; i++) {
        uint32_t unit = chars_get(unit_size, units, i);
        if (is_surrogate(unit) || unit > MAX_CODE_POINT) return false;
    }
    return !lanes_mask(odd_ones);
}

// Copies units of two bytes, which need not be aligned, into the other order.
static void swap_short_units(void *to, const void *from, size_t size) {
    size_t i = 0;
    for (; size - i >= LANES_SIZE; i += LANES_SIZE) {
        ShortLanes units = (ShortLanes)lanes_load(chars_at(1, from, i));
        units = units << CHAR_BIT | units >> CHAR_BIT;
        memcpy(chars_at(1, to, i), &units, sizeof units);
    }
    for (; i < size; i += 2) store_unit(2, false, chars_at(1, to, i), load_unit(2, true, chars_at(1, from, i)));
}

// Decodes big-endian UTF-16 for as long as whole blocks of it have no surrogate.
static void decode_swapped_blocks(Decoding *job) {
    uint16_t block[BUILDER_INLINE_SIZE];
    for (; job->size - job->position >= sizeof block; job->position += sizeof block) {
        swap_short_units(block, job->data + job->position, sizeof block);
        if (!are_characters(2, block, COUNT_OF(block))) return;
        str_builder_append_chars(job->out, 2, block, COUNT_OF(block));
    }
}

// Decodes up to the first fault, or nearly to the end.
ALWAYS_INLINE void decode_blocks(int unit_size, bool is_swapped, Decoding *job) {
    enum { BLOCK = 256 };
    uint32_t spare[BLOCK];
    for (size_t count = 1; count > 0;) {
        bool is_direct = job->out->width == sizeof *spare && job->out->capacity - job->out->length >= BLOCK;
        uint32_t *block = is_direct ? chars_at(sizeof *spare, job->out->data, job->out->length) : spare;
        const uint8_t *bytes = job->data + job->position;
        size_t units = (job->size - job->position) / unit_size;
        if (units < 2) return;
        // The last unit is left, since it may begin a pair.
        const uint8_t *end = bytes + MIN(BLOCK, units - 1) * unit_size;
        for (count = 0; bytes < end; bytes += unit_size) {
            uint32_t unit = load_unit(unit_size, is_swapped, bytes);
            if (UNLIKELY(is_surrogate(unit) || unit > MAX_CODE_POINT)) {
                uint32_t low = unit_size == 2 ? load_unit(unit_size, is_swapped, bytes + unit_size) : 0;
                if (!is_high_surrogate(unit) || !is_low_surrogate(low)) break;
                unit = surrogates_join(unit, low);
                bytes += unit_size;
            }
            block[count++] = unit;
        }
        if (is_direct) {
            job->out->length += count;
        } else if (count > 0) {
            str_builder_append_chars(job->out, sizeof *block, block, count);
        }
        job->position = bytes - job->data;
    }
}

// Decodes one character or recovers from one fault. VALUE_EXHAUSTED if it must wait for more input.
ALWAYS_INLINE Value decode_one(int unit_size, bool is_swapped, Decoding *job) {
    size_t left = job->size - job->position;
    size_t end = job->position + unit_size;
    if (left < (size_t)unit_size) {
        return job->is_final ? decoding_recover(job, job->size, "truncated data") : VALUE_EXHAUSTED;
    }
    uint32_t unit = load_unit(unit_size, is_swapped, job->data + job->position);
    if (unit > MAX_CODE_POINT) return decoding_recover(job, end, "code point not in range(0x110000)");
    if (is_surrogate(unit)) {
        if (unit_size == 4) {
            return decoding_recover(job, end, "code point in surrogate code point range(0xd800, 0xe000)");
        }
        if (is_low_surrogate(unit)) return decoding_recover(job, end, "illegal encoding");
        if (left < 4) {
            return job->is_final ? decoding_recover(job, job->size, "unexpected end of data") : VALUE_EXHAUSTED;
        }
        uint32_t low = load_unit(unit_size, is_swapped, job->data + end);
        if (!is_low_surrogate(low)) return decoding_recover(job, end, "illegal UTF-16 surrogate");
        unit = surrogates_join(unit, low);
        end += unit_size;
    }
    str_builder_append_char(job->out, unit);
    job->position = end;
    return VALUE_NONE;
}

ALWAYS_INLINE Value decode_units(int unit_size, bool is_swapped, Decoding *job) {
    for (;;) {
        decode_blocks(unit_size, is_swapped, job);
        if (job->position == job->size || is_exhausted(TRY(decode_one(unit_size, is_swapped, job)))) return VALUE_NONE;
    }
}

Value units_to_str(Thread *t, int unit_size, const char *data, size_t size, const char *errors, ByteOrder *order,
                   size_t *consumed) {
    size_t start = 0;
    if (*order == ORDER_UNMARKED && size >= (size_t)unit_size) {
        if (load_unit(unit_size, false, (const uint8_t *)data) == BYTE_ORDER_MARK) *order = ORDER_LITTLE;
        if (load_unit(unit_size, true, (const uint8_t *)data) == BYTE_ORDER_MARK) *order = ORDER_BIG;
        if (*order != ORDER_UNMARKED) start = unit_size;
    }
    size_t count = (size - start) >> unit_size / 2;
    bool is_native = *order != ORDER_BIG && (((uintptr_t)data | size) & (unit_size - 1)) == 0;
    if (is_native &&
        (unit_size == 2 ? are_characters(2, data + start, count) : are_characters(4, data + start, count))) {
        if (consumed) *consumed = size;
        return str_from_chars(t, unit_size, data + start, count);
    }
    const char *name = encoding_name(unit_size, *order == ORDER_BIG ? ORDER_BIG : ORDER_LITTLE);
    DECODING(job, t, name, errors, data, size, !consumed);
    job.position = start;
    str_builder_reserve(job.out, size / unit_size, 0);
    if (unit_size == 2 && *order == ORDER_BIG) decode_swapped_blocks(&job);
    TRY(BY_UNIT(unit_size, *order, decode_units, &job));
    return decoding_finish(&job, consumed);
}

// Appends the characters up to the first surrogate, and says how many there were.
ALWAYS_INLINE size_t encode_chars(int width, int unit_size, bool is_swapped, StrBuilder *out, Chars chars) {
    uint8_t *end = (uint8_t *)out->data + out->length;
    size_t count = 0;
    for (; count < chars.length; count++) {
        uint32_t character = chars_get(width, chars.data, count);
        if (is_surrogate(character)) break;
        if (unit_size == 2 && character > MAX_BMP) {
            end = store_unit(unit_size, is_swapped, end, high_surrogate_of(character));
            character = low_surrogate_of(character);
        }
        end = store_unit(unit_size, is_swapped, end, character);
    }
    out->length = end - (uint8_t *)out->data;
    return count;
}

static bool is_one_to_one(int unit_size, Chars chars) {
    if (chars.width == 2) return are_characters(2, chars.data, chars.length);
    return chars.width == 1 || (unit_size == 4 && are_characters(4, chars.data, chars.length));
}

ALWAYS_INLINE size_t encode_units(int unit_size, bool is_swapped, StrBuilder *out, Chars chars) {
    return BY_WIDTH(chars.width, encode_chars, unit_size, is_swapped, out, chars);
}

static size_t append_units(StrBuilder *out, int unit_size, ByteOrder order, Chars chars) {
    if (!str_builder_reserve(out, chars.length * MAX(unit_size, chars.width), 0)) return chars.length;
    return BY_UNIT(unit_size, order, encode_units, out, chars);
}

Value str_to_units(Thread *t, int unit_size, Value s, const char *errors, ByteOrder order) {
    if ((order != ORDER_BIG || unit_size == 2) && is_one_to_one(unit_size, str_chars(s))) {
        size_t mark_size = order == ORDER_UNMARKED ? unit_size : 0;
        Value result = TRY(bytes_new(t, mark_size + str_length(s) * unit_size));
        if (mark_size) chars_set(unit_size, bytes_data(result), 0, BYTE_ORDER_MARK);
        chars_copy(unit_size, bytes_data(result) + mark_size, str_chars(s));
        if (order == ORDER_BIG) swap_short_units(bytes_data(result), bytes_data(result), bytes_length(result));
        return result;
    }
    const char *reason = "surrogates not allowed";
    ENCODING(job, t, encoding_name(unit_size, order), errors, s);
    if (order == ORDER_UNMARKED) append_units(job.out, unit_size, order, (Chars){&(uint16_t){BYTE_ORDER_MARK}, 1, 2});
    for (;;) {
        job.position += append_units(job.out, unit_size, order, chars_slice(job.chars, job.position, job.chars.length));
        size_t start = job.position;
        if (start == job.chars.length) return str_builder_finish(t, job.out);
        OWNED Value replacement = TRY(encoding_recover(&job, start + 1, reason));
        if (is_str(replacement) && str_is_ascii(replacement)) {
            append_units(job.out, unit_size, order, str_chars(replacement));
        } else if (is_bytes(replacement) && bytes_length(replacement) % unit_size == 0) {
            str_builder_append_chars(job.out, 1, bytes_data(replacement), bytes_length(replacement));
        } else {
            return encoding_refuse(&job, start, start + 1, reason);
        }
    }
}
