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
        scope->symbols = JOB_REGROW(job, scope->symbols, capacity, scope->names.capacity);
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

Value scope_mangle(Job *job, const Scope *scope, Value name) {
    if (is_empty(scope->class_name) || str_length(name) < 2 || str_char_at(name, 1) != '_') return name;
    if (scope->only_mangled && !roster_has(scope->only_mangled, name)) return name;
    return job_check(job, str_intern(job->t, job_keep(job, name_mangle(job->t, scope->class_name, name))));
}

Value first_component(Job *job, Value dotted) {
    ssize_t dot = str_find_char(dotted, '.', 0, str_length(dotted));
    if (dot < 0) return dotted;
    return job_check(job, str_intern(job->t, job_keep(job, str_slice(job->t, dotted, 0, dot))));
}
