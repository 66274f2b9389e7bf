// Converting one argument as a unit of a PyArg format says (units.c), for the parsers of whole calls (arguments.c).
#pragma once
#include "capi/values/values.h"

// Something that a conversion acquired, to be given back if a later one fails.
typedef struct {
    int (*undo)(PyObject *null, void *target);
    void *target;
} Undo;

enum { MAX_NESTING = 32, COMPLAINT_SIZE = 256 };

typedef struct {
    const char *format;  // At the next unit.
    va_list targets;
    Lengths lengths;
    Undo *undos;  // With room for one for each character of the format.
    size_t undo_count;
    // When a conversion fails with no exception: what was wrong, and with which item of which nested sequence.
    char complaint[COMPLAINT_SIZE];
    int depth, items[MAX_NESTING];
} Parsing;

// Converts `argument`, stores it through the unit's targets, and moves past the unit. NULL leaves the targets alone.
bool unit_convert(Parsing *parsing, PyObject *argument);

const char *unit_end_of_group(const char *format);

// Where the unit at `format` ends.
ALWAYS_INLINE const char *unit_end(const char *format) {
    if (UNLIKELY(*format == '(')) return unit_end_of_group(format);
    format += *format == 'e' && format[1] ? 2 : 1;
    return format + (*format == '#' || *format == '*' || *format == '!' || *format == '&');
}
