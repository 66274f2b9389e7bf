// Sets of signals, as Python code gives them.
#pragma once
#include <signal.h>

#include "object/value.h"

// Fills `mask` from an iterable of signal numbers.
Value signal_set_from(Thread *t, Value numbers, sigset_t *mask);
