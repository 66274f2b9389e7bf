#include "runtime/fork.h"

#include "runtime/global_lock.h"
#include "runtime/import.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

bool fork_has_lost_threads;

// Holding the import lock means that the child inherits no half-updated table of module locks.
void fork_before(Thread *t) { import_lock_acquire(t); }

void fork_after_in_parent(Thread *t) { import_lock_release(t); }

void fork_after_in_child(Thread *t) {
    fork_has_lost_threads |= first_thread->next != NULL;
    main_thread = t;
    global_lock_reset();
    locks_forget_waiters();
    signals_forget_arrivals();
    import_lock_release(t);
    threads_abandon_others(t);
}
