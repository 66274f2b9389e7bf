// Memory for machine code. No page is ever writable and executable at once.
#pragma once
#include "base/attributes.h"

// Room for `size` bytes that cannot be run yet, or NULL.
void *code_memory_allocate(size_t size);
// Copies `bytes` there and makes them executable. False if the system forbids that.
bool code_memory_install(void *place, const void *bytes, size_t size);
void code_memory_free(void *place, size_t size);
