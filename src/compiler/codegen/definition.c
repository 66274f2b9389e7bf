// Functions, lambdas, classes and type aliases. One that has type parameters is made inside a further function, its
// header, which binds those parameters and is called at once.
#include "compiler/codegen/unit.h"
#include "compiler/stages.h"

// Decorators

// Pushes the decorators, and returns the line on which the definition starts.
static int generate_decorators(Unit *unit, const AstStmt *node, const AstExprList *decorators) {
    generate_expressions(unit, decorators);
    return decorators->count > 0 ? decorators->items[0]->span.line : node->span.line;
}

static void decorate_and_bind(Unit *unit, const AstStmt *node, const AstExprList *decorators, Value name) {
    for (size_t i = decorators->count; i > 0; i--) emit(unit, decorators->items[i - 1]->span, BC_CALL, 0);
    emit_variable(unit, node->span, name, AST_STORE);
}

// Type parameters

static void generate_bound(Unit *unit, const AstTypeParam *parameter) {
    const AstExpr *bound = parameter->type_var.bound;
    Unit *inner = unit_open(unit, UNIT_TYPE_PARAMETERS, parameter->type_var.name, parameter, bound->span.line);
    generate_expression(inner, bound);
    emit_plain(inner, parameter->span, BC_RETURN_VALUE);
    emit_function(unit, parameter->span, unit_close_with_none(inner), 0);
    int intrinsic =
        bound->kind == AST_TUPLE ? INTRINSIC_TYPE_VARIABLE_WITH_CONSTRAINTS : INTRINSIC_TYPE_VARIABLE_WITH_BOUND;
    emit(unit, parameter->span, BC_CALL_INTRINSIC_2, intrinsic);
}

static int intrinsic_for(const AstTypeParam *parameter) {
    if (parameter->kind == AST_TYPE_VAR) return INTRINSIC_TYPE_VARIABLE;
    return parameter->kind == AST_PARAM_SPEC ? INTRINSIC_PARAMETER_SPECIFICATION : INTRINSIC_TYPE_VARIABLE_TUPLE;
}

// Binds the parameters and pushes a tuple of them.
static void generate_type_parameters(Unit *header, const AstTypeParamList *parameters) {
    AST_EACH(parameter, parameters) {
        emit_constant(header, parameter->span, parameter->type_var.name);
        if (parameter->kind == AST_TYPE_VAR && parameter->type_var.bound) {
            generate_bound(header, parameter);
        } else {
            emit(header, parameter->span, BC_CALL_INTRINSIC_1, intrinsic_for(parameter));
        }
        emit(header, parameter->span, BC_COPY, 1);
        emit_variable(header, parameter->span, parameter->type_var.name, AST_STORE);
    }
    emit(header, parameters->items[0]->span, BC_BUILD_TUPLE, (int)parameters->count);
}

static Unit *open_header(Unit *unit, Value name, const AstTypeParamList *parameters, int line) {
    Value title = job_keep(unit->job, str_format(unit->job->t, "<generic parameters of %U>", name));
    return unit_open(unit, UNIT_TYPE_PARAMETERS, title, parameters, line);
}

// Calls the header, for which a NULL and then its arguments have been pushed.
static void call_header(Unit *unit, SourceSpan span, Unit *header) {
    emit_function(unit, span, unit_close(header, NOWHERE), 0);
    if (header->argument_count > 0) emit(unit, span, BC_SWAP, header->argument_count + 1);
    emit(unit, span, BC_CALL, header->argument_count);
}

// Signatures

static void check_parameter(Unit *unit, const AstArg *parameter) {
    if (parameter) check_bindable(unit, parameter->span, parameter->arg);
}

static void check_parameters(Unit *unit, const AstArguments *signature) {
    AST_EACH(parameter, signature->posonlyargs) check_parameter(unit, parameter);
    AST_EACH(parameter, signature->args) check_parameter(unit, parameter);
    check_parameter(unit, signature->vararg);
    AST_EACH(parameter, signature->kwonlyargs) check_parameter(unit, parameter);
    check_parameter(unit, signature->kwarg);
}

static void adopt_signature(Unit *unit, const AstArguments *signature) {
    unit->positional_only_count = (int)signature->posonlyargs->count;
    unit->argument_count = unit->positional_only_count + (int)signature->args->count;
    unit->keyword_only_count = (int)signature->kwonlyargs->count;
    unit->flags = (signature->vararg ? CODE_VARARGS : 0) | (signature->kwarg ? CODE_VARKEYWORDS : 0);
}

// Pushes a tuple of the defaults and a dict of the keyword defaults, if there are any. Returns MAKE_FUNCTION's flags.
static int generate_defaults(Unit *unit, SourceSpan span, const AstArguments *signature) {
    int flags = 0;
    if (signature->defaults->count > 0) {
        generate_expressions(unit, signature->defaults);
        emit(unit, span, BC_BUILD_TUPLE, (int)signature->defaults->count);
        flags = MAKE_FUNCTION_DEFAULTS;
    }
    Value *names = JOB_ARRAY(unit->job, Value, signature->kwonlyargs->count);
    int count = 0;
    for (size_t i = 0; i < signature->kwonlyargs->count; i++) {
        if (!signature->kw_defaults->items[i]) continue;
        names[count++] = scope_mangle(unit->job, unit->scope, signature->kwonlyargs->items[i]->arg);
        generate_expression(unit, signature->kw_defaults->items[i]);
    }
    if (count == 0) return flags;
    emit_constant(unit, span, constant_tuple(unit->job, names, count));
    emit(unit, span, BC_BUILD_CONST_KEY_MAP, count);
    return flags | MAKE_FUNCTION_KEYWORD_DEFAULTS;
}

void generate_annotation(Unit *unit, const AstExpr *annotation) {
    if (job_has_flag(unit->job, FUTURE_ANNOTATIONS)) {
        emit_constant(unit, annotation->span, unparse_annotation(unit->job, annotation));
    } else {
        generate_expression(unit, annotation);
    }
}

// Pushes the name and the annotation, if there is one. Returns how many values that was.
static int generate_annotation_pair(Unit *unit, SourceSpan span, Value name, const AstExpr *annotation) {
    if (!annotation) return 0;
    emit_constant(unit, span, scope_mangle(unit->job, unit->scope, name));
    if (annotation->kind == AST_STARRED && !job_has_flag(unit->job, FUTURE_ANNOTATIONS)) {
        // `*args: *Ts` is annotated with the one item that Ts yields.
        generate_expression(unit, annotation->starred.value);
        emit(unit, span, BC_UNPACK_SEQUENCE, 1);
    } else {
        generate_annotation(unit, annotation);
    }
    return 2;
}

static int annotate_parameter(Unit *unit, SourceSpan span, const AstArg *parameter) {
    return parameter ? generate_annotation_pair(unit, span, parameter->arg, parameter->annotation) : 0;
}

// Returns MAKE_FUNCTION's flags.
static int generate_annotations(Unit *unit, const AstStmt *node) {
    const AstArguments *signature = node->function_def.args;
    int count = 0;
    AST_EACH(parameter, signature->args) count += annotate_parameter(unit, node->span, parameter);
    AST_EACH(parameter, signature->posonlyargs) count += annotate_parameter(unit, node->span, parameter);
    count += annotate_parameter(unit, node->span, signature->vararg);
    AST_EACH(parameter, signature->kwonlyargs) count += annotate_parameter(unit, node->span, parameter);
    count += annotate_parameter(unit, node->span, signature->kwarg);
    count += generate_annotation_pair(unit, node->span, NAME(return ), node->function_def.returns);
    if (count == 0) return 0;
    emit(unit, node->span, BC_BUILD_TUPLE, count);
    return MAKE_FUNCTION_ANNOTATIONS;
}

// Functions

// A function's first constant is its docstring, or None.
static void make_function(Unit *unit, const AstStmt *node, int line, int flags) {
    flags |= generate_annotations(unit, node);
    UnitKind kind = node->kind == AST_ASYNC_FUNCTION_DEF ? UNIT_ASYNC_FUNCTION : UNIT_FUNCTION;
    Unit *inner = unit_open(unit, kind, node->function_def.name, node, line);
    adopt_signature(inner, node->function_def.args);
    const AstStmtList *body = node->function_def.body;
    Value docstring = unit->job->options->optimization < 2 ? docstring_of(body) : VALUE_EMPTY;
    constant_number(inner, is_empty(docstring) ? VALUE_NONE : docstring);
    label_here(inner);
    generate_statements_from(inner, body, is_empty(docstring) ? 0 : 1);
    emit_function(unit, node->span, unit_close_with_none(inner), flags);
}

// The defaults are evaluated outside the header, and passed to it.
static void make_generic_function(Unit *unit, const AstStmt *node, int line) {
    emit_plain(unit, node->span, BC_PUSH_NULL);
    int flags = generate_defaults(unit, node->span, node->function_def.args);
    int default_count = __builtin_popcount(flags);
    if (default_count == 2) emit(unit, node->span, BC_SWAP, 2);

    Unit *header = open_header(unit, node->function_def.name, node->function_def.type_params, line);
    header->argument_count = default_count;
    generate_type_parameters(header, node->function_def.type_params);
    for (int i = 0; i < default_count; i++) emit(header, node->span, BC_LOAD_FAST, i);
    make_function(header, node, line, flags);
    emit(header, node->span, BC_SWAP, 2);
    emit(header, node->span, BC_CALL_INTRINSIC_2, INTRINSIC_SET_FUNCTION_TYPE_PARAMETERS);
    call_header(unit, node->span, header);
}

void generate_function(Unit *unit, const AstStmt *node) {
    check_parameters(unit, node->function_def.args);
    int line = generate_decorators(unit, node, node->function_def.decorator_list);
    if (node->function_def.type_params->count > 0) {
        make_generic_function(unit, node, line);
    } else {
        make_function(unit, node, line, generate_defaults(unit, node->span, node->function_def.args));
    }
    decorate_and_bind(unit, node, node->function_def.decorator_list, node->function_def.name);
}

void generate_lambda(Unit *unit, const AstExpr *node) {
    int line = node->span.line;
    check_parameters(unit, node->lambda.args);
    int flags = generate_defaults(unit, node->span, node->lambda.args);
    Unit *inner = unit_open(unit, UNIT_LAMBDA, job_name(unit->job, "<lambda>"), node, line);
    adopt_signature(inner, node->lambda.args);
    constant_number(inner, VALUE_NONE);
    generate_expression(inner, node->lambda.body);
    SourceSpan span = inner->scope->is_generator ? NOWHERE : node->lambda.body->span;
    emit_function(unit, node->span, unit_close(inner, span), flags);
}

// Classes

static void copy_variable(Unit *unit, SourceSpan span, Value source, Value destination) {
    emit_variable(unit, span, source, AST_LOAD);
    emit_variable(unit, span, destination, AST_STORE);
}

// The body returns its __class__ cell, or None, and leaves its cells in the namespace for `type` to fill.
static Value compile_class_body(Unit *unit, const AstStmt *node, int line) {
    Unit *inner = unit_open(unit, UNIT_CLASS, node->class_def.name, node, line);
    const Scope *scope = inner->scope;
    SourceSpan span = {line, 0, line, 0};
    copy_variable(inner, span, NAME(__name__), NAME(__module__));
    emit_constant(inner, span, inner->qualified_name);
    emit_variable(inner, span, NAME(__qualname__), AST_STORE);
    if (node->class_def.type_params->count > 0) {
        copy_variable(inner, span, job_name(unit->job, HIDDEN_TYPE_PARAMETERS), NAME(__type_params__));
    }
    if (scope->needs_namespace_cell) {
        emit_plain(inner, span, BC_LOAD_LOCALS);
        emit(inner, span, BC_STORE_DEREF, cell_number(inner, NAME(__classdict__), HOME_CELL));
    }
    generate_namespace_body(inner, span, node->class_def.body);
    if (scope->needs_namespace_cell) {
        emit(inner, NOWHERE, BC_LOAD_CLOSURE, cell_number(inner, NAME(__classdict__), HOME_CELL));
        emit_variable(inner, NOWHERE, NAME(__classdictcell__), AST_STORE);
    }
    if (!scope->needs_class_cell) return unit_close_with_none(inner);
    emit(inner, NOWHERE, BC_LOAD_CLOSURE, cell_number(inner, NAME(__class__), HOME_CELL));
    emit(inner, NOWHERE, BC_COPY, 1);
    emit_variable(inner, NOWHERE, NAME(__classcell__), AST_STORE);
    return unit_close(inner, NOWHERE);
}

enum { CLASS_BUILDER_ARGUMENTS = 2 };

// Pushes __build_class__ and its first arguments: the body as a function, and the name.
static void prepare_class(Unit *unit, const AstStmt *node, int line) {
    Value body = compile_class_body(unit, node, line);
    emit_plain(unit, node->span, BC_PUSH_NULL);
    emit_plain(unit, node->span, BC_LOAD_BUILD_CLASS);
    emit_function(unit, node->span, body, 0);
    emit_constant(unit, node->span, node->class_def.name);
}

// The class gets Generic[...] as a last base.
static void make_generic_class(Unit *unit, const AstStmt *node, int line) {
    Job *job = unit->job;
    SourceSpan span = node->span;
    Value parameters = job_name(job, HIDDEN_TYPE_PARAMETERS), generic = job_name(job, HIDDEN_GENERIC_BASE);
    emit_plain(unit, span, BC_PUSH_NULL);
    Unit *header = open_header(unit, node->class_def.name, node->class_def.type_params, line);
    generate_type_parameters(header, node->class_def.type_params);
    emit_variable(header, span, parameters, AST_STORE);
    prepare_class(header, node, line);
    emit_variable(header, span, parameters, AST_LOAD);
    emit(header, span, BC_CALL_INTRINSIC_1, INTRINSIC_SUBSCRIPT_GENERIC);
    emit_variable(header, span, generic, AST_STORE);

    size_t count = node->class_def.bases->count;
    AstExprList *bases = JOB_REQUIRE(job, AST_NEW_LIST(job->tree, AstExprList, count + 1));
    memcpy(bases->items, node->class_def.bases->items, count * sizeof(AstExpr *));
    bases->items[count] = JOB_REQUIRE(job, ast_new_name(job->tree, generic, AST_LOAD, span));
    generate_arguments_and_call(header, span, CLASS_BUILDER_ARGUMENTS, bases, node->class_def.keywords);
    call_header(unit, span, header);
}

void generate_class(Unit *unit, const AstStmt *node) {
    int line = generate_decorators(unit, node, node->class_def.decorator_list);
    if (node->class_def.type_params->count > 0) {
        make_generic_class(unit, node, line);
    } else {
        prepare_class(unit, node, line);
        generate_arguments_and_call(unit, node->span, CLASS_BUILDER_ARGUMENTS, node->class_def.bases,
                                    node->class_def.keywords);
    }
    decorate_and_bind(unit, node, node->class_def.decorator_list, node->class_def.name);
}

// Type aliases

static void make_type_alias(Unit *unit, const AstStmt *node, Value name) {
    emit_constant(unit, node->span, name);
    if (node->type_alias.type_params->count > 0) {
        generate_type_parameters(unit, node->type_alias.type_params);
    } else {
        emit_constant(unit, node->span, VALUE_NONE);
    }
    Unit *inner = unit_open(unit, UNIT_FUNCTION, name, node, node->span.line);
    constant_number(inner, VALUE_NONE);
    generate_expression(inner, node->type_alias.value);
    emit_function(unit, node->span, unit_close(inner, node->span), 0);
    emit(unit, node->span, BC_BUILD_TUPLE, 3);
    emit(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_TYPE_ALIAS);
}

void generate_type_alias(Unit *unit, const AstStmt *node) {
    Value name = node->type_alias.name->name.id;
    if (node->type_alias.type_params->count > 0) {
        emit_plain(unit, node->span, BC_PUSH_NULL);
        Unit *header = open_header(unit, name, node->type_alias.type_params, node->span.line);
        make_type_alias(header, node, name);
        call_header(unit, node->span, header);
    } else {
        make_type_alias(unit, node, name);
    }
    emit_variable(unit, node->span, name, AST_STORE);
}
