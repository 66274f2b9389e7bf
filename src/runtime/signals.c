// Signals, and the other work that waits for a safe point.
#include "runtime/signals.h"

#include <errno.h>
#include <unistd.h>

#include "object/collector.h"
#include "object/error.h"
#include "object/operations.h"
#include "object/upcalls.h"
#include "runtime/threads.h"
#include "vm/eval.h"

Value signal_handlers[NSIG];
atomic_bool signals_have_arrived;
atomic_int signal_wakeup_descriptor = -1;
atomic_bool signal_wakeup_warns_when_full;

static atomic_bool has_arrived[NSIG];
static atomic_int wakeup_error;
static Value (*_Atomic errand)(Thread *t);

void signal_note_arrival(int number) {
    int saved_errno = errno;
    // In this order, since whoever wakes up looks at them in the opposite one.
    has_arrived[number] = true;
    signals_have_arrived = true;
    interrupt_request(INTERRUPT_SIGNAL);

    int descriptor = signal_wakeup_descriptor;
    uint8_t byte = number;
    if (descriptor >= 0 && write(descriptor, &byte, 1) < 0 && (errno != EAGAIN || signal_wakeup_warns_when_full)) {
        wakeup_error = errno;
    }
    errno = saved_errno;
}

bool signal_install(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    return sigaction(number, &action, NULL) == 0;
}

bool signal_take_arrival(int number) { return atomic_exchange(&has_arrived[number], false); }

void signals_request_errand(Value (*function)(Thread *t)) {
    errand = function;
    signals_have_arrived = true;
    interrupt_request(INTERRUPT_SIGNAL);
}

void signals_forget_arrivals(void) {
    signals_have_arrived = false;
    for (int number = 1; number < NSIG; number++) has_arrived[number] = false;
}

bool signal_has_python_handler(int number) {
    return !is_empty(signal_handlers[number]) && is_callable(signal_handlers[number]);
}

void signals_finalize(void) {
    for (int number = 1; number < NSIG; number++) {
        if (signal_has_python_handler(number)) signal_install(number, SIG_DFL);
        clear(&signal_handlers[number]);
    }
    signal_wakeup_descriptor = -1;
    signals_forget_arrivals();
}

static void report_wakeup_error(Thread *t) {
    int error = atomic_exchange(&wakeup_error, 0);
    if (!error) return;
    errno = error;
    raise_errno(t);
    report_unraisable(t, "when trying to write to the signal wakeup fd", VALUE_EMPTY);
}

static Value run_handler(Thread *t, int number) {
    if (!signal_has_python_handler(number)) {
        raise_error(t, &os_error_type, "Signal %d ignored due to race condition", number);
        report_unraisable(t, NULL, VALUE_EMPTY);
        return VALUE_NONE;
    }
    OWNED Value handler = retain(signal_handlers[number]);
    Frame *frame = frame_at_depth(t, 0);
    OWNED Value place = frame ? TRY(frame_object(t, frame)) : VALUE_NONE;
    TRY_DISCARD(CALL(t, handler, small_int(number), place));
    return VALUE_NONE;
}

static Value run_handlers(Thread *t) {
    for (int number = 1; number < NSIG; number++) {
        if (signal_take_arrival(number)) TRY(run_handler(t, number));
    }
    return errand ? errand(t) : VALUE_NONE;
}

Value signals_check(Thread *t) {
    if (LIKELY(!signals_have_arrived) || t != main_thread) return VALUE_NONE;
    signals_have_arrived = false;
    report_wakeup_error(t);
    if (!is_error(run_handlers(t))) return VALUE_NONE;
    // The other signals wait for the next safe point.
    signals_have_arrived = true;
    interrupt_request(INTERRUPT_SIGNAL);
    return VALUE_ERROR;
}

static bool take_request(unsigned kind) {
    return (pending_interrupts & kind) && (atomic_fetch_and(&pending_interrupts, ~kind) & kind);
}

Value interrupts_handle(Thread *t) {
    if (take_request(INTERRUPT_COLLECT)) collector_run_if_due(t);
    if (pending_interrupts & INTERRUPT_LOCK_WANTED) {
        global_lock_release(t);
        global_lock_acquire(t);
    }
    if (take_request(INTERRUPT_SIGNAL)) TRY(signals_check(t));
    if (take_request(INTERRUPT_ASYNC_EXCEPTION)) {
        OWNED Value type = take(&t->runtime->async_exception);
        if (!is_empty(type)) return raise_with(t, as_type(type), VALUE_EMPTY);
    }
    return VALUE_NONE;
}
