// Exact conversion between doubles and decimal digits.
#pragma once
#include "object/value.h"

// No double has more than 309 digits before its point, or 1074 after.
enum { MAX_WHOLE_DIGITS = 309, MAX_FRACTION_DIGITS = 1074 };

// The magnitude 0.digits times 10**point. The digits end in no zero, so zero has none; its point is at one.
typedef struct {
    const char *digits;
    int count, point;
    char storage[MAX_WHOLE_DIGITS + MAX_FRACTION_DIGITS + 3];
} Decimal;

// Each of these takes a finite number and ignores its sign.

// The fewest digits that read back as the same double; and of those, the nearest to it.
void decimal_shortest(Decimal *decimal, double number);
// Rounded to `places` after the point, which may be negative; a tie goes to the even digit.
void decimal_with_places(Decimal *decimal, double number, int places);
// The same, to `count` significant digits, which is positive.
void decimal_with_digits(Decimal *decimal, double number, int count);

// The double nearest to 0.digits times 10**point. No more digits are given than a Decimal holds.
double double_from_decimal(const char *digits, int count, int64_t point);
