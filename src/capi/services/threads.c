// System threads, their locks and their keys. None of this needs the global lock, nor releases it.
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "capi/services/services.h"
#include "modules/thread/thread.h"
#include "object/name.h"
#include "runtime/clock.h"
#include "runtime/system.h"

// Threads need no setting up.
API void PyThread_init_thread(void) {}
API unsigned long PyThread_get_thread_ident(void) { return pthread_self(); }
API unsigned long PyThread_get_thread_native_id(void) { return gettid(); }
API _Noreturn void PyThread_exit_thread(void) { pthread_exit(NULL); }
API PyObject *PyThread_GetInfo(void) { return new_reference(sys_require(current_thread, NAME(thread_info))); }
API size_t PyThread_get_stacksize(void) { return chosen_stack_size; }

API int PyThread_set_stacksize(size_t size) {
    if (size > 0 && size < SMALLEST_STACK_SIZE) return -1;
    chosen_stack_size = (ssize_t)size;
    return 0;
}

typedef struct {
    void (*function)(void *);
    void *argument;
} Errand;

static void *run_errand(void *given) {
    Errand errand = *(Errand *)given;
    free(given);
    errand.function(errand.argument);
    return NULL;
}

API unsigned long PyThread_start_new_thread(void (*function)(void *), void *argument) {
    Errand *errand = malloc(sizeof *errand);
    if (errand) *errand = (Errand){function, argument};
    unsigned long identifier = 0;
    if (errand && system_thread_start(run_errand, errand, new_thread_stack_size(), &identifier)) return identifier;
    free(errand);
    return (unsigned long)-1;
}

// Locks. Any thread may release one, as it may a semaphore.

typedef enum { PY_LOCK_FAILURE, PY_LOCK_ACQUIRED, PY_LOCK_INTR } PyLockStatus;

API sem_t *PyThread_allocate_lock(void) {
    sem_t *lock = malloc(sizeof *lock);
    if (lock) sem_init(lock, 0, 1);
    return lock;
}

API void PyThread_free_lock(sem_t *lock) {
    if (lock) sem_destroy(lock);
    free(lock);
}

API PyLockStatus PyThread_acquire_lock_timed(sem_t *lock, long long microseconds, int minds_signals) {
    if (sem_trywait(lock) == 0) return PY_LOCK_ACQUIRED;
    if (microseconds == 0) return PY_LOCK_FAILURE;
    bool is_endless = microseconds < 0 || microseconds > INT64_MAX / NANOSECONDS_PER_MICROSECOND;
    int64_t deadline = is_endless ? INT64_MAX : deadline_after(microseconds * NANOSECONDS_PER_MICROSECOND);
    struct timespec until = timespec_from_nanoseconds(deadline);
    while (sem_clockwait(lock, CLOCK_MONOTONIC, &until) != 0) {
        if (errno != EINTR) return PY_LOCK_FAILURE;
        if (minds_signals) return PY_LOCK_INTR;
    }
    return PY_LOCK_ACQUIRED;
}

API int PyThread_acquire_lock(sem_t *lock, int waits) { return PyThread_acquire_lock_timed(lock, waits ? -1 : 0, 0); }
API void PyThread_release_lock(sem_t *lock) { sem_post(lock); }

// Keys

typedef struct {
    int is_created;
    pthread_key_t key;
} Py_tss_t;

API Py_tss_t *PyThread_tss_alloc(void) { return calloc(1, sizeof(Py_tss_t)); }
API int PyThread_tss_is_created(Py_tss_t *key) { return key->is_created; }
API int PyThread_tss_set(Py_tss_t *key, void *value) { return pthread_setspecific(key->key, value) ? -1 : 0; }
API void *PyThread_tss_get(Py_tss_t *key) { return pthread_getspecific(key->key); }

API int PyThread_tss_create(Py_tss_t *key) {
    if (!key->is_created) key->is_created = pthread_key_create(&key->key, NULL) == 0;
    return key->is_created ? 0 : -1;
}

API void PyThread_tss_delete(Py_tss_t *key) {
    if (key->is_created) pthread_key_delete(key->key);
    key->is_created = false;
}

API void PyThread_tss_free(Py_tss_t *key) {
    if (key) PyThread_tss_delete(key);
    free(key);
}

// The older keys, which are ints

API int PyThread_create_key(void) {
    pthread_key_t key;
    return pthread_key_create(&key, NULL) == 0 ? (int)key : -1;
}

API void PyThread_delete_key(int key) { pthread_key_delete(key); }
API int PyThread_set_key_value(int key, void *value) { return pthread_setspecific(key, value) ? -1 : 0; }
API void *PyThread_get_key_value(int key) { return pthread_getspecific(key); }
API void PyThread_delete_key_value(int key) { pthread_setspecific(key, NULL); }
// The system's keys come through a fork whole.
API void PyThread_ReInitTLS(void) {}
