// ASCII and Latin-1, in which a byte is its own code point.
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec/recovery.h"

Value ascii_to_str(Thread *t, const char *data, size_t size, const char *errors) {
    if (chars_limit(1, data, size) == MAX_ASCII) return str_from_ascii(t, data, size);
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

static Value encode_up_to(Thread *t, Value s, const char *errors, uint32_t max_char) {
    if (str_char_limit(s) <= max_char) return bytes_from(t, str_data(s), str_length(s));
    const char *reason = max_char == MAX_ASCII ? "ordinal not in range(128)" : "ordinal not in range(256)";
    ENCODING(job, t, max_char == MAX_ASCII ? "ascii" : "latin-1", errors, s);
    while (job.position < job.chars.length) {
        uint32_t character = encoding_char_at(&job, job.position);
        if (character <= max_char) {
            str_builder_append_char(job.out, character);
            job.position++;
            continue;
        }
        size_t end = job.position + 1;
        while (end < job.chars.length && encoding_char_at(&job, end) > max_char) end++;
        TRY(encoding_recover_bytes(&job, end, reason, max_char));
    }
    return str_builder_finish(t, job.out);
}

Value str_to_ascii(Thread *t, Value s, const char *errors) { return encode_up_to(t, s, errors, MAX_ASCII); }
Value str_to_latin1(Thread *t, Value s, const char *errors) { return encode_up_to(t, s, errors, MAX_LATIN1); }
