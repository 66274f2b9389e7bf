// time: a time of day, perhaps in a zone.
#include "modules/datetime/objects.h"
#include "object/builtin_function.h"
#include "object/hash.h"
#include "object/name.h"
#include "object/tuple.h"

static Value zone_of(Value time) { return AS(Time, time)->zone; }

// Construction

static Value time_from_packed(Thread *t, Type *type, PackedTime packed, int fold, Value zone) {
    Time *time = AS(Time, TRY(moment_allocate(t, type, &time_type, sizeof(Time))));
    *time = (Time){time->header, -1, is_given(zone), packed, fold, is_given(zone) ? retain(zone) : VALUE_EMPTY};
    return value_of(time);
}

Value time_new(Thread *t, Type *type, Civil civil, Value zone) {
    TRY(check_time(t, civil, zone));
    return time_from_packed(t, type, pack_time(civil), civil.fold, zone);
}

static Value time_with_fields(Thread *t, Type *type, Civil civil, Value zone, const Arg *args) {
    enum { ZONE = TIME_FIELD_COUNT, FOLD };
    TRY(civil_update(t, &civil, FIELD_HOUR, TIME_FIELD_COUNT, args));
    TRY(civil_update(t, &civil, FIELD_FOLD, 1, &args[FOLD]));
    return time_new(t, type, civil, is_empty(args[ZONE].value) ? zone : args[ZONE].value);
}

static Value time_from_fields(Thread *t, Value type, const Arg *args) {
    return time_with_fields(t, as_type(type), (Civil){0}, VALUE_NONE, args);
}

static Value time_replace(Thread *t, Value self, const Arg *args) {
    return time_with_fields(t, type_of(self), time_civil(self), zone_of(self), args);
}

static Value time_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    static const Method constructor = {"time(" TIME_PARAMETERS ")", time_from_fields, .wording = WORDING_NAMELESS};
    static const Signature *signature;
    PackedTime state;
    Value zone;
    if (!TRY_TEST(state_read(t, values, count, "time", &state, sizeof state, &zone))) {
        return method_call(t, &constructor, &signature, type, values, count, names);
    }
    int fold = state.hour / FOLD_BIT;
    state.hour %= FOLD_BIT;
    return time_from_packed(t, as_type(type), state, fold, zone);
}

// Operations

static Value time_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_time(other)) return VALUE_NOT_IMPLEMENTED;
    int64_t own_offset = NO_OFFSET;
    int64_t other_offset = NO_OFFSET;
    if (!same(zone_of(self), zone_of(other))) {
        TRY(zone_offset(t, zone_of(self), VALUE_NONE, &own_offset));
        TRY(zone_offset(t, zone_of(other), VALUE_NONE, &other_offset));
    }
    if ((own_offset == NO_OFFSET) != (other_offset == NO_OFFSET)) {
        if (op == OP_EQUAL || op == OP_NOT_EQUAL) return bool_from(op == OP_NOT_EQUAL);
        return raise_error(t, &type_error_type, "can't compare offset-naive and offset-aware times");
    }
    int64_t difference =
        civil_time_of_day(time_civil(self)) - civil_time_of_day(time_civil(other)) - (own_offset - other_offset);
    return bool_from(order_satisfies((difference > 0) - (difference < 0), op));
}

static Value time_hash(Thread *t, Value self, Hash *result) {
    Time *time = AS(Time, self);
    if (time->hash == -1) {
        int64_t offset;
        TRY(zone_offset(t, time->zone, VALUE_NONE, &offset));
        if (offset == NO_OFFSET) {
            time->hash = hash_of_bytes(&time->time, sizeof time->time);
        } else {
            TRY(hash_of_length(t, civil_time_of_day(time_civil(self)) - offset, &time->hash));
        }
    }
    *result = time->hash;
    return VALUE_NONE;
}

static Value time_repr(Thread *t, Value self) {
    STR_BUILDER(out);
    TRY(str_builder_format(t, &out, "%T(", self));
    append_clock_arguments(&out, time_civil(self));
    if (!is_empty(zone_of(self))) TRY(str_builder_format(t, &out, ", tzinfo=%R", zone_of(self)));
    str_builder_append_c(&out, AS(Time, self)->fold ? ", fold=1)" : ")");
    return str_builder_finish(t, &out);
}

static Value time_str(Thread *t, Value self) { return CALL_METHOD(t, self, NAME(isoformat)); }

// Methods

static Value time_isoformat(Thread *t, Value self, const Arg *args) {
    STR_BUILDER(out);
    TRY(append_iso_time(t, &out, time_civil(self), args[0].text, zone_of(self), VALUE_NONE));
    return str_builder_finish(t, &out);
}

static Value time_utcoffset(Thread *t, Value self, const Arg *args) {
    return zone_ask(t, zone_of(self), NAME(utcoffset), VALUE_NONE);
}
static Value time_dst(Thread *t, Value self, const Arg *args) {
    return zone_ask(t, zone_of(self), NAME(dst), VALUE_NONE);
}
static Value time_tzname(Thread *t, Value self, const Arg *args) { return zone_name(t, zone_of(self), VALUE_NONE); }

static Value time_reduce_ex(Thread *t, Value self, const Arg *args) {
    PackedTime state = AS(Time, self)->time;
    if (AS(Time, self)->fold && args[0].integer > LAST_PROTOCOL_WITHOUT_FOLD) state.hour |= FOLD_BIT;
    return state_reduce(t, self, &state, sizeof state, zone_of(self));
}

static Value time_reduce(Thread *t, Value self, const Arg *args) {
    return time_reduce_ex(t, self, &(Arg){.integer = 0});
}

static const Method time_methods[] = {
    {"isoformat($self, /, timespec: utf8 = 'auto')", time_isoformat,
     "The time as HH:MM:SS, with any microseconds and offset. `timespec` names the smallest unit to show."},
    FORMAT_METHODS,
    {"utcoffset($self, /)", time_utcoffset, "How far the zone is ahead of UTC, or None."},
    {"tzname($self, /)", time_tzname, "The name of the zone, or None."},
    {"dst($self, /)", time_dst, "How much of the offset is for summer time, or None."},
    {"replace($self, /, " TIME_PARAMETERS ")", time_replace, "A time that differs in the fields given."},
    {"fromisoformat($type, time_string, /)", time_fromisoformat, "The time that ISO 8601 text gives."},
    {"__reduce_ex__($self, protocol: int, /)", time_reduce_ex, "How to make an equal time."},
    {"__reduce__($self, /)", time_reduce, "How to make an equal time."},
    {0},
};

CIVIL_GETTER(time, time_civil, hour)
CIVIL_GETTER(time, time_civil, minute)
CIVIL_GETTER(time, time_civil, second)
CIVIL_GETTER(time, time_civil, microsecond)
CIVIL_GETTER(time, time_civil, fold)
static Value time_get_zone(Thread *t, Value self) { return retain_or_none(zone_of(self)); }

static const Getter time_getters[] = {
    {"hour", time_get_hour},
    {"minute", time_get_minute},
    {"second", time_get_second},
    {"microsecond", time_get_microsecond},
    {"tzinfo", time_get_zone},
    {"fold", time_get_fold},
    {0},
};

static Value time_populate(Thread *t, Type *type, Value dict) {
    return add_limits(t, dict, time_new(t, type, (Civil){0}, VALUE_NONE),
                      time_new(t, type, civil_from_instant(DAY - 1), VALUE_NONE), 1);
}

static TypeTable time_table = {
    .fields = FIELDS(Time, zone, zone),
    .create = time_create,
    .construct = time_create,
    .methods = time_methods,
    .getters = time_getters,
    .populate = time_populate,
    .repr = time_repr,
    .str = time_str,
    .hash = time_hash,
    .compare = time_compare,
};

STATIC_TYPE(
    time_type, .name = "datetime.time", .basic_size = sizeof(Time), .flags = TYPE_SUBCLASSABLE, .table = &time_table,
    .doc = "time([hour[, minute[, second[, microsecond[, tzinfo]]]]])\n\nA time of day, on no day in particular.");
