// The three families of allocators, and the hooks that an extension may put in their place.
//
// The raw family is the C library's, and needs no lock. The other two share the heap with objects. While either has a
// hook, the heap gives up its pages and takes every block from the hooks, so these see the runtime's own objects too.
#include <stdlib.h>

#include "capi/services/allocators.h"
#include "capi/services/services.h"
#include "object/heap/observer.h"
#include "object/heap/region.h"

// What there is beneath the hooks. Asking for nothing must still give a block of one's own.

static void *system_allocate(void *context, size_t size) { return malloc(MAX(size, 1)); }
static void *system_allocate_zeroed(void *context, size_t count, size_t size) {
    return calloc(MAX(count, 1), count ? MAX(size, 1) : 1);
}
static void *system_resize(void *context, void *block, size_t size) { return realloc(block, MAX(size, 1)); }
static void system_free(void *context, void *block) { free(block); }

// The heap never shows a hook a block of its pages, but an extension that calls these two itself may have one.
static void *shared_resize(void *context, void *block, size_t size) {
    return page_of(block) ? memory_resize(block, size) : system_resize(context, block, size);
}

static void shared_free(void *context, void *block) {
    if (page_of(block)) {
        memory_free(block);
    } else {
        free(block);
    }
}

#define SHARED_ALLOCATOR \
    { NULL, system_allocate, system_allocate_zeroed, shared_resize, shared_free }

static Allocator allocators[DOMAIN_COUNT] = {
    [DOMAIN_RAW] = {NULL, system_allocate, system_allocate_zeroed, system_resize, system_free},
    [DOMAIN_MEMORY] = SHARED_ALLOCATOR,
    [DOMAIN_OBJECTS] = SHARED_ALLOCATOR,
};

// Hooks

static bool is_hooked, wants_no_pages;
static const Allocator *asked = &allocators[DOMAIN_OBJECTS];

// A hook may itself ask for objects.
static const Allocator *take_asked(void) {
    const Allocator *allocator = asked;
    asked = &allocators[DOMAIN_OBJECTS];
    return allocator;
}

#define ASK(function, ...)                                    \
    ({                                                        \
        const Allocator *allocator = take_asked();            \
        allocator->function(allocator->context, __VA_ARGS__); \
    })

static void *supply(size_t size) { return ASK(allocate, size); }
static void *supply_zeroed(size_t count, size_t size) { return ASK(allocate_zeroed, count, size); }
static void *supply_resized(void *block, size_t size) { return ASK(resize, block, size); }
static void take_back(void *block) { ASK(free, block); }

static bool is_shared(Domain domain) {
    return memcmp(&allocators[domain], &(Allocator)SHARED_ALLOCATOR, sizeof(Allocator)) == 0;
}

static bool has_hooks(void) { return !is_shared(DOMAIN_MEMORY) || !is_shared(DOMAIN_OBJECTS); }

static void tell_heap(void) {
    static const HeapSupplier supplier = {supply, supply_zeroed, supply_resized, take_back};
    is_hooked = wants_no_pages || has_hooks();
    heap_set_supplier(is_hooked ? &supplier : NULL);
}

void PyMem_GetAllocator(Domain domain, Allocator *result) {
    *result = domain < DOMAIN_COUNT ? allocators[domain] : (Allocator){0};
}

void PyMem_SetAllocator(Domain domain, const Allocator *allocator) {
    if (domain >= DOMAIN_COUNT) return;
    allocators[domain] = *allocator;
    if (domain != DOMAIN_RAW) tell_heap();
}

// Arrangements

static const char *const arrangements[] = {"",         "default",       "debug", "malloc", "malloc_debug",
                                           "pymalloc", "pymalloc_debug"};
static bool is_chosen;

Status allocators_choose(int number, Domain first) {
    if (number < 0 || (size_t)number >= COUNT_OF(arrangements)) {
        return STATUS_FAILURE("PYTHONMALLOC: unknown allocator");
    }
    is_chosen = number != 0;
    if (strstr(arrangements[number], "debug")) allocators_guard(first);
    wants_no_pages = strncmp(arrangements[number], "malloc", strlen("malloc")) == 0;
    tell_heap();
    return STATUS_SUCCESS;
}

Status allocators_heed_environment(const Configuration *settings) {
    const char *name = configuration_variable(settings, "PYTHONMALLOC");
    if (!name || is_chosen) return STATUS_SUCCESS;
    size_t number = 0;
    while (number < COUNT_OF(arrangements) && strcmp(arrangements[number], name) != 0) number++;
    // A host may hold raw blocks already.
    return allocators_choose((int)number, DOMAIN_MEMORY);
}

// The heap's pages go by the name of CPython's own.
API const char *_PyMem_GetCurrentAllocatorName(void) {
    if (allocator_is_guard(&allocators[DOMAIN_OBJECTS])) return wants_no_pages ? "malloc_debug" : "pymalloc_debug";
    if (has_hooks()) return NULL;
    return wants_no_pages ? "malloc" : "pymalloc";
}

// The raw family

static bool is_too_large(size_t count, size_t size) { return size > 0 && count > PTRDIFF_MAX / size; }

#define RAW(function, ...) allocators[DOMAIN_RAW].function(allocators[DOMAIN_RAW].context, __VA_ARGS__)

void *PyMem_RawMalloc(size_t size) { return size > PTRDIFF_MAX ? NULL : RAW(allocate, size); }
void *PyMem_RawCalloc(size_t count, size_t size) {
    return is_too_large(count, size) ? NULL : RAW(allocate_zeroed, count, size);
}
void *PyMem_RawRealloc(void *block, size_t size) { return size > PTRDIFF_MAX ? NULL : RAW(resize, block, size); }
void PyMem_RawFree(void *block) { RAW(free, block); }

// For objects

// A page aligns a block as its size is aligned.
static size_t block_size(size_t size) {
    return UNLIKELY(is_hooked) ? size : ALIGN_UP(MAX(size, 1), _Alignof(max_align_t));
}

API void *PyObject_Malloc(size_t size) { return size > PTRDIFF_MAX ? NULL : memory_allocate(block_size(size)); }
API void *PyObject_Calloc(size_t count, size_t size) {
    return is_too_large(count, size) ? NULL : memory_allocate_zeroed(block_size(count * size));
}
API void *PyObject_Realloc(void *block, size_t size) {
    return size > PTRDIFF_MAX ? NULL : memory_resize(block, block_size(size));
}
API void PyObject_Free(void *block) { memory_free(block); }

// For other memory. It differs only in which hook the heap asks.

static void ask_for_memory(void) { asked = &allocators[DOMAIN_MEMORY]; }

static void *answered(void *block) {
    take_asked();
    return block;
}

#define AS_MEMORY(call) (LIKELY(!is_hooked) ? (call) : (ask_for_memory(), answered(call)))

void *PyMem_Malloc(size_t size) { return AS_MEMORY(PyObject_Malloc(size)); }
API void *PyMem_Calloc(size_t count, size_t size) { return AS_MEMORY(PyObject_Calloc(count, size)); }
API void *PyMem_Realloc(void *block, size_t size) { return AS_MEMORY(PyObject_Realloc(block, size)); }

void PyMem_Free(void *block) {
    if (UNLIKELY(is_hooked)) ask_for_memory();
    memory_free(block);
    if (UNLIKELY(is_hooked)) take_asked();
}
