// Backslash escapes: those of str and bytes literals, and the unicode_escape and raw_unicode_escape codecs.
#include <limits.h>

#include "object/codec/recovery.h"
#include "object/text/escape.h"
#include "object/text/lanes.h"
#include "object/text/text.h"

enum { MAX_OCTAL_DIGITS = 3 };

// The character that a backslash and `letter` stand for, or zero.
static char simple_escape(uint8_t letter) {
    static const char meanings[UINT8_MAX + 1] = {
        ['\\'] = '\\', ['\''] = '\'', ['"'] = '"',  ['a'] = '\a', ['b'] = '\b',
        ['f'] = '\f',  ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    return meanings[letter];
}

// Reads up to `count` digits from `*position` on, as many as there are, and moves past them.
ALWAYS_INLINE uint32_t read_digits(const Decoding *job, size_t *position, size_t count, int base) {
    uint32_t number = 0;
    for (size_t stop = MIN(*position + count, job->size); *position < stop; ++*position) {
        int digit = ascii_hex_value(job->data[*position]);
        if (digit < 0 || digit >= base) break;
        number = number * base + digit;
    }
    return number;
}

// Copies what comes before the next backslash, and says whether there is one.
ALWAYS_INLINE bool copy_to_backslash(Decoding *job) {
    if (job->position == job->size) return false;
    const uint8_t *start = job->data + job->position;
    if (*start == '\\') return true;
    const uint8_t *backslash = memchr(start, '\\', job->size - job->position);
    size_t length = backslash ? (size_t)(backslash - start) : job->size - job->position;
    str_builder_append_chars(job->out, 1, start, length);
    job->position += length;
    return backslash != NULL;
}

// An escape that str and bytes have in common, or one that neither knows. A character follows the backslash.
static void decode_common_escape(Decoding *job, const char **first_invalid) {
    size_t next = job->position + 1;
    uint8_t letter = job->data[next];
    bool is_valid = true;
    if (ascii_is_octal(letter)) {
        uint32_t character = read_digits(job, &next, MAX_OCTAL_DIGITS, OCTAL_BASE);
        is_valid = character <= MAX_LATIN1;
        str_builder_append_char(job->out, job->out->is_bytes ? (uint8_t)character : character);
    } else if (simple_escape(letter) || letter == '\n') {
        if (letter != '\n') str_builder_append_char(job->out, simple_escape(letter));
        next++;
    } else {
        is_valid = false;
        str_builder_append_char(job->out, '\\');
    }
    if (!is_valid && !*first_invalid) *first_invalid = (const char *)job->data + job->position + 1;
    job->position = next;
}

// An escape that stops at `end` is malformed, unless it was only cut short: then this gives VALUE_EXHAUSTED.
static Value recover_or_wait(Decoding *job, size_t end, const char *reason) {
    return end == job->size && !job->is_final ? VALUE_EXHAUSTED : decoding_recover(job, end, reason);
}

// Zero for a letter that opens no hexadecimal escape.
ALWAYS_INLINE size_t hex_escape_digits(uint8_t letter) {
    enum { BYTE_DIGITS = 2, SHORT_DIGITS = 4, LONG_DIGITS = 8 };
    return letter == 'x' ? BYTE_DIGITS : letter == 'u' ? SHORT_DIGITS : letter == 'U' ? LONG_DIGITS : 0;
}

static Value decode_hex_escape(Decoding *job, const char *range_complaint) {
    uint8_t letter = job->data[job->position + 1];
    size_t count = hex_escape_digits(letter);
    size_t end = job->position + 2;
    uint32_t character = read_digits(job, &end, count, HEX_BASE);
    if (end < job->position + 2 + count) {
        return recover_or_wait(job, end,
                               letter == 'x'   ? "truncated \\xXX escape"
                               : letter == 'u' ? "truncated \\uXXXX escape"
                                               : "truncated \\UXXXXXXXX escape");
    }
    if (character > MAX_CODE_POINT) return decoding_recover(job, end, range_complaint);
    str_builder_append_char(job->out, character);
    job->position = end;
    return VALUE_NONE;
}

static Value decode_name_escape(Decoding *job) {
    const char *malformed = "malformed \\N character escape";
    size_t brace = job->position + 2;
    if (brace == job->size || job->data[brace] != '{') return recover_or_wait(job, brace, malformed);
    const char *name = (const char *)job->data + brace + 1;
    const char *closing = memchr(name, '}', job->size - brace - 1);
    if (!closing || closing == name) return recover_or_wait(job, closing ? brace + 1 : job->size, malformed);

    size_t end = brace + (closing - name) + 2;
    uint32_t character;
    if (!unicode_find_name(name, closing - name, &character)) {
        return decoding_recover(job, end, "unknown Unicode character name");
    }
    str_builder_append_char(job->out, character);
    job->position = end;
    return VALUE_NONE;
}

static Value decode_str_escape(Decoding *job, const char **first_invalid) {
    if (job->position + 1 == job->size) return recover_or_wait(job, job->size, "\\ at end of string");
    uint8_t letter = job->data[job->position + 1];
    if (hex_escape_digits(letter)) return decode_hex_escape(job, "illegal Unicode character");
    if (letter == 'N') return decode_name_escape(job);
    decode_common_escape(job, first_invalid);
    return VALUE_NONE;
}

// The character that a simple or a hexadecimal escape stands for, moving past it; or else more than MAX_CODE_POINT.
ALWAYS_INLINE uint64_t read_usual_escape(const uint8_t **bytes) {
    const uint8_t *escape = *bytes;
    size_t digits = hex_escape_digits(escape[1]);
    int64_t character = digits ? 0 : simple_escape(escape[1]) ?: -1;
    for (size_t i = 0; i < digits; i++) character = character * HEX_BASE | ascii_hex_value(escape[2 + i]);
    if ((uint64_t)character <= MAX_CODE_POINT) *bytes += 2 + digits;
    return (uint64_t)character;
}

// Decodes plain bytes and those escapes, which is most of what the codec meets, through a buffer.
static void decode_usual_escapes(Decoding *job) {
    enum { STRETCH = 256 };
    uint32_t buffer[STRETCH + LANES_SIZE];
    for (size_t count = STRETCH; count >= STRETCH;) {
        const uint8_t *bytes = job->data + job->position, *end = job->data + job->size;
        for (count = 0; count < STRETCH && end - bytes >= LANES_SIZE;) {
            if (*bytes == '\\') {
                uint64_t character = read_usual_escape(&bytes);
                if (character > MAX_CODE_POINT) break;
                buffer[count++] = character;
            } else if (bytes[1] == '\\' || bytes[2] == '\\' || bytes[3] == '\\') {
                buffer[count++] = *bytes++;
            } else {
                // What is stored past the plain bytes is overwritten later.
                ByteLanes lanes = (ByteLanes)lanes_load(bytes);
                for (int i = 0; i < LANES_SIZE; i++) buffer[count + i] = lanes[i];
                size_t plain = __builtin_ctz(lanes_mask(lanes_equal(1, (Lanes)lanes, '\\')) | 1 << LANES_SIZE);
                count += plain;
                bytes += plain;
            }
        }
        if (count > 0) str_builder_append_chars(job->out, sizeof *buffer, buffer, count);
        job->position = bytes - job->data;
    }
}

Value unicode_escapes_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed,
                             const char **first_invalid) {
    DECODING(job, t, "unicodeescape", errors, data, size, !consumed);
    *first_invalid = NULL;
    while (copy_to_backslash(&job)) {
        const char *invalid = NULL;
        if (is_exhausted(TRY(decode_str_escape(&job, &invalid)))) break;
        if (!invalid) decode_usual_escapes(&job);
        if (!invalid || *first_invalid) continue;
        // After a fault the input is the exception's copy, which will not last. The caller needs a place in its own.
        size_t offset = invalid - (const char *)job.data;
        size_t length = MIN(job.size - offset, MAX_OCTAL_DIGITS);
        bool is_in_original = offset + length <= size && memcmp(data + offset, invalid, length) == 0;
        if (is_in_original) *first_invalid = data + offset;
    }
    return decoding_finish(&job, consumed);
}

Value raw_unicode_escapes_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed) {
    DECODING(job, t, "rawunicodeescape", errors, data, size, !consumed);
    while (copy_to_backslash(&job)) {
        size_t length = MIN(job.size - job.position, 2);
        if (length == 1 && !job.is_final) break;
        if (length == 2 && ascii_to_lower(job.data[job.position + 1]) == 'u') {
            if (is_exhausted(TRY(decode_hex_escape(&job, "\\Uxxxxxxxx out of range")))) break;
            continue;
        }
        str_builder_append_chars(job.out, 1, job.data + job.position, length);
        job.position += length;
    }
    return decoding_finish(&job, consumed);
}

static Value decode_byte_hex_escape(Thread *t, Decoding *job, const char *errors) {
    size_t end = job->position + 2;
    uint32_t byte = read_digits(job, &end, 2, HEX_BASE);
    HandlerKind kind = handler_kind(errors);
    if (end == job->position + 4) {
        str_builder_append_char(job->out, byte);
    } else if (kind == HANDLER_REPLACE) {
        str_builder_append_char(job->out, '?');
    } else if (kind == HANDLER_STRICT) {
        return raise_error(t, &value_error_type, "invalid \\x escape at position %zu", job->position);
    } else if (kind != HANDLER_IGNORE) {
        return raise_error(t, &value_error_type, "decoding error; unknown error handling code: %s", errors);
    }
    job->position = end;
    return VALUE_NONE;
}

Value byte_escapes_to_bytes(Thread *t, const char *data, size_t size, const char *errors, const char **first_invalid) {
    BYTES_BUILDER(out);
    Decoding job = {.out = &out, .data = (const uint8_t *)data, .size = size};
    *first_invalid = NULL;
    while (copy_to_backslash(&job)) {
        if (job.position + 1 == size) return raise_error(t, &value_error_type, "Trailing \\ in string");
        if (data[job.position + 1] == 'x') {
            TRY(decode_byte_hex_escape(t, &job, errors));
        } else {
            decode_common_escape(&job, first_invalid);
        }
    }
    return str_builder_finish(t, &out);
}

// How unicode_escape spells each character of Latin-1, and the two hexadecimal digits of each byte.
static struct {
    char text[sizeof "\\xff" - 1], digits[2];
    uint16_t length;
} spellings[MAX_LATIN1 + 1];

static void make_spellings(void) {
    for (uint32_t byte = 0; byte <= MAX_LATIN1; byte++) {
        char *text = spellings[byte].text;
        *text = (char)byte;
        spellings[byte].length = ascii_is_printable(byte) && byte != '\\' ? 1 : escape_write_briefly(text, byte) - text;
        spellings[byte].digits[0] = ascii_hex_digit(byte >> HEX_DIGIT_BITS);
        spellings[byte].digits[1] = ascii_hex_digit(byte);
    }
}

// A raw text escapes only what is beyond Latin-1.
ALWAYS_INLINE Value encode_escapes(int width, Thread *t, Chars chars, bool is_raw, bool escapes_quote) {
    // Room for the worst case is made a stretch at a time.
    enum { STRETCH = 48 };
    if (UNLIKELY(!spellings[0].length)) make_spellings();
    BYTES_BUILDER(builder);
    for (size_t i = 0; i < chars.length && str_builder_reserve(&builder, (size_t)STRETCH * LONGEST_ESCAPE, 0);) {
        char *out = chars_at(1, builder.data, builder.length);
        size_t stop = MIN(i + STRETCH, chars.length);
#pragma GCC unroll 4
        for (; i < stop; i++) {
            uint32_t character = chars_get(width, chars.data, i);
            if (character > MAX_BMP) {
                out = escape_write(out, character);
            } else if (character > MAX_LATIN1) {
                out = mempcpy(out, "\\u", 2);
                out = mempcpy(out, spellings[character >> CHAR_BIT].digits, 2);
                out = mempcpy(out, spellings[(uint8_t)character].digits, 2);
            } else if (is_raw) {
                *out++ = (char)character;
            } else {
                if (escapes_quote && character == '\'') *out++ = '\\';
                memcpy(out, spellings[character].text, sizeof spellings->text);
                out += spellings[character].length;
            }
        }
        builder.length = out - (char *)builder.data;
    }
    return str_builder_finish(t, &builder);
}

Value text_to_escapes(Thread *t, Value text) {
    Chars chars = text_view(text).chars;
    if (is_bytes(text)) return encode_escapes(1, t, chars, false, true);
    return BY_WIDTH(chars.width, encode_escapes, t, chars, false, false);
}

Value str_to_raw_unicode_escapes(Thread *t, Value s) {
    return BY_WIDTH(str_width(s), encode_escapes, t, str_chars(s), true, false);
}
