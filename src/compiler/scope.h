// Scopes: for each name in each module, class, function and comprehension, where its value lives.
//
// One walk over the tree notes what each scope does with each name (scope_build.c); then the scopes are resolved
// against one another (scope_resolve.c). The numbers in these enums are those that the symtable module shows.
#pragma once
#include "compiler/roster.h"

typedef enum {
    SCOPE_FUNCTION,  // Also a lambda or a comprehension.
    SCOPE_CLASS,
    SCOPE_MODULE,
    SCOPE_ANNOTATION,  // An annotation that is never evaluated. It is only checked, and is nobody's child.
    SCOPE_TYPE_BOUND,
    SCOPE_TYPE_ALIAS,
    SCOPE_TYPE_PARAMETERS,
} ScopeKind;

// What a scope does with a name.
enum {
    SYMBOL_DECLARED_GLOBAL = 0x1,
    SYMBOL_ASSIGNED = 0x2,
    SYMBOL_PARAMETER = 0x4,
    SYMBOL_DECLARED_NONLOCAL = 0x8,
    SYMBOL_READ = 0x10,
    SYMBOL_PASSES_THROUGH = 0x40,  // A class has the name, and also hands the outer one on to its methods.
    SYMBOL_IMPORTED = 0x80,
    SYMBOL_ANNOTATED = 0x100,
    SYMBOL_ITERATED = 0x200,  // It appears in the target of a comprehension's `for`.
    SYMBOL_TYPE_PARAMETER = 0x400,
    SYMBOL_INLINED_CELL = 0x800,  // It is a cell in a comprehension that is inlined here.
    SYMBOL_BOUND = SYMBOL_ASSIGNED | SYMBOL_PARAMETER | SYMBOL_IMPORTED,
};

typedef enum {
    HOME_UNKNOWN,
    HOME_LOCAL,
    HOME_DECLARED_GLOBAL,
    HOME_GLOBAL,
    HOME_FREE,
    HOME_CELL,
} Home;

typedef struct {
    uint16_t flags;
    uint8_t home;
    const SourceSpan *declaration;  // Of its first `global` or `nonlocal`, or NULL.
} Symbol;

typedef struct Scope {
    ScopeKind kind;
    Value name;
    int line;
    const AstExpr *comprehension;  // Or NULL.
    struct Scope *parent, *first_child, *last_child, *next_sibling;

    Roster names;  // Mangled, in the order of their first appearance.
    Symbol *symbols;
    int own_count;  // The names after these came from inlined comprehensions and from children.
    Roster parameters;
    Roster free_names;  // What it and its children need from enclosing functions.

    Value class_name;      // Of the innermost class, by which private names are mangled; or VALUE_EMPTY.
    Roster *only_mangled;  // In a generic class's header, only its type parameters are mangled. Otherwise NULL.

    int iterable_depth;  // While it is built: how many iterables of comprehensions enclose the place.
    bool is_in_target;   // While it is built: whether the place is in the target of a comprehension.
    bool is_nested;      // Within a function.
    bool is_generator, is_coroutine;
    bool is_inlined;  // A comprehension that runs in its parent's frame.
    bool sees_class;  // A scope of type parameters, or the like, that can read the enclosing class's namespace.
    bool needs_class_cell, needs_namespace_cell;  // A class whose children use __class__ or __classdict__.
} Scope;

typedef struct {
    Scope *module;
    Roster nodes;  // What opens each of `scopes`: a node, or a list of type parameters.
    Scope **scopes;
} Scopes;

// Finds and resolves the scopes of the job's tree.
Scopes *scopes_build(Job *job);
void scopes_resolve(Job *job, Scope *scope);
Scope *scopes_find(const Scopes *scopes, const void *node);

// The symbol for the mangled `name`, or NULL. Adding a symbol may move the others.
Symbol *scope_find(const Scope *scope, Value name);
Symbol *scope_add(Job *job, Scope *scope, Value name);
Home scope_home(const Scope *scope, Value name);
int scope_flags(const Scope *scope, Value name);
// `name` as it is known in that scope; interned.
Value scope_mangle(Job *job, const Scope *scope, Value name);

// Whether its variables live in a frame, rather than in a namespace.
ALWAYS_INLINE bool scope_is_function(const Scope *scope) {
    return scope->kind == SCOPE_FUNCTION || scope->kind >= SCOPE_TYPE_BOUND;
}

// The variables that the compiler makes up. A program cannot spell their names.
#define HIDDEN_ITERATOR ".0"
#define HIDDEN_DEFAULTS ".defaults"
#define HIDDEN_KEYWORD_DEFAULTS ".kwdefaults"
#define HIDDEN_TYPE_PARAMETERS ".type_params"
#define HIDDEN_GENERIC_BASE ".generic_base"

ALWAYS_INLINE Value job_name(Job *job, const char *text) { return job_check(job, str_intern_c(job->t, text)); }
// The part of a dotted name before its first dot, which is what `import` binds; interned.
Value first_component(Job *job, Value dotted);
