// The _codecs module: the registry and the built-in encodings, as the `codecs` and `encodings` packages use them.
// An encoder or a decoder gives its result and how much input it took.
#include "object/codec.h"
#include "object/module.h"
#include "object/text/text.h"
#include "object/tuple.h"
#include "object/upcalls.h"

static Value codecs_register(Thread *t, Value module, const Arg *args) { return codec_register(t, args[0].value); }
static Value codecs_unregister(Thread *t, Value module, const Arg *args) { return codec_unregister(t, args[0].value); }
static Value codecs_lookup(Thread *t, Value module, const Arg *args) { return codec_lookup(t, args[0].text); }

static Value codecs_register_error(Thread *t, Value module, const Arg *args) {
    return codec_register_error_handler(t, args[0].text, args[1].value);
}

static Value codecs_lookup_error(Thread *t, Value module, const Arg *args) {
    return codec_lookup_error_handler(t, args[0].text);
}

static Value codecs_encode(Thread *t, Value module, const Arg *args) {
    CodecNames names;
    TRY(codec_read_names(t, args + 1, &names));
    return codec_encode(t, args[0].value, names.encoding, names.errors);
}

static Value codecs_decode(Thread *t, Value module, const Arg *args) {
    CodecNames names;
    TRY(codec_read_names(t, args + 1, &names));
    return codec_decode(t, args[0].value, names.encoding, names.errors);
}

// Consumes `result`, and passes on an error.
static Value with_count(Thread *t, Value result, size_t count) {
    return TUPLE_OWNED(t, result, small_int((int64_t)count));
}

#define ENCODER(name, call)                                                \
    static Value name##_encode(Thread *t, Value module, const Arg *args) { \
        Value s = args[0].value;                                           \
        UNUSED const char *errors = args[1].text;                          \
        return with_count(t, call, str_length(s));                         \
    }

ENCODER(utf_7, str_to_utf7(t, s))
ENCODER(utf_8, str_to_utf8(t, s, errors))
ENCODER(ascii, str_to_ascii(t, s, errors))
ENCODER(latin_1, str_to_latin1(t, s, errors))
ENCODER(charmap, str_to_charmap(t, s, errors, args[2].value))
ENCODER(unicode_escape, text_to_escapes(t, s))
ENCODER(raw_unicode_escape, str_to_raw_unicode_escapes(t, s))

static ByteOrder order_from(int number) { return (number > 0) - (number < 0); }

ENCODER(utf_16, str_to_units(t, 2, s, errors, order_from(args[2].integer)))
ENCODER(utf_16_le, str_to_units(t, 2, s, errors, ORDER_LITTLE))
ENCODER(utf_16_be, str_to_units(t, 2, s, errors, ORDER_BIG))
ENCODER(utf_32, str_to_units(t, 4, s, errors, order_from(args[2].integer)))
ENCODER(utf_32_le, str_to_units(t, 4, s, errors, ORDER_LITTLE))
ENCODER(utf_32_be, str_to_units(t, 4, s, errors, ORDER_BIG))

// In `call`, CONSUMED is where a decoder that is not at its final input says how far it got.
#define DECODER(name, call)                                                \
    static Value name##_decode(Thread *t, Value module, const Arg *args) { \
        const char *data = args[0].buffer->data;                           \
        size_t size = args[0].buffer->length;                              \
        UNUSED const char *errors = args[1].text;                          \
        Value result = call;                                               \
        return with_count(t, result, size);                                \
    }
#define CONSUMED (args[2].flag ? NULL : &size)

DECODER(utf_7, utf7_to_str(t, data, size, errors, CONSUMED))
DECODER(utf_8, utf8_to_str(t, data, size, errors, CONSUMED))
DECODER(ascii, ascii_to_str(t, data, size, errors))
DECODER(latin_1, str_from_chars(t, 1, data, size))
DECODER(charmap, charmap_to_str(t, data, size, errors, args[2].value))
DECODER(utf_16, units_to_str(t, 2, data, size, errors, &(ByteOrder){ORDER_UNMARKED}, CONSUMED))
DECODER(utf_16_le, units_to_str(t, 2, data, size, errors, &(ByteOrder){ORDER_LITTLE}, CONSUMED))
DECODER(utf_16_be, units_to_str(t, 2, data, size, errors, &(ByteOrder){ORDER_BIG}, CONSUMED))
DECODER(utf_32, units_to_str(t, 4, data, size, errors, &(ByteOrder){ORDER_UNMARKED}, CONSUMED))
DECODER(utf_32_le, units_to_str(t, 4, data, size, errors, &(ByteOrder){ORDER_LITTLE}, CONSUMED))
DECODER(utf_32_be, units_to_str(t, 4, data, size, errors, &(ByteOrder){ORDER_BIG}, CONSUMED))

static Value decode_and_report_order(Thread *t, int unit_size, const Arg *args) {
    size_t size = args[0].buffer->length;
    ByteOrder order = order_from(args[2].integer);
    Value result =
        units_to_str(t, unit_size, args[0].buffer->data, size, args[1].text, &order, args[3].flag ? NULL : &size);
    return TUPLE_OWNED(t, result, small_int((int64_t)size), small_int(order));
}

static Value utf_16_ex_decode(Thread *t, Value module, const Arg *args) { return decode_and_report_order(t, 2, args); }
static Value utf_32_ex_decode(Thread *t, Value module, const Arg *args) { return decode_and_report_order(t, 4, args); }

// A buffer, or a str as UTF-8.
static Value read_data(Thread *t, Value argument, Operand *data) {
    if (!is_str(argument)) return operand_read_buffer(t, argument, data);
    data->chars.data = str_utf8(t, argument, &data->chars.length);
    return data->chars.data ? VALUE_NONE : VALUE_ERROR;
}

static Value warn_of_escape(Thread *t, const char *escape) {
    if (!escape) return VALUE_NONE;
    if (ascii_is_octal(*escape)) {
        return warn(t, &deprecation_warning_type, 1, "invalid octal escape sequence '\\%.3s'", escape);
    }
    return warn(t, &deprecation_warning_type, 1, "invalid escape sequence '\\%c'", (uint8_t)*escape);
}

static Value unicode_escape_decode(Thread *t, Value module, const Arg *args) {
    OPERAND(data);
    TRY(read_data(t, args[0].value, &data));
    size_t size = data.chars.length;
    const char *invalid;
    OWNED Value result = TRY(unicode_escapes_to_str(t, data.chars.data, size, args[1].text, CONSUMED, &invalid));
    TRY(warn_of_escape(t, invalid));
    return with_count(t, take(&result), size);
}

static Value raw_unicode_escape_decode(Thread *t, Value module, const Arg *args) {
    OPERAND(data);
    TRY(read_data(t, args[0].value, &data));
    size_t size = data.chars.length;
    Value result = raw_unicode_escapes_to_str(t, data.chars.data, size, args[1].text, CONSUMED);
    return with_count(t, result, size);
}

static Value escape_decode(Thread *t, Value module, const Arg *args) {
    OPERAND(data);
    TRY(read_data(t, args[0].value, &data));
    const char *invalid;
    OWNED Value result = TRY(byte_escapes_to_bytes(t, data.chars.data, data.chars.length, args[1].text, &invalid));
    TRY(warn_of_escape(t, invalid));
    return with_count(t, take(&result), data.chars.length);
}

static Value escape_encode(Thread *t, Value module, const Arg *args) {
    return with_count(t, text_to_escapes(t, args[0].value), bytes_length(args[0].value));
}

static Value readbuffer_encode(Thread *t, Value module, const Arg *args) {
    OPERAND(data);
    TRY(read_data(t, args[0].value, &data));
    return with_count(t, bytes_from(t, data.chars.data, data.chars.length), data.chars.length);
}

static Value charmap_build(Thread *t, Value module, const Arg *args) { return charmap_invert(t, args[0].value); }

#define ERRORS ", errors: utf8 | None = None"
#define FINAL ", final: bool = False"
#define BYTE_ORDER_PARAMETER ", byteorder: int = 0"
#define ENCODER_METHOD(name, more) \
    { #name "_encode(str: str" ERRORS more ", /)", name##_encode, "Encode as " #name "; also give the length taken." }
#define DECODER_METHOD(name, more) \
    { #name "_decode(data: buffer" ERRORS more ", /)", name##_decode, "Decode " #name "; also give the length taken." }

static const Method codecs_functions[] = {
    {"register(search_function, /)", codecs_register,
     "Add a function that is given an encoding's name, in lower case, and answers with its CodecInfo or None."},
    {"unregister(search_function, /)", codecs_unregister, "Remove a search function, and forget what was found."},
    {"lookup(encoding: utf8, /)", codecs_lookup, "The CodecInfo of an encoding."},
    {"register_error(errors: utf8, handler, /)", codecs_register_error,
     "Name a function that is given a UnicodeError and answers (replacement, position at which to go on)."},
    {"lookup_error(name: utf8, /)", codecs_lookup_error, "The error handler of that name."},
    {"encode(obj, encoding: str = ?'utf-8', errors: str = ?'strict')", codecs_encode, "Encode with any codec."},
    {"decode(obj, encoding: str = ?'utf-8', errors: str = ?'strict')", codecs_decode, "Decode with any codec."},
    ENCODER_METHOD(utf_7, ""),
    ENCODER_METHOD(utf_8, ""),
    ENCODER_METHOD(ascii, ""),
    ENCODER_METHOD(latin_1, ""),
    ENCODER_METHOD(charmap, ", mapping=None"),
    ENCODER_METHOD(unicode_escape, ""),
    ENCODER_METHOD(raw_unicode_escape, ""),
    ENCODER_METHOD(utf_16, BYTE_ORDER_PARAMETER),
    ENCODER_METHOD(utf_16_le, ""),
    ENCODER_METHOD(utf_16_be, ""),
    ENCODER_METHOD(utf_32, BYTE_ORDER_PARAMETER),
    ENCODER_METHOD(utf_32_le, ""),
    ENCODER_METHOD(utf_32_be, ""),
    DECODER_METHOD(utf_7, FINAL),
    DECODER_METHOD(utf_8, FINAL),
    DECODER_METHOD(ascii, ""),
    DECODER_METHOD(latin_1, ""),
    DECODER_METHOD(charmap, ", mapping=None"),
    DECODER_METHOD(utf_16, FINAL),
    DECODER_METHOD(utf_16_le, FINAL),
    DECODER_METHOD(utf_16_be, FINAL),
    DECODER_METHOD(utf_16_ex, BYTE_ORDER_PARAMETER FINAL),
    DECODER_METHOD(utf_32, FINAL),
    DECODER_METHOD(utf_32_le, FINAL),
    DECODER_METHOD(utf_32_be, FINAL),
    DECODER_METHOD(utf_32_ex, BYTE_ORDER_PARAMETER FINAL),
    {"unicode_escape_decode(data" ERRORS ", final: bool = True, /)", unicode_escape_decode,
     "Decode the escapes of a str literal; also give the length taken."},
    {"raw_unicode_escape_decode(data" ERRORS ", final: bool = True, /)", raw_unicode_escape_decode,
     "Decode only \\u and \\U escapes; also give the length taken."},
    {"escape_decode(data" ERRORS ", /)", escape_decode, "Decode the escapes of a bytes literal; also give the length."},
    {"escape_encode(data: bytes" ERRORS ", /)", escape_encode, "Spell bytes as a literal would; also give the length."},
    {"readbuffer_encode(data" ERRORS ", /)", readbuffer_encode, "A buffer's bytes, and their count."},
    {"charmap_build(map: str, /)", charmap_build, "The mapping for charmap_encode that undoes a decoding table."},
    {0},
};

NATIVE_MODULE(_codecs, .doc = "The codec registry, and the encodings that are built in.",
              .functions = codecs_functions);
