// An extension's functions and methods, in each of the calling conventions that their flags can name.
#include "capi/calls.h"
#include "capi/types/descriptors.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/descriptor/common.h"
#include "object/function.h"
#include "object/module.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"

PUBLIC_OFFSET(PyMethodDef, ml_doc, offsetof(Method, doc));
_Static_assert((int)METH_STATIC == (int)FOREIGN_STATIC_METHOD, "the runtime tells static methods by this flag");

enum { CONVENTION_FLAGS = METH_VARARGS | METH_KEYWORDS | METH_NOARGS | METH_O | METH_FASTCALL | METH_METHOD };

typedef PyObject *FastFunction(PyObject *, PyObject *const *, Py_ssize_t);
typedef PyObject *FastKeywordFunction(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
typedef PyObject *ClassFunction(PyObject *, Type *, PyObject *const *, size_t, PyObject *);

// Calling

// As errors name it: "module.function", or "Class.method".
static Value describe(Thread *t, const PyMethodDef *definition, Value self) {
    if (is_empty(self)) return str_from_c(t, definition->ml_name);
    if (is_module(self) && !is_empty(AS(Module, self)->name)) {
        return str_format(t, "%U.%s", AS(Module, self)->name, definition->ml_name);
    }
    OWNED Value owner = TRY(type_qualified_name(t, is_type(self) ? as_type(self) : type_of(self)));
    return str_format(t, "%U.%s", owner, definition->ml_name);
}

COLD static PyObject *fail_for_arguments(const PyMethodDef *definition, PyObject *self, size_t count, bool has_names) {
    Thread *t = current_thread;
    OWNED Value name = TRY_OR(NULL, describe(t, definition, value_of(self)));
    if (has_names && (definition->ml_flags & METH_VARARGS)) {
        return to_c(raise_error(t, &type_error_type, "%s() takes no keyword arguments", definition->ml_name));
    }
    if (has_names) return to_c(raise_error(t, &type_error_type, "%U() takes no keyword arguments", name));
    const char *expected = definition->ml_flags & METH_O ? "exactly one argument" : "no arguments";
    return to_c(raise_error(t, &type_error_type, "%U() takes %s (%zu given)", name, expected, count));
}

ALWAYS_INLINE PyObject *call_definition(const NativeTarget *target, const PyMethodDef *definition, PyObject *self,
                                        PyObject *const *arguments, size_t count, PyObject *names) {
    int flags = target->foreign_flags;
    void *function = definition->ml_meth;
    if (UNLIKELY(names) && !(flags & METH_KEYWORDS) && tuple_length(value_of(names)) > 0) {
        return fail_for_arguments(definition, self, count, true);
    }
    if (UNLIKELY(flags & METH_STATIC)) self = NULL;
    if (flags & (METH_O | METH_NOARGS)) {
        if (UNLIKELY(count != !!(flags & METH_O))) return fail_for_arguments(definition, self, count, false);
        return ((binaryfunc)function)(self, count ? arguments[0] : NULL);
    }
    if (flags & METH_VARARGS) return call_with_tuple(function, self, arguments, count, names);
    if (flags & METH_METHOD) return ((ClassFunction *)function)(self, target->defining_class, arguments, count, names);
    if (flags & METH_KEYWORDS) return ((FastKeywordFunction *)function)(self, arguments, (ssize_t)count, names);
    return ((FastFunction *)function)(self, arguments, (ssize_t)count);
}

COLD static Value raise_bad_result(Thread *t, const PyMethodDef *definition, Value self, PyObject *result) {
    OWNED Value pending = error_take(t);
    OWNED Value function =
        TRY(foreign_function_new(t, (PyMethodDef *)definition, self, VALUE_EMPTY, type_of(VALUE_NONE)));
    error_restore(t, take(&pending));
    return result_from_c(t, fail_for_bad_result(function, result));
}

Value foreign_method_call(Thread *t, const NativeTarget *target, const void *definition, Value self,
                          const Value *values, size_t count, Value names) {
    LENT(receiver, self);
    LENT_VECTOR(arguments, values, count, names);
    PyObject *result = call_definition(target, definition, receiver, arguments.items, count, as_object(names));
    return LIKELY(is_sound_result(t, result)) ? returned(t, result) : raise_bad_result(t, definition, self, result);
}

PyObject *vectorcall_foreign_function(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *names) {
    BuiltinFunction *function = (BuiltinFunction *)callable;
    return call_definition(&function->target, (const PyMethodDef *)function->method, lend(&function->self), arguments,
                           count & ~PY_VECTORCALL_ARGUMENTS_OFFSET, names);
}

PyObject *vectorcall_foreign_method(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *names) {
    const MethodDescriptor *method = (MethodDescriptor *)callable;
    count &= ~PY_VECTORCALL_ARGUMENTS_OFFSET;
    if (UNLIKELY(count == 0 || !is_instance_of(value_of(arguments[0]), method->owner))) {
        return vectorcall_runtime(callable, arguments, count, names);
    }
    return call_definition(&method->target, (const PyMethodDef *)method->method, arguments[0], arguments + 1, count - 1,
                           names);
}

// Making

static Value make_target(Thread *t, const PyMethodDef *definition, Type *defining_class, NativeTarget *target) {
    switch (definition->ml_flags & CONVENTION_FLAGS) {
        case METH_VARARGS:
        case METH_VARARGS | METH_KEYWORDS:
        case METH_NOARGS:
        case METH_O:
        case METH_FASTCALL:
        case METH_FASTCALL | METH_KEYWORDS: defining_class = NULL; break;
        case METH_METHOD | METH_FASTCALL | METH_KEYWORDS:
            if (defining_class) break;
            return raise_error(t, &system_error_type,
                               "attempting to create PyCMethod with a METH_METHOD flag but no class");
        default: return raise_error(t, &system_error_type, "%s() method: bad call flags", definition->ml_name);
    }
    *target =
        (NativeTarget){.defining_class = defining_class, .direct_count = -1, .foreign_flags = definition->ml_flags};
    return VALUE_NONE;
}

Value foreign_function_new(Thread *t, PyMethodDef *definition, Value self, Value module, Type *defining_class) {
    NativeTarget target;
    TRY(make_target(t, definition, defining_class, &target));
    Value function = TRY(builtin_function_new(t, (const Method *)definition, self, module));
    AS(BuiltinFunction, function)->target = target;
    retain(value_of(target.defining_class));
    return function;
}

static Value method_new(Thread *t, Type *kind, Type *owner, PyMethodDef *definition) {
    NativeTarget target;
    TRY(make_target(t, definition, owner, &target));
    Value name = TRY(str_intern_c(t, definition->ml_name));
    MethodDescriptor *method = AS(MethodDescriptor, TRY(descriptor_new(t, kind, sizeof *method, owner, name)));
    method->method = (const Method *)definition;
    method->target = target;
    return value_of(method);
}

Value foreign_method_new(Thread *t, Type *owner, PyMethodDef *definition) {
    int flags = definition->ml_flags;
    if ((flags & METH_CLASS) && (flags & METH_STATIC)) {
        return raise_error(t, &value_error_type, "method cannot be both class and static");
    }
    if (!(flags & METH_STATIC)) {
        return method_new(t, flags & METH_CLASS ? &class_method_descriptor_type : &method_descriptor_type, owner,
                          definition);
    }
    OWNED Value function = TRY(foreign_function_new(t, definition, value_of(owner), VALUE_EMPTY, owner));
    return static_method_new(t, function);
}

// 3.12 gives a function that knows its class this type. Here all are of the base, but extensions still test for it.
STATIC_TYPE(function_with_class_type, .name = "builtin_method", .base = &builtin_function_type);

API PyObject *PyCMethod_New(PyMethodDef *definition, PyObject *self, PyObject *module, PyTypeObject *defining_class) {
    return to_c(foreign_function_new(current_thread, definition, kept_from_c(self), kept_from_c(module),
                                     runtime_type(defining_class)));
}

API PyObject *PyCFunction_NewEx(PyMethodDef *definition, PyObject *self, PyObject *module) {
    return PyCMethod_New(definition, self, module, NULL);
}

API PyObject *PyCFunction_New(PyMethodDef *definition, PyObject *self) {
    return PyCMethod_New(definition, self, NULL, NULL);
}

API PyObject *PyDescr_NewMethod(PyTypeObject *owner, PyMethodDef *definition) {
    return to_c(method_new(current_thread, &method_descriptor_type, runtime_type(owner), definition));
}

API PyObject *PyDescr_NewClassMethod(PyTypeObject *owner, PyMethodDef *definition) {
    return to_c(method_new(current_thread, &class_method_descriptor_type, runtime_type(owner), definition));
}

API PyObject *PyClassMethod_New(PyObject *callable) { return to_c(class_method_new(current_thread, from_c(callable))); }
API PyObject *PyStaticMethod_New(PyObject *callable) {
    return to_c(static_method_new(current_thread, from_c(callable)));
}
API int PyDescr_IsData(PyObject *descriptor) { return descriptor->type->table->descriptor_set != NULL; }

// Looking inside. One of the runtime's own functions has flags of zero, which name no convention.

static Value check_function(Thread *t, PyObject *object) {
    return is_builtin_function(value_of(object)) ? value_of(object) : raise_bad_internal_call(t);
}

API void *PyCFunction_GetFunction(PyObject *object) {
    return AS(BuiltinFunction, TRY_OR(NULL, check_function(current_thread, object)))->method->function;
}

API int PyCFunction_GetFlags(PyObject *object) {
    return AS(BuiltinFunction, TRY_OR(-1, check_function(current_thread, object)))->foreign_flags;
}

API PyObject *PyCFunction_GetSelf(PyObject *object) {
    BuiltinFunction *function = AS(BuiltinFunction, TRY_OR(NULL, check_function(current_thread, object)));
    return function->foreign_flags & METH_STATIC ? NULL : lend(&function->self);
}

// Instance methods: any callable, made to bind as a Python function does

typedef struct {
    Object header;
    Value function;
} InstanceMethod;

extern Type instance_method_type;

static Value wrapped_by(Value self) { return AS(InstanceMethod, self)->function; }

static Value instance_method_new(Thread *t, Value function) {
    Value self = TRY(object_new(t, &instance_method_type, 0));
    AS(InstanceMethod, self)->function = retain(function);
    return self;
}

static Value instance_method_construct(Thread *t, Value type, const Arg *args) {
    if (!is_callable(args[0].value)) return raise_error(t, &type_error_type, "first argument must be callable");
    return instance_method_new(t, args[0].value);
}

static Value instance_method_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return call_vector(t, wrapped_by(self), values, count, names);
}

static Value instance_method_bind(Thread *t, Value self, Value instance, Value owner) {
    return is_empty(instance) ? retain(wrapped_by(self)) : bound_method_new(t, wrapped_by(self), instance);
}

static Value instance_method_get_attribute(Thread *t, Value self, Value name) {
    Value own = object_find_attribute(t, self, name);
    return is_empty(own) ? attribute_get(t, wrapped_by(self), name) : own;
}

static Value instance_method_compare(Thread *t, Value self, Value other, CompareOp op) {
    if ((op != OP_EQUAL && op != OP_NOT_EQUAL) || !has_type(other, &instance_method_type)) return VALUE_NOT_IMPLEMENTED;
    return bool_from(TRY_TEST(values_equal(t, wrapped_by(self), wrapped_by(other))) == (op == OP_EQUAL));
}

static Value instance_method_repr(Thread *t, Value self) {
    OWNED Value name = TRY(attribute_find(t, wrapped_by(self), NAME(__name__)));
    if (is_empty(name) || !is_str(name)) return str_format(t, "<instancemethod ? at %p>", as_object(self));
    return str_format(t, "<instancemethod %U at %p>", name, as_object(self));
}

static Value instance_method_get_doc(Thread *t, Value self) {
    return attribute_get(t, wrapped_by(self), NAME(__doc__));
}

static const Getter instance_method_getters[] = {{"__doc__", instance_method_get_doc}, {0}};
static const Member instance_method_members[] = {{"__func__", MEMBER_VALUE, offsetof(InstanceMethod, function)}, {0}};

static void instance_method_traverse(Object *self, Visitor *visitor) { visit(visitor, wrapped_by(value_of(self))); }
static void instance_method_destroy(Object *self) { release(wrapped_by(value_of(self))); }

static TypeTable instance_method_table = {
    .traverse = instance_method_traverse,
    .destroy = instance_method_destroy,
    .constructor = {"instancemethod(function, /)", instance_method_construct},
    .getters = instance_method_getters,
    .members = instance_method_members,
    .repr = instance_method_repr,
    .compare = instance_method_compare,
    .call = instance_method_call,
    .get_attribute = instance_method_get_attribute,
    .descriptor_get = instance_method_bind,
};

STATIC_TYPE(instance_method_type, .name = "instancemethod", .basic_size = sizeof(InstanceMethod),
            .flags = TYPE_COLLECTED | TYPE_METHOD_DESCRIPTOR, .table = &instance_method_table);

API PyObject *PyInstanceMethod_New(PyObject *function) {
    return to_c(instance_method_new(current_thread, kept_from_c(function)));
}

API PyObject *PyInstanceMethod_Function(PyObject *method) {
    if (method->type != &instance_method_type) return to_c(raise_bad_internal_call(current_thread));
    return lend(&((InstanceMethod *)method)->function);
}
