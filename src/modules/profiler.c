// _lsprof, behind cProfile: a sys.monitoring tool that times every call. It keeps a tally for each function, and
// within that one for each function that it called.
#include <stdlib.h>

#include "base/address_map.h"
#include "base/vector.h"
#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/struct_sequence.h"
#include "object/upcalls.h"
#include "runtime/clock.h"
#include "vm/monitoring.h"

typedef struct {
    Value subject;  // A code object, or the description of a built-in function.
    int64_t call_count, recursive_count;
    int64_t total_time, own_time;  // In the clock's ticks.
    int depth;                     // How many of its calls are under way.
    AddressMap callees;            // From a function's Tally to that of the calls made to it from here.
} Tally;

typedef struct {
    Tally *function, *from_caller;  // The second may be NULL.
    int64_t start, time_in_callees;
} Call;

typedef struct {
    Object header;
    Value timer;  // Or VALUE_EMPTY, for the monotonic clock.
    double timer_unit;
    AddressMap tallies;  // By code object or Method.
    VECTOR(Call) calls;
    bool is_enabled, tallies_callees, tallies_builtins, is_in_timer;
} Profiler;

static Profiler *as_profiler(Value self) { return AS(Profiler, self); }

// Timing

static Value ticks_from(Thread *t, const Profiler *profiler, Value reading, int64_t *ticks) {
    if (profiler->timer_unit > 0) return int_to_int64(t, reading, ticks);
    double seconds = 0;
    TRY(number_to_double(t, reading, &seconds));
    OWNED Value nanoseconds = TRY(int_from_double(t, seconds * NANOSECONDS_PER_SECOND));
    return int_to_int64(t, nanoseconds, ticks);
}

static int64_t read_clock(Thread *t, Profiler *profiler) {
    if (is_empty(profiler->timer)) return monotonic_now();
    OWNED Value timer = retain(profiler->timer);
    int64_t ticks = 0;
    profiler->is_in_timer = true;
    OWNED Value reading = call_vector(t, timer, NULL, 0, VALUE_EMPTY);
    if (is_error(reading) || is_error(ticks_from(t, profiler, reading, &ticks))) report_unraisable(t, NULL, timer);
    profiler->is_in_timer = false;
    return ticks;
}

// Consumes `subject`. NULL if memory ran out.
static Tally *add_tally(AddressMap *tallies, const void *key, Value subject) {
    Tally *tally = calloc(1, sizeof(Tally));
    if (tally && address_map_add(tallies, (uintptr_t)key, tally)) {
        tally->subject = subject;
        return tally;
    }
    free(tally);
    release(subject);
    return NULL;
}

static Value begin_call(Thread *t, Profiler *profiler, Tally *function) {
    Call call = {function};
    if (profiler->tallies_callees && profiler->calls.count > 0) {
        AddressMap *callees = &vector_last(&profiler->calls).function->callees;
        call.from_caller = address_map_find(callees, (uintptr_t)function);
        if (!call.from_caller)
            call.from_caller = TRY_ALLOCATE(t, add_tally(callees, function, retain(function->subject)));
        call.from_caller->depth++;
    }
    function->depth++;
    call.start = read_clock(t, profiler);
    return vector_push(&profiler->calls, call) ? VALUE_NONE : raise_memory_error(t);
}

// A recursive call's time is already part of the outermost one's.
static void count_call(Tally *tally, int64_t total_time, int64_t own_time) {
    tally->call_count++;
    tally->own_time += own_time;
    if (--tally->depth == 0) {
        tally->total_time += total_time;
    } else {
        tally->recursive_count++;
    }
}

// Calls that began before profiling did have no entry.
static void end_call(Thread *t, Profiler *profiler) {
    if (profiler->calls.count == 0) return;
    int64_t now = read_clock(t, profiler);
    if (profiler->calls.count == 0) return;
    Call call = vector_pop(&profiler->calls);
    int64_t time = now - call.start;
    if (profiler->calls.count > 0) vector_last(&profiler->calls).time_in_callees += time;
    count_call(call.function, time, time - call.time_in_callees);
    if (call.from_caller) count_call(call.from_caller, time, time - call.time_in_callees);
}

// Callbacks

static Value on_python_start(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    const Object *code = as_object(args[0].value);
    Tally *tally = address_map_find(&profiler->tallies, (uintptr_t)code);
    if (!tally) tally = TRY_ALLOCATE(t, add_tally(&profiler->tallies, code, retain(args[0].value)));
    return begin_call(t, profiler, tally);
}

static Value on_python_end(Thread *t, Value self, const Arg *args) {
    end_call(t, as_profiler(self));
    return VALUE_NONE;
}

// The Method that a call with this first argument runs, or NULL.
static const Method *native_method(Value callee, Value first) {
    if (is_builtin_function(callee)) return AS(BuiltinFunction, callee)->method;
    if (!is_method_descriptor(callee) || same(first, VALUE_MISSING)) return NULL;
    return is_instance_of(first, AS(MethodDescriptor, callee)->owner) ? AS(MethodDescriptor, callee)->method : NULL;
}

static Value describe_native(Thread *t, Value callee) {
    if (is_method_descriptor(callee)) return repr_of(t, callee);
    const BuiltinFunction *function = AS(BuiltinFunction, callee);
    Value name = TRY(method_name(t, function->method));
    Value descriptor = is_empty(function->self) ? VALUE_EMPTY : type_lookup(type_of(function->self), name);
    if (!is_empty(descriptor) && is_method_descriptor(descriptor)) return repr_of(t, descriptor);
    if (is_given(function->module) && is_str(function->module)) {
        return str_format(t, "<built-in method %U.%U>", function->module, name);
    }
    return str_format(t, "<built-in method %U>", name);
}

static Value on_call(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    const Method *method = profiler->tallies_builtins ? native_method(args[2].value, args[3].value) : NULL;
    if (!method) return VALUE_NONE;
    Tally *tally = address_map_find(&profiler->tallies, (uintptr_t)method);
    if (!tally) tally = TRY_ALLOCATE(t, add_tally(&profiler->tallies, method, TRY(describe_native(t, args[2].value))));
    return begin_call(t, profiler, tally);
}

static Value on_native_end(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    if (profiler->tallies_builtins && native_method(args[2].value, args[3].value)) end_call(t, profiler);
    return VALUE_NONE;
}

static const Method callbacks[EVENT_COUNT] = {
    [EVENT_PY_START] = {"on_start($self, code: code, offset, /)", on_python_start},
    [EVENT_PY_RESUME] = {"on_resume($self, code: code, offset, /)", on_python_start},
    [EVENT_PY_THROW] = {"on_throw($self, code: code, offset, exception, /)", on_python_start},
    [EVENT_PY_RETURN] = {"on_return($self, code, offset, value, /)", on_python_end},
    [EVENT_PY_YIELD] = {"on_yield($self, code, offset, value, /)", on_python_end},
    [EVENT_PY_UNWIND] = {"on_unwind($self, code, offset, exception, /)", on_python_end},
    [EVENT_CALL] = {"on_call($self, code, offset, callee, first, /)", on_call},
    [EVENT_C_RETURN] = {"on_native_return($self, code, offset, callee, first, /)", on_native_end},
    [EVENT_C_RAISE] = {"on_native_raise($self, code, offset, callee, first, /)", on_native_end},
};

// Methods

static Value profiler_enable(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    if (!is_empty(monitoring.tool_names[PROFILER_TOOL])) {
        return raise_error(t, &value_error_type, "Another profiling tool is already active");
    }
    if (!is_empty(args[0].value)) profiler->tallies_callees = TRY_TEST(truth_of(t, args[0].value));
    if (!is_empty(args[1].value)) profiler->tallies_builtins = TRY_TEST(truth_of(t, args[1].value));
    EventSet events = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (!callbacks[event].function) continue;
        replace(&monitoring.callbacks[PROFILER_TOOL][event],
                TRY(builtin_function_new(t, &callbacks[event], self, VALUE_EMPTY)));
        if (event < EVENT_C_RETURN) events |= 1U << event;
    }
    replace(&monitoring.tool_names[PROFILER_TOOL], retain(NAME(cProfile)));
    interest_set_for_tool(&monitoring.interest, PROFILER_TOOL, events);
    profiler->is_enabled = true;
    return VALUE_NONE;
}

static Value check_not_timing(Thread *t, Value self, const char *action) {
    if (!as_profiler(self)->is_in_timer) return VALUE_NONE;
    return raise_error(t, &runtime_error_type, "cannot %s profiler in external timer", action);
}

static Value profiler_disable(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    TRY(check_not_timing(t, self, "disable"));
    if (!profiler->is_enabled) return VALUE_NONE;
    profiler->is_enabled = false;
    interest_set_for_tool(&monitoring.interest, PROFILER_TOOL, 0);
    for (Event event = 0; event < EVENT_COUNT; event++) clear(&monitoring.callbacks[PROFILER_TOOL][event]);
    clear(&monitoring.tool_names[PROFILER_TOOL]);
    while (profiler->calls.count > 0) end_call(t, profiler);
    return VALUE_NONE;
}

// The map is a copy, since releasing a subject may run code that uses the profiler.
static void free_tallies(AddressMap tallies) {
    ADDRESS_MAP_EACH(entry, &tallies) {
        Tally *tally = entry->value;
        free_tallies(tally->callees);
        release(tally->subject);
        free(tally);
    }
    address_map_free(&tallies);
}

static void forget_everything(Object *self) {
    Profiler *profiler = (Profiler *)self;
    AddressMap tallies = profiler->tallies;
    profiler->tallies = (AddressMap){0};
    vector_free(&profiler->calls);
    free_tallies(tallies);
}

static Value profiler_clear(Thread *t, Value self, const Arg *args) {
    TRY(check_not_timing(t, self, "clear"));
    forget_everything(as_object(self));
    return VALUE_NONE;
}

static const StructField entry_fields[] = {
    {"code", "The code object, or the description of a built-in function."},
    {"callcount", "How many times it was called."},
    {"reccallcount", "How many of those calls were recursive."},
    {"totaltime", "The seconds spent in it."},
    {"inlinetime", "The same, without those spent in what it called."},
    {"calls", "A profiler_subentry for each function that it called, or None."},
};
STRUCT_SEQUENCE_TYPE(profiler_entry_type, "_lsprof.profiler_entry", "The tally of one function.", entry_fields,
                     COUNT_OF(entry_fields), 0);

static const StructField subentry_fields[] = {
    {"code", "The code object that was called, or the description of a built-in function."},
    {"callcount", "How many times this caller called it."},
    {"reccallcount", "How many of those calls were recursive."},
    {"totaltime", "The seconds spent in those calls."},
    {"inlinetime", "The same, without those spent in what it called."},
};
STRUCT_SEQUENCE_TYPE(profiler_subentry_type, "_lsprof.profiler_subentry",
                     "The tally of one function's calls to another.", subentry_fields, COUNT_OF(subentry_fields), 0);

static Value list_tallies(Thread *t, const AddressMap *tallies, Type *type, double tick) {
    OWNED Value list = TRY(list_new(t));
    ADDRESS_MAP_EACH(entry, tallies) {
        const Tally *tally = entry->value;
        if (tally->call_count == 0) continue;
        OWNED Value item = TRY(STRUCT_SEQUENCE(
            t, type, retain(tally->subject), small_int(tally->call_count), small_int(tally->recursive_count),
            float_from(t, (double)tally->total_time * tick), float_from(t, (double)tally->own_time * tick)));
        if (tally->callees.count > 0) {
            replace(&tuple_items(item)[COUNT_OF(subentry_fields)],
                    TRY(list_tallies(t, &tally->callees, &profiler_subentry_type, tick)));
        }
        TRY(list_append(t, list, item));
    }
    return take(&list);
}

static Value profiler_getstats(Thread *t, Value self, const Arg *args) {
    const Profiler *profiler = as_profiler(self);
    bool has_unit = !is_empty(profiler->timer) && profiler->timer_unit > 0;
    return list_tallies(t, &profiler->tallies, &profiler_entry_type,
                        has_unit ? profiler->timer_unit : 1.0 / NANOSECONDS_PER_SECOND);
}

static Value profiler_initialize(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    profiler->timer_unit = args[1].real;
    profiler->tallies_callees = args[2].flag;
    profiler->tallies_builtins = args[3].flag;
    replace(&profiler->timer, is_none(args[0].value) ? VALUE_EMPTY : retain(args[0].value));
    return VALUE_NONE;
}

static const Method profiler_methods[] = {
    {"enable($self, /, subcalls=?, builtins=?)", profiler_enable, "Start timing calls."},
    {"disable($self, /)", profiler_disable, "Stop timing calls."},
    {"clear($self, /)", profiler_clear, "Forget all that was timed."},
    {"getstats($self, /)", profiler_getstats, "A profiler_entry for each function that was called."},
    {0},
};

static TypeTable profiler_table = {
    .fields = FIELDS(Profiler, timer, timer),
    .destroy = forget_everything,
    .create = type_create_zeroed,
    .initializer = {"Profiler(timer=None, timeunit: float = 0.0, subcalls: bool = True, builtins: bool = True)",
                    profiler_initialize},
    .methods = profiler_methods,
};

STATIC_TYPE(profiler_type, .name = "_lsprof.Profiler", .basic_size = sizeof(Profiler),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &profiler_table,
            .doc = "Times calls. A timer gives seconds, or ints that count timeunit seconds each.");

static Value populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &profiler_type));
    TRY(module_add_type(t, module, &profiler_entry_type));
    return module_add_type(t, module, &profiler_subentry_type);
}

NATIVE_MODULE(_lsprof, .doc = "The profiler behind cProfile.", .populate = populate);
