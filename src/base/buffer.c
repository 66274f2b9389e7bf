// The slow paths of Buffer. Capacity doubles, so appending takes constant time on average.
#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

enum { FIRST_CAPACITY = 128 };

void buffer_free(Buffer *buffer) {
    if (!buffer->is_on_stack) free(buffer->data);
    *buffer = (Buffer){0};
}

bool buffer_grow(Buffer *buffer, size_t extra) {
    if (buffer->failed || extra >= PTRDIFF_MAX - buffer->length) {
        buffer->failed = true;
        return false;
    }
    size_t needed = buffer->length + extra + 1;
    size_t capacity = MAX(needed, MAX(2 * buffer->capacity, (size_t)FIRST_CAPACITY));
    char *data = realloc(buffer->is_on_stack ? NULL : buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    if (buffer->is_on_stack) memcpy(data, buffer->data, buffer->length);
    buffer->is_on_stack = false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count) {
    if (!buffer_reserve(buffer, count)) return;
    memset(buffer->data + buffer->length, byte, count);
    buffer->length += count;
}

void buffer_append_code_point(Buffer *buffer, uint32_t code_point) {
    if (!buffer_reserve(buffer, UTF8_MAX_LENGTH)) return;
    buffer->length += utf8_encode(code_point, buffer->data + buffer->length);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

void buffer_format_list(Buffer *buffer, const char *format, va_list arguments) {
    // The first pass learns the length if the text does not fit; the second then has room for it.
    for (size_t needed = 0; buffer_reserve(buffer, needed);) {
        size_t room = buffer->capacity - buffer->length;
        va_list copy;
        va_copy(copy, arguments);
        int written = vsnprintf(buffer->data + buffer->length, room, format, copy);
        va_end(copy);
        if (written < 0) {
            buffer->failed = true;
            return;
        }
        needed = (size_t)written;
        if (needed < room) {
            buffer->length += needed;
            return;
        }
    }
}

const char *buffer_text(Buffer *buffer) {
    if (!buffer->data) return "";
    buffer->data[buffer->length] = '\0';
    return buffer->data;
}
