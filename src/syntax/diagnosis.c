// The syntax errors whose wording or place takes more than a line of grammar/errors.gram to work out.
#include "syntax/diagnosis.h"

#include "object/name.h"

bool is_in_brackets(const Parser *p, const Token *start) {
    while (start->next != p->at) start = start->next;
    return start->bracket_depth > 0;
}

static bool names_old_statement(Value name) { return same(name, NAME(print)) || same(name, NAME(exec)); }

bool is_old_statement(const AstExpr *expression) {
    return expression->kind == AST_NAME && names_old_statement(expression->name.id);
}

void *refuse_old_statement(Parser *p, const Token *name, const AstExpr *operands) {
    Value word = IDENTIFIER(name);
    if (!names_old_statement(word)) return NULL;
    return ERROR_OVER(name, operands, "Missing parentheses in call to '%U'. Did you mean %U(...)?", word, word);
}

static const AstExpr *find_bad_target(const AstExpr *target, TargetUse use) {
    switch (target->kind) {
        case AST_LIST:
        case AST_TUPLE:
            AST_EACH(item, target->tuple.elts) {
                const AstExpr *bad = find_bad_target(item, use);
                if (bad) return bad;
            }
            return NULL;
        case AST_STARRED: return use == TARGET_OF_DEL ? target : find_bad_target(target->starred.value, use);
        case AST_COMPARE:
            // What follows `for` was parsed as an expression, so it includes the `in` and the iterable.
            if (use != TARGET_OF_FOR) return target;
            return target->compare.ops->items[0] == AST_IN ? find_bad_target(target->compare.left, use) : NULL;
        case AST_NAME:
        case AST_SUBSCRIPT:
        case AST_ATTRIBUTE: return NULL;
        default: return target;
    }
}

void *refuse_target(Parser *p, const AstExpr *target, TargetUse use) {
    const AstExpr *bad = find_bad_target(target, use);
    if (!bad) return NULL;
    return ERROR_AT(bad, "cannot %s %s", use == TARGET_OF_DEL ? "delete" : "assign to", describe_expression(bad));
}

void *refuse_bare_generator(Parser *p, const AstExpr *item, const AstComprehensionList *loops) {
    const AstComprehension *loop = LAST(loops);
    const AstExpr *end = loop->ifs->count > 0 ? LAST(loop->ifs) : loop->iter;
    return ERROR_OVER(item, end, "Generator expression must be parenthesized");
}

void *refuse_late_positional(Parser *p, const CallArguments *before) {
    bool has_unpacking = false;
    AST_EACH(keyword, before->named) has_unpacking |= is_none(keyword->arg);
    return ERROR_HERE("positional argument follows keyword argument%s", has_unpacking ? " unpacking" : "");
}

void *refuse_bound(Parser *p, const Token *colon, const AstExpr *bound, const char *parameter_kind) {
    return ERROR_FROM(colon, "cannot use %s with %s", bound->kind == AST_TUPLE ? "constraints" : "bound",
                      parameter_kind);
}

void *missing_block(Parser *p, const Token *keyword, const char *statement) {
    SourceSpan marked = parser_mark_token(p, p->furthest);
    if (!keyword) return parser_error(p, &indentation_error_type, marked, "expected an indented block");
    return parser_error(p, &indentation_error_type, marked, "expected an indented block after %s on line %d", statement,
                        keyword->span.line);
}

void *missing_colon_after_key(Parser *p, const AstExpr *key) {
    SourceSpan marked = {key->span.line, key->span.end_column, key->span.end_line, 0};
    return ERROR_MARKING(marked, "':' expected after dictionary key");
}
