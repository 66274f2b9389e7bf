// Line endings: what the `newline` argument of a text stream means, and the reading of universal newlines.
#pragma once
#include "modules/io/stream.h"

typedef enum {
    NEWLINE_TRANSLATED,  // None: any ending is read as \n.
    NEWLINE_ANY,         // "": any ending ends a line, and is left as it is.
    NEWLINE_LF,          // With these, only that ending ends a line, and \n is written as it.
    NEWLINE_CR,
    NEWLINE_CRLF,
} NewlineMode;

// False if `argument`, which is NULL for None, is not one of the five.
bool newline_mode_parse(const char *argument, NewlineMode *mode);
Value newline_mode_argument(Thread *t, NewlineMode mode);
ALWAYS_INLINE bool newline_mode_is_universal(NewlineMode mode) { return mode <= NEWLINE_ANY; }
ALWAYS_INLINE bool newline_mode_rewrites(NewlineMode mode) { return mode >= NEWLINE_CR; }

// The str `text` as it is to be written.
Value newlines_rewrite(Thread *t, NewlineMode mode, Value text);
// The index just past the first line ending among the characters in [start, stop), or zero if there is none.
size_t newlines_find(NewlineMode mode, int width, const void *chars, size_t start, size_t stop);

// Reads universal newlines from text that comes in pieces. A \r at the end of one is held until the next shows
// whether \n follows.
typedef struct {
    bool translates, holds_return;
    uint8_t kinds_seen;
} NewlineReader;

Value newline_reader_feed(Thread *t, NewlineReader *reader, Value text, bool is_final);
// The `newlines` attribute: None, a str or a tuple.
Value newline_reader_kinds(Thread *t, const NewlineReader *reader);
