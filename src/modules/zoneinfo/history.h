// A time zone's history: the transitions that its file lists, and the rule that follows them.
#pragma once
#include "modules/zoneinfo/rule.h"
#include "object/value.h"

// What holds between two transitions. The three Values are what a tzinfo answers.
typedef struct {
    int offset;
    Value utc_offset, saving, name;
} Period;

typedef struct {
    int64_t instant;
    int64_t by_clock[2];  // The first reading that falls in `period`, for a fold of zero and of one.
    const Period *period;
} Transition;

// A zeroed History may be freed.
typedef struct {
    Period *periods;
    size_t period_count;
    Transition *transitions;
    size_t transition_count;
    const Period *earliest;
    Rule rule;
    const Period *standard, *summer;  // After the last transition; the second only if the rule has a summer.
    bool is_fixed;                    // There has only ever been `standard`.
} History;

// From a TZif file, open for reading.
Value history_load(Thread *t, History *history, Value file);
void history_free(History *history);

const Period *history_period_by_clock(const History *history, int64_t local, int year, bool fold);
const Period *history_period_at(const History *history, int64_t instant, int year, bool *fold);
