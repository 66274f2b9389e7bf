// classmethod and staticmethod: wrappers that change what a callable in a class is bound to.
#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/error.h"
#include "object/function.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/watch.h"

static ClassMethod *as_wrapper(Value v) { return AS(ClassMethod, v); }

Value is_abstract_method(Thread *t, Value v) {
    if (is_empty(v)) return VALUE_FALSE;
    TRY(stack_check(t, " while looking for abstract methods"));
    OWNED Value held = retain(v);
    OWNED Value flag = TRY(attribute_find(t, held, NAME(__isabstractmethod__)));
    return is_empty(flag) ? VALUE_FALSE : truth_of(t, flag);
}

static Value wrapper_new(Thread *t, Type *type, Value callable) {
    Value self = TRY(object_new(t, type, 0));
    as_wrapper(self)->callable = retain(callable);
    return self;
}

Value class_method_new(Thread *t, Value callable) { return wrapper_new(t, &class_method_type, callable); }
Value static_method_new(Thread *t, Value callable) { return wrapper_new(t, &static_method_type, callable); }

static Value wrapper_initialize(Thread *t, Value self, const Arg *args) {
    Value callable = args[0].value;
    if (!is_empty(as_wrapper(self)->callable)) watch_alert(as_object(self), VALUE_EMPTY);
    replace(&as_wrapper(self)->callable, retain(callable));
    const Value copied[] = {NAME(__module__), NAME(__name__), NAME(__qualname__), NAME(__doc__), NAME(__annotations__)};
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        OWNED Value value = TRY(attribute_find(t, callable, copied[i]));
        if (!is_empty(value)) TRY(attribute_set(t, self, copied[i], value));
    }
    return VALUE_NONE;
}

static Value wrapped_callable(Thread *t, Value self, const char *kind) {
    Value callable = as_wrapper(self)->callable;
    return is_empty(callable) ? raise_error(t, &runtime_error_type, "uninitialized %s object", kind) : retain(callable);
}

static Value class_method_get(Thread *t, Value self, Value instance, Value owner) {
    OWNED Value callable = TRY(wrapped_callable(t, self, "classmethod"));
    if (is_empty(owner)) owner = value_of(type_of(instance));
    if (is_function(callable) || !table_of(callable)->descriptor_get) return bound_method_new(t, callable, owner);
    TRY(stack_check(t, " while calling a Python object"));
    return table_of(callable)->descriptor_get(t, callable, owner, owner);
}

static Value static_method_get(Thread *t, Value self, Value instance, Value owner) {
    return wrapped_callable(t, self, "staticmethod");
}

static Value static_method_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value callable = TRY(wrapped_callable(t, self, "staticmethod"));
    return call_vector(t, callable, values, count, names);
}

static Value wrapper_repr(Thread *t, Value self) {
    const char *kind = is_instance_of(self, &class_method_type) ? "classmethod" : "staticmethod";
    OWNED Value callable = retain(as_wrapper(self)->callable);
    return is_empty(callable) ? str_format(t, "<%s(<NULL>)>", kind) : str_format(t, "<%s(%R)>", kind, callable);
}

static Value wrapper_is_abstract(Thread *t, Value self) { return is_abstract_method(t, as_wrapper(self)->callable); }

static const Getter wrapper_getters[] = {
    {"__isabstractmethod__", wrapper_is_abstract},
    {"__dict__", object_get_dict, object_set_dict},
    {0},
};

static const Member wrapper_members[] = {
    {"__func__", MEMBER_VALUE, offsetof(ClassMethod, callable)},
    {"__wrapped__", MEMBER_VALUE, offsetof(ClassMethod, callable)},
    {0},
};

#define WRAPPER_ENTRIES                                                                                      \
    .fields = FIELDS(ClassMethod, callable, dict), .create = type_create_zeroed, .getters = wrapper_getters, \
    .members = wrapper_members, .repr = wrapper_repr

static TypeTable class_method_table = {
    WRAPPER_ENTRIES,
    .initializer = {"classmethod(function, /)", wrapper_initialize},
    .descriptor_get = class_method_get,
};

static TypeTable static_method_table = {
    WRAPPER_ENTRIES,
    .initializer = {"staticmethod(function, /)", wrapper_initialize},
    .call = static_method_call,
    .descriptor_get = static_method_get,
};

STATIC_TYPE(class_method_type, .name = "classmethod", .basic_size = sizeof(ClassMethod),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .dict_offset = offsetof(ClassMethod, dict),
            .table = &class_method_table,
            .doc = "Make a method that is given the class, not the instance, as its first argument.");
STATIC_TYPE(static_method_type, .name = "staticmethod", .basic_size = sizeof(StaticMethod),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .dict_offset = offsetof(StaticMethod, dict),
            .table = &static_method_table, .doc = "Make a method that is given neither the instance nor the class.");
