// Allocators as extensions see them.
#pragma once
#include "capi/boundary.h"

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
API void PyMem_SetupDebugHooks(void);
// Has the heap take every block from the allocators, even if they are the C library's.
void allocators_give_up_pages(void);
