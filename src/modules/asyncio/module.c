// The _asyncio module: which loop each thread is running, and which task each loop is.
#include "object/module.h"

#include "modules/asyncio/asyncio.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/set.h"
#include "object/upcalls.h"
#include "runtime/threads.h"

Asyncio asyncio;

// Loops

static Value find_running_loop(Thread *t, Value module, const Arg *args) {
    return retain_or_none(t->runtime->event_loop);
}

static Value get_running_loop(Thread *t, Value module, const Arg *args) {
    Value loop = t->runtime->event_loop;
    return is_given(loop) ? retain(loop) : raise_error(t, &runtime_error_type, "no running event loop");
}

static Value set_running_loop(Thread *t, Value module, const Arg *args) {
    replace(&t->runtime->event_loop, retain(args[0].value));
    return VALUE_NONE;
}

Value event_loop_get(Thread *t) {
    if (is_given(t->runtime->event_loop)) return retain(t->runtime->event_loop);
    OWNED Value events = TRY(import_module(t, "asyncio.events"));
    OWNED Value policy = TRY(CALL_METHOD(t, events, NAME(get_event_loop_policy)));
    return CALL_METHOD(t, policy, NAME(get_event_loop));
}

static Value get_event_loop(Thread *t, Value module, const Arg *args) { return event_loop_get(t); }

Value call_with_context(Thread *t, Value object, Value name, Value first, Value second, Value context) {
    // They may be fields of a future, which the call can initialise anew.
    OWNED Value held_object = retain(object);
    OWNED Value held_context = retain(context);
    bool takes_self;
    OWNED Value method = TRY(attribute_get_method(t, held_object, name, &takes_self));
    Value values[] = {object, first, is_empty(second) ? held_context : second, held_context};
    size_t count = takes_self + (is_empty(second) ? 1 : 2);
    TRY_DISCARD(
        call_vector(t, method, values + !takes_self, count, is_empty(context) ? VALUE_EMPTY : asyncio.context_keyword));
    return VALUE_NONE;
}

Value event_loop_call_soon(Thread *t, Value loop, Value callback, Value argument, Value context) {
    return call_with_context(t, loop, NAME(call_soon), callback, argument, context);
}

// Tasks

static Value current_task_of(Thread *t, Value loop) {
    return retain_or_none(TRY(dict_find(t, asyncio.current_tasks, loop)));
}

Value current_task_enter(Thread *t, Value loop, Value task) {
    OWNED Value current = dict_length(asyncio.current_tasks) == 0 ? VALUE_NONE : TRY(current_task_of(t, loop));
    if (is_none(current)) return dict_set(t, asyncio.current_tasks, loop, task);
    return raise_error(t, &runtime_error_type, "Cannot enter into task %R while another task %R is being executed.",
                       task, current);
}

Value current_task_leave(Thread *t, Value loop, Value task) {
    Hash hash;
    TRY(hash_of(t, loop, &hash));
    OWNED Value current = retain_or_none(TRY(dict_find_hashed(t, asyncio.current_tasks, loop, hash)));
    if (same(current, task) && !is_none(current)) {
        TRY_DISCARD(dict_pop_hashed(t, asyncio.current_tasks, loop, hash));
        return VALUE_NONE;
    }
    return raise_error(t, &runtime_error_type, "Leaving task %R does not match the current task %R.", task, current);
}

Value current_task_swap(Thread *t, Value loop, Value task) {
    OWNED Value current = TRY(current_task_of(t, loop));
    TRY(is_none(task) ? dict_delete(t, asyncio.current_tasks, loop) : dict_set(t, asyncio.current_tasks, loop, task));
    return take(&current);
}

static Value current_task(Thread *t, Value module, const Arg *args) {
    OWNED Value loop = is_none(args[0].value) ? TRY(get_running_loop(t, module, args)) : retain(args[0].value);
    return current_task_of(t, loop);
}

static Value enter_task(Thread *t, Value module, const Arg *args) {
    return current_task_enter(t, args[0].value, args[1].value);
}
static Value leave_task(Thread *t, Value module, const Arg *args) {
    return current_task_leave(t, args[0].value, args[1].value);
}
static Value swap_task(Thread *t, Value module, const Arg *args) {
    return current_task_swap(t, args[0].value, args[1].value);
}

static Value register_task(Thread *t, Value module, const Arg *args) {
    return CALL_METHOD(t, asyncio.scheduled_tasks, NAME(add), args[0].value);
}

static Value unregister_task(Thread *t, Value module, const Arg *args) {
    return CALL_METHOD(t, asyncio.scheduled_tasks, NAME(discard), args[0].value);
}

static Value register_eager_task(Thread *t, Value module, const Arg *args) {
    return set_add(t, asyncio.eager_tasks, args[0].value);
}

static Value unregister_eager_task(Thread *t, Value module, const Arg *args) {
    TRY(set_discard(t, asyncio.eager_tasks, args[0].value));
    return VALUE_NONE;
}

// The module

static Value make_registries(Thread *t) {
    OWNED Value weak_set = TRY(import_attribute(t, "weakref", NAME(WeakSet)));
    replace(&asyncio.scheduled_tasks, TRY(call_vector(t, weak_set, NULL, 0, VALUE_EMPTY)));
    replace(&asyncio.eager_tasks, TRY(set_new(t)));
    replace(&asyncio.context_keyword, TRY(TUPLE(t, NAME(context))));
    replace(&asyncio.current_tasks, TRY(dict_new(t)));
    return VALUE_NONE;
}

// They are fetched now, since some are first needed at shutdown, when nothing can be imported.
static Value import_helpers(Thread *t) {
    const struct {
        Value *field;
        const char *module;
        Value name;
    } imports[] = {
        {&asyncio.cancelled_error, "asyncio.exceptions", NAME(CancelledError)},
        {&asyncio.invalid_state_error, "asyncio.exceptions", NAME(InvalidStateError)},
        {&asyncio.future_repr, "asyncio.base_futures", NAME(_future_repr)},
        {&asyncio.task_repr, "asyncio.base_tasks", NAME(_task_repr)},
        {&asyncio.task_get_stack, "asyncio.base_tasks", NAME(_task_get_stack)},
        {&asyncio.task_print_stack, "asyncio.base_tasks", NAME(_task_print_stack)},
        {&asyncio.is_coroutine, "asyncio.coroutines", NAME(iscoroutine)},
        {&asyncio.extract_stack, "traceback", NAME(extract_stack)},
        {&asyncio.copy_context, "_contextvars", NAME(copy_context)},
    };
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        OWNED Value imported = TRY(import_attribute(t, imports[i].module, imports[i].name));
        bool must_be_class = imports[i].field <= &asyncio.invalid_state_error;
        if (must_be_class && !is_exception_class(imported)) {
            return raise_error(t, &type_error_type, "asyncio.%U is not an exception class", imports[i].name);
        }
        replace(imports[i].field, take(&imported));
    }
    return VALUE_NONE;
}

// The asyncio package takes these names while it is being imported, so they are added before it is.
static Value asyncio_populate(Thread *t, Value module) {
    if (is_empty(asyncio.current_tasks)) TRY(make_registries(t));
    TRY(module_add_type(t, module, &future_type));
    TRY(module_add_type(t, module, &task_type));
    TRY(module_add(t, module, "_current_tasks", retain(asyncio.current_tasks)));
    TRY(module_add(t, module, "_scheduled_tasks", retain(asyncio.scheduled_tasks)));
    TRY(module_add(t, module, "_eager_tasks", retain(asyncio.eager_tasks)));
    return import_helpers(t);
}

static const Method asyncio_functions[] = {
    {"get_event_loop()", get_event_loop, "Return the running event loop, or else the one that the policy gives."},
    {"get_running_loop()", get_running_loop,
     "Return the event loop that this thread is running, or raise RuntimeError."},
    {"_get_running_loop()", find_running_loop, "Return the event loop that this thread is running, or None."},
    {"_set_running_loop(loop, /)", set_running_loop, "Record the event loop that this thread is running."},
    {"current_task(loop=None)", current_task, "Return the task that the loop is running, or None."},
    {"_enter_task(loop, task)", enter_task, "Record that the loop has started a step of the task."},
    {"_leave_task(loop, task)", leave_task, "Record that the step is over."},
    {"_swap_current_task(loop, task)", swap_task, "Make task, or None, the current one, and return the former."},
    {"_register_task(task)", register_task, "Have all_tasks() know of a task."},
    {"_unregister_task(task)", unregister_task, "Undo _register_task."},
    {"_register_eager_task(task)", register_eager_task, "Have all_tasks() know of a task that is starting eagerly."},
    {"_unregister_eager_task(task)", unregister_eager_task, "Undo _register_eager_task."},
    {0},
};

NATIVE_MODULE(_asyncio, .doc = "The futures and tasks of asyncio, written in C.", .functions = asyncio_functions,
              .populate = asyncio_populate);
