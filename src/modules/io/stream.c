// _IOBase, the root of all streams, and the functions that work on any of them.
#include "modules/io/stream.h"

#include <stdio.h>

#include "object/attribute.h"
#include "object/str_builder.h"
#include "runtime/configuration.h"

Value unsupported_operation_class(Thread *t) {
    static Value class;
    if (is_empty(class)) {
        OWNED Value bases = TRY(TUPLE(t, value_of(&os_error_type), value_of(&value_error_type)));
        OWNED Value namespace = TRY(dict_new(t));
        TRY(dict_set(t, namespace, NAME(__module__), NAME(io)));
        class = TRY(class_new(t, "UnsupportedOperation", bases, namespace));
    }
    return class;
}

Value raise_unsupported(Thread *t, const char *message) {
    return raise_error(t, as_type(TRY(unsupported_operation_class(t))), "%s", message);
}

Value raise_closed(Thread *t) { return raise_error(t, &value_error_type, "I/O operation on closed file."); }

Value stream_is_closed(Thread *t, Value stream) {
    OWNED Value held = retain(stream);
    OWNED Value closed = TRY(attribute_get(t, held, NAME(closed)));
    return truth_of(t, closed);
}

Value stream_ask(Thread *t, Value stream, Value name) {
    OWNED Value answer = TRY(STREAM_CALL(t, stream, name));
    return truth_of(t, answer);
}

Value stream_require_open(Thread *t, Value stream) {
    OWNED Value closed = TRY(attribute_find(t, stream, NAME(closed)));
    return !is_empty(closed) && TRY_TEST(truth_of(t, closed)) ? raise_closed(t) : VALUE_NONE;
}

static Value require_ability(Thread *t, Value stream, Value name, const char *complaint) {
    OWNED Value answer = TRY(CALL_METHOD(t, stream, name));
    return is_true(answer) ? VALUE_TRUE : raise_unsupported(t, complaint);
}

Value stream_require_readable(Thread *t, Value stream) {
    return require_ability(t, stream, NAME(readable), "File or stream is not readable.");
}

Value stream_require_writable(Thread *t, Value stream) {
    return require_ability(t, stream, NAME(writable), "File or stream is not writable.");
}

Value stream_require_seekable(Thread *t, Value stream) {
    return require_ability(t, stream, NAME(seekable), "File or stream is not seekable.");
}

Value stream_call_vector(Thread *t, Value name, const Value *values, size_t count) {
    TRY(stack_check(t, " while calling a Python object"));
    OWNED Value held = retain(values[0]);
    for (;;) {
        Value result = call_method_vector(t, name, values, count);
        if (!is_error(result) || !error_catch(t, &interrupted_error_type)) return result;
    }
}

Value stream_close_after_flush(Thread *t, Value below) {
    Value flush_error = error_take(t);
    OWNED Value result = STREAM_CALL(t, below, NAME(close));
    return is_empty(flush_error) ? take(&result) : error_chain(t, flush_error);
}

void stream_warn_unclosed(Thread *t, Value below, Value source) {
    release(STREAM_CALL(t, below, NAME(_dealloc_warn), source));
    error_clear(t);
}

Value stream_find_detail(Thread *t, Value stream, Value name) {
    Value detail = attribute_find(t, stream, name);
    return is_error(detail) && error_catch(t, &value_error_type) ? VALUE_EMPTY : detail;
}

Value stream_guard_repr(Thread *t, Value stream, UnaryFunction *describe) {
    if (TRY_TEST(repr_enter(t, stream))) {
        return raise_error(t, &runtime_error_type, "reentrant call inside %T.__repr__", stream);
    }
    Value text = describe(t, stream);
    repr_leave(t, stream);
    return text;
}

Value stream_next_line(Thread *t, Value stream) {
    OWNED Value line = TRY(CALL_METHOD(t, stream, NAME(readline)));
    ssize_t length;
    TRY(length_of(t, line, &length));
    return length == 0 ? VALUE_EXHAUSTED : take(&line);
}

Value stream_copy_attributes(Thread *t, Value stream) {
    Value dict = AS(Stream, stream)->dict;
    return is_empty(dict) ? VALUE_NONE : dict_copy(t, dict);
}

Value stream_truncation_size(Thread *t, Value argument, size_t position, ssize_t *size) {
    *size = (ssize_t)position;
    if (is_none(argument)) return VALUE_NONE;
    if (has_index(argument)) return index_to_size(t, argument, &overflow_error_type, size);
    return raise_error(t, &type_error_type, "argument should be integer or None, not '%T'", argument);
}

Value stream_restore_position(Thread *t, Value saved, size_t *position) {
    ssize_t index;
    TRY(int_to_size(t, saved, &index));
    if (index < 0) return raise_error(t, &value_error_type, "position value cannot be negative");
    *position = index;
    return VALUE_NONE;
}

Value stream_restore_attributes(Thread *t, Value stream, Value attributes, const char *ordinal) {
    if (is_none(attributes)) return VALUE_NONE;
    if (!is_dict(attributes)) {
        return raise_error(t, &type_error_type, "%s item of state should be a dict, got a %T", ordinal, attributes);
    }
    OWNED Value dict = TRY(object_get_dict(t, stream));
    return dict_merge(t, dict, attributes, MERGE_OVERRIDE);
}

Value stream_refuse_pickling(Thread *t, Value self, const Arg *args) {
    OWNED Value name = TRY(type_short_name(t, type_of(self)));
    return raise_error(t, &type_error_type, "cannot pickle '%U' instances", name);
}

// The type

// A stream whose `closed` cannot be read was never set up or has been detached, so there is nothing to close.
void stream_finalize(Thread *t, Value self) {
    if (!is_false(stream_is_closed(t, self))) {
        error_clear(t);
        return;
    }
    if (is_error(attribute_set(t, self, NAME(_finalizing), VALUE_TRUE))) error_clear(t);
    OWNED Value result = CALL_METHOD(t, self, NAME(close));
    if (is_error(result) && configuration.dev_mode) report_unraisable(t, NULL, self);
    error_clear(t);
}

// This is the state of _IOBase itself, whatever a subclass makes `closed` say.
static Value base_get_closed(Thread *t, Value self) {
    OWNED Value mark = TRY(attribute_find(t, self, NAME(__IOBase_closed)));
    return bool_from(!is_empty(mark));
}

static Value base_close(Thread *t, Value self, const Arg *args) {
    if (TRY_TEST(base_get_closed(t, self))) return VALUE_NONE;
    release(CALL_METHOD(t, self, NAME(flush)));
    Value flush_error = error_take(t);
    Value marked = attribute_set(t, self, NAME(__IOBase_closed), VALUE_TRUE);
    return is_empty(flush_error) ? marked : error_chain(t, flush_error);
}

static Value base_flush(Thread *t, Value self, const Arg *args) {
    return TRY_TEST(base_get_closed(t, self)) ? raise_closed(t) : VALUE_NONE;
}

static Value base_seek(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "seek"); }
static Value base_truncate(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "truncate"); }
static Value base_fileno(Thread *t, Value self, const Arg *args) { return raise_unsupported(t, "fileno"); }
static Value base_deny(Thread *t, Value self, const Arg *args) { return VALUE_FALSE; }
static Value base_check_closed(Thread *t, Value self, const Arg *args) { return stream_require_open(t, self); }
static Value base_check_readable(Thread *t, Value self, const Arg *args) { return stream_require_readable(t, self); }
static Value base_check_writable(Thread *t, Value self, const Arg *args) { return stream_require_writable(t, self); }
static Value base_check_seekable(Thread *t, Value self, const Arg *args) { return stream_require_seekable(t, self); }
static Value base_exit(Thread *t, Value self, const Arg *args) { return CALL_METHOD(t, self, NAME(close)); }

static Value base_tell(Thread *t, Value self, const Arg *args) {
    return CALL_METHOD(t, self, NAME(seek), small_int(0), small_int(SEEK_CUR));
}

static Value base_isatty(Thread *t, Value self, const Arg *args) {
    TRY(stream_require_open(t, self));
    return VALUE_FALSE;
}

static Value base_iter(Thread *t, Value self) {
    TRY(stream_require_open(t, self));
    return retain(self);
}

static Value base_enter(Thread *t, Value self, const Arg *args) { return base_iter(t, self); }

// How many bytes can be read without passing the end of the line.
static Value peek_at_line(Thread *t, Value self, ssize_t *count) {
    OWNED Value ahead = TRY(STREAM_CALL(t, self, NAME(peek), small_int(1)));
    if (!is_bytes(ahead)) {
        return raise_error(t, &os_error_type, "peek() should have returned a bytes object, not '%T'", ahead);
    }
    const char *ending = memchr(bytes_data(ahead), '\n', bytes_length(ahead));
    *count = ending ? ending + 1 - bytes_data(ahead) : MAX(bytes_length(ahead), 1);
    return VALUE_NONE;
}

static Value base_readline(Thread *t, Value self, const Arg *args) {
    size_t limit = args[0].index < 0 ? SIZE_MAX : (size_t)args[0].index;
    OWNED Value peek = TRY(attribute_find(t, self, NAME(peek)));
    BYTES_BUILDER(line);
    while (line.length < limit && !line.failed) {
        ssize_t count = 1;
        if (!is_empty(peek)) TRY(peek_at_line(t, self, &count));
        OWNED Value piece = TRY(STREAM_CALL(t, self, NAME(read), small_int(MIN((size_t)count, limit - line.length))));
        if (!is_bytes(piece)) {
            return raise_error(t, &os_error_type, "read() should have returned a bytes object, not '%T'", piece);
        }
        str_builder_append_chars(&line, 1, bytes_data(piece), bytes_length(piece));
        if (bytes_length(piece) == 0 || bytes_data(piece)[bytes_length(piece) - 1] == '\n') break;
    }
    return str_builder_finish(t, &line);
}

static Value base_readlines(Thread *t, Value self, const Arg *args) {
    ssize_t remaining = args[0].index;
    OWNED Value iterator = TRY(iter_open(t, self));
    if (remaining <= 0) return list_from_iterable(t, iterator);
    OWNED Value lines = TRY(list_new(t));
    while (remaining >= 0) {
        OWNED Value line = TRY(iter_next(t, iterator));
        if (is_exhausted(line)) break;
        TRY(list_append(t, lines, line));
        ssize_t length;
        TRY(length_of(t, line, &length));
        remaining -= length;
    }
    return take(&lines);
}

static Value base_writelines(Thread *t, Value self, const Arg *args) {
    TRY(stream_require_open(t, self));
    OWNED Value iterator = TRY(iter_open(t, args[0].value));
    for (;;) {
        OWNED Value line = TRY(iter_next(t, iterator));
        if (is_exhausted(line)) return VALUE_NONE;
        TRY_DISCARD(STREAM_CALL(t, self, NAME(write), line));
    }
}

static const Method base_methods[] = {
    {"seek($self, offset: int, whence: int = 0, /)", base_seek,
     "Move to an offset from the start (whence 0), the present position (1) or the end (2), and return where that is."},
    {"tell($self, /)", base_tell, "Return the present position."},
    {"truncate($self, size=None, /)", base_truncate, "Cut the file to a size, by default the present position."},
    {"flush($self, /)", base_flush, "Pass on whatever has been written but is still held back."},
    {"close($self, /)", base_close, "Flush and close the stream. Closing it again does nothing."},
    {"seekable($self, /)", base_deny, "Return whether the position can be changed."},
    {"readable($self, /)", base_deny, "Return whether the stream can be read."},
    {"writable($self, /)", base_deny, "Return whether the stream can be written."},
    {"_checkClosed($self, /, *args)", base_check_closed},
    {"_checkSeekable($self, /, *args)", base_check_seekable},
    {"_checkReadable($self, /, *args)", base_check_readable},
    {"_checkWritable($self, /, *args)", base_check_writable},
    {"fileno($self, /)", base_fileno, "Return the file descriptor beneath the stream."},
    {"isatty($self, /)", base_isatty, "Return whether the stream is a terminal."},
    {"__enter__($self, /)", base_enter},
    {"__exit__($self, /, *args)", base_exit},
    {"readline($self, size: index | None = -1, /)", base_readline, "Read one line, or at most size bytes of it."},
    {"readlines($self, hint: index | None = -1, /)", base_readlines,
     "Read lines into a list, stopping once their total length has passed a positive hint."},
    {"writelines($self, lines, /)", base_writelines, "Write each item, adding no line endings."},
    {0},
};

static const Getter base_getters[] = {
    {"__dict__", object_get_dict},
    {"closed", base_get_closed},
    {0},
};

static TypeTable base_table = {
    .fields = FIELDS(Stream, dict, dict),
    .finalize = stream_finalize,
    .create = type_create_zeroed,
    .methods = base_methods,
    .getters = base_getters,
    .iter = base_iter,
    .next = stream_next_line,
};

STREAM_TYPE(
    stream_base_type, Stream, .name = "_io._IOBase", .table = &base_table,
    .doc = "_IOBase()\n--\n\nThe root of all streams: one that can be closed, but not read, written or moved in.");
