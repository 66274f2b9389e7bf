// The system's clock and its local zone. The C library only says what the local clock reads at a given instant, so
// the way back, and whether a reading is repeated, are found by trying the offsets in force a day to either side.
#include <math.h>
#include <time.h>

#include "modules/datetime/objects.h"
#include "modules/time.h"
#include "object/float.h"

enum { SECONDS_PER_DAY = DAY / SECOND, TM_FIRST_YEAR = 1900 };

int64_t instant_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return EPOCH + now.tv_sec * SECOND + now.tv_nsec / NANOSECONDS_PER_MICROSECOND;
}

Value timestamp_read(Thread *t, Value timestamp, time_t *seconds, int *microsecond) {
    struct timespec rounded_down;
    TRY(timespec_from_value(t, timestamp, &rounded_down));
    *seconds = rounded_down.tv_sec;
    *microsecond = 0;
    if (!is_float(timestamp)) return VALUE_NONE;
    double whole;
    int fraction = (int)rint(modf(float_value(timestamp), &whole) * SECOND);
    int carry = fraction < 0 ? -1 : fraction == SECOND;
    *seconds = (time_t)whole + carry;
    *microsecond = fraction - carry * (int)SECOND;
    return VALUE_NONE;
}

static Value civil_from_fields(Thread *t, const struct tm *fields, Civil *result) {
    if (!fields) return raise_errno(t);
    // A leap second reads as the one before it.
    *result = (Civil){(int)((int64_t)fields->tm_year + TM_FIRST_YEAR),
                      fields->tm_mon + 1,
                      fields->tm_mday,
                      fields->tm_hour,
                      fields->tm_min,
                      MIN(fields->tm_sec, SECONDS_PER_MINUTE - 1)};
    return check_date(t, *result);
}

Value civil_in_utc(Thread *t, time_t seconds, Civil *result) {
    if (seconds < (DAY - EPOCH) / SECOND || seconds >= ((MAX_ORDINAL + 1) * DAY - EPOCH) / SECOND) {
        return civil_from_fields(t, gmtime_r(&seconds, &(struct tm){0}), result);
    }
    *result = civil_from_instant(EPOCH + seconds * SECOND);
    return VALUE_NONE;
}

Value civil_on_local_clock(Thread *t, time_t seconds, Civil *result) {
    return civil_from_fields(t, localtime_r(&seconds, &(struct tm){0}), result);
}

static time_t seconds_of(Civil civil) { return civil_instant(civil) / SECOND - EPOCH / SECOND; }

// How many seconds the local clock is ahead of UTC, as an int.
static Value local_offset(Thread *t, time_t seconds) {
    Civil civil;
    TRY(civil_on_local_clock(t, seconds, &civil));
    return small_int(seconds_of(civil) - seconds);
}
#define TRY_OFFSET(t, seconds) small_int_value(TRY(local_offset(t, seconds)))

Value civil_in_local_zone(Thread *t, time_t seconds, Civil *result) {
    TRY(civil_on_local_clock(t, seconds, result));
    time_t reading = seconds_of(*result);
    time_t earlier_offset = TRY_OFFSET(t, seconds - SECONDS_PER_DAY);
    bool was_set_back = earlier_offset > reading - seconds;
    result->fold = was_set_back && TRY_OFFSET(t, reading - earlier_offset) == earlier_offset;
    return VALUE_NONE;
}

// The timestamp, as an int. If the reading is repeated the fold chooses which; if it is skipped, a fold of zero
// takes the offset from before the change.
static Value find_local_seconds(Thread *t, time_t reading, int fold) {
    time_t first_offset = TRY_OFFSET(t, reading);
    time_t first = reading - first_offset;
    time_t second_offset = first == reading ? first_offset : TRY_OFFSET(t, first);
    bool is_first_right = second_offset == first_offset;
    if (is_first_right) second_offset = TRY_OFFSET(t, fold ? first + SECONDS_PER_DAY : first - SECONDS_PER_DAY);
    if (second_offset == first_offset) return small_int(first);
    time_t second = reading - second_offset;
    if (TRY_OFFSET(t, second) == second_offset) return small_int(second);
    if (is_first_right) return small_int(first);
    return small_int(fold ? MIN(first, second) : MAX(first, second));
}

Value local_instant(Thread *t, Civil civil, int64_t *result) {
    time_t seconds = small_int_value(TRY(find_local_seconds(t, seconds_of(civil), civil.fold)));
    *result = EPOCH + seconds * SECOND + civil.microsecond;
    return VALUE_NONE;
}

Value local_zone_at(Thread *t, int64_t instant) {
    time_t seconds = instant / SECOND - EPOCH / SECOND;
    struct tm fields;
    if (!localtime_r(&seconds, &fields)) return raise_errno(t);
    OWNED Value offset = TRY(delta_from(t, fields.tm_gmtoff * SECOND));
    OWNED Value name = TRY(str_format(t, "%s", fields.tm_zone));
    return fixed_zone_new(t, offset, name);
}
