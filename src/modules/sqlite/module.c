// _sqlite3: the DB-API on the system's SQLite.
#include "object/module.h"
#include "modules/sqlite/sqlite.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"
#include "runtime/teardown.h"

SqliteLibrary libsqlite;

static TypeTable protocol_table = {.create = type_create_zeroed};
STATIC_TYPE(sqlite_prepare_protocol_type, .name = "sqlite3.PrepareProtocol", .basic_size = sizeof(Object),
            .flags = TYPE_SUBCLASSABLE, .table = &protocol_table,
            .doc = "What __conform__ is given when a value is wanted for SQLite.");

// All the arguments go to the factory, which is one of them.
static Value sqlite_connect(Thread *t, Value module, const Arg *args) {
    enum { FACTORY_POSITION = 5 };
    const Arguments *given = args[0].rest;
    Value factory =
        given->count > FACTORY_POSITION ? given->values[FACTORY_POSITION] : value_of(&sqlite_connection_type);
    for (ssize_t i = 0; !is_empty(given->names) && i < tuple_length(given->names); i++) {
        if (str_equal(tuple_items(given->names)[i], NAME(factory))) factory = given->values[given->count + i];
    }
    return call_vector(t, factory, given->values, given->count, given->names);
}

static Value sqlite_complete_statement(Thread *t, Value module, const Arg *args) {
    return bool_from(libsqlite.sqlite3_complete(args[0].text));
}

static Value sqlite_register_adapter(Thread *t, Value module, const Arg *args) {
    const Type *type = as_type(args[0].value);
    sqlite_adapts_basic_types |=
        type == &int_type || type == &float_type || type == &str_type || type == &bytes_type || type == &none_type;
    OWNED Value key = TRY(TUPLE(t, args[0].value, value_of(&sqlite_prepare_protocol_type)));
    return dict_set(t, sqlite_adapters, key, args[1].value);
}

static Value sqlite_register_converter(Thread *t, Value module, const Arg *args) {
    OWNED Value key = TRY(CALL_METHOD(t, args[0].value, NAME(upper)));
    return dict_set(t, sqlite_converters, key, args[1].value);
}

static Value sqlite_adapt_function(Thread *t, Value module, const Arg *args) {
    Value protocol = is_empty(args[1].value) ? value_of(&sqlite_prepare_protocol_type) : args[1].value;
    Value adapted = sqlite_adapt(t, args[0].value, protocol);
    if (!is_empty(adapted)) return adapted;
    return is_empty(args[2].value) ? raise_misuse(t, "can't adapt") : retain(args[2].value);
}

static Value sqlite_enable_callback_tracebacks(Thread *t, Value module, const Arg *args) {
    sqlite_shows_callback_errors = args[0].integer;
    return VALUE_NONE;
}

static const Method functions[] = {
    {"connect(*args, **kwargs: forward)", sqlite_connect,
     "Open a database; \":memory:\" makes one that has no file. The arguments are Connection's."},
    {"complete_statement(statement: utf8)", sqlite_complete_statement,
     "Whether the text ends with a finished statement."},
    {"register_adapter(type, adapter, /)", sqlite_register_adapter,
     "Have a function turn parameters of a type into values that SQLite can store."},
    {"register_converter(typename: str, converter, /)", sqlite_register_converter,
     "Have a function turn the bytes of columns of a type into objects."},
    {"adapt(obj, proto=?, alt=?, /)", sqlite_adapt_function, "What the adapters make of an object."},
    {"enable_callback_tracebacks(enable: int, /)", sqlite_enable_callback_tracebacks,
     "Set whether exceptions in callbacks are shown."},
    {0},
};

static Value start_library(Thread *t) {
    TRY(shared_library_load(t, "libsqlite3.so.0", SQLITE_SYMBOLS(SYMBOL_NAME), &libsqlite));
    replace(&sqlite_converters, TRY(dict_new(t)));
    sqlite_adapters = TRY(dict_new(t));
    return VALUE_NONE;
}

// The DB-API lets a program reach the exception classes through a connection.
static Value share_errors_with_connections(Thread *t) {
    Value dict = TRY(type_dict(t, &sqlite_connection_type));
    for (SqliteError error = 0; error < SQL_ERROR_COUNT; error++) {
        TRY(dict_set_owned(t, dict, sqlite_errors[error]->name, retain(value_of(sqlite_errors[error]))));
    }
    type_modified(&sqlite_connection_type);
    return VALUE_NONE;
}

static Value populate(Thread *t, Value module) {
    teardown_is_required = true;  // A cursor can keep a database open after its connection has gone.
    // The DB-API's number for each of SQLite's modes: single-threaded, serialized and multi-threaded.
    static const int thread_safety[] = {0, 3, 1};
    static Type *const types[] = {&sqlite_connection_type, &sqlite_cursor_type, &sqlite_row_type, &sqlite_blob_type,
                                  &sqlite_prepare_protocol_type};
    if (is_empty(sqlite_adapters)) TRY(start_library(t));
    TRY(sqlite_add_errors_and_constants(t, module));
    TRY(share_errors_with_connections(t));
    for (size_t i = 0; i < COUNT_OF(types); i++) TRY(module_add_type(t, module, types[i]));
    TRY(module_add(t, module, "adapters", retain(sqlite_adapters)));
    TRY(module_add(t, module, "converters", retain(sqlite_converters)));
    TRY(module_add(t, module, "sqlite_version", str_from_c(t, libsqlite.sqlite3_libversion())));
    TRY(module_add(t, module, "_deprecated_version", str_from_c(t, "2.6.0")));
    return module_add(t, module, "threadsafety", small_int(thread_safety[libsqlite.sqlite3_threadsafe()]));
}

NATIVE_MODULE(_sqlite3, .doc = "The DB-API on SQLite.", .functions = functions, .populate = populate);
