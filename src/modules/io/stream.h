// What the stream types share. They stack in three layers: a raw file, a buffer over it, and text over that. A layer
// reaches the one below through its Python methods, unless that is one of our own types, with nothing overridden.
#pragma once
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/int.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"
#include "object/upcalls.h"

enum { DEFAULT_BUFFER_SIZE = 8192 };

typedef struct {
    Object header;
    Value dict;
} Stream;

extern Type stream_base_type, raw_base_type, buffered_base_type, text_base_type;
extern Type bytes_io_type, bytes_io_exporter_type, string_io_type, buffered_pair_type;

// Defines a type whose instances are `Structure`, which starts with a Stream.
#define STREAM_TYPE(variable, Structure, ...)                                                     \
    STATIC_TYPE(variable, .basic_size = sizeof(Structure), .dict_offset = offsetof(Stream, dict), \
                .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE, __VA_ARGS__)

// Whether the stream is exactly of `type` and has no attribute of its own that could hide a method.
ALWAYS_INLINE bool stream_is_plain(Value stream, const Type *type) {
    if (!has_type(stream, type)) return false;
    Value dict = AS(Stream, stream)->dict;
    return is_empty(dict) || dict_length(dict) == 0;
}

// The class io.UnsupportedOperation, borrowed.
Value unsupported_operation_class(Thread *t);
COLD Value raise_unsupported(Thread *t, const char *message);
COLD Value raise_closed(Thread *t);

// A predicate: the truth of `stream.closed`.
Value stream_is_closed(Thread *t, Value stream);
// A predicate: the truth of what the method `name` returns.
Value stream_ask(Thread *t, Value stream, Value name);
// These raise unless the stream is open, or says that it has the ability.
Value stream_require_open(Thread *t, Value stream);
Value stream_require_readable(Thread *t, Value stream);
Value stream_require_writable(Thread *t, Value stream);
Value stream_require_seekable(Thread *t, Value stream);

// CALL_METHOD, made again whenever it raises InterruptedError. It holds on to the stream, whose owner may drop it.
Value stream_call_vector(Thread *t, Value name, const Value *values, size_t count);
#define STREAM_CALL(t, stream, name, ...) stream_call_vector(t, name, VALUES(stream, ##__VA_ARGS__))
// Calls `below.close()` while the exception of a failed flush may be pending, and raises either or both.
Value stream_close_after_flush(Thread *t, Value below);
// Has `below` warn that `source` was left open, if it can. Never raises.
void stream_warn_unclosed(Thread *t, Value below, Value source);
// The attribute for a repr, or VALUE_EMPTY if it is missing or the stream is detached.
Value stream_find_detail(Thread *t, Value stream, Value name);
// What `describe` gives, unless that would come back to the repr of the same stream.
Value stream_guard_repr(Thread *t, Value stream, UnaryFunction *describe);
// The `next` of any stream: a call of its readline method.
Value stream_next_line(Thread *t, Value stream);
// The `finalize` of any stream: it is closed.
void stream_finalize(Thread *t, Value stream);

// For the streams in memory.

// The argument of truncate, where None stands for `position`.
Value stream_truncation_size(Thread *t, Value argument, size_t position, ssize_t *size);
// A copy of the stream's own attributes, or None.
Value stream_copy_attributes(Thread *t, Value stream);
// These take items of a pickled state; `ordinal` says which, for an error.
Value stream_restore_attributes(Thread *t, Value stream, Value attributes, const char *ordinal);
Value stream_restore_position(Thread *t, Value saved, size_t *position);

Value stream_refuse_pickling(Thread *t, Value self, const Arg *args);
#define UNPICKLABLE_METHODS                                                                  \
    {"__reduce__($self, /)", stream_refuse_pickling, "Refuse to be pickled."}, {             \
        "__reduce_ex__($self, protocol, /)", stream_refuse_pickling, "Refuse to be pickled." \
    }
