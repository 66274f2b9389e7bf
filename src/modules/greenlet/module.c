// _greenlet: the greenlet type as programs see it.
#include "modules/greenlet/greenlet.h"

#include <time.h>

#include "modules/contextvars.h"
#include "modules/module_exception.h"
#include "object/attribute.h"
#include "object/collector.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/module.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/eval.h"

Type *greenlet_error_type, *greenlet_exit_type;

// Life

Value greenlet_new(Thread *t, Type *type, Value parent) {
    GreenletState *state = TRY_ALLOCATE(t, memory_allocate_zeroed(sizeof *state));
    Value self = object_new(t, type, 0);
    if (is_error(self)) {
        memory_free(state);
        return VALUE_ERROR;
    }
    state->parent = retain(parent);
    AS(Greenlet, self)->state = state;
    return self;
}

static Value greenlet_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    // object.__new__ knows how to refuse an abstract class.
    if (as_type(type)->flags & TYPE_ABSTRACT) return table_create(t, object_type.table, type, NULL, 0, VALUE_EMPTY);
    OWNED Value current = TRY(greenlet_current(t));
    return greenlet_new(t, as_type(type), current);
}

// The frames of a suspended greenlet are out of the collector's sight, so all that they refer to counts as alive.
static void greenlet_traverse(Object *self, Visitor *visitor) {
    const GreenletState *state = ((Greenlet *)self)->state;
    visit(visitor, state->run);
    visit(visitor, state->parent);
    visit(visitor, state->main);
    visit(visitor, state->context);
    visit(visitor, state->outermost_handled);
}

static void greenlet_clear(Object *self) {
    GreenletState *state = ((Greenlet *)self)->state;
    clear(&state->run);
    clear(&state->context);
    clear(&state->outermost_handled);
}

static void greenlet_destroy(Object *self) {
    GreenletState *state = ((Greenlet *)self)->state;
    greenlet_clear(self);
    if (state->stack) stack_free(state->stack);
    release(state->parent);
    release(state->main);
    memory_free(state);
}

// Attributes

static bool is_dead(Value self) {
    GreenletPhase phase = greenlet_state(self)->phase;
    return phase == GREENLET_DEAD || (phase == GREENLET_ACTIVE && !greenlet_family_of(self));
}

// The thread that is running the greenlet at this moment, or NULL.
static Thread *thread_running(Value self) {
    const Family *family = greenlet_family_of(self);
    return family && same(family->current, self) ? family->thread : NULL;
}

static Value get_dead(Thread *t, Value self) { return bool_from(is_dead(self)); }

static Value greenlet_truth(Thread *t, Value self) {
    return bool_from(greenlet_state(self)->phase == GREENLET_ACTIVE && !is_dead(self));
}

static Value get_run(Thread *t, Value self) {
    const GreenletState *state = greenlet_state(self);
    if (state->phase == GREENLET_UNSTARTED && !is_empty(state->run)) return retain(state->run);
    return raise_error(t, &attribute_error_type, "run");
}

static Value set_run(Thread *t, Value self, Value function) {
    GreenletState *state = greenlet_state(self);
    if (greenlet_is_main(self)) {
        return raise_error(t, &attribute_error_type, "Main greenlets do not have a run attribute.");
    }
    if (state->phase != GREENLET_UNSTARTED) {
        return raise_error(t, &attribute_error_type, "run cannot be set after the start of the greenlet");
    }
    replace(&state->run, retain(function));
    return VALUE_NONE;
}

static Value get_parent(Thread *t, Value self) { return retain_or_none(greenlet_state(self)->parent); }

Value greenlet_set_parent(Thread *t, Value self, Value parent) {
    if (is_empty(parent)) return raise_error(t, &attribute_error_type, "can't delete attribute");
    if (greenlet_is_main(self)) {
        return raise_error(t, &attribute_error_type, "cannot set the parent of a main greenlet");
    }
    if (!is_greenlet(parent)) {
        return raise_error(t, &type_error_type, "GreenletChecker: Expected any type of greenlet, not %T", parent);
    }
    if (greenlet_descends_from(parent, self)) return raise_error(t, &value_error_type, "cyclic parent chain");
    GreenletState *state = greenlet_state(self);
    if (state->phase != GREENLET_UNSTARTED && !same(greenlet_main_of(parent), state->main)) {
        return raise_error(t, &value_error_type, "parent cannot be on a different thread");
    }
    replace(&state->parent, retain(parent));
    return VALUE_NONE;
}

static Value get_frame(Thread *t, Value self) {
    const Stack *stack = greenlet_state(self)->stack;
    if (!stack || is_dead(self) || thread_running(self) || !stack->frames.frame) return VALUE_NONE;
    return frame_object(t, stack->frames.frame);
}

// Where the greenlet's context is kept now, or NULL with an exception raised.
static Value *context_place(Thread *t, Value self, const char *verb) {
    const Thread *thread = thread_running(self);
    if (!thread) return &greenlet_state(self)->context;
    if (thread == t) return &t->context;
    raise_error(t, &value_error_type, "cannot %s context of a greenlet that is running in a different thread", verb);
    return NULL;
}

static Value get_context(Thread *t, Value self) {
    const Value *place = context_place(t, self, "get");
    return place ? retain_or_none(*place) : VALUE_ERROR;
}

static Value set_context(Thread *t, Value self, Value context) {
    if (is_empty(context)) return raise_error(t, &attribute_error_type, "can't delete context attribute");
    if (!is_none(context) && !has_type(context, &context_type)) {
        return raise_error(t, &type_error_type, "greenlet context must be a contextvars.Context or None");
    }
    Value *place = context_place(t, self, "set");
    if (!place) return VALUE_ERROR;
    replace(place, is_none(context) ? VALUE_EMPTY : retain(context));
    return VALUE_NONE;
}

static Value get_stack_saved(Thread *t, Value self) { return small_int(0); }

static Value set_dict(Thread *t, Value self, Value dict) {
    if (is_empty(dict)) return raise_error(t, &type_error_type, "__dict__ may not be deleted");
    return object_set_dict(t, self, dict);
}

// Methods

static Value greenlet_initialize(Thread *t, Value self, const Arg *args) {
    if (!is_empty(args[0].value)) TRY(set_run(t, self, args[0].value));
    return is_none(args[1].value) ? VALUE_NONE : greenlet_set_parent(t, self, args[1].value);
}

static Value method_switch(Thread *t, Value self, const Arg *args) {
    OWNED Value arguments = TRY(tuple_from_values(t, args[0].rest->values, args[0].rest->count));
    return greenlet_switch(t, self, arguments, args[1].value);
}

static Value method_throw(Thread *t, Value self, const Arg *args) {
    return greenlet_throw(t, self, args[0].value, args[1].value, args[2].value);
}

static Value method_get_state(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &type_error_type, "cannot serialize '%T' object", self);
}

static const char *describe_phase(Thread *t, Value self) {
    if (is_dead(self)) return greenlet_state(self)->phase == GREENLET_DEAD ? "dead" : "(thread exited) dead";
    if (greenlet_state(self)->phase == GREENLET_UNSTARTED) return "pending";
    return thread_running(self) == t ? "current active started" : "suspended active started";
}

static Value greenlet_repr(Thread *t, Value self) {
    return str_format(t, "<%T object at %p (otid=%p) %s%s>", self, as_object(self), as_object(greenlet_main_of(self)),
                      describe_phase(t, self), greenlet_is_main(self) && !is_dead(self) ? " main" : "");
}

static Value get_current(Thread *t, Value module, const Arg *args) { return greenlet_current(t); }

static Value get_trace(Thread *t, Value module, const Arg *args) {
    return retain_or_none(AS(Family, TRY(greenlet_family(t)))->trace);
}

static Value set_trace(Thread *t, Value module, const Arg *args) {
    Family *family = AS(Family, TRY(greenlet_family(t)));
    Value former = take(&family->trace);
    if (!is_none(args[0].value)) family->trace = retain(args[0].value);
    return is_empty(former) ? VALUE_NONE : former;
}

// The package's binary may search the heap when a thread ends. Nothing here needs to, so that never takes any time.
static Value enable_cleanup(Thread *t, Value module, const Arg *args) { return VALUE_NONE; }
static Value get_cleanup_clocks(Thread *t, Value module, const Arg *args) { return small_int(0); }

// The type has these too.
#define SHARED_FUNCTIONS                                                                                    \
    {"getcurrent()", get_current, "The greenlet that is running."},                                         \
        {"gettrace()", get_trace, "This thread's trace function, or None."}, {                              \
        "settrace(callback, /)", set_trace,                                                                 \
            "Call callback(event, (origin, target)) at each switch on this thread. Returns the former one." \
    }

static const Method methods[] = {
    {"switch($self, /, *args, **kwargs)", method_switch,
     "Start or resume this greenlet with the arguments. Returns what is sent when control comes back."},
    {"throw($self, type=?, value=?, traceback=?, /)", method_throw,
     "Switch to this greenlet and raise an exception there, by default GreenletExit."},
    {"__getstate__($self, /)", method_get_state, "A greenlet cannot be pickled or copied."},
    SHARED_FUNCTIONS,
    {0},
};

static const Getter getters[] = {
    {"__dict__", object_get_dict, set_dict},
    {"run", get_run, set_run, "The function to run, until it has started."},
    {"parent", get_parent, greenlet_set_parent, "Where control goes when this greenlet ends."},
    {"dead", get_dead, NULL, "Whether it has ended."},
    {"gr_frame", get_frame, NULL, "The frame in which it is suspended, or None."},
    {"gr_context", get_context, set_context, "Its contextvars.Context, or None."},
    {"_stack_saved", get_stack_saved, NULL, "How much of its stack was copied aside: none, since it has its own."},
    {0},
};

static Value greenlet_populate(Thread *t, Type *type, Value dict) {
    TRY(dict_set_owned(t, dict, "error", retain(value_of(greenlet_error_type))));
    return dict_set_owned(t, dict, "GreenletExit", retain(value_of(greenlet_exit_type)));
}

static TypeTable greenlet_table = {
    .fields = FIELDS(Greenlet, dict, dict),
    .traverse = greenlet_traverse,
    .clear = greenlet_clear,
    .destroy = greenlet_destroy,
    .wind_up = greenlet_finalize,
    .finalize = greenlet_finalize,
    .create = greenlet_create,
    .initializer = {"greenlet(run=?, parent=None)", greenlet_initialize},
    .methods = methods,
    .getters = getters,
    .populate = greenlet_populate,
    .repr = greenlet_repr,
    .truth = greenlet_truth,
};

STATIC_TYPE(greenlet_type, .name = "greenlet.greenlet", .basic_size = sizeof(Greenlet),
            .dict_offset = offsetof(Greenlet, dict),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SUBCLASSABLE, .table = &greenlet_table,
            .doc = "A function that runs on a stack of its own, whenever it is switched to.");

// The module

static const Method functions[] = {
    SHARED_FUNCTIONS,
    {"enable_optional_cleanup(enabled, /)", enable_cleanup, "Has no effect: a thread's end needs no such clean-up."},
    {"get_clocks_used_doing_optional_cleanup()", get_cleanup_clocks, "Zero."},
    {0},
};

static Value populate(Thread *t, Value module) {
    TRY(module_add_exception(t, module, "greenlet.error", &exception_type, &greenlet_error_type));
    TRY(module_add_exception(t, module, "greenlet.GreenletExit", &base_exception_type, &greenlet_exit_type));
    TRY(module_add_type(t, module, &greenlet_type));
    TRY(module_add(t, module, "_C_API", greenlet_capsule(t)));
    TRY(module_add(t, module, "CLOCKS_PER_SEC", small_int(CLOCKS_PER_SEC)));
    TRY(module_add(t, module, "GREENLET_USE_CONTEXT_VARS", VALUE_TRUE));
    TRY(module_add(t, module, "GREENLET_USE_GC", VALUE_TRUE));
    TRY(module_add(t, module, "GREENLET_USE_STANDARD_THREADING", VALUE_TRUE));
    return module_add(t, module, "GREENLET_USE_TRACING", VALUE_TRUE);
}

NATIVE_MODULE(_greenlet, .doc = "Coroutines with stacks of their own, for the greenlet package.",
              .functions = functions, .populate = populate);
