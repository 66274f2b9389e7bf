// The format specification mini-language: [[fill]align][sign][z][#][0][width][grouping][.precision][type]
#pragma once
#include "object/str_builder.h"

typedef struct {
    uint32_t fill;             // A space unless given; the 0 flag makes it '0'.
    char align;                // One of < > ^ =. The 0 flag turns a default of > into =.
    char sign;                 // One of + - and space, or zero.
    bool no_negative_zero;     // z
    bool alternate;            // #
    char grouping;             // A comma, an underscore or zero; already checked against the type.
    ssize_t width, precision;  // -1 if absent.
    uint32_t type;
} FormatSpec;

// Parses the str `specification`, given for `subject`, which errors name. Gives None.
Value format_spec_parse(Thread *t, Value subject, Value specification, uint32_t default_type, char default_align,
                        FormatSpec *spec);
// Raises "Unknown format code 'q' for object of type ...".
COLD Value format_spec_raise_unknown_type(Thread *t, const FormatSpec *spec, Value subject);

// How much fill goes on either side of `length` characters. For an `align` of = it is all `before`.
typedef struct {
    size_t before, after;
} Padding;
Padding format_spec_padding(const FormatSpec *spec, size_t length);
