// The state of one parse, shared by the generated rules and the actions that they call.
//
// An error ends the parse with longjmp, so no rule or action tests for one. That is safe because all that
// a parse makes belongs to an arena or to the tree; a function that holds an OWNED value must therefore
// return VALUE_ERROR rather than call anything here that can escape.
#pragma once
#include <setjmp.h>

#include "syntax/parse.h"
#include "syntax/tokenizer.h"

// The kind of the last token in the chain, which is read only when a rule first looks at it.
#define TOKEN_UNREAD TOKEN_ENCODING

// What a rule gave when it started at some token.
typedef struct Memo {
    struct Memo *next;
    size_t rule;
    void *result;
    Token *end;
} Memo;

// An identifier seen before, to save hashing it again.
typedef struct RecentName {
    uint32_t offset;
    uint32_t length;
    Value name;
} RecentName;

enum { RECENT_NAME_COUNT = 256 };

typedef struct Parser {
    Token *at;  // The next token to be matched.
    Thread *t;
    Ast *tree;
    const ParseOptions *options;
    int feature_version;
    int depth;

    Token *first;
    Token *furthest;          // The last that has been read, or NULL.
    Arena scratch;            // Tokens, memos, and whatever else the tree does not keep.
    VECTOR(void *) gathered;  // The items so far of all unfinished repetitions.
    VECTOR(void *) type_ignores;
    Buffer text;  // For an action that builds a string.

    bool has_failed;     // This is the second run, which looks for the best message.
    bool is_diagnosing;  // The same, except within a rule marked (quiet).
    bool is_tracing;
    int trace_depth;
    bool statement_is_open;  // For interactive input, whose last line may lack its NEWLINE.
    int async_indent;        // Before 3.7: one more than the block depth of the enclosing `async def`, or zero.

    RecentName recent_names[RECENT_NAME_COUNT];
    jmp_buf escape;
    Tokenizer tokenizer;
} Parser;

// The generated parser is compiled twice: for speed, and with diagnoses and tracing.
AstMod *parser_run_fast(Parser *p);
AstMod *parser_run_watchful(Parser *p);

// parser.c

// Ends the parse. An exception must be pending.
_Noreturn COLD void parser_escape(Parser *p);
_Noreturn COLD void parser_out_of_memory(Parser *p);
_Noreturn COLD void parser_too_deep(Parser *p);
// Reads the token at `p->at`, and returns its kind.
TokenKind parser_read_token(Parser *p);
// Moves the items gathered since there were `base` into a list.
void *parser_collect(Parser *p, size_t base);
Memo *parser_add_memo(Parser *p, Token *start, size_t rule);

ALWAYS_INLINE TokenKind parser_peek(Parser *p) {
    return UNLIKELY(p->at->kind == TOKEN_UNREAD) ? parser_read_token(p) : p->at->kind;
}

ALWAYS_INLINE void *parser_allocated(Parser *p, void *memory) {
    if (UNLIKELY(!memory)) parser_out_of_memory(p);
    return memory;
}

// Hands the result of a call to the tree, or ends the parse if it raised.
Value parser_keep(Parser *p, Value owned);

#define SCRATCH(p, Type, ...) \
    ((Type *)memcpy(parser_allocated(p, ARENA_NEW(&(p)->scratch, Type)), &(Type){__VA_ARGS__}, sizeof(Type)))

static inline const char *token_text(const Parser *p, const Token *token) {
    return tokenizer_text_at(&p->tokenizer, token->offset);
}

// parser_errors.c. A `format` is raise_error's. These never return; their type lets them stand in an action.

// Raises with columns that count from 1, as an exception's do, but in bytes.
_Noreturn COLD void *parser_error(Parser *p, Type *type, SourceSpan marked, const char *format, ...);
// What to mark for a span's start up to the tokenizer's position, and for a token that may have no columns.
SourceSpan parser_mark_from(const Parser *p, SourceSpan span);
SourceSpan parser_mark_token(const Parser *p, const Token *token);
// Words the pending exception, from decoding a literal or a name, as a SyntaxError.
_Noreturn COLD void parser_decoding_error(Parser *p);
_Noreturn COLD void parser_tokenizer_error(Parser *p);
// For a failure that no diagnosis explained; `last` is the furthest token of the first run.
_Noreturn COLD void parser_generic_error(Parser *p, const Token *last);
// Replaces the pending SyntaxError if the rest of the source holds a likelier cause.
COLD void parser_prefer_tokenizer_error(Parser *p);
