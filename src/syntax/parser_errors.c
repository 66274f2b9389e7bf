// Turns a failed parse into a SyntaxError that quotes its line and marks its columns.
#include "base/utf8.h"
#include "object/error.h"
#include "object/str.h"
#include "syntax/diagnosis.h"
#include "syntax/source.h"
#include "syntax/syntax_error.h"

static int cursor_column(const Parser *p) { return (int)(p->tokenizer.cursor - p->tokenizer.line_start); }

SourceSpan parser_mark_from(const Parser *p, SourceSpan span) {
    return (SourceSpan){span.line, span.column + 1, p->tokenizer.line, cursor_column(p)};
}

SourceSpan parser_mark_token(const Parser *p, const Token *token) {
    if (token->span.column != NO_COLUMN) return span_marked(token->span);
    return (SourceSpan){token->span.line, cursor_column(p), token->span.end_line, NO_COLUMN};
}

// The text of a line. As in CPython, its newline is kept if it is the current line, or comes from a file.
static Value quote_line(const Parser *p, int number) {
    const Tokenizer *tokenizer = &p->tokenizer;
    if (p->options->mode == PARSE_MODULE) {
        Value from_file = source_read_line(p->t, p->options->filename, number);
        if (!is_none(from_file)) return from_file;
    }
    const char *line = tokenizer_text_at(tokenizer, tokenizer->line_start);
    if (number >= tokenizer->line && !tokenizer->options.is_prompt) {
        return source_line_text(p->t, line, tokenizer->line_end - tokenizer->line_start);
    }
    line = source_find_line(tokenizer->text.data, MIN(number, tokenizer->line));
    return source_line_text(p->t, line, strcspn(line, "\n"));
}

// From a count of bytes to one of characters. It may point one past the end of the line.
static int character_column(const char *line, size_t size, int column) {
    if (column <= 0) return column;
    return (int)utf8_count(line, MIN((size_t)column, size)) + ((size_t)column > size);
}

static Value raise_marked(const Parser *p, Type *type, SourceSpan marked, Value message) {
    OWNED Value text = TRY(quote_line(p, marked.line));
    size_t size;
    const char *line = str_utf8(p->t, text, &size);
    if (!line) return VALUE_ERROR;
    marked.column = character_column(line, size, marked.column);
    marked.end_column = character_column(line, size, marked.end_column);
    return syntax_error_raise(p->t, type, message, p->options->filename, marked, text);
}

void *parser_error(Parser *p, Type *type, SourceSpan marked, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Value message = str_vformat(p->t, format, arguments);
    va_end(arguments);
    raise_marked(p, type, marked, parser_keep(p, message));
    parser_escape(p);
}

void parser_decoding_error(Parser *p) {
    if (!error_matches(p->t, &value_error_type)) parser_escape(p);
    const char *sort = error_matches(p->t, &unicode_error_type) ? "unicode" : "value";
    Value cause = parser_keep(p, error_take(p->t));
    ERROR_HERE("(%s error) %S", sort, cause);
    UNREACHABLE();
}

static Value raise_unclosed_bracket(const Parser *p) {
    TextMark opened = p->tokenizer.brackets[p->tokenizer.bracket_count - 1];
    OWNED Value message =
        TRY(str_format(p->t, "'%c' was never closed", *tokenizer_text_at(&p->tokenizer, opened.offset)));
    SourceSpan marked = {opened.line, (int)(opened.offset - opened.line_start) + 1, opened.line, 0};
    return raise_marked(p, &syntax_error_type, marked, message);
}

void parser_tokenizer_error(Parser *p) {
    const Tokenizer *tokenizer = &p->tokenizer;
    if (tokenizer->fault == FAULT_RAISED) parser_decoding_error(p);
    if (tokenizer->fault == FAULT_EARLY_END) {
        if (tokenizer->bracket_count == 0) ERROR_HERE("unexpected EOF while parsing");
        raise_unclosed_bracket(p);
        parser_escape(p);
    }
    const char *message;
    Type *type = tokenizer_describe_fault(tokenizer, &message);
    SourceSpan marked = {tokenizer->line, 1, tokenizer->line, 0};
    if (tokenizer->fault == FAULT_UNEVEN_DEDENT) marked = parser_mark_token(p, p->furthest);
    if (tokenizer->fault == FAULT_BAD_CONTINUATION) marked.column = (int)(tokenizer->cursor - tokenizer->joined_start);
    parser_error(p, type, marked, "%s", message);
}

void parser_generic_error(Parser *p, const Token *last) {
    if (last->kind != TOKEN_INDENT && last->kind != TOKEN_DEDENT) ERROR_AT(last, "invalid syntax");
    // The indentation is certainly at fault, so what comes later is not consulted.
    p->tokenizer.reached_end = true;
    parser_error(p, &indentation_error_type, parser_mark_token(p, p->furthest), "unexpected %s",
                 last->kind == TOKEN_INDENT ? "indent" : "unindent");
}

// A bracket left open on an earlier line, or a malformed token further on, tends to be the real mistake.
void parser_prefer_tokenizer_error(Parser *p) {
    Tokenizer *tokenizer = &p->tokenizer;
    bool can_read_on = tokenizer->fault == FAULT_NONE && !tokenizer->reached_end && !tokenizer->options.is_prompt;
    if (!can_read_on || !error_matches(p->t, &syntax_error_type)) return;
    OWNED Value original = error_take(p->t);
    Token token;
    do {
        tokenizer_next(tokenizer, &token);
    } while (token.kind != TOKEN_ENDMARKER && token.kind != TOKEN_ERRORTOKEN);
    int open = tokenizer->bracket_count;
    if (tokenizer->fault != FAULT_RAISED && open > 0 && tokenizer->brackets[open - 1].line < p->furthest->span.line) {
        raise_unclosed_bracket(p);
    }
    if (!error_matches(p->t, &syntax_error_type) || tokenizer->fstring_count > 0) error_restore(p->t, take(&original));
}
