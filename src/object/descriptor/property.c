// property: an attribute whose reading, writing and deletion each call a function.
#include "object/attribute.h"
#include "object/descriptor.h"
#include "object/error.h"
#include "object/function.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/upcalls.h"
#include "object/watch.h"

static Property *as_property(Value v) { return AS(Property, v); }

COLD static Value raise_missing_function(Thread *t, const Property *property, Value instance, const char *role) {
    OWNED Value owner = TRY(type_qualified_name(t, type_of(instance)));
    if (is_empty(property->name)) {
        return raise_error(t, &attribute_error_type, "property of %R object has no %s", owner, role);
    }
    OWNED Value name = retain(property->name);
    return raise_error(t, &attribute_error_type, "property %R of %R object has no %s", name, owner, role);
}

static Value property_get(Thread *t, Value self, Value instance, Value owner) {
    if (!is_given(instance)) return retain(self);
    OWNED Value getter = retain(as_property(self)->getter);
    if (is_empty(getter)) return raise_missing_function(t, as_property(self), instance, "getter");
    return is_function(getter) ? function_call(t, getter, &instance, 1, VALUE_EMPTY) : CALL(t, getter, instance);
}

static Value property_set(Thread *t, Value self, Value instance, Value value) {
    Property *property = as_property(self);
    OWNED Value function = retain(is_empty(value) ? property->deleter : property->setter);
    if (is_empty(function)) {
        return raise_missing_function(t, property, instance, is_empty(value) ? "deleter" : "setter");
    }
    TRY_DISCARD(is_empty(value) ? CALL(t, function, instance) : CALL(t, function, instance, value));
    return VALUE_NONE;
}

static Value unless_none(Value v) { return is_none(v) ? VALUE_EMPTY : retain(v); }

// A subclass has a __doc__ of its own, which would hide the field; so its instances keep theirs in their dict.
static Value store_doc(Thread *t, Value self, Value doc) {
    if (has_type(self, &property_type)) {
        replace(&as_property(self)->doc, retain(doc));
        return VALUE_NONE;
    }
    if (!is_error(attribute_set(t, self, NAME(__doc__), is_empty(doc) ? VALUE_NONE : doc))) return VALUE_NONE;
    return !as_property(self)->has_getter_doc && error_catch(t, &attribute_error_type) ? VALUE_NONE : VALUE_ERROR;
}

static Value property_initialize(Thread *t, Value self, const Arg *args) {
    Property *property = as_property(self);
    Value getter = args[0].value;
    if (!is_empty(property->getter) || !is_empty(property->setter)) watch_alert(property, VALUE_EMPTY);
    replace(&property->getter, unless_none(getter));
    replace(&property->setter, unless_none(args[1].value));
    replace(&property->deleter, unless_none(args[2].value));
    clear(&property->doc);
    clear(&property->name);
    property->has_getter_doc = false;

    OWNED Value doc = unless_none(args[3].value);
    if (is_empty(doc) && !is_none(getter)) {
        doc = TRY(attribute_find(t, getter, NAME(__doc__)));
        property->has_getter_doc = is_given(doc);
    }
    return store_doc(t, self, doc);
}

// A copy in which the function at `index` (getter, setter, deleter) is replaced, unless `function` is None.
static Value property_copy(Thread *t, Value self, size_t index, Value function) {
    Property *property = as_property(self);
    OWNED Value getter = retain_or_none(property->getter);
    OWNED Value setter = retain_or_none(property->setter);
    OWNED Value deleter = retain_or_none(property->deleter);
    OWNED Value doc = retain_or_none(property->doc);
    Value arguments[] = {getter, setter, deleter, doc};
    if (!is_none(function)) arguments[index] = function;
    if (property->has_getter_doc && !is_none(arguments[0])) arguments[COUNT_OF(arguments) - 1] = VALUE_NONE;

    OWNED Value type = retain(value_of(type_of(self)));
    Value copy = TRY(call_vector(t, type, arguments, COUNT_OF(arguments), VALUE_EMPTY));
    if (is_instance_of(copy, &property_type)) replace(&as_property(copy)->name, retain(property->name));
    return copy;
}

static Value property_getter(Thread *t, Value self, const Arg *args) {
    return property_copy(t, self, 0, args[0].value);
}
static Value property_setter(Thread *t, Value self, const Arg *args) {
    return property_copy(t, self, 1, args[0].value);
}
static Value property_deleter(Thread *t, Value self, const Arg *args) {
    return property_copy(t, self, 2, args[0].value);
}

static Value property_set_name(Thread *t, Value self, const Arg *args) {
    const Arguments *rest = args[0].rest;
    if (rest->count != 2) {
        return raise_error(t, &type_error_type, "__set_name__() takes 2 positional arguments but %zu were given",
                           rest->count);
    }
    replace(&as_property(self)->name, retain(rest->values[1]));
    return VALUE_NONE;
}

static Value property_is_abstract(Thread *t, Value self) {
    Property *property = as_property(self);
    if (TRY_TEST(is_abstract_method(t, property->getter))) return VALUE_TRUE;
    if (TRY_TEST(is_abstract_method(t, property->setter))) return VALUE_TRUE;
    return is_abstract_method(t, property->deleter);
}

static const Method property_methods[] = {
    {"getter($self, function, /)", property_getter, "Return a copy of the property that reads with function."},
    {"setter($self, function, /)", property_setter, "Return a copy of the property that writes with function."},
    {"deleter($self, function, /)", property_deleter, "Return a copy of the property that deletes with function."},
    {"__set_name__($self, /, *args)", property_set_name, "Learn the name that a class gives the property."},
    {0},
};

static const Getter property_getters[] = {
    {"__isabstractmethod__", property_is_abstract},
    {0},
};

static const Member property_members[] = {
    {"fget", MEMBER_VALUE, offsetof(Property, getter)},
    {"fset", MEMBER_VALUE, offsetof(Property, setter)},
    {"fdel", MEMBER_VALUE, offsetof(Property, deleter)},
    {"__doc__", MEMBER_VALUE, offsetof(Property, doc), WRITABLE},
    {0},
};

static TypeTable property_table = {
    .fields = FIELDS(Property, getter, name),
    .create = type_create_zeroed,
    .initializer = {"property(fget=None, fset=None, fdel=None, doc=None)", property_initialize},
    .methods = property_methods,
    .getters = property_getters,
    .members = property_members,
    .descriptor_get = property_get,
    .descriptor_set = property_set,
};

STATIC_TYPE(property_type, .name = "property", .basic_size = sizeof(Property),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &property_table,
            .doc = "An attribute that calls fget to be read, fset to be written and fdel to be deleted.\n\n"
                   "Use it as a decorator on the getter, then add the others with .setter and .deleter.");
