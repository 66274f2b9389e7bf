// Warnings about code that is valid but cannot do what was meant, judged by the types that literals are sure to have.
#include "compiler/codegen/unit.h"
#include "object/tuple.h"

// The name of the type that the expression's value must have, or NULL.
static const char *known_type(const AstExpr *node) {
    switch (node->kind) {
        case AST_CONSTANT: return type_name_of(node->constant.value);
        case AST_TUPLE: return "tuple";
        case AST_LIST:
        case AST_LIST_COMP: return "list";
        case AST_DICT:
        case AST_DICT_COMP: return "dict";
        case AST_SET:
        case AST_SET_COMP: return "set";
        case AST_GENERATOR_EXP: return "generator";
        case AST_LAMBDA: return "function";
        case AST_JOINED_STR:
        case AST_FORMATTED_VALUE: return "str";
        default: return NULL;
    }
}

static bool is_named(const char *type, const char *name) { return strcmp(type, name) == 0; }

// Whether it is a constant of which there may be many copies.
static bool is_plain_literal(const AstExpr *node) {
    if (node->kind != AST_CONSTANT) return false;
    Value value = node->constant.value;
    return !is_none(value) && !is_bool(value) && !same(value, VALUE_ELLIPSIS);
}

void warn_of_identity_with_literal(Unit *unit, const AstExpr *comparison) {
    const AstExpr *left = comparison->compare.left;
    for (size_t i = 0; i < comparison->compare.ops->count; i++) {
        AstCompareOperator op = comparison->compare.ops->items[i];
        const AstExpr *right = comparison->compare.comparators->items[i];
        const AstExpr *literal = is_plain_literal(left) ? left : right;
        if ((op == AST_IS || op == AST_IS_NOT) && is_plain_literal(literal)) {
            job_syntax_warning(unit->job, comparison->span, "\"%s\" with '%s' literal. Did you mean \"%s\"?",
                               op == AST_IS ? "is" : "is not", known_type(literal), op == AST_IS ? "==" : "!=");
            return;
        }
        left = right;
    }
}

void warn_of_uncallable(Unit *unit, const AstExpr *callee) {
    const char *type = known_type(callee);
    if (!type || callee->kind == AST_LAMBDA) return;
    job_syntax_warning(unit->job, callee->span, "'%s' object is not callable; perhaps you missed a comma?", type);
}

void warn_of_bad_subscript(Unit *unit, const AstExpr *subscript) {
    const AstExpr *container = subscript->subscript.value;
    const char *type = known_type(container);
    if (!type || is_named(type, "dict")) return;
    if (!is_named(type, "tuple") && !is_named(type, "list") && !is_named(type, "str") && !is_named(type, "bytes")) {
        job_syntax_warning(unit->job, container->span, "'%s' object is not subscriptable; perhaps you missed a comma?",
                           type);
        return;
    }
    const char *index_type = known_type(subscript->subscript.slice);
    if (!index_type || is_named(index_type, "int") || is_named(index_type, "bool")) return;
    job_syntax_warning(unit->job, container->span,
                       "%s indices must be integers or slices, not %s; perhaps you missed a comma?", type, index_type);
}

void warn_of_true_assertion(Unit *unit, const AstStmt *assertion) {
    const AstExpr *test = assertion->assert_.test;
    size_t length = test->kind == AST_TUPLE ? test->tuple.elts->count : 0;
    if (test->kind == AST_CONSTANT && is_tuple(test->constant.value)) length = tuple_length(test->constant.value);
    if (length == 0) return;
    job_syntax_warning(unit->job, assertion->span, "assertion is always true, perhaps remove parentheses?");
}
