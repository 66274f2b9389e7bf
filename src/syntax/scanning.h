// What the tokenizer's own files share. A `scan_` function starts at the cursor, leaves it after the token,
// and returns the token's kind.
//
// The text always ends in a NUL and a line in a newline or that NUL, so a scan within a line needs no bounds.
#pragma once
#include "object/ascii.h"
#include "syntax/tokenizer.h"

enum { END_OF_INPUT = -1 };

// Every byte of a character beyond ASCII counts; the name is checked once it is whole.
static inline bool starts_name(int c) { return ascii_is_alpha(c) || c == '_' || c > INT8_MAX; }
static inline bool continues_name(int c) { return starts_name(c) || ascii_is_digit(c); }

// A byte of the current line, counted from the cursor.
static inline int scan_byte(const Tokenizer *tokenizer, int distance) {
    return (uint8_t)tokenizer->text.data[(ptrdiff_t)tokenizer->cursor + distance];
}

bool scan_next_line(Tokenizer *tokenizer);

// The byte at the cursor, moving on to the next line if this one is used up. END_OF_INPUT if there is none,
// or if reading it failed.
static inline int scan_peek(Tokenizer *tokenizer) {
    if (tokenizer->cursor == tokenizer->line_end && !scan_next_line(tokenizer)) return END_OF_INPUT;
    return scan_byte(tokenizer, 0);
}

static inline OpenFString *scan_open_fstring(Tokenizer *tokenizer) {
    return tokenizer->fstring_count > 0 ? &tokenizer->fstrings[tokenizer->fstring_count - 1] : NULL;
}

// These raise SyntaxError and return TOKEN_ERRORTOKEN. The first marks the character before the cursor.
COLD TokenKind scan_error(Tokenizer *tokenizer, const char *format, ...);
COLD TokenKind scan_error_between(Tokenizer *tokenizer, uint32_t start, uint32_t end, const char *message);
// Issues a SyntaxWarning about `subject`. False if that raised.
COLD bool scan_warn(Tokenizer *tokenizer, const char *format, const char *subject);

TokenKind scan_number(Tokenizer *tokenizer);
// Whether the bytes from the token's start to the cursor can precede a string's opening quote.
bool scan_has_string_prefix(const Tokenizer *tokenizer);
// A whole STRING, or an FSTRING_START.
TokenKind scan_string(Tokenizer *tokenizer);
// FSTRING_MIDDLE or FSTRING_END; `*extra` counts the bytes taken that are no part of its text. At a
// replacement field it takes nothing and gives TOKEN_LBRACE.
TokenKind scan_fstring_text(Tokenizer *tokenizer, uint32_t *extra);
