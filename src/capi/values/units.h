// Converting one argument as a unit of a PyArg format says (units.c), for the parsers of whole calls (arguments.c).
#pragma once
#include "capi/values/values.h"
#include "object/ascii.h"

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

// The same for the commonest units, given what needs no conversion. False, with nothing done, for anything else.
ALWAYS_INLINE bool unit_convert_plainly(Parsing *parsing, PyObject *argument) {
    const char *unit = parsing->format;
    if (!argument) return false;
    if (*unit == 'O' && unit[1] != '!' && unit[1] != '&') {
        *va_arg(parsing->targets, PyObject **) = argument;
    } else if (*unit == 'd' && argument->type == &float_type) {
        *va_arg(parsing->targets, double *) = ((Float *)argument)->value;
    } else if (*unit == 'i' || *unit == 'l' || *unit == 'n') {
        Value plain = from_c(argument);
        long number = small_int_value(plain);
        if (!is_small_int(plain) || number != (int)number) return false;
        if (*unit == 'i') {
            *va_arg(parsing->targets, int *) = (int)number;
        } else {
            *va_arg(parsing->targets, long *) = number;
        }
    } else {
        return false;
    }
    parsing->format++;
    return true;
}

const char *unit_end_of_group(const char *format);

// Where the unit at `format` ends.
ALWAYS_INLINE const char *unit_end(const char *format) {
    if (UNLIKELY(*format == '(')) return unit_end_of_group(format);
    if (LIKELY(ascii_is_alpha(format[1]) && *format != 'e')) return format + 1;
    format += *format == 'e' && format[1] ? 2 : 1;
    return format + (*format == '#' || *format == '*' || *format == '!' || *format == '&');
}
