// The mapping that a dbm file is. Converting a key or value can run Python code, which can close the file, so each
// operation converts first and only then asks for the file.
#include "modules/dbm/database.h"

#include <limits.h>
#include <stdlib.h>

#include "modules/posix/system_call.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/exception.h"
#include "object/heap.h"
#include "object/list.h"
#include "object/operations.h"
#include "object/str.h"
#include "runtime/teardown.h"

GdbmLibrary gdbm;

Value database_library_load(Thread *t) {
    teardown_is_required = true;  // A database that is left open is written out when it is freed.
    return shared_library_load(t, "libgdbm.so.6", GDBM_SYMBOLS(SYMBOL_NAME), &gdbm);
}

static gdbm_error last_error(void) { return *gdbm.gdbm_errno_location(); }
static const Flavor *flavor_of(Value self) { return AS(Database, self)->flavor; }

Value database_raise(Thread *t, const Flavor *flavor, Value filename) {
    int number = errno;
    if (!gdbm.gdbm_check_syserr(last_error()) || number == 0) {
        return raise_error(t, flavor->error, "%s", gdbm.gdbm_strerror(last_error()));
    }
    OWNED Value reason = TRY(file_system_decode_c(t, strerror(number)));
    Value details[] = {small_int(number), reason, filename};
    OWNED Value error = TRY(exception_new(t, flavor->error, details, COUNT_OF(details) - is_empty(filename)));
    return raise_instance(t, error);
}

// Opening and closing

Value database_new(Thread *t, Type *type, const Flavor *flavor, void *handle, GDBM_FILE file) {
    Value self = object_new(t, type, 0);
    if (is_error(self)) {
        flavor->close(handle);
        return VALUE_ERROR;
    }
    Database *database = AS(Database, self);
    database->flavor = flavor;
    database->handle = handle;
    database->file = file;
    database->length = UNCOUNTED;
    return self;
}

void database_destroy(Object *self) {
    Database *database = (Database *)self;
    if (database->file) database->flavor->close(database->handle);
}

static void wait_until_idle(Thread *t, Database *database) {
    if (LIKELY(!database->lock.is_held)) return;
    lock_acquire_uninterrupted(t, &database->lock, LOCK_WAIT_FOREVER);
    lock_release(&database->lock);
}

// The open file, which is this thread's to use until it runs Python code.
#define TRY_FILE(t, self)                                                                                       \
    ({                                                                                                          \
        Database *database_ = AS(Database, self);                                                               \
        wait_until_idle(t, database_);                                                                          \
        if (!database_->file) return raise_error(t, database_->flavor->error, "%s", database_->flavor->closed); \
        database_->file;                                                                                        \
    })

Value database_close(Thread *t, Value self, const Arg *args) {
    Database *database = AS(Database, self);
    wait_until_idle(t, database);
    if (!database->file) return VALUE_NONE;
    database->file = NULL;
    global_lock_release(t);
    *gdbm.gdbm_errno_location() = GDBM_NO_ERROR;
    database->flavor->close(database->handle);
    global_lock_acquire(t);
    return last_error() == GDBM_NO_ERROR ? VALUE_NONE : database_raise(t, database->flavor, VALUE_EMPTY);
}

Value database_enter(Thread *t, Value self, const Arg *args) { return retain(self); }

Value database_run_slowly(Thread *t, Value self, int (*operation)(GDBM_FILE)) {
    GDBM_FILE file = TRY_FILE(t, self);
    Lock *lock = &AS(Database, self)->lock;
    lock_try_acquire(lock);
    int status = WITHOUT_LOCK(t, operation(file));
    Value result = status == 0 ? VALUE_NONE : database_raise(t, flavor_of(self), VALUE_EMPTY);
    lock_release(lock);
    return result;
}

// Keys and values

// Points `result` at the bytes of a str or of a read-only buffer, for as long as both the object and `view` are held.
static Value datum_from(Thread *t, Value object, BufferView *view, datum *result) {
    size_t size;
    if (is_str(object)) {
        result->dptr = (char *)str_utf8(t, object, &size);
        if (!result->dptr) return VALUE_ERROR;
    } else if (table_of(object)->release_buffer) {
        return raise_error(t, &type_error_type, "argument must be read-only bytes-like object, not %T", object);
    } else {
        TRY(buffer_view_acquire(t, object, view, BUFFER_SIMPLE));
        result->dptr = view->data;
        size = view->length;
    }
    if (size > INT_MAX) return raise_error(t, &overflow_error_type, "size does not fit in an int");
    result->dsize = (int)size;
    return VALUE_NONE;
}

// Consumes what the library gave. VALUE_EMPTY if it found nothing.
static Value datum_to_bytes(Thread *t, Value self, datum found) {
    if (found.dptr) {
        Value bytes = bytes_from(t, found.dptr, found.dsize);
        free(found.dptr);
        return bytes;
    }
    return last_error() == GDBM_ITEM_NOT_FOUND ? VALUE_EMPTY : database_raise(t, flavor_of(self), VALUE_EMPTY);
}

// Reading

static Value find(Thread *t, Value self, Value key) {
    SCOPED_VIEW BufferView view = {0};
    datum wanted;
    TRY(datum_from(t, key, &view, &wanted));
    return datum_to_bytes(t, self, gdbm.gdbm_fetch(TRY_FILE(t, self), wanted));
}

Value database_get_item(Thread *t, Value self, Value key) {
    Value value = find(t, self, key);
    return is_empty(value) ? raise_with(t, &key_error_type, key) : value;
}

Value database_get(Thread *t, Value self, const Arg *args) {
    Value value = find(t, self, args[0].value);
    return is_empty(value) ? retain(args[1].value) : value;
}

Value database_contains(Thread *t, Value self, Value key) {
    if (!is_str(key) && !is_bytes(key)) return raise_error(t, &type_error_type, flavor_of(self)->bad_member, key);
    SCOPED_VIEW BufferView view = {0};
    datum wanted;
    TRY(datum_from(t, key, &view, &wanted));
    return bool_from(gdbm.gdbm_exists(TRY_FILE(t, self), wanted));
}

Value database_next_key(Thread *t, Value self, Value key) {
    SCOPED_VIEW BufferView view = {0};
    datum previous = {0};
    if (!is_empty(key)) TRY(datum_from(t, key, &view, &previous));
    GDBM_FILE file = TRY_FILE(t, self);
    Value next = datum_to_bytes(t, self, is_empty(key) ? gdbm.gdbm_firstkey(file) : gdbm.gdbm_nextkey(file, previous));
    return is_empty(next) ? VALUE_NONE : next;
}

Value database_keys(Thread *t, Value self, const Arg *args) {
    OWNED Value keys = TRY(list_new(t));
    for (Value key = VALUE_EMPTY;;) {
        key = TRY(database_next_key(t, self, key));
        if (is_none(key)) return take(&keys);
        TRY(list_append_owned(t, keys, key));
    }
}

Value database_length(Thread *t, Value self, ssize_t *result) {
    GDBM_FILE file = TRY_FILE(t, self);
    Database *database = AS(Database, self);
    if (database->length == UNCOUNTED) {
        gdbm_count_t count;
        if (gdbm.gdbm_count(file, &count) != 0) return database_raise(t, database->flavor, VALUE_EMPTY);
        database->length = (ssize_t)count;
    }
    *result = database->length;
    return VALUE_NONE;
}

Value database_truth(Thread *t, Value self) {
    OWNED Value first = TRY(database_next_key(t, self, VALUE_EMPTY));
    return bool_from(!is_none(first));
}

// Writing

static Value raise_unwritten(Thread *t, const Flavor *flavor, const char *message) {
    return message ? raise_error(t, flavor->error, "%s", message) : database_raise(t, flavor, VALUE_EMPTY);
}

Value database_set_item(Thread *t, Value self, Value key, Value value) {
    const Flavor *flavor = flavor_of(self);
    SCOPED_VIEW BufferView key_view = {0};
    SCOPED_VIEW BufferView value_view = {0};
    datum name, content = {0};
    if (is_error(datum_from(t, key, &key_view, &name))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "%s", flavor->bad_key);
    }
    if (!is_empty(value) && is_error(datum_from(t, value, &value_view, &content))) {
        error_clear(t);
        return raise_error(t, &type_error_type, "%s", flavor->bad_value);
    }
    GDBM_FILE file = TRY_FILE(t, self);
    AS(Database, self)->length = UNCOUNTED;
    if (!is_empty(value)) {
        if (gdbm.gdbm_store(file, name, content, GDBM_REPLACE) == 0) return VALUE_NONE;
        return raise_unwritten(t, flavor, flavor->cannot_store);
    }
    if (gdbm.gdbm_delete(file, name) == 0) return VALUE_NONE;
    if (last_error() == GDBM_ITEM_NOT_FOUND) return raise_with(t, &key_error_type, key);
    return raise_unwritten(t, flavor, flavor->cannot_delete);
}

Value database_setdefault(Thread *t, Value self, const Arg *args) {
    Value value = find(t, self, args[0].value);
    if (!is_empty(value)) return value;
    TRY(database_set_item(t, self, args[0].value, args[1].value));
    return retain(args[1].value);
}
