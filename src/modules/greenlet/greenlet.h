// Greenlets: coroutines that have whole stacks, and that pass control to one another by name. The `greenlet` package
// gets this module in place of its own binary, which works by forging CPython's frames.
#pragma once
#include "modules/greenlet/stack.h"
#include "object/type.h"

typedef enum { GREENLET_UNSTARTED, GREENLET_ACTIVE, GREENLET_DEAD } GreenletPhase;

typedef struct {
    GreenletPhase phase;
    bool was_finalized;
    Value run;              // Until it starts; or VALUE_EMPTY.
    Value parent;           // VALUE_EMPTY only for a thread's main greenlet. Parents never form a cycle.
    Value main;             // Once it has started, the main greenlet of its thread, unless it is that one.
    struct Family *family;  // Of a main greenlet, for as long as its thread lives.
    Stack *stack;           // While it is active.

    // What belongs to the thread while this greenlet runs.
    Value context;
    Value outermost_handled;
    HandledException *handled;
    int recursion_depth, tracing_depth;
} GreenletState;

// Extensions derive types from this one, so it has the size that the package's header gives.
typedef struct {
    Object header;
    void *public_weak_list;
    Value dict;
    GreenletState *state;
} Greenlet;
PUBLIC_SIZE(Greenlet, 40);

// The greenlets of one thread, which owns this object.
typedef struct Family {
    Object header;
    Value main, current;
    Value trace;   // Or VALUE_EMPTY.
    Value doomed;  // A list of greenlets that other threads have dropped, and that only this one can end.
    Thread *thread;
    Stack own_stack;

    // What the last jump carried, until its target has taken it. An exception travels on the thread.
    Value origin, arguments, keywords;
    Value function;  // For a greenlet that starts.
} Family;

extern Type greenlet_type;
extern Type *greenlet_error_type, *greenlet_exit_type;

ALWAYS_INLINE bool is_greenlet(Value v) { return is_instance_of(v, &greenlet_type); }
ALWAYS_INLINE GreenletState *greenlet_state(Value v) { return AS(Greenlet, v)->state; }
ALWAYS_INLINE bool greenlet_is_main(Value v) { return is_empty(greenlet_state(v)->parent); }

// An unstarted greenlet of `type`. With a `parent` of VALUE_EMPTY it is fit to be a main one.
Value greenlet_new(Thread *t, Type *type, Value parent);
// True of the ancestor itself too.
bool greenlet_descends_from(Value self, Value ancestor);
Value greenlet_set_parent(Thread *t, Value self, Value parent);

// The thread's Family, borrowed, and made if need be. This is when its doomed greenlets are ended.
Value greenlet_family(Thread *t);
Value greenlet_current(Thread *t);
// The main greenlet of the thread that `self` runs on, or would; borrowed.
Value greenlet_main_of(Value self);
// That thread's Family, or NULL if it has ended.
ALWAYS_INLINE Family *greenlet_family_of(Value self) { return greenlet_state(greenlet_main_of(self))->family; }

// target.switch(*arguments, **keywords); `keywords` may be VALUE_EMPTY.
Value greenlet_switch(Thread *t, Value target, Value arguments, Value keywords);
// target.throw(first, value, traceback). Any of the three may be VALUE_EMPTY.
Value greenlet_throw(Thread *t, Value target, Value first, Value value, Value traceback);
// Unwinds a suspended greenlet that nothing refers to any more.
void greenlet_finalize(Thread *t, Value self);
