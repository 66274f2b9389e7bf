// What a short-lived generator needs: memory that is never freed, strings, files, and a way to give up.
// Nothing here reports failure; it prints the reason and exits.
#pragma once
#include "base/buffer.h"
#include "base/vector.h"

typedef struct Place {
    const char *path;
    const char *line_start;
    const char *at;
    int line;
} Place;

_Noreturn PRINTF_LIKE(1, 2) void fail(const char *format, ...);
// Shows the message in a compiler's manner, with the line and a caret.
_Noreturn PRINTF_LIKE(2, 3) void fail_at(Place place, const char *format, ...);

void *allocate(size_t size);
#define NEW(Type, ...) ((Type *)memcpy(allocate(sizeof(Type)), &(Type){__VA_ARGS__}, sizeof(Type)))

// A VECTOR whose items stay allocated until the program ends.
void list_make_room(void *vector, size_t item_size);
#define PUSH(vector, ...)                                     \
    do {                                                      \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        list_make_room(vector, sizeof(__typeof__(pushed_)));  \
        (vector)->items[(vector)->count++] = pushed_;         \
    } while (0)

static inline bool same(const char *a, const char *b) { return strcmp(a, b) == 0; }
PRINTF_LIKE(1, 2) const char *text_of(const char *format, ...);
const char *upper_case(const char *text);

// The whole of a UTF-8 text file, without its byte order mark.
const char *read_file(const char *path);
// Writes `contents` and frees it.
void write_file(const char *path, Buffer *contents);
