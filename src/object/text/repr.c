// Text as source code would spell it.
#include "object/number_text.h"
#include "object/text/escape.h"
#include "object/text/lanes.h"
#include "object/text/text.h"

static bool has_char(const Chars *chars, uint32_t character) {
    return chars_find_char(chars, character, 0, chars->length) >= 0;
}

// The index of the first character from `index` on that needs an escape, or the length.
ALWAYS_INLINE size_t skip_plain(TextKind kind, const Text *text, size_t index, char quote) {
    size_t length = text->chars.length;
    for (; kind_width(kind) == 1 && length - index >= LANES_SIZE; index += LANES_SIZE) {
        Lanes lanes = lanes_load((const char *)text->chars.data + index);
        if (lanes_mask(~lanes_within(lanes, ' ', '~') | lanes_equal(1, lanes, quote) | lanes_equal(1, lanes, '\\'))) {
            break;
        }
    }
    for (; index < length; index++) {
        uint32_t character = text_at(kind, text, index);
        if (character == (uint32_t)quote || character == '\\') break;
        if (!(kind_is_str(kind) ? unicode_is_printable(character) : ascii_is_printable(character))) break;
    }
    return index;
}

static void append_escaped(StrBuilder *builder, uint32_t character) {
    char text[LONGEST_ESCAPE];
    str_builder_append_ascii(builder, text, escape_write_briefly(text, character) - text);
}

void text_append_quoted(StrBuilder *builder, const Text *text) {
    const Chars *chars = &text->chars;
    char quote = has_char(chars, '\'') && !has_char(chars, '"') ? '"' : '\'';
    // A bytearray escapes its apostrophes whichever quotes it has.
    char escaped_quote = text->kind == TEXT_BYTEARRAY ? '\'' : quote;
    str_builder_reserve(builder, chars->length + 2, 0);
    str_builder_append_char(builder, quote);
    for (size_t start = 0; start < chars->length;) {
        size_t stop = BY_TEXT_KIND(text->kind, skip_plain, text, start, escaped_quote);
        if (stop > start) {
            str_builder_append_chars(builder, chars->width, chars_at(chars->width, chars->data, start), stop - start);
        }
        if (stop < chars->length) append_escaped(builder, text_at(text->kind, text, stop));
        start = stop + 1;
    }
    str_builder_append_char(builder, quote);
}

Value text_quote_plainly(Thread *t, Value self) {
    Text text = text_view(self);
    size_t length = text.chars.length, start = kind_is_str(text.kind) ? 0 : 1;
    if (BY_TEXT_KIND(text.kind, skip_plain, &text, 0, '\'') < length) return VALUE_EMPTY;
    Value result = TRY(str_allocate(t, start + length + 2, start ? MAX_ASCII : text_char_limit(&text)));
    int width = text.chars.width;
    void *data = str_data(result);
    chars_set(width, data, 0, 'b');
    chars_set(width, data, start, '\'');
    chars_set(width, chars_copy(width, chars_at(width, data, start + 1), text.chars), 0, '\'');
    return result;
}

Value str_repr(Thread *t, Value s) {
    Value plain = text_quote_plainly(t, s);
    if (!is_empty(plain)) return plain;
    Text text = text_view(s);
    STR_BUILDER(out);
    text_append_quoted(&out, &text);
    return str_builder_finish(t, &out);
}

ALWAYS_INLINE void append_as_ascii(int width, StrBuilder *builder, Chars chars) {
    // Room for the worst case is made a stretch at a time.
    enum { STRETCH = 48 };
    for (size_t i = 0; i < chars.length && str_builder_reserve(builder, (size_t)STRETCH * LONGEST_ESCAPE, 0);) {
        char *out = chars_at(1, builder->data, builder->length);
        for (size_t stop = MIN(i + STRETCH, chars.length); i < stop; i++) {
            uint32_t character = chars_get(width, chars.data, i);
            *out = (char)character;
            out = character <= MAX_ASCII ? out + 1 : escape_write(out, character);
        }
        builder->length = out - (char *)builder->data;
    }
}

Value str_escape_non_ascii(Thread *t, Value s) {
    if (str_is_ascii(s)) return retain(s);
    STR_BUILDER(out);
    BY_WIDTH(str_width(s), append_as_ascii, &out, str_chars(s));
    return str_builder_finish(t, &out);
}

void text_append_small_int(StrBuilder *builder, Value number) {
    int64_t value = small_int_value(number);
    char digits[UINT64_DECIMAL_DIGITS];
    char *end = digits + sizeof digits;
    char *start = write_decimal_backward(end, value < 0 ? -value : value);
    if (value < 0) *--start = '-';
    str_builder_append_ascii(builder, start, end - start);
}
