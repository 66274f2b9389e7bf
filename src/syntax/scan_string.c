// Finds the extent of strings. An ordinary string is one token. An f-string is FSTRING_START, then runs
// of text (FSTRING_MIDDLE) between replacement fields made of ordinary tokens, then FSTRING_END; the
// tokenizer keeps a stack of the open ones, and switches between text and code at braces and colons.
#include "syntax/scanning.h"

enum { TRIPLE = 3, MAX_FIELD_DEPTH = 3 };

static bool prefix_has(const Tokenizer *tokenizer, uint8_t letter) {
    for (uint32_t at = tokenizer->token_start.offset; at < tokenizer->cursor; at++) {
        if (ascii_to_lower(*tokenizer_text_at(tokenizer, at)) == letter) return true;
    }
    return false;
}

bool scan_has_string_prefix(const Tokenizer *tokenizer) {
    uint32_t length = tokenizer->cursor - tokenizer->token_start.offset;
    if (length > 2) return false;
    bool is_raw = prefix_has(tokenizer, 'r');
    bool has_form = prefix_has(tokenizer, 'b') || prefix_has(tokenizer, 'f');
    return length == 1 ? is_raw || has_form || prefix_has(tokenizer, 'u') : is_raw && has_form;
}

static bool at_quotes(const Tokenizer *tokenizer, int quote, int count) {
    for (int i = 0; i < count; i++) {
        if (scan_byte(tokenizer, i) != quote) return false;
    }
    return true;
}

static TokenKind refuse_unterminated(Tokenizer *tokenizer, TextMark start, int quote_count, const char *form) {
    int last_line = tokenizer->line;
    tokenizer->cursor = start.offset + 1;
    tokenizer->line_start = start.line_start;
    tokenizer->line = start.line;
    if (!form) return scan_error(tokenizer, "f-string: expecting '}'");
    return scan_error(tokenizer, "unterminated %s%s literal (detected at line %d)",
                      quote_count == TRIPLE ? "triple-quoted " : "", form, last_line);
}

// With the cursor after a backslash, takes the character that it escapes.
static void skip_escaped(Tokenizer *tokenizer) {
    tokenizer->cursor += scan_byte(tokenizer, 0) == '\r';
    tokenizer->cursor += tokenizer->cursor < tokenizer->line_end;
}

// Moves to the next byte in this line that is one of `stops`, or to the line's end.
static void skip_until(Tokenizer *tokenizer, const char *stops) {
    tokenizer->cursor += (uint32_t)strcspn(tokenizer_text_at(tokenizer, tokenizer->cursor), stops);
}

static TokenKind scan_plain_string(Tokenizer *tokenizer, char quote, int quote_count) {
    for (int c; (c = scan_peek(tokenizer)) != END_OF_INPUT && (c != '\n' || quote_count == TRIPLE);) {
        if (at_quotes(tokenizer, quote, quote_count)) {
            tokenizer->cursor += (uint32_t)quote_count;
            return TOKEN_STRING;
        }
        tokenizer->cursor++;
        if (c == '\\') {
            skip_escaped(tokenizer);
        } else if (c != '\n') {
            skip_until(tokenizer, quote == '"' ? "\"\\\n" : "'\\\n");
        }
    }
    // In a replacement field, the f-string's own closing quote means that a brace is missing.
    const OpenFString *outer = scan_open_fstring(tokenizer);
    bool closes_outer = outer && outer->quote == quote && outer->quote_count == quote_count;
    tokenizer->ended_in_string = tokenizer->reached_end && !closes_outer;
    return refuse_unterminated(tokenizer, tokenizer->token_start, quote_count, closes_outer ? NULL : "string");
}

TokenKind scan_string(Tokenizer *tokenizer) {
    bool is_formatted = prefix_has(tokenizer, 'f');
    bool is_raw = prefix_has(tokenizer, 'r');
    char quote = (char)scan_byte(tokenizer, 0);
    uint8_t quote_count = at_quotes(tokenizer, quote, TRIPLE) ? TRIPLE : 1;
    tokenizer->cursor += quote_count;
    if (!is_formatted) return scan_plain_string(tokenizer, quote, quote_count);
    if (tokenizer->fstring_count + 1 == MAX_FSTRINGS) return scan_error(tokenizer, "too many nested f-strings");
    tokenizer->fstrings[tokenizer->fstring_count++] =
        (OpenFString){tokenizer->token_start, quote, quote_count, is_raw, .in_text = true};
    return TOKEN_FSTRING_START;
}

static TokenKind leave_text(OpenFString *fstring) {
    fstring->in_text = false;
    fstring->in_format_spec = false;
    return TOKEN_FSTRING_MIDDLE;
}

static TokenKind open_field(Tokenizer *tokenizer, OpenFString *fstring, TokenKind kind) {
    if (++fstring->field_depth > MAX_FIELD_DEPTH) {
        return scan_error(tokenizer, "f-string: expressions nested too deeply");
    }
    leave_text(fstring);
    return kind;
}

// Text ends at any brace. A doubled one stands for itself, and is the last character of the token.
static TokenKind scan_brace(Tokenizer *tokenizer, OpenFString *fstring, uint32_t *extra) {
    int brace = scan_byte(tokenizer, 0);
    bool can_be_doubled = !fstring->in_format_spec && (brace == '{' || fstring->field_depth == 0);
    if (can_be_doubled && scan_byte(tokenizer, 1) == brace) {
        tokenizer->cursor += 2;
        *extra = 1;
        return TOKEN_FSTRING_MIDDLE;
    }
    if (brace == '}') return leave_text(fstring);
    bool has_text = tokenizer->cursor > tokenizer->token_start.offset;
    return open_field(tokenizer, fstring, has_text ? TOKEN_FSTRING_MIDDLE : TOKEN_LBRACE);
}

// With the cursor after a backslash. Sets `*in_character_name` at `\N{`, whose braces make no field.
static bool scan_fstring_escape(Tokenizer *tokenizer, const OpenFString *fstring, bool *in_character_name) {
    int c = scan_byte(tokenizer, 0);
    if (c == '{' || c == '}') {
        if (fstring->is_raw) return true;
        tokenizer->cursor++;
        bool may_go_on = scan_warn(tokenizer, "invalid escape sequence '\\%s'", c == '{' ? "{" : "}");
        tokenizer->cursor--;
        return may_go_on;
    }
    skip_escaped(tokenizer);
    if (c == 'N' && !fstring->is_raw && scan_byte(tokenizer, 0) == '{') {
        tokenizer->cursor++;
        *in_character_name = true;
    }
    return true;
}

TokenKind scan_fstring_text(Tokenizer *tokenizer, uint32_t *extra) {
    OpenFString *fstring = scan_open_fstring(tokenizer);
    if (at_quotes(tokenizer, fstring->quote, fstring->quote_count)) {
        tokenizer->cursor += fstring->quote_count;
        tokenizer->fstring_count--;
        return TOKEN_FSTRING_END;
    }
    bool in_character_name = false;
    for (int c; (c = scan_peek(tokenizer)) != END_OF_INPUT;) {
        if (c == '\n' && fstring->quote_count != TRIPLE) {
            if (fstring->in_format_spec) return leave_text(fstring);
            break;
        }
        if (at_quotes(tokenizer, fstring->quote, fstring->quote_count)) return TOKEN_FSTRING_MIDDLE;
        if (c == '{' || (c == '}' && !in_character_name)) return scan_brace(tokenizer, fstring, extra);
        tokenizer->cursor++;
        if (c == '}') return TOKEN_FSTRING_MIDDLE;
        if (c == '\\' && !scan_fstring_escape(tokenizer, fstring, &in_character_name)) return TOKEN_ERRORTOKEN;
    }
    tokenizer->ended_in_string = tokenizer->reached_end && fstring->quote_count == TRIPLE;
    return refuse_unterminated(tokenizer, fstring->start, fstring->quote_count, "f-string");
}
