// The interactive prompt.
#pragma once
#include "object/value.h"

// Prints the version and the hint about `help`.
void prompt_show_banner(void);
// Runs PYTHONSTARTUP, if `with_startup_file`, and sys.__interactivehook__. Raises only SystemExit.
Value prompt_prepare(Thread *t, bool with_startup_file);
// Reads and runs statements until the input ends. Raises only SystemExit.
Value prompt_run(Thread *t);
