// Building tuples, lists, sets, dicts and f-strings out of their parts, and taking sequences apart.
#include <limits.h>

#include "compiler/codegen/unit.h"
#include "object/set.h"

// Sequences

// The tuple of the values of `count` constant nodes.
static Value tuple_of_constants(Job *job, AstExpr *const *nodes, size_t count) {
    Value *values = JOB_ARRAY(job, Value, count);
    for (size_t i = 0; i < count; i++) values[i] = constant_pool(job, nodes[i]->constant.value);
    return constant_tuple(job, values, count);
}

// Builds a list or set, adding the items from the first starred one on, or all if they are many, one at a time.
static void generate_piecemeal(Unit *unit, SourceSpan span, const AstExprList *items, int pushed, int build) {
    bool is_set = build == BC_BUILD_SET;
    size_t next = 0;
    if (items->count + pushed <= MOST_STACKED) {
        for (; items->items[next]->kind != AST_STARRED; next++) generate_expression(unit, items->items[next]);
    }
    emit(unit, span, build, pushed + (int)next);
    for (; next < items->count; next++) {
        const AstExpr *item = items->items[next];
        if (item->kind == AST_STARRED) {
            generate_expression(unit, item->starred.value);
            emit(unit, span, is_set ? BC_SET_UPDATE : BC_LIST_EXTEND, 1);
        } else {
            generate_expression(unit, item);
            emit(unit, span, is_set ? BC_SET_ADD : BC_LIST_APPEND, 1);
        }
    }
}

void generate_sequence(Unit *unit, SourceSpan span, const AstExprList *items, int pushed, int build) {
    enum { FEWEST_FOLDED = 3 };
    Job *job = unit->job;
    int build_mutable = build == BC_BUILD_TUPLE ? BC_BUILD_LIST : build;
    if (items->count >= FEWEST_FOLDED && are_constants(items->items, items->count)) {
        Value values = tuple_of_constants(job, items->items, items->count);
        if (build == BC_BUILD_TUPLE && pushed == 0) {
            emit_constant(unit, span, values);
            return;
        }
        if (build == BC_BUILD_SET) values = job_keep(job, frozenset_from_iterable(job->t, values));
        emit(unit, span, build_mutable, pushed);
        emit_constant(unit, span, values);
        emit(unit, span, build == BC_BUILD_SET ? BC_SET_UPDATE : BC_LIST_EXTEND, 1);
    } else if (items->count + pushed > MOST_STACKED || has_starred(items)) {
        generate_piecemeal(unit, span, items, pushed, build_mutable);
    } else {
        generate_expressions(unit, items);
        emit(unit, span, build, pushed + (int)items->count);
        return;
    }
    if (build == BC_BUILD_TUPLE) emit(unit, span, BC_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
}

void emit_unpack(Unit *unit, SourceSpan span, size_t count, ssize_t star, const char *where) {
    if (star == NOT_LISTED) {
        emit(unit, span, BC_UNPACK_SEQUENCE, (int)count);
        return;
    }
    size_t after = count - star - 1;
    if (star > UINT8_MAX || after >= INT_MAX >> CHAR_BIT) {
        job_syntax_error(unit->job, span, "too many expressions in star-unpacking %s", where);
    }
    emit(unit, span, BC_UNPACK_EX, (int)(star | after << CHAR_BIT));
}

void generate_unpacking(Unit *unit, SourceSpan span, const AstExprList *targets) {
    ssize_t star = NOT_LISTED;
    for (size_t i = 0; i < targets->count; i++) {
        if (targets->items[i]->kind != AST_STARRED) continue;
        if (star != NOT_LISTED) job_syntax_error(unit->job, span, "multiple starred expressions in assignment");
        star = (ssize_t)i;
    }
    emit_unpack(unit, span, targets->count, star, "assignment");
    AST_EACH(target, targets) generate_expression(unit, target->kind == AST_STARRED ? target->starred.value : target);
}

// Dicts

// The entries of a dict display or of a call's keywords. A missing key stands for `**value`.
typedef struct {
    AstExpr *const *keys, *const *values;
    size_t count;
    size_t longest_run;  // How many plain entries one dict is built from, before it is merged into the result.
    int merge;           // The opcode that does so.
    SourceSpan span;
    SourceSpan piecemeal_span;  // Of the instructions that add entries one at a time.
} Entries;

// Builds a dict of `count` plain entries.
static void generate_run(Unit *unit, const Entries *entries, size_t start, size_t count) {
    AstExpr *const *keys = entries->keys + start, *const *values = entries->values + start;
    bool is_piecemeal = 2 * count > MOST_STACKED;
    if (count > 1 && !is_piecemeal && are_constants(keys, count)) {
        for (size_t i = 0; i < count; i++) generate_expression(unit, values[i]);
        emit_constant(unit, entries->span, tuple_of_constants(unit->job, keys, count));
        emit(unit, entries->span, BC_BUILD_CONST_KEY_MAP, (int)count);
        return;
    }
    if (is_piecemeal) emit(unit, entries->piecemeal_span, BC_BUILD_MAP, 0);
    for (size_t i = 0; i < count; i++) {
        generate_expression(unit, keys[i]);
        generate_expression(unit, values[i]);
        if (is_piecemeal) emit(unit, entries->piecemeal_span, BC_MAP_ADD, 1);
    }
    if (!is_piecemeal) emit(unit, entries->span, BC_BUILD_MAP, (int)count);
}

static size_t run_length(const Entries *entries, size_t start) {
    size_t count = 0;
    while (start + count < entries->count && count < entries->longest_run && entries->keys[start + count]) count++;
    return count;
}

// The first run, which may be empty, becomes the result.
static void generate_entries(Unit *unit, const Entries *entries) {
    size_t next = run_length(entries, 0);
    generate_run(unit, entries, 0, next);
    while (next < entries->count) {
        size_t count = run_length(entries, next);
        if (count > 0) {
            generate_run(unit, entries, next, count);
            next += count;
        } else {
            generate_expression(unit, entries->values[next++]);
        }
        emit(unit, entries->span, entries->merge, 1);
    }
}

void generate_dict(Unit *unit, const AstExpr *node) {
    enum { LONGEST_RUN = MOST_STACKED / 2 + 2 };
    const AstExprList *keys = node->dict.keys, *values = node->dict.values;
    Entries entries = {keys->items, values->items, keys->count, LONGEST_RUN, BC_DICT_UPDATE, node->span, node->span};
    generate_entries(unit, &entries);
}

void generate_keyword_dict(Unit *unit, SourceSpan span, const AstKeywordList *keywords) {
    Job *job = unit->job;
    AstExpr **keys = JOB_ARRAY(job, AstExpr *, keywords->count), **values = JOB_ARRAY(job, AstExpr *, keywords->count);
    for (size_t i = 0; i < keywords->count; i++) {
        Value name = keywords->items[i]->arg;
        if (!is_none(name)) keys[i] = JOB_REQUIRE(job, ast_new_constant(job->tree, name, VALUE_NONE, span));
        values[i] = keywords->items[i]->value;
    }
    generate_entries(unit, &(Entries){keys, values, keywords->count, SIZE_MAX, BC_DICT_MERGE, span, NOWHERE});
}

// F-strings

void generate_f_string(Unit *unit, const AstExpr *node) {
    const AstExprList *parts = node->joined_str.values;
    if (parts->count > MOST_STACKED) {
        emit_constant(unit, node->span, EMPTY_STR);
        emit(unit, node->span, BC_LOAD_ATTR, name_number(unit, NAME(join)) << 1 | 1);
        generate_piecemeal(unit, node->span, parts, 0, BC_BUILD_LIST);
        emit(unit, node->span, BC_CALL, 1);
        return;
    }
    generate_expressions(unit, parts);
    if (parts->count != 1) emit(unit, node->span, BC_BUILD_STRING, (int)parts->count);
}

static int conversion_of(Unit *unit, int letter) {
    switch (letter) {
        case -1: return CONVERT_NOTHING;
        case 's': return CONVERT_STR;
        case 'r': return CONVERT_REPR;
        case 'a': return CONVERT_ASCII;
        default:
            raise_error(unit->job->t, &system_error_type, "Unrecognized conversion character %d", letter);
            job_fail(unit->job);
    }
}

void generate_f_string_field(Unit *unit, const AstExpr *node) {
    generate_expression(unit, node->formatted_value.value);
    int argument = conversion_of(unit, node->formatted_value.conversion);
    if (node->formatted_value.format_spec) {
        generate_expression(unit, node->formatted_value.format_spec);
        argument |= FORMAT_HAS_SPECIFICATION;
    }
    emit(unit, node->span, BC_FORMAT_VALUE, argument);
}
