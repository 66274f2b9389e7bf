// Native functions and the descriptors of native methods. A signature is parsed at the first call, so a function
// that is never called costs only its object. None of these types can be subclassed, so their public sizes leave out
// the target.
#include "object/builtin_function.h"

#include "object/attribute.h"
#include "object/collector.h"
#include "object/descriptor.h"
#include "object/descriptor/common.h"
#include "object/error.h"
#include "object/module.h"
#include "object/name.h"
#include "object/native/signature.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static NativeTarget target_of(const Method *method) {
    return (NativeTarget){.function = method->function, .direct_count = -1};
}

COLD static Value target_prepare(Thread *t, NativeTarget *target, const Method *method) {
    target->signature = signature_of(t, method);
    if (!target->signature) return VALUE_ERROR;
    target->direct_count = (int)target->signature->direct_count;
    return VALUE_NONE;
}

ALWAYS_INLINE Value target_call(Thread *t, NativeTarget *target, const Method *method, Value self, const Value *values,
                                size_t count, Value names) {
    if ((ssize_t)count == target->direct_count && is_empty(names)) {
        return target->function(t, self, (const Arg *)values);
    }
    if (UNLIKELY(!target->signature)) {
        if (target->foreign_flags) return foreign_method_call(t, target, method, self, values, count, names);
        TRY(target_prepare(t, target, method));
    }
    return signature_call(t, target->signature, self, values, count, names);
}

static Value target_doc(Thread *t, const NativeTarget *target, const Method *method) {
    if (!target->foreign_flags) return method_doc(t, method);
    const char *body = doc_body(method->doc);
    return doc_from(t, body && *body ? body : NULL);
}

static Value target_text_signature(Thread *t, const NativeTarget *target, const Method *method, const char *receiver) {
    return target->foreign_flags ? doc_signature(t, method->doc) : method_text_signature(t, method, receiver);
}

static Value target_class(const NativeTarget *target) {
    return value_of(UNLIKELY(target->foreign_flags) ? target->defining_class : NULL);
}

// Functions

static BuiltinFunction *as_builtin(Value v) { return AS(BuiltinFunction, v); }

static Value builtin_allocate(Thread *t, const Method *method, NativeTarget target, Value self, Value module) {
    BuiltinFunction *function =
        TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &builtin_function_type, sizeof(BuiltinFunction)));
    function->method = method;
    function->self = retain(self);
    function->module = retain(module);
    function->public_weak_list = function->public_call = NULL;
    function->target = target;
    retain(target_class(&target));
    return value_of(function);
}

Value builtin_function_new(Thread *t, const Method *method, Value self, Value module) {
    return builtin_allocate(t, method, target_of(method), self, module);
}

Value builtin_function_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    BuiltinFunction *function = as_builtin(self);
    return target_call(t, &function->target, function->method, function->self, values, count, names);
}

static bool is_module_function(const BuiltinFunction *function) {
    return is_empty(function->self) || is_module(function->self);
}

static bool is_static_method(const BuiltinFunction *function) {
    if (function->foreign_flags) return function->foreign_flags & FOREIGN_STATIC_METHOD;
    return !is_empty(function->self) && is_type(function->self) && method_receiver(function->method) == RECEIVER_NONE;
}

static Value builtin_get_name(Thread *t, Value self) { return method_name(t, as_builtin(self)->method); }
static Value builtin_get_doc(Thread *t, Value self) {
    return target_doc(t, &as_builtin(self)->target, as_builtin(self)->method);
}

static Value builtin_get_self(Thread *t, Value self) {
    return is_static_method(as_builtin(self)) ? VALUE_NONE : retain_or_none(as_builtin(self)->self);
}

static Value builtin_get_qualified_name(Thread *t, Value self) {
    BuiltinFunction *function = as_builtin(self);
    Value name = TRY(method_name(t, function->method));
    if (is_module_function(function)) return name;
    OWNED Value type = retain(is_type(function->self) ? function->self : value_of(type_of(function->self)));
    OWNED Value owner = TRY(attribute_get(t, type, NAME(__qualname__)));
    if (!is_str(owner)) {
        return raise_error(t, &type_error_type, "<method>.__class__.__qualname__ is not a unicode object");
    }
    return str_format(t, "%S.%U", owner, name);
}

static Value builtin_get_text_signature(Thread *t, Value self) {
    BuiltinFunction *function = as_builtin(self);
    bool has_module = !is_empty(function->self) && is_module(function->self);
    return target_text_signature(t, &function->target, function->method, has_module ? "$module" : NULL);
}

static Value builtin_repr(Thread *t, Value self) {
    BuiltinFunction *function = as_builtin(self);
    Value name = TRY(method_name(t, function->method));
    if (is_module_function(function)) return str_format(t, "<built-in function %U>", name);
    return str_format(t, "<built-in method %U of %T object at %p>", name, function->self, as_object(function->self));
}

static Value builtin_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !is_builtin_function(other)) return VALUE_NOT_IMPLEMENTED;
    BuiltinFunction *left = as_builtin(self), *right = as_builtin(other);
    return bool_from((same(left->self, right->self) && left->method->function == right->method->function) ==
                     (op == OP_EQUAL));
}

static Value builtin_hash(Thread *t, Value self, Hash *result) {
    *result = hash_of_pair(as_object(as_builtin(self)->self), (void *)as_builtin(self)->method->function);
    return VALUE_NONE;
}

static Value builtin_reduce(Thread *t, Value self, const Arg *args) {
    BuiltinFunction *function = as_builtin(self);
    Value name = TRY(method_name(t, function->method));
    return is_module_function(function) ? name : reduce_to_attribute(t, function->self, name);
}

// A native function counts on its `self`, so the collector may not take that away: there is no `clear`.
static void builtin_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((BuiltinFunction *)self)->self);
    visit(visitor, target_class(&((BuiltinFunction *)self)->target));
}

static void builtin_destroy(Object *self) {
    release(((BuiltinFunction *)self)->self);
    release(target_class(&((BuiltinFunction *)self)->target));
}

static void builtin_dispose(Object *self) {
    if (UNLIKELY(prefix_of(self)->marks || !is_empty(((BuiltinFunction *)self)->module))) {
        object_destroy_generically(self);
    } else if (destruction_enter(self)) {
        builtin_destroy(self);
        object_deallocate(SPACE_COLLECTED, self);
        destruction_leave();
    }
}

static const Method builtin_methods[] = {
    {"__reduce__($self, /)", builtin_reduce, "Tell pickle how to find the function again."},
    {0},
};

static const Getter builtin_getters[] = {
    {"__doc__", builtin_get_doc},
    {"__name__", builtin_get_name},
    {"__qualname__", builtin_get_qualified_name},
    {"__self__", builtin_get_self},
    {"__text_signature__", builtin_get_text_signature},
    {0},
};

static const Member builtin_members[] = {
    {"__module__", MEMBER_VALUE, offsetof(BuiltinFunction, module), WRITABLE},
    {0},
};

static TypeTable builtin_table = {
    .fields = FIELDS(BuiltinFunction, module, module),
    .traverse = builtin_traverse,
    .destroy = builtin_destroy,
    .dispose = builtin_dispose,
    .methods = builtin_methods,
    .getters = builtin_getters,
    .members = builtin_members,
    .repr = builtin_repr,
    .hash = builtin_hash,
    .compare = builtin_compare,
    .call = builtin_function_call,
};

STATIC_TYPE(builtin_function_type, .name = "builtin_function_or_method",
            .basic_size = offsetof(BuiltinFunction, target), .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE,
            .weak_list_offset = offsetof(BuiltinFunction, public_weak_list), .table = &builtin_table);

// Method descriptors

static MethodDescriptor *as_method(Value v) { return AS(MethodDescriptor, v); }

Value method_descriptor_new(Thread *t, Type *owner, const Method *method) {
    Receiver receiver = method_receiver(method);
    if (receiver == RECEIVER_NONE) {
        OWNED Value function = TRY(builtin_function_new(t, method, value_of(owner), VALUE_EMPTY));
        return static_method_new(t, function);
    }
    Type *type = receiver == RECEIVER_CLASS ? &class_method_descriptor_type : &method_descriptor_type;
    Value self = TRY(descriptor_new(t, type, sizeof(MethodDescriptor), owner, TRY(method_name(t, method))));
    as_method(self)->method = method;
    as_method(self)->target = target_of(method);
    return self;
}

static Value method_bind_to(Thread *t, MethodDescriptor *descriptor, Value self) {
    if (UNLIKELY(!descriptor->signature) && !descriptor->foreign_flags) {
        TRY(target_prepare(t, &descriptor->target, descriptor->method));
    }
    return builtin_allocate(t, descriptor->method, descriptor->target, self, VALUE_EMPTY);
}

static Value method_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(instance)) return retain(self);
    TRY(descriptor_check(t, self, instance));
    return method_bind_to(t, as_method(self), instance);
}

Value method_descriptor_call_on(Thread *t, Value descriptor, Value self, const Value *values, size_t count,
                                Value names) {
    TRY(descriptor_check(t, descriptor, self));
    return target_call(t, &as_method(descriptor)->target, as_method(descriptor)->method, self, values, count, names);
}

static Value method_descriptor_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (LIKELY(count > 0)) return method_descriptor_call_on(t, self, values[0], values + 1, count - 1, names);
    OWNED Value name = TRY(descriptor_get_qualified_name(t, self));
    return raise_error(t, &type_error_type, "unbound method %U() needs an argument", name);
}

static Value class_method_check(Thread *t, const MethodDescriptor *descriptor, Value type) {
    if (!is_type(type)) {
        return raise_error(t, &type_error_type, "descriptor '%U' for type '%s' needs a type, not a '%T' as arg 2",
                           descriptor->name, descriptor->owner->name, type);
    }
    if (type_is_subtype(as_type(type), descriptor->owner)) return VALUE_NONE;
    return raise_error(t, &type_error_type, "descriptor '%U' requires a subtype of '%s' but received '%s'",
                       descriptor->name, descriptor->owner->name, as_type(type)->name);
}

static Value class_method_get(Thread *t, Value self, Value instance, Value owner) {
    if (is_empty(owner)) owner = value_of(type_of(instance));
    TRY(class_method_check(t, as_method(self), owner));
    return method_bind_to(t, as_method(self), owner);
}

Value class_method_descriptor_call_on(Thread *t, Value self, Value type, const Value *values, size_t count,
                                      Value names) {
    MethodDescriptor *descriptor = as_method(self);
    TRY(class_method_check(t, descriptor, type));
    return target_call(t, &descriptor->target, descriptor->method, type, values, count, names);
}

static Value class_method_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count == 0) return raise_descriptor_needs_argument(t, self);
    return class_method_descriptor_call_on(t, self, values[0], values + 1, count - 1, names);
}

static Value method_repr(Thread *t, Value self) { return descriptor_describe(t, self, "method"); }
static Value method_get_doc(Thread *t, Value self) {
    return target_doc(t, &as_method(self)->target, as_method(self)->method);
}

static Value method_get_text_signature(Thread *t, Value self) {
    return target_text_signature(t, &as_method(self)->target, as_method(self)->method, NULL);
}

static const Getter method_getters[] = {
    {"__doc__", method_get_doc},
    {"__qualname__", descriptor_get_qualified_name},
    {"__text_signature__", method_get_text_signature},
    {0},
};

static TypeTable method_table = {
    DESCRIPTOR_ENTRIES,  .methods = descriptor_methods,  .getters = method_getters,
    .repr = method_repr, .call = method_descriptor_call, .descriptor_get = method_get,
};

static TypeTable class_method_table = {
    DESCRIPTOR_ENTRIES,        .getters = method_getters,          .repr = method_repr,
    .call = class_method_call, .descriptor_get = class_method_get,
};

STATIC_TYPE(method_descriptor_type, .name = "method_descriptor", .basic_size = offsetof(MethodDescriptor, target),
            .flags = TYPE_COLLECTED | TYPE_METHOD_DESCRIPTOR, .table = &method_table);
STATIC_TYPE(class_method_descriptor_type, .name = "classmethod_descriptor",
            .basic_size = offsetof(MethodDescriptor, target), .flags = TYPE_COLLECTED, .table = &class_method_table);
