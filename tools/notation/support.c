// All memory comes from one arena, which lives as long as the generator does.
#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/utf8.h"

static Arena memory;

static const char *text_of_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void fail_at(Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_of_list(format, arguments);
    va_end(arguments);
    int column = 1 + (int)utf8_count(place.line_start, (size_t)(place.at - place.line_start));
    int length = (int)strcspn(place.line_start, "\r\n");
    fprintf(stderr, "%s:%d:%d: error: %s\n", place.path, place.line, column, message);
    fprintf(stderr, "    %.*s\n    %*s\n", length, place.line_start, column, "^");
    exit(EXIT_FAILURE);
}

void *allocate(size_t size) {
    void *block = arena_allocate(&memory, size);
    if (!block) fail("out of memory");
    return block;
}

void list_make_room(void *vector, size_t item_size) {
    VECTOR(void) header;
    memcpy(&header, vector, sizeof header);
    if (header.count < header.capacity) return;
    header.capacity = 2 * header.capacity + 1;
    void *items = allocate(header.capacity * item_size);
    if (header.count > 0) memcpy(items, header.items, header.count * item_size);
    header.items = items;
    memcpy(vector, &header, sizeof header);
}

static char *keep(Buffer *text) {
    if (text->failed) fail("out of memory");
    return memcpy(allocate(text->length + 1), buffer_text(text), text->length);
}

static const char *text_of_list(const char *format, va_list arguments) {
    SCOPED_BUFFER Buffer text = {0};
    buffer_format_list(&text, format, arguments);
    return keep(&text);
}

const char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_of_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *upper_case(const char *text) {
    SCOPED_BUFFER Buffer upper = {0};
    for (; *text; text++) buffer_append_byte(&upper, (uint8_t)toupper((uint8_t)*text));
    return keep(&upper);
}

static bool load(const char *path, Buffer *contents) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    char chunk[BUFSIZ];
    while (!feof(file) && !ferror(file)) {
        buffer_append(contents, chunk, fread(chunk, 1, sizeof chunk, file));
    }
    bool is_complete = !ferror(file);
    fclose(file);
    return is_complete;
}

const char *read_file(const char *path) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    SCOPED_BUFFER Buffer contents = {0};
    if (!load(path, &contents)) fail("cannot read %s: %s", path, strerror(errno));
    const char *text = keep(&contents);
    if (utf8_valid_prefix(text, strlen(text)) < contents.length) {
        fail("%s is not UTF-8 text; save it in that encoding", path);
    }
    size_t mark_length = strlen(byte_order_mark);
    return strncmp(text, byte_order_mark, mark_length) == 0 ? text + mark_length : text;
}

void write_file(const char *path, Buffer *contents) {
    const char *text = keep(contents);
    buffer_free(contents);
    FILE *file = fopen(path, "wb");
    if (!file || fputs(text, file) == EOF || fclose(file) != 0) {
        fail("cannot write %s: %s", path, strerror(errno));
    }
}
