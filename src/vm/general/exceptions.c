// General instructions that raise and handle exceptions.
#include "object/exception.h"
#include "object/tuple.h"
#include "vm/general.h"
#include "vm/unwind.h"

GENERAL_FUNCTION(general_load_assertion_error) { return value_of(&assertion_error_type); }

// `raise` and `from` each take an exception, or a class to make one from.
static Value instantiate(Thread *t, Value given, const char *complaint) {
    if (is_exception(given)) return retain(given);
    if (!is_exception_class(given)) return raise_error(t, &type_error_type, "%s", complaint);
    return exception_new(t, as_type(given), NULL, 0);
}

GENERAL_FUNCTION(general_raise) {
    if (argument == 0) {
        Value handled = error_being_handled(t);
        if (is_empty(handled)) return raise_error(t, &runtime_error_type, "No active exception to reraise");
        return error_restore(t, retain(handled));
    }
    OWNED Value exception = TRY(instantiate(t, slots[0], "exceptions must derive from BaseException"));
    if (argument == 2) {
        OWNED Value cause = is_none(slots[1])
                                ? VALUE_NONE
                                : TRY(instantiate(t, slots[1], "exception causes must derive from BaseException"));
        exception_set_cause(exception, cause);
    }
    return raise_instance(t, exception);
}

// The exception that was being handled is kept on the stack, under the new one.
GENERAL_FUNCTION(general_begin_handling) {
    Value *handled = &t->handled->exception;
    slots[1] = slots[0];
    slots[0] = is_empty(*handled) ? VALUE_NONE : *handled;
    *handled = retain(slots[1]);
    return VALUE_NONE;
}

GENERAL_FUNCTION(general_end_handling) {
    replace(&t->handled->exception, retain(slots[0]));
    return VALUE_NONE;
}

// Whether `test` holds of `classes`, or of any of them if that is a tuple.
static bool any_class(Value classes, bool (*test)(Value)) {
    if (!is_tuple(classes)) return test(classes);
    for (ssize_t i = 0; i < tuple_length(classes); i++) {
        if (test(tuple_items(classes)[i])) return true;
    }
    return false;
}

static bool is_uncatchable(Value v) { return !is_exception_class(v); }
static bool is_group_class(Value v) { return type_is_subtype(as_type(v), &base_exception_group_type); }

static Value check_catchable(Thread *t, Value classes) {
    if (!any_class(classes, is_uncatchable)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "catching classes that do not inherit from BaseException is not allowed");
}

GENERAL_FUNCTION(general_match_exception) {
    if (LIKELY(is_exception_class(slots[0]))) return bool_from(is_instance_of(slots[-1], as_type(slots[0])));
    TRY(check_catchable(t, slots[0]));
    return bool_from(exception_matches(slots[-1], slots[0]));
}

GENERAL_FUNCTION(general_match_exception_group) {
    TRY(check_catchable(t, slots[1]));
    if (any_class(slots[1], is_group_class)) {
        return raise_error(t, &type_error_type,
                           "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    Value match, rest;
    TRY(exception_group_match(t, slots[0], slots[1], &match, &rest));
    bool was_wrapped = !is_none(match) && !is_exception_group(slots[0]);
    if (was_wrapped) traceback_begin(t, match);
    replace(&slots[0], rest);
    replace(&slots[1], match);
    if (!is_none(match)) replace(&t->handled->exception, retain(match));
    return VALUE_NONE;
}

// The stack holds __exit__, the place of the exception, the one handled before, and the exception.
GENERAL_FUNCTION(general_exit_with_exception) {
    Value exception = slots[-1];
    OWNED Value traceback = retain_or_none(as_exception(exception)->traceback);
    OWNED Value type = retain(value_of(type_of(exception)));
    return CALL(t, slots[-4], type, exception, traceback);
}
