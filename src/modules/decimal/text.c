// Decimals to and from text.

#include "modules/decimal/number.h"
#include "object/ascii.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/number_layout.h"
#include "object/number_text.h"
#include "object/text/lanes.h"

// Reading

static const char *skip_digits(const char *cursor, const char *end) {
    while (end - cursor >= LANES_SIZE && lanes_mask(lanes_within(lanes_load(cursor), '0', '9')) == ALL_LANES) {
        cursor += LANES_SIZE;
    }
    while (cursor < end && ascii_is_digit(*cursor)) cursor++;
    return cursor;
}

static Value read_special(Thread *t, bool is_negative, const char *cursor, const char *end) {
    if (skip_word(&cursor, end, "infinity") || skip_word(&cursor, end, "inf")) {
        return cursor == end ? decimal_infinity(t, is_negative) : VALUE_EMPTY;
    }
    Kind kind = skip_word(&cursor, end, "s") ? SIGNALING_NAN : QUIET_NAN;
    if (!skip_word(&cursor, end, "nan") || skip_digits(cursor, end) != end) return VALUE_EMPTY;
    return decimal_special(t, kind, is_negative, coefficient_read(t, cursor, end - cursor));
}

Value decimal_read(Thread *t, const char *text, size_t length) {
    const char *end = text + length;
    const char *whole = text;
    bool is_negative = skip_sign(&whole, end);
    const char *whole_end = skip_digits(whole, end);
    const char *fraction = whole_end + (whole_end < end && *whole_end == '.');
    const char *cursor = skip_digits(fraction, end);
    int64_t places = cursor - fraction;
    if (whole_end == whole && places == 0) return read_special(t, is_negative, whole, end);
    int64_t exponent = scan_exponent(&cursor, end, "e");
    if (cursor != end) return VALUE_EMPTY;
    OWNED Value high = TRY(coefficient_read(t, whole, whole_end - whole));
    OWNED Value low = TRY(coefficient_read(t, fraction, places));
    OWNED Value shifted = TRY(append_zeros(t, high, places));
    return decimal_exact(t, is_negative, int_add(t, shifted, low), exponent - places);
}

// Writing

static Value append_special(Thread *t, Buffer *text, const Decimal *x) {
    buffer_append_text(text, is_infinite(x) ? "Infinity" : x->kind == QUIET_NAN ? "NaN" : "sNaN");
    return is_nought(x->coefficient) ? VALUE_NONE : coefficient_append(t, text, x->coefficient);
}

// Writes the digits with a point after `point` of them, and whatever zeros that takes.
static Value append_digits(Thread *t, Buffer *text, const Decimal *x, int64_t point, bool keeps_point) {
    if (point <= 0) {
        buffer_append_text(text, "0.");
        buffer_append_repeated(text, '0', -point);
        return coefficient_append(t, text, x->coefficient);
    }
    TRY(coefficient_append(t, text, x->coefficient));
    if (point > x->digits) buffer_append_repeated(text, '0', point - x->digits);
    size_t places = MAX(x->digits - point, 0);
    if ((places == 0 && !keeps_point) || !buffer_reserve(text, 1)) return VALUE_NONE;
    char *fraction = text->data + text->length++ - places;
    memmove(fraction + 1, fraction, places);
    *fraction = '.';
    return VALUE_NONE;
}

static void append_exponent(Buffer *text, int64_t exponent, bool has_capitals) {
    char digits[UINT64_DECIMAL_DIGITS + 2];
    char *start = write_decimal_backward(digits + sizeof digits, exponent < 0 ? -exponent : exponent);
    *--start = exponent < 0 ? '-' : '+';
    *--start = has_capitals ? 'E' : 'e';
    buffer_append(text, start, digits + sizeof digits - start);
}

static int64_t modulo_three(int64_t n) { return (n % 3 + 3) % 3; }

// How many digits come before the point.
static int64_t choose_point(const Decimal *x, Notation notation) {
    enum { LEAST_PLAIN_POWER = -6 };
    if (x->exponent <= 0 && adjusted(x) >= LEAST_PLAIN_POWER) return adjusted(x) + 1;
    if (notation == NOTATION_SCIENTIFIC) return 1;
    return is_zero(x) ? modulo_three(adjusted(x) + 2) - 1 : modulo_three(adjusted(x)) + 1;
}

// Of a small coefficient whose point falls among its digits or just after them.
static Value short_text(Thread *t, const Decimal *x) {
    char text[UINT64_DECIMAL_DIGITS + sizeof "-."];
    char *end = text + sizeof text;
    char *start = write_decimal_backward(end, small_int_value(x->coefficient));
    if (x->exponent < 0) {
        memmove(start - 1, start, adjusted(x) + 1);
        start--;
        end[x->exponent - 1] = '.';
    }
    if (x->is_negative) *--start = '-';
    return str_from_ascii(t, start, end - start);
}

Value decimal_to_text(Thread *t, const Decimal *x, Notation notation, bool has_capitals) {
    if (is_finite(x) && is_small_int(x->coefficient) && x->exponent <= 0 && adjusted(x) >= 0) return short_text(t, x);
    SMALL_BUFFER(text);
    if (x->is_negative) buffer_append_byte(&text, '-');
    if (is_finite(x)) {
        int64_t point = choose_point(x, notation);
        TRY(append_digits(t, &text, x, point, false));
        if (point != adjusted(x) + 1) append_exponent(&text, adjusted(x) + 1 - point, has_capitals);
    } else {
        TRY(append_special(t, &text, x));
    }
    return text.failed ? raise_memory_error(t) : str_from_ascii(t, text.data, text.length);
}

// format()

static Value raise_invalid_format(Thread *t) { return raise_error(t, &value_error_type, "invalid format string"); }

// `*pads_with_zeros` is whether there is the 0 flag, which cannot go with an alignment.
static Value read_specification(Thread *t, Value self, Value text, FormatSpec *spec, bool *pads_with_zeros) {
    if (is_error(format_spec_parse(t, self, text, 0, '>', spec))) {
        return error_catch(t, &value_error_type) ? raise_invalid_format(t) : VALUE_ERROR;
    }
    bool is_known = spec->type == 0 || (spec->type <= MAX_ASCII && strchr("eEfFgGnN%", (int)spec->type));
    if (!is_known || spec->grouping == '_' || MAX(spec->precision, spec->width) > MAX_PRECISION) {
        return raise_invalid_format(t);
    }
    ssize_t at = 0;
    for (ssize_t i = 0; i < MIN(str_length(text), 2); i++) {
        if (str_char_at(text, i) == (uint32_t)spec->align) at = i + 1;
    }
    bool is_aligned = at > 0;
    at += (spec->sign != 0) + spec->no_negative_zero + spec->alternate;
    *pads_with_zeros = at < str_length(text) && str_char_at(text, at) == '0';
    return *pads_with_zeros && is_aligned ? raise_invalid_format(t) : VALUE_NONE;
}

static Value rescale(Job *job, const Decimal *x, int64_t exponent) {
    return decimal_exact(job->t, x->is_negative, coefficient_at(job, x, exponent), exponent);
}

static Value round_to_digits(Job *job, const Decimal *x, int64_t count) {
    OWNED Value rounded = TRY(rescale(job, x, adjusted(x) + 1 - count));
    x = as_decimal(rounded);
    return x->digits > count ? rescale(job, x, x->exponent + 1) : take(&rounded);
}

// `style` is e, f or g.
static Value round_for_format(Job *job, const Decimal *x, char style, int64_t precision) {
    if (style == 'f' && precision >= 0) return rescale(job, x, -precision);
    if (style == 'f' && is_zero(x) && x->exponent > 0) return rescale(job, x, 0);
    if (style == 'e' && precision >= 0 && !is_zero(x)) return round_to_digits(job, x, precision + 1);
    if (style == 'g' && precision >= 0 && x->digits > MAX(precision, 1)) {
        return round_to_digits(job, x, MAX(precision, 1));
    }
    return decimal_with_sign(job->t, x, x->is_negative);
}

// Gives whether a minus is due.
static Value append_formatted(Job *job, Buffer *text, const FormatSpec *spec, Decimal number, bool has_capitals) {
    char style = (char)ascii_to_lower(spec->type);
    if (style == '%') number.exponent += 2;
    style = (char)(style == '%' ? 'f' : style == 'e' || style == 'f' ? style : 'g');
    OWNED Value rounded = TRY(round_for_format(job, &number, style, spec->precision));
    const Decimal *x = as_decimal(rounded);
    int64_t point = style == 'f' ? adjusted(x) + 1 : choose_point(x, NOTATION_SCIENTIFIC);
    if (style == 'e') point = is_zero(x) && spec->precision >= 0 ? 1 - spec->precision : 1;
    TRY(append_digits(job->t, text, x, point, spec->alternate));
    if (style == 'e' || point != adjusted(x) + 1) {
        append_exponent(text, adjusted(x) + 1 - point, spec->type ? ascii_is_upper(spec->type) : has_capitals);
    }
    return bool_from(x->is_negative && !(spec->no_negative_zero && is_zero(x)));
}

static Value override_mark(Thread *t, Value conventions, Value key, Mark *mark) {
    enum { LONGEST_MARK = 4 };
    Value text = TRY(dict_find(t, conventions, key));
    if (is_empty(text)) return VALUE_NONE;
    if (!is_str(text) || str_length(text) > LONGEST_MARK) {
        return raise_error(t, &value_error_type, "invalid override dict");
    }
    for (mark->length = 0; (ssize_t)mark->length < str_length(text); mark->length++) {
        mark->characters[mark->length] = (wchar_t)str_char_at(text, mark->length);
    }
    return VALUE_NONE;
}

static Value override_punctuation(Thread *t, Value conventions, Punctuation *punctuation) {
    TRY(override_mark(t, conventions, NAME(decimal_point), &punctuation->point));
    TRY(override_mark(t, conventions, NAME(thousands_sep), &punctuation->separator));
    Value sizes = TRY(dict_find(t, conventions, NAME(grouping)));
    if (is_empty(sizes)) return VALUE_NONE;
    if (!is_str(sizes) || !str_is_ascii(sizes)) return raise_error(t, &value_error_type, "invalid override dict");
    punctuation->group_sizes = str_data(sizes);
    return VALUE_NONE;
}

Value decimal_format(Job *job, Value self, Value specification, bool has_capitals, Value conventions) {
    Thread *t = job->t;
    const Decimal *x = as_decimal(self);
    FormatSpec spec;
    bool pads_with_zeros = false;
    TRY(read_specification(t, self, specification, &spec, &pads_with_zeros));
    SMALL_BUFFER(text);
    bool is_negative = x->is_negative;
    if (is_finite(x)) {
        is_negative = TRY_TEST(append_formatted(job, &text, &spec, *x, has_capitals));
    } else {
        TRY(append_special(t, &text, x));
        if (pads_with_zeros) spec = (FormatSpec){' ', '>', spec.sign, .width = spec.width, .type = spec.type};
    }
    if (spec.type == '%') buffer_append_byte(&text, '%');
    if (text.failed) return raise_memory_error(t);

    if (spec.type == 'N') spec.type = 'n';
    Punctuation punctuation;
    punctuation_choose(&punctuation, &spec);
    if (!is_empty(conventions)) TRY(override_punctuation(t, conventions, &punctuation));
    STR_BUILDER(out);
    size_t whole_length = skip_digits(text.data, text.data + text.length) - text.data;
    number_set_out(&out, &spec, &punctuation,
                   (PlainNumber){is_negative, "", text.data, text.length, whole_length, !pads_with_zeros});
    return str_builder_finish(t, &out);
}
