// types.SimpleNamespace.
#include "object/namespace.h"

#include "object/arity.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/str_builder.h"

ALWAYS_INLINE Value attributes_of(Value namespace) { return AS(Namespace, namespace)->dict; }

// Consumes `dict`, and passes on an error.
static Value namespace_around(Thread *t, Type *type, Value dict) {
    OWNED Value attributes = TRY(dict);
    Value self = TRY(object_new(t, type, 0));
    AS(Namespace, self)->dict = take(&attributes);
    return self;
}

Value namespace_new(Thread *t, Value dict) {
    return namespace_around(t, &namespace_type, is_empty(dict) ? dict_new(t) : dict_copy(t, dict));
}

static Value namespace_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    return namespace_around(t, as_type(type), dict_new(t));
}

static Value namespace_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    if (count > 0) return raise_error(t, &type_error_type, "no positional arguments expected");
    return table_initialize(t, dict_type.table, attributes_of(self), values, count, names);
}

static Value repr_attributes(Thread *t, Value self, const char *name) {
    OWNED Value dict = retain(attributes_of(self));
    OWNED Value keys = TRY(dict_keys(t, dict));
    STR_BUILDER(out);
    TRY(str_builder_format(t, &out, "%s(", name));
    const char *separator = "";
    for (ssize_t i = 0; i < list_length(keys); i++) {
        Value key = list_items(keys)[i];
        if (!is_str(key) || str_length(key) == 0) continue;
        OWNED Value value = retain(TRY(dict_find(t, dict, key)));
        if (is_empty(value)) continue;
        TRY(str_builder_format(t, &out, "%s%U=%R", separator, key, value));
        separator = ", ";
    }
    str_builder_append_char(&out, ')');
    return str_builder_finish(t, &out);
}

static Value namespace_repr(Thread *t, Value self) {
    const char *name = has_type(self, &namespace_type) ? "namespace" : type_name_of(self);
    if (TRY_TEST(repr_enter(t, self))) return str_format(t, "%s(...)", name);
    Value text = repr_attributes(t, self, name);
    repr_leave(t, self);
    return text;
}

static Value namespace_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_instance_of(other, &namespace_type) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    return compare_operation(t, op, attributes_of(self), attributes_of(other));
}

static Value namespace_reduce(Thread *t, Value self, const Arg *args) {
    return TUPLE(t, value_of(type_of(self)), EMPTY_TUPLE, attributes_of(self));
}

static const Method namespace_methods[] = {REDUCE_METHOD(namespace_reduce), {0}};
static const Member namespace_members[] = {{"__dict__", MEMBER_VALUE, offsetof(Namespace, dict)}, {0}};

static TypeTable namespace_table = {
    .fields = FIELDS(Namespace, dict, dict),
    .create = namespace_create,
    .initialize = namespace_initialize,
    .methods = namespace_methods,
    .members = namespace_members,
    .repr = namespace_repr,
    .compare = namespace_compare,
};

STATIC_TYPE(namespace_type, .name = "types.SimpleNamespace", .basic_size = sizeof(Namespace),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .dict_offset = offsetof(Namespace, dict),
            .doc = "SimpleNamespace(**kwargs)\n\nAn object with no behaviour, whose attributes are the keywords given.",
            .table = &namespace_table);
