// The walk that finds the scopes, notes what each does with each name, and refuses what is misplaced.
// The order of the walk shows: it decides which of two errors is reported, and how comprehensions number variables.
#include "compiler/scope.h"
#include "syntax/syntax_error.h"

typedef struct {
    Job *job;
    Scopes *scopes;
    Scope *current;
} Builder;

static void walk(Builder *builder, const void *node);

// Of nodes of any one kind, among which absent ones are passed over.
static void walk_all(Builder *builder, const void *list) {
    AST_EACH(node, (const AstNodeList *)list) walk(builder, node);
}

static bool walk_child(void *builder, AstNode **child) {
    walk(builder, *child);
    return true;
}

// Opening and closing scopes

static void register_scope(Builder *builder, const void *node, Scope *scope) {
    Scopes *scopes = builder->scopes;
    int capacity = scopes->nodes.capacity;
    int index = roster_add(builder->job, &scopes->nodes, value_of(node));
    if (scopes->nodes.capacity != capacity) {
        scopes->scopes = JOB_REGROW(builder->job, scopes->scopes, capacity, scopes->nodes.capacity);
    }
    scopes->scopes[index] = scope;
}

static Scope *open_scope(Builder *builder, ScopeKind kind, Value name, const void *node, int line) {
    Scope *parent = builder->current;
    Scope *scope = builder->current = JOB_NEW(builder->job, Scope);
    scope->kind = kind;
    scope->name = name;
    scope->line = line;
    scope->parent = parent;
    if (!parent) return scope;

    scope->class_name = kind == SCOPE_CLASS ? name : parent->class_name;
    scope->only_mangled = kind == SCOPE_CLASS ? NULL : parent->only_mangled;
    scope->iterable_depth = parent->iterable_depth;
    scope->is_nested = parent->is_nested || scope_is_function(parent);
    if (kind == SCOPE_ANNOTATION) return scope;
    register_scope(builder, node, scope);
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = scope;
    parent->last_child = scope;
    return scope;
}

static void close_scope(Builder *builder) { builder->current = builder->current->parent; }

// Noting names

static void note_in(Builder *builder, Scope *scope, Value name, int flags, const SourceSpan *span) {
    Job *job = builder->job;
    if (flags & SYMBOL_TYPE_PARAMETER && scope->only_mangled) roster_add(job, scope->only_mangled, name);
    Value mangled = scope_mangle(job, builder->current, name);
    Symbol *symbol = scope_add(job, scope, mangled);
    if (symbol->flags & flags & SYMBOL_PARAMETER) {
        job_early_syntax_error(job, *span, "duplicate argument '%U' in function definition", name);
    }
    if (symbol->flags & flags & SYMBOL_TYPE_PARAMETER) {
        job_early_syntax_error(job, *span, "duplicate type parameter '%U'", name);
    }
    symbol->flags |= flags;
    if (flags & (SYMBOL_DECLARED_GLOBAL | SYMBOL_DECLARED_NONLOCAL) && !symbol->declaration) symbol->declaration = span;
    if (scope->is_in_target) {
        if (symbol->flags & (SYMBOL_DECLARED_GLOBAL | SYMBOL_DECLARED_NONLOCAL)) {
            job_early_syntax_error(job, *span,
                                   "comprehension inner loop cannot rebind assignment expression target '%U'", name);
        }
        symbol->flags |= SYMBOL_ITERATED;
    }
    if (flags & SYMBOL_PARAMETER) roster_add(job, &scope->parameters, mangled);
    if (flags & SYMBOL_DECLARED_GLOBAL) {
        Symbol *global = scope_add(job, builder->scopes->module, mangled);
        global->flags |= flags;
    }
}

static void note(Builder *builder, Value name, int flags, const SourceSpan *span) {
    note_in(builder, builder->current, name, flags, span);
}

// Notes an optional name that a handler or a pattern binds.
static void note_capture(Builder *builder, Value name, const SourceSpan *span) {
    if (!is_none(name)) note(builder, name, SYMBOL_ASSIGNED, span);
}

static void note_hidden(Builder *builder, const char *name, int flags, const SourceSpan *span) {
    note(builder, job_name(builder->job, name), flags, span);
}

static int flags_in(Builder *builder, const Scope *scope, Value name) {
    return scope_flags(scope, scope_mangle(builder->job, builder->current, name));
}

static void walk_name(Builder *builder, const AstExpr *node) {
    bool is_read = node->name.ctx == AST_LOAD;
    note(builder, node->name.id, is_read ? SYMBOL_READ : SYMBOL_ASSIGNED, &node->span);
    if (is_read && same(node->name.id, NAME(super)) && scope_is_function(builder->current)) {
        note(builder, NAME(__class__), SYMBOL_READ, &node->span);
    }
}

static void walk_declaration(Builder *builder, const AstStmt *node, int flag, const char *keyword) {
    AST_EACH(name, node->global.names) {
        int flags = flags_in(builder, builder->current, name);
        const char *complaint = NULL;
        if (flags & SYMBOL_ASSIGNED) complaint = "name '%U' is assigned to before %s declaration";
        if (flags & SYMBOL_ANNOTATED) complaint = "annotated name '%U' can't be %s";
        if (flags & SYMBOL_READ) complaint = "name '%U' is used prior to %s declaration";
        if (flags & SYMBOL_PARAMETER) complaint = "name '%U' is parameter and %s";
        if (complaint) job_early_syntax_error(builder->job, node->span, complaint, name, keyword);
        note(builder, name, flag, &node->span);
    }
}

static void walk_alias(Builder *builder, const AstAlias *alias) {
    Value name = is_none(alias->asname) ? alias->name : alias->asname;
    if (!str_equals_ascii(name, "*")) {
        note(builder, first_component(builder->job, name), SYMBOL_IMPORTED, &alias->span);
    } else if (builder->current->kind != SCOPE_MODULE) {
        job_early_syntax_error(builder->job, alias->span, "import * only allowed at module level");
    }
}

// Annotations and type parameters

static void walk_annotation(Builder *builder, const AstExpr *annotation) {
    if (!annotation) return;
    bool is_postponed = job_has_flag(builder->job, FUTURE_ANNOTATIONS);
    if (is_postponed) open_scope(builder, SCOPE_ANNOTATION, NAME(_annotation), annotation, annotation->span.line);
    walk(builder, annotation);
    if (is_postponed) close_scope(builder);
}

static void walk_annotated_assignment(Builder *builder, const AstStmt *node) {
    const AstExpr *target = node->ann_assign.target;
    if (target->kind != AST_NAME) {
        walk(builder, target);
    } else if (node->ann_assign.simple) {
        int flags = flags_in(builder, builder->current, target->name.id);
        if (flags & (SYMBOL_DECLARED_GLOBAL | SYMBOL_DECLARED_NONLOCAL) && builder->current->kind != SCOPE_MODULE) {
            job_early_syntax_error(builder->job, node->span, "annotated name '%U' can't be %s", target->name.id,
                                   flags & SYMBOL_DECLARED_GLOBAL ? "global" : "nonlocal");
        }
        note(builder, target->name.id, SYMBOL_ANNOTATED | SYMBOL_ASSIGNED, &target->span);
    } else if (node->ann_assign.value) {
        note(builder, target->name.id, SYMBOL_ASSIGNED, &target->span);
    }
    walk_annotation(builder, node->ann_assign.annotation);
    walk(builder, node->ann_assign.value);
}

// Opens a scope in which type parameters, a bound or an alias's value are evaluated.
static Scope *open_type_scope(Builder *builder, ScopeKind kind, Value name, const void *node, const SourceSpan *span) {
    bool sees_class = builder->current->kind == SCOPE_CLASS || builder->current->sees_class;
    Scope *scope = open_scope(builder, kind, name, node, span->line);
    scope->sees_class = sees_class;
    if (sees_class) note(builder, NAME(__classdict__), SYMBOL_READ, span);
    return scope;
}

static void walk_type_parameter(Builder *builder, const AstTypeParam *node) {
    Value name = node->type_var.name;
    if (same(name, NAME(__classdict__))) {
        job_early_syntax_error(builder->job, node->span, "reserved name '%U' cannot be used for type parameter", name);
    }
    note(builder, name, SYMBOL_TYPE_PARAMETER | SYMBOL_ASSIGNED, &node->span);
    if (node->kind != AST_TYPE_VAR || !node->type_var.bound) return;
    open_type_scope(builder, SCOPE_TYPE_BOUND, name, node, &node->span);
    walk(builder, node->type_var.bound);
    close_scope(builder);
}

static void walk_type_alias(Builder *builder, const AstStmt *node) {
    Scope *outer = builder->current;
    const AstTypeParamList *parameters = node->type_alias.type_params;
    Value name = node->type_alias.name->name.id;
    walk(builder, node->type_alias.name);
    if (parameters->count > 0) {
        open_type_scope(builder, SCOPE_TYPE_PARAMETERS, name, parameters, &node->span);
        walk_all(builder, parameters);
    }
    open_type_scope(builder, SCOPE_TYPE_ALIAS, name, node, &node->span);
    walk(builder, node->type_alias.value);
    builder->current = outer;
}

// Functions and classes

static void note_parameter(Builder *builder, const AstArg *parameter) {
    if (parameter) note(builder, parameter->arg, SYMBOL_PARAMETER, &parameter->span);
}

static void note_parameters(Builder *builder, const AstArguments *signature) {
    AST_EACH(parameter, signature->posonlyargs) note_parameter(builder, parameter);
    AST_EACH(parameter, signature->args) note_parameter(builder, parameter);
    AST_EACH(parameter, signature->kwonlyargs) note_parameter(builder, parameter);
    note_parameter(builder, signature->vararg);
    note_parameter(builder, signature->kwarg);
}

static void walk_parameter_annotations(Builder *builder, const AstArguments *signature) {
    AST_EACH(parameter, signature->posonlyargs) walk_annotation(builder, parameter->annotation);
    AST_EACH(parameter, signature->args) walk_annotation(builder, parameter->annotation);
    if (signature->vararg) walk_annotation(builder, signature->vararg->annotation);
    if (signature->kwarg) walk_annotation(builder, signature->kwarg->annotation);
    AST_EACH(parameter, signature->kwonlyargs) walk_annotation(builder, parameter->annotation);
}

static bool has_keyword_defaults(const AstArguments *signature) {
    AST_EACH(value, signature->kw_defaults) {
        if (value) return true;
    }
    return false;
}

static void walk_function(Builder *builder, const AstStmt *node) {
    Scope *outer = builder->current;
    const AstArguments *signature = node->function_def.args;
    const AstTypeParamList *type_parameters = node->function_def.type_params;
    Value name = node->function_def.name;
    note(builder, name, SYMBOL_ASSIGNED, &node->span);
    walk_all(builder, signature->defaults);
    walk_all(builder, signature->kw_defaults);
    walk_all(builder, node->function_def.decorator_list);
    if (type_parameters->count > 0) {
        open_type_scope(builder, SCOPE_TYPE_PARAMETERS, name, type_parameters, &node->span);
        note_hidden(builder, HIDDEN_DEFAULTS, SYMBOL_PARAMETER, &node->span);
        if (has_keyword_defaults(signature)) {
            note_hidden(builder, HIDDEN_KEYWORD_DEFAULTS, SYMBOL_PARAMETER, &node->span);
        }
        walk_all(builder, type_parameters);
    }
    walk_parameter_annotations(builder, signature);
    walk_annotation(builder, node->function_def.returns);

    Scope *scope = open_scope(builder, SCOPE_FUNCTION, name, node, node->span.line);
    scope->is_coroutine = node->kind == AST_ASYNC_FUNCTION_DEF;
    note_parameters(builder, signature);
    walk_all(builder, node->function_def.body);
    builder->current = outer;
}

// A scope that sees a class's namespace cannot hand that on to one inside it.
static void refuse_beside_class(Builder *builder, const AstExpr *node, const char *what) {
    if (!builder->current->sees_class) return;
    job_early_syntax_error(builder->job, node->span, "Cannot use %s in annotation scope within class scope", what);
}

static void walk_lambda(Builder *builder, const AstExpr *node) {
    refuse_beside_class(builder, node, "lambda");
    walk_all(builder, node->lambda.args->defaults);
    walk_all(builder, node->lambda.args->kw_defaults);
    open_scope(builder, SCOPE_FUNCTION, NAME(lambda), node, node->span.line);
    note_parameters(builder, node->lambda.args);
    walk(builder, node->lambda.body);
    close_scope(builder);
}

static void walk_class(Builder *builder, const AstStmt *node) {
    Scope *outer = builder->current;
    const AstTypeParamList *type_parameters = node->class_def.type_params;
    Value name = node->class_def.name;
    note(builder, name, SYMBOL_ASSIGNED, &node->span);
    walk_all(builder, node->class_def.decorator_list);
    if (type_parameters->count > 0) {
        Scope *header = open_type_scope(builder, SCOPE_TYPE_PARAMETERS, name, type_parameters, &node->span);
        header->class_name = name;
        header->only_mangled = JOB_NEW(builder->job, Roster);
        note_hidden(builder, HIDDEN_TYPE_PARAMETERS, SYMBOL_ASSIGNED | SYMBOL_READ, &node->span);
        note_hidden(builder, HIDDEN_GENERIC_BASE, SYMBOL_ASSIGNED | SYMBOL_READ, &node->span);
        walk_all(builder, type_parameters);
    }
    walk_all(builder, node->class_def.bases);
    walk_all(builder, node->class_def.keywords);

    open_scope(builder, SCOPE_CLASS, name, node, node->span.line);
    if (type_parameters->count > 0) {
        note(builder, NAME(__type_params__), SYMBOL_ASSIGNED, &node->span);
        note_hidden(builder, HIDDEN_TYPE_PARAMETERS, SYMBOL_READ, &node->span);
    }
    walk_all(builder, node->class_def.body);
    builder->current = outer;
}

// Comprehensions, and the expressions that they restrict

static void walk_iterable(Builder *builder, const AstExpr *iterable) {
    builder->current->iterable_depth++;
    walk(builder, iterable);
    builder->current->iterable_depth--;
}

static Value comprehension_name(const AstExpr *node) {
    if (node->kind == AST_LIST_COMP) return NAME(listcomp);
    if (node->kind == AST_SET_COMP) return NAME(setcomp);
    return node->kind == AST_DICT_COMP ? NAME(dictcomp) : NAME(genexpr);
}

static void walk_comprehension(Builder *builder, const AstExpr *node) {
    bool is_dict = node->kind == AST_DICT_COMP;
    const AstComprehensionList *loops = is_dict ? node->dict_comp.generators : node->list_comp.generators;
    refuse_beside_class(builder, node, "comprehension");
    walk_iterable(builder, loops->items[0]->iter);
    Scope *scope = open_scope(builder, SCOPE_FUNCTION, comprehension_name(node), node, node->span.line);
    scope->comprehension = node;
    note_hidden(builder, HIDDEN_ITERATOR, SYMBOL_PARAMETER, &node->span);
    AST_EACH(loop, loops) {
        scope->is_in_target = true;
        walk(builder, loop->target);
        scope->is_in_target = false;
        if (loop != loops->items[0]) walk_iterable(builder, loop->iter);
        walk_all(builder, loop->ifs);
        if (loop->is_async) scope->is_coroutine = true;
    }
    if (is_dict) walk(builder, node->dict_comp.value);
    walk(builder, is_dict ? node->dict_comp.key : node->list_comp.elt);
    scope->is_generator = node->kind == AST_GENERATOR_EXP;
    close_scope(builder);
    if (scope->is_coroutine && !scope->is_generator) builder->current->is_coroutine = true;
}

// Refuses `node`, which is a `what`, in the scopes that belong to typing.
static void refuse_in_type_scope(Builder *builder, const AstExpr *node, const char *what) {
    static const char *const places[] = {
        [SCOPE_ANNOTATION] = "an annotation",
        [SCOPE_TYPE_BOUND] = "a TypeVar bound",
        [SCOPE_TYPE_ALIAS] = "a type alias",
        [SCOPE_TYPE_PARAMETERS] = "the definition of a generic",
    };
    const char *place = places[builder->current->kind];
    if (place) job_early_syntax_error(builder->job, node->span, "%s cannot be used within %s", what, place);
}

static void walk_yield(Builder *builder, const AstExpr *node) {
    refuse_in_type_scope(builder, node, "yield expression");
    walk(builder, node->yield.value);
    Scope *scope = builder->current;
    scope->is_generator = true;
    if (scope->comprehension) {
        job_early_syntax_error(builder->job, node->span, "'yield' inside %s",
                               describe_expression(scope->comprehension));
    }
}

// The scope in which `:=` binds `target` from within a comprehension.
static Scope *scope_of_assignment(Builder *builder, const AstExpr *target) {
    static const char *const refusals[] = {
        [SCOPE_CLASS] = "in a class body",
        [SCOPE_TYPE_BOUND] = "in a TypeVar bound",
        [SCOPE_TYPE_ALIAS] = "in a type alias",
        [SCOPE_TYPE_PARAMETERS] = "within the definition of a generic",
    };
    Scope *scope = builder->current;
    for (; scope->comprehension || scope->kind == SCOPE_ANNOTATION; scope = scope->parent) {
        int flags = flags_in(builder, scope, target->name.id);
        if (flags & SYMBOL_ITERATED && flags & SYMBOL_ASSIGNED) {
            job_early_syntax_error(builder->job, target->span,
                                   "assignment expression cannot rebind comprehension iteration variable '%U'",
                                   target->name.id);
        }
    }
    if (refusals[scope->kind]) {
        job_early_syntax_error(builder->job, target->span,
                               "assignment expression within a comprehension cannot be used %s", refusals[scope->kind]);
    }
    return scope;
}

static void walk_named_expression(Builder *builder, const AstExpr *node) {
    const AstExpr *target = node->named_expr.target;
    refuse_in_type_scope(builder, node, "named expression");
    if (builder->current->iterable_depth > 0) {
        job_early_syntax_error(builder->job, node->span,
                               "assignment expression cannot be used in a comprehension iterable expression");
    }
    if (builder->current->comprehension) {
        Scope *owner = scope_of_assignment(builder, target);
        Value name = target->name.id;
        bool is_module = owner->kind == SCOPE_MODULE;
        bool is_global = is_module || flags_in(builder, owner, name) & SYMBOL_DECLARED_GLOBAL;
        note(builder, name, is_global ? SYMBOL_DECLARED_GLOBAL : SYMBOL_DECLARED_NONLOCAL, &target->span);
        note_in(builder, owner, name, is_module ? SYMBOL_DECLARED_GLOBAL : SYMBOL_ASSIGNED, &target->span);
    }
    walk(builder, node->named_expr.value);
    walk(builder, target);
}

// The walk

static void walk_try(Builder *builder, const AstStmt *node) {
    walk_all(builder, node->try.body);
    walk_all(builder, node->try.orelse);
    AST_EACH(handler, node->try.handlers) {
        walk(builder, handler->type);
        note_capture(builder, handler->name, &handler->span);
        walk_all(builder, handler->body);
    }
    walk_all(builder, node->try.finalbody);
}

// Sees to a node whose children are walked in the schema's order.
static void walk_plain(Builder *builder, const AstNode *node) {
    if (node->kind == AST_AWAIT) refuse_in_type_scope(builder, (const AstExpr *)node, "await expression");
    ast_visit_children((void *)node, walk_child, builder);
    const AstPattern *pattern = (const AstPattern *)node;
    switch (node->kind) {
        case AST_AWAIT: builder->current->is_coroutine = true; break;
        case AST_MATCH_STAR: note_capture(builder, pattern->match_star.name, &node->span); break;
        case AST_MATCH_AS: note_capture(builder, pattern->match_as.name, &node->span); break;
        case AST_MATCH_MAPPING: note_capture(builder, pattern->match_mapping.rest, &node->span); break;
        default: break;
    }
}

static void walk(Builder *builder, const void *node) {
    if (!node) return;
    job_check_depth(builder->job);
    const AstExpr *expr = node;
    switch (((const AstNode *)node)->kind) {
        case AST_CONSTANT: break;
        case AST_NAME: walk_name(builder, node); break;
        case AST_ATTRIBUTE: walk(builder, expr->attribute.value); break;
        case AST_FUNCTION_DEF:
        case AST_ASYNC_FUNCTION_DEF: walk_function(builder, node); break;
        case AST_CLASS_DEF: walk_class(builder, node); break;
        case AST_TYPE_ALIAS: walk_type_alias(builder, node); break;
        case AST_ANN_ASSIGN: walk_annotated_assignment(builder, node); break;
        case AST_TRY:
        case AST_TRY_STAR: walk_try(builder, node); break;
        case AST_GLOBAL: walk_declaration(builder, node, SYMBOL_DECLARED_GLOBAL, "global"); break;
        case AST_NONLOCAL: walk_declaration(builder, node, SYMBOL_DECLARED_NONLOCAL, "nonlocal"); break;
        case AST_ALIAS: walk_alias(builder, node); break;
        case AST_LAMBDA: walk_lambda(builder, node); break;
        case AST_LIST_COMP:
        case AST_SET_COMP:
        case AST_DICT_COMP:
        case AST_GENERATOR_EXP: walk_comprehension(builder, node); break;
        case AST_NAMED_EXPR: walk_named_expression(builder, node); break;
        case AST_YIELD:
        case AST_YIELD_FROM: walk_yield(builder, node); break;
        case AST_TYPE_VAR:
        case AST_PARAM_SPEC:
        case AST_TYPE_VAR_TUPLE: walk_type_parameter(builder, node); break;
        default: walk_plain(builder, node);
    }
}

Scopes *scopes_build(Job *job) {
    if (job->tree->root->kind == AST_FUNCTION_TYPE) {
        raise_error(job->t, &runtime_error_type, "this compiler does not handle FunctionTypes");
        job_fail(job);
    }
    Builder builder = {job, JOB_NEW(job, Scopes)};
    builder.scopes->module = open_scope(&builder, SCOPE_MODULE, NAME(top), job->tree->root, 0);
    walk(&builder, job->tree->root);
    scopes_resolve(job, builder.scopes->module);
    return builder.scopes;
}
