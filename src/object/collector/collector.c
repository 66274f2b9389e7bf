// When to collect, and what becomes of the garbage.
//
// The thresholds are CPython's in name, but the collector is more patient than they say. While young collections
// find little, it waits twice as long for each next one, up to a share of the heap; and a full collection waits
// until the heap has grown by a share of itself. So a program that only builds pays a constant for each object.
#include "object/collector.h"

#include <sys/resource.h>

#include "object/collector/condemned.h"
#include "object/collector/control.h"
#include "object/collector/ordering.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/function.h"
#include "object/heap/observer.h"
#include "object/instance.h"
#include "object/list.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "object/weakref.h"

enum { YOUNGEST, MIDDLE, OLDEST };

Collector collector = {
    .is_enabled = true,
    .generations = {{.threshold = 700}, {.threshold = 10}, {.threshold = 10}},
};

enum {
    NO_PATIENCE = 1,  // Only while garbage may hold memory that the census cannot see.
    LEAST_PATIENCE = 4,
    USUAL_PATIENCE = 32,  // Only a large heap allows more:
    YOUNG_SHARE = 4,      // up to one part in this many of it.
    POOR_YIELD = 8,       // A collection is hardly worth it if it frees less than one object in this many,
    RICH_YIELD = 2,       // and well worth it if it frees more than one in this many.
    KEEN_SHARE = 3,       // Full collections wait for only this share of the usual growth,
    KEEN_TURNS = 2,       // until so many in a row have been hardly worth it.
};

static struct {
    ssize_t patience;  // How many times the first threshold the population may grow between collections.
    ssize_t settled;   // The least population since the last full collection.
    ssize_t peak;      // The most bytes that the process had held when a collection last fell due.
    int keen_turns;
    bool is_eager;
    int old_generation;
} pace = {.patience = LEAST_PATIENCE, .keen_turns = 1, .old_generation = GENERATION_OLD_EVEN};

// Scheduling

static ssize_t growth_allowed(ssize_t patience) {
    return pace.is_eager ? 0 : collector.generations[YOUNGEST].threshold * patience;
}

void collector_reschedule(void) {
    bool is_automatic = collector.is_enabled && collector.generations[YOUNGEST].threshold != 0;
    ssize_t growth = growth_allowed(extensions_are_loaded ? NO_PATIENCE : pace.patience);
    census.growth_limit = is_automatic ? growth : PTRDIFF_MAX;
}

// What an extension takes from malloc, such as an array's items, is not in the census. So the collector stops as often
// as CPython's would to look at the size of the process, and waits on only if the census accounts for that.
static bool can_wait_longer(ssize_t growth) {
    enum { KIB = 1024, NEGLIGIBLE_BYTES = 16 << 20 };
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);  // Which gives the whole process's peak without visiting its other threads.
    ssize_t peak = usage.ru_maxrss * KIB;
    if (pace.peak == 0) pace.peak = peak;
    bool is_unexplained = peak - pace.peak > growth * BYTES_PER_OBJECT + NEGLIGIBLE_BYTES;
    if (is_unexplained && collector.modules_loading == 0) pace.patience = NO_PATIENCE;
    bool can_wait = !is_unexplained && growth < growth_allowed(pace.patience);
    if (!can_wait) pace.peak = peak;
    return can_wait;
}

void collector_become_eager(void) {
    // The census is checked only on the heap's slow path, which every allocation takes while there is an observer.
    static HeapObserver observer;
    heap_add_observer(&observer);
    pace.is_eager = true;
    collector_reschedule();
}

ssize_t collector_young_count(void) {
    census_update();
    return census.population - census.low_water;
}

static void adapt_patience(size_t examined, size_t found) {
    ssize_t threshold = MAX(collector.generations[YOUNGEST].threshold, 1);
    ssize_t greatest = MAX(USUAL_PATIENCE, census.population / YOUNG_SHARE / threshold);
    ssize_t least = MIN(pace.patience, LEAST_PATIENCE);
    if (found <= examined / POOR_YIELD) pace.patience *= 2;
    if (found > examined / RICH_YIELD) pace.patience /= 2;
    pace.patience = MAX(least, MIN(pace.patience, greatest));
}

static bool is_full_collection_due(void) {
    const Generation *generations = collector.generations;
    double least = (double)generations[YOUNGEST].threshold * (double)generations[MIDDLE].threshold *
                   (double)generations[OLDEST].threshold;
    pace.settled = MIN(pace.settled, census.low_water);
    ssize_t growth = census.population - pace.settled;
    if (pace.keen_turns > 0) growth *= KEEN_SHARE;
    return (double)growth > least && growth > pace.settled;
}

static int generation_due(void) {
    if (is_full_collection_due()) return OLDEST;
    // A young collection that was long in coming counts for several, or their survivors' garbage would pile up.
    ssize_t count = collector.generations[MIDDLE].count * MAX(pace.patience / LEAST_PATIENCE, 1);
    return count > collector.generations[MIDDLE].threshold ? MIDDLE : YOUNGEST;
}

// Garbage

static bool is_doomed(const void *object) { return prefix_of(object)->generation == GENERATION_DOOMED; }

static bool is_breaking_cycles;

bool instance_is_condemned(const Object *instance) {
    return is_breaking_cycles && (is_doomed(instance) || prefix_of(instance)->generation == GENERATION_UNTRACKED);
}

// Makes every weak reference to garbage dead before any Python code can follow one. Those that are garbage
// themselves die too and their callbacks never run, since a callback could lead back to the garbage.
// Says whether any of the garbage has a finaliser.
static bool detach_weak_references(Thread *t, const WorkList *garbage, const Type *exempt) {
    bool has_finalizers = false;
    CallbackQueue due = {0};
    VECTOR_EACH(object, garbage) {
        if (!is_doomed(*object) || (*object)->type == exempt) continue;
        Value v = value_of(*object);
        has_finalizers |= (*object)->type->table->finalize != NULL;
        if (is_weakref(v) || is_weak_proxy(v)) weakref_detach(AS(WeakReference, v));
        while (prefix_of(*object)->marks & MARK_WEAKLY_REFERENCED) {
            WeakReference *reference = weakref_first(v);
            weakref_detach(reference);
            if (!is_doomed(reference)) callback_queue_add(&due, reference);
        }
    }
    callback_queue_run(t, &due);
    return has_finalizers;
}

static void object_clear(Object *object) {
    const TypeTable *table = object->type->table;
    if (object->type->flags & (TYPE_HEAP | TYPE_SHAPED)) instance_clear(object);
    if (table->clear) table->clear(object);
    Value *fields = (Value *)((char *)object + table->fields.offset);
    for (size_t i = 0; i < table->fields.count; i++) clear(&fields[i]);
}

// Writes to sys.stderr, consuming `text`.
static void write_debug_text(Thread *t, Value text) {
    OWNED Value line = text;
    OWNED Value stream = retain(sys_find(NAME(stderr)));
    if (!is_error(line) && is_given(stream)) release(CALL_METHOD(t, stream, NAME(write), line));
    error_clear(t);
}

static void report_garbage(Thread *t, Object *object) {
    if (collector.debug & COLLECTOR_DEBUG_COLLECTABLE) {
        write_debug_text(t, str_format(t, "gc: collectable <%s %p>\n", object->type->name, object));
    }
    if (is_breaking_cycles || is_empty(collector.garbage)) return;
    if (is_error(list_append(t, collector.garbage, value_of(object)))) error_clear(t);
}

// Neither gc.get_objects nor a __del__ that its class gains meanwhile may lead to the object.
static void condemn(Object *object) {
    object_untrack(object);
    prefix_of(object)->marks |= MARK_FINALIZED;
    if (object->count > 1) object_clear(object);
}

// Breaks the cycles and gives up the collector's references. Returns how many objects were still doomed.
static size_t release_garbage(Thread *t, const WorkList *garbage, int survivors) {
    size_t count = 0;
    is_breaking_cycles = !(collector.debug & COLLECTOR_DEBUG_SAVE_ALL);
    VECTOR_EACH(entry, garbage) {
        Object *object = *entry;
        if (is_doomed(object)) {
            count++;
            if (UNLIKELY(collector.debug)) report_garbage(t, object);
            prefix_of(object)->generation = survivors;
            if (is_breaking_cycles) condemn(object);
        }
        object_release(object);
    }
    is_breaking_cycles = false;
    return count;
}

// An extension's tp_del cannot be run on a cycle, so what has one goes to gc.garbage, and all that it leads to lives
// on. Returns how many objects that was.
static size_t spare_uncollectable(Thread *t, const WorkList *garbage, int survivors) {
    size_t count = 0;
    VECTOR_EACH(object, garbage) {
        if (!is_doomed(*object) || !(*object)->type->public_delete) continue;
        count++;
        if (is_empty(collector.garbage)) collector.garbage = list_new(t);
        if (is_error(collector.garbage)) collector.garbage = VALUE_EMPTY;
        if (is_empty(collector.garbage) || is_error(list_append(t, collector.garbage, value_of(*object)))) {
            error_clear(t);
            prefix_of(*object)->generation = survivors;
        }
    }
    if (count == 0) return 0;
    spare_resurrected(garbage, survivors);
    count = 0;
    VECTOR_EACH(object, garbage) count += !is_doomed(*object);
    return count;
}

static size_t dispose_of_garbage(Thread *t, const WorkList *garbage, int survivors) {
    if (detach_weak_references(t, garbage, NULL)) {
        finalize_in_order(t, garbage);
        spare_resurrected(garbage, survivors);
        // Those that the finalisers made. One to a function lives on, as in CPython: a cleared function still works.
        detach_weak_references(t, garbage, &function_type);
    }
    return release_garbage(t, garbage, survivors);
}

// Collections

static GenerationSet members_of(int generation) {
    return generation == OLDEST ? ONLY(pace.old_generation) : ONLY(GENERATION_YOUNG + generation);
}

static void restart_counts(int generation) {
    for (int younger = YOUNGEST; younger <= generation; younger++) collector.generations[younger].count = 0;
    if (generation < OLDEST) collector.generations[generation + 1].count++;
    census_update();
    census.low_water = census.population;
}

typedef struct {
    size_t collected, uncollectable;
    bool is_partial;  // Memory was too short to list all the garbage.
} Findings;

static Findings collect_once(Thread *t, int generation) {
    if (collector.debug & COLLECTOR_DEBUG_STATS) {
        write_debug_text(t, str_format(t, "gc: collecting generation %d...\n", generation));
    }
    GenerationSet candidates = 0;
    for (int younger = YOUNGEST; younger <= generation; younger++) candidates |= members_of(younger);
    if (generation == OLDEST) pace.old_generation ^= GENERATION_OLD_EVEN ^ GENERATION_OLD_ODD;
    int survivors = generation == YOUNGEST ? GENERATION_MIDDLE : pace.old_generation;

    size_t examined = 0, found = 0, uncollectable = 0;
    bool is_partial = false;
    if (generation != YOUNGEST || census.may_have_young) {
        WORK_LIST(garbage);
        examined = find_garbage(candidates, survivors, &garbage);
        if (extensions_are_loaded) uncollectable = spare_uncollectable(t, &garbage, survivors);
        found = dispose_of_garbage(t, &garbage, survivors);
        is_partial = garbage.is_stuck;
    }

    restart_counts(generation);
    if (generation == YOUNGEST) adapt_patience(examined, found);
    if (generation == OLDEST) {
        pace.settled = census.population;
        pace.keen_turns = found >= examined / POOR_YIELD ? KEEN_TURNS : MAX(pace.keen_turns - 1, 0);
    }
    collector_reschedule();
    collector.generations[generation].collections++;
    collector.generations[generation].collected += (ssize_t)found;
    collector.generations[generation].uncollectable += (ssize_t)uncollectable;
    if (collector.debug & COLLECTOR_DEBUG_STATS) {
        write_debug_text(
            t, str_format(t, "gc: done, %zu unreachable, %zu uncollectable\n", found + uncollectable, uncollectable));
    }
    return (Findings){found, uncollectable, is_partial};
}

static Findings collect(Thread *t, int generation) {
    Findings total = {0}, found;
    do {
        found = collect_once(t, generation);
        total.collected += found.collected;
        total.uncollectable += found.uncollectable;
    } while (found.is_partial && found.collected > 0 && generation == OLDEST);
    return total;
}

static Value describe_collection(Thread *t, int generation, Findings found) {
    OWNED Value info = TRY(dict_new(t));
    TRY(dict_set(t, info, NAME(generation), small_int(generation)));
    TRY(dict_set(t, info, NAME(collected), small_int((int64_t)found.collected)));
    TRY(dict_set(t, info, NAME(uncollectable), small_int((int64_t)found.uncollectable)));
    return take(&info);
}

static void call_callbacks(Thread *t, Value phase, int generation, Findings found) {
    if (is_empty(collector.callbacks) || list_length(collector.callbacks) == 0) return;
    OWNED Value info = describe_collection(t, generation, found);
    if (is_error(info)) {
        report_unraisable(t, NULL, VALUE_EMPTY);
        return;
    }
    for (ssize_t i = 0; i < list_length(collector.callbacks); i++) {
        OWNED Value callback = retain(AS(List, collector.callbacks)->items[i]);
        OWNED Value result = CALL(t, callback, phase, info);
        if (is_error(result)) report_unraisable(t, NULL, callback);
    }
}

static const Thread *collecting_thread;

static ssize_t collect_exclusively(Thread *t, int generation, bool has_callbacks) {
    if (collector.is_running) return 0;
    collector.is_running = true;
    collecting_thread = t;
    Interlude interlude = interlude_begin(t);
    if (has_callbacks) call_callbacks(t, NAME(start), generation, (Findings){0});
    Findings found = collect(t, generation);
    if (has_callbacks) call_callbacks(t, NAME(stop), generation, found);
    interlude_end(t, interlude);
    collector.is_running = false;
    return (ssize_t)(found.collected + found.uncollectable);
}

ssize_t collector_collect(Thread *t, int generation) {
    ssize_t found = collect_exclusively(t, generation, true);
    // A program that asks for collections is watching for them.
    pace.patience = LEAST_PATIENCE;
    collector_reschedule();
    return found;
}

ssize_t collector_collect_quietly(Thread *t) { return collect_exclusively(t, OLDEST, false); }

static void untrack_if_doomed(void *context, Object *object) {
    if (is_doomed(object)) object_untrack(object);
}

void collector_forget_thread(const Thread *thread) {
    if (!collector.is_running || thread != collecting_thread) return;
    // Its garbage is on the pages of that collection's survivors, and lives on by the references that it held.
    heap_walk(LIVING_GENERATIONS | ONLY(GENERATION_DOOMED), untrack_if_doomed, NULL);
    collector.is_running = is_breaking_cycles = false;
}

// Inspection

typedef struct {
    ObjectVector *objects;
    bool has_failed;
} Listing;

static void list_object(void *context, Object *object) {
    Listing *listing = context;
    if (!vector_push(listing->objects, object)) listing->has_failed = true;
}

bool collector_list_objects(int generation, ObjectVector *objects) {
    Listing listing = {objects};
    heap_walk(generation == ALL_GENERATIONS ? LIVING_GENERATIONS : members_of(generation), list_object, &listing);
    return !listing.has_failed;
}

static void set_generation(void *generation, Object *object) { prefix_of(object)->generation = *(int *)generation; }

static void move_generations(GenerationSet from, int generation) {
    heap_walk(from, set_generation, &generation);
    census_note_promotion(from, generation);
}

// What a module makes as it loads is nearly all there to stay, so it goes to the oldest generation unexamined, and
// does not bring a full collection nearer. The limit is for a program that does its work inside an import.
static bool takes_young_on_trust(void) {
    enum { MOST_TRUSTED = 400000 };
    static ssize_t trusted;
    ssize_t growth = census.population - census.low_water;
    if (collector.modules_loading == 0 || collector.is_running || trusted + growth > MOST_TRUSTED) return false;
    trusted += growth;
    pace.settled = MIN(pace.settled, census.low_water) + growth;
    move_generations(RECENT_GENERATIONS, pace.old_generation);
    census_update();
    census.low_water = census.population;
    collector_reschedule();
    return true;
}

void collector_run_if_due(Thread *t) {
    ssize_t growth = census.population - census.low_water;
    if (!collector.is_enabled || growth < census.growth_limit) return;
    if (extensions_are_loaded && can_wait_longer(growth)) {
        census.growth_limit = growth + growth_allowed(NO_PATIENCE);
    } else if (!takes_young_on_trust()) {
        collect_exclusively(t, generation_due(), true);
    }
}

void collector_freeze(void) {
    if (collector.is_running) return;  // The pages must go on showing where that collection's survivors are.
    move_generations(LIVING_GENERATIONS, GENERATION_FROZEN);
    restart_counts(OLDEST);
}

void collector_unfreeze(void) { move_generations(ONLY(GENERATION_FROZEN), pace.old_generation); }

static void count_object(void *count, Object *object) { ++*(size_t *)count; }

size_t collector_frozen_count(void) {
    size_t count = 0;
    heap_walk(ONLY(GENERATION_FROZEN), count_object, &count);
    return count;
}
