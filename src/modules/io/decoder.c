// Decoders, and IncrementalNewlineDecoder, which is one as a Python object.
#include "modules/io/decoder.h"

#include "object/codec.h"

static Value decode_utf8(Thread *t, Decoder *decoder, const char *data, size_t size, const char *errors,
                         bool is_final) {
    OWNED Value joined = VALUE_EMPTY;
    if (decoder->held_size > 0) {
        joined = TRY(bytes_new(t, decoder->held_size + size));
        char *rest = mempcpy(bytes_data(joined), decoder->held, decoder->held_size);
        if (size > 0) memcpy(rest, data, size);
        data = bytes_data(joined);
        size = bytes_length(joined);
    }
    size_t consumed = size;
    Value text = TRY(utf8_to_str(t, data, size, errors, is_final ? NULL : &consumed));
    decoder->held_size = MIN(size - consumed, sizeof decoder->held);
    if (decoder->held_size > 0) memcpy(decoder->held, data + consumed, decoder->held_size);
    return text;
}

static Value decode_here(Thread *t, Decoder *decoder, Value input, bool is_final) {
    SCOPED_VIEW BufferView view = {0};
    TRY(buffer_view_acquire(t, input, &view, BUFFER_SIMPLE));
    OWNED Value handler = retain(decoder->errors);
    const char *errors = str_utf8(t, handler, NULL);
    switch (decoder->encoding) {
        case ENCODING_UTF8: return decode_utf8(t, decoder, view.data, view.length, errors, is_final);
        case ENCODING_ASCII: return ascii_to_str(t, view.data, view.length, errors);
        default: return str_from_chars(t, 1, view.data, view.length);
    }
}

static Value decode(Thread *t, Decoder *decoder, Value input, bool is_final) {
    if (decoder->encoding != ENCODING_OTHER) return decode_here(t, decoder, input, is_final);
    if (!is_given(decoder->object)) return retain(input);
    return STREAM_CALL(t, decoder->object, NAME(decode), input, bool_from(is_final));
}

Value decoder_feed(Thread *t, Decoder *decoder, Value input, bool is_final) {
    OWNED Value text = TRY(decode(t, decoder, input, is_final));
    if (!is_str(text)) return raise_error(t, &type_error_type, "decoder should return a string result, not '%T'", text);
    return decoder->reads_newlines ? newline_reader_feed(t, &decoder->newlines, text, is_final) : take(&text);
}

static Value unpack_state(Thread *t, Value state, const char *complaint, uint64_t *flags) {
    if (!is_tuple(state) || tuple_length(state) != 2 || !is_int(tuple_items(state)[1])) {
        return raise_error(t, &type_error_type, "%s", complaint);
    }
    *flags = int_low_bits(tuple_items(state)[1]);
    return retain(tuple_items(state)[0]);
}

static Value get_codec_state(Thread *t, Decoder *decoder, uint64_t *flags) {
    *flags = 0;
    if (!is_given(decoder->object)) return bytes_from(t, decoder->held, decoder->held_size);
    OWNED Value state = TRY(STREAM_CALL(t, decoder->object, NAME(getstate)));
    OWNED Value held = TRY(unpack_state(t, state, "illegal decoder state", flags));
    if (is_bytes(held)) return take(&held);
    return raise_error(t, &type_error_type, "illegal decoder state: the first item should be a bytes object, not '%T'",
                       held);
}

Value decoder_get_state(Thread *t, Decoder *decoder, uint64_t *flags) {
    Value held = TRY(get_codec_state(t, decoder, flags));
    if (decoder->reads_newlines) *flags = *flags << 1 | decoder->newlines.holds_return;
    return held;
}

Value decoder_set_state(Thread *t, Decoder *decoder, Value held, uint64_t flags) {
    if (decoder->reads_newlines) {
        decoder->newlines.holds_return = flags & 1;
        flags >>= 1;
    }
    if (is_given(decoder->object)) {
        OWNED Value state = TRY(TUPLE_OWNED(t, retain(held), int_from_unsigned(t, flags)));
        TRY_DISCARD(STREAM_CALL(t, decoder->object, NAME(setstate), state));
    } else if (decoder->encoding == ENCODING_UTF8) {
        decoder->held_size = MIN((size_t)bytes_length(held), sizeof decoder->held);
        memcpy(decoder->held, bytes_data(held), decoder->held_size);
    }
    return VALUE_NONE;
}

Value decoder_reset(Thread *t, Decoder *decoder) {
    decoder->held_size = 0;
    decoder->newlines = (NewlineReader){.translates = decoder->newlines.translates};
    if (is_given(decoder->object)) TRY_DISCARD(STREAM_CALL(t, decoder->object, NAME(reset)));
    return VALUE_NONE;
}

// The type

typedef struct {
    Object header;
    Decoder decoder;
} NewlineDecoder;

#define TRY_DECODER(t, self)                                                                             \
    ({                                                                                                   \
        Decoder *decoder_ = &AS(NewlineDecoder, self)->decoder;                                          \
        if (is_empty(decoder_->object)) {                                                                \
            return raise_error(t, &value_error_type, "IncrementalNewlineDecoder.__init__() not called"); \
        }                                                                                                \
        decoder_;                                                                                        \
    })

static Value newline_decoder_initialize(Thread *t, Value self, const Arg *args) {
    Decoder *decoder = &AS(NewlineDecoder, self)->decoder;
    decoder->reads_newlines = true;
    decoder->newlines = (NewlineReader){.translates = args[1].flag};
    replace(&decoder->object, retain(args[0].value));
    return VALUE_NONE;
}

static Value newline_decoder_decode(Thread *t, Value self, const Arg *args) {
    return decoder_feed(t, TRY_DECODER(t, self), args[0].value, args[1].flag);
}

static Value newline_decoder_getstate(Thread *t, Value self, const Arg *args) {
    uint64_t flags;
    Value held = TRY(decoder_get_state(t, TRY_DECODER(t, self), &flags));
    return TUPLE_OWNED(t, held, int_from_unsigned(t, flags));
}

static Value newline_decoder_setstate(Thread *t, Value self, const Arg *args) {
    Decoder *decoder = TRY_DECODER(t, self);
    if (!is_tuple(args[0].value)) return raise_error(t, &type_error_type, "state argument must be a tuple");
    uint64_t flags = 0;
    OWNED Value held = TRY(unpack_state(t, args[0].value, "setstate(): illegal state argument", &flags));
    return decoder_set_state(t, decoder, held, flags);
}

static Value newline_decoder_reset(Thread *t, Value self, const Arg *args) {
    return decoder_reset(t, TRY_DECODER(t, self));
}

static Value newline_decoder_get_newlines(Thread *t, Value self) {
    return newline_reader_kinds(t, &TRY_DECODER(t, self)->newlines);
}

static const Method newline_decoder_methods[] = {
    {"decode($self, /, input, final: bool = False)", newline_decoder_decode, "Decode the next piece of input."},
    {"getstate($self, /)", newline_decoder_getstate, "Return the undecoded input and a number for the rest."},
    {"setstate($self, state, /)", newline_decoder_setstate, "Go back to a state that getstate returned."},
    {"reset($self, /)", newline_decoder_reset, "Go back to the first state."},
    {0},
};

static const Getter newline_decoder_getters[] = {{"newlines", newline_decoder_get_newlines}, {0}};

static TypeTable newline_decoder_table = {
    .fields = FIELDS(NewlineDecoder, decoder.object, decoder.errors),
    .create = type_create_zeroed,
    .initializer = {"IncrementalNewlineDecoder(decoder, translate: bool, errors='strict')", newline_decoder_initialize},
    .methods = newline_decoder_methods,
    .getters = newline_decoder_getters,
};

STATIC_TYPE(newline_decoder_type, .name = "_io.IncrementalNewlineDecoder", .basic_size = sizeof(NewlineDecoder),
            .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &newline_decoder_table,
            .doc = "Wraps an incremental decoder, to note the line endings that it gives and perhaps make them \\n.");
