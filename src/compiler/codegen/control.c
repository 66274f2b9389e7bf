// Conditions, loops, and the statements that leave them. Leaving a region is compiled in place: `return` inside
// `try` is followed by its own copy of the `finally` clause.
#include "compiler/codegen/unit.h"

void generate_if(Unit *unit, const AstStmt *node) {
    bool has_else = node->if_.orelse->count > 0;
    Block *end = label_new(unit), *otherwise = has_else ? label_new(unit) : end;
    generate_branch(unit, node->if_.test, false, otherwise);
    generate_statements(unit, node->if_.body);
    if (has_else) {
        emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
        label_place(unit, otherwise);
        generate_statements(unit, node->if_.orelse);
    }
    label_place(unit, end);
}

// The test is compiled twice, so that each further turn takes one jump and not two.
void generate_while(Unit *unit, const AstStmt *node) {
    Region loop = {REGION_WHILE, node->span, label_here(unit), label_new(unit)};
    Block *otherwise = label_new(unit);
    region_enter(unit, &loop);
    generate_branch(unit, node->while_.test, false, otherwise);
    Block *body = label_here(unit);
    generate_statements(unit, node->while_.body);
    generate_branch(unit, node->while_.test, true, body);
    region_leave(unit);
    label_place(unit, otherwise);
    generate_statements(unit, node->while_.orelse);
    label_place(unit, loop.end);
}

// The item is on the stack. `finish`, at `exhausted`, drops the iterator.
static void generate_loop_body(Unit *unit, const AstStmt *node, Block *exhausted, Instruction finish) {
    const Region *loop = unit->region;
    generate_expression(unit, node->for_.target);
    generate_statements(unit, node->for_.body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, loop->start);
    region_leave(unit);
    label_place(unit, exhausted);
    emit_plain(unit, finish.span, finish.opcode);
    generate_statements(unit, node->for_.orelse);
    label_place(unit, loop->end);
}

void generate_for(Unit *unit, const AstStmt *node) {
    const AstExpr *iterable = node->for_.iter;
    Region loop = {REGION_FOR, node->span, label_new(unit), label_new(unit)};
    Block *exhausted = label_new(unit);
    region_enter(unit, &loop);
    generate_expression(unit, iterable);
    emit_plain(unit, iterable->span, BC_GET_ITER);
    label_place(unit, loop.start);
    emit_jump(unit, iterable->span, BC_FOR_ITER, exhausted);
    emit_plain(unit, node->for_.target->span, BC_NOP);
    label_here(unit);
    generate_loop_body(unit, node, exhausted, (Instruction){BC_END_FOR, 0, NOWHERE});
}

void require_async(Unit *unit, SourceSpan span, const char *construct) {
    if (awaits_at_top_level(unit)) {
        unit->scope->is_coroutine = true;
    } else if (unit->kind != UNIT_ASYNC_FUNCTION) {
        job_syntax_error(unit->job, span, "'%s' outside async function", construct);
    }
}

void emit_async_next(Unit *unit, SourceSpan span, Block *exhausted) {
    emit_jump(unit, span, PSEUDO_TRY, exhausted);
    emit_plain(unit, span, BC_GET_ANEXT);
    emit_delegation(unit, span, RESUME_AFTER_AWAIT);
    emit_plain(unit, span, PSEUDO_END_TRY);
}

void generate_async_for(Unit *unit, const AstStmt *node) {
    const AstExpr *iterable = node->for_.iter;
    require_async(unit, node->span, "async for");
    generate_expression(unit, iterable);
    emit_plain(unit, iterable->span, BC_GET_AITER);
    Region loop = {REGION_FOR, node->span, label_here(unit), label_new(unit)};
    Block *exhausted = label_new(unit);
    region_enter(unit, &loop);
    emit_async_next(unit, node->span, exhausted);
    generate_loop_body(unit, node, exhausted, (Instruction){BC_END_ASYNC_FOR, 0, iterable->span});
}

// Leaving regions

typedef struct {
    SourceSpan span;  // For the next instruction: once other lines have run, the statement's own must not recur.
    bool has_value;   // The value being returned is on top of the stack, and must stay there.
} Departure;

// Brings the region's own value to the top.
static void uncover(Unit *unit, const Departure *departure) {
    if (departure->has_value) emit(unit, departure->span, BC_SWAP, 2);
}

static void drop_value(Unit *unit, const Departure *departure) {
    uncover(unit, departure);
    emit_plain(unit, departure->span, BC_POP_TOP);
}

static void stop_handling(Unit *unit, const Departure *departure) {
    uncover(unit, departure);
    emit_plain(unit, departure->span, PSEUDO_END_TRY);
    emit_plain(unit, departure->span, BC_POP_EXCEPT);
}

static void run_finally_clause(Unit *unit, Departure *departure, const AstStmtList *clause) {
    Region returning = {REGION_RETURNING, departure->span};
    if (departure->has_value) region_enter(unit, &returning);
    generate_statements(unit, clause);
    if (departure->has_value) region_leave(unit);
    departure->span = NOWHERE;
}

// `region` is no longer among the unit's.
static void tidy_up(Unit *unit, Departure *departure, const Region *region) {
    switch (region->kind) {
        case REGION_PLAIN:
        case REGION_WHILE: break;
        case REGION_FOR:
        case REGION_RETURNING: drop_value(unit, departure); break;
        case REGION_TRY_EXCEPT: emit_plain(unit, departure->span, PSEUDO_END_TRY); break;
        case REGION_TRY_FINALLY:
            emit_plain(unit, departure->span, PSEUDO_END_TRY);
            run_finally_clause(unit, departure, region->finally);
            break;
        case REGION_FINALLY:
            drop_value(unit, departure);
            stop_handling(unit, departure);
            break;
        case REGION_EXCEPT:
            if (!is_none(region->name)) emit_plain(unit, departure->span, PSEUDO_END_TRY);
            stop_handling(unit, departure);
            emit_forget_exception(unit, departure->span, region->name);
            break;
        case REGION_EXCEPT_STAR:
            job_syntax_error(unit->job, departure->span,
                             "'break', 'continue' and 'return' cannot appear in an except* block");
        case REGION_WITH:
        case REGION_ASYNC_WITH:
            departure->span = region->span;
            emit_plain(unit, region->span, PSEUDO_END_TRY);
            uncover(unit, departure);
            emit_clean_exit(unit, region->span, region->kind == REGION_ASYNC_WITH);
            departure->span = NOWHERE;
            break;
    }
}

// Leaves every region; or, if `stays_in_loop`, those inside the innermost loop, which it returns.
static const Region *depart(Unit *unit, Departure *departure, bool stays_in_loop) {
    Region *innermost = unit->region, *region = innermost;
    for (; region; region = region->outer) {
        if (stays_in_loop && (region->kind == REGION_WHILE || region->kind == REGION_FOR)) break;
        unit->region = region->outer;
        tidy_up(unit, departure, region);
    }
    unit->region = innermost;
    return region;
}

void generate_return(Unit *unit, const AstStmt *node) {
    const AstExpr *value = node->return_.value;
    if (!scope_is_function(unit->scope)) job_syntax_error(unit->job, node->span, "'return' outside function");
    if (value && unit->scope->is_coroutine && unit->scope->is_generator) {
        job_syntax_error(unit->job, node->span, "'return' with value in async generator");
    }
    // A constant is loaded last, so that the tidying need not work around it.
    Departure departure = {node->span, value && value->kind != AST_CONSTANT};
    bool is_on_one_line = value && value->span.line == node->span.line;
    if (departure.has_value) {
        generate_expression(unit, value);
    } else if (value) {
        emit_plain(unit, value->span, BC_NOP);
        if (is_on_one_line) departure.span = value->span;
    }
    if (!is_on_one_line) emit_plain(unit, node->span, BC_NOP);
    depart(unit, &departure, false);
    if (!departure.has_value) emit_constant(unit, departure.span, value ? value->constant.value : VALUE_NONE);
    emit_plain(unit, departure.span, BC_RETURN_VALUE);
}

void generate_break_or_continue(Unit *unit, const AstStmt *node) {
    bool is_break = node->kind == AST_BREAK;
    Departure departure = {node->span};
    emit_plain(unit, node->span, BC_NOP);
    const Region *loop = depart(unit, &departure, true);
    if (!loop) {
        job_syntax_error(unit->job, node->span, is_break ? "'break' outside loop" : "'continue' not properly in loop");
    }
    if (is_break) tidy_up(unit, &departure, loop);
    emit_jump(unit, departure.span, PSEUDO_JUMP, is_break ? loop->end : loop->start);
}
