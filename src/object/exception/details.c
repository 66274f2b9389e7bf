// The exception classes that carry a detail or two besides their arguments, or show them in their own way.
#include "object/dict.h"
#include "object/exception/definition.h"
#include "object/int.h"
#include "object/iterators.h"

// A keyword that a class takes, and the field that it fills.
typedef struct {
    Value name;
    Value *field;
} Keyword;

static Value find_keyword(Value name, const Value *values, Value names) {
    for (ssize_t i = 0; has_keywords(names) && i < tuple_length(names); i++) {
        if (str_equal(tuple_items(names)[i], name)) return values[i];
    }
    return VALUE_EMPTY;
}

static Value check_keywords(Thread *t, const char *class_name, const Keyword *keywords, size_t count, Value names) {
    if ((size_t)tuple_length(names) > count) {
        return raise_error(t, &type_error_type, "%s() takes at most %zu keyword argument%s (%zd given)", class_name,
                           count, count == 1 ? "" : "s", tuple_length(names));
    }
    for (ssize_t i = 0; i < tuple_length(names); i++) {
        Value name = tuple_items(names)[i];
        size_t known = 0;
        while (known < count && !str_equal(keywords[known].name, name)) known++;
        if (known == count) {
            return raise_error(t, &type_error_type, "'%U' is an invalid keyword argument for %s()", name, class_name);
        }
    }
    return VALUE_NONE;
}

// Sets every field, to VALUE_EMPTY if its keyword is not among `names`. `values` are those of the names.
static Value store_keywords(Thread *t, const char *class_name, const Keyword *keywords, size_t count,
                            const Value *values, Value names) {
    if (has_keywords(names)) TRY(check_keywords(t, class_name, keywords, count, names));
    for (size_t i = 0; i < count; i++) {
        replace(keywords[i].field, retain(find_keyword(keywords[i].name, values, names)));
    }
    return VALUE_NONE;
}

// The exception's dict together with those of the fields that are set; or VALUE_EMPTY if there is neither.
static Value state_with(Thread *t, Value self, const Keyword *keywords, size_t count) {
    Value dict = as_exception(self)->dict;
    OWNED Value state = is_empty(dict) ? TRY(dict_new(t)) : TRY(dict_copy(t, dict));
    for (size_t i = 0; i < count; i++) {
        if (!is_empty(*keywords[i].field)) TRY(dict_set(t, state, keywords[i].name, *keywords[i].field));
    }
    return is_empty(dict) && dict_length(state) == 0 ? VALUE_EMPTY : take(&state);
}

// StopIteration and SystemExit

static Value stop_iteration_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(exception_initialize(t, self, values, count, names));
    replace(&AS(StopIteration, self)->value, count > 0 ? retain(values[0]) : VALUE_NONE);
    return VALUE_NONE;
}

static const Member stop_iteration_members[] = {
    EXCEPTION_MEMBER("value", StopIteration, value, "What the generator returned."),
    {0},
};

EXCEPTION_CLASS(stop_iteration_type, "StopIteration", &exception_type, StopIteration, "An iterator has no more items.",
                .fields = FIELDS(StopIteration, value, value), .initialize = stop_iteration_initialize,
                .members = stop_iteration_members);

static Value system_exit_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(exception_initialize(t, self, values, count, names));
    if (count > 0) replace(&AS(SystemExit, self)->code, retain(count == 1 ? values[0] : as_exception(self)->args));
    return VALUE_NONE;
}

static const Member system_exit_members[] = {
    EXCEPTION_MEMBER("code", SystemExit, code, "The exit status, or a message to print."),
    {0},
};

EXCEPTION_CLASS(system_exit_type, "SystemExit", &base_exception_type, SystemExit, "Asks the interpreter to exit.",
                .fields = FIELDS(SystemExit, code, code), .initialize = system_exit_initialize,
                .members = system_exit_members);

// KeyError

// A lone argument is the missing key, whose str could be empty or misleading.
static Value key_error_str(Thread *t, Value self) {
    OWNED Value args = retain(as_exception(self)->args);
    return tuple_length(args) == 1 ? repr_of(t, tuple_items(args)[0]) : exception_str(t, self);
}

PLAIN_EXCEPTION_CLASS(key_error_type, "KeyError", lookup_error_type, "A key is not in its mapping or set.",
                      .str = key_error_str);

// NameError

static Value name_error_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(exception_initialize(t, self, values, count, VALUE_EMPTY));
    return store_keywords(t, "NameError", &(Keyword){NAME(name), &AS(NameError, self)->name}, 1, values + count, names);
}

static const Member name_error_members[] = {EXCEPTION_MEMBER("name", NameError, name, "The name looked for."), {0}};

EXCEPTION_CLASS(name_error_type, "NameError", &exception_type, NameError, "A name is not defined.",
                .fields = FIELDS(NameError, name, name), .initialize = name_error_initialize,
                .members = name_error_members, .str = exception_str);
EXCEPTION_CLASS(unbound_local_error_type, "UnboundLocalError", &name_error_type, NameError,
                "A local variable was read while it had no value.", .initialize = name_error_initialize);

// AttributeError

static Value attribute_error_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    AttributeError *error = AS(AttributeError, self);
    TRY(exception_initialize(t, self, values, count, VALUE_EMPTY));
    const Keyword keywords[] = {{NAME(name), &error->name}, {NAME(obj), &error->object}};
    return store_keywords(t, "AttributeError", keywords, COUNT_OF(keywords), values + count, names);
}

// The object is left out, since it often cannot be pickled.
static Value attribute_error_get_state(Thread *t, Value self, const Arg *args) {
    AttributeError *error = AS(AttributeError, self);
    const Keyword keywords[] = {{NAME(name), &error->name}, {NAME(args), &error->base.args}};
    return state_with(t, self, keywords, COUNT_OF(keywords));
}

static Value attribute_error_reduce(Thread *t, Value self, const Arg *args) {
    OWNED Value state = TRY(attribute_error_get_state(t, self, args));
    return exception_reduce_with(t, self, as_exception(self)->args, state);
}

static const Method attribute_error_methods[] = {
    REDUCE_METHOD(attribute_error_reduce),
    {"__getstate__($self, /)", attribute_error_get_state, "Return the attributes to be pickled."},
    {0},
};

static const Member attribute_error_members[] = {
    EXCEPTION_MEMBER("name", AttributeError, name, "The attribute looked for."),
    EXCEPTION_MEMBER("obj", AttributeError, object, "The object that lacks it."),
    {0},
};

EXCEPTION_CLASS(attribute_error_type, "AttributeError", &exception_type, AttributeError,
                "An attribute is missing, or cannot be changed.", .fields = FIELDS(AttributeError, object, name),
                .initialize = attribute_error_initialize, .methods = attribute_error_methods,
                .members = attribute_error_members, .str = exception_str);

// ImportError

#define IMPORT_KEYWORDS(error)                                                                               \
    {                                                                                                        \
        {NAME(name), &(error)->name}, {NAME(path), &(error)->path}, { NAME(name_from), &(error)->name_from } \
    }

static Value import_error_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    ImportError *error = AS(ImportError, self);
    TRY(exception_initialize(t, self, values, count, VALUE_EMPTY));
    const Keyword keywords[] = IMPORT_KEYWORDS(error);
    TRY(store_keywords(t, "ImportError", keywords, COUNT_OF(keywords), values + count, names));
    replace(&error->message, count == 1 ? retain(values[0]) : VALUE_EMPTY);
    return VALUE_NONE;
}

static Value import_error_str(Thread *t, Value self) {
    Value message = or_none(AS(ImportError, self)->message);
    return is_exact_str(message) ? retain(message) : exception_str(t, self);
}

static Value import_error_reduce(Thread *t, Value self, const Arg *args) {
    const Keyword keywords[] = IMPORT_KEYWORDS(AS(ImportError, self));
    OWNED Value state = TRY(state_with(t, self, keywords, COUNT_OF(keywords)));
    return exception_reduce_with(t, self, as_exception(self)->args, state);
}

static const Method import_error_methods[] = {REDUCE_METHOD(import_error_reduce), {0}};

static const Member import_error_members[] = {
    EXCEPTION_MEMBER("msg", ImportError, message, "The message."),
    EXCEPTION_MEMBER("name", ImportError, name, "The name of the module."),
    EXCEPTION_MEMBER("path", ImportError, path, "The file of the module."),
    EXCEPTION_MEMBER("name_from", ImportError, name_from, "The name that was to be taken from the module."),
    {0},
};

EXCEPTION_CLASS(import_error_type, "ImportError", &exception_type, ImportError,
                "A module, or a name within one, could not be imported.",
                .fields = FIELDS(ImportError, message, name_from), .initialize = import_error_initialize,
                .methods = import_error_methods, .members = import_error_members, .str = import_error_str);
EXCEPTION_CLASS(module_not_found_error_type, "ModuleNotFoundError", &import_error_type, ImportError,
                "There is no module of that name.", .initialize = import_error_initialize);

// SyntaxError

static Value store_location(Thread *t, SyntaxError *error, Value location) {
    enum { WITHOUT_END = 4, WITH_END = 6 };
    OWNED Value parts = TRY(tuple_from_iterable(t, location));
    ssize_t count = tuple_length(parts);
    if (count < WITHOUT_END || count > WITH_END) {
        return raise_error(t, &type_error_type, "function takes at %s %d arguments (%zd given)",
                           count > WITH_END ? "most" : "least", count > WITH_END ? WITH_END : WITHOUT_END, count);
    }
    Value *fields[WITH_END] = {&error->filename, &error->line,     &error->offset,
                               &error->text,     &error->end_line, &error->end_offset};
    for (ssize_t i = 0; i < WITH_END; i++) replace(fields[i], i < count ? retain(tuple_items(parts)[i]) : VALUE_EMPTY);
    if (count == WITHOUT_END || count == WITH_END) return VALUE_NONE;
    return raise_error(t, &type_error_type, "end_offset must be provided when end_lineno is provided");
}

static Value syntax_error_initialize(Thread *t, Value self, const Value *values, size_t count, Value names) {
    TRY(exception_initialize(t, self, values, count, names));
    if (count > 0) replace(&AS(SyntaxError, self)->message, retain(values[0]));
    return count == 2 ? store_location(t, AS(SyntaxError, self), values[1]) : VALUE_NONE;
}

static Value last_path_part(Thread *t, Value path) {
    return str_slice(t, path, str_find_last_char(path, '/', 0, str_length(path)) + 1, str_length(path));
}

static Value syntax_error_str(Thread *t, Value self) {
    const SyntaxError *error = AS(SyntaxError, self);
    OWNED Value message = retain_or_none(error->message);
    OWNED Value file = is_str(or_none(error->filename)) ? TRY(last_path_part(t, error->filename)) : VALUE_EMPTY;
    if (!is_exact_int(or_none(error->line))) {
        return is_empty(file) ? str_of(t, message) : str_format(t, "%S (%U)", message, file);
    }
    int64_t line;
    if (!int_fits_int64(error->line, &line)) line = -1;
    if (is_empty(file)) return str_format(t, "%S (line %ld)", message, line);
    return str_format(t, "%S (%U, line %ld)", message, file, line);
}

static const Member syntax_error_members[] = {
    EXCEPTION_MEMBER("msg", SyntaxError, message, "The message."),
    EXCEPTION_MEMBER("filename", SyntaxError, filename, "The name of the source file."),
    EXCEPTION_MEMBER("lineno", SyntaxError, line, "The line on which the fault starts, counted from 1."),
    EXCEPTION_MEMBER("offset", SyntaxError, offset, "The column at which it starts, counted from 1."),
    EXCEPTION_MEMBER("text", SyntaxError, text, "The text of that line."),
    EXCEPTION_MEMBER("end_lineno", SyntaxError, end_line, "The line on which the fault ends."),
    EXCEPTION_MEMBER("end_offset", SyntaxError, end_offset, "The column just past its end."),
    EXCEPTION_MEMBER("print_file_and_line", SyntaxError, print_file_and_line, "Marks an error that has a place."),
    {0},
};

EXCEPTION_CLASS(syntax_error_type, "SyntaxError", &exception_type, SyntaxError, "The source is not valid Python.",
                .fields = FIELDS(SyntaxError, message, print_file_and_line), .initialize = syntax_error_initialize,
                .members = syntax_error_members, .str = syntax_error_str);
EXCEPTION_CLASS(indentation_error_type, "IndentationError", &syntax_error_type, SyntaxError,
                "A line is wrongly indented.", .initialize = syntax_error_initialize);
EXCEPTION_CLASS(tab_error_type, "TabError", &indentation_error_type, SyntaxError,
                "Indentation mixes tabs and spaces ambiguously.", .initialize = syntax_error_initialize);
