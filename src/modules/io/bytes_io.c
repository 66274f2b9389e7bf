// BytesIO. Its contents live in a bytes object, so making one from bytes and getvalue() copy nothing: the object is
// shared until the next change. While a view from getbuffer() is out, the object is never shared and never moves.
#include <stdio.h>

#include "modules/io/stream.h"
#include "object/memoryview.h"

typedef struct {
    Stream stream;
    Value storage;  // Its first `length` bytes are the contents. VALUE_EMPTY once closed.
    size_t length;
    size_t position;  // May lie past the end.
    size_t exports;
} BytesStream;

// What the view from getbuffer() looks at.
typedef struct {
    Object header;
    Value source;
} Exporter;

static Value require_open(Thread *t, const BytesStream *self) {
    return is_empty(self->storage) ? raise_closed(t) : VALUE_NONE;
}

static Value require_no_exports(Thread *t, const BytesStream *self) {
    if (self->exports == 0) return VALUE_NONE;
    return raise_error(t, &buffer_error_type, "Existing exports of data: object cannot be re-sized");
}

static bool is_shared(const BytesStream *self) { return as_object(self->storage)->count > 1; }

// Makes the storage this stream's alone, and `capacity` bytes long.
static Value resize_storage(Thread *t, BytesStream *self, size_t capacity) {
    if (!is_shared(self)) return bytes_resize(t, &self->storage, capacity);
    Value storage = TRY(bytes_new(t, capacity));
    memcpy(bytes_data(storage), bytes_data(self->storage), self->length);
    replace(&self->storage, storage);
    return VALUE_NONE;
}

// Readies the storage for a change that ends at `end`.
static Value prepare_change(Thread *t, BytesStream *self, size_t end) {
    enum { LEAST_GROWTH = 64 };
    size_t capacity = bytes_length(self->storage);
    if (end > capacity) {
        TRY(resize_storage(t, self, MAX(end, capacity + capacity / 2 + LEAST_GROWTH)));
    } else if (is_shared(self)) {
        TRY(resize_storage(t, self, MAX(end, self->length)));
    }
    if (end > 0) as_bytes(self->storage)->hash = HASH_UNKNOWN;
    return VALUE_NONE;
}

static Value write_bytes(Thread *t, BytesStream *self, const void *data, size_t size) {
    TRY(require_open(t, self));
    TRY(require_no_exports(t, self));
    if (size == 0) return small_int(0);
    size_t end = self->position + size;
    if (end > INT64_MAX) return raise_error(t, &overflow_error_type, "new buffer size too large");
    TRY(prepare_change(t, self, end));
    char *contents = bytes_data(self->storage);
    if (self->position > self->length) memset(contents + self->length, 0, self->position - self->length);
    memcpy(contents + self->position, data, size);
    self->position = end;
    self->length = MAX(self->length, end);
    return small_int(size);
}

static Value write_object(Thread *t, BytesStream *self, Value data) {
    if (is_exact_bytes(data)) return write_bytes(t, self, bytes_data(data), bytes_length(data));
    TRY(require_open(t, self));
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, data, &view, BUFFER_SHAPE));
    return write_bytes(t, self, view.data, view.length);
}

static Value bytes_io_create(Thread *t, Value type, const Value *values, size_t count, Value names) {
    Value self = TRY(object_new(t, as_type(type), 0));
    AS(BytesStream, self)->storage = EMPTY_BYTES;
    return self;
}

static Value bytes_io_initialize(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    Value initial = args[0].value;
    TRY(require_no_exports(t, self));
    replace(&self->storage, is_exact_bytes(initial) ? retain(initial) : EMPTY_BYTES);
    self->length = bytes_length(self->storage);
    self->position = 0;
    if (!is_exact_bytes(initial) && !is_none(initial)) TRY(write_object(t, self, initial));
    self->position = 0;
    return VALUE_NONE;
}

static Value bytes_io_write(Thread *t, Value self, const Arg *args) {
    return write_object(t, AS(BytesStream, self), args[0].value);
}

static Value bytes_io_writelines(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(BytesStream, self)));
    OWNED Value iterator = TRY(iter_open(t, args[0].value));
    for (;;) {
        OWNED Value line = TRY(iter_next(t, iterator));
        if (is_exhausted(line)) return VALUE_NONE;
        TRY(write_object(t, AS(BytesStream, self), line));
    }
}

// Reading

// How many bytes follow the position, up to `limit` unless that is negative.
static size_t count_remaining(const BytesStream *self, ssize_t limit) {
    size_t remaining = self->position < self->length ? self->length - self->position : 0;
    return MIN(remaining, (size_t)limit);
}

static Value take_bytes(Thread *t, BytesStream *self, size_t count) {
    if (count == 0) return EMPTY_BYTES;
    bool is_whole = count == (size_t)bytes_length(self->storage) && self->exports == 0;
    Value bytes =
        is_whole ? retain(self->storage) : TRY(bytes_from(t, bytes_data(self->storage) + self->position, count));
    self->position += count;
    return bytes;
}

static Value read_line(Thread *t, BytesStream *self, ssize_t limit) {
    TRY(require_open(t, self));
    size_t count = count_remaining(self, limit);
    if (count == 0) return EMPTY_BYTES;
    const char *start = bytes_data(self->storage) + self->position;
    const char *ending = memchr(start, '\n', count);
    return take_bytes(t, self, ending ? (size_t)(ending + 1 - start) : count);
}

static Value bytes_io_read(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    TRY(require_open(t, self));
    return take_bytes(t, self, count_remaining(self, args[0].index));
}

static Value bytes_io_readinto(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    TRY(require_open(t, self));
    size_t count = count_remaining(self, args[0].buffer->length);
    if (count > 0) memmove(args[0].buffer->data, bytes_data(self->storage) + self->position, count);
    self->position += count;
    return small_int(count);
}

static Value bytes_io_readline(Thread *t, Value self, const Arg *args) {
    return read_line(t, AS(BytesStream, self), args[0].index);
}

static Value bytes_io_next(Thread *t, Value self) {
    Value line = TRY(read_line(t, AS(BytesStream, self), -1));
    return same(line, EMPTY_BYTES) ? VALUE_EXHAUSTED : line;
}

static Value bytes_io_readlines(Thread *t, Value self, const Arg *args) {
    Value hint = args[0].value;
    ssize_t limit = -1;
    if (!is_none(hint) && !is_int(hint)) {
        return raise_error(t, &type_error_type, "integer argument expected, got '%T'", hint);
    }
    if (!is_none(hint)) TRY(int_to_size(t, hint, &limit));
    OWNED Value lines = TRY(list_new(t));
    for (ssize_t total = 0; limit <= 0 || total < limit;) {
        Value line = TRY(bytes_io_next(t, self));
        if (is_exhausted(line)) break;
        total += bytes_length(line);
        TRY(list_append_owned(t, lines, line));
    }
    return take(&lines);
}

static Value bytes_io_getvalue(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    TRY(require_open(t, self));
    if (self->exports > 0 || self->length <= 1) return bytes_from(t, bytes_data(self->storage), self->length);
    if (self->length != (size_t)bytes_length(self->storage)) TRY(resize_storage(t, self, self->length));
    return retain(self->storage);
}

// Position and state

static Value bytes_io_tell(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(BytesStream, self)));
    return int_from_unsigned(t, AS(BytesStream, self)->position);
}

static Value bytes_io_seek(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    ssize_t position = args[0].index;
    int whence = args[1].integer;
    TRY(require_open(t, self));
    if (whence < SEEK_SET || whence > SEEK_END) {
        return raise_error(t, &value_error_type, "invalid whence (%i, should be 0, 1 or 2)", whence);
    }
    if (whence == SEEK_SET && position < 0) {
        return raise_error(t, &value_error_type, "negative seek value %zd", position);
    }
    if (whence != SEEK_SET &&
        __builtin_add_overflow(position, whence == SEEK_CUR ? self->position : self->length, &position)) {
        return raise_error(t, &overflow_error_type, "new position too large");
    }
    self->position = MAX(position, 0);
    return int_from_unsigned(t, self->position);
}

static Value bytes_io_truncate(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    ssize_t size;
    TRY(stream_truncation_size(t, args[0].value, self->position, &size));
    TRY(require_open(t, self));
    TRY(require_no_exports(t, self));
    if (size < 0) return raise_error(t, &value_error_type, "negative size value %zd", size);
    self->length = MIN(self->length, (size_t)size);
    if (self->length < (size_t)bytes_length(self->storage) / 2) TRY(resize_storage(t, self, self->length));
    return int_from(t, size);
}

static Value bytes_io_close(Thread *t, Value self, const Arg *args) {
    TRY(require_no_exports(t, AS(BytesStream, self)));
    clear(&AS(BytesStream, self)->storage);
    return VALUE_NONE;
}

// A plain one has nothing to flush, and its storage goes with it.
static void bytes_io_finalize(Thread *t, Value self) {
    if (!stream_is_plain(self, &bytes_io_type)) stream_finalize(t, self);
}

static Value bytes_io_flush(Thread *t, Value self, const Arg *args) { return require_open(t, AS(BytesStream, self)); }
static Value bytes_io_get_closed(Thread *t, Value self) { return bool_from(is_empty(AS(BytesStream, self)->storage)); }

static Value bytes_io_affirm(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(BytesStream, self)));
    return VALUE_TRUE;
}

static Value bytes_io_sizeof(Thread *t, Value stream, const Arg *args) {
    const BytesStream *self = AS(BytesStream, stream);
    bool owns_storage = !is_empty(self->storage) && !is_shared(self);
    return small_int(type_of(stream)->basic_size +
                     (owns_storage ? sizeof(Bytes) + bytes_length(self->storage) + 1 : 0));
}

static Value bytes_io_getstate(Thread *t, Value self, const Arg *args) {
    OWNED Value contents = TRY(bytes_io_getvalue(t, self, NULL));
    return TUPLE_OWNED(t, take(&contents), bytes_io_tell(t, self, NULL), stream_copy_attributes(t, self));
}

static Value bytes_io_setstate(Thread *t, Value stream, const Arg *args) {
    BytesStream *self = AS(BytesStream, stream);
    Value state = args[0].value;
    if (!is_tuple(state) || tuple_length(state) < 3) {
        return raise_error(t, &type_error_type, "%T.__setstate__ argument should be 3-tuple, got %T", stream, state);
    }
    Value contents = tuple_items(state)[0], position = tuple_items(state)[1], attributes = tuple_items(state)[2];
    TRY(require_no_exports(t, self));
    self->length = self->position = 0;
    TRY(write_object(t, self, contents));
    if (!is_int(position)) {
        return raise_error(t, &type_error_type, "second item of state must be an integer, not %T", position);
    }
    TRY(stream_restore_position(t, position, &self->position));
    return stream_restore_attributes(t, stream, attributes, "third");
}

// Views

static Value bytes_io_getbuffer(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(BytesStream, self)));
    OWNED Value exporter = TRY(object_new(t, &bytes_io_exporter_type, 0));
    AS(Exporter, exporter)->source = retain(self);
    return memoryview_from_object(t, exporter);
}

static Value exporter_get_buffer(Thread *t, Value exporter, BufferView *view, int flags) {
    BytesStream *source = AS(BytesStream, AS(Exporter, exporter)->source);
    TRY(require_open(t, source));
    if (source->exports == 0) TRY(prepare_change(t, source, source->length));
    TRY(buffer_view_fill(t, view, exporter, bytes_data(source->storage), source->length, false, flags));
    source->exports++;
    return VALUE_NONE;
}

static void exporter_release_buffer(Value exporter, BufferView *view) {
    AS(BytesStream, AS(Exporter, exporter)->source)->exports--;
}

// Neither the source nor its storage is among the `fields`, which the collector may clear while a view is still out.
static void exporter_traverse(Object *self, Visitor *visitor) { visit(visitor, ((Exporter *)self)->source); }
static void exporter_destroy(Object *self) { clear(&((Exporter *)self)->source); }
static void bytes_io_destroy(Object *self) { clear(&((BytesStream *)self)->storage); }

static TypeTable exporter_table = {
    .traverse = exporter_traverse,
    .destroy = exporter_destroy,
    .get_buffer = exporter_get_buffer,
    .release_buffer = exporter_release_buffer,
};

STATIC_TYPE(bytes_io_exporter_type, .name = "_io._BytesIOBuffer", .basic_size = sizeof(Exporter),
            .flags = TYPE_COLLECTED, .table = &exporter_table);

static const Method bytes_io_methods[] = {
    {"readable($self, /)", bytes_io_affirm, "Return True."},
    {"seekable($self, /)", bytes_io_affirm, "Return True."},
    {"writable($self, /)", bytes_io_affirm, "Return True."},
    {"close($self, /)", bytes_io_close, "Discard the contents and refuse any further use."},
    {"flush($self, /)", bytes_io_flush, "Do nothing, since nothing is held back."},
    {"tell($self, /)", bytes_io_tell, "Return the present position."},
    {"write($self, b, /)", bytes_io_write, "Write bytes and return how many there were."},
    {"writelines($self, lines, /)", bytes_io_writelines, "Write each item, adding no line endings."},
    {"read($self, size: index | None = -1, /)", bytes_io_read, "Read up to size bytes, by default all."},
    {"read1($self, size: index | None = -1, /)", bytes_io_read, "The same as read."},
    {"readinto($self, buffer: writable, /)", bytes_io_readinto, "Read into a buffer and return the count."},
    {"readline($self, size: index | None = -1, /)", bytes_io_readline, "Read one line, or at most size bytes of it."},
    {"readlines($self, size=None, /)", bytes_io_readlines, "Read lines into a list, until they total size bytes."},
    {"getbuffer($self, /)", bytes_io_getbuffer, "Return a writable view of the contents."},
    {"getvalue($self, /)", bytes_io_getvalue, "Return the whole contents."},
    {"seek($self, pos: index, whence: int = 0, /)", bytes_io_seek, "Move to a position and return it."},
    {"truncate($self, size=None, /)", bytes_io_truncate, "Cut the contents to a size, by default the position."},
    {"__getstate__($self, /)", bytes_io_getstate},
    {"__setstate__($self, state, /)", bytes_io_setstate},
    {"__sizeof__($self, /)", bytes_io_sizeof},
    {0},
};

static const Getter bytes_io_getters[] = {{"closed", bytes_io_get_closed, .doc = "Whether it is closed."}, {0}};

static TypeTable bytes_io_table = {
    .destroy = bytes_io_destroy,
    .finalize = bytes_io_finalize,
    .create = bytes_io_create,
    .initializer = {"BytesIO(initial_bytes=b'')", bytes_io_initialize},
    .methods = bytes_io_methods,
    .getters = bytes_io_getters,
    .iter = iter_self,
    .next = bytes_io_next,
};

STREAM_TYPE(bytes_io_type, BytesStream, .name = "_io.BytesIO", .base = &buffered_base_type, .table = &bytes_io_table,
            .doc = "A binary stream in memory.");
