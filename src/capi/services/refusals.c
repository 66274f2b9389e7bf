// Hooks that the interpreter never calls, since compiled code enters frames and changes dicts without telling anyone.
// PyTorch names them, and would not load if they were absent. So they exist, and say no when they are asked to act.
#include <sys/mman.h>

#include "capi/services/services.h"
#include "capi/types/adapters.h"
#include "object/upcalls.h"

// Watchers of dicts. One can be enrolled, but it cannot be given a dict.

enum { MOST_WATCHERS = 8 };
static bool is_enrolled[MOST_WATCHERS];

API int PyDict_AddWatcher(void *callback) {
    bool *vacancy = memchr(is_enrolled, false, sizeof is_enrolled);
    if (!vacancy)
        return status_to_c(raise_error(current_thread, &runtime_error_type, "no more dict watcher IDs available"));
    *vacancy = true;
    return (int)(vacancy - is_enrolled);
}

static Value check_watcher(int number) {
    if (number >= 0 && number < MOST_WATCHERS && is_enrolled[number]) return VALUE_NONE;
    return raise_error(current_thread, &value_error_type, "No dict watcher set for ID %d", number);
}

API int PyDict_ClearWatcher(int number) {
    TRY_OR(-1, check_watcher(number));
    is_enrolled[number] = false;
    return 0;
}

API int PyDict_Watch(int number, PyObject *dict) {
    TRY_OR(-1, check_watcher(number));
    return status_to_c(raise_error(current_thread, &not_implemented_error_type, "Imugi cannot watch a dict"));
}

API int PyDict_Unwatch(int number, PyObject *dict) { return status_to_c(check_watcher(number)); }

// Evaluating frames

API void *_PyInterpreterState_GetEvalFrameFunc(void *interpreter) { return _PyEval_EvalFrameDefault; }

// It has no way to fail, so it warns.
API void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, void *function) {
    if (!function || function == _PyEval_EvalFrameDefault) return;
    Thread *t = current_thread;
    Value pending = error_take(t);
    const char *text = "Imugi calls no frame evaluation hook, so the code runs as it would without one";
    if (is_error(warn(t, &runtime_warning_type, 1, text))) report_unraisable(t, NULL, VALUE_EMPTY);
    error_restore(t, pending);
}

// Those hooks take memory for their own frames from this allocator.

typedef struct {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*free)(void *context, void *block, size_t size);
} PyObjectArenaAllocator;

static void *map_pages(void *context, size_t size) {
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void unmap_pages(void *context, void *block, size_t size) { munmap(block, size); }

API void PyObject_GetArenaAllocator(PyObjectArenaAllocator *result) {
    *result = (PyObjectArenaAllocator){NULL, map_pages, unmap_pages};
}
