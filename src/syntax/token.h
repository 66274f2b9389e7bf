// Tokens. Their kinds come from grammar/tokens, and from the keywords that grammar/python.gram quotes.
#pragma once
#include "base/attributes.h"
#include "syntax/span.h"
#include "token_kinds.h"

typedef unsigned TokenKind;

// It starts as an AstNode does, so an action can point an error at either.
typedef struct Token {
    TokenKind kind;
    SourceSpan span;  // The columns are NO_COLUMN for a token with no text, such as DEDENT.
    uint32_t offset;  // Of its text within the source.
    uint32_t length;

    // The rest is the parser's.
    uint32_t number;
    int bracket_depth;  // How many brackets are open after it.
    int last_line;      // Where the last token before this one ended, layout aside.
    int last_column;
    struct Token *next;
    struct Memo *memos;
} Token;

enum { NO_COLUMN = -1 };

// The longest operator at the start of the NUL-terminated `text`; or else TOKEN_OP, one byte long.
TokenKind token_operator(const char *text, size_t *length);
// The keyword with this spelling, or TOKEN_NAME.
TokenKind token_word(const char *text, size_t length);
