// Writes a recursive-descent function for each rule. The macros that the functions use are defined, and
// explained, in src/syntax/rule_support.h.
//
// A function that fails returns zero and leaves the parser where it was. Three things spare it work:
// an alternative is skipped if the next token cannot start it, alternatives that start with the same
// rule share one call of it, and plain left recursion becomes a loop.
#include "grammar.h"

typedef struct Writer {
    const Grammar *grammar;
    const char *file_name;
    Buffer *out;
    VECTOR(TerminalSet) sets;
    size_t counted_length;  // The first `counted_length` bytes of the output hold `counted_lines` lines.
    size_t counted_lines;
} Writer;

// Consecutive alternatives of a rule that share a function.
typedef struct Choices {
    const Rule *rule;
    const Alternative *first;
    const Alternative *end;
    bool extends_left;  // Their first item has been matched already, as the parameter `left_`.
} Choices;

static size_t set_number(Writer *writer, TerminalSet set) {
    for (size_t i = 0; i < writer->sets.count; i++) {
        if (memcmp(writer->sets.items[i], set, writer->grammar->terminals.count) == 0) return i;
    }
    PUSH(&writer->sets, set);
    return writer->sets.count - 1;
}

static const char *declare(const char *type, const char *name) {
    return text_of("%s%s%s", type, strchr(type, '*') ? "" : " ", name);
}

// Whether the item is a choice among single tokens, which one look in a table settles.
static bool is_token_choice(const Item *item) {
    if (item->kind != ITEM_RULE || !item->rule->is_group) return item->kind == ITEM_TERMINAL;
    VECTOR_EACH(alternative, &item->rule->alternatives) {
        if (alternative->action || alternative->items.count > 1 || !is_token_choice(alternative->items.items)) {
            return false;
        }
    }
    return true;
}

static const char *token_call(Writer *writer, const Item *item) {
    const Grammar *grammar = writer->grammar;
    TerminalSet set = terminal_set_new(grammar);
    item_add_first(grammar, item, set);
    size_t size = 0;
    for (size_t i = 0; i < grammar->terminals.count; i++) size += set[i];
    if (size > 1 || item->kind != ITEM_TERMINAL) return text_of("TAKE_ANY(%zu)", set_number(writer, set));
    const Terminal *terminal = &grammar->terminals.items[item->terminal];
    if (terminal->name) return text_of("TAKE(TOKEN_%s)", terminal->name);
    return text_of("TAKE(%zu /* %s */)", item->terminal, terminal->spelling);
}

static const char *item_call(Writer *writer, const Item *item) {
    if (is_token_choice(item)) return token_call(writer, item);
    if (item->kind == ITEM_RULE) return text_of("%s_rule(p)", item->rule->c_name);
    if (item->kind == ITEM_CUT) return "(is_cut_ = true)";
    const char *inner = item_call(writer, item->inner);
    switch (item->kind) {
        case ITEM_ZERO_OR_MORE: return text_of("ZERO_OR_MORE(%s)", inner);
        case ITEM_ONE_OR_MORE: return text_of("SEPARATED(true, %s)", inner);
        case ITEM_SEPARATED: return text_of("SEPARATED(%s, %s)", item_call(writer, item->separator), inner);
        case ITEM_FOLLOWED_BY: return text_of("FOLLOWED_BY(%s)", inner);
        case ITEM_NOT_FOLLOWED_BY: return text_of("!FOLLOWED_BY(%s)", inner);
        case ITEM_DEMANDED: return text_of("DEMAND(%s, %s)", inner, c_string(item->inner->text));
        default: return inner;
    }
}

// The first of the choices to start with the same rule as `alternative`, if several do.
static const Alternative *first_sharer(Choices choices, const Alternative *alternative) {
    const Item *lead = alternative->items.items;
    if (choices.extends_left || lead->kind != ITEM_RULE) return NULL;
    for (const Alternative *other = choices.first; other < choices.end; other++) {
        if (other != alternative && alternative_starts_with(other, lead->rule)) return MIN(other, alternative);
    }
    return NULL;
}

static const char *item_name(const Alternative *alternative, const Item *item) {
    if (item->label) return item->label;
    return !alternative->is_diagnosis && item == alternative_value(alternative) ? "value_" : NULL;
}

static void write_item(Writer *writer, Choices choices, const Alternative *alternative, const Item *item) {
    const char *call = item_call(writer, item);
    if (item == alternative->items.items) {
        if (choices.extends_left) call = "left_";
        if (first_sharer(choices, alternative)) call = text_of("SHARED(%s)", item->rule->c_name);
    }
    bool can_fail = item->kind != ITEM_OPTIONAL && item->kind != ITEM_ZERO_OR_MORE && item->kind != ITEM_CUT;
    const char *name = item_name(alternative, item);
    if (name) buffer_format(writer->out, "        %s = %s;\n", declare(item_type(item), name), call);
    if (can_fail) {
        buffer_format(writer->out, "        if (!%s) break;\n", name ? name : call);
    } else if (!name) {
        buffer_format(writer->out, "        (void)%s;\n", call);
    }
}

// The #line directives make the C compiler blame the grammar for a faulty action.
static void write_action(Writer *writer, const Alternative *alternative, const char *prefix) {
    Buffer *out = writer->out;
    Place place = alternative->action_place;
    buffer_format(out, "#line %d \"grammar/%s\"\n", place.line, basename(place.path));
    buffer_format(out, "        %s(%s);\n", prefix, alternative->action);
    while (writer->counted_length < out->length) writer->counted_lines += out->data[writer->counted_length++] == '\n';
    buffer_format(out, "#line %zu \"%s\"\n", writer->counted_lines + 2, writer->file_name);
}

static void write_result(Writer *writer, const Rule *rule, const Alternative *alternative) {
    const char *result = declare(rule->type, "result_");
    const Item *value = alternative_value(alternative);
    if (alternative->action) {
        write_action(writer, alternative, text_of("%s = ", result));
    } else if (value) {
        buffer_format(writer->out, "        %s = (%s)(uintptr_t)%s;\n", result, rule->type,
                      item_name(alternative, value));
    } else {
        buffer_format(writer->out, "        %s = MATCHED;\n", result);
    }
    buffer_append_text(writer->out,
                       "        if (!result_) break;\n        TRACE_SUCCESS();\n        return result_;\n");
}

static void write_guard(Writer *writer, Choices choices, const Alternative *alternative) {
    // The last alternative needs none, since nothing is gained by failing it sooner than its rule will.
    if (choices.extends_left || alternative + 1 == choices.end || alternative->is_diagnosis) return;
    if (is_token_choice(alternative->items.items)) return;
    TerminalSet set = terminal_set_new(writer->grammar);
    if (alternative_add_first(writer->grammar, alternative, set)) return;
    buffer_format(writer->out, "        if (!MAY_START(%zu)) break;\n", set_number(writer, set));
}

static void write_alternative(Writer *writer, Choices choices, const Alternative *alternative) {
    Buffer *out = writer->out;
    bool has_cut = false;
    VECTOR_EACH(item, &alternative->items) has_cut |= item->kind == ITEM_CUT;
    buffer_format(out, "    if (%s) {\n", alternative->is_diagnosis ? "IS_DIAGNOSING" : "true");
    if (has_cut) buffer_append_text(out, "      bool is_cut_ = false;\n");
    buffer_format(out, "      TRACE_ATTEMPT(%s, %s);\n      do {\n", c_string(choices.rule->name),
                  c_string(alternative->text));
    write_guard(writer, choices, alternative);
    VECTOR_EACH(item, &alternative->items) write_item(writer, choices, alternative, item);
    if (!alternative->is_diagnosis) {
        write_result(writer, choices.rule, alternative);
    } else if (alternative->action) {
        write_action(writer, alternative, "(void)");
    }
    buffer_append_text(out, "      } while (0);\n      p->at = resume_;\n      TRACE_FAILURE();\n");
    if (has_cut) buffer_append_text(out, "      if (is_cut_) return 0;\n");
    buffer_append_text(out, "    }\n");
}

static const char *signature(const Rule *rule, const char *suffix, const char *parameters) {
    return text_of("static %s(Parser *p%s)", declare(rule->type, text_of("%s_%s", rule->c_name, suffix)), parameters);
}

static void write_choices(Writer *writer, Choices choices, const char *suffix) {
    Buffer *out = writer->out;
    const char *parameters =
        choices.extends_left ? text_of(", Token *start_, %s", declare(choices.rule->type, "left_")) : "";
    buffer_format(out, "\n%s {\n    Token *const resume_ = p->at;\n", signature(choices.rule, suffix, parameters));
    if (!choices.extends_left) buffer_append_text(out, "    UNUSED Token *const start_ = p->at;\n");
    for (const Alternative *alternative = choices.first; alternative < choices.end; alternative++) {
        if (first_sharer(choices, alternative) != alternative) continue;
        buffer_format(out, "    DECLARE_SHARED(%s);\n", alternative->items.items[0].rule->c_name);
    }
    for (const Alternative *alternative = choices.first; alternative < choices.end; alternative++) {
        write_alternative(writer, choices, alternative);
    }
    buffer_append_text(out, "    return 0;\n}\n");
}

static void write_rule(Writer *writer, const Rule *rule) {
    const Alternative *first = rule->alternatives.items;
    const Alternative *end = first + rule->alternatives.count;
    const char *call = text_of("%s_choices(p)", rule->c_name);
    if (rule->recursion == RECURSION_LOOP) {
        const Alternative *steps = first;
        while (alternative_starts_with(first, rule)) first++;
        write_choices(writer, (Choices){rule, steps, first, true}, "extend");
        call = text_of("EXTEND_LEFT(%s, %s_extend)", call, rule->c_name);
    }
    write_choices(writer, (Choices){rule, first, end, false}, "choices");
    if (rule->counts_depth) call = text_of("COUNT_DEPTH(%s)", call);
    if (rule->is_quiet) call = text_of("QUIETLY(%s)", call);
    if (rule->recursion == RECURSION_LEADER) {
        call = text_of("GROW_LEFT(%zu, %s)", rule->number, call);
    } else if (rule->recursion != RECURSION_FOLLOWER && (rule->is_memoised || rule->is_memoised_in_diagnosis)) {
        // A follower's result changes as its leader's match grows, so it is never remembered.
        call = text_of("MEMOISE(%s, %zu, %s)", rule->is_memoised ? "true" : "HAS_FAILED", rule->number, call);
    }
    buffer_format(writer->out, "\n%s { return %s; }\n", signature(rule, "rule", ""), call);
}

static void write_sets(const Writer *writer) {
    size_t width = writer->grammar->terminals.count;
    buffer_format(writer->out, "\nstatic const bool token_sets[%zu][%zu] = {\n", writer->sets.count, width);
    VECTOR_EACH(set, &writer->sets) {
        buffer_append_text(writer->out, "    {");
        for (size_t i = 0; i < width; i++) buffer_append_text(writer->out, (*set)[i] ? "1," : "0,");
        buffer_append_text(writer->out, "},\n");
    }
    buffer_append_text(writer->out, "};\n");
    buffer_append_text(writer->out,
                       "\nstatic inline bool set_has(int set, unsigned kind) { return token_sets[set][kind]; }\n");
}

static bool needs_function(Rule *rule) { return !is_token_choice(&(Item){ITEM_RULE, .rule = rule}); }

void write_parser(Buffer *out, const Grammar *grammar, const char *file_name) {
    Writer writer = {.grammar = grammar, .file_name = file_name, .out = out};
    buffer_append_text(out, C_BANNER "static inline bool set_has(int set, unsigned kind);\n");
    VECTOR_EACH(rule, &grammar->rules) {
        if (needs_function(*rule)) buffer_format(out, "%s;\n", signature(*rule, "rule", ""));
    }
    VECTOR_EACH(rule, &grammar->rules) {
        if (needs_function(*rule)) write_rule(&writer, *rule);
    }
    write_sets(&writer);
}
