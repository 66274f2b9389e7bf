// Expressions: operators, conditions, subscripts, and the ones that suspend the frame.
#include "compiler/codegen/unit.h"

// Comparisons

// The outcomes that make a comparison true, as the low bits of COMPARE_OP's argument list them.
enum { IF_UNORDERED = 1, IF_LESS = 2, IF_GREATER = 4, IF_EQUAL = 8 };

static void emit_ordering(Unit *unit, SourceSpan span, CompareOp op, int outcomes) {
    emit(unit, span, BC_COMPARE_OP, (int)op << COMPARE_OP_SHIFT | outcomes);
}

void emit_comparison(Unit *unit, SourceSpan span, AstCompareOperator op) {
    switch (op) {
        case AST_EQ: emit_ordering(unit, span, OP_EQUAL, IF_EQUAL); break;
        case AST_NOT_EQ: emit_ordering(unit, span, OP_NOT_EQUAL, IF_LESS | IF_GREATER | IF_UNORDERED); break;
        case AST_LT: emit_ordering(unit, span, OP_LESS, IF_LESS); break;
        case AST_LTE: emit_ordering(unit, span, OP_LESS_EQUAL, IF_LESS | IF_EQUAL); break;
        case AST_GT: emit_ordering(unit, span, OP_GREATER, IF_GREATER); break;
        case AST_GTE: emit_ordering(unit, span, OP_GREATER_EQUAL, IF_GREATER | IF_EQUAL); break;
        case AST_IS:
        case AST_IS_NOT: emit(unit, span, BC_IS_OP, op == AST_IS_NOT); break;
        case AST_IN:
        case AST_NOT_IN: emit(unit, span, BC_CONTAINS_OP, op == AST_NOT_IN); break;
    }
}

// Goes to `target` if the truth of the value on the stack is `when`, keeping the value; or else drops it.
static void emit_short_circuit(Unit *unit, SourceSpan span, bool when, Block *target) {
    emit(unit, span, BC_COPY, 1);
    emit_jump(unit, span, when ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE, target);
    emit_plain(unit, span, BC_POP_TOP);
}

// Pushes the result of a chain's last comparison. If an earlier one fails, goes to `failed` with the operand that it
// shared on the stack, and above that its result if `keeps_result`.
static void generate_chain(Unit *unit, const AstExpr *node, Block *failed, bool keeps_result) {
    size_t last = node->compare.ops->count - 1;
    warn_of_identity_with_literal(unit, node);
    generate_expression(unit, node->compare.left);
    for (size_t i = 0; i < last; i++) {
        generate_expression(unit, node->compare.comparators->items[i]);
        emit(unit, node->span, BC_SWAP, 2);
        emit(unit, node->span, BC_COPY, 2);
        emit_comparison(unit, node->span, node->compare.ops->items[i]);
        if (keeps_result) {
            emit_short_circuit(unit, node->span, false, failed);
        } else {
            emit_jump(unit, node->span, BC_POP_JUMP_IF_FALSE, failed);
        }
    }
    generate_expression(unit, node->compare.comparators->items[last]);
    emit_comparison(unit, node->span, node->compare.ops->items[last]);
}

static void generate_comparison(Unit *unit, const AstExpr *node) {
    Block *failed = node->compare.ops->count > 1 ? label_new(unit) : NULL;
    generate_chain(unit, node, failed, true);
    if (!failed) return;
    Block *end = label_new(unit);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    label_place(unit, failed);
    emit(unit, node->span, BC_SWAP, 2);
    emit_plain(unit, node->span, BC_POP_TOP);
    label_place(unit, end);
}

// Branches: conditions whose value is not needed

static void branch_on_chain(Unit *unit, const AstExpr *node, bool when, Block *target) {
    Block *failed = label_new(unit), *end = label_new(unit);
    generate_chain(unit, node, failed, false);
    emit_jump(unit, node->span, when ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE, target);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    label_place(unit, failed);
    emit_plain(unit, node->span, BC_POP_TOP);
    if (!when) emit_jump(unit, NOWHERE, PSEUDO_JUMP, target);
    label_place(unit, end);
}

static void branch_on_logic(Unit *unit, const AstExpr *node, bool when, Block *target) {
    const AstExprList *operands = node->bool_op.values;
    bool decisive = node->bool_op.op == AST_OR;
    Block *decided = decisive == when ? target : label_new(unit);
    for (size_t i = 0; i + 1 < operands->count; i++) generate_branch(unit, operands->items[i], decisive, decided);
    generate_branch(unit, operands->items[operands->count - 1], when, target);
    if (decided != target) label_place(unit, decided);
}

static void branch_on_conditional(Unit *unit, const AstExpr *node, bool when, Block *target) {
    Block *otherwise = label_new(unit), *end = label_new(unit);
    generate_branch(unit, node->if_exp.test, false, otherwise);
    generate_branch(unit, node->if_exp.body, when, target);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    label_place(unit, otherwise);
    generate_branch(unit, node->if_exp.orelse, when, target);
    label_place(unit, end);
}

void generate_branch(Unit *unit, const AstExpr *condition, bool when, Block *target) {
    job_check_depth(unit->job);
    if (condition->kind == AST_UNARY_OP && condition->unary_op.op == AST_NOT) {
        generate_branch(unit, condition->unary_op.operand, !when, target);
    } else if (condition->kind == AST_BOOL_OP) {
        branch_on_logic(unit, condition, when, target);
    } else if (condition->kind == AST_IF_EXP) {
        branch_on_conditional(unit, condition, when, target);
    } else if (condition->kind == AST_COMPARE && condition->compare.ops->count > 1) {
        branch_on_chain(unit, condition, when, target);
    } else {
        generate_expression(unit, condition);
        emit_jump(unit, condition->span, when ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE, target);
    }
}

// Operators

static void generate_logic(Unit *unit, const AstExpr *node) {
    const AstExprList *operands = node->bool_op.values;
    Block *end = label_new(unit);
    for (size_t i = 0; i + 1 < operands->count; i++) {
        generate_expression(unit, operands->items[i]);
        emit_short_circuit(unit, node->span, node->bool_op.op == AST_OR, end);
    }
    generate_expression(unit, operands->items[operands->count - 1]);
    label_place(unit, end);
}

static void generate_conditional(Unit *unit, const AstExpr *node) {
    Block *otherwise = label_new(unit), *end = label_new(unit);
    generate_branch(unit, node->if_exp.test, false, otherwise);
    generate_expression(unit, node->if_exp.body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    label_place(unit, otherwise);
    generate_expression(unit, node->if_exp.orelse);
    label_place(unit, end);
}

static void generate_unary(Unit *unit, const AstExpr *node) {
    generate_expression(unit, node->unary_op.operand);
    switch (node->unary_op.op) {
        case AST_INVERT: emit_plain(unit, node->span, BC_UNARY_INVERT); break;
        case AST_NOT: emit_plain(unit, node->span, BC_UNARY_NOT); break;
        case AST_USUB: emit_plain(unit, node->span, BC_UNARY_NEGATIVE); break;
        case AST_UADD: emit(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_UNARY_POSITIVE); break;
    }
}

// Subscripts

static void generate_or_none(Unit *unit, SourceSpan span, const AstExpr *node) {
    if (node) {
        generate_expression(unit, node);
    } else {
        emit_constant(unit, span, VALUE_NONE);
    }
}

static void generate_bounds(Unit *unit, const AstExpr *slice) {
    generate_or_none(unit, slice->span, slice->slice.lower);
    generate_or_none(unit, slice->span, slice->slice.upper);
}

static void generate_slice(Unit *unit, const AstExpr *node) {
    generate_bounds(unit, node);
    if (node->slice.step) generate_expression(unit, node->slice.step);
    emit(unit, node->span, BC_BUILD_SLICE, node->slice.step ? 3 : 2);
}

bool generate_index(Unit *unit, const AstExpr *index) {
    bool is_plain_slice = index->kind == AST_SLICE && !index->slice.step;
    if (is_plain_slice) {
        generate_bounds(unit, index);
    } else {
        generate_expression(unit, index);
    }
    return is_plain_slice;
}

static void generate_subscript(Unit *unit, const AstExpr *node) {
    AstContext context = node->subscript.ctx;
    if (context == AST_LOAD) warn_of_bad_subscript(unit, node);
    generate_expression(unit, node->subscript.value);
    if (context == AST_DEL) {
        generate_expression(unit, node->subscript.slice);
        emit_plain(unit, node->span, BC_DELETE_SUBSCR);
    } else if (generate_index(unit, node->subscript.slice)) {
        emit_plain(unit, node->span, context == AST_LOAD ? BC_BINARY_SLICE : BC_STORE_SLICE);
    } else {
        emit_plain(unit, node->span, context == AST_LOAD ? BC_BINARY_SUBSCR : BC_STORE_SUBSCR);
    }
}

// Suspending

void emit_yield(Unit *unit, SourceSpan span) {
    if (unit->scope->is_generator && unit->scope->is_coroutine) {
        emit(unit, span, BC_CALL_INTRINSIC_1, INTRINSIC_ASYNC_GENERATOR_WRAP);
    }
    emit_plain(unit, span, BC_YIELD_VALUE);
    emit(unit, span, BC_RESUME, RESUME_AFTER_YIELD);
}

void emit_delegation(Unit *unit, SourceSpan span, int resumption) {
    Block *thrown = label_new(unit), *end = label_new(unit);
    emit_constant(unit, span, VALUE_NONE);
    Block *send = label_here(unit);
    emit_jump(unit, span, BC_SEND, end);
    // throw() may end the inner iterator, whose StopIteration then arrives here.
    emit_jump(unit, span, PSEUDO_TRY, thrown);
    emit_plain(unit, span, BC_YIELD_VALUE);
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    emit(unit, span, BC_RESUME, resumption);
    emit_jump(unit, span, BC_JUMP_BACKWARD_NO_INTERRUPT, send);
    label_place(unit, thrown);
    emit_plain(unit, span, BC_CLEANUP_THROW);
    label_place(unit, end);
    emit_plain(unit, span, BC_END_SEND);
}

void emit_await(Unit *unit, SourceSpan span, int source) {
    emit(unit, span, BC_GET_AWAITABLE, source);
    emit_delegation(unit, span, RESUME_AFTER_AWAIT);
}

static void require_function(Unit *unit, SourceSpan span, const char *keyword) {
    if (!scope_is_function(unit->scope)) job_syntax_error(unit->job, span, "'%s' outside function", keyword);
}

static void generate_yield_from(Unit *unit, const AstExpr *node) {
    require_function(unit, node->span, "yield from");
    if (unit->kind == UNIT_ASYNC_FUNCTION) {
        job_syntax_error(unit->job, node->span, "'yield from' inside async function");
    }
    generate_expression(unit, node->yield_from.value);
    emit_plain(unit, node->span, BC_GET_YIELD_FROM_ITER);
    emit_delegation(unit, node->span, RESUME_AFTER_YIELD_FROM);
}

static void generate_await(Unit *unit, const AstExpr *node) {
    if (!awaits_at_top_level(unit)) require_function(unit, node->span, "await");
    if (unit->kind != UNIT_GENERATOR_EXPRESSION) require_async(unit, node->span, "await");
    generate_expression(unit, node->await.value);
    emit_await(unit, node->span, AWAIT_EXPRESSION);
}

// Any expression

static void generate_tuple_or_list(Unit *unit, const AstExpr *node) {
    const AstExprList *items = node->tuple.elts;
    if (node->tuple.ctx == AST_LOAD) {
        generate_sequence(unit, node->span, items, 0, node->kind == AST_TUPLE ? BC_BUILD_TUPLE : BC_BUILD_LIST);
    } else if (node->tuple.ctx == AST_STORE) {
        generate_unpacking(unit, node->span, items);
    } else {
        generate_expressions(unit, items);
    }
}

void generate_expression(Unit *unit, const AstExpr *node) {
    job_check_depth(unit->job);
    switch (node->kind) {
        case AST_NAME: emit_variable(unit, node->span, node->name.id, node->name.ctx); break;
        case AST_CONSTANT: emit_constant(unit, node->span, node->constant.value); break;
        case AST_ATTRIBUTE: generate_attribute(unit, node); break;
        case AST_CALL: generate_call(unit, node); break;
        case AST_SUBSCRIPT: generate_subscript(unit, node); break;
        case AST_SLICE: generate_slice(unit, node); break;
        case AST_COMPARE: generate_comparison(unit, node); break;
        case AST_BOOL_OP: generate_logic(unit, node); break;
        case AST_UNARY_OP: generate_unary(unit, node); break;
        case AST_IF_EXP: generate_conditional(unit, node); break;
        case AST_LAMBDA: generate_lambda(unit, node); break;
        case AST_TUPLE:
        case AST_LIST: generate_tuple_or_list(unit, node); break;
        case AST_SET: generate_sequence(unit, node->span, node->set.elts, 0, BC_BUILD_SET); break;
        case AST_DICT: generate_dict(unit, node); break;
        case AST_LIST_COMP:
        case AST_SET_COMP:
        case AST_DICT_COMP:
        case AST_GENERATOR_EXP: generate_comprehension(unit, node); break;
        case AST_JOINED_STR: generate_f_string(unit, node); break;
        case AST_FORMATTED_VALUE: generate_f_string_field(unit, node); break;
        case AST_AWAIT: generate_await(unit, node); break;
        case AST_YIELD_FROM: generate_yield_from(unit, node); break;
        case AST_YIELD:
            require_function(unit, node->span, "yield");
            generate_or_none(unit, node->span, node->yield.value);
            emit_yield(unit, node->span);
            break;
        case AST_BIN_OP:
            generate_expression(unit, node->bin_op.left);
            generate_expression(unit, node->bin_op.right);
            emit(unit, node->span, BC_BINARY_OP, binary_op_of(node->bin_op.op));
            break;
        case AST_NAMED_EXPR:
            generate_expression(unit, node->named_expr.value);
            emit(unit, node->span, BC_COPY, 1);
            generate_expression(unit, node->named_expr.target);
            break;
        case AST_STARRED:
            job_syntax_error(unit->job, node->span,
                             node->starred.ctx == AST_STORE ? "starred assignment target must be in a list or tuple"
                                                            : "can't use starred expression here");
    }
}

void generate_expressions(Unit *unit, const AstExprList *nodes) {
    AST_EACH(node, nodes) generate_expression(unit, node);
}
