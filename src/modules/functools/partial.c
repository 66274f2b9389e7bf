// functools.partial: a callable with some of its arguments already given.
#include "modules/functools/functools.h"
#include "object/dict.h"
#include "object/generic_alias.h"
#include "object/str_builder.h"
#include "object/type/calling.h"

typedef struct {
    Object header;
    Value function, arguments, keywords;  // A callable, an exact tuple, and an exact dict that the program may change.
    Value dict;
} Partial;

static Partial *as_partial(Value v) { return AS(Partial, v); }

static Value partial_call(Thread *t, Value self, const Value *values, size_t count, Value names);

// The stored arguments and then `values`, as a new tuple.
static Value join_arguments(Thread *t, Value stored, const Value *values, size_t count) {
    OWNED Value added = TRY(tuple_from_values(t, values, count));
    return tuple_concatenate(t, stored, added);
}

// The stored keywords overridden by those of a call, as a new dict. `stored` may be VALUE_EMPTY.
static Value join_keywords(Thread *t, Value stored, const Value *values, Value names) {
    OWNED Value keywords = TRY(is_empty(stored) ? dict_new(t) : dict_copy(t, stored));
    for (size_t i = 0; i < keyword_count_of(names); i++) TRY(dict_set(t, keywords, tuple_items(names)[i], values[i]));
    return take(&keywords);
}

static Value partial_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    if (count == 0) return raise_error(t, &type_error_type, "type 'partial' takes at least one argument");
    if (!is_callable(values[0])) return raise_error(t, &type_error_type, "the first argument must be callable");
    // A partial of a partial becomes a partial of the original.
    bool is_nested = table_of(values[0])->call == partial_call && is_empty(as_partial(values[0])->dict);
    const Partial *inner = is_nested ? as_partial(values[0]) : NULL;
    OWNED Value function = retain(inner ? inner->function : values[0]);
    OWNED Value arguments = TRY(join_arguments(t, inner ? inner->arguments : EMPTY_TUPLE, values + 1, count - 1));
    OWNED Value keywords = TRY(join_keywords(t, inner ? inner->keywords : VALUE_EMPTY, values + count, names));
    Value self = TRY(object_new(t, as_type(type), 0));
    as_partial(self)->function = take(&function);
    as_partial(self)->arguments = take(&arguments);
    as_partial(self)->keywords = take(&keywords);
    return self;
}

static Value partial_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    enum { FEW_ARGUMENTS = 12 };
    // The callee may call __setstate__.
    OWNED Value function = retain(as_partial(self)->function);
    OWNED Value stored = retain(as_partial(self)->arguments);
    size_t stored_count = (size_t)tuple_length(stored), given_count = count + keyword_count_of(names);
    if (dict_length(as_partial(self)->keywords) == 0 && stored_count + given_count <= FEW_ARGUMENTS) {
        Value joined[FEW_ARGUMENTS];
        for (size_t i = 0; i < stored_count; i++) joined[i] = tuple_items(stored)[i];
        for (size_t i = 0; i < given_count; i++) joined[stored_count + i] = values[i];
        return call_vector(t, function, joined, stored_count + count, names);
    }
    OWNED Value arguments = TRY(join_arguments(t, stored, values, count));
    Value stored_keywords = as_partial(self)->keywords;
    OWNED Value keywords =
        has_keywords(names) ? TRY(join_keywords(t, stored_keywords, values + count, names)) : retain(stored_keywords);
    return call_unpacking(t, function, arguments, keywords);
}

static Value describe(Thread *t, Value self) {
    OWNED Value function = retain(as_partial(self)->function);
    OWNED Value arguments = retain(as_partial(self)->arguments);
    OWNED Value keywords = retain(as_partial(self)->keywords);
    STR_BUILDER(text);
    TRY(str_builder_format(t, &text, "%T(%R", self, function));
    for (ssize_t i = 0; i < tuple_length(arguments); i++) {
        TRY(str_builder_format(t, &text, ", %R", tuple_items(arguments)[i]));
    }
    Value key, value;
    for (size_t position = 0; dict_next(keywords, &position, &key, &value);) {
        OWNED Value held_key = retain(key);
        OWNED Value held_value = retain(value);
        TRY(str_builder_format(t, &text, ", %S=%R", held_key, held_value));
    }
    str_builder_append_char(&text, ')');
    return str_builder_finish(t, &text);
}

static Value partial_repr(Thread *t, Value self) {
    if (TRY_TEST(repr_enter(t, self))) return str_from_c(t, "...");
    Value text = describe(t, self);
    repr_leave(t, self);
    return text;
}

static Value partial_reduce(Thread *t, Value self, const Arg *args) {
    const Partial *partial = as_partial(self);
    Value dict = is_empty(partial->dict) ? VALUE_NONE : partial->dict;
    return TUPLE_OWNED(t, retain(value_of(type_of(self))), TUPLE(t, partial->function),
                       TUPLE(t, partial->function, partial->arguments, partial->keywords, dict));
}

static bool is_dict_or_none(Value v) { return is_none(v) || is_dict(v); }

static Value partial_set_state(Thread *t, Value self, const Arg *args) {
    enum { FUNCTION, ARGUMENTS, KEYWORDS, DICT, STATE_LENGTH };
    Value state = args[0].value;
    const Value *parts = is_tuple(state) && tuple_length(state) == STATE_LENGTH ? tuple_items(state) : NULL;
    if (!parts || !is_callable(parts[FUNCTION]) || !is_tuple(parts[ARGUMENTS]) || !is_dict_or_none(parts[KEYWORDS]) ||
        !is_dict_or_none(parts[DICT])) {
        return raise_error(t, &type_error_type, "invalid partial state");
    }
    OWNED Value arguments = TRY(tuple_from_iterable(t, parts[ARGUMENTS]));
    Value given = parts[KEYWORDS];
    Value keywords = is_exact_dict(given) ? retain(given) : TRY(is_none(given) ? dict_new(t) : dict_copy(t, given));
    Partial *partial = as_partial(self);
    replace(&partial->keywords, keywords);
    replace(&partial->function, retain(parts[FUNCTION]));
    replace(&partial->arguments, take(&arguments));
    replace(&partial->dict, is_none(parts[DICT]) ? VALUE_EMPTY : retain(parts[DICT]));
    return VALUE_NONE;
}

static const Method partial_methods[] = {
    {"__reduce__($self, /)", partial_reduce, "Tell pickle how to rebuild the partial."},
    {"__setstate__($self, state, /)", partial_set_state, "Take on the state that __reduce__ gave."},
    CLASS_GETITEM_METHOD,
    {0},
};

static const Getter partial_getters[] = {
    {"__dict__", object_get_dict, object_set_dict},
    {0},
};

static const Member partial_members[] = {
    {"func", MEMBER_VALUE, offsetof(Partial, function), READ_ONLY, "What calls are passed on to."},
    {"args", MEMBER_VALUE, offsetof(Partial, arguments), READ_ONLY, "The arguments put before those of each call."},
    {"keywords", MEMBER_VALUE, offsetof(Partial, keywords), READ_ONLY, "The keywords added to each call."},
    {0},
};

static TypeTable partial_table = {
    .fields = FIELDS(Partial, function, dict),
    .create = partial_create,
    .methods = partial_methods,
    .getters = partial_getters,
    .members = partial_members,
    .repr = partial_repr,
    .call = partial_call,
};

STATIC_TYPE(partial_type, .name = "functools.partial", .basic_size = sizeof(Partial),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE, .dict_offset = offsetof(Partial, dict),
            .table = &partial_table,
            .doc = "partial(func, /, *args, **keywords) is func with those arguments already given.");
