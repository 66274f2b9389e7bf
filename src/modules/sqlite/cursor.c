// Cursors. A cursor holds a statement only while that has a row ready, so a query's locks go with its last row.
#include "modules/sqlite/sqlite.h"
#include "object/codec.h"
#include "object/dict.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

typedef struct {
    Object header;
    Value connection;  // VALUE_EMPTY until __init__ has run.
    Value description, last_row_id, row_factory;
    Value converters;  // A tuple with a function or None for each column; or VALUE_EMPTY.
    Value statement;
    ssize_t row_count;
    int array_size;
    bool is_closed, is_busy;
} Cursor;

static Cursor *as_cursor(Value v) { return AS(Cursor, v); }

Value cursor_description(Value cursor) {
    Value description = as_cursor(cursor)->description;
    return is_empty(description) ? VALUE_NONE : description;
}

static void drop_statement(Object *self) {
    OWNED Value statement = take(&((Cursor *)self)->statement);
    if (is_empty(statement)) return;
    statement_reset(current_thread, as_statement(statement));
    as_statement(statement)->is_in_use = false;
}

static Value check_idle(Thread *t, const Cursor *cursor) {
    return cursor->is_busy ? raise_misuse(t, "Recursive use of cursors not allowed.") : VALUE_NONE;
}

static Value check_initialized(Thread *t, const Cursor *cursor) {
    return is_empty(cursor->connection) ? raise_misuse(t, "Base Cursor.__init__ not called.") : check_idle(t, cursor);
}

// The Database, if the cursor can be used.
static Value cursor_enter(Thread *t, const Cursor *cursor) {
    TRY(check_initialized(t, cursor));
    if (cursor->is_closed) return raise_misuse(t, "Cannot operate on a closed cursor.");
    return connection_enter(t, cursor->connection);
}

// Ends a stretch during which the cursor was busy.
static Value cursor_leave(Cursor *cursor, Value outcome) {
    if (is_error(outcome)) {
        drop_statement(&cursor->header);
        cursor->row_count = -1;
    }
    cursor->is_busy = false;
    return outcome;
}

// Columns

static Value find_converter(Thread *t, const char *name, size_t size) {
    OWNED Value text = TRY(str_from_utf8(t, name, size));
    OWNED Value key = TRY(CALL_METHOD(t, text, NAME(upper)));
    return retain_or_none(TRY(dict_find(t, sqlite_converters, key)));
}

// NULL if memory ran out.
static const char *name_of_column(Thread *t, const Statement *statement, int column) {
    return SQL_CALL(t, statement->database, QUICK_CALL, libsqlite.sqlite3_column_name(statement->handle, column));
}

// By the type in brackets in the column's name, or else by the first word of its declared type.
static Value converter_of_column(Thread *t, const Statement *statement, int column, int detect_types) {
    const char *name = TRY_ALLOCATE(t, name_of_column(t, statement, column));
    const char *opening = detect_types & PARSE_COLUMN_NAMES ? strchr(name, '[') : NULL;
    const char *closing = opening ? strchr(opening, ']') : NULL;
    Value converter = closing ? find_converter(t, opening + 1, closing - opening - 1) : VALUE_NONE;
    if (!is_none(converter) || !(detect_types & PARSE_DECLARED_TYPES)) return converter;
    const char *declared =
        SQL_CALL(t, statement->database, QUICK_CALL, libsqlite.sqlite3_column_decltype(statement->handle, column));
    return declared ? find_converter(t, declared, strcspn(declared, " (")) : VALUE_NONE;
}

static Value describe_column(Thread *t, const Statement *statement, int column, int detect_types) {
    const char *name = TRY_ALLOCATE(t, name_of_column(t, statement, column));
    size_t size = strcspn(name, detect_types & PARSE_COLUMN_NAMES ? "[" : "");
    if (name[size] && size > 0 && name[size - 1] == ' ') size--;
    return TUPLE_OWNED(t, str_from_utf8(t, name, size), VALUE_NONE, VALUE_NONE, VALUE_NONE, VALUE_NONE, VALUE_NONE,
                       VALUE_NONE);
}

typedef Value ColumnReader(Thread *t, const Statement *statement, int column, int detect_types);

static Value map_columns(Thread *t, const Statement *statement, ColumnReader *read, int detect_types) {
    OWNED Value results = TRY(tuple_new(t, libsqlite.sqlite3_column_count(statement->handle)));
    for (int i = 0; i < tuple_length(results); i++) tuple_items(results)[i] = TRY(read(t, statement, i, detect_types));
    return take(&results);
}

static Value describe_columns(Thread *t, Cursor *cursor) {
    const Statement *statement = as_statement(cursor->statement);
    if (is_given(cursor->description) || libsqlite.sqlite3_column_count(statement->handle) == 0) return VALUE_NONE;
    int detect_types = as_connection(cursor->connection)->detect_types;
    replace(&cursor->description, TRY(map_columns(t, statement, describe_column, detect_types)));
    replace(&cursor->converters,
            detect_types ? TRY(map_columns(t, statement, converter_of_column, detect_types)) : VALUE_EMPTY);
    return VALUE_NONE;
}

// Executing

// What the step did is read within the same call, before another thread's statement can replace it.
ALWAYS_INLINE Verdict step_and_count(const Statement *statement, int *change_count, int64_t *last_row_id) {
    sqlite3 *handle = handle_of(statement->database);
    int code = statement->handle ? libsqlite.sqlite3_step(statement->handle) : SQLITE_DONE;
    if (code == SQLITE_DONE && statement->changes_rows) *change_count = libsqlite.sqlite3_changes(handle);
    if (last_row_id) *last_row_id = libsqlite.sqlite3_last_insert_rowid(handle);
    return verdict_of(handle, code);
}

// Says whether a row is ready. `last_row_id` may be NULL.
ALWAYS_INLINE Value step(Thread *t, Cursor *cursor, int64_t *last_row_id) {
    const Statement *statement = as_statement(cursor->statement);
    int change_count = 0;
    Verdict verdict =
        SQL_CALL(t, statement->database, SLOW_CALL, step_and_count(statement, &change_count, last_row_id));
    TRY(verdict_check(t, verdict));
    cursor->row_count += change_count;
    return bool_from(verdict.code == SQLITE_ROW);
}

static Value begin_implicitly(Thread *t, const Connection *connection, Value database) {
    const char *level = connection->isolation_level;
    if (connection->autocommit != AUTOCOMMIT_LEGACY || !level || database_is_in_transaction(t, database)) {
        return VALUE_NONE;
    }
    OWNED Value sql = TRY(str_format(t, "BEGIN %s", level));
    return database_run(t, database, str_data(sql));
}

static Value prepare(Thread *t, Cursor *cursor, Value database, Value sql) {
    clear(&cursor->description);
    drop_statement(&cursor->header);
    cursor->statement = TRY(statement_claim(t, cursor->connection, database, sql));
    bool changes_rows = as_statement(cursor->statement)->changes_rows;
    cursor->row_count = changes_rows ? 0 : -1;
    return changes_rows ? begin_implicitly(t, as_connection(cursor->connection), database) : VALUE_NONE;
}

static Value execute_once(Thread *t, Cursor *cursor, Value database, Value sql, Value parameters) {
    TRY(prepare(t, cursor, database, sql));
    TRY(statement_bind(t, as_statement(cursor->statement), is_empty(parameters) ? EMPTY_TUPLE : parameters, false));
    int64_t last_row_id = 0;
    bool has_row = TRY_TEST(step(t, cursor, &last_row_id));
    TRY(describe_columns(t, cursor));
    if (!has_row) drop_statement(&cursor->header);
    replace(&cursor->last_row_id, TRY(int_from(t, last_row_id)));
    return retain(value_of(cursor));
}

static Value execute_repeatedly(Thread *t, Cursor *cursor, Value database, Value sql, Value sets) {
    OWNED Value iterator = TRY(iter_open(t, sets));
    TRY(prepare(t, cursor, database, sql));
    const Statement *statement = as_statement(cursor->statement);
    if (libsqlite.sqlite3_stmt_readonly(statement->handle)) {
        return raise_misuse(t, "executemany() can only execute DML statements.");
    }
    FOR_EACH(t, parameters, iterator) {
        TRY(statement_bind(t, statement, parameters, true));
        // Rows from a RETURNING clause are discarded.
        while (TRY_TEST(step(t, cursor, NULL))) continue;
        TRY(describe_columns(t, cursor));
        statement_reset(t, statement);
    }
    drop_statement(&cursor->header);
    return retain(value_of(cursor));
}

static Value cursor_execute(Thread *t, Value self, const Arg *args) {
    Cursor *cursor = as_cursor(self);
    OWNED Value database = TRY(cursor_enter(t, cursor));
    cursor->is_busy = true;
    return cursor_leave(cursor, execute_once(t, cursor, database, args[0].value, args[1].value));
}

static Value cursor_executemany(Thread *t, Value self, const Arg *args) {
    Cursor *cursor = as_cursor(self);
    OWNED Value database = TRY(cursor_enter(t, cursor));
    cursor->is_busy = true;
    return cursor_leave(cursor, execute_repeatedly(t, cursor, database, args[0].value, args[1].value));
}

static Value cursor_executescript(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(cursor_enter(t, as_cursor(self)));
    TRY(database_check_size(t, database, strlen(args[0].text)));
    bool is_legacy = as_connection(as_cursor(self)->connection)->autocommit == AUTOCOMMIT_LEGACY;
    if (is_legacy && database_is_in_transaction(t, database)) TRY(database_run(t, database, "COMMIT"));
    TRY(database_run(t, database, args[0].text));
    return retain(self);
}

// Fetching

static Value raise_undecodable(Thread *t, const Statement *statement, int column, Datum datum) {
    OWNED Value text = TRY(ascii_to_str(t, datum.data, datum.size, "replace"));
    return raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "Could not decode to UTF-8 column '%s' with text '%U'",
                       TRY_ALLOCATE(t, name_of_column(t, statement, column)), text);
}

// A converter is given any value as its bytes, and is spared an empty one.
static Datum read_column(const Statement *statement, int column, bool is_for_converter) {
    sqlite3_value *value = libsqlite.sqlite3_column_value(statement->handle, column);
    if (!is_for_converter) return datum_from_sqlite(value);
    const void *data = libsqlite.sqlite3_value_blob(value);
    return data ? (Datum){SQLITE_BLOB, .data = data, .size = libsqlite.sqlite3_value_bytes(value)}
                : (Datum){SQLITE_NULL};
}

static Value make_column(Thread *t, const Cursor *cursor, int column) {
    const Statement *statement = as_statement(cursor->statement);
    Value converter = is_empty(cursor->converters) ? VALUE_NONE : tuple_items(cursor->converters)[column];
    Datum datum = SQL_CALL(t, statement->database, QUICK_CALL, read_column(statement, column, !is_none(converter)));
    OWNED Value maker = !is_none(converter) && datum.type != SQLITE_NULL ? retain(converter) : VALUE_EMPTY;
    Value text_factory = as_connection(cursor->connection)->text_factory;
    if (datum.type == SQLITE_TEXT && !same(text_factory, value_of(&str_type))) {
        maker = retain_or_none(text_factory);
        datum.type = SQLITE_BLOB;
    }
    OWNED Value object = datum_to_object(t, datum);
    if (!is_error(object)) return is_empty(maker) ? take(&object) : CALL(t, maker, object);
    return error_catch(t, &unicode_decode_error_type) ? raise_undecodable(t, statement, column, datum) : VALUE_ERROR;
}

// For columns that need no function of the program's, while no other call is under way. Says how many it filled before
// one failed. Holding the mutex throughout is cheaper than SQLite's taking it for each column.
static int fill_plainly(Thread *t, const Statement *statement, Value row) {
    sqlite3_mutex *mutex = libsqlite.sqlite3_db_mutex(handle_of(statement->database));
    libsqlite.sqlite3_mutex_enter(mutex);
    int count = 0;
    for (; count < tuple_length(row); count++) {
        Value object = object_from_sqlite(t, libsqlite.sqlite3_column_value(statement->handle, count));
        if (is_error(object)) break;
        tuple_items(row)[count] = object;
    }
    libsqlite.sqlite3_mutex_leave(mutex);
    return count;
}

static Value read_row(Thread *t, const Cursor *cursor) {
    const Statement *statement = as_statement(cursor->statement);
    OWNED Value row = TRY(tuple_new(t, tuple_length(cursor->description)));
    bool is_plain = as_database(statement->database)->call_count == 0 && is_empty(cursor->converters) &&
                    same(as_connection(cursor->connection)->text_factory, value_of(&str_type));
    int done = is_plain ? fill_plainly(t, statement, row) : 0;
    // Text that is not UTF-8 fails again below, with a fuller message.
    if (error_is_pending(t) && !error_catch(t, &unicode_decode_error_type)) return VALUE_ERROR;
    for (int i = done; i < tuple_length(row); i++) tuple_items(row)[i] = TRY(make_column(t, cursor, i));
    return take(&row);
}

static Value read_row_and_step(Thread *t, Cursor *cursor) {
    OWNED Value row = TRY(read_row(t, cursor));
    if (!TRY_TEST(step(t, cursor, NULL))) drop_statement(&cursor->header);
    return take(&row);
}

static Value cursor_next(Thread *t, Value self) {
    Cursor *cursor = as_cursor(self);
    OWNED Value database = TRY(cursor_enter(t, cursor));
    if (is_empty(cursor->statement)) return VALUE_EXHAUSTED;
    cursor->is_busy = true;
    OWNED Value row = TRY(cursor_leave(cursor, read_row_and_step(t, cursor)));
    if (!is_given(cursor->row_factory)) return take(&row);
    if (same(cursor->row_factory, value_of(&sqlite_row_type))) return sqlite_row_new(t, &sqlite_row_type, self, row);
    OWNED Value factory = retain(cursor->row_factory);
    return CALL(t, factory, self, row);
}

static Value cursor_fetchone(Thread *t, Value self, const Arg *args) {
    Value row = cursor_next(t, self);
    return is_exhausted(row) ? VALUE_NONE : row;
}

// A limit that is not positive is none.
static Value fetch(Thread *t, Value self, int limit) {
    OWNED Value rows = TRY(list_new(t));
    while (limit <= 0 || list_length(rows) < limit) {
        Value row = TRY(cursor_next(t, self));
        if (is_exhausted(row)) break;
        TRY(list_append_owned(t, rows, row));
    }
    return take(&rows);
}

static Value cursor_fetchmany(Thread *t, Value self, const Arg *args) {
    int limit = as_cursor(self)->array_size;
    if (!is_empty(args[0].value)) TRY(int_to_int(t, args[0].value, &limit));
    return fetch(t, self, limit);
}

static Value cursor_fetchall(Thread *t, Value self, const Arg *args) { return fetch(t, self, 0); }

// The type

static Value cursor_close(Thread *t, Value self, const Arg *args) {
    Cursor *cursor = as_cursor(self);
    TRY(check_initialized(t, cursor));
    TRY_DISCARD(connection_enter(t, cursor->connection));
    cursor->is_closed = true;
    drop_statement(&cursor->header);
    return VALUE_NONE;
}

static Value cursor_take_hint(Thread *t, Value self, const Arg *args) { return VALUE_NONE; }

static Value cursor_initialize(Thread *t, Value self, const Arg *args) {
    Cursor *cursor = as_cursor(self);
    Value connection = args[0].value;
    if (!is_instance_of(connection, &sqlite_connection_type)) {
        return raise_error(t, &type_error_type, "Cursor() argument 1 must be sqlite3.Connection, not %T", connection);
    }
    TRY(check_idle(t, cursor));
    // In this order, since dropping the statement may run code that starts another.
    clear(&cursor->description);
    drop_statement(&cursor->header);
    cursor->array_size = 1;
    cursor->row_count = -1;
    clear(&cursor->last_row_id);
    clear(&cursor->row_factory);
    replace(&cursor->connection, retain(connection));
    return connection_check_thread(t, connection);
}

static const Method cursor_methods[] = {
    {"execute($self, sql: str, parameters=?(), /)", cursor_execute,
     "Run one statement, with a sequence or a dict of parameters."},
    {"executemany($self, sql: str, seq_of_parameters, /)", cursor_executemany,
     "Run one statement for each set of parameters."},
    {"executescript($self, sql_script: utf8, /)", cursor_executescript, "Run any number of statements."},
    {"fetchone($self, /)", cursor_fetchone, "The next row, or None."},
    {"fetchmany($self, /, size=?1)", cursor_fetchmany, "A list of the next rows: at most size, or arraysize."},
    {"fetchall($self, /)", cursor_fetchall, "A list of the remaining rows."},
    {"close($self, /)", cursor_close, "Give up the query, and refuse further use."},
    {"setinputsizes($self, sizes, /)", cursor_take_hint, "A hint of the DB-API's, for which SQLite has no use."},
    {"setoutputsize($self, size, column=None, /)", cursor_take_hint,
     "A hint of the DB-API's, for which SQLite has no use."},
    {0},
};

static const Member cursor_members[] = {
    {"connection", MEMBER_VALUE, offsetof(Cursor, connection)},
    {"description", MEMBER_VALUE, offsetof(Cursor, description)},
    {"arraysize", MEMBER_INT, offsetof(Cursor, array_size), WRITABLE},
    {"lastrowid", MEMBER_VALUE, offsetof(Cursor, last_row_id)},
    {"rowcount", MEMBER_SIZE, offsetof(Cursor, row_count)},
    {"row_factory", MEMBER_VALUE, offsetof(Cursor, row_factory), WRITABLE},
    {0},
};

static void cursor_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Cursor *)self)->statement); }

static TypeTable cursor_table = {
    .fields = FIELDS(Cursor, connection, converters),
    .traverse = cursor_traverse,
    .clear = drop_statement,
    .destroy = drop_statement,
    .create = type_create_zeroed,
    .initializer = {"Cursor(connection, /)", cursor_initialize},
    .methods = cursor_methods,
    .members = cursor_members,
    .iter = iter_self,
    .next = cursor_next,
};

STATIC_TYPE(sqlite_cursor_type, .name = "sqlite3.Cursor", .basic_size = sizeof(Cursor),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_SUBCLASSABLE, .table = &cursor_table,
            .doc = "Runs SQL, and steps through the rows that it gives.");
