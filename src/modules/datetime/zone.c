// tzinfo, the base of all zones, and timezone, a fixed offset.
#include "modules/datetime/objects.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

// Asking a zone

#define OFFSET_RULE "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24)"
static bool is_valid_offset(Value delta) { return delta_length(delta) > -DAY && delta_length(delta) < DAY; }

Value zone_ask(Thread *t, Value zone, Value method, Value moment) {
    if (is_empty(zone)) return VALUE_NONE;
    if (has_type(zone, &fixed_zone_type) && same(method, NAME(utcoffset))) return retain(AS(FixedZone, zone)->offset);
    OWNED Value offset = TRY(CALL_METHOD(t, zone, method, moment));
    if (is_none(offset)) return VALUE_NONE;
    if (!is_delta(offset)) {
        return raise_error(t, &type_error_type, "tzinfo.%U() must return None or timedelta, not '%T'", method, offset);
    }
    return is_valid_offset(offset) ? take(&offset) : raise_error(t, &value_error_type, OFFSET_RULE ".");
}

static Value ask_length(Thread *t, Value zone, Value method, Value moment, int64_t *length) {
    OWNED Value delta = TRY(zone_ask(t, zone, method, moment));
    *length = is_none(delta) ? NO_OFFSET : (int64_t)delta_length(delta);
    return VALUE_NONE;
}

Value zone_offset(Thread *t, Value zone, Value moment, int64_t *offset) {
    return ask_length(t, zone, NAME(utcoffset), moment, offset);
}

Value zone_name(Thread *t, Value zone, Value moment) {
    if (is_empty(zone)) return VALUE_NONE;
    OWNED Value name = TRY(CALL_METHOD(t, zone, NAME(tzname), moment));
    if (is_none(name) || is_str(name)) return take(&name);
    return raise_error(t, &type_error_type, "tzinfo.tzname() must return None or a string, not '%T'", name);
}

// tzinfo

static Value raise_unimplemented(Thread *t, const char *method) {
    return raise_error(t, &not_implemented_error_type, "a tzinfo subclass must implement %s()", method);
}

static Value zone_tzname(Thread *t, Value self, const Arg *args) { return raise_unimplemented(t, "tzname"); }
static Value zone_utcoffset(Thread *t, Value self, const Arg *args) { return raise_unimplemented(t, "utcoffset"); }
static Value zone_dst(Thread *t, Value self, const Arg *args) { return raise_unimplemented(t, "dst"); }

static Value check_own_datetime(Thread *t, Value self, Value datetime) {
    if (!is_datetime(datetime)) return raise_error(t, &type_error_type, "fromutc: argument must be a datetime");
    return same(AS(DateTime, datetime)->zone, self)
               ? VALUE_NONE
               : raise_error(t, &value_error_type, "fromutc: dt.tzinfo is not self");
}

// Goes to standard time first, and asks about summer time there.
static Value zone_fromutc(Thread *t, Value self, const Arg *args) {
    Value datetime = args[0].value;
    TRY(check_own_datetime(t, self, datetime));
    int64_t offset, summer;
    TRY(zone_offset(t, self, datetime, &offset));
    if (offset == NO_OFFSET) return raise_error(t, &value_error_type, "fromutc: non-None utcoffset() result required");
    TRY(ask_length(t, self, NAME(dst), datetime, &summer));
    if (summer == NO_OFFSET) return raise_error(t, &value_error_type, "fromutc: non-None dst() result required");
    OWNED Value standard = TRY(datetime_shift(t, datetime, offset - summer));
    TRY(ask_length(t, self, NAME(dst), standard, &summer));
    if (summer == NO_OFFSET || !is_datetime(standard)) {
        return raise_error(t, &value_error_type, "fromutc: tz.dst() gave inconsistent results; cannot convert");
    }
    return summer == 0 ? take(&standard) : datetime_shift(t, standard, summer);
}

static Value zone_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value method = TRY(attribute_find(t, self, NAME(__getinitargs__)));
    OWNED Value arguments = is_empty(method) ? retain(EMPTY_TUPLE) : TRY(call_vector(t, method, NULL, 0, VALUE_EMPTY));
    OWNED Value state = TRY(CALL_METHOD(t, self, NAME(__getstate__)));
    return TUPLE(t, value_of(type_of(self)), arguments, state);
}

#define ZONE_METHODS(prefix)                                                                                       \
    {"tzname($self, dt, /)", prefix##_tzname, "The name of the zone at that time."},                               \
        {"utcoffset($self, dt, /)", prefix##_utcoffset, "How far the zone is ahead of UTC at that time."},         \
        {"dst($self, dt, /)", prefix##_dst, "How much of the offset at that time is for summer time."}, {          \
        "fromutc($self, dt, /)", prefix##_fromutc, "The datetime in this zone, given one whose fields are in UTC." \
    }

static const Method zone_methods[] = {
    ZONE_METHODS(zone),
    {"__reduce__($self, /)", zone_reduce, "How to make an equal zone."},
    {0},
};

static TypeTable zone_table = {.create = type_create_zeroed, .methods = zone_methods};

STATIC_TYPE(zone_type, .name = "datetime.tzinfo", .basic_size = sizeof(Object), .flags = TYPE_SUBCLASSABLE,
            .table = &zone_table, .doc = "The abstract base of time zones.");

// timezone

static Delta no_offset = {STATIC_HEADER(&delta_type), -1};
FixedZone utc_zone = {STATIC_HEADER(&fixed_zone_type), STATIC_VALUE(&no_offset)};

static Value offset_of(Value zone) { return AS(FixedZone, zone)->offset; }

Value fixed_zone_new(Thread *t, Value offset, Value name) {
    if (is_empty(name) && delta_length(offset) == 0) return UTC;
    if (!is_valid_offset(offset)) return raise_error(t, &value_error_type, OFFSET_RULE ", not %R.", offset);
    FixedZone *zone = AS(FixedZone, TRY(object_new(t, &fixed_zone_type, 0)));
    zone->offset = retain(offset);
    zone->name = retain(name);
    return value_of(zone);
}

static Value fixed_zone_construct(Thread *t, Value type, const Arg *args) {
    Value offset = args[0].value;
    Value name = args[1].value;
    if (!is_delta(offset)) {
        return raise_error(t, &type_error_type, "timezone() argument 1 must be datetime.timedelta, not %T", offset);
    }
    if (!is_empty(name) && !is_str(name)) {
        return raise_error(t, &type_error_type, "timezone() argument 2 must be str, not %s",
                           is_none(name) ? "None" : type_name_of(name));
    }
    return fixed_zone_new(t, offset, name);
}

static Value fixed_zone_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !has_type(other, &fixed_zone_type)) return VALUE_NOT_IMPLEMENTED;
    return bool_from((delta_length(offset_of(self)) == delta_length(offset_of(other))) == (op == OP_EQUAL));
}

static Value fixed_zone_hash(Thread *t, Value self, Hash *result) {
    return hash_of_length(t, delta_length(offset_of(self)), result);
}

static Value fixed_zone_repr(Thread *t, Value self) {
    Value name = AS(FixedZone, self)->name;
    if (same(self, UTC)) return str_format(t, "%T.utc", self);
    return is_empty(name) ? str_format(t, "%T(%R)", self, offset_of(self))
                          : str_format(t, "%T(%R, %R)", self, offset_of(self), name);
}

static Value fixed_zone_str(Thread *t, Value self) {
    if (!is_empty(AS(FixedZone, self)->name)) return retain(AS(FixedZone, self)->name);
    STR_BUILDER(out);
    str_builder_append_c(&out, "UTC");
    if (!same(self, UTC)) append_offset(&out, (int64_t)delta_length(offset_of(self)), ":");
    return str_builder_finish(t, &out);
}

static Value check_moment(Thread *t, const char *method, Value moment) {
    if (is_none(moment) || is_datetime(moment)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s(dt) argument must be a datetime instance or None, not %T", method,
                       moment);
}

static Value fixed_zone_tzname(Thread *t, Value self, const Arg *args) {
    TRY(check_moment(t, "tzname", args[0].value));
    return fixed_zone_str(t, self);
}

static Value fixed_zone_utcoffset(Thread *t, Value self, const Arg *args) {
    TRY(check_moment(t, "utcoffset", args[0].value));
    return retain(offset_of(self));
}

static Value fixed_zone_dst(Thread *t, Value self, const Arg *args) { return check_moment(t, "dst", args[0].value); }

static Value fixed_zone_fromutc(Thread *t, Value self, const Arg *args) {
    TRY(check_own_datetime(t, self, args[0].value));
    return datetime_shift(t, args[0].value, delta_length(offset_of(self)));
}

static Value fixed_zone_getinitargs(Thread *t, Value self, const Arg *args) {
    Value name = AS(FixedZone, self)->name;
    return is_empty(name) ? TUPLE(t, offset_of(self)) : TUPLE(t, offset_of(self), name);
}

static const Method fixed_zone_methods[] = {
    ZONE_METHODS(fixed_zone),
    {"__getinitargs__($self, /)", fixed_zone_getinitargs, "The arguments that would make an equal timezone."},
    {0},
};

static Value fixed_zone_populate(Thread *t, Type *type, Value dict) {
    TRY(dict_set_owned(t, dict, "utc", UTC));
    OWNED Value least = TRY(delta_from(t, MINUTE - DAY));
    OWNED Value greatest = TRY(delta_from(t, DAY - MINUTE));
    return add_limits(t, dict, fixed_zone_new(t, least, VALUE_EMPTY), fixed_zone_new(t, greatest, VALUE_EMPTY), 0);
}

static TypeTable fixed_zone_table = {
    .fields = FIELDS(FixedZone, offset, name),
    .constructor = {"timezone(offset, name=?)", fixed_zone_construct},
    .methods = fixed_zone_methods,
    .populate = fixed_zone_populate,
    .repr = fixed_zone_repr,
    .str = fixed_zone_str,
    .hash = fixed_zone_hash,
    .compare = fixed_zone_compare,
};

STATIC_TYPE(fixed_zone_type, .name = "datetime.timezone", .base = &zone_type, .basic_size = sizeof(FixedZone),
            .table = &fixed_zone_table, .doc = "A zone that is always the same distance from UTC.");
