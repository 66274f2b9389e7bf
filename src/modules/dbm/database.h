// Files of keys and values, on GNU dbm. `_gdbm` and `_dbm` open and close them differently and word their errors
// differently; in between, both work on the same kind of handle through the operations here.
#pragma once
#include <gdbm.h>

#include "modules/shared_library.h"
#include "object/type.h"
#include "runtime/lock.h"

// clang-format off
#define GDBM_SYMBOLS(X) \
    X(gdbm_open) X(gdbm_close) X(gdbm_fetch) X(gdbm_store) X(gdbm_delete) X(gdbm_exists) X(gdbm_firstkey) \
    X(gdbm_nextkey) X(gdbm_count) X(gdbm_reorganize) X(gdbm_sync) X(gdbm_errno_location) X(gdbm_strerror) \
    X(gdbm_check_syserr) X(gdbm_version_number)
// clang-format on

typedef struct {
    GDBM_SYMBOLS(SYMBOL_FIELD)
} GdbmLibrary;
extern GdbmLibrary gdbm;

Value database_library_load(Thread *t);

// What sets one module's databases apart.
typedef struct {
    Type *error;
    void (*close)(void *handle);
    const char *closed, *bad_key, *bad_value, *bad_member;  // Messages; the last is a format that takes the key.
    const char *cannot_store, *cannot_delete;               // NULL to give the library's own reason.
} Flavor;

typedef struct {
    Object header;
    const Flavor *flavor;
    void *handle;    // What `close` takes,
    GDBM_FILE file;  // and the file behind it, which is NULL once closed.
    ssize_t length;  // The number of keys, or UNCOUNTED.
    Lock lock;       // Held while a thread uses the file without the global lock.
} Database;
enum { UNCOUNTED = -1 };

// Takes over the handle, even if it fails.
Value database_new(Thread *t, Type *type, const Flavor *flavor, void *handle, GDBM_FILE file);
// Raises the reason for the library's last failure. `filename` may be VALUE_EMPTY.
COLD Value database_raise(Thread *t, const Flavor *flavor, Value filename);
// Makes a slow call on the file while other threads run.
Value database_run_slowly(Thread *t, Value self, int (*operation)(GDBM_FILE));
// The key that follows `key`, or the first if that is VALUE_EMPTY; None after the last.
Value database_next_key(Thread *t, Value self, Value key);

void database_destroy(Object *self);
Value database_length(Thread *t, Value self, ssize_t *result);
Value database_truth(Thread *t, Value self);
Value database_get_item(Thread *t, Value self, Value key);
Value database_set_item(Thread *t, Value self, Value key, Value value);
Value database_contains(Thread *t, Value self, Value key);
NativeFunction database_close, database_keys, database_get, database_setdefault, database_enter;

// The entries that both types' tables have,
#define DATABASE_OPERATIONS                                                                                         \
    .destroy = database_destroy, .length = database_length, .truth = database_truth, .get_item = database_get_item, \
    .set_item = database_set_item, .contains = database_contains, .is_only_mapping = true

// and the methods.
// clang-format off
#define DATABASE_METHODS \
    {"close($self, /)", database_close, "Write out all changes and close the file."}, \
    {"keys($self, /)", database_keys, "Return a list of the keys."}, \
    {"get($self, key, default=None, /)", database_get, "Return the key's value, or the default if it has none."}, \
    {"__enter__($self, /)", database_enter, "Return the database."}, \
    {"__exit__($self, /, *args)", database_close, "Close the database."}
// clang-format on
