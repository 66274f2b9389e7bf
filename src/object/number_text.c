#include "object/number_text.h"

#include "object/error.h"
#include "object/str.h"
#include "object/unicode.h"

void number_text_close(NumberText *text) {
    if (!is_empty(text->view.owner)) buffer_view_release(&text->view);
    if (text->copy.data) buffer_free(&text->copy);
}

void number_text_of_ascii(NumberText *text, const char *ascii, size_t length) {
    text->start = ascii;
    text->end = ascii + length;
    while (text->start < text->end && ascii_is_space(*text->start)) text->start++;
    while (text->start < text->end && ascii_is_space(text->end[-1])) text->end--;
}

char ascii_equivalent(uint32_t character) {
    if (character <= MAX_ASCII) return (char)character;
    if (unicode_is_space(character)) return ' ';
    int digit = unicode_decimal_value(character);
    return (char)(digit < 0 ? '?' : '0' + digit);
}

Value number_text_open(Thread *t, Value source, NumberText *text) {
    if (!is_str(source)) {
        if (!has_buffer(source)) return VALUE_FALSE;
        if (is_error(buffer_view_acquire(t, source, &text->view, BUFFER_SIMPLE))) {
            error_clear(t);
            return VALUE_FALSE;
        }
        number_text_of_ascii(text, text->view.data, text->view.length);
    } else if (str_is_ascii(source)) {
        number_text_of_ascii(text, str_data(source), str_length(source));
    } else {
        for (ssize_t i = 0; i < str_length(source); i++) {
            buffer_append_byte(&text->copy, ascii_equivalent(str_char_at(source, i)));
        }
        if (text->copy.failed) return raise_memory_error(t);
        number_text_of_ascii(text, text->copy.data, text->copy.length);
    }
    return VALUE_TRUE;
}

Value number_text_drop_underscores(Thread *t, NumberText *text) {
    if (!memchr(text->start, '_', text->end - text->start)) return VALUE_TRUE;
    SCOPED_BUFFER Buffer kept = {0};
    for (const char *cursor = text->start; cursor < text->end; cursor++) {
        if (*cursor != '_') {
            buffer_append_byte(&kept, *cursor);
        } else if (cursor == text->start || cursor + 1 == text->end || !ascii_is_digit(cursor[-1]) ||
                   !ascii_is_digit(cursor[1])) {
            return VALUE_FALSE;
        }
    }
    if (kept.failed) return raise_memory_error(t);
    Buffer earlier = text->copy;
    text->copy = kept;
    kept = earlier;
    number_text_of_ascii(text, text->copy.data, text->copy.length);
    return VALUE_TRUE;
}

bool skip_word(const char **cursor, const char *end, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(end - *cursor) < length) return false;
    for (size_t i = 0; i < length; i++) {
        if (ascii_to_lower((*cursor)[i]) != (uint32_t)word[i]) return false;
    }
    *cursor += length;
    return true;
}

int64_t scan_exponent(const char **cursor, const char *end, const char *letter) {
    const char *scan = *cursor;
    if (!skip_word(&scan, end, letter)) return 0;
    bool is_negative = skip_sign(&scan, end);
    int64_t exponent = 0;
    for (; scan < end && ascii_is_digit(*scan); *cursor = ++scan) {
        exponent = MIN(exponent, FAR_EXPONENT / 10) * 10 + (*scan - '0');
    }
    return is_negative ? -exponent : exponent;
}

#define DIGIT_PAIRS_FROM(tens) tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

char *write_decimal_backward(char *end, uint64_t number) {
    static const char pairs[] = DIGIT_PAIRS_FROM("0") DIGIT_PAIRS_FROM("1") DIGIT_PAIRS_FROM("2") DIGIT_PAIRS_FROM("3")
        DIGIT_PAIRS_FROM("4") DIGIT_PAIRS_FROM("5") DIGIT_PAIRS_FROM("6") DIGIT_PAIRS_FROM("7") DIGIT_PAIRS_FROM("8")
            DIGIT_PAIRS_FROM("9");
    for (; number >= 100; number /= 100) {
        end -= 2;
        memcpy(end, pairs + number % 100 * 2, 2);
    }
    *--end = pairs[number * 2 + 1];
    if (number >= 10) *--end = pairs[number * 2];
    return end;
}
