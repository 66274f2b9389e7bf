// _lsprof, behind cProfile: a call watcher that times every call, and holds sys.monitoring's profiler id meanwhile. It
// keeps a tally for each function, and within that one for each function that it called.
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
#include "vm/trace_calls.h"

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
    const Frame *frame;  // The one that runs, or that has called a native function.
    bool is_native;
} Call;

typedef struct {
    Object header;
    Value timer;  // Or VALUE_EMPTY, for the monotonic clock.
    double timer_unit;
    AddressMap tallies;  // By code object or Method.
    VECTOR(Call) calls;  // Those under way, in every thread.
    int timer_depth;     // How many threads are in the timer. Meanwhile no tally may be freed.
    bool tallies_callees, tallies_builtins;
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
    profiler->timer_depth++;
    t->tracing_depth++;
    OWNED Value reading = call_vector(t, timer, NULL, 0, VALUE_EMPTY);
    if (is_error(reading) || is_error(ticks_from(t, profiler, reading, &ticks))) report_unraisable(t, NULL, timer);
    clear(&reading);
    clear(&timer);
    t->tracing_depth--;
    profiler->timer_depth--;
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

static Value begin_call(Thread *t, Profiler *profiler, Call call) {
    Tally *function = call.function;
    if (profiler->tallies_callees && profiler->calls.count > 0) {
        AddressMap *callees = &vector_last(&profiler->calls).function->callees;
        call.from_caller = address_map_find(callees, (uintptr_t)function);
        if (!call.from_caller) {
            call.from_caller = TRY_ALLOCATE(t, add_tally(callees, function, retain(function->subject)));
        }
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

// The frame's call, or the native one that it has made. NULL if that began before profiling did. Only other threads'
// calls can lie above it.
static Call *find_call(const Profiler *profiler, const Frame *frame, bool is_native) {
    for (size_t i = profiler->calls.count; i-- > 0;) {
        Call *call = &profiler->calls.items[i];
        if (call->frame == frame) return call->is_native == is_native ? call : NULL;
    }
    return NULL;
}

static void end_call(Profiler *profiler, Call *call, int64_t now) {
    int64_t time = now - call->start;
    if (call > profiler->calls.items) call[-1].time_in_callees += time;
    count_call(call->function, time, time - call->time_in_callees);
    if (call->from_caller) count_call(call->from_caller, time, time - call->time_in_callees);
    for (; call < &vector_last(&profiler->calls); call++) call[0] = call[1];
    profiler->calls.count--;
}

// Watching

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

static Value begin_frame(Thread *t, Profiler *profiler, const Frame *frame) {
    const Code *code = frame_code_of(frame);
    Tally *tally = address_map_find(&profiler->tallies, (uintptr_t)code);
    if (!tally) tally = TRY_ALLOCATE(t, add_tally(&profiler->tallies, code, retain(value_of(code))));
    return begin_call(t, profiler, (Call){tally, .frame = frame});
}

static Value begin_native(Thread *t, Profiler *profiler, const Frame *frame, Value callee, const Method *method) {
    Tally *tally = address_map_find(&profiler->tallies, (uintptr_t)method);
    if (!tally) tally = TRY_ALLOCATE(t, add_tally(&profiler->tallies, method, TRY(describe_native(t, callee))));
    return begin_call(t, profiler, (Call){tally, .frame = frame, .is_native = true});
}

static void on_enter(Thread *t, Value self, const Frame *frame) {
    OWNED Value held = retain(self);
    Profiler *profiler = as_profiler(held);
    if (profiler->calls.count > 0 && vector_last(&profiler->calls).frame == frame) return;
    if (is_error(begin_frame(t, profiler, frame))) report_unraisable(t, NULL, self);
}

static void on_enter_native(Thread *t, Value self, const Frame *frame, Value callee, const Method *method) {
    OWNED Value held = retain(self);
    Profiler *profiler = as_profiler(held);
    if (profiler->tallies_builtins && is_error(begin_native(t, profiler, frame, callee, method))) {
        report_unraisable(t, NULL, self);
    }
}

static void on_leave(Thread *t, Value self, const Frame *frame, bool is_native) {
    Profiler *profiler = as_profiler(self);
    if (!find_call(profiler, frame, is_native)) return;
    OWNED Value held = retain(self);
    int64_t now = read_clock(t, profiler);
    // A timer may have let other threads move the calls.
    Call *call = find_call(profiler, frame, is_native);
    if (call) end_call(profiler, call, now);
}

// Methods

static Value profiler_enable(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    if (!is_empty(args[0].value)) profiler->tallies_callees = TRY_TEST(truth_of(t, args[0].value));
    if (!is_empty(args[1].value)) profiler->tallies_builtins = TRY_TEST(truth_of(t, args[1].value));
    if (!is_empty(monitoring.tool_names[PROFILER_TOOL])) {
        return raise_error(t, &value_error_type, "Another profiling tool is already active");
    }
    monitoring.tool_names[PROFILER_TOOL] = retain(NAME(cProfile));
    call_watcher_set((CallWatcher){self, on_enter, on_enter_native, on_leave});
    return VALUE_NONE;
}

static Value check_not_timing(Thread *t, Value self, const char *action) {
    if (as_profiler(self)->timer_depth == 0) return VALUE_NONE;
    return raise_error(t, &runtime_error_type, "cannot %s profiler in external timer", action);
}

static Value profiler_disable(Thread *t, Value self, const Arg *args) {
    Profiler *profiler = as_profiler(self);
    TRY(check_not_timing(t, self, "disable"));
    if (!same(call_watcher.owner, self)) return VALUE_NONE;
    call_watcher_set((CallWatcher){0});
    clear(&monitoring.tool_names[PROFILER_TOOL]);
    while (profiler->calls.count > 0) {
        int64_t now = read_clock(t, profiler);
        if (profiler->calls.count > 0) end_call(profiler, &vector_last(&profiler->calls), now);
    }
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
