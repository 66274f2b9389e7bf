// Whether a process that is about to end need take its objects apart first.
#pragma once
#include "object/value.h"

// Set once there is native code with clean-up of its own that the heap does not show, such as an extension's.
extern bool teardown_is_required;

// True unless nobody could tell the difference. If it is false, the original standard streams have been flushed.
bool teardown_has_effects(Thread *t);
