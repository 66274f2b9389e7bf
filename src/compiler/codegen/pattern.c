// The match statement. A pattern consumes the subject on top of the stack. What it captures is sunk beneath the values
// still being worked on, and stored only once the whole pattern has matched. A failed test jumps into a ladder of
// POP_TOPs, at the rung that clears all that the pattern has pushed.
#include "compiler/codegen/unit.h"
#include "object/set.h"

typedef struct {
    Unit *unit;
    Value *captures;  // The names whose values are on the stack, the topmost first.
    int capture_count, capture_capacity;
    int working;    // How many values lie above the captures.
    Block **rungs;  // Rung number n pops n values.
    int rung_count;
    bool may_be_irrefutable;
} Matcher;

static void match(Matcher *matcher, const AstPattern *pattern);

static bool is_wildcard(const AstPattern *pattern) {
    if (pattern->kind == AST_MATCH_STAR) return is_none(pattern->match_star.name);
    return pattern->kind == AST_MATCH_AS && is_none(pattern->match_as.name);
}

// Failing

static Block *rung(Matcher *matcher, int pop_count) {
    if (pop_count >= matcher->rung_count) {
        Block **rungs = JOB_ARRAY(matcher->unit->job, Block *, pop_count + 1);
        for (int i = 0; i <= pop_count; i++) {
            rungs[i] = i < matcher->rung_count ? matcher->rungs[i] : label_new(matcher->unit);
        }
        matcher->rungs = rungs;
        matcher->rung_count = pop_count + 1;
    }
    return matcher->rungs[pop_count];
}

static void emit_failure(Matcher *matcher, SourceSpan span, int opcode) {
    emit_jump(matcher->unit, span, opcode, rung(matcher, matcher->working + matcher->capture_count));
}

// Fails unless the value on the stack, which it pops, is true.
static void require(Matcher *matcher, SourceSpan span) { emit_failure(matcher, span, BC_POP_JUMP_IF_FALSE); }

static void place_ladder(Matcher *matcher, SourceSpan span) {
    for (int i = matcher->rung_count - 1; i >= 0; i--) {
        label_place(matcher->unit, matcher->rungs[i]);
        if (i > 0) emit_plain(matcher->unit, span, BC_POP_TOP);
    }
}

static void require_length(Matcher *matcher, SourceSpan span, AstCompareOperator op, size_t length) {
    emit_plain(matcher->unit, span, BC_GET_LEN);
    emit_constant(matcher->unit, span, small_int((int64_t)length));
    emit_comparison(matcher->unit, span, op);
    require(matcher, span);
}

// Capturing

// Moves the top of the stack down, to be the `depth`th value.
static void sink(Unit *unit, SourceSpan span, int depth) {
    for (; depth > 1; depth--) emit(unit, span, BC_SWAP, depth);
}

static int find_capture(const Matcher *matcher, Value name) {
    for (int i = 0; i < matcher->capture_count; i++) {
        if (same(matcher->captures[i], name)) return i;
    }
    return NOT_LISTED;
}

static void note_capture(Matcher *matcher, SourceSpan span, Value name) {
    Job *job = matcher->unit->job;
    if (find_capture(matcher, name) != NOT_LISTED) {
        job_syntax_error(job, span, "multiple assignments to name %R in pattern", name);
    }
    if (matcher->capture_count == matcher->capture_capacity) {
        matcher->capture_capacity = 2 * matcher->capture_capacity + 4;
        Value *captures = JOB_ARRAY(job, Value, matcher->capture_capacity);
        for (int i = 0; i < matcher->capture_count; i++) captures[i] = matcher->captures[i];
        matcher->captures = captures;
    }
    matcher->captures[matcher->capture_count++] = name;
}

// Keeps the value on the stack for `name`, or drops it if that is None.
static void capture(Matcher *matcher, SourceSpan span, Value name) {
    if (is_none(name)) {
        emit_plain(matcher->unit, span, BC_POP_TOP);
        return;
    }
    check_bindable(matcher->unit, span, name);
    note_capture(matcher, span, name);
    sink(matcher->unit, span, matcher->working + matcher->capture_count);
}

// Patterns

// Inside another pattern, one that always matches makes nothing unreachable.
static void match_part(Matcher *matcher, const AstPattern *pattern) {
    bool may_be_irrefutable = matcher->may_be_irrefutable;
    matcher->may_be_irrefutable = true;
    match(matcher, pattern);
    matcher->may_be_irrefutable = may_be_irrefutable;
}

// Matches the parts against values that were unpacked onto the stack, and count as working values.
static void match_unpacked(Matcher *matcher, const AstPatternList *parts) {
    AST_EACH(part, parts) {
        matcher->working--;
        match_part(matcher, part);
    }
}

// Unpacks the tuple of `count` values on the stack, or fails if None is there instead.
static void unpack_unless_none(Matcher *matcher, SourceSpan span, int count) {
    Unit *unit = matcher->unit;
    emit(unit, span, BC_COPY, 1);
    emit_constant(unit, span, VALUE_NONE);
    emit_comparison(unit, span, AST_IS_NOT);
    matcher->working++;
    require(matcher, span);
    emit(unit, span, BC_UNPACK_SEQUENCE, count);
    matcher->working += count - 1;
}

static void match_value(Matcher *matcher, const AstPattern *pattern) {
    const AstExpr *value = pattern->match_value.value;
    if (value->kind != AST_CONSTANT && value->kind != AST_ATTRIBUTE) {
        job_syntax_error(matcher->unit->job, pattern->span, "patterns may only match literals and attribute lookups");
    }
    generate_expression(matcher->unit, value);
    emit_comparison(matcher->unit, pattern->span, AST_EQ);
    require(matcher, pattern->span);
}

static void match_as(Matcher *matcher, const AstPattern *pattern) {
    Value name = pattern->match_as.name;
    if (pattern->match_as.pattern) {
        emit(matcher->unit, pattern->span, BC_COPY, 1);
        matcher->working++;
        match(matcher, pattern->match_as.pattern);
        matcher->working--;
    } else if (!matcher->may_be_irrefutable) {
        job_syntax_error(matcher->unit->job, pattern->span,
                         is_none(name) ? "wildcard makes remaining patterns unreachable"
                                       : "name capture %R makes remaining patterns unreachable",
                         name);
    }
    capture(matcher, pattern->span, name);
}

// With `*_` at `star`, only the items that matter are fetched.
static void match_by_index(Matcher *matcher, SourceSpan span, const AstPatternList *parts, size_t star) {
    Unit *unit = matcher->unit;
    matcher->working++;
    for (size_t i = 0; i < parts->count; i++) {
        if (is_wildcard(parts->items[i])) continue;
        emit(unit, span, BC_COPY, 1);
        if (i < star) {
            emit_constant(unit, span, small_int((int64_t)i));
        } else {
            // A sequence need not accept negative indices.
            emit_plain(unit, span, BC_GET_LEN);
            emit_constant(unit, span, small_int((int64_t)(parts->count - i)));
            emit(unit, span, BC_BINARY_OP, OP_SUBTRACT);
        }
        emit_plain(unit, span, BC_BINARY_SUBSCR);
        match_part(matcher, parts->items[i]);
    }
    matcher->working--;
    emit_plain(unit, span, BC_POP_TOP);
}

static void match_sequence(Matcher *matcher, const AstPattern *pattern) {
    Unit *unit = matcher->unit;
    const AstPatternList *parts = pattern->match_sequence.patterns;
    SourceSpan span = pattern->span;
    ssize_t star = NOT_LISTED;
    bool needs_items = false;
    for (size_t i = 0; i < parts->count; i++) {
        needs_items |= !is_wildcard(parts->items[i]);
        if (parts->items[i]->kind != AST_MATCH_STAR) continue;
        if (star != NOT_LISTED) job_syntax_error(unit->job, span, "multiple starred names in sequence pattern");
        star = (ssize_t)i;
    }
    matcher->working++;
    emit_plain(unit, span, BC_MATCH_SEQUENCE);
    require(matcher, span);
    if (star == NOT_LISTED) {
        require_length(matcher, span, AST_EQ, parts->count);
    } else if (parts->count > 1) {
        require_length(matcher, span, AST_GTE, parts->count - 1);
    }
    matcher->working--;

    if (!needs_items) {
        emit_plain(unit, span, BC_POP_TOP);
    } else if (star != NOT_LISTED && is_wildcard(parts->items[star])) {
        match_by_index(matcher, span, parts, star);
    } else {
        emit_unpack(unit, span, parts->count, star, "sequence pattern");
        matcher->working += (int)parts->count;
        match_unpacked(matcher, parts);
    }
}

static void generate_keys(Unit *unit, SourceSpan span, const AstExprList *keys) {
    Job *job = unit->job;
    Value seen = job_keep(job, set_new(job->t));
    AST_EACH(key, keys) {
        if (key->kind == AST_CONSTANT) {
            if (is_true(job_check(job, set_contains(job->t, seen, key->constant.value)))) {
                job_syntax_error(job, span, "mapping pattern checks duplicate key (%R)", key->constant.value);
            }
            job_check(job, set_add(job->t, seen, key->constant.value));
        } else if (key->kind != AST_ATTRIBUTE) {
            job_syntax_error(job, span, "mapping pattern keys may only match literals and attribute lookups");
        }
        generate_expression(unit, key);
    }
    emit(unit, span, BC_BUILD_TUPLE, (int)keys->count);
}

// Turns [subject, keys] into a dict of the subject's other items.
static void collect_rest(Unit *unit, SourceSpan span, int key_count) {
    emit(unit, span, BC_BUILD_MAP, 0);
    emit(unit, span, BC_SWAP, 3);
    emit(unit, span, BC_DICT_UPDATE, 2);
    emit(unit, span, BC_UNPACK_SEQUENCE, key_count);
    for (; key_count > 0; key_count--) {
        emit(unit, span, BC_COPY, key_count + 1);
        emit(unit, span, BC_SWAP, 2);
        emit_plain(unit, span, BC_DELETE_SUBSCR);
    }
}

static void match_mapping(Matcher *matcher, const AstPattern *pattern) {
    Unit *unit = matcher->unit;
    SourceSpan span = pattern->span;
    int count = (int)pattern->match_mapping.keys->count;
    Value rest = pattern->match_mapping.rest;
    matcher->working++;
    emit_plain(unit, span, BC_MATCH_MAPPING);
    require(matcher, span);
    if (count == 0 && is_none(rest)) {
        matcher->working--;
        emit_plain(unit, span, BC_POP_TOP);
        return;
    }
    if (count > 0) require_length(matcher, span, AST_GTE, count);
    generate_keys(unit, span, pattern->match_mapping.keys);
    matcher->working++;
    emit_plain(unit, span, BC_MATCH_KEYS);
    unpack_unless_none(matcher, span, count);
    match_unpacked(matcher, pattern->match_mapping.patterns);
    matcher->working -= 2;
    if (is_none(rest)) {
        emit_plain(unit, span, BC_POP_TOP);
    } else {
        collect_rest(unit, span, count);
    }
    capture(matcher, span, rest);
}

static void match_attributes(Matcher *matcher, SourceSpan span, const AstPatternList *parts) {
    AST_EACH(part, parts) {
        matcher->working--;
        if (is_wildcard(part)) {
            emit_plain(matcher->unit, span, BC_POP_TOP);
        } else {
            match_part(matcher, part);
        }
    }
}

static void match_class(Matcher *matcher, const AstPattern *pattern) {
    Unit *unit = matcher->unit;
    const AstNameList *names = pattern->match_class.kwd_attrs;
    const AstPatternList *positional = pattern->match_class.patterns, *named = pattern->match_class.kwd_patterns;
    Roster seen = {0};
    for (size_t i = 0; i < names->count; i++) {
        SourceSpan span = named->items[i]->span;
        check_bindable(unit, span, names->items[i]);
        if (roster_add(unit->job, &seen, names->items[i]) != (int)i) {
            job_syntax_error(unit->job, span, "attribute name repeated in class pattern: %U", names->items[i]);
        }
    }
    generate_expression(unit, pattern->match_class.cls);
    emit_constant(unit, pattern->span, constant_tuple(unit->job, names->items, names->count));
    emit(unit, pattern->span, BC_MATCH_CLASS, (int)positional->count);
    unpack_unless_none(matcher, pattern->span, (int)(positional->count + named->count));
    match_attributes(matcher, pattern->span, positional);
    match_attributes(matcher, pattern->span, named);
}

// Puts the captures of an alternative in the order of the first alternative's, from the deepest up.
static void align_captures(Matcher *matcher, const Matcher *first, SourceSpan span, SourceSpan whole) {
    static const char complaint[] = "alternative patterns bind different names";
    if (matcher->capture_count != first->capture_count) job_syntax_error(matcher->unit->job, whole, complaint);
    for (int place = first->capture_count - 1; place >= 0; place--) {
        if (find_capture(matcher, first->captures[place]) == NOT_LISTED) {
            job_syntax_error(matcher->unit->job, whole, complaint);
        }
        while (!same(matcher->captures[place], first->captures[place])) {
            Value top = matcher->captures[0];
            memmove(matcher->captures, matcher->captures + 1, place * sizeof(Value));
            matcher->captures[place] = top;
            sink(matcher->unit, span, place + 1);
        }
    }
}

// Each alternative is matched against a copy of the subject, as a pattern of its own.
static void match_alternatives(Matcher *matcher, const AstPattern *pattern) {
    Unit *unit = matcher->unit;
    const AstPatternList *alternatives = pattern->match_or.patterns;
    Block *matched = label_new(unit);
    Matcher first = {0};
    for (size_t i = 0; i < alternatives->count; i++) {
        SourceSpan span = alternatives->items[i]->span;
        Matcher inner = {unit, .may_be_irrefutable = matcher->may_be_irrefutable && i + 1 == alternatives->count};
        emit(unit, span, BC_COPY, 1);
        match(&inner, alternatives->items[i]);
        if (i == 0) first = inner;
        align_captures(&inner, &first, span, pattern->span);
        emit_jump(unit, span, PSEUDO_JUMP, matched);
        place_ladder(&inner, span);
    }
    emit_plain(unit, pattern->span, BC_POP_TOP);
    emit_failure(matcher, pattern->span, PSEUDO_JUMP);

    label_place(unit, matched);
    int depth = first.capture_count + 1 + matcher->working + matcher->capture_count;
    for (int i = 0; i < first.capture_count; i++) {
        sink(unit, pattern->span, depth);
        note_capture(matcher, pattern->span, first.captures[i]);
    }
    emit_plain(unit, pattern->span, BC_POP_TOP);
}

static void match(Matcher *matcher, const AstPattern *pattern) {
    job_check_depth(matcher->unit->job);
    switch (pattern->kind) {
        case AST_MATCH_VALUE: match_value(matcher, pattern); break;
        case AST_MATCH_SEQUENCE: match_sequence(matcher, pattern); break;
        case AST_MATCH_MAPPING: match_mapping(matcher, pattern); break;
        case AST_MATCH_CLASS: match_class(matcher, pattern); break;
        case AST_MATCH_STAR: capture(matcher, pattern->span, pattern->match_star.name); break;
        case AST_MATCH_AS: match_as(matcher, pattern); break;
        case AST_MATCH_OR: match_alternatives(matcher, pattern); break;
        case AST_MATCH_SINGLETON:
            emit_constant(matcher->unit, pattern->span, pattern->match_singleton.value);
            emit_comparison(matcher->unit, pattern->span, AST_IS);
            require(matcher, pattern->span);
            break;
    }
}

// The statement

// `keeps_subject` if a later case needs it.
static void generate_case(Unit *unit, const AstMatchCase *clause, bool keeps_subject, bool is_last, Block *end) {
    SourceSpan span = clause->pattern->span;
    Matcher matcher = {unit, .may_be_irrefutable = clause->guard || is_last};
    if (keeps_subject) emit(unit, span, BC_COPY, 1);
    match(&matcher, clause->pattern);
    for (int i = 0; i < matcher.capture_count; i++) emit_variable(unit, span, matcher.captures[i], AST_STORE);
    if (clause->guard) generate_branch(unit, clause->guard, false, rung(&matcher, 0));
    if (keeps_subject) emit_plain(unit, span, BC_POP_TOP);
    generate_statements(unit, clause->body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    place_ladder(&matcher, span);
}

void generate_match(Unit *unit, const AstStmt *node) {
    const AstMatchCaseList *cases = node->match.cases;
    const AstMatchCase *last = cases->items[cases->count - 1];
    // A final `case _` does not look at the subject, so the case before it can use that up.
    bool has_default = cases->count > 1 && is_wildcard(last->pattern);
    size_t tested = cases->count - has_default;
    Block *end = label_new(unit);
    generate_expression(unit, node->match.subject);
    for (size_t i = 0; i < tested; i++) {
        generate_case(unit, cases->items[i], i + 1 < tested, i + 1 == cases->count, end);
    }
    if (has_default) {
        emit_plain(unit, last->pattern->span, BC_NOP);
        if (last->guard) generate_branch(unit, last->guard, false, end);
        generate_statements(unit, last->body);
    }
    label_place(unit, end);
}
