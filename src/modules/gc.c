// The gc module: the cycle collector's controls.
#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/upcalls.h"

static Value set_enabled(bool is_enabled) {
    collector.is_enabled = is_enabled;
    collector_reschedule();
    return VALUE_NONE;
}

static Value gc_enable(Thread *t, Value module, const Arg *args) { return set_enabled(true); }
static Value gc_disable(Thread *t, Value module, const Arg *args) { return set_enabled(false); }
static Value gc_is_enabled(Thread *t, Value module, const Arg *args) { return bool_from(collector.is_enabled); }

static Value gc_collect(Thread *t, Value module, const Arg *args) {
    int generation = args[0].integer;
    if (generation < 0 || generation >= GENERATION_COUNT) {
        return raise_error(t, &value_error_type, "invalid generation");
    }
    return small_int(collector_collect(t, generation));
}

static Value gc_get_debug(Thread *t, Value module, const Arg *args) { return small_int(collector.debug); }

static Value gc_set_debug(Thread *t, Value module, const Arg *args) {
    collector.debug = args[0].integer;
    return VALUE_NONE;
}

static Value gc_get_threshold(Thread *t, Value module, const Arg *args) {
    const Generation *all = collector.generations;
    return TUPLE(t, small_int(all[0].threshold), small_int(all[1].threshold), small_int(all[2].threshold));
}

static Value gc_set_threshold(Thread *t, Value module, const Arg *args) {
    for (int generation = 0; generation < GENERATION_COUNT && !is_empty(args[generation].value); generation++) {
        int threshold;
        TRY(int_to_int(t, args[generation].value, &threshold));
        collector.generations[generation].threshold = threshold;
        collector_reschedule();
    }
    return VALUE_NONE;
}

static Value gc_get_count(Thread *t, Value module, const Arg *args) {
    const Generation *all = collector.generations;
    return TUPLE(t, small_int(collector_young_count()), small_int(all[1].count), small_int(all[2].count));
}

static Value gc_get_stats(Thread *t, Value module, const Arg *args) {
    OWNED Value result = TRY(list_new(t));
    for (int i = 0; i < GENERATION_COUNT; i++) {
        const Generation *generation = &collector.generations[i];
        OWNED Value statistics = TRY(dict_new(t));
        TRY(dict_set_owned(t, statistics, "collections", small_int(generation->collections)));
        TRY(dict_set_owned(t, statistics, "collected", small_int(generation->collected)));
        TRY(dict_set_owned(t, statistics, "uncollectable", small_int(generation->uncollectable)));
        TRY(list_append(t, result, statistics));
    }
    return take(&result);
}

static Value list_of_objects(Thread *t, const ObjectVector *objects) {
    return list_from_values(t, (const Value *)objects->items, objects->count);
}

static Value gc_get_objects(Thread *t, Value module, const Arg *args) {
    ssize_t generation = args[0].index;
    TRY(AUDIT(t, "gc.get_objects", small_int(generation)));
    if (generation >= GENERATION_COUNT) {
        return raise_error(t, &value_error_type,
                           "generation parameter must be less than the number of available generations (%d)",
                           GENERATION_COUNT);
    }
    if (generation < ALL_GENERATIONS) {
        return raise_error(t, &value_error_type, "generation parameter cannot be negative");
    }
    SCOPED_VECTOR ObjectVector objects = {0};
    if (!collector_list_objects((int)generation, &objects)) return raise_memory_error(t);
    return list_of_objects(t, &objects);
}

static Value audit_objects(Thread *t, const char *event, const Arguments *objects) {
    if (!audit_is_active) return VALUE_NONE;
    OWNED Value tuple = TRY(tuple_from_values(t, objects->values, objects->count));
    return AUDIT(t, event, tuple);
}

typedef struct {
    Visitor visitor;
    const Arguments *targets;
    bool has_found;
} ReferrerSearch;

static void note_target(Visitor *visitor, Value referent) {
    ReferrerSearch *search = (ReferrerSearch *)visitor;
    for (size_t i = 0; i < search->targets->count; i++) search->has_found |= same(search->targets->values[i], referent);
}

static void visit_target(Visitor *visitor, Object *referent) { note_target(visitor, value_of(referent)); }

static Value gc_get_referrers(Thread *t, Value module, const Arg *args) {
    TRY(audit_objects(t, "gc.get_referrers", args[0].rest));
    SCOPED_VECTOR ObjectVector objects = {0};
    if (!collector_list_objects(ALL_GENERATIONS, &objects)) return raise_memory_error(t);
    size_t kept = 0;
    VECTOR_EACH(object, &objects) {
        ReferrerSearch search = {{visit_target, note_target}, args[0].rest};
        object_traverse(*object, &search.visitor);
        if (search.has_found) objects.items[kept++] = *object;
    }
    objects.count = kept;
    return list_of_objects(t, &objects);
}

typedef struct {
    Visitor visitor;
    Thread *t;
    Value list;
} ReferentListing;

static void note_referent(Visitor *visitor, Value referent) {
    ReferentListing *listing = (ReferentListing *)visitor;
    list_append(listing->t, listing->list, referent);
}

static void visit_referent(Visitor *visitor, Object *referent) { note_referent(visitor, value_of(referent)); }

static Value gc_get_referents(Thread *t, Value module, const Arg *args) {
    const Arguments *objects = args[0].rest;
    TRY(audit_objects(t, "gc.get_referents", objects));
    OWNED Value referents = TRY(list_new(t));
    ReferentListing listing = {{visit_referent, note_referent}, t, referents};
    for (size_t i = 0; i < objects->count; i++) {
        Value v = objects->values[i];
        if (is_pointer(v) && has_prefix(as_object(v))) object_traverse(as_object(v), &listing.visitor);
    }
    return error_is_pending(t) ? VALUE_ERROR : take(&referents);
}

static Value gc_is_tracked(Thread *t, Value module, const Arg *args) { return bool_from(is_tracked(args[0].value)); }

static Value gc_is_finalized(Thread *t, Value module, const Arg *args) {
    Value v = args[0].value;
    return bool_from(is_pointer(v) && has_prefix(as_object(v)) && (prefix_of(as_object(v))->marks & MARK_FINALIZED));
}

static Value gc_freeze(Thread *t, Value module, const Arg *args) {
    collector_freeze();
    return VALUE_NONE;
}

static Value gc_unfreeze(Thread *t, Value module, const Arg *args) {
    collector_unfreeze();
    return VALUE_NONE;
}

static Value gc_get_freeze_count(Thread *t, Value module, const Arg *args) {
    return small_int((int64_t)collector_frozen_count());
}

static const Method gc_functions[] = {
    {"enable()", gc_enable, "Let collections start by themselves."},
    {"disable()", gc_disable, "Collect only when asked to."},
    {"isenabled()", gc_is_enabled, "Whether collections start by themselves."},
    {"collect(generation: int = 2)", gc_collect,
     "Collect a generation and those younger, and return how many objects were unreachable."},
    {"get_debug()", gc_get_debug, "The DEBUG_ flags in force."},
    {"set_debug(flags: int, /)", gc_set_debug, "Choose the DEBUG_ flags. Their reports go to sys.stderr."},
    {"get_threshold()", gc_get_threshold, "The three thresholds that pace collections."},
    {"set_threshold(threshold0, threshold1=?, threshold2=?, /)", gc_set_threshold,
     "Set the thresholds that pace collections. If the first is zero, none starts by itself.", WORDING_TAKES},
    {"get_count()", gc_get_count, "How far each generation has come towards its threshold."},
    {"get_stats()", gc_get_stats, "A list with a dict of figures for each generation."},
    {"get_objects(generation: index | None = None)", gc_get_objects,
     "A list of the tracked objects: all of them, or those of one generation."},
    {"get_referrers(*objs)", gc_get_referrers, "A list of the tracked objects that refer directly to any of these."},
    {"get_referents(*objs)", gc_get_referents, "A list of the objects that any of these refers to directly."},
    {"is_tracked(obj, /)", gc_is_tracked, "Whether the collector watches the object."},
    {"is_finalized(obj, /)", gc_is_finalized, "Whether the object's finaliser has run."},
    {"freeze()", gc_freeze, "Leave every object now tracked out of all later collections."},
    {"unfreeze()", gc_unfreeze, "Hand the frozen objects back to the oldest generation."},
    {"get_freeze_count()", gc_get_freeze_count, "How many objects are frozen."},
    {0},
};

static const IntConstant gc_constants[] = {
    {"DEBUG_STATS", COLLECTOR_DEBUG_STATS},
    {"DEBUG_COLLECTABLE", COLLECTOR_DEBUG_COLLECTABLE},
    {"DEBUG_UNCOLLECTABLE", COLLECTOR_DEBUG_UNCOLLECTABLE},
    {"DEBUG_SAVEALL", COLLECTOR_DEBUG_SAVE_ALL},
    {"DEBUG_LEAK", COLLECTOR_DEBUG_COLLECTABLE | COLLECTOR_DEBUG_UNCOLLECTABLE | COLLECTOR_DEBUG_SAVE_ALL},
    {0},
};

static Value gc_populate(Thread *t, Value module) {
    if (is_empty(collector.garbage)) collector.garbage = TRY(list_new(t));
    if (is_empty(collector.callbacks)) collector.callbacks = TRY(list_new(t));
    TRY(module_add(t, module, "garbage", retain(collector.garbage)));
    TRY(module_add(t, module, "callbacks", retain(collector.callbacks)));
    return module_add_constants(t, module, gc_constants);
}

NATIVE_MODULE(gc, .doc = "The controls of the collector that frees objects in reference cycles.",
              .functions = gc_functions, .populate = gc_populate);
