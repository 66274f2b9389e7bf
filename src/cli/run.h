// Running programs in `__main__`.
#pragma once
#include "compiler/compile.h"

// Each of these gives None, or VALUE_ERROR with what the program raised.
Value run_command(Thread *t, const char *command);
// Through runpy. `sets_program_name` puts the module's path in sys.argv[0].
Value run_module(Thread *t, Value name, bool sets_program_name);
// Source or a .pyc file, read to its end. Closes the descriptor, unless it is standard input.
Value run_file(Thread *t, int descriptor, Value filename, bool skips_first_line);
// Runs the code, and then flushes the standard streams so that its output comes before any report.
Value run_code(Thread *t, Value code);
void run_flush_streams(Thread *t);

// How the configuration wants source compiled.
CompileOptions run_compile_options(Value filename, ParseMode mode);
