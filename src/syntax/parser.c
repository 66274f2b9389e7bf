// Drives a parse: feeds the generated rules with tokens, runs them, and if they fail runs them again to
// find out why.
//
// Tokens form a chain whose last link is always unread. A position is a pointer into the chain, so going
// back is one store, and no token is read until a rule looks at it: the furthest one read is where a
// syntax error is reported, and a prompt is never asked for a line too many.
#include "syntax/parser.h"

#include "object/error.h"
#include "object/str.h"
#include "syntax/diagnosis.h"
#include "syntax/source.h"

enum { CURRENT_VERSION = 12, ASYNC_KEYWORD_VERSION = 7 };

void parser_escape(Parser *p) { _longjmp(p->escape, 1); }

void parser_out_of_memory(Parser *p) {
    raise_memory_error(p->t);
    parser_escape(p);
}

// If the C stack ends before the rules are this deep, it is the callers' recursion that used it up.
enum { ORDINARY_RULE_DEPTH = 200 };

void parser_too_deep(Parser *p) {
    if (p->depth < ORDINARY_RULE_DEPTH) {
        raise_recursion_error(p->t, " during compilation");
    } else {
        raise_error(p->t, &memory_error_type, "Parser stack overflowed - Python source too complex to parse");
    }
    parser_escape(p);
}

Value parser_keep(Parser *p, Value owned) {
    Value kept = ast_keep(p->t, p->tree, owned);
    if (is_error(kept)) parser_escape(p);
    return kept;
}

void *parser_collect(Parser *p, size_t base) {
    size_t count = p->gathered.count - base;
    AstNodeList *list = parser_allocated(p, arena_allocate(&p->tree->arena, sizeof *list + count * sizeof(void *)));
    list->count = count;
    for (size_t i = 0; i < count; i++) list->items[i] = p->gathered.items[base + i];
    p->gathered.count = base;
    return list;
}

Memo *parser_add_memo(Parser *p, Token *start, size_t rule) {
    return start->memos = SCRATCH(p, Memo, start->memos, rule, NULL, p->at);
}

// Tokens.

static void note_type_ignore(Parser *p, const Token *token) {
    Value tag = parser_keep(p, str_from_utf8(p->t, token_text(p, token), token->length));
    void *node = parser_allocated(p, ast_new_type_ignore(p->tree, token->span.line, tag));
    if (!vector_push(&p->type_ignores, node)) parser_out_of_memory(p);
}

// Interactive input need not end its last line or close its blocks.
static void close_statement_at_end(Parser *p, Token *token) {
    bool is_end = token->kind == TOKEN_ENDMARKER && p->statement_is_open;
    p->statement_is_open = !is_end;
    if (!is_end) return;
    token->kind = TOKEN_NEWLINE;
    if (!(p->options->flags & PARSE_DONT_IMPLY_DEDENT)) tokenizer_close_blocks(&p->tokenizer);
}

static bool is_word(const char *text, const char *word) {
    return strncmp(text, word, strlen(word)) == 0 && strchr(" \t(", text[strlen(word)]);
}

// Before 3.7, `async` and `await` were keywords only in `async def` and its body.
static void demote_async(Parser *p, Token *token) {
    bool starts_line = p->furthest && p->furthest->kind == TOKEN_NEWLINE;
    if (starts_line && token->kind != TOKEN_TYPE_COMMENT && token->kind != TOKEN_NEWLINE &&
        p->tokenizer.indent_count < p->async_indent) {
        p->async_indent = 0;
    }
    bool is_async = token->kind == token_word("async", strlen("async"));
    if (p->async_indent > 0 || (!is_async && token->kind != token_word("await", strlen("await")))) return;
    const char *after = token_text(p, token) + token->length;
    if (is_async && is_word(after + strspn(after, " \t"), "def")) {
        p->async_indent = p->tokenizer.indent_count + 1;
    } else {
        token->kind = TOKEN_NAME;
    }
}

static bool is_layout(TokenKind kind) {
    return kind == TOKEN_NEWLINE || kind == TOKEN_INDENT || kind == TOKEN_DEDENT || kind == TOKEN_ENDMARKER;
}

TokenKind parser_read_token(Parser *p) {
    Token *token = p->at;
    Token *next = parser_allocated(p, ARENA_NEW(&p->scratch, Token));
    for (tokenizer_next(&p->tokenizer, token); UNLIKELY(token->kind == TOKEN_TYPE_IGNORE);) {
        note_type_ignore(p, token);
        tokenizer_next(&p->tokenizer, token);
    }
    if (UNLIKELY(p->options->mode == PARSE_INTERACTIVE)) close_statement_at_end(p, token);
    if (UNLIKELY(p->feature_version < ASYNC_KEYWORD_VERSION)) demote_async(p, token);
    token->bracket_depth = p->tokenizer.bracket_count;
    token->next = next;
    next->kind = TOKEN_UNREAD;
    next->number = token->number + 1;
    next->last_line = is_layout(token->kind) ? token->last_line : token->span.end_line;
    next->last_column = is_layout(token->kind) ? token->last_column : token->span.end_column;
    p->furthest = token;
    if (UNLIKELY(token->kind == TOKEN_ERRORTOKEN)) parser_tokenizer_error(p);
    return token->kind;
}

// The runs.

typedef void Step(Parser *p);

// False if the step raised.
static bool attempt(Parser *p, Step *step) {
    if (_setjmp(p->escape)) return false;
    step(p);
    return true;
}

static void run_first(Parser *p) {
    p->at = p->first = SCRATCH(p, Token, TOKEN_UNREAD);
    p->tree->root = p->is_tracing ? parser_run_watchful(p) : parser_run_fast(p);
}

static void run_second(Parser *p) {
    const Token *last = p->furthest;
    for (Token *token = p->first; token; token = token->next) token->memos = NULL;
    p->at = p->first;
    p->has_failed = p->is_diagnosing = true;
    p->is_tracing = false;
    // Nobody should be prompted for more of a statement that is already wrong.
    p->tokenizer.options.refill = NULL;
    parser_run_watchful(p);
    parser_generic_error(p, last);
}

static void refuse_incomplete(Parser *p) {
    error_clear(p->t);
    ERROR_HERE("incomplete input");
}

static void refuse_further_statements(Parser *p) {
    const char *rest = tokenizer_text_at(&p->tokenizer, p->tokenizer.cursor);
    while (*(rest += strspn(rest, " \t\n\f")) == '#') rest += strcspn(rest, "\n");
    if (*rest) ERROR_HERE("multiple statements found while compiling a single statement");
}

// The last token of a text that stops in mid-line might have gone on.
static bool ran_out_of_input(const Tokenizer *tokenizer) {
    if (tokenizer->fault == FAULT_RAISED) return tokenizer->ended_in_string;
    if (tokenizer->fault != FAULT_NONE) return tokenizer->fault == FAULT_EARLY_END;
    if (tokenizer->reached_end) return true;
    if (tokenizer->cursor < tokenizer->text.length) return false;
    return !strchr("\n'\"", *tokenizer_text_at(tokenizer, tokenizer->cursor - 1));
}

static Value run(Parser *p) {
    bool has_raised = !attempt(p, run_first);
    if (!has_raised && p->tree->root) {
        bool is_alone = p->options->mode != PARSE_INTERACTIVE || attempt(p, refuse_further_statements);
        return is_alone ? VALUE_TRUE : VALUE_ERROR;
    }
    if (has_raised && !error_matches(p->t, &syntax_error_type)) return VALUE_ERROR;
    if (p->tokenizer.options.is_prompt && p->first->kind == TOKEN_ENDMARKER) return VALUE_FALSE;
    if ((p->options->flags & PARSE_ALLOW_INCOMPLETE) && ran_out_of_input(&p->tokenizer)) {
        attempt(p, refuse_incomplete);
        return VALUE_ERROR;
    }
    if (!has_raised) attempt(p, run_second);
    attempt(p, parser_prefer_tokenizer_error);
    return VALUE_ERROR;
}

// Takes over `text`.
static Value parse(Thread *t, Ast *tree, Buffer text, TokenizerOptions reading, const ParseOptions *options) {
    Parser parser;
    Parser *p = &parser;
    memset(p, 0, offsetof(Parser, escape));
    p->t = t;
    p->tree = tree;
    p->options = options;
    p->feature_version = options->feature_version > 0 ? options->feature_version : CURRENT_VERSION;
    p->is_tracing = options->trace;
    reading.filename = options->filename;
    reading.wants_type_comments = options->flags & PARSE_TYPE_COMMENTS;
    tokenizer_start(t, &p->tokenizer, text, reading);
    Value outcome = run(p);
    tokenizer_free(&p->tokenizer);
    arena_free(&p->scratch);
    vector_free(&p->gathered);
    vector_free(&p->type_ignores);
    buffer_free(&p->text);
    return outcome;
}

Value parse_source(Thread *t, Ast *tree, const char *source, size_t size, const ParseOptions *options) {
    Buffer text = {0};
    if (is_error(source_decode(t, &text, source, size, options))) {
        buffer_free(&text);
        return VALUE_ERROR;
    }
    TRY(parse(t, tree, text, (TokenizerOptions){0}, options));
    return VALUE_NONE;
}

typedef struct Prompt {
    LineReader *read_line;
    void *context;
} Prompt;

static Value read_from_prompt(Thread *t, Tokenizer *tokenizer) {
    const Prompt *prompt = tokenizer->options.context;
    OWNED Value line = TRY(prompt->read_line(t, prompt->context, tokenizer->line == 0));
    size_t size;
    const char *bytes = str_utf8(t, line, &size);
    if (!bytes) return VALUE_ERROR;
    source_append_lines(&tokenizer->text, bytes, size, true);
    return VALUE_NONE;
}

Value parse_prompt(Thread *t, Ast *tree, LineReader *read_line, void *context, const ParseOptions *options) {
    Prompt prompt = {read_line, context};
    Buffer text = {0};
    TRY(source_finish_text(t, &text));
    return parse(t, tree, text, (TokenizerOptions){.refill = read_from_prompt, .context = &prompt, .is_prompt = true},
                 options);
}
