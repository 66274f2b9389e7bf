// Constant folding on the tree. An operation is folded only if it succeeds and its result is small, so that a program
// raises where it would have, and a short source never makes a huge code object.
#include "compiler/nodes.h"
#include "compiler/stages.h"
#include "object/bytes.h"
#include "object/int.h"
#include "object/set.h"
#include "object/tuple.h"

enum { MOST_INT_BITS = 128, LONGEST_TUPLE = 256, LONGEST_TEXT = 4096, MOST_NESTED_ITEMS = 1024 };

// Makes `node` the constant `result`, which is owned; or leaves it be, if computing that raised.
static void become_constant(Job *job, AstExpr *node, Value result) {
    if (is_error(result)) {
        if (error_matches(job->t, &keyboard_interrupt_type)) job_fail(job);
        error_clear(job->t);
        return;
    }
    node->kind = AST_CONSTANT;
    node->constant.value = job_keep(job, result);
    node->constant.kind = VALUE_NONE;
}

// What is left of `budget` after counting the items of `value` and of the tuples in it.
static ssize_t spend_items(Value value, ssize_t budget) {
    if (!is_tuple(value)) return budget;
    budget -= tuple_length(value);
    for (ssize_t i = 0; budget >= 0 && i < tuple_length(value); i++) {
        budget = spend_items(tuple_items(value)[i], budget);
    }
    return budget;
}

// Whether the int `count` lies between zero and `most`.
static bool is_at_most(Value count, int64_t most, int64_t *value) {
    return int_fits_int64(count, value) && *value >= 0 && *value <= most;
}

static bool is_small_product(Value left, Value right) {
    if (!is_int(left)) return !is_int(right) || is_small_product(right, left);
    if (is_int(right)) {
        if (int_sign(left) == 0 || int_sign(right) == 0) return true;
        return int_bit_length(left) + int_bit_length(right) <= MOST_INT_BITS;
    }
    int64_t times;
    if (is_tuple(right) && tuple_length(right) > 0) {
        if (!is_at_most(left, LONGEST_TUPLE / tuple_length(right), &times)) return false;
        return times == 0 || spend_items(right, MOST_NESTED_ITEMS / times) >= 0;
    }
    ssize_t length = 0;
    if (is_str(right)) length = str_length(right);
    if (is_bytes(right)) length = bytes_length(right);
    return length == 0 || is_at_most(left, LONGEST_TEXT / length, &times);
}

static bool is_worth_folding(AstOperator op, Value left, Value right) {
    if (op == AST_MULT) return is_small_product(left, right);
    if (op == AST_MOD) return !is_str(left) && !is_bytes(left);
    if (op != AST_POW && op != AST_LSHIFT) return true;
    if (!is_int(left) || !is_int(right) || int_sign(left) == 0 || int_sign(right) <= 0) return true;
    int64_t count;
    if (!is_at_most(right, MOST_INT_BITS, &count)) return false;
    return (op == AST_POW ? int_bit_length(left) * count : int_bit_length(left) + count) <= MOST_INT_BITS;
}

static void fold_binary(Job *job, AstExpr *node) {
    const AstExpr *left = node->bin_op.left, *right = node->bin_op.right;
    AstOperator op = node->bin_op.op;
    if (left->kind != AST_CONSTANT) return;
    if (op == AST_MOD && is_str(left->constant.value) && right->kind == AST_TUPLE && !has_starred(right->tuple.elts)) {
        fold_percent_format(job, node);
    } else if (right->kind == AST_CONSTANT && is_worth_folding(op, left->constant.value, right->constant.value)) {
        Value result = binary_operation(job->t, binary_op_of(op), left->constant.value, right->constant.value);
        become_constant(job, node, result);
    }
}

// `not a is b` is `a is not b`. No such rule holds for ==, which a class may define as it likes.
static void fold_negated_comparison(AstExpr *node) {
    const AstExpr *comparison = node->unary_op.operand;
    if (comparison->compare.ops->count != 1) return;
    AstCompareOperator *op = &comparison->compare.ops->items[0];
    switch (*op) {
        case AST_IS: *op = AST_IS_NOT; break;
        case AST_IS_NOT: *op = AST_IS; break;
        case AST_IN: *op = AST_NOT_IN; break;
        case AST_NOT_IN: *op = AST_IN; break;
        default: return;
    }
    *node = *comparison;
}

static Value apply_unary(Thread *t, AstUnaryOperator op, Value operand) {
    if (op == AST_NOT) return bool_from(!TRY_TEST(truth_of(t, operand)));
    if (op == AST_INVERT) return unary_operation(t, OP_INVERT, operand);
    return unary_operation(t, op == AST_UADD ? OP_POSITIVE : OP_NEGATIVE, operand);
}

static void fold_unary(Job *job, AstExpr *node) {
    const AstExpr *operand = node->unary_op.operand;
    if (operand->kind == AST_CONSTANT) {
        become_constant(job, node, apply_unary(job->t, node->unary_op.op, operand->constant.value));
    } else if (operand->kind == AST_COMPARE && node->unary_op.op == AST_NOT) {
        fold_negated_comparison(node);
    }
}

// `make` turns the tuple of a display's items into its value.
static void fold_display(Job *job, AstExpr *node, const AstExprList *items, UnaryFunction *make) {
    if (!are_constants(items->items, items->count)) return;
    Value tuple = job_keep(job, tuple_new(job->t, items->count));
    for (size_t i = 0; i < items->count; i++) tuple_items(tuple)[i] = retain(items->items[i]->constant.value);
    become_constant(job, node, make(job->t, tuple));
}

// What is only iterated over or searched may as well be immutable.
static void fold_iterable(Job *job, AstExpr *node) {
    if (node->kind == AST_LIST && !has_starred(node->list.elts)) {
        node->kind = AST_TUPLE;
        fold_display(job, node, node->tuple.elts, tuple_from_iterable);
    } else if (node->kind == AST_SET) {
        fold_display(job, node, node->set.elts, frozenset_from_iterable);
    }
}

static void fold_subscript(Job *job, AstExpr *node) {
    const AstExpr *container = node->subscript.value, *index = node->subscript.slice;
    if (node->subscript.ctx != AST_LOAD || container->kind != AST_CONSTANT || index->kind != AST_CONSTANT) return;
    become_constant(job, node, item_get(job->t, container->constant.value, index->constant.value));
}

static void fold_comparison(Job *job, AstExpr *node) {
    size_t last = node->compare.ops->count - 1;
    AstCompareOperator op = node->compare.ops->items[last];
    if (op == AST_IN || op == AST_NOT_IN) fold_iterable(job, node->compare.comparators->items[last]);
}

static bool fold_node(void *context, AstNode **slot);

// Folds what lies below `node`, except an annotation that is going to be kept as text.
static void fold_children(Job *job, void *node, AstExpr **annotation) {
    job_check_depth(job);
    AstExpr *spared = annotation && job_has_flag(job, FUTURE_ANNOTATIONS) ? *annotation : NULL;
    if (spared) *annotation = NULL;
    ast_visit_children(node, fold_node, job);
    if (spared) *annotation = spared;
}

// A first statement such as `"a" + "b"` must not turn into a docstring; as an f-string it does not count as one.
static void fold_definition(Job *job, void *node, const AstStmtList *body, AstExpr **annotation) {
    bool had_docstring = !is_empty(docstring_of(body));
    fold_children(job, node, annotation);
    if (had_docstring || is_empty(docstring_of(body))) return;
    AstStmt *first = body->items[0];
    AstExprList *parts = JOB_REQUIRE(job, AST_NEW_LIST(job->tree, AstExprList, 1));
    parts->items[0] = first->expr.value;
    first->expr.value = JOB_REQUIRE(job, ast_new_joined_str(job->tree, parts, first->span));
}

// The operands of `node` have been folded.
static void fold_operation(Job *job, AstNode *node) {
    AstExpr *expr = (AstExpr *)node;
    switch (node->kind) {
        case AST_BIN_OP: fold_binary(job, expr); break;
        case AST_UNARY_OP: fold_unary(job, expr); break;
        case AST_SUBSCRIPT: fold_subscript(job, expr); break;
        case AST_COMPARE: fold_comparison(job, expr); break;
        case AST_FOR: fold_iterable(job, ((AstStmt *)node)->for_.iter); break;
        case AST_COMPREHENSION: fold_iterable(job, ((AstComprehension *)node)->iter); break;
        case AST_TUPLE:
            if (expr->tuple.ctx == AST_LOAD) fold_display(job, expr, expr->tuple.elts, tuple_from_iterable);
            break;
        default: break;
    }
}

static bool fold_node(void *context, AstNode **slot) {
    Job *job = context;
    AstNode *node = *slot;
    AstExpr *expr = (AstExpr *)node;
    AstStmt *statement = (AstStmt *)node;
    switch (node->kind) {
        case AST_CONSTANT: break;
        case AST_NAME:
            if (same(expr->name.id, NAME(__debug__)) && expr->name.ctx == AST_LOAD) {
                become_constant(job, expr, bool_from(job->options->optimization == 0));
            }
            break;
        case AST_ATTRIBUTE: job_check_depth(job); return fold_node(job, (AstNode **)&expr->attribute.value);
        case AST_MODULE: fold_definition(job, node, ((AstMod *)node)->module.body, NULL); break;
        case AST_CLASS_DEF: fold_definition(job, node, statement->class_def.body, NULL); break;
        case AST_FUNCTION_DEF:
        case AST_ASYNC_FUNCTION_DEF:
            fold_definition(job, node, statement->function_def.body, &statement->function_def.returns);
            break;
        case AST_ANN_ASSIGN: fold_children(job, node, &statement->ann_assign.annotation); break;
        case AST_ARG: fold_children(job, node, &((AstArg *)node)->annotation); break;
        default: fold_children(job, node, NULL); fold_operation(job, node);
    }
    return true;
}

void fold_constants(Job *job) { fold_node(job, (AstNode **)&job->tree->root); }
