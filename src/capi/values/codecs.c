// Encoding and decoding strs, and the registry of codecs and error handlers.
#include <langinfo.h>

#include "capi/values/values.h"
#include "modules/posix/path.h"
#include "object/attribute.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"

// Encoding

// `encoding` is an expression in the thread `t` and the checked str `s`.
#define ENCODER(name, encoding, ...)                      \
    API PyObject *name(PyObject *object, ##__VA_ARGS__) { \
        Thread *t = current_thread;                       \
        Value s = TRY_OR(NULL, require_str(object));      \
        return to_c(encoding);                            \
    }

ENCODER(PyUnicode_AsEncodedString, str_encode(t, s, encoding, errors), const char *encoding, const char *errors)
ENCODER(PyUnicode_AsUTF8String, str_to_utf8(t, s, NULL))
ENCODER(_PyUnicode_AsUTF8String, str_to_utf8(t, s, errors), const char *errors)
ENCODER(PyUnicode_AsASCIIString, str_to_ascii(t, s, NULL))
ENCODER(_PyUnicode_AsASCIIString, str_to_ascii(t, s, errors), const char *errors)
ENCODER(PyUnicode_AsLatin1String, str_to_latin1(t, s, NULL))
ENCODER(_PyUnicode_AsLatin1String, str_to_latin1(t, s, errors), const char *errors)
ENCODER(PyUnicode_AsUTF16String, str_to_units(t, 2, s, NULL, ORDER_UNMARKED))
ENCODER(_PyUnicode_EncodeUTF16, str_to_units(t, 2, s, errors, order), const char *errors, ByteOrder order)
ENCODER(PyUnicode_AsUTF32String, str_to_units(t, 4, s, NULL, ORDER_UNMARKED))
ENCODER(_PyUnicode_EncodeUTF32, str_to_units(t, 4, s, errors, order), const char *errors, ByteOrder order)
ENCODER(PyUnicode_AsUnicodeEscapeString, text_to_escapes(t, s))
ENCODER(PyUnicode_AsRawUnicodeEscapeString, str_to_raw_unicode_escapes(t, s))
ENCODER(PyUnicode_AsCharmapString, str_to_charmap(t, s, NULL, value_of(mapping)), PyObject *mapping)
ENCODER(PyUnicode_BuildEncodingMap, charmap_invert(t, s))
ENCODER(PyUnicode_EncodeFSDefault, file_system_encode(t, s))
ENCODER(PyUnicode_EncodeLocale, str_encode(t, s, nl_langinfo(CODESET), errors), const char *errors)

// Decoding

// `decoding` is an expression in the thread `t` and the parameters.
#define DECODER(name, decoding, ...)                                       \
    API PyObject *name(const char *data, Py_ssize_t size, ##__VA_ARGS__) { \
        Thread *t = current_thread;                                        \
        return to_c(decoding);                                             \
    }

static Value decode_units(Thread *t, int unit_size, const char *data, size_t size, const char *errors, ByteOrder *order,
                          size_t *consumed) {
    ByteOrder unmarked = ORDER_UNMARKED;
    return units_to_str(t, unit_size, data, size, errors, order ? order : &unmarked, consumed);
}

DECODER(PyUnicode_Decode, str_decode(t, data, size, encoding, errors), const char *encoding, const char *errors)
DECODER(PyUnicode_DecodeUTF8, utf8_to_str(t, data, size, errors, NULL), const char *errors)
DECODER(PyUnicode_DecodeUTF8Stateful, utf8_to_str(t, data, size, errors, consumed), const char *errors,
        size_t *consumed)
DECODER(PyUnicode_DecodeUTF7, utf7_to_str(t, data, size, errors, NULL), const char *errors)
DECODER(PyUnicode_DecodeUTF7Stateful, utf7_to_str(t, data, size, errors, consumed), const char *errors,
        size_t *consumed)
DECODER(PyUnicode_DecodeUTF16, decode_units(t, 2, data, size, errors, order, NULL), const char *errors,
        ByteOrder *order)
DECODER(PyUnicode_DecodeUTF16Stateful, decode_units(t, 2, data, size, errors, order, consumed), const char *errors,
        ByteOrder *order, size_t *consumed)
DECODER(PyUnicode_DecodeUTF32, decode_units(t, 4, data, size, errors, order, NULL), const char *errors,
        ByteOrder *order)
DECODER(PyUnicode_DecodeUTF32Stateful, decode_units(t, 4, data, size, errors, order, consumed), const char *errors,
        ByteOrder *order, size_t *consumed)
DECODER(PyUnicode_DecodeASCII, ascii_to_str(t, data, size, errors), const char *errors)
DECODER(PyUnicode_DecodeLatin1, str_from_chars(t, 1, data, size), const char *errors)
DECODER(PyUnicode_DecodeCharmap, charmap_to_str(t, data, size, errors, mapping ? value_of(mapping) : VALUE_NONE),
        PyObject *mapping, const char *errors)
DECODER(PyUnicode_DecodeRawUnicodeEscape, raw_unicode_escapes_to_str(t, data, size, errors, NULL), const char *errors)
DECODER(PyUnicode_DecodeFSDefaultAndSize, file_system_decode(t, data, size))
DECODER(PyUnicode_DecodeLocaleAndSize, str_decode(t, data, size, nl_langinfo(CODESET), errors), const char *errors)

API PyObject *PyUnicode_DecodeFSDefault(const char *text) { return to_c(file_system_decode_c(current_thread, text)); }

API PyObject *PyUnicode_DecodeLocale(const char *text, const char *errors) {
    return PyUnicode_DecodeLocaleAndSize(text, (Py_ssize_t)strlen(text), errors);
}

static Value handler_name(Thread *t, const char *errors) { return str_from_c(t, errors ? errors : "strict"); }

PyObject *decode_escapes(Value decoder, Value source, const char *errors) {
    Thread *t = current_thread;
    OWNED Value decode = TRY_OR(NULL, import_attribute(t, "_codecs", decoder));
    OWNED Value handler = TRY_OR(NULL, handler_name(t, errors));
    OWNED Value pair = TRY_OR(NULL, CALL(t, decode, source, handler));
    return to_c(item_get(t, pair, small_int(0)));
}

API PyObject *PyUnicode_DecodeUnicodeEscape(const char *data, Py_ssize_t size, const char *errors) {
    OWNED Value source = TRY_OR(NULL, bytes_from(current_thread, data, size));
    return decode_escapes(NAME(unicode_escape_decode), source, errors);
}

API PyObject *PyUnicode_FromEncodedObject(PyObject *object, const char *encoding, const char *errors) {
    EXPECT(NULL, object);
    Thread *t = current_thread;
    Value source = value_of(object);
    if (is_str(source)) return to_c(raise_error(t, &type_error_type, "decoding str is not supported"));
    SCOPED_VIEW BufferView view = {0};
    if (is_error(buffer_view_acquire(t, source, &view, BUFFER_SIMPLE))) {
        return to_c(raise_error(t, &type_error_type, "decoding to str: need a bytes-like object, %T found", source));
    }
    return to_c(str_decode(t, view.data, view.length, encoding, errors));
}

API const char *PyUnicode_GetDefaultEncoding(void) { return "utf-8"; }

// From a str to anything, or to another str: deprecated, but in the stable interface

typedef Value Conversion(Thread *t, Value object, const char *encoding, const char *errors);

static Value convert_str(Thread *t, const char *name, Conversion *convert, PyObject *s, const char *encoding,
                         const char *errors) {
    TRY(require_str(s));
    TRY(warn(t, &deprecation_warning_type, 1, "%s() is deprecated; use PyCodec_%s() instead", name,
             convert == codec_encode ? "Encode" : "Decode"));
    return convert(t, value_of(s), encoding ? encoding : "utf-8", errors);
}

static Value require_str_result(Thread *t, Value owned) {
    OWNED Value result = TRY(owned);
    return is_str(result) ? take(&result)
                          : raise_error(t, &type_error_type, "the codec returned '%T' instead of 'str'", result);
}

#define OLD_CONVERSIONS(to_object, to_str, convert)                                                 \
    API PyObject *to_object(PyObject *s, const char *encoding, const char *errors) {                \
        return to_c(convert_str(current_thread, __func__, convert, s, encoding, errors));           \
    }                                                                                               \
    API PyObject *to_str(PyObject *s, const char *encoding, const char *errors) {                   \
        Thread *t = current_thread;                                                                 \
        return to_c(require_str_result(t, convert_str(t, __func__, convert, s, encoding, errors))); \
    }
OLD_CONVERSIONS(PyUnicode_AsEncodedObject, PyUnicode_AsEncodedUnicode, codec_encode)
OLD_CONVERSIONS(PyUnicode_AsDecodedObject, PyUnicode_AsDecodedUnicode, codec_decode)

// Converters of paths, for the format O&. Given NULL, they undo their work.

API int PyUnicode_FSConverter(PyObject *object, Value *result) {
    Thread *t = current_thread;
    if (!object) {
        clear(result);
        return true;
    }
    OWNED Value path = TRY_OR(false, fspath(t, value_of(object)));
    if (is_str(path)) replace(&path, TRY_OR(false, file_system_encode(t, path)));
    if (memchr(bytes_data(path), '\0', bytes_length(path))) {
        TRY_OR(false, raise_error(t, &value_error_type, "embedded null byte"));
    }
    *result = take(&path);
    return CONVERTER_CLEANS_UP;
}

API int PyUnicode_FSDecoder(PyObject *object, Value *result) {
    Thread *t = current_thread;
    if (!object) {
        clear(result);
        return true;
    }
    OWNED Value path = TRY_OR(false, fspath(t, value_of(object)));
    if (is_bytes(path)) replace(&path, TRY_OR(false, file_system_decode(t, bytes_data(path), bytes_length(path))));
    if (str_find_char(path, '\0', 0, str_length(path)) >= 0) {
        TRY_OR(false, raise_error(t, &value_error_type, "embedded null character"));
    }
    *result = take(&path);
    return CONVERTER_CLEANS_UP;
}

// The registry

API int PyCodec_Register(PyObject *search) { return status_to_c(codec_register(current_thread, value_of(search))); }
API int PyCodec_Unregister(PyObject *search) { return status_to_c(codec_unregister(current_thread, value_of(search))); }
API PyObject *_PyCodec_Lookup(const char *encoding) { return to_c(codec_lookup(current_thread, encoding)); }

API int PyCodec_KnownEncoding(const char *encoding) {
    OWNED Value codec = codec_lookup(current_thread, encoding);
    error_clear(current_thread);
    return !is_error(codec);
}

API PyObject *PyCodec_Encode(PyObject *object, const char *encoding, const char *errors) {
    return to_c(codec_encode(current_thread, from_c(object), encoding, errors));
}

API PyObject *PyCodec_Decode(PyObject *object, const char *encoding, const char *errors) {
    return to_c(codec_decode(current_thread, from_c(object), encoding, errors));
}

enum { ENCODER_PART, DECODER_PART, READER_PART, WRITER_PART };

static Value codec_part(Thread *t, const char *encoding, int part) {
    OWNED Value codec = TRY(codec_lookup(t, encoding));
    return retain(tuple_items(codec)[part]);
}

static Value codec_attribute(Thread *t, const char *encoding, Value name) {
    OWNED Value codec = TRY(codec_lookup(t, encoding));
    return attribute_get(t, codec, name);
}

// Consumes `owned_class`, and passes on an error. `stream` and `errors` are left out if they are NULL.
static PyObject *instantiate(Value owned_class, PyObject *stream, const char *errors) {
    Thread *t = current_thread;
    OWNED Value class = TRY_OR(NULL, owned_class);
    OWNED Value handler = TRY_OR(NULL, handler_name(t, errors));
    const Value arguments[] = {value_of(stream), handler};
    return to_c(call_vector(t, class, arguments + !stream, !!stream + !!errors, VALUE_EMPTY));
}

API PyObject *PyCodec_Encoder(const char *encoding) { return to_c(codec_part(current_thread, encoding, ENCODER_PART)); }
API PyObject *PyCodec_Decoder(const char *encoding) { return to_c(codec_part(current_thread, encoding, DECODER_PART)); }

API PyObject *PyCodec_StreamReader(const char *encoding, PyObject *stream, const char *errors) {
    return instantiate(codec_part(current_thread, encoding, READER_PART), stream, errors);
}

API PyObject *PyCodec_StreamWriter(const char *encoding, PyObject *stream, const char *errors) {
    return instantiate(codec_part(current_thread, encoding, WRITER_PART), stream, errors);
}

API PyObject *PyCodec_IncrementalEncoder(const char *encoding, const char *errors) {
    return instantiate(codec_attribute(current_thread, encoding, NAME(incrementalencoder)), NULL, errors);
}

API PyObject *PyCodec_IncrementalDecoder(const char *encoding, const char *errors) {
    return instantiate(codec_attribute(current_thread, encoding, NAME(incrementaldecoder)), NULL, errors);
}

// Error handlers

API int PyCodec_RegisterError(const char *name, PyObject *handler) {
    return status_to_c(codec_register_error_handler(current_thread, name, value_of(handler)));
}

API PyObject *PyCodec_LookupError(const char *name) {
    return to_c(codec_lookup_error_handler(current_thread, name ? name : "strict"));
}

#define HANDLER(name, errors)                                                                   \
    API PyObject *name(PyObject *exception) {                                                   \
        OWNED Value handler = TRY_OR(NULL, codec_lookup_error_handler(current_thread, errors)); \
        return to_c(CALL(current_thread, handler, value_of(exception)));                        \
    }
HANDLER(PyCodec_StrictErrors, "strict")
HANDLER(PyCodec_IgnoreErrors, "ignore")
HANDLER(PyCodec_ReplaceErrors, "replace")
HANDLER(PyCodec_XMLCharRefReplaceErrors, "xmlcharrefreplace")
HANDLER(PyCodec_BackslashReplaceErrors, "backslashreplace")
HANDLER(PyCodec_NameReplaceErrors, "namereplace")
