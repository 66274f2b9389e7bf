// Assembles f-strings and runs of adjacent literals. In the JoinedStr that results no two constants are
// neighbours, none is empty, and no JoinedStr is directly inside another.
#include "object/bytes.h"
#include "object/str.h"
#include "syntax/diagnosis.h"
#include "syntax/scanning.h"

enum { NO_CONVERSION = -1 };

static void gather(Parser *p, AstExpr *value) {
    if (!vector_push(&p->gathered, value)) parser_out_of_memory(p);
}

static void gather_flat(Parser *p, AstExpr *piece) {
    if (piece->kind != AST_JOINED_STR) {
        gather(p, piece);
        return;
    }
    AST_EACH(value, piece->joined_str.values) gather(p, value);
}

static AstExpr *new_joined(Parser *p, AstExprList *values, SourceSpan span) {
    return parser_allocated(p, ast_new_joined_str(p->tree, values, span));
}

static AstExpr *new_text(Parser *p, Value text, SourceSpan span) {
    return parser_allocated(p, ast_new_constant(p->tree, text, VALUE_NONE, span));
}

static bool is_bytes_literal(const AstExpr *piece) {
    return piece->kind == AST_CONSTANT && is_bytes(piece->constant.value);
}

static AstExpr *merge_constants(Parser *p, AstExpr *const *run, size_t count) {
    if (count == 1) return run[0];
    Value *values = parser_allocated(p, ARENA_ARRAY(&p->scratch, Value, count));
    for (size_t i = 0; i < count; i++) values[i] = run[i]->constant.value;
    Value whole = (is_bytes_literal(run[0]) ? bytes_join_values : str_join_values)(p->t, VALUE_EMPTY, values, count);
    AstExpr *merged = new_text(p, parser_keep(p, whole), span_join(run[0]->span, run[count - 1]->span));
    merged->constant.kind = run[0]->constant.kind;
    return merged;
}

static void merge_neighbours(Parser *p, AstExprList *values) {
    size_t kept = 0;
    for (size_t start = 0, end; start < values->count; start = end) {
        AstExpr *value = values->items[start];
        end = start + 1;
        if (value->kind == AST_CONSTANT) {
            while (end < values->count && values->items[end]->kind == AST_CONSTANT) end++;
            value = merge_constants(p, values->items + start, end - start);
            if (str_length(value->constant.value) == 0) continue;
        }
        values->items[kept++] = value;
    }
    values->count = kept;
}

AstExpr *concatenated(Parser *p, const AstExprList *pieces, SourceSpan span) {
    bool is_constant = true;
    for (size_t i = 0; i < pieces->count; i++) {
        is_constant &= pieces->items[i]->kind == AST_CONSTANT;
        if (is_bytes_literal(pieces->items[i]) != is_bytes_literal(pieces->items[0])) {
            ERROR_HERE("cannot mix bytes and nonbytes literals");
        }
    }
    if (is_constant) return merge_constants(p, pieces->items, pieces->count);
    size_t base = p->gathered.count;
    for (size_t i = 0; i < pieces->count; i++) gather_flat(p, pieces->items[i]);
    AstExprList *values = parser_collect(p, base);
    merge_neighbours(p, values);
    return new_joined(p, values, span);
}

static AstExprList *decode_parts(Parser *p, const NodePairList *parts, bool is_raw) {
    size_t base = p->gathered.count;
    for (size_t i = 0; i < parts->count; i++) {
        const Token *token = parts->items[i]->first;
        if (token) {
            Value text = string_text(p, token, 0, token->length, is_raw);
            if (str_length(text) > 0) gather(p, new_text(p, text, token->span));
        } else {
            gather_flat(p, parts->items[i]->second);
        }
    }
    return parser_collect(p, base);
}

AstExpr *fstring(Parser *p, const Token *opening, const NodePairList *parts, SourceSpan span) {
    const char *prefix = token_text(p, opening);
    bool is_raw = ascii_to_lower(prefix[0]) == 'r' || ascii_to_lower(prefix[1]) == 'r';
    return new_joined(p, decode_parts(p, parts, is_raw), span);
}

AstExpr *format_spec(Parser *p, const NodePairList *parts, SourceSpan span) {
    // In 3.12 a specification's escapes are decoded even in a raw f-string.
    AstExprList *values = decode_parts(p, parts, false);
    return values->count > 1 ? concatenated(p, values, span) : new_joined(p, values, span);
}

Token *conversion_name(Parser *p, const Token *mark, Token *name) {
    if (mark->offset + mark->length == name->offset) return name;
    return ERROR_OVER(mark, name, "f-string: conversion type must come right after the exclamanation mark");
}

static int conversion_letter(Parser *p, const Token *conversion) {
    Value name = IDENTIFIER(conversion);
    uint32_t letter = str_char_at(name, 0);
    if (str_length(name) > 1 || (letter != 's' && letter != 'r' && letter != 'a')) {
        ERROR_AT(conversion, "f-string: invalid conversion character %R: expected 's', 'r', or 'a'", name);
    }
    return (int)letter;
}

// What lies between two tokens is blanks, line breaks and comments, of which the last are dropped.
static void append_gap(Parser *p, const Token *before) {
    const char *end = token_text(p, before->next);
    bool in_comment = false;
    for (const char *c = token_text(p, before) + before->length; c < end; c++) {
        in_comment = *c == '#' || (in_comment && *c != '\n');
        if (!in_comment) buffer_append_byte(&p->text, (uint8_t)*c);
    }
}

// The source from after the brace to the token after `=`.
static AstExpr *echoed_text(Parser *p, const Token *opening, const Token *echo) {
    p->text.length = 0;
    for (const Token *token = opening; token != echo->next; token = token->next) {
        if (token != opening) buffer_append(&p->text, token_text(p, token), token->length);
        append_gap(p, token);
    }
    if (p->text.failed) parser_out_of_memory(p);
    SourceSpan span = {opening->span.line, opening->span.end_column, echo->next->span.line, echo->next->span.column};
    return new_text(p, parser_keep(p, str_from_utf8(p->t, p->text.data, p->text.length)), span);
}

AstExpr *replacement_field(Parser *p, const Token *opening, AstExpr *value, const Token *echo, const Token *conversion,
                           AstExpr *spec, SourceSpan span) {
    int letter = echo && !spec ? 'r' : NO_CONVERSION;
    if (conversion) letter = conversion_letter(p, conversion);
    AstExpr *field = parser_allocated(p, ast_new_formatted_value(p->tree, value, letter, spec, span));
    return echo ? new_joined(p, appended(p, list_of(p, echoed_text(p, opening, echo)), field), span) : field;
}
