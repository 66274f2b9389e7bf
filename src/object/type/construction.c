// Calling a class: __new__, then __init__.
#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/native/signature.h"
#include "object/str.h"
#include "object/type/special.h"

// One that takes no keywords ignores them if a class has replaced the other half of construction, which they are for.
static Value call_declared(Thread *t, const Method *method, const Signature **signature, bool is_other_replaced,
                           Value self, const Value *values, size_t count, Value names) {
    if (UNLIKELY(!*signature)) {
        *signature = signature_of(t, method);
        if (!*signature) return VALUE_ERROR;
    }
    if (is_other_replaced && !(*signature)->takes_keywords) names = VALUE_EMPTY;
    return signature_call(t, *signature, self, values, count, names);
}

Value table_create(Thread *t, TypeTable *table, Value type, const Value *values, size_t count, Value names) {
    if (table->create) return table->create(t, type, values, count, names);
    if (UNLIKELY(!table->constructor.function)) {
        return raise_error(t, &type_error_type, "cannot create '%s' instances", as_type(type)->name);
    }
    bool is_other_replaced = as_type(type)->table->initialize == dispatch_initialize;
    return call_declared(t, &table->constructor, &table->constructor_signature, is_other_replaced, type, values, count,
                         names);
}

Value table_initialize(Thread *t, TypeTable *table, Value self, const Value *values, size_t count, Value names) {
    if (table->initialize) return table->initialize(t, self, values, count, names);
    bool is_other_replaced = table_of(self)->create == dispatch_create;
    return call_declared(t, &table->initializer, &table->initializer_signature, is_other_replaced, self, values, count,
                         names);
}

Value type_create_zeroed(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return object_new(t, as_type(type), 0);
}

Value type_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    Type *type = as_type(self);
    TypeTable *table = type->table;
    if (table->construct) return table->construct(t, self, values, count, names);
    if (UNLIKELY(type->flags & TYPE_NOT_INSTANTIABLE)) {
        return raise_error(t, &type_error_type, "cannot create '%s' instances", type->name);
    }
    return type_finish_call(t, type, TRY(table_create(t, table, self, values, count, names)), values, count, names);
}

Value type_finish_call(Thread *t, Type *type, Value made, const Value *values, size_t count, Value names) {
    OWNED Value instance = made;
    if (!is_instance_of(instance, type)) return take(&instance);
    // If object's __init__ had a complaint about the arguments, its __new__ has made it already.
    TypeTable *table = type_of(instance)->table;
    bool is_idle = table->initialize == object_initialize && table == type->table;
    if (!is_idle) TRY_DISCARD(table_initialize(t, table, instance, values, count, names));
    return take(&instance);
}

bool type_has_plain_construction(Type *type) {
    return type->header.type->table->call == type_call && type->table->create == object_create &&
           !(type->flags & (TYPE_ABSTRACT | TYPE_NOT_INSTANTIABLE));
}

// object

COLD static Value raise_abstract(Thread *t, Type *type) {
    OWNED Value methods = retain(dict_find_name(type->dict, NAME(__abstractmethods__)));
    if (is_empty(methods)) return raise_with(t, &attribute_error_type, NAME(__abstractmethods__));
    OWNED Value names = TRY(list_from_iterable(t, methods));
    TRY(list_sort(t, names, VALUE_NONE, false));
    OWNED Value separator = TRY(str_from_c(t, "', '"));
    OWNED Value joined = TRY(str_join(t, separator, names));
    return raise_error(t, &type_error_type,
                       "Can't instantiate abstract class %s without an implementation for abstract method%s '%U'",
                       type->name, list_length(names) > 1 ? "s" : "", joined);
}

// Each of these two puts up with arguments only if the class has replaced the other and not itself.

Value object_create(Thread *t, Value self, const Value *values, size_t count, Value names) {
    Type *type = as_type(self);
    if (count > 0 || has_keywords(names)) {
        if (type->table->create != object_create) {
            return raise_error(t, &type_error_type,
                               "object.__new__() takes exactly one argument (the type to instantiate)");
        }
        if (type->table->initialize == object_initialize) {
            return raise_error(t, &type_error_type, "%s() takes no arguments", type->name);
        }
    }
    if (UNLIKELY(type->flags & TYPE_ABSTRACT)) return raise_abstract(t, type);
    bool is_plain = (type->flags & TYPE_SHAPED) && type->basic_size == sizeof(Object) && type->table->instance_size;
    return is_plain ? value_of(TRY_ALLOCATE(t, instance_allocate(type))) : object_new(t, type, 0);
}

Value object_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count == 0 && !has_keywords(names)) return VALUE_NONE;
    const TypeTable *table = table_of(self);
    bool is_replaced = table->initialize != object_initialize;
    if (!is_replaced && table->create != object_create) return VALUE_NONE;
    return raise_error(t, &type_error_type, "%s.__init__() takes exactly one argument (the instance to initialize)",
                       is_replaced ? "object" : type_name_of(self));
}

// The __new__ of a static type

static Value native_new(Thread *t, Value self, const Arg *args) {
    Type *owner = as_type(self);
    const Arguments *rest = args[0].rest;
    if (rest->count == 0) return raise_error(t, &type_error_type, "%s.__new__(): not enough arguments", owner->name);
    if (!is_type(rest->values[0])) {
        return raise_error(t, &type_error_type, "%s.__new__(X): X is not a type object (%T)", owner->name,
                           rest->values[0]);
    }
    Type *type = as_type(rest->values[0]);
    Type *native = type_native_base(type);
    if (native != owner && !type_is_subtype(type, owner)) {
        return raise_error(t, &type_error_type, "%s.__new__(%s): %s is not a subtype of %s", owner->name, type->name,
                           type->name, owner->name);
    }
    // A metaclass's mro() sees a class that is not ready. Only the native base knows how to fill its fields.
    bool is_unready = is_heap_type(type) && !(type->flags & TYPE_READY);
    if (is_unready || (native != owner && !tables_create_alike(declared_table(native), declared_table(owner)))) {
        Type *maker = type;
        while (!is_unready && maker->table->create == dispatch_create) maker = maker->base;
        return raise_error(t, &type_error_type, "%s.__new__(%s) is not safe, use %s.__new__()", owner->name, type->name,
                           maker->name);
    }
    return table_create(t, declared_table(owner), rest->values[0], rest->values + 1, rest->count - 1, rest->names);
}

const Method native_new_method = {"__new__($type, *args, **kwargs: forward)", native_new,
                                  "Make an instance. The class's own documentation gives the arguments."};
