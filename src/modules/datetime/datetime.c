// datetime. Two in the same zone are compared and subtracted by their clocks, and any others by way of UTC.
#include "modules/datetime/objects.h"
#include "object/builtin_function.h"
#include "object/collector.h"
#include "object/float.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

typedef struct {
    PackedDate date;
    PackedTime time;
} PackedDateTime;

static Value zone_of(Value datetime) { return AS(DateTime, datetime)->zone; }
static int64_t instant_of(Value datetime) { return civil_instant(datetime_civil(datetime)); }
static PackedDateTime packed_of(Value v) { return (PackedDateTime){AS(DateTime, v)->date, AS(DateTime, v)->time}; }
static Value offset_of(Thread *t, Value datetime, int64_t *offset) {
    return zone_offset(t, zone_of(datetime), datetime, offset);
}

// Construction

ALWAYS_INLINE Value datetime_from_packed(Thread *t, Type *type, PackedDateTime packed, int fold, Value zone) {
    DateTime *datetime = AS(DateTime, TRY(moment_allocate(t, type, &datetime_type, sizeof(DateTime))));
    *datetime = (DateTime){datetime->header,
                           -1,
                           is_given(zone),
                           packed.date,
                           packed.time,
                           fold,
                           is_given(zone) ? retain(zone) : VALUE_EMPTY};
    return value_of(datetime);
}

static void datetime_dispose(Object *self) {
    Value zone = ((DateTime *)self)->zone;
    if (!is_empty(zone) && as_object(zone)->count == 1) {
        object_destroy_generically(self);  // The zone may lead to a long chain.
        return;
    }
    release(zone);
    moment_dispose(self);
}

Value datetime_new(Thread *t, Type *type, Civil civil, Value zone) {
    TRY(check_date(t, civil));
    TRY(check_time(t, civil, zone));
    return datetime_from_packed(t, type, (PackedDateTime){pack_date(civil), pack_time(civil)}, civil.fold, zone);
}

Value datetime_of_class(Thread *t, Type *type, Civil civil, Value zone) {
    if (type == &datetime_type) return datetime_new(t, type, civil, zone);
    const Value arguments[] = {
        small_int(civil.year),        small_int(civil.month),
        small_int(civil.day),         small_int(civil.hour),
        small_int(civil.minute),      small_int(civil.second),
        small_int(civil.microsecond), is_empty(zone) ? VALUE_NONE : zone,
        small_int(civil.fold),
    };
    OWNED Value names = civil.fold ? TRY(TUPLE(t, NAME(fold))) : VALUE_EMPTY;
    return call_vector(t, value_of(type), arguments, COUNT_OF(arguments) - 1, names);
}

static Value datetime_with_fields(Thread *t, Type *type, Civil civil, Value zone, const Arg *args) {
    enum { ZONE = DATE_FIELD_COUNT + TIME_FIELD_COUNT, FOLD };
    TRY(civil_update(t, &civil, FIELD_YEAR, ZONE, args));
    TRY(civil_update(t, &civil, FIELD_FOLD, 1, &args[FOLD]));
    return datetime_new(t, type, civil, is_empty(args[ZONE].value) ? zone : args[ZONE].value);
}

static Value datetime_from_fields(Thread *t, Value type, const Arg *args) {
    return datetime_with_fields(t, as_type(type), (Civil){0}, VALUE_NONE, args);
}

static Value datetime_replace(Thread *t, Value self, const Arg *args) {
    return datetime_with_fields(t, type_of(self), datetime_civil(self), zone_of(self), args);
}

static Value datetime_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    static const Method constructor = {"datetime(year, month, day, " TIME_PARAMETERS ")", datetime_from_fields,
                                       .wording = WORDING_NAMELESS};
    static const Signature *signature;
    PackedDateTime state;
    Value zone;
    if (!TRY_TEST(state_read(t, values, count, "datetime", &state, sizeof state, &zone))) {
        return method_call(t, &constructor, &signature, type, values, count, names);
    }
    int fold = state.date.month / FOLD_BIT;
    state.date.month %= FOLD_BIT;
    return datetime_from_packed(t, as_type(type), state, fold, zone);
}

// With no zone, it is in local time if `is_local` and else in UTC.
static Value datetime_at(Thread *t, Value type, time_t seconds, int microsecond, Value zone, bool is_local) {
    Civil civil;
    TRY((is_local && is_none(zone) ? civil_in_local_zone : civil_in_utc)(t, seconds, &civil));
    civil.microsecond = microsecond;
    OWNED Value datetime = TRY(datetime_of_class(t, as_type(type), civil, zone));
    return is_none(zone) ? take(&datetime) : CALL_METHOD(t, zone, NAME(fromutc), datetime);
}

static Value datetime_at_present(Thread *t, Value type, Value zone, bool is_local) {
    TRY(check_zone(t, zone));
    int64_t now = instant_now();
    return datetime_at(t, type, now / SECOND - EPOCH / SECOND, (int)(now % SECOND), zone, is_local);
}

static Value datetime_at_timestamp(Thread *t, Value type, Value timestamp, Value zone, bool is_local) {
    TRY(check_zone(t, zone));
    time_t seconds;
    int microsecond;
    TRY(timestamp_read(t, timestamp, &seconds, &microsecond));
    return datetime_at(t, type, seconds, microsecond, zone, is_local);
}

static Value warn_of_naive_utc(Thread *t, const char *method, const char *arguments) {
    return warn(t, &deprecation_warning_type, 1,
                "datetime.datetime.utc%s() is deprecated and scheduled for removal in a future version. Use "
                "timezone-aware objects to represent datetimes in UTC: datetime.datetime.%s(%sdatetime.UTC).",
                method, method, arguments);
}

static Value datetime_now(Thread *t, Value type, const Arg *args) {
    return datetime_at_present(t, type, args[0].value, true);
}

static Value datetime_utcnow(Thread *t, Value type, const Arg *args) {
    TRY(warn_of_naive_utc(t, "now", ""));
    return datetime_at_present(t, type, VALUE_NONE, false);
}

static Value datetime_fromtimestamp(Thread *t, Value type, const Arg *args) {
    return datetime_at_timestamp(t, type, args[0].value, args[1].value, true);
}

static Value datetime_utcfromtimestamp(Thread *t, Value type, const Arg *args) {
    TRY(warn_of_naive_utc(t, "fromtimestamp", "timestamp, "));
    return datetime_at_timestamp(t, type, args[0].value, VALUE_NONE, false);
}

static Value datetime_strptime(Thread *t, Value type, const Arg *args) {
    OWNED Value parse = TRY(import_attribute(t, "_strptime", NAME(_strptime_datetime)));
    return CALL(t, parse, type, args[0].value, args[1].value);
}

static Value datetime_combine(Thread *t, Value type, const Arg *args) {
    Value date = args[0].value;
    Value time = args[1].value;
    if (!is_date(date)) {
        return raise_error(t, &type_error_type, "combine() argument 1 must be datetime.date, not %T", date);
    }
    if (!is_time(time)) {
        return raise_error(t, &type_error_type, "combine() argument 2 must be datetime.time, not %T", time);
    }
    Civil civil = unpack(AS(Date, date)->date, AS(Time, time)->time, AS(Time, time)->fold);
    return datetime_of_class(t, as_type(type), civil, is_empty(args[2].value) ? AS(Time, time)->zone : args[2].value);
}

// Operations

ALWAYS_INLINE Value civil_within_range(Thread *t, Microseconds instant, Civil *result) {
    if (instant < DAY || instant >= (MAX_ORDINAL + 1) * DAY) {
        return raise_error(t, &overflow_error_type, "date value out of range");
    }
    *result = civil_from_instant((int64_t)instant);
    return VALUE_NONE;
}

static Value datetime_of_instant(Thread *t, Type *type, Microseconds instant, Value zone) {
    Civil civil;
    TRY(civil_within_range(t, instant, &civil));
    if (type != &datetime_type) return datetime_of_class(t, type, civil, zone);
    return datetime_from_packed(t, type, (PackedDateTime){pack_date(civil), pack_time(civil)}, 0, zone);
}

Value datetime_shift(Thread *t, Value datetime, Microseconds length) {
    return datetime_of_instant(t, type_of(datetime), instant_of(datetime) + length, zone_of(datetime));
}

// Most sums stay within their month, and need no more than carries from field to field.
static Value add_delta(Thread *t, Value datetime, Value length) {
    enum { SECONDS_PER_DAY = DAY / SECOND };
    const Delta *delta = AS(Delta, length);
    Civil civil = datetime_civil(datetime);
    unsigned microseconds = civil.microsecond + delta->microseconds;
    unsigned seconds = (civil.hour * MINUTES_PER_HOUR + civil.minute) * SECONDS_PER_MINUTE + civil.second +
                       delta->seconds + microseconds / SECOND;
    civil.day += delta->days + (int)(seconds / SECONDS_PER_DAY);
    if (civil.day < 1 || civil.day > SHORTEST_MONTH || civil.year < MIN_YEAR || civil.year > MAX_YEAR ||
        !has_type(datetime, &datetime_type)) {
        return datetime_shift(t, datetime, delta_length(length));
    }
    unsigned minutes = seconds / SECONDS_PER_MINUTE;
    civil.microsecond = (int)(microseconds % SECOND);
    civil.second = (int)(seconds % SECONDS_PER_MINUTE);
    civil.minute = (int)(minutes % MINUTES_PER_HOUR);
    civil.hour = (int)(minutes / MINUTES_PER_HOUR % HOURS_PER_DAY);
    return datetime_from_packed(t, &datetime_type, (PackedDateTime){pack_date(civil), pack_time(civil)}, 0,
                                zone_of(datetime));
}

static Value datetime_add(Thread *t, Value left, Value right) {
    if (is_datetime(left)) return is_delta(right) ? add_delta(t, left, right) : VALUE_NOT_IMPLEMENTED;
    return is_delta(left) ? add_delta(t, right, left) : VALUE_NOT_IMPLEMENTED;
}

typedef struct {
    int64_t difference;
    int64_t left_offset, right_offset;
} Separation;

// VALUE_FALSE if only one of them has an offset.
static Value separate(Thread *t, Value left, Value right, Separation *result) {
    *result = (Separation){instant_of(left) - instant_of(right)};
    if (same(zone_of(left), zone_of(right))) return VALUE_TRUE;
    TRY(offset_of(t, left, &result->left_offset));
    TRY(offset_of(t, right, &result->right_offset));
    if ((result->left_offset == NO_OFFSET) != (result->right_offset == NO_OFFSET)) return VALUE_FALSE;
    result->difference -= result->left_offset - result->right_offset;
    return VALUE_TRUE;
}

static Value datetime_subtract(Thread *t, Value left, Value right) {
    if (!is_datetime(left)) return VALUE_NOT_IMPLEMENTED;
    if (is_delta(right)) return datetime_shift(t, left, -delta_length(right));
    if (!is_datetime(right)) return VALUE_NOT_IMPLEMENTED;
    Separation separation;
    if (TRY_TEST(separate(t, left, right, &separation))) return delta_from(t, separation.difference);
    return raise_error(t, &type_error_type, "can't subtract offset-naive and offset-aware datetimes");
}

static Value offset_with_fold(Thread *t, Value datetime, int fold, int64_t *offset) {
    bool is_constant = is_empty(zone_of(datetime)) || has_type(zone_of(datetime), &fixed_zone_type);
    if (is_constant || fold == AS(DateTime, datetime)->fold) return offset_of(t, datetime, offset);
    OWNED Value twin = TRY(datetime_from_packed(t, type_of(datetime), packed_of(datetime), fold, zone_of(datetime)));
    return offset_of(t, twin, offset);
}

static Value depends_on_fold(Thread *t, Value datetime, int64_t offset) {
    int64_t other_offset;
    TRY(offset_with_fold(t, datetime, !AS(DateTime, datetime)->fold, &other_offset));
    return bool_from(other_offset != offset);
}

static Value datetime_compare(Thread *t, Value self, Value other, CompareOp op) {
    bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
    Value unequal = bool_from(op == OP_NOT_EQUAL);
    if (!is_datetime(other)) {
        if (!is_date(other)) return VALUE_NOT_IMPLEMENTED;
        return is_equality ? unequal : raise_error(t, &type_error_type, "can't compare %T to %T", self, other);
    }
    if (same(zone_of(self), zone_of(other))) {
        int order = packed_order(&AS(DateTime, self)->date, &AS(DateTime, other)->date, sizeof(PackedDateTime));
        return bool_from(order_satisfies(order, op));
    }
    Separation apart;
    if (!TRY_TEST(separate(t, self, other, &apart))) {
        return is_equality ? unequal
                           : raise_error(t, &type_error_type, "can't compare offset-naive and offset-aware datetimes");
    }
    // A hash ignores the fold, so a time whose offset depends on it can equal none in another zone.
    if (is_equality && apart.difference == 0 &&
        (TRY_TEST(depends_on_fold(t, self, apart.left_offset)) ||
         TRY_TEST(depends_on_fold(t, other, apart.right_offset)))) {
        return unequal;
    }
    return bool_from(order_satisfies((apart.difference > 0) - (apart.difference < 0), op));
}

static Value datetime_hash(Thread *t, Value self, Hash *result) {
    DateTime *datetime = AS(DateTime, self);
    if (datetime->hash == -1) {
        int64_t offset;
        TRY(offset_with_fold(t, self, 0, &offset));
        if (offset == NO_OFFSET) {
            PackedDateTime packed = packed_of(self);
            datetime->hash = hash_of_bytes(&packed, sizeof packed);
        } else {
            TRY(hash_of_length(t, instant_of(self) - offset, &datetime->hash));
        }
    }
    *result = datetime->hash;
    return VALUE_NONE;
}

static Value datetime_repr(Thread *t, Value self) {
    Civil civil = datetime_civil(self);
    STR_BUILDER(out);
    TRY(str_builder_format(t, &out, "%T(%d, %d, %d, ", self, civil.year, civil.month, civil.day));
    append_clock_arguments(&out, civil);
    if (civil.fold) str_builder_append_c(&out, ", fold=1");
    if (!is_empty(zone_of(self))) TRY(str_builder_format(t, &out, ", tzinfo=%R", zone_of(self)));
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value datetime_str(Thread *t, Value self) {
    return CALL_METHOD(t, self, NAME(isoformat), str_from_char(t, ' '));
}

// Methods

static Value datetime_date(Thread *t, Value self, const Arg *args) { return date_new(t, &date_type, date_civil(self)); }
static Value datetime_time(Thread *t, Value self, const Arg *args) {
    return time_new(t, &time_type, datetime_civil(self), VALUE_NONE);
}
static Value datetime_timetz(Thread *t, Value self, const Arg *args) {
    return time_new(t, &time_type, datetime_civil(self), zone_of(self));
}
static Value datetime_ctime(Thread *t, Value self, const Arg *args) { return civil_ctime(t, datetime_civil(self)); }
static Value datetime_utcoffset(Thread *t, Value self, const Arg *args) {
    return zone_ask(t, zone_of(self), NAME(utcoffset), self);
}
static Value datetime_dst(Thread *t, Value self, const Arg *args) {
    return zone_ask(t, zone_of(self), NAME(dst), self);
}
static Value datetime_tzname(Thread *t, Value self, const Arg *args) { return zone_name(t, zone_of(self), self); }

static Value datetime_timetuple(Thread *t, Value self, const Arg *args) {
    OWNED Value summer = TRY(datetime_dst(t, self, NULL));
    return civil_to_tuple(t, datetime_civil(self), is_none(summer) ? -1 : delta_length(summer) != 0);
}

static Value datetime_utctimetuple(Thread *t, Value self, const Arg *args) {
    int64_t offset;
    TRY(offset_of(t, self, &offset));
    Civil civil = datetime_civil(self);
    if (offset != NO_OFFSET) TRY(civil_within_range(t, instant_of(self) - offset, &civil));
    return civil_to_tuple(t, civil, 0);
}

static Value datetime_timestamp(Thread *t, Value self, const Arg *args) {
    int64_t instant, offset;
    if (is_empty(zone_of(self))) {
        TRY(local_instant(t, datetime_civil(self), &instant));
        int64_t seconds = instant / SECOND - EPOCH / SECOND;
        return float_from(t, (double)seconds + (double)(instant % SECOND) / SECOND);
    }
    TRY(offset_of(t, self, &offset));
    if (offset == NO_OFFSET) {
        return raise_error(t, &type_error_type, "can't subtract offset-naive and offset-aware datetimes");
    }
    return int_true_divide(t, small_int(instant_of(self) - offset - EPOCH), small_int(SECOND));
}

// One with no offset is taken to be in local time.
static Value utc_instant_of(Thread *t, Value self, int64_t *instant) {
    int64_t offset;
    TRY(offset_of(t, self, &offset));
    if (offset != NO_OFFSET) {
        *instant = instant_of(self) - offset;
        return VALUE_NONE;
    }
    Civil civil = datetime_civil(self);
    if (civil.year == MIN_YEAR || civil.year == MAX_YEAR) {
        // CPython tries both folds, and so refuses a time that is within a day of either limit.
        Civil twin = civil;
        twin.fold = !civil.fold;
        TRY(local_instant(t, twin, instant));
    }
    return local_instant(t, civil, instant);
}

static Value datetime_astimezone(Thread *t, Value self, const Arg *args) {
    Value wanted = args[0].value;
    TRY(check_zone(t, wanted));
    if (same(zone_of(self), wanted)) return retain(self);
    int64_t instant;
    TRY(utc_instant_of(t, self, &instant));
    OWNED Value zone = is_none(wanted) ? TRY(local_zone_at(t, instant)) : retain(wanted);
    OWNED Value in_utc = TRY(datetime_of_instant(t, type_of(self), instant, zone));
    return CALL_METHOD(t, zone, NAME(fromutc), in_utc);
}

static Value datetime_isoformat(Thread *t, Value self, const Arg *args) {
    Value separator = args[0].value;
    if (!is_str(separator) || str_length(separator) != 1) {
        return raise_error(t, &type_error_type, "isoformat() argument 1 must be a unicode character, not %T",
                           separator);
    }
    STR_BUILDER(out);
    append_iso_date(&out, date_civil(self));
    str_builder_append_char(&out, str_char_at(separator, 0));
    TRY(append_iso_time(t, &out, datetime_civil(self), args[1].text, zone_of(self), self));
    return str_builder_finish(t, &out);
}

static Value datetime_reduce_ex(Thread *t, Value self, const Arg *args) {
    PackedDateTime state = packed_of(self);
    if (AS(DateTime, self)->fold && args[0].integer > LAST_PROTOCOL_WITHOUT_FOLD) state.date.month |= FOLD_BIT;
    return state_reduce(t, self, &state, sizeof state, zone_of(self));
}

static Value datetime_reduce(Thread *t, Value self, const Arg *args) {
    return datetime_reduce_ex(t, self, &(Arg){.integer = 0});
}

static const Method datetime_methods[] = {
    {"now($type, /, tz=None)", datetime_now, "The present, in the zone given or else in local time."},
    {"utcnow($type, /)", datetime_utcnow, "The present in UTC, with no zone. Deprecated: use now(UTC)."},
    {"fromtimestamp($type, /, timestamp, tz=None)", datetime_fromtimestamp,
     "A POSIX timestamp, in the zone given or else in local time."},
    {"utcfromtimestamp($type, timestamp, /)", datetime_utcfromtimestamp,
     "A POSIX timestamp in UTC, with no zone. Deprecated: use fromtimestamp(timestamp, UTC)."},
    {"strptime($type, date_string: str, format: str, /)", datetime_strptime,
     "The datetime that the text gives, read by the format's % codes."},
    {"combine($type, /, date, time, tzinfo=?)", datetime_combine, "That time on that date."},
    {"fromisoformat($type, date_string, /)", datetime_fromisoformat, "The datetime that ISO 8601 text gives."},
    {"date($self, /)", datetime_date, "The date alone."},
    {"time($self, /)", datetime_time, "The time of day, without the zone."},
    {"timetz($self, /)", datetime_timetz, "The time of day, with the zone."},
    {"ctime($self, /)", datetime_ctime, "Text such as 'Wed Dec  4 20:30:40 2002'."},
    {"timetuple($self, /)", datetime_timetuple, "The datetime as a time.struct_time."},
    {"timestamp($self, /)", datetime_timestamp, "The POSIX timestamp, as a float."},
    {"utctimetuple($self, /)", datetime_utctimetuple, "The datetime in UTC, as a time.struct_time."},
    {"isoformat($self, /, sep='T', timespec: utf8 = 'auto')", datetime_isoformat,
     "The date, `sep` and the time, as ISO 8601 has them. `timespec` names the smallest unit to show."},
    {"utcoffset($self, /)", datetime_utcoffset, "How far the zone is ahead of UTC, or None."},
    {"tzname($self, /)", datetime_tzname, "The name of the zone, or None."},
    {"dst($self, /)", datetime_dst, "How much of the offset is for summer time, or None."},
    {"replace($self, /, year=?, month=?, day=?, " TIME_PARAMETERS ")", datetime_replace,
     "A datetime that differs in the fields given."},
    {"astimezone($self, /, tz=None)", datetime_astimezone,
     "The same instant in another zone; in the local one by default."},
    {"__reduce_ex__($self, protocol: int, /)", datetime_reduce_ex, "How to make an equal datetime."},
    {"__reduce__($self, /)", datetime_reduce, "How to make an equal datetime."},
    {0},
};

CIVIL_GETTER(datetime, datetime_civil, hour)
CIVIL_GETTER(datetime, datetime_civil, minute)
CIVIL_GETTER(datetime, datetime_civil, second)
CIVIL_GETTER(datetime, datetime_civil, microsecond)
CIVIL_GETTER(datetime, datetime_civil, fold)
static Value datetime_get_zone(Thread *t, Value self) { return retain_or_none(zone_of(self)); }

static const Getter datetime_getters[] = {
    {"hour", datetime_get_hour},
    {"minute", datetime_get_minute},
    {"second", datetime_get_second},
    {"microsecond", datetime_get_microsecond},
    {"tzinfo", datetime_get_zone},
    {"fold", datetime_get_fold},
    {0},
};

static Value datetime_populate(Thread *t, Type *type, Value dict) {
    return add_limits(t, dict, datetime_of_instant(t, type, DAY, VALUE_NONE),
                      datetime_of_instant(t, type, (MAX_ORDINAL + 1) * DAY - 1, VALUE_NONE), 1);
}

static TypeTable datetime_table = {
    .fields = FIELDS(DateTime, zone, zone),
    .dispose = datetime_dispose,
    .create = datetime_create,
    .construct = datetime_create,
    .methods = datetime_methods,
    .getters = datetime_getters,
    .populate = datetime_populate,
    .repr = datetime_repr,
    .str = datetime_str,
    .hash = datetime_hash,
    .compare = datetime_compare,
    .binary = {[OP_ADD] = datetime_add, [OP_SUBTRACT] = datetime_subtract},
};

STATIC_TYPE(datetime_type, .name = "datetime.datetime", .base = &date_type, .basic_size = sizeof(DateTime),
            .flags = TYPE_SUBCLASSABLE, .table = &datetime_table,
            .doc = "datetime(year, month, day[, hour[, minute[, second[, microsecond[, tzinfo]]]]])\n\n"
                   "A date and a time of day, perhaps in a zone.");
