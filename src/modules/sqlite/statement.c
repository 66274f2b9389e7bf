// Prepared statements: making them, keeping them for reuse, and binding their parameters.
#include <strings.h>

#include "modules/sqlite/sqlite.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/float.h"
#include "object/int.h"
#include "object/list.h"
#include "object/str.h"

static const char *skip_blanks_and_comments(const char *sql) {
    for (;;) {
        sql += strspn(sql, " \t\f\n\r");
        if (strncmp(sql, "--", 2) == 0) {
            sql = strchrnul(sql, '\n');
        } else if (strncmp(sql, "/*", 2) == 0) {
            const char *end = strstr(sql + 2, "*/");
            sql = end ? end + 2 : strchr(sql, '\0');
        } else {
            return sql;
        }
    }
}

static bool changes_rows(const char *sql) {
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};
    sql = skip_blanks_and_comments(sql);
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strncasecmp(sql, verbs[i], strlen(verbs[i])) == 0) return true;
    }
    return false;
}

Value statement_new(Thread *t, Value database, Value sql) {
    size_t size = 0;
    const char *text = str_utf8(t, sql, &size), *rest = NULL;
    if (!text) return VALUE_ERROR;
    TRY(database_check_size(t, database, size));
    if (strlen(text) != size) return raise_misuse(t, "the query contains a null character");

    OWNED Value self = TRY(object_new(t, &sqlite_statement_type, 0));
    Statement *statement = as_statement(self);
    statement->database = retain(database);
    statement->changes_rows = changes_rows(text);
    TRY(SQL_CHECKED(t, database, SLOW_CALL,
                    libsqlite.sqlite3_prepare_v2(handle_of(database), text, (int)size + 1, &statement->handle, &rest)));
    if (*skip_blanks_and_comments(rest)) return raise_misuse(t, "You can only execute one statement at a time.");
    return take(&self);
}

// The order of use starts to matter only once the cache is full.
static Value keep(Thread *t, Value cache, int limit, Value sql, Value statement) {
    TRY_DISCARD(dict_pop(t, cache, sql));
    TRY(dict_set(t, cache, sql, statement));
    size_t position = 0;
    Value oldest, unused;
    if (dict_length(cache) <= limit || !dict_next(cache, &position, &oldest, &unused)) return VALUE_NONE;
    OWNED Value held = retain(oldest);
    return dict_delete(t, cache, held);
}

Value statement_claim(Thread *t, Value connection, Value database, Value sql) {
    int limit = as_connection(connection)->statement_limit;
    OWNED Value cache = retain(as_connection(connection)->statements);
    OWNED Value text = TRY(str_exact(t, sql));
    Value known = is_empty(cache) ? VALUE_EMPTY : dict_find_name(cache, text);
    bool is_reused = !is_empty(known) && !as_statement(known)->is_in_use;
    bool must_keep = !is_empty(cache) && (is_empty(known) || (is_reused && dict_length(cache) >= limit));
    OWNED Value statement = is_reused ? retain(known) : TRY(statement_new(t, database, text));
    // First, since dropping the oldest statement may let other threads run.
    as_statement(statement)->is_in_use = true;
    if (must_keep && is_error(keep(t, cache, limit, text, statement))) {
        as_statement(statement)->is_in_use = false;
        return VALUE_ERROR;
    }
    return take(&statement);
}

// Stopping midway may finish aggregates, or commit.
void statement_reset(Thread *t, const Statement *statement) {
    Pace pace = libsqlite.sqlite3_stmt_busy(statement->handle) ? SLOW_CALL : QUICK_CALL;
    SQL_CALL(t, statement->database, pace, libsqlite.sqlite3_reset(statement->handle));
}

// Binding

static int bind_datum(sqlite3_stmt *handle, int position, Datum datum, bool lasts) {
    sqlite3_destructor_type keeping = lasts ? SQLITE_STATIC : SQLITE_TRANSIENT;
    switch (datum.type) {
        case SQLITE_INTEGER: return libsqlite.sqlite3_bind_int64(handle, position, datum.integer);
        case SQLITE_FLOAT: return libsqlite.sqlite3_bind_double(handle, position, datum.real);
        case SQLITE_TEXT:
            return libsqlite.sqlite3_bind_text64(handle, position, datum.data, datum.size, keeping, SQLITE_UTF8);
        case SQLITE_BLOB: return libsqlite.sqlite3_bind_blob64(handle, position, datum.data, datum.size, keeping);
        default: return libsqlite.sqlite3_bind_null(handle, position);
    }
}

static Value bind_one(Thread *t, const Statement *statement, int position, Value given, bool lasts) {
    bool is_basic =
        is_exact_int(given) || is_exact_str(given) || is_exact_float(given) || is_none(given) || is_exact_bytes(given);
    OWNED Value adapted = VALUE_EMPTY;
    if (!is_basic || sqlite_adapts_basic_types) {
        adapted = TRY(sqlite_adapt(t, given, value_of(&sqlite_prepare_protocol_type)));
    }
    Value value = is_empty(adapted) ? given : adapted;
    Datum datum = {0};
    OWNED Value holder = TRY(datum_from_object(t, value, &datum));
    if (is_empty(holder)) {
        return raise_misuse(t, "Error binding parameter %d: type '%T' is not supported", position, value);
    }
    bool is_lent = lasts && is_basic && is_empty(adapted);
    return SQL_CHECKED(t, statement->database, QUICK_CALL, bind_datum(statement->handle, position, datum, is_lent));
}

static Value bind_by_position(Thread *t, const Statement *statement, Value parameters, int count, bool are_held) {
    ssize_t supplied = 0;
    TRY(length_of(t, parameters, &supplied));
    if (supplied != count) {
        return raise_misuse(
            t, "Incorrect number of bindings supplied. The current statement uses %d, and there are %zd supplied.",
            count, supplied);
    }
    for (int i = 0; i < count; i++) {
        const char *name = libsqlite.sqlite3_bind_parameter_name(statement->handle, i + 1);
        if (name && *name != '?') {
            TRY(warn(
                t, &deprecation_warning_type, 1,
                "Binding %d ('%s') is a named parameter, but you supplied a sequence which requires nameless (qmark) "
                "placeholders. Starting with Python 3.14 an sqlite3.ProgrammingError will be raised.",
                i + 1, name));
        }
        OWNED Value value = is_exact_tuple(parameters) ? retain(tuple_items(parameters)[i])
                                                       : TRY(item_get(t, parameters, small_int(i)));
        TRY(bind_one(t, statement, i + 1, value, are_held && is_exact_tuple(parameters)));
    }
    return VALUE_NONE;
}

static Value bind_by_name(Thread *t, const Statement *statement, Value parameters, int count) {
    for (int position = 1; position <= count; position++) {
        const char *name = libsqlite.sqlite3_bind_parameter_name(statement->handle, position);
        if (!name) {
            return raise_misuse(t, "Binding %d has no name, but you supplied a dictionary (which has only names).",
                                position);
        }
        OWNED Value key = TRY(str_from_c(t, name + 1));
        OWNED Value value = item_get(t, parameters, key);
        if (error_catch(t, &lookup_error_type)) {
            return raise_misuse(t, "You did not supply a value for binding parameter :%U.", key);
        }
        TRY(bind_one(t, statement, position, TRY(value), false));
    }
    return VALUE_NONE;
}

Value statement_bind(Thread *t, const Statement *statement, Value parameters, bool are_held) {
    int count = libsqlite.sqlite3_bind_parameter_count(statement->handle);
    if (is_dict(parameters)) return bind_by_name(t, statement, parameters, count);
    if (is_sequence(parameters)) return bind_by_position(t, statement, parameters, count, are_held);
    return raise_misuse(t, "parameters are of unsupported type");
}

// The database must outlive the handle, so the collector is not allowed to take it away.
static void statement_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Statement *)self)->database); }

static void statement_destroy(Object *self) {
    Statement *statement = (Statement *)self;
    SQL_CALL(current_thread, statement->database, QUICK_CALL, libsqlite.sqlite3_finalize(statement->handle));
    clear(&statement->database);
}

static TypeTable statement_table = {.traverse = statement_traverse, .destroy = statement_destroy};

STATIC_TYPE(sqlite_statement_type, .name = "sqlite3.Statement", .basic_size = sizeof(Statement),
            .flags = TYPE_COLLECTED | TYPE_NOT_INSTANTIABLE, .table = &statement_table);
