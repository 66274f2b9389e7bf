// Reading ISO 8601. The ranges of the fields are left for the constructors to check.
#include "modules/datetime/objects.h"
#include "object/operations.h"

// A stretch of a str.
typedef struct {
    Value text;
    const void *data;
    int width;
    ssize_t at, end;
} Reader;

ALWAYS_INLINE uint32_t peek(const Reader *reader, ssize_t ahead) {
    return reader->at + ahead < reader->end ? chars_get(reader->width, reader->data, reader->at + ahead) : '\0';
}

ALWAYS_INLINE bool is_digit(uint32_t character) { return character >= '0' && character <= '9'; }
ALWAYS_INLINE bool is_done(const Reader *reader) { return reader->at == reader->end; }

ALWAYS_INLINE bool skip(Reader *reader, char character) {
    if (peek(reader, 0) != (uint32_t)character) return false;
    reader->at++;
    return true;
}

ALWAYS_INLINE bool read_digits(Reader *reader, int count, int *result) {
    int number = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        uint32_t character = peek(reader, i);
        if (!is_digit(character)) return false;
        number = number * 10 + (int)(character - '0');
    }
    reader->at += count;
    *result = number;
    return true;
}

// Dates

// Any character may part a date from a time, even a digit; so whether a week is followed by its day must be
// guessed from how many digits there are, since those of a time come in pairs.
ALWAYS_INLINE bool has_weekday(const Reader *reader, bool has_dashes) {
    if (has_dashes) return peek(reader, 0) == '-' && !is_digit(peek(reader, 2));
    ssize_t count = 0;
    while (is_digit(peek(reader, count))) count++;
    return count == 1 || (count > 0 && count % 2 == 0);
}

ALWAYS_INLINE bool read_week_date(Reader *reader, bool has_dashes, Civil *civil) {
    WeekDate date = {civil->year, .weekday = 1};
    if (!read_digits(reader, 2, &date.week)) return false;
    if (has_weekday(reader, has_dashes)) {
        reader->at += has_dashes;
        if (!read_digits(reader, 1, &date.weekday)) return false;
    }
    if (date.year < MIN_YEAR || date.week < 1 || date.week > weeks_in_year(date.year)) return false;
    if (date.weekday < 1 || date.weekday > DAYS_PER_WEEK) return false;
    *civil = civil_from_ordinal(week_date_ordinal(date));
    return true;
}

ALWAYS_INLINE bool read_date(Reader *reader, Civil *civil) {
    if (!read_digits(reader, 4, &civil->year)) return false;
    bool has_dashes = skip(reader, '-');
    if (skip(reader, 'W')) return read_week_date(reader, has_dashes, civil);
    return read_digits(reader, 2, &civil->month) && (!has_dashes || skip(reader, '-')) &&
           read_digits(reader, 2, &civil->day);
}

// Times

ALWAYS_INLINE bool read_fraction(Reader *reader, int *microsecond) {
    if (!is_digit(peek(reader, 0))) return false;
    for (int64_t unit = SECOND / 10; is_digit(peek(reader, 0)); unit /= 10, reader->at++) {
        *microsecond += (int)(unit * (peek(reader, 0) - '0'));
    }
    return true;
}

// `is_lenient` lets one stray character follow, as the space in "12:30 +01:00" does.
ALWAYS_INLINE bool read_clock(Reader reader, bool is_lenient, Civil *civil) {
    int *fields[] = {&civil->hour, &civil->minute, &civil->second};
    bool has_colons = peek(&reader, 2) == ':';
#pragma GCC unroll 3
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!read_digits(&reader, 2, fields[i])) return false;
        if (reader.end - reader.at <= 1) return is_done(&reader) || is_lenient;
        if (skip(&reader, '.') || skip(&reader, ',')) break;
        if (has_colons && !skip(&reader, ':')) return false;
    }
    enum { FULL_FRACTION = 6 };
    ssize_t start = reader.at;
    if (!read_fraction(&reader, &civil->microsecond)) return false;
    return is_done(&reader) || (is_lenient && reader.at - start >= FULL_FRACTION);
}

static bool starts_offset(uint32_t character) { return character == 'Z' || character == '+' || character == '-'; }

// Gives the zone or None; or VALUE_EMPTY if the text is not a time.
ALWAYS_INLINE Value read_time(Thread *t, Reader reader, Civil *civil) {
    Reader rest = reader;
    while (!is_done(&rest) && !starts_offset(peek(&rest, 0))) rest.at++;
    reader.end = rest.at;
    if (!read_clock(reader, !is_done(&rest), civil)) return VALUE_EMPTY;
    if (is_done(&rest)) return VALUE_NONE;
    if (skip(&rest, 'Z')) return is_done(&rest) ? UTC : VALUE_EMPTY;
    int sign = peek(&rest, 0) == '-' ? -1 : 1;
    rest.at++;
    Civil offset = {0};
    if (!read_clock(rest, false, &offset)) return VALUE_EMPTY;
    if (civil_time_of_day(offset) < SECOND) return UTC;
    OWNED Value delta = TRY(delta_from(t, (Microseconds)sign * civil_time_of_day(offset)));
    return fixed_zone_new(t, delta, VALUE_EMPTY);
}

// The methods

ALWAYS_INLINE Value reader_open(Thread *t, Reader *reader, Value text) {
    if (!is_str(text)) return raise_error(t, &type_error_type, "fromisoformat: argument must be str");
    *reader = (Reader){text, str_data(text), str_width(text), 0, str_length(text)};
    return VALUE_NONE;
}

ALWAYS_INLINE Value raise_invalid(Thread *t, const Reader *reader) {
    return raise_error(t, &value_error_type, "Invalid isoformat string: %R", reader->text);
}

Value date_fromisoformat(Thread *t, Value type, const Arg *args) {
    Reader reader = {0};
    TRY(reader_open(t, &reader, args[0].value));
    // Programs take a date as the first ten characters of a timestamp, which is two too many if that has no dashes.
    enum { YEAR_LENGTH = 4, COMPACT_LENGTH = 8, DASHED_LENGTH = 10 };
    if (reader.end == DASHED_LENGTH && peek(&reader, YEAR_LENGTH) != '-' && str_is_ascii(reader.text)) {
        reader.end = COMPACT_LENGTH;
    }
    Civil civil = {0};
    return read_date(&reader, &civil) && is_done(&reader) ? date_of_class(t, as_type(type), civil)
                                                          : raise_invalid(t, &reader);
}

Value time_fromisoformat(Thread *t, Value type, const Arg *args) {
    Reader reader = {0};
    TRY(reader_open(t, &reader, args[0].value));
    skip(&reader, 'T');
    Civil civil = {0};
    OWNED Value zone = TRY(read_time(t, reader, &civil));
    if (is_empty(zone)) return raise_invalid(t, &reader);
    if (as_type(type) == &time_type) return time_new(t, &time_type, civil, zone);
    return CALL(t, type, small_int(civil.hour), small_int(civil.minute), small_int(civil.second),
                small_int(civil.microsecond), zone);
}

ALWAYS_INLINE Value read_datetime(int width, Thread *t, Value type, Reader reader) {
    reader.width = width;  // As a constant, which spares each character a test.
    Civil civil = {0};
    if (!read_date(&reader, &civil)) return raise_invalid(t, &reader);
    if (is_done(&reader)) return datetime_of_class(t, as_type(type), civil, VALUE_NONE);
    reader.at++;
    OWNED Value zone = TRY(read_time(t, reader, &civil));
    return is_empty(zone) ? raise_invalid(t, &reader) : datetime_of_class(t, as_type(type), civil, zone);
}

Value datetime_fromisoformat(Thread *t, Value type, const Arg *args) {
    Reader reader = {0};
    TRY(reader_open(t, &reader, args[0].value));
    return reader.width == 1 ? read_datetime(1, t, type, reader) : read_datetime(reader.width, t, type, reader);
}
