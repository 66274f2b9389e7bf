// sqlite3.Blob: one stored value, read and written in place like a file or a bytearray of fixed size.
#include <stdio.h>

#include "modules/sqlite/sqlite.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/list.h"
#include "object/slice.h"
#include "object/weakref.h"

typedef struct {
    Object header;
    Value connection;
    Value database;        // VALUE_EMPTY once closed.
    sqlite3_blob *handle;  // NULL once closed, which SQLite refuses if a call that was waiting comes to it.
    int length, position;
} Blob;

static Blob *as_blob(Value v) { return AS(Blob, v); }

static Value remember(Thread *t, Connection *connection, Value blob) {
    OWNED Value open = TRY(list_new(t));
    for (ssize_t i = 0; is_given(connection->blobs) && i < list_length(connection->blobs); i++) {
        Value reference = list_items(connection->blobs)[i];
        if (!is_none(weakref_referent(reference))) TRY(list_append(t, open, reference));
    }
    TRY(list_append_owned(t, open, TRY(weakref_new(t, blob, VALUE_EMPTY))));
    replace(&connection->blobs, take(&open));
    return VALUE_NONE;
}

Value blob_open(Thread *t, Value connection, const Arg *args) {
    int64_t row = 0;
    TRY(int_to_int64(t, args[2].value, &row));
    OWNED Value self = TRY(object_new(t, &sqlite_blob_type, 0));
    Blob *blob = as_blob(self);
    blob->connection = retain(connection);
    Value database = blob->database = TRY(connection_enter(t, connection));
    TRY(SQL_CHECKED(t, database, SLOW_CALL,
                    libsqlite.sqlite3_blob_open(handle_of(database), args[4].text, args[0].text, args[1].text, row,
                                                !args[3].flag, &blob->handle)));
    blob->length = libsqlite.sqlite3_blob_bytes(blob->handle);
    TRY(remember(t, as_connection(connection), self));
    return take(&self);
}

// It may commit.
void blob_close(Thread *t, Value self) {
    OWNED Value database = take(&as_blob(self)->database);
    sqlite3_blob *handle = as_blob(self)->handle;
    as_blob(self)->handle = NULL;
    if (handle) SQL_CALL(t, database, SLOW_CALL, libsqlite.sqlite3_blob_close(handle));
}

// To be repeated after anything that could have run Python code.
static Value check_open(Thread *t, const Blob *blob) {
    TRY_DISCARD(connection_enter(t, blob->connection));
    return is_empty(blob->database) ? raise_misuse(t, "Cannot operate on a closed blob.") : VALUE_NONE;
}

static Value read_at(Thread *t, const Blob *blob, int offset, int count) {
    TRY(check_open(t, blob));
    OWNED Value bytes = TRY(bytes_new(t, count));
    OWNED Value database = retain(blob->database);
    TRY(SQL_CHECKED(t, database, SLOW_CALL,
                    libsqlite.sqlite3_blob_read(blob->handle, bytes_data(bytes), count, offset)));
    return take(&bytes);
}

static Value write_at(Thread *t, const Blob *blob, int offset, const void *data, ssize_t count) {
    TRY(check_open(t, blob));
    if (count > blob->length - offset) return raise_error(t, &value_error_type, "data longer than blob length");
    OWNED Value database = retain(blob->database);
    return SQL_CHECKED(t, database, SLOW_CALL, libsqlite.sqlite3_blob_write(blob->handle, data, (int)count, offset));
}

// As a file

static Value blob_read(Thread *t, Value self, const Arg *args) {
    Blob *blob = as_blob(self);
    int start = blob->position, remaining = blob->length - start;
    int count = args[0].integer < 0 ? remaining : MIN(args[0].integer, remaining);
    Value bytes = TRY(read_at(t, blob, start, count));
    blob->position = start + count;
    return bytes;
}

static Value blob_write(Thread *t, Value self, const Arg *args) {
    Blob *blob = as_blob(self);
    int start = blob->position;
    TRY(write_at(t, blob, start, args[0].buffer->data, args[0].buffer->length));
    blob->position = start + (int)args[0].buffer->length;
    return VALUE_NONE;
}

static Value blob_seek(Thread *t, Value self, const Arg *args) {
    Blob *blob = as_blob(self);
    TRY(check_open(t, blob));
    const int origins[] = {[SEEK_SET] = 0, [SEEK_CUR] = blob->position, [SEEK_END] = blob->length};
    if ((size_t)args[1].integer >= COUNT_OF(origins)) {
        return raise_error(t, &value_error_type, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END");
    }
    int position = 0;
    if (__builtin_add_overflow(origins[args[1].integer], args[0].integer, &position)) {
        return raise_error(t, &overflow_error_type, "seek offset results in overflow");
    }
    if (position < 0 || position > blob->length) return raise_error(t, &value_error_type, "offset out of blob range");
    blob->position = position;
    return VALUE_NONE;
}

static Value blob_tell(Thread *t, Value self, const Arg *args) {
    TRY(check_open(t, as_blob(self)));
    return small_int(as_blob(self)->position);
}

static Value blob_close_method(Thread *t, Value self, const Arg *args) {
    TRY_DISCARD(connection_enter(t, as_blob(self)->connection));
    blob_close(t, self);
    return VALUE_NONE;
}

static Value blob_enter(Thread *t, Value self, const Arg *args) {
    TRY(check_open(t, as_blob(self)));
    return retain(self);
}

static Value blob_exit(Thread *t, Value self, const Arg *args) {
    TRY(check_open(t, as_blob(self)));
    blob_close(t, self);
    return VALUE_FALSE;
}

// As a bytearray

static Value blob_length(Thread *t, Value self, ssize_t *result) {
    *result = as_blob(self)->length;
    return check_open(t, as_blob(self));
}

static Value select_bytes(Thread *t, const Blob *blob, Value key, SliceRange *range) {
    TRY(check_open(t, blob));
    if (is_slice(key)) return slice_resolve(t, key, blob->length, range);
    if (!has_index(key)) return raise_error(t, &type_error_type, "Blob indices must be integers");
    *range = (SliceRange){.step = 1, .count = 1};
    TRY(index_to_size(t, key, &index_error_type, &range->start));
    return index_normalize(&range->start, blob->length) ? VALUE_NONE
                                                        : raise_error(t, &index_error_type, "Blob index out of range");
}

// The first of the bytes that a range, which is not empty, picks; and how many lie from there to its last.
static int lowest_of(SliceRange range) {
    return (int)(range.step > 0 ? range.start : range.start + (range.count - 1) * range.step);
}
static int extent_of(SliceRange range) {
    return (int)((range.count - 1) * (range.step > 0 ? range.step : -range.step) + 1);
}

static Value blob_get_item(Thread *t, Value self, Value key) {
    SliceRange range = {0};
    TRY(select_bytes(t, as_blob(self), key, &range));
    if (range.count == 0) return retain(EMPTY_BYTES);
    OWNED Value stretch = TRY(read_at(t, as_blob(self), lowest_of(range), extent_of(range)));
    if (!is_slice(key)) return small_int((uint8_t)bytes_data(stretch)[0]);
    if (range.step == 1) return take(&stretch);
    Value bytes = TRY(bytes_new(t, range.count));
    const char *first = bytes_data(stretch) + range.start - lowest_of(range);
    for (ssize_t i = 0; i < range.count; i++) bytes_data(bytes)[i] = first[i * range.step];
    return bytes;
}

static Value set_byte(Thread *t, const Blob *blob, int offset, Value value) {
    if (!is_int(value)) {
        return raise_error(t, &type_error_type, "'%T' object cannot be interpreted as an integer", value);
    }
    uint64_t byte = 0;
    if (!int_fits_uint64(value, &byte) || byte > UINT8_MAX) {
        return raise_error(t, &value_error_type, "byte must be in range(0, 256)");
    }
    return write_at(t, blob, offset, &(uint8_t){byte}, 1);
}

static Value blob_set_item(Thread *t, Value self, Value key, Value value) {
    const Blob *blob = as_blob(self);
    SliceRange range = {0};
    TRY(select_bytes(t, blob, key, &range));
    if (is_empty(value)) {
        return raise_error(t, &type_error_type, "Blob doesn't support %s deletion", is_slice(key) ? "slice" : "item");
    }
    if (!is_slice(key)) return set_byte(t, blob, (int)range.start, value);
    if (range.count == 0) return VALUE_NONE;
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, value, &view, BUFFER_SIMPLE));
    if (view.length != range.count) return raise_error(t, &index_error_type, "Blob slice assignment is wrong size");
    if (range.step == 1) return write_at(t, blob, (int)range.start, view.data, view.length);
    OWNED Value stretch = TRY(read_at(t, blob, lowest_of(range), extent_of(range)));
    char *first = bytes_data(stretch) + range.start - lowest_of(range);
    for (ssize_t i = 0; i < range.count; i++) first[i * range.step] = ((const char *)view.data)[i];
    return write_at(t, blob, lowest_of(range), bytes_data(stretch), bytes_length(stretch));
}

static void blob_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Blob *)self)->database); }
static void blob_destroy(Object *self) { blob_close(current_thread, value_of(self)); }

static const Method blob_methods[] = {
    {"read($self, length: int = -1, /)", blob_read, "Read up to length bytes; by default, all that remain."},
    {"write($self, data: buffer, /)", blob_write, "Write over what is there. A blob cannot grow."},
    {"seek($self, offset: int, origin: int = 0, /)", blob_seek, "Move the position, as in a file."},
    {"tell($self, /)", blob_tell, "The position."},
    {"close($self, /)", blob_close_method, "Refuse further use."},
    {"__enter__($self, /)", blob_enter, "The blob itself."},
    {"__exit__($self, type, val, tb, /)", blob_exit, "Close the blob."},
    {0},
};

static TypeTable blob_table = {
    .fields = FIELDS(Blob, connection, connection),
    .traverse = blob_traverse,
    .destroy = blob_destroy,
    .methods = blob_methods,
    .length = blob_length,
    .get_item = blob_get_item,
    .set_item = blob_set_item,
    .is_only_mapping = true,
};

STATIC_TYPE(sqlite_blob_type, .name = "sqlite3.Blob", .basic_size = sizeof(Blob),
            .flags = TYPE_COLLECTED | TYPE_WEAKLY_REFERABLE | TYPE_NOT_INSTANTIABLE, .table = &blob_table,
            .doc = "A stored value that is read and written in place.");
