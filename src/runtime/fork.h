// Keeping the runtime's own state whole across fork(). Call the first just before it and one of the others just after.
#pragma once
#include "object/value.h"

void fork_before(Thread *t);
void fork_after_in_parent(Thread *t);
// Leaves `t` as the only thread, and the main one.
void fork_after_in_child(Thread *t);

// Whether this process was forked among other threads, and so has lost track of what their stacks held.
extern bool fork_has_lost_threads;
