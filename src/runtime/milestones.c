// Reading the clock a dozen times costs less than a microsecond, so every start-up is recorded.
#include "runtime/milestones.h"

#include "runtime/clock.h"

enum { MAX_MILESTONES = 16 };

static Milestone reached[MAX_MILESTONES];
static size_t reached_count;

void milestone_note(const char *step, const char *function) {
    if (reached_count < MAX_MILESTONES) reached[reached_count++] = (Milestone){step, function, monotonic_now()};
}

const Milestone *milestones(size_t *count) {
    *count = reached_count;
    return reached;
}
