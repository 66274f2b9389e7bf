// Reading a TZ string, and working out its changes for a given year.
#include "modules/zoneinfo/rule.h"

#include <string.h>

#include "modules/datetime/calendar.h"
#include "object/ascii.h"

// Parsing. Each function moves `*cursor` past what it reads, and says whether that was well formed.

static bool skip(const char **cursor, char wanted) {
    if (**cursor != wanted) return false;
    (*cursor)++;
    return true;
}

static bool read_number(const char **cursor, int fewest_digits, int most_digits, int *number) {
    int count = 0;
    for (*number = 0; count < most_digits && ascii_is_digit(**cursor); count++) {
        *number = *number * DECIMAL_BASE + *(*cursor)++ - '0';
    }
    return count >= fewest_digits;
}

// [+|-]h[hh][:mm[:ss]]
static bool read_time(const char **cursor, int most_hours, int *time) {
    int sign = **cursor == '-' ? -1 : 1, hours, minutes = 0, seconds = 0;
    if (!skip(cursor, '-')) skip(cursor, '+');
    if (!read_number(cursor, 1, 3, &hours) || hours > most_hours) return false;
    if (skip(cursor, ':')) {
        if (!read_number(cursor, 2, 2, &minutes)) return false;
        if (skip(cursor, ':') && !read_number(cursor, 2, 2, &seconds)) return false;
    }
    *time = sign * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE + seconds);
    return true;
}

// The string counts westwards.
static bool read_offset(const char **cursor, RuleSeason *season) {
    if (!read_time(cursor, HOURS_PER_DAY, &season->offset)) return false;
    season->offset = -season->offset;
    return true;
}

// Letters; or, between angle brackets, digits and signs too.
static bool read_name(const char **cursor, RuleSeason *season) {
    bool is_quoted = skip(cursor, '<');
    season->name = *cursor;
    while (ascii_is_alpha(**cursor) ||
           (is_quoted && (ascii_is_digit(**cursor) || **cursor == '+' || **cursor == '-'))) {
        (*cursor)++;
    }
    season->name_length = *cursor - season->name;
    return season->name_length > 0 && (!is_quoted || skip(cursor, '>'));
}

enum { LAST_WEEK = 5, LAST_DAY = 365 };

static bool read_date(const char **cursor, RuleChange *change) {
    if (!skip(cursor, 'M')) {
        change->kind = skip(cursor, 'J') ? JULIAN_DAY : DAY_OF_YEAR;
        return read_number(cursor, 1, 3, &change->day) && change->day >= (change->kind == JULIAN_DAY) &&
               change->day <= LAST_DAY;
    }
    change->kind = WEEKDAY_OF_MONTH;
    return read_number(cursor, 1, 2, &change->month) && change->month >= 1 && change->month <= MONTHS_PER_YEAR &&
           skip(cursor, '.') && read_number(cursor, 1, 1, &change->week) && change->week >= 1 &&
           change->week <= LAST_WEEK && skip(cursor, '.') && read_number(cursor, 1, 1, &change->day) &&
           change->day < DAYS_PER_WEEK;
}

static bool read_change(const char **cursor, RuleChange *change) {
    change->time = 2 * SECONDS_PER_HOUR;
    return read_date(cursor, change) &&
           (!skip(cursor, '/') || read_time(cursor, DAYS_PER_WEEK * HOURS_PER_DAY - 1, &change->time));
}

const char *rule_parse(const char *text, Rule *rule) {
    *rule = (Rule){0};
    if (!read_name(&text, &rule->standard)) return "Invalid STD format in %R";
    if (!read_offset(&text, &rule->standard)) return "Invalid STD offset in %R";
    if (*text == '\0') return NULL;
    rule->has_summer = true;
    if (!read_name(&text, &rule->summer)) return "Invalid DST format in %R";
    rule->summer.offset = rule->standard.offset + SECONDS_PER_HOUR;
    if (*text != ',' && !read_offset(&text, &rule->summer)) return "Invalid DST offset in %R";
    RuleChange *changes[] = {&rule->start, &rule->end};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        if (!skip(&text, ',')) return "Missing transition rules in TZ string: %R";
        if (!read_change(&text, changes[i])) return "Malformed transition rule in TZ string: %R";
    }
    return *text == '\0' ? NULL : "Extraneous characters at end of TZ string: %R";
}

// Applying

static int change_ordinal(const RuleChange *change, int year) {
    if (change->kind != WEEKDAY_OF_MONTH) {
        enum { FEBRUARY = 2, LEAP_DAY = 29, LAST_DAY_BEFORE_MARCH = 59 };
        bool skips_leap_day = change->kind == JULIAN_DAY && change->day >= LAST_DAY_BEFORE_MARCH &&
                              days_in_month(year, FEBRUARY) == LEAP_DAY;
        return ordinal_of(year, 1, 1) - 1 + change->day + skips_leap_day;
    }
    // The rule's week starts on Sunday, and the calendar's on Monday.
    int first = ordinal_of(year, change->month, 1);
    int days_in =
        (change->day + DAYS_PER_WEEK - 1 - weekday_of(first)) % DAYS_PER_WEEK + (change->week - 1) * DAYS_PER_WEEK;
    return first + (days_in < days_in_month(year, change->month) ? days_in : days_in - DAYS_PER_WEEK);
}

static int64_t change_by_clock(const RuleChange *change, int year) {
    return (int64_t)(change_ordinal(change, year) - EPOCH_ORDINAL) * SECONDS_PER_DAY + change->time;
}

// In the southern hemisphere the summer spans the new year.
static bool is_within(int64_t time, int64_t start, int64_t end) {
    return start < end ? time >= start && time < end : time < end || time >= start;
}

bool rule_is_summer_by_clock(const Rule *rule, int64_t local, int year, bool fold) {
    int64_t start = change_by_clock(&rule->start, year), end = change_by_clock(&rule->end, year);
    int saving = rule->summer.offset - rule->standard.offset;
    // A reading that is skipped or repeated belongs to the earlier season if `fold` is clear, and else to the later.
    return fold == (saving >= 0) ? is_within(local, start, end - saving) : is_within(local, start + saving, end);
}

bool rule_is_summer_at(const Rule *rule, int64_t instant, int year, bool *fold) {
    int64_t start = change_by_clock(&rule->start, year) - rule->standard.offset;
    int64_t end = change_by_clock(&rule->end, year) - rule->summer.offset;
    int saving = rule->summer.offset - rule->standard.offset;
    int64_t since_going_back = instant - (saving > 0 ? end : start);
    *fold = since_going_back >= 0 && since_going_back < (saving > 0 ? saving : -saving);
    return is_within(instant, start, end);
}
