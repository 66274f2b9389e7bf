// Checks a tree that a program has built for all that the grammar guarantees and the compiler relies on.
// One walk by the schema's tables covers what holds of every field; `check_shape` adds each node's own rules.
#include "modules/ast/classes.h"
#include "object/bytes.h"
#include "object/complex.h"
#include "object/error.h"
#include "object/float.h"
#include "object/int.h"
#include "object/name.h"
#include "object/operations.h"
#include "object/set.h"
#include "object/str.h"
#include "object/tuple.h"

#define REFUSE_IF(condition, ...)                                             \
    do {                                                                      \
        if (condition) return raise_error(t, &value_error_type, __VA_ARGS__); \
    } while (0)

static const char too_deep[] = " during compilation";

static Value check_span(Thread *t, SourceSpan span) {
    REFUSE_IF(span.line > span.end_line, "AST node line range (%d, %d) is not valid", span.line, span.end_line);
    REFUSE_IF((span.line < 0 && span.end_line != span.line) || (span.column < 0 && span.end_column != span.column),
              "AST node column range (%d, %d) for line range (%d, %d) is not valid", span.column, span.end_column,
              span.line, span.end_line);
    REFUSE_IF(span.line == span.end_line && span.column > span.end_column, "line %d, column %d-%d is not a valid range",
              span.line, span.column, span.end_column);
    return VALUE_NONE;
}

static Value check_name(Thread *t, Value name) {
    REFUSE_IF(same(name, NAME(None)) || same(name, NAME(True)) || same(name, NAME(False)),
              "identifier field can't represent '%U' constant", name);
    return VALUE_NONE;
}

static bool is_real(Value v) { return is_exact_int(v) || is_exact_float(v); }
static bool is_number(Value v) { return is_real(v) || has_type(v, &complex_type); }
static bool is_literal(Value v) { return is_number(v) || is_exact_str(v) || is_exact_bytes(v); }
static bool is_singleton(Value v) { return is_none(v) || is_bool(v); }

static Value check_constant(Thread *t, Value v) {
    if (is_literal(v) || is_singleton(v) || same(v, VALUE_ELLIPSIS)) return VALUE_NONE;
    if (!is_exact_tuple(v) && !has_type(v, &frozenset_type)) {
        OWNED Value found = TRY(type_short_name(t, type_of(v)));
        return raise_error(t, &type_error_type, "got an invalid type in Constant: %U", found);
    }
    TRY(stack_check(t, too_deep));
    OWNED Value items = TRY(iter_open(t, v));
    for (;;) {
        OWNED Value item = TRY(iter_next(t, items));
        if (is_exhausted(item)) return VALUE_NONE;
        TRY(check_constant(t, item));
    }
}

// Patterns.

static bool is_constant(const AstExpr *e, bool test(Value)) {
    return e->kind == AST_CONSTANT && test(e->constant.value);
}

static bool is_signed(const AstExpr *e, bool test(Value)) {
    return is_constant(e->kind == AST_UNARY_OP && e->unary_op.op == AST_USUB ? e->unary_op.operand : e, test);
}

static bool is_complex_sum(const AstExpr *e) {
    return e->kind == AST_BIN_OP && (e->bin_op.op == AST_ADD || e->bin_op.op == AST_SUB) &&
           is_signed(e->bin_op.left, is_real) && is_constant(e->bin_op.right, is_number) &&
           !is_constant(e->bin_op.right, is_real);
}

static Value check_matched_value(Thread *t, const AstExpr *e) {
    if (e->kind == AST_CONSTANT) TRY(check_constant(t, e->constant.value));
    REFUSE_IF(e->kind == AST_CONSTANT && !is_constant(e, is_literal),
              "unexpected constant inside of a literal pattern");
    bool is_allowed = e->kind == AST_CONSTANT || e->kind == AST_ATTRIBUTE || e->kind == AST_JOINED_STR ||
                      is_signed(e, is_number) || is_complex_sum(e);
    REFUSE_IF(!is_allowed, "patterns may only match literals and attribute lookups");
    return VALUE_NONE;
}

static Value check_capture(Thread *t, Value name) {
    REFUSE_IF(same(name, NAME(_)), "can't capture name '_' in patterns");
    return check_name(t, name);
}

static Value check_mapping_pattern(Thread *t, const AstPattern *pattern) {
    REFUSE_IF(pattern->match_mapping.keys->count != pattern->match_mapping.patterns->count,
              "MatchMapping doesn't have the same number of keys as patterns");
    AST_EACH(key, pattern->match_mapping.keys) {
        if (key && !is_constant(key, is_singleton)) TRY(check_matched_value(t, key));
    }
    return check_capture(t, pattern->match_mapping.rest);
}

static Value check_class_pattern(Thread *t, const AstPattern *pattern) {
    REFUSE_IF(pattern->match_class.kwd_attrs->count != pattern->match_class.kwd_patterns->count,
              "MatchClass doesn't have the same number of keyword attributes as patterns");
    const AstExpr *class = pattern->match_class.cls;
    while (class->kind == AST_ATTRIBUTE) class = class->attribute.value;
    REFUSE_IF(class->kind != AST_NAME, "MatchClass cls field can only contain Name or Attribute nodes.");
    AST_EACH(name, pattern->match_class.kwd_attrs) TRY(check_name(t, name));
    return VALUE_NONE;
}

static Value check_pattern(Thread *t, const AstPattern *pattern, const AstNode *parent) {
    switch (pattern->kind) {
        case AST_MATCH_VALUE: return check_matched_value(t, pattern->match_value.value);
        case AST_MATCH_MAPPING: return check_mapping_pattern(t, pattern);
        case AST_MATCH_CLASS: return check_class_pattern(t, pattern);
        case AST_MATCH_SINGLETON:
            REFUSE_IF(!is_singleton(pattern->match_singleton.value),
                      "MatchSingleton can only contain True, False and None");
            return VALUE_NONE;
        case AST_MATCH_STAR:
            REFUSE_IF(parent->kind != AST_MATCH_SEQUENCE, "can't use MatchStar here");
            return check_capture(t, pattern->match_star.name);
        case AST_MATCH_AS:
            REFUSE_IF(pattern->match_as.pattern && is_none(pattern->match_as.name),
                      "MatchAs must specify a target name if a pattern is given");
            return check_capture(t, pattern->match_as.name);
        case AST_MATCH_OR:
            REFUSE_IF(pattern->match_or.patterns->count < 2, "MatchOr requires at least 2 patterns");
            return VALUE_NONE;
        default: return VALUE_NONE;
    }
}

// Expressions and statements.

// Zero for an expression that cannot be a target.
static AstContext context_of(const AstExpr *e) {
    switch (e->kind) {
        case AST_ATTRIBUTE: return e->attribute.ctx;
        case AST_SUBSCRIPT: return e->subscript.ctx;
        case AST_STARRED: return e->starred.ctx;
        case AST_NAME: return e->name.ctx;
        case AST_LIST:
        case AST_TUPLE: return e->tuple.ctx;
        default: return 0;
    }
}

static Value check_expression(Thread *t, const AstExpr *e, AstContext wanted) {
    AstContext actual = context_of(e);
    REFUSE_IF(!actual && wanted != AST_LOAD, "expression which can't be assigned to in %s context",
              ast_classes[wanted].name);
    REFUSE_IF(actual && actual != wanted, "expression must have %s context but has %s instead",
              ast_classes[wanted].name, ast_classes[actual].name);
    switch (e->kind) {
        case AST_NAME: return check_name(t, e->name.id);
        case AST_CONSTANT: return check_constant(t, e->constant.value);
        case AST_BOOL_OP: REFUSE_IF(e->bool_op.values->count < 2, "BoolOp with less than 2 values"); break;
        case AST_DICT:
            REFUSE_IF(e->dict.keys->count != e->dict.values->count,
                      "Dict doesn't have the same number of keys as values");
            break;
        case AST_COMPARE:
            REFUSE_IF(e->compare.comparators->count == 0, "Compare with no comparators");
            REFUSE_IF(e->compare.comparators->count != e->compare.ops->count,
                      "Compare has a different number of comparators and operands");
            break;
        case AST_NAMED_EXPR:
            if (e->named_expr.target->kind != AST_NAME) {
                return raise_error(t, &type_error_type, "NamedExpr target must be a Name");
            }
            // Any context is accepted here, and means a store.
            e->named_expr.target->name.ctx = AST_STORE;
            break;
        default: break;
    }
    return VALUE_NONE;
}

static Value check_statement(Thread *t, const AstStmt *s) {
    switch (s->kind) {
        case AST_ANN_ASSIGN:
            if (!s->ann_assign.simple || s->ann_assign.target->kind == AST_NAME) break;
            return raise_error(t, &type_error_type, "AnnAssign with simple non-Name target");
        case AST_TYPE_ALIAS:
            if (s->type_alias.name->kind == AST_NAME) break;
            return raise_error(t, &type_error_type, "TypeAlias with non-Name name");
        case AST_RAISE: REFUSE_IF(s->raise.cause && !s->raise.exc, "Raise with cause but no exception"); break;
        case AST_IMPORT_FROM: REFUSE_IF(s->import_from.level < 0, "Negative ImportFrom level"); break;
        case AST_TRY:
        case AST_TRY_STAR:
            if (s->try.body->count == 0 || s->try.handlers->count > 0) break;
            REFUSE_IF(s->try.finalbody->count == 0, "%s has neither except handlers nor finalbody",
                      ast_classes[s->kind].name);
            REFUSE_IF(s->try.orelse->count > 0, "%s has orelse but no except handlers", ast_classes[s->kind].name);
            break;
        default: break;
    }
    return VALUE_NONE;
}

static Value check_parameters(Thread *t, const AstArguments *parameters) {
    REFUSE_IF(parameters->defaults->count > parameters->posonlyargs->count + parameters->args->count,
              "more positional defaults than args on arguments");
    REFUSE_IF(parameters->kw_defaults->count != parameters->kwonlyargs->count,
              "length of kwonlyargs is not the same as kw_defaults on arguments");
    return VALUE_NONE;
}

static Value check_shape(Thread *t, const AstNode *node, const AstNode *parent, AstContext context) {
    switch (ast_classes[node->kind].category) {
        case AST_CATEGORY_EXPR: return check_expression(t, (const AstExpr *)node, context);
        case AST_CATEGORY_STMT: return check_statement(t, (const AstStmt *)node);
        case AST_CATEGORY_PATTERN: return check_pattern(t, (const AstPattern *)node, parent);
        case AST_CATEGORY_TYPE_PARAM: return check_name(t, ((const AstTypeParam *)node)->type_var.name);
        default: return VALUE_NONE;
    }
}

// The walk.

static bool is_named(const AstField *field, const char *name) {
    return *field->name == *name && strcmp(field->name, name) == 0;
}

static AstContext context_within(const AstNode *node, const AstField *field, AstContext outer) {
    if (node->kind == AST_LIST || node->kind == AST_TUPLE || node->kind == AST_STARRED) return outer;
    if (node->kind == AST_DELETE) return AST_DEL;
    bool is_target = is_named(field, "target") || is_named(field, "targets") || is_named(field, "optional_vars") ||
                     (node->kind == AST_TYPE_ALIAS && is_named(field, "name"));
    return is_target ? AST_STORE : AST_LOAD;
}

static Value check_empty_list(Thread *t, const AstClass *class, const AstField *field) {
    REFUSE_IF(is_named(field, "generators"), "comprehension with no generators");
    bool is_needed = (is_named(field, "body") && class->category != AST_CATEGORY_MOD) || is_named(field, "targets") ||
                     is_named(field, "items") || is_named(field, "cases") || is_named(field, "names");
    REFUSE_IF(is_needed, "empty %s on %s", field->name, class->name);
    return VALUE_NONE;
}

static Value check_absent_item(Thread *t, const AstNode *node, const AstField *field) {
    if ((node->kind == AST_DICT && is_named(field, "keys")) || is_named(field, "kw_defaults")) return VALUE_NONE;
    const char *noun = field->category == AST_CATEGORY_STMT ? "statement" : ast_types[field->category].name;
    return raise_error(t, &value_error_type, "None disallowed in %s list",
                       field->category == AST_CATEGORY_EXPR ? "expression" : noun);
}

// CPython lets the others have any position, and programs that build trees rely on that.
static bool needs_valid_span(const AstNode *node, const AstNode *parent) {
    if (node->kind == AST_ARG) {
        const AstArguments *parameters = (const AstArguments *)parent;
        return node != (const AstNode *)parameters->vararg && node != (const AstNode *)parameters->kwarg;
    }
    if (node->kind == AST_EXCEPT_HANDLER) return parent->kind != AST_TRY_STAR;
    return node->kind != AST_KEYWORD && node->kind != AST_ALIAS;
}

static Value check_node(Thread *t, const AstNode *node, const AstNode *parent, AstContext context);

static Value check_field(Thread *t, const AstNode *node, const AstField *field, AstContext context) {
    const AstNodeList *list = field->is_list ? *(AstNodeList **)ast_field_address(node, field) : NULL;
    if (list && list->count == 0) return check_empty_list(t, &ast_classes[node->kind], field);
    if (field->holds != AST_HOLDS_NODE) return VALUE_NONE;
    if (node->kind == AST_NAMED_EXPR && is_named(field, "target")) return VALUE_NONE;  // Any Name will do.
    context = context_within(node, field, context);
    if (!list) {
        const AstNode *child = *(AstNode **)ast_field_address(node, field);
        return child ? check_node(t, child, node, context) : VALUE_NONE;
    }
    for (size_t i = 0; i < list->count; i++) {
        TRY(list->items[i] ? check_node(t, list->items[i], node, context) : check_absent_item(t, node, field));
    }
    return VALUE_NONE;
}

static Value check_node(Thread *t, const AstNode *node, const AstNode *parent, AstContext context) {
    TRY(stack_check(t, too_deep));
    if (needs_valid_span(node, parent)) TRY(check_span(t, node->span));
    TRY(check_shape(t, node, parent, context));
    const AstClass *class = &ast_classes[node->kind];
    size_t count = class->field_count;
    // A comprehension's loops come last among its fields, but they run first.
    if (class->category == AST_CATEGORY_EXPR && is_named(&class->fields[count - 1], "generators")) {
        TRY(check_field(t, node, &class->fields[--count], context));
    }
    for (size_t i = 0; i < count; i++) TRY(check_field(t, node, &class->fields[i], context));
    return node->kind == AST_ARGUMENTS ? check_parameters(t, (const AstArguments *)node) : VALUE_NONE;
}

Value ast_validate(Thread *t, AstMod *root) { return check_node(t, (AstNode *)root, (AstNode *)root, AST_LOAD); }
