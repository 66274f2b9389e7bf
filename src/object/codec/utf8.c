// UTF-8. To decode, a first pass measures the result, so that well-formed text is converted straight into it; text with
// a fault starts again on a slower path that can recover. To encode, there is room for the worst case, given back
// after.
#include "object/codec/utf8.h"

#include "object/bytes.h"
#include "object/codec/recovery.h"
#include "object/codec/utf8_blocks.h"
#include "object/str/allocate.h"
#include "object/text/lanes.h"
#include "object/unicode.h"

enum {
    FIRST_LEAD_PAST_LATIN1 = 0xC4,
    LAST_LEAD = 0xF4,
    WORTH_BLOCKS = 3 * LANES_SIZE,
};

ALWAYS_INLINE size_t ascii_prefix(const uint8_t *bytes, size_t size) {
    size_t length = 0;
    if (size < LANES_SIZE) {
        while (length < size && bytes[length] <= MAX_ASCII) length++;
        return length;
    }
    enum { STRIDE = 4 * LANES_SIZE };
    for (; size - length >= STRIDE; length += STRIDE) {
        Lanes merged = {0};
#pragma GCC unroll 4
        for (int i = 0; i < STRIDE; i += LANES_SIZE) merged |= lanes_load(bytes + length + i);
        if (lanes_mask(merged)) break;
    }
    for (; length < size; length += LANES_SIZE) {
        size_t index = MIN(length, size - LANES_SIZE);
        unsigned mask = lanes_mask(lanes_load(bytes + index));
        if (mask) return index + __builtin_ctz(mask);
    }
    return size;
}

// Reads a well-formed sequence that is not ASCII, and gives its size; or zero.
ALWAYS_INLINE size_t read_sequence(const uint8_t *bytes, size_t size, uint32_t *character) {
    if (bytes[0] < UTF8_LEAD_OF_THREE) {
        if (size < 2 || bytes[0] < FIRST_LEAD || !utf8_is_continuation(bytes[1])) return 0;
        *character = utf8_extend(bytes[0] - UTF8_LEAD_OF_TWO, bytes[1]);
        return 2;
    }
    if (bytes[0] < UTF8_LEAD_OF_FOUR) {
        *character = size < UTF8_SURROGATE_SIZE ? 0 : utf8_read_three(bytes);
        return *character > MAX_OF_TWO_BYTES && !is_surrogate(*character) ? UTF8_SURROGATE_SIZE : 0;
    }
    if (size < UTF8_MAX_LENGTH || !utf8_is_continuation(bytes[1]) || !utf8_is_continuation(bytes[2]) ||
        !utf8_is_continuation(bytes[3])) {
        return 0;
    }
    *character = utf8_extend(utf8_extend(utf8_extend(bytes[0] - UTF8_LEAD_OF_FOUR, bytes[1]), bytes[2]), bytes[3]);
    return *character > MAX_BMP && *character <= MAX_CODE_POINT ? UTF8_MAX_LENGTH : 0;
}

// How many characters there are, and what form they need, if the bytes turn out to be well-formed.
static size_t measure_characters(const uint8_t *bytes, size_t size, uint32_t *char_limit) {
    Lanes past_latin1 = {0};
    Lanes past_bmp = {0};
    size_t continuations = 0;
    for (size_t i = 0; i < size;) {
        ByteLanes tallies = {0};
        for (int round = 0; round < UINT8_MAX && i < size; round++, i += LANES_SIZE) {
            Lanes lanes = {0};
            if (LIKELY(size - i >= LANES_SIZE)) {
                lanes = lanes_load(bytes + i);
            } else {
                copy_bytes(&lanes, bytes + i, size - i);
            }
            if (!lanes_mask(lanes)) continue;
            tallies -= (ByteLanes)lanes_within(lanes, UTF8_CONTINUATION, UTF8_LEAD_OF_TWO - 1);
            past_latin1 |= lanes_within(lanes, FIRST_LEAD_PAST_LATIN1, UINT8_MAX);
            past_bmp |= lanes_within(lanes, UTF8_LEAD_OF_FOUR, UINT8_MAX);
        }
        for (int lane = 0; lane < LANES_SIZE; lane++) continuations += tallies[lane];
    }
    *char_limit = lanes_mask(past_bmp) ? MAX_CODE_POINT : lanes_mask(past_latin1) ? MAX_BMP : MAX_LATIN1;
    return size - continuations;
}

// Decodes what most Asian text is: well-formed three-byte sequences, and the odd space or comma among them.
ALWAYS_INLINE const uint8_t *decode_triples(int width, void *restrict out, size_t *length, const uint8_t *bytes,
                                            const uint8_t *end) {
    enum { MARKS = 0xC0C0F0, EXPECTED_MARKS = 0x8080E0, HIGH_BITS = 0x808080, STEP = 1 << UTF8_PAYLOAD_BITS };
    enum { SUM_OF_MARKS = (UTF8_LEAD_OF_THREE * STEP + UTF8_CONTINUATION) * STEP + UTF8_CONTINUATION };
    if (end - bytes < (ssize_t)sizeof(uint32_t)) return bytes;
    for (const uint8_t *last = end - sizeof(uint32_t); bytes <= last;) {
        uint32_t word, character;
        memcpy(&word, bytes, sizeof word);
        if (LIKELY((word & MARKS) == EXPECTED_MARKS)) {
            character = (bytes[0] * STEP + bytes[1]) * STEP + bytes[2] - SUM_OF_MARKS;
            bool is_usual = character > MAX_OF_TWO_BYTES && character < HIGH_SURROGATE_START;
            if (UNLIKELY(!is_usual) && character < SURROGATE_END) break;  // Overlong, or a surrogate.
            bytes += UTF8_SURROGATE_SIZE;
        } else {
            character = (uint8_t)word;
            if (character > MAX_ASCII || !(word & HIGH_BITS)) break;
            bytes++;
        }
        chars_set(width, out, (*length)++, character);
    }
    return bytes;
}

ALWAYS_INLINE bool are_eight_ascii(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !(word & UINT64_MAX / UINT8_MAX * UTF8_CONTINUATION);
}

// `room` is how many characters `out` holds.
ALWAYS_INLINE bool decode_into(int width, void *restrict out, size_t room, const uint8_t *restrict bytes,
                               const uint8_t *end) {
    enum { PAUSE = 256 };  // How far to go, after blocks have met something rare, before trying them again.
    size_t length = 0;
    for (const uint8_t *next_attempt = bytes; bytes < end;) {
        if (UNLIKELY(bytes >= next_attempt)) {
            Progress done = end - bytes < WORTH_BLOCKS ? (Progress){0}
                                                       : utf8_decode_blocks(width, chars_at(width, out, length),
                                                                            room - length, bytes, end - bytes);
            bytes += done.read;
            length += done.written;
            next_attempt = bytes + MIN(end - bytes, PAUSE);
            if (bytes == end) break;
        }
        uint32_t character = *bytes;
        if (character > MAX_ASCII) {
            size_t taken = read_sequence(bytes, end - bytes, &character);
            if (UNLIKELY(!taken)) return false;
            chars_set(width, out, length++, character);
            bytes += taken;
            if (width > 1 && taken == UTF8_SURROGATE_SIZE) bytes = decode_triples(width, out, &length, bytes, end);
        } else if (room - length < LANES_SIZE) {
            chars_set(width, out, length++, *bytes++);
        } else if (!are_eight_ascii(bytes)) {
            while (*bytes <= MAX_ASCII) chars_set(width, out, length++, *bytes++);
        } else {
            // What is stored past the ASCII is overwritten later.
            for (size_t i = 0; i < LANES_SIZE; i++) chars_set(width, out, length + i, bytes[i]);
            size_t plain = __builtin_ctz(lanes_mask(lanes_load(bytes)) | 1 << LANES_SIZE);
            length += plain;
            bytes += plain;
        }
    }
    return true;
}

// VALUE_EMPTY if the bytes are not well-formed. The first `plain` of them are ASCII, and the next is not.
static Value decode_well_formed(Thread *t, const uint8_t *bytes, size_t size, size_t plain) {
    uint32_t char_limit;
    size_t rest = measure_characters(bytes + plain, size - plain, &char_limit);
    int width = char_width_for(char_limit);
    OWNED Value result = TRY(str_new(t, plain + rest, char_limit));
    void *out = chars_copy(width, str_data(result), (Chars){bytes, plain, 1});
    if (!BY_WIDTH(width, decode_into, out, rest, bytes + plain, bytes + size)) return VALUE_EMPTY;
    return plain + rest == 1 ? str_from_char(t, str_char_at(result, 0)) : take(&result);
}

// How many of the bytes could be the start of a well-formed sequence.
ALWAYS_INLINE size_t viable_prefix(const uint8_t *bytes, size_t size) {
    enum { SURROGATE_LEAD = 0xED, THREE_BYTE_SPLIT = 0xA0, FOUR_BYTE_SPLIT = 0x90 };
    uint8_t lead = bytes[0];
    if (lead < FIRST_LEAD || lead > LAST_LEAD) return 0;
    if (size < 2) return 1;
    bool is_overlong = (lead == UTF8_LEAD_OF_THREE && bytes[1] < THREE_BYTE_SPLIT) ||
                       (lead == UTF8_LEAD_OF_FOUR && bytes[1] < FOUR_BYTE_SPLIT);
    bool is_too_high =
        (lead == SURROGATE_LEAD && bytes[1] >= THREE_BYTE_SPLIT) || (lead == LAST_LEAD && bytes[1] >= FOUR_BYTE_SPLIT);
    if (is_overlong || is_too_high) return 1;
    size_t whole = lead < UTF8_LEAD_OF_THREE ? 2 : lead < UTF8_LEAD_OF_FOUR ? UTF8_SURROGATE_SIZE : UTF8_MAX_LENGTH;
    size_t length = 1;
    while (length < MIN(size, whole) && utf8_is_continuation(bytes[length])) length++;
    return length;
}

// Whether the bytes are a sequence that more could complete. A surrogate counts, since a handler may let it pass.
static bool is_cut_short(const uint8_t *bytes, size_t size) {
    uint32_t character;
    if (size == 2 && is_surrogate(utf8_read_three((uint8_t[]){bytes[0], bytes[1], UTF8_CONTINUATION}))) return true;
    return viable_prefix(bytes, size) == size && !read_sequence(bytes, size, &character);
}

static size_t without_cut_sequence(const uint8_t *bytes, size_t size) {
    for (size_t tail = 1; tail < UTF8_MAX_LENGTH && tail <= size; tail++) {
        if (is_cut_short(bytes + size - tail, tail)) return size - tail;
    }
    return size;
}

// Decodes up to the last few bytes, through a buffer, for a handler that needs no exception.
static void decode_leniently(Decoding *job, HandlerKind kind) {
    enum { STRETCH = 256 };
    uint32_t buffer[STRETCH];
    const uint8_t *bytes = job->data, *end = bytes + job->size;
    while (end - bytes > UTF8_MAX_LENGTH) {
        size_t count = ascii_prefix(bytes, end - bytes);
        str_builder_append_ascii(job->out, (const char *)bytes, count);
        bytes += count;
        for (count = 0; count < STRETCH && end - bytes > UTF8_MAX_LENGTH;) {
            buffer[count] = *bytes;
            size_t taken = *bytes <= MAX_ASCII ? 1 : read_sequence(bytes, UTF8_MAX_LENGTH, &buffer[count]);
            if (taken) {
                count++;
            } else {
                taken = kind == HANDLER_SURROGATE_ESCAPE ? 1 : viable_prefix(bytes, UTF8_MAX_LENGTH) ?: 1;
                buffer[count] = kind == HANDLER_REPLACE ? REPLACEMENT_CHARACTER : ESCAPED_BYTE_START + *bytes;
                count += kind != HANDLER_IGNORE;
            }
            bytes += taken;
        }
        str_builder_append_chars(job->out, sizeof *buffer, buffer, count);
    }
    job->position = bytes - job->data;
}

static Value decode_with_recovery(Decoding *job) {
    HandlerKind kind = recovery_kind(&job->recovery);
    if (kind == HANDLER_IGNORE || kind == HANDLER_REPLACE || kind == HANDLER_SURROGATE_ESCAPE) {
        decode_leniently(job, kind);
    }
    while (job->position < job->size) {
        const uint8_t *bytes = job->data + job->position;
        size_t left = job->size - job->position;
        uint32_t character;
        size_t taken = *bytes > MAX_ASCII ? 0 : ascii_prefix(bytes, left);
        if (taken) {
            str_builder_append_ascii(job->out, (const char *)bytes, taken);
        } else if ((taken = read_sequence(bytes, left, &character))) {
            str_builder_append_char(job->out, character);
        } else if (!job->is_final && is_cut_short(bytes, left)) {
            break;
        } else {
            size_t viable = viable_prefix(bytes, left);
            const char *reason = viable == left ? "unexpected end of data" : "invalid continuation byte";
            TRY(decoding_recover_quickly(job, job->position + MAX(viable, 1), viable ? reason : "invalid start byte"));
        }
        job->position += taken;
    }
    return VALUE_NONE;
}

NOINLINE static Value decode_beyond_ascii(Thread *t, const uint8_t *bytes, size_t size, size_t plain,
                                          const char *errors, size_t *consumed) {
    size_t whole = consumed ? without_cut_sequence(bytes, size) : size;
    if (consumed) *consumed = whole;
    Value result =
        plain == whole ? str_from_ascii(t, (const char *)bytes, whole) : decode_well_formed(t, bytes, whole, plain);
    if (!is_empty(result)) return result;
    DECODING(job, t, "utf-8", errors, bytes, size, !consumed);
    TRY(decode_with_recovery(&job));
    return decoding_finish(&job, consumed);
}

Value utf8_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed) {
    size_t plain = ascii_prefix((const uint8_t *)data, size);
    if (plain < size) return decode_beyond_ascii(t, (const uint8_t *)data, size, plain, errors, consumed);
    if (consumed) *consumed = size;
    return ascii_str_from(t, data, size);
}

ALWAYS_INLINE uint8_t continuation_of(uint32_t bits) { return UTF8_CONTINUATION | bits % (1 << UTF8_PAYLOAD_BITS); }

// Gives the end of what it wrote.
ALWAYS_INLINE uint8_t *encode_char(uint8_t *out, uint32_t character) {
    if (character <= MAX_ASCII) {
        *out++ = character;
        return out;
    }
    if (character <= MAX_OF_TWO_BYTES) {
        *out++ = UTF8_LEAD_OF_TWO | character >> UTF8_PAYLOAD_BITS;
    } else if (character <= MAX_BMP) {
        *out++ = UTF8_LEAD_OF_THREE | character >> 2 * UTF8_PAYLOAD_BITS;
        *out++ = continuation_of(character >> UTF8_PAYLOAD_BITS);
    } else {
        *out++ = UTF8_LEAD_OF_FOUR | character >> 3 * UTF8_PAYLOAD_BITS;
        *out++ = continuation_of(character >> 2 * UTF8_PAYLOAD_BITS);
        *out++ = continuation_of(character >> UTF8_PAYLOAD_BITS);
    }
    *out++ = continuation_of(character);
    return out;
}

// Appends the characters, for which there must be room, up to the first surrogate; and says how many there were.
ALWAYS_INLINE size_t encode_into(int width, StrBuilder *builder, const void *data, size_t length,
                                 bool passes_surrogates) {
    uint8_t *out = chars_at(1, builder->data, builder->length);
    Progress done = length < WORTH_BLOCKS ? (Progress){0} : utf8_encode_blocks(out, (Chars){data, length, width});
    size_t i = done.read;
    for (out += done.written; i < length; i++) {
        uint32_t character = chars_get(width, data, i);
        if (character > MAX_OF_TWO_BYTES && UNLIKELY(is_surrogate(character)) && !passes_surrogates) break;
        out = encode_char(out, character);
    }
    builder->length = out - (uint8_t *)builder->data;
    return i;
}

NOINLINE static Value encode_beyond_ascii(Thread *t, Value s, const char *errors) {
    ENCODING(job, t, "utf-8", errors, s);
    int width = job.chars.width;
    size_t length = job.chars.length;
    bool passes_surrogates = errors && handler_kind(errors) == HANDLER_SURROGATE_PASS;
    while (str_builder_reserve(job.out, (length - job.position) * MIN(width + 1, UTF8_MAX_LENGTH), 0)) {
        Chars rest = chars_slice(job.chars, job.position, length);
        job.position += BY_WIDTH(width, encode_into, job.out, rest.data, rest.length, passes_surrogates);
        if (job.position == length) break;
        size_t end = job.position;
        while (end < length && is_surrogate(encoding_char_at(&job, end))) end++;
        TRY(encoding_recover_bytes(&job, end, "surrogates not allowed", MAX_ASCII));
    }
    return str_builder_finish(t, job.out);
}

Value str_to_utf8(Thread *t, Value s, const char *errors) {
    if (str_is_ascii(s)) return bytes_from(t, str_data(s), str_length(s));
    if (AS(WideStr, s)->utf8) return bytes_from(t, AS(WideStr, s)->utf8, AS(WideStr, s)->utf8_size);
    return encode_beyond_ascii(t, s, errors);
}

static Value cache_utf8(Thread *t, Value s) {
    OWNED Value bytes = TRY(str_to_utf8(t, s, NULL));
    WideStr *wide = AS(WideStr, s);
    size_t size = bytes_length(bytes);
    wide->utf8 = memcpy(TRY_ALLOCATE(t, memory_allocate(size + 1)), bytes_data(bytes), size + 1);
    wide->utf8_size = (ssize_t)size;
    return VALUE_NONE;
}

const char *str_utf8(Thread *t, Value s, size_t *size) {
    if (LIKELY(str_is_ascii(s))) {
        if (size) *size = str_length(s);
        return str_data(s);
    }
    if (!AS(WideStr, s)->utf8 && is_error(cache_utf8(t, s))) return NULL;
    if (size) *size = AS(WideStr, s)->utf8_size;
    return AS(WideStr, s)->utf8;
}

const char *str_to_c(Thread *t, Value s) {
    size_t size;
    const char *text = str_utf8(t, s, &size);
    if (!text || strlen(text) == size) return text;
    raise_error(t, &value_error_type, "embedded null character");
    return NULL;
}
