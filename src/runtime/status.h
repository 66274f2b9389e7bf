// The outcome of a step of start-up. Nothing there exits by itself: it says what should happen, and its caller decides.
#pragma once
#include "base/attributes.h"

typedef enum { STATUS_OK, STATUS_ERROR, STATUS_EXIT } StatusKind;

typedef struct Status {
    StatusKind kind;
    const char *function, *message;  // Of an error. Both are static.
    int exit_code;
} Status;

#define STATUS_SUCCESS ((Status){STATUS_OK})
#define STATUS_FAILURE(text) ((Status){STATUS_ERROR, __func__, (text)})
#define STATUS_EXITING(code) ((Status){STATUS_EXIT, .exit_code = (code)})

// Returns from the enclosing function unless `step` succeeded.
#define TRY_STATUS(step)                               \
    do {                                               \
        Status status_ = (step);                       \
        if (status_.kind != STATUS_OK) return status_; \
    } while (0)
