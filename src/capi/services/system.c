// Signals, calls that wait for the main thread, forks, clocks and the locale's encoding.
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

#include "capi/services/services.h"
#include "modules/posix/fork.h"
#include "object/upcalls.h"
#include "runtime/clock.h"
#include "runtime/configuration.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

// Signals

API int PyErr_CheckSignals(void) { return status_to_c(signals_check(current_thread)); }
API int PyOS_InterruptOccurred(void) { return current_thread == main_thread && signal_take_arrival(SIGINT); }

// It may be called from a signal handler.
API int PyErr_SetInterruptEx(int number) {
    if (number < 1 || number >= NSIG) return -1;
    if (signal_has_python_handler(number)) signal_note_arrival(number);
    return 0;
}

API void PyErr_SetInterrupt(void) { PyErr_SetInterruptEx(SIGINT); }

API sighandler_t PyOS_getsig(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 ? action.sa_handler : SIG_ERR;
}

API sighandler_t PyOS_setsig(int number, sighandler_t handler) {
    sighandler_t former = PyOS_getsig(number);
    return signal_install(number, handler) ? former : SIG_ERR;
}

// Pending calls. Any thread may add one, and the main thread makes it when it next looks for signals.

typedef struct {
    int (*function)(void *);
    void *argument;
} PendingCall;

enum { MOST_PENDING = 32 };

static struct {
    pthread_mutex_t mutex;
    PendingCall ring[MOST_PENDING];
    int first, count;
} pending = {PTHREAD_MUTEX_INITIALIZER};

static bool take_pending_call(PendingCall *call) {
    pthread_mutex_lock(&pending.mutex);
    bool has_one = pending.count > 0;
    if (has_one) {
        *call = pending.ring[pending.first];
        pending.first = (pending.first + 1) % MOST_PENDING;
        pending.count--;
    }
    pthread_mutex_unlock(&pending.mutex);
    return has_one;
}

static Value make_pending_calls(Thread *t) {
    static bool is_busy;
    if (is_busy) return VALUE_NONE;
    is_busy = true;
    Value outcome = VALUE_NONE;
    for (PendingCall call; !is_error(outcome) && take_pending_call(&call);) {
        outcome = status_from_c(t, call.function(call.argument) ? -1 : 0);
    }
    is_busy = false;
    return outcome;
}

API int Py_AddPendingCall(int (*function)(void *), void *argument) {
    pthread_mutex_lock(&pending.mutex);
    bool has_room = pending.count < MOST_PENDING;
    if (has_room) pending.ring[(pending.first + pending.count++) % MOST_PENDING] = (PendingCall){function, argument};
    pthread_mutex_unlock(&pending.mutex);
    signals_request_errand(make_pending_calls);
    return has_room ? 0 : -1;
}

API int Py_MakePendingCalls(void) { return PyErr_CheckSignals(); }

// Forks

API void PyOS_BeforeFork(void) {
    if (is_error(fork_prepare(current_thread))) _Py_FatalErrorFunc(__func__, "can't fork at interpreter shutdown");
}

API void PyOS_AfterFork_Parent(void) { fork_finish_in_parent(current_thread); }
API void PyOS_AfterFork_Child(void) { fork_finish_in_child(current_thread); }
API void PyOS_AfterFork(void) { PyOS_AfterFork_Child(); }

// Clocks, in nanoseconds

API int64_t _PyTime_GetMonotonicClock(void) { return monotonic_now(); }
API int64_t _PyTime_GetPerfCounter(void) { return monotonic_now(); }
API double _PyTime_AsSecondsDouble(int64_t time) { return (double)time / NANOSECONDS_PER_SECOND; }

API int64_t _PyTime_GetSystemClock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * (int64_t)NANOSECONDS_PER_SECOND + now.tv_nsec;
}

// The locale's encoding, with each byte that it cannot decode kept as a surrogate. It works before start-up too.

enum { FIRST_ESCAPE = 0xDC80, LAST_ESCAPE = 0xDCFF, ESCAPE_BASE = 0xDC00 };

// Makes the thread's locale the one whose encoding Python uses, and gives the one to go back to.
static locale_t enter_file_system_locale(void) {
    static locale_t utf8;
    if (!configuration.utf8_mode && MB_CUR_MAX > 1) return uselocale(NULL);
    if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return uselocale(configuration.utf8_mode || !current_thread ? utf8 : NULL);
}

wchar_t *Py_DecodeLocale(const char *text, size_t *length) {
    size_t size = strlen(text), count = 0;
    wchar_t *result = PyMem_RawCalloc(size + 1, sizeof(wchar_t));
    if (length) *length = (size_t)-1;
    if (!result) return NULL;
    locale_t former = enter_file_system_locale();
    for (const char *end = text + size; text < end; count++) {
        ssize_t used = (ssize_t)mbrtowc(&result[count], text, end - text, &(mbstate_t){0});
        if (used <= 0) result[count] = ESCAPE_BASE + (uint8_t)*text;
        text += MAX(used, 1);
    }
    uselocale(former);
    if (length) *length = count;
    return result;
}

char *_Py_EncodeLocaleRaw(const wchar_t *text, size_t *error_position) {
    char *result = PyMem_RawCalloc(wcslen(text) + 1, MB_LEN_MAX), *next = result;
    if (error_position) *error_position = (size_t)-1;
    locale_t former = enter_file_system_locale();
    for (size_t i = 0; result && text[i]; i++) {
        if (text[i] >= FIRST_ESCAPE && text[i] <= LAST_ESCAPE) {
            *next++ = (char)(text[i] - ESCAPE_BASE);
            continue;
        }
        ssize_t used = (ssize_t)wcrtomb(next, text[i], &(mbstate_t){0});
        next += MAX(used, 0);
        if (used >= 0) continue;
        if (error_position) *error_position = i;
        PyMem_RawFree(result);
        result = NULL;
    }
    uselocale(former);
    return result;
}

char *Py_EncodeLocale(const wchar_t *text, size_t *error_position) {
    char *raw = _Py_EncodeLocaleRaw(text, error_position);
    char *result = raw ? _PyMem_Strdup(raw) : NULL;
    PyMem_RawFree(raw);
    return result;
}
