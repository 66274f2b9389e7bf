// Signals. The system's handler only notes that one arrived; the main thread runs its Python handler at a safe point.
#pragma once
#include <signal.h>

#include "object/thread.h"

// For each signal: a callable, the int SIG_DFL or SIG_IGN, None if foreign code handles it, or VALUE_EMPTY until
// `_signal` is imported.
extern Value signal_handlers[NSIG];
extern atomic_bool signals_have_arrived;

// The descriptor, or -1, to which the number of each signal is written as it arrives.
extern atomic_int signal_wakeup_descriptor;
extern atomic_bool signal_wakeup_warns_when_full;

// The system's handler for every signal that has a Python one. Calling it pretends that the signal arrived.
void signal_note_arrival(int number);
// Sets the system's handler, which will interrupt system calls. False, with errno set, if it cannot be set.
bool signal_install(int number, void (*handler)(int));
bool signal_has_python_handler(int number);
// Says whether the signal has arrived, and forgets that it has.
bool signal_take_arrival(int number);
// Has the main thread call `function` after the handlers, soon and from then on. Any thread may ask.
void signals_request_errand(Value (*function)(Thread *t));
void signals_forget_arrivals(void);
// Gives the signals that have Python handlers back to the system.
void signals_finalize(void);
