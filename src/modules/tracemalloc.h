// Traces of memory that comes from outside the heap.
#pragma once
#include "object/value.h"

bool tracemalloc_is_on(void);
// Replaces any trace of the same address. False if memory ran out.
bool tracemalloc_add(unsigned domain, uintptr_t address, size_t size);
void tracemalloc_remove(uintptr_t address);
// The file and line of each frame that led to a block, as a tuple of pairs; or None.
Value tracemalloc_describe(Thread *t, unsigned domain, uintptr_t address);
