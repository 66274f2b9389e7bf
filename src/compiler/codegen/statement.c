// Bodies, and the simple statements: assignments, imports, assertions.
#include "compiler/codegen/unit.h"

// Assignments

static void generate_assignment(Unit *unit, const AstStmt *node) {
    const AstExprList *targets = node->assign.targets;
    generate_expression(unit, node->assign.value);
    for (size_t i = 0; i < targets->count; i++) {
        if (i + 1 < targets->count) emit(unit, node->span, BC_COPY, 1);
        generate_expression(unit, targets->items[i]);
    }
}

static void apply_in_place(Unit *unit, const AstStmt *node) {
    generate_expression(unit, node->aug_assign.value);
    emit(unit, node->span, BC_BINARY_OP, BINARY_OP_IN_PLACE + (int)binary_op_of(node->aug_assign.op));
}

static void update_attribute(Unit *unit, const AstStmt *node, const AstExpr *target) {
    SourceSpan span = span_from_attribute(target->span, target);
    generate_expression(unit, target->attribute.value);
    emit(unit, target->span, BC_COPY, 1);
    int name = name_number(unit, target->attribute.attr);
    emit(unit, span, BC_LOAD_ATTR, name << 1);
    apply_in_place(unit, node);
    emit(unit, span, BC_SWAP, 2);
    emit(unit, span, BC_STORE_ATTR, name);
}

static void update_item(Unit *unit, const AstStmt *node, const AstExpr *target) {
    generate_expression(unit, target->subscript.value);
    bool is_slice = generate_index(unit, target->subscript.slice);
    int operand_count = is_slice ? 3 : 2;
    for (int i = 0; i < operand_count; i++) emit(unit, target->span, BC_COPY, operand_count);
    emit_plain(unit, target->span, is_slice ? BC_BINARY_SLICE : BC_BINARY_SUBSCR);
    apply_in_place(unit, node);
    for (int depth = operand_count + 1; depth > 1; depth--) emit(unit, target->span, BC_SWAP, depth);
    emit_plain(unit, target->span, is_slice ? BC_STORE_SLICE : BC_STORE_SUBSCR);
}

static void generate_augmented_assignment(Unit *unit, const AstStmt *node) {
    const AstExpr *target = node->aug_assign.target;
    if (target->kind == AST_ATTRIBUTE) {
        update_attribute(unit, node, target);
    } else if (target->kind == AST_SUBSCRIPT) {
        update_item(unit, node, target);
    } else if (target->kind == AST_NAME) {
        emit_variable(unit, target->span, target->name.id, AST_LOAD);
        apply_in_place(unit, node);
        emit_variable(unit, target->span, target->name.id, AST_STORE);
    } else {
        raise_error(unit->job->t, &system_error_type, "invalid node type for augmented assignment");
        job_fail(unit->job);
    }
}

static void evaluate_and_drop(Unit *unit, const AstExpr *node) {
    if (!node) return;
    generate_expression(unit, node);
    emit_plain(unit, node->span, BC_POP_TOP);
}

// Evaluates the parts of an index without building it.
static void evaluate_index(Unit *unit, const AstExpr *index) {
    job_check_depth(unit->job);
    if (index->kind == AST_SLICE) {
        evaluate_and_drop(unit, index->slice.lower);
        evaluate_and_drop(unit, index->slice.upper);
        evaluate_and_drop(unit, index->slice.step);
    } else if (index->kind == AST_TUPLE) {
        AST_EACH(item, index->tuple.elts) evaluate_index(unit, item);
    } else {
        evaluate_and_drop(unit, index);
    }
}

static void generate_annotated_assignment(Unit *unit, const AstStmt *node) {
    const AstExpr *target = node->ann_assign.target;
    if (node->ann_assign.value) {
        generate_expression(unit, node->ann_assign.value);
        generate_expression(unit, target);
    } else if (target->kind == AST_NAME) {
        check_bindable(unit, node->span, target->name.id);
    } else if (target->kind == AST_ATTRIBUTE) {
        check_bindable(unit, node->span, target->attribute.attr);
        evaluate_and_drop(unit, target->attribute.value);
    } else if (target->kind == AST_SUBSCRIPT) {
        evaluate_and_drop(unit, target->subscript.value);
        evaluate_index(unit, target->subscript.slice);
    }
    if (unit->kind != UNIT_MODULE && unit->kind != UNIT_CLASS) return;
    if (node->ann_assign.simple && target->kind == AST_NAME) {
        generate_annotation(unit, node->ann_assign.annotation);
        emit_named(unit, node->span, BC_LOAD_NAME, NAME(__annotations__));
        emit_constant(unit, node->span, scope_mangle(unit->job, unit->scope, target->name.id));
        emit_plain(unit, node->span, BC_STORE_SUBSCR);
    } else if (!job_has_flag(unit->job, FUTURE_ANNOTATIONS)) {
        evaluate_and_drop(unit, node->ann_assign.annotation);
    }
}

// Imports

// `import a.b.c as name` starts from `a`, which is on the stack, and binds the last module of the chain.
static void bind_last_module(Unit *unit, SourceSpan span, const AstAlias *alias) {
    Job *job = unit->job;
    ssize_t length = str_length(alias->name), dot = str_find_char(alias->name, '.', 0, length);
    bool is_dotted = dot >= 0;
    while (dot >= 0) {
        Value rest = job_keep(job, str_slice(job->t, alias->name, dot + 1, length));
        Value part = job_check(job, str_intern(job->t, first_component(job, rest)));
        emit(unit, span, BC_IMPORT_FROM, roster_add(job, &unit->names, part));
        dot = str_find_char(alias->name, '.', dot + 1, length);
        if (dot < 0) break;
        emit(unit, span, BC_SWAP, 2);
        emit_plain(unit, span, BC_POP_TOP);
    }
    emit_variable(unit, span, alias->asname, AST_STORE);
    if (is_dotted) emit_plain(unit, span, BC_POP_TOP);
}

static void generate_import(Unit *unit, const AstStmt *node) {
    AST_EACH(alias, node->import.names) {
        emit_constant(unit, node->span, small_int(0));
        emit_constant(unit, node->span, VALUE_NONE);
        emit_named(unit, node->span, BC_IMPORT_NAME, alias->name);
        if (is_none(alias->asname)) {
            emit_variable(unit, node->span, first_component(unit->job, alias->name), AST_STORE);
        } else {
            bind_last_module(unit, node->span, alias);
        }
    }
}

static bool starts_after(SourceSpan later, SourceSpan earlier) {
    return later.line > earlier.end_line || (later.line == earlier.end_line && later.column > earlier.end_column);
}

static void generate_import_from(Unit *unit, const AstStmt *node) {
    Job *job = unit->job;
    const AstAliasList *aliases = node->import_from.names;
    Value module = node->import_from.module;
    if (same(module, NAME(__future__)) && starts_after(node->span, job->last_future)) {
        job_syntax_error(job, node->span, "from __future__ imports must occur at the beginning of the file");
    }
    Value *names = JOB_ARRAY(job, Value, aliases->count);
    for (size_t i = 0; i < aliases->count; i++) names[i] = aliases->items[i]->name;
    emit_constant(unit, node->span, small_int(node->import_from.level));
    emit_constant(unit, node->span, constant_tuple(job, names, aliases->count));
    emit_named(unit, node->span, BC_IMPORT_NAME, is_none(module) ? job_name(job, "") : module);
    if (str_starts_with_ascii(names[0], "*")) {
        emit(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_IMPORT_STAR);
        emit_plain(unit, NOWHERE, BC_POP_TOP);
        return;
    }
    AST_EACH(alias, aliases) {
        emit_named(unit, node->span, BC_IMPORT_FROM, alias->name);
        emit_variable(unit, node->span, is_none(alias->asname) ? alias->name : alias->asname, AST_STORE);
    }
    emit_plain(unit, node->span, BC_POP_TOP);
}

// The other simple statements

static void generate_assertion(Unit *unit, const AstStmt *node) {
    warn_of_true_assertion(unit, node);
    if (unit->job->options->optimization > 0) return;
    Block *end = label_new(unit);
    generate_branch(unit, node->assert_.test, true, end);
    emit_plain(unit, node->span, BC_LOAD_ASSERTION_ERROR);
    if (node->assert_.msg) {
        generate_expression(unit, node->assert_.msg);
        emit(unit, node->span, BC_CALL, 0);
    }
    emit(unit, node->assert_.test->span, BC_RAISE_VARARGS, 1);
    label_place(unit, end);
}

static void generate_raise(Unit *unit, const AstStmt *node) {
    int count = 0;
    if (node->raise.exc) {
        generate_expression(unit, node->raise.exc);
        count++;
        if (node->raise.cause) {
            generate_expression(unit, node->raise.cause);
            count++;
        }
    }
    emit(unit, node->span, BC_RAISE_VARARGS, count);
}

static void generate_expression_statement(Unit *unit, const AstStmt *node) {
    bool is_echoed = unit->kind == UNIT_MODULE && unit->job->tree->root->kind == AST_INTERACTIVE;
    if (!is_echoed && node->expr.value->kind == AST_CONSTANT) {
        emit_plain(unit, node->span, BC_NOP);
        return;
    }
    generate_expression(unit, node->expr.value);
    if (is_echoed) emit(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_PRINT);
    emit_plain(unit, NOWHERE, BC_POP_TOP);
}

static void generate_statement(Unit *unit, const AstStmt *node) {
    switch (node->kind) {
        case AST_FUNCTION_DEF:
        case AST_ASYNC_FUNCTION_DEF: generate_function(unit, node); break;
        case AST_CLASS_DEF: generate_class(unit, node); break;
        case AST_TYPE_ALIAS: generate_type_alias(unit, node); break;
        case AST_RETURN: generate_return(unit, node); break;
        case AST_DELETE: generate_expressions(unit, node->delete.targets); break;
        case AST_ASSIGN: generate_assignment(unit, node); break;
        case AST_AUG_ASSIGN: generate_augmented_assignment(unit, node); break;
        case AST_ANN_ASSIGN: generate_annotated_assignment(unit, node); break;
        case AST_FOR: generate_for(unit, node); break;
        case AST_ASYNC_FOR: generate_async_for(unit, node); break;
        case AST_WHILE: generate_while(unit, node); break;
        case AST_IF: generate_if(unit, node); break;
        case AST_WITH:
        case AST_ASYNC_WITH: generate_with(unit, node); break;
        case AST_MATCH: generate_match(unit, node); break;
        case AST_RAISE: generate_raise(unit, node); break;
        case AST_TRY:
        case AST_TRY_STAR: generate_try(unit, node); break;
        case AST_ASSERT: generate_assertion(unit, node); break;
        case AST_IMPORT: generate_import(unit, node); break;
        case AST_IMPORT_FROM: generate_import_from(unit, node); break;
        case AST_EXPR: generate_expression_statement(unit, node); break;
        case AST_PASS: emit_plain(unit, node->span, BC_NOP); break;
        case AST_BREAK:
        case AST_CONTINUE: generate_break_or_continue(unit, node); break;
        case AST_GLOBAL:
        case AST_NONLOCAL: break;
    }
}

void generate_statements_from(Unit *unit, const AstStmtList *statements, size_t first) {
    job_check_depth(unit->job);
    for (size_t i = first; i < statements->count; i++) generate_statement(unit, statements->items[i]);
}

// Modules and classes

// An AstVisitor that stops at the first annotated assignment of a scope.
static bool lacks_annotations(void *job, AstNode **slot) {
    AstNode *node = *slot;
    job_check_depth(job);
    switch (node->kind) {
        case AST_ANN_ASSIGN: return false;
        case AST_FUNCTION_DEF:
        case AST_ASYNC_FUNCTION_DEF:
        case AST_CLASS_DEF: return true;
        default: break;
    }
    return ast_classes[node->kind].category == AST_CATEGORY_EXPR || ast_visit_children(node, lacks_annotations, job);
}

static void set_up_annotations(Unit *unit, SourceSpan span, const AstStmtList *body) {
    AST_EACH(statement, body) {
        if (lacks_annotations(unit->job, (AstNode **)&statement)) continue;
        emit_plain(unit, span, BC_SETUP_ANNOTATIONS);
        return;
    }
}

void generate_namespace_body(Unit *unit, SourceSpan span, const AstStmtList *body) {
    set_up_annotations(unit, span, body);
    bool has_docstring = unit->job->options->optimization < 2 && !is_empty(docstring_of(body));
    if (has_docstring) {
        generate_expression(unit, body->items[0]->expr.value);
        emit_variable(unit, NOWHERE, NAME(__doc__), AST_STORE);
    }
    generate_statements_from(unit, body, has_docstring ? 1 : 0);
}

Value generate_module(Job *job, const Scopes *scopes) {
    const AstMod *root = job->tree->root;
    Unit *unit = unit_open_module(job, scopes);
    if (root->kind == AST_EXPRESSION) {
        generate_expression(unit, root->expression.body);
        return unit_close(unit, NOWHERE);
    }
    const AstStmtList *body = root->module.body;
    if (root->kind == AST_INTERACTIVE) {
        set_up_annotations(unit, (SourceSpan){1, 0, 1, 0}, body);
        generate_statements(unit, body);
    } else if (body->count > 0) {
        generate_namespace_body(unit, body->items[0]->span, body);
    }
    return unit_close_with_none(unit);
}
