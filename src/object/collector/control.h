// What the runtime alone asks of the collector.
#pragma once
#include "object/value.h"

// From now on a collection runs at the first safe point after each allocation, unless the program has disabled them.
// That finds objects that the collector can reach before they are whole.
void collector_become_eager(void);
// For a thread that will never run again. If it is inside a finaliser, its collection is given up, so others can start.
void collector_forget_thread(const Thread *thread);
