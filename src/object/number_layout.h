// Sets out a number that has been written plainly: its sign, padding, point and grouping (number_format.c).
#pragma once
#include "object/format_spec.h"

enum { MARK_CAPACITY = 8 };
typedef struct {
    size_t length;
    wchar_t characters[MARK_CAPACITY];
} Mark;

typedef struct {
    Mark point, separator;
    const char *group_sizes;  // From the right, as in struct lconv: the last repeats, and CHAR_MAX ends them.
} Punctuation;

typedef struct {
    bool is_negative;
    const char *prefix;
    const char *text;  // The whole digits and the rest, which may start with a point.
    size_t length, whole_length;
    bool has_plain_fill;  // Zeros that pad it are not grouped as digits.
} PlainNumber;

void punctuation_choose(Punctuation *punctuation, const FormatSpec *spec);
void number_set_out(StrBuilder *out, const FormatSpec *spec, const Punctuation *punctuation, PlainNumber number);
