// Builds the parts of a tree that take more than one constructor. A node that a rule has returned may be
// memoised and used again, so these functions copy an expression rather than change it.
#include "syntax/actions.h"

#include "object/complex.h"
#include "syntax/diagnosis.h"

// Lists.

static size_t count_of(const void *list) { return list ? ((const AstNodeList *)list)->count : 0; }

static void *new_list(Parser *p, size_t count) {
    return parser_allocated(p, AST_NEW_LIST(p->tree, AstNodeList, count));
}

static void **copy_items(void **destination, const AstNodeList *list) {
    for (size_t i = 0; i < count_of(list); i++) *destination++ = list->items[i];
    return destination;
}

void *list_of(Parser *p, void *item) {
    AstNodeList *list = new_list(p, 1);
    list->items[0] = item;
    return list;
}

void *joined(Parser *p, const void *first, const void *second) {
    if (count_of(second) == 0) return ast_list_or_empty((void *)first);
    AstNodeList *list = new_list(p, count_of(first) + count_of(second));
    copy_items(copy_items(list->items, first), second);
    return list;
}

void *appended(Parser *p, const void *list, void *item) { return joined(p, list, item ? list_of(p, item) : NULL); }

void *flattened(Parser *p, const void *lists) {
    const AstNodeList *outer = lists;
    if (outer->count == 1) return outer->items[0];
    size_t count = 0;
    for (size_t i = 0; i < outer->count; i++) count += count_of(outer->items[i]);
    AstNodeList *list = new_list(p, count);
    void **end = list->items;
    for (size_t i = 0; i < outer->count; i++) end = copy_items(end, outer->items[i]);
    return list;
}

// The pointer at `offset` bytes into each of the structs in the list.
static void *column(Parser *p, const void *rows, size_t offset) {
    AstNodeList *list = new_list(p, count_of(rows));
    for (size_t i = 0; i < list->count; i++) {
        list->items[i] = *(void **)((char *)((const AstNodeList *)rows)->items[i] + offset);
    }
    return list;
}

NodePair *pair(Parser *p, void *first, void *second) { return SCRATCH(p, NodePair, first, second); }
void *firsts(Parser *p, const NodePairList *pairs) { return column(p, pairs, offsetof(NodePair, first)); }
void *seconds(Parser *p, const NodePairList *pairs) { return column(p, pairs, offsetof(NodePair, second)); }

void demand_version(Parser *p, int minor, const char *feature) {
    if (p->feature_version < minor) ERROR_HERE("%s only supported in Python 3.%d and greater", feature, minor);
}

// Expressions.

AstExpr *name_at(Parser *p, const Token *name, AstContext context) {
    return parser_allocated(p, ast_new_name(p->tree, IDENTIFIER(name), context, name->span));
}

static AstExprList *as_targets(Parser *p, const AstExprList *items, AstContext context) {
    AstExprList *targets = new_list(p, items->count);
    for (size_t i = 0; i < items->count; i++) {
        targets->items[i] = as_target(p, items->items[i], context);
        if (!targets->items[i]) return NULL;
    }
    return targets;
}

AstExpr *as_target(Parser *p, const AstExpr *expression, AstContext context) {
    AstExpr *target = parser_allocated(p, ARENA_NEW(&p->tree->arena, AstExpr));
    *target = *expression;
    switch (target->kind) {
        case AST_NAME: target->name.ctx = context; return target;
        case AST_ATTRIBUTE: target->attribute.ctx = context; return target;
        case AST_SUBSCRIPT: target->subscript.ctx = context; return target;
        case AST_STARRED:
            target->starred.ctx = context;
            target->starred.value = as_target(p, expression->starred.value, context);
            return target->starred.value && context != AST_DEL ? target : NULL;
        case AST_LIST:
        case AST_TUPLE:
            target->tuple.ctx = context;
            target->tuple.elts = as_targets(p, expression->tuple.elts, context);
            return target->tuple.elts ? target : NULL;
        default: return NULL;
    }
}

AstExpr *as_single_target(Parser *p, const AstExpr *expression) {
    bool is_single =
        expression->kind == AST_NAME || expression->kind == AST_ATTRIBUTE || expression->kind == AST_SUBSCRIPT;
    return is_single ? as_target(p, expression, AST_STORE) : NULL;
}

AstCompareOperator not_equal(Parser *p, const Token *sign) {
    bool is_diamond = *token_text(p, sign) == '<';
    bool wants_diamond = p->options->flags & PARSE_BARRY_AS_FLUFL;
    if (wants_diamond && !is_diamond) ERROR_HERE("with Barry as BDFL, use '<>' instead of '!='");
    return is_diamond == wants_diamond ? AST_NOT_EQ : 0;
}

ComparisonStep *comparison_step(Parser *p, AstCompareOperator op, AstExpr *operand) {
    return SCRATCH(p, ComparisonStep, op, operand);
}

AstExpr *compare(Parser *p, AstExpr *first, const ComparisonStepList *steps, SourceSpan span) {
    AstCompareOperatorList *operators =
        parser_allocated(p, AST_NEW_LIST(p->tree, AstCompareOperatorList, steps->count));
    for (size_t i = 0; i < steps->count; i++) operators->items[i] = steps->items[i]->op;
    AstExprList *operands = column(p, steps, offsetof(ComparisonStep, operand));
    return parser_allocated(p, ast_new_compare(p->tree, first, operators, operands, span));
}

CallArguments *call_arguments(Parser *p, AstExprList *plain, const AstNodeList *rest) {
    if (!rest) return SCRATCH(p, CallArguments, plain, ast_list_or_empty(NULL));
    AstNodeList *starred = new_list(p, rest->count);
    AstKeywordList *named = new_list(p, rest->count);
    starred->count = named->count = 0;
    for (size_t i = 0; i < rest->count; i++) {
        AstNode *argument = rest->items[i];
        if (argument->kind == AST_KEYWORD) {
            named->items[named->count++] = (AstKeyword *)argument;
        } else {
            starred->items[starred->count++] = argument;
        }
    }
    return SCRATCH(p, CallArguments, joined(p, plain, starred), named);
}

CallArguments *arguments_or_none(CallArguments *arguments) {
    static CallArguments none;
    return arguments ? arguments : &none;
}

AstExpr *complex_part(Parser *p, AstExpr *number, bool is_imaginary) {
    const AstExpr *magnitude = number->kind == AST_UNARY_OP ? number->unary_op.operand : number;
    if (has_type(magnitude->constant.value, &complex_type) == is_imaginary) return number;
    return ERROR_AT(magnitude, "%s number required in complex literal", is_imaginary ? "imaginary" : "real");
}

// Parameters.

ParameterEntry *parameter_entry(Parser *p, AstArg *name, AstExpr *default_value, const Token *comment) {
    name->type_comment = type_comment(p, comment);
    return SCRATCH(p, ParameterEntry, name, default_value);
}

StarredParameters *after_star(Parser *p, ParameterEntry *rest, ParameterEntryList *keyword_only,
                              ParameterEntry *extra) {
    return SCRATCH(p, StarredParameters, rest, keyword_only, extra);
}

static AstArgList *names_of(Parser *p, const ParameterEntryList *entries) {
    return column(p, entries, offsetof(ParameterEntry, name));
}

static AstExprList *defaults_of(Parser *p, const ParameterEntryList *entries) {
    return column(p, entries, offsetof(ParameterEntry, default_value));
}

AstArguments *all_parameters(Parser *p, const ParameterEntryList *positional_only, const ParameterEntryList *ordinary,
                             const StarredParameters *starred) {
    enum { POSITIONAL_ONLY_VERSION = 8 };
    if (positional_only) demand_version(p, POSITIONAL_ONLY_VERSION, "Positional-only parameters are");
    AstExprList *defaults = defaults_of(p, joined(p, positional_only, ordinary));
    size_t given = 0;
    for (size_t i = 0; i < defaults->count; i++) {
        if (defaults->items[i]) defaults->items[given++] = defaults->items[i];
    }
    defaults->count = given;
    StarredParameters last = starred ? *starred : (StarredParameters){0};
    AstArg *rest = last.rest ? last.rest->name : NULL;
    AstArg *extra = last.extra_keywords ? last.extra_keywords->name : NULL;
    return parser_allocated(
        p, ast_new_arguments(p->tree, names_of(p, positional_only), names_of(p, ordinary), rest,
                             names_of(p, last.keyword_only), defaults_of(p, last.keyword_only), extra, defaults));
}

AstArguments *parameters_or_none(Parser *p, AstArguments *parameters) {
    return parameters ? parameters : all_parameters(p, NULL, NULL, NULL);
}

// Statements.

AstTypeIgnoreList *type_ignores(Parser *p) {
    AstTypeIgnoreList *list = new_list(p, p->type_ignores.count);
    for (size_t i = 0; i < list->count; i++) list->items[i] = p->type_ignores.items[i];
    return list;
}

AstStmt *annotated_assignment(Parser *p, AstExpr *target, AstExpr *annotation, AstExpr *value, SourceSpan span) {
    enum { ANNOTATION_VERSION = 6 };
    bool is_parenthesised = target->span.line != span.line || target->span.column != span.column;
    bool is_simple = target->kind == AST_NAME && !is_parenthesised;
    demand_version(p, ANNOTATION_VERSION,
                   is_simple ? "Variable annotation syntax is" : "Variable annotations syntax is");
    return parser_allocated(p, ast_new_ann_assign(p->tree, target, annotation, value, is_simple, span));
}

AstStmt *from_import(Parser *p, const TokenList *dots, const TokenList *module, AstAliasList *names, SourceSpan span) {
    int level = 0;
    for (size_t i = 0; i < dots->count; i++) level += (int)dots->items[i]->length;
    Value name = module ? dotted(p, module) : VALUE_NONE;
    return parser_allocated(p, ast_new_import_from(p->tree, name, names, level, span));
}

AstStmt *decorated(AstExprList *decorators, AstStmt *definition) {
    if (definition->kind == AST_CLASS_DEF) {
        definition->class_def.decorator_list = decorators;
    } else {
        definition->function_def.decorator_list = decorators;
    }
    return definition;
}

AstStmt *marked_async(Parser *p, const Token *marker, AstStmt *statement) {
    enum { ASYNC_VERSION = 5 };
    if (!marker) return statement;
    switch (statement->kind) {
        case AST_FOR: statement->kind = SINCE(ASYNC_VERSION, "Async for loops are", AST_ASYNC_FOR); break;
        case AST_WITH: statement->kind = SINCE(ASYNC_VERSION, "Async with statements are", AST_ASYNC_WITH); break;
        default: statement->kind = SINCE(ASYNC_VERSION, "Async functions are", AST_ASYNC_FUNCTION_DEF); break;
    }
    return statement;
}
