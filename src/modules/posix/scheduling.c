// How processes share the processors.
#include <limits.h>
#include <sys/resource.h>
#include <sys/times.h>

#include "modules/posix/posix.h"
#include "modules/time.h"
#include "object/float.h"
#include "object/iterators.h"
#include "object/set.h"

// For the calls whose result can rightly be -1.
#define TRY_BY_ERRNO(t, call)                              \
    ({                                                     \
        errno = 0;                                         \
        int result_ = (call);                              \
        if (result_ == -1 && errno) return raise_errno(t); \
        result_;                                           \
    })

static Value posix_nice(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_BY_ERRNO(t, nice(args[0].integer)));
}

static Value posix_getpriority(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_BY_ERRNO(t, getpriority(args[0].integer, args[1].integer)));
}

static Value posix_setpriority(Thread *t, Value module, const Arg *args) {
    TRY_SYSTEM(t, setpriority(args[0].integer, args[1].integer, args[2].integer));
    return VALUE_NONE;
}

static const StructField times_fields[] = {
    {"user", "Seconds of processor time in the process's own code."},
    {"system", "Seconds of processor time in the kernel."},
    {"children_user", "The user time of the children that were waited for."},
    {"children_system", "The system time of the children that were waited for."},
    {"elapsed", "Seconds since some fixed moment in the past."},
};
STRUCT_SEQUENCE_TYPE(times_result_type, "posix.times_result", "The seconds that a process and its children have run.",
                     times_fields, COUNT_OF(times_fields), 0);

static Value in_seconds(Thread *t, clock_t ticks) {
    return float_from(t, (double)ticks / (double)sysconf(_SC_CLK_TCK));
}

static Value posix_times(Thread *t, Value module, const Arg *args) {
    struct tms used;
    clock_t elapsed = TRY_SYSTEM(t, times(&used));
    return STRUCT_SEQUENCE(t, &times_result_type, in_seconds(t, used.tms_utime), in_seconds(t, used.tms_stime),
                           in_seconds(t, used.tms_cutime), in_seconds(t, used.tms_cstime), in_seconds(t, elapsed));
}

// Policies

static const StructField sched_param_fields[] = {
    {"sched_priority", "The priority within the policy."},
};
STRUCT_SEQUENCE_TYPE(sched_param_type, "posix.sched_param", "The parameters of a scheduling policy.",
                     sched_param_fields, COUNT_OF(sched_param_fields), 0);

static Value sched_param_construct(Thread *t, Value type, const Arg *args) {
    return STRUCT_SEQUENCE(t, &sched_param_type, retain(args[0].value));
}

static Value sched_param_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE_OWNED(t, retain(value_of(&sched_param_type)), TUPLE(t, tuple_items(self)[0]));
}

// Unlike other struct sequences, it is made from its field and not from a sequence.
__attribute__((constructor)) static void override_sched_param_constructor(void) {
    static const Method methods[] = {{"__reduce__($self, /)", sched_param_reduce}, {0}};
    sched_param_type.table->constructor = (Method){"sched_param(sched_priority)", sched_param_construct};
    sched_param_type.table->methods = methods;
}

Value sched_param_from_value(Thread *t, Value argument, struct sched_param *parameters) {
    if (!has_type(argument, &sched_param_type)) {
        return raise_error(t, &type_error_type, "must have a sched_param object");
    }
    int64_t priority = TRY_OFFSET(t, tuple_items(argument)[0]);
    if (priority < INT_MIN || priority > INT_MAX) {
        return raise_error(t, &overflow_error_type, "sched_priority out of range");
    }
    parameters->sched_priority = (int)priority;
    return VALUE_NONE;
}

static Value posix_sched_get_priority_max(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, sched_get_priority_max(args[0].integer)));
}

static Value posix_sched_get_priority_min(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, sched_get_priority_min(args[0].integer)));
}

static Value posix_sched_getscheduler(Thread *t, Value module, const Arg *args) {
    return small_int(TRY_SYSTEM(t, sched_getscheduler(args[0].integer)));
}

static Value posix_sched_setscheduler(Thread *t, Value module, const Arg *args) {
    struct sched_param parameters;
    TRY(sched_param_from_value(t, args[2].value, &parameters));
    TRY_SYSTEM(t, sched_setscheduler(args[0].integer, args[1].integer, &parameters));
    return VALUE_NONE;
}

static Value posix_sched_getparam(Thread *t, Value module, const Arg *args) {
    struct sched_param parameters;
    TRY_SYSTEM(t, sched_getparam(args[0].integer, &parameters));
    return STRUCT_SEQUENCE(t, &sched_param_type, small_int(parameters.sched_priority));
}

static Value posix_sched_setparam(Thread *t, Value module, const Arg *args) {
    struct sched_param parameters;
    TRY(sched_param_from_value(t, args[1].value, &parameters));
    TRY_SYSTEM(t, sched_setparam(args[0].integer, &parameters));
    return VALUE_NONE;
}

static Value posix_sched_rr_get_interval(Thread *t, Value module, const Arg *args) {
    struct timespec interval;
    TRY_SYSTEM(t, sched_rr_get_interval(args[0].integer, &interval));
    return timespec_to_value(t, interval);
}

static Value posix_sched_yield(Thread *t, Value module, const Arg *args) {
    TRY_BLOCKING(t, sched_yield());
    return VALUE_NONE;
}

// Processors

// Linux cannot be built for more.
enum { MOST_PROCESSORS = 8192 };
typedef cpu_set_t Processors[MOST_PROCESSORS / CPU_SETSIZE];

static Value posix_sched_getaffinity(Thread *t, Value module, const Arg *args) {
    Processors allowed;
    TRY_SYSTEM(t, sched_getaffinity(args[0].integer, sizeof allowed, allowed));
    OWNED Value numbers = TRY(set_new(t));
    for (int number = 0, remaining = CPU_COUNT_S(sizeof allowed, allowed); remaining > 0; number++) {
        if (!CPU_ISSET_S(number, sizeof allowed, allowed)) continue;
        TRY(set_add(t, numbers, small_int(number)));
        remaining--;
    }
    return take(&numbers);
}

static Value posix_sched_setaffinity(Thread *t, Value module, const Arg *args) {
    Processors allowed = {0};
    OWNED Value iterator = TRY(iter_open(t, args[1].value));
    FOR_EACH(t, item, iterator) {
        if (!is_int(item)) {
            return raise_error(t, &type_error_type, "expected an iterator of ints, but iterator yielded %R",
                               value_of(type_of(item)));
        }
        int64_t number = TRY_OFFSET(t, item);
        if (number < 0) return raise_error(t, &value_error_type, "negative CPU number");
        if (number >= INT_MAX) return raise_error(t, &overflow_error_type, "CPU number too large");
        CPU_SET_S(number, sizeof allowed, allowed);
    }
    TRY_SYSTEM(t, sched_setaffinity(args[0].integer, sizeof allowed, allowed));
    return VALUE_NONE;
}

static Value posix_cpu_count(Thread *t, Value module, const Arg *args) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? small_int(count) : VALUE_NONE;
}

const Method posix_scheduling_functions[] = {
    {"nice(increment: int, /)", posix_nice, "Add to this process's niceness and return the sum."},
    {"getpriority(which: int, who: int)", posix_getpriority, "Return the niceness of a process, group or user."},
    {"setpriority(which: int, who: int, priority: int)", posix_setpriority, "Set that niceness."},
    {"times()", posix_times, "Return how long this process and its children have run."},
    {"sched_get_priority_max(policy: int)", posix_sched_get_priority_max, "Return a policy's highest priority."},
    {"sched_get_priority_min(policy: int)", posix_sched_get_priority_min, "Return a policy's lowest priority."},
    {"sched_getscheduler(pid: int, /)", posix_sched_getscheduler, "Return a process's policy."},
    {"sched_setscheduler(pid: int, policy: int, param, /)", posix_sched_setscheduler, "Set a process's policy."},
    {"sched_getparam(pid: int, /)", posix_sched_getparam, "Return the parameters of a process's policy."},
    {"sched_setparam(pid: int, param, /)", posix_sched_setparam, "Set the parameters of a process's policy."},
    {"sched_rr_get_interval(pid: int, /)", posix_sched_rr_get_interval, "Return the seconds in a process's turn."},
    {"sched_yield()", posix_sched_yield, "Let something else use the processor."},
    {"sched_getaffinity(pid: int, /)", posix_sched_getaffinity, "Return the processors that a process may use."},
    {"sched_setaffinity(pid: int, mask, /)", posix_sched_setaffinity, "Set the processors that a process may use."},
    {"cpu_count()", posix_cpu_count, "Return how many processors the machine has, or None if that is not known."},
    {0},
};
