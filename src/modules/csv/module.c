// The `_csv` module: dialects and their registry.
#include "object/module.h"

#include "modules/csv/csv.h"
#include "modules/module_exception.h"
#include "object/attribute.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/tuple.h"

enum { DEFAULT_FIELD_LIMIT = 128 * 1024 };

Type *csv_error_type;
ssize_t csv_field_limit = DEFAULT_FIELD_LIMIT;
static Value registry;

static Value registered(Thread *t, Value name) {
    Value dialect = TRY(dict_find(t, registry, name));
    return is_empty(dialect) ? raise_error(t, csv_error_type, "unknown dialect") : retain(dialect);
}

// Dialect.

// In the order of the constructor's parameters.
enum { BASE, DELIMITER, DOUBLE_QUOTE, ESCAPE, LINE_TERMINATOR, QUOTE, QUOTING, SKIP_SPACE, STRICT, PARAMETER_COUNT };

// The argument if it was given, or else the base dialect's attribute; or VALUE_EMPTY.
static Value setting(Thread *t, Value base, Value given, Value name) {
    return !is_empty(given) || is_empty(base) ? retain(given) : attribute_find(t, base, name);
}

static Value read_character(Thread *t, Value base, Value given, Value name, bool may_be_none, uint32_t *result) {
    OWNED Value value = TRY(setting(t, base, given, name));
    if (is_empty(value)) return VALUE_NONE;
    if (may_be_none && is_none(value)) {
        *result = NO_CHARACTER;
        return VALUE_NONE;
    }
    if (!is_str(value)) {
        return raise_error(t, &type_error_type, "\"%U\" must be string%s, not %T", name, may_be_none ? " or None" : "",
                           value);
    }
    if (str_length(value) != 1) return raise_error(t, &type_error_type, "\"%U\" must be a 1-character string", name);
    *result = str_char_at(value, 0);
    return VALUE_NONE;
}

static Value read_flag(Thread *t, Value base, Value given, Value name, bool *result) {
    OWNED Value value = TRY(setting(t, base, given, name));
    if (!is_empty(value)) *result = TRY_TEST(truth_of(t, value));
    return VALUE_NONE;
}

static Value read_line_terminator(Thread *t, Value base, Value given, Dialect *dialect) {
    dialect->line_terminator = TRY(setting(t, base, given, NAME(lineterminator)));
    if (is_empty(dialect->line_terminator)) dialect->line_terminator = TRY(str_from_c(t, "\r\n"));
    if (is_none(dialect->line_terminator)) return raise_error(t, &type_error_type, "lineterminator must be set");
    return is_str(dialect->line_terminator) ? VALUE_NONE
                                            : raise_error(t, &type_error_type, "\"lineterminator\" must be a string");
}

static Value read_quoting(Thread *t, Value base, Value given, Dialect *dialect) {
    OWNED Value value = TRY(setting(t, base, given, NAME(quoting)));
    if (is_empty(value)) {
        dialect->quoting = dialect->quote == NO_CHARACTER ? QUOTE_NONE : QUOTE_MINIMAL;
        return VALUE_NONE;
    }
    if (!is_exact_int(value)) return raise_error(t, &type_error_type, "\"quoting\" must be an integer");
    TRY(int_to_int(t, value, &dialect->quoting));
    if (dialect->quoting < QUOTE_MINIMAL || dialect->quoting > QUOTE_NOTNULL) {
        return raise_error(t, &type_error_type, "bad \"quoting\" value");
    }
    if (dialect->quote != NO_CHARACTER || dialect->quoting == QUOTE_NONE) return VALUE_NONE;
    return raise_error(t, &type_error_type, "quotechar must be set if quoting enabled");
}

static Value dialect_new(Thread *t, Value type, const Arg *args) {
    Value named = args[BASE].value;
    OWNED Value base = !is_empty(named) && is_str(named) ? TRY(registered(t, named)) : retain(named);
    bool is_unchanged = !is_empty(base) && is_instance_of(base, &csv_dialect_type);
    for (int i = DELIMITER; i < PARAMETER_COUNT; i++) is_unchanged &= is_empty(args[i].value);
    if (is_unchanged) return take(&base);
    OWNED Value result = TRY(object_new(t, as_type(type), 0));
    Dialect *self = AS(Dialect, result);
    *self = (Dialect){self->header, .delimiter = ',', .quote = '"', .escape = NO_CHARACTER, .doubles_quotes = true};
    TRY(read_character(t, base, args[DELIMITER].value, NAME(delimiter), false, &self->delimiter));
    TRY(read_flag(t, base, args[DOUBLE_QUOTE].value, NAME(doublequote), &self->doubles_quotes));
    TRY(read_character(t, base, args[ESCAPE].value, NAME(escapechar), true, &self->escape));
    TRY(read_line_terminator(t, base, args[LINE_TERMINATOR].value, self));
    TRY(read_character(t, base, args[QUOTE].value, NAME(quotechar), true, &self->quote));
    TRY(read_quoting(t, base, args[QUOTING].value, self));
    TRY(read_flag(t, base, args[SKIP_SPACE].value, NAME(skipinitialspace), &self->skips_initial_space));
    TRY(read_flag(t, base, args[STRICT].value, NAME(strict), &self->is_strict));
    return take(&result);
}

Value csv_dialect_from(Thread *t, Value base, Value keywords) {
    OWNED Value positional = TRY(tuple_from_values(t, &base, !is_empty(base)));
    return call_unpacking(t, value_of(&csv_dialect_type), positional, keywords);
}

static Value character_or_none(Thread *t, uint32_t c) { return c == NO_CHARACTER ? VALUE_NONE : str_from_char(t, c); }
static Value dialect_delimiter(Thread *t, Value self) { return character_or_none(t, AS(Dialect, self)->delimiter); }
static Value dialect_quote(Thread *t, Value self) { return character_or_none(t, AS(Dialect, self)->quote); }
static Value dialect_escape(Thread *t, Value self) { return character_or_none(t, AS(Dialect, self)->escape); }

static Value dialect_refuse_pickling(Thread *t, Value self, const Arg *args) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    return raise_error(t, &type_error_type, "cannot pickle '%U' instances", name);
}

static const Method dialect_methods[] = {
    {"__reduce__($self, /, *args)", dialect_refuse_pickling, "Refuse to be pickled."},
    {"__reduce_ex__($self, /, *args)", dialect_refuse_pickling, "Refuse to be pickled."},
    {0},
};

static const Getter dialect_getters[] = {
    {"delimiter", dialect_delimiter},
    {"quotechar", dialect_quote},
    {"escapechar", dialect_escape},
    {0},
};

static const Member dialect_members[] = {
    {"lineterminator", MEMBER_VALUE, offsetof(Dialect, line_terminator)},
    {"quoting", MEMBER_INT, offsetof(Dialect, quoting)},
    {"doublequote", MEMBER_BOOL, offsetof(Dialect, doubles_quotes)},
    {"skipinitialspace", MEMBER_BOOL, offsetof(Dialect, skips_initial_space)},
    {"strict", MEMBER_BOOL, offsetof(Dialect, is_strict)},
    {0},
};

static TypeTable dialect_table = {
    .fields = FIELDS(Dialect, line_terminator, line_terminator),
    .constructor = {"Dialect(dialect=?, delimiter=?, doublequote=?, escapechar=?, lineterminator=?, quotechar=?, "
                    "quoting=?, skipinitialspace=?, strict=?)",
                    dialect_new},
    .methods = dialect_methods,
    .getters = dialect_getters,
    .members = dialect_members,
};

STATIC_TYPE(csv_dialect_type, .name = "_csv.Dialect", .basic_size = sizeof(Dialect), .table = &dialect_table,
            .flags = TYPE_SUBCLASSABLE | TYPE_COLLECTED,
            .doc = "The conventions by which a CSV file is read or written.");

// The module's functions.

static Value register_dialect(Thread *t, Value module, const Arg *args) {
    if (!is_str(args[0].value)) return raise_error(t, &type_error_type, "dialect name must be a string");
    OWNED Value dialect = TRY(csv_dialect_from(t, args[1].value, args[2].value));
    return dict_set(t, registry, args[0].value, dialect);
}

static Value unregister_dialect(Thread *t, Value module, const Arg *args) {
    TRY_DISCARD(registered(t, args[0].value));
    return dict_delete(t, registry, args[0].value);
}

static Value get_dialect(Thread *t, Value module, const Arg *args) { return registered(t, args[0].value); }
static Value list_dialects(Thread *t, Value module, const Arg *args) { return dict_keys(t, registry); }

static Value field_size_limit(Thread *t, Value module, const Arg *args) {
    ssize_t previous = csv_field_limit;
    if (!is_empty(args[0].value)) {
        if (!is_exact_int(args[0].value)) return raise_error(t, &type_error_type, "limit must be an integer");
        TRY(int_to_int64(t, args[0].value, &csv_field_limit));
    }
    return int_from(t, previous);
}

static const Method csv_functions[] = {
    {"reader(iterable, dialect=?, /, **fmtparams)", csv_reader_new,
     "Iterate over the rows, as lists, in an iterable of lines."},
    {"writer(file, dialect=?, /, **fmtparams)", csv_writer_new, "Return an object that writes rows to a file."},
    {"register_dialect(name, dialect=?, /, **fmtparams)", register_dialect, "Give a dialect a name."},
    {"unregister_dialect(name)", unregister_dialect, "Forget a named dialect."},
    {"get_dialect(name)", get_dialect, "Return a named dialect."},
    {"list_dialects()", list_dialects, "Return the names of the registered dialects."},
    {"field_size_limit(new_limit=?)", field_size_limit,
     "Return the length of the longest field that is read, and set it if given."},
    {0},
};

static Value csv_populate(Thread *t, Value module) {
    static const IntConstant constants[] = {
        INT_CONSTANT(QUOTE_MINIMAL),
        INT_CONSTANT(QUOTE_ALL),
        INT_CONSTANT(QUOTE_NONNUMERIC),
        INT_CONSTANT(QUOTE_NONE),
        INT_CONSTANT(QUOTE_STRINGS),
        INT_CONSTANT(QUOTE_NOTNULL),
        {0},
    };
    if (is_empty(registry)) registry = TRY(dict_new(t));
    TRY(module_add(t, module, "_dialects", retain(registry)));
    TRY(module_add(t, module, "__version__", str_from_c(t, "1.0")));
    TRY(module_add(t, module, "Reader", value_of(&csv_reader_type)));
    TRY(module_add(t, module, "Writer", value_of(&csv_writer_type)));
    TRY(module_add_type(t, module, &csv_dialect_type));
    TRY(module_add_constants(t, module, constants));
    return module_add_exception(t, module, "_csv.Error", &exception_type, &csv_error_type);
}

NATIVE_MODULE(_csv, .doc = "Read and write tables as comma-separated values.", .functions = csv_functions,
              .populate = csv_populate);
