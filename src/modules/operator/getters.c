// The callables of the operator module that remember what to fetch: attrgetter, itemgetter and methodcaller.
#include "modules/operator/getters.h"

#include "object/dict.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str_builder.h"
#include "object/type/calling.h"

typedef struct {
    Object header;
    Value arguments;  // A tuple of what it was made from, the values of keywords last.
    Value names;      // Of those keywords, or VALUE_EMPTY.
    // For an attrgetter, a tuple of paths, each a tuple of interned names. For a methodcaller, the interned name.
    Value plan;
} Fetcher;

static Fetcher *as_fetcher(Value v) { return AS(Fetcher, v); }

static Value fetcher_new(Thread *t, Value type, const Arguments *rest, Value plan) {
    OWNED Value arguments = TRY(tuple_from_values(t, rest->values, rest->count + keyword_count_of(rest->names)));
    Value self = TRY(object_new(t, as_type(type), 0));
    as_fetcher(self)->arguments = take(&arguments);
    as_fetcher(self)->names = retain(rest->names);
    as_fetcher(self)->plan = retain(plan);
    return self;
}

// The result of `fetch` for the one request, or a tuple of those for several.
ALWAYS_INLINE Value fetch_each(Thread *t, BinaryFunction *fetch, Value object, Value requests) {
    ssize_t count = tuple_length(requests);
    if (count == 1) return fetch(t, object, tuple_items(requests)[0]);
    OWNED Value results = TRY(tuple_new(t, (size_t)count));
    for (ssize_t i = 0; i < count; i++) tuple_items(results)[i] = TRY(fetch(t, object, tuple_items(requests)[i]));
    return take(&results);
}

static size_t positional_count(const Fetcher *fetcher) {
    return (size_t)tuple_length(fetcher->arguments) - keyword_count_of(fetcher->names);
}

static Value describe_arguments(Thread *t, Value self) {
    const Fetcher *fetcher = as_fetcher(self);
    STR_BUILDER(text);
    TRY(str_builder_format(t, &text, "%T(", self));
    size_t count = positional_count(fetcher);
    for (size_t i = 0; i < (size_t)tuple_length(fetcher->arguments); i++) {
        if (i > 0) str_builder_append_c(&text, ", ");
        if (i >= count) TRY(str_builder_format(t, &text, "%U=", tuple_items(fetcher->names)[i - count]));
        TRY(str_builder_append_repr(t, &text, tuple_items(fetcher->arguments)[i]));
    }
    str_builder_append_char(&text, ')');
    return str_builder_finish(t, &text);
}

static Value fetcher_repr(Thread *t, Value self) {
    if (TRY_TEST(repr_enter(t, self))) return str_format(t, "%T(...)", self);
    Value text = describe_arguments(t, self);
    repr_leave(t, self);
    return text;
}

static Value fetcher_reduce(Thread *t, Value self, const Arg *args) {
    const Fetcher *fetcher = as_fetcher(self);
    Value type = value_of(type_of(self));
    if (is_empty(fetcher->names)) return TUPLE(t, type, fetcher->arguments);
    // Pickle passes no keywords, so those are bound beforehand.
    const Value *arguments = tuple_items(fetcher->arguments);
    size_t count = positional_count(fetcher);
    OWNED Value partial = TRY(import_attribute(t, "functools", NAME(partial)));
    OWNED Value keywords = TRY(keywords_to_dict(t, arguments + count, fetcher->names));
    OWNED Value bound = TRY(TUPLE(t, type, arguments[0]));
    OWNED Value maker = TRY(call_unpacking(t, partial, bound, keywords));
    return TUPLE_OWNED(t, take(&maker), tuple_from_values(t, arguments + 1, count - 1));
}

static const Method fetcher_methods[] = {
    {"__reduce__($self, /)", fetcher_reduce, "Tell pickle how to rebuild the object."},
    {0},
};

#define FETCHER_ENTRIES .fields = FIELDS(Fetcher, arguments, plan), .methods = fetcher_methods, .repr = fetcher_repr

// attrgetter

static Value parse_path(Thread *t, Value dotted) {
    if (!is_str(dotted)) return raise_error(t, &type_error_type, "attribute name must be a string");
    OWNED Value dot = TRY(str_from_char(t, '.'));
    OWNED Value parts = TRY(str_split(t, dotted, dot, -1));
    for (ssize_t i = 0; i < list_length(parts); i++) {
        replace(&list_items(parts)[i], TRY(str_intern(t, list_items(parts)[i])));
    }
    return list_to_tuple(t, parts);
}

static Value attribute_getter_new(Thread *t, Value type, const Arg *args) {
    const Arguments *rest = args[0].rest;
    if (rest->count == 0) return arity_check(t, "attrgetter", 0, VALUE_EMPTY, 1, 1);
    OWNED Value paths = TRY(tuple_new(t, rest->count));
    for (size_t i = 0; i < rest->count; i++) tuple_items(paths)[i] = TRY(parse_path(t, rest->values[i]));
    return fetcher_new(t, type, rest, paths);
}

static Value follow_path(Thread *t, Value object, Value path) {
    OWNED Value reached = TRY(attribute_get(t, object, tuple_items(path)[0]));
    for (ssize_t i = 1; i < tuple_length(path); i++) {
        replace(&reached, TRY(attribute_get(t, reached, tuple_items(path)[i])));
    }
    return take(&reached);
}

static Value attribute_getter_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "attrgetter", count, names, 1, 1));
    return fetch_each(t, follow_path, values[0], as_fetcher(self)->plan);
}

static TypeTable attribute_getter_table = {
    FETCHER_ENTRIES,
    .constructor = {"attrgetter(*attrs)", attribute_getter_new},
    .call = attribute_getter_call,
};

STATIC_TYPE(attribute_getter_type, .name = "operator.attrgetter", .basic_size = sizeof(Fetcher),
            .flags = TYPE_COLLECTED, .table = &attribute_getter_table,
            .doc = "attrgetter(attr, /, *attrs)\n--\n\n"
                   "A callable that gets an attribute from its argument, or a tuple of several.\n\n"
                   "A name may have dots: attrgetter('a.b')(x) is x.a.b.");

// itemgetter

static Value item_getter_new(Thread *t, Value type, const Arg *args) {
    if (args[0].rest->count == 0) return arity_check(t, "itemgetter", 0, VALUE_EMPTY, 1, 1);
    return fetcher_new(t, type, args[0].rest, VALUE_EMPTY);
}

static Value fetch_item(Thread *t, Value container, Value key) {
    bool is_in_tuple = is_small_int(key) && is_exact_tuple(container) &&
                       (size_t)small_int_value(key) < (size_t)tuple_length(container);
    return is_in_tuple ? retain(tuple_items(container)[small_int_value(key)]) : item_get(t, container, key);
}

static Value item_getter_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "itemgetter", count, names, 1, 1));
    return fetch_each(t, fetch_item, values[0], as_fetcher(self)->arguments);
}

static TypeTable item_getter_table = {
    FETCHER_ENTRIES,
    .constructor = {"itemgetter(*items)", item_getter_new},
    .call = item_getter_call,
};

STATIC_TYPE(item_getter_type, .name = "operator.itemgetter", .basic_size = sizeof(Fetcher), .flags = TYPE_COLLECTED,
            .table = &item_getter_table,
            .doc = "itemgetter(item, /, *items)\n--\n\n"
                   "A callable that gets an item from its argument, or a tuple of several.\n\n"
                   "itemgetter(1, 3)(x) is (x[1], x[3]).");

// methodcaller

static Value method_caller_new(Thread *t, Value type, const Arg *args) {
    const Arguments *rest = args[0].rest;
    if (rest->count == 0) {
        return raise_error(t, &type_error_type, "methodcaller needs at least one argument, the method name");
    }
    if (!is_str(rest->values[0])) return raise_error(t, &type_error_type, "method name must be a string");
    return fetcher_new(t, type, rest, TRY(str_intern(t, rest->values[0])));
}

static Value method_caller_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(arity_check(t, "methodcaller", count, names, 1, 1));
    const Fetcher *caller = as_fetcher(self);
    bool takes_self;
    OWNED Value method = TRY(attribute_get_method(t, values[0], caller->plan, &takes_self));
    const Value *arguments = tuple_items(caller->arguments) + 1;
    size_t argument_count = positional_count(caller) - 1;
    if (takes_self) return call_with_first(t, method, values[0], arguments, argument_count, caller->names);
    return call_vector(t, method, arguments, argument_count, caller->names);
}

static TypeTable method_caller_table = {
    FETCHER_ENTRIES,
    .constructor = {"methodcaller(*args, **kwargs: forward)", method_caller_new},
    .call = method_caller_call,
};

STATIC_TYPE(method_caller_type, .name = "operator.methodcaller", .basic_size = sizeof(Fetcher), .flags = TYPE_COLLECTED,
            .table = &method_caller_table,
            .doc = "methodcaller(name, /, *args, **kwargs)\n--\n\n"
                   "A callable that calls a method of its argument.\n\n"
                   "methodcaller('f', 1, k=2)(x) is x.f(1, k=2).");
