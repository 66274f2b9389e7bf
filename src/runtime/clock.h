// The monotonic clock and deadlines, in nanoseconds.
#pragma once
#include <time.h>

#include "base/attributes.h"

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    NANOSECONDS_PER_MILLISECOND = 1000000,
    NANOSECONDS_PER_SECOND = 1000000000,
};

struct timespec timespec_from_nanoseconds(int64_t nanoseconds);

int64_t monotonic_now(void);
// The monotonic time at which `timeout` will have passed.
int64_t deadline_after(int64_t timeout);
// How long remains until `deadline`: zero if it has passed.
struct timespec time_until(int64_t deadline);
