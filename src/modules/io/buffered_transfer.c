// Reading and writing through the buffer. Transfers larger than the buffer go around it.
#include <errno.h>

#include "modules/io/buffered.h"
#include "object/attribute.h"
#include "object/exception.h"
#include "object/memoryview.h"
#include "object/str_builder.h"

// A raw stream written in Python could keep the view that it is given, so it gets one of a copy, at most this large.
enum { LARGEST_COPY = 1 << 20 };

static Value check_raw_count(Thread *t, Value result, const char *method, size_t size) {
    if (is_none(result)) return VALUE_NONE;
    ssize_t count;
    if (is_error(index_to_size(t, result, &value_error_type, &count))) {
        return raise_error_from_pending(t, &os_error_type, "raw %s() failed", method);
    }
    if ((size_t)count <= size) return small_int(count);
    return raise_error(t, &os_error_type, "raw %s() returned invalid length %zd (should have been between 0 and %zu)",
                       method, count, size);
}

static Value read_by_method(Thread *t, Value raw, char *data, size_t size) {
    OWNED Value copy = TRY(bytearray_from(t, NULL, size));
    SCOPED_VIEW BufferView pinned = {0};
    TRY(buffer_view_acquire(t, copy, &pinned, BUFFER_SIMPLE));
    OWNED Value view = TRY(memoryview_from_object(t, copy));
    OWNED Value result = TRY(STREAM_CALL(t, raw, NAME(readinto), view));
    Value count = TRY(check_raw_count(t, result, "readinto", size));
    if (!is_none(count)) memcpy(data, pinned.data, small_int_value(count));
    return count;
}

static Value write_by_method(Thread *t, Value raw, const char *data, size_t size) {
    OWNED Value copy = TRY(bytes_from(t, data, size));
    OWNED Value view = TRY(memoryview_from_object(t, copy));
    OWNED Value result = TRY(STREAM_CALL(t, raw, NAME(write), view));
    return check_raw_count(t, result, "write", size);
}

// These two give the count, or None if the raw stream is not ready.

static Value raw_read(Thread *t, Buffered *self, char *data, size_t size) {
    Value count = TRY(file_is_plain(self->raw) ? file_read_into(t, AS(File, self->raw), data, size)
                                               : read_by_method(t, self->raw, data, MIN(size, LARGEST_COPY)));
    if (!is_none(count)) buffered_advance(self, small_int_value(count));
    return count;
}

static Value raw_write(Thread *t, Buffered *self, const char *data, size_t size) {
    // In append mode a write lands at the end, wherever the stream was.
    self->raw_position = POSITION_UNKNOWN;
    return file_is_plain(self->raw) ? file_write_from(t, AS(File, self->raw), data, size)
                                    : write_by_method(t, self->raw, data, MIN(size, LARGEST_COPY));
}

static bool is_nothing(Value count) { return is_none(count) || small_int_value(count) == 0; }

// Writing

static Value raise_would_block(Thread *t, size_t written) {
    OWNED Value message = TRY(str_from_c(t, "write could not complete without blocking"));
    OWNED Value error =
        TRY(exception_new(t, &blocking_io_error_type, VALUES(small_int(EAGAIN), message, small_int(written))));
    return raise_instance(t, error);
}

Value buffered_drain(Thread *t, Buffered *self) {
    while (self->write_start < self->write_end) {
        Value count = TRY(raw_write(t, self, self->data + self->write_start, self->write_end - self->write_start));
        if (is_none(count)) return raise_would_block(t, 0);
        self->write_start += small_int_value(count);
        // A signal may be what cut the write short, and the next could block for good.
        if (self->write_start < self->write_end) TRY(signals_check(t));
    }
    self->write_start = self->write_end = 0;
    return VALUE_NONE;
}

// Buffers what it can of the data after the first `written` bytes, and raises if that is not all.
static Value keep_rest(Thread *t, Buffered *self, const char *data, size_t size, size_t written) {
    memmove(self->data, self->data + self->write_start, self->write_end - self->write_start);
    self->write_end -= self->write_start;
    self->write_start = 0;
    size_t kept = MIN(size - written, self->capacity - self->write_end);
    if (kept > 0) memcpy(self->data + self->write_end, data + written, kept);
    self->write_end += kept;
    return written + kept == size ? small_int(size) : raise_would_block(t, written + kept);
}

static Value write_slowly(Thread *t, Buffered *self, const char *data, size_t size) {
    HOLD_BUFFERED(t, self);
    if (TRY_TEST(buffered_is_closed(t, self))) return raise_error(t, &value_error_type, "write to closed file");
    TRY(buffered_rewind(t, self));
    if (size <= self->capacity - self->write_end) return keep_rest(t, self, data, size, 0);
    if (is_error(buffered_drain(t, self))) {
        return error_catch(t, &blocking_io_error_type) ? keep_rest(t, self, data, size, 0) : VALUE_ERROR;
    }
    size_t written = 0;
    while (size - written > self->capacity) {
        Value count = TRY(raw_write(t, self, data + written, size - written));
        if (is_none(count)) break;
        written += small_int_value(count);
        TRY(signals_check(t));
    }
    return keep_rest(t, self, data, size, written);
}

Value buffered_write_from(Thread *t, Buffered *self, const char *data, size_t size) {
    bool fits = self->read_end == 0 && size > 0 && size <= self->capacity - self->write_end;
    if (!fits || self->lock.is_held || !buffered_is_surely_open(self)) return write_slowly(t, self, data, size);
    memcpy(self->data + self->write_end, data, size);
    self->write_end += size;
    return small_int(size);
}

Value buffered_write(Thread *t, Value self, const Arg *args) {
    return buffered_write_from(t, AS(Buffered, self), args[0].buffer->data, args[0].buffer->length);
}

// Reading

// How many bytes can be taken from the buffer without the lock.
static size_t count_ready(const Buffered *self) { return self->lock.is_held ? 0 : buffered_ahead(self); }

static Value take_bytes(Thread *t, Buffered *self, size_t count) {
    Value bytes = TRY(bytes_from(t, self->data + self->read_start, count));
    self->read_start += count;
    return bytes;
}

static size_t take_into(Buffered *self, char *data, size_t size) {
    size_t count = MIN(size, buffered_ahead(self));
    if (count > 0) memcpy(data, self->data + self->read_start, count);
    self->read_start += count;
    return count;
}

// The first step of a read that holds the lock.
static Value start_reading(Thread *t, Buffered *self, const char *complaint) {
    TRY(buffered_require_open(t, self, complaint));
    return buffered_drain(t, self);
}

// Replaces the exhausted buffer with the result of one raw read.
static Value refill(Thread *t, Buffered *self) {
    self->read_start = self->read_end = 0;
    Value count = TRY(raw_read(t, self, self->data, self->capacity));
    if (!is_none(count)) self->read_end = small_int_value(count);
    return count;
}

static Value read_around_buffer(Thread *t, Buffered *self, char *data, size_t size) {
    self->read_start = self->read_end = 0;
    return raw_read(t, self, data, size);
}

// The count, which is short only at the end or when the raw stream is not ready; None if it had nothing at all.
static Value read_fully(Thread *t, Buffered *self, char *data, size_t size) {
    size_t total = take_into(self, data, size);
    while (total < size) {
        size_t whole_blocks = (size - total) - (size - total) % self->capacity;
        Value count = TRY(whole_blocks ? read_around_buffer(t, self, data + total, whole_blocks) : refill(t, self));
        if (is_none(count) && total == 0) return VALUE_NONE;
        if (is_nothing(count)) break;
        total += whole_blocks ? (size_t)small_int_value(count) : take_into(self, data + total, size - total);
    }
    return small_int(total);
}

static Value read_piece(Thread *t, Buffered *self, Value method) {
    OWNED Value piece = TRY(STREAM_CALL(t, self->raw, method));
    if (!is_none(piece) && !is_bytes(piece)) {
        return raise_error(t, &type_error_type, "%U() should return bytes", method);
    }
    return take(&piece);
}

static Value read_to_end(Thread *t, Buffered *self) {
    OWNED Value readall = TRY(attribute_find(t, self->raw, NAME(readall)));
    BYTES_BUILDER(all);
    str_builder_append_chars(&all, 1, self->data + self->read_start, buffered_ahead(self));
    self->read_start = self->read_end = 0;
    self->raw_position = POSITION_UNKNOWN;
    while (!all.failed) {
        OWNED Value piece = TRY(read_piece(t, self, is_empty(readall) ? NAME(read) : NAME(readall)));
        bool is_last = !is_empty(readall) || is_none(piece) || bytes_length(piece) == 0;
        if (is_last && all.length == 0) return take(&piece);
        if (!is_none(piece)) str_builder_append_chars(&all, 1, bytes_data(piece), bytes_length(piece));
        if (is_last) break;
    }
    return str_builder_finish(t, &all);
}

Value buffered_read(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    ssize_t size = args[0].index;
    if (size > 0 && (size_t)size <= count_ready(self)) return take_bytes(t, self, size);

    HOLD_BUFFERED(t, self);
    if (size < -1) return raise_error(t, &value_error_type, "read length must be non-negative or -1");
    TRY(start_reading(t, self, "read of closed file"));
    if (size == -1) return read_to_end(t, self);
    OWNED Value bytes = TRY(bytes_new(t, size));
    Value count = TRY(read_fully(t, self, bytes_data(bytes), size));
    if (is_none(count)) return VALUE_NONE;
    TRY(bytes_resize(t, &bytes, small_int_value(count)));
    return take(&bytes);
}

Value buffered_read1(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    HOLD_BUFFERED(t, self);
    TRY(start_reading(t, self, "read of closed file"));
    size_t size = args[0].index < 0 ? self->capacity : (size_t)args[0].index;
    if (size == 0 || buffered_ahead(self) > 0) return take_bytes(t, self, MIN(size, buffered_ahead(self)));
    OWNED Value bytes = TRY(bytes_new(t, size));
    Value count = TRY(read_around_buffer(t, self, bytes_data(bytes), size));
    TRY(bytes_resize(t, &bytes, is_none(count) ? 0 : small_int_value(count)));
    return take(&bytes);
}

Value buffered_readinto(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    HOLD_BUFFERED(t, self);
    TRY(start_reading(t, self, "readinto of closed file"));
    return read_fully(t, self, args[0].buffer->data, args[0].buffer->length);
}

Value buffered_readinto1(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    HOLD_BUFFERED(t, self);
    TRY(start_reading(t, self, "readinto of closed file"));
    char *data = args[0].buffer->data;
    size_t size = args[0].buffer->length;
    size_t total = take_into(self, data, size);
    bool is_large = size - total > self->capacity;
    if (total == size || (total > 0 && !is_large)) return small_int(total);

    Value count = TRY(is_large ? read_around_buffer(t, self, data + total, size - total) : refill(t, self));
    if (is_none(count)) return total > 0 ? small_int(total) : VALUE_NONE;
    return small_int(total + (is_large ? (size_t)small_int_value(count) : take_into(self, data, size)));
}

Value buffered_peek(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    HOLD_BUFFERED(t, self);
    TRY(start_reading(t, self, "peek of closed file"));
    if (buffered_ahead(self) == 0) TRY(refill(t, self));
    return bytes_from(t, self->data + self->read_start, buffered_ahead(self));
}

static Value read_line_slowly(Thread *t, Buffered *self, size_t limit) {
    HOLD_BUFFERED(t, self);
    TRY(start_reading(t, self, "readline of closed file"));
    BYTES_BUILDER(line);
    while (line.length < limit && !line.failed) {
        if (buffered_ahead(self) == 0 && is_nothing(TRY(refill(t, self)))) break;
        const char *start = self->data + self->read_start;
        size_t count = MIN(buffered_ahead(self), limit - line.length);
        const char *ending = memchr(start, '\n', count);
        if (ending) count = ending + 1 - start;
        str_builder_append_chars(&line, 1, start, count);
        self->read_start += count;
        if (ending) break;
    }
    return str_builder_finish(t, &line);
}

Value buffered_readline(Thread *t, Value stream, const Arg *args) {
    Buffered *self = AS(Buffered, stream);
    size_t limit = args[0].index < 0 ? SIZE_MAX : (size_t)args[0].index;
    if (count_ready(self) > 0) {
        const char *start = self->data + self->read_start;
        const char *ending = memchr(start, '\n', MIN(buffered_ahead(self), limit));
        if (ending) return take_bytes(t, self, ending + 1 - start);
    }
    return read_line_slowly(t, self, limit);
}
