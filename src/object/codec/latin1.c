// ASCII and Latin-1, in which a byte is its own code point.
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec/recovery.h"

Value ascii_to_str(Thread *t, const char *data, size_t size, const char *errors) {
    if (utf8_ascii_prefix(data, size) == size) return str_from_ascii(t, data, size);
    DECODING(job, t, "ascii", errors, data, size, true);
    while (job.position < job.size) {
        const char *rest = (const char *)job.data + job.position;
        size_t plain = utf8_ascii_prefix(rest, job.size - job.position);
        str_builder_append_ascii(job.out, rest, plain);
        job.position += plain;
        if (job.position < job.size) TRY(decoding_recover_quickly(&job, job.position + 1, "ordinal not in range(128)"));
    }
    return decoding_finish(&job, NULL);
}

// Appends characters, for which there must be room, until one is above `max_char`.
ALWAYS_INLINE void encode_run(int width, Encoding *job, uint32_t max_char) {
    uint8_t *out = chars_at(1, job->out->data, job->out->length);
    Chars rest = chars_slice(job->chars, job->position, job->chars.length);
    size_t count = 0;
    for (; count < rest.length && chars_get(width, rest.data, count) <= max_char; count++) {
        out[count] = chars_get(width, rest.data, count);
    }
    job->out->length += count;
    job->position += count;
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
