// Dates as struct_time and as text, and the local time zone, all by the C library.
#include "modules/time/calendar.h"

#include <limits.h>
#include <wchar.h>

#include "base/vector.h"
#include "modules/posix/system_call.h"
#include "modules/time.h"
#include "object/codec.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str_builder.h"
#include "object/struct_sequence.h"

enum { FIRST_YEAR = 1900, DAYS_PER_WEEK = 7, SECONDS_PER_DAY = 86400, SECONDS_PER_YEAR = SECONDS_PER_DAY / 4 * 1461 };
enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, WEEKDAY, DAY_OF_YEAR, IS_SUMMER, ZONE, UTC_OFFSET, FIELD_COUNT };

static const StructField time_fields[FIELD_COUNT] = {
    {"tm_year", "The year, in full."},
    {"tm_mon", "The month, from 1."},
    {"tm_mday", "The day of the month, from 1."},
    {"tm_hour", "The hour, from 0 to 23."},
    {"tm_min", "The minute."},
    {"tm_sec", "The second, which a leap second takes past 59."},
    {"tm_wday", "The day of the week, from 0 for Monday."},
    {"tm_yday", "The day of the year, from 1."},
    {"tm_isdst", "1 in summer time, 0 outside it, and -1 if that is not known."},
    {"tm_zone", "The short name of the time zone."},
    {"tm_gmtoff", "The seconds by which the zone is ahead of UTC."},
};
STRUCT_SEQUENCE_TYPE(struct_time_type, "time.struct_time", "A time as a date and a time of day.", time_fields, ZONE, 0);

static Value date_to_value(Thread *t, const struct tm *date) {
    return STRUCT_SEQUENCE(
        t, &struct_time_type, small_int((int64_t)date->tm_year + FIRST_YEAR), small_int(date->tm_mon + 1),
        small_int(date->tm_mday), small_int(date->tm_hour), small_int(date->tm_min), small_int(date->tm_sec),
        small_int((date->tm_wday + DAYS_PER_WEEK - 1) % DAYS_PER_WEEK), small_int(date->tm_yday + 1),
        small_int(date->tm_isdst), file_system_decode_c(t, date->tm_zone), small_int(date->tm_gmtoff));
}

// `date->tm_zone` lasts as long as `tuple`.
static Value date_from_value(Thread *t, Value tuple, const char *function, struct tm *date) {
    if (!is_tuple(tuple)) return raise_error(t, &type_error_type, "Tuple or struct_time argument required");
    if (tuple_length(tuple) != ZONE) {
        return raise_error(t, &type_error_type, "%s(): illegal time tuple argument", function);
    }
    const Value *items = tuple_items(tuple);
    int fields[ZONE];
    for (size_t i = 0; i < ZONE; i++) TRY(int_to_int(t, items[i], &fields[i]));
    if (fields[YEAR] < INT_MIN + FIRST_YEAR) return raise_error(t, &overflow_error_type, "year out of range");
    *date = (struct tm){
        .tm_year = fields[YEAR] - FIRST_YEAR,
        .tm_mon = MAX(fields[MONTH], INT_MIN + 1) - 1,
        .tm_mday = fields[DAY],
        .tm_hour = fields[HOUR],
        .tm_min = fields[MINUTE],
        .tm_sec = fields[SECOND],
        .tm_wday = (int)(((int64_t)fields[WEEKDAY] + 1) % DAYS_PER_WEEK),
        .tm_yday = MAX(fields[DAY_OF_YEAR], INT_MIN + 1) - 1,
        .tm_isdst = fields[IS_SUMMER],
    };
    if (!has_type(tuple, &struct_time_type)) return VALUE_NONE;
    if (!is_none(items[ZONE])) {
        if (!is_str(items[ZONE])) return raise_error(t, &type_error_type, "bad argument type for built-in operation");
        if (!(date->tm_zone = str_utf8(t, items[ZONE], NULL))) return VALUE_ERROR;
    }
    return is_none(items[UTC_OFFSET]) ? VALUE_NONE : int_to_int64(t, items[UTC_OFFSET], &date->tm_gmtoff);
}

// Makes a date safe to print. A zero where counting starts at one is taken for one.
static Value check_date(Thread *t, struct tm *date) {
    if (date->tm_mon == -1) date->tm_mon = 0;
    if (date->tm_mday == 0) date->tm_mday = 1;
    if (date->tm_yday == -1) date->tm_yday = 0;
    const struct {
        const char *name;
        int value, most;
    } ranges[] = {
        {"month", date->tm_mon, 11},         {"day of month", date->tm_mday, 31}, {"hour", date->tm_hour, 23},
        {"minute", date->tm_min, 59},        {"seconds", date->tm_sec, 61},       {"day of week", date->tm_wday, 6},
        {"day of year", date->tm_yday, 365},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i].value < 0 || ranges[i].value > ranges[i].most) {
            return raise_error(t, &value_error_type, "%s out of range", ranges[i].name);
        }
    }
    return VALUE_NONE;
}

// `seconds` is None or VALUE_EMPTY for now.
static Value date_at(Thread *t, Value seconds, struct tm *split(const time_t *, struct tm *), struct tm *date) {
    struct timespec when;
    if (is_given(seconds)) {
        TRY(timespec_from_value(t, seconds, &when));
    } else {
        clock_gettime(CLOCK_REALTIME, &when);
    }
    return split(&when.tv_sec, date) ? VALUE_NONE : raise_errno(t);
}

static Value given_or_present_date(Thread *t, Value tuple, const char *function, struct tm *date) {
    if (is_empty(tuple)) return date_at(t, VALUE_NONE, localtime_r, date);
    TRY(date_from_value(t, tuple, function, date));
    return check_date(t, date);
}

static Value time_gmtime(Thread *t, Value module, const Arg *args) {
    struct tm date;
    TRY(date_at(t, args[0].value, gmtime_r, &date));
    return date_to_value(t, &date);
}

static Value time_localtime(Thread *t, Value module, const Arg *args) {
    struct tm date;
    TRY(date_at(t, args[0].value, localtime_r, &date));
    return date_to_value(t, &date);
}

static Value time_mktime(Thread *t, Value module, const Arg *args) {
    struct tm date;
    TRY(date_from_value(t, args[0].value, "mktime", &date));
    date.tm_wday = -1;  // Only success sets it, whereas a result of -1 is also a real time.
    time_t seconds = mktime(&date);
    if (date.tm_wday < 0) return raise_error(t, &overflow_error_type, "mktime argument out of range");
    return float_from(t, (double)seconds);
}

// Text

static Value describe_date(Thread *t, const struct tm *date) {
    static const char weekdays[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    return str_format(t, "%s %s %2d %02d:%02d:%02d %ld", weekdays[date->tm_wday], months[date->tm_mon], date->tm_mday,
                      date->tm_hour, date->tm_min, date->tm_sec, (long)date->tm_year + FIRST_YEAR);
}

static Value time_asctime(Thread *t, Value module, const Arg *args) {
    struct tm date;
    TRY(given_or_present_date(t, args[0].value, "asctime", &date));
    return describe_date(t, &date);
}

static Value time_ctime(Thread *t, Value module, const Arg *args) {
    struct tm date;
    TRY(date_at(t, args[0].value, localtime_r, &date));
    return describe_date(t, &date);
}

// Appends what the ASCII characters of `format` in [start, stop) give.
static Value format_piece(Thread *t, StrBuilder *text, Value format, size_t start, size_t stop, const struct tm *date) {
    enum { FIRST_ROOM = 256, MOST_ROOM_PER_CHARACTER = 256 };
    size_t length = stop - start;
    SCOPED_VECTOR VECTOR(wchar_t) space = {0};
    // An empty result and a lack of room look the same, so the search for room has an end.
    for (size_t room = FIRST_ROOM + length; room <= 2 * (FIRST_ROOM + MOST_ROOM_PER_CHARACTER * length); room *= 2) {
        if (!vector_reserve(&space, length + 1 + room)) return raise_memory_error(t);
        wchar_t *output = space.items + length + 1;
        for (size_t i = 0; i < length; i++) space.items[i] = (wchar_t)str_char_at(format, start + i);
        space.items[length] = L'\0';
        size_t count = wcsftime(output, room, space.items, date);
        str_builder_append_chars(text, sizeof(wchar_t), output, count);
        if (count > 0) break;
    }
    return VALUE_NONE;
}

static Value time_strftime(Thread *t, Value module, const Arg *args) {
    Value format = args[0].value;
    struct tm date;
    TRY(given_or_present_date(t, args[1].value, "strftime", &date));
    date.tm_isdst = MAX(MIN(date.tm_isdst, 1), -1);
    STR_BUILDER(text);
    // The C library sees only the runs of ASCII, so that surrogates and NULs come through as they are.
    for (size_t start = 0, length = str_length(format); start < length;) {
        size_t stop = start;
        while (stop < length && str_char_at(format, stop) - 1 < MAX_ASCII) stop++;
        if (stop > start) TRY(format_piece(t, &text, format, start, stop, &date));
        if (stop < length) str_builder_append_char(&text, str_char_at(format, stop));
        start = stop + 1;
    }
    return str_builder_finish(t, &text);
}

static Value time_strptime(Thread *t, Value module, const Arg *args) {
    OWNED Value parse = TRY(import_attribute(t, "_strptime", NAME(_strptime_time)));
    return call_vector(t, parse, args[0].rest->values, args[0].rest->count, VALUE_EMPTY);
}

// Time zones

// Compares January with July. Summer time is whichever is further ahead, so either hemisphere comes out right.
static Value describe_zone(Thread *t, Value module) {
    time_t january = time(NULL) / SECONDS_PER_YEAR * SECONDS_PER_YEAR, july = january + SECONDS_PER_YEAR / 2;
    struct tm first, second;
    if (!localtime_r(&january, &first) || !localtime_r(&july, &second)) return raise_errno(t);
    const struct tm *winter = first.tm_gmtoff > second.tm_gmtoff ? &second : &first;
    const struct tm *summer = winter == &first ? &second : &first;
    TRY(module_add(t, module, "timezone", small_int(-winter->tm_gmtoff)));
    TRY(module_add(t, module, "altzone", small_int(-summer->tm_gmtoff)));
    TRY(module_add(t, module, "daylight", small_int(winter->tm_gmtoff != summer->tm_gmtoff)));
    return module_add(
        t, module, "tzname",
        TUPLE_OWNED(t, file_system_decode_c(t, winter->tm_zone), file_system_decode_c(t, summer->tm_zone)));
}

static Value time_tzset(Thread *t, Value module, const Arg *args) {
    tzset();
    return describe_zone(t, module);
}

static const Method calendar_functions[] = {
    {"gmtime(seconds=?, /)", time_gmtime, "Return a time, by default now, as a date in UTC."},
    {"localtime(seconds=?, /)", time_localtime, "Return a time, by default now, as a local date."},
    {"mktime(tuple, /)", time_mktime, "Return a local date as seconds since 1970 began."},
    {"asctime(tuple=?, /)", time_asctime, "Return a date in the form 'Thu Jan  1 00:00:00 1970'."},
    {"ctime(seconds=?, /)", time_ctime, "Return a time as a local date in the form of asctime."},
    {"strftime(format: str, tuple=?, /)", time_strftime, "Return a date, by default now, as a format says: '%Y-%m-%d'.",
     WORDING_TAKES},
    {"strptime(*args)", time_strptime,
     "strptime(string, format): return the date that strftime would have written so."},
    {"tzset()", time_tzset, "Take the time zone anew from the environment variable TZ."},
    {0},
};

Value calendar_populate(Thread *t, Value module) {
    TRY(module_add_functions(t, module, calendar_functions));
    TRY(module_add_type(t, module, &struct_time_type));
    TRY(module_add(t, module, "_STRUCT_TM_ITEMS", small_int(FIELD_COUNT)));
    return describe_zone(t, module);
}
