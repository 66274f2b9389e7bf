// The built-in error handlers. Each is given a UnicodeError and answers (replacement, position).
#include <strings.h>

#include "base/integer.h"
#include "base/utf8.h"
#include "object/builtin_function.h"
#include "object/codec/recovery.h"
#include "object/codec/utf8.h"
#include "object/dict.h"
#include "object/text/text.h"
#include "object/tuple.h"

enum { ON_ENCODE = 1, ON_DECODE = 2, ON_TRANSLATE = 4, ON_ANY = ON_ENCODE | ON_DECODE | ON_TRANSLATE };

// An exception's fields, brought within its object.
typedef struct {
    int occasion;
    Chars chars;
    size_t start, end;
} Fault;

Value codec_error_object(Thread *t, Value exception) {
    Value object = AS(UnicodeError, exception)->object;
    if (is_empty(object)) return raise_error(t, &type_error_type, "object attribute not set");
    bool wants_bytes = is_instance_of(exception, &unicode_decode_error_type);
    if (wants_bytes ? is_bytes(object) : is_str(object)) return object;
    return raise_error(t, &type_error_type, "object attribute must be %s", wants_bytes ? "bytes" : "unicode");
}

static int occasion_of(Value exception) {
    if (is_instance_of(exception, &unicode_encode_error_type)) return ON_ENCODE;
    if (is_instance_of(exception, &unicode_decode_error_type)) return ON_DECODE;
    return is_instance_of(exception, &unicode_translate_error_type) ? ON_TRANSLATE : 0;
}

static Value read_fault(Thread *t, Value exception, int occasions, Fault *fault) {
    *fault = (Fault){occasion_of(exception) & occasions};
    if (!fault->occasion) {
        return raise_error(t, &type_error_type, "don't know how to handle %T in error callback", exception);
    }
    fault->chars = text_view(TRY(codec_error_object(t, exception))).chars;
    const UnicodeError *error = AS(UnicodeError, exception);
    ssize_t length = (ssize_t)fault->chars.length;
    fault->start = MAX(MIN(error->start, length - 1), 0);
    fault->end = MIN(MAX(error->end, 1), length);
    return VALUE_NONE;
}

static uint32_t fault_char(const Fault *fault, size_t index) {
    return chars_get(fault->chars.width, fault->chars.data, index);
}

static Value answer(Thread *t, StrBuilder *replacement, size_t position) {
    return TUPLE_OWNED(t, str_builder_finish(t, replacement), small_int((int64_t)position));
}

static Value handle_strict(Thread *t, Value self, const Arg *args) {
    if (is_exception(args[0].value)) return raise_instance(t, args[0].value);
    return raise_error(t, &type_error_type, "codec must pass exception instance");
}

static Value handle_ignore(Thread *t, Value self, const Arg *args) {
    Fault fault;
    TRY(read_fault(t, args[0].value, ON_ANY, &fault));
    return TUPLE(t, EMPTY_STR, small_int((int64_t)fault.end));
}

static Value handle_replace(Thread *t, Value self, const Arg *args) {
    Fault fault;
    TRY(read_fault(t, args[0].value, ON_ANY, &fault));
    size_t count = fault.occasion == ON_DECODE ? 1 : fault.end - MIN(fault.start, fault.end);
    STR_BUILDER(out);
    str_builder_append_repeated(&out, fault.occasion == ON_ENCODE ? '?' : REPLACEMENT_CHARACTER, count);
    return answer(t, &out, fault.end);
}

static Value spell_each(Thread *t, Value exception, int occasions, void (*spell)(StrBuilder *out, uint32_t character)) {
    Fault fault;
    TRY(read_fault(t, exception, occasions, &fault));
    STR_BUILDER(out);
    for (size_t i = fault.start; i < fault.end; i++) spell(&out, fault_char(&fault, i));
    return answer(t, &out, fault.end);
}

void append_character_reference(StrBuilder *out, uint32_t character) {
    str_builder_append_char(out, '&');
    str_builder_append_char(out, '#');
    text_append_small_int(out, small_int(character));
    str_builder_append_char(out, ';');
}

static void spell_name(StrBuilder *out, uint32_t character) {
    char name[UNICODE_NAME_SIZE];
    if (!unicode_name(character, name)) {
        str_builder_append_escape(out, character);
        return;
    }
    str_builder_append_c(out, "\\N{");
    str_builder_append_c(out, name);
    str_builder_append_char(out, '}');
}

static Value handle_with_references(Thread *t, Value self, const Arg *args) {
    return spell_each(t, args[0].value, ON_ENCODE, append_character_reference);
}

static Value handle_with_backslashes(Thread *t, Value self, const Arg *args) {
    return spell_each(t, args[0].value, ON_ANY, str_builder_append_escape);
}

static Value handle_with_names(Thread *t, Value self, const Arg *args) {
    return spell_each(t, args[0].value, ON_ENCODE, spell_name);
}

static Value handle_surrogate_escape(Thread *t, Value self, const Arg *args) {
    Fault fault;
    TRY(read_fault(t, args[0].value, ON_ENCODE | ON_DECODE, &fault));
    TEXT_BUILDER(out, fault.occasion == ON_ENCODE);
    if (fault.occasion == ON_ENCODE) {
        for (size_t i = fault.start; i < fault.end; i++) {
            if (!is_escaped_byte(fault_char(&fault, i))) return raise_instance(t, args[0].value);
            str_builder_append_char(&out, fault_char(&fault, i) - ESCAPED_BYTE_START);
        }
        return answer(t, &out, fault.end);
    }
    size_t end = fault.start;
    for (; end < MIN(fault.end, fault.start + UTF8_MAX_LENGTH) && fault_char(&fault, end) > MAX_ASCII; end++) {
        str_builder_append_char(&out, ESCAPED_BYTE_START + fault_char(&fault, end));
    }
    return end == fault.start ? raise_instance(t, args[0].value) : answer(t, &out, end);
}

// How an encoding would spell a surrogate: in three bytes of UTF-8, in one unit, or not at all if `size` is zero.
typedef struct {
    size_t size;
    bool is_little_endian;
} SurrogateForm;

static SurrogateForm surrogate_form(const char *encoding) {
    static const struct {
        const char *name;
        SurrogateForm form;
    } forms[] = {{"utf8", {UTF8_SURROGATE_SIZE}},
                 {"cp65001", {UTF8_SURROGATE_SIZE}},
                 {"utf16", {2, true}},
                 {"utf16le", {2, true}},
                 {"utf16be", {2, false}},
                 {"utf32", {4, true}},
                 {"utf32le", {4, true}},
                 {"utf32be", {4, false}}};
    char name[sizeof "utf16le."] = {0};
    for (size_t length = 0; *encoding && length < sizeof name - 1; encoding++) {
        if (*encoding != '-' && *encoding != '_') name[length++] = *encoding;
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcasecmp(name, forms[i].name) == 0) return forms[i].form;
    }
    return (SurrogateForm){0};
}

static Value encode_surrogates(Thread *t, Value exception, const Fault *fault, SurrogateForm form) {
    BYTES_BUILDER(out);
    for (size_t i = fault->start; i < fault->end; i++) {
        uint32_t character = fault_char(fault, i);
        if (!is_surrogate(character)) return raise_instance(t, exception);
        char bytes[sizeof(uint64_t)];
        if (form.size == UTF8_SURROGATE_SIZE) {
            utf8_encode(character, bytes);
        } else {
            integer_store(bytes, form.size, form.is_little_endian, character);
        }
        str_builder_append_chars(&out, 1, bytes, form.size);
    }
    return answer(t, &out, fault->end);
}

static Value decode_surrogate(Thread *t, Value exception, const Fault *fault, SurrogateForm form) {
    if (fault->chars.length - fault->start < form.size) return raise_instance(t, exception);
    const uint8_t *bytes = chars_at(1, fault->chars.data, fault->start);
    uint32_t character = form.size == UTF8_SURROGATE_SIZE ? utf8_read_three(bytes)
                                                          : integer_load(bytes, form.size, form.is_little_endian);
    if (!is_surrogate(character)) return raise_instance(t, exception);
    return TUPLE_OWNED(t, str_from_char(t, character), small_int((int64_t)(fault->start + form.size)));
}

static Value handle_surrogate_pass(Thread *t, Value self, const Arg *args) {
    Value exception = args[0].value;
    Fault fault;
    TRY(read_fault(t, exception, ON_ENCODE | ON_DECODE, &fault));
    Value encoding = AS(UnicodeError, exception)->encoding;
    if (is_empty(encoding) || !is_str(encoding)) {
        return raise_error(t, &type_error_type, "encoding attribute %s",
                           is_empty(encoding) ? "not set" : "must be unicode");
    }
    SurrogateForm form = surrogate_form(str_is_ascii(encoding) ? str_data(encoding) : "");
    if (form.size == 0) return raise_instance(t, exception);
    return (fault.occasion == ON_ENCODE ? encode_surrogates : decode_surrogate)(t, exception, &fault, form);
}

static const struct {
    const char *name;
    Method method;
} standard_handlers[] = {
    {"strict", {"strict_errors(exc, /)", handle_strict, "Raise the exception."}},
    {"ignore", {"ignore_errors(exc, /)", handle_ignore, "Skip what cannot be converted."}},
    {"replace", {"replace_errors(exc, /)", handle_replace, "Put a question mark or U+FFFD in its place."}},
    {"xmlcharrefreplace",
     {"xmlcharrefreplace_errors(exc, /)", handle_with_references, "Write XML character references."}},
    {"backslashreplace", {"backslashreplace_errors(exc, /)", handle_with_backslashes, "Write backslash escapes."}},
    {"namereplace", {"namereplace_errors(exc, /)", handle_with_names, "Write \\N{...} escapes."}},
    {"surrogatepass", {"surrogatepass(exc, /)", handle_surrogate_pass, "Treat surrogates as any other code points."}},
    {"surrogateescape", {"surrogateescape(exc, /)", handle_surrogate_escape, "Carry stray bytes as lone surrogates."}},
};

Value codec_add_standard_handlers(Thread *t, Value handlers) {
    for (size_t i = 0; i < COUNT_OF(standard_handlers); i++) {
        TRY(dict_set_owned(t, handlers, standard_handlers[i].name,
                           builtin_function_new(t, &standard_handlers[i].method, VALUE_EMPTY, VALUE_EMPTY)));
    }
    return VALUE_NONE;
}
