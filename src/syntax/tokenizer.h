// The tokenizer turns UTF-8 text into tokens, one at a time. It serves both the parser and `_tokenize`.
//
// It works a line at a time and never looks past the line it needs, so it can read from a prompt.
#pragma once
#include "base/buffer.h"
#include "object/value.h"
#include "syntax/token.h"

enum {
    MAX_INDENTS = 100,
    MAX_BRACKETS = 200,
    MAX_FSTRINGS = 150,  // One inside another.
};

// Why the last token was TOKEN_ERRORTOKEN. The parser and `_tokenize` word and place some faults differently.
typedef enum TokenizerFault {
    FAULT_NONE,
    FAULT_RAISED,  // An exception is pending.
    FAULT_EARLY_END,
    FAULT_UNEVEN_DEDENT,
    FAULT_MIXED_TABS,
    FAULT_DEEP_INDENT,
    FAULT_BAD_CONTINUATION,
} TokenizerFault;

// An indentation is measured twice; two lines agree only if they do whatever a tab is worth.
typedef struct Indent {
    int width;        // With tab stops every eight columns.
    int tight_width;  // With tabs one column wide.
} Indent;

// A place in the text, with what is needed to report it.
typedef struct TextMark {
    uint32_t offset;
    uint32_t line_start;
    int line;
} TextMark;

typedef struct OpenFString {
    TextMark start;
    char quote;
    uint8_t quote_count;
    bool is_raw;
    bool in_text;  // As opposed to the expression of a replacement field.
    bool in_format_spec;
    int bracket_depth;  // Of brackets opened within it, the fields' braces included.
    int field_depth;    // How many replacement fields are open.
} OpenFString;

typedef struct Tokenizer Tokenizer;

// Appends whole lines to `tokenizer->text`, or nothing at the end of input.
typedef Value TokenizerRefill(Thread *t, Tokenizer *tokenizer);

typedef struct TokenizerOptions {
    Value filename;
    TokenizerRefill *refill;  // NULL if the text is complete.
    void *context;
    bool is_prompt;     // An empty line closes every block.
    bool wants_layout;  // Gives COMMENT and NL too, and lets pass what only the parser minds.
    bool wants_type_comments;
} TokenizerOptions;

struct Tokenizer {
    Thread *t;
    TokenizerOptions options;
    Buffer text;

    // Offsets into the text. The current line is [line_start, line_end), and holds the cursor.
    uint32_t cursor;
    uint32_t line_start;
    uint32_t line_end;
    uint32_t joined_start;  // Of the first line, if a string or a backslash joins the current one to others.
    int line;
    TextMark token_start;

    TokenizerFault fault;
    bool reached_end;      // It has tried to read past the end of input.
    bool ended_in_string;  // And more input could have closed that string.
    bool at_line_start;
    bool line_is_blank;
    int pending_indents;  // Negative for dedents.

    int indent_count;
    int bracket_count;
    int fstring_count;
    Indent indents[MAX_INDENTS];  // The first is zero, and is not counted.
    TextMark brackets[MAX_BRACKETS];
    OpenFString fstrings[MAX_FSTRINGS];
};

// Takes over `text`. The options' filename is borrowed.
void tokenizer_start(Thread *t, Tokenizer *tokenizer, Buffer text, TokenizerOptions options);
void tokenizer_free(Tokenizer *tokenizer);
// Fills in the token's kind, span, offset and length.
void tokenizer_next(Tokenizer *tokenizer, Token *token);
// Makes the next tokens the dedents that close all open blocks.
void tokenizer_close_blocks(Tokenizer *tokenizer);
// The exception class and the message for a fault other than FAULT_RAISED and FAULT_EARLY_END.
Type *tokenizer_describe_fault(const Tokenizer *tokenizer, const char **message);

static inline const char *tokenizer_text_at(const Tokenizer *tokenizer, size_t offset) {
    return tokenizer->text.data + offset;
}
