// Databases: opening one, and what connections, cursors and statements all ask of it.
#include "modules/posix/path.h"
#include "modules/sqlite/sqlite.h"
#include "object/bytes.h"
#include "object/heap.h"

_Thread_local Thread *sqlite_unlocked_thread;

// Closing may write out a log.
static void database_destroy(Object *self) {
    Database *database = (Database *)self;
    database->is_shared = false;  // Its mutex goes with it, so the call must not hold that.
    SQL_CALL(current_thread, value_of(self), SLOW_CALL, libsqlite.sqlite3_close_v2(database->handle));
}

static TypeTable database_table = {.fields = FIELDS(Database, tracer, authorizer), .destroy = database_destroy};

STATIC_TYPE(sqlite_database_type, .name = "sqlite3.Database", .basic_size = sizeof(Database),
            .flags = TYPE_COLLECTED | TYPE_NOT_INSTANTIABLE, .table = &database_table);

static Verdict open_handle(sqlite3 **handle, const char *path, bool is_uri, double timeout) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | (is_uri ? SQLITE_OPEN_URI : 0);
    int code = libsqlite.sqlite3_open_v2(path, handle, flags, NULL);
    if (code == SQLITE_OK) libsqlite.sqlite3_busy_timeout(*handle, sqlite_milliseconds(timeout));
    return verdict_of(*handle, code);
}

Value database_open(Thread *t, Value name, bool is_uri, double timeout, bool is_shared) {
    OWNED Value path = TRY(path_encode(t, name));
    OWNED Value self = TRY(object_new(t, &sqlite_database_type, 0));
    sqlite3 **handle = &as_database(self)->handle;
    TRY(verdict_check(t, SQL_CALL(t, self, SLOW_CALL, open_handle(handle, bytes_data(path), is_uri, timeout))));
    as_database(self)->is_shared = is_shared;
    return take(&self);
}

Value database_run(Thread *t, Value database, const char *sql) {
    return SQL_CHECKED(t, database, SLOW_CALL, libsqlite.sqlite3_exec(handle_of(database), sql, NULL, NULL, NULL));
}

bool database_is_in_transaction(Thread *t, Value database) {
    return !SQL_CALL(t, database, QUICK_CALL, libsqlite.sqlite3_get_autocommit(handle_of(database)));
}

Value database_check_size(Thread *t, Value database, size_t size) {
    size_t limit =
        SQL_CALL(t, database, QUICK_CALL, libsqlite.sqlite3_limit(handle_of(database), SQLITE_LIMIT_SQL_LENGTH, -1));
    return size <= limit ? VALUE_NONE : raise_error(t, sqlite_errors[SQL_DATA_ERROR], "query string is too large");
}
