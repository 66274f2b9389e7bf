// The methods of a connection that deal with the database as a whole: copies, limits, options and extensions.
#include "modules/posix/system_call.h"
#include "modules/sqlite/sqlite.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/str.h"

// Copies

// Its calls are made as the source's, since SQLite takes that one's mutex first.
typedef struct {
    Value source, destination;  // Databases.
    sqlite3_backup *handle;
    int page_count, pause;  // The pause is in milliseconds.
    Value progress;
} Backup;

static Value copy_pages(Thread *t, const Backup *backup) {
    for (;;) {
        int code =
            SQL_CALL(t, backup->source, SLOW_CALL, libsqlite.sqlite3_backup_step(backup->handle, backup->page_count));
        if (!is_none(backup->progress)) {
            TRY_DISCARD(CALL(t, backup->progress, small_int(code),
                             small_int(libsqlite.sqlite3_backup_remaining(backup->handle)),
                             small_int(libsqlite.sqlite3_backup_pagecount(backup->handle))));
        }
        bool must_wait = code == SQLITE_BUSY || code == SQLITE_LOCKED;
        if (code != SQLITE_OK && !must_wait) return VALUE_NONE;
        if (must_wait) WITHOUT_LOCK(t, libsqlite.sqlite3_sleep(backup->pause));
        TRY(signals_check(t));
    }
}

static Verdict start_backup(Backup *backup, const char *name) {
    sqlite3 *destination = handle_of(backup->destination);
    backup->handle = libsqlite.sqlite3_backup_init(destination, "main", handle_of(backup->source), name);
    if (backup->handle) return (Verdict){SQLITE_OK};
    int code = libsqlite.sqlite3_extended_errcode(destination);
    return verdict_of_failure(destination, is_success(code) ? SQLITE_ERROR : code);
}

static Value run_backup(Thread *t, Backup *backup, const char *name) {
    TRY(verdict_check(t, SQL_CALL(t, backup->source, SLOW_CALL, start_backup(backup, name))));
    if (is_error(copy_pages(t, backup))) {
        SQL_CALL(t, backup->source, SLOW_CALL, libsqlite.sqlite3_backup_finish(backup->handle));
        return VALUE_ERROR;
    }
    sqlite3 *destination = handle_of(backup->destination);
    return verdict_check(t, SQL_CALL(t, backup->source, SLOW_CALL,
                                     verdict_of(destination, libsqlite.sqlite3_backup_finish(backup->handle))));
}

static Value connection_backup(Thread *t, Value self, const Arg *args) {
    Value target = args[0].value;
    if (!is_instance_of(target, &sqlite_connection_type)) {
        return raise_error(t, &type_error_type, "backup() argument 'target' must be sqlite3.Connection, not %T",
                           target);
    }
    OWNED Value source = TRY(connection_enter(t, self));
    OWNED Value destination = TRY(connection_enter(t, target));
    if (same(target, self)) return raise_error(t, &value_error_type, "target cannot be the same connection instance");
    Backup backup = {
        .source = source,
        .destination = destination,
        .page_count = args[1].integer ? args[1].integer : -1,
        .pause = sqlite_milliseconds(args[4].real),
        .progress = args[2].value,
    };
    if (!is_none(backup.progress) && !is_callable(backup.progress)) {
        return raise_error(t, &type_error_type, "progress argument must be a callable");
    }
    as_database(source)->call_count++;
    as_database(destination)->call_count++;
    Value outcome = run_backup(t, &backup, args[3].text);
    as_database(source)->call_count--;
    as_database(destination)->call_count--;
    return outcome;
}

static Value connection_serialize(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    sqlite3_int64 size = -1;
    void *image =
        SQL_CALL(t, database, SLOW_CALL, libsqlite.sqlite3_serialize(handle_of(database), args[0].text, &size, 0));
    if (!image) return raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "unable to serialize '%s'", args[0].text);
    Value bytes = bytes_from(t, image, size);
    libsqlite.sqlite3_free(image);
    return bytes;
}

// Not every version of SQLite checks that the database is idle before it frees what a query or a blob is reading.
static int replace_with_image(sqlite3 *handle, const char *name, const BufferView *data, bool is_in_call) {
    if (is_in_call || libsqlite.sqlite3_txn_state(handle, name) > SQLITE_TXN_NONE) return SQLITE_BUSY;
    void *image = libsqlite.sqlite3_malloc64(data->length);
    if (!image) return SQLITE_NOMEM;
    memcpy(image, data->data, data->length);
    unsigned flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
    return libsqlite.sqlite3_deserialize(handle, name, image, data->length, data->length, flags);
}

static Value connection_deserialize(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    // A statement would take another schema with the same version number for its own.
    OWNED Value statements = retain(as_connection(self)->statements);
    if (!is_empty(statements)) TRY(dict_clear(t, statements));
    bool is_in_call = as_database(database)->call_count > 0;
    return SQL_CHECKED(t, database, SLOW_CALL,
                       replace_with_image(handle_of(database), args[1].text, args[0].buffer, is_in_call));
}

static Value connection_iterdump(Thread *t, Value self, const Arg *args) {
    TRY_DISCARD(connection_enter(t, self));
    OWNED Value dump = TRY(import_attribute(t, "sqlite3.dump", NAME(_iterdump)));
    return CALL(t, dump, self);
}

// Limits and options

// A negative limit changes nothing.
static Value exchange_limit(Thread *t, Value self, int category, int limit) {
    OWNED Value database = TRY(connection_enter(t, self));
    int former = SQL_CALL(t, database, QUICK_CALL, libsqlite.sqlite3_limit(handle_of(database), category, limit));
    return former < 0 ? raise_misuse(t, "'category' is out of bounds") : small_int(former);
}

static Value connection_getlimit(Thread *t, Value self, const Arg *args) {
    return exchange_limit(t, self, args[0].integer, -1);
}

static Value connection_setlimit(Thread *t, Value self, const Arg *args) {
    return exchange_limit(t, self, args[0].integer, args[1].integer);
}

// Gives the option's state. Only those in this range take a flag; the others would read the arguments as pointers.
static Value configure(Thread *t, Value self, int option, int setting) {
    OWNED Value database = TRY(connection_enter(t, self));
    if (option < SQLITE_DBCONFIG_ENABLE_FKEY || option > SQLITE_DBCONFIG_TRUSTED_SCHEMA) {
        return raise_error(t, &value_error_type, "unknown config 'op': %d", option);
    }
    int state = 0;
    TRY(SQL_CHECKED(t, database, QUICK_CALL,
                    libsqlite.sqlite3_db_config(handle_of(database), option, setting, &state)));
    return bool_from(state);
}

static Value connection_getconfig(Thread *t, Value self, const Arg *args) {
    return configure(t, self, args[0].integer, -1);
}

static Value connection_setconfig(Thread *t, Value self, const Arg *args) {
    if (TRY_TEST(configure(t, self, args[0].integer, args[1].flag)) == args[1].flag) return VALUE_NONE;
    return raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "Unable to set config");
}

// Extensions

static Value connection_enable_extensions(Thread *t, Value self, const Arg *args) {
    TRY(AUDIT(t, "sqlite3.enable_load_extension", self, bool_from(args[0].flag)));
    OWNED Value database = TRY(connection_enter(t, self));
    return SQL_CHECKED(t, database, QUICK_CALL,
                       libsqlite.sqlite3_enable_load_extension(handle_of(database), args[0].flag));
}

static Value connection_load_extension(Thread *t, Value self, const Arg *args) {
    const char *path = str_to_c(t, args[0].value);
    if (!path) return VALUE_ERROR;
    TRY(AUDIT(t, "sqlite3.load_extension", self, args[0].value));
    OWNED Value database = TRY(connection_enter(t, self));
    char *message = NULL;
    int code = SQL_CALL(t, database, SLOW_CALL,
                        libsqlite.sqlite3_load_extension(handle_of(database), path, args[1].text, &message));
    if (code == SQLITE_OK) return VALUE_NONE;
    raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "%s", message ? message : "cannot load the extension");
    libsqlite.sqlite3_free(message);
    return VALUE_ERROR;
}

const Method connection_storage_methods[] = {
    {"backup($self, /, target, *, pages: int = -1, progress=None, name: utf8 = 'main', sleep: float = 0.25)",
     connection_backup, "Copy the database into another connection, so many pages at a time."},
    {"serialize($self, /, *, name: utf8 = 'main')", connection_serialize,
     "The bytes that the database would have as a file."},
    {"deserialize($self, data: buffer, /, *, name: utf8 = 'main')", connection_deserialize,
     "Replace the database with one in memory that holds these bytes."},
    {"iterdump($self, /)", connection_iterdump, "An iterator of the SQL statements that would rebuild the database."},
    {"blobopen($self, table: utf8, column: utf8, row: integer, /, *, readonly: bool = False, name: utf8 = 'main')",
     blob_open, "Open a stored value as a Blob."},
    {"getlimit($self, category: int, /)", connection_getlimit, "One of SQLite's limits."},
    {"setlimit($self, category: int, limit: int, /)", connection_setlimit,
     "Set one of SQLite's limits, and return the former value."},
    {"getconfig($self, op: int, /)", connection_getconfig, "Whether one of SQLite's options is on."},
    {"setconfig($self, op: int, enable: bool = True, /)", connection_setconfig,
     "Turn one of SQLite's options on or off."},
    {"enable_load_extension($self, enable: bool, /)", connection_enable_extensions,
     "Allow or forbid loading SQLite's extensions."},
    {"load_extension($self, name: str, /, *, entrypoint: utf8 | None = None)", connection_load_extension,
     "Load an extension of SQLite's from a shared library."},
    {0},
};
