// The pickler's output. From protocol 4 on it is cut into frames, so that a reader can fetch one at a time. Room for a
// frame's header is left when the frame opens, and taken back if the frame stays too short to be worth one.
#include <stdio.h>

#include "modules/pickle/writer.h"

enum { SHORTEST_FRAME = 4 };

static void open_frame(Writer *w) {
    if (!w->is_framing) return;
    w->frame_start = w->out->length;
    write_numbered(w, PICKLE_FRAME, sizeof(uint64_t), 0);
}

static void close_frame(Writer *w) {
    if (!w->is_framing || w->out->failed) return;
    char *header = (char *)w->out->data + w->frame_start;
    size_t size = w->out->length - w->frame_start - FRAME_HEADER_SIZE;
    if (size >= SHORTEST_FRAME) {
        integer_store(header + 1, sizeof(uint64_t), true, size);
    } else {
        memmove(header, header + FRAME_HEADER_SIZE, size);
        w->out->length -= FRAME_HEADER_SIZE;
    }
}

// Consumes `data`.
static Value send(Writer *w, Value data) {
    OWNED Value held = TRY(data);
    TRY_DISCARD(CALL(w->t, w->write, held));
    return VALUE_NONE;
}

Value write_frame_break(Writer *w) {
    close_frame(w);
    if (!is_empty(w->write)) TRY(send(w, str_builder_finish(w->t, w->out)));
    open_frame(w);
    return w->out->failed ? raise_memory_error(w->t) : VALUE_NONE;
}

void write_formatted(Writer *w, const char *format, ...) {
    char text[sizeof "p18446744073709551615\n"];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_data(w, text, length);
}

void write_line(Writer *w, int opcode, const char *text, size_t length) {
    write_byte(w, opcode);
    write_data(w, text, length);
    write_byte(w, '\n');
}

// Large data stands between frames.
Value write_sized(Writer *w, int opcode, size_t size, const void *data, size_t length, Value source) {
    bool is_large = length >= FRAME_TARGET_SIZE;
    if (is_large) close_frame(w);
    write_numbered(w, opcode, size, length);
    if (is_large && !is_empty(w->write)) {
        OWNED Value payload = is_empty(source) ? TRY(bytes_from(w->t, data, length)) : retain(source);
        TRY(send(w, str_builder_finish(w->t, w->out)));
        TRY(send(w, take(&payload)));
    } else {
        write_data(w, data, length);
    }
    if (is_large) open_frame(w);
    return VALUE_NONE;
}

Value write_pickle(Writer *w, Value object) {
    if (w->protocol >= PROTOCOL_NEW_OBJECT) write_numbered(w, PICKLE_PROTOCOL, 1, w->protocol);
    w->is_framing = w->protocol >= PROTOCOL_FRAMES;
    open_frame(w);
    TRY(save(w, object));
    write_byte(w, PICKLE_STOP);
    close_frame(w);
    return is_empty(w->write) ? str_builder_finish(w->t, w->out) : send(w, str_builder_finish(w->t, w->out));
}

void writer_free(Writer *w) {
    const Value owned[] = {w->write, w->persistent_id, w->reducer_override, w->reducers, w->buffer_callback};
    for (size_t i = 0; i < COUNT_OF(owned); i++) release(owned[i]);
}
