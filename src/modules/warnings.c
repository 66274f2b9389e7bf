// _warnings: the native half of the warnings module.
#include "runtime/warnings.h"

#include "object/dict.h"
#include "object/error.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/import.h"

static Value choose_category(Thread *t, Value message, Value category) {
    if (TRY_TEST(instance_check(t, message, value_of(&warning_type)))) return value_of(type_of(message));
    if (is_none(category)) return value_of(&user_warning_type);
    if (is_true(subclass_check(t, category, value_of(&warning_type)))) return category;
    error_clear(t);
    return raise_error(t, &type_error_type, "category must be a Warning subclass, not '%T'", category);
}

static Value warnings_warn(Thread *t, Value module, const Arg *args) {
    Value message = args[0].value, prefixes = args[4].value;
    OWNED Value category = retain(TRY(choose_category(t, message, args[1].value)));
    for (ssize_t i = 0; i < tuple_length(prefixes); i++) {
        Value prefix = tuple_items(prefixes)[i];
        if (!is_str(prefix)) {
            return raise_error(t, &type_error_type, "Found non-str '%T' in skip_file_prefixes.", prefix);
        }
    }
    ssize_t stack_level = tuple_length(prefixes) > 0 ? MAX(args[2].index, 2) : args[2].index;
    Warning warning = {.message = message, .category = category, .source = args[3].value};
    return warning_issue_from_stack(t, warning, stack_level, prefixes);
}

static Value warnings_warn_explicit(Thread *t, Value module, const Arg *args) {
    Value globals = args[6].value;
    if (!is_none(globals) && !is_dict(globals)) {
        return raise_error(t, &type_error_type, "module_globals must be a dict, not '%T'", globals);
    }
    if (!is_none(globals)) {
        // This checks that the module's loader agrees with its spec.
        OWNED Value check = TRY(import_external_attribute(t, NAME(_bless_my_loader)));
        TRY_DISCARD(CALL(t, check, globals));
    }
    return warning_issue(t, &(Warning){args[0].value, args[1].value, args[2].value, args[3].integer, args[4].value,
                                       args[5].value, args[7].value});
}

static Value warnings_filters_mutated(Thread *t, Value module, const Arg *args) {
    warning_state.filters_version++;
    return VALUE_NONE;
}

static const Method functions[] = {
    {"warn(message, category=None, stacklevel: index = 1, source=None, *, skip_file_prefixes: tuple = ())",
     warnings_warn, "Issue a warning, which the filters may show, ignore or raise."},
    {"warn_explicit(message, category, filename: str, lineno: int, module=?, registry=None, module_globals=None, "
     "source=None)",
     warnings_warn_explicit, "Issue a warning about a given place."},
    {"_filters_mutated()", warnings_filters_mutated, "Forget which warnings have been shown."},
    {0},
};

static Value populate(Thread *t, Value module) {
    TRY(module_add(t, module, "filters", retain(warning_state.filters)));
    TRY(module_add(t, module, "_onceregistry", retain(warning_state.once_registry)));
    return module_add(t, module, "_defaultaction", retain(warning_state.default_action));
}

NATIVE_MODULE(_warnings, .doc = "The native half of the warnings module.", .functions = functions,
              .populate = populate);
