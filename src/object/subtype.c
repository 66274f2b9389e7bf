// isinstance and issubclass. A metaclass may take over either; an object may claim a __class__ that is not its type;
// and anything with a tuple of __bases__ counts as a class. The usual case is none of those, and makes no call.
#include "object/attribute.h"
#include "object/error.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/type/internal.h"
#include "object/union.h"

CheckShortCut instance_check_short_cut, subclass_check_short_cut;

// The tuple of __bases__, or VALUE_EMPTY if `v` is nothing like a class.
static Value find_bases(Thread *t, Value v) {
    OWNED Value bases = TRY(attribute_find(t, v, NAME(__bases__)));
    return !is_empty(bases) && is_tuple(bases) ? take(&bases) : VALUE_EMPTY;
}

static Value require_class(Thread *t, Value v, const char *complaint) {
    if (is_type(v)) return VALUE_NONE;
    OWNED Value bases = TRY(find_bases(t, v));
    return is_empty(bases) ? raise_error(t, &type_error_type, "%s", complaint) : VALUE_NONE;
}

static Value derives_by_bases(Thread *t, Value derived, Value base) {
    TRY(stack_check(t, " in __issubclass__"));
    OWNED Value current = retain(derived);
    while (!same(current, base)) {
        OWNED Value bases = TRY(find_bases(t, current));
        if (is_empty(bases)) return VALUE_FALSE;
        if (tuple_length(bases) == 1) {
            replace(&current, retain(tuple_items(bases)[0]));
            continue;
        }
        for (ssize_t i = 0; i < tuple_length(bases); i++) {
            if (TRY_TEST(derives_by_bases(t, tuple_items(bases)[i], base))) return VALUE_TRUE;
        }
        return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

NOINLINE static Value claims_to_be(Thread *t, Value v, Value base) {
    TRY(require_class(t, base, "isinstance() arg 2 must be a type, a tuple of types, or a union"));
    OWNED Value claimed = TRY(attribute_find(t, v, NAME(__class__)));
    if (is_empty(claimed)) return VALUE_FALSE;
    if (!is_type(base)) return derives_by_bases(t, claimed, base);
    return bool_from(is_type(claimed) && type_is_subtype(as_type(claimed), as_type(base)));
}

ALWAYS_INLINE Value check_against_type(Thread *t, Value v, Type *type) {
    if (type_is_subtype(type_of(v), type)) return VALUE_TRUE;
    return LIKELY(!has_type_flag(v, TYPE_MAY_CLAIM_CLASS)) ? VALUE_FALSE : claims_to_be(t, v, value_of(type));
}

Value instance_check_plainly(Thread *t, Value v, Value base) {
    return is_type(base) ? check_against_type(t, v, as_type(base)) : claims_to_be(t, v, base);
}

Value subclass_check_plainly(Thread *t, Value derived, Value base) {
    if (is_type(derived) && is_type(base)) return bool_from(type_is_subtype(as_type(derived), as_type(base)));
    TRY(require_class(t, derived, "issubclass() arg 1 must be a class"));
    if (!is_union(base)) {
        TRY(require_class(t, base, "issubclass() arg 2 must be a class, a tuple of classes, or a union"));
    }
    return derives_by_bases(t, derived, base);
}

// `plain_check` is what `type` does, and stands in if the class of `base` has no hook.
NOINLINE static Value ask_hook(Thread *t, const CheckShortCut *short_cut, Value name, BinaryFunction *plain_check,
                               Value base, Value subject) {
    Value hook = type_lookup_name(type_of(base), name);
    if (is_empty(hook)) return plain_check(t, subject, base);
    bool is_watched = !is_empty(t->trace_function) || !is_empty(t->profile_function);
    if (same(hook, short_cut->hook) && !is_watched) return short_cut->check(t, base, subject);
    OWNED Value answer = TRY(call_found(t, hook, VALUES(base, subject)));
    return truth_of(t, answer);
}

NOINLINE static Value instance_check_any(Thread *t, Value v, Value tuple) {
    for (ssize_t i = 0; i < tuple_length(tuple); i++) {
        Value candidate = tuple_items(tuple)[i];
        if (same(value_of(type_of(v)), candidate)) return VALUE_TRUE;
        bool is_plain = has_type_flag(candidate, TYPE_CHECKS_PLAINLY);
        if (!is_plain) TRY(stack_check(t, " in __instancecheck__"));
        Value answer = is_plain ? check_against_type(t, v, as_type(candidate)) : instance_check(t, v, candidate);
        if (!is_false(answer)) return answer;
    }
    return VALUE_FALSE;
}

Value instance_check(Thread *t, Value v, Value classes) {
    if (same(value_of(type_of(v)), classes)) return VALUE_TRUE;
    if (has_type_flag(classes, TYPE_CHECKS_PLAINLY)) return check_against_type(t, v, as_type(classes));
    if (is_tuple(classes)) return instance_check_any(t, v, classes);
    if (is_union(classes)) return instance_check_any(t, v, union_arguments(classes));
    return ask_hook(t, &instance_check_short_cut, NAME(__instancecheck__), instance_check_plainly, classes, v);
}

Value subclass_check(Thread *t, Value derived, Value classes) {
    if (has_type_flag(classes, TYPE_CHECKS_PLAINLY)) return subclass_check_plainly(t, derived, classes);
    TRY(stack_check(t, " in __subclasscheck__"));
    if (is_union(classes)) classes = union_arguments(classes);
    if (is_tuple(classes)) {
        for (ssize_t i = 0; i < tuple_length(classes); i++) {
            if (TRY_TEST(subclass_check(t, derived, tuple_items(classes)[i]))) return VALUE_TRUE;
        }
        return VALUE_FALSE;
    }
    return ask_hook(t, &subclass_check_short_cut, NAME(__subclasscheck__), subclass_check_plainly, classes, derived);
}
