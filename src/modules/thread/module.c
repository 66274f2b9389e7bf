// _thread: starting threads, on which the threading module is built.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "modules/thread/thread.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/float.h"
#include "object/int.h"
#include "object/module.h"
#include "object/name.h"
#include "object/struct_sequence.h"
#include "runtime/display.h"
#include "runtime/lifecycle.h"
#include "runtime/signals.h"
#include "runtime/system.h"
#include "runtime/threads.h"

enum { DEFAULT_STACK_SIZE = 8 * 1024 * 1024 };
// Added to whatever size is asked for, so that even the smallest has room for the runtime's own needs.
enum { STACK_ALLOWANCE = 256 * 1024 };

ssize_t chosen_stack_size;
static ssize_t running_count;

// What a new thread is handed.
typedef struct {
    Thread *thread;
    size_t stack_size;
    Value function, arguments, keywords;
} Launch;

static void launch_free(Launch *launch) {
    release(launch->function);
    release(launch->arguments);
    release(launch->keywords);
    free(launch);
}

static void *thread_main(void *argument) {
    Launch *launch = argument;
    Thread *t = launch->thread;
    global_lock_acquire(t);
    thread_bind(t, launch->stack_size);
    running_count++;
    release(call_unpacking(t, launch->function, launch->arguments, launch->keywords));
    if (!error_catch(t, &system_exit_type)) report_unraisable(t, "in thread started by", launch->function);
    launch_free(launch);
    running_count--;

    thread_retire(t);
    return NULL;
}

size_t new_thread_stack_size(void) {
    return (size_t)(chosen_stack_size ? chosen_stack_size : DEFAULT_STACK_SIZE) + STACK_ALLOWANCE;
}

bool system_thread_start(void *(*function)(void *), void *argument, size_t stack_size, unsigned long *identifier) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    bool is_started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                      pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                      pthread_create(identifier, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

static Value thread_start(Thread *t, Value module, const Arg *args) {
    Value function = args[0].value, arguments = args[1].value, keywords = args[2].value;
    if (!is_callable(function)) return raise_error(t, &type_error_type, "first arg must be callable");
    if (!is_tuple(arguments)) return raise_error(t, &type_error_type, "2nd arg must be a tuple");
    if (!is_empty(keywords) && !is_dict(keywords)) {
        return raise_error(t, &type_error_type, "optional 3rd arg must be a dictionary");
    }
    TRY(AUDIT(t, "_thread.start_new_thread", function, arguments, keywords));
    if (runtime_is_shutting_down()) {
        return raise_error(t, &runtime_error_type, "can't create new thread at interpreter shutdown");
    }
    Launch *launch = TRY_ALLOCATE(t, malloc(sizeof *launch));
    size_t stack_size = new_thread_stack_size();
    Thread *thread = thread_new();
    *launch = (Launch){thread, stack_size, retain(function), retain(arguments), retain(keywords)};
    if (thread && system_thread_start(thread_main, launch, stack_size, &thread->identifier)) {
        return int_from_unsigned(t, thread->identifier);
    }
    if (thread) thread_delete(thread);
    launch_free(launch);
    return raise_error(t, &runtime_error_type, "can't start new thread");
}

static Value thread_stack_size(Thread *t, Value module, const Arg *args) {
    ssize_t size = args[0].index, former = chosen_stack_size;
    if (size < 0) return raise_error(t, &value_error_type, "size must be 0 or a positive value");
    if (size > 0 && size < SMALLEST_STACK_SIZE) {
        return raise_error(t, &value_error_type, "size not valid: %zd bytes", size);
    }
    chosen_stack_size = size;
    return int_from(t, former);
}

static Value thread_allocate_lock(Thread *t, Value module, const Arg *args) { return object_new(t, &lock_type, 0); }

static Value thread_set_sentinel(Thread *t, Value module, const Arg *args) {
    replace(&t->runtime->sentinel, TRY(object_new(t, &lock_type, 0)));
    return retain(t->runtime->sentinel);
}

static Value thread_exit(Thread *t, Value module, const Arg *args) {
    return raise_with(t, &system_exit_type, VALUE_EMPTY);
}
static Value thread_get_ident(Thread *t, Value module, const Arg *args) { return int_from_unsigned(t, t->identifier); }
static Value thread_get_native_id(Thread *t, Value module, const Arg *args) { return small_int(gettid()); }
static Value thread_running_count(Thread *t, Value module, const Arg *args) { return small_int(running_count); }
// There is only one interpreter, and it has no restrictions.
static Value answer_yes(Thread *t, Value module, const Arg *args) { return VALUE_TRUE; }

static Value thread_interrupt_main(Thread *t, Value module, const Arg *args) {
    int number = args[0].integer;
    if (number < 1 || number >= NSIG) return raise_error(t, &value_error_type, "signal number out of range");
    bool is_left_to_system = is_small_int(signal_handlers[number]);
    if (!is_left_to_system) signal_note_arrival(number);
    return signals_check(t);
}

// threading.excepthook

enum { HOOK_TYPE, HOOK_VALUE, HOOK_TRACEBACK, HOOK_THREAD };
static const StructField hook_fields[] = {
    {"exc_type", "The class of the exception."},
    {"exc_value", "The exception, or None."},
    {"exc_traceback", "Its traceback, or None."},
    {"thread", "The thread that raised it, or None."},
};
STRUCT_SEQUENCE_TYPE(thread_hook_arguments_type, "_thread._ExceptHookArgs", "What threading.excepthook is given.",
                     hook_fields, COUNT_OF(hook_fields), 0);

static Value thread_excepthook(Thread *t, Value module, const Arg *args) {
    if (!has_type(args[0].value, &thread_hook_arguments_type)) {
        return raise_error(t, &type_error_type, "_thread.excepthook argument type must be ExceptHookArgs");
    }
    const Value *fields = tuple_items(args[0].value);
    Value thread = fields[HOOK_THREAD];
    if (exception_matches(fields[HOOK_TYPE], value_of(&system_exit_type))) return VALUE_NONE;
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (!is_given(file) && !is_none(thread)) file = TRY(attribute_get(t, thread, NAME(_stderr)));
    if (!is_given(file)) return VALUE_NONE;

    OWNED Value name = is_none(thread) ? VALUE_EMPTY : TRY(attribute_find(t, thread, NAME(name)));
    if (is_empty(name)) name = TRY(int_from_unsigned(t, t->identifier));
    TRY(file_write(t, file, "Exception in thread %S:\n", name));
    exception_display(t, file, fields[HOOK_VALUE]);
    return VALUE_NONE;
}

static const char start_doc[] = "Call function(*args, **kwargs) in a new thread, and return that thread's identifier.";

static const Method functions[] = {
    {"start_new_thread(function, args, kwargs=?, /)", thread_start, start_doc},
    {"start_new(function, args, kwargs=?, /)", thread_start, start_doc},
    {"allocate_lock()", thread_allocate_lock, "A new lock."},
    {"allocate()", thread_allocate_lock, "A new lock."},
    {"exit()", thread_exit, "End this thread, by raising SystemExit."},
    {"exit_thread()", thread_exit, "End this thread, by raising SystemExit."},
    {"get_ident()", thread_get_ident, "A number that no other running thread has."},
    {"get_native_id()", thread_get_native_id, "The kernel's number for this thread."},
    {"stack_size(size: index = 0, /)", thread_stack_size,
     "Set the stack size of new threads, 0 being the default, and return the former one."},
    {"interrupt_main(signum: int = 2, /)", thread_interrupt_main,
     "Act as if a signal, by default SIGINT, had arrived."},
    {"daemon_threads_allowed()", answer_yes, "Whether daemon threads may be started."},
    {"_is_main_interpreter()", answer_yes, "Whether this is the main interpreter."},
    {"_count()", thread_running_count, "How many threads are running, the main one aside."},
    {"_set_sentinel()", thread_set_sentinel, "A lock that will be released when this thread has ended."},
    {"_excepthook(args, /)", thread_excepthook, "Show an exception that a thread did not catch."},
    {0},
};

static Value populate(Thread *t, Value module) {
    TRY(module_add(t, module, "LockType", retain(value_of(&lock_type))));
    TRY(module_add_type(t, module, &reentrant_lock_type));
    TRY(module_add_type(t, module, &thread_local_type));
    TRY(module_add_type(t, module, &thread_hook_arguments_type));
    TRY(module_add(t, module, "error", retain(value_of(&runtime_error_type))));
    return module_add(t, module, "TIMEOUT_MAX", float_from(t, THREAD_TIMEOUT_MAX));
}

NATIVE_MODULE(_thread, .doc = "Threads and locks, on which the threading module is built.", .functions = functions,
              .populate = populate);
