// Waiters stand in a queue. While the first has waited less than the switch interval, a thread that finds the lock
// free may take it out of turn, which spares a context switch around every short system call. After that the first
// waiter is overdue: it asks the holder to give way, and nobody else may go before it. So no thread starves.
#include "runtime/global_lock.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "object/upcalls.h"
#include "object/watch.h"
#include "runtime/clock.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

typedef struct Waiter {
    pthread_cond_t wake;
    struct Waiter *next;
} Waiter;

typedef struct {
    pthread_mutex_t mutex;  // Guards the rest.
    bool is_held, is_overdue;
    Waiter *first, *last;
} GlobalLock;

// The main thread starts as the holder.
static GlobalLock lock = {PTHREAD_MUTEX_INITIALIZER, .is_held = true};
static Thread *monopolist;

enum { DEFAULT_SWITCH_INTERVAL = 5 * NANOSECONDS_PER_MILLISECOND };
int64_t global_lock_switch_interval = DEFAULT_SWITCH_INTERVAL;

static void wait_as_first(Waiter *self) {
    struct timespec deadline = timespec_from_nanoseconds(deadline_after(global_lock_switch_interval));
    while (lock.is_held) {
        if (lock.is_overdue) {
            pthread_cond_wait(&self->wake, &lock.mutex);
        } else if (pthread_cond_clockwait(&self->wake, &lock.mutex, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT) {
            lock.is_overdue = true;
            interrupt_request(INTERRUPT_LOCK_WANTED);
        }
    }
    lock.is_overdue = false;
    atomic_fetch_and(&pending_interrupts, ~INTERRUPT_LOCK_WANTED);
}

static void wait_for_turn(void) {
    Waiter self = {PTHREAD_COND_INITIALIZER};
    *(lock.first ? &lock.last->next : &lock.first) = &self;
    lock.last = &self;
    while (lock.first != &self) pthread_cond_wait(&self.wake, &lock.mutex);
    wait_as_first(&self);
    lock.first = self.next;
    if (lock.first) {
        pthread_cond_signal(&lock.first->wake);
    } else {
        lock.last = NULL;
    }
    pthread_cond_destroy(&self.wake);
}

void global_lock_release(Thread *t) {
    int saved_errno = errno;
    frames_bring_up_to_date();
    attached_thread = NULL;
    pthread_mutex_lock(&lock.mutex);
    lock.is_held = false;
    if (lock.first) pthread_cond_signal(&lock.first->wake);
    pthread_mutex_unlock(&lock.mutex);
    errno = saved_errno;
}

void global_lock_acquire(Thread *t) {
    int saved_errno = errno;
    pthread_mutex_lock(&lock.mutex);
    if (lock.is_held || lock.is_overdue) wait_for_turn();
    lock.is_held = true;
    pthread_mutex_unlock(&lock.mutex);

    if (UNLIKELY(monopolist && monopolist != t)) {
        global_lock_release(t);
        for (;;) pause();
    }
    current_thread = attached_thread = t;
    // The word is shared, so requests that are meant for one thread are made again when its turn comes.
    if (UNLIKELY(signals_have_arrived) && t == main_thread) interrupt_request(INTERRUPT_SIGNAL);
    if (UNLIKELY(!is_empty(t->runtime->async_exception))) interrupt_request(INTERRUPT_ASYNC_EXCEPTION);
    errno = saved_errno;
}

void global_lock_monopolize(Thread *t) { monopolist = t; }

void global_lock_reset(void) {
    lock = (GlobalLock){PTHREAD_MUTEX_INITIALIZER, .is_held = true};
    atomic_fetch_and(&pending_interrupts, ~INTERRUPT_LOCK_WANTED);
}
