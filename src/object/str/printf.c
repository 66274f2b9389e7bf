// str_format: printf for messages and reprs, with directives for Values.
#include <stdlib.h>

#include "object/ascii.h"
#include "object/error.h"
#include "object/number_text.h"
#include "object/operations.h"
#include "object/str_builder.h"

typedef struct {
    bool is_left_aligned, is_zero_padded, shows_sign;
    bool is_long;  // Any of the sizes l, ll, z, t and j.
    int width;
    int precision;  // Negative if there is none.
    char conversion;
} Directive;

static int read_number(const char **format, va_list *arguments) {
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    return ascii_is_digit(**format) ? (int)strtol(*format, (char **)format, DECIMAL_BASE) : 0;
}

static Directive read_directive(const char **format, va_list *arguments) {
    Directive directive = {.precision = -1};
    for (; **format == '-' || **format == '0' || **format == '+'; ++*format) {
        directive.is_left_aligned |= **format == '-';
        directive.is_zero_padded |= **format == '0';
        directive.shows_sign |= **format == '+';
    }
    directive.width = read_number(format, arguments);
    directive.is_left_aligned |= directive.width < 0;
    directive.width = abs(directive.width);
    if (**format == '.') {
        ++*format;
        directive.precision = read_number(format, arguments);
    }
    for (; **format == 'l' || **format == 'z' || **format == 't' || **format == 'j'; ++*format) {
        directive.is_long = true;
    }
    directive.conversion = *(*format)++;
    return directive;
}

static void pad(StrBuilder *builder, uint32_t fill, ssize_t count) {
    if (count > 0) str_builder_append_repeated(builder, fill, count);
}

static void append_integer(StrBuilder *builder, const Directive *directive, const char *prefix, uint64_t magnitude) {
    char conversion = directive->conversion;
    unsigned base = conversion == 'o' ? OCTAL_BASE : strchr("xXp", conversion) ? HEX_BASE : DECIMAL_BASE;
    char digits[sizeof "1777777777777777777777"];
    char *end = digits + sizeof digits;
    char *start = end;
    int digit_bits = __builtin_ctz(base);
    for (; base != DECIMAL_BASE && (magnitude || start == end); magnitude >>= digit_bits) {
        char digit = ascii_hex_digit(magnitude & (base - 1));
        *--start = conversion == 'X' ? (char)ascii_to_upper(digit) : digit;
    }
    if (base == DECIMAL_BASE) start = write_decimal_backward(end, magnitude);

    ssize_t room = directive->width - (ssize_t)strlen(prefix);
    ssize_t length = MAX(end - start, directive->is_zero_padded ? room : directive->precision);
    if (!directive->is_left_aligned) pad(builder, ' ', room - length);
    str_builder_append_c(builder, prefix);
    pad(builder, '0', length - (end - start));
    str_builder_append_ascii(builder, start, end - start);
    if (directive->is_left_aligned) pad(builder, ' ', room - length);
}

static void append_signed(StrBuilder *builder, const Directive *directive, int64_t number) {
    const char *sign = directive->shows_sign ? "+" : "";
    append_integer(builder, directive, number < 0 ? "-" : sign, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

// Consumes `text`, and passes on an error.
static Value append_text(StrBuilder *builder, const Directive *directive, Value text) {
    ssize_t length = str_length(TRY(text));
    if (directive->precision >= 0) length = MIN(length, directive->precision);
    if (!directive->is_left_aligned) pad(builder, ' ', directive->width - length);
    str_builder_append_slice(builder, text, 0, length);
    if (directive->is_left_aligned) pad(builder, ' ', directive->width - length);
    release(text);
    return VALUE_NONE;
}

static Value append_c_text(Thread *t, StrBuilder *builder, const Directive *directive, const char *text) {
    size_t size = directive->precision < 0 ? strlen(text) : strnlen(text, directive->precision);
    if (directive->width == 0) {
        str_builder_append_utf8(builder, text, size);
        return VALUE_NONE;
    }
    STR_BUILDER(decoded);
    str_builder_append_utf8(&decoded, text, size);
    return append_text(builder, directive, str_builder_finish(t, &decoded));
}

// %V takes a str, and a C string to show if that is missing.
static Value append_either(Thread *t, StrBuilder *builder, const Directive *directive, va_list *arguments) {
    Value text = va_arg(*arguments, Value);
    const char *fallback = va_arg(*arguments, const char *);
    return is_empty(text) ? append_c_text(t, builder, directive, fallback)
                          : append_text(builder, directive, retain(text));
}

static Value describe(Thread *t, UnaryFunction *how, Value v) {
    return is_empty(v) ? str_from_c(t, "<NULL>") : how(t, v);
}

static Value append_directive(Thread *t, StrBuilder *builder, const Directive *directive, va_list *arguments) {
    switch (directive->conversion) {
        case 's': return append_c_text(t, builder, directive, va_arg(*arguments, const char *));
        case 'T': return append_c_text(t, builder, directive, type_name_of(va_arg(*arguments, Value)));
        case 'U': return append_text(builder, directive, retain(va_arg(*arguments, Value)));
        case 'V': return append_either(t, builder, directive, arguments);
        case 'S': return append_text(builder, directive, describe(t, str_of, va_arg(*arguments, Value)));
        case 'R': return append_text(builder, directive, describe(t, repr_of, va_arg(*arguments, Value)));
        case 'A': return append_text(builder, directive, describe(t, ascii_of, va_arg(*arguments, Value)));
        case '%': str_builder_append_char(builder, '%'); break;
        case 'c': {
            uint32_t character = va_arg(*arguments, unsigned);
            // A `char` past ASCII arrives negative.
            str_builder_append_char(builder, character <= MAX_CODE_POINT ? character : (uint8_t)character);
            break;
        }
        case 'p': append_integer(builder, directive, "0x", (uintptr_t)va_arg(*arguments, void *)); break;
        case 'd':
        case 'i':
            append_signed(builder, directive, directive->is_long ? va_arg(*arguments, long) : va_arg(*arguments, int));
            break;
        case 'u':
        case 'o':
        case 'x':
        case 'X':
            append_integer(builder, directive, "",
                           directive->is_long ? va_arg(*arguments, unsigned long) : va_arg(*arguments, unsigned));
            break;
        default: return raise_error(t, &system_error_type, "invalid format directive '%c'", directive->conversion);
    }
    return VALUE_NONE;
}

static Value str_builder_vformat(Thread *t, StrBuilder *builder, const char *format, va_list arguments) {
    va_list rest;
    va_copy(rest, arguments);
    Value outcome = VALUE_NONE;
    while (!is_error(outcome)) {
        const char *percent = strchrnul(format, '%');
        str_builder_append_utf8(builder, format, percent - format);
        if (!*percent) break;
        format = percent + 1;
        Directive directive = read_directive(&format, &rest);
        outcome = append_directive(t, builder, &directive, &rest);
    }
    va_end(rest);
    return outcome;
}

Value str_builder_format(Thread *t, StrBuilder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value outcome = str_builder_vformat(t, builder, format, arguments);
    va_end(arguments);
    return outcome;
}

Value str_vformat(Thread *t, const char *format, va_list arguments) {
    STR_BUILDER(out);
    TRY(str_builder_vformat(t, &out, format, arguments));
    return str_builder_finish(t, &out);
}

Value str_format(Thread *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value result = str_vformat(t, format, arguments);
    va_end(arguments);
    return result;
}
