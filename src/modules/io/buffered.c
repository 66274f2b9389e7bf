// The buffered streams' life, lock and position, and their types.
#include "modules/io/buffered.h"

#include <unistd.h>

#include "modules/time.h"
#include "object/attribute.h"
#include "runtime/lifecycle.h"

static Value buffered_require_attached(Thread *t, const Buffered *self) {
    if (!is_empty(self->raw)) return VALUE_NONE;
    return raise_error(t, &value_error_type,
                       self->is_detached ? "raw stream has been detached" : "I/O operation on uninitialized object");
}

Value buffered_is_closed(Thread *t, Buffered *self) {
    if (buffered_is_surely_open(self)) return VALUE_FALSE;
    TRY(buffered_require_attached(t, self));
    return self->data ? stream_is_closed(t, self->raw) : VALUE_TRUE;
}

Value buffered_require_open(Thread *t, Buffered *self, const char *complaint) {
    // What was read ahead can still be had after the raw stream alone is closed.
    bool is_closed = TRY_TEST(buffered_is_closed(t, self)) && buffered_ahead(self) == 0;
    return is_closed ? raise_error(t, &value_error_type, "%s", complaint) : VALUE_NONE;
}

static Value take_lock(Thread *t, Buffered *self) {
    if (!lock_try_acquire(&self->lock)) {
        if (self->lock_holder == t) {
            return raise_error(t, &runtime_error_type, "reentrant call inside %R", value_of(self));
        }
        // At shutdown the holder may be a daemon thread, which will never run again.
        int64_t timeout = runtime_is_finalizing() ? NANOSECONDS_PER_SECOND : LOCK_WAIT_FOREVER;
        if (!lock_acquire_uninterrupted(t, &self->lock, timeout)) {
            return raise_error(t, &runtime_error_type,
                               "could not acquire lock for %A at interpreter shutdown, possibly due to daemon threads",
                               value_of(self));
        }
    }
    self->lock_holder = t;
    return VALUE_NONE;
}

void buffered_unlock(Buffered *const *held) {
    (*held)->lock_holder = NULL;
    lock_release(&(*held)->lock);
}

Value buffered_lock(Thread *t, Buffered *self) {
    TRY(take_lock(t, self));
    if (!is_empty(self->raw)) return VALUE_NONE;
    buffered_unlock(&self);
    return buffered_require_attached(t, self);
}

// Life

static void free_buffer(Buffered *self) {
    memory_free(self->data);
    self->data = NULL;
    self->read_start = self->read_end = self->write_start = self->write_end = 0;
}

static void buffered_destroy(Object *self) { free_buffer((Buffered *)self); }

// Drops the raw stream and the buffer, and puts these in their place.
static Value replace_raw(Thread *t, Buffered *self, Value raw, size_t capacity) {
    OWNED Value previous = VALUE_EMPTY;
    TRY(take_lock(t, self));
    __attribute__((cleanup(buffered_unlock))) Buffered *const held UNUSED = self;
    previous = take(&self->raw);
    free_buffer(self);
    self->is_detached = false;
    if (is_empty(raw)) return VALUE_NONE;
    self->data = TRY_ALLOCATE(t, memory_allocate(capacity));
    self->capacity = capacity;
    self->raw = retain(raw);
    self->raw_position = POSITION_UNKNOWN;
    return VALUE_NONE;
}

static Value buffered_initialize(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    Value raw = args[0].value;
    TRY(replace_raw(t, self, VALUE_EMPTY, 0));
    self->is_readable = !is_instance_of(stream, &buffered_writer_type);
    self->is_writable = !is_instance_of(stream, &buffered_reader_type);
    if (self->is_readable && self->is_writable) TRY(stream_require_seekable(t, raw));
    if (self->is_readable) TRY(stream_require_readable(t, raw));
    if (self->is_writable) TRY(stream_require_writable(t, raw));
    if (args[1].index <= 0) return raise_error(t, &value_error_type, "buffer size must be strictly positive");
    return replace_raw(t, self, raw, args[1].index);
}

Value buffered_new(Thread *t, Type *type, Value raw, ssize_t capacity) {
    OWNED Value self = TRY(object_new(t, type, 0));
    TRY(buffered_initialize(t, self, (Arg[]){{.value = raw}, {.index = capacity}}));
    return take(&self);
}

static Value close_raw(Thread *t, Buffered *self) {
    Value flush_error = error_take(t);
    if (is_error(buffered_lock(t, self))) return is_empty(flush_error) ? VALUE_ERROR : error_chain(t, flush_error);
    error_restore(t, flush_error);
    Value result = stream_close_after_flush(t, self->raw);
    free_buffer(self);
    buffered_unlock(&self);
    return result;
}

static Value buffered_close(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    TRY(buffered_require_attached(t, self));
    OWNED Value raw = retain(self->raw);
    if (TRY_TEST(stream_is_closed(t, raw))) return VALUE_NONE;
    if (self->is_finalizing) stream_warn_unclosed(t, raw, stream);
    release(CALL_METHOD(t, stream, NAME(flush)));
    return close_raw(t, self);
}

static Value buffered_detach(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    TRY(buffered_require_attached(t, self));
    TRY_DISCARD(CALL_METHOD(t, stream, NAME(flush)));
    HOLD_BUFFERED(t, self);
    free_buffer(self);
    self->is_detached = true;
    return take(&self->raw);
}

static Value buffered_warn_unclosed(Thread *t, Value stream, const Arg *args) {
    if (!is_empty(AS(Buffered, stream)->raw)) stream_warn_unclosed(t, AS(Buffered, stream)->raw, args[0].value);
    return VALUE_NONE;
}

// Position

// Takes what the raw stream's seek or tell returned.
static Value note_position(Thread *t, Buffered *self, Value answer) {
    self->raw_position = POSITION_UNKNOWN;
    OWNED Value held = TRY(answer);
    ssize_t position;
    TRY(index_to_size(t, held, &value_error_type, &position));
    if (position < 0) return raise_error(t, &os_error_type, "Raw stream returned invalid position %zd", position);
    self->raw_position = position;
    return VALUE_NONE;
}

static Value raw_tell(Thread *t, Buffered *self) {
    return note_position(t, self, STREAM_CALL(t, self->raw, NAME(tell)));
}

static Value raw_seek(Thread *t, Buffered *self, int64_t offset, int whence) {
    OWNED Value target = TRY(int_from(t, offset));
    TRY(note_position(t, self, STREAM_CALL(t, self->raw, NAME(seek), target, small_int(whence))));
    self->read_start = self->read_end = 0;
    return VALUE_NONE;
}

Value buffered_rewind(Thread *t, Buffered *self) {
    if (buffered_ahead(self) > 0) return raw_seek(t, self, -(int64_t)buffered_ahead(self), SEEK_CUR);
    self->read_start = self->read_end = 0;
    return VALUE_NONE;
}

static Value logical_position(Thread *t, const Buffered *self) {
    __int128 position = (__int128)self->raw_position + (self->write_end - self->write_start) - buffered_ahead(self);
    // A device may always say that it is at zero.
    return int_from_wide(t, MAX(position, 0));
}

static Value buffered_tell(Thread *t, Value stream, const Arg *args) {
    TRY(buffered_require_attached(t, AS(Buffered, stream)));
    TRY(raw_tell(t, AS(Buffered, stream)));
    return logical_position(t, AS(Buffered, stream));
}

// A predicate: whether the target lies within what was read, in which case it is now the position.
static Value seek_in_buffer(Thread *t, Buffered *self, int64_t offset, int whence) {
    if (buffered_ahead(self) == 0 || (whence != SEEK_SET && whence != SEEK_CUR)) return VALUE_FALSE;
    if (self->raw_position == POSITION_UNKNOWN) TRY(raw_tell(t, self));
    __int128 index = offset;
    index += whence == SEEK_CUR ? (int64_t)self->read_start : (int64_t)self->read_end - self->raw_position;
    if (index < 0 || index > self->read_end) return VALUE_FALSE;
    self->read_start = (size_t)index;
    return VALUE_TRUE;
}

static Value buffered_seek(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    int whence = args[1].integer;
    TRY(buffered_require_attached(t, self));
    if (whence < SEEK_SET || whence > SEEK_HOLE) {
        return raise_error(t, &value_error_type, "whence value %d unsupported", whence);
    }
    ssize_t offset;
    TRY(index_to_size(t, args[0].value, &value_error_type, &offset));

    HOLD_BUFFERED(t, self);
    TRY(buffered_require_open(t, self, "seek of closed file"));
    TRY(stream_require_seekable(t, self->raw));
    if (!TRY_TEST(seek_in_buffer(t, self, offset, whence))) {
        TRY(buffered_drain(t, self));
        if (whence == SEEK_CUR && __builtin_sub_overflow(offset, buffered_ahead(self), &offset)) offset = INT64_MIN;
        TRY(raw_seek(t, self, offset, whence));
    }
    return logical_position(t, self);
}

// Brings the raw stream up to date, in its contents and its position.
static Value synchronize(Thread *t, Buffered *self, const char *complaint) {
    TRY(buffered_require_open(t, self, complaint));
    TRY(buffered_drain(t, self));
    return buffered_rewind(t, self);
}

static Value buffered_flush(Thread *t, Value stream, const Arg *args) {
    HOLD_BUFFERED(t, AS(Buffered, stream));
    return synchronize(t, AS(Buffered, stream), "flush of closed file");
}

static Value buffered_truncate(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    HOLD_BUFFERED(t, self);
    TRY(buffered_require_open(t, self, "truncate of closed file"));
    if (!self->is_writable) return raise_unsupported(t, "truncate");
    TRY(synchronize(t, self, "truncate of closed file"));
    self->raw_position = POSITION_UNKNOWN;
    return STREAM_CALL(t, self->raw, NAME(truncate), args[0].value);
}

// What the raw stream answers for

static Value call_raw(Thread *t, Value stream, Value name) {
    TRY(buffered_require_attached(t, AS(Buffered, stream)));
    return STREAM_CALL(t, AS(Buffered, stream)->raw, name);
}

static Value get_from_raw(Thread *t, Value stream, Value name) {
    TRY(buffered_require_attached(t, AS(Buffered, stream)));
    TRY(stack_check(t, " while calling a Python object"));
    OWNED Value raw = retain(AS(Buffered, stream)->raw);
    return attribute_get(t, raw, name);
}

static Value reader_flush(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(flush)); }
static Value buffered_seekable(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(seekable)); }
static Value buffered_readable(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(readable)); }
static Value buffered_writable(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(writable)); }
static Value buffered_fileno(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(fileno)); }
static Value buffered_isatty(Thread *t, Value self, const Arg *args) { return call_raw(t, self, NAME(isatty)); }
static Value buffered_get_closed(Thread *t, Value self) { return get_from_raw(t, self, NAME(closed)); }
static Value buffered_get_name(Thread *t, Value self) { return get_from_raw(t, self, NAME(name)); }
static Value buffered_get_mode(Thread *t, Value self) { return get_from_raw(t, self, NAME(mode)); }

// The types

static Value buffered_next(Thread *t, Value self) {
    if (!has_type(self, &buffered_reader_type) && !has_type(self, &buffered_random_type)) {
        return stream_next_line(t, self);
    }
    OWNED Value line = TRY(buffered_readline(t, self, &(Arg){.index = -1}));
    return bytes_length(line) == 0 ? VALUE_EXHAUSTED : take(&line);
}

static Value describe(Thread *t, Value self) {
    OWNED Value name = TRY(stream_find_detail(t, self, NAME(name)));
    return is_empty(name) ? str_format(t, "<%T>", self) : str_format(t, "<%T name=%R>", self, name);
}

static Value buffered_repr(Thread *t, Value self) { return stream_guard_repr(t, self, describe); }

static Value buffered_sizeof(Thread *t, Value self, const Arg *args) {
    return small_int(type_of(self)->basic_size + (AS(Buffered, self)->data ? AS(Buffered, self)->capacity : 0));
}

// clang-format off
#define COMMON_METHODS \
    {"close($self, /)", buffered_close, "Flush the stream and close the raw one."}, \
    {"detach($self, /)", buffered_detach, "Give up the raw stream and return it. This one is then unusable."}, \
    {"seek($self, target, whence: int = 0, /)", buffered_seek, "Move to a position and return it."}, \
    {"tell($self, /)", buffered_tell, "Return the present position."}, \
    {"truncate($self, pos=None, /)", buffered_truncate, "Cut the file to a size, by default the present position."}, \
    {"seekable($self, /)", buffered_seekable, "Return whether the position can be changed."}, \
    {"fileno($self, /)", buffered_fileno, "Return the raw stream's file descriptor."}, \
    {"isatty($self, /)", buffered_isatty, "Return whether the raw stream is a terminal."}, \
    {"_dealloc_warn($self, source, /)", buffered_warn_unclosed}, \
    {"__sizeof__($self, /)", buffered_sizeof, "Return the size in memory, buffer included."}, \
    UNPICKLABLE_METHODS

#define READING_METHODS \
    {"readable($self, /)", buffered_readable, "Return whether the raw stream can be read."}, \
    {"read($self, size: index | None = -1, /)", buffered_read, "Read size bytes, fewer at the end, or by default all."}, \
    {"read1($self, size: index = -1, /)", buffered_read1, "Read up to size bytes, with at most one raw read."}, \
    {"readinto($self, buffer: writable, /)", buffered_readinto, "Like read, but into a buffer. Return the count."}, \
    {"readinto1($self, buffer: writable, /)", buffered_readinto1, "Like read1, but into a buffer. Return the count."}, \
    {"readline($self, size: index | None = -1, /)", buffered_readline, "Read a line, or at most size bytes of it."}, \
    {"peek($self, size: index = 0, /)", buffered_peek, "Return some of the coming bytes, without moving past them."}

#define WRITING_METHODS \
    {"writable($self, /)", buffered_writable, "Return whether the raw stream can be written."}, \
    {"write($self, buffer: buffer, /)", buffered_write, "Write all the bytes and return how many there were."}, \
    {"flush($self, /)", buffered_flush, "Write what is buffered to the raw stream."}
// clang-format on

static const Method reader_methods[] = {
    COMMON_METHODS,
    READING_METHODS,
    {"flush($self, /)", reader_flush, "Flush the raw stream."},
    {0},
};
static const Method writer_methods[] = {COMMON_METHODS, WRITING_METHODS, {0}};
static const Method random_methods[] = {COMMON_METHODS, READING_METHODS, WRITING_METHODS, {0}};

static const Getter buffered_getters[] = {
    {"closed", buffered_get_closed},
    {"name", buffered_get_name},
    {"mode", buffered_get_mode},
    {0},
};

static const Member buffered_members[] = {
    {"raw", MEMBER_VALUE, offsetof(Buffered, raw)},
    {"_finalizing", MEMBER_BOOL, offsetof(Buffered, is_finalizing), WRITABLE},
    {0},
};

#define BUFFERED_OPERATIONS(type_name)                                                                               \
    .fields = FIELDS(Buffered, stream.dict, raw), .destroy = buffered_destroy,                                       \
    .initializer = {type_name "(raw, buffer_size: index = 8192)", buffered_initialize}, .getters = buffered_getters, \
    .members = buffered_members, .repr = buffered_repr

static TypeTable reader_table = {BUFFERED_OPERATIONS("BufferedReader"), .methods = reader_methods,
                                 .next = buffered_next};
static TypeTable writer_table = {BUFFERED_OPERATIONS("BufferedWriter"), .methods = writer_methods};
static TypeTable random_table = {BUFFERED_OPERATIONS("BufferedRandom"), .methods = random_methods,
                                 .next = buffered_next};

STREAM_TYPE(buffered_reader_type, Buffered, .name = "_io.BufferedReader", .base = &buffered_base_type,
            .table = &reader_table, .doc = "A stream that reads ahead from a raw one.");
STREAM_TYPE(buffered_writer_type, Buffered, .name = "_io.BufferedWriter", .base = &buffered_base_type,
            .table = &writer_table, .doc = "A stream that gathers small writes before passing them to a raw one.");
STREAM_TYPE(buffered_random_type, Buffered, .name = "_io.BufferedRandom", .base = &buffered_base_type,
            .table = &random_table, .doc = "A stream that buffers both reads and writes of a seekable raw one.");
