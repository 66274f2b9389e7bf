// The loops around a codec's steps, and their recovery from errors.
#include "modules/cjk/convert.h"

#include "object/bytes.h"
#include "object/codec/recovery.h"

static const char ILLEGAL[] = "illegal multibyte sequence";

static bool keeps_ascii(const Codec *codec) { return !codec->reset_encoder && !codec->redefines_ascii; }

static Value encode_all(Encoding *job, const Step *step, bool is_final);

static Value recover_encoding(Encoding *job, const Step *step, size_t end) {
    HandlerKind kind = recovery_kind(&job->recovery);
    OWNED Value replacement = VALUE_EMPTY;
    if (kind == HANDLER_IGNORE || kind == HANDLER_REPLACE) {
        replacement = kind == HANDLER_IGNORE ? retain(EMPTY_STR) : str_from_char(job->recovery.t, '?');
        job->position = end;
    } else {
        if (kind == HANDLER_STRICT) return encoding_refuse(job, job->position, end, ILLEGAL);
        replacement = TRY(encoding_recover(job, end, ILLEGAL));
    }
    if (is_bytes(replacement)) {
        str_builder_append_chars(job->out, 1, bytes_data(replacement), bytes_length(replacement));
        return VALUE_NONE;
    }
    __attribute__((cleanup(encoding_free)))
    Encoding inner = {{job->recovery.t, step->codec->name}, job->out, replacement, str_chars(replacement)};
    return encode_all(&inner, step, true);
}

// The Charset that has all but ASCII of what a codec usually meets, all within the BMP; or NULL.
static const Charset *plain_charset(const Codec *codec) {
    const Charset *charset = codec->encode == double_byte_encode || codec->least_byte ? codec->details : NULL;
    return charset && !charset->wide->code ? charset : NULL;
}

// These two go as far as the table takes them, with no call for each character.

ALWAYS_INLINE bool is_usable(unsigned code, uint8_t least_byte) {
    return code && code >> CHAR_BIT >= least_byte && (uint8_t)code >= least_byte;
}

ALWAYS_INLINE void encode_by_table(int width, Encoding *job, const Charset *charset, uint8_t least_byte) {
    Chars rest = chars_slice(job->chars, job->position, job->chars.length);
    if (!str_builder_reserve(job->out, rest.length * 2, 0)) return;
    CodePointTable codes = *charset->codes;
    uint8_t *out = chars_at(1, job->out->data, job->out->length);
    size_t count = 0;
    for (; count < rest.length; count++) {
        uint32_t code = chars_get(width, rest.data, count);
        if (code > MAX_ASCII) {
            code = code < CHARSET_CHARACTER_COUNT ? code_point_table_get(&codes, code) : 0;
            if (!is_usable(code, least_byte)) break;
            *out++ = code >> CHAR_BIT;
        }
        *out++ = code;
    }
    job->out->length = out - (uint8_t *)job->out->data;
    job->position += count;
}

// The builder must have characters of two bytes.
static void decode_by_table(Decoding *job, const Charset *charset, uint8_t least_byte) {
    enum { HANGUL_FILLER = 0x3164 };  // In EUC-KR it opens a syllable that is spelled out.
    if (!str_builder_reserve(job->out, job->size - job->position, 0)) return;
    uint16_t *out = chars_at(2, job->out->data, job->out->length);
    const uint8_t *bytes = job->data + job->position;
    for (const uint8_t *last = job->data + job->size - 1; bytes < last; bytes++) {
        uint32_t character = *bytes;
        if (character > MAX_ASCII) {
            character = code_point_table_get(charset->characters, code_at(bytes));
            if (!character || !is_usable(code_at(bytes), least_byte) || character == HANGUL_FILLER) break;
            bytes++;
        }
        *out++ = character;
    }
    job->out->length = out - (uint16_t *)job->out->data;
    job->position = bytes - job->data;
}

static Value encode_all(Encoding *job, const Step *step, bool is_final) {
    const Charset *charset = plain_charset(step->codec);
    bool copies_ascii = keeps_ascii(step->codec);
    uint32_t past_end = is_final ? NEXT_IS_NONE : NEXT_IS_UNKNOWN;
    while (job->position < job->chars.length) {
        if (charset) BY_WIDTH(job->chars.width, encode_by_table, job, charset, step->codec->least_byte);
        if (job->position == job->chars.length) break;
        uint32_t character = encoding_char_at(job, job->position);
        size_t after = job->position + 1;
        if (character <= MAX_ASCII && copies_ascii) {
            str_builder_append_char(job->out, character);
            job->position = after;
            continue;
        }
        int taken =
            step->codec->encode(step, character, after < job->chars.length ? encoding_char_at(job, after) : past_end);
        if (taken == STEP_NEEDS_MORE) break;
        if (taken < 0) {
            TRY(recover_encoding(job, step, job->position - taken));
        } else {
            job->position += taken;
        }
    }
    return VALUE_NONE;
}

Value multibyte_encode(Thread *t, Conversion conversion, Value s, size_t *taken) {
    const Codec *codec = conversion.codec;
    ENCODING(job, t, codec->name, conversion.errors, s);
    job.recovery.clamps_position = true;
    Step step = {codec, conversion.state, job.out};
    str_builder_reserve(job.out, job.chars.length * MIN(job.chars.width, 2), 0);
    TRY(encode_all(&job, &step, conversion.is_final));
    if (conversion.is_final && codec->reset_encoder) codec->reset_encoder(&step);
    *taken = job.position;
    return str_builder_finish(t, job.out);
}

static Value recover_decoding(Decoding *job, size_t end, const char *reason) {
    HandlerKind kind = recovery_kind(&job->recovery);
    return (kind == HANDLER_IGNORE || kind == HANDLER_REPLACE ? decoding_recover_quickly : decoding_recover)(job, end,
                                                                                                             reason);
}

Value multibyte_decode(Thread *t, Conversion conversion, const void *data, size_t size, size_t *left_over) {
    const Codec *codec = conversion.codec;
    DECODING(job, t, codec->name, conversion.errors, data, size, conversion.is_final);
    job.recovery.clamps_position = true;
    Step step = {codec, conversion.state, job.out};
    bool copies_ascii = keeps_ascii(codec);
    const Charset *charset = plain_charset(codec);
    str_builder_reserve(job.out, size, 0);
    while (job.position < job.size) {
        if (charset && job.out->width == 2) decode_by_table(&job, charset, codec->least_byte);
        if (job.position == job.size) break;
        const uint8_t *bytes = job.data + job.position;
        int taken = 1;
        if (*bytes <= MAX_ASCII && copies_ascii) {
            str_builder_append_char(job.out, *bytes);
        } else {
            taken = codec->decode(&step, bytes, job.size - job.position);
        }
        if (LIKELY(taken > 0)) {
            job.position += taken;
        } else if (taken < 0) {
            TRY(recover_decoding(&job, job.position - taken, ILLEGAL));
        } else if (job.is_final) {
            TRY(recover_decoding(&job, job.size, "incomplete multibyte sequence"));
        } else {
            break;
        }
    }
    *left_over = MIN(job.size - job.position, size);
    return decoding_finish(&job, NULL);
}
