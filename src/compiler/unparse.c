// Turns an expression back into source, for annotations whose evaluation is postponed. Parentheses appear only where
// precedence needs them. The text is built outside the job's arena, so failures are remembered instead of jumping.
#include <math.h>

#include "compiler/stages.h"
#include "object/complex.h"
#include "object/float.h"
#include "object/str_builder.h"
#include "object/tuple.h"

// How tightly a construct binds, the loosest first.
typedef enum {
    LEVEL_TUPLE,
    LEVEL_TEST,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_TERM,
    LEVEL_FACTOR,
    LEVEL_POWER,
    LEVEL_AWAIT,
    LEVEL_ATOM,
} Level;

static const struct {
    const char *text;
    Level level;
} operators[AST_KIND_COUNT] = {
    [AST_OR] = {" or ", LEVEL_OR},
    [AST_AND] = {" and ", LEVEL_AND},
    [AST_NOT] = {"not ", LEVEL_NOT},
    [AST_EQ] = {" == "},
    [AST_NOT_EQ] = {" != "},
    [AST_LT] = {" < "},
    [AST_LTE] = {" <= "},
    [AST_GT] = {" > "},
    [AST_GTE] = {" >= "},
    [AST_IS] = {" is "},
    [AST_IS_NOT] = {" is not "},
    [AST_IN] = {" in "},
    [AST_NOT_IN] = {" not in "},
    [AST_BIT_OR] = {" | ", LEVEL_BIT_OR},
    [AST_BIT_XOR] = {" ^ ", LEVEL_BIT_XOR},
    [AST_BIT_AND] = {" & ", LEVEL_BIT_AND},
    [AST_LSHIFT] = {" << ", LEVEL_SHIFT},
    [AST_RSHIFT] = {" >> ", LEVEL_SHIFT},
    [AST_ADD] = {" + ", LEVEL_SUM},
    [AST_SUB] = {" - ", LEVEL_SUM},
    [AST_MULT] = {" * ", LEVEL_TERM},
    [AST_MAT_MULT] = {" @ ", LEVEL_TERM},
    [AST_DIV] = {" / ", LEVEL_TERM},
    [AST_MOD] = {" % ", LEVEL_TERM},
    [AST_FLOOR_DIV] = {" // ", LEVEL_TERM},
    [AST_INVERT] = {"~", LEVEL_FACTOR},
    [AST_UADD] = {"+", LEVEL_FACTOR},
    [AST_USUB] = {"-", LEVEL_FACTOR},
    [AST_POW] = {" ** ", LEVEL_POWER},
};

typedef struct {
    Thread *t;
    StrBuilder *out;
} Writer;

typedef void Part(Writer *writer, const AstExpr *node);

static void write_at(Writer *writer, const AstExpr *node, Level context);

static void put(Writer *writer, const char *text) { str_builder_append_c(writer->out, text); }

// Consumes `text`, which is a str or VALUE_ERROR.
static void put_owned(Writer *writer, Value text) {
    if (!is_error(text)) str_builder_append(writer->out, text);
    release(text);
}

// Writes the comma before an item, unless it is the first.
static void separate(Writer *writer, bool *has_items) {
    if (*has_items) put(writer, ", ");
    *has_items = true;
}

// Writes `prefix` and `node`, unless that is absent.
static void write_after(Writer *writer, const char *prefix, const AstExpr *node, Level context) {
    if (!node) return;
    put(writer, prefix);
    write_at(writer, node, context);
}

static void write_joined(Writer *writer, const AstExprList *items, const char *separator, Level context) {
    for (size_t i = 0; i < items->count; i++) write_after(writer, i ? separator : "", items->items[i], context);
}

// What `part` writes for `node`, as a str of its own.
static Value text_of(Thread *t, Part *part, const AstExpr *node) {
    STR_BUILDER(out);
    part(&(Writer){t, &out}, node);
    return error_is_pending(t) ? VALUE_ERROR : str_builder_finish(t, &out);
}

// Constants

// An infinity has no literal, so it is written as one that overflows.
static Value describe_constant(Thread *t, Value value) {
    OWNED Value text = TRY(repr_of(t, value));
    if (!is_exact_complex(value) && !(is_exact_float(value) && isinf(float_value(value)))) return take(&text);
    OWNED Value overflowing = TRY(str_from_c(t, "1e309"));
    return str_replace(t, text, NAME(inf), overflowing, -1);
}

static void write_value(Writer *writer, Value value) {
    if (error_is_pending(writer->t) || is_error(stack_check(writer->t, " during compilation"))) return;
    if (!is_exact_tuple(value)) {
        put_owned(writer, describe_constant(writer->t, value));
        return;
    }
    put(writer, "(");
    for (ssize_t i = 0; i < tuple_length(value); i++) {
        if (i > 0) put(writer, ", ");
        write_value(writer, tuple_items(value)[i]);
    }
    put(writer, tuple_length(value) == 1 ? ",)" : ")");
}

static void write_constant(Writer *writer, const AstExpr *node) {
    if (same(node->constant.value, VALUE_ELLIPSIS)) {
        put(writer, "...");
        return;
    }
    if (is_str(node->constant.kind)) str_builder_append(writer->out, node->constant.kind);
    write_value(writer, node->constant.value);
}

// F-strings

static void write_field_value(Writer *writer, const AstExpr *node) { write_at(writer, node, LEVEL_TEST + 1); }

static void write_template(Writer *writer, const AstExpr *node);

static void write_field(Writer *writer, const AstExpr *node) {
    Value text = text_of(writer->t, write_field_value, node->formatted_value.value);
    if (is_error(text)) return;
    put(writer, str_starts_with_ascii(text, "{") ? "{ " : "{");
    put_owned(writer, text);
    if (node->formatted_value.conversion > 0) {
        put(writer, "!");
        str_builder_append_char(writer->out, node->formatted_value.conversion & MAX_ASCII);
    }
    if (node->formatted_value.format_spec) {
        put(writer, ":");
        write_template(writer, node->formatted_value.format_spec);
    }
    put(writer, "}");
}

// What stands between the quotes of an f-string.
static void write_template(Writer *writer, const AstExpr *node) {
    if (error_is_pending(writer->t) || is_error(stack_check(writer->t, " during compilation"))) return;
    if (node->kind == AST_JOINED_STR) {
        AST_EACH(part, node->joined_str.values) write_template(writer, part);
    } else if (node->kind == AST_FORMATTED_VALUE) {
        write_field(writer, node);
    } else if (node->kind == AST_CONSTANT && is_str(node->constant.value)) {
        for (ssize_t i = 0; i < str_length(node->constant.value); i++) {
            uint32_t character = str_char_at(node->constant.value, i);
            str_builder_append_repeated(writer->out, character, character == '{' || character == '}' ? 2 : 1);
        }
    } else {
        raise_error(writer->t, &system_error_type, "unknown expression kind inside f-string");
    }
}

static void write_f_string(Writer *writer, const AstExpr *node) {
    OWNED Value template = text_of(writer->t, write_template, node);
    if (is_error(template)) return;
    put(writer, "f");
    put_owned(writer, str_repr(writer->t, template));
}

// Lambdas and calls

static void write_parameter(Writer *writer, const AstArg *parameter, const AstExpr *default_value) {
    str_builder_append(writer->out, parameter->arg);
    write_after(writer, ": ", parameter->annotation, LEVEL_TEST);
    write_after(writer, "=", default_value, LEVEL_TEST);
}

static void write_lambda(Writer *writer, const AstExpr *node) {
    const AstArguments *signature = node->lambda.args;
    size_t positional_only = signature->posonlyargs->count, positional = positional_only + signature->args->count;
    size_t required = positional - signature->defaults->count;
    bool has_items = false;
    put(writer, positional > 0 ? "lambda " : "lambda");
    for (size_t i = 0; i < positional; i++) {
        separate(writer, &has_items);
        const AstArg *parameter =
            i < positional_only ? signature->posonlyargs->items[i] : signature->args->items[i - positional_only];
        write_parameter(writer, parameter, i < required ? NULL : signature->defaults->items[i - required]);
        if (i + 1 == positional_only) put(writer, ", /");
    }
    if (signature->vararg || signature->kwonlyargs->count > 0) {
        separate(writer, &has_items);
        put(writer, "*");
        if (signature->vararg) write_parameter(writer, signature->vararg, NULL);
    }
    for (size_t i = 0; i < signature->kwonlyargs->count; i++) {
        separate(writer, &has_items);
        write_parameter(writer, signature->kwonlyargs->items[i], signature->kw_defaults->items[i]);
    }
    if (signature->kwarg) {
        separate(writer, &has_items);
        put(writer, "**");
        write_parameter(writer, signature->kwarg, NULL);
    }
    write_after(writer, ": ", node->lambda.body, LEVEL_TEST);
}

static void write_call(Writer *writer, const AstExpr *node) {
    const AstExprList *arguments = node->call.args;
    write_at(writer, node->call.func, LEVEL_ATOM);
    if (arguments->count == 1 && node->call.keywords->count == 0 && arguments->items[0]->kind == AST_GENERATOR_EXP) {
        write_at(writer, arguments->items[0], LEVEL_TEST);
        return;
    }
    put(writer, "(");
    write_joined(writer, arguments, ", ", LEVEL_TEST);
    bool has_items = arguments->count > 0;
    AST_EACH(keyword, node->call.keywords) {
        separate(writer, &has_items);
        if (!is_none(keyword->arg)) str_builder_append(writer->out, keyword->arg);
        write_after(writer, is_none(keyword->arg) ? "**" : "=", keyword->value, LEVEL_TEST);
    }
    put(writer, ")");
}

// Displays and comprehensions

static void write_display(Writer *writer, const char *opening, const AstExprList *items, const char *closing) {
    put(writer, opening);
    write_joined(writer, items, ", ", LEVEL_TEST);
    put(writer, closing);
}

static void write_tuple(Writer *writer, const AstExprList *items) {
    write_display(writer, items->count == 0 ? "()" : "", items, items->count == 1 ? "," : "");
}

static void write_dict(Writer *writer, const AstExpr *node) {
    bool has_items = false;
    put(writer, "{");
    for (size_t i = 0; i < node->dict.values->count; i++) {
        const AstExpr *key = node->dict.keys->items[i];
        separate(writer, &has_items);
        write_after(writer, "", key, LEVEL_TEST);
        write_after(writer, key ? ": " : "**", node->dict.values->items[i], key ? LEVEL_TEST : LEVEL_BIT_OR);
    }
    put(writer, "}");
}

static void write_comprehension(Writer *writer, const char *opening, const AstExpr *node, const char *closing) {
    bool is_dict = node->kind == AST_DICT_COMP;
    write_after(writer, opening, is_dict ? node->dict_comp.key : node->list_comp.elt, LEVEL_TEST);
    if (is_dict) write_after(writer, ": ", node->dict_comp.value, LEVEL_TEST);
    const AstComprehensionList *loops = is_dict ? node->dict_comp.generators : node->list_comp.generators;
    AST_EACH(loop, loops) {
        write_after(writer, loop->is_async ? " async for " : " for ", loop->target, LEVEL_TUPLE);
        write_after(writer, " in ", loop->iter, LEVEL_TEST + 1);
        AST_EACH(condition, loop->ifs) write_after(writer, " if ", condition, LEVEL_TEST + 1);
    }
    put(writer, closing);
}

// Operators

static void write_binary(Writer *writer, const AstExpr *node, Level level) {
    bool groups_rightward = node->bin_op.op == AST_POW;
    write_at(writer, node->bin_op.left, level + groups_rightward);
    write_after(writer, operators[node->bin_op.op].text, node->bin_op.right, level + !groups_rightward);
}

static void write_comparison(Writer *writer, const AstExpr *node) {
    write_at(writer, node->compare.left, LEVEL_COMPARISON + 1);
    for (size_t i = 0; i < node->compare.ops->count; i++) {
        const char *symbol = operators[node->compare.ops->items[i]].text;
        write_after(writer, symbol, node->compare.comparators->items[i], LEVEL_COMPARISON + 1);
    }
}

static void write_attribute(Writer *writer, const AstExpr *node) {
    const AstExpr *owner = node->attribute.value;
    write_at(writer, owner, LEVEL_ATOM);
    // `1.real` would read as a float.
    put(writer, owner->kind == AST_CONSTANT && type_of(owner->constant.value) == &int_type ? " ." : ".");
    str_builder_append(writer->out, node->attribute.attr);
}

static Level level_of(const AstExpr *node) {
    switch (node->kind) {
        case AST_BOOL_OP: return operators[node->bool_op.op].level;
        case AST_BIN_OP: return operators[node->bin_op.op].level;
        case AST_UNARY_OP: return operators[node->unary_op.op].level;
        case AST_LAMBDA:
        case AST_IF_EXP: return LEVEL_TEST;
        case AST_NAMED_EXPR: return LEVEL_TUPLE;
        case AST_TUPLE: return node->tuple.elts->count == 0 ? LEVEL_ATOM : LEVEL_TUPLE;
        case AST_COMPARE: return LEVEL_COMPARISON;
        case AST_AWAIT: return LEVEL_AWAIT;
        default: return LEVEL_ATOM;
    }
}

static void write_bare(Writer *writer, const AstExpr *node, Level level) {
    switch (node->kind) {
        case AST_BOOL_OP:
            write_joined(writer, node->bool_op.values, operators[node->bool_op.op].text, level + 1);
            break;
        case AST_BIN_OP: write_binary(writer, node, level); break;
        case AST_UNARY_OP: write_after(writer, operators[node->unary_op.op].text, node->unary_op.operand, level); break;
        case AST_COMPARE: write_comparison(writer, node); break;
        case AST_LAMBDA: write_lambda(writer, node); break;
        case AST_DICT: write_dict(writer, node); break;
        case AST_SET: write_display(writer, "{", node->set.elts, node->set.elts->count ? "}" : "*()}"); break;
        case AST_LIST: write_display(writer, "[", node->list.elts, "]"); break;
        case AST_TUPLE: write_tuple(writer, node->tuple.elts); break;
        case AST_LIST_COMP: write_comprehension(writer, "[", node, "]"); break;
        case AST_SET_COMP:
        case AST_DICT_COMP: write_comprehension(writer, "{", node, "}"); break;
        case AST_GENERATOR_EXP: write_comprehension(writer, "(", node, ")"); break;
        case AST_AWAIT: write_after(writer, "await ", node->await.value, LEVEL_ATOM); break;
        case AST_CALL: write_call(writer, node); break;
        case AST_FORMATTED_VALUE: write_field(writer, node); break;
        case AST_JOINED_STR: write_f_string(writer, node); break;
        case AST_CONSTANT: write_constant(writer, node); break;
        case AST_ATTRIBUTE: write_attribute(writer, node); break;
        case AST_STARRED: write_after(writer, "*", node->starred.value, LEVEL_BIT_OR); break;
        case AST_NAME: str_builder_append(writer->out, node->name.id); break;
        case AST_NAMED_EXPR:
            write_at(writer, node->named_expr.target, LEVEL_ATOM);
            write_after(writer, " := ", node->named_expr.value, LEVEL_ATOM);
            break;
        case AST_IF_EXP:
            write_at(writer, node->if_exp.body, LEVEL_TEST + 1);
            write_after(writer, " if ", node->if_exp.test, LEVEL_TEST + 1);
            write_after(writer, " else ", node->if_exp.orelse, LEVEL_TEST);
            break;
        case AST_YIELD:
        case AST_YIELD_FROM:
            put(writer, node->kind == AST_YIELD ? "(yield" : "(yield from");
            write_after(writer, " ", node->yield.value, LEVEL_TEST);
            put(writer, ")");
            break;
        case AST_SUBSCRIPT:
            write_at(writer, node->subscript.value, LEVEL_ATOM);
            write_after(writer, "[", node->subscript.slice, LEVEL_TUPLE);
            put(writer, "]");
            break;
        case AST_SLICE:
            write_after(writer, "", node->slice.lower, LEVEL_TEST);
            put(writer, ":");
            write_after(writer, "", node->slice.upper, LEVEL_TEST);
            write_after(writer, ":", node->slice.step, LEVEL_TEST);
            break;
    }
}

// Writes `node` where the surroundings bind as tightly as `context`.
static void write_at(Writer *writer, const AstExpr *node, Level context) {
    if (error_is_pending(writer->t) || is_error(stack_check(writer->t, " during compilation"))) return;
    Level level = level_of(node);
    if (level < context) put(writer, "(");
    write_bare(writer, node, level);
    if (level < context) put(writer, ")");
}

static void write_annotation(Writer *writer, const AstExpr *node) { write_at(writer, node, LEVEL_TEST); }

Value unparse_annotation(Job *job, const AstExpr *annotation) {
    return job_keep(job, text_of(job->t, write_annotation, annotation));
}
