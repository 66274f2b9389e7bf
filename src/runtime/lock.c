// A waiter sleeps on the lock's word, but claims the lock only once it holds the global lock again. By then the
// releasing thread may have taken it back. A waiter that loses that race marks the lock as starved as it goes back to
// sleep, and the next release reserves it for the waiters: so there is always one to claim a reserved lock. While one
// that has been woken is on its way no other is woken, since only one could win.
#include "runtime/lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "object/upcalls.h"
#include "runtime/clock.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

enum { LOCK_FREE, LOCK_HELD, LOCK_RESERVED };
enum { MOMENT = 20 * NANOSECONDS_PER_MILLISECOND };

// A mark is this number, so that a fork can void all marks at once.
static uint32_t generation = 1;

void locks_forget_waiters(void) { generation++; }

void lock_wake_waiter(Lock *lock) {
    if (lock->starved_in == generation) lock->is_held = LOCK_RESERVED;
    if (lock->woken_in == generation) return;
    if (syscall(SYS_futex, &lock->is_held, FUTEX_WAKE_PRIVATE, 1) > 0) lock->woken_in = generation;
}

typedef enum { WAIT_WON, WAIT_LOST_RACE, WAIT_NOT_WOKEN } WaitOutcome;

// Sleeps until the lock is released, a signal arrives or the deadline passes, and then takes the lock if it can.
static WaitOutcome wait_once(Thread *t, Lock *lock, int64_t deadline, bool is_starved) {
    struct timespec until = timespec_from_nanoseconds(deadline);
    if (is_starved) lock->starved_in = generation;
    lock->waiter_count++;
    uint32_t seen = lock->is_held;
    global_lock_release(t);
    long outcome = syscall(SYS_futex, &lock->is_held, FUTEX_WAIT_BITSET_PRIVATE, seen,
                           deadline == INT64_MAX ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
    global_lock_acquire(t);
    lock->waiter_count--;
    lock->woken_in = lock->starved_in = 0;
    bool is_won = lock->is_held != LOCK_HELD;
    lock->is_held = LOCK_HELD;
    if (is_won) return WAIT_WON;
    return outcome == 0 ? WAIT_LOST_RACE : WAIT_NOT_WOKEN;
}

static Value acquire(Thread *t, Lock *lock, int64_t timeout, bool minds_signals) {
    if (lock_try_acquire(lock)) return VALUE_TRUE;
    if (timeout == 0) return VALUE_FALSE;
    int64_t deadline = timeout < 0 ? INT64_MAX : deadline_after(timeout);
    WaitOutcome outcome = WAIT_NOT_WOKEN;
    do {
        // A signal that came before the wait must not be held up by it; but a handler that raises would leave the
        // caller without the lock, so a holder that is about to let go is given a moment.
        bool is_hurried = minds_signals && signals_have_arrived && t == main_thread;
        int64_t until = is_hurried ? MIN(deadline, deadline_after(MOMENT)) : deadline;
        outcome = wait_once(t, lock, until, outcome == WAIT_LOST_RACE);
        if (outcome == WAIT_WON) return VALUE_TRUE;
        if (minds_signals) TRY(signals_check(t));
        if (lock_try_acquire(lock)) return VALUE_TRUE;
    } while (timeout < 0 || monotonic_now() < deadline);
    return VALUE_FALSE;
}

Value lock_acquire(Thread *t, Lock *lock, int64_t timeout) { return acquire(t, lock, timeout, true); }

bool lock_acquire_uninterrupted(Thread *t, Lock *lock, int64_t timeout) {
    return is_true(acquire(t, lock, timeout, false));
}
