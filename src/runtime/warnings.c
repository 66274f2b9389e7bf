#include "runtime/warnings.h"

#include "object/attribute.h"
#include "object/code.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/lifecycle.h"
#include "runtime/system.h"
#include "vm/eval.h"

WarningState warning_state;

enum { FILTER_ACTION, FILTER_MESSAGE, FILTER_CATEGORY, FILTER_MODULE, FILTER_LINE, FILTER_SIZE };

static Value add_default_filter(Thread *t, Value action, Type *category, Value module) {
    Value filter = TRY(TUPLE(t, action, VALUE_NONE, value_of(category), module, small_int(0)));
    return list_append_owned(t, warning_state.filters, filter);
}

Value warnings_initialize(Thread *t) {
    warning_state.filters = TRY(list_new(t));
    warning_state.once_registry = TRY(dict_new(t));
    warning_state.default_action = retain(NAME(default));
    TRY(add_default_filter(t, NAME(default), &deprecation_warning_type, NAME(__main__)));
    TRY(add_default_filter(t, NAME(ignore), &deprecation_warning_type, VALUE_NONE));
    TRY(add_default_filter(t, NAME(ignore), &pending_deprecation_warning_type, VALUE_NONE));
    TRY(add_default_filter(t, NAME(ignore), &import_warning_type, VALUE_NONE));
    return add_default_filter(t, NAME(ignore), &resource_warning_type, VALUE_NONE);
}

// The attribute of the `warnings` module; or VALUE_EMPTY, also if that is not imported.
static Value library_attribute(Thread *t, Value name) {
    OWNED Value module = TRY(import_find_loaded(t, NAME(warnings)));
    return is_given(module) ? attribute_find(t, module, name) : VALUE_EMPTY;
}

// Brings a part of the state up to date with the module, and gives it.
static Value current(Thread *t, Value *field, Value name) {
    Value value = TRY(library_attribute(t, name));
    if (!is_empty(value)) replace(field, value);
    return retain(*field);
}

// Filters

static Value pattern_matches(Thread *t, Value pattern, Value text) {
    if (is_none(pattern)) return VALUE_TRUE;
    if (is_exact_str(pattern)) return bool_from(is_str(text) && str_equal(pattern, text));
    OWNED Value match = TRY(CALL_METHOD(t, pattern, NAME(match), text));
    return truth_of(t, match);
}

static Value filter_matches(Thread *t, const Value *filter, const Warning *warning, Value text) {
    if (!is_str(filter[FILTER_ACTION])) {
        return raise_error(t, &type_error_type, "action must be a string, not '%T'", filter[FILTER_ACTION]);
    }
    bool has_message = TRY_TEST(pattern_matches(t, filter[FILTER_MESSAGE], text));
    bool has_module = TRY_TEST(pattern_matches(t, filter[FILTER_MODULE], warning->module));
    bool has_category = TRY_TEST(subclass_check(t, warning->category, filter[FILTER_CATEGORY]));
    ssize_t line = 0;
    TRY(int_to_size(t, filter[FILTER_LINE], &line));
    return bool_from(has_message && has_module && has_category && (line == 0 || line == warning->line));
}

// The first filter that matches, or None.
static Value find_filter(Thread *t, const Warning *warning, Value text) {
    OWNED Value filters = TRY(current(t, &warning_state.filters, NAME(filters)));
    if (!is_list(filters)) return raise_error(t, &value_error_type, "_warnings.filters must be a list");
    for (ssize_t i = 0; i < list_length(filters); i++) {
        OWNED Value filter = retain(list_items(filters)[i]);
        if (!is_tuple(filter) || tuple_length(filter) != FILTER_SIZE) {
            return raise_error(t, &value_error_type, "_warnings.filters item %zd isn't a 5-tuple", i);
        }
        if (TRY_TEST(filter_matches(t, tuple_items(filter), warning, text))) return take(&filter);
    }
    return VALUE_NONE;
}

static Value action_of(Thread *t, Value filter) {
    if (!is_none(filter)) return retain(tuple_items(filter)[FILTER_ACTION]);
    OWNED Value action = TRY(current(t, &warning_state.default_action, NAME(defaultaction)));
    if (is_str(action)) return take(&action);
    return raise_error(t, &type_error_type, "_warnings.defaultaction must be a string, not '%T'", action);
}

// Registries

static Value was_shown(Thread *t, Value registry, Value key) {
    Value version = small_int(warning_state.filters_version);
    if (!same(dict_find_name(registry, NAME(version)), version)) {
        TRY(dict_clear(t, registry));
        TRY(dict_set(t, registry, NAME(version), version));
        return VALUE_FALSE;
    }
    OWNED Value mark = retain(TRY(dict_find(t, registry, key)));
    return is_empty(mark) ? VALUE_FALSE : truth_of(t, mark);
}

// Consumes `key`, and answers whether it was new.
static Value record(Thread *t, Value registry, Value key) {
    OWNED Value owned = TRY(key);
    if (TRY_TEST(was_shown(t, registry, owned))) return VALUE_FALSE;
    TRY(dict_set(t, registry, owned, VALUE_TRUE));
    return VALUE_TRUE;
}

static Value record_once(Thread *t, const Warning *warning, Value text) {
    OWNED Value registry = retain(warning->registry);
    if (is_none(registry)) replace(&registry, TRY(current(t, &warning_state.once_registry, NAME(onceregistry))));
    if (!is_dict(registry)) {
        return raise_error(t, &type_error_type, "_warnings.onceregistry must be a dict, not '%T'", registry);
    }
    return record(t, registry, TUPLE(t, text, warning->category));
}

static Value raise_as_error(Thread *t, Value message) {
    if (is_exception(message)) return raise_instance(t, message);
    return raise_error(t, &type_error_type, "exceptions must derive from BaseException");
}

// Whether the warning is to be shown. `warning->message` is an instance by now.
static Value decide(Thread *t, const Warning *warning, Value text) {
    bool has_registry = !is_none(warning->registry);
    OWNED Value key = TRY(TUPLE(t, text, warning->category, small_int(warning->line)));
    if (has_registry && TRY_TEST(was_shown(t, warning->registry, key))) return VALUE_FALSE;

    OWNED Value filter = TRY(find_filter(t, warning, text));
    OWNED Value action = TRY(action_of(t, filter));
    if (str_equal(action, NAME(error))) return raise_as_error(t, warning->message);
    if (str_equal(action, NAME(ignore))) return VALUE_FALSE;
    if (str_equal(action, NAME(always))) return VALUE_TRUE;

    if (has_registry) TRY(dict_set(t, warning->registry, key, VALUE_TRUE));
    if (str_equal(action, NAME(default))) return VALUE_TRUE;
    if (str_equal(action, NAME(once))) return record_once(t, warning, text);
    if (str_equal(action, NAME(module))) {
        return has_registry ? record(t, warning->registry, TUPLE(t, text, warning->category, small_int(0)))
                            : VALUE_TRUE;
    }
    return raise_error(t, &runtime_error_type, "Unrecognized action (%R) in warnings.filters:\n %R", action, filter);
}

// Showing

static Value show_plainly(Thread *t, const Warning *warning, Value text) {
    OWNED Value name = TRY(attribute_get(t, warning->category, NAME(__name__)));
    if (same(sys_find(NAME(stderr)), VALUE_NONE)) return VALUE_NONE;
    stderr_write(t, "%S:%d: %S: %S\n", warning->filename, warning->line, name, text);
    OWNED Value line = TRY(source_line_at(t, warning->filename, warning->line));
    if (!is_empty(line)) stderr_write(t, "  %U\n", line);
    return VALUE_NONE;
}

static Value show(Thread *t, const Warning *warning, Value text) {
    // Only the library can say where the source object was allocated.
    if (!is_none(warning->source) && !runtime_is_finalizing()) {
        OWNED Value module = import_module(t, "warnings");
        if (is_error(module) && !error_catch(t, &import_error_type)) return VALUE_ERROR;
    }
    OWNED Value function = TRY(library_attribute(t, NAME(_showwarnmsg)));
    if (is_empty(function)) return show_plainly(t, warning, text);
    if (!is_callable(function)) {
        return raise_error(t, &type_error_type, "warnings._showwarnmsg() must be set to a callable");
    }
    OWNED Value record_class = TRY(library_attribute(t, NAME(WarningMessage)));
    if (is_empty(record_class)) return raise_error(t, &runtime_error_type, "unable to get warnings.WarningMessage");
    OWNED Value record = TRY(CALL(t, record_class, warning->message, warning->category, warning->filename,
                                  small_int(warning->line), VALUE_NONE, VALUE_NONE, warning->source));
    TRY_DISCARD(CALL(t, function, record));
    return VALUE_NONE;
}

static Value module_from_filename(Thread *t, Value filename) {
    static const char suffix[] = ".py";
    if (str_length(filename) == 0) return str_from_c(t, "<unknown>");
    if (!str_ends_with(filename, TRY(str_intern_c(t, suffix)))) return retain(filename);
    return str_slice(t, filename, 0, str_length(filename) - (ssize_t)strlen(suffix));
}

Value warning_issue(Thread *t, const Warning *given) {
    Warning warning = *given;
    // A module's name is None only while the module is being torn down.
    if (is_none(warning.module)) return VALUE_NONE;
    if (!is_none(warning.registry) && !is_dict(warning.registry)) {
        return raise_error(t, &type_error_type, "'registry' must be a dict or None");
    }
    OWNED Value module = is_empty(warning.module) ? TRY(module_from_filename(t, warning.filename)) : VALUE_EMPTY;
    if (!is_empty(module)) warning.module = module;

    bool is_instance = TRY_TEST(instance_check(t, warning.message, value_of(&warning_type)));
    OWNED Value text = is_instance ? TRY(str_of(t, warning.message)) : retain(warning.message);
    OWNED Value message = is_instance ? retain(warning.message) : TRY(CALL(t, warning.category, text));
    OWNED Value category = retain(is_instance ? value_of(type_of(message)) : warning.category);
    warning.message = message;
    warning.category = category;
    return TRY_TEST(decide(t, &warning, text)) ? show(t, &warning, text) : VALUE_NONE;
}

// Finding the place

static bool is_hidden(const Frame *frame, Value skipped_prefixes) {
    Value filename = as_code(frame_code(frame))->filename;
    if (str_contains(filename, NAME(importlib)) && str_contains(filename, NAME(_bootstrap))) return true;
    for (ssize_t i = 0; i < tuple_length(skipped_prefixes); i++) {
        if (str_starts_with(filename, tuple_items(skipped_prefixes)[i])) return true;
    }
    return false;
}

// The frames of importlib are not counted, unless the warning comes from there.
static Frame *frame_to_blame(Thread *t, ssize_t stack_level, Value skipped_prefixes) {
    Frame *frame = frame_at_depth(t, 0);
    bool counts_all = frame && is_hidden(frame, EMPTY_TUPLE);
    while (frame && stack_level > 1) {
        frame = frame_caller(frame);
        if (frame && (counts_all || !is_hidden(frame, skipped_prefixes))) stack_level--;
    }
    return frame;
}

Value warning_issue_from_stack(Thread *t, Warning warning, ssize_t stack_level, Value skipped_prefixes) {
    Frame *frame = frame_to_blame(t, stack_level, skipped_prefixes);
    Value globals = frame ? frame_globals(frame) : sys_dict;
    OWNED Value filename = retain(frame ? as_code(frame_code(frame))->filename : NAME(sys));
    warning.line = frame ? frame_line(frame) : 1;

    OWNED Value registry = retain(dict_find_name(globals, NAME(__warningregistry__)));
    if (is_empty(registry)) {
        registry = TRY(dict_new(t));
        TRY(dict_set(t, globals, NAME(__warningregistry__), registry));
    }
    OWNED Value module = retain(dict_find_name(globals, NAME(__name__)));
    if (is_empty(module) || !(is_none(module) || is_str(module))) replace(&module, TRY(str_from_c(t, "<string>")));
    warning.filename = filename;
    warning.registry = registry;
    warning.module = module;
    return warning_issue(t, &warning);
}

// For native code

static Value warn_with_list(Thread *t, Type *category, int stack_level, Value source, const char *format,
                            va_list arguments) {
    OWNED Value message = TRY(str_vformat(t, format, arguments));
    Warning warning = {.message = message, .category = value_of(category), .source = source};
    return warning_issue_from_stack(t, warning, stack_level, EMPTY_TUPLE);
}

Value warn(Thread *t, Type *category, int stack_level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value outcome = warn_with_list(t, category, stack_level, VALUE_NONE, format, arguments);
    va_end(arguments);
    return outcome;
}

Value warn_resource(Thread *t, Value source, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value outcome = warn_with_list(t, &resource_warning_type, 1, source, format, arguments);
    va_end(arguments);
    return outcome;
}

Value warn_at(Thread *t, Type *category, Value message, Value filename, int line) {
    return warning_issue(t,
                         &(Warning){message, value_of(category), filename, line, VALUE_EMPTY, VALUE_NONE, VALUE_NONE});
}
