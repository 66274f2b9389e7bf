// Every syntax error that has a place is made here, by calling its class as a program would.
#include "syntax/syntax_error.h"

#include "object/error.h"
#include "object/operations.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "syntax/source.h"

Value syntax_error_raise(Thread *t, Type *type, Value message, Value filename, SourceSpan marked, Value text) {
    OWNED Value place = TRY(TUPLE(t, filename, small_int(marked.line), small_int(marked.column), text,
                                  small_int(marked.end_line), small_int(marked.end_column)));
    OWNED Value error = TRY(CALL(t, value_of(type), message, place));
    return raise_instance(t, error);
}

Value syntax_error_at(Thread *t, Value filename, SourceSpan span, Value message) {
    OWNED Value text = TRY(source_read_line(t, filename, span.line));
    return syntax_error_raise(t, &syntax_error_type, message, filename, span_marked(span), text);
}

Value syntax_warning_at(Thread *t, Value filename, SourceSpan span, Value message) {
    if (!is_error(warn_at(t, &syntax_warning_type, message, filename, span.line))) return VALUE_NONE;
    return error_catch(t, &syntax_warning_type) ? syntax_error_at(t, filename, span, message) : VALUE_ERROR;
}

static const char *describe_constant(Value value) {
    if (is_none(value)) return "None";
    if (is_bool(value)) return is_true(value) ? "True" : "False";
    return same(value, VALUE_ELLIPSIS) ? "ellipsis" : "literal";
}

const char *describe_expression(const AstExpr *expression) {
    switch (expression->kind) {
        case AST_ATTRIBUTE: return "attribute";
        case AST_SUBSCRIPT: return "subscript";
        case AST_STARRED: return "starred";
        case AST_NAME: return "name";
        case AST_LIST: return "list";
        case AST_TUPLE: return "tuple";
        case AST_LAMBDA: return "lambda";
        case AST_CALL: return "function call";
        case AST_GENERATOR_EXP: return "generator expression";
        case AST_YIELD:
        case AST_YIELD_FROM: return "yield expression";
        case AST_AWAIT: return "await expression";
        case AST_LIST_COMP: return "list comprehension";
        case AST_SET_COMP: return "set comprehension";
        case AST_DICT_COMP: return "dict comprehension";
        case AST_DICT: return "dict literal";
        case AST_SET: return "set display";
        case AST_JOINED_STR:
        case AST_FORMATTED_VALUE: return "f-string expression";
        case AST_CONSTANT: return describe_constant(expression->constant.value);
        case AST_COMPARE: return "comparison";
        case AST_IF_EXP: return "conditional expression";
        case AST_NAMED_EXPR: return "named expression";
        default: return "expression";
    }
}
