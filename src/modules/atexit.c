// atexit: functions to call at shutdown. The runtime keeps the list, and calls them.
#include "object/error.h"
#include "object/list.h"
#include "object/module.h"
#include "runtime/lifecycle.h"

static Value atexit_register(Thread *t, Value module, const Arg *args) {
    const Arguments *given = args[0].rest;
    if (given->count == 0) return raise_error(t, &type_error_type, "register() takes at least 1 argument (0 given)");
    Value function = given->values[0];
    if (!is_callable(function)) return raise_error(t, &type_error_type, "the first argument must be callable");
    Value entry = TRY(TUPLE_OWNED(t, retain(function), tuple_from_values(t, given->values + 1, given->count - 1),
                                  retain_or_none(args[1].value)));
    TRY(list_append_owned(t, exit_functions, entry));
    return retain(function);
}

// An entry becomes None, so that the others keep their places while they are being called.
static Value atexit_unregister(Thread *t, Value module, const Arg *args) {
    for (ssize_t i = 0; i < list_length(exit_functions); i++) {
        OWNED Value entry = retain(list_items(exit_functions)[i]);
        if (is_none(entry) || !TRY_TEST(values_equal(t, tuple_items(entry)[0], args[0].value))) continue;
        if (i < list_length(exit_functions)) replace(&list_items(exit_functions)[i], VALUE_NONE);
    }
    return VALUE_NONE;
}

static Value atexit_run(Thread *t, Value module, const Arg *args) {
    exit_functions_run(t);
    return VALUE_NONE;
}

static Value atexit_clear(Thread *t, Value module, const Arg *args) {
    list_clear(exit_functions);
    return VALUE_NONE;
}

static Value atexit_count(Thread *t, Value module, const Arg *args) { return small_int(list_length(exit_functions)); }

static const Method functions[] = {
    {"register(*args, **kwargs)", atexit_register,
     "Have the first argument called with the others at exit, and return it."},
    {"unregister(func, /)", atexit_unregister, "Cancel every registration of func."},
    {"_run_exitfuncs()", atexit_run, "Call the registered functions now, and forget them."},
    {"_clear()", atexit_clear, "Forget the registered functions."},
    {"_ncallbacks()", atexit_count, "How many registrations there have been."},
    {0},
};

static Value populate(Thread *t, Value module) {
    if (is_empty(exit_functions)) exit_functions = TRY(list_new(t));
    return VALUE_NONE;
}

NATIVE_MODULE(atexit, .doc = "Functions to call when the program ends, the last registered first.",
              .functions = functions, .populate = populate);
