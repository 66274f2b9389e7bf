// The loops around a codec's steps, and their recovery from errors.
#include "modules/cjk/convert.h"

#include <stdlib.h>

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

// What a codec with no state has been seen to make of single characters and of codes of one or two bytes, so that most
// of a text needs no step. Zero is not known. Only the pages that are used take memory.
typedef struct Memo {
    const Codec *codec;
    struct Memo *next;
    uint16_t codes[UINT16_MAX + 1], characters[UINT16_MAX + 1];
} Memo;

// NULL if the codec has a state, or memory ran out.
static Memo *memo_of(const Codec *codec) {
    static Memo *memos;
    Memo *memo = memos;
    while (memo && memo->codec != codec) memo = memo->next;
    if (memo || codec->reset_encoder || !(memo = calloc(1, sizeof(Memo)))) return memo;
    memo->codec = codec;
    memo->next = memos;
    for (int i = 0; keeps_ascii(codec) && i <= MAX_ASCII; i++) memo->codes[i] = memo->characters[i] = i;
    return memos = memo;
}

// These two go as far as the memo takes them.

ALWAYS_INLINE void encode_by_memo(int width, Encoding *job, const Memo *memo) {
    Chars rest = chars_slice(job->chars, job->position, job->chars.length);
    if (!str_builder_reserve(job->out, rest.length * 2, 0)) return;
    uint8_t *out = chars_at(1, job->out->data, job->out->length);
    size_t count = 0;
    for (; count < rest.length; count++) {
        uint32_t character = chars_get(width, rest.data, count);
        uint32_t code = character <= MAX_BMP ? memo->codes[character] : 0;
        if (!code) break;
        if (code > UINT8_MAX) *out++ = code >> CHAR_BIT;
        *out++ = code;
    }
    job->out->length = out - (uint8_t *)job->out->data;
    job->position += count;
}

// The builder must have characters of two bytes.
static void decode_by_memo(Decoding *job, const Memo *memo) {
    if (!str_builder_reserve(job->out, job->size - job->position, 0)) return;
    uint16_t *out = chars_at(2, job->out->data, job->out->length);
    const uint8_t *bytes = job->data + job->position;
    for (const uint8_t *last = job->data + job->size - 1; bytes < last; bytes++) {
        uint32_t character = memo->characters[*bytes];
        if (!character) {
            character = *bytes ? memo->characters[code_at(bytes)] : 0;
            if (!character) break;
            bytes++;
        }
        *out++ = character;
    }
    job->out->length = out - (uint16_t *)job->out->data;
    job->position = bytes - job->data;
}

// These two take a step. If its outcome does not depend on what follows, they note that in the memo.

static int encode_step(const Step *step, Memo *memo, uint32_t character, uint32_t next) {
    size_t start = step->out->length;
    int taken = memo ? step->codec->encode(step, character, NEXT_IS_UNKNOWN) : STEP_NEEDS_MORE;
    if (taken == STEP_NEEDS_MORE) return step->codec->encode(step, character, next);
    const uint8_t *code = chars_at(1, step->out->data, start);
    size_t size = step->out->length - start;
    if (taken == 1 && character <= MAX_BMP && (size == 1 || size == 2) && !step->out->failed) {
        memo->codes[character] = size == 1 ? *code : code_at(code);
    }
    return taken;
}

static int decode_step(const Step *step, Memo *memo, const uint8_t *bytes, size_t left) {
    const StrBuilder *out = step->out;
    for (size_t size = 1, start = out->length; memo && size <= MIN(left, 2); size++) {
        int taken = step->codec->decode(step, bytes, size);
        if (taken == STEP_NEEDS_MORE) continue;
        uint32_t character = out->length == start + 1 ? chars_get(out->width, out->data, start) : 0;
        if (taken == (int)size && character <= MAX_BMP && !out->failed) {
            memo->characters[size == 1 ? *bytes : code_at(bytes)] = character;
        }
        return taken;
    }
    return step->codec->decode(step, bytes, left);
}

static Value encode_all(Encoding *job, const Step *step, bool is_final) {
    Memo *memo = memo_of(step->codec);
    bool copies_ascii = keeps_ascii(step->codec);
    uint32_t past_end = is_final ? NEXT_IS_NONE : NEXT_IS_UNKNOWN;
    while (job->position < job->chars.length) {
        if (memo) BY_WIDTH(job->chars.width, encode_by_memo, job, memo);
        if (step->codec->encode_run) {
            job->position += step->codec->encode_run(step, chars_slice(job->chars, job->position, job->chars.length));
        }
        if (job->position == job->chars.length) break;
        uint32_t character = encoding_char_at(job, job->position);
        size_t after = job->position + 1;
        if (character <= MAX_ASCII && copies_ascii) {
            str_builder_append_char(job->out, character);
            job->position = after;
            continue;
        }
        int taken =
            encode_step(step, memo, character, after < job->chars.length ? encoding_char_at(job, after) : past_end);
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
    if (kind == HANDLER_IGNORE || kind == HANDLER_REPLACE) return decoding_recover_quickly(job, end, reason);
    return decoding_recover(job, end, reason);
}

Value multibyte_decode(Thread *t, Conversion conversion, const void *data, size_t size, size_t *left_over) {
    const Codec *codec = conversion.codec;
    DECODING(job, t, codec->name, conversion.errors, data, size, conversion.is_final);
    job.recovery.clamps_position = true;
    Step step = {codec, conversion.state, job.out};
    bool copies_ascii = keeps_ascii(codec);
    Memo *memo = memo_of(codec);
    str_builder_reserve(job.out, size, 0);
    while (job.position < job.size) {
        if (memo && job.out->width == 2) decode_by_memo(&job, memo);
        if (codec->decode_run && job.out->width == 2 && str_builder_reserve(job.out, job.size - job.position, 0)) {
            job.position += codec->decode_run(&step, job.data + job.position, job.size - job.position);
        }
        if (job.position == job.size) break;
        const uint8_t *bytes = job.data + job.position;
        int taken = 1;
        if (*bytes <= MAX_ASCII && copies_ascii) {
            str_builder_append_char(job.out, *bytes);
        } else {
            taken = decode_step(&step, memo, bytes, job.size - job.position);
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
