// Memory beyond the allocators: copies of texts, tracemalloc and the collector.
#include "capi/services/services.h"
#include "modules/tracemalloc.h"
#include "object/collector.h"

// Copies of texts

static void *copy_into(void *block, const void *text, size_t size) { return block ? memcpy(block, text, size) : NULL; }

char *_PyMem_Strdup(const char *text) { return copy_into(PyMem_Malloc(strlen(text) + 1), text, strlen(text) + 1); }
API char *_PyMem_RawStrdup(const char *text) {
    return copy_into(PyMem_RawMalloc(strlen(text) + 1), text, strlen(text) + 1);
}

wchar_t *_PyMem_RawWcsdup(const wchar_t *text) {
    size_t size = (wcslen(text) + 1) * sizeof *text;
    return copy_into(PyMem_RawMalloc(size), text, size);
}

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

API PyObject *_PyTraceMalloc_GetTraceback(unsigned domain, uintptr_t address) {
    return to_c(tracemalloc_describe(current_thread, domain, address));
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
