// Finding codecs and error handlers by name, and converting with whichever is found.
#include "object/attribute.h"
#include "object/codec/recovery.h"
#include "object/dict.h"
#include "object/list.h"
#include "object/memoryview.h"
#include "object/name.h"
#include "object/text/text.h"
#include "object/upcalls.h"

static const char UTF8_NAME[] = "utf-8";

bool codec_checks_names;
CodecNames file_system_codec = {UTF8_NAME, "surrogateescape"};

// Each is VALUE_EMPTY until it is first needed.
static struct {
    Value search_functions;  // A list.
    Value codecs;            // A dict of what they found, by normalised name.
    Value handlers;          // A dict.
} registry;

// The codec that was last asked for, and how it was spelt.
static struct {
    Value codec;
    char spelling[32];
} latest;

void codecs_finalize(void) {
    clear(&latest.codec);
    clear(&registry.search_functions);
    clear(&registry.codecs);
    clear(&registry.handlers);
}

ALWAYS_INLINE Value read_name(Thread *t, Value argument, const char **name) {
    *name = NULL;
    if (is_empty(argument)) return VALUE_NONE;
    // The usual name is spared its search for a NUL, and is known by its address.
    bool is_utf8 = str_length(argument) == sizeof UTF8_NAME - 1 && str_is_ascii(argument) &&
                   memcmp(str_data(argument), UTF8_NAME, sizeof UTF8_NAME - 1) == 0;
    *name = is_utf8 ? UTF8_NAME : str_to_c(t, argument);
    return *name ? VALUE_NONE : VALUE_ERROR;
}

Value codec_read_names(Thread *t, const Arg *args, CodecNames *names) {
    TRY(read_name(t, args[0].value, &names->encoding));
    return read_name(t, args[1].value, &names->errors);
}

static Value prepare_handlers(Thread *t) {
    if (!is_empty(registry.handlers)) return VALUE_NONE;
    OWNED Value handlers = TRY(dict_new(t));
    TRY(codec_add_standard_handlers(t, handlers));
    registry.handlers = take(&handlers);
    return VALUE_NONE;
}

Value codec_register_error_handler(Thread *t, const char *name, Value handler) {
    if (!is_callable(handler)) return raise_error(t, &type_error_type, "handler must be callable");
    TRY(prepare_handlers(t));
    return dict_set_owned(t, registry.handlers, name, retain(handler));
}

Value codec_lookup_error_handler(Thread *t, const char *name) {
    TRY(prepare_handlers(t));
    OWNED Value key = TRY(str_from_c(t, name ? name : "strict"));
    Value handler = dict_find_name(registry.handlers, key);
    return is_empty(handler) ? raise_error(t, &lookup_error_type, "unknown error handler name '%U'", key)
                             : retain(handler);
}

static Value prepare_codecs(Thread *t) {
    if (!is_empty(registry.search_functions)) return VALUE_NONE;
    replace(&registry.codecs, TRY(dict_new(t)));
    registry.search_functions = TRY(list_new(t));
    TRY_DISCARD(import_module(t, "encodings"));
    return VALUE_NONE;
}

Value codec_register(Thread *t, Value search_function) {
    TRY(prepare_codecs(t));
    if (!is_callable(search_function)) return raise_error(t, &type_error_type, "argument must be callable");
    return list_append(t, registry.search_functions, search_function);
}

Value codec_unregister(Thread *t, Value search_function) {
    Value functions = registry.search_functions;
    for (ssize_t i = 0; !is_empty(functions) && i < list_length(functions); i++) {
        if (!same(list_items(functions)[i], search_function)) continue;
        TRY(list_set_slice(t, functions, i, i + 1, VALUE_EMPTY));
        clear(&latest.codec);
        return dict_clear(t, registry.codecs);
    }
    return VALUE_NONE;
}

// In lower case, with an underscore for each run of punctuation between other characters.
static void normalize_name(StrBuilder *out, const char *encoding) {
    bool follows_punctuation = false;
    for (; *encoding; encoding++) {
        bool is_kept = ascii_is_alphanumeric(*encoding) || *encoding == '.';
        if (is_kept && follows_punctuation && out->length > 0) str_builder_append_char(out, '_');
        if (is_kept) str_builder_append_char(out, ascii_to_lower(*encoding));
        follows_punctuation = !is_kept;
    }
}

enum { CODEC_ENCODER, CODEC_DECODER, CODEC_INFO_LENGTH = 4 };

static Value note_latest(Value codec, const char *spelling) {
    size_t size = strlen(spelling) + 1;
    if (size > sizeof latest.spelling) return codec;
    memcpy(latest.spelling, spelling, size);
    replace(&latest.codec, retain(codec));
    return codec;
}

Value codec_lookup(Thread *t, const char *encoding) {
    if (!encoding) encoding = UTF8_NAME;
    if (!is_empty(latest.codec) && strcmp(encoding, latest.spelling) == 0) return retain(latest.codec);
    TRY(prepare_codecs(t));
    STR_BUILDER(normalized);
    normalize_name(&normalized, encoding);
    OWNED Value name = TRY(str_builder_finish(t, &normalized));
    Value known = dict_find_name(registry.codecs, name);
    if (!is_empty(known)) return note_latest(retain(known), encoding);

    if (list_length(registry.search_functions) == 0) {
        return raise_error(t, &lookup_error_type, "no codec search functions registered: can't find encoding");
    }
    for (ssize_t i = 0; i < list_length(registry.search_functions); i++) {
        OWNED Value search = retain(list_items(registry.search_functions)[i]);
        OWNED Value codec = TRY(CALL(t, search, name));
        if (is_none(codec)) continue;
        if (!is_tuple(codec) || tuple_length(codec) != CODEC_INFO_LENGTH) {
            return raise_error(t, &type_error_type, "codec search functions must return 4-tuples");
        }
        clear(&latest.codec);  // The search may itself have looked this name up.
        TRY(dict_set(t, registry.codecs, name, codec));
        return take(&codec);
    }
    return raise_error(t, &lookup_error_type, "unknown encoding: %s", encoding);
}

Value codec_lookup_text(Thread *t, const char *encoding, const char *alternative) {
    OWNED Value codec = TRY(codec_lookup(t, encoding));
    OWNED Value is_for_text = TRY(attribute_find(t, codec, NAME(_is_text_encoding)));
    if (is_empty(is_for_text) || TRY_TEST(truth_of(t, is_for_text))) return take(&codec);
    return raise_error(t, &lookup_error_type, "'%s' is not a text encoding; use %s to handle arbitrary codecs",
                       encoding, alternative);
}

static Value note_failure(Thread *t, int direction, const char *encoding) {
    Value exception = error_take(t);
    OWNED Value note =
        str_format(t, "%s with '%s' codec failed", direction == CODEC_ENCODER ? "encoding" : "decoding", encoding);
    if (!is_error(note)) release(exception_add_note(t, exception, note));
    return error_chain(t, exception);
}

// Consumes `codec`, and passes on an error.
static Value convert(Thread *t, Value codec, int direction, Value object, const char *encoding, const char *errors) {
    OWNED Value held = TRY(codec);
    OWNED Value errors_text = errors ? TRY(str_from_c(t, errors)) : VALUE_EMPTY;
    OWNED Value result =
        call_vector(t, tuple_items(held)[direction], (Value[]){object, errors_text}, errors ? 2 : 1, VALUE_EMPTY);
    if (is_error(result)) return note_failure(t, direction, encoding ? encoding : "utf-8");
    if (is_tuple(result) && tuple_length(result) == 2) return retain(tuple_items(result)[0]);
    return raise_error(t, &type_error_type,
                       direction == CODEC_ENCODER ? "encoder must return a tuple (object, integer)"
                                                  : "decoder must return a tuple (object,integer)");
}

Value codec_encode(Thread *t, Value object, const char *encoding, const char *errors) {
    return convert(t, codec_lookup(t, encoding), CODEC_ENCODER, object, encoding, errors);
}

Value codec_decode(Thread *t, Value object, const char *encoding, const char *errors) {
    return convert(t, codec_lookup(t, encoding), CODEC_DECODER, object, encoding, errors);
}

// The encodings that need no lookup. UTF-16 and UTF-32 have the size of their units as their value.
typedef enum { NOT_BUILT_IN, BUILT_IN_UTF8, BUILT_IN_UTF16, BUILT_IN_ASCII, BUILT_IN_UTF32, BUILT_IN_LATIN1 } BuiltIn;
_Static_assert(BUILT_IN_UTF16 == 2 && BUILT_IN_UTF32 == 4, "these stand for the size of a unit");

ALWAYS_INLINE char normalize_letter(char letter) {
    return letter == '-' || letter == ' ' ? '_' : (char)ascii_to_lower(letter);
}

ALWAYS_INLINE bool is_spelling_of(const char *encoding, const char *name) {
    for (; *encoding == *name || normalize_letter(*encoding) == *name; encoding++, name++) {
        if (!*name) return true;
    }
    return false;
}

static BuiltIn recognize_slowly(const char *encoding) {
    static const struct {
        char name[sizeof "iso_8859_1"];
        BuiltIn built_in;
    } names[] = {{"utf_8", BUILT_IN_UTF8},       {"utf8", BUILT_IN_UTF8},      {"ascii", BUILT_IN_ASCII},
                 {"latin_1", BUILT_IN_LATIN1},   {"latin1", BUILT_IN_LATIN1},  {"iso_8859_1", BUILT_IN_LATIN1},
                 {"iso8859_1", BUILT_IN_LATIN1}, {"us_ascii", BUILT_IN_ASCII}, {"utf_16", BUILT_IN_UTF16},
                 {"utf16", BUILT_IN_UTF16},      {"utf_32", BUILT_IN_UTF32},   {"utf32", BUILT_IN_UTF32}};
    // Any rarer spelling reaches the same functions through the registry.
    size_t last = strlen(encoding) - 1;
    for (size_t i = 0; last < sizeof names->name && i < COUNT_OF(names); i++) {
        if (names[i].name[last] == (char)ascii_to_lower(encoding[last]) && is_spelling_of(encoding, names[i].name)) {
            return names[i].built_in;
        }
    }
    return NOT_BUILT_IN;
}

ALWAYS_INLINE BuiltIn recognize(const char *encoding) {
    return !encoding || encoding == UTF8_NAME ? BUILT_IN_UTF8 : recognize_slowly(encoding);
}

static Value check_names(Thread *t, const char *encoding, const char *errors) {
    if (!recognize(encoding)) TRY_DISCARD(codec_lookup(t, encoding));
    if (handler_kind(errors) == HANDLER_OTHER) TRY_DISCARD(codec_lookup_error_handler(t, errors));
    return VALUE_NONE;
}

static Value encode_by_lookup(Thread *t, Value s, const char *encoding, const char *errors) {
    const char *advice = "use codecs.encode() to encode to arbitrary types";
    OWNED Value result =
        TRY(convert(t, codec_lookup_text(t, encoding, "codecs.encode()"), CODEC_ENCODER, s, encoding, errors));
    if (is_bytes(result)) return take(&result);
    if (!is_bytearray(result)) {
        return raise_error(t, &type_error_type, "'%s' encoder returned '%T' instead of 'bytes'; %s", encoding, result,
                           advice);
    }
    TRY(warn(t, &runtime_warning_type, 1, "encoder %s returned bytearray instead of bytes; %s", encoding, advice));
    return bytes_from(t, bytearray_data(result), bytearray_length(result));
}

Value str_encode(Thread *t, Value s, const char *encoding, const char *errors) {
    if (UNLIKELY(codec_checks_names)) TRY(check_names(t, encoding, errors));
    BuiltIn built_in = recognize(encoding);
    switch (built_in) {
        case BUILT_IN_UTF8: return str_to_utf8(t, s, errors);
        case BUILT_IN_ASCII: return str_to_ascii(t, s, errors);
        case BUILT_IN_LATIN1: return str_to_latin1(t, s, errors);
        case NOT_BUILT_IN: return encode_by_lookup(t, s, encoding, errors);
        default: return str_to_units(t, built_in, s, errors, ORDER_UNMARKED);
    }
}

static Value decode_by_lookup(Thread *t, const char *data, size_t size, const char *encoding, const char *errors) {
    // The decoder gets a copy, since it may keep what it is given.
    OWNED Value bytes = TRY(bytes_from(t, data, size));
    OWNED Value view = TRY(memoryview_from_object(t, bytes));
    OWNED Value result =
        TRY(convert(t, codec_lookup_text(t, encoding, "codecs.decode()"), CODEC_DECODER, view, encoding, errors));
    if (is_str(result)) return take(&result);
    return raise_error(t, &type_error_type,
                       "'%s' decoder returned '%T' instead of 'str'; use codecs.decode() to decode to arbitrary types",
                       encoding, result);
}

Value str_decode(Thread *t, const char *data, size_t size, const char *encoding, const char *errors) {
    if (UNLIKELY(codec_checks_names)) TRY(check_names(t, encoding, errors));
    if (size == 0) return retain(EMPTY_STR);
    BuiltIn built_in = recognize(encoding);
    switch (built_in) {
        case BUILT_IN_UTF8: return utf8_to_str(t, data, size, errors, NULL);
        case BUILT_IN_ASCII: return ascii_to_str(t, data, size, errors);
        case BUILT_IN_LATIN1: return str_from_chars(t, 1, data, size);
        case NOT_BUILT_IN: return decode_by_lookup(t, data, size, encoding, errors);
        default: return units_to_str(t, built_in, data, size, errors, &(ByteOrder){ORDER_UNMARKED}, NULL);
    }
}

// ASCII takes no codec, so that the one for the file system's encoding can itself be imported.
Value file_system_decode(Thread *t, const char *data, size_t size) {
    if (chars_limit(1, data, size) == MAX_ASCII) return str_from_ascii(t, data, size);
    return str_decode(t, data, size, file_system_codec.encoding, file_system_codec.errors);
}

Value file_system_decode_c(Thread *t, const char *text) { return file_system_decode(t, text, strlen(text)); }

Value file_system_encode(Thread *t, Value s) {
    if (str_is_ascii(s)) return bytes_from(t, str_data(s), str_length(s));
    return str_encode(t, s, file_system_codec.encoding, file_system_codec.errors);
}
