// Shutdown, in the order that programs count on: other threads end, exit functions run, and then the modules go, so
// that finalisers run while as much as possible of what they need is still there.
#include <stdio.h>

#include "object/codec.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/weakref.h"
#include "runtime/global_lock.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/signals.h"
#include "runtime/streams.h"
#include "runtime/system.h"
#include "runtime/teardown.h"
#include "runtime/threads.h"
#include "vm/monitoring.h"

static bool is_shutting_down, is_finalizing;
static Value original_builtins;
Value exit_functions;

bool runtime_is_shutting_down(void) { return is_shutting_down; }
bool runtime_is_finalizing(void) { return is_finalizing; }

enum { MOST_LAST_CALLS = 32 };
static void (*last_calls[MOST_LAST_CALLS])(void);
static int last_call_count;

bool runtime_add_last_call(void (*function)(void)) {
    if (last_call_count == MOST_LAST_CALLS) return false;
    last_calls[last_call_count++] = function;
    return true;
}

Value shutdown_remember_builtins(Thread *t) {
    original_builtins = TRY(dict_copy(t, builtins_dict));
    return VALUE_NONE;
}

static void wait_for_threads(Thread *t) {
    OWNED Value threading = import_find_loaded(t, NAME(threading));
    if (is_object(threading) && !is_none(threading)) release(CALL_METHOD(t, threading, NAME(_shutdown)));
    report_unraisable(t, NULL, threading);
}

void exit_functions_run(Thread *t) {
    if (is_empty(exit_functions)) return;
    for (ssize_t i = list_length(exit_functions) - 1; i >= 0; i--) {
        // An exit function may have unregistered others.
        if (i >= list_length(exit_functions) || is_none(list_items(exit_functions)[i])) continue;
        OWNED Value entry = retain(list_items(exit_functions)[i]);
        Value function = tuple_items(entry)[0], arguments = tuple_items(entry)[1], keywords = tuple_items(entry)[2];
        release(call_unpacking(t, function, arguments, is_none(keywords) ? VALUE_EMPTY : keywords));
        report_unraisable(t, "in atexit callback", function);
    }
    list_clear(exit_functions);
}

// These are the usual hiding places of a program's objects.
static Value clear_special_names(Thread *t) {
    static const char *const names[] = {"path",
                                        "argv",
                                        "ps1",
                                        "ps2",
                                        "last_exc",
                                        "last_type",
                                        "last_value",
                                        "last_traceback",
                                        "path_hooks",
                                        "meta_path",
                                        "path_importer_cache",
                                        "__interactivehook__"};
    TRY(dict_set(t, builtins_dict, NAME(_), VALUE_NONE));
    for (size_t i = 0; i < COUNT_OF(names); i++) TRY(dict_set_owned(t, sys_dict, names[i], VALUE_NONE));
    TRY(sys_set(t, NAME(stdin), retain_or_none(sys_find(NAME(__stdin__)))));
    TRY(sys_set(t, NAME(stdout), retain_or_none(sys_find(NAME(__stdout__)))));
    return sys_set(t, NAME(stderr), retain_or_none(sys_find(NAME(__stderr__))));
}

// Empties sys.modules, adding to `survivors` a weak reference to each module.
static Value unload_modules(Thread *t, Value survivors) {
    Value name, module;
    for (size_t position = 0; dict_next(loaded_modules, &position, &name, &module);) {
        if (!is_module(module)) continue;
        TRY(list_append_owned(t, survivors, TRY(weakref_new(t, module, VALUE_EMPTY))));
        OWNED Value held = retain(name);
        TRY(dict_set(t, loaded_modules, held, VALUE_NONE));
    }
    return dict_clear(t, loaded_modules);
}

static Value restore_builtins(Thread *t) {
    // The program's own additions die only once the originals are back.
    OWNED Value current = TRY(dict_copy(t, builtins_dict));
    OWNED Value original = take(&original_builtins);
    TRY(dict_clear(t, builtins_dict));
    return dict_merge(t, builtins_dict, original, MERGE_OVERRIDE);
}

static bool is_private(Value name) { return str_starts_with_ascii(name, "_") && !str_starts_with_ascii(name, "__"); }

// Sets the names to None, the private ones first: a module's finalisers are less likely to need those.
static Value wipe_namespace(Thread *t, Value dict) {
    for (int pass = 0; pass < 2; pass++) {
        Value name, value;
        for (size_t position = 0; dict_next(dict, &position, &name, &value);) {
            if (is_none(value) || !is_str(name) || str_equal(name, NAME(__builtins__))) continue;
            OWNED Value held = retain(name);
            if (pass > 0 || is_private(name)) TRY(dict_set(t, dict, held, VALUE_NONE));
        }
    }
    return VALUE_NONE;
}

static Value finalize_modules(Thread *t) {
    OWNED Value survivors = TRY(list_new(t));
    TRY(clear_special_names(t));
    TRY(unload_modules(t, survivors));
    TRY(restore_builtins(t));
    collector_collect_quietly(t);

    for (ssize_t i = list_length(survivors) - 1; i >= 0; i--) {
        OWNED Value module = retain(weakref_referent(list_items(survivors)[i]));
        if (is_none(module) || is_empty(module_dict(module))) continue;
        Value dict = module_dict(module);
        if (!same(dict, sys_dict) && !same(dict, builtins_dict)) TRY(wipe_namespace(t, dict));
    }
    return VALUE_NONE;
}

static void finalize_core(Thread *t) {
    thread_clear(t);
    wipe_namespace(t, sys_dict);
    wipe_namespace(t, builtins_dict);
    audit_clear_hooks();
    monitoring_finalize();
    codecs_finalize();
    import_finalize();
    collector_collect_quietly(t);
    error_clear(t);
}

bool runtime_finalize(Thread *t, bool ends_process) {
    is_shutting_down = true;
    wait_for_threads(t);
    exit_functions_run(t);

    is_finalizing = true;
    global_lock_monopolize(t);
    threads_abandon_others(t);
    bool is_flushed = streams_flush(t);
    signals_finalize();
    if (ends_process && is_flushed && !teardown_has_effects(t)) return true;
    if (collector.is_enabled) collector_collect(t, GENERATION_COUNT - 1);

    if (is_error(finalize_modules(t))) report_unraisable(t, "while finalizing modules", VALUE_EMPTY);
    if (is_flushed) is_flushed = streams_flush(t);
    finalize_core(t);
    while (last_call_count > 0) last_calls[--last_call_count]();
    return is_flushed;
}
