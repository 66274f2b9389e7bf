// Gives each symbol its home. A scope's own names are resolved on the way down, by looking at the scopes around it.
// On the way back up, each scope learns which names its children need: those that it binds become cells, and the rest
// pass through it as free variables. A list, set or dict comprehension is then merged into its parent.
#include "compiler/scope.h"

// The symbol that the scope's own text has for `name`, or NULL.
static const Symbol *own_symbol(const Scope *scope, Value name) {
    int index = roster_find(&scope->names, name);
    return index == NOT_LISTED || index >= scope->own_count ? NULL : &scope->symbols[index];
}

static bool is_implicit_class_cell(Value name) {
    return same(name, NAME(__class__)) || same(name, NAME(__classdict__));
}

// Whether a function around `scope` has `name` as a variable.
static bool is_enclosed(const Scope *scope, Value name) {
    for (const Scope *outer = scope->parent; outer && outer->kind != SCOPE_MODULE; outer = outer->parent) {
        if (outer->kind == SCOPE_CLASS) {
            if (is_implicit_class_cell(name)) return true;
            continue;
        }
        const Symbol *symbol = own_symbol(outer, name);
        if (symbol && symbol->flags & SYMBOL_DECLARED_GLOBAL) return false;
        if (symbol && symbol->home == HOME_LOCAL) return true;
    }
    return false;
}

static bool is_outer_type_parameter(const Scope *scope, Value name) {
    for (const Scope *outer = scope->parent; outer; outer = outer->parent) {
        const Symbol *symbol = own_symbol(outer, name);
        if (symbol && symbol->home == HOME_LOCAL) return symbol->flags & SYMBOL_TYPE_PARAMETER;
    }
    return false;
}

static void check_nonlocal(Job *job, const Scope *scope, Value name, const Symbol *symbol) {
    const char *complaint = NULL;
    if (symbol->flags & SYMBOL_DECLARED_GLOBAL) {
        complaint = "name '%U' is nonlocal and global";
    } else if (scope->kind == SCOPE_MODULE) {
        complaint = "nonlocal declaration not allowed at module level";
    } else if (!is_enclosed(scope, name)) {
        complaint = "no binding for nonlocal '%U' found";
    } else if (is_outer_type_parameter(scope, name)) {
        complaint = "nonlocal binding not allowed for type parameter '%U'";
    }
    if (complaint) job_early_syntax_error(job, *symbol->declaration, complaint, name);
}

static Home find_home(Job *job, const Scope *scope, Value name, const Symbol *symbol) {
    if (symbol->flags & SYMBOL_DECLARED_NONLOCAL) {
        check_nonlocal(job, scope, name, symbol);
        return HOME_FREE;
    }
    if (symbol->flags & SYMBOL_DECLARED_GLOBAL) return HOME_DECLARED_GLOBAL;
    if (symbol->flags & SYMBOL_BOUND) return HOME_LOCAL;
    if (scope->sees_class) {
        // What the class binds is sought in its namespace and then among the globals, as in the class's own body.
        const Scope *class = scope;
        while (class->kind != SCOPE_CLASS) class = class->parent;
        int flags = scope_flags(class, name);
        if (flags & SYMBOL_DECLARED_GLOBAL) return HOME_DECLARED_GLOBAL;
        if (flags & SYMBOL_BOUND && !(flags & SYMBOL_DECLARED_NONLOCAL)) return HOME_GLOBAL;
    }
    return is_enclosed(scope, name) ? HOME_FREE : HOME_GLOBAL;
}

// Whether a scope inside `scope` that gets a frame of its own has `name` as a free variable.
static bool is_captured(const Scope *scope, Value name) {
    for (const Scope *child = scope->first_child; child; child = child->next_sibling) {
        if (child->is_inlined ? is_captured(child, name) : scope_home(child, name) == HOME_FREE) return true;
    }
    return false;
}

// Whether `scope` can give its inlined `comprehension` the free variable `name` without a cell.
static bool supplies_directly(const Scope *scope, const Scope *comprehension, Value name) {
    if (scope->kind == SCOPE_CLASS) return same(name, NAME(__class__)) && scope_home(comprehension, name) == HOME_FREE;
    return scope_flags(scope, name) & SYMBOL_BOUND && !is_captured(comprehension, name);
}

// Adds the symbols of an inlined comprehension that `scope` lacks.
static void adopt_symbols(Job *job, Scope *scope, Scope *comprehension) {
    for (int i = 0; i < comprehension->names.count; i++) {
        Value name = comprehension->names.items[i];
        Symbol *inner = &comprehension->symbols[i];
        if (inner->flags & SYMBOL_PARAMETER) continue;
        Home home = inner->home;
        if (home == HOME_FREE && scope->kind == SCOPE_CLASS && same(name, NAME(__class__))) {
            // A class's body never sees its own __class__.
            home = HOME_GLOBAL;
            inner->home = HOME_UNKNOWN;
        }
        if (!scope_find(scope, name)) *scope_add(job, scope, name) = (Symbol){inner->flags, home};
        if (home == HOME_CELL || inner->flags & SYMBOL_INLINED_CELL) {
            scope_find(scope, name)->flags |= SYMBOL_INLINED_CELL;
        }
    }
}

// Settles a name that a child needs from outside itself.
static void provide(Job *job, Scope *scope, Value name) {
    if (scope->kind == SCOPE_CLASS && is_implicit_class_cell(name)) {
        *(same(name, NAME(__class__)) ? &scope->needs_class_cell : &scope->needs_namespace_cell) = true;
        return;
    }
    Symbol *symbol = scope_find(scope, name);
    if (symbol && symbol->home == HOME_LOCAL && scope_is_function(scope)) {
        symbol->home = HOME_CELL;
        return;
    }
    if (!symbol) {
        scope_add(job, scope, name)->home = HOME_FREE;
    } else if (scope->kind == SCOPE_CLASS || scope->sees_class) {
        symbol->flags |= SYMBOL_PASSES_THROUGH;
    }
    roster_add(job, &scope->free_names, name);
}

void scopes_resolve(Job *job, Scope *scope) {
    job_check_depth(job);
    scope->own_count = scope->names.count;
    for (int i = 0; i < scope->own_count; i++) {
        Value name = scope->names.items[i];
        scope->symbols[i].home = find_home(job, scope, name, &scope->symbols[i]);
        if (scope->symbols[i].home == HOME_FREE) roster_add(job, &scope->free_names, name);
    }

    Roster needed = {0};
    for (Scope *child = scope->first_child; child; child = child->next_sibling) {
        scopes_resolve(job, child);
        child->is_inlined = child->comprehension && !child->is_generator;
        for (int i = 0; i < child->free_names.count; i++) {
            Value name = child->free_names.items[i];
            if (!child->is_inlined || !supplies_directly(scope, child, name)) roster_add(job, &needed, name);
        }
        if (child->is_inlined) adopt_symbols(job, scope, child);
    }
    for (int i = 0; i < needed.count; i++) provide(job, scope, needed.items[i]);

    if (!scope_is_function(scope)) return;
    for (int i = 0; i < scope->names.count; i++) {
        Symbol *symbol = &scope->symbols[i];
        if (symbol->home == HOME_LOCAL && symbol->flags & SYMBOL_INLINED_CELL) symbol->home = HOME_CELL;
    }
}
