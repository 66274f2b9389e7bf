// Writing the Python stack from a signal handler or a watchdog thread: with no lock, no allocation and no stdio.
#pragma once
#include "object/thread.h"

void dump_text(int descriptor, const char *text);
// The stack of `current`, which may be NULL; or those of all threads, with `current` marked.
void dump_stacks(int descriptor, Thread *current, bool shows_all_threads);
// Names the imported modules that are machine code and not of the standard library: the likely cause of a crash.
void dump_extensions(int descriptor);
