// What the parts of _sqlite3 share.
//
// Python code can close a connection at any moment, from a callback or from another thread. So SQLite's own handle
// belongs to a Database object, which every statement and every call in progress holds, and which closes it last.
#pragma once
#include <sqlite3.h>

#include "modules/shared_library.h"
#include "object/error.h"
#include "object/upcalls.h"

// clang-format off
#define SQLITE_SYMBOLS(X) \
    X(sqlite3_aggregate_context) X(sqlite3_backup_finish) X(sqlite3_backup_init) X(sqlite3_backup_pagecount) \
    X(sqlite3_backup_remaining) X(sqlite3_backup_step) X(sqlite3_bind_blob64) X(sqlite3_bind_double) \
    X(sqlite3_bind_int64) X(sqlite3_bind_null) X(sqlite3_bind_parameter_count) X(sqlite3_bind_parameter_name) \
    X(sqlite3_bind_text64) X(sqlite3_blob_bytes) X(sqlite3_blob_close) X(sqlite3_blob_open) X(sqlite3_blob_read) \
    X(sqlite3_blob_write) X(sqlite3_busy_timeout) X(sqlite3_changes) X(sqlite3_close_v2) X(sqlite3_column_count) \
    X(sqlite3_column_decltype) X(sqlite3_column_name) X(sqlite3_column_value) X(sqlite3_complete) \
    X(sqlite3_create_collation_v2) X(sqlite3_create_function_v2) X(sqlite3_create_window_function) \
    X(sqlite3_db_config) X(sqlite3_db_mutex) X(sqlite3_deserialize) X(sqlite3_enable_load_extension) \
    X(sqlite3_errmsg) X(sqlite3_errstr) X(sqlite3_exec) X(sqlite3_expanded_sql) X(sqlite3_extended_errcode) \
    X(sqlite3_finalize) X(sqlite3_free) X(sqlite3_get_autocommit) X(sqlite3_interrupt) X(sqlite3_last_insert_rowid) \
    X(sqlite3_libversion) X(sqlite3_limit) X(sqlite3_load_extension) X(sqlite3_malloc64) X(sqlite3_mutex_enter) \
    X(sqlite3_mutex_leave) X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_progress_handler) X(sqlite3_reset) \
    X(sqlite3_result_blob64) X(sqlite3_result_double) X(sqlite3_result_error) X(sqlite3_result_error_nomem) \
    X(sqlite3_result_error_toobig) X(sqlite3_result_int64) X(sqlite3_result_null) X(sqlite3_result_text64) \
    X(sqlite3_serialize) X(sqlite3_set_authorizer) X(sqlite3_sleep) X(sqlite3_step) X(sqlite3_stmt_readonly) \
    X(sqlite3_threadsafe) X(sqlite3_total_changes) X(sqlite3_trace_v2) X(sqlite3_user_data) X(sqlite3_value_blob) \
    X(sqlite3_value_bytes) X(sqlite3_value_double) X(sqlite3_value_int64) X(sqlite3_value_text) \
    X(sqlite3_value_type)
// clang-format on

typedef struct {
    SQLITE_SYMBOLS(SYMBOL_FIELD)
} SqliteLibrary;
extern SqliteLibrary libsqlite;

// The thread, while it is inside SQLite without the global lock. That is how a callback knows to take the lock.
extern _Thread_local Thread *sqlite_unlocked_thread;

#define SQL_UNLOCKED(t, call)          \
    ({                                 \
        global_lock_release(t);        \
        sqlite_unlocked_thread = (t);  \
        __auto_type result_ = (call);  \
        sqlite_unlocked_thread = NULL; \
        global_lock_acquire(t);        \
        result_;                       \
    })

// A length of time, as SQLite takes it.
static inline int sqlite_milliseconds(double seconds) {
    enum { MILLISECONDS_PER_SECOND = 1000 };
    return seconds > 0 ? (int)MIN(seconds * MILLISECONDS_PER_SECOND, INT32_MAX) : 0;
}

// Errors (errors.c)

typedef enum {
    SQL_WARNING,
    SQL_ERROR,
    SQL_INTERFACE_ERROR,
    SQL_DATABASE_ERROR,
    SQL_DATA_ERROR,
    SQL_OPERATIONAL_ERROR,
    SQL_INTEGRITY_ERROR,
    SQL_INTERNAL_ERROR,
    SQL_PROGRAMMING_ERROR,
    SQL_NOT_SUPPORTED_ERROR,
    SQL_ERROR_COUNT,
} SqliteError;
extern Type *sqlite_errors[SQL_ERROR_COUNT];

// Adds the exception classes and SQLite's constants.
Value sqlite_add_errors_and_constants(Thread *t, Value module);
// Raises the exception for the last call on `handle`.
COLD Value raise_sqlite_error(Thread *t, sqlite3 *handle);
#define raise_misuse(t, ...) raise_error(t, sqlite_errors[SQL_PROGRAMMING_ERROR], __VA_ARGS__)

static inline Value sqlite_check(Thread *t, sqlite3 *handle, int code) {
    return code == SQLITE_OK ? VALUE_NONE : raise_sqlite_error(t, handle);
}

// Connections (connection.c)

typedef struct {
    Object header;
    sqlite3 *handle;
    Value tracer, progress_handler, authorizer;  // Each is VALUE_EMPTY while unset.
} Database;

enum { PARSE_DECLARED_TYPES = 1, PARSE_COLUMN_NAMES = 2 };
typedef enum { AUTOCOMMIT_LEGACY = -1, AUTOCOMMIT_OFF, AUTOCOMMIT_ON } Autocommit;

typedef struct {
    Object header;
    Value database;    // VALUE_EMPTY once closed.
    Value statements;  // A dict from SQL to its Statement, the least recently used first.
    Value blobs;       // A list of weak references.
    Value row_factory, text_factory;
    const char *isolation_level;  // NULL for None.
    unsigned long owner;          // The only thread that may use it, or zero.
    Autocommit autocommit;
    int detect_types, statement_limit;
    bool is_initialized;
} Connection;

extern Type sqlite_connection_type, sqlite_cursor_type, sqlite_row_type, sqlite_blob_type, sqlite_statement_type;
extern Type sqlite_prepare_protocol_type;

static inline Connection *as_connection(Value v) { return AS(Connection, v); }
static inline sqlite3 *handle_of(Value database) { return AS(Database, database)->handle; }

Value connection_check_thread(Thread *t, Value connection);
// Its Database, if the connection is open and this thread may use it.
Value connection_enter(Thread *t, Value connection);
// Runs one statement that has no parameters and gives no rows.
Value database_run(Thread *t, Value database, const char *sql);
extern const Method connection_callback_methods[];  // callbacks.c
extern const Method connection_storage_methods[];   // storage.c
extern bool sqlite_shows_callback_errors;

// Statements (statement.c)

typedef struct {
    Object header;
    Value database;
    sqlite3_stmt *handle;  // NULL if the SQL was only blanks and comments.
    bool changes_rows;     // It is an INSERT, UPDATE, DELETE or REPLACE.
    bool is_in_use;        // By a cursor.
} Statement;

static inline Statement *as_statement(Value v) { return AS(Statement, v); }

Value statement_new(Thread *t, Value database, Value sql);
// One that no cursor is using: from the connection's cache if possible.
Value statement_for(Thread *t, Value connection, Value database, Value sql);
// If the caller holds the parameters until the statement's last step, SQLite is spared copying those in a tuple.
Value statement_bind(Thread *t, const Statement *statement, Value parameters, bool are_held);

// Values (values.c)

typedef struct {
    int type;  // One of SQLite's five.
    union {
        int64_t integer;
        double real;
        struct {
            const char *data;
            size_t size;
        };
    };
} Datum;

extern Value sqlite_adapters, sqlite_converters;
extern bool sqlite_adapts_basic_types;

// What `protocol`'s adapters make of `object`, or VALUE_EMPTY if none applies.
Value sqlite_adapt(Thread *t, Value object, Value protocol);
// Points `datum` into the object that it returns. VALUE_EMPTY if SQLite has no such type.
Value datum_from_object(Thread *t, Value object, Datum *datum);
// Its text or bytes last until SQLite's next step.
Datum datum_from_sqlite(sqlite3_value *value);
Value datum_to_object(Thread *t, Datum datum);
// The two in one.
Value object_from_sqlite(Thread *t, sqlite3_value *value);

// Cursors, rows and blobs

// A cursor's description, borrowed.
Value cursor_description(Value cursor);
Value sqlite_row_new(Thread *t, Type *type, Value cursor, Value values);
Value blob_open(Thread *t, Value connection, const Arg *args);
void blob_close(Value blob);
