// The pool of constants. All code objects made by one job share one copy of each constant, and of each table.
#pragma once
#include "compiler/job.h"

// The pool's copy of `value`, which the job must already be keeping alive. Two results are the same object exactly
// when the values were interchangeable (see constants_identical).
Value constant_pool(Job *job, Value value);
// The pooled tuple of those values, which must be pooled or interned themselves.
Value constant_tuple(Job *job, const Value *values, size_t count);
