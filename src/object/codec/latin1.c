// ASCII and Latin-1, in which a byte is its own code point.
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec/recovery.h"
#include "object/unicode.h"

static Value decode_ignoring(Thread *t, const uint8_t *bytes, size_t size) {
    STR_BUILDER(out);
    size_t length = 0;
    if (!str_builder_reserve(&out, size, 0)) return raise_memory_error(t);
    uint8_t *kept = out.data;
    // Every byte is stored, and one that is not ASCII is overwritten by the next: that takes no branch.
#pragma GCC unroll 4
    for (const uint8_t *end = bytes + size; bytes < end; bytes++) {
        uint8_t byte = *bytes;
        kept[length] = byte;
        length += byte <= MAX_ASCII;
    }
    out.length = length;
    return str_builder_finish(t, &out);
}

// There must be a byte past ASCII.
static Value decode_replacing(Thread *t, const uint8_t *bytes, size_t size, bool escapes) {
    Value result = TRY(str_new(t, size, MAX_BMP));
    uint16_t *out = str_data(result);
    for (size_t i = 0; i < size; i++) {
        out[i] = bytes[i] <= MAX_ASCII ? bytes[i] : escapes ? ESCAPED_BYTE_START + bytes[i] : REPLACEMENT_CHARACTER;
    }
    return result;
}

Value ascii_to_str(Thread *t, const char *data, size_t size, const char *errors) {
    if (chars_limit(1, data, size) == MAX_ASCII) return str_from_ascii(t, data, size);
    HandlerKind kind = handler_kind(errors);
    if (kind == HANDLER_IGNORE) return decode_ignoring(t, (const uint8_t *)data, size);
    if (kind == HANDLER_REPLACE || kind == HANDLER_SURROGATE_ESCAPE) {
        return decode_replacing(t, (const uint8_t *)data, size, kind == HANDLER_SURROGATE_ESCAPE);
    }
    DECODING(job, t, "ascii", errors, data, size, true);
    while (job.position < job.size) {
        const char *rest = (const char *)job.data + job.position;
        size_t plain = utf8_ascii_prefix(rest, job.size - job.position);
        str_builder_append_ascii(job.out, rest, plain);
        job.position += plain;
        if (job.position < job.size) TRY(decoding_recover(&job, job.position + 1, "ordinal not in range(128)"));
    }
    return decoding_finish(&job, NULL);
}

// Appends characters, for which there must be room, until one is above `max_char` and needs a handler's help.
ALWAYS_INLINE void encode_run(int width, Encoding *job, uint32_t max_char) {
    HandlerKind kind = recovery_kind(&job->recovery);
    uint8_t *out = chars_at(1, job->out->data, job->out->length);
    Chars chars = job->chars;
    size_t i = job->position;
    for (; i < chars.length; i++) {
        uint32_t character = chars_get(width, chars.data, i);
        if (character <= max_char) {
            *out++ = character;
        } else if (kind == HANDLER_REPLACE) {
            *out++ = '?';
        } else if (kind != HANDLER_IGNORE) {
            break;
        }
    }
    job->out->length = out - (uint8_t *)job->out->data;
    job->position = i;
}

static Value encode_up_to(Thread *t, Value s, const char *errors, uint32_t max_char) {
    if (str_char_limit(s) <= max_char) return bytes_from(t, str_data(s), str_length(s));
    const char *reason = max_char == MAX_ASCII ? "ordinal not in range(128)" : "ordinal not in range(256)";
    ENCODING(job, t, max_char == MAX_ASCII ? "ascii" : "latin-1", errors, s);
    while (job.position < job.chars.length) {
        if (!str_builder_reserve(job.out, job.chars.length - job.position, 0)) break;
        BY_WIDTH(job.chars.width, encode_run, &job, max_char);
        if (job.position == job.chars.length) break;
        size_t end = job.position + 1;
        while (end < job.chars.length && encoding_char_at(&job, end) > max_char) end++;
        TRY(encoding_recover_bytes(&job, end, reason, max_char));
    }
    return str_builder_finish(t, job.out);
}

Value str_to_ascii(Thread *t, Value s, const char *errors) { return encode_up_to(t, s, errors, MAX_ASCII); }
Value str_to_latin1(Thread *t, Value s, const char *errors) { return encode_up_to(t, s, errors, MAX_LATIN1); }
