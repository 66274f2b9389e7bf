// Showing exceptions to the user.
#pragma once
#include "object/type.h"

extern Type unraisable_hook_arguments_type;

// Writes the exception with its traceback, causes, notes and hints. Raises nothing.
void exception_display(Thread *t, Value file, Value exception);
void exception_display_on_stderr(Thread *t, Value exception);
// Hands the pending exception to sys.excepthook, and leaves it in sys.last_exc if it `remembers`. If the hook raises
// SystemExit, that is left pending.
void report_uncaught(Thread *t, bool remembers);
// The exit status that the pending SystemExit asks for, once its message, if it has one, is shown.
int take_exit_status(Thread *t);
// sys.__unraisablehook__.
Value unraisable_display(Thread *t, Value hook_arguments);
// That line of a source file without its indentation, or VALUE_EMPTY.
Value source_line_at(Thread *t, Value filename, int number);
