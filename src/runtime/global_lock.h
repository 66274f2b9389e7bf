// The global lock, which a thread must hold to touch any object. Taking and releasing it are in object/upcalls.h.
#pragma once
#include "object/value.h"

// How long, in nanoseconds, a thread waits before it asks the holder to give way.
extern int64_t global_lock_switch_interval;

// From now on only `t` may run: any other thread that asks for the lock sleeps until the process ends.
void global_lock_monopolize(Thread *t);
// Forgets the waiters, which a forked child does not have. The caller holds the lock.
void global_lock_reset(void);
