// Python functions that SQLite calls: functions, aggregates, collations and hooks. SQLite cannot pass an exception on,
// so one that is raised here fails the statement, and is shown only if enable_callback_tracebacks asked for that.
#include <stdio.h>

#include "modules/sqlite/sqlite.h"
#include "object/attribute.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"
#include "object/tuple.h"

bool sqlite_shows_callback_errors;

// A callback's stay in Python. It may come while the lock is held, and while an exception is on its way.
typedef struct {
    bool took_lock;
    Value pending;
} Visit;

static Visit visit_begin(void) {
    Thread *unlocked = sqlite_unlocked_thread;
    sqlite_unlocked_thread = NULL;
    if (unlocked) global_lock_acquire(unlocked);
    return (Visit){unlocked != NULL, error_take(current_thread)};
}

static void visit_end(const Visit *visit) {
    Thread *t = current_thread;
    error_restore(t, visit->pending);
    if (!visit->took_lock) return;
    global_lock_release(t);
    sqlite_unlocked_thread = t;
}

// Opens a callback, and declares `t`.
#define ENTER_PYTHON()                                                        \
    __attribute__((cleanup(visit_end), unused)) Visit visit_ = visit_begin(); \
    Thread *t UNUSED = current_thread

static void dispose_of_error(Thread *t, Value callable) {
    if (sqlite_shows_callback_errors) report_unraisable(t, NULL, callable);
    error_clear(t);
}

// SQLite owns a reference to each callable that it is given, and calls this when it has no more use for it.
static void release_callable(void *callable) {
    ENTER_PYTHON();
    release(value_of(callable));
}

static Value callable_of(sqlite3_context *context) { return value_of(libsqlite.sqlite3_user_data(context)); }

// Functions

static void fail(Thread *t, sqlite3_context *context, const char *message) {
    if (error_matches(t, &memory_error_type)) {
        libsqlite.sqlite3_result_error_nomem(context);
    } else if (error_matches(t, &overflow_error_type)) {
        libsqlite.sqlite3_result_error_toobig(context);
    } else {
        libsqlite.sqlite3_result_error(context, message, -1);
    }
    dispose_of_error(t, callable_of(context));
}

// Consumes `result`.
static Value give_result(Thread *t, sqlite3_context *context, Value result) {
    OWNED Value value = TRY(result);
    Datum datum = {0};
    OWNED Value holder = TRY(datum_from_object(t, value, &datum));
    if (is_empty(holder)) return raise_misuse(t, "User-defined functions cannot return '%T' values to SQLite", value);
    switch (datum.type) {
        case SQLITE_INTEGER: libsqlite.sqlite3_result_int64(context, datum.integer); break;
        case SQLITE_FLOAT: libsqlite.sqlite3_result_double(context, datum.real); break;
        case SQLITE_TEXT:
            libsqlite.sqlite3_result_text64(context, datum.data, datum.size, SQLITE_TRANSIENT, SQLITE_UTF8);
            break;
        case SQLITE_BLOB: libsqlite.sqlite3_result_blob64(context, datum.data, datum.size, SQLITE_TRANSIENT); break;
        default: libsqlite.sqlite3_result_null(context); break;
    }
    return VALUE_NONE;
}

static Value call_with_values(Thread *t, Value callable, int count, sqlite3_value **values) {
    OWNED Value arguments = TRY(tuple_new(t, count));
    for (int i = 0; i < count; i++) tuple_items(arguments)[i] = TRY(datum_to_object(t, datum_from_sqlite(values[i])));
    return call_vector(t, callable, tuple_items(arguments), count, VALUE_EMPTY);
}

static void on_function(sqlite3_context *context, int count, sqlite3_value **values) {
    ENTER_PYTHON();
    Value outcome = give_result(t, context, call_with_values(t, callable_of(context), count, values));
    if (is_error(outcome)) fail(t, context, "user-defined function raised exception");
}

// Aggregates. SQLite keeps the instance for each group in memory that starts out zeroed, which is VALUE_EMPTY.

static void fail_in_method(Thread *t, sqlite3_context *context, Value name, const char *complaint) {
    enum { MESSAGE_SIZE = 80 };
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message, "user-defined aggregate's '%s' method %s", (const char *)str_data(name),
             complaint);
    fail(t, context, message);
}

static void call_aggregate(Thread *t, sqlite3_context *context, Value instance, Value name, int count,
                           sqlite3_value **values) {
    OWNED Value method = attribute_get(t, instance, name);
    if (is_error(method)) {
        fail_in_method(t, context, name, "not defined");
        return;
    }
    OWNED Value result = call_with_values(t, method, count, values);
    bool gives_result = same(name, NAME(value)) || same(name, NAME(finalize));
    if (is_error(gives_result ? give_result(t, context, take(&result)) : result)) {
        fail_in_method(t, context, name, "raised error");
    }
}

static void use_aggregate(sqlite3_context *context, Value name, int count, sqlite3_value **values) {
    ENTER_PYTHON();
    Value *instance = libsqlite.sqlite3_aggregate_context(context, sizeof(Value));
    if (!instance) {
        libsqlite.sqlite3_result_error_nomem(context);
        return;
    }
    if (is_empty(*instance)) *instance = call_vector(t, callable_of(context), NULL, 0, VALUE_EMPTY);
    if (is_error(*instance)) {
        *instance = VALUE_EMPTY;
        fail_in_method(t, context, NAME(__init__), "raised error");
        return;
    }
    call_aggregate(t, context, *instance, name, count, values);
}

static void on_step(sqlite3_context *context, int count, sqlite3_value **values) {
    use_aggregate(context, NAME(step), count, values);
}
static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values) {
    use_aggregate(context, NAME(inverse), count, values);
}
static void on_value(sqlite3_context *context) { use_aggregate(context, NAME(value), 0, NULL); }

static void on_final(sqlite3_context *context) {
    ENTER_PYTHON();
    Value *slot = libsqlite.sqlite3_aggregate_context(context, 0);
    OWNED Value instance = slot ? take(slot) : VALUE_EMPTY;
    if (!is_empty(instance)) call_aggregate(t, context, instance, NAME(finalize), 0, NULL);
}

// For SQLite to own.
static void *hand_over(Value callable) { return as_object(retain(callable)); }

static Value create_function(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    int flags = SQLITE_UTF8 | (args[3].flag ? SQLITE_DETERMINISTIC : 0);
    void *function = hand_over(args[2].value);
    int code = SQL_CALL(t, database, SLOW_CALL,
                        libsqlite.sqlite3_create_function_v2(handle_of(database), args[0].text, args[1].integer, flags,
                                                             function, on_function, NULL, NULL, release_callable));
    return code == SQLITE_OK ? VALUE_NONE
                             : raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "Error creating function");
}

static Value create_aggregate(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    void *class = hand_over(args[2].value);
    int code =
        SQL_CALL(t, database, SLOW_CALL,
                 libsqlite.sqlite3_create_function_v2(handle_of(database), args[0].text, args[1].integer, SQLITE_UTF8,
                                                      class, NULL, on_step, on_final, release_callable));
    return code == SQLITE_OK ? VALUE_NONE
                             : raise_error(t, sqlite_errors[SQL_OPERATIONAL_ERROR], "Error creating aggregate");
}

// Removes the function if `class` is NULL.
static int define_window(sqlite3 *handle, const char *name, int argument_count, void *class) {
    if (!class) {
        return libsqlite.sqlite3_create_window_function(handle, name, argument_count, SQLITE_UTF8, NULL, NULL, NULL,
                                                        NULL, NULL, NULL);
    }
    return libsqlite.sqlite3_create_window_function(handle, name, argument_count, SQLITE_UTF8, class, on_step, on_final,
                                                    on_value, on_inverse, release_callable);
}

static Value create_window_function(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    void *class = is_none(args[2].value) ? NULL : hand_over(args[2].value);
    int code =
        SQL_CALL(t, database, SLOW_CALL, define_window(handle_of(database), args[0].text, args[1].integer, class));
    return code == SQLITE_OK ? VALUE_NONE : raise_misuse(t, "%s", libsqlite.sqlite3_errstr(code));
}

// Collations

static Value compare_texts(Thread *t, Value collation, const char *left, int left_size, const char *right,
                           int right_size) {
    OWNED Value first = TRY(str_from_utf8(t, left, left_size));
    OWNED Value second = TRY(str_from_utf8(t, right, right_size));
    OWNED Value order = TRY(CALL(t, collation, first, second));
    return index_of(t, order);
}

static int on_collation(void *collation, int left_size, const void *left, int right_size, const void *right) {
    ENTER_PYTHON();
    OWNED Value order = compare_texts(t, value_of(collation), left, left_size, right, right_size);
    if (!is_error(order)) return int_sign(order);
    dispose_of_error(t, value_of(collation));
    return 0;
}

static Value create_collation(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    Value collation = args[1].value;
    if (!is_none(collation) && !is_callable(collation)) {
        return raise_error(t, &type_error_type, "parameter must be callable");
    }
    void *function = hand_over(collation);
    Value outcome =
        SQL_CHECKED(t, database, SLOW_CALL,
                    libsqlite.sqlite3_create_collation_v2(handle_of(database), args[0].text, SQLITE_UTF8, function,
                                                          is_none(collation) ? NULL : on_collation, release_callable));
    // Unlike the others, this function keeps nothing when it fails.
    if (is_error(outcome)) release(collation);
    return outcome;
}

// Hooks. They are fields of the Database, where the collector can see them.

// A hook that the collector has taken away does nothing.
static Value call_hook(Thread *t, Value hook, const Value *values, size_t count) {
    OWNED Value held = retain(hook);
    Value result = is_empty(held) ? VALUE_NONE : call_vector(t, held, values, count, VALUE_EMPTY);
    if (is_error(result)) dispose_of_error(t, held);
    return result;
}

static int on_authorization(void *database, int action, const char *first, const char *second, const char *name,
                            const char *trigger) {
    ENTER_PYTHON();
    OWNED Value arguments =
        TUPLE_OWNED(t, small_int(action), str_from_c_or_none(t, first), str_from_c_or_none(t, second),
                    str_from_c_or_none(t, name), str_from_c_or_none(t, trigger));
    if (is_error(arguments)) return SQLITE_DENY;
    OWNED Value verdict =
        call_hook(t, ((Database *)database)->authorizer, tuple_items(arguments), tuple_length(arguments));
    int code = SQLITE_DENY;
    return !is_error(verdict) && is_int(verdict) && !is_error(int_to_int(t, verdict, &code)) ? code : SQLITE_DENY;
}

// A true answer, or an error, stops the statement.
static int on_progress(void *database) {
    ENTER_PYTHON();
    OWNED Value hook = retain(((Database *)database)->progress_handler);
    OWNED Value answer = call_hook(t, hook, NULL, 0);
    bool goes_on = !is_error(answer) && is_false(truth_of(t, answer));
    dispose_of_error(t, hook);
    return !goes_on;
}

static int on_trace(unsigned event, void *context, void *statement, void *unexpanded) {
    ENTER_PYTHON();
    const Database *database = context;
    char *expanded = libsqlite.sqlite3_expanded_sql(statement);
    if (!expanded) {
        raise_error(t, sqlite_errors[SQL_DATA_ERROR], "Expanded SQL string exceeds the maximum string length");
        dispose_of_error(t, database->tracer);
    }
    OWNED Value sql = str_from_c(t, expanded ? expanded : unexpanded);
    libsqlite.sqlite3_free(expanded);
    if (!is_error(sql)) release(call_hook(t, database->tracer, &sql, 1));
    return 0;
}

static Value set_authorizer(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    Value hook = args[0].value;
    SQL_CALL(t, database, QUICK_CALL,
             libsqlite.sqlite3_set_authorizer(handle_of(database), is_none(hook) ? NULL : on_authorization,
                                              as_database(database)));
    replace(&as_database(database)->authorizer, retain(hook));
    return VALUE_NONE;
}

static Value set_progress_handler(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    Value hook = args[0].value;
    SQL_CALL(t, database, QUICK_CALL,
             libsqlite.sqlite3_progress_handler(handle_of(database), args[1].integer,
                                                is_none(hook) ? NULL : on_progress, as_database(database)));
    replace(&as_database(database)->progress_handler, retain(hook));
    return VALUE_NONE;
}

static Value set_trace_callback(Thread *t, Value self, const Arg *args) {
    OWNED Value database = TRY(connection_enter(t, self));
    Value hook = args[0].value;
    SQL_CALL(t, database, QUICK_CALL,
             libsqlite.sqlite3_trace_v2(handle_of(database), SQLITE_TRACE_STMT, is_none(hook) ? NULL : on_trace,
                                        as_database(database)));
    replace(&as_database(database)->tracer, retain(hook));
    return VALUE_NONE;
}

const Method connection_callback_methods[] = {
    {"create_function($self, /, name: utf8, narg: int, func, *, deterministic: bool = False)", create_function,
     "Let SQL call a Python function."},
    {"create_aggregate($self, /, name: utf8, n_arg: int, aggregate_class)", create_aggregate,
     "Let SQL use a class with step and finalize methods as an aggregate."},
    {"create_window_function($self, name: utf8, num_params: int, aggregate_class, /)", create_window_function,
     "The same for a class that also has inverse and value methods; None removes it."},
    {"create_collation($self, name: utf8, callback, /)", create_collation,
     "Let SQL order text by a Python function; None removes it."},
    {"set_authorizer($self, /, authorizer_callback)", set_authorizer,
     "Have a function allow or deny each access that a statement would make."},
    {"set_progress_handler($self, /, progress_handler, n: int)", set_progress_handler,
     "Have a function called every n steps of SQLite's machine. A true answer stops the statement."},
    {"set_trace_callback($self, /, trace_callback)", set_trace_callback,
     "Have a function told of each statement as it starts."},
    {0},
};
