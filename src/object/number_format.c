// The format mini-language for int, float and complex. A number is first written plainly, in ASCII, and then
// set out:   [fill] sign prefix [fill] whole digits, grouped   point and the rest [fill]
#include "object/number_format.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "object/complex.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/number_layout.h"
#include "object/number_text.h"
#include "object/operations.h"
#include "object/text/chars.h"

enum { DEFAULT_PRECISION = 6 };

// Punctuation

static void mark_from_locale(Mark *mark, const char *text) {
    mark->length = mbstowcs(mark->characters, text, MARK_CAPACITY);
    if (mark->length <= MARK_CAPACITY) return;
    // LC_NUMERIC and LC_CTYPE disagree on the encoding.
    for (mark->length = 0; text[mark->length] && mark->length < MARK_CAPACITY; mark->length++) {
        mark->characters[mark->length] = (uint8_t)text[mark->length];
    }
}

void punctuation_choose(Punctuation *punctuation, const FormatSpec *spec) {
    if (spec->type == 'n') {
        const struct lconv *locale = localeconv();
        mark_from_locale(&punctuation->point, locale->decimal_point);
        mark_from_locale(&punctuation->separator, locale->thousands_sep);
        punctuation->group_sizes = locale->grouping;
        return;
    }
    punctuation->point = (Mark){1, {'.'}};
    punctuation->separator = (Mark){1, {spec->grouping}};
    bool is_binary = spec->type == 'b' || spec->type == 'o' || spec->type == 'x' || spec->type == 'X';
    punctuation->group_sizes = !spec->grouping ? "" : is_binary ? "\4" : "\3";
}

static void append_mark(StrBuilder *out, const Mark *mark) {
    for (size_t i = 0; i < mark->length; i++) str_builder_append_char(out, mark->characters[i]);
}

// Grouping

// The size of group number `index` from the right; SIZE_MAX if it takes all the digits that remain.
static size_t group_size(const char *sizes, size_t index) {
    size_t count = strlen(sizes);
    if (count == 0) return SIZE_MAX;
    char size = sizes[MIN(index, count - 1)];
    return size == CHAR_MAX || (signed char)size < 0 ? SIZE_MAX : (size_t)size;
}

// The whole digits, with the zeros that pad them, which are grouped too.
typedef struct {
    size_t group_count, first_size;
    size_t digit_count, length;
} Grouping;

static Grouping plan_groups(const Punctuation *punctuation, size_t digit_count, ssize_t least_length) {
    Grouping plan = {0};
    if (digit_count == 0) return plan;
    for (;;) {
        ssize_t wanted = MAX((ssize_t)digit_count - (ssize_t)plan.digit_count, least_length - (ssize_t)plan.length);
        plan.first_size = MIN(group_size(punctuation->group_sizes, plan.group_count), (size_t)MAX(wanted, 1));
        plan.group_count++;
        plan.digit_count += plan.first_size;
        plan.length += plan.first_size;
        if ((ssize_t)plan.first_size >= wanted) return plan;
        plan.length += punctuation->separator.length;
    }
}

static void append_groups(StrBuilder *out, const Punctuation *punctuation, Grouping plan, const char *digits,
                          size_t count) {
    size_t zeros = plan.digit_count - count;
    for (size_t group = plan.group_count; group-- > 0;) {
        size_t size = group == plan.group_count - 1 ? plan.first_size : group_size(punctuation->group_sizes, group);
        size_t zero_count = MIN(zeros, size);
        if (zero_count > 0) str_builder_append_repeated(out, '0', zero_count);
        str_builder_append_ascii(out, digits, size - zero_count);
        zeros -= zero_count;
        digits += size - zero_count;
        if (group > 0) append_mark(out, &punctuation->separator);
    }
}

// Setting out

static void append_fill(StrBuilder *out, const FormatSpec *spec, size_t count) {
    if (count > 0) str_builder_append_repeated(out, spec->fill, count);
}

void number_set_out(StrBuilder *out, const FormatSpec *spec, const Punctuation *punctuation, PlainNumber number) {
    char sign = (char)(number.is_negative ? '-' : spec->sign == '-' ? '\0' : spec->sign);
    size_t prefix_length = strlen(number.prefix);
    const char *rest = number.text + number.whole_length;
    size_t rest_length = number.length - number.whole_length;
    bool has_point = rest_length > 0 && *rest == '.';
    size_t other_length =
        (sign != '\0') + prefix_length + rest_length + (has_point ? punctuation->point.length - 1 : 0);

    bool pads_with_zeros = spec->fill == '0' && spec->align == '=' && !number.has_plain_fill;
    if (pads_with_zeros && spec->width > 0 && !str_builder_reserve(out, spec->width, '0')) return;
    Grouping plan =
        plan_groups(punctuation, number.whole_length, pads_with_zeros ? spec->width - (ssize_t)other_length : 0);
    Padding padding = format_spec_padding(spec, other_length + plan.length);

    if (spec->align != '=') append_fill(out, spec, padding.before);
    if (sign) str_builder_append_char(out, sign);
    if (prefix_length > 0) str_builder_append_ascii(out, number.prefix, prefix_length);
    if (spec->align == '=') append_fill(out, spec, padding.before);
    append_groups(out, punctuation, plan, number.text, number.whole_length);
    if (has_point) append_mark(out, &punctuation->point);
    if (rest_length > 0) str_builder_append_ascii(out, rest + has_point, rest_length - has_point);
    append_fill(out, spec, padding.after);
}

static void append_number(StrBuilder *out, const FormatSpec *spec, PlainNumber number) {
    Punctuation punctuation;
    punctuation_choose(&punctuation, spec);
    number_set_out(out, spec, &punctuation, number);
}

// Sets out a number that is all ASCII and has no zeros to group, straight into its str. VALUE_EMPTY for any other.
static Value set_out_plainly(Thread *t, const FormatSpec *spec, PlainNumber number) {
    enum { GROUP_SIZE = 3 };
    bool is_decimal = spec->type != 'b' && spec->type != 'o' && ascii_to_lower(spec->type) != 'x';
    bool groups_plainly = !spec->grouping || (is_decimal && spec->align != '=' && number.whole_length > 0);
    if (spec->type == 'n' || spec->fill > MAX_ASCII || !groups_plainly) return VALUE_EMPTY;
    char sign = (char)(number.is_negative ? '-' : spec->sign == '-' ? '\0' : spec->sign);
    size_t marks = spec->grouping ? (number.whole_length - 1) / GROUP_SIZE : 0;
    size_t length = (sign != '\0') + (*number.prefix ? 2 : 0) + number.length + marks;
    Padding padding = spec->width > (ssize_t)length ? format_spec_padding(spec, length) : (Padding){0};
    size_t total = padding.before + length + padding.after;
    if (total == 1) return str_from_char(t, *number.text);
    Value result = TRY(str_new(t, total, MAX_ASCII));
    char *out = str_data(result);
    if (total > length) memset(out, (int)spec->fill, total);
    if (spec->align != '=') out += padding.before;
    if (sign) *out++ = sign;
    if (*number.prefix) out = mempcpy(out, number.prefix, 2);
    if (spec->align == '=') out += padding.before;
    const char *next = number.text;
    for (; marks > 0; marks--) {
        while (next < number.text + number.whole_length - marks * GROUP_SIZE) *out++ = *next++;
        *out++ = spec->grouping;
    }
    copy_bytes(out, next, number.text + number.length - next);
    return result;
}

static Value number_to_str(Thread *t, const FormatSpec *spec, PlainNumber number) {
    Value plain = set_out_plainly(t, spec, number);
    if (!is_empty(plain)) return plain;
    STR_BUILDER(out);
    append_number(&out, spec, number);
    return str_builder_finish(t, &out);
}

static Value pad_text(Thread *t, const FormatSpec *spec, Value text) {
    STR_BUILDER(out);
    Padding padding = format_spec_padding(spec, str_length(text));
    append_fill(&out, spec, padding.before);
    str_builder_append(&out, text);
    append_fill(&out, spec, padding.after);
    return str_builder_finish(t, &out);
}

static Value raise_bad_specification(Thread *t, const char *message) {
    return raise_error(t, &value_error_type, "%s", message);
}

// Floats

// `types` has the commonest first.
ALWAYS_INLINE bool is_one_of(uint32_t type, const char *types) {
    return type == (uint32_t)*types || (type != 0 && type <= MAX_ASCII && strchr(types, (int)type));
}

// `*plain` will point into `text`.
static Value write_real(Thread *t, Buffer *text, const FormatSpec *spec, double number, unsigned flags,
                        PlainNumber *plain) {
    if (spec->precision > INT_MAX) return raise_bad_specification(t, "precision too big");
    char conversion = (char)spec->type;
    if (spec->type == 0) conversion = spec->precision < 0 ? 'r' : 'g';
    if (spec->type == 'n') conversion = 'g';
    if (spec->type == '%') {
        conversion = 'f';
        number *= 100;
    }
    if (spec->alternate) flags |= DOUBLE_ALTERNATE;
    if (spec->no_negative_zero) flags |= DOUBLE_NO_NEGATIVE_ZERO;

    double_append(text, number, conversion, spec->precision < 0 ? DEFAULT_PRECISION : (int)spec->precision, flags);
    if (spec->type == '%') buffer_append_byte(text, '%');
    if (text->failed) return raise_memory_error(t);
    bool is_negative = text->data[0] == '-';
    const char *digits = text->data + is_negative;
    size_t length = text->length - is_negative, whole_length = 0;
    while (whole_length < length && ascii_is_digit(digits[whole_length])) whole_length++;
    *plain = (PlainNumber){is_negative, "", digits, length, whole_length};
    return VALUE_NONE;
}

static Value append_real(Thread *t, StrBuilder *out, const FormatSpec *spec, double number) {
    SMALL_BUFFER(text);
    PlainNumber plain;
    TRY(write_real(t, &text, spec, number, 0, &plain));
    append_number(out, spec, plain);
    return VALUE_NONE;
}

static Value format_real(Thread *t, const FormatSpec *spec, double number) {
    SMALL_BUFFER(text);
    PlainNumber plain;
    TRY(write_real(t, &text, spec, number, spec->type == 0 ? DOUBLE_ADD_DOT_ZERO : 0, &plain));
    return number_to_str(t, spec, plain);
}

Value float_format(Thread *t, Value self, Value specification) {
    if (str_length(specification) == 0) return str_of(t, self);
    FormatSpec spec;
    TRY(format_spec_parse(t, self, specification, 0, '>', &spec));
    if (spec.type != 0 && !is_one_of(spec.type, "fegFEGn%")) return format_spec_raise_unknown_type(t, &spec, self);
    return format_real(t, &spec, float_value(self));
}

Value complex_format(Thread *t, Value self, Value specification) {
    if (str_length(specification) == 0) return str_of(t, self);
    FormatSpec spec;
    TRY(format_spec_parse(t, self, specification, 0, '>', &spec));
    if (spec.type != 0 && !is_one_of(spec.type, "fegFEGn")) return format_spec_raise_unknown_type(t, &spec, self);
    if (spec.fill == '0') return raise_bad_specification(t, "Zero padding is not allowed in complex format specifier");
    if (spec.align == '=') {
        return raise_bad_specification(t, "'=' alignment flag is not allowed in complex format specifier");
    }

    ComplexPair number = complex_value(self);
    bool shows_real = spec.type != 0 || number.real != 0 || signbit(number.real);
    bool has_parentheses = shows_real && spec.type == 0;
    FormatSpec part = spec;
    part.width = -1;
    STR_BUILDER(out);
    if (has_parentheses) str_builder_append_char(&out, '(');
    if (shows_real) {
        TRY(append_real(t, &out, &part, number.real));
        part.sign = '+';
    }
    TRY(append_real(t, &out, &part, number.imaginary));
    str_builder_append_c(&out, has_parentheses ? "j)" : "j");
    OWNED Value text = TRY(str_builder_finish(t, &out));
    return pad_text(t, &spec, text);
}

// Ints

static Value format_character(Thread *t, const FormatSpec *spec, Value self) {
    if (spec->sign) return raise_bad_specification(t, "Sign not allowed with integer format specifier 'c'");
    if (spec->alternate) {
        return raise_bad_specification(t, "Alternate form (#) not allowed with integer format specifier 'c'");
    }
    int64_t code;
    TRY(int_to_int64(t, self, &code));
    if (code < 0 || code > MAX_CODE_POINT) {
        return raise_error(t, &overflow_error_type, "%%c arg not in range(0x110000)");
    }
    OWNED Value character = TRY(str_from_char(t, (uint32_t)code));
    return pad_text(t, spec, character);
}

static Value format_integer(Thread *t, const FormatSpec *spec, Value self) {
    int base = spec->type == 'b' ? 2 : spec->type == 'o' ? 8 : spec->type == 'x' || spec->type == 'X' ? 16 : 10;
    SMALL_BUFFER(digits);
    TRY(int_append_digits(t, &digits, self, base));
    for (size_t i = 0; spec->type == 'X' && i < digits.length; i++) {
        if (!ascii_is_digit(digits.data[i])) digits.data[i] += 'A' - 'a';
    }
    const char prefix[] = {'0', (char)spec->type, '\0'};
    return number_to_str(t, spec,
                         (PlainNumber){int_sign(self) < 0, spec->alternate && base != 10 ? prefix : "", digits.data,
                                       digits.length, digits.length});
}

Value int_format(Thread *t, Value self, Value specification) {
    if (str_length(specification) == 0) return str_of(t, self);
    FormatSpec spec;
    TRY(format_spec_parse(t, self, specification, 'd', '>', &spec));
    if (is_one_of(spec.type, "dxXbonc")) {
        if (spec.precision >= 0) return raise_bad_specification(t, "Precision not allowed in integer format specifier");
        if (spec.no_negative_zero) {
            return raise_bad_specification(t, "Negative zero coercion (z) not allowed in integer format specifier");
        }
        return spec.type == 'c' ? format_character(t, &spec, self) : format_integer(t, &spec, self);
    }
    if (!is_one_of(spec.type, "fegFEG%")) return format_spec_raise_unknown_type(t, &spec, self);
    OWNED Value real = TRY(float_from_value(t, self));
    return format_real(t, &spec, float_value(real));
}
