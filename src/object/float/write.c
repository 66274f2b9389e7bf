// Writing floats: repr, printf's conversions, and hexadecimal.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "object/float/decimal.h"
#include "object/float/text.h"
#include "object/number_format.h"
#include "object/number_text.h"
#include "object/str.h"

enum {
    LEAST_PLAIN_POINT = -3,    // 0.0001 is the least power of ten that r and g write without an exponent,
    GREATEST_REPR_POINT = 16,  // and 1e15 the greatest that r does.
};

// How the digits are set out.
typedef struct {
    bool has_exponent, has_point;
    int64_t fraction_length;  // How many digits follow the point.
} Layout;

static Layout layout_fixed(Decimal *decimal, double number, int precision) {
    decimal_with_places(decimal, number, precision);
    return (Layout){.fraction_length = precision};
}

static Layout layout_scientific(Decimal *decimal, double number, int precision) {
    decimal_with_digits(decimal, number, MIN(precision, INT32_MAX - 1) + 1);
    return (Layout){.has_exponent = true, .fraction_length = precision};
}

// Shows `shown` digits, with an exponent unless the point falls among the first `greatest_point` or just before.
static Layout layout_either(const Decimal *decimal, int shown, int greatest_point, unsigned flags) {
    if (decimal->point < LEAST_PLAIN_POINT || decimal->point > greatest_point) {
        return (Layout){.has_exponent = true, .fraction_length = shown - 1};
    }
    return (Layout){.fraction_length = MAX((int64_t)shown - decimal->point, flags & DOUBLE_ADD_DOT_ZERO ? 1 : 0)};
}

static Layout layout_general(Decimal *decimal, double number, int precision, unsigned flags) {
    precision = MAX(precision, 1);
    decimal_with_digits(decimal, number, precision);
    int greatest_point = flags & DOUBLE_ADD_DOT_ZERO ? precision - 1 : precision;
    return layout_either(decimal, flags & DOUBLE_ALTERNATE ? precision : MAX(decimal->count, 1), greatest_point, flags);
}

static Layout choose_layout(Decimal *decimal, double number, char conversion, int precision, unsigned flags) {
    switch (conversion) {
        case 'f':
        case 'F': return layout_fixed(decimal, number, precision);
        case 'e':
        case 'E': return layout_scientific(decimal, number, precision);
        case 'g':
        case 'G': return layout_general(decimal, number, precision, flags);
        default:
            decimal_shortest(decimal, number);
            return layout_either(decimal, decimal->count, GREATEST_REPR_POINT, flags);
    }
}

// Writes the digits numbered from `first` to before `stop`. Those outside the Decimal are zeros.
static char *write_digits(char *cursor, const Decimal *decimal, int64_t first, int64_t stop) {
    for (int64_t i = first; i < stop; i++) *cursor++ = (char)(i >= 0 && i < decimal->count ? decimal->digits[i] : '0');
    return cursor;
}

static char *write_magnitude(char *cursor, const Decimal *decimal, Layout layout, bool is_upper) {
    int point = layout.has_exponent ? 1 : decimal->point;
    if (point <= 0) *cursor++ = '0';
    cursor = write_digits(cursor, decimal, 0, point);
    if (layout.has_point || layout.fraction_length > 0) *cursor++ = '.';
    cursor = write_digits(cursor, decimal, point, point + layout.fraction_length);
    if (!layout.has_exponent) return cursor;
    int exponent = decimal->point - 1;
    *cursor++ = is_upper ? 'E' : 'e';
    *cursor++ = exponent < 0 ? '-' : '+';
    *cursor = '0';
    cursor += abs(exponent) >= 100 ? 3 : 2;
    write_decimal_backward(cursor, abs(exponent));
    return cursor;
}

// There must be room for MAX_WHOLE_DIGITS, the precision, and a repr.
static char *write_double(char *cursor, double number, char conversion, int precision, unsigned flags) {
    bool is_upper = conversion < 'a';
    bool is_negative = signbit(number) && !isnan(number);
    Decimal decimal;
    Layout layout = {0};
    if (isfinite(number)) {
        layout = choose_layout(&decimal, number, conversion, precision, flags);
        layout.has_point = flags & DOUBLE_ALTERNATE;
        if (decimal.count == 0 && (flags & DOUBLE_NO_NEGATIVE_ZERO)) is_negative = false;
    }
    if (is_negative || (flags & DOUBLE_SHOW_SIGN)) *cursor++ = is_negative ? '-' : '+';
    if (isfinite(number)) return write_magnitude(cursor, &decimal, layout, is_upper);
    if (isnan(number)) return stpcpy(cursor, is_upper ? "NAN" : "nan");
    return stpcpy(cursor, is_upper ? "INF" : "inf");
}

void double_append(Buffer *text, double number, char conversion, int precision, unsigned flags) {
    bool drops_zeros = (conversion == 'g' || conversion == 'G') && !(flags & DOUBLE_ALTERNATE);
    size_t room = DOUBLE_REPR_SIZE + (drops_zeros ? MIN(precision, MAX_FRACTION_DIGITS) : MAX(precision, 0));
    if (fabs(number) >= 1e15) room += MAX_WHOLE_DIGITS;
    if (!buffer_reserve(text, room)) return;
    text->length = write_double(text->data + text->length, number, conversion, precision, flags) - text->data;
}

size_t double_repr(double number, char text[DOUBLE_REPR_SIZE]) {
    char *end = write_double(text, number, 'r', 0, DOUBLE_ADD_DOT_ZERO);
    *end = '\0';
    return end - text;
}

Value double_to_hex(Thread *t, double number) {
    if (isnan(number)) return str_from_c(t, "nan");
    const char *sign = signbit(number) ? "-" : "";
    if (isinf(number)) return str_format(t, "%sinf", sign);
    if (number == 0) return str_format(t, "%s0x0.0p+0", sign);
    enum { FRACTION_BITS = DBL_MANT_DIG - 1 };
    int exponent = MAX(ilogb(number), DBL_MIN_EXP - 1);
    uint64_t mantissa = (uint64_t)ldexp(fabs(number), FRACTION_BITS - exponent);
    return str_format(t, "%s0x%d.%013lxp%c%d", sign, (int)(mantissa >> FRACTION_BITS),
                      mantissa & ((UINT64_C(1) << FRACTION_BITS) - 1), exponent < 0 ? '-' : '+', abs(exponent));
}
