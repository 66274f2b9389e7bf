// Module objects. A module always has its dict, even while the collector takes it apart.
#include "object/module.h"

#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"

static Value module_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    OWNED Value dict = TRY(dict_new(t));
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(Module, self)->dict = take(&dict);
    return self;
}

static Value module_fill(Thread *t, Value self, Value name, Value doc) {
    TRY(dict_set(t, module_dict(self), NAME(__name__), name));
    TRY(dict_set(t, module_dict(self), NAME(__doc__), doc));
    const Value unset[] = {NAME(__package__), NAME(__loader__), NAME(__spec__)};
    for (size_t i = 0; i < COUNT_OF(unset); i++) TRY(dict_set(t, module_dict(self), unset[i], VALUE_NONE));
    if (is_exact_str(name)) replace(&AS(Module, self)->name, retain(name));
    return VALUE_NONE;
}

static Value module_initialize(Thread *t, Value self, const Arg *args) {
    return module_fill(t, self, args[0].value, args[1].value);
}

Value module_new(Thread *t, Value name) {
    OWNED Value self = TRY(module_create(t, value_of(&module_type), NULL, 0, VALUE_EMPTY));
    TRY(module_fill(t, self, name, VALUE_NONE));
    return take(&self);
}

static bool is_foreign(const Object *self) { return ((Module *)self)->public_state && !((Module *)self)->native; }

static void module_traverse(Object *self, Visitor *visitor) {
    visit(visitor, ((Module *)self)->dict);
    if (is_foreign(self)) foreign_module_traverse(self, visitor);
}

static void module_clear(Object *self) {
    if (is_foreign(self)) foreign_module_clear(self);
}

static void module_destroy(Object *self) {
    if (is_foreign(self)) foreign_module_destroy(self);
    release(((Module *)self)->dict);
    release(((Module *)self)->name);
}

// Filling a native module

Value module_add(Thread *t, Value module, const char *name, Value value) {
    return dict_set_owned(t, module_dict(module), name, value);
}

Value module_add_functions(Thread *t, Value module, const Method *functions) {
    for (const Method *method = functions; method && method->signature; method++) {
        Value name = TRY(method_name(t, method));
        OWNED Value function = TRY(builtin_function_new(t, method, module, AS(Module, module)->name));
        TRY(dict_set(t, module_dict(module), name, function));
    }
    return VALUE_NONE;
}

Value module_add_type(Thread *t, Value module, Type *type) {
    OWNED Value name = TRY(type_short_name(t, type));
    return dict_set(t, module_dict(module), name, value_of(type));
}

Value module_add_constants(Thread *t, Value module, const IntConstant *constants) {
    for (const IntConstant *constant = constants; constant->name; constant++) {
        TRY(module_add(t, module, constant->name, int_from(t, constant->value)));
    }
    return VALUE_NONE;
}

// Attributes

Value module_find_attribute(Thread *t, Value self, Value name) {
    Value found = object_find_attribute(t, self, name);
    if (!is_empty(found) && !(is_error(found) && error_catch(t, &attribute_error_type))) return found;
    OWNED Value fallback = retain(dict_find_name(module_dict(self), NAME(__getattr__)));
    return is_empty(fallback) ? VALUE_EMPTY : CALL(t, fallback, name);
}

// Whether the module's spec has a true `attribute`, or one that holds `item` if that is given. A failure means no.
static bool spec_says(Thread *t, Value self, Value attribute, Value item) {
    OWNED Value spec = retain(dict_find_name(module_dict(self), NAME(__spec__)));
    OWNED Value value = is_empty(spec) ? VALUE_EMPTY : attribute_find(t, spec, attribute);
    bool answer = false;
    if (!is_empty(value) && !is_error(value)) {
        answer = is_true(is_empty(item) ? truth_of(t, value) : container_has(t, value, item));
    }
    error_clear(t);
    return answer;
}

COLD static Value raise_no_module_attribute(Thread *t, Value self, Value name) {
    OWNED Value module = retain(dict_find_name(module_dict(self), NAME(__name__)));
    if (is_empty(module) || !is_str(module)) {
        return raise_error(t, &attribute_error_type, "module has no attribute '%U'", name);
    }
    if (spec_says(t, self, NAME(_initializing), VALUE_EMPTY)) {
        return raise_error(
            t, &attribute_error_type,
            "partially initialized module '%U' has no attribute '%U' (most likely due to a circular import)", module,
            name);
    }
    if (spec_says(t, self, NAME(_uninitialized_submodules), name)) {
        return raise_error(t, &attribute_error_type,
                           "cannot access submodule '%U' of module '%U' (most likely due to a circular import)", name,
                           module);
    }
    return raise_error(t, &attribute_error_type, "module '%U' has no attribute '%U'", module, name);
}

Value module_get_attribute(Thread *t, Value self, Value name) {
    Value found = module_find_attribute(t, self, name);
    return is_empty(found) ? raise_no_module_attribute(t, self, name) : found;
}

// A subclass may give another __dict__ than the real one.
static Value visible_dict(Thread *t, Value self) {
    OWNED Value dict = TRY(attribute_get(t, self, NAME(__dict__)));
    return is_dict(dict) ? take(&dict) : raise_error(t, &type_error_type, "<module>.__dict__ is not a dictionary");
}

static Value module_dir(Thread *t, Value self, const Arg *args) {
    OWNED Value dict = TRY(visible_dict(t, self));
    OWNED Value lister = retain(dict_find_name(dict, NAME(__dir__)));
    return is_empty(lister) ? dict_keys(t, dict) : call_vector(t, lister, NULL, 0, VALUE_EMPTY);
}

static Value module_get_annotations(Thread *t, Value self) {
    OWNED Value dict = TRY(visible_dict(t, self));
    OWNED Value fresh = TRY(dict_new(t));
    return dict_set_default(t, dict, NAME(__annotations__), fresh);
}

static Value module_set_annotations(Thread *t, Value self, Value value) {
    OWNED Value dict = TRY(visible_dict(t, self));
    if (!is_empty(value)) return dict_set(t, dict, NAME(__annotations__), value);
    OWNED Value removed = TRY(dict_pop(t, dict, NAME(__annotations__)));
    return is_empty(removed) ? raise_with(t, &attribute_error_type, NAME(__annotations__)) : VALUE_NONE;
}

static Value module_repr(Thread *t, Value self) {
    OWNED Value describe = TRY(import_attribute(t, "_frozen_importlib", NAME(_module_repr)));
    return CALL(t, describe, self);
}

static const Method module_methods[] = {
    {"__dir__($self, /)", module_dir, "List the module's names, or what its own __dir__ function gives."},
    {0},
};

static const Getter module_getters[] = {
    {"__annotations__", module_get_annotations, module_set_annotations},
    {0},
};

static const Member module_members[] = {
    {"__dict__", MEMBER_VALUE, offsetof(Module, dict)},
    {0},
};

static TypeTable module_table = {
    .traverse = module_traverse,
    .clear = module_clear,
    .destroy = module_destroy,
    .create = module_create,
    .initializer = {"module(name: str, doc=None)", module_initialize},
    .methods = module_methods,
    .getters = module_getters,
    .members = module_members,
    .repr = module_repr,
    .get_attribute = module_get_attribute,
};

STATIC_TYPE(module_type, .name = "module", .basic_size = sizeof(Module),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_MODULE_SUBCLASS,
            .dict_offset = offsetof(Module, dict), .weak_list_offset = offsetof(Module, public_weak_list),
            .table = &module_table, .doc = "A namespace with a name: what an import statement gives.");
