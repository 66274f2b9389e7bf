// What cannot exist in this design: a second interpreter, a hook that evaluates frames, and a heap made of arenas.
// Extensions name these functions, and would not load if they were absent. So they exist, and say no.
#include <sys/mman.h>

#include "capi/services/services.h"
#include "capi/types/adapters.h"
#include "object/upcalls.h"

// For a function that has no way to fail.
static void warn_of_refusal(const char *text) {
    Thread *t = current_thread;
    if (!t) {
        fprintf(stderr, "RuntimeWarning: %s\n", text);
        return;
    }
    Value pending = error_take(t);
    if (is_error(warn(t, &runtime_warning_type, 1, text))) report_unraisable(t, NULL, VALUE_EMPTY);
    error_restore(t, pending);
}

// Interpreters

API Status Py_NewInterpreterFromConfig(PyThreadState **result, const void *config) {
    *result = NULL;
    return STATUS_FAILURE("Imugi has one interpreter in a process");
}

API PyThreadState *Py_NewInterpreter(void) { return NULL; }
API void *PyInterpreterState_New(void) { return NULL; }
API void PyInterpreterState_Clear(void *interpreter) {
    _Py_FatalErrorFunc(__func__, "cannot clear the main interpreter");
}
API void PyInterpreterState_Delete(void *interpreter) {
    _Py_FatalErrorFunc(__func__, "cannot end the main interpreter");
}
API void _PyThreadState_Init(PyThreadState *thread) { _Py_FatalErrorFunc(__func__, "it is for internal use only"); }
API void Py_EndInterpreter(PyThreadState *thread) { _Py_FatalErrorFunc(__func__, "cannot end the main interpreter"); }

// Evaluating frames

API void *_PyInterpreterState_GetEvalFrameFunc(void *interpreter) { return _PyEval_EvalFrameDefault; }

API void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, void *function) {
    if (!function || function == _PyEval_EvalFrameDefault) return;
    warn_of_refusal("Imugi calls no frame evaluation hook, so the code runs as it would without one");
}

// Arenas. Those hooks take memory for their own frames from this allocator.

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

static PyObjectArenaAllocator arena_allocator = {NULL, map_pages, unmap_pages};

API void PyObject_GetArenaAllocator(PyObjectArenaAllocator *result) { *result = arena_allocator; }

API void PyObject_SetArenaAllocator(const PyObjectArenaAllocator *allocator) {
    arena_allocator = *allocator;
    if (allocator->allocate != map_pages) warn_of_refusal("Imugi's heap is one region, so it asks for no arenas");
}
