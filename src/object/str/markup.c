// The syntax of str.format's templates. The string module's Formatter reads them through the same functions.
#include "object/str/markup.h"

#include "object/ascii.h"
#include "object/error.h"
#include "object/int.h"
#include "object/unicode.h"

ALWAYS_INLINE uint32_t char_at(const Chars *chars, size_t index) { return chars_get(chars->width, chars->data, index); }

// Takes `count` characters off the front and gives them.
ALWAYS_INLINE Chars take_front(Chars *rest, size_t count) {
    Chars front = chars_slice(*rest, 0, count);
    *rest = chars_slice(*rest, count, rest->length);
    return front;
}

ALWAYS_INLINE uint32_t take_char(Chars *rest) {
    Chars front = take_front(rest, 1);
    return char_at(&front, 0);
}

// The index of the first of either character, or the length.
ALWAYS_INLINE size_t find_either(int width, const Chars *chars, char first, char second) {
    size_t index = 0;
    for (; index < chars->length; index++) {
        uint32_t character = chars_get(width, chars->data, index);
        if (character == (uint32_t)first || character == (uint32_t)second) break;
    }
    return index;
}

static Value refuse(Thread *t, const char *message) { return raise_error(t, &value_error_type, "%s", message); }

static Value read_name(Thread *t, Chars *rest, Markup *markup) {
    bool is_in_key = false;
    for (size_t i = 0; i < rest->length; i++) {
        uint32_t character = char_at(rest, i);
        if (is_in_key || character == '[') {
            is_in_key = character != ']';
        } else if (character == '{') {
            return refuse(t, "unexpected '{' in field name");
        } else if (character == '}' || character == ':' || character == '!') {
            markup->name = take_front(rest, i);
            return VALUE_NONE;
        }
    }
    return refuse(t, "expected '}' before end of string");
}

static Value read_specification(Thread *t, Chars *rest, Markup *markup) {
    size_t depth = 1;
    for (size_t i = 0; i < rest->length; i++) {
        uint32_t character = char_at(rest, i);
        markup->is_nested |= character == '{';
        depth += (character == '{') - (character == '}');
        if (depth > 0) continue;
        markup->specification = take_front(rest, i);
        take_char(rest);
        return VALUE_NONE;
    }
    return refuse(t, "unmatched '{' in format spec");
}

static Value read_field(Thread *t, Chars *rest, Markup *markup) {
    markup->has_field = true;
    markup->specification = take_front(rest, 0);
    TRY(read_name(t, rest, markup));
    uint32_t ending = take_char(rest);
    if (ending == '!') {
        if (rest->length == 0) return refuse(t, "end of string while looking for conversion specifier");
        markup->conversion = take_char(rest);
        ending = rest->length ? take_char(rest) : ':';
        if (ending != '}' && ending != ':') return refuse(t, "expected ':' after conversion specifier");
    }
    return ending == '}' ? VALUE_NONE : read_specification(t, rest, markup);
}

Value markup_next(Thread *t, Chars *rest, Markup *markup) {
    markup->has_field = markup->is_nested = false;
    markup->conversion = 0;
    markup->literal = take_front(rest, BY_WIDTH(rest->width, find_either, rest, '{', '}'));
    if (rest->length == 0) return VALUE_NONE;

    uint32_t brace = take_char(rest);
    if (rest->length > 0 && char_at(rest, 0) == brace) {
        take_char(rest);
        markup->literal.length++;
        return VALUE_NONE;
    }
    if (brace == '}' || rest->length == 0) {
        return raise_error(t, &value_error_type, "Single '%c' encountered in format string", brace);
    }
    return read_field(t, rest, markup);
}

Value markup_read_number(Thread *t, const Chars *chars, size_t *position, ssize_t *number) {
    *number = -1;
    for (; *position < chars->length && unicode_is_decimal(char_at(chars, *position)); ++*position) {
        uint32_t character = char_at(chars, *position);
        int digit = ascii_is_digit(character) ? (int)character - '0' : unicode_decimal_value(character);
        if (__builtin_mul_overflow(MAX(*number, 0), DECIMAL_BASE, number) ||
            __builtin_add_overflow(*number, digit, number)) {
            return refuse(t, "Too many decimal digits in format string");
        }
    }
    return VALUE_NONE;
}

static Value read_index(Thread *t, FieldStep *step) {
    size_t position = 0;
    TRY(markup_read_number(t, &step->name, &position, &step->index));
    if (position < step->name.length) step->index = -1;
    return VALUE_NONE;
}

Value markup_first_step(Thread *t, Chars *rest, FieldStep *step) {
    *step = (FieldStep){take_front(rest, find_either(rest->width, rest, '.', '['))};
    return read_index(t, step);
}

Value markup_next_step(Thread *t, Chars *rest, FieldStep *step) {
    uint32_t opening = take_char(rest);
    if (opening == '.') {
        *step = (FieldStep){take_front(rest, find_either(rest->width, rest, '.', '[')), true, -1};
    } else if (opening == '[') {
        *step = (FieldStep){take_front(rest, find_either(rest->width, rest, ']', ']'))};
        if (rest->length == 0) return refuse(t, "Missing ']' in format string");
        take_char(rest);
        TRY(read_index(t, step));
    } else {
        return refuse(t, "Only '.' or '[' may follow ']' in format field specifier");
    }
    return step->name.length ? VALUE_NONE : refuse(t, "Empty attribute in format string");
}

Value markup_step_value(Thread *t, const FieldStep *step) {
    return step->index >= 0 ? int_from(t, step->index) : markup_to_str(t, step->name);
}
