// The abstract base of each layer. Each derives what methods it can from those that a subclass supplies.
#include "modules/io/stream.h"
#include "object/str_builder.h"

static Value refuse_detach(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "detach"); }
static Value refuse_read(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "read"); }
static Value refuse_read1(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "read1"); }
static Value refuse_readline(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "readline"); }
static Value refuse_write(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "write"); }

static Value require_bytes_read(Thread *t, Value data) {
    return is_bytes(data) ? VALUE_NONE : raise_error(t, &type_error_type, "read() should return bytes");
}

// Raw streams

static Value raw_read(Thread *t, Value self, const Arg *args) {
    if (args[0].index < 0) return CALL_METHOD(t, self, NAME(readall));
    OWNED Value space = TRY(bytearray_from(t, NULL, args[0].index));
    OWNED Value result = TRY(CALL_METHOD(t, self, NAME(readinto), space));
    if (is_none(result)) return VALUE_NONE;
    ssize_t count;
    TRY(index_to_size(t, result, &value_error_type, &count));
    if (count < 0 || count > bytearray_length(space)) {
        return raise_error(t, &value_error_type, "readinto returned %zd outside buffer size %zd", count, args[0].index);
    }
    return bytes_from(t, bytearray_data(space), count);
}

static Value raw_readall(Thread *t, Value self, const Arg *args) {
    BYTES_BUILDER(all);
    while (!all.failed) {
        OWNED Value piece = TRY(STREAM_CALL(t, self, NAME(read), small_int(DEFAULT_BUFFER_SIZE)));
        if (is_none(piece) && all.length == 0) return VALUE_NONE;
        if (is_none(piece)) break;
        TRY(require_bytes_read(t, piece));
        if (bytes_length(piece) == 0) break;
        str_builder_append_chars(&all, 1, bytes_data(piece), bytes_length(piece));
    }
    return str_builder_finish(t, &all);
}

static Value raw_not_implemented(Thread *t, Value self, const Arg *args) {
    return raise_with(t, &not_implemented_error_type, VALUE_EMPTY);
}

static const Method raw_methods[] = {
    {"read($self, size: index = -1, /)", raw_read, "Read up to size bytes with one call of readinto."},
    {"readall($self, /)", raw_readall, "Read to the end, with as many calls of read as it takes."},
    {"readinto($self, /, *args)", raw_not_implemented},
    {"write($self, /, *args)", raw_not_implemented},
    {0},
};

static TypeTable raw_table = {.methods = raw_methods};
STREAM_TYPE(raw_base_type, Stream, .name = "_io._RawIOBase", .base = &stream_base_type, .table = &raw_table,
            .doc = "_RawIOBase()\n--\n\nThe base of unbuffered binary streams.");

// Buffered streams

static Value read_into_by(Thread *t, Value self, Value method, const BufferView *space) {
    OWNED Value data = TRY(CALL_METHOD(t, self, method, small_int(space->length)));
    TRY(require_bytes_read(t, data));
    if (bytes_length(data) > space->length) {
        return raise_error(t, &value_error_type, "read() returned too much data: %zd bytes requested, %zd returned",
                           space->length, bytes_length(data));
    }
    if (bytes_length(data) > 0) memcpy(space->data, bytes_data(data), bytes_length(data));
    return small_int(bytes_length(data));
}

static Value buffered_readinto(Thread *t, Value self, const Arg *args) {
    return read_into_by(t, self, NAME(read), args[0].buffer);
}

static Value buffered_readinto1(Thread *t, Value self, const Arg *args) {
    return read_into_by(t, self, NAME(read1), args[0].buffer);
}

static const Method buffered_methods[] = {
    {"detach($self, /)", refuse_detach, "Give up the raw stream and return it. This one is then unusable."},
    {"read($self, size: int = -1, /)", refuse_read, "Read size bytes, fewer at the end, or all if it is negative."},
    {"read1($self, size: int = -1, /)", refuse_read1, "Read up to size bytes, asking the raw stream at most once."},
    {"readinto($self, buffer: writable, /)", buffered_readinto, "Like read, but into a buffer. Return the count."},
    {"readinto1($self, buffer: writable, /)", buffered_readinto1, "Like read1, but into a buffer. Return the count."},
    {"write($self, b: buffer, /)", refuse_write, "Write all the bytes and return how many there were."},
    {0},
};

static TypeTable buffered_table = {.methods = buffered_methods};
STREAM_TYPE(buffered_base_type, Stream, .name = "_io._BufferedIOBase", .base = &stream_base_type,
            .table = &buffered_table,
            .doc = "_BufferedIOBase()\n--\n\nThe base of binary streams that read and write as much as is asked.");

// Text streams

static Value get_none(Thread *t, Value self) { return VALUE_NONE; }

static const Method text_methods[] = {
    {"detach($self, /)", refuse_detach, "Give up the binary stream and return it. This one is then unusable."},
    {"read($self, size: int = -1, /)", refuse_read, "Read size characters, or all if it is negative."},
    {"readline($self, size: int = -1, /)", refuse_readline, "Read one line, or at most size characters of it."},
    {"write($self, s: str, /)", refuse_write, "Write a str and return its length."},
    {0},
};

static const Getter text_getters[] = {
    {"encoding", get_none, .doc = "The name of the encoding."},
    {"newlines", get_none, .doc = "The kinds of line ending that have been read so far."},
    {"errors", get_none, .doc = "The name of the handler of encoding errors."},
    {0},
};

static TypeTable text_table = {.methods = text_methods, .getters = text_getters};
STREAM_TYPE(text_base_type, Stream, .name = "_io._TextIOBase", .base = &stream_base_type, .table = &text_table,
            .doc = "_TextIOBase()\n--\n\nThe base of streams of text.");
