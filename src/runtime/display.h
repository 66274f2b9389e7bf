// Showing exceptions to the user.
#pragma once
#include "object/type.h"

extern Type unraisable_hook_arguments_type;

// Writes the exception with its traceback, causes, notes and hints. Raises nothing.
void exception_display(Thread *t, Value file, Value exception);
// sys.__unraisablehook__.
Value unraisable_display(Thread *t, Value hook_arguments);
// That line of a source file without its indentation, or VALUE_EMPTY.
Value source_line_at(Thread *t, Value filename, int number);
