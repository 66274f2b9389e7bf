// The hooks of sys, as they are until a program replaces them, and auditing.
#include "modules/sys/sys.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/configuration.h"
#include "runtime/display.h"
#include "runtime/import.h"
#include "runtime/system.h"

// For text that the file's encoding cannot hold.
static Value write_escaped(Thread *t, Value file, Value text) {
    OWNED Value name = TRY(attribute_get(t, file, NAME(encoding)));
    OWNED Value bytes = TRY(CALL_METHOD(t, text, NAME(encode), name, NAME(backslashreplace)));
    OWNED Value escaped = TRY(CALL_METHOD(t, bytes, NAME(decode), name));
    return file_write(t, file, "%S", escaped);
}

static Value sys_displayhook(Thread *t, Value module, const Arg *args) {
    Value value = args[0].value;
    if (is_none(value)) return VALUE_NONE;
    TRY(dict_set(t, builtins_dict, NAME(_), VALUE_NONE));
    OWNED Value file = retain(sys_find(NAME(stdout)));
    if (!is_given(file)) return raise_error(t, &runtime_error_type, "lost sys.stdout");
    OWNED Value text = TRY(repr_of(t, value));
    if (is_error(file_write(t, file, "%U", text))) {
        if (!error_catch(t, &unicode_encode_error_type)) return VALUE_ERROR;
        TRY(write_escaped(t, file, text));
    }
    TRY(file_write(t, file, "\n"));
    return dict_set(t, builtins_dict, NAME(_), value);
}

static Value sys_excepthook(Thread *t, Value module, const Arg *args) {
    Value exception = args[1].value, traceback = args[2].value;
    if (is_exception(exception) && has_type(traceback, &traceback_type) &&
        !is_given(as_exception(exception)->traceback)) {
        replace(&as_exception(exception)->traceback, retain(traceback));
    }
    OWNED Value file = retain(sys_find(NAME(stderr)));
    if (!is_none(file)) exception_display(t, file, exception);
    return VALUE_NONE;
}

static Value sys_unraisablehook(Thread *t, Value module, const Arg *args) {
    if (has_type(args[0].value, &unraisable_hook_arguments_type)) return unraisable_display(t, args[0].value);
    return raise_error(t, &type_error_type, "sys.unraisablehook argument type must be UnraisableHookArgs");
}

// `target` is `module.function`, or the name of a built-in function.
static Value find_debugger(Thread *t, Value target) {
    ssize_t dot = str_find_last_char(target, '.', 0, str_length(target));
    if (dot == 0) return raise_with(t, &import_error_type, target);
    OWNED Value module_name = dot < 0 ? retain(NAME(builtins)) : TRY(str_slice(t, target, 0, dot));
    OWNED Value name = TRY(str_slice(t, target, dot + 1, str_length(target)));
    OWNED Value module = TRY(import_module_named(t, module_name));
    return attribute_get(t, module, name);
}

static Value sys_breakpointhook(Thread *t, Value module, const Arg *args) {
    const char *choice = configuration_variable(&configuration, "PYTHONBREAKPOINT");
    if (choice && strcmp(choice, "0") == 0) return VALUE_NONE;
    OWNED Value target = TRY(file_system_decode_c(t, choice ? choice : "pdb.set_trace"));
    OWNED Value debugger = find_debugger(t, target);
    if (!is_error(debugger)) {
        return call_vector(t, debugger, args[0].rest->values, args[0].rest->count, args[0].rest->names);
    }
    if (!error_catch(t, &import_error_type) && !error_catch(t, &attribute_error_type)) return VALUE_ERROR;
    return warn(t, &runtime_warning_type, 0, "Ignoring unimportable $PYTHONBREAKPOINT: \"%U\"", target);
}

static Value sys_addaudithook(Thread *t, Value module, const Arg *args) { return audit_add_hook(t, args[0].value); }

static Value sys_audit(Thread *t, Value module, const Arg *args) {
    const Arguments *given = args[0].rest;
    if (given->count == 0) {
        return raise_error(t, &type_error_type, "audit() missing 1 required positional argument: 'event'");
    }
    if (!audit_is_active) return VALUE_NONE;
    Value event = given->values[0];
    if (!is_str(event)) return raise_error(t, &type_error_type, "expected str for argument 1, not '%T'", event);
    OWNED Value arguments = TRY(tuple_from_values(t, given->values + 1, given->count - 1));
    return audit_dispatch(t, event, arguments);
}

const Method sys_hook_functions[] = {
    {"displayhook(object, /)", sys_displayhook,
     "Show a value that was typed at the prompt, and keep it in builtins._."},
    {"excepthook(exctype, value, traceback, /)", sys_excepthook, "Show an uncaught exception on sys.stderr."},
    {"unraisablehook(unraisable, /)", sys_unraisablehook,
     "Show an exception that had nowhere to go, such as one in __del__."},
    {"breakpointhook(*args, **kws: forward)", sys_breakpointhook,
     "Start the debugger that PYTHONBREAKPOINT names, or pdb."},
    {"addaudithook(hook)", sys_addaudithook, "Have hook(event, args) called at every auditing event from now on."},
    {"audit(*args)", sys_audit, "Raise the auditing event that the first argument names."},
    {0},
};
