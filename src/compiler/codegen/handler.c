// `try` and `with`. A handler starts with PUSH_EXC_INFO, which saves the exception that was being handled before; so
// it needs a handler of its own, its cleanup, to restore that one if the clause raises.
#include "compiler/codegen/unit.h"

// Places `handler` and returns its cleanup, to be given to place_cleanup. Leaves [previous, exception].
static Block *place_handler(Unit *unit, SourceSpan span, Block *handler) {
    Block *cleanup = label_new(unit);
    label_place(unit, handler);
    emit_jump(unit, span, PSEUDO_TRY_CLEANUP, cleanup);
    emit_plain(unit, span, BC_PUSH_EXC_INFO);
    return cleanup;
}

// Finds [previous, offset, exception].
static void place_cleanup(Unit *unit, Block *cleanup) {
    label_place(unit, cleanup);
    emit(unit, NOWHERE, BC_COPY, 3);
    emit_plain(unit, NOWHERE, BC_POP_EXCEPT);
    emit(unit, NOWHERE, BC_RERAISE, 1);
}

// Ends a handler whose exception has been dealt with. Finds [previous].
static void finish_handling(Unit *unit) {
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    emit_plain(unit, NOWHERE, BC_POP_EXCEPT);
}

static void generate_in_region(Unit *unit, Region region, const AstStmtList *body) {
    region_enter(unit, &region);
    generate_statements(unit, body);
    region_leave(unit);
}

// Compiles the body of a `try` that has clauses, and returns their handler.
static Block *generate_guarded_body(Unit *unit, const AstStmt *node) {
    Block *handler = label_new(unit);
    emit_jump(unit, node->span, PSEUDO_TRY, handler);
    label_here(unit);
    generate_in_region(unit, (Region){REGION_TRY_EXCEPT, node->span}, node->try.body);
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    return handler;
}

// It is assigned first, since the clause may have deleted it.
void emit_forget_exception(Unit *unit, SourceSpan span, Value name) {
    if (is_none(name)) return;
    emit_constant(unit, span, VALUE_NONE);
    emit_variable(unit, span, name, AST_STORE);
    emit_variable(unit, span, name, AST_DEL);
}

// Binds or drops the exception on the stack, and runs the clause under the handler `failure`, unless that is NULL.
static void generate_clause_body(Unit *unit, const AstExceptHandler *clause, Block *failure) {
    if (is_none(clause->name)) {
        emit_plain(unit, clause->span, BC_POP_TOP);
    } else {
        emit_variable(unit, clause->span, clause->name, AST_STORE);
    }
    if (failure) emit_jump(unit, clause->span, PSEUDO_TRY_CLEANUP, failure);
    label_here(unit);
    generate_in_region(unit, (Region){REGION_EXCEPT, clause->span, .name = clause->name}, clause->body);
    if (failure) emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
}

// except

static void generate_except_clause(Unit *unit, const AstExceptHandler *clause, Block *end) {
    Block *mismatch = label_new(unit), *failure = is_none(clause->name) ? NULL : label_new(unit);
    if (clause->type) {
        generate_expression(unit, clause->type);
        emit_plain(unit, clause->span, BC_CHECK_EXC_MATCH);
        emit_jump(unit, clause->span, BC_POP_JUMP_IF_FALSE, mismatch);
    }
    generate_clause_body(unit, clause, failure);
    finish_handling(unit);
    emit_forget_exception(unit, NOWHERE, clause->name);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    if (failure) {
        label_place(unit, failure);
        emit_forget_exception(unit, NOWHERE, clause->name);
        emit(unit, NOWHERE, BC_RERAISE, 1);
    }
    label_place(unit, mismatch);
}

static void generate_try_except(Unit *unit, const AstStmt *node) {
    const AstExceptHandlerList *clauses = node->try.handlers;
    Block *end = label_new(unit);
    Block *handler = generate_guarded_body(unit, node);
    generate_statements(unit, node->try.orelse);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);

    Block *cleanup = place_handler(unit, NOWHERE, handler);
    Region handling = {REGION_PLAIN, node->span};
    region_enter(unit, &handling);
    for (size_t i = 0; i < clauses->count; i++) {
        const AstExceptHandler *clause = clauses->items[i];
        if (!clause->type && i + 1 < clauses->count) {
            job_syntax_error(unit->job, clause->span, "default 'except:' must be last");
        }
        generate_except_clause(unit, clause, end);
    }
    region_leave(unit);
    emit(unit, NOWHERE, BC_RERAISE, 0);
    place_cleanup(unit, cleanup);
    label_place(unit, end);
}

// except*

// Finds and leaves [previous, original, raised, rest]: a list of what clauses raised, and what none has matched yet.
static void generate_star_clause(Unit *unit, const AstExceptHandler *clause) {
    Block *mismatch = label_new(unit), *failure = label_new(unit), *success = label_new(unit), *end = label_new(unit);
    if (!clause->type) job_syntax_error(unit->job, clause->span, "expected one or more exception types");
    generate_expression(unit, clause->type);
    emit_plain(unit, clause->span, BC_CHECK_EG_MATCH);
    emit(unit, clause->span, BC_COPY, 1);
    emit_jump(unit, clause->span, BC_POP_JUMP_IF_NONE, mismatch);
    generate_clause_body(unit, clause, failure);
    emit_forget_exception(unit, NOWHERE, clause->name);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, success);

    label_place(unit, failure);
    emit_forget_exception(unit, NOWHERE, clause->name);
    emit(unit, NOWHERE, BC_LIST_APPEND, 3);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);

    label_place(unit, success);
    emit_plain(unit, NOWHERE, BC_NOP);  // Takes on the line of the body's end.
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);

    label_place(unit, mismatch);
    emit_plain(unit, clause->span, BC_POP_TOP);
    label_place(unit, end);
}

// Raises, as one group, what the clauses raised and what they left; or goes to `end` if that is nothing.
static void reraise_leftovers(Unit *unit, Block *end) {
    Block *gathered = label_new(unit), *reraise = label_new(unit);
    emit(unit, NOWHERE, BC_LIST_APPEND, 1);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, gathered);
    label_place(unit, gathered);
    emit(unit, NOWHERE, BC_CALL_INTRINSIC_2, INTRINSIC_PREPARE_RERAISE_STAR);
    emit(unit, NOWHERE, BC_COPY, 1);
    emit_jump(unit, NOWHERE, BC_POP_JUMP_IF_NOT_NONE, reraise);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
    finish_handling(unit);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);

    label_place(unit, reraise);
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    emit(unit, NOWHERE, BC_SWAP, 2);
    emit_plain(unit, NOWHERE, BC_POP_EXCEPT);
    emit(unit, NOWHERE, BC_RERAISE, 0);
}

static void generate_try_except_star(Unit *unit, const AstStmt *node) {
    Block *otherwise = label_new(unit), *end = label_new(unit);
    Block *handler = generate_guarded_body(unit, node);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, otherwise);

    Block *cleanup = place_handler(unit, NOWHERE, handler);
    Region handling = {REGION_EXCEPT_STAR, node->span};
    region_enter(unit, &handling);
    SourceSpan first = node->try.handlers->items[0]->span;
    emit(unit, first, BC_BUILD_LIST, 0);
    emit(unit, first, BC_COPY, 2);
    AST_EACH(clause, node->try.handlers) generate_star_clause(unit, clause);
    region_leave(unit);
    reraise_leftovers(unit, end);
    place_cleanup(unit, cleanup);

    label_place(unit, otherwise);
    generate_statements(unit, node->try.orelse);
    label_place(unit, end);
}

// finally

static void generate_without_finally(Unit *unit, const AstStmt *node) {
    if (node->try.handlers->count == 0) {
        generate_statements(unit, node->try.body);
    } else if (node->kind == AST_TRY_STAR) {
        generate_try_except_star(unit, node);
    } else {
        generate_try_except(unit, node);
    }
}

void generate_try(Unit *unit, const AstStmt *node) {
    const AstStmtList *finally = node->try.finalbody;
    if (finally->count == 0) {
        generate_without_finally(unit, node);
        return;
    }
    Block *handler = label_new(unit), *end = label_new(unit);
    emit_jump(unit, node->span, PSEUDO_TRY, handler);
    label_here(unit);
    Region guarded = {REGION_TRY_FINALLY, node->span, .finally = finally};
    region_enter(unit, &guarded);
    generate_without_finally(unit, node);
    region_leave(unit);
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    generate_statements(unit, finally);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);

    Block *cleanup = place_handler(unit, NOWHERE, handler);
    generate_in_region(unit, (Region){REGION_FINALLY, NOWHERE}, finally);
    emit(unit, NOWHERE, BC_RERAISE, 0);
    place_cleanup(unit, cleanup);
    label_place(unit, end);
}

// with

// The first None stands where `self` would, so the call counts two arguments.
void emit_clean_exit(Unit *unit, SourceSpan span, bool is_async) {
    for (int i = 0; i < 3; i++) emit_constant(unit, span, VALUE_NONE);
    emit(unit, span, BC_CALL, 2);
    if (is_async) emit_await(unit, span, AWAIT_EXIT);
    emit_plain(unit, span, BC_POP_TOP);
}

// Finds [__exit__, offset, exception], and reraises unless __exit__ suppresses the exception.
static void generate_exceptional_exit(Unit *unit, SourceSpan span, Block *handler, bool is_async, Block *end) {
    Block *cleanup = place_handler(unit, span, handler), *suppressed = label_new(unit);
    emit_plain(unit, span, BC_WITH_EXCEPT_START);
    if (is_async) emit_await(unit, span, AWAIT_EXIT);
    emit_jump(unit, NOWHERE, BC_POP_JUMP_IF_TRUE, suppressed);
    emit(unit, NOWHERE, BC_RERAISE, 2);
    label_place(unit, suppressed);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
    finish_handling(unit);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    place_cleanup(unit, cleanup);
}

// The items from `index` on nest inside one another.
static void generate_with_item(Unit *unit, const AstStmt *node, size_t index) {
    if (index == node->with.items->count) {
        generate_statements(unit, node->with.body);
        return;
    }
    const AstWithItem *item = node->with.items->items[index];
    bool is_async = node->kind == AST_ASYNC_WITH;
    SourceSpan span = item->context_expr->span;
    Block *handler = label_new(unit), *end = label_new(unit);
    generate_expression(unit, item->context_expr);
    emit_plain(unit, span, is_async ? BC_BEFORE_ASYNC_WITH : BC_BEFORE_WITH);
    if (is_async) emit_await(unit, span, AWAIT_ENTER);
    emit_jump(unit, span, PSEUDO_TRY_WITH, handler);
    label_here(unit);

    Region managed = {is_async ? REGION_ASYNC_WITH : REGION_WITH, span};
    region_enter(unit, &managed);
    if (item->optional_vars) {
        generate_expression(unit, item->optional_vars);
    } else {
        emit_plain(unit, span, BC_POP_TOP);
    }
    generate_with_item(unit, node, index + 1);
    region_leave(unit);

    emit_plain(unit, is_async ? span : NOWHERE, PSEUDO_END_TRY);
    emit_clean_exit(unit, span, is_async);
    emit_jump(unit, span, PSEUDO_JUMP, end);
    generate_exceptional_exit(unit, span, handler, is_async, end);
    label_place(unit, end);
}

void generate_with(Unit *unit, const AstStmt *node) {
    if (node->kind == AST_ASYNC_WITH) require_async(unit, node->span, "async with");
    generate_with_item(unit, node, 0);
}
