// SQLite's own handle, and the rule for calling it.
//
// Python code can close a connection at any moment, from a callback or from another thread. So the handle belongs to a
// Database object, which every statement and every call in progress holds, and which closes it last.
//
// A callback waits for the global lock while SQLite holds the handle's mutex, so no thread may wait for that mutex
// while it holds the global lock. Every function that takes the mutex is therefore called through SQL_CALL, which
// keeps the global lock only for a quick call when no other is under way.
#pragma once
#include "modules/sqlite/library.h"
#include "object/error.h"
#include "object/upcalls.h"

typedef struct {
    Object header;
    sqlite3 *handle;
    Value tracer, progress_handler, authorizer;  // Each is VALUE_EMPTY while unset.
    int call_count;                              // Of those under way, in any thread. A backup is one.
    bool is_shared;                              // Its connection lets any thread use it.
} Database;

static inline Database *as_database(Value v) { return AS(Database, v); }
static inline sqlite3 *handle_of(Value database) { return as_database(database)->handle; }

// Calls

// The thread, while it is inside SQLite without the global lock. That is how a callback knows to take the lock.
extern _Thread_local Thread *sqlite_unlocked_thread;

// A quick call neither waits for a file nor calls back.
typedef enum { QUICK_CALL, SLOW_CALL } Pace;

typedef struct {
    Database *database;
    bool is_unlocked;
    sqlite3_mutex *mutex;  // Held, unless it is NULL, so that no other thread's call comes before the result is read.
} SqlCall;

ALWAYS_INLINE SqlCall sql_call_begin(Thread *t, Database *database, Pace pace) {
    bool is_contended = database->call_count++ > 0;
    SqlCall call = {database, .is_unlocked = pace == SLOW_CALL || is_contended};
    if (!call.is_unlocked) return call;
    if (is_contended || database->is_shared) call.mutex = libsqlite.sqlite3_db_mutex(database->handle);
    global_lock_release(t);
    sqlite_unlocked_thread = t;
    if (call.mutex) libsqlite.sqlite3_mutex_enter(call.mutex);
    return call;
}

ALWAYS_INLINE void sql_call_end(const SqlCall *call) {
    if (call->is_unlocked) {
        if (call->mutex) libsqlite.sqlite3_mutex_leave(call->mutex);
        Thread *t = sqlite_unlocked_thread;
        sqlite_unlocked_thread = NULL;
        global_lock_acquire(t);
    }
    call->database->call_count--;
}

// The result of `call`, which must touch no object that another thread could change. The caller holds the Database.
#define SQL_CALL(t, database, pace, call)                                                                              \
    ({                                                                                                                 \
        __attribute__((cleanup(sql_call_end), unused)) SqlCall call_ = sql_call_begin(t, as_database(database), pace); \
        (call);                                                                                                        \
    })

// Results (errors.c)

// What became of a call. The handle keeps only the last call's message, so that is copied before the call ends.
typedef struct {
    int code;
    char *message;  // For a failure; from malloc, so it may be NULL.
} Verdict;

ALWAYS_INLINE bool is_success(int code) { return code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE; }
COLD Verdict verdict_of_failure(sqlite3 *handle, int code);
// Frees the message.
COLD Value raise_verdict(Thread *t, Verdict verdict);

// For use within SQL_CALL.
ALWAYS_INLINE Verdict verdict_of(sqlite3 *handle, int code) {
    return is_success(code) ? (Verdict){code} : verdict_of_failure(handle, code);
}

// None, or else the exception for a failure.
ALWAYS_INLINE Value verdict_check(Thread *t, Verdict verdict) {
    return is_success(verdict.code) ? VALUE_NONE : raise_verdict(t, verdict);
}

// Both steps, for a call that gives a result code.
#define SQL_CHECKED(t, database, pace, call) \
    verdict_check(t, SQL_CALL(t, database, pace, verdict_of(handle_of(database), call)))

// Databases (database.c)

// `timeout` is how long, in seconds, to wait for another connection's lock.
Value database_open(Thread *t, Value name, bool is_uri, double timeout, bool is_shared);
// Runs statements that have no parameters, and drops their rows.
Value database_run(Thread *t, Value database, const char *sql);
bool database_is_in_transaction(Thread *t, Value database);
// Raises if SQL of `size` bytes is more than the database takes.
Value database_check_size(Thread *t, Value database, size_t size);

// A length of time, as SQLite takes it.
static inline int sqlite_milliseconds(double seconds) {
    enum { MILLISECONDS_PER_SECOND = 1000 };
    return seconds > 0 ? (int)MIN(seconds * MILLISECONDS_PER_SECOND, INT32_MAX) : 0;
}
