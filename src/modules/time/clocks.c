// The module time: its clocks and sleep, and timeouts for the modules that wait.
#include <math.h>
#include <pthread.h>

#include "modules/posix/system_call.h"
#include "modules/time.h"
#include "modules/time/calendar.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/int.h"
#include "object/namespace.h"
#include "object/str.h"
#include "runtime/threads.h"

static bool fits_int64(double number) { return number >= -0x1p63 && number < 0x1p63; }

static Value refuse_nan(Thread *t, double number) {
    return isnan(number) ? raise_error(t, &value_error_type, "Invalid value NaN (not a number)") : VALUE_NONE;
}

static Value raise_out_of_range(Thread *t) {
    return raise_error(t, &overflow_error_type, "timestamp out of range for platform time_t");
}

Value timeout_from_value(Thread *t, Value count, int64_t unit, int64_t *nanoseconds) {
    if (is_float(count)) {
        double scaled = float_value(count) * (double)unit;
        TRY(refuse_nan(t, scaled));
        scaled = scaled >= 0 ? ceil(scaled) : floor(scaled);
        if (!fits_int64(scaled)) return raise_out_of_range(t);
        *nanoseconds = (int64_t)scaled;
        return VALUE_NONE;
    }
    OWNED Value whole = TRY(index_of(t, count));
    if (int_fits_int64(whole, nanoseconds) && !__builtin_mul_overflow(*nanoseconds, unit, nanoseconds)) {
        return VALUE_NONE;
    }
    return raise_error(t, &overflow_error_type, "timestamp too large to convert to C int64_t");
}

Value timespec_from_value(Thread *t, Value seconds, struct timespec *result) {
    if (!is_float(seconds)) {
        OWNED Value whole = TRY(index_of(t, seconds));
        result->tv_nsec = 0;
        return int_fits_int64(whole, &result->tv_sec) ? VALUE_NONE : raise_out_of_range(t);
    }
    TRY(refuse_nan(t, float_value(seconds)));
    double whole, nanoseconds = floor(modf(float_value(seconds), &whole) * NANOSECONDS_PER_SECOND);
    if (nanoseconds < 0) {
        nanoseconds += NANOSECONDS_PER_SECOND;
        whole--;
    }
    if (!fits_int64(whole)) return raise_out_of_range(t);
    *result = (struct timespec){(time_t)whole, (long)nanoseconds};
    return VALUE_NONE;
}

Value timespec_to_value(Thread *t, struct timespec time) {
    return float_from(t, (double)time.tv_sec + (double)time.tv_nsec * (1.0 / NANOSECONDS_PER_SECOND));
}

Value timeval_to_value(Thread *t, struct timeval time) {
    enum { MICROSECONDS_PER_SECOND = NANOSECONDS_PER_SECOND / NANOSECONDS_PER_MICROSECOND };
    return float_from(t, (double)time.tv_sec + (double)time.tv_usec * (1.0 / MICROSECONDS_PER_SECOND));
}

// Clocks

static int64_t in_nanoseconds(struct timespec time) { return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec; }

static Value read_nanoseconds(Thread *t, clockid_t clock) {
    struct timespec now;
    TRY_SYSTEM(t, clock_gettime(clock, &now));
    return int_from(t, in_nanoseconds(now));
}

static Value read_seconds(Thread *t, clockid_t clock) {
    struct timespec now;
    TRY_SYSTEM(t, clock_gettime(clock, &now));
    return float_from(t, (double)in_nanoseconds(now) / NANOSECONDS_PER_SECOND);
}

static Value resolution_of(Thread *t, clockid_t clock) {
    struct timespec step;
    TRY_SYSTEM(t, clock_getres(clock, &step));
    return timespec_to_value(t, step);
}

// Defines the function that reads a clock in seconds, and the one that reads it in nanoseconds.
#define CLOCK_READERS(name, clock)                                                                        \
    static Value time_##name(Thread *t, Value module, const Arg *args) { return read_seconds(t, clock); } \
    static Value time_##name##_ns(Thread *t, Value module, const Arg *args) { return read_nanoseconds(t, clock); }

CLOCK_READERS(time, CLOCK_REALTIME)
CLOCK_READERS(monotonic, CLOCK_MONOTONIC)
CLOCK_READERS(process_time, CLOCK_PROCESS_CPUTIME_ID)
CLOCK_READERS(thread_time, CLOCK_THREAD_CPUTIME_ID)
CLOCK_READERS(clock_gettime, args[0].integer)

static Value time_clock_getres(Thread *t, Value module, const Arg *args) { return resolution_of(t, args[0].integer); }

static Value time_clock_settime(Thread *t, Value module, const Arg *args) {
    struct timespec time;
    TRY(timespec_from_value(t, args[1].value, &time));
    TRY_SYSTEM(t, clock_settime(args[0].integer, &time));
    return VALUE_NONE;
}

static Value time_clock_settime_ns(Thread *t, Value module, const Arg *args) {
    int64_t nanoseconds;
    TRY(timeout_from_value(t, args[1].value, 1, &nanoseconds));
    struct timespec time = timespec_from_nanoseconds(nanoseconds);
    TRY_SYSTEM(t, clock_settime(args[0].integer, &time));
    return VALUE_NONE;
}

static Value time_pthread_getcpuclockid(Thread *t, Value module, const Arg *args) {
    // The C library takes the number for an address, so it must be that of a live thread.
    const Thread *thread = thread_find(int_low_bits(args[0].value));
    clockid_t clock = 0;
    TRY(check_error_number(t,
                           thread && thread->identifier ? pthread_getcpuclockid(thread->identifier, &clock) : ESRCH));
    return small_int(clock);
}

static Value describe_clock(Thread *t, clockid_t clock, const char *clock_name) {
    OWNED Value facts = TRY(dict_new(t));
    TRY(dict_set_owned(t, facts, "implementation", str_format(t, "clock_gettime(%s)", clock_name)));
    TRY(dict_set_owned(t, facts, "monotonic", bool_from(clock != CLOCK_REALTIME)));
    TRY(dict_set_owned(t, facts, "adjustable", bool_from(clock == CLOCK_REALTIME)));
    TRY(dict_set_owned(t, facts, "resolution", resolution_of(t, clock)));
    return namespace_new(t, facts);
}

static Value time_get_clock_info(Thread *t, Value module, const Arg *args) {
    static const struct {
        const char *function;
        IntConstant clock;
    } clocks[] = {
        {"time", INT_CONSTANT(CLOCK_REALTIME)},
        {"monotonic", INT_CONSTANT(CLOCK_MONOTONIC)},
        {"perf_counter", INT_CONSTANT(CLOCK_MONOTONIC)},
        {"process_time", INT_CONSTANT(CLOCK_PROCESS_CPUTIME_ID)},
        {"thread_time", INT_CONSTANT(CLOCK_THREAD_CPUTIME_ID)},
    };
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        const IntConstant *clock = &clocks[i].clock;
        if (strcmp(args[0].text, clocks[i].function) == 0) {
            return describe_clock(t, (clockid_t)clock->value, clock->name);
        }
    }
    return raise_error(t, &value_error_type, "unknown clock");
}

static Value time_sleep(Thread *t, Value module, const Arg *args) {
    int64_t timeout;
    TRY(timeout_from_value(t, args[0].value, NANOSECONDS_PER_SECOND, &timeout));
    if (timeout < 0) return raise_error(t, &value_error_type, "sleep length must be non-negative");
    struct timespec deadline = timespec_from_nanoseconds(deadline_after(timeout));
    for (;;) {
        TRY(signals_check(t));
        int error = WITHOUT_LOCK(t, clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL));
        if (error != EINTR) return check_error_number(t, error);
    }
}

static const Method time_functions[] = {
    {"time()", time_time, "Return the seconds since 1970 began."},
    {"time_ns()", time_time_ns, "Return the nanoseconds since 1970 began."},
    {"monotonic()", time_monotonic, "Return the seconds on a clock that is never set back."},
    {"monotonic_ns()", time_monotonic_ns, "Return the nanoseconds on a clock that is never set back."},
    {"perf_counter()", time_monotonic, "Return the seconds on the best clock for timing."},
    {"perf_counter_ns()", time_monotonic_ns, "Return the nanoseconds on the best clock for timing."},
    {"process_time()", time_process_time, "Return the seconds for which this process has used a processor."},
    {"process_time_ns()", time_process_time_ns, "Return the nanoseconds for which this process has used a processor."},
    {"thread_time()", time_thread_time, "Return the seconds for which this thread has used a processor."},
    {"thread_time_ns()", time_thread_time_ns, "Return the nanoseconds for which this thread has used a processor."},
    {"clock_gettime(clk_id: int, /)", time_clock_gettime, "Return a clock's time in seconds."},
    {"clock_gettime_ns(clk_id: int, /)", time_clock_gettime_ns, "Return a clock's time in nanoseconds."},
    {"clock_settime(clk_id: int, time, /)", time_clock_settime, "Set a clock's time in seconds."},
    {"clock_settime_ns(clk_id: int, time: integer, /)", time_clock_settime_ns, "Set a clock's time in nanoseconds."},
    {"clock_getres(clk_id: int, /)", time_clock_getres, "Return the seconds in a clock's smallest step."},
    {"pthread_getcpuclockid(thread_id: integer, /)", time_pthread_getcpuclockid,
     "Return the clock of a thread's work."},
    {"get_clock_info(name: utf8, /)", time_get_clock_info, "Describe the clock behind the function of this name."},
    {"sleep(seconds, /)", time_sleep, "Wait for at least this many seconds, while other threads run."},
    {0},
};

static const IntConstant time_constants[] = {
    INT_CONSTANT(CLOCK_REALTIME),
    INT_CONSTANT(CLOCK_MONOTONIC),
    INT_CONSTANT(CLOCK_MONOTONIC_RAW),
    INT_CONSTANT(CLOCK_PROCESS_CPUTIME_ID),
    INT_CONSTANT(CLOCK_THREAD_CPUTIME_ID),
    INT_CONSTANT(CLOCK_BOOTTIME),
    INT_CONSTANT(CLOCK_TAI),
    {0},
};

static Value time_populate(Thread *t, Value module) {
    TRY(module_add_constants(t, module, time_constants));
    return calendar_populate(t, module);
}

NATIVE_MODULE(time, .doc = "Clocks, sleep, and times as dates.", .functions = time_functions,
              .populate = time_populate);
