// What takes type parameters: the class Generic, the aliases that `type` statements make, and functions.
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/function.h"
#include "object/generic_alias.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "object/type_parameter.h"
#include "object/typing/support.h"
#include "object/union.h"
#include "object/upcalls.h"

Value typing_call(Thread *t, Value name, const Value *values, size_t count) {
    OWNED Value function = TRY(import_attribute(t, "typing", name));
    return call_vector(t, function, values, count, VALUE_EMPTY);
}

Value typing_unpack(Thread *t, Value variable) {
    OWNED Value unpack = TRY(import_attribute(t, "typing", NAME(Unpack)));
    return item_get(t, unpack, variable);
}

Value typing_calling_module(Thread *t) {
    Value globals = running_globals(t);
    Value name = is_empty(globals) ? VALUE_EMPTY : dict_find_name(globals, NAME(__name__));
    return is_empty(name) ? VALUE_NONE : name;
}

Value typing_evaluate_once(Thread *t, Value *value, Value evaluate) {
    if (is_empty(*value)) replace(value, TRY(call_vector(t, evaluate, NULL, 0, VALUE_EMPTY)));
    return retain(*value);
}

// The parameters as a subscript spells them, with `*Ts` for each TypeVarTuple.
static Value unpack_variadics(Thread *t, Value parameters) {
    OWNED Value result = TRY(tuple_from_values(t, tuple_items(parameters), tuple_length(parameters)));
    for (ssize_t i = 0; i < tuple_length(result); i++) {
        Value *slot = &tuple_items(result)[i];
        if (has_type(*slot, &type_variable_tuple_type)) replace(slot, TRY(typing_unpack(t, *slot)));
    }
    return take(&result);
}

Value function_with_type_parameters(Thread *t, Value function, Value parameters) {
    replace(&as_function(function)->type_parameters, retain(parameters));
    return retain(function);
}

// Generic

static Value forward(Thread *t, Value helper, const Arguments *arguments) {
    OWNED Value function = TRY(import_attribute(t, "typing", helper));
    return call_vector(t, function, arguments->values, arguments->count, arguments->names);
}

static Value generic_class_getitem(Thread *t, Value self, const Arg *args) {
    return forward(t, NAME(_generic_class_getitem), args[0].rest);
}

static Value generic_init_subclass(Thread *t, Value self, const Arg *args) {
    return forward(t, NAME(_generic_init_subclass), args[0].rest);
}

// The class is the first of their arguments.
static const Method generic_class_methods[] = {
    {"__class_getitem__(*args, **kwargs: forward)", generic_class_getitem, "Give the class type arguments."},
    {"__init_subclass__(*args, **kwargs: forward)", generic_init_subclass, "Collect a subclass's type parameters."},
};

static Value add_class_method(Thread *t, Value namespace, const Method *method) {
    OWNED Value name = TRY(method_name(t, method));
    OWNED Value function = TRY(builtin_function_new(t, method, VALUE_EMPTY, VALUE_EMPTY));
    OWNED Value class_method = TRY(class_method_new(t, function));
    return dict_set(t, namespace, name, class_method);
}

// An ordinary class, since programs may patch it, but one that adds nothing to its instances.
static Value make_generic_class(Thread *t) {
    OWNED Value namespace = TRY(dict_new(t));
    TRY(dict_set(t, namespace, NAME(__module__), NAME(typing)));
    TRY(dict_set(t, namespace, NAME(__slots__), EMPTY_TUPLE));
    TRY(dict_set_owned(t, namespace, "__doc__", str_from_c(t, "The base of every class that has type parameters.")));
    for (size_t i = 0; i < COUNT_OF(generic_class_methods); i++) {
        TRY(add_class_method(t, namespace, &generic_class_methods[i]));
    }
    OWNED Value class = TRY(class_new(t, "Generic", EMPTY_TUPLE, namespace));
    TRY(attribute_set(t, class, NAME(__slots__), VALUE_EMPTY));
    return take(&class);
}

Value generic_class(Thread *t) {
    static Value class;
    if (is_empty(class)) class = TRY(make_generic_class(t));
    return class;
}

Value generic_subscript(Thread *t, Value parameters) {
    OWNED Value arguments = TRY(unpack_variadics(t, parameters));
    Value class = TRY(generic_class(t));
    return TYPING_CALL(t, NAME(_GenericAlias), class, arguments);
}

// TypeAliasType

typedef struct {
    Object header;
    Value name, parameters;
    Value value, evaluate;  // One made by a statement has no value until it is asked for.
    Value module;           // Empty if it is that of `evaluate`.
} TypeAlias;

static TypeAlias *as_type_alias(Value v) { return AS(TypeAlias, v); }

static Value make_alias(Thread *t, Value name, Value parameters) {
    Value self = TRY(object_new(t, &type_alias_type, 0));
    as_type_alias(self)->name = retain(name);
    as_type_alias(self)->parameters = retain(is_none(parameters) ? EMPTY_TUPLE : parameters);
    return self;
}

Value type_alias_new(Thread *t, Value parts) {
    Value self = TRY(make_alias(t, tuple_items(parts)[0], tuple_items(parts)[1]));
    as_type_alias(self)->evaluate = retain(tuple_items(parts)[2]);
    return self;
}

static Value alias_construct(Thread *t, Value type, const Arg *args) {
    if (!is_tuple(args[2].value)) return raise_error(t, &type_error_type, "type_params must be a tuple");
    Value self = TRY(make_alias(t, args[0].value, args[2].value));
    as_type_alias(self)->value = retain(args[1].value);
    as_type_alias(self)->module = retain(typing_calling_module(t));
    return self;
}

static Value alias_name(Thread *t, Value self) { return retain(as_type_alias(self)->name); }
static Value alias_reduce(Thread *t, Value self, const Arg *args) { return alias_name(t, self); }
static Value alias_type_parameters(Thread *t, Value self) { return retain(as_type_alias(self)->parameters); }
static Value alias_parameters(Thread *t, Value self) { return unpack_variadics(t, as_type_alias(self)->parameters); }

static Value alias_value(Thread *t, Value self) {
    return typing_evaluate_once(t, &as_type_alias(self)->value, as_type_alias(self)->evaluate);
}

static Value alias_module(Thread *t, Value self) {
    const TypeAlias *alias = as_type_alias(self);
    return is_empty(alias->module) ? retain_or_none(as_function(alias->evaluate)->module) : retain(alias->module);
}

static Value alias_get_item(Thread *t, Value self, Value item) {
    if (tuple_length(as_type_alias(self)->parameters) > 0) return generic_alias_new(t, self, item);
    return raise_error(t, &type_error_type, "Only generic type aliases are subscriptable");
}

static const Method alias_methods[] = {
    {"__reduce__($self, /)", alias_reduce, "Return the name, by which pickle finds the alias."},
    {0},
};

static const Member alias_members[] = {
    {"__name__", MEMBER_VALUE, offsetof(TypeAlias, name)},
    {0},
};

static const Getter alias_getters[] = {
    {"__parameters__", alias_parameters},
    {"__type_params__", alias_type_parameters},
    {"__value__", alias_value},
    {"__module__", alias_module},
    {0},
};

static TypeTable alias_table = {
    .fields = FIELDS(TypeAlias, name, module),
    .constructor = {"typealias(name: str, value, *, type_params=())", alias_construct},
    .methods = alias_methods,
    .members = alias_members,
    .getters = alias_getters,
    .repr = alias_name,
    .binary = {[OP_OR] = union_or},
    .get_item = alias_get_item,
    .is_only_mapping = true,
};

STATIC_TYPE(type_alias_type, .name = "typing.TypeAliasType", .basic_size = sizeof(TypeAlias), .flags = TYPE_COLLECTED,
            .doc = "What a `type` statement makes: a name for a type, which is evaluated on first use.",
            .table = &alias_table);
