// UTF-7 (RFC 2152): ASCII, with other characters as base 64 of their UTF-16 in sections that a plus sign opens.
#include "object/ascii.h"
#include "object/codec/recovery.h"
#include "object/unicode.h"

enum { DIGIT_BITS = 6, UNIT_BITS = 16 };
static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool is_digit(uint32_t character) {
    return ascii_is_alphanumeric(character) || character == '+' || character == '/';
}

// Bits that have been read and not yet written.
typedef struct {
    uint32_t bits;
    int count;
} Pending;

ALWAYS_INLINE void pending_add(Pending *pending, uint32_t bits, int count) {
    pending->bits = pending->bits << count | bits;
    pending->count += count;
}

ALWAYS_INLINE uint32_t pending_take(Pending *pending, int count) {
    pending->count -= count;
    uint32_t taken = pending->bits >> pending->count;
    pending->bits ^= taken << pending->count;
    return taken;
}

// Decodes the digits in [start, end). A high surrogate at the very end is given back instead; else zero is.
static uint32_t decode_digits(Decoding *job, size_t start, size_t end, Pending *pending) {
    uint32_t high = 0;
    for (size_t i = start; i < end; i++) {
        pending_add(pending, strchr(DIGITS, job->data[i]) - DIGITS, DIGIT_BITS);
        if (pending->count < UNIT_BITS) continue;
        uint32_t unit = pending_take(pending, UNIT_BITS);
        if (high && is_low_surrogate(unit)) {
            unit = surrogates_join(high, unit);
        } else if (high) {
            str_builder_append_char(job->out, high);
        }
        high = is_high_surrogate(unit) ? unit : 0;
        if (!high) str_builder_append_char(job->out, unit);
    }
    return high;
}

// The position is at a plus sign. VALUE_EXHAUSTED if the section may go on in input yet to come.
static Value decode_section(Decoding *job) {
    size_t start = job->position + 1;
    size_t end = start;
    while (end < job->size && is_digit(job->data[end])) end++;
    if (end == job->size && !job->is_final) return VALUE_EXHAUSTED;

    Pending pending = {0};
    uint32_t high = decode_digits(job, start, end, &pending);
    if (end == job->size) {
        if (high || pending.count >= DIGIT_BITS || pending.bits)
            return decoding_recover(job, end, "unterminated shift sequence");
        job->position = end;
        return VALUE_NONE;
    }
    uint8_t closing = job->data[end];
    if (end == start && closing != '-') return decoding_recover(job, end + 1, "ill-formed sequence");
    if (pending.count >= DIGIT_BITS) return decoding_recover(job, end + 1, "partial character in shift sequence");
    if (pending.bits) return decoding_recover(job, end + 1, "non-zero padding bits in shift sequence");
    if (end == start) str_builder_append_char(job->out, '+');
    if (high && closing <= MAX_ASCII) str_builder_append_char(job->out, high);
    job->position = end + (closing == '-');
    return VALUE_NONE;
}

Value utf7_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed) {
    DECODING(job, t, "utf7", errors, data, size, !consumed);
    while (job.position < job.size) {
        uint8_t byte = job.data[job.position];
        if (byte == '+') {
            if (is_exhausted(TRY(decode_section(&job)))) break;
        } else if (byte > MAX_ASCII) {
            TRY(decoding_recover(&job, job.position + 1, "unexpected special character"));
        } else {
            size_t start = job.position, stop = start + 1;
            while (stop < job.size && job.data[stop] != '+' && job.data[stop] <= MAX_ASCII) stop++;
            str_builder_append_ascii(job.out, (const char *)job.data + start, stop - start);
            job.position = stop;
        }
    }
    return decoding_finish(&job, consumed);
}

ALWAYS_INLINE bool is_direct(uint32_t character) {
    if (character - ',' < '~' - ',') return character != '\\';
    if (character < ' ') return character == '\t' || character == '\n' || character == '\r';
    return character < '+';
}

// Each of these gives the end of what it wrote.

ALWAYS_INLINE char *encode_unit(char *out, Pending *pending, uint32_t unit) {
    pending_add(pending, unit, UNIT_BITS);
    while (pending->count >= DIGIT_BITS) *out++ = DIGITS[pending_take(pending, DIGIT_BITS)];
    return out;
}

// Moves `*index` past the section.
ALWAYS_INLINE char *encode_section(int width, char *out, Chars chars, size_t *index) {
    Pending pending = {0};
    *out++ = '+';
    for (; *index < chars.length && !is_direct(chars_get(width, chars.data, *index)); ++*index) {
        uint32_t character = chars_get(width, chars.data, *index);
        if (character > MAX_BMP) out = encode_unit(out, &pending, high_surrogate_of(character));
        out = encode_unit(out, &pending, character > MAX_BMP ? low_surrogate_of(character) : character);
    }
    if (pending.count) *out++ = DIGITS[pending.bits << (DIGIT_BITS - pending.count)];
    uint32_t next = *index < chars.length ? chars_get(width, chars.data, *index) : '-';
    if (next == '-' || is_digit(next)) *out++ = '-';
    return out;
}

ALWAYS_INLINE char *encode(int width, char *out, Chars chars) {
    for (size_t i = 0; i < chars.length;) {
        uint32_t character = chars_get(width, chars.data, i);
        if (LIKELY(is_direct(character))) {
            *out++ = (char)character;
            i++;
        } else if (character == '+') {
            out = mempcpy(out, "+-", 2);
            i++;
        } else {
            out = encode_section(width, out, chars, &i);
        }
    }
    return out;
}

Value str_to_utf7(Thread *t, Value s) {
    enum { MOST_BYTES_FOR_A_CHARACTER = sizeof "+2D3eAA-" - 1 };
    BYTES_BUILDER(out);
    if (str_builder_reserve(&out, str_length(s) * MOST_BYTES_FOR_A_CHARACTER, 0)) {
        out.length = BY_WIDTH(str_width(s), encode, out.data, str_chars(s)) - (char *)out.data;
    }
    return str_builder_finish(t, &out);
}
