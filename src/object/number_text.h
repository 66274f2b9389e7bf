// What int, float and complex share in reading and writing digits.
#pragma once
#include "base/buffer.h"
#include "object/ascii.h"
#include "object/buffer_view.h"

// The text of a number as ASCII, with the spaces around it left out.
typedef struct {
    const char *start, *end;
    BufferView view;
    Buffer copy;
} NumberText;

void number_text_close(NumberText *text);
// `SCOPED_NUMBER_TEXT NumberText text = {0};` is closed when its scope ends.
#define SCOPED_NUMBER_TEXT __attribute__((cleanup(number_text_close)))

// Opens a str, in which any script's digits and spaces count, or a buffer. VALUE_FALSE for anything else.
Value number_text_open(Thread *t, Value source, NumberText *text);
void number_text_of_ascii(NumberText *text, const char *ascii, size_t length);
// Removes underscores. VALUE_FALSE if one is not between two decimal digits.
Value number_text_drop_underscores(Thread *t, NumberText *text);

// A space or a digit of any script as its ASCII counterpart; any other character beyond ASCII as a question mark.
char ascii_equivalent(uint32_t character);

enum { NOT_A_DIGIT = 36 };
// The value of a digit or a letter, in any base up to 36.
ALWAYS_INLINE int digit_value(char character) {
    int value = ascii_hex_value((uint8_t)character);
    if (LIKELY(value >= 0)) return value;
    char lower = (char)(character | ('a' - 'A'));
    return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : NOT_A_DIGIT;
}

// The base that 0x, 0o or 0b announces; or zero.
int int_base_of_prefix(const char *cursor, const char *end);

// Steps over a sign if there is one, and says whether it was a minus.
ALWAYS_INLINE bool skip_sign(const char **cursor, const char *end) {
    if (*cursor == end || (**cursor != '+' && **cursor != '-')) return false;
    return *(*cursor)++ == '-';
}

// Steps over `word`, which is in lower case, if it is there in any case.
bool skip_word(const char **cursor, const char *end, const char *word);

// Far beyond any number's exponent, yet safe to add to.
#define FAR_EXPONENT INT64_C(4000000000000000000)
// Reads `letter`, a sign and digits, if they are there; or else gives zero. It saturates at about FAR_EXPONENT.
int64_t scan_exponent(const char **cursor, const char *end, const char *letter);

enum { UINT64_DECIMAL_DIGITS = 20 };
// Writes the decimal digits of `number` so that they stop just before `end`, and returns where they start.
char *write_decimal_backward(char *end, uint64_t number);
