// The proleptic Gregorian calendar. Day one is 1 January of year one, and instants count from midnight before day zero.
#pragma once
#include "base/attributes.h"

enum { MIN_YEAR = 1, MAX_YEAR = 9999, MAX_ORDINAL = 3652059, EPOCH_ORDINAL = 719163 };
enum { MONTHS_PER_YEAR = 12, DAYS_PER_WEEK = 7, HOURS_PER_DAY = 24, MINUTES_PER_HOUR = 60, SECONDS_PER_MINUTE = 60 };
enum { SHORTEST_MONTH = 28 };  // In days.

// Lengths of time, in microseconds.
#define SECOND INT64_C(1000000)
#define MINUTE (SECONDS_PER_MINUTE * SECOND)
#define HOUR (MINUTES_PER_HOUR * MINUTE)
#define DAY (HOURS_PER_DAY * HOUR)
#define EPOCH (EPOCH_ORDINAL * DAY)

// What a calendar and a clock read.
typedef struct {
    int year, month, day;
    int hour, minute, second, microsecond;
    int fold;  // One on the second occasion that they read the same.
} Civil;

int days_in_month(int year, int month);
int ordinal_of(int year, int month, int day);
ALWAYS_INLINE int civil_ordinal(Civil civil) { return ordinal_of(civil.year, civil.month, civil.day); }
// Monday is zero. A pickled state may hold year zero, whose ordinals are negative.
ALWAYS_INLINE int weekday_of(int ordinal) { return (ordinal % DAYS_PER_WEEK + 2 * DAYS_PER_WEEK - 1) % DAYS_PER_WEEK; }
// `ordinal` must not be negative.
Civil civil_from_ordinal(int ordinal);

ALWAYS_INLINE int64_t civil_time_of_day(Civil civil) {
    return civil.hour * HOUR + civil.minute * MINUTE + civil.second * SECOND + civil.microsecond;
}

ALWAYS_INLINE int64_t civil_instant(Civil civil) { return civil_ordinal(civil) * DAY + civil_time_of_day(civil); }

// `instant` must not be negative.
ALWAYS_INLINE Civil civil_from_instant(uint64_t instant) {
    Civil date = civil_from_ordinal((int)(instant / DAY));
    int seconds = (int)(instant % DAY / SECOND);
    int minutes = seconds / SECONDS_PER_MINUTE;
    return (Civil){date.year,
                   date.month,
                   date.day,
                   minutes / MINUTES_PER_HOUR,
                   minutes % MINUTES_PER_HOUR,
                   seconds % SECONDS_PER_MINUTE,
                   (int)(instant % SECOND)};
}

// ISO 8601's weeks. Each belongs to the year of its Thursday, and Monday is day one.
typedef struct {
    int year, week, weekday;
} WeekDate;
WeekDate week_date_of(int ordinal);
int weeks_in_year(int year);
int week_date_ordinal(WeekDate date);
