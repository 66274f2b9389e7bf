#include "runtime/system.h"

#include <stdio.h>

#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/collector.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/configuration.h"

Value sys_dict, builtins_dict, loaded_modules;

Value sys_find(Value name) { return dict_find_name(sys_dict, name); }
Value builtins_find(Value name) { return dict_find_name(builtins_dict, name); }
Value builtins_namespace(void) { return builtins_dict; }

Value sys_set(Thread *t, Value name, Value value) {
    OWNED Value owned = TRY(value);
    return dict_set(t, sys_dict, name, owned);
}

Value sys_require(Thread *t, Value name) {
    Value value = sys_find(name);
    return is_empty(value) ? raise_error(t, &runtime_error_type, "lost sys.%U", name) : retain(value);
}

// Writing

static Value write_text(Thread *t, Value file, Value text) {
    TRY_DISCARD(CALL_METHOD(t, file, NAME(write), text));
    return VALUE_NONE;
}

Value file_write(Thread *t, Value file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    OWNED Value text = str_vformat(t, format, arguments);
    va_end(arguments);
    return write_text(t, file, TRY(text));
}

void file_flush_quietly(Thread *t, Value file) {
    if (!is_given(file)) return;
    OWNED Value held = retain(file);
    OWNED Value pending = error_take(t);
    release(CALL_METHOD(t, held, NAME(flush)));
    error_restore(t, take(&pending));
}

static void write_error_text(Thread *t, Value text) {
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (is_given(file) && !is_error(write_text(t, file, text))) return;
    error_clear(t);
    OWNED Value bytes = str_to_utf8(t, text, "backslashreplace");
    if (!is_error(bytes)) fwrite(bytes_data(bytes), 1, bytes_length(bytes), stderr);
}

void stderr_write(Thread *t, const char *format, ...) {
    OWNED Value pending = error_take(t);
    va_list arguments;
    va_start(arguments, format);
    OWNED Value text = str_vformat(t, format, arguments);
    va_end(arguments);
    if (!is_error(text)) write_error_text(t, text);
    error_restore(t, take(&pending));
}

// Auditing

bool audit_is_active;
static Value audit_hooks;

// A hook is not traced, unless it asks to be.
static Value call_hook(Thread *t, Value hook, Value event, Value arguments) {
    OWNED Value request = TRY(attribute_find(t, hook, NAME(__cantrace__)));
    int hiding = is_empty(request) || !TRY_TEST(truth_of(t, request));
    t->tracing_depth += hiding;
    Value result = CALL(t, hook, event, arguments);
    t->tracing_depth -= hiding;
    return result;
}

Value audit_dispatch(Thread *t, Value event, Value arguments) {
    if (!audit_is_active) return VALUE_NONE;
    OWNED Value pending = error_take(t);
    OWNED Value hooks = retain(audit_hooks);
    for (ssize_t i = 0; i < list_length(hooks); i++) TRY_DISCARD(call_hook(t, list_items(hooks)[i], event, arguments));
    error_restore(t, take(&pending));
    return VALUE_NONE;
}

Value audit_event(Thread *t, const char *event, const Value *values, size_t count) {
    OWNED Value name = TRY(str_from_c(t, event));
    OWNED Value arguments = TRY(tuple_new(t, count));
    for (size_t i = 0; i < count; i++) tuple_items(arguments)[i] = retain_or_none(values[i]);
    return audit_dispatch(t, name, arguments);
}

Value audit_add_hook(Thread *t, Value hook) {
    // The hooks that are there already may veto a new one.
    if (is_error(audit_event(t, "sys.addaudithook", NULL, 0))) {
        return error_catch(t, &exception_type) ? VALUE_NONE : VALUE_ERROR;
    }
    if (is_empty(audit_hooks)) {
        audit_hooks = TRY(list_new(t));
        // Otherwise gc.get_objects would hand the list to code that could remove a hook.
        object_untrack(as_object(audit_hooks));
    }
    TRY(list_append(t, audit_hooks, hook));
    audit_is_active = true;
    return VALUE_NONE;
}

void audit_clear_hooks(void) {
    audit_is_active = false;
    clear(&audit_hooks);
}

// The configuration

static Value decode_list(Thread *t, const TextList *texts) {
    OWNED Value list = TRY(list_new(t));
    VECTOR_EACH(text, texts) TRY(list_append_owned(t, list, TRY(file_system_decode_c(t, *text))));
    return take(&list);
}

static Value decode_extra_options(Thread *t) {
    OWNED Value options = TRY(dict_new(t));
    VECTOR_EACH(option, &configuration.extra_options) {
        const char *equals = strchrnul(*option, '=');
        OWNED Value name = TRY(file_system_decode(t, *option, equals - *option));
        OWNED Value value = *equals ? TRY(file_system_decode_c(t, equals + 1)) : VALUE_TRUE;
        TRY(dict_set(t, options, name, value));
    }
    return take(&options);
}

static Value publish_text(Thread *t, Value name, const char *text) {
    return sys_set(t, name, text ? file_system_decode_c(t, text) : VALUE_NONE);
}

Value sys_publish_texts(Thread *t) {
    TRY(publish_text(t, NAME(executable), configuration.executable));
    TRY(publish_text(t, NAME(_base_executable), configuration.base_executable));
    TRY(publish_text(t, NAME(prefix), configuration.prefix));
    TRY(publish_text(t, NAME(base_prefix), configuration.prefix));
    TRY(publish_text(t, NAME(exec_prefix), configuration.prefix));
    TRY(publish_text(t, NAME(base_exec_prefix), configuration.prefix));
    TRY(publish_text(t, NAME(_stdlib_dir), configuration.library));
    TRY(publish_text(t, NAME(pycache_prefix), configuration.pycache_prefix));
    TRY(sys_set(t, NAME(path), decode_list(t, &configuration.search_path)));
    TRY(sys_set(t, NAME(argv), decode_list(t, &configuration.arguments)));
    TRY(sys_set(t, NAME(orig_argv), decode_list(t, &configuration.original_arguments)));
    TRY(sys_set(t, NAME(warnoptions), decode_list(t, &configuration.warning_options)));
    return sys_set(t, NAME(_xoptions), decode_extra_options(t));
}
