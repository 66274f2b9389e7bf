// The module _sqlite3, which is the DB-API on the system's SQLite: the objects that its parts share. How they must call
// SQLite is in database.h.
#pragma once
#include "modules/sqlite/database.h"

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
#define raise_misuse(t, ...) raise_error(t, sqlite_errors[SQL_PROGRAMMING_ERROR], __VA_ARGS__)

// Connections (connection.c)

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

Value connection_check_thread(Thread *t, Value connection);
// Its Database, if the connection is open and this thread may use it.
Value connection_enter(Thread *t, Value connection);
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
// One that no cursor was using, now marked as in use: from the connection's cache if possible.
Value statement_claim(Thread *t, Value connection, Value database, Value sql);
// Abandons its rows, so that it can run again.
void statement_reset(Thread *t, const Statement *statement);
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
void blob_close(Thread *t, Value blob);
