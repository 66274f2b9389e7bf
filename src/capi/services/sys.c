// The sys module, auditing and warnings.
#include "capi/services/services.h"
#include "capi/values/values.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "runtime/configuration.h"
#include "runtime/system.h"
#include "runtime/warnings.h"

// The result of `function(format, arguments)` for the arguments that follow `format`, as a Value.
#define FORMATTED(t, function, format) result_from_c(t, WITH_REST(format, function(format, rest)))

static Value from_wide(Thread *t, const wchar_t *text, ssize_t length) {
    return result_from_c(t, PyUnicode_FromWideChar(text, length));
}

// Attributes

API PyObject *PySys_GetObject(const char *name) {
    Thread *t = current_thread;
    OWNED Value pending = error_take(t);
    OWNED Value key = str_from_c(t, name);
    Value *cell = is_error(key) ? NULL : dict_find_cell(sys_dict, key);
    error_restore(t, take(&pending));
    return lend(cell);
}

API int PySys_SetObject(const char *name, PyObject *value) {
    Thread *t = current_thread;
    Value key = TRY_OR(-1, str_intern_c(t, name));
    return status_to_c(value ? dict_set(t, sys_dict, key, kept_from_c(value)) : dict_pop(t, sys_dict, key));
}

// The attribute, borrowed. If it is not of the type, an empty one takes its place.
static Value container_in_sys(Thread *t, Value name, Type *type) {
    Value found = sys_find(name);
    if (!is_empty(found) && is_instance_of(found, type)) return found;
    TRY(sys_set(t, name, call_vector(t, value_of(type), NULL, 0, VALUE_EMPTY)));
    return sys_find(name);
}

API PyObject *PySys_GetXOptions(void) {
    return lend_value(container_in_sys(current_thread, NAME(_xoptions), &dict_type));
}

static Value add_extra_option(Thread *t, const wchar_t *option) {
    const wchar_t *equals = wcschr(option, '=');
    OWNED Value name = TRY(from_wide(t, option, equals ? equals - option : -1));
    OWNED Value value = equals ? TRY(from_wide(t, equals + 1, -1)) : VALUE_TRUE;
    return dict_set(t, TRY(container_in_sys(t, NAME(_xoptions), &dict_type)), name, value);
}

// These have no way to tell of a failure.
static void shrug(Value outcome) {
    if (is_error(outcome)) error_clear(current_thread);
}

static Value add_warning_option(Thread *t, Value option) {
    return list_append(t, TRY(container_in_sys(t, NAME(warnoptions), &list_type)), TRY(option));
}

API void PySys_AddXOption(const wchar_t *option) {
    if (current_thread) shrug(add_extra_option(current_thread, option));
    if (!current_thread) vector_push(&early_settings.extra_options, _Py_EncodeLocaleRaw(option, NULL));
}

API void PySys_AddWarnOptionUnicode(PyObject *option) { shrug(add_warning_option(current_thread, from_c(option))); }

API void PySys_AddWarnOption(const wchar_t *option) {
    if (!current_thread) {
        vector_push(&early_settings.warning_options, _Py_EncodeLocaleRaw(option, NULL));
        return;
    }
    OWNED Value text = from_wide(current_thread, option, -1);
    shrug(add_warning_option(current_thread, text));
}

API int PySys_HasWarnOptions(void) {
    Value options = sys_find(NAME(warnoptions));
    return !is_empty(options) && is_list(options) && list_length(options) > 0;
}

API void PySys_ResetWarnOptions(void) {
    early_settings.warning_options.count = 0;
    if (current_thread && PySys_HasWarnOptions()) list_clear(sys_find(NAME(warnoptions)));
}

API void PySys_SetPath(const wchar_t *path) {
    Thread *t = current_thread;
    OWNED Value text = from_wide(t, path, -1);
    if (is_error(text) || is_error(sys_set(t, NAME(path), str_split(t, text, str_from_char(t, ':'), -1)))) {
        _Py_FatalErrorFunc(__func__, "can't assign sys.path");
    }
}

// A script's own folder, or else the working one, goes to the front of sys.path.
static Value add_script_folder(Thread *t, Value script) {
    OWNED Value paths = TRY(import_module(t, "posixpath"));
    OWNED Value exists = TRY(CALL_METHOD(t, paths, NAME(isfile), script));
    OWNED Value real = is_true(exists) ? TRY(CALL_METHOD(t, paths, NAME(realpath), script)) : retain(EMPTY_STR);
    OWNED Value folder = TRY(CALL_METHOD(t, paths, NAME(dirname), real));
    TRY_DISCARD(CALL_METHOD(t, TRY(sys_require(t, NAME(path))), NAME(insert), small_int(0), folder));
    return VALUE_NONE;
}

static Value set_arguments(Thread *t, int count, wchar_t **arguments, bool updates_path) {
    OWNED Value list = TRY(list_new(t));
    for (int i = 0; arguments && i < count; i++) TRY(list_append_owned(t, list, TRY(from_wide(t, arguments[i], -1))));
    if (list_length(list) == 0) TRY(list_append(t, list, EMPTY_STR));
    TRY(sys_set(t, NAME(argv), retain(list)));
    OWNED Value script = retain(list_items(list)[0]);
    return updates_path ? add_script_folder(t, script) : VALUE_NONE;
}

API void PySys_SetArgvEx(int count, wchar_t **arguments, int updates_path) {
    if (is_error(set_arguments(current_thread, count, arguments, updates_path))) {
        _Py_FatalErrorFunc(__func__, "can't assign sys.argv");
    }
}

API void PySys_SetArgv(int count, wchar_t **arguments) { PySys_SetArgvEx(count, arguments, !configuration.isolated); }

// Writing to the standard streams. It raises nothing, and falls back on the C library's.

static PyObject *format_as_printf(const char *format, va_list arguments) {
    enum { LONGEST = 1000 };
    char text[LONGEST + 1];
    bool is_cut = vsnprintf(text, sizeof text, format, arguments) > LONGEST;
    return to_c(str_format(current_thread, "%s%s", text, is_cut ? "... truncated" : ""));
}

// Consumes `text`, and makes `pending` the pending exception again.
static void write_to(Thread *t, Value name, FILE *fallback, Value text, Value pending) {
    OWNED Value file = retain(sys_find(name));
    if (!is_error(text) && (!is_given(file) || is_error(file_write(t, file, "%U", text)))) {
        const char *bytes = str_utf8(t, text, NULL);
        if (bytes) fputs(bytes, fallback);
    }
    release(text);
    error_restore(t, pending);
}

#define STREAM_WRITER(name, attribute, fallback, formatter)                         \
    API void name(const char *format, ...) {                                        \
        Thread *t = current_thread;                                                 \
        Value pending = error_take(t);                                              \
        write_to(t, attribute, fallback, FORMATTED(t, formatter, format), pending); \
    }

STREAM_WRITER(PySys_WriteStdout, NAME(stdout), stdout, format_as_printf)
STREAM_WRITER(PySys_WriteStderr, NAME(stderr), stderr, format_as_printf)
STREAM_WRITER(PySys_FormatStdout, NAME(stdout), stdout, PyUnicode_FromFormatV)
STREAM_WRITER(PySys_FormatStderr, NAME(stderr), stderr, PyUnicode_FromFormatV)

// Auditing

API int PySys_Audit(const char *event, const char *format, ...) {
    if (!audit_is_active) return 0;
    Thread *t = current_thread;
    OWNED Value built = format && *format ? TRY_OR(-1, FORMATTED(t, _Py_VaBuildValue_SizeT, format)) : EMPTY_TUPLE;
    if (!is_tuple(built)) return status_to_c(audit_event(t, event, &built, 1));
    return status_to_c(audit_event(t, event, tuple_items(built), tuple_length(built)));
}

typedef int (*Py_AuditHookFunction)(const char *, PyObject *, void *);

typedef struct {
    Object header;
    Py_AuditHookFunction function;
    void *data;
} AuditHook;

static Value audit_hook_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    const char *event = str_utf8(t, values[0], NULL);
    HELD PyObject *arguments = event ? new_reference(values[1]) : NULL;
    if (!arguments) return VALUE_ERROR;
    return status_from_c(t, AS(AuditHook, self)->function(event, arguments, AS(AuditHook, self)->data));
}

static TypeTable audit_hook_table = {.call = audit_hook_call};
STATIC_TYPE(audit_hook_type, .name = "audit_hook", .basic_size = sizeof(AuditHook), .table = &audit_hook_table);

API int PySys_AddAuditHook(Py_AuditHookFunction function, void *data) {
    Thread *t = current_thread;
    if (!t) return -1;
    OWNED Value hook = TRY_OR(-1, object_new(t, &audit_hook_type, 0));
    AS(AuditHook, hook)->function = function;
    AS(AuditHook, hook)->data = data;
    return status_to_c(audit_add_hook(t, hook));
}

// Warnings

static Value category_of(PyObject *category) { return category ? from_c(category) : value_of(&runtime_warning_type); }

// Consumes `message`.
static int warn_of(Value category, Value message, Py_ssize_t stack_level, Value source) {
    OWNED Value text = TRY_OR(-1, message);
    Warning warning = {.message = text, .category = category, .source = source};
    return status_to_c(warning_issue_from_stack(current_thread, warning, stack_level, EMPTY_TUPLE));
}

API int PyErr_WarnEx(PyObject *category, const char *message, Py_ssize_t stack_level) {
    return warn_of(category_of(category), str_from_c(current_thread, message), stack_level, VALUE_NONE);
}

API int PyErr_WarnFormat(PyObject *category, Py_ssize_t stack_level, const char *format, ...) {
    Value message = FORMATTED(current_thread, PyUnicode_FromFormatV, format);
    return warn_of(category_of(category), message, stack_level, VALUE_NONE);
}

API int PyErr_ResourceWarning(PyObject *source, Py_ssize_t stack_level, const char *format, ...) {
    Value message = FORMATTED(current_thread, PyUnicode_FromFormatV, format);
    return warn_of(value_of(&resource_warning_type), message, stack_level, source ? from_c(source) : VALUE_NONE);
}

API int PyErr_WarnExplicitObject(PyObject *category, PyObject *message, PyObject *filename, int line, PyObject *module,
                                 PyObject *registry) {
    Warning warning = {
        .message = from_c(message),
        .category = category_of(category),
        .filename = from_c(filename),
        .line = line,
        .module = from_c(module),
        .registry = registry ? from_c(registry) : VALUE_NONE,
        .source = VALUE_NONE,
    };
    return status_to_c(warning_issue(current_thread, &warning));
}

// Consumes `message`.
static int warn_at_place(PyObject *category, Value message, const char *filename, int line, const char *module,
                         PyObject *registry) {
    Thread *t = current_thread;
    OWNED Value text = TRY_OR(-1, message);
    OWNED Value file = TRY_OR(-1, file_system_decode_c(t, filename));
    OWNED Value name = module ? TRY_OR(-1, str_from_c(t, module)) : VALUE_EMPTY;
    return PyErr_WarnExplicitObject(category, as_object(text), as_object(file), line, as_object(name), registry);
}

API int PyErr_WarnExplicit(PyObject *category, const char *message, const char *filename, int line, const char *module,
                           PyObject *registry) {
    return warn_at_place(category, str_from_c(current_thread, message), filename, line, module, registry);
}

API int PyErr_WarnExplicitFormat(PyObject *category, const char *filename, int line, const char *module,
                                 PyObject *registry, const char *format, ...) {
    Value message = FORMATTED(current_thread, PyUnicode_FromFormatV, format);
    return warn_at_place(category, message, filename, line, module, registry);
}
