// What the actions of grammar/python.gram call, besides the constructors of nodes. None fails except by
// ending the parse, unless its comment says that it can reject the match by giving NULL.
#pragma once
#include "syntax/parser.h"

// Values that rules pass to one another but that are no part of a tree.

typedef struct NodePair {
    void *first;
    void *second;
} NodePair;

typedef struct ComparisonStep {
    AstCompareOperator op;
    AstExpr *operand;
} ComparisonStep;

typedef struct ParameterEntry {
    AstArg *name;
    AstExpr *default_value;
} ParameterEntry;

typedef AST_LIST_OF(Token *) TokenList;
typedef AST_LIST_OF(NodePair *) NodePairList;
typedef AST_LIST_OF(ComparisonStep *) ComparisonStepList;
typedef AST_LIST_OF(ParameterEntry *) ParameterEntryList;

// The parameters from `*` or `**` on. Any of them may be NULL.
typedef struct StarredParameters {
    ParameterEntry *rest;
    ParameterEntryList *keyword_only;
    ParameterEntry *extra_keywords;
} StarredParameters;

typedef struct CallArguments {
    AstExprList *positional;
    AstKeywordList *named;
} CallArguments;

// Lists of any type of pointer. NULL is taken for an empty list.

#define LAST(list) ((list)->items[(list)->count - 1])
void *list_of(Parser *p, void *item);
void *joined(Parser *p, const void *first, const void *second);
// The list with one more item, unless that is NULL.
void *appended(Parser *p, const void *list, void *item);
// The items of a list of lists.
void *flattened(Parser *p, const void *lists);
NodePair *pair(Parser *p, void *first, void *second);
void *firsts(Parser *p, const NodePairList *pairs);
void *seconds(Parser *p, const NodePairList *pairs);

// `value`, unless the parse is for a version before 3.`minor`. `feature` ends in "is" or "are".
#define SINCE(minor, feature, value) (demand_version(p, minor, feature), (value))
void demand_version(Parser *p, int minor, const char *feature);

// Names (literals.c).

// The normalised, interned text of a NAME; None for NULL.
#define IDENTIFIER(token) identifier(p, token)
Value identifier(Parser *p, const Token *token);
AstNameList *identifiers(Parser *p, const TokenList *tokens);
// The names joined by dots.
Value dotted(Parser *p, const TokenList *names);
// The text of a TYPE_COMMENT; None for NULL or any other token.
Value type_comment(Parser *p, const Token *token);

// Numbers and strings (literals.c).

Value number_value(Parser *p, const Token *token);
AstExpr *string_literal(Parser *p, const Token *token);
// The str that the text of a string token stands for. It starts `skip` bytes into the token.
Value string_text(Parser *p, const Token *token, size_t skip, size_t length, bool is_raw);

// F-strings (fstrings.c). Each of their `parts` has a FSTRING_MIDDLE first, or a replacement field second.

AstExpr *concatenated(Parser *p, const AstExprList *pieces, SourceSpan span);
AstExpr *fstring(Parser *p, const Token *opening, const NodePairList *parts, SourceSpan span);
AstExpr *format_spec(Parser *p, const NodePairList *parts, SourceSpan span);
// `echo` is the `=` that asks for the expression's text to be shown. The last three may be NULL.
AstExpr *replacement_field(Parser *p, const Token *opening, AstExpr *value, const Token *echo, const Token *conversion,
                           AstExpr *spec, SourceSpan span);
Token *conversion_name(Parser *p, const Token *mark, Token *name);

// Expressions.

AstExpr *name_at(Parser *p, const Token *name, AstContext context);
// A copy of the expression as a target, or NULL if it cannot be one.
AstExpr *as_target(Parser *p, const AstExpr *expression, AstContext context);
// The same, rejecting tuples, lists and stars too.
AstExpr *as_single_target(Parser *p, const AstExpr *expression);
// Rejects `<>`, unless Barry is in charge.
AstCompareOperator not_equal(Parser *p, const Token *sign);
ComparisonStep *comparison_step(Parser *p, AstCompareOperator op, AstExpr *operand);
AstExpr *compare(Parser *p, AstExpr *first, const ComparisonStepList *steps, SourceSpan span);
// `rest` holds keywords and starred expressions.
CallArguments *call_arguments(Parser *p, AstExprList *plain, const AstNodeList *rest);
CallArguments *arguments_or_none(CallArguments *arguments);
// Insists that a number in a pattern is imaginary, or that it is not.
AstExpr *complex_part(Parser *p, AstExpr *number, bool is_imaginary);

// Parameters.

ParameterEntry *parameter_entry(Parser *p, AstArg *name, AstExpr *default_value, const Token *comment);
StarredParameters *after_star(Parser *p, ParameterEntry *rest, ParameterEntryList *keyword_only, ParameterEntry *extra);
AstArguments *all_parameters(Parser *p, const ParameterEntryList *positional_only, const ParameterEntryList *ordinary,
                             const StarredParameters *starred);
AstArguments *parameters_or_none(Parser *p, AstArguments *parameters);

// Statements.

AstTypeIgnoreList *type_ignores(Parser *p);
AstStmt *annotated_assignment(Parser *p, AstExpr *target, AstExpr *annotation, AstExpr *value, SourceSpan span);
AstStmt *from_import(Parser *p, const TokenList *dots, const TokenList *module, AstAliasList *names, SourceSpan span);
AstStmt *decorated(AstExprList *decorators, AstStmt *definition);
// Turns a `def`, `for` or `with` into its asynchronous twin if there is a `marker`.
AstStmt *marked_async(Parser *p, const Token *marker, AstStmt *statement);
