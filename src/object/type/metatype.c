// `type` itself: how the attributes of a class are read and written, and its methods.
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/reports.h"
#include "object/str.h"
#include "object/type/special.h"
#include "object/union.h"

// Attributes

Value type_find_attribute(Thread *t, Value self, Value name) {
    Type *metaclass = type_of(self);
    Value from_metaclass = type_lookup(metaclass, name);
    bool takes_precedence = !is_empty(from_metaclass) && table_of(from_metaclass)->descriptor_set &&
                            table_of(from_metaclass)->descriptor_get;
    if (!takes_precedence) {
        Value own = type_lookup(as_type(self), name);
        if (!is_empty(own)) return descriptor_bind(t, own, VALUE_EMPTY, as_type(self));
    }
    return is_empty(from_metaclass) ? VALUE_EMPTY : descriptor_bind(t, from_metaclass, self, metaclass);
}

Value raise_no_class_attribute(Thread *t, Value self, Value name) {
    return raise_error(t, &attribute_error_type, "type object '%s' has no attribute '%U'", as_type(self)->name, name);
}

Value type_get_attribute(Thread *t, Value self, Value name) {
    Value found = type_find_attribute(t, self, name);
    return is_empty(found) ? raise_no_class_attribute(t, self, name) : found;
}

static bool is_plain_value(Value v) {
    return !is_empty(v) && !table_of(v)->descriptor_get && !table_of(v)->descriptor_set;
}

Value class_store(Thread *t, Type *type, Value name, Value value) {
    Value *cell = dict_find_cell(type->dict, name);
    if (!cell && is_empty(value)) return VALUE_FALSE;
    bool may_be_special = str_starts_with_ascii(name, "__");
    if (cell && !may_be_special && is_plain_value(*cell) && is_plain_value(value) && !class_reports(type)) {
        replace(cell, retain(value));
        return VALUE_TRUE;
    }
    // Released last, when the table no longer counts on it.
    OWNED Value old = cell ? retain(*cell) : VALUE_EMPTY;
    type_modified(type);
    TRY(is_empty(value) ? dict_delete(t, type->dict, name) : dict_set(t, type->dict, name, value));
    return !may_be_special || special_methods_update(type, name) ? VALUE_TRUE : raise_memory_error(t);
}

static Value type_set_attribute(Thread *t, Value self, Value name, Value value) {
    Type *type = as_type(self);
    if (type->flags & TYPE_IMMUTABLE) {
        return raise_error(t, &type_error_type, "cannot set %R attribute of immutable type '%s'", name, type->name);
    }
    // An extension may set attributes on a class that it is still putting together.
    if (is_empty(type->dict)) type->dict = TRY(dict_new(t));
    if (!str_is_interned(name)) name = TRY(str_intern(t, name));
    OWNED Value descriptor = retain(type_lookup_name(type_of(self), name));
    if (!is_empty(descriptor) && table_of(descriptor)->descriptor_set) {
        if (class_reports(type)) type_modified(type);
        return table_of(descriptor)->descriptor_set(t, descriptor, self, value);
    }
    return TRY_TEST(class_store(t, type, name, value)) ? VALUE_NONE : raise_no_class_attribute(t, self, name);
}

// Calls

static Value type_construct(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count == 1) {
        if (has_keywords(names)) return raise_error(t, &type_error_type, "type() takes no keyword arguments");
        return retain(value_of(type_of(values[0])));
    }
    if (count != 3) return raise_error(t, &type_error_type, "type() takes 1 or 3 arguments");
    OWNED Value type = TRY(class_create(t, self, values, count, names));
    if (is_type(type)) TRY_DISCARD(table_initialize(t, type_of(type)->table, type, values, count, names));
    return take(&type);
}

static Value type_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count == 1 && has_keywords(names)) {
        return raise_error(t, &type_error_type, "type.__init__() takes no keyword arguments");
    }
    if (count != 1 && count != 3) return raise_error(t, &type_error_type, "type.__init__() takes 1 or 3 arguments");
    return VALUE_NONE;
}

// Methods

Value type_display_name(Thread *t, Type *type) {
    OWNED Value module = type_module_name(t, type);
    if (is_error(module)) error_clear(t);
    if (is_error(module) || !is_str(module) || str_equal(module, NAME(builtins))) return str_from_c(t, type->name);
    OWNED Value name = TRY(type_qualified_name(t, type));
    return str_format(t, "%U.%U", module, name);
}

static Value type_repr(Thread *t, Value self) {
    OWNED Value name = TRY(type_display_name(t, as_type(self)));
    return str_format(t, "<class '%U'>", name);
}

static Value type_method_mro(Thread *t, Value self, const Arg *args) {
    OWNED Value mro = TRY(mro_linearize(t, as_type(self)));
    return list_from_iterable(t, mro);
}

static Value type_method_subclasses(Thread *t, Value self, const Arg *args) {
    return type_subclasses(t, as_type(self));
}
static Value type_method_prepare(Thread *t, Value self, const Arg *args) { return dict_new(t); }

static Value type_method_instance_check(Thread *t, Value self, const Arg *args) {
    return instance_check_plainly(t, args[0].value, self);
}

static Value type_method_subclass_check(Thread *t, Value self, const Arg *args) {
    return subclass_check_plainly(t, args[0].value, self);
}

static Value type_method_dir(Thread *t, Value self, const Arg *args) {
    OWNED Value names = TRY(dict_new(t));
    TRY(class_collect_names(t, names, self));
    return dict_keys(t, names);
}

static Value type_method_size(Thread *t, Value self, const Arg *args) {
    return small_int((int64_t)(sizeof(TypeTable) + (is_heap_type(as_type(self)) ? sizeof(HeapType) : sizeof(Type))));
}

static const Method type_methods[] = {
    {"mro($self, /)", type_method_mro, "Work out the order in which the class's bases are searched."},
    {"__subclasses__($self, /)", type_method_subclasses, "List the classes that name this one as a base."},
    {"__prepare__($type, /, *args, **kwargs: forward)", type_method_prepare, "Make the namespace for a class body."},
    {"__instancecheck__($self, instance, /)", type_method_instance_check, "Answer isinstance for this class."},
    {"__subclasscheck__($self, subclass, /)", type_method_subclass_check, "Answer issubclass for this class."},
    {"__dir__($self, /)", type_method_dir, "List the attributes of the class and of its bases."},
    {"__sizeof__($self, /)", type_method_size, "Give the size of the class in bytes."},
    {0},
};

static const Member type_members[] = {
    {"__basicsize__", MEMBER_SIZE, offsetof(Type, basic_size)},
    {"__itemsize__", MEMBER_SIZE, offsetof(Type, item_size)},
    {"__weakrefoffset__", MEMBER_SIZE, offsetof(Type, weak_list_offset)},
    {"__base__", MEMBER_VALUE, offsetof(Type, base)},
    {"__dictoffset__", MEMBER_SIZE, offsetof(Type, dict_offset)},
    {0},
};

static TypeTable type_table = {
    .traverse = class_traverse,
    .clear = class_clear,
    .destroy = class_destroy,
    .create = class_create,
    .initialize = type_initialize,
    .construct = type_construct,
    .methods = type_methods,
    .getters = type_getters,
    .members = type_members,
    .repr = type_repr,
    .call = type_call,
    .get_attribute = type_get_attribute,
    .set_attribute = type_set_attribute,
    .binary[OP_OR] = union_or,
};

STATIC_TYPE(type_type, .name = "type", .basic_size = sizeof(HeapType), .item_size = sizeof(Member),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_TYPE_SUBCLASS |
                     TYPE_CHECKS_PLAINLY,
            .dict_offset = offsetof(Type, dict), .weak_list_offset = offsetof(Type, public_weak_list),
            .table = &type_table,
            .doc = "type(object) gives the class of an object.\n"
                   "type(name, bases, dict, **keywords) makes a class, as a class statement does.");
