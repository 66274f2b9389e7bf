// Reading and writing variables, each in the way that its home calls for, and handing them to nested functions.
#include "compiler/codegen/unit.h"
#include "object/tuple.h"

void check_bindable(Unit *unit, SourceSpan span, Value name) {
    if (same(name, NAME(__debug__))) job_syntax_error(unit->job, span, "cannot assign to __debug__");
}

int cell_number(Unit *unit, Value name, Home home) {
    int number = roster_find(home == HOME_CELL ? &unit->cells : &unit->frees, name);
    if (number == NOT_LISTED) {
        raise_error(unit->job->t, &system_error_type, "%R has no cell in %R", name, unit->qualified_name);
        job_fail(unit->job);
    }
    return home == HOME_CELL ? number : unit->cells.count + number;
}

static int choose(AstContext context, int load, int store, int delete) {
    if (context == AST_LOAD) return load;
    return context == AST_STORE ? store : delete;
}

// Pushes the namespace of the class that a scope of type parameters can see.
static void emit_class_namespace(Unit *unit, SourceSpan span) {
    emit(unit, span, BC_LOAD_DEREF, cell_number(unit, NAME(__classdict__), HOME_FREE));
}

static void emit_cell_variable(Unit *unit, SourceSpan span, int number, AstContext context) {
    int opcode = choose(context, BC_LOAD_DEREF, BC_STORE_DEREF, BC_DELETE_DEREF);
    if (context == AST_LOAD && unit->kind == UNIT_CLASS && !unit->inlining) {
        emit_plain(unit, span, BC_LOAD_LOCALS);
        opcode = BC_LOAD_FROM_DICT_OR_DEREF;
    } else if (context == AST_LOAD && unit->scope->sees_class) {
        emit_class_namespace(unit, span);
        opcode = BC_LOAD_FROM_DICT_OR_DEREF;
    }
    emit(unit, span, opcode, number);
}

static bool is_taken_by_comprehension(const Unit *unit, Value name) {
    for (const Inlining *inlining = unit->inlining; inlining; inlining = inlining->outer) {
        if (roster_has(&inlining->saved, name)) return true;
    }
    return false;
}

// For a variable that is kept in a dict.
static void emit_named_variable(Unit *unit, SourceSpan span, Value name, Home home, AstContext context) {
    int number = roster_add(unit->job, &unit->names, name);
    bool is_global = home == HOME_DECLARED_GLOBAL || (home == HOME_GLOBAL && scope_is_function(unit->scope));
    // A comprehension does not see the namespace of the class around it.
    if (context == AST_LOAD && unit->kind == UNIT_CLASS && unit->inlining) is_global = true;
    if (!is_global) {
        emit(unit, span, choose(context, BC_LOAD_NAME, BC_STORE_NAME, BC_DELETE_NAME), number);
    } else if (context != AST_LOAD) {
        emit(unit, span, context == AST_STORE ? BC_STORE_GLOBAL : BC_DELETE_GLOBAL, number);
    } else if (home == HOME_GLOBAL && unit->scope->sees_class) {
        emit_class_namespace(unit, span);
        emit(unit, span, BC_LOAD_FROM_DICT_OR_GLOBALS, number);
    } else {
        emit(unit, span, BC_LOAD_GLOBAL, number << 1);
    }
}

void emit_variable(Unit *unit, SourceSpan span, Value name, AstContext context) {
    if (context == AST_STORE) check_bindable(unit, span, name);
    if (context == AST_DEL && same(name, NAME(__debug__))) job_syntax_error(unit->job, span, "cannot delete __debug__");
    name = scope_mangle(unit->job, unit->scope, name);
    Home home = scope_home(unit->scope, name);
    if (home == HOME_CELL || home == HOME_FREE) {
        emit_cell_variable(unit, span, cell_number(unit, name, home), context);
    } else if (home == HOME_LOCAL && (scope_is_function(unit->scope) || is_taken_by_comprehension(unit, name))) {
        int number = roster_add(unit->job, &unit->locals, name);
        emit(unit, span, choose(context, BC_LOAD_FAST, BC_STORE_FAST, BC_DELETE_FAST), number);
    } else {
        emit_named_variable(unit, span, name, home, context);
    }
}

Home closure_home(const Unit *unit, Value name) {
    bool is_implicit = same(name, NAME(__class__)) || same(name, NAME(__classdict__));
    return is_implicit && unit->kind == UNIT_CLASS ? HOME_CELL : scope_home(unit->scope, name);
}

void emit_function(Unit *unit, SourceSpan span, Value code, int flags) {
    const Code *inner = as_code(code);
    for (int i = inner->variable_count - inner->free_count; i < inner->variable_count; i++) {
        Value name = tuple_items(inner->variable_names)[i];
        emit(unit, span, BC_LOAD_CLOSURE, cell_number(unit, name, closure_home(unit, name)));
    }
    if (inner->free_count > 0) {
        emit(unit, span, BC_BUILD_TUPLE, inner->free_count);
        flags |= MAKE_FUNCTION_CLOSURE;
    }
    emit_constant(unit, span, code);
    emit(unit, span, BC_MAKE_FUNCTION, flags);
}
