// BufferedRWPair: a reader and a writer, over two raw streams, that act as one stream.
#include "modules/io/buffered.h"
#include "object/attribute.h"

typedef struct {
    Stream stream;
    Value reader, writer;  // VALUE_EMPTY before __init__.
} Pair;

static Value pair_initialize(Thread *t, Value self, const Arg *args) {
    TRY(stream_require_readable(t, args[0].value));
    TRY(stream_require_writable(t, args[1].value));
    OWNED Value reader = TRY(buffered_new(t, &buffered_reader_type, args[0].value, args[2].index));
    OWNED Value writer = TRY(buffered_new(t, &buffered_writer_type, args[1].value, args[2].index));
    replace(&AS(Pair, self)->reader, take(&reader));
    replace(&AS(Pair, self)->writer, take(&writer));
    return VALUE_NONE;
}

static Value forward(Thread *t, Value half, Value name, const Arg *args) {
    if (is_empty(half)) return raise_error(t, &value_error_type, "I/O operation on uninitialized object");
    OWNED Value method = TRY(attribute_get(t, half, name));
    return call_vector(t, method, args[0].rest->values, args[0].rest->count, VALUE_EMPTY);
}

#define FORWARDER(function, half, name)                             \
    static Value function(Thread *t, Value self, const Arg *args) { \
        return forward(t, AS(Pair, self)->half, name, args);        \
    }

FORWARDER(pair_read, reader, NAME(read))
FORWARDER(pair_read1, reader, NAME(read1))
FORWARDER(pair_peek, reader, NAME(peek))
FORWARDER(pair_readinto, reader, NAME(readinto))
FORWARDER(pair_readinto1, reader, NAME(readinto1))
FORWARDER(pair_readable, reader, NAME(readable))
FORWARDER(pair_write, writer, NAME(write))
FORWARDER(pair_flush, writer, NAME(flush))
FORWARDER(pair_writable, writer, NAME(writable))

static Value pair_close(Thread *t, Value self, const Arg *args) {
    release(forward(t, AS(Pair, self)->writer, NAME(close), args));
    if (is_empty(AS(Pair, self)->reader)) return VALUE_ERROR;
    return stream_close_after_flush(t, AS(Pair, self)->reader);
}

static Value pair_isatty(Thread *t, Value self, const Arg *args) {
    Value answer = forward(t, AS(Pair, self)->writer, NAME(isatty), args);
    return is_false(answer) ? forward(t, AS(Pair, self)->reader, NAME(isatty), args) : answer;
}

static Value pair_get_closed(Thread *t, Value self) {
    if (is_empty(AS(Pair, self)->writer)) {
        return raise_error(t, &runtime_error_type, "the BufferedRWPair object is being garbage-collected");
    }
    return stream_is_closed(t, AS(Pair, self)->writer);
}

static const Method pair_methods[] = {
    {"read($self, /, *args)", pair_read},           {"peek($self, /, *args)", pair_peek},
    {"read1($self, /, *args)", pair_read1},         {"readinto($self, /, *args)", pair_readinto},
    {"readinto1($self, /, *args)", pair_readinto1}, {"readable($self, /, *args)", pair_readable},
    {"write($self, /, *args)", pair_write},         {"flush($self, /, *args)", pair_flush},
    {"writable($self, /, *args)", pair_writable},   {"close($self, /, *args)", pair_close},
    {"isatty($self, /, *args)", pair_isatty},       {0},
};

static const Getter pair_getters[] = {{"closed", pair_get_closed}, {0}};

static TypeTable pair_table = {
    .fields = FIELDS(Pair, stream.dict, writer),
    .initializer = {"BufferedRWPair(reader, writer, buffer_size: index = 8192, /)", pair_initialize},
    .methods = pair_methods,
    .getters = pair_getters,
};

STREAM_TYPE(buffered_pair_type, Pair, .name = "_io.BufferedRWPair", .base = &buffered_base_type, .table = &pair_table,
            .doc = "A buffered stream that reads from one raw stream and writes to another.");
