// Telling malloc and the system how the heap's large blocks are used, since page faults are much of what they cost.
#pragma once
#include "base/attributes.h"

// `block` is from malloc, and `filled` bytes of it are likely to be written.
void tuning_note_allocated(void *block, size_t filled);
void tuning_note_freed(size_t size);
// Gives what malloc holds free back to the system, unless that has taken too much time of late.
void tuning_trim(void);
// Memory has run out. If a limit has been set since malloc was tuned, that is undone.
void tuning_become_frugal(void);
