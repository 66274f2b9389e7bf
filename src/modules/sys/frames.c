// The functions of sys that look at frames and threads, or change how they run.
#include "jit/report.h"
#include "modules/sys/sys.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/struct_sequence.h"
#include "object/upcalls.h"
#include "runtime/clock.h"
#include "runtime/global_lock.h"
#include "runtime/threads.h"
#include "vm/eval.h"

static Value sys_getframe(Thread *t, Value module, const Arg *args) {
    Frame *frame = frame_at_depth(t, MAX(args[0].integer, 0));
    if (!frame) return raise_error(t, &value_error_type, "call stack is not deep enough");
    OWNED Value object = TRY(frame_object(t, frame));
    TRY(AUDIT(t, "sys._getframe", object));
    return take(&object);
}

static Value sys_getframemodulename(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "sys._getframemodulename", small_int(args[0].integer)));
    Frame *frame = frame_at_depth(t, MAX(args[0].integer, 0));
    return frame ? retain_or_none(frame_module_name(frame)) : VALUE_NONE;
}

static Value sys_current_frames(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys._current_frames"));
    OWNED Value frames = TRY(dict_new(t));
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        Frame *frame = frame_at_depth(thread, 0);
        if (!frame) continue;
        OWNED Value object = TRY(frame_object(t, frame));
        TRY(dict_set(t, frames, small_int((int64_t)thread->identifier), object));
    }
    return take(&frames);
}

// Exceptions

static Value sys_exception(Thread *t, Value module, const Arg *args) { return retain_or_none(error_being_handled(t)); }

static Value sys_exc_info(Thread *t, Value module, const Arg *args) {
    Value exception = error_being_handled(t);
    if (!is_given(exception)) return TUPLE(t, VALUE_NONE, VALUE_NONE, VALUE_NONE);
    Value traceback = as_exception(exception)->traceback;
    return TUPLE(t, value_of(type_of(exception)), exception, is_empty(traceback) ? VALUE_NONE : traceback);
}

static Value sys_current_exceptions(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys._current_exceptions"));
    OWNED Value exceptions = TRY(dict_new(t));
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        OWNED Value exception = retain_or_none(error_being_handled(thread));
        TRY(dict_set(t, exceptions, small_int((int64_t)thread->identifier), exception));
    }
    return take(&exceptions);
}

// Tracing

typedef void TracerSetter(Thread *thread, Value function);

static Value set_on_all_threads(Thread *t, TracerSetter *set, Value function) {
    // The old functions die only after the walk, since their finalisers could let threads come and go.
    OWNED Value former = TRY(list_new(t));
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        TRY(list_append_owned(t, former, retain_or_none(thread->trace_function)));
        TRY(list_append_owned(t, former, retain_or_none(thread->profile_function)));
        set(thread, function);
    }
    return VALUE_NONE;
}

static Value sys_settrace(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys.settrace"));
    trace_set_function(t, args[0].value);
    return VALUE_NONE;
}

static Value sys_setprofile(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys.setprofile"));
    trace_set_profile(t, args[0].value);
    return VALUE_NONE;
}

static Value sys_settraceallthreads(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys.settrace"));
    return set_on_all_threads(t, trace_set_function, args[0].value);
}

static Value sys_setprofileallthreads(Thread *t, Value module, const Arg *args) {
    TRY(audit_bare(t, "sys.setprofile"));
    return set_on_all_threads(t, trace_set_profile, args[0].value);
}

static Value sys_gettrace(Thread *t, Value module, const Arg *args) { return retain_or_none(t->trace_function); }
static Value sys_getprofile(Thread *t, Value module, const Arg *args) { return retain_or_none(t->profile_function); }

static Value sys_call_tracing(Thread *t, Value module, const Arg *args) {
    int depth = t->tracing_depth;
    t->tracing_depth = 0;
    Value result = call_unpacking(t, args[0].value, args[1].value, VALUE_EMPTY);
    t->tracing_depth = depth;
    return result;
}

// Limits

static Value sys_getrecursionlimit(Thread *t, Value module, const Arg *args) {
    return small_int(recursion_limit_get());
}

static Value sys_setrecursionlimit(Thread *t, Value module, const Arg *args) {
    int limit = args[0].integer, depth = t->recursion_limit - t->recursion_remaining;
    if (limit < 1) return raise_error(t, &value_error_type, "recursion limit must be greater or equal than 1");
    if (depth >= limit) {
        return raise_error(t, &recursion_error_type,
                           "cannot set the recursion limit to %d at the recursion depth %d: the limit is too low",
                           limit, depth);
    }
    recursion_limit_set(limit);
    return VALUE_NONE;
}

static Value sys_getswitchinterval(Thread *t, Value module, const Arg *args) {
    return float_from(t, (double)global_lock_switch_interval / NANOSECONDS_PER_SECOND);
}

static Value sys_setswitchinterval(Thread *t, Value module, const Arg *args) {
    if (!(args[0].real > 0)) return raise_error(t, &value_error_type, "switch interval must be strictly positive");
    global_lock_switch_interval = (int64_t)MIN(args[0].real * NANOSECONDS_PER_SECOND, (double)SMALL_INT_MAX);
    return VALUE_NONE;
}

// There is no trampoline: compiled functions have code of their own for perf to name.
static Value sys_activate_trampoline(Thread *t, Value module, const Arg *args) {
    const char *backend = str_to_c(t, args[0].value);
    if (!backend) return VALUE_ERROR;
    if (strcmp(backend, "perf") != 0) return raise_error(t, &value_error_type, "invalid backend: %s", backend);
    report_names_code = true;
    return VALUE_NONE;
}

static Value sys_deactivate_trampoline(Thread *t, Value module, const Arg *args) {
    report_names_code = false;
    return VALUE_NONE;
}

static Value sys_is_trampoline_active(Thread *t, Value module, const Arg *args) { return bool_from(report_names_code); }

// Coroutines and asynchronous generators

static Value sys_get_origin_depth(Thread *t, Value module, const Arg *args) {
    return small_int(t->coroutine_origin_depth);
}

static Value sys_set_origin_depth(Thread *t, Value module, const Arg *args) {
    if (args[0].integer < 0) return raise_error(t, &value_error_type, "depth must be >= 0");
    t->coroutine_origin_depth = args[0].integer;
    return VALUE_NONE;
}

static const StructField hook_fields[] = {
    {"firstiter", "Called when an asynchronous generator is first iterated."},
    {"finalizer", "Called when an unfinished one is about to be collected."},
};
STRUCT_SEQUENCE_TYPE(asyncgen_hooks_type, "builtins.asyncgen_hooks",
                     "An event loop's hooks for asynchronous generators.", hook_fields, COUNT_OF(hook_fields), 0);

static Value sys_get_asyncgen_hooks(Thread *t, Value module, const Arg *args) {
    return STRUCT_SEQUENCE(t, &asyncgen_hooks_type, retain_or_none(t->async_generator_first_iteration),
                           retain_or_none(t->async_generator_finalizer));
}

static Value set_hook(Thread *t, Value *field, Value hook, const char *name, const char *event) {
    if (is_empty(hook)) return VALUE_NONE;
    if (!is_none(hook) && !is_callable(hook)) {
        return raise_error(t, &type_error_type, "callable %s expected, got %T", name, hook);
    }
    TRY(audit_bare(t, event));
    replace(field, is_none(hook) ? VALUE_EMPTY : retain(hook));
    return VALUE_NONE;
}

static Value sys_set_asyncgen_hooks(Thread *t, Value module, const Arg *args) {
    TRY(set_hook(t, &t->async_generator_finalizer, args[1].value, "finalizer", "sys.set_asyncgen_hooks_finalizer"));
    return set_hook(t, &t->async_generator_first_iteration, args[0].value, "firstiter",
                    "sys.set_asyncgen_hooks_firstiter");
}

const Method sys_frame_functions[] = {
    {"_getframe(depth: int = 0, /)", sys_getframe, "The frame that many calls out from the running one."},
    {"_getframemodulename(depth: int = 0)", sys_getframemodulename, "The name of that frame's module, or None."},
    {"_current_frames()", sys_current_frames, "The running frame of each thread, by the thread's identifier."},
    {"_current_exceptions()", sys_current_exceptions, "The exception that each thread is handling, by its identifier."},
    {"exception()", sys_exception, "The exception being handled, or None."},
    {"exc_info()", sys_exc_info, "The exception being handled, as (class, instance, traceback)."},
    {"settrace(function, /)", sys_settrace, "Have function called at each call, line, return and exception."},
    {"setprofile(function, /)", sys_setprofile, "Have function called at each call and return."},
    {"_settraceallthreads(function, /)", sys_settraceallthreads, "settrace for every thread."},
    {"_setprofileallthreads(function, /)", sys_setprofileallthreads, "setprofile for every thread."},
    {"gettrace()", sys_gettrace, "What settrace was given, or None."},
    {"getprofile()", sys_getprofile, "What setprofile was given, or None."},
    {"call_tracing(func, args: tuple, /)", sys_call_tracing, "Call func(*args) with tracing on, from inside a tracer."},
    {"getrecursionlimit()", sys_getrecursionlimit, "How deeply Python calls may nest."},
    {"setrecursionlimit(limit: int, /)", sys_setrecursionlimit, "Set how deeply Python calls may nest."},
    {"getswitchinterval()", sys_getswitchinterval, "The seconds for which a thread runs while another waits."},
    {"setswitchinterval(interval: float, /)", sys_setswitchinterval,
     "Set the seconds for which a thread runs while another waits."},
    {"activate_stack_trampoline(backend: str, /)", sys_activate_trampoline,
     "Tell a profiler the names of the functions that are compiled from now on. The only backend is 'perf'."},
    {"deactivate_stack_trampoline()", sys_deactivate_trampoline, "Stop telling the profiler of compiled functions."},
    {"is_stack_trampoline_active()", sys_is_trampoline_active, "Whether a profiler is told of compiled functions."},
    {"get_coroutine_origin_tracking_depth()", sys_get_origin_depth,
     "How many frames a new coroutine's cr_origin records."},
    {"set_coroutine_origin_tracking_depth(depth: int)", sys_set_origin_depth,
     "Set how many frames a new coroutine's cr_origin records."},
    {"get_asyncgen_hooks()", sys_get_asyncgen_hooks, "This thread's hooks for asynchronous generators."},
    {"set_asyncgen_hooks(firstiter=?, finalizer=?)", sys_set_asyncgen_hooks,
     "Set this thread's hooks for asynchronous generators."},
    {0},
};
