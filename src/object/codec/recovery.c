// Calling error handlers, and checking what they answer.
#include "object/codec/recovery.h"

#include "object/bytes.h"
#include "object/int.h"
#include "object/text/escape.h"
#include "object/tuple.h"
#include "object/unicode.h"

HandlerKind handler_kind(const char *errors) {
    static const char *const names[] = {[HANDLER_STRICT] = "strict", "ignore",        "replace",
                                        "surrogateescape",           "surrogatepass", "xmlcharrefreplace",
                                        "backslashreplace"};
    HandlerKind kind = HANDLER_STRICT;
    while (errors && kind < HANDLER_OTHER && (*errors != *names[kind] || strcmp(errors, names[kind]) != 0)) kind++;
    return kind;
}

void recovery_free(Recovery *recovery) {
    release(recovery->handler);
    release(recovery->exception);
}

void decoding_free(Decoding *decoding) {
    recovery_free(&decoding->recovery);
    release(decoding->substitute);
}

void encoding_free(Encoding *encoding) { recovery_free(&encoding->recovery); }

// `object` is used only if the exception has yet to be made.
static Value describe_fault(Recovery *recovery, Type *type, Value object, size_t start, size_t end,
                            const char *reason) {
    Thread *t = recovery->t;
    OWNED Value reason_text = TRY(str_from_c(t, reason));
    if (is_empty(recovery->exception)) {
        bool is_translating = type == &unicode_translate_error_type;
        OWNED Value encoding = is_translating ? VALUE_EMPTY : TRY(str_from_c(t, recovery->encoding));
        Value parts[] = {encoding, object, small_int(start), small_int(end), reason_text};
        recovery->exception =
            TRY(call_vector(t, value_of(type), parts + is_translating, COUNT_OF(parts) - is_translating, VALUE_EMPTY));
    }
    UnicodeError *error = AS(UnicodeError, recovery->exception);
    error->start = (ssize_t)start;
    error->end = (ssize_t)end;
    replace(&error->reason, take(&reason_text));
    return VALUE_NONE;
}

// Gives the replacement, and stores the position as the handler gave it.
static Value call_handler(Recovery *recovery, bool is_encoding, ssize_t *position) {
    Thread *t = recovery->t;
    if (is_empty(recovery->handler)) recovery->handler = TRY(codec_lookup_error_handler(t, recovery->errors));
    OWNED Value answer = TRY(CALL(t, recovery->handler, recovery->exception));
    const char *complaint = is_encoding ? "encoding error handler must return (str/bytes, int) tuple"
                                        : "decoding error handler must return (str, int) tuple";
    if (!recovery->encoding) complaint = "translating error handler must return (str, int) tuple";
    if (!is_tuple(answer) || tuple_length(answer) != 2) return raise_error(t, &type_error_type, complaint);
    Value replacement = tuple_items(answer)[0];
    if (!is_str(replacement) && !(is_encoding && is_bytes(replacement))) {
        return raise_error(t, &type_error_type, complaint);
    }
    Value wanted = tuple_items(answer)[1];
    TRY(recovery->clamps_position ? index_to_size(t, wanted, NULL, position) : int_to_size(t, wanted, position));
    return retain(replacement);
}

static Value resume_at(Thread *t, ssize_t wanted, size_t length, size_t *position) {
    if (wanted < 0) wanted += (ssize_t)length;
    if ((size_t)wanted > length) {
        return raise_error(t, &index_error_type, "position %zd from error handler out of bounds", wanted);
    }
    *position = wanted;
    return VALUE_NONE;
}

Value translation_recover(Recovery *recovery, Value source, size_t *position, size_t end, const char *reason) {
    TRY(describe_fault(recovery, &unicode_translate_error_type, source, *position, end, reason));
    ssize_t wanted;
    OWNED Value replacement = TRY(call_handler(recovery, false, &wanted));
    TRY(resume_at(recovery->t, wanted, str_length(source), position));
    return take(&replacement);
}

Value decoding_recover(Decoding *decoding, size_t end, const char *reason) {
    Recovery *recovery = &decoding->recovery;
    Thread *t = recovery->t;
    OWNED Value input =
        is_empty(recovery->exception) ? TRY(bytes_from(t, decoding->data, decoding->size)) : VALUE_EMPTY;
    TRY(describe_fault(recovery, &unicode_decode_error_type, input, decoding->position, end, reason));
    ssize_t position;
    OWNED Value replacement = TRY(call_handler(recovery, false, &position));

    Value object = TRY(codec_error_object(t, recovery->exception));
    replace(&decoding->substitute, retain(object));
    decoding->data = (const uint8_t *)bytes_data(object);
    decoding->size = bytes_length(object);
    str_builder_append(decoding->out, replacement);
    return resume_at(t, position, decoding->size, &decoding->position);
}

Value decoding_recover_quickly(Decoding *decoding, size_t end, const char *reason) {
    switch (recovery_kind(&decoding->recovery)) {
        case HANDLER_IGNORE: break;
        case HANDLER_REPLACE: str_builder_append_char(decoding->out, REPLACEMENT_CHARACTER); break;
        case HANDLER_SURROGATE_ESCAPE:
            for (size_t i = decoding->position; i < end; i++) {
                str_builder_append_char(decoding->out, ESCAPED_BYTE_START + decoding->data[i]);
            }
            break;
        default: return decoding_recover(decoding, end, reason);
    }
    decoding->position = end;
    return VALUE_NONE;
}

Value decoding_finish(Decoding *decoding, size_t *consumed) {
    if (consumed) *consumed = decoding->position;
    return str_builder_finish(decoding->recovery.t, decoding->out);
}

Value encoding_refuse(Encoding *encoding, size_t start, size_t end, const char *reason) {
    TRY(describe_fault(&encoding->recovery, &unicode_encode_error_type, encoding->source, start, end, reason));
    return raise_instance(encoding->recovery.t, encoding->recovery.exception);
}

Value encoding_recover(Encoding *encoding, size_t end, const char *reason) {
    Recovery *recovery = &encoding->recovery;
    TRY(describe_fault(recovery, &unicode_encode_error_type, encoding->source, encoding->position, end, reason));
    ssize_t position;
    OWNED Value replacement = TRY(call_handler(recovery, true, &position));
    TRY(resume_at(recovery->t, position, encoding->chars.length, &encoding->position));
    return take(&replacement);
}

Value encoding_recover_bytes(Encoding *encoding, size_t end, const char *reason, uint32_t max_char) {
    HandlerKind kind = recovery_kind(&encoding->recovery);
    if (kind == HANDLER_REPLACE) str_builder_append_repeated(encoding->out, '?', end - encoding->position);
    if (kind == HANDLER_REPLACE || kind == HANDLER_IGNORE) encoding->position = end;
    for (; kind == HANDLER_SURROGATE_ESCAPE && encoding->position < end; encoding->position++) {
        uint32_t character = encoding_char_at(encoding, encoding->position);
        if (!is_escaped_byte(character)) break;
        str_builder_append_char(encoding->out, character - ESCAPED_BYTE_START);
    }
    for (; kind == HANDLER_REFERENCES && encoding->position < end; encoding->position++) {
        append_character_reference(encoding->out, encoding_char_at(encoding, encoding->position));
    }
    StrBuilder *out = encoding->out;
    if (kind == HANDLER_BACKSLASHES && str_builder_reserve(out, (end - encoding->position) * LONGEST_ESCAPE, 0)) {
        char *next = chars_at(1, out->data, out->length);
        for (size_t i = encoding->position; i < end; i++) next = escape_write(next, encoding_char_at(encoding, i));
        out->length = next - (char *)out->data;
        encoding->position = end;
    }
    size_t start = encoding->position;
    if (start == end) return VALUE_NONE;

    OWNED Value replacement = TRY(encoding_recover(encoding, end, reason));
    if (is_bytes(replacement)) {
        str_builder_append_chars(encoding->out, 1, bytes_data(replacement), bytes_length(replacement));
        return VALUE_NONE;
    }
    if (str_char_limit(replacement) > max_char) return encoding_refuse(encoding, start, end, reason);
    str_builder_append(encoding->out, replacement);
    return VALUE_NONE;
}
