// Making a system call on behalf of Python code: other threads run meanwhile, a call that a signal interrupts is made
// again once the handlers have run, and a failure becomes an OSError.
#pragma once
#include <errno.h>

#include "object/error.h"
#include "object/upcalls.h"

// The result of `call`, made once without the global lock. It must touch no object that another thread could change.
#define WITHOUT_LOCK(t, call)                  \
    ({                                         \
        global_lock_release(t);                \
        __auto_type unlocked_result_ = (call); \
        global_lock_acquire(t);                \
        unlocked_result_;                      \
    })

// The same, repeated while it fails with EINTR. -1 with an exception pending means that a signal handler raised.
#define BLOCKING(t, call)                                                                  \
    ({                                                                                     \
        int64_t blocking_result_;                                                          \
        do {                                                                               \
            blocking_result_ = WITHOUT_LOCK(t, call);                                      \
        } while (blocking_result_ == -1 && errno == EINTR && !is_error(signals_check(t))); \
        blocking_result_;                                                                  \
    })

// Raises the OSError for errno, unless a signal handler has already raised. Either file name may be VALUE_EMPTY.
static inline Value raise_failed_call(Thread *t, Value filename, Value second_filename) {
    return error_is_pending(t) ? VALUE_ERROR : raise_os_error(t, filename, second_filename);
}

// `result`; but if that is -1, the enclosing function raises an OSError that names these files.
#define TRY_ON_FILES(t, result, filename, second_filename)                                          \
    ({                                                                                              \
        int64_t system_result_ = (result);                                                          \
        if (UNLIKELY(system_result_ == -1)) return raise_failed_call(t, filename, second_filename); \
        system_result_;                                                                             \
    })

#define TRY_SYSTEM(t, result) TRY_ON_FILES(t, result, VALUE_EMPTY, VALUE_EMPTY)
#define TRY_BLOCKING(t, call) TRY_SYSTEM(t, BLOCKING(t, call))

// For the calls that return their error number.
static inline Value check_error_number(Thread *t, int number) {
    if (number == 0) return VALUE_NONE;
    errno = number;
    return raise_errno(t);
}

// Closes the descriptors from `first` to `last`. It may be called between fork and exec.
void descriptors_close_range(int first, int last);
