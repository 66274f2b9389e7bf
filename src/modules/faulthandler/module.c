// faulthandler: the Python stack on a fatal signal, on a signal of the user's choice, or after a timeout.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "modules/faulthandler/dump.h"
#include "modules/posix/system_call.h"
#include "modules/time.h"
#include "object/int.h"
#include "object/module.h"
#include "object/name.h"
#include "object/operations.h"
#include "runtime/signals.h"
#include "runtime/system.h"
#include "runtime/threads.h"

// Where a dump goes. The file is held so that its descriptor stays open.
typedef struct {
    Value file;
    int descriptor;
} Destination;

static void destination_release(const Destination *destination) { release(destination->file); }
#define SCOPED_DESTINATION __attribute__((cleanup(destination_release)))

static Value choose_destination(Thread *t, Value given, Destination *destination) {
    OWNED Value file = retain(is_none(given) ? sys_find(NAME(stderr)) : given);
    if (is_empty(file)) return raise_error(t, &runtime_error_type, "unable to get sys.stderr");
    if (is_none(file)) return raise_error(t, &runtime_error_type, "sys.stderr is None");
    OWNED Value number = is_int(file) ? retain(file) : TRY(CALL_METHOD(t, file, NAME(fileno)));
    int descriptor = -1;
    if (is_int(number)) TRY(int_to_int(t, number, &descriptor));
    if (descriptor < 0 && is_int(file)) return raise_error(t, &value_error_type, "file is not a valid file descriptor");
    if (descriptor < 0) return raise_error(t, &runtime_error_type, "file.fileno() is not a valid file descriptor");
    if (!is_int(file)) file_flush_quietly(t, file);
    *destination = (Destination){take(&file), descriptor};
    return VALUE_NONE;
}

static Value dump_traceback(Thread *t, Value module, const Arg *args) {
    SCOPED_DESTINATION Destination destination = {0};
    TRY(choose_destination(t, args[0].value, &destination));
    dump_stacks(destination.descriptor, t, args[1].flag);
    return signals_check(t);
}

// Signals

typedef struct {
    bool is_installed, shows_all_threads, passes_on;
    Destination destination;
    struct sigaction former;
} Watch;

static Watch watches[NSIG];

static const char *const fatal_descriptions[NSIG] = {
    [SIGBUS] = "Bus error", [SIGILL] = "Illegal instruction", [SIGFPE] = "Floating-point exception",
    [SIGABRT] = "Aborted",  [SIGSEGV] = "Segmentation fault",
};

static void on_signal(int number) {
    int saved_errno = errno;
    Watch *watch = &watches[number];
    const char *description = fatal_descriptions[number];
    // The former handler is put back first, so that a fault in the dump cannot start another.
    struct sigaction own;
    if (watch->passes_on) sigaction(number, &watch->former, &own);
    if (description) {
        dump_text(watch->destination.descriptor, "Fatal Python error: ");
        dump_text(watch->destination.descriptor, description);
        dump_text(watch->destination.descriptor, "\n\n");
    }
    dump_stacks(watch->destination.descriptor, thread_find(pthread_self()), watch->shows_all_threads);
    if (description) dump_extensions(watch->destination.descriptor);
    if (watch->passes_on) {
        raise(number);
        if (!description) sigaction(number, &own, NULL);
    }
    errno = saved_errno;
}

// The handler has a stack of its own, since the fault may be that the usual one has run out.
static Value watch_start(Thread *t, int number, Destination destination, bool shows_all_threads, bool passes_on) {
    enum { HANDLER_STACK_SIZE = 64 * 1024 };
    static char handler_stack[HANDLER_STACK_SIZE];
    Watch *watch = &watches[number];
    watch->destination.descriptor = destination.descriptor;
    replace(&watch->destination.file, retain(destination.file));
    watch->shows_all_threads = shows_all_threads;
    watch->passes_on = passes_on;
    if (watch->is_installed) return VALUE_NONE;
    if (t == main_thread) {
        TRY_SYSTEM(t, sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL));
    }
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER};
    TRY_SYSTEM(t, sigaction(number, &action, &watch->former));
    watch->is_installed = true;
    return VALUE_NONE;
}

static bool watch_stop(int number) {
    Watch *watch = &watches[number];
    if (!watch->is_installed) return false;
    sigaction(number, &watch->former, NULL);
    watch->is_installed = false;
    clear(&watch->destination.file);
    return true;
}

static Value enable(Thread *t, Value module, const Arg *args) {
    SCOPED_DESTINATION Destination destination = {0};
    TRY(choose_destination(t, args[0].value, &destination));
    for (int number = 1; number < NSIG; number++) {
        if (fatal_descriptions[number]) TRY(watch_start(t, number, destination, args[1].flag, true));
    }
    return VALUE_NONE;
}

static Value disable(Thread *t, Value module, const Arg *args) {
    bool was_enabled = false;
    for (int number = 1; number < NSIG; number++) was_enabled |= fatal_descriptions[number] && watch_stop(number);
    return bool_from(was_enabled);
}

static Value is_enabled(Thread *t, Value module, const Arg *args) { return bool_from(watches[SIGSEGV].is_installed); }

static Value check_user_signal(Thread *t, int number) {
    if (number < 1 || number >= NSIG) return raise_error(t, &value_error_type, "signal number out of range");
    if (!fatal_descriptions[number]) return VALUE_NONE;
    return raise_error(t, &runtime_error_type, "signal %d cannot be registered, use enable() instead", number);
}

static Value register_signal(Thread *t, Value module, const Arg *args) {
    TRY(check_user_signal(t, args[0].integer));
    SCOPED_DESTINATION Destination destination = {0};
    TRY(choose_destination(t, args[1].value, &destination));
    return watch_start(t, args[0].integer, destination, args[2].flag, args[3].flag);
}

static Value unregister_signal(Thread *t, Value module, const Arg *args) {
    TRY(check_user_signal(t, args[0].integer));
    return bool_from(watch_stop(args[0].integer));
}

// The watchdog

enum { HEADING_SIZE = 64 };

static struct {
    pid_t process;  // The one in which it runs, since a forked child has no such thread; or zero.
    pthread_t thread;
    sem_t cancellation;
    Destination destination;
    int64_t timeout;
    bool repeats, exits;
    char heading[HEADING_SIZE];
} watchdog;

static void *watchdog_main(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    do {
        struct timespec deadline = timespec_from_nanoseconds(deadline_after(watchdog.timeout));
        if (sem_clockwait(&watchdog.cancellation, CLOCK_MONOTONIC, &deadline) == 0) break;
        dump_text(watchdog.destination.descriptor, watchdog.heading);
        dump_stacks(watchdog.destination.descriptor, NULL, true);
        if (watchdog.exits) _exit(EXIT_FAILURE);
    } while (watchdog.repeats);
    return NULL;
}

static Value cancel_later(Thread *t, Value module, const Arg *args) {
    if (watchdog.process == getpid()) {
        sem_post(&watchdog.cancellation);
        pthread_join(watchdog.thread, NULL);
    }
    watchdog.process = 0;
    clear(&watchdog.destination.file);
    return VALUE_NONE;
}

static void write_heading(int64_t timeout) {
    enum { MINUTE = 60, HOUR = 60 * MINUTE };
    struct timespec time = timespec_from_nanoseconds(timeout);
    long microseconds = time.tv_nsec / NANOSECONDS_PER_MICROSECOND;
    snprintf(watchdog.heading, sizeof watchdog.heading,
             microseconds ? "Timeout (%ld:%02ld:%02ld.%06ld)!\n" : "Timeout (%ld:%02ld:%02ld)!\n", time.tv_sec / HOUR,
             time.tv_sec % HOUR / MINUTE, time.tv_sec % MINUTE, microseconds);
}

static Value dump_later(Thread *t, Value module, const Arg *args) {
    int64_t timeout = 0;
    TRY(timeout_from_value(t, args[0].value, NANOSECONDS_PER_SECOND, &timeout));
    if (timeout <= 0) return raise_error(t, &value_error_type, "timeout must be greater than 0");
    Destination destination = {0};
    TRY(choose_destination(t, args[2].value, &destination));
    cancel_later(t, module, args);
    watchdog.destination = destination;
    watchdog.timeout = timeout;
    watchdog.repeats = args[1].flag;
    watchdog.exits = args[3].flag;
    write_heading(timeout);
    sem_init(&watchdog.cancellation, false, 0);
    if (pthread_create(&watchdog.thread, NULL, watchdog_main, NULL) != 0) {
        return raise_error(t, &runtime_error_type, "unable to start watchdog thread");
    }
    watchdog.process = getpid();
    return VALUE_NONE;
}

// Crashes on request, for testing what watches a process.

static void forgo_core_file(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0}); }

static Value crash(int number) {
    forgo_core_file();
    raise(number);
    return VALUE_NONE;
}

static Value crash_segmentation(Thread *t, Value module, const Arg *args) {
    return args[0].flag ? WITHOUT_LOCK(t, crash(SIGSEGV)) : crash(SIGSEGV);
}

static Value crash_abort(Thread *t, Value module, const Arg *args) { return crash(SIGABRT); }
static Value crash_arithmetic(Thread *t, Value module, const Arg *args) { return crash(SIGFPE); }

// These two are real faults, where the others only send the signal.

__attribute__((no_sanitize("undefined", "address"))) static Value crash_reading(Thread *t, Value module,
                                                                                const Arg *args) {
    const volatile int *volatile nowhere = NULL;
    forgo_core_file();
    return small_int(*nowhere);
}

__attribute__((no_sanitize("address"))) static _Noreturn Value crash_stack(Thread *t, Value module, const Arg *args) {
    enum { STEP = 1024 };
    forgo_core_file();
    for (;;) *(volatile char *)alloca(STEP) = 0;
}

static const Method functions[] = {
    {"enable(file=None, all_threads: bool = True)", enable,
     "Write the Python stack to file when a fatal signal arrives."},
    {"disable()", disable, "Undo enable, and say whether that had been called."},
    {"is_enabled()", is_enabled, "Whether fatal signals are watched."},
    {"dump_traceback(file=None, all_threads: bool = True)", dump_traceback, "Write the Python stack to file now."},
    {"dump_traceback_later(timeout, repeat: bool = False, file=None, exit: bool = False)", dump_later,
     "Write every thread's stack after timeout seconds; then again and again, or exit, if asked."},
    {"cancel_dump_traceback_later()", cancel_later, "Undo dump_traceback_later."},
    {"register(signum: int, file=None, all_threads: bool = True, chain: bool = False)", register_signal,
     "Write the Python stack to file whenever this signal arrives; with chain, the former handler runs too."},
    {"unregister(signum: int, /)", unregister_signal, "Undo register, and say whether that had been called."},
    {"_sigsegv(release_gil: bool = False, /)", crash_segmentation, "Die of SIGSEGV."},
    {"_sigabrt()", crash_abort, "Die of SIGABRT."},
    {"_sigfpe()", crash_arithmetic, "Die of SIGFPE."},
    {"_read_null()", crash_reading, "Die of reading address zero."},
    {"_stack_overflow()", crash_stack, "Die of using up the C stack."},
    {0},
};

NATIVE_MODULE(faulthandler, .doc = "Show the Python stack on a crash, on a signal or after a timeout.",
              .functions = functions);
