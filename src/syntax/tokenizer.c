// The tokenizer's main loop: lines, indentation, comments, names and operators. Numbers and strings have
// files of their own.
//
// Indentation is measured at the start of each line outside brackets and compared with a stack of the
// open blocks' indentations; the difference is handed out as INDENT or DEDENT tokens before the line's own.
#include "base/utf8.h"
#include "object/error.h"
#include "object/str.h"
#include "object/unicode.h"
#include "object/upcalls.h"
#include "syntax/scanning.h"
#include "syntax/source.h"
#include "syntax/syntax_error.h"

enum { TAB_WIDTH = 8 };

// Not a token: the scan passed over something, and starts again.
#define SKIPPED TOKEN_ENCODING

void tokenizer_start(Thread *t, Tokenizer *tokenizer, Buffer text, TokenizerOptions options) {
    // The stacks are large and are written before they are read.
    memset(tokenizer, 0, offsetof(Tokenizer, indents) + sizeof(Indent));
    tokenizer->t = t;
    tokenizer->options = options;
    tokenizer->text = text;
    tokenizer->at_line_start = true;
}

void tokenizer_free(Tokenizer *tokenizer) { buffer_free(&tokenizer->text); }

void tokenizer_close_blocks(Tokenizer *tokenizer) {
    tokenizer->pending_indents -= tokenizer->indent_count;
    tokenizer->indent_count = 0;
}

// Faults.

static TokenKind fail(Tokenizer *tokenizer, TokenizerFault fault) {
    if (tokenizer->fault != FAULT_RAISED) tokenizer->fault = fault;
    return TOKEN_ERRORTOKEN;
}

Type *tokenizer_describe_fault(const Tokenizer *tokenizer, const char **message) {
    switch (tokenizer->fault) {
        case FAULT_UNEVEN_DEDENT:
            *message = "unindent does not match any outer indentation level";
            return &indentation_error_type;
        case FAULT_MIXED_TABS: *message = "inconsistent use of tabs and spaces in indentation"; return &tab_error_type;
        case FAULT_DEEP_INDENT: *message = "too many levels of indentation"; return &indentation_error_type;
        default: *message = "unexpected character after line continuation character"; return &syntax_error_type;
    }
}

static Value raise_in_line(Tokenizer *tokenizer, Value message, uint32_t start, uint32_t end) {
    Thread *t = tokenizer->t;
    const char *line = tokenizer_text_at(tokenizer, tokenizer->line_start);
    OWNED Value text = TRY(source_line_text(t, line, strcspn(line, "\n")));
    SourceSpan marked = {tokenizer->line, (int)utf8_count(line, start - tokenizer->line_start), tokenizer->line,
                         (int)utf8_count(line, end - tokenizer->line_start)};
    return syntax_error_raise(t, &syntax_error_type, message, tokenizer->options.filename, marked, text);
}

TokenKind scan_error(Tokenizer *tokenizer, const char *format, ...) {
    if (tokenizer->fault == FAULT_RAISED) return TOKEN_ERRORTOKEN;
    va_list arguments;
    va_start(arguments, format);
    OWNED Value message = str_vformat(tokenizer->t, format, arguments);
    va_end(arguments);
    if (!is_error(message)) raise_in_line(tokenizer, message, tokenizer->cursor, tokenizer->cursor);
    return fail(tokenizer, FAULT_RAISED);
}

TokenKind scan_error_between(Tokenizer *tokenizer, uint32_t start, uint32_t end, const char *message) {
    OWNED Value text = str_from_c(tokenizer->t, message);
    if (!is_error(text)) raise_in_line(tokenizer, text, start + 1, end);
    return fail(tokenizer, FAULT_RAISED);
}

bool scan_warn(Tokenizer *tokenizer, const char *format, const char *subject) {
    Thread *t = tokenizer->t;
    OWNED Value message = str_format(t, format, subject);
    if (!is_error(message)) {
        if (!is_error(warn_at(t, &syntax_warning_type, message, tokenizer->options.filename, tokenizer->line))) {
            return true;
        }
        if (error_catch(t, &syntax_warning_type)) scan_error(tokenizer, "%U", message);
    }
    fail(tokenizer, FAULT_RAISED);
    return false;
}

// Lines.

static Value refill(Tokenizer *tokenizer) {
    TRY(tokenizer->options.refill(tokenizer->t, tokenizer));
    return source_finish_text(tokenizer->t, &tokenizer->text);
}

bool scan_next_line(Tokenizer *tokenizer) {
    if (tokenizer->fault == FAULT_RAISED) return false;
    const Buffer *text = &tokenizer->text;
    bool may_refill = tokenizer->options.refill && !tokenizer->reached_end;
    if (tokenizer->line_end == text->length && may_refill && is_error(refill(tokenizer))) {
        fail(tokenizer, FAULT_RAISED);
        return false;
    }
    if (tokenizer->line_end == text->length) {
        tokenizer->reached_end = true;
        return false;
    }
    const char *start = text->data + tokenizer->line_end;
    const char *end = strchrnul(start, '\n');
    tokenizer->line++;
    tokenizer->line_start = tokenizer->line_end;
    tokenizer->line_end = (uint32_t)(end - text->data) + (*end == '\n');
    if (*end == '\n' || tokenizer->line_end == text->length) return true;
    scan_error(tokenizer, "source code cannot contain null bytes");
    return false;
}

// With the cursor at a backslash, moves to the start of the next line.
static bool join_next_line(Tokenizer *tokenizer) {
    tokenizer->cursor += 1 + (scan_byte(tokenizer, 1) == '\r');
    int c = scan_peek(tokenizer);
    tokenizer->cursor += c != END_OF_INPUT;
    if (c == '\n' && scan_peek(tokenizer) != END_OF_INPUT) return true;
    fail(tokenizer, c == '\n' ? FAULT_EARLY_END : FAULT_BAD_CONTINUATION);
    return false;
}

// Indentation.

static bool measure_indent(Tokenizer *tokenizer, Indent *result) {
    Indent indent = {0};
    int width_before_join = 0;
    for (;;) {
        int c = scan_peek(tokenizer);
        if (c == ' ') {
            uint32_t count = 1;
            while (scan_byte(tokenizer, (int)count) == ' ') count++;
            indent = (Indent){indent.width + (int)count, indent.tight_width + (int)count};
            tokenizer->cursor += count;
        } else if (c == '\t' || c == '\f') {
            int next_stop = (int)(((unsigned)indent.width / TAB_WIDTH + 1) * TAB_WIDTH);
            indent = c == '\t' ? (Indent){next_stop, indent.tight_width + 1} : (Indent){0};
            tokenizer->cursor++;
        } else if (c == '\\') {
            // Indentation cannot be split over lines: what came before the first backslash decides.
            if (width_before_join == 0) width_before_join = indent.width;
            if (!join_next_line(tokenizer)) return false;
        } else {
            *result = width_before_join ? (Indent){width_before_join, width_before_join} : indent;
            return tokenizer->fault != FAULT_RAISED;
        }
    }
}

static TokenizerFault change_indent(Tokenizer *tokenizer, Indent indent) {
    const Indent *open = &tokenizer->indents[tokenizer->indent_count];
    if (indent.width > open->width) {
        if (tokenizer->indent_count + 1 >= MAX_INDENTS) return FAULT_DEEP_INDENT;
        if (indent.tight_width <= open->tight_width) return FAULT_MIXED_TABS;
        tokenizer->indents[++tokenizer->indent_count] = indent;
        tokenizer->pending_indents++;
        return FAULT_NONE;
    }
    for (; tokenizer->indent_count > 0 && indent.width < open->width; open--) {
        tokenizer->indent_count--;
        tokenizer->pending_indents--;
    }
    if (indent.width != open->width) return FAULT_UNEVEN_DEDENT;
    return indent.tight_width == open->tight_width ? FAULT_NONE : FAULT_MIXED_TABS;
}

static bool start_line(Tokenizer *tokenizer) {
    tokenizer->at_line_start = false;
    if (tokenizer->fstring_count == 0) tokenizer->joined_start = tokenizer->cursor;
    Indent indent;
    if (!measure_indent(tokenizer, &indent)) return false;
    int c = scan_byte(tokenizer, 0);
    tokenizer->line_is_blank = c == '#' || c == '\n' || c == '\r';
    if (tokenizer->line_is_blank && tokenizer->options.is_prompt) {
        // At a prompt an empty line ends the statement, and a first line with no code is one by itself.
        tokenizer->line_is_blank = tokenizer->line > 1 && (indent.width > 0 || c != '\n');
        indent = (Indent){0};
    }
    if (tokenizer->line_is_blank || tokenizer->bracket_count > 0) return true;
    tokenizer->fault = change_indent(tokenizer, indent);
    if (tokenizer->fault == FAULT_NONE) return true;
    tokenizer->cursor = tokenizer->line_end;
    return false;
}

// Comments and line ends.

static void mark_token_start(Tokenizer *tokenizer) {
    tokenizer->token_start = (TextMark){tokenizer->cursor, tokenizer->line_start, tokenizer->line};
}

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }

// Narrows a comment that starts with `# type:` to what follows that.
static TokenKind scan_type_comment(Tokenizer *tokenizer) {
    static const char marker[] = "type:";
    static const char ignore[] = "ignore";
    const char *text = skip_blanks(tokenizer_text_at(tokenizer, tokenizer->token_start.offset + 1));
    if (strncmp(text, marker, strlen(marker)) != 0) return TOKEN_COMMENT;
    text = skip_blanks(text + strlen(marker));
    bool is_ignore = strncmp(text, ignore, strlen(ignore)) == 0 &&
                     (!continues_name((uint8_t)text[strlen(ignore)]) || text[strlen(ignore)] == '_');
    tokenizer->token_start.offset = (uint32_t)(text - tokenizer->text.data + (is_ignore ? strlen(ignore) : 0));
    if (is_ignore && tokenizer->line_is_blank) {
        tokenizer->cursor = tokenizer->line_end;
        tokenizer->at_line_start = true;
    }
    // To the parser a type comment is code, so its line ends with a NEWLINE.
    tokenizer->line_is_blank = false;
    return is_ignore ? TOKEN_TYPE_IGNORE : TOKEN_TYPE_COMMENT;
}

static TokenKind scan_line_end(Tokenizer *tokenizer) {
    tokenizer->cursor++;
    tokenizer->at_line_start = true;
    if (!tokenizer->line_is_blank && tokenizer->bracket_count == 0) return TOKEN_NEWLINE;
    return tokenizer->options.wants_layout ? TOKEN_NL : SKIPPED;
}

static TokenKind scan_comment(Tokenizer *tokenizer) {
    tokenizer->cursor += (uint32_t)strcspn(tokenizer_text_at(tokenizer, tokenizer->cursor), "\r\n");
    TokenKind kind = tokenizer->options.wants_type_comments ? scan_type_comment(tokenizer) : TOKEN_COMMENT;
    if (kind != TOKEN_COMMENT || tokenizer->options.wants_layout) return kind;
    // The comment becomes part of the NEWLINE, so an error at the end of the line points at it.
    tokenizer->cursor += scan_byte(tokenizer, 0) == '\r';
    return scan_byte(tokenizer, 0) == '\n' ? scan_line_end(tokenizer) : SKIPPED;
}

// Names and operators.

static TokenKind refuse_character(Tokenizer *tokenizer, uint32_t code_point) {
    if (!unicode_is_printable(code_point)) {
        return scan_error(tokenizer, "invalid non-printable character U+%04X", code_point);
    }
    return scan_error(tokenizer, "invalid character '%c' (U+%04X)", code_point, code_point);
}

static TokenKind check_name(Tokenizer *tokenizer) {
    uint32_t start = tokenizer->token_start.offset;
    for (uint32_t at = start; at < tokenizer->cursor;) {
        uint32_t code_point;
        size_t length = utf8_decode(tokenizer_text_at(tokenizer, at), tokenizer->cursor - at, &code_point);
        if (length == 0) {
            release(str_from_utf8(tokenizer->t, tokenizer_text_at(tokenizer, start), tokenizer->cursor - start));
            return fail(tokenizer, FAULT_RAISED);
        }
        bool fits = at == start ? unicode_is_identifier_start(code_point) : unicode_is_identifier_continue(code_point);
        at += (uint32_t)length;
        if (fits) continue;
        tokenizer->cursor = at;
        return refuse_character(tokenizer, code_point);
    }
    return TOKEN_NAME;
}

static TokenKind scan_word(Tokenizer *tokenizer) {
    const uint8_t *start = (const uint8_t *)tokenizer_text_at(tokenizer, tokenizer->cursor);
    const uint8_t *end = start;
    unsigned all_bits = 0;
    while (continues_name(*end)) all_bits |= *end++;
    size_t length = (size_t)(end - start);
    tokenizer->cursor += (uint32_t)length;
    if ((*end == '"' || *end == '\'') && scan_has_string_prefix(tokenizer)) return scan_string(tokenizer);
    TokenKind kind = token_word((const char *)start, length);
    bool needs_check = all_bits > INT8_MAX && kind == TOKEN_NAME && !tokenizer->options.wants_layout;
    return needs_check ? check_name(tokenizer) : kind;
}

static TokenKind open_bracket(Tokenizer *tokenizer, TokenKind kind) {
    if (tokenizer->bracket_count == MAX_BRACKETS) return scan_error(tokenizer, "too many nested parentheses");
    tokenizer->brackets[tokenizer->bracket_count++] = tokenizer->token_start;
    OpenFString *fstring = scan_open_fstring(tokenizer);
    if (fstring) fstring->bracket_depth++;
    return kind;
}

static TokenKind refuse_mismatch(Tokenizer *tokenizer, TextMark opened, int closing) {
    int opening = *tokenizer_text_at(tokenizer, opened.offset);
    const OpenFString *fstring = scan_open_fstring(tokenizer);
    if (fstring && opening == '{' && fstring->bracket_depth == fstring->field_depth) {
        return scan_error(tokenizer, "f-string: unmatched '%c'", closing);
    }
    if (opened.line == tokenizer->line) {
        return scan_error(tokenizer, "closing parenthesis '%c' does not match opening parenthesis '%c'", closing,
                          opening);
    }
    return scan_error(tokenizer, "closing parenthesis '%c' does not match opening parenthesis '%c' on line %d", closing,
                      opening, opened.line);
}

static TokenKind close_bracket(Tokenizer *tokenizer, TokenKind kind, char opening) {
    int closing = scan_byte(tokenizer, -1);
    OpenFString *fstring = scan_open_fstring(tokenizer);
    if (fstring && fstring->bracket_depth == 0 && closing == '}') {
        return scan_error(tokenizer, "f-string: single '}' is not allowed");
    }
    bool is_strict = !tokenizer->options.wants_layout;
    if (tokenizer->bracket_count > 0) {
        TextMark opened = tokenizer->brackets[--tokenizer->bracket_count];
        if (is_strict && *tokenizer_text_at(tokenizer, opened.offset) != opening) {
            return refuse_mismatch(tokenizer, opened, closing);
        }
    } else if (is_strict) {
        return scan_error(tokenizer, "unmatched '%c'", closing);
    }
    if (!fstring) return kind;
    if (fstring->bracket_depth == 0) return scan_error(tokenizer, "f-string: unmatched '%c'", closing);
    if (fstring->bracket_depth-- == fstring->field_depth && closing == '}') {
        fstring->field_depth--;
        fstring->in_text = true;
        fstring->in_format_spec = false;
    }
    return kind;
}

static TokenKind scan_operator(Tokenizer *tokenizer, int first) {
    OpenFString *fstring = scan_open_fstring(tokenizer);
    if (first == ':' && fstring && fstring->field_depth > 0 && fstring->bracket_depth == fstring->field_depth) {
        // Even before `=`, a colon directly in a replacement field starts its format specification.
        fstring->in_text = fstring->in_format_spec = true;
        tokenizer->cursor++;
        return TOKEN_COLON;
    }
    size_t length;
    TokenKind kind = token_operator(tokenizer_text_at(tokenizer, tokenizer->cursor), &length);
    tokenizer->cursor += (uint32_t)length;
    switch (kind) {
        case TOKEN_LPAR:
        case TOKEN_LSQB:
        case TOKEN_LBRACE: return open_bracket(tokenizer, kind);
        case TOKEN_RPAR: return close_bracket(tokenizer, kind, '(');
        case TOKEN_RSQB: return close_bracket(tokenizer, kind, '[');
        case TOKEN_RBRACE: return close_bracket(tokenizer, kind, '{');
        case TOKEN_OP:
            return unicode_is_printable((uint32_t)first) ? kind : refuse_character(tokenizer, (uint32_t)first);
        default: return kind;
    }
}

// The main loop.

static TokenKind scan_code(Tokenizer *tokenizer) {
    int c;
    while ((c = scan_peek(tokenizer)) == ' ' || c == '\t' || c == '\f') tokenizer->cursor++;
    mark_token_start(tokenizer);
    if (starts_name(c)) return scan_word(tokenizer);
    // Only `_tokenize` sees carriage returns; the parser's source has had them translated.
    if (c == '\r' && scan_byte(tokenizer, 1) <= INT8_MAX) {
        tokenizer->cursor++;
        c = scan_byte(tokenizer, 0);
    }
    switch (c) {
        case '\n': return scan_line_end(tokenizer);
        case '#': return scan_comment(tokenizer);
        case '"':
        case '\'': return scan_string(tokenizer);
        case '0' ... '9': return scan_number(tokenizer);
        case '.': return ascii_is_digit(scan_byte(tokenizer, 1)) ? scan_number(tokenizer) : scan_operator(tokenizer, c);
        case '\\': return join_next_line(tokenizer) ? SKIPPED : TOKEN_ERRORTOKEN;
        case END_OF_INPUT:
            if (tokenizer->bracket_count > 0 || tokenizer->fault == FAULT_RAISED) {
                return fail(tokenizer, FAULT_EARLY_END);
            }
            return TOKEN_ENDMARKER;
        default: return scan_operator(tokenizer, c);
    }
}

static TokenKind scan_indent_change(Tokenizer *tokenizer) {
    bool is_indent = tokenizer->pending_indents > 0;
    tokenizer->pending_indents += is_indent ? -1 : 1;
    mark_token_start(tokenizer);
    if (is_indent) tokenizer->token_start.offset = tokenizer->line_start;
    return is_indent ? TOKEN_INDENT : TOKEN_DEDENT;
}

static TokenKind scan_token(Tokenizer *tokenizer, uint32_t *extra) {
    const OpenFString *fstring = scan_open_fstring(tokenizer);
    if (fstring && fstring->in_text) {
        scan_peek(tokenizer);
        mark_token_start(tokenizer);
        TokenKind kind = scan_fstring_text(tokenizer, extra);
        if (kind != TOKEN_LBRACE) return kind;
    }
    for (;;) {
        if (tokenizer->at_line_start && !start_line(tokenizer)) return TOKEN_ERRORTOKEN;
        if (tokenizer->pending_indents != 0) return scan_indent_change(tokenizer);
        TokenKind kind = scan_code(tokenizer);
        if (kind != SKIPPED) return kind;
    }
}

static bool has_place(const Tokenizer *tokenizer, TokenKind kind) {
    if (kind == TOKEN_INDENT || kind == TOKEN_DEDENT) return tokenizer->options.wants_layout;
    return kind != TOKEN_ENDMARKER && kind != TOKEN_ERRORTOKEN;
}

void tokenizer_next(Tokenizer *tokenizer, Token *token) {
    uint32_t extra = 0;
    token->kind = scan_token(tokenizer, &extra);
    if (UNLIKELY(!has_place(tokenizer, token->kind))) {
        token->span = (SourceSpan){tokenizer->line, NO_COLUMN, tokenizer->line, NO_COLUMN};
        token->offset = tokenizer->cursor;
        token->length = 0;
        return;
    }
    TextMark start = tokenizer->token_start;
    token->span = (SourceSpan){start.line, (int)(start.offset - start.line_start), tokenizer->line,
                               (int)(tokenizer->cursor - tokenizer->line_start)};
    token->offset = start.offset;
    token->length = tokenizer->cursor - start.offset - extra;
}
