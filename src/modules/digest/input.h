// What every digest accepts as its input. A long one is fed to it without the global lock, so it has a lock of its own.
#pragma once
#include <pthread.h>

#include "object/buffer_view.h"
#include "object/error.h"
#include "object/str.h"
#include "object/upcalls.h"

static inline Value digest_input_open(Thread *t, Value input, BufferView *view) {
    if (is_str(input)) return raise_error(t, &type_error_type, "Strings must be encoded before hashing");
    if (!has_buffer(input)) return raise_error(t, &type_error_type, "object supporting the buffer API required");
    return buffer_view_acquire(t, input, view, BUFFER_SIMPLE);
}

// Waits without the global lock, if it must wait.
static inline void digest_lock(Thread *t, pthread_mutex_t *lock) {
    if (pthread_mutex_trylock(lock) == 0) return;
    global_lock_release(t);
    pthread_mutex_lock(lock);
    global_lock_acquire(t);
}

enum { LONG_DIGEST_INPUT = 2048 };

static inline void digest_begin_feeding(Thread *t, pthread_mutex_t *lock, const BufferView *input) {
    digest_lock(t, lock);
    if (input->length >= LONG_DIGEST_INPUT) global_lock_release(t);
}

static inline void digest_end_feeding(Thread *t, pthread_mutex_t *lock, const BufferView *input) {
    pthread_mutex_unlock(lock);
    if (input->length >= LONG_DIGEST_INPUT) global_lock_acquire(t);
}
