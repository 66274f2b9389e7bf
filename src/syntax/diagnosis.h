// What the actions of grammar/errors.gram call. A function that finds nothing wrong returns NULL.
#pragma once
#include "object/error.h"
#include "syntax/actions.h"
#include "syntax/syntax_error.h"

// Each takes a message and its arguments, as raise_error does. `first` and `last` are tokens or nodes.
#define ERROR_MARKING(marked, ...) parser_error(p, &syntax_error_type, marked, __VA_ARGS__)
#define ERROR_AT(first, ...) ERROR_MARKING(span_marked((first)->span), __VA_ARGS__)
#define ERROR_OVER(first, last, ...) ERROR_MARKING(span_marked(span_join((first)->span, (last)->span)), __VA_ARGS__)
#define ERROR_FROM(first, ...) ERROR_MARKING(parser_mark_from(p, (first)->span), __VA_ARGS__)
#define ERROR_HERE(...) ERROR_MARKING(parser_mark_token(p, p->furthest), __VA_ARGS__)
#define ERROR_AT_NEXT(...) (parser_peek(p), ERROR_MARKING(parser_mark_token(p, p->at), __VA_ARGS__))

// Whether the last token matched is within brackets.
bool is_in_brackets(const Parser *p, const Token *start);
// Whether the expression is the name of one of Python 2's statements.
bool is_old_statement(const AstExpr *expression);

typedef enum TargetUse { TARGET_OF_ASSIGNMENT, TARGET_OF_FOR, TARGET_OF_DEL } TargetUse;

// Blames the part of `target` that cannot be one, if there is such a part.
void *refuse_target(Parser *p, const AstExpr *target, TargetUse use);
void *refuse_old_statement(Parser *p, const Token *name, const AstExpr *operands);
void *refuse_bare_generator(Parser *p, const AstExpr *item, const AstComprehensionList *loops);
void *refuse_late_positional(Parser *p, const CallArguments *before);
void *refuse_bound(Parser *p, const Token *colon, const AstExpr *bound, const char *parameter_kind);
// `keyword` starts the `statement` that lacks its block; both are NULL if it is not known.
void *missing_block(Parser *p, const Token *keyword, const char *statement);
void *missing_colon_after_key(Parser *p, const AstExpr *key);
