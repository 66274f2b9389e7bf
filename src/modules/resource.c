// The module resource: what a process has used, and the limits on it.
#include "modules/resource.h"

#include "modules/posix/posix.h"
#include "modules/time.h"

static const StructField usage_fields[] = {
    {"ru_utime", "Seconds of processor time in its own code."},
    {"ru_stime", "Seconds of processor time in the kernel."},
    {"ru_maxrss", "The most memory resident at once, in KiB."},
    {"ru_ixrss", "Not kept by Linux."},
    {"ru_idrss", "Not kept by Linux."},
    {"ru_isrss", "Not kept by Linux."},
    {"ru_minflt", "Page faults that needed no input or output."},
    {"ru_majflt", "Page faults that needed input or output."},
    {"ru_nswap", "Not kept by Linux."},
    {"ru_inblock", "Blocks read from storage."},
    {"ru_oublock", "Blocks written to storage."},
    {"ru_msgsnd", "Not kept by Linux."},
    {"ru_msgrcv", "Not kept by Linux."},
    {"ru_nsignals", "Not kept by Linux."},
    {"ru_nvcsw", "How often it gave up the processor to wait."},
    {"ru_nivcsw", "How often the processor was taken from it."},
};
STRUCT_SEQUENCE_TYPE(resource_usage_type, "resource.struct_rusage", "What a process has used.", usage_fields,
                     COUNT_OF(usage_fields), 0);

Value resource_usage_new(Thread *t, const struct rusage *usage) {
    return STRUCT_SEQUENCE(t, &resource_usage_type, timeval_to_value(t, usage->ru_utime),
                           timeval_to_value(t, usage->ru_stime), small_int(usage->ru_maxrss),
                           small_int(usage->ru_ixrss), small_int(usage->ru_idrss), small_int(usage->ru_isrss),
                           small_int(usage->ru_minflt), small_int(usage->ru_majflt), small_int(usage->ru_nswap),
                           small_int(usage->ru_inblock), small_int(usage->ru_oublock), small_int(usage->ru_msgsnd),
                           small_int(usage->ru_msgrcv), small_int(usage->ru_nsignals), small_int(usage->ru_nvcsw),
                           small_int(usage->ru_nivcsw));
}

static Value resource_getrusage(Thread *t, Value module, const Arg *args) {
    struct rusage usage;
    if (getrusage(args[0].integer, &usage) < 0) return raise_error(t, &value_error_type, "invalid who parameter");
    return resource_usage_new(t, &usage);
}

static Value limits_from_value(Thread *t, Value pair, struct rlimit *limits) {
    OWNED Value items = TRY(tuple_from_iterable(t, pair));
    if (tuple_length(items) != 2) return raise_error(t, &value_error_type, "expected a tuple of 2 integers");
    limits->rlim_cur = TRY_OFFSET(t, tuple_items(items)[0]);
    limits->rlim_max = TRY_OFFSET(t, tuple_items(items)[1]);
    return VALUE_NONE;
}

// Gives the limits that were in force. `pair` is None to leave them.
static Value exchange_limits(Thread *t, pid_t process, int resource, Value pair) {
    if (resource < 0 || resource >= RLIM_NLIMITS) {
        return raise_error(t, &value_error_type, "invalid resource specified");
    }
    struct rlimit wanted, old;
    if (!is_none(pair)) TRY(limits_from_value(t, pair, &wanted));
    int result = prlimit(process, resource, is_none(pair) ? NULL : &wanted, &old);
    if (result < 0 && errno == EINVAL) return raise_error(t, &value_error_type, "current limit exceeds maximum limit");
    TRY_SYSTEM(t, result);
    return TUPLE_OWNED(t, int_from(t, (int64_t)old.rlim_cur), int_from(t, (int64_t)old.rlim_max));
}

static Value resource_getrlimit(Thread *t, Value module, const Arg *args) {
    return exchange_limits(t, 0, args[0].integer, VALUE_NONE);
}

static Value resource_setrlimit(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "resource.setrlimit", small_int(args[0].integer), args[1].value));
    OWNED Value pair = TRY(tuple_from_iterable(t, args[1].value));
    OWNED Value old = exchange_limits(t, 0, args[0].integer, pair);
    if (!is_error(old)) return VALUE_NONE;
    if (!error_catch(t, &permission_error_type)) return VALUE_ERROR;
    return raise_error(t, &value_error_type, "not allowed to raise maximum limit");
}

static Value resource_prlimit(Thread *t, Value module, const Arg *args) {
    TRY(AUDIT(t, "resource.prlimit", small_int(args[0].integer), small_int(args[1].integer), args[2].value));
    return exchange_limits(t, args[0].integer, args[1].integer, args[2].value);
}

static Value resource_getpagesize(Thread *t, Value module, const Arg *args) { return small_int(sysconf(_SC_PAGESIZE)); }

static const Method resource_functions[] = {
    {"getrusage(who: int, /)", resource_getrusage, "Return what this process, its children or this thread have used."},
    {"getrlimit(resource: int, /)", resource_getrlimit, "Return the soft and hard limits on a resource."},
    {"setrlimit(resource: int, limits, /)", resource_setrlimit, "Set the soft and hard limits on a resource."},
    {"prlimit(pid: int, resource: int, limits=None, /)", resource_prlimit,
     "Return any process's limits, and set new ones."},
    {"getpagesize()", resource_getpagesize, "Return how many bytes a page of memory has."},
    {0},
};

static const IntConstant resource_constants[] = {
    INT_CONSTANT(RLIMIT_AS),
    INT_CONSTANT(RLIMIT_CORE),
    INT_CONSTANT(RLIMIT_CPU),
    INT_CONSTANT(RLIMIT_DATA),
    INT_CONSTANT(RLIMIT_FSIZE),
    INT_CONSTANT(RLIMIT_MEMLOCK),
    INT_CONSTANT(RLIMIT_MSGQUEUE),
    INT_CONSTANT(RLIMIT_NICE),
    INT_CONSTANT(RLIMIT_NOFILE),
    INT_CONSTANT(RLIMIT_NPROC),
    INT_CONSTANT(RLIMIT_OFILE),
    INT_CONSTANT(RLIMIT_RSS),
    INT_CONSTANT(RLIMIT_RTPRIO),
    INT_CONSTANT(RLIMIT_RTTIME),
    INT_CONSTANT(RLIMIT_SIGPENDING),
    INT_CONSTANT(RLIMIT_STACK),
    INT_CONSTANT(RUSAGE_CHILDREN),
    INT_CONSTANT(RUSAGE_SELF),
    INT_CONSTANT(RUSAGE_THREAD),
    {"RLIM_INFINITY", (int64_t)RLIM_INFINITY},
    {0},
};

static Value resource_populate(Thread *t, Value module) {
    TRY(module_add(t, module, "error", retain(value_of(&os_error_type))));
    TRY(module_add_type(t, module, &resource_usage_type));
    return module_add_constants(t, module, resource_constants);
}

NATIVE_MODULE(resource, .doc = "What a process has used, and the limits on it.", .functions = resource_functions,
              .populate = resource_populate);
