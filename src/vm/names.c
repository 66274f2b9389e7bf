#include "vm/names.h"
#include "vm/trace.h"

#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"
#include "vm/general.h"
#include "vm/paths/step.h"

static Value raise_undefined(Thread *t, Value name) {
    return raise_name_error(t, &name_error_type, "name '%U' is not defined", name);
}

Value raise_unbound(Thread *t, const Frame *frame, int index) {
    const Code *code = frame_code_of(frame);
    Value name = tuple_items(code->variable_names)[index];
    if (index < code->variable_count - code->free_count) {
        return raise_error(t, &unbound_local_error_type,
                           "cannot access local variable '%U' where it is not associated with a value", name);
    }
    return raise_name_error(
        t, &name_error_type,
        "cannot access free variable '%U' where it is not associated with a value in enclosing scope", name);
}

// Owned, or VALUE_EMPTY.
static Value namespace_find(Thread *t, Value mapping, Value name) {
    return is_exact_dict(mapping) ? retain(dict_find(t, mapping, name)) : item_find(t, mapping, name);
}

static Value builtin_load(Thread *t, const Frame *frame, Value name) {
    Value value = namespace_find(t, frame->function->builtins, name);
    return is_empty(value) ? raise_undefined(t, name) : value;
}

Value global_load(Thread *t, const Frame *frame, Value name) {
    Value value = namespace_find(t, frame->function->globals, name);
    return is_empty(value) ? builtin_load(t, frame, name) : value;
}

static Value require_locals(Thread *t, const Frame *frame) {
    return is_empty(frame->locals) ? raise_error(t, &system_error_type, "no locals found") : frame->locals;
}

Value name_load(Thread *t, const Frame *frame, Value name) {
    Value locals = TRY(require_locals(t, frame)), globals = frame->function->globals;
    Value value = namespace_find(t, locals, name);
    if (is_empty(value) && !same(locals, globals)) value = retain(dict_find(t, globals, name));
    return is_empty(value) ? builtin_load(t, frame, name) : value;
}

Value name_store(Thread *t, const Frame *frame, Value name, Value value) {
    Value locals = TRY(require_locals(t, frame));
    return is_exact_dict(locals) ? dict_set(t, locals, name, value) : item_set(t, locals, name, value);
}

Value super_load(Thread *t, const Value operands[3], Value name, bool is_explicit, bool *takes_self) {
    Value super = operands[0], type = operands[1], self = operands[2];
    // A tracer sees the call as it is written: of a bound method.
    if (!thread_is_traced(t) && same(super, value_of(&super_type)) && is_type(type)) {
        return super_get_method(t, type, self, name, takes_self);
    }
    OWNED Value proxy = TRY(
        call_vector(t, super, operands + 1, is_explicit || same(super, value_of(&super_type)) ? 2 : 0, VALUE_EMPTY));
    return attribute_get(t, proxy, name);
}

// General instructions

GENERAL_FUNCTION(general_make_cell) {
    Value *variable = &frame->registers[argument];
    replace(variable, TRY(cell_new(t, *variable)));
    return VALUE_NONE;
}

static Value unbind(Thread *t, const Frame *frame, int index, Value *place) {
    if (is_empty(*place)) return raise_unbound(t, frame, index);
    clear(place);
    return VALUE_NONE;
}

GENERAL_FUNCTION(general_delete_local) { return unbind(t, frame, argument, &frame->registers[argument]); }

GENERAL_FUNCTION(general_delete_cell) {
    return unbind(t, frame, argument, &as_cell(frame->registers[argument])->value);
}

GENERAL_FUNCTION(general_delete_name) {
    Value name = code_name_at(frame, argument);
    if (!is_error(item_set(t, TRY(require_locals(t, frame)), name, VALUE_EMPTY))) return VALUE_NONE;
    error_clear(t);
    return raise_undefined(t, name);
}

GENERAL_FUNCTION(general_delete_global) {
    Value name = code_name_at(frame, argument);
    OWNED Value old = TRY(dict_pop(t, frame->function->globals, name));
    return is_empty(old) ? raise_undefined(t, name) : VALUE_NONE;
}

GENERAL_FUNCTION(general_load_locals) { return retain(require_locals(t, frame)); }

GENERAL_FUNCTION(general_load_from_mapping_or_globals) {
    Value name = code_name_at(frame, argument);
    Value value = namespace_find(t, slots[0], name);
    return is_empty(value) ? global_load(t, frame, name) : value;
}

GENERAL_FUNCTION(general_load_from_mapping_or_cell) {
    Value value = namespace_find(t, slots[0], tuple_items(frame_code_of(frame)->variable_names)[argument]);
    if (is_empty(value)) value = retain(as_cell(frame->registers[argument])->value);
    return is_empty(value) ? raise_unbound(t, frame, argument) : value;
}

GENERAL_FUNCTION(general_load_class_builder) {
    Value builder = namespace_find(t, frame->function->builtins, NAME(__build_class__));
    return is_empty(builder) ? raise_error(t, &name_error_type, "__build_class__ not found") : builder;
}

GENERAL_FUNCTION(general_set_up_annotations) {
    OWNED Value annotations = TRY(namespace_find(t, TRY(require_locals(t, frame)), NAME(__annotations__)));
    if (!is_empty(annotations)) return VALUE_NONE;
    annotations = TRY(dict_new(t));
    return name_store(t, frame, NAME(__annotations__), annotations);
}
