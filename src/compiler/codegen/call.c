// Calls and attributes, with the short cuts that make no bound method and no super object.
#include "compiler/codegen/unit.h"

// Attributes

SourceSpan span_from_attribute(SourceSpan span, const AstExpr *attribute) {
    if (span.line == attribute->span.end_line) return span;
    span.line = attribute->span.end_line;
    ssize_t length = str_length(attribute->attribute.attr);
    if (length <= attribute->span.end_column) {
        span.column = attribute->span.end_column - (int)length;
    } else {
        span.column = span.end_column = -1;  // Only in a tree that was made by hand.
    }
    span.end_line = MAX(span.line, span.end_line);
    if (span.line == span.end_line) span.end_column = MAX(span.column, span.end_column);
    return span;
}

// Whether `node` is an attribute of a call of super, which nothing in sight has rebound.
static bool is_super_attribute(const Unit *unit, const AstExpr *node) {
    const AstExpr *call = node->attribute.value;
    if (call->kind != AST_CALL || call->call.func->kind != AST_NAME || !same(call->call.func->name.id, NAME(super))) {
        return false;
    }
    if (same(node->attribute.attr, NAME(__class__)) || call->call.keywords->count > 0) return false;
    if (scope_home(unit->scope, NAME(super)) != HOME_GLOBAL || scope_find(unit->scopes->module, NAME(super))) {
        return false;
    }
    if (call->call.args->count == 2) return !has_starred(call->call.args);
    return call->call.args->count == 0 && unit->argument_count > 0 && closure_home(unit, NAME(__class__)) == HOME_FREE;
}

static void load_super_attribute(Unit *unit, const AstExpr *node, bool is_method) {
    const AstExpr *call = node->attribute.value;
    int flags = is_method ? SUPER_LOADS_METHOD : 0;
    generate_expression(unit, call->call.func);
    if (call->call.args->count > 0) {
        generate_expressions(unit, call->call.args);
        flags |= SUPER_HAS_ARGUMENTS;
    } else {
        emit_variable(unit, call->span, NAME(__class__), AST_LOAD);
        emit_variable(unit, call->span, unit->locals.items[0], AST_LOAD);
    }
    emit(unit, node->span, BC_LOAD_SUPER_ATTR, name_number(unit, node->attribute.attr) << SUPER_NAME_SHIFT | flags);
    emit_plain(unit, span_from_attribute(node->span, node), BC_NOP);
}

// A method is pushed as two values, ready for CALL.
static void load_attribute(Unit *unit, const AstExpr *node, bool is_method) {
    if (is_super_attribute(unit, node)) {
        load_super_attribute(unit, node, is_method);
        return;
    }
    generate_expression(unit, node->attribute.value);
    int argument = name_number(unit, node->attribute.attr) << 1 | is_method;
    emit(unit, span_from_attribute(node->span, node), BC_LOAD_ATTR, argument);
}

void generate_attribute(Unit *unit, const AstExpr *node) {
    if (node->attribute.ctx == AST_LOAD) {
        load_attribute(unit, node, false);
        return;
    }
    bool is_store = node->attribute.ctx == AST_STORE;
    SourceSpan span = span_from_attribute(node->span, node);
    generate_expression(unit, node->attribute.value);
    if (is_store) check_bindable(unit, span, node->attribute.attr);
    emit_named(unit, span, is_store ? BC_STORE_ATTR : BC_DELETE_ATTR, node->attribute.attr);
}

// Calls

static void check_keywords(Unit *unit, const AstKeywordList *keywords) {
    Roster seen = {0};
    AST_EACH(keyword, keywords) {
        if (is_none(keyword->arg)) continue;
        check_bindable(unit, keyword->span, keyword->arg);
        if (roster_has(&seen, keyword->arg)) {
            job_syntax_error(unit->job, keyword->span, "keyword argument repeated: %U", keyword->arg);
        }
        if (keywords->count > 1) roster_add(unit->job, &seen, keyword->arg);
    }
}

static bool unpacks_arguments(const AstExprList *arguments, const AstKeywordList *keywords) {
    AST_EACH(keyword, keywords) {
        if (is_none(keyword->arg)) return true;
    }
    return has_starred(arguments);
}

// Pushes each argument, and returns how many there are.
static int push_arguments(Unit *unit, SourceSpan span, const AstExprList *arguments, const AstKeywordList *keywords) {
    generate_expressions(unit, arguments);
    if (keywords->count > 0) {
        Value *names = JOB_ARRAY(unit->job, Value, keywords->count);
        for (size_t i = 0; i < keywords->count; i++) {
            names[i] = keywords->items[i]->arg;
            generate_expression(unit, keywords->items[i]->value);
        }
        emit(unit, span, BC_KW_NAMES, constant_number(unit, constant_tuple(unit->job, names, keywords->count)));
    }
    return (int)(arguments->count + keywords->count);
}

static void call_with(Unit *unit, SourceSpan span, int pushed, const AstExprList *arguments,
                      const AstKeywordList *keywords) {
    if (arguments->count + 2 * keywords->count <= MOST_STACKED && !unpacks_arguments(arguments, keywords)) {
        emit(unit, span, BC_CALL, pushed + push_arguments(unit, span, arguments, keywords));
        return;
    }
    if (pushed == 0 && arguments->count == 1 && arguments->items[0]->kind == AST_STARRED) {
        generate_expression(unit, arguments->items[0]->starred.value);
    } else {
        generate_sequence(unit, span, arguments, pushed, BC_BUILD_TUPLE);
    }
    if (keywords->count > 0) generate_keyword_dict(unit, span, keywords);
    emit(unit, span, BC_CALL_FUNCTION_EX, keywords->count > 0);
}

void generate_arguments_and_call(Unit *unit, SourceSpan span, int pushed, const AstExprList *arguments,
                                 const AstKeywordList *keywords) {
    check_keywords(unit, keywords);
    call_with(unit, span, pushed, arguments, keywords);
}

// What the module imports is most likely a module, whose functions are no methods.
static bool is_method_call(const Unit *unit, const AstExpr *node) {
    const AstExpr *callee = node->call.func;
    if (callee->kind != AST_ATTRIBUTE || callee->attribute.ctx != AST_LOAD) return false;
    const AstExpr *owner = callee->attribute.value;
    if (owner->kind == AST_NAME && scope_flags(unit->scopes->module, owner->name.id) & SYMBOL_IMPORTED) return false;
    size_t keyword_count = node->call.keywords->count;
    if (node->call.args->count + keyword_count + (keyword_count > 0) >= MOST_STACKED) return false;
    return !unpacks_arguments(node->call.args, node->call.keywords);
}

void generate_call(Unit *unit, const AstExpr *node) {
    const AstExpr *callee = node->call.func;
    check_keywords(unit, node->call.keywords);
    if (is_method_call(unit, node)) {
        load_attribute(unit, callee, true);
        int count =
            push_arguments(unit, span_from_attribute(callee->span, callee), node->call.args, node->call.keywords);
        emit(unit, span_from_attribute(node->span, callee), BC_CALL, count);
        return;
    }
    warn_of_uncallable(unit, callee);
    emit_plain(unit, callee->span, BC_PUSH_NULL);
    generate_expression(unit, callee);
    call_with(unit, node->span, 0, node->call.args, node->call.keywords);
}
