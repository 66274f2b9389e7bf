// A scope's table of symbols, and the mangling of private names.
#include "compiler/scope.h"

Scope *scopes_find(const Scopes *scopes, const void *node) {
    return scopes->scopes[roster_find(&scopes->nodes, value_of(node))];
}

Symbol *scope_find(const Scope *scope, Value name) {
    int index = roster_find(&scope->names, name);
    return index == NOT_LISTED ? NULL : &scope->symbols[index];
}

Symbol *scope_add(Job *job, Scope *scope, Value name) {
    int capacity = scope->names.capacity;
    int index = roster_add(job, &scope->names, name);
    if (scope->names.capacity != capacity) {
        Symbol *symbols = JOB_ARRAY(job, Symbol, scope->names.capacity);
        if (capacity > 0) memcpy(symbols, scope->symbols, capacity * sizeof(Symbol));
        scope->symbols = symbols;
    }
    return &scope->symbols[index];
}

Home scope_home(const Scope *scope, Value name) {
    const Symbol *symbol = scope_find(scope, name);
    return symbol ? symbol->home : HOME_UNKNOWN;
}

int scope_flags(const Scope *scope, Value name) {
    const Symbol *symbol = scope_find(scope, name);
    return symbol ? symbol->flags : 0;
}

ALWAYS_INLINE bool has_two_underscores_at(Value name, ssize_t index) {
    return str_char_at(name, index) == '_' && str_char_at(name, index + 1) == '_';
}

// A dotted name, which only `import` has, is left alone.
ALWAYS_INLINE bool is_private(Value name) {
    ssize_t length = str_length(name);
    if (length < 2 || !has_two_underscores_at(name, 0) || has_two_underscores_at(name, length - 2)) return false;
    return str_find_char(name, '.', 0, length) < 0;
}

Value compile_mangle(Thread *t, Value class_name, Value name) {
    if (is_empty(class_name) || !is_str(class_name) || !is_private(name)) return retain(name);
    ssize_t length = str_length(class_name), start = 0;
    while (start < length && str_char_at(class_name, start) == '_') start++;
    if (start == length) return retain(name);
    OWNED Value stem = TRY(str_slice(t, class_name, start, length));
    return str_format(t, "_%U%U", stem, name);
}

Value scope_mangle(Job *job, const Scope *scope, Value name) {
    if (is_empty(scope->class_name) || !is_private(name)) return name;
    if (scope->only_mangled && !roster_has(scope->only_mangled, name)) return name;
    return job_check(job, str_intern(job->t, job_keep(job, compile_mangle(job->t, scope->class_name, name))));
}

Value first_component(Job *job, Value dotted) {
    ssize_t dot = str_find_char(dotted, '.', 0, str_length(dotted));
    if (dot < 0) return dotted;
    return job_check(job, str_intern(job->t, job_keep(job, str_slice(job->t, dotted, 0, dot))));
}
