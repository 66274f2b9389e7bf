// A growable run of bytes or UTF-8 text. A zeroed Buffer is an empty one.
//
// Running out of memory sets `failed`, which stays set and makes the contents meaningless, so a
// writer appends freely and checks once at the end.
#pragma once
#include <stdarg.h>
#include <string.h>

#include "base/attributes.h"

typedef struct Buffer {
    char *data;  // NULL until something is appended. Not NUL-terminated: see buffer_text.
    size_t length;
    size_t capacity;  // Once there is data, greater than `length`: a NUL always fits.
    bool failed;
    bool is_on_stack;  // `data` is not from malloc.
} Buffer;

// Frees the bytes and leaves the buffer empty.
void buffer_free(Buffer *buffer);
// `SCOPED_BUFFER Buffer text = {0};` is freed when its scope ends.
#define SCOPED_BUFFER __attribute__((cleanup(buffer_free)))

enum { SMALL_BUFFER_SIZE = 128 };
// Declares a scoped buffer that needs no allocation while it is short.
#define SMALL_BUFFER(name)                  \
    char name##_storage[SMALL_BUFFER_SIZE]; \
    SCOPED_BUFFER Buffer name = {name##_storage, 0, SMALL_BUFFER_SIZE, .is_on_stack = true}

bool buffer_grow(Buffer *buffer, size_t extra);

// Makes room for `extra` more bytes at `data + length`. False when memory runs out.
static inline bool buffer_reserve(Buffer *buffer, size_t extra) {
    return LIKELY(extra < buffer->capacity - buffer->length) || buffer_grow(buffer, extra);
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t count) {
    if (count == 0 || !buffer_reserve(buffer, count)) return;
    memcpy(buffer->data + buffer->length, bytes, count);
    buffer->length += count;
}

static inline void buffer_append_byte(Buffer *buffer, uint8_t byte) {
    if (buffer_reserve(buffer, 1)) buffer->data[buffer->length++] = (char)byte;
}

static inline void buffer_append_text(Buffer *buffer, const char *text) { buffer_append(buffer, text, strlen(text)); }

void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count);
// Appends in UTF-8; a surrogate is encoded like any other code point.
void buffer_append_code_point(Buffer *buffer, uint32_t code_point);
PRINTF_LIKE(2, 3) void buffer_format(Buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_format_list(Buffer *buffer, const char *format, va_list arguments);

// The contents as a C string, valid until the next change. Never NULL.
const char *buffer_text(Buffer *buffer);
