// This folder is the process around the interpreter: its configuration and paths, importing, threads and their lock,
// signals, the standard streams, and the display of errors. It starts here, with start-up and shutdown.
#pragma once
#include "object/thread.h"
#include "runtime/configuration.h"

// Brings up the objects alone: enough to parse, compile and marshal, with no module and no import.
// Afterwards `current_thread` is the main thread.
Status runtime_initialize_objects(const Configuration *settings);
// Brings up everything, `site` included.
Status runtime_initialize(const Configuration *settings);
// Waits for threads, runs exit functions and tears the modules down. False if standard output could not be flushed.
// If it `ends_process`, objects whose end nobody could notice are left to the system.
bool runtime_finalize(Thread *t, bool ends_process);

// Has runtime_finalize call a C function last of all, before those added earlier. False if there are too many.
bool runtime_add_last_call(void (*function)(void));

// True once exit functions have run. From then on only the finalising thread may take the global lock.
bool runtime_is_finalizing(void);
// True from the start of runtime_finalize, when no thread may be started and the process may not fork.
bool runtime_is_shutting_down(void);

// The list that `atexit` fills, of (function, arguments, keywords or None); or VALUE_EMPTY.
extern Value exit_functions;
// Calls them, the newest first, and forgets them.
void exit_functions_run(Thread *t);
// Notes what `builtins` holds now, which is what finalisers will find there at the end.
Value shutdown_remember_builtins(Thread *t);
