// Reading and writing text.
#include "modules/io/text.h"
#include "object/codec.h"
#include "object/str_builder.h"

// Writing

Value text_pass_on(Thread *t, TextStream *self) {
    if (self->pending.length == 0) return VALUE_NONE;
    if (!is_empty(self->binary) && stream_is_plain(self->binary, &buffered_writer_type)) {
        // The bytes are set aside, since whoever writes meanwhile would move them.
        OWNED Value binary = retain(self->binary);
        Buffer bytes = self->pending;
        self->pending = (Buffer){0};
        Value result = buffered_write_from(t, AS(Buffered, binary), bytes.data, bytes.length);
        bytes.length = 0;
        if (self->pending.data) {
            buffer_free(&bytes);
        } else {
            self->pending = bytes;
        }
        return is_error(result) ? result : VALUE_NONE;
    }
    OWNED Value bytes = TRY(bytes_from(t, self->pending.data, self->pending.length));
    self->pending.length = 0;
    TRY_DISCARD(TEXT_CALL(t, self, NAME(write), bytes));
    return VALUE_NONE;
}

static Value encode(Thread *t, TextStream *self, Value text) {
    OWNED Value handler = retain(self->decoder.errors);
    const char *errors = str_utf8(t, handler, NULL);
    switch (self->decoder.encoding) {
        case ENCODING_UTF8: return str_to_utf8(t, text, errors);
        case ENCODING_ASCII: return str_to_ascii(t, text, errors);
        case ENCODING_LATIN1: return str_to_latin1(t, text, errors);
        case ENCODING_OTHER: break;
    }
    OWNED Value bytes = TRY(STREAM_CALL(t, self->encoder, NAME(encode), text));
    if (is_bytes(bytes)) return take(&bytes);
    return raise_error(t, &type_error_type, "encoder should return a bytes object, not '%T'", bytes);
}

// A large piece goes to the binary stream by itself, uncopied.
static Value write_large(Thread *t, TextStream *self, const char *data, size_t size, Value bytes) {
    while (self->pending.length > 0) TRY(text_pass_on(t, self));
    TRY(text_require_attached(t, self));
    OWNED Value binary = retain(self->binary);
    if (stream_is_plain(binary, &buffered_writer_type)) return buffered_write_from(t, AS(Buffered, binary), data, size);
    OWNED Value piece = is_empty(bytes) ? TRY(bytes_from(t, data, size)) : retain(bytes);
    TRY_DISCARD(STREAM_CALL(t, binary, NAME(write), piece));
    return VALUE_NONE;
}

// `bytes` is the object that holds the data, or VALUE_EMPTY.
ALWAYS_INLINE Value write_encoded(Thread *t, TextStream *self, const char *data, size_t size, Value bytes) {
    if (size >= (size_t)self->chunk_size) return write_large(t, self, data, size, bytes);
    if (!buffer_reserve(&self->pending, size)) {
        self->pending.failed = false;
        return raise_memory_error(t);
    }
    memcpy(self->pending.data + self->pending.length, data, size);
    self->pending.length += size;
    return self->pending.length >= (size_t)self->chunk_size ? text_pass_on(t, self) : VALUE_NONE;
}

static Value encode_and_write(Thread *t, TextStream *self, Value text) {
    OWNED Value rewritten = TRY(newlines_rewrite(t, self->newline_mode, text));
    OWNED Value bytes = TRY(encode(t, self, rewritten));
    return write_encoded(t, self, bytes_data(bytes), bytes_length(bytes), bytes);
}

Value text_write(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    Value text = args[0].value;
    if (!is_str(text)) return raise_error(t, &type_error_type, "write() argument must be str, not %T", text);
    TRY(text_require_open(t, self));
    if (!self->is_writable) return raise_unsupported(t, "not writable");

    size_t length = str_length(text);
    if (str_is_ascii(text) && self->decoder.encoding != ENCODING_OTHER && !newline_mode_rewrites(self->newline_mode)) {
        TRY(write_encoded(t, self, str_data(text), length, VALUE_EMPTY));
    } else {
        TRY(encode_and_write(t, self, text));
    }

    bool must_flush = self->buffers_lines && newlines_find(NEWLINE_ANY, str_width(text), str_data(text), 0, length);
    if (must_flush || self->writes_through) TRY(text_pass_on(t, self));
    if (must_flush) TRY_DISCARD(TEXT_CALL(t, self, NAME(flush)));
    if (self->is_readable) {
        text_set_decoded(self, VALUE_EMPTY);
        clear(&self->snapshot);
        TRY(decoder_reset(t, &self->decoder));
    }
    return small_int(length);
}

// Reading

static size_t count_unread(const TextStream *self) {
    return is_empty(self->decoded) ? 0 : str_length(self->decoded) - self->decoded_used;
}

static Value take_text(Thread *t, TextStream *self, size_t count) {
    if (count == 0) return EMPTY_STR;
    Value text = TRY(str_slice(t, self->decoded, self->decoded_used, self->decoded_used + count));
    self->decoded_used += count;
    return text;
}

static void move_text(TextStream *self, StrBuilder *destination, size_t count) {
    if (count > 0) str_builder_append_slice(destination, self->decoded, self->decoded_used, self->decoded_used + count);
    self->decoded_used += count;
}

static Value read_bytes(Thread *t, TextStream *self, size_t size) {
    Value method = self->has_read1 ? NAME(read1) : NAME(read);
    OWNED Value input = TRY(TEXT_CALL(t, self, method, small_int(MIN(size, SMALL_INT_MAX))));
    if (is_bytes(input)) return take(&input);
    if (has_buffer(input)) return bytes_from_object(t, input);
    return raise_error(t, &type_error_type, "underlying %U() should have returned a bytes-like object, not '%T'",
                       method, input);
}

// Replaces the decoded text, all of which has been read, with the next chunk. A predicate: whether there may be more.
static Value read_chunk(Thread *t, TextStream *self, size_t wanted) {
    if (!self->is_readable) return raise_unsupported(t, "not readable");
    uint64_t flags = 0;
    OWNED Value held = self->can_tell ? TRY(decoder_get_state(t, &self->decoder, &flags)) : VALUE_EMPTY;
    OWNED Value input = TRY(read_bytes(t, self, MAX(wanted, (size_t)self->chunk_size)));
    bool is_at_end = bytes_length(input) == 0;
    text_set_decoded(self, TRY(decoder_feed(t, &self->decoder, input, is_at_end)));
    if (!is_empty(held)) {
        self->snapshot_flags = flags;
        replace(&self->snapshot,
                bytes_length(held) ? TRY(bytes_join_values(t, VALUE_EMPTY, VALUES(held, input))) : retain(input));
    }
    return bool_from(!is_at_end || count_unread(self) > 0);
}

static Value read_to_end(Thread *t, TextStream *self) {
    OWNED Value input = TRY(TEXT_CALL(t, self, NAME(read)));
    OWNED Value rest = TRY(decoder_feed(t, &self->decoder, input, true));
    OWNED Value start = TRY(take_text(t, self, count_unread(self)));
    if (!is_empty(self->snapshot)) text_set_decoded(self, VALUE_EMPTY);
    clear(&self->snapshot);
    return str_concatenate(t, start, rest);
}

Value text_read(Thread *t, Value stream, const Arg *args) {
    TextStream *self = AS(TextStream, stream);
    TRY(text_require_open(t, self));
    if (!self->is_readable) return raise_unsupported(t, "not readable");
    TRY(text_pass_on(t, self));
    if (args[0].index < 0) return read_to_end(t, self);

    size_t size = args[0].index;
    if (size <= count_unread(self)) return take_text(t, self, size);
    STR_BUILDER(text);
    do {
        move_text(self, &text, MIN(size - text.length, count_unread(self)));
    } while (text.length < size && !text.failed && TRY_TEST(read_chunk(t, self, size - text.length)));
    return str_builder_finish(t, &text);
}

// The length of the line that ends within the next `count` characters, or zero if none does.
static size_t measure_line(const TextStream *self, size_t count) {
    if (count == 0) return 0;
    size_t start = self->decoded_used;
    size_t end =
        newlines_find(self->newline_mode, str_width(self->decoded), str_data(self->decoded), start, start + count);
    return end ? end - start : 0;
}

// Whether a \r\n ending lies across two chunks, which only the decoding of universal newlines prevents.
static bool completes_ending(const TextStream *self, const StrBuilder *line) {
    return self->newline_mode == NEWLINE_CRLF && line->length > 0 && count_unread(self) > 0 &&
           chars_get(line->width, line->data, line->length - 1) == '\r' &&
           str_char_at(self->decoded, self->decoded_used) == '\n';
}

static NOINLINE Value read_line_across_chunks(Thread *t, TextStream *self, size_t limit) {
    STR_BUILDER(line);
    while (line.length < limit && !line.failed) {
        if (count_unread(self) == 0 && !TRY_TEST(read_chunk(t, self, 0))) {
            text_set_decoded(self, VALUE_EMPTY);
            clear(&self->snapshot);
            break;
        }
        size_t count = MIN(count_unread(self), limit - line.length);
        size_t length = completes_ending(self, &line) ? 1 : measure_line(self, count);
        move_text(self, &line, length ? length : count);
        if (length) break;
    }
    return str_builder_finish(t, &line);
}

static Value read_line(Thread *t, TextStream *self, size_t limit) {
    TRY(text_require_open(t, self));
    if (self->pending.length > 0) TRY(text_pass_on(t, self));
    size_t length = measure_line(self, MIN(count_unread(self), limit));
    return length ? take_text(t, self, length) : read_line_across_chunks(t, self, limit);
}

Value text_readline(Thread *t, Value self, const Arg *args) {
    return read_line(t, AS(TextStream, self), args[0].index < 0 ? SIZE_MAX : (size_t)args[0].index);
}

Value text_next(Thread *t, Value stream) {
    TextStream *self = AS(TextStream, stream);
    self->can_tell = false;
    OWNED Value line = TRY(has_type(stream, &text_wrapper_type) ? read_line(t, self, SIZE_MAX)
                                                                : CALL_METHOD(t, stream, NAME(readline)));
    if (!is_str(line)) {
        return raise_error(t, &os_error_type, "readline() should have returned a str object, not '%T'", line);
    }
    if (str_length(line) > 0) return take(&line);
    clear(&self->snapshot);
    self->can_tell = self->is_seekable;
    return VALUE_EXHAUSTED;
}
