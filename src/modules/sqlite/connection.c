// Connections: opening, closing and transactions.
#include <strings.h>

#include "modules/sqlite/sqlite.h"
#include "object/attribute.h"
#include "object/builtin_function.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/weakref.h"
#include "runtime/lifecycle.h"

Value connection_check_thread(Thread *t, Value self) {
    unsigned long owner = as_connection(self)->owner;
    if (owner == 0 || owner == t->identifier) return VALUE_NONE;
    return raise_misuse(
        t,
        "SQLite objects created in a thread can only be used in that same thread. The object was created in "
        "thread id %lu and this is thread id %lu.",
        owner, t->identifier);
}

static Value check_initialized(Thread *t, Value self) {
    return as_connection(self)->is_initialized ? VALUE_NONE : raise_misuse(t, "Base Connection.__init__ not called.");
}

// Borrowed, for any thread.
static Value open_database(Thread *t, Value self) {
    TRY(check_initialized(t, self));
    Value database = as_connection(self)->database;
    return is_empty(database) ? raise_misuse(t, "Cannot operate on a closed database.") : database;
}

Value connection_enter(Thread *t, Value self) {
    TRY(connection_check_thread(t, self));
    return retain(open_database(t, self));
}

// Transactions

static Value end_transaction(Thread *t, Value self, const char *verb) {
    OWNED Value database = TRY(connection_enter(t, self));
    Autocommit mode = as_connection(self)->autocommit;
    if (mode == AUTOCOMMIT_OFF || (mode == AUTOCOMMIT_LEGACY && database_is_in_transaction(t, database))) {
        TRY(database_run(t, database, verb));
    }
    return mode == AUTOCOMMIT_OFF ? database_run(t, database, "BEGIN") : VALUE_NONE;
}

static Value connection_commit(Thread *t, Value self, const Arg *args) { return end_transaction(t, self, "COMMIT"); }
static Value connection_rollback(Thread *t, Value self, const Arg *args) {
    return end_transaction(t, self, "ROLLBACK");
}

static Value connection_with(Thread *t, Value self, const Arg *args) {
    TRY(open_database(t, self));
    return retain(self);
}

// A commit that fails is rolled back, so that the database does not stay locked.
static Value connection_exit(Thread *t, Value self, const Arg *args) {
    bool has_succeeded = is_none(args[0].value) && is_none(args[1].value) && is_none(args[2].value);
    if (has_succeeded && !is_error(connection_commit(t, self, args))) return VALUE_FALSE;
    Value failure = error_take(t);
    Value outcome = connection_rollback(t, self, args);
    if (!is_empty(failure)) return error_chain(t, failure);
    return is_error(outcome) ? VALUE_ERROR : VALUE_FALSE;
}

static Value parse_isolation_level(Thread *t, Value given, const char **level) {
    static const char *const levels[] = {"", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"};
    *level = NULL;
    if (is_none(given)) return VALUE_NONE;
    if (!is_str(given)) return raise_error(t, &type_error_type, "isolation_level must be str or None");
    const char *text = str_to_c(t, given);
    if (!text) return VALUE_ERROR;
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcasecmp(text, levels[i]) == 0) *level = levels[i];
    }
    if (*level) return VALUE_NONE;
    return raise_error(t, &value_error_type,
                       "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'");
}

static Value parse_autocommit(Thread *t, Value given, Autocommit *mode) {
    if (!is_bool(given) && !same(given, small_int(AUTOCOMMIT_LEGACY))) {
        return raise_error(t, &value_error_type,
                           "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL");
    }
    *mode = is_bool(given) ? (Autocommit)is_true(given) : AUTOCOMMIT_LEGACY;
    return VALUE_NONE;
}

static Value get_isolation_level(Thread *t, Value self) {
    TRY(open_database(t, self));
    const char *level = as_connection(self)->isolation_level;
    return level ? str_from_c(t, level) : VALUE_NONE;
}

static Value set_isolation_level(Thread *t, Value self, Value value) {
    TRY(refuse_deletion(t, value));
    const char *level = NULL;
    TRY(parse_isolation_level(t, value, &level));
    as_connection(self)->isolation_level = level;
    return level ? VALUE_NONE : connection_commit(t, self, NULL);
}

static Value get_autocommit(Thread *t, Value self) {
    TRY_DISCARD(connection_enter(t, self));
    Autocommit mode = as_connection(self)->autocommit;
    return mode == AUTOCOMMIT_LEGACY ? small_int(mode) : bool_from(mode == AUTOCOMMIT_ON);
}

static Value set_autocommit(Thread *t, Value self, Value value) {
    if (is_empty(value)) return raise_error(t, &attribute_error_type, "cannot delete autocommit attribute");
    Autocommit *mode = &as_connection(self)->autocommit;
    TRY(parse_autocommit(t, value, mode));
    OWNED Value database = TRY(connection_enter(t, self));
    if (*mode == AUTOCOMMIT_ON && database_is_in_transaction(t, database)) return database_run(t, database, "COMMIT");
    return *mode == AUTOCOMMIT_OFF && !database_is_in_transaction(t, database) ? database_run(t, database, "BEGIN")
                                                                               : VALUE_NONE;
}

static Value get_in_transaction(Thread *t, Value self) {
    OWNED Value database = retain(TRY(open_database(t, self)));
    return bool_from(database_is_in_transaction(t, database));
}

static Value get_total_changes(Thread *t, Value self) {
    OWNED Value database = retain(TRY(open_database(t, self)));
    return small_int(SQL_CALL(t, database, QUICK_CALL, libsqlite.sqlite3_total_changes(handle_of(database))));
}

// Opening and closing

static Value shut(Thread *t, Connection *connection) {
    OWNED Value database = take(&connection->database);
    OWNED Value blobs = take(&connection->blobs);
    clear(&connection->statements);
    for (ssize_t i = 0; !is_empty(blobs) && i < list_length(blobs); i++) {
        OWNED Value blob = retain(weakref_referent(list_items(blobs)[i]));
        if (!is_none(blob)) blob_close(t, blob);
    }
    bool must_roll_back =
        !is_empty(database) && connection->autocommit == AUTOCOMMIT_OFF && database_is_in_transaction(t, database);
    return must_roll_back ? database_run(t, database, "ROLLBACK") : VALUE_NONE;
}

static Value connection_close(Thread *t, Value self, const Arg *args) {
    TRY(connection_check_thread(t, self));
    TRY(check_initialized(t, self));
    return shut(t, as_connection(self));
}

static void connection_finalize(Thread *t, Value self) {
    Value database = as_connection(self)->database;
    // What a tracer needs may be gone by now.
    if (!is_empty(database) && runtime_is_finalizing()) clear(&as_database(database)->tracer);
    if (is_error(shut(t, as_connection(self)))) report_unraisable(t, NULL, self);
}

static Value connection_initialize(Thread *t, Value self, const Arg *args) {
    enum {
        DATABASE,
        TIMEOUT,
        DETECT_TYPES,
        ISOLATION_LEVEL,
        CHECK_SAME_THREAD,
        FACTORY,
        CACHED_STATEMENTS,
        URI,
        AUTOCOMMIT
    };
    Connection *connection = as_connection(self);
    const char *level = NULL;
    Autocommit mode = AUTOCOMMIT_LEGACY;
    TRY(parse_isolation_level(t, args[ISOLATION_LEVEL].value, &level));
    TRY(parse_autocommit(t, args[AUTOCOMMIT].value, &mode));
    TRY(AUDIT(t, "sqlite3.connect", args[DATABASE].value));
    connection->is_initialized = false;
    TRY(shut(t, connection));

    bool is_shared = !args[CHECK_SAME_THREAD].flag;
    OWNED Value database = TRY(database_open(t, args[DATABASE].value, args[URI].flag, args[TIMEOUT].real, is_shared));
    replace(&connection->statements, TRY(dict_new(t)));
    replace(&connection->database, retain(database));
    replace(&connection->text_factory, retain(value_of(&str_type)));
    clear(&connection->row_factory);
    connection->isolation_level = level;
    connection->autocommit = mode;
    connection->owner = is_shared ? 0 : t->identifier;
    connection->detect_types = args[DETECT_TYPES].integer;
    connection->statement_limit = args[CACHED_STATEMENTS].integer;
    TRY(AUDIT(t, "sqlite3.connect/handle", self));
    connection->is_initialized = true;
    return mode == AUTOCOMMIT_OFF ? database_run(t, database, "BEGIN") : VALUE_NONE;
}

// Running SQL

static Value make_cursor(Thread *t, Value self, Value factory) {
    TRY_DISCARD(connection_enter(t, self));
    OWNED Value cursor = TRY(CALL(t, is_empty(factory) ? value_of(&sqlite_cursor_type) : factory, self));
    if (!is_instance_of(cursor, &sqlite_cursor_type)) {
        return raise_error(t, &type_error_type, "factory must return a cursor, not %T", cursor);
    }
    OWNED Value row_factory = retain(as_connection(self)->row_factory);
    if (is_given(row_factory)) TRY(attribute_set(t, cursor, NAME(row_factory), row_factory));
    return take(&cursor);
}

static Value connection_cursor(Thread *t, Value self, const Arg *args) { return make_cursor(t, self, args[0].value); }

static Value connection_execute(Thread *t, Value self, const Arg *args) {
    OWNED Value cursor = TRY(make_cursor(t, self, VALUE_EMPTY));
    return CALL_METHOD(t, cursor, NAME(execute), args[0].value, is_empty(args[1].value) ? EMPTY_TUPLE : args[1].value);
}

static Value connection_executemany(Thread *t, Value self, const Arg *args) {
    OWNED Value cursor = TRY(make_cursor(t, self, VALUE_EMPTY));
    return CALL_METHOD(t, cursor, NAME(executemany), args[0].value, args[1].value);
}

static Value connection_executescript(Thread *t, Value self, const Arg *args) {
    OWNED Value cursor = TRY(make_cursor(t, self, VALUE_EMPTY));
    return CALL_METHOD(t, cursor, NAME(executescript), args[0].value);
}

// It must not wait for the call that it is to stop, and SQLite takes no mutex for it.
static Value connection_interrupt(Thread *t, Value self, const Arg *args) {
    libsqlite.sqlite3_interrupt(handle_of(TRY(open_database(t, self))));
    return VALUE_NONE;
}

// Calling a connection prepares a statement.
static Value connection_call(Thread *t, Value self, const Value *values, size_t count, Value names) {
    OWNED Value database = TRY(connection_enter(t, self));
    if (count == 1 && is_empty(names) && is_str(values[0])) return statement_new(t, database, values[0]);
    return raise_error(t, &type_error_type, "sqlite3.Connection() takes exactly one argument, a str");
}

static Value add_methods(Thread *t, Type *type, Value dict, const Method *methods) {
    for (const Method *method = methods; method->signature; method++) {
        OWNED Value descriptor = TRY(method_descriptor_new(t, type, method));
        TRY(dict_set(t, dict, TRY(method_name(t, method)), descriptor));
    }
    return VALUE_NONE;
}

static Value connection_populate(Thread *t, Type *type, Value dict) {
    TRY(add_methods(t, type, dict, connection_callback_methods));
    return add_methods(t, type, dict, connection_storage_methods);
}

static const Method connection_methods[] = {
    {"cursor($self, /, factory=?)", connection_cursor, "A new cursor."},
    {"execute($self, sql: str, parameters=?, /)", connection_execute, "Cursor.execute on a new cursor."},
    {"executemany($self, sql: str, parameters, /)", connection_executemany, "Cursor.executemany on a new cursor."},
    {"executescript($self, sql_script, /)", connection_executescript, "Cursor.executescript on a new cursor."},
    {"commit($self, /)", connection_commit, "Make the open transaction's changes last."},
    {"rollback($self, /)", connection_rollback, "Undo the open transaction's changes."},
    {"interrupt($self, /)", connection_interrupt, "Stop the statement that is running; any thread may do so."},
    {"close($self, /)", connection_close, "Close the database. What was not committed is lost."},
    {"__enter__($self, /)", connection_with, "The connection itself."},
    {"__exit__($self, type, value, traceback, /)", connection_exit, "Commit, or roll back if there was an exception."},
    {0},
};

static const Getter connection_getters[] = {
    {"isolation_level", get_isolation_level, set_isolation_level},
    {"autocommit", get_autocommit, set_autocommit},
    {"in_transaction", get_in_transaction},
    {"total_changes", get_total_changes},
    {0},
};

static const Member connection_members[] = {
    {"row_factory", MEMBER_VALUE, offsetof(Connection, row_factory), WRITABLE},
    {"text_factory", MEMBER_VALUE, offsetof(Connection, text_factory), WRITABLE},
    {0},
};

static TypeTable connection_table = {
    .fields = FIELDS(Connection, database, text_factory),
    .finalize = connection_finalize,
    .create = type_create_zeroed,
    .initializer = {"Connection(database, timeout: float = 5.0, detect_types: int = 0, isolation_level='', "
                    "check_same_thread: bool = True, factory=?, cached_statements: int = 128, uri: bool = False, *, "
                    "autocommit=-1)",
                    connection_initialize},
    .methods = connection_methods,
    .getters = connection_getters,
    .members = connection_members,
    .populate = connection_populate,
    .call = connection_call,
};

STATIC_TYPE(sqlite_connection_type, .name = "sqlite3.Connection", .basic_size = sizeof(Connection),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &connection_table, .doc = "An open SQLite database.");
