// The _multibytecodec module: a codec as an object, and the incremental and stream classes that `encodings` derives
// from.
#include "modules/cjk/convert.h"
#include "object/attribute.h"
#include "object/buffer_view.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/heap.h"
#include "object/int.h"
#include "object/iterators.h"
#include "object/name.h"
#include "object/tuple.h"

enum { MAX_PENDING_BYTES = 8 };

typedef struct {
    Object header;
    const Codec *codec;
} CodecObject;

// An instance of any of the other four classes.
typedef struct {
    Object header;
    const Codec *codec;
    CodecState state;
    Value errors;
    Value pending;  // Input that could not yet be converted: a str or a bytes, or VALUE_EMPTY.
    Value stream;
} Converter;

static Value text_of(Thread *t, Value input) { return is_str(input) ? retain(input) : str_of(t, input); }

static Value codec_object_encode(Thread *t, Value self, const Arg *args) {
    const Codec *codec = AS(CodecObject, self)->codec;
    OWNED Value s = TRY(text_of(t, args[0].value));
    CodecState state = codec->first_encoder_state;
    size_t taken;
    return TUPLE_OWNED(t, multibyte_encode(t, (Conversion){codec, &state, args[1].text, true}, s, &taken),
                       small_int(str_length(s)));
}

static Value codec_object_decode(Thread *t, Value self, const Arg *args) {
    const Codec *codec = AS(CodecObject, self)->codec;
    const BufferView *input = args[0].buffer;
    CodecState state = codec->first_decoder_state;
    size_t left_over;
    return TUPLE_OWNED(
        t, multibyte_decode(t, (Conversion){codec, &state, args[1].text, true}, input->data, input->length, &left_over),
        small_int(input->length));
}

static const Method codec_methods[] = {
    {"encode($self, /, input, errors: utf8 | None = None)", codec_object_encode, "Encode; also give the length taken."},
    {"decode($self, /, input: buffer, errors: utf8 | None = None)", codec_object_decode,
     "Decode; also give the length taken."},
    {0},
};
static TypeTable codec_table = {.methods = codec_methods};
STATIC_TYPE(multibyte_codec_type, .name = "_multibytecodec.MultibyteCodec", .basic_size = sizeof(CodecObject),
            .table = &codec_table);

Value multibyte_get_codec(Thread *t, const Codec *codecs, size_t count, Value name) {
    if (!is_str(name)) return raise_error(t, &type_error_type, "encoding name must be a string.");
    for (size_t i = 0; i < count; i++) {
        if (!str_equals_ascii(name, codecs[i].name)) continue;
        Value result = TRY(object_new(t, &multibyte_codec_type, 0));
        AS(CodecObject, result)->codec = &codecs[i];
        return result;
    }
    return raise_error(t, &lookup_error_type, "no such codec is supported.");
}

// What all converters share

static Value get_errors(Thread *t, Value self) {
    Value errors = AS(Converter, self)->errors;
    return is_empty(errors) ? NAME(strict) : retain(errors);
}

static Value set_errors(Thread *t, Value self, Value errors) {
    TRY(refuse_deletion(t, errors));
    if (!is_str(errors)) return raise_error(t, &type_error_type, "errors must be a string");
    if (!str_utf8(t, errors, NULL)) return VALUE_ERROR;
    replace(&AS(Converter, self)->errors, TRY(str_exact(t, errors)));
    return VALUE_NONE;
}

static Value converter_new(Thread *t, Value type, bool is_encoder, Value stream, Value errors) {
    OWNED Value codec = TRY(attribute_get(t, type, NAME(codec)));
    if (!has_type(codec, &multibyte_codec_type)) return raise_error(t, &type_error_type, "codec is unexpected type");
    OWNED Value self = TRY(object_new(t, as_type(type), 0));
    Converter *converter = AS(Converter, self);
    converter->codec = AS(CodecObject, codec)->codec;
    converter->state = is_encoder ? converter->codec->first_encoder_state : converter->codec->first_decoder_state;
    converter->stream = retain(stream);
    if (!is_empty(errors)) TRY(set_errors(t, self, errors));
    return take(&self);
}

static Value ignore_arguments(Thread *t, Value self, const Value *values, size_t count, Value names) {
    return VALUE_NONE;
}

// The caller must hold `errors`, since a handler may replace the converter's.
static Conversion conversion_of(Thread *t, Converter *converter, Value errors, bool is_final) {
    return (Conversion){converter->codec, &converter->state, str_utf8(t, errors, NULL), is_final};
}

static Value encode(Thread *t, Value self, Value input, bool is_final) {
    Converter *converter = AS(Converter, self);
    OWNED Value s = TRY(text_of(t, input));
    if (!is_empty(converter->pending)) replace(&s, TRY(str_concatenate(t, converter->pending, s)));
    OWNED Value errors = get_errors(t, self);
    size_t taken;
    OWNED Value result = TRY(multibyte_encode(t, conversion_of(t, converter, errors, is_final), s, &taken));
    replace(&converter->pending, TRY(str_slice(t, s, (ssize_t)taken, str_length(s))));
    return take(&result);
}

static Value decode(Thread *t, Value self, const char *data, size_t size, bool is_final) {
    Converter *converter = AS(Converter, self);
    BYTES_BUILDER(joined);
    if (!is_empty(converter->pending) && bytes_length(converter->pending) > 0) {
        str_builder_append_chars(&joined, 1, bytes_data(converter->pending), bytes_length(converter->pending));
        str_builder_append_chars(&joined, 1, data, size);
        if (joined.failed) return raise_memory_error(t);
        data = joined.data;
        size = joined.length;
    }
    // A fault in final input leaves what was pending, in case more is offered after all.
    if (!is_final) clear(&converter->pending);
    OWNED Value errors = get_errors(t, self);
    size_t left_over;
    OWNED Value result =
        TRY(multibyte_decode(t, conversion_of(t, converter, errors, is_final), data, size, &left_over));
    if (left_over > MAX_PENDING_BYTES) return raise_error(t, &unicode_error_type, "pending buffer overflow");
    replace(&converter->pending, left_over ? TRY(bytes_from(t, data + size - left_over, left_over)) : VALUE_EMPTY);
    return take(&result);
}

static Value decoder_reset(Thread *t, Value self, const Arg *args) {
    Converter *converter = AS(Converter, self);
    if (converter->codec->reset_decoder) converter->codec->reset_decoder(&converter->state);
    clear(&converter->pending);
    return VALUE_NONE;
}

// Incremental encoders. The state is one int: a count of pending bytes of UTF-8, those bytes, and the codec's own.

static Value encoder_create(Thread *t, Value type, const Arg *args) {
    return converter_new(t, type, true, VALUE_EMPTY, args[0].value);
}
static Value encoder_encode(Thread *t, Value self, const Arg *args) {
    return encode(t, self, args[0].value, args[1].flag);
}

static Value encoder_reset(Thread *t, Value self, const Arg *args) {
    clear(&AS(Converter, self)->pending);
    TRY_DISCARD(encode(t, self, EMPTY_STR, true));
    return VALUE_NONE;
}

static Value encoder_get_state(Thread *t, Value self, const Arg *args) {
    Converter *converter = AS(Converter, self);
    size_t size;
    const char *pending = str_utf8(t, is_empty(converter->pending) ? EMPTY_STR : converter->pending, &size);
    if (!pending) return VALUE_ERROR;
    BYTES_BUILDER(state);
    str_builder_append_char(&state, size);
    str_builder_append_chars(&state, 1, pending, size);
    str_builder_append_chars(&state, 1, &converter->state, sizeof converter->state);
    return int_from_bytes(t, state.data, state.length, true, false);
}

static Value encoder_set_state(Thread *t, Value self, const Arg *args) {
    Converter *converter = AS(Converter, self);
    if (!is_int(args[0].value)) {
        return raise_error(t, &type_error_type, "setstate() argument must be int, not %T", args[0].value);
    }
    uint8_t state[1 + MAX_PENDING_BYTES + sizeof(CodecState)];
    TRY(int_to_bytes(t, args[0].value, state, sizeof state, true, false));
    if (state[0] > MAX_PENDING_BYTES) return raise_error(t, &unicode_error_type, "pending buffer too large");
    replace(&converter->pending, TRY(str_from_utf8(t, (const char *)state + 1, state[0])));
    memcpy(&converter->state, state + 1 + state[0], sizeof converter->state);
    return VALUE_NONE;
}

static const Method encoder_methods[] = {
    {"encode($self, /, input, final: bool = False)", encoder_encode, "Encode the next part of a text."},
    {"reset($self, /)", encoder_reset, "Go back to the first state."},
    {"getstate($self, /)", encoder_get_state, "The state, as an int."},
    {"setstate($self, state, /)", encoder_set_state, "Take up a state that getstate gave."},
    {0},
};

// Incremental decoders

static Value decoder_create(Thread *t, Value type, const Arg *args) {
    return converter_new(t, type, false, VALUE_EMPTY, args[0].value);
}

static Value decoder_decode(Thread *t, Value self, const Arg *args) {
    return decode(t, self, args[0].buffer->data, args[0].buffer->length, args[1].flag);
}

static Value decoder_get_state(Thread *t, Value self, const Arg *args) {
    Converter *converter = AS(Converter, self);
    return TUPLE_OWNED(t, retain(is_empty(converter->pending) ? EMPTY_BYTES : converter->pending),
                       int_from_bytes(t, &converter->state, sizeof converter->state, true, false));
}

static Value decoder_set_state(Thread *t, Value self, const Arg *args) {
    Converter *converter = AS(Converter, self);
    const Value *parts = tuple_items(args[0].value);
    if (tuple_length(args[0].value) != 2 || !is_bytes(parts[0]) || !is_int(parts[1])) {
        return raise_error(t, &type_error_type, "setstate(): illegal state argument");
    }
    CodecState state;
    TRY(int_to_bytes(t, parts[1], &state, sizeof state, true, false));
    if (bytes_length(parts[0]) > MAX_PENDING_BYTES) {
        return raise_error(t, &unicode_error_type, "pending buffer too large");
    }
    converter->state = state;
    replace(&converter->pending, TRY(bytes_from(t, bytes_data(parts[0]), bytes_length(parts[0]))));
    return VALUE_NONE;
}

static const Method decoder_methods[] = {
    {"decode($self, /, input: buffer, final: bool = False)", decoder_decode, "Decode the next part of a text."},
    {"reset($self, /)", decoder_reset, "Go back to the first state."},
    {"getstate($self, /)", decoder_get_state, "The bytes not yet decoded, and the state as an int."},
    {"setstate($self, state: tuple, /)", decoder_set_state, "Take up a state that getstate gave."},
    {0},
};

// Stream readers

static Value reader_create(Thread *t, Value type, const Arg *args) {
    return converter_new(t, type, false, args[0].value, args[1].value);
}

static Value call_stream(Thread *t, Value self, Value method, Value argument) {
    OWNED Value stream = retain_or_none(AS(Converter, self)->stream);
    return is_empty(argument) ? CALL_METHOD(t, stream, method) : CALL_METHOD(t, stream, method, argument);
}

// Reads on, a byte at a time, until there is a whole character.
static Value read_with(Thread *t, Value self, Value method, Value size_argument) {
    ssize_t size = -1;
    if (!is_none(size_argument) && !is_int(size_argument)) {
        return raise_error(t, &type_error_type, "arg 1 must be an integer");
    }
    if (!is_none(size_argument)) TRY(int_to_size(t, size_argument, &size));
    if (size == 0) return retain(EMPTY_STR);
    for (;; size = 1) {
        OWNED Value count = size < 0 ? VALUE_EMPTY : TRY(int_from(t, size));
        OWNED Value bytes = TRY(call_stream(t, self, method, count));
        if (!is_bytes(bytes)) {
            return raise_error(t, &type_error_type, "stream function returned a non-bytes object (%T)", bytes);
        }
        bool is_final = size < 0 || bytes_length(bytes) == 0;
        OWNED Value text = TRY(decode(t, self, bytes_data(bytes), bytes_length(bytes), is_final));
        if (is_final || str_length(text) > 0) return take(&text);
    }
}

static Value reader_read(Thread *t, Value self, const Arg *args) {
    return read_with(t, self, NAME(read), args[0].value);
}
static Value reader_readline(Thread *t, Value self, const Arg *args) {
    return read_with(t, self, NAME(readline), args[0].value);
}

static Value reader_readlines(Thread *t, Value self, const Arg *args) {
    OWNED Value text = TRY(reader_read(t, self, args));
    return CALL_METHOD(t, text, NAME(splitlines), VALUE_TRUE);
}

static const Method reader_methods[] = {
    {"read($self, sizeobj=None, /)", reader_read, "Read about that many bytes, or all, and decode them."},
    {"readline($self, sizeobj=None, /)", reader_readline, "Read a line and decode it."},
    {"readlines($self, sizehintobj=None, /)", reader_readlines, "Like read, but give a list of lines."},
    {"reset($self, /)", decoder_reset, "Go back to the first state."},
    {0},
};

// Stream writers

static Value writer_create(Thread *t, Value type, const Arg *args) {
    return converter_new(t, type, true, args[0].value, args[1].value);
}

static Value write_text(Thread *t, Value self, Value text, bool is_final) {
    OWNED Value bytes = TRY(encode(t, self, text, is_final));
    TRY_DISCARD(call_stream(t, self, NAME(write), bytes));
    return VALUE_NONE;
}

static Value writer_write(Thread *t, Value self, const Arg *args) { return write_text(t, self, args[0].value, false); }

static Value writer_writelines(Thread *t, Value self, const Arg *args) {
    if (!is_sequence(args[0].value)) return raise_error(t, &type_error_type, "arg must be a sequence object");
    OWNED Value lines = TRY(iter_open(t, args[0].value));
    FOR_EACH(t, line, lines) TRY(write_text(t, self, line, false));
    return VALUE_NONE;
}

static Value writer_reset(Thread *t, Value self, const Arg *args) {
    Value pending = AS(Converter, self)->pending;
    return is_empty(pending) || str_length(pending) == 0 ? VALUE_NONE : write_text(t, self, EMPTY_STR, true);
}

static const Method writer_methods[] = {
    {"write($self, strobj, /)", writer_write, "Encode a text and write it."},
    {"writelines($self, lines, /)", writer_writelines, "Encode and write each text of a sequence."},
    {"reset($self, /)", writer_reset, "Write what is pending."},
    {0},
};

static const Getter converter_getters[] = {{"errors", get_errors, set_errors, "The name of the error handler."}, {0}};
static const Member stream_members[] = {{"stream", MEMBER_VALUE, offsetof(Converter, stream), READ_ONLY}, {0}};

#define CONVERTER_TYPE(role, class_name, parameters, role_members)                          \
    static TypeTable role##_table = {.fields = FIELDS(Converter, errors, stream),           \
                                     .constructor = {class_name parameters, role##_create}, \
                                     .initialize = ignore_arguments,                        \
                                     .methods = role##_methods,                             \
                                     .getters = converter_getters,                          \
                                     .members = (role_members)};                            \
    STATIC_TYPE(multibyte_##role##_type, .name = "_multibytecodec.Multibyte" class_name,    \
                .basic_size = sizeof(Converter), .flags = TYPE_COLLECTED | TYPE_SUBCLASSABLE, .table = &role##_table)

CONVERTER_TYPE(encoder, "IncrementalEncoder", "(errors: str = ?)", NULL);
CONVERTER_TYPE(decoder, "IncrementalDecoder", "(errors: str = ?)", NULL);
CONVERTER_TYPE(reader, "StreamReader", "(stream, errors: str = ?)", stream_members);
CONVERTER_TYPE(writer, "StreamWriter", "(stream, errors: str = ?)", stream_members);

static Value multibyte_populate(Thread *t, Value module) {
    TRY(module_add_type(t, module, &multibyte_encoder_type));
    TRY(module_add_type(t, module, &multibyte_decoder_type));
    TRY(module_add_type(t, module, &multibyte_reader_type));
    return module_add_type(t, module, &multibyte_writer_type);
}

NATIVE_MODULE(_multibytecodec, .doc = "What the Chinese, Japanese and Korean codecs share.",
              .populate = multibyte_populate);
