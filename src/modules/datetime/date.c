// date, which datetime derives from.
#include "modules/datetime/objects.h"
#include "modules/time.h"
#include "object/builtin_function.h"
#include "object/hash.h"
#include "object/int.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static int date_ordinal(Value v) { return civil_ordinal(date_civil(v)); }

// Construction

static Value date_from_packed(Thread *t, Type *type, PackedDate packed) {
    Date *date = AS(Date, TRY(moment_allocate(t, type, &date_type, sizeof(Date))));
    *date = (Date){date->header, -1, false, packed};
    return value_of(date);
}

Value date_new(Thread *t, Type *type, Civil civil) {
    TRY(check_date(t, civil));
    return date_from_packed(t, type, pack_date(civil));
}

Value date_of_class(Thread *t, Type *type, Civil civil) {
    if (type == &date_type) return date_new(t, type, civil);
    return CALL(t, value_of(type), small_int(civil.year), small_int(civil.month), small_int(civil.day));
}

static Value date_with_fields(Thread *t, Type *type, Civil civil, const Arg *args) {
    TRY(civil_update(t, &civil, FIELD_YEAR, DATE_FIELD_COUNT, args));
    return date_new(t, type, civil);
}

static Value date_from_fields(Thread *t, Value type, const Arg *args) {
    return date_with_fields(t, as_type(type), (Civil){0}, args);
}
static Value date_replace(Thread *t, Value self, const Arg *args) {
    return date_with_fields(t, type_of(self), date_civil(self), args);
}

static Value date_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    static const Method constructor = {"date(year, month, day)", date_from_fields, .wording = WORDING_NAMELESS};
    static const Signature *signature;
    PackedDate state;
    if (TRY_TEST(state_read(t, values, count, "date", &state, sizeof state, NULL))) {
        return date_from_packed(t, as_type(type), state);
    }
    return method_call(t, &constructor, &signature, type, values, count, names);
}

// Through time.time and the class's own method, either of which a program may have replaced.
static Value date_today(Thread *t, Value type, const Arg *args) {
    OWNED Value clock = TRY(import_attribute(t, "time", NAME(time)));
    OWNED Value now = TRY(call_vector(t, clock, NULL, 0, VALUE_EMPTY));
    return CALL_METHOD(t, type, NAME(fromtimestamp), now);
}

static Value date_fromtimestamp(Thread *t, Value type, const Arg *args) {
    struct timespec time;
    TRY(timespec_from_value(t, args[0].value, &time));
    Civil civil;
    TRY(civil_on_local_clock(t, time.tv_sec, &civil));
    return date_of_class(t, as_type(type), civil);
}

static Value date_fromordinal(Thread *t, Value type, const Arg *args) {
    if (args[0].integer < 1) return raise_error(t, &value_error_type, "ordinal must be >= 1");
    return date_of_class(t, as_type(type), civil_from_ordinal(args[0].integer));
}

static Value date_fromisocalendar(Thread *t, Value type, const Arg *args) {
    WeekDate date;
    if (is_error(int_to_int(t, args[0].value, &date.year)) || is_error(int_to_int(t, args[1].value, &date.week)) ||
        is_error(int_to_int(t, args[2].value, &date.weekday))) {
        return error_catch(t, &overflow_error_type)
                   ? raise_error(t, &value_error_type, "ISO calendar component out of range")
                   : VALUE_ERROR;
    }
    if (date.year < MIN_YEAR || date.year > MAX_YEAR) {
        return raise_error(t, &value_error_type, "Year is out of range: %d", date.year);
    }
    if (date.week < 1 || date.week > weeks_in_year(date.year)) {
        return raise_error(t, &value_error_type, "Invalid week: %d", date.week);
    }
    if (date.weekday < 1 || date.weekday > DAYS_PER_WEEK) {
        return raise_error(t, &value_error_type, "Invalid day: %d (range is [1, 7])", date.weekday);
    }
    return date_of_class(t, as_type(type), civil_from_ordinal(week_date_ordinal(date)));
}

// Operations. They leave a datetime to its own.

static bool is_plain_date(Value v) { return has_type(v, &date_type) || (is_date(v) && !is_datetime(v)); }

static Value date_shift(Thread *t, Value date, int days) {
    int ordinal = date_ordinal(date) + days;
    if (ordinal < 1 || ordinal > MAX_ORDINAL) return raise_error(t, &overflow_error_type, "date value out of range");
    return date_of_class(t, type_of(date), civil_from_ordinal(ordinal));
}

static Value date_add(Thread *t, Value left, Value right) {
    if (is_plain_date(left) && is_delta(right)) return date_shift(t, left, AS(Delta, right)->days);
    return is_delta(left) && is_plain_date(right) ? date_shift(t, right, AS(Delta, left)->days) : VALUE_NOT_IMPLEMENTED;
}

static Value date_subtract(Thread *t, Value left, Value right) {
    if (!is_plain_date(left)) return VALUE_NOT_IMPLEMENTED;
    if (is_delta(right)) return date_shift(t, left, -AS(Delta, right)->days);
    return is_plain_date(right) ? delta_from(t, (date_ordinal(left) - date_ordinal(right)) * DAY)
                                : VALUE_NOT_IMPLEMENTED;
}

static Value date_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_date(other)) return VALUE_NOT_IMPLEMENTED;
    return bool_from(
        order_satisfies(packed_order(&AS(Date, self)->date, &AS(Date, other)->date, sizeof(PackedDate)), op));
}

static Value date_hash(Thread *t, Value self, Hash *result) {
    Date *date = AS(Date, self);
    if (date->hash == -1) date->hash = hash_of_bytes(&date->date, sizeof date->date);
    *result = date->hash;
    return VALUE_NONE;
}

static Value date_repr(Thread *t, Value self) {
    Civil civil = date_civil(self);
    return str_format(t, "%T(%d, %d, %d)", self, civil.year, civil.month, civil.day);
}

static Value date_str(Thread *t, Value self) { return CALL_METHOD(t, self, NAME(isoformat)); }

// What isocalendar gives: a tuple with names, which pickles as a plain one.

extern Type week_date_type;

static Value week_date_new(Thread *t, Value type, const Arg *args) {
    return tuple_new_of_type(
        t, as_type(type), VALUES(small_int(args[0].integer), small_int(args[1].integer), small_int(args[2].integer)));
}

static Value week_date_item(Thread *t, Value self, ssize_t index) {
    return index < tuple_length(self) ? retain(tuple_items(self)[index])
                                      : raise_error(t, &index_error_type, "tuple index out of range");
}

static Value week_date_get_year(Thread *t, Value self) { return week_date_item(t, self, 0); }
static Value week_date_get_week(Thread *t, Value self) { return week_date_item(t, self, 1); }
static Value week_date_get_weekday(Thread *t, Value self) { return week_date_item(t, self, 2); }

static Value week_date_repr(Thread *t, Value self) {
    OWNED Value weekday = TRY(week_date_get_weekday(t, self));
    return str_format(t, "%T(year=%R, week=%R, weekday=%R)", self, tuple_items(self)[0], tuple_items(self)[1], weekday);
}

static Value week_date_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, value_of(&tuple_type),
                       TUPLE_OWNED(t, tuple_from_values(t, tuple_items(self), tuple_length(self))));
}

static const Method week_date_methods[] = {{"__reduce__($self, /)", week_date_reduce, "How to make an equal tuple."},
                                           {0}};
static const Getter week_date_getters[] = {
    {"year", week_date_get_year},
    {"week", week_date_get_week},
    {"weekday", week_date_get_weekday},
    {0},
};

static TypeTable week_date_table = {
    .constructor = {"IsoCalendarDate(year: int, week: int, weekday: int)", week_date_new},
    .methods = week_date_methods,
    .getters = week_date_getters,
    .repr = week_date_repr,
};

STATIC_TYPE(week_date_type, .name = "datetime.IsoCalendarDate", .base = &tuple_type, .basic_size = sizeof(Tuple),
            .item_size = sizeof(Value), .flags = TYPE_COLLECTED | TYPE_TUPLE_SUBCLASS | TYPE_SEQUENCE,
            .table = &week_date_table,
            .doc = "A day as ISO 8601 counts it: the year, the week and the day of the week.");

// Methods

Value civil_to_tuple(Thread *t, Civil civil, int is_summer) {
    int ordinal = civil_ordinal(civil);
    OWNED Value type = TRY(import_attribute(t, "time", NAME(struct_time)));
    OWNED Value fields =
        TRY(TUPLE(t, small_int(civil.year), small_int(civil.month), small_int(civil.day), small_int(civil.hour),
                  small_int(civil.minute), small_int(civil.second), small_int(weekday_of(ordinal)),
                  small_int(ordinal - ordinal_of(civil.year, 1, 0)), small_int(is_summer)));
    return CALL(t, type, fields);
}

static Value date_timetuple(Thread *t, Value self, const Arg *args) { return civil_to_tuple(t, date_civil(self), -1); }
static Value date_ctime(Thread *t, Value self, const Arg *args) { return civil_ctime(t, date_civil(self)); }
static Value date_toordinal(Thread *t, Value self, const Arg *args) { return small_int(date_ordinal(self)); }
static Value date_weekday(Thread *t, Value self, const Arg *args) { return small_int(weekday_of(date_ordinal(self))); }
static Value date_isoweekday(Thread *t, Value self, const Arg *args) {
    return small_int(weekday_of(date_ordinal(self)) + 1);
}

static Value date_isocalendar(Thread *t, Value self, const Arg *args) {
    WeekDate date = week_date_of(date_ordinal(self));
    return tuple_new_of_type(t, &week_date_type,
                             VALUES(small_int(date.year), small_int(date.week), small_int(date.weekday)));
}

static Value date_isoformat(Thread *t, Value self, const Arg *args) {
    STR_BUILDER(out);
    append_iso_date(&out, date_civil(self));
    return str_builder_finish(t, &out);
}

static Value date_reduce(Thread *t, Value self, const Arg *args) {
    return state_reduce(t, self, &AS(Date, self)->date, sizeof(PackedDate), VALUE_EMPTY);
}

static const Method date_methods[] = {
    {"fromtimestamp($type, timestamp, /)", date_fromtimestamp, "The local date at a POSIX timestamp."},
    {"fromordinal($type, ordinal: int, /)", date_fromordinal,
     "The date of a day's number; 1 January of year 1 is day 1."},
    {"fromisoformat($type, date_string, /)", date_fromisoformat, "The date that ISO 8601 text gives."},
    {"fromisocalendar($type, /, year, week, day)", date_fromisocalendar, "The date of a day in an ISO 8601 week."},
    {"today($type, /)", date_today, "The present, in local time."},
    {"ctime($self, /)", date_ctime, "Text such as 'Wed Dec  4 00:00:00 2002'."},
    FORMAT_METHODS,
    {"timetuple($self, /)", date_timetuple, "The date as a time.struct_time."},
    {"isocalendar($self, /)", date_isocalendar, "The ISO 8601 year, week and day of the week."},
    {"isoformat($self, /)", date_isoformat, "The date as YYYY-MM-DD."},
    {"isoweekday($self, /)", date_isoweekday, "The day of the week, from 1 for Monday to 7 for Sunday."},
    {"toordinal($self, /)", date_toordinal, "The day's number; 1 January of year 1 is day 1."},
    {"weekday($self, /)", date_weekday, "The day of the week, from 0 for Monday to 6 for Sunday."},
    {"replace($self, /, year=?, month=?, day=?)", date_replace, "A date that differs in the fields given."},
    {"__reduce__($self, /)", date_reduce, "How to make an equal date."},
    {0},
};

CIVIL_GETTER(date, date_civil, year)
CIVIL_GETTER(date, date_civil, month)
CIVIL_GETTER(date, date_civil, day)
static const Getter date_getters[] = {{"year", date_get_year}, {"month", date_get_month}, {"day", date_get_day}, {0}};

static Value date_populate(Thread *t, Type *type, Value dict) {
    return add_limits(t, dict, date_new(t, type, civil_from_ordinal(1)),
                      date_new(t, type, civil_from_ordinal(MAX_ORDINAL)), DAY);
}

static TypeTable date_table = {
    .dispose = moment_dispose,
    .create = date_create,
    .construct = date_create,
    .methods = date_methods,
    .getters = date_getters,
    .populate = date_populate,
    .repr = date_repr,
    .str = date_str,
    .hash = date_hash,
    .compare = date_compare,
    .binary = {[OP_ADD] = date_add, [OP_SUBTRACT] = date_subtract},
};

STATIC_TYPE(date_type, .name = "datetime.date", .basic_size = sizeof(Date), .flags = TYPE_SUBCLASSABLE,
            .table = &date_table, .doc = "date(year, month, day)\n\nA day of the Gregorian calendar.");
