// Allocators as extensions see them.
#pragma once
#include "capi/boundary.h"
#include "runtime/configuration.h"

typedef enum { DOMAIN_RAW, DOMAIN_MEMORY, DOMAIN_OBJECTS, DOMAIN_COUNT } Domain;

typedef struct {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeroed)(void *context, size_t count, size_t size);
    void *(*resize)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} Allocator;

API void PyMem_GetAllocator(Domain domain, Allocator *result);
API void PyMem_SetAllocator(Domain domain, const Allocator *allocator);

// Wraps the allocators of `first` and the later domains in those for debugging. None may have a block in use.
void allocators_guard(Domain first);
bool allocator_is_guard(const Allocator *allocator);
// Takes up one of the arrangements that have a public number, for `first` and the later domains.
Status allocators_choose(int number, Domain first);
// The same by the name in PYTHONMALLOC, unless one has been chosen. To be called before the first object is made.
Status allocators_heed_environment(const Configuration *settings);
