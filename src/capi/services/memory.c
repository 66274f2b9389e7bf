// The allocators. The raw ones are the C library's and need no lock; the others share the heap with objects.
#include <stdlib.h>

#include "capi/services/services.h"
#include "modules/tracemalloc.h"
#include "object/collector.h"

// Asking for nothing must still give a block of one's own.
API void *PyMem_RawMalloc(size_t size) { return malloc(MAX(size, 1)); }
API void *PyMem_RawCalloc(size_t count, size_t size) { return count && size ? calloc(count, size) : calloc(1, 1); }
API void *PyMem_RawRealloc(void *block, size_t size) { return realloc(block, MAX(size, 1)); }
API void PyMem_RawFree(void *block) { free(block); }

// The heap aligns a block as its size is aligned.
static size_t block_size(size_t size) { return ALIGN_UP(MAX(size, 1), _Alignof(max_align_t)); }

void *PyMem_Malloc(size_t size) { return size > PTRDIFF_MAX ? NULL : memory_allocate(block_size(size)); }
void PyMem_Free(void *block) { memory_free(block); }
API void *PyMem_Realloc(void *block, size_t size) {
    return size > PTRDIFF_MAX ? NULL : memory_resize(block, block_size(size));
}

API void *PyMem_Calloc(size_t count, size_t size) {
    ssize_t total = 0;
    return __builtin_mul_overflow(count, size, &total) ? NULL : memory_allocate_zeroed(block_size((size_t)total));
}

API void *PyObject_Malloc(size_t size) { return PyMem_Malloc(size); }
API void *PyObject_Calloc(size_t count, size_t size) { return PyMem_Calloc(count, size); }
API void *PyObject_Realloc(void *block, size_t size) { return PyMem_Realloc(block, size); }
API void PyObject_Free(void *block) { memory_free(block); }

// Telling tracemalloc of memory that came from elsewhere. The caller need not hold the global lock.

enum { NOT_TRACING = -2 };

API int PyTraceMalloc_Track(unsigned domain, uintptr_t address, size_t size) {
    if (LIKELY(!tracemalloc_is_on())) return NOT_TRACING;
    int state = PyGILState_Ensure();
    int outcome = !tracemalloc_is_on() ? NOT_TRACING : tracemalloc_add(domain, address, size) ? 0 : -1;
    PyGILState_Release(state);
    return outcome;
}

API int PyTraceMalloc_Untrack(unsigned domain, uintptr_t address) {
    if (LIKELY(!tracemalloc_is_on())) return NOT_TRACING;
    int state = PyGILState_Ensure();
    tracemalloc_remove(address);
    PyGILState_Release(state);
    return 0;
}

// The collector

static int set_collecting(bool is_enabled) {
    bool was_enabled = collector.is_enabled;
    collector.is_enabled = is_enabled;
    collector_reschedule();
    return was_enabled;
}

API int PyGC_Enable(void) { return set_collecting(true); }
API int PyGC_Disable(void) { return set_collecting(false); }
API int PyGC_IsEnabled(void) { return collector.is_enabled; }

API Py_ssize_t PyGC_Collect(void) {
    if (!collector.is_enabled || collector.is_running) return 0;
    return collector_collect(current_thread, GENERATION_COUNT - 1);
}
