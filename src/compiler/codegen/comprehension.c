// Comprehensions. A generator expression is a function of its own, called with the first loop's iterator. The other
// kinds run inline: the variables that they bind are saved on the stack and put back afterwards, even on an exception.
#include "compiler/codegen/unit.h"

static const AstComprehensionList *loops_of(const AstExpr *node) {
    return node->kind == AST_DICT_COMP ? node->dict_comp.generators : node->list_comp.generators;
}

// The loops

// As seen from loop number `index`: only the innermost loop counts a dict's value as well as its key.
static SourceSpan element_span(const AstExpr *node, size_t index) {
    if (node->kind != AST_DICT_COMP) return node->list_comp.elt->span;
    SourceSpan key = node->dict_comp.key->span;
    return index + 1 < loops_of(node)->count ? key : span_join(key, node->dict_comp.value->span);
}

// `depth` iterators lie above the collection that is being built.
static void generate_element(Unit *unit, const AstExpr *node, int depth) {
    SourceSpan span = element_span(node, loops_of(node)->count - 1);
    if (node->kind == AST_DICT_COMP) {
        generate_expression(unit, node->dict_comp.key);
        generate_expression(unit, node->dict_comp.value);
        emit(unit, span, BC_MAP_ADD, depth + 1);
        return;
    }
    generate_expression(unit, node->list_comp.elt);
    if (node->kind == AST_GENERATOR_EXP) {
        emit_yield(unit, span);
        emit_plain(unit, span, BC_POP_TOP);
    } else {
        emit(unit, span, node->kind == AST_LIST_COMP ? BC_LIST_APPEND : BC_SET_ADD, depth + 1);
    }
}

static void generate_iterator(Unit *unit, const AstComprehension *loop) {
    generate_expression(unit, loop->iter);
    emit_plain(unit, loop->iter->span, loop->is_async ? BC_GET_AITER : BC_GET_ITER);
}

// The `x` of `for y in [x]`, an idiom that only names a value; or NULL.
static const AstExpr *sole_item(const AstComprehension *loop) {
    if (loop->is_async || (loop->iter->kind != AST_TUPLE && loop->iter->kind != AST_LIST)) return NULL;
    const AstExprList *items = loop->iter->tuple.elts;
    return items->count == 1 && !has_starred(items) ? items->items[0] : NULL;
}

static void generate_loop(Unit *unit, const AstExpr *node, size_t index, int depth);

// One turn of loop number `index`, whose item is on the stack.
static void generate_turn(Unit *unit, const AstExpr *node, size_t index, int depth) {
    const AstComprehension *loop = loops_of(node)->items[index];
    Block *skipped = label_new(unit);
    generate_expression(unit, loop->target);
    AST_EACH(condition, loop->ifs) generate_branch(unit, condition, false, skipped);
    if (index + 1 == loops_of(node)->count) {
        generate_element(unit, node, depth);
    } else {
        generate_loop(unit, node, index + 1, depth);
    }
    label_place(unit, skipped);
}

// The first loop finds its iterator on the stack.
static void generate_loop(Unit *unit, const AstExpr *node, size_t index, int depth) {
    const AstComprehension *loop = loops_of(node)->items[index];
    job_check_depth(unit->job);
    if (index > 0 && sole_item(loop)) {
        generate_expression(unit, sole_item(loop));
        generate_turn(unit, node, index, depth);
        return;
    }
    if (index > 0) generate_iterator(unit, loop);
    Block *start = label_here(unit), *exhausted = label_new(unit);
    Region awaiting = {REGION_PLAIN, node->span};
    if (loop->is_async) {
        region_enter(unit, &awaiting);
        emit_async_next(unit, node->span, exhausted);
    } else {
        emit_jump(unit, loop->iter->span, BC_FOR_ITER, exhausted);
    }
    generate_turn(unit, node, index, depth + 1);
    emit_jump(unit, element_span(node, index), PSEUDO_JUMP, start);
    label_place(unit, exhausted);
    if (loop->is_async) {
        region_leave(unit);
        emit_plain(unit, node->span, BC_END_ASYNC_FOR);
    } else {
        emit_plain(unit, NOWHERE, BC_END_FOR);
    }
}

// Generator expressions

static void generate_generator(Unit *unit, const AstExpr *node) {
    Unit *inner = unit_open(unit, UNIT_GENERATOR_EXPRESSION, job_name(unit->job, "<genexpr>"), node, node->span.line);
    inner->argument_count = 1;
    emit(inner, node->span, BC_LOAD_FAST, 0);
    generate_loop(inner, node, 0, 0);
    emit_function(unit, node->span, unit_close_with_none(inner), 0);
    generate_iterator(unit, loops_of(node)->items[0]);
    emit(unit, node->span, BC_CALL, 0);
}

// Inline

// Saves the variable `name` on the stack, and gives the comprehension an unbound one in its place.
static void take_over(Unit *unit, SourceSpan span, Value name, Home inner, Home outer) {
    Job *job = unit->job;
    roster_add(job, &unit->inlining->saved, name);
    if (!scope_is_function(unit->scope)) roster_add(job, &unit->hidden_locals, name);
    emit(unit, span, BC_LOAD_FAST_AND_CLEAR, roster_add(job, &unit->locals, name));
    if (inner == HOME_CELL) emit(unit, span, BC_MAKE_CELL, cell_number(unit, name, outer == HOME_FREE ? outer : inner));
}

// Makes the unit see names as the comprehension's `scope` does. Returns how it saw each of them before.
static Symbol *enter_scope(Unit *unit, SourceSpan span, const Scope *scope) {
    // Directly in a class, every name means something else inside the comprehension.
    bool is_isolated = unit->kind == UNIT_CLASS && !unit->inlining->outer;
    Symbol *shadowed = JOB_ARRAY(unit->job, Symbol, scope->names.count);
    for (int i = 0; i < scope->names.count; i++) {
        Value name = scope->names.items[i];
        Symbol inner = scope->symbols[i], *symbol = scope_add(unit->job, unit->scope, name);
        Symbol outer = shadowed[i] = *symbol;
        if (inner.home == HOME_UNKNOWN) continue;
        bool is_same_variable = inner.home == HOME_FREE || (inner.home == HOME_CELL && outer.home == HOME_FREE);
        if (is_isolated || !is_same_variable) *symbol = inner;
        bool is_own = inner.flags & SYMBOL_ASSIGNED && !(inner.flags & SYMBOL_DECLARED_NONLOCAL);
        if (is_isolated || is_own) take_over(unit, span, name, inner.home, outer.home);
    }
    return shadowed;
}

static void leave_scope(Unit *unit, const Scope *scope, const Symbol *shadowed) {
    for (int i = 0; i < scope->names.count; i++) *scope_find(unit->scope, scope->names.items[i]) = shadowed[i];
}

// The saved values lie under one other, which has taken the place of the first of them and now gets it back.
static void restore_variables(Unit *unit, SourceSpan span, const Roster *saved) {
    emit(unit, span, BC_SWAP, saved->count + 1);
    for (int i = saved->count - 1; i >= 0; i--) {
        emit(unit, span, PSEUDO_RESTORE_FAST, roster_find(&unit->locals, saved->items[i]));
    }
}

static void generate_restoration(Unit *unit, SourceSpan span, const Roster *saved, Block *handler) {
    Block *end = label_new(unit);
    emit_plain(unit, NOWHERE, PSEUDO_END_TRY);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    label_place(unit, handler);
    emit(unit, NOWHERE, BC_SWAP, 2);
    emit_plain(unit, NOWHERE, BC_POP_TOP);  // The unfinished collection.
    restore_variables(unit, span, saved);
    emit(unit, NOWHERE, BC_RERAISE, 0);
    label_place(unit, end);
    restore_variables(unit, span, saved);
}

static int builder_of(const AstExpr *node) {
    if (node->kind == AST_LIST_COMP) return BC_BUILD_LIST;
    return node->kind == AST_SET_COMP ? BC_BUILD_SET : BC_BUILD_MAP;
}

static void generate_inline(Unit *unit, const AstExpr *node, const Scope *scope) {
    generate_iterator(unit, loops_of(node)->items[0]);
    bool may_await =
        unit->kind == UNIT_ASYNC_FUNCTION || unit->kind == UNIT_GENERATOR_EXPRESSION || awaits_at_top_level(unit);
    if (scope->is_coroutine && !may_await) {
        job_syntax_error(unit->job, node->span, "asynchronous comprehension outside of an asynchronous function");
    }
    Inlining inlining = {.outer = unit->inlining};
    unit->inlining = &inlining;
    const Symbol *shadowed = enter_scope(unit, node->span, scope);
    Block *handler = inlining.saved.count > 0 ? label_new(unit) : NULL;
    if (handler) {
        emit(unit, node->span, BC_SWAP, inlining.saved.count + 1);
        emit_jump(unit, node->span, PSEUDO_TRY, handler);
    }
    emit(unit, node->span, builder_of(node), 0);
    emit(unit, node->span, BC_SWAP, 2);
    generate_loop(unit, node, 0, 0);
    if (handler) generate_restoration(unit, node->span, &inlining.saved, handler);
    leave_scope(unit, scope, shadowed);
    unit->inlining = inlining.outer;
}

void generate_comprehension(Unit *unit, const AstExpr *node) {
    const Scope *scope = scopes_find(unit->scopes, node);
    if (scope->is_inlined) {
        generate_inline(unit, node, scope);
    } else {
        generate_generator(unit, node);
    }
}
