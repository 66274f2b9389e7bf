// A lock that any thread may release, for Python's Lock and for native objects that block while they are in use.
// It is touched only under the global lock, so taking a free one is a plain store. A zeroed Lock is a free one.
#pragma once
#include "object/value.h"

typedef struct {
    uint32_t is_held;
    uint32_t waiter_count;
    uint32_t starved_in, woken_in;  // See lock.c.
} Lock;

enum { LOCK_WAIT_FOREVER = -1 };

ALWAYS_INLINE bool lock_try_acquire(Lock *lock) {
    if (lock->is_held) return false;
    lock->is_held = true;
    return true;
}

// Waits up to `timeout` nanoseconds while other threads run. VALUE_TRUE or VALUE_FALSE; or VALUE_ERROR if a
// signal handler raised meanwhile.
Value lock_acquire(Thread *t, Lock *lock, int64_t timeout);
// The same, but deaf to signals.
bool lock_acquire_uninterrupted(Thread *t, Lock *lock, int64_t timeout);
void lock_wake_waiter(Lock *lock);

ALWAYS_INLINE void lock_release(Lock *lock) {
    lock->is_held = false;
    if (UNLIKELY(lock->waiter_count)) lock_wake_waiter(lock);
}

// For a forked child, in which the threads that were waiting do not exist.
void locks_forget_waiters(void);
