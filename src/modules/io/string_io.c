// StringIO. Its characters are as wide as the widest ever written, so plain text takes a byte for each.
// They may be those of a str that it was given or has given out, until the next write.
#include <stdio.h>

#include "modules/io/newlines.h"
#include "object/str/allocate.h"

typedef struct {
    Stream stream;
    void *chars;
    Value shared;             // The exact str that owns them, in which case the capacity is zero; or VALUE_EMPTY.
    size_t length, capacity;  // In characters.
    size_t position;          // May lie past the end.
    int width;                // Zero before __init__.
    NewlineMode mode;
    NewlineReader newlines;
    bool is_closed;
} StringStream;

static Value require_initialized(Thread *t, const StringStream *self) {
    return self->width ? VALUE_NONE : raise_error(t, &value_error_type, "I/O operation on uninitialized object");
}

static Value require_open(Thread *t, const StringStream *self) {
    TRY(require_initialized(t, self));
    return self->is_closed ? raise_error(t, &value_error_type, "I/O operation on closed file") : VALUE_NONE;
}

static void *char_address(const StringStream *self, size_t index) { return (char *)self->chars + index * self->width; }

static void copy_chars(int width, void *destination, int source_width, const void *source, size_t count) {
    if (width == source_width) {
        memcpy(destination, source, count * width);
        return;
    }
    // Backwards, so that characters can be widened where they lie.
    while (count-- > 0) chars_set(width, destination, count, chars_get(source_width, source, count));
}

// Makes room for `end` characters of `width` bytes.
static Value reserve(Thread *t, StringStream *self, size_t end, int width) {
    enum { LEAST_GROWTH = 64 };
    if (end > INT64_MAX / sizeof(uint32_t)) return raise_error(t, &overflow_error_type, "new buffer size too large");
    end = MAX(end, self->length);
    size_t capacity = end <= self->capacity ? self->capacity : MAX(end, self->capacity * 3 / 2 + LEAST_GROWTH);
    width = MAX(width, self->width);
    bool is_shared = !is_empty(self->shared);
    void *chars = TRY_ALLOCATE(t, memory_resize(is_shared ? NULL : self->chars, capacity * width));
    if (is_shared) memcpy(chars, self->chars, self->length * self->width);
    self->chars = chars;
    clear(&self->shared);
    if (width > self->width) copy_chars(width, self->chars, self->width, self->chars, self->length);
    self->capacity = capacity;
    self->width = width;
    return VALUE_NONE;
}

// Consumes `text`. The stream must have no characters of its own.
static void share(StringStream *self, Value text) {
    self->shared = text;
    self->chars = str_data(text);
    self->width = str_width(text);
    self->length = str_length(text);
    self->capacity = 0;
}

// All the characters. Many of them become a str where they lie, so that they do not take twice the memory.
static Value whole_text(Thread *t, StringStream *self) {
    enum { LEAST_SHARED = 1 << 16 };
    size_t length = self->length, size = length * self->width;
    if (!is_empty(self->shared)) return str_slice(t, self->shared, 0, (ssize_t)length);
    uint32_t limit = length < LEAST_SHARED ? 0 : chars_limit(self->width, self->chars, length);
    if (limit == 0 || char_width_for(limit) != self->width) return str_from_chars(t, self->width, self->chars, length);
    char *block = TRY_ALLOCATE(t, memory_resize(self->chars, str_header_size(limit) + size + self->width));
    memmove(block + str_header_size(limit), block, size);
    share(self, str_from_block(block, length, limit));
    return retain(self->shared);
}

static Value store(Thread *t, StringStream *self, Value text) {
    if (str_length(text) == 0) return VALUE_NONE;
    size_t end = self->position + str_length(text);
    if (end > self->capacity || str_width(text) > self->width) TRY(reserve(t, self, end, str_width(text)));
    if (self->position > self->length) {
        memset(char_address(self, self->length), 0, (self->position - self->length) * self->width);
    }
    copy_chars(self->width, char_address(self, self->position), str_width(text), str_data(text), str_length(text));
    self->position = end;
    self->length = MAX(self->length, end);
    return VALUE_NONE;
}

static Value write_text(Thread *t, StringStream *self, Value text) {
    if (self->mode == NEWLINE_LF) return store(t, self, text);
    OWNED Value stored = TRY(newline_mode_is_universal(self->mode) ? newline_reader_feed(t, &self->newlines, text, true)
                                                                   : newlines_rewrite(t, self->mode, text));
    return store(t, self, stored);
}

static void string_io_destroy(Object *object) {
    StringStream *self = (StringStream *)object;
    if (is_empty(self->shared)) memory_free(self->chars);
    clear(&self->shared);
    self->chars = NULL;
    self->length = self->capacity = self->position = 0;
}

static Value parse_newline(Thread *t, Value newline, NewlineMode *mode) {
    if (!is_none(newline) && !is_str(newline)) {
        return raise_error(t, &type_error_type, "newline must be str or None, not %T", newline);
    }
    const char *text = NULL;
    if (is_str(newline) && !(text = str_utf8(t, newline, NULL))) return VALUE_ERROR;
    if (newline_mode_parse(text, mode)) return VALUE_NONE;
    return raise_error(t, &value_error_type, "illegal newline value: %R", newline);
}

// Leaves the stream open and empty. `newline` may be VALUE_EMPTY for the default.
static Value start_afresh(Thread *t, StringStream *self, Value initial, Value newline) {
    NewlineMode mode = NEWLINE_LF;
    if (!is_empty(newline)) TRY(parse_newline(t, newline, &mode));
    if (!is_none(initial) && !is_str(initial)) {
        return raise_error(t, &type_error_type, "initial_value must be str or None, not %T", initial);
    }
    string_io_destroy(&self->stream.header);
    self->width = 1;
    self->mode = mode;
    self->newlines = (NewlineReader){.translates = mode == NEWLINE_TRANSLATED};
    self->is_closed = false;
    return VALUE_NONE;
}

static Value string_io_initialize(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    TRY(start_afresh(t, self, args[0].value, args[1].value));
    if (is_exact_str(args[0].value) && self->mode == NEWLINE_LF) {
        share(self, retain(args[0].value));
    } else if (!is_none(args[0].value)) {
        TRY(write_text(t, self, args[0].value));
    }
    self->position = 0;
    return VALUE_NONE;
}

static Value string_io_write(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    Value text = args[0].value;
    TRY(require_initialized(t, self));
    if (!is_str(text)) return raise_error(t, &type_error_type, "string argument expected, got '%T'", text);
    TRY(require_open(t, self));
    TRY(write_text(t, self, text));
    return small_int(str_length(text));
}

// Reading

// How many characters follow the position, up to `limit` unless that is negative.
static size_t count_remaining(const StringStream *self, ssize_t limit) {
    size_t remaining = self->position < self->length ? self->length - self->position : 0;
    return MIN(remaining, (size_t)limit);
}

static Value take_text(Thread *t, StringStream *self, size_t count) {
    if (count == 0) return EMPTY_STR;
    Value text = TRY(count == self->length ? whole_text(t, self)
                                           : str_from_chars(t, self->width, char_address(self, self->position), count));
    self->position += count;
    return text;
}

static Value string_io_read(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    TRY(require_open(t, self));
    return take_text(t, self, count_remaining(self, args[0].index));
}

static Value string_io_readline(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    TRY(require_open(t, self));
    size_t count = count_remaining(self, args[0].index);
    size_t end = newlines_find(self->mode, self->width, self->chars, self->position, self->position + count);
    return take_text(t, self, end ? end - self->position : count);
}

static Value string_io_next(Thread *t, Value self) {
    if (!has_type(self, &string_io_type)) return stream_next_line(t, self);
    Value line = TRY(string_io_readline(t, self, &(Arg){.index = -1}));
    return same(line, EMPTY_STR) ? VALUE_EXHAUSTED : line;
}

static Value string_io_getvalue(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    TRY(require_open(t, self));
    return whole_text(t, self);
}

// Position and state

static Value string_io_tell(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(StringStream, self)));
    return int_from_unsigned(t, AS(StringStream, self)->position);
}

static Value string_io_seek(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    ssize_t position = args[0].index;
    int whence = args[1].integer;
    TRY(require_open(t, self));
    if (whence < SEEK_SET || whence > SEEK_END) {
        return raise_error(t, &value_error_type, "Invalid whence (%i, should be 0, 1 or 2)", whence);
    }
    if (whence == SEEK_SET && position < 0) {
        return raise_error(t, &value_error_type, "Negative seek position %zd", position);
    }
    if (whence != SEEK_SET && position != 0) {
        return raise_error(t, &os_error_type, "Can't do nonzero cur-relative seeks");
    }
    if (whence != SEEK_CUR) self->position = whence == SEEK_END ? self->length : (size_t)position;
    return int_from_unsigned(t, self->position);
}

static Value string_io_truncate(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    ssize_t size;
    TRY(stream_truncation_size(t, args[0].value, self->position, &size));
    TRY(require_open(t, self));
    if (size < 0) return raise_error(t, &value_error_type, "Negative size value %zd", size);
    self->length = MIN(self->length, (size_t)size);
    if (!is_empty(self->shared)) TRY(reserve(t, self, 1, self->width));
    if (self->length < self->capacity / 4) {
        self->chars = TRY_ALLOCATE(t, memory_resize(self->chars, (self->length + 1) * self->width));
        self->capacity = self->length + 1;
    }
    return int_from(t, size);
}

static Value string_io_close(Thread *t, Value self, const Arg *args) {
    AS(StringStream, self)->is_closed = true;
    string_io_destroy(as_object(self));
    return VALUE_NONE;
}

// A plain one has nothing to flush, and its characters go with it.
static void string_io_finalize(Thread *t, Value self) {
    if (!stream_is_plain(self, &string_io_type)) stream_finalize(t, self);
}

static Value string_io_affirm(Thread *t, Value self, const Arg *args) {
    TRY(require_open(t, AS(StringStream, self)));
    return VALUE_TRUE;
}

static Value string_io_get_closed(Thread *t, Value self) {
    TRY(require_initialized(t, AS(StringStream, self)));
    return bool_from(AS(StringStream, self)->is_closed);
}

static Value string_io_get_line_buffering(Thread *t, Value self) {
    TRY(require_open(t, AS(StringStream, self)));
    return VALUE_FALSE;
}

static Value string_io_get_newlines(Thread *t, Value self) {
    TRY(require_open(t, AS(StringStream, self)));
    return newline_reader_kinds(t, &AS(StringStream, self)->newlines);
}

static Value string_io_getstate(Thread *t, Value self, const Arg *args) {
    OWNED Value contents = TRY(string_io_getvalue(t, self, NULL));
    return TUPLE_OWNED(t, take(&contents), newline_mode_argument(t, AS(StringStream, self)->mode),
                       string_io_tell(t, self, NULL), stream_copy_attributes(t, self));
}

static Value string_io_setstate(Thread *t, Value stream, const Arg *args) {
    StringStream *self = AS(StringStream, stream);
    Value state = args[0].value;
    if (self->is_closed) return require_open(t, self);
    if (!is_tuple(state) || tuple_length(state) < 4) {
        return raise_error(t, &type_error_type, "%T.__setstate__ argument should be 4-tuple, got %T", stream, state);
    }
    Value contents = tuple_items(state)[0], position = tuple_items(state)[2];
    TRY(start_afresh(t, self, contents, tuple_items(state)[1]));
    // The contents were translated when they were first written.
    if (is_str(contents)) TRY(store(t, self, contents));
    if (!is_int(position)) {
        return raise_error(t, &type_error_type, "third item of state must be an integer, got %T", position);
    }
    TRY(stream_restore_position(t, position, &self->position));
    return stream_restore_attributes(t, stream, tuple_items(state)[3], "fourth");
}

static const Method string_io_methods[] = {
    {"close($self, /)", string_io_close, "Discard the contents and refuse any further use."},
    {"getvalue($self, /)", string_io_getvalue, "Return the whole contents."},
    {"read($self, size: index | None = -1, /)", string_io_read, "Read up to size characters, by default all."},
    {"readline($self, size: index | None = -1, /)", string_io_readline, "Read a line, or at most size characters."},
    {"tell($self, /)", string_io_tell, "Return the present position, in characters."},
    {"truncate($self, pos=None, /)", string_io_truncate, "Cut the contents to a length, by default the position."},
    {"seek($self, pos: index, whence: int = 0, /)", string_io_seek, "Move to a position and return it."},
    {"write($self, s, /)", string_io_write, "Write a str and return its length."},
    {"seekable($self, /)", string_io_affirm, "Return True."},
    {"readable($self, /)", string_io_affirm, "Return True."},
    {"writable($self, /)", string_io_affirm, "Return True."},
    {"__getstate__($self, /)", string_io_getstate},
    {"__setstate__($self, state, /)", string_io_setstate},
    {0},
};

static const Getter string_io_getters[] = {
    {"closed", string_io_get_closed},
    {"newlines", string_io_get_newlines},
    {"line_buffering", string_io_get_line_buffering},
    {0},
};

static TypeTable string_io_table = {
    .destroy = string_io_destroy,
    .finalize = string_io_finalize,
    .initializer = {"StringIO(initial_value='', newline=?'\\n')", string_io_initialize},
    .methods = string_io_methods,
    .getters = string_io_getters,
    .next = string_io_next,
};

STREAM_TYPE(string_io_type, StringStream, .name = "_io.StringIO", .base = &text_base_type, .table = &string_io_table,
            .doc = "A text stream in memory. By default it leaves line endings as they are.");
