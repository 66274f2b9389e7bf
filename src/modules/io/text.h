// TextIOWrapper: text over a binary stream. Written text waits, encoded, in `pending`; text is read a chunk at a time
// into `decoded`.
//
// It has no lock. Any call out may let other code use the same stream, or detach it, so each field is read afresh
// afterwards and the binary stream is reached only through TEXT_CALL.
#pragma once
#include "base/buffer.h"
#include "modules/io/buffered.h"
#include "modules/io/decoder.h"

typedef struct {
    Stream stream;
    Value binary;  // VALUE_EMPTY before __init__ and after detach.
    Value encoding;
    Value encoder;  // The incremental encoder, for ENCODING_OTHER.
    Value decoded;  // Or VALUE_EMPTY.
    // For tell(): the bytes that `decoded` came from, when fed to a decoder in the state `snapshot_flags`.
    Value snapshot;
    Decoder decoder;
    uint64_t snapshot_flags;
    size_t decoded_used;
    Buffer pending;
    ssize_t chunk_size;
    NewlineMode newline_mode;
    bool is_readable, is_writable, is_seekable;
    bool can_tell;  // False during iteration, which keeps no snapshot.
    bool has_read1, buffers_lines, writes_through;
    bool is_detached, is_finalizing;
} TextStream;

extern Type text_wrapper_type;

// TextIOWrapper(binary, encoding, errors, newline, buffers_lines); the texts are NULL for None.
Value text_stream_new(Thread *t, Value binary, const char *encoding, const char *errors, const char *newline,
                      bool buffers_lines);

// Warns, if asked to, that an encoding was left to the locale.
Value text_warn_of_default_encoding(Thread *t, int stack_level);

Value text_require_attached(Thread *t, const TextStream *self);
Value text_require_open_slowly(Thread *t, TextStream *self);

ALWAYS_INLINE Value text_require_open(Thread *t, TextStream *self) {
    if (LIKELY(has_type(value_of(self), &text_wrapper_type) && !is_empty(self->binary))) {
        const Type *type = type_of(self->binary);
        bool is_buffered =
            type == &buffered_writer_type || type == &buffered_reader_type || type == &buffered_random_type;
        if (is_buffered && buffered_is_surely_open(AS(Buffered, self->binary))) return VALUE_NONE;
    }
    return text_require_open_slowly(t, self);
}

// Calls a method of the binary stream.
#define TEXT_CALL(t, self, name, ...) \
    (is_error(text_require_attached(t, self)) ? VALUE_ERROR : STREAM_CALL(t, (self)->binary, name, ##__VA_ARGS__))

// Makes `text`, which is consumed and may be VALUE_EMPTY, what the next read starts with.
ALWAYS_INLINE void text_set_decoded(TextStream *self, Value text) {
    self->decoded_used = 0;
    replace(&self->decoded, text);
}

// Hands the pending bytes to the binary stream.
Value text_pass_on(Thread *t, TextStream *self);
// Tells the encoder whether it is at the start of the stream, the only place for a byte order mark.
Value text_position_encoder(Thread *t, TextStream *self, bool is_at_start);

// The methods that move data (text_transfer.c) and the position (text_position.c).
NativeFunction text_write, text_read, text_readline, text_tell, text_seek;
Value text_next(Thread *t, Value self);
