// The pickler's output. From protocol 4 on it is cut into frames, so that a reader can fetch one at a time. Room for a
// frame's header is left when the frame opens, and taken back if the frame stays too short to be worth one.
#include "modules/pickle/writer.h"

enum { SHORTEST_FRAME = 4 };

static void open_frame(Writer *w) {
    if (!w->is_framing) return;
    w->frame_start = w->out.length;
    write_numbered(w, PICKLE_FRAME, sizeof(uint64_t), 0);
}

static void close_frame(Writer *w) {
    if (!w->is_framing || w->out.failed) return;
    char *header = w->out.data + w->frame_start;
    size_t size = w->out.length - w->frame_start - FRAME_HEADER_SIZE;
    if (size >= SHORTEST_FRAME) {
        integer_store(header + 1, sizeof(uint64_t), true, size);
    } else {
        memmove(header, header + FRAME_HEADER_SIZE, size);
        w->out.length -= FRAME_HEADER_SIZE;
    }
}

static Value take_output(Writer *w) {
    if (w->out.failed) return raise_memory_error(w->t);
    size_t length = w->out.length;
    w->out.length = 0;
    return bytes_from(w->t, w->out.data, length);
}

// Consumes `data`.
static Value send(Writer *w, Value data) {
    OWNED Value held = TRY(data);
    TRY_DISCARD(CALL(w->t, w->write, held));
    return VALUE_NONE;
}

Value write_frame_break(Writer *w) {
    close_frame(w);
    if (!is_empty(w->write)) TRY(send(w, take_output(w)));
    open_frame(w);
    return w->out.failed ? raise_memory_error(w->t) : VALUE_NONE;
}

void write_line(Writer *w, int opcode, const char *text, size_t length) {
    write_opcode(w, opcode);
    buffer_append(&w->out, text, length);
    buffer_append_byte(&w->out, '\n');
}

// Large data stands between frames.
Value write_sized(Writer *w, int opcode, size_t size, const void *data, size_t length, Value source) {
    bool is_large = length >= FRAME_TARGET_SIZE;
    if (is_large) close_frame(w);
    write_numbered(w, opcode, size, length);
    if (is_large && !is_empty(w->write)) {
        OWNED Value payload = is_empty(source) ? TRY(bytes_from(w->t, data, length)) : retain(source);
        TRY(send(w, take_output(w)));
        TRY(send(w, take(&payload)));
    } else {
        buffer_append(&w->out, data, length);
    }
    if (is_large) open_frame(w);
    return VALUE_NONE;
}

Value write_pickle(Writer *w, Value object) {
    if (w->protocol >= PROTOCOL_NEW_OBJECT) write_numbered(w, PICKLE_PROTOCOL, 1, w->protocol);
    w->is_framing = w->protocol >= PROTOCOL_FRAMES;
    open_frame(w);
    TRY(save(w, object));
    write_opcode(w, PICKLE_STOP);
    close_frame(w);
    return is_empty(w->write) ? take_output(w) : send(w, take_output(w));
}

void writer_free(Writer *w) {
    buffer_free(&w->out);
    const Value owned[] = {w->write, w->persistent_id, w->reducer_override, w->reducers, w->buffer_callback};
    for (size_t i = 0; i < COUNT_OF(owned); i++) release(owned[i]);
}
