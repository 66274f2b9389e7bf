// How a codec recovers from what it cannot convert: by asking the error handler for a replacement and a place to go on.
#pragma once
#include "object/codec.h"
#include "object/exception.h"
#include "object/str_builder.h"
#include "object/text/chars.h"

// The handlers that codecs know by name, and may apply without making an exception.
typedef enum {
    HANDLER_UNKNOWN,  // Not yet worked out.
    HANDLER_STRICT,
    HANDLER_IGNORE,
    HANDLER_REPLACE,
    HANDLER_SURROGATE_ESCAPE,
    HANDLER_SURROGATE_PASS,
    HANDLER_REFERENCES,  // xmlcharrefreplace.
    HANDLER_BACKSLASHES,
    HANDLER_OTHER,
} HandlerKind;
HandlerKind handler_kind(const char *errors);

// surrogateescape hides a byte from 0x80 up as this plus the byte.
enum { ESCAPED_BYTE_START = 0xDC00 };
ALWAYS_INLINE bool is_escaped_byte(uint32_t character) {
    return character > ESCAPED_BYTE_START + MAX_ASCII && character <= ESCAPED_BYTE_START + MAX_LATIN1;
}

// The checked `object` of a UnicodeError, borrowed: a bytes if it is about decoding, and otherwise a str.
Value codec_error_object(Thread *t, Value exception);
// As &#1234;.
void append_character_reference(StrBuilder *out, uint32_t character);
// Enters the built-in handlers in a dict.
Value codec_add_standard_handlers(Thread *t, Value handlers);

// One conversion's dealings with its handler. The exception is made once and updated for each fault.
typedef struct {
    Thread *t;
    const char *encoding, *errors;
    Value handler, exception;
    HandlerKind kind;
    bool clamps_position;  // A position that no size can hold is out of bounds, and not an OverflowError.
} Recovery;

ALWAYS_INLINE HandlerKind recovery_kind(Recovery *recovery) {
    if (recovery->kind == HANDLER_UNKNOWN) recovery->kind = handler_kind(recovery->errors);
    return recovery->kind;
}

void recovery_free(Recovery *recovery);
// For a translation, whose `encoding` is NULL. The characters from `*position` to `end` are at fault. Gives the
// handler's replacement, a str, and moves the position.
Value translation_recover(Recovery *recovery, Value source, size_t *position, size_t end, const char *reason);

typedef struct {
    Recovery recovery;
    StrBuilder *out;
    const uint8_t *data;  // A handler may substitute another input.
    size_t size, position;
    bool is_final;  // No more input will follow, so a sequence that is cut short is a fault.
    Value substitute;
} Decoding;

typedef struct {
    Recovery recovery;
    StrBuilder *out;
    Value source;  // Borrowed.
    Chars chars;
    size_t position;
} Encoding;

void decoding_free(Decoding *decoding);
void encoding_free(Encoding *encoding);

// Each of these declares a conversion and its builder, both freed when the scope ends.
#define DECODING(name, t, encoding, errors, data, size, is_final) \
    STR_BUILDER(name##_out);                                      \
    __attribute__((cleanup(decoding_free)))                       \
    Decoding name = {{t, encoding, errors}, &name##_out, (const uint8_t *)(data), size, 0, is_final}
#define ENCODING(name, t, encoding, errors, source) \
    BYTES_BUILDER(name##_out);                      \
    __attribute__((cleanup(encoding_free)))         \
    Encoding name = {{t, encoding, errors}, &name##_out, source, str_chars(source)}

// The bytes from the position to `end` are at fault. Appends the handler's replacement and moves the position.
Value decoding_recover(Decoding *decoding, size_t end, const char *reason);
// The same, but it applies ignore, replace and surrogateescape itself. For the last, no byte may be ASCII.
Value decoding_recover_quickly(Decoding *decoding, size_t end, const char *reason);
// The str. Stores the position in `consumed`, unless that is NULL.
Value decoding_finish(Decoding *decoding, size_t *consumed);

// The characters from the position to `end` are at fault. Gives the handler's replacement, a str or a bytes, and
// moves the position.
Value encoding_recover(Encoding *encoding, size_t end, const char *reason);
// The same for an encoding that spells each character up to `max_char` as that byte: it appends the replacement.
Value encoding_recover_bytes(Encoding *encoding, size_t end, const char *reason, uint32_t max_char);
// Raises the UnicodeEncodeError for these characters, whatever the handler.
Value encoding_refuse(Encoding *encoding, size_t start, size_t end, const char *reason);

ALWAYS_INLINE uint32_t encoding_char_at(const Encoding *encoding, size_t index) {
    return chars_get(encoding->chars.width, encoding->chars.data, index);
}
