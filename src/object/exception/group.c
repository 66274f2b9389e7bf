// Exception groups: immutable trees of exceptions, and the splitting of them that `except*` rests on.
#include "object/attribute.h"
#include "object/dict.h"
#include "object/exception/definition.h"
#include "object/function.h"
#include "object/generic_alias.h"
#include "object/int.h"
#include "object/list.h"
#include "object/set.h"

static Value members_of(Value group) { return AS(ExceptionGroup, group)->exceptions; }

// Making groups

Value exception_group_class(Thread *t) {
    static Value class;
    if (!is_empty(class)) return class;
    OWNED Value bases = TRY(TUPLE(t, value_of(&base_exception_group_type), value_of(&exception_type)));
    OWNED Value namespace = TRY(dict_new(t));
    TRY(dict_set(t, namespace, NAME(__module__), NAME(builtins)));
    class = TRY(class_new(t, "ExceptionGroup", bases, namespace));
    return class;
}

static Value check_arguments(Thread *t, const Value *values, size_t count) {
    if (count != 2) {
        return raise_error(t, &type_error_type, "BaseExceptionGroup.__new__() takes exactly 2 arguments (%zu given)",
                           count);
    }
    if (!is_str(values[0])) {
        return raise_error(t, &type_error_type, "BaseExceptionGroup.__new__() argument 1 must be str, not %s",
                           is_none(values[0]) ? "None" : type_name_of(values[0]));
    }
    if (is_sequence(values[1])) return VALUE_NONE;
    return raise_error(t, &type_error_type, "second argument (exceptions) must be a sequence");
}

// Whether every member is an Exception, and so may be caught by `except Exception`.
static Value check_members(Thread *t, Value members) {
    if (tuple_length(members) == 0) {
        return raise_error(t, &value_error_type, "second argument (exceptions) must be a non-empty sequence");
    }
    bool are_ordinary = true;
    for (ssize_t i = 0; i < tuple_length(members); i++) {
        Value member = tuple_items(members)[i];
        if (!is_exception(member)) {
            return raise_error(t, &value_error_type, "Item %zd of second argument (exceptions) is not an exception", i);
        }
        are_ordinary &= is_instance_of(member, &exception_type);
    }
    return bool_from(are_ordinary);
}

static Value group_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    TRY(check_arguments(t, values, count));
    OWNED Value members = TRY(tuple_from_iterable(t, values[1]));
    Value ordinary_class = TRY(exception_group_class(t));
    if (TRY_TEST(check_members(t, members))) {
        if (as_type(type) == &base_exception_group_type) type = ordinary_class;
    } else if (same(type, ordinary_class)) {
        return raise_error(t, &type_error_type, "Cannot nest BaseExceptions in an ExceptionGroup");
    } else if (type_is_subtype(as_type(type), &exception_type)) {
        return raise_error(t, &type_error_type, "Cannot nest BaseExceptions in '%s'", as_type(type)->name);
    }
    Value self = TRY(exception_create(t, type, values, count, names));
    AS(ExceptionGroup, self)->message = retain(values[0]);
    AS(ExceptionGroup, self)->exceptions = take(&members);
    return self;
}

static Value group_new(Thread *t, Value message, Value members) {
    return exception_new(t, &base_exception_group_type, VALUES(message, members));
}

// Splitting

typedef struct {
    enum { BY_CLASS, BY_PREDICATE, BY_IDENTITY } kind;
    Value subject;  // The classes, the function, or a set of the addresses of the leaves.
    bool wants_rest;
} Matcher;

static Value address_of(Value exception) { return small_int((int64_t)exception.bits); }

static Value matcher_accepts(Thread *t, const Matcher *matcher, Value exception) {
    if (matcher->kind == BY_CLASS) return bool_from(exception_matches(exception, matcher->subject));
    if (matcher->kind == BY_IDENTITY) return set_contains(t, matcher->subject, address_of(exception));
    OWNED Value answer = TRY(CALL(t, matcher->subject, exception));
    return truth_of(t, answer);
}

static Value copy_notes(Thread *t, Value from, Value to) {
    OWNED Value notes = TRY(attribute_find(t, from, NAME(__notes__)));
    if (is_empty(notes) || !is_sequence(notes)) return VALUE_NONE;
    OWNED Value copy = TRY(list_from_iterable(t, notes));
    return attribute_set(t, to, NAME(__notes__), copy);
}

// A group like `original`, with its history, but of the list `members`; or None if that is empty.
static Value derive_part(Thread *t, Value original, Value members) {
    if (list_length(members) == 0) return VALUE_NONE;
    OWNED Value part = TRY(CALL_METHOD(t, original, NAME(derive), members));
    if (!is_exception_group(part)) {
        return raise_error(t, &type_error_type, "derive must return an instance of BaseExceptionGroup");
    }
    const Exception *from = as_exception(original);
    if (!is_empty(from->traceback)) replace(&as_exception(part)->traceback, retain(from->traceback));
    replace(&as_exception(part)->context, retain(from->context));
    exception_set_cause(part, or_none(from->cause));
    TRY(copy_notes(t, original, part));
    return take(&part);
}

// Appends the part of `exception` that matches to the list `matched`, and the rest, if wanted, to `others`.
static Value split_into(Thread *t, const Matcher *matcher, Value exception, Value matched, Value others) {
    if (TRY_TEST(matcher_accepts(t, matcher, exception))) return list_append(t, matched, exception);
    if (!is_exception_group(exception)) return matcher->wants_rest ? list_append(t, others, exception) : VALUE_NONE;
    TRY(stack_check(t, " while splitting an exception group"));
    OWNED Value inner_matched = TRY(list_new(t));
    OWNED Value inner_others = TRY(list_new(t));
    Value members = members_of(exception);
    for (ssize_t i = 0; i < tuple_length(members); i++) {
        TRY(split_into(t, matcher, tuple_items(members)[i], inner_matched, inner_others));
    }
    OWNED Value match = TRY(derive_part(t, exception, inner_matched));
    OWNED Value rest = TRY(derive_part(t, exception, inner_others));
    if (!is_none(match)) TRY(list_append(t, matched, match));
    return is_none(rest) ? VALUE_NONE : list_append(t, others, rest);
}

static Value first_or_none(Value list) { return list_length(list) > 0 ? list_items(list)[0] : VALUE_NONE; }

// The pair (match, rest) if the rest is wanted, and otherwise the match.
static Value split(Thread *t, const Matcher *matcher, Value group) {
    OWNED Value matched = TRY(list_new(t));
    OWNED Value others = TRY(list_new(t));
    TRY(split_into(t, matcher, group, matched, others));
    return matcher->wants_rest ? TUPLE(t, first_or_none(matched), first_or_none(others))
                               : retain(first_or_none(matched));
}

static bool names_classes(Value condition) {
    if (!is_exact_tuple(condition)) return is_exception_class(condition);
    for (ssize_t i = 0; i < tuple_length(condition); i++) {
        if (!is_exception_class(tuple_items(condition)[i])) return false;
    }
    return true;
}

static Value split_by_condition(Thread *t, Value group, Value condition, bool wants_rest) {
    bool is_predicate = has_type(condition, &function_type);
    if (!is_predicate && !names_classes(condition)) {
        return raise_error(t, &type_error_type, "expected a function, exception type or tuple of exception types");
    }
    return split(t, &(Matcher){is_predicate ? BY_PREDICATE : BY_CLASS, condition, wants_rest}, group);
}

// What `except*` needs

Value exception_group_match(Thread *t, Value exception, Value classes, Value *match, Value *rest) {
    *match = *rest = VALUE_NONE;
    if (is_none(exception)) return VALUE_NONE;
    if (exception_matches(exception, classes)) {
        OWNED Value alone = TRY(TUPLE(t, exception));
        *match = is_exception_group(exception) ? retain(exception) : TRY(group_new(t, EMPTY_STR, alone));
        return VALUE_NONE;
    }
    if (!is_exception_group(exception)) {
        *rest = retain(exception);
        return VALUE_NONE;
    }
    OWNED Value pair = TRY(CALL_METHOD(t, exception, NAME(split), classes));
    if (!is_exact_tuple(pair)) {
        return raise_error(t, &type_error_type, "%T.split must return a tuple, not %T", exception, pair);
    }
    if (tuple_length(pair) < 2) {
        return raise_error(t, &type_error_type, "%T.split must return a 2-tuple, got tuple of size %zd", exception,
                           tuple_length(pair));
    }
    for (int i = 0; i < 2; i++) {
        Value part = tuple_items(pair)[i];
        if (is_none(part) || is_exception(part)) continue;
        return raise_error(t, &type_error_type, "%T.split must return exceptions or None, not %T", exception, part);
    }
    *match = retain(tuple_items(pair)[0]);
    *rest = retain(tuple_items(pair)[1]);
    return VALUE_NONE;
}

static Value collect_leaves(Thread *t, Value exception, Value addresses) {
    if (!is_exception_group(exception)) return set_add(t, addresses, address_of(exception));
    TRY(stack_check(t, " while walking an exception group"));
    Value members = members_of(exception);
    for (ssize_t i = 0; i < tuple_length(members); i++) TRY(collect_leaves(t, tuple_items(members)[i], addresses));
    return VALUE_NONE;
}

// A part of `original` that was left unhandled, or passed on by a bare `raise`, still has exactly its history.
static bool is_passed_on(Value exception, Value original) {
    const Exception *part = as_exception(exception), *whole = as_exception(original);
    return same(part->traceback, whole->traceback) && same(part->cause, whole->cause) &&
           same(part->context, whole->context);
}

Value exception_group_prepare_reraise(Thread *t, Value original, Value raised) {
    // Only one clause can have run for an exception that is not a group.
    if (!is_exception_group(original)) return retain(first_or_none(raised));
    OWNED Value outgoing = TRY(list_new(t));
    OWNED Value leaves = TRY(set_new(t));
    for (ssize_t i = 0; i < list_length(raised); i++) {
        Value exception = list_items(raised)[i];
        if (is_none(exception)) continue;
        TRY(is_passed_on(exception, original) ? collect_leaves(t, exception, leaves)
                                              : list_append(t, outgoing, exception));
    }
    TRY(split_into(t, &(Matcher){BY_IDENTITY, leaves}, original, outgoing, VALUE_EMPTY));
    return list_length(outgoing) > 1 ? group_new(t, EMPTY_STR, outgoing) : retain(first_or_none(outgoing));
}

// The type

static Value group_str(Thread *t, Value self) {
    ssize_t count = tuple_length(members_of(self));
    return str_format(t, "%S (%zd sub-exception%s)", AS(ExceptionGroup, self)->message, count, count > 1 ? "s" : "");
}

static Value method_derive(Thread *t, Value self, const Arg *args) {
    return group_new(t, AS(ExceptionGroup, self)->message, args[0].value);
}

static Value method_split(Thread *t, Value self, const Arg *args) {
    return split_by_condition(t, self, args[0].value, true);
}

static Value method_subgroup(Thread *t, Value self, const Arg *args) {
    return split_by_condition(t, self, args[0].value, false);
}

static const Method group_methods[] = {
    {"derive($self, excs, /)", method_derive, "Return a group with the same message and these exceptions.",
     WORDING_TAKES},
    {"split($self, condition, /)", method_split,
     "Return the pair (match, rest) of groups that the condition divides this into. An empty part is None.",
     WORDING_EXPECTED},
    {"subgroup($self, condition, /)", method_subgroup,
     "Return the part of the group that meets the condition, or None.", WORDING_EXPECTED},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Member group_members[] = {
    {"message", MEMBER_VALUE, offsetof(ExceptionGroup, message), READ_ONLY, "The message."},
    {"exceptions", MEMBER_VALUE, offsetof(ExceptionGroup, exceptions), READ_ONLY, "The exceptions within, a tuple."},
    {0},
};

EXCEPTION_CLASS(base_exception_group_type, "BaseExceptionGroup", &base_exception_type, ExceptionGroup,
                "Several exceptions, raised together.", .fields = FIELDS(ExceptionGroup, message, exceptions),
                .create = group_create, .initialize = exception_initialize, .methods = group_methods,
                .members = group_members, .str = group_str);
