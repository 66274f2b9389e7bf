// Builds a str, or a bytes, piece by piece:
//
//     STR_BUILDER(out);
//     str_builder_append_c(&out, "[");
//     TRY(str_builder_append_repr(t, &out, item));
//     return str_builder_finish(t, &out);
//
// A short text never leaves the C stack, and a long one grows inside what becomes the result. Running out of memory
// is remembered and raised by `finish`, so plain appends need no checks. The scope's end frees what is left.
#pragma once
#include "object/str.h"

enum { BUILDER_INLINE_SIZE = 512 };

typedef struct {
    void *data;
    size_t length, capacity;  // In characters.
    uint32_t char_limit;      // As str_char_limit: the narrowest form that holds what was appended.
    uint8_t width;
    bool is_bytes, failed;
    void *block;  // The allocation around `data`, or NULL while that is `storage`.
    _Alignas(uint64_t) char storage[BUILDER_INLINE_SIZE];
} StrBuilder;

ALWAYS_INLINE void str_builder_start(StrBuilder *builder, bool is_bytes) {
    builder->data = builder->storage;
    builder->length = 0;
    builder->capacity = BUILDER_INLINE_SIZE;
    builder->char_limit = is_bytes ? MAX_LATIN1 : MAX_ASCII;
    builder->width = 1;
    builder->is_bytes = is_bytes;
    builder->failed = false;
    builder->block = NULL;
}

void str_builder_free_block(StrBuilder *builder);
ALWAYS_INLINE void str_builder_free(StrBuilder *builder) {
    if (UNLIKELY(builder->block)) str_builder_free_block(builder);
}

#define TEXT_BUILDER(name, is_bytes)                            \
    __attribute__((cleanup(str_builder_free))) StrBuilder name; \
    str_builder_start(&name, is_bytes)
#define STR_BUILDER(name) TEXT_BUILDER(name, false)
// Takes characters up to 255, and finishes as a bytes.
#define BYTES_BUILDER(name) TEXT_BUILDER(name, true)

bool str_builder_grow(StrBuilder *builder, size_t extra, uint32_t max_char);

// Makes room for `extra` more characters, one of which will need the same form as `max_char`. False if memory ran out.
ALWAYS_INLINE bool str_builder_reserve(StrBuilder *builder, size_t extra, uint32_t max_char) {
    if (LIKELY(extra <= builder->capacity - builder->length && max_char <= builder->char_limit)) return true;
    return str_builder_grow(builder, extra, max_char);
}

ALWAYS_INLINE void str_builder_append_char(StrBuilder *builder, uint32_t character) {
    if (!str_builder_reserve(builder, 1, character)) return;
    chars_set(builder->width, builder->data, builder->length++, character);
}

// Of a str.
void str_builder_append(StrBuilder *builder, Value s);
void str_builder_append_slice(StrBuilder *builder, Value s, size_t start, size_t stop);
// Characters of `width` bytes each; with a width of 1, this is how a bytes builder takes bytes.
void str_builder_append_chars(StrBuilder *builder, int width, const void *data, size_t length);
// Bytes that the caller knows to be ASCII.
void str_builder_append_ascii(StrBuilder *builder, const char *text, size_t length);
// UTF-8, in which whatever is malformed becomes U+FFFD.
void str_builder_append_utf8(StrBuilder *builder, const char *text, size_t size);
void str_builder_append_c(StrBuilder *builder, const char *text);
void str_builder_append_repeated(StrBuilder *builder, uint32_t character, size_t count);
// As \xhh, \uhhhh or \Uhhhhhhhh, whichever is the shortest to fit.
void str_builder_append_escape(StrBuilder *builder, uint32_t character);

// These can run Python code. They give None.
Value str_builder_append_repr(Thread *t, StrBuilder *builder, Value v);
// `format` is str_format's.
Value str_builder_format(Thread *t, StrBuilder *builder, const char *format, ...);

// What was built. The builder is left empty.
Value str_builder_finish(Thread *t, StrBuilder *builder);
