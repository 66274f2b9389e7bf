// What select, poll and epoll share.
#pragma once
#include "modules/posix/posix.h"
#include "modules/time.h"

enum { NO_DEADLINE = -1 };

extern Type epoll_type;

// The deadline for a timeout of so many `unit` nanoseconds. There is none for None or for a negative one.
Value select_deadline(Thread *t, Value timeout, int64_t unit, int64_t *deadline);
// The wait until then as poll and epoll_wait take it: rounded up, and -1 for no deadline.
int select_milliseconds_until(int64_t deadline);
