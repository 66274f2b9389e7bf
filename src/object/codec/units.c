// UTF-16 and UTF-32: text as units of two or four bytes, in either order. The machine's own order is little-endian.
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

// Decodes whole blocks of units that are characters by themselves, in loops that the compiler can vectorise.
ALWAYS_INLINE void decode_blocks(int unit_size, bool is_swapped, Decoding *job) {
    enum { BLOCK = 64 };
    while (job->size - job->position >= (size_t)BLOCK * unit_size) {
        uint32_t block[BLOCK];
        unsigned odd_ones = 0;
        for (size_t i = 0; i < BLOCK; i++) {
            uint32_t unit = load_unit(unit_size, is_swapped, job->data + job->position + i * unit_size);
            odd_ones |= is_surrogate(unit) | (unit > MAX_CODE_POINT);
            chars_set(unit_size, block, i, unit);
        }
        if (odd_ones) return;
        str_builder_append_chars(job->out, unit_size, block, BLOCK);
        job->position += (size_t)BLOCK * unit_size;
    }
}

// Decodes one character or recovers from one fault. VALUE_EXHAUSTED if it must wait for more input.
ALWAYS_INLINE Value decode_one(int unit_size, bool is_swapped, Decoding *job) {
    size_t left = job->size - job->position;
    size_t end = job->position + unit_size;
    if (left < (size_t)unit_size)
        return job->is_final ? decoding_recover(job, job->size, "truncated data") : VALUE_EXHAUSTED;
    uint32_t unit = load_unit(unit_size, is_swapped, job->data + job->position);
    if (unit > MAX_CODE_POINT) return decoding_recover(job, end, "code point not in range(0x110000)");
    if (is_surrogate(unit)) {
        if (unit_size == 4) {
            return decoding_recover(job, end, "code point in surrogate code point range(0xd800, 0xe000)");
        }
        if (is_low_surrogate(unit)) return decoding_recover(job, end, "illegal encoding");
        if (left < 4)
            return job->is_final ? decoding_recover(job, job->size, "unexpected end of data") : VALUE_EXHAUSTED;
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
    enum { SINGLES_BETWEEN_BLOCKS = 64 };
    for (size_t step = 0; job->position < job->size; step++) {
        if (step % SINGLES_BETWEEN_BLOCKS == 0) {
            decode_blocks(unit_size, is_swapped, job);
        } else if (is_exhausted(TRY(decode_one(unit_size, is_swapped, job)))) {
            break;
        }
    }
    return VALUE_NONE;
}

Value units_to_str(Thread *t, int unit_size, const char *data, size_t size, const char *errors, ByteOrder *order,
                   size_t *consumed) {
    DECODING(job, t, NULL, errors, data, size, !consumed);
    if (*order == ORDER_UNMARKED && size >= (size_t)unit_size) {
        if (load_unit(unit_size, false, job.data) == BYTE_ORDER_MARK) *order = ORDER_LITTLE;
        if (load_unit(unit_size, true, job.data) == BYTE_ORDER_MARK) *order = ORDER_BIG;
        if (*order != ORDER_UNMARKED) job.position = unit_size;
    }
    job.recovery.encoding = encoding_name(unit_size, *order == ORDER_BIG ? ORDER_BIG : ORDER_LITTLE);
    str_builder_reserve(job.out, size / unit_size, 0);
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

static bool has_surrogates(const uint16_t *units, size_t length) {
    size_t i = 0;
    for (size_t step = LANES_SIZE / sizeof *units; length - i >= step; i += step) {
        ShortLanes offsets = (ShortLanes)lanes_load(units + i) - HIGH_SURROGATE_START;
        if (lanes_mask((Lanes)(offsets < SURROGATE_END - HIGH_SURROGATE_START))) return true;
    }
    while (i < length && !is_surrogate(units[i])) i++;
    return i < length;
}

ALWAYS_INLINE size_t encode_units(int unit_size, bool is_swapped, StrBuilder *out, Chars chars) {
    bool is_one_to_one = chars.width == 1 || (chars.width == 2 && !has_surrogates(chars.data, chars.length));
    if (is_one_to_one && !is_swapped && out->length % unit_size == 0) {
        chars_copy(unit_size, (uint8_t *)out->data + out->length, chars);
        out->length += chars.length * unit_size;
        return chars.length;
    }
    return BY_WIDTH(chars.width, encode_chars, unit_size, is_swapped, out, chars);
}

static size_t append_units(StrBuilder *out, int unit_size, ByteOrder order, Chars chars) {
    if (!str_builder_reserve(out, chars.length * MAX(unit_size, chars.width), 0)) return chars.length;
    return BY_UNIT(unit_size, order, encode_units, out, chars);
}

Value str_to_units(Thread *t, int unit_size, Value s, const char *errors, ByteOrder order) {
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
