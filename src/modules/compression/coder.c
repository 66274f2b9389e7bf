// Driving a library's stream, and the methods that the compressors and decompressors share. A step runs without the
// global lock, so each method holds the coder's own from start to end.
#include "modules/compression/coder.h"

Value coder_new(Thread *t, Type *type, const Engine *engine) {
    Value self = TRY(object_new(t, type, 0));
    AS(Coder, self)->engine = engine;
    AS(Coder, self)->unused_data = EMPTY_BYTES;
    AS(Coder, self)->needs_input = true;
    return self;
}

void coder_end(Coder *coder) {
    if (coder->is_live) coder->engine->end(coder);
    coder->is_live = false;
}

void coder_destroy(Object *coder) { coder_end((Coder *)coder); }

// Steps until the room is full or there is no more to do. It takes several only when a size exceeds 32 bits.
static Step fill(Coder *coder, Flow *flow, int action) {
    for (;;) {
        bool is_partial = flow->input_size > UINT32_MAX || flow->output_size > UINT32_MAX;
        size_t remaining = flow->input_size + flow->output_size;
        Step step =
            coder->engine->step(coder, flow, flow->input_size > UINT32_MAX ? coder->engine->run_action : action);
        bool has_moved = flow->input_size + flow->output_size < remaining;
        if (step != STEP_PAUSED || flow->output_size == 0 || !has_moved) return step;
        if (!is_partial && flow->input_size == 0 && action != coder->engine->finish_action) return step;
    }
}

Value coder_pump(Thread *t, Coder *coder, Flow *flow, int action, size_t first_size, size_t limit) {
    size_t capacity = MIN(first_size, limit), length = 0;
    OWNED Value output = TRY(bytes_new(t, capacity));
    for (;;) {
        flow->output = bytes_data(output) + length;
        flow->output_size = capacity - length;
        Step step = WITHOUT_LOCK(t, fill(coder, flow, action));
        if (step == STEP_FAILED) return coder->engine->raise(t, coder);
        coder->has_ended |= step == STEP_ENDED;
        length = capacity - flow->output_size;
        if (step == STEP_ENDED || length < capacity || length == limit) break;
        capacity += MIN(MAX(capacity, FIRST_OUTPUT_SIZE), limit - capacity);
        TRY(bytes_resize(t, &output, capacity));
    }
    TRY(bytes_resize(t, &output, length));
    return take(&output);
}

// Compressors

static Value compressor_compress(Thread *t, Value self, const Arg *args) {
    Coder *coder = AS(Coder, self);
    HOLD_CODER(t, coder);
    if (!coder->is_live) return raise_error(t, &value_error_type, "Compressor has been flushed");
    if (args[0].buffer->length == 0) return EMPTY_BYTES;
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    return coder_pump(t, coder, &flow, coder->engine->run_action, FIRST_OUTPUT_SIZE, SIZE_MAX);
}

static Value compressor_flush(Thread *t, Value self, const Arg *args) {
    Coder *coder = AS(Coder, self);
    HOLD_CODER(t, coder);
    if (!coder->is_live) return raise_error(t, &value_error_type, "Repeated call to flush()");
    Value output = coder_pump(t, coder, &(Flow){0}, coder->engine->finish_action, FIRST_OUTPUT_SIZE, SIZE_MAX);
    coder_end(coder);
    return output;
}

const Method compressor_methods[] = {
    {"compress($self, data: buffer, /)", compressor_compress, "Take more data and return what output is ready."},
    {"flush($self, /)", compressor_flush, "End the stream and return the rest of the output."},
    {0},
};

// Decompressors

// Makes the backlog, followed by `data`, the input.
static Value resume_backlog(Thread *t, Coder *coder, const BufferView *data, Flow *flow) {
    const char *rest = bytes_data(coder->backlog) + coder->backlog_used;
    size_t size = bytes_length(coder->backlog) - coder->backlog_used;
    if (data->length > 0) {
        Value joined = TRY(bytes_new(t, size + data->length));
        memcpy(mempcpy(bytes_data(joined), rest, size), data->data, data->length);
        replace(&coder->backlog, joined);
        coder->backlog_used = 0;
        rest = bytes_data(joined);
    }
    *flow = (Flow){rest, size + data->length};
    return VALUE_NONE;
}

static Value keep_unread(Thread *t, Coder *coder, const Flow *flow) {
    if (coder->has_ended) replace(&coder->unused_data, TRY(bytes_from(t, flow->input, flow->input_size)));
    if (coder->has_ended || flow->input_size == 0) {
        clear(&coder->backlog);
        return VALUE_NONE;
    }
    if (is_empty(coder->backlog)) coder->backlog = TRY(bytes_from(t, flow->input, flow->input_size));
    coder->backlog_used = bytes_length(coder->backlog) - flow->input_size;
    return VALUE_NONE;
}

static Value decompressor_decompress(Thread *t, Value self, const Arg *args) {
    enum { LARGEST_FIRST_SIZE = 1 << 20 };
    Coder *coder = AS(Coder, self);
    HOLD_CODER(t, coder);
    if (coder->has_ended) return raise_error(t, &eof_error_type, "%s", coder->engine->ended_message);
    if (!coder->is_live) return raise_error(t, &value_error_type, "Decompressor is unusable after a previous error");
    Flow flow = {args[0].buffer->data, args[0].buffer->length};
    if (!is_empty(coder->backlog)) TRY(resume_backlog(t, coder, args[0].buffer, &flow));
    // A caller who names a limit is likely to get that much.
    bool is_limited = args[1].index >= 0;
    OWNED Value output =
        coder_pump(t, coder, &flow, coder->engine->run_action, is_limited ? LARGEST_FIRST_SIZE : FIRST_OUTPUT_SIZE,
                   is_limited ? (size_t)args[1].index : SIZE_MAX);
    if (is_error(output)) flow.input_size = 0;
    TRY(keep_unread(t, coder, &flow));
    // With the limit reached there may be more to come, though all the input has been read.
    coder->needs_input = !coder->has_ended && flow.input_size == 0 && flow.output_size > 0;
    return take(&output);
}

const Method decompressor_methods[] = {
    {"decompress($self, /, data: buffer, max_length: index = -1)", decompressor_decompress,
     "Take more data and return what it gives, up to max_length bytes. The rest is kept for the next call."},
    {0},
};

const Member decompressor_members[] = {
    {"eof", MEMBER_BOOL, offsetof(Coder, has_ended), .doc = "Whether the stream has ended."},
    {"needs_input", MEMBER_BOOL, offsetof(Coder, needs_input), .doc = "Whether more output needs more input."},
    {"unused_data", MEMBER_VALUE, offsetof(Coder, unused_data), .doc = "What came after the end of the stream."},
    {0},
};
