// types.UnionType. A union is flat and has no repeats, and its order matters only to its repr.
#include "object/union.h"

#include "object/attribute.h"
#include "object/error.h"
#include "object/generic_alias.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str_builder.h"
#include "object/tuple.h"
#include "object/type_parameter.h"

static bool can_be_member(Value v) {
    return is_none(v) || is_type(v) || is_union(v) || has_type(v, &type_alias_type) || is_generic_alias(v);
}

static Value is_among(Thread *t, Value member, const Value *members, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (same(members[i], member)) return VALUE_TRUE;
        if (is_type(member) || !is_generic_alias(member) || !is_generic_alias(members[i])) continue;
        if (TRY_TEST(values_equal(t, members[i], member))) return VALUE_TRUE;
    }
    return VALUE_FALSE;
}

// The members that `*operand` stands for, and their count.
static const Value *members_of(Value *operand, size_t *count) {
    if (is_none(*operand)) *operand = value_of(&none_type);
    *count = is_union(*operand) ? tuple_length(union_arguments(*operand)) : 1;
    return is_union(*operand) ? tuple_items(union_arguments(*operand)) : operand;
}

Value union_or(Thread *t, Value left, Value right) {
    if (!can_be_member(left) || !can_be_member(right)) return VALUE_NOT_IMPLEMENTED;
    size_t left_count, right_count;
    const Value *first = members_of(&left, &left_count), *second = members_of(&right, &right_count);
    OWNED Value members = TRY(tuple_new(t, left_count + right_count));
    size_t count = 0;
    for (; count < left_count; count++) tuple_items(members)[count] = retain(first[count]);
    for (size_t i = 0; i < right_count; i++) {
        if (!TRY_TEST(is_among(t, second[i], first, left_count))) tuple_items(members)[count++] = retain(second[i]);
    }
    if (count == left_count) return retain(left);
    if (count < left_count + right_count) replace(&members, TRY(tuple_from_values(t, tuple_items(members), count)));
    Union *self = TRY_ALLOCATE(t, object_allocate(SPACE_COLLECTED, &union_type, sizeof(Union)));
    self->arguments = take(&members);
    self->parameters = VALUE_EMPTY;
    return value_of(self);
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
