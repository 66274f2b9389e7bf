// types.GenericAlias. An alias stands in for its origin: it is called like it, and has nearly all its attributes.
#include "object/generic_alias.h"

#include "object/attribute.h"
#include "object/error.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str_builder.h"
#include "object/union.h"
#include "object/upcalls.h"

static GenericAlias *as_alias(Value v) { return AS(GenericAlias, v); }

static Value make_alias(Thread *t, Type *type, Value origin, Value arguments, bool is_starred) {
    OWNED Value tuple = is_tuple(arguments) ? retain(arguments) : TRY(TUPLE(t, arguments));
    Value self = TRY(object_new(t, type, 0));
    as_alias(self)->origin = retain(origin);
    as_alias(self)->arguments = take(&tuple);
    as_alias(self)->is_starred = is_starred;
    return self;
}

Value generic_alias_new(Thread *t, Value origin, Value arguments) {
    return make_alias(t, &generic_alias_type, origin, arguments, false);
}

Value generic_alias_class_getitem(Thread *t, Value type, const Arg *args) {
    return generic_alias_new(t, type, args[0].value);
}

static Value alias_construct(Thread *t, Value type, const Arg *args) {
    return make_alias(t, as_type(type), args[0].value, args[1].value, false);
}

// Text

static Value append_argument(Thread *t, StrBuilder *out, Value argument) {
    if (same(argument, VALUE_ELLIPSIS)) return str_builder_format(t, out, "...");
    OWNED Value text = TRY(generic_describe_argument(t, argument));
    str_builder_append(out, text);
    return VALUE_NONE;
}

// A list among the alias's own arguments holds the parameter types of a callable.
static Value append_arguments(Thread *t, StrBuilder *out, Value arguments, bool opens_lists) {
    str_builder_append_char(out, '[');
    for (ssize_t i = 0; i < sequence_length(arguments); i++) {
        OWNED Value argument = retain(sequence_items(arguments)[i]);
        if (i > 0) str_builder_append_c(out, ", ");
        bool is_opened = opens_lists && is_exact_list(argument);
        TRY(is_opened ? append_arguments(t, out, argument, false) : append_argument(t, out, argument));
    }
    str_builder_append_char(out, ']');
    return VALUE_NONE;
}

static Value alias_repr(Thread *t, Value self) {
    const GenericAlias *alias = as_alias(self);
    STR_BUILDER(out);
    if (alias->is_starred) str_builder_append_char(&out, '*');
    TRY(append_argument(t, &out, alias->origin));
    if (tuple_length(alias->arguments) == 0) {
        str_builder_append_c(&out, "[()]");
    } else {
        TRY(append_arguments(t, &out, alias->arguments, true));
    }
    return str_builder_finish(t, &out);
}

// Comparison

static Value alias_hash(Thread *t, Value self, Hash *result) {
    TRY(stack_check(t, " while hashing"));
    Hash origin, arguments;
    TRY(hash_of(t, as_alias(self)->origin, &origin));
    TRY(hash_of(t, as_alias(self)->arguments, &arguments));
    *result = (origin ^ arguments) == -1 ? -2 : origin ^ arguments;
    return VALUE_NONE;
}

static Value alias_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_generic_alias(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    const GenericAlias *left = as_alias(self), *right = as_alias(other);
    bool is_equal = left->is_starred == right->is_starred && TRY_TEST(values_equal(t, left->origin, right->origin)) &&
                    TRY_TEST(values_equal(t, left->arguments, right->arguments));
    return bool_from(is_equal == (op == OP_EQUAL));
}

// Standing in for the origin

static Value alias_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(stack_check(t, " while calling a Python object"));
    OWNED Value instance = TRY(call_vector(t, as_alias(self)->origin, values, count, names));
    if (is_error(attribute_set(t, instance, NAME(__orig_class__), self))) {
        if (!error_catch(t, &attribute_error_type) && !error_catch(t, &type_error_type)) return VALUE_ERROR;
    }
    return take(&instance);
}

// The attributes that are not the origin's.
static const char *const own_attributes[] = {"__class__",
                                             "__bases__",
                                             "__origin__",
                                             "__args__",
                                             "__unpacked__",
                                             "__parameters__",
                                             "__typing_unpacked_tuple_args__",
                                             "__mro_entries__",
                                             "__reduce_ex__",
                                             "__reduce__",
                                             "__copy__",
                                             "__deepcopy__"};

static bool is_own_attribute(Value name) {
    if (!str_starts_with_ascii(name, "__")) return false;
    for (size_t i = 0; i < COUNT_OF(own_attributes); i++) {
        if (str_equals_ascii(name, own_attributes[i])) return true;
    }
    return false;
}

static Value alias_get_attribute(Thread *t, Value self, Value name) {
    if (is_own_attribute(name)) return object_get_attribute(t, self, name);
    TRY(stack_check(t, " while getting an attribute"));
    return attribute_get(t, as_alias(self)->origin, name);
}

static Value alias_dir(Thread *t, Value self, const Arg *args) {
    OWNED Value dir = TRY(import_attribute(t, "builtins", NAME(dir)));
    OWNED Value listed = TRY(CALL(t, dir, as_alias(self)->origin));
    OWNED Value names = TRY(list_from_iterable(t, listed));
    for (size_t i = 0; i < COUNT_OF(own_attributes); i++) {
        Value name = TRY(str_intern_c(t, own_attributes[i]));
        if (!TRY_TEST(container_has(t, names, name))) TRY(list_append(t, names, name));
    }
    return take(&names);
}

static Value alias_mro_entries(Thread *t, Value self, const Arg *args) { return TUPLE(t, as_alias(self)->origin); }

static Value alias_instance_check(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &type_error_type, "isinstance() argument 2 cannot be a parameterized generic");
}

static Value alias_subclass_check(Thread *t, Value self, const Arg *args) {
    return raise_error(t, &type_error_type, "issubclass() argument 2 cannot be a parameterized generic");
}

// Parameters

static Value alias_parameters(Thread *t, Value self) {
    return generic_cached_parameters(t, as_alias(self)->arguments, &as_alias(self)->parameters);
}

static Value alias_get_item(Thread *t, Value self, Value item) {
    const GenericAlias *alias = as_alias(self);
    OWNED Value parameters = TRY(alias_parameters(t, self));
    OWNED Value arguments = TRY(generic_substitute(t, self, alias->arguments, parameters, item));
    return make_alias(t, &generic_alias_type, alias->origin, arguments, alias->is_starred);
}

// Unpacking: `*tuple[int]` iterates over the alias, which yields a starred copy of itself.

typedef struct {
    Object header;
    Value alias;  // Empty once exhausted.
} AliasIterator;

static Value iterator_next(Thread *t, Value self) {
    OWNED Value alias = take(&AS(AliasIterator, self)->alias);
    if (is_empty(alias)) return VALUE_EXHAUSTED;
    return make_alias(t, &generic_alias_type, as_alias(alias)->origin, as_alias(alias)->arguments, true);
}

static Value iterator_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value iter = TRY(import_attribute(t, "builtins", NAME(iter)));
    Value alias = AS(AliasIterator, self)->alias;
    return TUPLE_OWNED(t, take(&iter), TUPLE(t, is_empty(alias) ? EMPTY_TUPLE : alias));
}

static const Method iterator_methods[] = {
    {"__reduce__($self, /)", iterator_reduce, "Return what pickle needs to rebuild the iterator."},
    {0},
};

static TypeTable iterator_table = {
    .fields = FIELDS(AliasIterator, alias, alias),
    .methods = iterator_methods,
    .iter = iter_self,
    .next = iterator_next,
};

STATIC_TYPE(generic_alias_iterator_type, .name = "generic_alias_iterator", .basic_size = sizeof(AliasIterator),
            .flags = TYPE_COLLECTED, .table = &iterator_table);

static Value alias_iter(Thread *t, Value self) {
    Value iterator = TRY(object_new(t, &generic_alias_iterator_type, 0));
    AS(AliasIterator, iterator)->alias = retain(self);
    return iterator;
}

static Value alias_unpacked_arguments(Thread *t, Value self) {
    const GenericAlias *alias = as_alias(self);
    return alias->is_starred && same(alias->origin, value_of(&tuple_type)) ? retain(alias->arguments) : VALUE_NONE;
}

static Value alias_reduce(Thread *t, Value self, const Arg *args) {
    const GenericAlias *alias = as_alias(self);
    if (!alias->is_starred) {
        return TUPLE_OWNED(t, retain(value_of(type_of(self))), TUPLE(t, alias->origin, alias->arguments));
    }
    OWNED Value next = TRY(import_attribute(t, "builtins", NAME(next)));
    OWNED Value plain = TRY(generic_alias_new(t, alias->origin, alias->arguments));
    return TUPLE_OWNED(t, take(&next), TUPLE_OWNED(t, alias_iter(t, plain)));
}

static const Method alias_methods[] = {
    {"__mro_entries__($self, bases, /)", alias_mro_entries, "As a base class, the alias stands for its origin."},
    {"__instancecheck__($self, instance, /)", alias_instance_check, "Refuse: arguments are not checked at run time."},
    {"__subclasscheck__($self, subclass, /)", alias_subclass_check, "Refuse: arguments are not checked at run time."},
    {"__reduce__($self, /)", alias_reduce, "Return what pickle needs to rebuild the alias."},
    {"__dir__($self, /)", alias_dir, "List the origin's attributes and the alias's own."},
    {0},
};

static const Member alias_members[] = {
    {"__origin__", MEMBER_VALUE, offsetof(GenericAlias, origin)},
    {"__args__", MEMBER_VALUE, offsetof(GenericAlias, arguments)},
    {"__unpacked__", MEMBER_BOOL, offsetof(GenericAlias, is_starred)},
    {0},
};

static const Getter alias_getters[] = {
    {"__parameters__", alias_parameters, .doc = "The type variables among the arguments."},
    {"__typing_unpacked_tuple_args__", alias_unpacked_arguments},
    {0},
};

static TypeTable alias_table = {
    .fields = FIELDS(GenericAlias, origin, parameters),
    .constructor = {"GenericAlias(origin, args, /)", alias_construct, .wording = WORDING_EXPECTED},
    .methods = alias_methods,
    .members = alias_members,
    .getters = alias_getters,
    .repr = alias_repr,
    .hash = alias_hash,
    .compare = alias_compare,
    .call = alias_call,
    .get_attribute = alias_get_attribute,
    .iter = alias_iter,
    .binary = {[OP_OR] = union_or},
    .get_item = alias_get_item,
    .is_only_mapping = true,
};

STATIC_TYPE(generic_alias_type, .name = "types.GenericAlias", .basic_size = sizeof(GenericAlias),
            .weak_list_offset = offsetof(GenericAlias, public_weak_list),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SUBCLASSABLE,
            .doc = "A class together with type arguments, such as list[int].", .table = &alias_table);
