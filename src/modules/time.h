// Timeouts and timestamps, as Python code gives them.
#pragma once
#include <sys/time.h>

#include "object/value.h"
#include "runtime/clock.h"

// A timeout given as an int or float count of `unit` nanoseconds. It is rounded away from zero, so no wait is short.
Value timeout_from_value(Thread *t, Value count, int64_t unit, int64_t *nanoseconds);
// A timestamp given as an int or float count of seconds, rounded down.
Value timespec_from_value(Thread *t, Value seconds, struct timespec *result);
// As a float count of seconds.
Value timespec_to_value(Thread *t, struct timespec time);
Value timeval_to_value(Thread *t, struct timeval time);
