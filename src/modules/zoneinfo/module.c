// The _zoneinfo module: the class ZoneInfo, and the caches that make ZoneInfo(key) the same object each time.
#include "object/module.h"

#include "modules/datetime/objects.h"
#include "modules/zoneinfo/history.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    Value key;        // None if a file was given without one.
    Value file_repr;  // Empty unless a file was given.
    bool is_cached;
    History history;
} ZoneInfo;

extern Type zone_info_type;

// Those of ZoneInfo itself. A subclass has a weak cache only, as its attribute.
static Value weak_cache;    // A WeakValueDictionary.
static Value recent_zones;  // A dict that keeps the last few alive, the oldest first.
enum { RECENT_ZONE_COUNT = 8 };

// Making

// The history comes first, so that no code, not even a subclass's __del__, can meet a zone that has none.
static Value zone_from_file(Thread *t, Value type, Value file, Value key) {
    __attribute__((cleanup(history_free))) History history = {0};
    TRY(history_load(t, &history, file));
    ZoneInfo *zone = AS(ZoneInfo, TRY(object_new(t, as_type(type), 0)));
    zone->key = retain(key);
    zone->history = history;
    history = (History){0};
    return value_of(zone);
}

static Value call_imported(Thread *t, const char *module, Value name, const Value *values, size_t count) {
    OWNED Value function = TRY(import_attribute(t, module, name));
    return call_vector(t, function, values, count, VALUE_EMPTY);
}

static Value zone_from_key(Thread *t, Value type, Value key) {
    OWNED Value path = TRY(call_imported(t, "zoneinfo._tzpath", NAME(find_tzfile), &key, 1));
    OWNED Value file = TRY(is_none(path) ? call_imported(t, "zoneinfo._common", NAME(load_tzdata), &key, 1)
                                         : call_imported(t, "io", NAME(open), VALUES(path, NAME(rb))));
    OWNED Value zone = zone_from_file(t, type, file, key);
    Value failure = error_take(t);
    release(CALL_METHOD(t, file, NAME(close)));
    return is_empty(failure) && !error_is_pending(t) ? take(&zone) : error_chain(t, failure);
}

static void zone_destroy(Object *self) { history_free(&((ZoneInfo *)self)->history); }

// Caching

static Value new_weak_cache(Thread *t) { return call_imported(t, "weakref", NAME(WeakValueDictionary), NULL, 0); }

static Value weak_cache_of(Thread *t, Value type) {
    return as_type(type) == &zone_info_type ? retain(weak_cache) : attribute_get(t, type, NAME(_weak_cache));
}

static Value find_or_load(Thread *t, Value type, Value key) {
    OWNED Value cache = TRY(weak_cache_of(t, type));
    OWNED Value known = TRY(CALL_METHOD(t, cache, NAME(get), key, VALUE_NONE));
    if (!is_none(known)) return take(&known);
    OWNED Value zone = TRY(zone_from_key(t, type, key));
    AS(ZoneInfo, zone)->is_cached = true;
    // Another thread may have loaded it meanwhile.
    return CALL_METHOD(t, cache, NAME(setdefault), key, zone);
}

static Value zone_constructor(Thread *t, Value type, const Arg *args) {
    Value key = args[0].value;
    if (as_type(type) != &zone_info_type) return find_or_load(t, type, key);
    OWNED Value zone = retain(TRY(dict_find(t, recent_zones, key)));
    if (!is_empty(zone)) {
        TRY(dict_move_to_end(t, recent_zones, key, true));
        return take(&zone);
    }
    zone = TRY(find_or_load(t, type, key));
    TRY(dict_set(t, recent_zones, key, zone));
    if (dict_length(recent_zones) > RECENT_ZONE_COUNT) TRY_DISCARD(dict_pop_item(t, recent_zones, false));
    return take(&zone);
}

static Value method_no_cache(Thread *t, Value type, const Arg *args) { return zone_from_key(t, type, args[0].value); }

static Value method_from_file(Thread *t, Value type, const Arg *args) {
    OWNED Value self = TRY(zone_from_file(t, type, args[0].value, args[1].value));
    AS(ZoneInfo, self)->file_repr = TRY(repr_of(t, args[0].value));
    return take(&self);
}

static Value method_clear_cache(Thread *t, Value type, const Arg *args) {
    bool has_recent = as_type(type) == &zone_info_type;
    OWNED Value cache = TRY(weak_cache_of(t, type));
    if (is_none(args[0].value)) {
        TRY_DISCARD(CALL_METHOD(t, cache, NAME(clear)));
        return has_recent ? dict_clear(t, recent_zones) : VALUE_NONE;
    }
    OWNED Value keys = TRY(iter_open(t, args[0].value));
    FOR_EACH(t, key, keys) {
        if (has_recent) TRY_DISCARD(dict_pop(t, recent_zones, key));
        TRY_DISCARD(CALL_METHOD(t, cache, NAME(pop), key, VALUE_NONE));
    }
    return VALUE_NONE;
}

static Value method_init_subclass(Thread *t, Value type, const Arg *args) {
    OWNED Value cache = TRY(new_weak_cache(t));
    return attribute_set(t, type, NAME(_weak_cache), cache);
}

// Answering a datetime

static int64_t seconds_of(Civil civil) {
    return civil_instant(civil) / SECOND - (int64_t)EPOCH_ORDINAL * SECONDS_PER_DAY;
}

// What holds at `moment`, in the field of Period at `offset`.
static Value answer(Thread *t, Value self, Value moment, size_t offset) {
    const History *history = &AS(ZoneInfo, self)->history;
    const Period *period = history->standard;
    if (is_datetime(moment)) {
        Civil civil = datetime_civil(moment);
        period = history_period_by_clock(history, seconds_of(civil), civil.year, civil.fold);
    } else if (!is_none(moment)) {
        return raise_error(t, &type_error_type, "a datetime or None is required, not '%T'", moment);
    } else if (!history->is_fixed) {
        return VALUE_NONE;
    }
    return retain(*(const Value *)((const char *)period + offset));
}

static Value method_offset(Thread *t, Value self, const Arg *args) {
    return answer(t, self, args[0].value, offsetof(Period, utc_offset));
}
static Value method_saving(Thread *t, Value self, const Arg *args) {
    return answer(t, self, args[0].value, offsetof(Period, saving));
}
static Value method_abbreviation(Thread *t, Value self, const Arg *args) {
    return answer(t, self, args[0].value, offsetof(Period, name));
}

static Value with_fold(Thread *t, Value datetime) {
    OWNED Value method = TRY(attribute_get(t, datetime, NAME(replace)));
    OWNED Value names = TRY(TUPLE(t, NAME(fold)));
    return call_vector(t, method, (Value[]){small_int(1)}, 0, names);
}

static Value method_from_utc(Thread *t, Value self, const Arg *args) {
    Value moment = args[0].value;
    if (!is_datetime(moment)) return raise_error(t, &type_error_type, "fromutc: argument must be a datetime");
    if (!same(AS(DateTime, moment)->zone, self)) {
        return raise_error(t, &value_error_type, "fromutc: dt.tzinfo is not self");
    }
    Civil civil = datetime_civil(moment);
    bool fold;
    const Period *period = history_period_at(&AS(ZoneInfo, self)->history, seconds_of(civil), civil.year, &fold);
    OWNED Value local = TRY(binary_operation(t, OP_ADD, moment, period->utc_offset));
    return fold ? with_fold(t, local) : take(&local);
}

// Showing and pickling

static Value zone_repr(Thread *t, Value self) {
    const ZoneInfo *zone = AS(ZoneInfo, self);
    if (is_none(zone->key) && !is_empty(zone->file_repr)) {
        return str_format(t, "%T.from_file(%U)", self, zone->file_repr);
    }
    return str_format(t, "%T(key=%R)", self, zone->key);
}

static Value zone_str(Thread *t, Value self) {
    Value key = AS(ZoneInfo, self)->key;
    return is_none(key) ? zone_repr(t, self) : retain(key);
}

static Value method_reduce(Thread *t, Value self, const Arg *args) {
    const ZoneInfo *zone = AS(ZoneInfo, self);
    if (is_empty(zone->file_repr)) {
        OWNED Value maker = TRY(attribute_get(t, self, NAME(_unpickle)));
        return TUPLE_OWNED(t, retain(maker), TUPLE(t, zone->key, small_int(zone->is_cached)));
    }
    OWNED Value message = TRY(str_from_c(t, "Cannot pickle a ZoneInfo file from a file stream."));
    OWNED Value error = TRY(call_imported(t, "pickle", NAME(PicklingError), &message, 1));
    return is_exception(error) ? raise_instance(t, error) : raise_with(t, &type_error_type, message);
}

static Value method_unpickle(Thread *t, Value type, const Arg *args) {
    return args[1].flag ? CALL(t, type, args[0].value) : zone_from_key(t, type, args[0].value);
}

static const Method zone_methods[] = {
    {"no_cache($type, /, key)", method_no_cache, "Load the zone anew, and leave it out of the cache."},
    {"from_file($type, file_obj, /, key=None)", method_from_file, "Load a zone from a binary file in TZif format."},
    {"clear_cache($type, /, *, only_keys=None)", method_clear_cache, "Forget the zones with these keys, or all."},
    {"utcoffset($self, dt, /)", method_offset, "Return how far the zone is ahead of UTC when its clocks read dt."},
    {"dst($self, dt, /)", method_saving, "Return how much of that offset is daylight saving."},
    {"tzname($self, dt, /)", method_abbreviation, "Return the abbreviation in use when the zone's clocks read dt."},
    {"fromutc($self, dt, /)", method_from_utc, "Return what the zone's clocks read when those of UTC read dt."},
    REDUCE_METHOD(method_reduce),
    {"_unpickle($type, key, from_cache: bool, /)", method_unpickle, "Make the zone that __reduce__ described."},
    {"__init_subclass__($type, /, *args, **kwargs)", method_init_subclass, "Give the subclass a cache of its own."},
    {0},
};

static const Member zone_members[] = {{"key", MEMBER_VALUE, offsetof(ZoneInfo, key)}, {0}};

static TypeTable zone_table = {
    .fields = FIELDS(ZoneInfo, key, file_repr),
    .destroy = zone_destroy,
    .constructor = {"ZoneInfo(key)", zone_constructor},
    .methods = zone_methods,
    .members = zone_members,
    .repr = zone_repr,
    .str = zone_str,
};

STATIC_TYPE(zone_info_type, .name = "zoneinfo.ZoneInfo", .base = &zone_type, .basic_size = sizeof(ZoneInfo),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
            .doc = "The time zone that the IANA database has under a key such as 'Asia/Seoul'.", .table = &zone_table);

static Value zoneinfo_populate(Thread *t, Value module) {
    if (is_empty(weak_cache)) {
        replace(&recent_zones, TRY(dict_new(t)));
        replace(&weak_cache, TRY(new_weak_cache(t)));
    }
    return module_add_type(t, module, &zone_info_type);
}

NATIVE_MODULE(_zoneinfo, .doc = "The class ZoneInfo, written in C.", .populate = zoneinfo_populate);
