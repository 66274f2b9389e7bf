// Years are counted here from 1 March, which puts the leap day last and makes the months' lengths regular: every
// five of them have 153 days.
#include "modules/datetime/calendar.h"

enum {
    DAYS_PER_YEAR = 365,
    DAYS_PER_FOUR_YEARS = 4 * DAYS_PER_YEAR + 1,
    DAYS_PER_FOUR_CENTURIES = 100 * DAYS_PER_FOUR_YEARS - 3,
    DAYS_PER_FIVE_MONTHS = 153,
    MARCH = 3,
    DAYS_BEFORE_DAY_ZERO = 305,  // From 1 March of year zero.
    THURSDAY = 3,
};

// The arithmetic is unsigned where it can be, since that divides faster.
static unsigned days_before_month(unsigned months_since_march) {
    return (DAYS_PER_FIVE_MONTHS * months_since_march + 2) / 5;
}

int ordinal_of(int year, int month, int day) {
    if (month < MARCH) {
        year--;
        month += MONTHS_PER_YEAR;
    }
    int leap_days = year / 4 - year / 100 + year / 400;
    return year * DAYS_PER_YEAR + leap_days + (int)days_before_month(month - MARCH) + day - 1 - DAYS_BEFORE_DAY_ZERO;
}

int days_in_month(int year, int month) { return ordinal_of(year, month + 1, 1) - ordinal_of(year, month, 1); }

Civil civil_from_ordinal(int ordinal) {
    uint64_t quarter_days = 4 * ((uint64_t)ordinal + DAYS_BEFORE_DAY_ZERO) + 3;
    unsigned century = quarter_days / DAYS_PER_FOUR_CENTURIES;
    unsigned within_century = quarter_days % DAYS_PER_FOUR_CENTURIES | 3;
    unsigned day_of_year = within_century % DAYS_PER_FOUR_YEARS / 4;
    unsigned months = (5 * day_of_year + 2) / DAYS_PER_FIVE_MONTHS;
    Civil civil = {(int)(100 * century + within_century / DAYS_PER_FOUR_YEARS), (int)months + MARCH,
                   (int)(day_of_year - days_before_month(months)) + 1};
    if (civil.month > MONTHS_PER_YEAR) {
        civil.year++;
        civil.month -= MONTHS_PER_YEAR;
    }
    return civil;
}

WeekDate week_date_of(int ordinal) {
    int thursday = ordinal - weekday_of(ordinal) + THURSDAY;
    int year = civil_from_ordinal(thursday).year;
    return (WeekDate){year, (thursday - ordinal_of(year, 1, 1)) / DAYS_PER_WEEK + 1, weekday_of(ordinal) + 1};
}

// 4 January is always in the first week.
static int first_monday(int year) {
    int fourth = ordinal_of(year, 1, 4);
    return fourth - weekday_of(fourth);
}

int weeks_in_year(int year) { return (first_monday(year + 1) - first_monday(year)) / DAYS_PER_WEEK; }

int week_date_ordinal(WeekDate date) {
    return first_monday(date.year) + (date.week - 1) * DAYS_PER_WEEK + date.weekday - 1;
}
