// UTF-7 (RFC 2152): ASCII, with other characters as base 64 of their UTF-16 in sections that a plus sign opens.
#include "object/ascii.h"
#include "object/codec/recovery.h"
#include "object/text/lanes.h"
#include "object/unicode.h"

enum { DIGIT_BITS = 6, UNIT_BITS = 16 };
static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

ALWAYS_INLINE bool is_digit(uint32_t character) {
    return ascii_is_alphanumeric(character) || character == '+' || character == '/';
}

// Bits that have been read and not yet written.
typedef struct {
    uint32_t bits;  // Those above `count` are stale.
    int count;
} Pending;

ALWAYS_INLINE void pending_add(Pending *pending, uint32_t bits, int count) {
    pending->bits = pending->bits << count | bits;
    pending->count += count;
}

ALWAYS_INLINE uint32_t pending_take(Pending *pending, int count) {
    pending->count -= count;
    return pending->bits >> pending->count & ((1 << count) - 1);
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
    bool has_stray_bits = pending.bits % (1 << pending.count) != 0;
    if (end == job->size) {
        if (high || pending.count >= DIGIT_BITS || has_stray_bits) {
            return decoding_recover(job, end, "unterminated shift sequence");
        }
        job->position = end;
        return VALUE_NONE;
    }
    uint8_t closing = job->data[end];
    if (end == start && closing != '-') return decoding_recover(job, end + 1, "ill-formed sequence");
    if (pending.count >= DIGIT_BITS) return decoding_recover(job, end + 1, "partial character in shift sequence");
    if (has_stray_bits) return decoding_recover(job, end + 1, "non-zero padding bits in shift sequence");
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

// For each character of Latin-1: whether it is written as itself, and whether a section before it needs closing.
static bool direct[MAX_LATIN1 + 1], needs_closing[MAX_LATIN1 + 1];

static void classify_characters(void) {
    for (int character = ' '; character < '~'; character++) {
        direct[character] = character != '\\' && character != '+';
        needs_closing[character] = character == '-' || is_digit(character);
    }
    direct['\t'] = direct['\n'] = direct['\r'] = true;
}

ALWAYS_INLINE bool is_direct(uint32_t character) { return character <= MAX_LATIN1 && direct[character]; }

// Each of these gives the end of what it wrote.

ALWAYS_INLINE char *encode_unit(char *out, Pending *pending, uint32_t unit) {
    pending_add(pending, unit, UNIT_BITS);
    *out++ = DIGITS[pending_take(pending, DIGIT_BITS)];
    *out++ = DIGITS[pending_take(pending, DIGIT_BITS)];
    // A third digit is kept if there are bits enough, which takes no branch.
    *out = DIGITS[(pending->bits << DIGIT_BITS >> pending->count) % (1 << DIGIT_BITS)];
    bool is_whole = pending->count >= DIGIT_BITS;
    pending->count -= is_whole * DIGIT_BITS;
    return out + is_whole;
}

ALWAYS_INLINE char *encode_pair(char *out, Pending *pending, uint32_t character) {
    return encode_unit(encode_unit(out, pending, high_surrogate_of(character)), pending, low_surrogate_of(character));
}

ALWAYS_INLINE char *close_section(char *out, Pending pending, bool needs_sign) {
    *out = DIGITS[(pending.bits << DIGIT_BITS >> pending.count) % (1 << DIGIT_BITS)];
    out += pending.count > 0;
    *out = '-';
    return out + needs_sign;
}

// Moves `*index` past the section.
ALWAYS_INLINE char *encode_section(int width, char *out, Chars chars, size_t *index) {
    Pending pending = {0};
    *out++ = '+';
    for (; *index < chars.length && !is_direct(chars_get(width, chars.data, *index)); ++*index) {
        uint32_t character = chars_get(width, chars.data, *index);
        out = character > MAX_BMP ? encode_pair(out, &pending, character) : encode_unit(out, &pending, character);
    }
    return close_section(out, pending, *index == chars.length || needs_closing[chars_get(width, chars.data, *index)]);
}

// A section of one character, as most are in a Latin alphabet. `next` is direct.
ALWAYS_INLINE char *encode_lone(char *out, uint32_t character, uint32_t next) {
    Pending pending = {0};
    *out++ = '+';
    if (character > MAX_BMP) return close_section(encode_pair(out, &pending, character), pending, needs_closing[next]);
    return close_section(encode_unit(out, &pending, character), pending, needs_closing[next]);
}

ALWAYS_INLINE bool are_all_direct(Lanes lanes) {
    Lanes usual = lanes_within(lanes, ' ', '~' - 1) | lanes_equal(1, lanes, '\n');
    return lanes_mask(usual & ~lanes_equal(1, lanes, '+') & ~lanes_equal(1, lanes, '\\')) == ALL_LANES;
}

ALWAYS_INLINE char *encode(int width, char *out, Chars chars, bool is_ascii) {
    for (size_t i = 0; i < chars.length;) {
        for (; is_ascii && chars.length - i >= LANES_SIZE && are_all_direct(lanes_load(chars_at(1, chars.data, i)));
             i += LANES_SIZE) {
            out = mempcpy(out, chars_at(1, chars.data, i), LANES_SIZE);
        }
        // A str ends with a null, which is not direct.
        uint32_t character = chars_get(width, chars.data, i);
        for (; is_direct(character); character = chars_get(width, chars.data, ++i)) *out++ = (char)character;
        if (i == chars.length) break;
        uint32_t next = chars_get(width, chars.data, i + 1);
        if (character == '+') {
            out = mempcpy(out, "+-", 2);
            i++;
        } else if (is_direct(next)) {
            out = encode_lone(out, character, next);
            *out++ = (char)next;
            i += 2;
        } else {
            out = encode_section(width, out, chars, &i);
        }
    }
    return out;
}

Value str_to_utf7(Thread *t, Value s) {
    // The digits for each character. A section's two signs take the spare room of the direct character after it.
    size_t most_bytes = str_length(s) * (str_width(s) == 4 ? sizeof "2D3eAA" - 1 : sizeof "AOk" - 1) + sizeof "+-";
    if (UNLIKELY(!direct[' '])) classify_characters();
    BYTES_BUILDER(out);
    if (str_builder_reserve(&out, most_bytes, 0)) {
        char *end = str_is_ascii(s) ? encode(1, out.data, str_chars(s), true)
                                    : BY_WIDTH(str_width(s), encode, out.data, str_chars(s), false);
        out.length = end - (char *)out.data;
    }
    return str_builder_finish(t, &out);
}
