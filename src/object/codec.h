// Codecs: the registry, the error handlers and the encodings that are built in.
//
// Everywhere, an `encoding` of NULL is UTF-8 and an `errors` of NULL is "strict".
#pragma once
#include "object/native.h"

// The optional arguments `encoding` and `errors`, as two strs side by side; each is NULL if it was left out.
typedef struct {
    const char *encoding, *errors;
} CodecNames;
Value codec_read_names(Thread *t, const Arg *args, CodecNames *names);

// str.encode and bytes.decode. UTF-8, UTF-16, UTF-32, ASCII and Latin-1 do not go through the registry.
Value str_encode(Thread *t, Value s, const char *encoding, const char *errors);
Value str_decode(Thread *t, const char *data, size_t size, const char *encoding, const char *errors);

// A decoder that is given `consumed` stops before a sequence that is cut short, and says how far it got.
Value utf8_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed);
Value ascii_to_str(Thread *t, const char *data, size_t size, const char *errors);
Value str_to_utf8(Thread *t, Value s, const char *errors);
Value str_to_ascii(Thread *t, Value s, const char *errors);
Value str_to_latin1(Thread *t, Value s, const char *errors);

// An unmarked encoder writes a byte order mark; an unmarked decoder looks for one, and stores what it found.
typedef enum { ORDER_LITTLE = -1, ORDER_UNMARKED = 0, ORDER_BIG = 1 } ByteOrder;
// UTF-16 and UTF-32, whose `unit_size` is 2 and 4.
Value units_to_str(Thread *t, int unit_size, const char *data, size_t size, const char *errors, ByteOrder *order,
                   size_t *consumed);
Value str_to_units(Thread *t, int unit_size, Value s, const char *errors, ByteOrder order);

Value utf7_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed);
Value str_to_utf7(Thread *t, Value s);

// Encodings given by a mapping between bytes and code points; None stands for Latin-1.
Value charmap_to_str(Thread *t, const char *data, size_t size, const char *errors, Value mapping);
Value str_to_charmap(Thread *t, Value s, const char *errors, Value mapping);
// The mapping for str_to_charmap that undoes `table`, a str with the character of each byte.
Value charmap_invert(Thread *t, Value table);

// str.translate, but a character that maps to None is a fault.
Value str_translate_with_handler(Thread *t, Value s, Value table, const char *errors);

// The escapes of str and bytes literals. `*first_invalid` is left NULL, or points just past the backslash of the
// first escape that is unknown or is an octal above 0o377; warning of it is up to the caller.
Value unicode_escapes_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed,
                             const char **first_invalid);
Value byte_escapes_to_bytes(Thread *t, const char *data, size_t size, const char *errors, const char **first_invalid);
Value raw_unicode_escapes_to_str(Thread *t, const char *data, size_t size, const char *errors, size_t *consumed);
// A bytes that spells a str or a bytes in printable ASCII.
Value text_to_escapes(Thread *t, Value text);
Value str_to_raw_unicode_escapes(Thread *t, Value s);

// The file system's encoding: UTF-8 with surrogateescape, unless start-up sets another. The texts must last.
extern CodecNames file_system_codec;
Value file_system_decode(Thread *t, const char *data, size_t size);
Value file_system_decode_c(Thread *t, const char *text);
Value file_system_encode(Thread *t, Value s);

// The registry. Its first lookup imports `encodings`.

// Set in development mode: the names of encodings and handlers are checked even when they are not needed.
extern bool codec_checks_names;
Value codec_register(Thread *t, Value search_function);
Value codec_unregister(Thread *t, Value search_function);
// The CodecInfo.
Value codec_lookup(Thread *t, const char *encoding);
// The same, but one that is not for text raises a LookupError that suggests `alternative`, such as "codecs.open()".
Value codec_lookup_text(Thread *t, const char *encoding, const char *alternative);
// codecs.encode and codecs.decode, which take and give anything.
Value codec_encode(Thread *t, Value object, const char *encoding, const char *errors);
Value codec_decode(Thread *t, Value object, const char *encoding, const char *errors);
Value codec_register_error_handler(Thread *t, const char *name, Value handler);
Value codec_lookup_error_handler(Thread *t, const char *name);
// Drops what the registry holds, at shutdown.
void codecs_finalize(void);
