// types.UnionType. A union is flat and has no repeats, and its order matters only to its repr.
#include "object/union.h"

#include "object/attribute.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str_builder.h"
#include "object/type_parameter.h"

static bool can_be_member(Value v) {
    return is_none(v) || is_type(v) || is_union(v) || has_type(v, &type_alias_type) || is_generic_alias(v);
}

static Value add_member(Thread *t, Value members, Value member) {
    for (ssize_t i = 0; i < list_length(members); i++) {
        Value present = list_items(members)[i];
        if (same(present, member)) return VALUE_NONE;
        if (is_generic_alias(present) && is_generic_alias(member) && TRY_TEST(values_equal(t, present, member))) {
            return VALUE_NONE;
        }
    }
    return list_append(t, members, member);
}

// The members that `operand` stands for.
static Value members_of(Thread *t, Value operand) {
    if (is_union(operand)) return retain(union_arguments(operand));
    return TUPLE(t, is_none(operand) ? value_of(&none_type) : operand);
}

Value union_or(Thread *t, Value left, Value right) {
    if (!can_be_member(left) || !can_be_member(right)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value first = TRY(members_of(t, left));
    OWNED Value second = TRY(members_of(t, right));
    OWNED Value members = TRY(list_from_iterable(t, first));
    for (ssize_t i = 0; i < tuple_length(second); i++) TRY(add_member(t, members, tuple_items(second)[i]));
    if (list_length(members) == tuple_length(first)) return retain(left);
    OWNED Value arguments = TRY(list_to_tuple(t, members));
    Value self = TRY(object_new(t, &union_type, 0));
    AS(Union, self)->arguments = take(&arguments);
    return self;
}

static Value union_repr(Thread *t, Value self) {
    Value members = union_arguments(self);
    STR_BUILDER(out);
    for (ssize_t i = 0; i < tuple_length(members); i++) {
        Value member = tuple_items(members)[i];
        OWNED Value text = TRY(generic_describe_argument(t, same(member, value_of(&none_type)) ? VALUE_NONE : member));
        if (i > 0) str_builder_append_c(&out, " | ");
        str_builder_append(&out, text);
    }
    return str_builder_finish(t, &out);
}

static Value union_hash(Thread *t, Value self, Hash *result) {
    OWNED Value members = TRY(frozenset_from_iterable(t, union_arguments(self)));
    return hash_of(t, members, result);
}

static Value union_compare(Thread *t, Value self, Value other, CompareOp op) {
    if (!is_union(other) || (op != OP_EQUAL && op != OP_NOT_EQUAL)) return VALUE_NOT_IMPLEMENTED;
    OWNED Value left = TRY(set_from_iterable(t, union_arguments(self)));
    OWNED Value right = TRY(set_from_iterable(t, union_arguments(other)));
    return compare_operation(t, op, left, right);
}

static Value union_parameters(Thread *t, Value self) {
    return generic_cached_parameters(t, union_arguments(self), &AS(Union, self)->parameters);
}

static Value union_get_item(Thread *t, Value self, Value item) {
    OWNED Value parameters = TRY(union_parameters(t, self));
    OWNED Value members = TRY(generic_substitute(t, self, union_arguments(self), parameters, item));
    if (tuple_length(members) == 0) return raise_error(t, &type_error_type, "Cannot take a Union of no types.");
    OWNED Value result = retain(tuple_items(members)[0]);
    for (ssize_t i = 1; i < tuple_length(members); i++) {
        replace(&result, TRY(binary_operation(t, OP_OR, result, tuple_items(members)[i])));
    }
    return take(&result);
}

static Value union_get_attribute(Thread *t, Value self, Value name) {
    return str_equal(name, NAME(__module__)) ? type_module_name(t, &union_type) : object_get_attribute(t, self, name);
}

static const Member union_members[] = {
    {"__args__", MEMBER_VALUE, offsetof(Union, arguments)},
    {0},
};

static const Getter union_getters[] = {
    {"__parameters__", union_parameters, .doc = "The type variables among the members."},
    {0},
};

static TypeTable union_table = {
    .fields = FIELDS(Union, arguments, parameters),
    .members = union_members,
    .getters = union_getters,
    .repr = union_repr,
    .hash = union_hash,
    .compare = union_compare,
    .get_attribute = union_get_attribute,
    .binary = {[OP_OR] = union_or},
    .get_item = union_get_item,
    .is_only_mapping = true,
};

STATIC_TYPE(union_type, .name = "types.UnionType", .basic_size = sizeof(Union), .flags = TYPE_COLLECTED,
            .doc = "Any one of several types, such as int | str.", .table = &union_table);
