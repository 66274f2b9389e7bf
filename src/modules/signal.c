// _signal: the native half of the signal module. How a signal reaches its handler is in runtime/signals.c.
#include <fcntl.h>
#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#include "modules/module_exception.h"
#include "modules/posix/signal_set.h"
#include "modules/posix/system_call.h"
#include "modules/time.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/module.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "object/struct_sequence.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

// How Python code spells SIG_DFL and SIG_IGN.
enum { HANDLER_DEFAULT, HANDLER_IGNORE };

static Type *timer_error;

static Value check_number(Thread *t, int number) {
    return number > 0 && number < NSIG ? VALUE_NONE : raise_error(t, &value_error_type, "signal number out of range");
}

static Value check_main_thread(Thread *t, const char *function) {
    if (t == main_thread) return VALUE_NONE;
    return raise_error(t, &value_error_type, "%s only works in main thread of the main interpreter", function);
}

// Handlers

static Value signal_default_int_handler(Thread *t, Value module, const Arg *args) {
    return raise_with(t, &keyboard_interrupt_type, VALUE_EMPTY);
}

static Value signal_signal(Thread *t, Value module, const Arg *args) {
    int number = args[0].integer;
    Value handler = args[1].value;
    TRY(check_main_thread(t, "signal"));
    TRY(check_number(t, number));
    void (*action)(int) = signal_note_arrival;
    if (same(handler, small_int(HANDLER_DEFAULT))) {
        action = SIG_DFL;
    } else if (same(handler, small_int(HANDLER_IGNORE))) {
        action = SIG_IGN;
    } else if (!is_callable(handler)) {
        return raise_error(t, &type_error_type,
                           "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object");
    }
    TRY(signals_check(t));
    if (!signal_install(number, action)) return raise_errno(t);
    Value former = signal_handlers[number];
    signal_handlers[number] = retain(handler);
    return is_empty(former) ? VALUE_NONE : former;
}

static Value signal_getsignal(Thread *t, Value module, const Arg *args) {
    TRY(check_number(t, args[0].integer));
    return retain_or_none(signal_handlers[args[0].integer]);
}

static Value signal_strsignal(Thread *t, Value module, const Arg *args) {
    TRY(check_number(t, args[0].integer));
    const char *text = strsignal(args[0].integer);
    return text && !strstr(text, "Unknown signal") ? str_from_c(t, text) : VALUE_NONE;
}

static Value signal_siginterrupt(Thread *t, Value module, const Arg *args) {
    TRY(check_number(t, args[0].integer));
    struct sigaction action;
    TRY_SYSTEM(t, sigaction(args[0].integer, NULL, &action));
    action.sa_flags = args[1].integer ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    TRY_SYSTEM(t, sigaction(args[0].integer, &action, NULL));
    return VALUE_NONE;
}

static Value signal_set_wakeup_fd(Thread *t, Value module, const Arg *args) {
    int descriptor = args[0].integer;
    TRY(check_main_thread(t, "set_wakeup_fd"));
    if (descriptor != -1 && !(TRY_SYSTEM(t, fcntl(descriptor, F_GETFL)) & O_NONBLOCK)) {
        return raise_error(t, &value_error_type, "the fd %d must be in non-blocking mode", descriptor);
    }
    signal_wakeup_warns_when_full = args[1].flag;
    return small_int(atomic_exchange(&signal_wakeup_descriptor, descriptor));
}

// Sending

static Value signal_raise_signal(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, WITHOUT_LOCK(t, raise(args[0].integer)));
    return signals_check(t);
}

static Value signal_pthread_kill(Thread *t, Value module, const Arg *args) {
    if (!is_int(args[0].value)) {
        return raise_error(t, &type_error_type, "pthread_kill() argument 1 must be int, not %T", args[0].value);
    }
    TRY(AUDIT(t, "signal.pthread_kill", args[0].value, small_int(args[1].integer)));
    // The identifier is an address, which the C library would follow whether or not a thread is there.
    uint64_t identifier = int_low_bits(args[0].value);
    TRY(check_error_number(t, thread_find(identifier) ? pthread_kill(identifier, args[1].integer) : ESRCH));
    return signals_check(t);
}

// Timers

static Value signal_alarm(Thread *t, Value module, const Arg *args) { return small_int(alarm(args[0].integer)); }

static Value timeval_from(Thread *t, Value seconds, struct timeval *result) {
    int64_t nanoseconds = 0;
    TRY(timeout_from_value(t, seconds, NANOSECONDS_PER_SECOND, &nanoseconds));
    // Rounding up keeps a tiny delay from switching the timer off.
    struct timespec time = timespec_from_nanoseconds(
        nanoseconds > 0 ? MIN(nanoseconds, INT64_MAX - NANOSECONDS_PER_MICROSECOND) + NANOSECONDS_PER_MICROSECOND - 1
                        : nanoseconds);
    TIMESPEC_TO_TIMEVAL(result, &time);
    return VALUE_NONE;
}

static Value describe_timer(Thread *t, int outcome, const struct itimerval *timer) {
    if (outcome == 0) {
        return TUPLE_OWNED(t, timeval_to_value(t, timer->it_value), timeval_to_value(t, timer->it_interval));
    }
    int error = errno;
    OWNED Value text = TRY(str_from_c(t, strerror(error)));
    OWNED Value exception = TRY(CALL(t, value_of(timer_error), small_int(error), text));
    return raise_instance(t, exception);
}

static Value signal_setitimer(Thread *t, Value module, const Arg *args) {
    struct itimerval timer, former;
    TRY(timeval_from(t, args[1].value, &timer.it_value));
    TRY(timeval_from(t, args[2].value, &timer.it_interval));
    return describe_timer(t, setitimer(args[0].integer, &timer, &former), &former);
}

static Value signal_getitimer(Thread *t, Value module, const Arg *args) {
    struct itimerval timer;
    return describe_timer(t, getitimer(args[0].integer, &timer), &timer);
}

// Masks and waiting

static Value numbers_in(Thread *t, const sigset_t *mask) {
    OWNED Value numbers = TRY(set_new(t));
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(mask, number) == 1) TRY(set_add(t, numbers, small_int(number)));
    }
    return take(&numbers);
}

static Value signal_valid_signals(Thread *t, Value module, const Arg *args) {
    sigset_t mask;
    sigfillset(&mask);
    return numbers_in(t, &mask);
}

static Value signal_sigpending(Thread *t, Value module, const Arg *args) {
    sigset_t mask;
    TRY_SYSTEM(t, sigpending(&mask));
    return numbers_in(t, &mask);
}

static Value signal_pthread_sigmask(Thread *t, Value module, const Arg *args) {
    sigset_t mask, former;
    TRY(signal_set_from(t, args[1].value, &mask));
    TRY(check_error_number(t, pthread_sigmask(args[0].integer, &mask, &former)));
    TRY(signals_check(t));
    return numbers_in(t, &former);
}

static Value signal_pause(Thread *t, Value module, const Arg *args) {
    WITHOUT_LOCK(t, pause());
    return signals_check(t);
}

static Value signal_sigwait(Thread *t, Value module, const Arg *args) {
    sigset_t mask;
    TRY(signal_set_from(t, args[0].value, &mask));
    return small_int(TRY_BLOCKING(t, sigwaitinfo(&mask, NULL)));
}

static const StructField information_fields[] = {
    {"si_signo", "The signal's number."},         {"si_code", "Why it was sent."},
    {"si_errno", "The error that goes with it."}, {"si_pid", "The process that sent it."},
    {"si_uid", "The real user of that process."}, {"si_status", "A child's exit status or signal."},
    {"si_band", "The events of a SIGPOLL."},
};
STRUCT_SEQUENCE_TYPE(signal_information_type, "signal.struct_siginfo", "A signal that was waited for, and who sent it.",
                     information_fields, COUNT_OF(information_fields), 0);

static Value describe_signal(Thread *t, const siginfo_t *signal) {
    return STRUCT_SEQUENCE(t, &signal_information_type, small_int(signal->si_signo), small_int(signal->si_code),
                           small_int(signal->si_errno), small_int(signal->si_pid), small_int(signal->si_uid),
                           small_int(signal->si_status), int_from(t, signal->si_band));
}

static Value signal_sigwaitinfo(Thread *t, Value module, const Arg *args) {
    sigset_t mask;
    siginfo_t signal;
    TRY(signal_set_from(t, args[0].value, &mask));
    TRY_BLOCKING(t, sigwaitinfo(&mask, &signal));
    return describe_signal(t, &signal);
}

static int wait_until(const sigset_t *mask, siginfo_t *signal, int64_t deadline) {
    struct timespec remaining = time_until(deadline);
    return sigtimedwait(mask, signal, &remaining);
}

static Value signal_sigtimedwait(Thread *t, Value module, const Arg *args) {
    sigset_t mask;
    siginfo_t signal;
    int64_t timeout = 0;
    TRY(signal_set_from(t, args[0].value, &mask));
    TRY(timeout_from_value(t, args[1].value, NANOSECONDS_PER_SECOND, &timeout));
    if (timeout < 0) return raise_error(t, &value_error_type, "timeout must be non-negative");
    int64_t deadline = deadline_after(timeout);
    if (BLOCKING(t, wait_until(&mask, &signal, deadline)) != -1) return describe_signal(t, &signal);
    return errno == EAGAIN && !error_is_pending(t) ? VALUE_NONE : raise_failed_call(t, VALUE_EMPTY, VALUE_EMPTY);
}

static const Method functions[] = {
    {"default_int_handler(signalnum: int, frame, /)", signal_default_int_handler, "Raise KeyboardInterrupt."},
    {"signal(signalnum: int, handler, /)", signal_signal,
     "Have handler(signalnum, frame) called for a signal, or set SIG_DFL or SIG_IGN. Returns the former handler."},
    {"getsignal(signalnum: int, /)", signal_getsignal, "The signal's handler; None if it was not set from Python."},
    {"strsignal(signalnum: int, /)", signal_strsignal, "The system's description of the signal, or None."},
    {"siginterrupt(signalnum: int, flag: int, /)", signal_siginterrupt,
     "Set whether the signal interrupts system calls."},
    {"set_wakeup_fd(fd: int, /, *, warn_on_full_buffer: bool = True)", signal_set_wakeup_fd,
     "Have each signal's number written to fd as it arrives; -1 for none. Returns the former descriptor."},
    {"raise_signal(signalnum: int, /)", signal_raise_signal, "Send a signal to this process."},
    {"pthread_kill(thread_id, signalnum: int, /)", signal_pthread_kill, "Send a signal to a thread."},
    {"alarm(seconds: int, /)", signal_alarm, "Have SIGALRM sent after so many seconds."},
    {"setitimer(which: int, seconds, interval=0.0, /)", signal_setitimer,
     "Start a timer that fires after seconds and then at each interval. Returns its former (delay, interval)."},
    {"getitimer(which: int, /)", signal_getitimer, "A timer's (delay, interval)."},
    {"valid_signals()", signal_valid_signals, "The set of all signal numbers."},
    {"sigpending()", signal_sigpending, "The set of blocked signals that wait for this thread."},
    {"pthread_sigmask(how: int, mask, /)", signal_pthread_sigmask,
     "Change which signals this thread blocks. Returns the former set."},
    {"pause()", signal_pause, "Wait for any signal."},
    {"sigwait(sigset, /)", signal_sigwait, "Wait for one of these signals, and return its number."},
    {"sigwaitinfo(sigset, /)", signal_sigwaitinfo, "Wait for one of these signals, and describe it."},
    {"sigtimedwait(sigset, timeout, /)", signal_sigtimedwait, "Like sigwaitinfo, but None after timeout seconds."},
    {0},
};

static const IntConstant constants[] = {
    {"SIG_DFL", HANDLER_DEFAULT}, {"SIG_IGN", HANDLER_IGNORE},  INT_CONSTANT(NSIG),        INT_CONSTANT(SIG_BLOCK),
    INT_CONSTANT(SIG_UNBLOCK),    INT_CONSTANT(SIG_SETMASK),    INT_CONSTANT(SIGHUP),      INT_CONSTANT(SIGINT),
    INT_CONSTANT(SIGQUIT),        INT_CONSTANT(SIGILL),         INT_CONSTANT(SIGTRAP),     INT_CONSTANT(SIGIOT),
    INT_CONSTANT(SIGABRT),        INT_CONSTANT(SIGFPE),         INT_CONSTANT(SIGKILL),     INT_CONSTANT(SIGBUS),
    INT_CONSTANT(SIGSEGV),        INT_CONSTANT(SIGSYS),         INT_CONSTANT(SIGPIPE),     INT_CONSTANT(SIGALRM),
    INT_CONSTANT(SIGTERM),        INT_CONSTANT(SIGUSR1),        INT_CONSTANT(SIGUSR2),     INT_CONSTANT(SIGCLD),
    INT_CONSTANT(SIGCHLD),        INT_CONSTANT(SIGPWR),         INT_CONSTANT(SIGIO),       INT_CONSTANT(SIGURG),
    INT_CONSTANT(SIGWINCH),       INT_CONSTANT(SIGPOLL),        INT_CONSTANT(SIGSTOP),     INT_CONSTANT(SIGTSTP),
    INT_CONSTANT(SIGCONT),        INT_CONSTANT(SIGTTIN),        INT_CONSTANT(SIGTTOU),     INT_CONSTANT(SIGVTALRM),
    INT_CONSTANT(SIGPROF),        INT_CONSTANT(SIGXCPU),        INT_CONSTANT(SIGXFSZ),     INT_CONSTANT(SIGSTKFLT),
    INT_CONSTANT(ITIMER_REAL),    INT_CONSTANT(ITIMER_VIRTUAL), INT_CONSTANT(ITIMER_PROF), {0},
};

// Notes the handlers that the process was started with, and takes charge of SIGINT unless that is being ignored.
static void adopt_handlers(Value module) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        signal_handlers[number] = VALUE_NONE;
        if (sigaction(number, NULL, &action) != 0) continue;
        if (action.sa_handler == SIG_DFL) signal_handlers[number] = small_int(HANDLER_DEFAULT);
        if (action.sa_handler == SIG_IGN) signal_handlers[number] = small_int(HANDLER_IGNORE);
    }
    if (same(signal_handlers[SIGINT], small_int(HANDLER_DEFAULT))) {
        signal_handlers[SIGINT] = retain(dict_find_name(module_dict(module), NAME(default_int_handler)));
        signal_install(SIGINT, signal_note_arrival);
    }
}

static Value populate(Thread *t, Value module) {
    TRY(module_add_constants(t, module, constants));
    TRY(module_add(t, module, "SIGRTMIN", small_int(SIGRTMIN)));
    TRY(module_add(t, module, "SIGRTMAX", small_int(SIGRTMAX)));
    TRY(module_add_type(t, module, &signal_information_type));
    TRY(module_add_exception(t, module, "signal.ItimerError", &os_error_type, &timer_error));
    if (is_empty(signal_handlers[SIGINT])) adopt_handlers(module);
    return VALUE_NONE;
}

NATIVE_MODULE(_signal, .doc = "The native half of the signal module.", .functions = functions, .populate = populate);
