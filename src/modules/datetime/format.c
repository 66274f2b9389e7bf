// Writing dates and times.
#include "modules/datetime/objects.h"
#include "object/name.h"
#include "object/number_text.h"
#include "object/operations.h"
#include "object/upcalls.h"

enum { YEAR_DIGITS = 4, MICROSECOND_DIGITS = 6, MILLISECOND_DIGITS = 3 };

ALWAYS_INLINE void append_padded(StrBuilder *out, const char *prefix, int number, int width) {
    if (width == 2 && number < DECIMAL_BASE * DECIMAL_BASE && out->width == 1 && (!prefix[0] || !prefix[1])) {
        if (!str_builder_reserve(out, 1 + width, 0)) return;
        char *end = (char *)out->data + out->length;
        out->length += (*prefix != '\0') + width;
        if (*prefix) *end++ = *prefix;
        end[0] = (char)('0' + number / DECIMAL_BASE);
        end[1] = (char)('0' + number % DECIMAL_BASE);
        return;
    }
    for (; *prefix; prefix++) str_builder_append_char(out, *prefix);
    char digits[UINT64_DECIMAL_DIGITS];
    char *end = digits + sizeof digits;
    char *start = write_decimal_backward(end, number);
    while (end - start < width) *--start = '0';
    while (start < end) str_builder_append_char(out, *start++);
}

void append_iso_date(StrBuilder *out, Civil civil) {
    append_padded(out, "", civil.year, YEAR_DIGITS);
    append_padded(out, "-", civil.month, 2);
    append_padded(out, "-", civil.day, 2);
}

typedef enum { TO_HOURS, TO_MINUTES, TO_SECONDS, TO_MILLISECONDS, TO_MICROSECONDS, PRECISION_COUNT } Precision;

static void append_clock(StrBuilder *out, Civil civil, Precision precision, const char *separator) {
    append_padded(out, "", civil.hour, 2);
    if (precision >= TO_MINUTES) append_padded(out, separator, civil.minute, 2);
    if (precision >= TO_SECONDS) append_padded(out, separator, civil.second, 2);
    if (precision == TO_MILLISECONDS) append_padded(out, ".", civil.microsecond / 1000, MILLISECOND_DIGITS);
    if (precision == TO_MICROSECONDS) append_padded(out, ".", civil.microsecond, MICROSECOND_DIGITS);
}

void append_offset(StrBuilder *out, int64_t offset, const char *separator) {
    str_builder_append_char(out, offset < 0 ? '-' : '+');
    Civil civil = civil_from_instant(offset < 0 ? -offset : offset);
    append_clock(out, civil, civil.microsecond ? TO_MICROSECONDS : civil.second ? TO_SECONDS : TO_MINUTES, separator);
}

static Value append_zone_offset(Thread *t, StrBuilder *out, Value zone, Value moment, const char *separator) {
    int64_t offset;
    TRY(zone_offset(t, zone, moment, &offset));
    if (offset != NO_OFFSET) append_offset(out, offset, separator);
    return VALUE_NONE;
}

Value append_iso_time(Thread *t, StrBuilder *out, Civil civil, const char *timespec, Value zone, Value moment) {
    static const char *const names[PRECISION_COUNT] = {"hours", "minutes", "seconds", "milliseconds", "microseconds"};
    Precision precision = civil.microsecond ? TO_MICROSECONDS : TO_SECONDS;
    if (strcmp(timespec, "auto") != 0) {
        for (precision = TO_HOURS; precision < PRECISION_COUNT && strcmp(timespec, names[precision]) != 0;) precision++;
        if (precision == PRECISION_COUNT) return raise_error(t, &value_error_type, "Unknown timespec value");
    }
    append_clock(out, civil, precision, ":");
    return append_zone_offset(t, out, zone, moment, ":");
}

void append_clock_arguments(StrBuilder *out, Civil civil) {
    append_padded(out, "", civil.hour, 1);
    append_padded(out, ", ", civil.minute, 1);
    if (civil.second || civil.microsecond) append_padded(out, ", ", civil.second, 1);
    if (civil.microsecond) append_padded(out, ", ", civil.microsecond, 1);
}

Value civil_ctime(Thread *t, Civil civil) {
    static const char *const days[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    return str_format(t, "%s %s %2d %02d:%02d:%02d %04d", days[weekday_of(civil_ordinal(civil))],
                      months[civil.month - 1], civil.day, civil.hour, civil.minute, civil.second, civil.year);
}

// strftime. The codes that only datetime knows are filled in here and the rest left to time.strftime; but the plain
// numbers are filled in too, which for most formats leaves it nothing to do.

typedef struct {
    Civil civil;
    Value zone, moment;
    bool has_own_fields;  // A subclass may override timetuple, so its numbers are not ours to write.
} Stamp;

static Stamp stamp_of(Value self) {
    bool is_exact = !(type_of(self)->flags & TYPE_HEAP);
    if (is_time(self)) return (Stamp){time_civil(self), AS(Time, self)->zone, VALUE_NONE, true};
    if (is_datetime(self)) return (Stamp){datetime_civil(self), AS(DateTime, self)->zone, self, is_exact};
    return (Stamp){date_civil(self), VALUE_EMPTY, self, is_exact};
}

static bool append_number_code(StrBuilder *out, Civil civil, uint32_t code) {
    switch (code) {
        case 'Y': append_padded(out, "", civil.year, 1); return true;
        case 'm': append_padded(out, "", civil.month, 2); return true;
        case 'd': append_padded(out, "", civil.day, 2); return true;
        case 'H': append_padded(out, "", civil.hour, 2); return true;
        case 'M': append_padded(out, "", civil.minute, 2); return true;
        case 'S': append_padded(out, "", civil.second, 2); return true;
        default: return false;
    }
}

// Gives whether it has written a %, which must be doubled.
static Value append_zone_name(Thread *t, StrBuilder *out, const Stamp *stamp) {
    OWNED Value name = TRY(zone_name(t, stamp->zone, stamp->moment));
    if (is_none(name)) return VALUE_FALSE;
    OWNED Value doubled = TRY(str_from_c(t, "%%"));
    OWNED Value escaped = TRY(CALL_METHOD(t, name, NAME(replace), str_from_char(t, '%'), doubled));
    if (!is_str(escaped)) return raise_error(t, &type_error_type, "tzname.replace() did not return a string");
    str_builder_append(out, escaped);
    return bool_from(str_find_char(escaped, '%', 0, str_length(escaped)) >= 0);
}

// Gives whether anything is left for time.strftime.
static Value fill_codes(Thread *t, StrBuilder *out, const Stamp *stamp, Value format) {
    bool is_unfinished = !stamp->has_own_fields;
    ssize_t length = str_length(format);
    for (ssize_t i = 0; i < length; i++) {
        uint32_t character = str_char_at(format, i);
        if (character != '%' || i + 1 == length) {
            str_builder_append_char(out, character);
            continue;
        }
        uint32_t code = str_char_at(format, ++i);
        bool has_colon = code == ':' && i + 1 < length && str_char_at(format, i + 1) == 'z';
        i += has_colon;
        if (code == 'z' || has_colon) {
            TRY(append_zone_offset(t, out, stamp->zone, stamp->moment, has_colon ? ":" : ""));
        } else if (code == 'Z') {
            is_unfinished |= TRY_TEST(append_zone_name(t, out, stamp));
        } else if (code == 'f') {
            append_padded(out, "", stamp->civil.microsecond, MICROSECOND_DIGITS);
        } else if (is_unfinished || !append_number_code(out, stamp->civil, code)) {
            str_builder_append_char(out, '%');
            str_builder_append_char(out, code);
            is_unfinished = true;
        }
    }
    return bool_from(is_unfinished);
}

Value moment_strftime(Thread *t, Value self, const Arg *args) {
    Stamp stamp = stamp_of(self);
    STR_BUILDER(out);
    bool is_unfinished = TRY_TEST(fill_codes(t, &out, &stamp, args[0].value));
    OWNED Value text = TRY(str_builder_finish(t, &out));
    if (!is_unfinished) return take(&text);
    OWNED Value fields =
        TRY(is_time(self) ? civil_to_tuple(t, stamp.civil, -1) : CALL_METHOD(t, self, NAME(timetuple)));
    OWNED Value strftime = TRY(import_attribute(t, "time", NAME(strftime)));
    return CALL(t, strftime, text, fields);
}

Value moment_format(Thread *t, Value self, const Arg *args) {
    return str_length(args[0].value) == 0 ? str_of(t, self) : CALL_METHOD(t, self, NAME(strftime), args[0].value);
}
