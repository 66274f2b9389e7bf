// The objects of _datetime, in the layouts that extensions read. Their packed bytes are also their pickled state,
// and compare as the values do.
#pragma once
#include "modules/datetime/calendar.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/str_builder.h"

typedef struct {
    Object header;
    Hash hash;                        // Here and below, -1 until it is known.
    int days, seconds, microseconds;  // Only the days can be negative.
} Delta;
PUBLIC_SIZE(Delta, 40);

typedef struct {
    uint8_t year[2], month, day;
} PackedDate;

typedef struct {
    uint8_t hour, minute, second, microsecond[3];
} PackedTime;

typedef struct {
    Object header;
    Hash hash;
    bool has_zone;
    PackedDate date;
} Date;
PUBLIC_SIZE(Date, 32);

typedef struct {
    Object header;
    Hash hash;
    bool has_zone;
    PackedTime time;
    uint8_t fold;
    Value zone;  // A tzinfo, or VALUE_EMPTY.
} Time;
PUBLIC_SIZE(Time, 40);

typedef struct {
    Object header;
    Hash hash;
    bool has_zone;
    PackedDate date;
    PackedTime time;
    uint8_t fold;
    Value zone;
} DateTime;
PUBLIC_SIZE(DateTime, 48);

typedef struct {
    Object header;
    Value offset;
    Value name;  // Or VALUE_EMPTY.
} FixedZone;

extern Type delta_type, date_type, time_type, datetime_type, zone_type, fixed_zone_type;
extern FixedZone utc_zone;
#define UTC value_of(&utc_zone)

// memcmp for packed fields, which sort as their bytes do, with no call.
ALWAYS_INLINE int packed_order(const void *left, const void *right, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t first = 0, second = 0;
        memcpy(&first, (const char *)left + done, MIN(size - done, sizeof first));
        memcpy(&second, (const char *)right + done, MIN(size - done, sizeof second));
        if (first != second) return __builtin_bswap64(first) < __builtin_bswap64(second) ? -1 : 1;
    }
    return 0;
}

ALWAYS_INLINE bool is_delta(Value v) { return is_instance_of(v, &delta_type); }
ALWAYS_INLINE bool is_date(Value v) { return is_instance_of(v, &date_type); }
ALWAYS_INLINE bool is_time(Value v) { return is_instance_of(v, &time_type); }
ALWAYS_INLINE bool is_datetime(Value v) { return is_instance_of(v, &datetime_type); }

// An instance of `type`, which is `exact` or a subclass, for the caller to fill.
ALWAYS_INLINE Value moment_allocate(Thread *t, Type *type, Type *exact, size_t size) {
    return LIKELY(type == exact) ? value_of(TRY_ALLOCATE(t, object_allocate(SPACE_PLAIN, exact, size)))
                                 : object_new(t, type, 0);
}
// The `dispose` of a type that owns nothing.
void moment_dispose(Object *self);

// Packing

ALWAYS_INLINE PackedDate pack_date(Civil civil) {
    return (PackedDate){{civil.year >> 8, civil.year}, civil.month, civil.day};
}

ALWAYS_INLINE PackedTime pack_time(Civil civil) {
    int microsecond = civil.microsecond;
    return (PackedTime){civil.hour, civil.minute, civil.second, {microsecond >> 16, microsecond >> 8, microsecond}};
}

ALWAYS_INLINE Civil unpack(PackedDate date, PackedTime time, int fold) {
    int microsecond = time.microsecond[0] << 16 | time.microsecond[1] << 8 | time.microsecond[2];
    return (Civil){
        date.year[0] << 8 | date.year[1], date.month, date.day, time.hour, time.minute, time.second, microsecond, fold};
}

// Midnight on the day of a date or a datetime.
ALWAYS_INLINE Civil date_civil(Value v) { return unpack(AS(Date, v)->date, (PackedTime){0}, 0); }

ALWAYS_INLINE Civil datetime_civil(Value v) {
    return unpack(AS(DateTime, v)->date, AS(DateTime, v)->time, AS(DateTime, v)->fold);
}

// On 1 January 1900, as strftime wants it.
ALWAYS_INLINE Civil time_civil(Value v) {
    return unpack(pack_date((Civil){1900, 1, 1}), AS(Time, v)->time, AS(Time, v)->fold);
}

// Deltas (delta.c)

typedef __int128 Microseconds;

ALWAYS_INLINE Microseconds delta_length(Value v) {
    const Delta *delta = AS(Delta, v);
    return (Microseconds)delta->days * DAY + delta->seconds * SECOND + delta->microseconds;
}

Value delta_from(Thread *t, Microseconds length);
Value hash_of_length(Thread *t, Microseconds length, Hash *result);

// Dates, times and datetimes. A zone is None, VALUE_EMPTY or a tzinfo; all the arguments are checked.

Value check_date(Thread *t, Civil civil);
Value check_time(Thread *t, Civil civil, Value zone);
Value check_zone(Thread *t, Value zone);
// These two call `type` if it is a subclass. The first also makes datetimes.
Value date_of_class(Thread *t, Type *type, Civil civil);
Value datetime_of_class(Thread *t, Type *type, Civil civil, Value zone);
// These never do.
Value date_new(Thread *t, Type *type, Civil civil);
Value time_new(Thread *t, Type *type, Civil civil, Value zone);
Value datetime_new(Thread *t, Type *type, Civil civil, Value zone);

// The datetime `length` later, by its own clock.
Value datetime_shift(Thread *t, Value datetime, Microseconds length);
// A time.struct_time.
Value civil_to_tuple(Thread *t, Civil civil, int is_summer);

// What constructors and pickles share (state.c)

// Stores each argument that is given in the corresponding one of `count` fields of `civil`, from `first` on.
typedef enum { FIELD_YEAR, FIELD_HOUR = 3, FIELD_FOLD = 7, DATE_FIELD_COUNT = 3, TIME_FIELD_COUNT = 4 } Field;
Value civil_update(Thread *t, Civil *civil, Field first, size_t count, const Arg *args);

#define TIME_PARAMETERS "hour=?, minute=?, second=?, microsecond=?, tzinfo=?, *, fold=?"

enum { FOLD_BIT = 0x80, LAST_PROTOCOL_WITHOUT_FOLD = 3 };
// Whether the arguments are a pickled state of `size` bytes, and perhaps a zone. If so, the state is copied.
// A state is told by its month, or if it has no date by its hour. `kind` is for errors.
Value state_read(Thread *t, const Value *values, size_t count, const char *kind, void *state, size_t size, Value *zone);
// What __reduce__ gives.
Value state_reduce(Thread *t, Value self, const void *state, size_t size, Value zone);
// Adds min, max and resolution to a type's dict, consuming the first two.
Value add_limits(Thread *t, Value dict, Value least, Value greatest, int64_t resolution);

// Zones (zone.c). `moment` is the datetime to ask about, or None.

// What the zone's utcoffset or dst gives, checked: a timedelta, or None, as it is if there is no zone.
Value zone_ask(Thread *t, Value zone, Value method, Value moment);
#define NO_OFFSET INT64_MIN
Value zone_offset(Thread *t, Value zone, Value moment, int64_t *offset);
// A str or None.
Value zone_name(Thread *t, Value zone, Value moment);
// `name` may be VALUE_EMPTY.
Value fixed_zone_new(Thread *t, Value offset, Value name);

// The system's clock and zone (local.c)

int64_t instant_now(void);
// A timestamp as whole seconds and the nearest microsecond.
Value timestamp_read(Thread *t, Value timestamp, time_t *seconds, int *microsecond);
Value civil_in_utc(Thread *t, time_t seconds, Civil *result);
// With a fold of zero.
Value civil_on_local_clock(Thread *t, time_t seconds, Civil *result);
// With its fold. That takes a look at the day before, so the first day of all is refused.
Value civil_in_local_zone(Thread *t, time_t seconds, Civil *result);
// The instant, in UTC, at which the local clock reads `civil`.
Value local_instant(Thread *t, Civil civil, int64_t *result);
// The timezone in force at an instant in UTC.
Value local_zone_at(Thread *t, int64_t instant);

// Text (format.c and parse.c)

void append_iso_date(StrBuilder *out, Civil civil);
// With the zone's offset, if it has one. `timespec` is isoformat's.
Value append_iso_time(Thread *t, StrBuilder *out, Civil civil, const char *timespec, Value zone, Value moment);
// With its sign; the seconds and microseconds are left out if they are zero.
void append_offset(StrBuilder *out, int64_t offset, const char *separator);
// The hour, the minute, and what else is not zero, as a repr has them.
void append_clock_arguments(StrBuilder *out, Civil civil);
Value civil_ctime(Thread *t, Civil civil);
// The methods and the `str` of all three types.
Value moment_strftime(Thread *t, Value self, const Arg *args);
Value moment_format(Thread *t, Value self, const Arg *args);
Value date_fromisoformat(Thread *t, Value type, const Arg *args);
Value time_fromisoformat(Thread *t, Value type, const Arg *args);
Value datetime_fromisoformat(Thread *t, Value type, const Arg *args);

#define FORMAT_METHODS                                                                                  \
    {"strftime($self, /, format: str)", moment_strftime, "The text that the format's % codes make."}, { \
        "__format__($self, format: str, /)", moment_format, "strftime, or str for an empty format."     \
    }

// Defines the function of a Getter for one field of the Civil that `reader` gives.
#define CIVIL_GETTER(prefix, reader, field) \
    static Value prefix##_get_##field(Thread *t, Value self) { return small_int(reader(self).field); }
