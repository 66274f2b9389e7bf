// Characters and C strings: their classes and cases, and numbers read from and written to them.
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "capi/values/values.h"
#include "object/number_format.h"
#include "object/number_text.h"
#include "object/str.h"
#include "object/unicode.h"
#include "object/unicode/tables.h"

// Unicode

#define CLASS(name, flag)                                                   \
    API int _PyUnicode_Is##name(uint32_t character) {                       \
        return character <= MAX_CODE_POINT && unicode_has(character, flag); \
    }
CLASS(Alpha, CHAR_ALPHA)
CLASS(DecimalDigit, CHAR_DECIMAL)
CLASS(Digit, CHAR_DIGIT)
CLASS(Numeric, CHAR_NUMERIC)
CLASS(Lowercase, CHAR_LOWER)
CLASS(Uppercase, CHAR_UPPER)
CLASS(Titlecase, CHAR_TITLE)
CLASS(Cased, CHAR_CASED)
CLASS(CaseIgnorable, CHAR_CASE_IGNORABLE)
CLASS(Whitespace, CHAR_SPACE)
CLASS(Linebreak, CHAR_LINE_BREAK)
CLASS(Printable, CHAR_PRINTABLE)
CLASS(XidContinue, CHAR_IDENTIFIER_CONTINUE)

static int map_case(uint32_t character, Case target, uint32_t *mapped) {
    *mapped = character;
    return character <= MAX_CODE_POINT ? unicode_map_case(character, target, mapped) : 1;
}

#define MAPPING(name, target)                                                 \
    API int _PyUnicode_To##name##Full(uint32_t character, uint32_t *mapped) { \
        return map_case(character, target, mapped);                           \
    }                                                                         \
    API uint32_t _PyUnicode_To##name##case (uint32_t character) {             \
        uint32_t mapped[MAX_CASE_EXPANSION];                                  \
        map_case(character, target, mapped);                                  \
        return *mapped;                                                       \
    }
MAPPING(Lower, CASE_LOWER)
MAPPING(Upper, CASE_UPPER)
MAPPING(Title, CASE_TITLE)
API int _PyUnicode_ToFoldedFull(uint32_t character, uint32_t *mapped) { return map_case(character, CASE_FOLD, mapped); }

API int _PyUnicode_ToDecimalDigit(uint32_t character) {
    return character <= MAX_CODE_POINT ? unicode_decimal_value(character) : -1;
}
API int _PyUnicode_ToDigit(uint32_t character) {
    return character <= MAX_CODE_POINT ? unicode_digit_value(character) : -1;
}

API double _PyUnicode_ToNumeric(uint32_t character) {
    unsigned number = character <= MAX_CODE_POINT ? unicode_properties(character)->numeric : 0;
    return number ? numeric_values[number] : -1;
}

// The tables of ASCII that the headers' macros read

enum { IS_LOWER = 1 << 0, IS_UPPER = 1 << 1, IS_DIGIT = 1 << 2, IS_SPACE = 1 << 3, IS_HEX_DIGIT = 1 << 4 };

API const unsigned _Py_ctype_table[UCHAR_MAX + 1] = {
    ['\t' ... '\r'] = IS_SPACE,
    [' '] = IS_SPACE,
    ['0' ... '9'] = IS_DIGIT | IS_HEX_DIGIT,
    ['A' ... 'F'] = IS_UPPER | IS_HEX_DIGIT,
    ['G' ... 'Z'] = IS_UPPER,
    ['a' ... 'f'] = IS_LOWER | IS_HEX_DIGIT,
    ['g' ... 'z'] = IS_LOWER,
};

API const unsigned char _Py_ascii_whitespace[MAX_ASCII + 1] = {['\t' ... '\r'] = true, ['\x1c' ... ' '] = true};

#define FOUR_FROM(entry, n) entry(n), entry((n) + 1), entry((n) + 2), entry((n) + 3)
#define SIXTEEN_FROM(entry, n) \
    FOUR_FROM(entry, n), FOUR_FROM(entry, (n) + 4), FOUR_FROM(entry, (n) + 8), FOUR_FROM(entry, (n) + 12)
#define SIXTY_FOUR_FROM(entry, n) \
    SIXTEEN_FROM(entry, n), SIXTEEN_FROM(entry, (n) + 16), SIXTEEN_FROM(entry, (n) + 32), SIXTEEN_FROM(entry, (n) + 48)
#define EVERY_BYTE(entry) \
    SIXTY_FOUR_FROM(entry, 0), SIXTY_FOUR_FROM(entry, 64), SIXTY_FOUR_FROM(entry, 128), SIXTY_FOUR_FROM(entry, 192)
#define LOWERED(byte) ((byte) + ((byte) >= 'A' && (byte) <= 'Z') * ASCII_CASE_BIT)
#define RAISED(byte) ((byte) - ((byte) >= 'a' && (byte) <= 'z') * ASCII_CASE_BIT)

API const unsigned char _Py_ctype_tolower[] = {EVERY_BYTE(LOWERED)};
API const unsigned char _Py_ctype_toupper[] = {EVERY_BYTE(RAISED)};
API const char *Py_hexdigits = "0123456789abcdef";

// C strings, whatever the locale

API int PyOS_mystrnicmp(const char *left, const char *right, Py_ssize_t limit) {
    for (; limit > 0; limit--, left++, right++) {
        int difference = _Py_ctype_tolower[(uint8_t)*left] - _Py_ctype_tolower[(uint8_t)*right];
        if (difference != 0 || !*left) return difference;
    }
    return 0;
}

API int PyOS_mystricmp(const char *left, const char *right) { return PyOS_mystrnicmp(left, right, SSIZE_MAX); }

API int PyOS_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    return vsnprintf(text, size, format, arguments);
}

API int PyOS_snprintf(char *text, size_t size, const char *format, ...) {
    return WITH_REST(format, vsnprintf(text, size, format, rest));
}

// Integers

static const char *skip_spaces(const char *text) {
    while (ascii_is_space(*text)) text++;
    return text;
}

// As strtoul, but with no sign, and with Python's prefixes. In base 0, a leading zero may be followed only by zeros.
API unsigned long PyOS_strtoul(const char *text, const char **end, int base) {
    text = skip_spaces(text);
    int prefix_base = int_base_of_prefix(text, text + strnlen(text, 2));
    if (prefix_base && (base == 0 || base == prefix_base) && digit_value(text[2]) < prefix_base) {
        base = prefix_base;
        text += 2;
    } else if (base == 0) {
        base = *text == '0' ? 1 : DECIMAL_BASE;
    } else if (base < 2 || base > NOT_A_DIGIT) {
        base = 0;
    }
    unsigned long result = 0;
    bool overflows = false;
    for (; digit_value(*text) < base; text++) {
        overflows |= __builtin_mul_overflow(result, base, &result) ||
                     __builtin_add_overflow(result, digit_value(*text), &result);
    }
    if (end) *end = text;
    if (overflows) errno = ERANGE;
    return overflows ? ULONG_MAX : result;
}

API long PyOS_strtol(const char *text, const char **end, int base) {
    text = skip_spaces(text);
    bool is_negative = skip_sign(&text, text + 1);
    unsigned long magnitude = PyOS_strtoul(text, end, base);
    if (magnitude <= (unsigned long)LONG_MAX + is_negative) return (long)(is_negative ? -magnitude : magnitude);
    errno = ERANGE;
    return LONG_MAX;
}

// Floats

API double PyOS_string_to_double(const char *text, const char **end, Type *overflow_error) {
    Thread *t = current_thread;
    // The text may be a field at the start of a large buffer, whose length must not be measured for each field.
    size_t extent = 0;
    while (ascii_is_alphanumeric(text[extent]) || text[extent] == '.' || text[extent] == '+' || text[extent] == '-') {
        extent++;
    }
    double result;
    size_t length = double_scan(text, extent, &result);
    if (end) *end = text + length;
    if (length == 0 || (!end && text[length])) {
        return status_to_c(raise_error(t, &value_error_type, "could not convert string to float: '%.200s'", text));
    }
    if (!overflow_error || !isinf(result) || ascii_is_alpha(text[length - 1])) return result;
    return status_to_c(raise_error(t, overflow_error, "value too large to convert to float: '%.200s'", text));
}

// The public flags have the values of the runtime's own.
API char *PyOS_double_to_string(double number, char conversion, int precision, int flags, int *kind) {
    enum { FINITE, INFINITE, NOT_A_NUMBER };
    EXPECT(NULL, conversion && strchr("eEfFgGr", conversion) && (conversion != 'r' || precision == 0));
    SCOPED_BUFFER Buffer text = {0};
    double_append(&text, number, conversion, precision, flags);
    char *copy = text.failed ? NULL : PyMem_Malloc(text.length + 1);
    if (!copy) return (void *)to_c(raise_memory_error(current_thread));
    if (kind) *kind = isnan(number) ? NOT_A_NUMBER : isinf(number) ? INFINITE : FINITE;
    return memcpy(copy, buffer_text(&text), text.length + 1);
}
