// BufferedReader, BufferedWriter and BufferedRandom: one structure, with a buffer that holds either bytes read ahead
// or bytes yet to be written, never both. Turning from one to the other empties it.
//
// Whatever calls the raw stream holds the lock. What only copies to or from the buffer lets no other thread run, so it
// need only see that the lock is free.
#pragma once
#include "modules/io/file.h"
#include "runtime/lock.h"

enum { POSITION_UNKNOWN = -1 };

typedef struct {
    Stream stream;
    Value raw;   // VALUE_EMPTY before __init__ and after detach.
    char *data;  // NULL once closed.
    size_t capacity;
    size_t read_start, read_end;    // The bytes read ahead. Those before them came just before them in the file.
    size_t write_start, write_end;  // The bytes yet to be written.
    int64_t raw_position;           // Or POSITION_UNKNOWN.
    Lock lock;
    const Thread *lock_holder;
    bool is_readable, is_writable, is_detached, is_finalizing;
} Buffered;

extern Type buffered_reader_type, buffered_writer_type, buffered_random_type;

// `type` is one of those three.
Value buffered_new(Thread *t, Type *type, Value raw, ssize_t capacity);

ALWAYS_INLINE size_t buffered_ahead(const Buffered *self) { return self->read_end - self->read_start; }

// True if the stream is sure to be open; false if only the raw stream's `closed` can tell.
ALWAYS_INLINE bool buffered_is_surely_open(const Buffered *self) {
    return self->data && is_object(self->raw) && has_type(self->raw, &file_type) &&
           AS(File, self->raw)->descriptor >= 0;
}

Value buffered_is_closed(Thread *t, Buffered *self);
// `complaint` is the message if it is closed.
Value buffered_require_open(Thread *t, Buffered *self, const char *complaint);

// Takes the lock of a stream that is still attached by then. Use it through HOLD_BUFFERED.
Value buffered_lock(Thread *t, Buffered *self);
void buffered_unlock(Buffered *const *held);
// Holds the lock until the scope ends.
#define HOLD_BUFFERED(t, self)   \
    TRY(buffered_lock(t, self)); \
    __attribute__((cleanup(buffered_unlock))) Buffered *const held_ UNUSED = self

// These need the lock.

// Writes out all that is waiting.
Value buffered_drain(Thread *t, Buffered *self);
// Forgets what was read ahead, and moves the raw stream back over it.
Value buffered_rewind(Thread *t, Buffered *self);
// Notes that `count` bytes have gone to or come from the raw stream.
ALWAYS_INLINE void buffered_advance(Buffered *self, size_t count) {
    if (self->raw_position != POSITION_UNKNOWN &&
        __builtin_add_overflow(self->raw_position, count, &self->raw_position)) {
        self->raw_position = POSITION_UNKNOWN;
    }
}

// The methods that move data (buffered_transfer.c).
NativeFunction buffered_read, buffered_read1, buffered_readinto, buffered_readinto1, buffered_readline, buffered_peek;
NativeFunction buffered_write;
// The `write` method, for bytes that stay put while it runs.
Value buffered_write_from(Thread *t, Buffered *self, const char *data, size_t size);
