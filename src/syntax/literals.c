// The values of names, numbers and strings, worked out from their tokens.
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/complex.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/str.h"
#include "object/unicode.h"
#include "object/upcalls.h"
#include "syntax/diagnosis.h"
#include "syntax/scanning.h"

// The result of decoding something, handed to the tree.
static Value decoded(Parser *p, Value owned) {
    if (is_error(owned)) parser_decoding_error(p);
    return parser_keep(p, owned);
}

// Names.

// Spellings that differ only by compatibility forms are one name (PEP 3131).
static Value intern_normalised(Thread *t, const char *text, size_t size) {
    if (utf8_ascii_prefix(text, size) == size) return str_intern_utf8(t, text, size);
    OWNED Value spelled = TRY(str_from_utf8(t, text, size));
    OWNED Value normal = TRY(unicode_normalize(t, spelled, FORM_NFKC));
    return str_intern(t, normal);
}

Value identifier(Parser *p, const Token *token) {
    enum { SPREAD = 31 };
    if (!token) return VALUE_NONE;
    const char *text = token_text(p, token);
    uint32_t length = token->length;
    uint32_t hash = ((length * SPREAD + (uint8_t)text[0]) * SPREAD + (uint8_t)text[length / 2]) * SPREAD +
                    (uint8_t)text[length - 1];
    RecentName *recent = &p->recent_names[hash % RECENT_NAME_COUNT];
    if (recent->length != length || memcmp(tokenizer_text_at(&p->tokenizer, recent->offset), text, length) != 0) {
        Value name = intern_normalised(p->t, text, length);
        if (is_error(name)) parser_decoding_error(p);
        *recent = (RecentName){token->offset, length, name};
    }
    return recent->name;
}

AstNameList *identifiers(Parser *p, const TokenList *tokens) {
    AstNameList *names = parser_allocated(p, AST_NEW_LIST(p->tree, AstNameList, tokens->count));
    for (size_t i = 0; i < tokens->count; i++) names->items[i] = identifier(p, tokens->items[i]);
    return names;
}

Value dotted(Parser *p, const TokenList *names) {
    if (names->count == 1) return identifier(p, names->items[0]);
    const AstNameList *parts = identifiers(p, names);
    Value whole = parser_keep(p, str_join_values(p->t, str_from_char(p->t, '.'), parts->items, parts->count));
    return parser_keep(p, str_intern(p->t, whole));
}

Value type_comment(Parser *p, const Token *token) {
    if (!token || token->kind != TOKEN_TYPE_COMMENT) return VALUE_NONE;
    return decoded(p, str_from_utf8(p->t, token_text(p, token), token->length));
}

// Numbers.

static Value integer_value(Parser *p, const Token *token) {
    Value value = int_from_text(p->t, token_text(p, token), token->length, 0);
    if (!is_error(value) || !error_matches(p->t, &value_error_type)) return value;
    Value too_many_digits = parser_keep(p, error_take(p->t));
    // The literal is too long to be worth underlining.
    SourceSpan marked = {token->span.line, 0, token->span.end_line, 0};
    ERROR_MARKING(marked, "%S - Consider hexadecimal for huge integer literals to avoid decimal conversion limits.",
                  too_many_digits);
}

Value number_value(Parser *p, const Token *token) {
    enum { UNDERSCORE_VERSION = 6 };
    const char *text = token_text(p, token);
    size_t length = token->length;
    if (p->feature_version < UNDERSCORE_VERSION && memchr(text, '_', length)) {
        demand_version(p, UNDERSCORE_VERSION, "Underscores in numeric literals are");
    }
    if (ascii_to_lower(text[length - 1]) == 'j') {
        Value imaginary = parser_keep(p, float_from_text(p->t, text, length - 1));
        return parser_keep(p, complex_from(p->t, 0, float_value(imaginary)));
    }
    size_t digits = 0;
    while (digits < length && (ascii_is_digit(text[digits]) || text[digits] == '_')) digits++;
    bool is_float = digits < length && (text[digits] == '.' || ascii_to_lower(text[digits]) == 'e');
    return parser_keep(p, is_float ? float_from_text(p->t, text, length) : integer_value(p, token));
}

// Strings.

// Where the character after the backslash stands, which is `distance` bytes into the literal's `text`.
static SourceSpan locate_escape(const Parser *p, const Token *token, const char *text, size_t distance) {
    const char *spelling = token_text(p, token);
    int line = token->span.line;
    int column = token->span.column + (int)strspn(spelling, *spelling == '"' ? "\"" : "'");
    for (size_t i = 0; i < distance; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 0 : column + 1;
    }
    return (SourceSpan){line, column, line, column + 2};
}

static void warn_of_escape(Parser *p, const Token *token, const char *text, const char *escape) {
    enum { SYNTAX_WARNING_VERSION = 12 };
    // The first run has given these warnings; and the tokenizer, those about braces in an f-string.
    if (!escape || p->has_failed || (token->kind == TOKEN_FSTRING_MIDDLE && (*escape == '{' || *escape == '}'))) return;
    Thread *t = p->t;
    bool is_octal = *escape >= '4' && *escape <= '7';
    Value message = parser_keep(p, is_octal ? str_format(t, "invalid octal escape sequence '\\%.3s'", escape)
                                            : str_format(t, "invalid escape sequence '\\%c'", (uint8_t)*escape));
    Type *category = p->feature_version >= SYNTAX_WARNING_VERSION ? &syntax_warning_type : &deprecation_warning_type;
    SourceSpan marked = locate_escape(p, token, text, (size_t)(escape - text));
    if (!is_error(warn_at(t, category, message, p->options->filename, marked.line))) return;
    if (error_catch(t, category)) ERROR_MARKING(marked, "%U", message);
    parser_escape(p);
}

// The decoder of escapes reads Latin-1, so this rewrites every other character as an escape too.
static void escape_beyond_ascii(Parser *p, const char *text, size_t size) {
    p->text.length = 0;
    for (size_t at = 0; at < size;) {
        uint32_t character;
        size_t length = utf8_decode(text + at, size - at, &character);
        if (length == 0) decoded(p, str_from_utf8(p->t, text + at, size - at));
        if (length > 1) {
            buffer_format(&p->text, "\\U%08x", character);
        } else if (character != '\\') {
            buffer_append_byte(&p->text, (uint8_t)character);
        } else if (at + 1 == size || (uint8_t)text[at + 1] > MAX_ASCII) {
            buffer_append_text(&p->text, "\\u005c");
        } else {
            length = 2;
            buffer_append(&p->text, text + at, length);
        }
        at += length;
    }
    if (p->text.failed) parser_out_of_memory(p);
}

Value string_text(Parser *p, const Token *token, size_t skip, size_t length, bool is_raw) {
    const char *text = token_text(p, token) + skip;
    if (is_raw || !memchr(text, '\\', length)) return decoded(p, str_from_utf8(p->t, text, length));
    if (text[length - 1] == '\\' || utf8_ascii_prefix(text, length) < length) {
        escape_beyond_ascii(p, text, length);
        text = p->text.data;
        length = p->text.length;
    }
    const char *invalid = NULL;
    Value value = decoded(p, unicode_escapes_to_str(p->t, text, length, NULL, NULL, &invalid));
    warn_of_escape(p, token, text, invalid);
    return value;
}

static Value bytes_text(Parser *p, const Token *token, size_t skip, size_t length, bool is_raw) {
    const char *text = token_text(p, token) + skip;
    if (utf8_ascii_prefix(text, length) < length) ERROR_AT(token, "bytes can only contain ASCII literal characters");
    if (is_raw) return parser_keep(p, bytes_from(p->t, text, length));
    const char *invalid = NULL;
    Value value = decoded(p, byte_escapes_to_bytes(p->t, text, length, NULL, &invalid));
    warn_of_escape(p, token, text, invalid);
    return value;
}

AstExpr *string_literal(Parser *p, const Token *token) {
    enum { TRIPLE = 3 };
    const char *text = token_text(p, token);
    bool is_raw = false;
    bool is_bytes = false;
    size_t prefix = 0;
    for (; starts_name(text[prefix]); prefix++) {
        is_raw |= ascii_to_lower(text[prefix]) == 'r';
        is_bytes |= ascii_to_lower(text[prefix]) == 'b';
    }
    size_t quotes = token->length - prefix > 2 && text[prefix + 1] == text[prefix] ? TRIPLE : 1;
    Value value =
        (is_bytes ? bytes_text : string_text)(p, token, prefix + quotes, token->length - prefix - 2 * quotes, is_raw);
    return parser_allocated(p, ast_new_constant(p->tree, value, *text == 'u' ? NAME(u) : VALUE_NONE, token->span));
}
