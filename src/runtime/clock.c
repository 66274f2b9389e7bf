#include "runtime/clock.h"

struct timespec timespec_from_nanoseconds(int64_t nanoseconds) {
    int64_t seconds = nanoseconds / NANOSECONDS_PER_SECOND, rest = nanoseconds % NANOSECONDS_PER_SECOND;
    return rest < 0 ? (struct timespec){seconds - 1, rest + NANOSECONDS_PER_SECOND} : (struct timespec){seconds, rest};
}

int64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

int64_t deadline_after(int64_t timeout) {
    int64_t deadline = 0;
    return __builtin_add_overflow(monotonic_now(), timeout, &deadline) ? INT64_MAX : deadline;
}

struct timespec time_until(int64_t deadline) {
    int64_t now = monotonic_now();
    return timespec_from_nanoseconds(deadline > now ? deadline - now : 0);
}
