// General instructions that come down to one operation of the object model or the runtime.
#include "object/attribute.h"
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "object/opcode.h"
#include "object/slice.h"
#include "object/str.h"
#include "object/type_parameter.h"
#include "object/upcalls.h"
#include "vm/general.h"
#include "vm/generator.h"
#include "vm/names.h"
#include "vm/paths/step.h"

GENERAL_FUNCTION(general_import_name) {
    return import_name(t, code_name_at(frame, argument), frame->function->globals, frame->locals, slots[1], slots[0]);
}

GENERAL_FUNCTION(general_import_from) { return import_from(t, slots[-1], code_name_at(frame, argument)); }

GENERAL_FUNCTION(general_load_super_attribute) {
    return super_load(t, slots, code_name_at(frame, argument >> SUPER_NAME_SHIFT), argument & SUPER_HAS_ARGUMENTS,
                      NULL);
}

GENERAL_FUNCTION(general_delete_attribute) {
    return attribute_set(t, slots[0], code_name_at(frame, argument), VALUE_EMPTY);
}

GENERAL_FUNCTION(general_delete_item) { return item_set(t, slots[0], slots[1], VALUE_EMPTY); }

GENERAL_FUNCTION(general_store_slice) {
    OWNED Value slice = TRY(slice_new(t, slots[2], slots[3], VALUE_NONE));
    return item_set(t, slots[1], slice, slots[0]);
}

static Value display(Thread *t, Value value) {
    OWNED Value hook = retain(sys_find(NAME(displayhook)));
    return is_empty(hook) ? raise_error(t, &runtime_error_type, "lost sys.displayhook") : CALL(t, hook, value);
}

static Value import_all(Thread *t, Frame *frame, Value module) {
    TRY(frame_export_variables(t, frame));
    return import_star(t, module, frame->locals);
}

// What a generator's frame raises in place of `exception`, which must not pass for the end of its iteration.
static Value disguise_stop(Thread *t, const Frame *frame, Value exception) {
    int flags = frame_code_of(frame)->flags;
    const char *kind = flags & CODE_COROUTINE ? "coroutine" : "generator";
    if (flags & CODE_ASYNC_GENERATOR) kind = "async generator";
    bool stops = is_instance_of(exception, &stop_iteration_type);
    if (!stops && !((flags & CODE_ASYNC_GENERATOR) && is_instance_of(exception, &stop_async_iteration_type))) {
        return retain(exception);
    }
    OWNED Value message = TRY(str_format(t, "%s raised %s", kind, stops ? "StopIteration" : "StopAsyncIteration"));
    Value error = TRY(exception_new(t, &runtime_error_type, &message, 1));
    exception_set_cause(error, exception);
    exception_set_context(error, exception);
    return error;
}

GENERAL_FUNCTION(general_call_intrinsic) {
    switch (argument) {
        case INTRINSIC_PRINT: return display(t, slots[0]);
        case INTRINSIC_IMPORT_STAR: return import_all(t, frame, slots[0]);
        case INTRINSIC_STOP_ITERATION_ERROR: return disguise_stop(t, frame, slots[0]);
        case INTRINSIC_ASYNC_GENERATOR_WRAP: return async_generator_wrap(t, slots[0]);
        case INTRINSIC_UNARY_POSITIVE: return unary_operation(t, OP_POSITIVE, slots[0]);
        case INTRINSIC_LIST_TO_TUPLE: return list_to_tuple(t, slots[0]);
        case INTRINSIC_TYPE_VARIABLE: return type_variable_new(t, slots[0]);
        case INTRINSIC_PARAMETER_SPECIFICATION: return parameter_specification_new(t, slots[0]);
        case INTRINSIC_TYPE_VARIABLE_TUPLE: return type_variable_tuple_new(t, slots[0]);
        case INTRINSIC_SUBSCRIPT_GENERIC: return generic_subscript(t, slots[0]);
        case INTRINSIC_TYPE_ALIAS: return type_alias_new(t, slots[0]);
        default: return raise_error(t, &system_error_type, "invalid intrinsic function");
    }
}

GENERAL_FUNCTION(general_call_binary_intrinsic) {
    switch (argument) {
        case INTRINSIC_PREPARE_RERAISE_STAR: return exception_group_prepare_reraise(t, slots[0], slots[1]);
        case INTRINSIC_TYPE_VARIABLE_WITH_BOUND: return type_variable_with_bound(t, slots[0], slots[1]);
        case INTRINSIC_TYPE_VARIABLE_WITH_CONSTRAINTS: return type_variable_with_constraints(t, slots[0], slots[1]);
        case INTRINSIC_SET_FUNCTION_TYPE_PARAMETERS: return function_with_type_parameters(t, slots[0], slots[1]);
        default: return raise_error(t, &system_error_type, "invalid intrinsic function");
    }
}
