// The decoding of a stream: bytes come in pieces, and text comes out with its newlines read. The commonest encodings
// are decoded here; any other goes through its codec's incremental decoder.
#pragma once
#include "base/utf8.h"
#include "modules/io/newlines.h"

typedef enum { ENCODING_OTHER, ENCODING_UTF8, ENCODING_ASCII, ENCODING_LATIN1 } Encoding;

typedef struct {
    Value object;  // For ENCODING_OTHER: the incremental decoder, or None if the input is already text.
    Value errors;  // The name of the error handler, a str whose UTF-8 has been made.
    Encoding encoding;
    bool reads_newlines;
    NewlineReader newlines;
    uint8_t held_size;
    char held[UTF8_MAX_LENGTH];  // The start of a character that the last piece cut short.
} Decoder;

extern Type newline_decoder_type;

Value decoder_feed(Thread *t, Decoder *decoder, Value input, bool is_final);
// The bytes that were fed but have not yet come out, and in `*flags` the rest of the state.
Value decoder_get_state(Thread *t, Decoder *decoder, uint64_t *flags);
Value decoder_set_state(Thread *t, Decoder *decoder, Value held, uint64_t flags);
Value decoder_reset(Thread *t, Decoder *decoder);
