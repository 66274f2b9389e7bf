// A record of start-up: when each step from `main` to the program's first instruction was completed.
#pragma once
#include "base/attributes.h"

typedef struct Milestone {
    const char *step;
    const char *function;  // Which completed it.
    int64_t time;          // Monotonic, in nanoseconds.
} Milestone;

#define MILESTONE(step) milestone_note(step, __func__)
void milestone_note(const char *step, const char *function);
// Those so far, in order.
const Milestone *milestones(size_t *count);
