// Reading floats, in decimal and in hexadecimal.
#include <float.h>
#include <math.h>

#include "object/ascii.h"
#include "object/error.h"
#include "object/float.h"
#include "object/float/decimal.h"
#include "object/float/text.h"
#include "object/number_text.h"
#include "object/str.h"

static bool scan_infinity_or_nan(const char **cursor, const char *end, double *result) {
    if (skip_word(cursor, end, "infinity") || skip_word(cursor, end, "inf")) {
        *result = INFINITY;
        return true;
    }
    *result = NAN;
    return skip_word(cursor, end, "nan");
}

// The magnitude 0.digits times base**point. Digits past the limit can matter only by not all being zero.
enum { SIGNIFICANT_LIMIT = 800 };
typedef struct {
    int count;
    int64_t point;
    char digits[SIGNIFICANT_LIMIT + 1];
} Significand;

// Reads digits with at most one point among them. False if there is no digit.
ALWAYS_INLINE bool scan_significand(const char **cursor, const char *end, int base, Significand *significand) {
    bool has_point = false;
    bool has_digit = false;
    int count = 0;
    int64_t point = 0;
    const char *scan = *cursor;
    for (; scan < end; scan++) {
        if (*scan == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (digit_value(*scan) >= base) break;
        has_digit = true;
        if (count == 0 && *scan == '0') {
            point -= has_point;
            continue;
        }
        point += !has_point;
        if (count < SIGNIFICANT_LIMIT || (count == SIGNIFICANT_LIMIT && *scan != '0')) {
            significand->digits[count++] = *scan;
        }
    }
    significand->count = count;
    significand->point = point;
    if (has_digit) *cursor = scan;
    return has_digit;
}

size_t double_scan(const char *text, size_t length, double *result) {
    const char *cursor = text;
    const char *end = text + length;
    bool is_negative = skip_sign(&cursor, end);
    Significand significand;
    if (scan_significand(&cursor, end, DECIMAL_BASE, &significand)) {
        int64_t point = significand.point + scan_exponent(&cursor, end, "e");
        *result = double_from_decimal(significand.digits, significand.count, point);
    } else if (!scan_infinity_or_nan(&cursor, end, result)) {
        return 0;
    }
    if (is_negative) *result = -*result;
    return cursor - text;
}

// VALUE_EMPTY if the text is not a float.
static Value read_float(Thread *t, NumberText *text) {
    double number;
    size_t length = double_scan(text->start, text->end - text->start, &number);
    if (text->start + length != text->end) {
        if (!TRY_TEST(number_text_drop_underscores(t, text))) return VALUE_EMPTY;
        length = double_scan(text->start, text->end - text->start, &number);
    }
    return length > 0 && text->start + length == text->end ? float_from(t, number) : VALUE_EMPTY;
}

static Value raise_invalid_float(Thread *t, Value text) {
    return raise_error(t, &value_error_type, "could not convert string to float: %R", text);
}

Value float_from_text(Thread *t, const char *text, size_t length) {
    SCOPED_NUMBER_TEXT NumberText number = {0};
    number_text_of_ascii(&number, text, length);
    Value result = read_float(t, &number);
    if (!is_empty(result)) return result;
    OWNED Value quoted = TRY(str_from_chars(t, 1, text, length));
    return raise_invalid_float(t, quoted);
}

Value float_from_text_value(Thread *t, Value text) {
    SCOPED_NUMBER_TEXT NumberText number = {0};
    if (!TRY_TEST(number_text_open(t, text, &number))) return VALUE_EMPTY;
    Value result = read_float(t, &number);
    return is_empty(result) ? raise_invalid_float(t, text) : result;
}

// Hexadecimal

// The lowest bit stands for the digits that do not fit. A long double holds the result exactly, so it is rounded once.
static double hex_to_double(const Significand *significand, int64_t exponent) {
    enum { KEPT_DIGITS = 16 };
    int kept = MIN(significand->count, KEPT_DIGITS);
    uint64_t mantissa = 0;
    for (int i = 0; i < kept; i++) mantissa = mantissa << HEX_DIGIT_BITS | digit_value(significand->digits[i]);
    for (int i = kept; i < significand->count; i++) mantissa |= significand->digits[i] != '0';
    exponent += (significand->point - kept) * HEX_DIGIT_BITS;
    bool is_never_subnormal = exponent >= DBL_MIN_EXP && exponent <= DBL_MAX_EXP;
    return is_never_subnormal ? ldexp((double)mantissa, (int)exponent) : (double)scalblnl(mantissa, exponent);
}

Value double_from_hex(Thread *t, Value text, double *result) {
    size_t size;
    const char *utf8 = str_utf8(t, text, &size);
    if (!utf8) return VALUE_ERROR;
    NumberText number;
    number_text_of_ascii(&number, utf8, size);
    const char *cursor = number.start;
    bool is_negative = skip_sign(&cursor, number.end);
    bool is_special = scan_infinity_or_nan(&cursor, number.end, result);
    bool is_valid = is_special;
    if (!is_special) {
        skip_word(&cursor, number.end, "0x");
        Significand significand;
        is_valid = scan_significand(&cursor, number.end, HEX_BASE, &significand);
        *result = hex_to_double(&significand, scan_exponent(&cursor, number.end, "p"));
        if (isinf(*result)) {
            return raise_error(t, &overflow_error_type, "hexadecimal value too large to represent as a float");
        }
    }
    if (!is_valid || cursor != number.end) {
        return raise_error(t, &value_error_type, "invalid hexadecimal floating-point string");
    }
    if (is_negative) *result = -*result;
    return VALUE_NONE;
}
