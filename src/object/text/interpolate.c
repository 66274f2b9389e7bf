// The % operator of str, bytes and bytearray.
#include <limits.h>

#include "object/complex.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/number_format.h"
#include "object/text/text.h"
#include "object/tuple.h"

typedef struct {
    Thread *t;
    StrBuilder *out;
    Chars format;
    size_t position;
    const Value *next, *end;  // The arguments that are left.
    Value mapping;            // VALUE_EMPTY if the right operand is not one.
    Value looked_up;          // Owned: what the last key gave.
} Interpolation;

typedef struct {
    bool is_left_aligned, is_zero_padded, is_alternate;
    char sign;
    ssize_t width, precision;  // A precision of -1 is none.
    uint32_t conversion;
} Directive;

#define END_OF_FORMAT UINT32_MAX

ALWAYS_INLINE uint32_t peek(const Interpolation *job) {
    return job->position < job->format.length ? chars_get(job->format.width, job->format.data, job->position)
                                              : END_OF_FORMAT;
}

// Borrowed.
static Value next_argument(Interpolation *job) {
    if (job->next < job->end) return *job->next++;
    return raise_error(job->t, &type_error_type, "not enough arguments for format string");
}

static Value read_key(Interpolation *job) {
    Thread *t = job->t;
    if (is_empty(job->mapping)) return raise_error(t, &type_error_type, "format requires a mapping");
    Chars format = job->format;
    size_t start = job->position + 1, stop = start;
    for (size_t depth = 1;; stop++) {
        if (stop == format.length) return raise_error(t, &value_error_type, "incomplete format key");
        uint32_t character = chars_get(format.width, format.data, stop);
        if (character == '(') depth++;
        if (character == ')' && --depth == 0) break;
    }
    job->position = stop + 1;
    Chars name = chars_slice(format, start, stop);
    OWNED Value key = TRY(job->out->is_bytes ? bytes_from(t, name.data, name.length)
                                             : str_from_word(t, name.width, name.data, name.length));
    replace(&job->looked_up, TRY(item_get(t, job->mapping, key)));
    job->next = &job->looked_up;
    job->end = job->next + 1;
    return VALUE_NONE;
}

static void read_flags(Interpolation *job, Directive *directive) {
    for (;; job->position++) {
        switch (peek(job)) {
            case '-': directive->is_left_aligned = true; break;
            case '0': directive->is_zero_padded = true; break;
            case '#': directive->is_alternate = true; break;
            case '+': directive->sign = '+'; break;
            case ' ': directive->sign = directive->sign ? directive->sign : ' '; break;
            default: return;
        }
    }
}

// A width or a precision: digits, or a star that takes an argument.
static Value read_number(Interpolation *job, bool is_precision, ssize_t *number) {
    Thread *t = job->t;
    *number = 0;
    if (peek(job) == '*') {
        job->position++;
        Value argument = TRY(next_argument(job));
        if (!is_int(argument)) return raise_error(t, &type_error_type, "* wants int");
        if (!is_precision) return int_to_size(t, argument, number);
        int precision;
        TRY(int_to_int(t, argument, &precision));
        *number = MAX(precision, 0);
        return VALUE_NONE;
    }
    for (; ascii_is_digit(peek(job)); job->position++) {
        ssize_t digit = peek(job) - '0';
        if (*number > ((is_precision ? INT_MAX : SSIZE_MAX) - digit) / DECIMAL_BASE) {
            const char *name = !is_precision ? "width" : job->out->is_bytes ? "prec" : "precision";
            return raise_error(t, &value_error_type, "%s too big", name);
        }
        *number = *number * DECIMAL_BASE + digit;
    }
    return VALUE_NONE;
}

static Value read_modifiers(Interpolation *job, Directive *directive) {
    read_flags(job, directive);
    TRY(read_number(job, false, &directive->width));
    if (directive->width < 0) {
        directive->is_left_aligned = true;
        directive->width = directive->width == -SSIZE_MAX - 1 ? 0 : -directive->width;
    }
    if (peek(job) == '.') {
        job->position++;
        TRY(read_number(job, true, &directive->precision));
    }
    if (peek(job) == 'h' || peek(job) == 'l' || peek(job) == 'L') job->position++;
    return VALUE_NONE;
}

static void append_text(StrBuilder *out, const Directive *directive, Chars chars) {
    if (directive->precision >= 0) chars.length = MIN(chars.length, (size_t)directive->precision);
    size_t margin = MAX(directive->width - (ssize_t)chars.length, 0);
    if (!directive->is_left_aligned) str_builder_append_repeated(out, ' ', margin);
    str_builder_append_chars(out, chars.width, chars.data, chars.length);
    if (directive->is_left_aligned) str_builder_append_repeated(out, ' ', margin);
}

ALWAYS_INLINE bool is_bare(const Directive *directive) {
    return directive->width == 0 && directive->precision < 0 && !directive->sign;
}

static Value append_described(Interpolation *job, const Directive *directive, Value argument, UnaryFunction *describe) {
    if (is_small_int(argument) && is_bare(directive)) {
        text_append_small_int(job->out, argument);
        return VALUE_NONE;
    }
    OWNED Value text =
        describe == str_of && is_exact_str(argument) ? retain(argument) : TRY(describe(job->t, argument));
    if (is_bare(directive)) {
        str_builder_append(job->out, text);
    } else {
        append_text(job->out, directive, str_chars(text));
    }
    return VALUE_NONE;
}

static Value append_bytes(Interpolation *job, const Directive *directive, Value argument) {
    Thread *t = job->t;
    if (is_bytes(argument) || is_bytearray(argument)) {
        append_text(job->out, directive, text_view(argument).chars);
        return VALUE_NONE;
    }
    if (!has_buffer(argument) && is_empty(type_lookup(type_of(argument), NAME(__bytes__)))) {
        return raise_error(t, &type_error_type,
                           "%%b requires a bytes-like object, or an object that implements __bytes__, not '%T'",
                           argument);
    }
    OWNED Value bytes = TRY(bytes_of(t, argument));
    return append_bytes(job, directive, bytes);
}

static Value append_character(Interpolation *job, Directive directive, Value argument) {
    Thread *t = job->t;
    bool for_bytes = job->out->is_bytes;
    directive.precision = -1;
    bool is_text = for_bytes ? is_bytes(argument) || is_bytearray(argument) : is_str(argument);
    if (is_text && text_view(argument).chars.length == 1) {
        append_text(job->out, &directive, text_view(argument).chars);
        return VALUE_NONE;
    }
    ssize_t number;
    if (is_error(index_to_size(t, argument, NULL, &number))) {
        if (!error_catch(t, &type_error_type)) return VALUE_ERROR;
        return raise_error(
            t, &type_error_type,
            for_bytes ? "%%c requires an integer in range(256) or a single byte" : "%%c requires int or char");
    }
    if (number < 0 || number > (for_bytes ? MAX_LATIN1 : MAX_CODE_POINT)) {
        return raise_error(t, &overflow_error_type, "%%c arg not in range(%s)", for_bytes ? "256" : "0x110000");
    }
    uint32_t character = number;
    append_text(job->out, &directive, (Chars){&character, 1, sizeof character});
    return VALUE_NONE;
}

// A number as it is laid out: the sign, the prefix, leading zeros and the digits.
typedef struct {
    bool is_negative;
    const char *prefix;
    size_t zeros;
    const char *digits;
    size_t length;
} Numeral;

static void append_numeral(StrBuilder *out, const Directive *directive, Numeral numeral) {
    char sign = numeral.is_negative ? '-' : directive->sign;
    size_t length = (sign != 0) + strlen(numeral.prefix) + numeral.zeros + numeral.length;
    size_t margin = MAX(directive->width - (ssize_t)length, 0);
    size_t before = directive->is_left_aligned ? 0 : margin;
    if (!directive->is_zero_padded) str_builder_append_repeated(out, ' ', before);
    if (sign) str_builder_append_char(out, sign);
    if (*numeral.prefix) str_builder_append_c(out, numeral.prefix);
    str_builder_append_repeated(out, '0', numeral.zeros + (directive->is_zero_padded ? before : 0));
    str_builder_append_ascii(out, numeral.digits, numeral.length);
    str_builder_append_repeated(out, ' ', margin - before);
}

static Value integer_operand(Interpolation *job, uint32_t conversion, bool is_decimal, Value argument) {
    Thread *t = job->t;
    if (is_int(argument)) return retain(argument);
    if (acts_as_number(argument)) {
        Value number = is_decimal ? int_from_value(t, argument) : index_of(t, argument);
        if (!is_error(number) || !error_catch(t, &type_error_type)) return number;
    }
    return raise_error(t, &type_error_type, "%%%c format: %s is required, not %T",
                       job->out->is_bytes && conversion == 'i' ? 'd' : conversion,
                       is_decimal ? "a real number" : "an integer", argument);
}

static Value append_integer(Interpolation *job, const Directive *directive, Value argument) {
    enum { ROOM_FOR_SIGN_AND_PREFIX = 3 };
    Thread *t = job->t;
    uint32_t conversion = directive->conversion;
    int base = conversion == 'o' ? OCTAL_BASE : ascii_to_lower(conversion) == 'x' ? HEX_BASE : DECIMAL_BASE;
    if (is_small_int(argument) && base == DECIMAL_BASE && is_bare(directive)) {
        text_append_small_int(job->out, argument);
        return VALUE_NONE;
    }
    OWNED Value number = TRY(integer_operand(job, conversion, base == DECIMAL_BASE, argument));
    if (directive->precision > INT_MAX - ROOM_FOR_SIGN_AND_PREFIX) {
        return raise_error(t, &overflow_error_type, "precision too large");
    }
    SMALL_BUFFER(digits);
    TRY(int_append_digits(t, &digits, number, base));
    if (digits.failed) return raise_memory_error(t);
    for (size_t i = 0; conversion == 'X' && i < digits.length; i++) {
        digits.data[i] = (char)ascii_to_upper(digits.data[i]);
    }

    char prefix[] = {directive->is_alternate && base != DECIMAL_BASE ? '0' : '\0', (char)conversion, '\0'};
    size_t zeros = MAX(directive->precision - (ssize_t)digits.length, 0);
    append_numeral(job->out, directive, (Numeral){int_sign(number) < 0, prefix, zeros, digits.data, digits.length});
    return VALUE_NONE;
}

static Value append_float(Interpolation *job, const Directive *directive, Value argument) {
    enum { DEFAULT_PRECISION = 6 };
    Thread *t = job->t;
    double number;
    if (is_error(number_to_double(t, argument, &number))) {
        if (!job->out->is_bytes) return VALUE_ERROR;
        error_clear(t);
        return raise_error(t, &type_error_type, "float argument required, not %T", argument);
    }
    SMALL_BUFFER(text);
    int precision = directive->precision < 0 ? DEFAULT_PRECISION : (int)directive->precision;
    double_append(&text, number, (char)directive->conversion, precision,
                  directive->is_alternate ? DOUBLE_ALTERNATE : 0);
    if (text.failed) return raise_memory_error(t);
    bool is_negative = *text.data == '-';
    append_numeral(job->out, directive,
                   (Numeral){is_negative, "", 0, text.data + is_negative, text.length - is_negative});
    return VALUE_NONE;
}

static Value append_converted(Interpolation *job, const Directive *directive, Value argument) {
    bool for_bytes = job->out->is_bytes;
    uint32_t conversion = directive->conversion;
    switch (conversion == 'b' && for_bytes ? 's' : conversion) {
        case 's':
            return for_bytes ? append_bytes(job, directive, argument)
                             : append_described(job, directive, argument, str_of);
        case 'r': return append_described(job, directive, argument, for_bytes ? ascii_of : repr_of);
        case 'a': return append_described(job, directive, argument, ascii_of);
        case 'c': return append_character(job, *directive, argument);
        case 'd':
        case 'i':
        case 'u':
        case 'o':
        case 'x':
        case 'X': return append_integer(job, directive, argument);
        case 'e' ... 'g':
        case 'E' ... 'G': return append_float(job, directive, argument);
        default: break;
    }
    bool is_shown = for_bytes || (conversion >= ' ' - 1 && conversion <= '~');
    return raise_error(job->t, &value_error_type, "unsupported format character '%c' (0x%x) at index %zu",
                       is_shown ? conversion : '?', conversion, job->position - 1);
}

// The position is just past a percent sign.
static Value append_directive(Interpolation *job) {
    if (peek(job) == '%') {
        job->position++;
        str_builder_append_char(job->out, '%');
        return VALUE_NONE;
    }
    Directive directive = {.precision = -1};
    if (peek(job) == '(') TRY(read_key(job));
    if (peek(job) != 's' && peek(job) != 'd') TRY(read_modifiers(job, &directive));
    directive.conversion = peek(job);
    if (directive.conversion == END_OF_FORMAT) return raise_error(job->t, &value_error_type, "incomplete format");
    job->position++;
    return append_converted(job, &directive, TRY(next_argument(job)));
}

// The index of the next percent sign, or the length. It is usually near.
ALWAYS_INLINE size_t find_percent(const Chars *format, size_t index) {
    enum { NEAR = 8 };
    for (size_t stop = MIN(index + NEAR, format->length); format->width == 1 && index < stop; index++) {
        if (chars_get(1, format->data, index) == '%') return index;
    }
    ssize_t found = index < format->length ? chars_find_char(format, '%', index, format->length) : -1;
    return found < 0 ? format->length : (size_t)found;
}

static Value append_all(Interpolation *job, bool is_ascii) {
    const Chars *format = &job->format;
    while (job->position < format->length) {
        size_t percent = find_percent(format, job->position);
        Chars literal = chars_slice(*format, job->position, percent);
        if (is_ascii && literal.length == 1) {
            str_builder_append_char(job->out, *(const uint8_t *)literal.data);
        } else if (is_ascii && literal.length > 0) {
            str_builder_append_ascii(job->out, literal.data, literal.length);
        } else if (literal.length > 0) {
            str_builder_append_chars(job->out, literal.width, literal.data, literal.length);
        }
        if (percent == format->length) break;
        job->position = percent + 1;
        TRY(append_directive(job));
    }
    if (job->next == job->end || !is_empty(job->mapping)) return VALUE_NONE;
    return raise_error(job->t, &type_error_type, "not all arguments converted during %s formatting",
                       job->out->is_bytes ? "bytes" : "string");
}

Value str_interpolate(Thread *t, Value format, Value arguments) {
    Text text = text_view(format);
    TEXT_BUILDER(out, text.kind == TEXT_BYTES);
    Interpolation job = {t, &out, text.chars, .next = &arguments, .end = &arguments + 1};
    if (is_tuple(arguments)) {
        job.next = tuple_items(arguments);
        job.end = job.next + tuple_length(arguments);
    } else if (!is_str(arguments) && is_mapping(arguments)) {
        if (!out.is_bytes || !(is_bytes(arguments) || is_bytearray(arguments))) job.mapping = arguments;
    }
    Value outcome = append_all(&job, text.kind == TEXT_ASCII);
    release(job.looked_up);
    TRY(outcome);
    bool is_literal = out.length == text.chars.length && !is_empty(text.whole) &&
                      chars_find_char(&text.chars, '%', 0, text.chars.length) < 0;
    return is_literal ? retain(format) : str_builder_finish(t, &out);
}
