// Clocks and timeouts, in nanoseconds.
#pragma once
#include <time.h>

#include "object/value.h"

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    NANOSECONDS_PER_MILLISECOND = 1000000,
    NANOSECONDS_PER_SECOND = 1000000000,
};

// A timeout given as an int or float count of `unit` nanoseconds. It is rounded away from zero, so no wait is short.
Value timeout_from_value(Thread *t, Value count, int64_t unit, int64_t *nanoseconds);
// A timestamp given as an int or float count of seconds, rounded down.
Value timespec_from_value(Thread *t, Value seconds, struct timespec *result);
struct timespec timespec_from_nanoseconds(int64_t nanoseconds);

int64_t monotonic_now(void);
// The monotonic time at which `timeout` will have passed.
int64_t deadline_after(int64_t timeout);
// How long remains until `deadline`: zero if it has passed.
struct timespec time_until(int64_t deadline);
