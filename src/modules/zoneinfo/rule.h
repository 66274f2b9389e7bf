// POSIX TZ strings, such as "EST5EDT,M3.2.0,M11.1.0": the yearly rule that a zone follows after its last transition.
// Times are in seconds, and instants count from the start of 1970.
#pragma once
#include "base/attributes.h"

enum { SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400 };

typedef struct {
    enum { DAY_OF_YEAR, JULIAN_DAY, WEEKDAY_OF_MONTH } kind;
    int month, week, day;
    int time;  // By the clock that is in force until then.
} RuleChange;

typedef struct {
    const char *name;  // Within the text that was parsed.
    size_t name_length;
    int offset;  // East of Greenwich.
} RuleSeason;

typedef struct {
    RuleSeason standard, summer;
    bool has_summer;
    RuleChange start, end;
} Rule;

// NULL; or else what is wrong, as a format for the text's repr.
const char *rule_parse(const char *text, Rule *rule);

// These two are for a rule that has a summer.
bool rule_is_summer_by_clock(const Rule *rule, int64_t local, int year, bool fold);
// Also says whether the clock then reads as it has before.
bool rule_is_summer_at(const Rule *rule, int64_t instant, int year, bool *fold);
