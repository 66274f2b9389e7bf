// General instructions of the `match` statement. A pattern that does not match gives None.
#include "object/attribute.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/set.h"
#include "object/str.h"
#include "vm/general.h"

GENERAL_FUNCTION(general_length) {
    ssize_t length;
    TRY(length_of(t, slots[-1], &length));
    return int_from(t, length);
}

GENERAL_FUNCTION(general_match_mapping) { return bool_from(has_type_flag(slots[-1], TYPE_MAPPING)); }
GENERAL_FUNCTION(general_match_sequence) { return bool_from(has_type_flag(slots[-1], TYPE_SEQUENCE)); }

// It asks with get(), so that a defaultdict gains no keys by being matched.
GENERAL_FUNCTION(general_match_keys) {
    Value mapping = slots[-2], keys = slots[-1];
    if (tuple_length(keys) == 0) return EMPTY_TUPLE;
    OWNED Value seen = TRY(set_new(t));
    OWNED Value absent = TRY(object_new(t, &object_type, 0));
    OWNED Value values = TRY(list_new(t));
    for (ssize_t i = 0; i < tuple_length(keys); i++) {
        Value key = tuple_items(keys)[i];
        if (TRY_TEST(set_contains(t, seen, key))) {
            return raise_error(t, &value_error_type, "mapping pattern checks duplicate key (%R)", key);
        }
        TRY(set_add(t, seen, key));
        OWNED Value value = TRY(CALL_METHOD(t, mapping, NAME(get), key, absent));
        if (same(value, absent)) return VALUE_NONE;
        TRY(list_append(t, values, value));
    }
    return list_to_tuple(t, values);
}

// The names that `count` positional sub-patterns stand for; or None if the one pattern is of the subject itself.
static Value positional_names(Thread *t, Type *type, int count) {
    OWNED Value names = TRY(attribute_find(t, value_of(type), NAME(__match_args__)));
    if (!is_empty(names) && !is_exact_tuple(names)) {
        return raise_error(t, &type_error_type, "%s.__match_args__ must be a tuple (got %T)", type->name, names);
    }
    ssize_t allowed = is_empty(names) ? (bool)(type->flags & TYPE_MATCHES_SELF) : tuple_length(names);
    if (allowed < count) {
        return raise_error(t, &type_error_type, "%s() accepts %zd positional sub-pattern%s (%d given)", type->name,
                           allowed, allowed == 1 ? "" : "s", count);
    }
    return is_empty(names) ? VALUE_NONE : tuple_slice(t, names, 0, count);
}

static Value check_attribute_name(Thread *t, const Type *type, Value names, ssize_t index) {
    Value name = tuple_items(names)[index];
    if (!is_exact_str(name)) {
        return raise_error(t, &type_error_type, "__match_args__ elements must be strings (got %T)", name);
    }
    for (ssize_t i = 0; i < index; i++) {
        if (!str_equal(name, tuple_items(names)[i])) continue;
        return raise_error(t, &type_error_type, "%s() got multiple sub-patterns for attribute %R", type->name, name);
    }
    return name;
}

GENERAL_FUNCTION(general_match_class) {
    Value subject = slots[0], keywords = slots[2];
    if (!is_type(slots[1])) return raise_error(t, &type_error_type, "called match pattern must be a class");
    if (!TRY_TEST(instance_check(t, subject, slots[1]))) return VALUE_NONE;

    Type *type = as_type(slots[1]);
    OWNED Value positional = argument > 0 ? TRY(positional_names(t, type, argument)) : EMPTY_TUPLE;
    bool matches_self = is_none(positional);
    OWNED Value names = TRY(tuple_concatenate(t, matches_self ? EMPTY_TUPLE : positional, keywords));
    OWNED Value values = TRY(list_from_values(t, &subject, matches_self));
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value value = TRY(attribute_find(t, subject, TRY(check_attribute_name(t, type, names, i))));
        if (is_empty(value)) return VALUE_NONE;
        TRY(list_append_owned(t, values, value));
    }
    return list_to_tuple(t, values);
}
