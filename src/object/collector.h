// The cycle collector, and the parts of destruction that types take part in.
#pragma once
#include "base/vector.h"
#include "object/heap.h"
#include "object/type.h"

enum { GENERATION_COUNT = 3 };

typedef struct {
    ssize_t threshold, count;
    ssize_t collections, collected, uncollectable;
} Generation;

enum {
    COLLECTOR_DEBUG_STATS = 1 << 0,
    COLLECTOR_DEBUG_COLLECTABLE = 1 << 1,
    COLLECTOR_DEBUG_UNCOLLECTABLE = 1 << 2,
    COLLECTOR_DEBUG_SAVE_ALL = 1 << 5,
};

typedef struct {
    bool is_enabled, is_running;
    int debug;
    int modules_loading;  // How many imports are under way.
    Generation generations[GENERATION_COUNT];
    Value garbage, callbacks;  // The lists of the gc module; VALUE_EMPTY until that is imported.
} Collector;
extern Collector collector;

// Answers INTERRUPT_COLLECT: collects whichever generation is due, if the collector is enabled.
void collector_run_if_due(Thread *t);
// Collects `generation` (0 to 2) and those younger, and says how many objects it found unreachable.
// Keeps the pending exception.
ssize_t collector_collect(Thread *t, int generation);
// A full collection that calls none of gc.callbacks, for shutdown.
ssize_t collector_collect_quietly(Thread *t);

// To be called when `is_enabled` or a threshold has changed.
void collector_reschedule(void);
// How many more objects there are than after the last collection.
ssize_t collector_young_count(void);

typedef VECTOR(Object *) ObjectVector;
enum { ALL_GENERATIONS = -1 };
// Appends the tracked objects of a generation, borrowed. False if memory ran out.
bool collector_list_objects(int generation, ObjectVector *objects);
// Hides all tracked objects from later collections, or hands them back to the oldest generation.
void collector_freeze(void);
void collector_unfreeze(void);
size_t collector_frozen_count(void);

// Extensions count on the alignment that malloc gives, which takes an even number of words before the header.
enum { FOREIGN_ALIGNMENT = 16 };

ALWAYS_INLINE Space space_of(const Type *type) {
    if (!(type->flags & (TYPE_COLLECTED | TYPE_SHAPED))) return SPACE_PLAIN;
    return type->flags & (TYPE_SHAPED | TYPE_FOREIGN_LAYOUT) ? SPACE_SHAPED : SPACE_COLLECTED;
}

// Whether the object has a Prefix. Immortal objects may be static data, so they count as having none.
ALWAYS_INLINE bool has_prefix(const Object *object) {
    return (object->type->flags & TYPE_COLLECTED) && !is_immortal(object);
}

ALWAYS_INLINE bool is_tracked(Value v) {
    return is_object(v) && has_prefix(as_object(v)) && prefix_of(as_object(v))->generation != GENERATION_UNTRACKED;
}

// Hides an object from the collector: while it is incomplete, or because it can be part of no cycle.
ALWAYS_INLINE void object_untrack(void *object) { prefix_of(object)->generation = GENERATION_UNTRACKED; }
// Hands an untracked object back.
void object_track(Object *object);

// Shows the visitor every reference that the object owns.
void object_traverse(Object *object, Visitor *visitor);
// Runs the finaliser of an object that has one, unless it has run before. Keeps the pending exception.
void object_finalize(Thread *t, Object *object);

// What object_destroy does for a type with no `dispose`; one that has may leave it the unusual cases.
void object_destroy_generically(Object *object);

// The function that object_destroy comes down to.
typedef void Destroyer(Object *object);
ALWAYS_INLINE Destroyer *object_destroyer(const Object *object) {
    return object->type->table->dispose ? object->type->table->dispose : object_destroy_generically;
}

// A `dispose` function that releases other objects brackets its work with these, so that a long chain is
// freed without deep recursion:
//
//     if (!destruction_enter(self)) return;  // Put off: `dispose` will be called again.
//     ...release the items, free the memory...
//     destruction_leave();
//
// It need not untrack the object, since the collector ignores one whose count is zero. But if the type is weakly
// referable, it must first call weakrefs_notify for an object that has MARK_WEAKLY_REFERENCED.

enum { DESTRUCTION_DEPTH_LIMIT = 50 };

typedef struct {
    int depth;
    Object *postponed;  // Linked through their counts, which are kept negative.
} Destruction;
extern Destruction destruction;

void destruction_postpone(Object *object);
void destruction_resume(void);

ALWAYS_INLINE bool destruction_enter(Object *object) {
    if (UNLIKELY(destruction.depth >= DESTRUCTION_DEPTH_LIMIT)) {
        destruction_postpone(object);
        return false;
    }
    destruction.depth++;
    return true;
}

ALWAYS_INLINE void destruction_leave(void) {
    destruction.depth--;
    if (UNLIKELY(destruction.postponed) && destruction.depth == 0) destruction_resume();
}

// Brackets Python code that a destruction runs, such as a finaliser. That code starts with no exception pending,
// and what it drops is freed at once, however deep the destruction had gone.
typedef struct {
    Destruction destruction;
    Value exception;
} Interlude;
Interlude interlude_begin(Thread *t);
void interlude_end(Thread *t, Interlude interlude);
