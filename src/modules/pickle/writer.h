// One act of pickling. The Writer holds all that the act needs, so a hook that calls the Pickler again cannot upset it.
#pragma once

#include "base/integer.h"
#include "modules/pickle/shared.h"
#include "object/identity_table.h"
#include "object/str_builder.h"

// The lists and dicts that are open, for finding cycles when there is no memo.
typedef struct Nesting {
    Value container;
    const struct Nesting *outer;
} Nesting;

enum { PLAIN_KIND_COUNT = 8 };

typedef struct {
    Thread *t;
    IdentityTable *memo;  // The objects that have been pickled.
    StrBuilder *out;
    int protocol;
    bool fixes_imports;
    bool is_fast;  // Nothing goes in the memo.
    // Owned, and each may be VALUE_EMPTY.
    Value write, persistent_id, reducer_override, reducers, buffer_callback;

    bool is_framing;
    size_t frame_start;  // In `out`, where the header of the open frame goes.
    const Nesting *nesting;
    bool has_private_memo;  // No program can see the memo, so an object that cannot recur needs only a number.
    size_t unlisted_count;  // Of such objects.
    uint64_t plain_kinds[PLAIN_KIND_COUNT];  // The classes and shapes last found to pickle in the default way.
} Writer;

// output.c

enum { FRAME_HEADER_SIZE = 1 + sizeof(uint64_t), FRAME_TARGET_SIZE = 64 * 1024 };

ALWAYS_INLINE char *writer_end(const Writer *w) { return (char *)w->out->data + w->out->length; }

ALWAYS_INLINE void write_data(Writer *w, const void *data, size_t length) {
    if (!str_builder_reserve(w->out, length, 0)) return;
    memcpy(writer_end(w), data, length);
    w->out->length += length;
}

ALWAYS_INLINE void write_byte(Writer *w, int byte) { write_data(w, &(char){(char)byte}, 1); }

// For a number or an escape.
PRINTF_LIKE(2, 3) void write_formatted(Writer *w, const char *format, ...);

// An opcode and then a little-endian number of `size` bytes.
ALWAYS_INLINE void write_numbered(Writer *w, int opcode, size_t size, uint64_t number) {
    if (!str_builder_reserve(w->out, 1 + size, 0)) return;
    *writer_end(w) = (char)opcode;
    integer_store(writer_end(w) + 1, size, true, number);
    w->out->length += 1 + size;
}

void write_line(Writer *w, int opcode, const char *text, size_t length);
// Writes data whose length takes `size` bytes. If it is large and there is a file, it goes there straight from
// `source`, unless that is VALUE_EMPTY.
Value write_sized(Writer *w, int opcode, size_t size, const void *data, size_t length, Value source);
// Ends the open frame, hands what there is to the file if there is one, and starts a new frame.
Value write_frame_break(Writer *w);
// Writes a whole pickle, and returns it as bytes if there is no file.
Value write_pickle(Writer *w, Value object);
void writer_free(Writer *w);

// save.c

Value save(Writer *w, Value object);
// Tells the unpickler to remember what is on top of its stack: `object`, or something that cannot recur if that is
// VALUE_EMPTY.
Value save_remember(Writer *w, Value object);
// Refers to `object`, if it has been remembered, and says whether it had.
bool save_reference(Writer *w, Value object);
// Adds an iterator's items, or its pairs, to what is on top of the stack.
Value save_iterated(Writer *w, Value iterator, bool has_pairs);

// reduce.c

// Pickles an object of no built-in kind.
Value save_instance(Writer *w, Value object);
// Pickles `object` as callable(*arguments). Consumes `arguments`, which may be VALUE_ERROR.
Value save_as_call(Writer *w, Value object, Value callable, Value arguments);
