// Watchers of dicts, types, functions and code. The runtime reports nothing until the first of a kind is added
// (object/reports.h). A callback runs as a finaliser does: with no exception pending, and with none able to escape.
#include "capi/services/services.h"
#include "object/collector.h"
#include "object/dict/table.h"
#include "object/function.h"
#include "object/reports.h"
#include "object/type/internal.h"
#include "object/upcalls.h"
#include "object/watch.h"

enum { MOST_WATCHERS = 8 };
typedef uint8_t WatcherSet;  // A bit for each number.
enum { ALL_WATCHERS = UINT8_MAX };

typedef struct {
    const char *kind;
    void *callbacks[MOST_WATCHERS];
} Watchers;

static Watchers dict_watchers = {"dict"}, type_watchers = {"type"}, function_watchers = {"func"},
                code_watchers = {"code"};

// Gives its number.
static int enrol(Watchers *watchers, void *callback) {
    for (int number = 0; number < MOST_WATCHERS; number++) {
        if (watchers->callbacks[number]) continue;
        watchers->callbacks[number] = callback;
        return number;
    }
    return status_to_c(
        raise_error(current_thread, &runtime_error_type, "no more %s watcher IDs available", watchers->kind));
}

static Value check_number(const Watchers *watchers, int number) {
    Thread *t = current_thread;
    if (number < 0 || number >= MOST_WATCHERS) {
        const char *format = watchers == &function_watchers ? "invalid %s watcher ID %d" : "Invalid %s watcher ID %d";
        return raise_error(t, &value_error_type, format, watchers->kind, number);
    }
    if (watchers->callbacks[number]) return VALUE_NONE;
    const char *format = watchers == &function_watchers ? "no %s watcher set for ID %d" : "No %s watcher set for ID %d";
    return raise_error(t, &value_error_type, format, watchers->kind, number);
}

static int dismiss(Watchers *watchers, int number) {
    TRY_OR(-1, check_number(watchers, number));
    watchers->callbacks[number] = NULL;
    return 0;
}

// Telling

typedef struct {
    int event;
    Value subject, key, value;
} Notice;

// Calls one callback. If that fails, it reports the exception.
typedef void Teller(void *callback, const Notice *notice);

static void tell(const Watchers *watchers, WatcherSet chosen, Teller *teller, Notice notice) {
    Thread *t = current_thread;
    Object *subject = as_object(notice.subject);
    subject->count++;  // It may be dying, and must not die twice.
    Interlude interlude = interlude_begin(t);
    for (int number = 0; number < MOST_WATCHERS; number++) {
        if (chosen >> number & 1 && watchers->callbacks[number]) teller(watchers->callbacks[number], &notice);
    }
    interlude_end(t, interlude);
    subject->count--;
}

// The subject is only described, since the hook might keep a dying one.
static void report_failure(Value description) {
    Thread *t = current_thread;
    OWNED Value text = description;
    report_unraisable(t, NULL, is_error(text) ? VALUE_EMPTY : text);
}

// `describe` runs with the callback's exception set aside.
#define REPORT_FAILURE(describe)                     \
    do {                                             \
        Value failure_ = error_take(current_thread); \
        Value description_ = (describe);             \
        error_restore(current_thread, failure_);     \
        report_failure(description_);                \
    } while (0)

// Reports that an object is about to be freed, and says whether to go on: a callback may have kept it.
static bool announce_end(Object *object, void (*announce)(Value dying)) {
    if (!destruction_enter(object)) return false;
    announce(value_of(object));
    object->count++;  // What had been put off may run Python code now.
    destruction_leave();
    return --object->count == 0;
}

// Classes, in whose dicts a plain value is usually replaced with no notice

static bool family_is_watched(const Type *type) {
    if (!type->version) return false;
    if (public_type(type)->tp_watched) return true;
    FOR_EACH_SUBCLASS(link, type) {
        if (family_is_watched(link->subclass)) return true;
    }
    return false;
}

static bool hears_of_class(const Type *type) { return dict_reports(type->dict) || family_is_watched(type); }

// Dicts

static Value watcher_sets;  // A dict from the address of each dict that reports to its WatcherSet.

static Value address_of(Value object) { return small_int((int64_t)object.bits); }

static WatcherSet watchers_of_dict(Value dict) {
    return dict_reports(dict) ? small_int_value(dict_find(current_thread, watcher_sets, address_of(dict))) : 0;
}

static void forget_dict(Value dict) {
    if (dict_reports(dict)) dict_pop(current_thread, watcher_sets, address_of(dict));
    prefix_of(as_object(dict))->marks &= ~MARK_WATCHED;
}

static void tell_of_dict(void *callback, const Notice *notice) {
    static const char *const names[] = {"ADDED", "MODIFIED", "DELETED", "CLONED", "CLEARED", "DEALLOCATED"};
    int (*function)(int, PyObject *, PyObject *, PyObject *) = callback;
    HELD PyObject *key = is_empty(notice->key) ? NULL : new_reference(notice->key);
    HELD PyObject *value = is_empty(notice->value) ? NULL : new_reference(notice->value);
    PyObject *dict = as_object(notice->subject);
    if (!error_is_pending(current_thread) && function(notice->event, dict, key, value) >= 0) return;
    REPORT_FAILURE(
        str_format(current_thread, "PyDict_EVENT_%s watcher callback for <dict at %p>", names[notice->event], dict));
}

static void report_dict(DictEvent event, Value dict, Value key, Value value) {
    if (event == DICT_MODIFIED && same(dict_find_plainly(dict, key), value)) return;
    if (event == DICT_CLEARED && as_dict(dict)->table == EMPTY_DICT_TABLE) return;
    tell(&dict_watchers, watchers_of_dict(dict), tell_of_dict, (Notice){event, dict, key, value});
    if (event == DICT_DESTROYED && as_object(dict)->count == 0) forget_dict(dict);
}

API int PyDict_AddWatcher(void *callback) { return enrol(&dict_watchers, callback); }
API int PyDict_ClearWatcher(int number) { return dismiss(&dict_watchers, number); }

static Value check_dict(int number, Value dict) {
    if (!is_dict(dict)) return raise_error(current_thread, &value_error_type, "Cannot watch non-dictionary");
    return check_number(&dict_watchers, number);
}

static Value set_watchers_of_dict(Thread *t, Value dict, WatcherSet set) {
    if (set == 0) {
        forget_dict(dict);
        return VALUE_NONE;
    }
    // An instance's slots are written with no test at all.
    if (as_dict(dict)->instance) TRY(instance_abandon_shape(t, as_dict(dict)->instance));
    if (is_empty(watcher_sets)) watcher_sets = TRY(dict_new(t));
    object_untrack(as_object(watcher_sets));
    TRY(dict_set(t, watcher_sets, address_of(dict), small_int(set)));
    reports.dict = report_dict;
    reports.hears_of_class = hears_of_class;
    prefix_of(as_object(dict))->marks |= MARK_WATCHED;
    // Ends the layout, by which a cached store knows that it may write a cell directly.
    dict_alert_watchers(as_dict(dict), VALUE_EMPTY, true);
    return VALUE_NONE;
}

API int PyDict_Watch(int number, PyObject *object) {
    Value dict = from_c(object);
    TRY_OR(-1, check_dict(number, dict));
    return status_to_c(set_watchers_of_dict(current_thread, dict, watchers_of_dict(dict) | 1 << number));
}

API int PyDict_Unwatch(int number, PyObject *object) {
    Value dict = from_c(object);
    TRY_OR(-1, check_dict(number, dict));
    return status_to_c(set_watchers_of_dict(current_thread, dict, watchers_of_dict(dict) & ~(1 << number)));
}

// Types. One that has no version has been reported already, and nothing has been looked up in it since.

static void tell_of_type(void *callback, const Notice *notice) {
    int (*function)(PyObject *) = callback;
    if (function(as_object(notice->subject)) < 0) report_unraisable(current_thread, NULL, notice->subject);
}

typedef VECTOR(Type *) TypeVector;

static bool is_listed(const TypeVector *types, const Type *type) {
    VECTOR_EACH(listed, types) {
        if (*listed == type) return true;
    }
    return false;
}

// Subclasses come before their bases.
static void list_watched_family(Type *type, TypeVector *family) {
    if (!type->version) return;
    FOR_EACH_SUBCLASS(link, type) list_watched_family(link->subclass, family);
    if (!public_type(type)->tp_watched || type->header.count <= 0 || is_listed(family, type)) return;
    if (!vector_push(family, type)) abort_for_lack_of_memory();
    object_retain(&type->header);
}

static void report_type(Type *changed) {
    SCOPED_VECTOR TypeVector family = {0};
    list_watched_family(changed, &family);
    VECTOR_EACH(type, &family) {
        tell(&type_watchers, public_type(*type)->tp_watched, tell_of_type, (Notice){.subject = value_of(*type)});
        object_release(&(*type)->header);
    }
}

API int PyType_AddWatcher(void *callback) { return enrol(&type_watchers, callback); }
API int PyType_ClearWatcher(int number) { return dismiss(&type_watchers, number); }

static Value check_type(int number, Value type) {
    if (!is_type(type)) return raise_error(current_thread, &value_error_type, "Cannot watch non-type");
    return check_number(&type_watchers, number);
}

API int PyType_Watch(int number, PyObject *object) {
    TRY_OR(-1, check_type(number, from_c(object)));
    Type *type = (Type *)object;
    reports.type = report_type;
    reports.hears_of_class = hears_of_class;
    type_version(type);
    public_type(type)->tp_watched |= 1 << number;
    return 0;
}

API int PyType_Unwatch(int number, PyObject *type) {
    TRY_OR(-1, check_type(number, from_c(type)));
    ((PyTypeObject *)type)->tp_watched &= ~(1 << number);
    return 0;
}

// Functions

static void tell_of_function(void *callback, const Notice *notice) {
    static const char *const names[] = {"CREATE", "DESTROY", "MODIFY_CODE", "MODIFY_DEFAULTS", "MODIFY_KWDEFAULTS"};
    int (*function)(int, PyObject *, PyObject *) = callback;
    HELD PyObject *subject = new_reference(notice->subject);
    HELD PyObject *value = is_empty(notice->value) ? NULL : new_reference(notice->value);
    if (!error_is_pending(current_thread) && function(notice->event, subject, value) >= 0) return;
    REPORT_FAILURE(str_format(current_thread, "PyFunction_EVENT_%s watcher callback for function %U at %p",
                              names[notice->event], as_function(notice->subject)->qualified_name, subject));
}

static void report_function(FunctionEvent event, Value function, Value value) {
    tell(&function_watchers, ALL_WATCHERS, tell_of_function, (Notice){event, function, .value = value});
}

static void report_end_of_function(Value function) { report_function(FUNCTION_DESTROYED, function, VALUE_EMPTY); }

static void (*dispose_of_function_silently)(Object *function);

static void dispose_of_function(Object *function) {
    bool is_unheard = prefix_of(function)->marks & MARK_FINALIZED;  // See diversion.c.
    if (is_unheard || announce_end(function, report_end_of_function)) dispose_of_function_silently(function);
}

API int PyFunction_AddWatcher(void *callback) {
    if (!reports.function) {
        watch_alert(&reports, VALUE_EMPTY);  // Compiled code may be making functions in line.
        reports.function = report_function;
        dispose_of_function_silently = function_type.table->dispose;
        function_type.table->dispose = dispose_of_function;
    }
    return enrol(&function_watchers, callback);
}

API int PyFunction_ClearWatcher(int number) { return dismiss(&function_watchers, number); }

// Code

enum { CODE_CREATED, CODE_DESTROYED };

static void tell_of_code(void *callback, const Notice *notice) {
    int (*function)(int, PyObject *) = callback;
    HELD PyObject *code = new_reference(notice->subject);
    if (code && function(notice->event, code) >= 0) return;
    const char *name = notice->event == CODE_CREATED ? "CREATE" : "DESTROY";
    REPORT_FAILURE(str_format(current_thread, "PY_CODE_EVENT_%s watcher callback for %R", name, notice->subject));
}

static void report_new_code(Value code) {
    tell(&code_watchers, ALL_WATCHERS, tell_of_code, (Notice){CODE_CREATED, code});
}
static void report_end_of_code(Value code) {
    tell(&code_watchers, ALL_WATCHERS, tell_of_code, (Notice){CODE_DESTROYED, code});
}

static void (*dispose_of_code_silently)(Object *code);

static void dispose_of_code(Object *code) {
    if (announce_end(code, report_end_of_code)) dispose_of_code_silently(code);
}

API int PyCode_AddWatcher(void *callback) {
    if (!reports.code_created) {
        reports.code_created = report_new_code;
        dispose_of_code_silently = code_type.table->dispose ? code_type.table->dispose : object_destroy_generically;
        code_type.table->dispose = dispose_of_code;
    }
    return enrol(&code_watchers, callback);
}

API int PyCode_ClearWatcher(int number) { return dismiss(&code_watchers, number); }
