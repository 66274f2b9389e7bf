// Traces of memory that comes from outside the heap.
#pragma once
#include "base/attributes.h"

bool tracemalloc_is_on(void);
// Replaces any trace of the same address. False if memory ran out.
bool tracemalloc_add(unsigned domain, uintptr_t address, size_t size);
void tracemalloc_remove(uintptr_t address);
