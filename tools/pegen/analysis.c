// Works out what the writer must know about each rule: its type, whether it can match nothing, which
// tokens can start it, and how it recurses. A grammar that would loop or could never match is refused here.
#include "grammar.h"

// Types.

static bool yields_value(const Item *item) {
    return item->kind != ITEM_FOLLOWED_BY && item->kind != ITEM_NOT_FOLLOWED_BY && item->kind != ITEM_CUT;
}

static bool is_bare_token(const Item *item) {
    if (item->kind == ITEM_OPTIONAL || item->kind == ITEM_DEMANDED) item = item->inner;
    return item->kind == ITEM_TERMINAL;
}

static bool is_punctuation(const Item *item) { return is_bare_token(item) && strpbrk(item->text, "'\""); }

const Item *alternative_value(const Alternative *alternative) {
    // With no action, the value is that of the one item which stands out: tokens give way to anything
    // else, and quoted tokens to named ones.
    const Item *best = NULL;
    int best_rank = 0;
    VECTOR_EACH(item, &alternative->items) {
        if (alternative->action) {
            if (item->label && same(item->label, alternative->action)) return item;
        } else if (yields_value(item)) {
            int rank = 1 + !is_punctuation(item) + !is_bare_token(item);
            if (rank >= best_rank) best = rank > best_rank ? item : NULL;
            best_rank = MAX(rank, best_rank);
        }
    }
    // An absent value would read as a failure to match.
    return best && best->kind != ITEM_OPTIONAL ? best : NULL;
}

static const char untyped[] = "void *";

static const char *rule_type(Rule *rule) {
    if (rule->type) return rule->type;
    rule->type = untyped;  // Ends the search if the rule mentions itself.
    const char *common = NULL;
    VECTOR_EACH(alternative, &rule->alternatives) {
        if (alternative->is_diagnosis) continue;
        const Item *value = alternative_value(alternative);
        const char *type = value ? item_type(value) : untyped;
        common = !common || same(common, type) ? type : untyped;
    }
    return rule->type = common;
}

// Items of type `AstExpr *` make an `AstExprList *`.
static const char *list_type(const char *type) {
    const char *star = strstr(type, " *");
    if (!star || same(type, untyped) || strstr(type, "List *")) return "AstNodeList *";
    return text_of("%.*sList *", (int)(star - type), type);
}

const char *item_type(const Item *item) {
    switch (item->kind) {
        case ITEM_TERMINAL: return "Token *";
        case ITEM_RULE: return rule_type(item->rule);
        case ITEM_OPTIONAL:
        case ITEM_DEMANDED: return item_type(item->inner);
        case ITEM_ZERO_OR_MORE:
        case ITEM_ONE_OR_MORE:
        case ITEM_SEPARATED: return list_type(item_type(item->inner));
        default: return "bool";
    }
}

// First tokens.

TerminalSet terminal_set_new(const Grammar *grammar) { return allocate(grammar->terminals.count * sizeof(bool)); }

static void add_terminal(const Grammar *grammar, size_t terminal, TerminalSet set) {
    const char *name = grammar->terminals.items[terminal].name;
    set[terminal] = true;
    if (!name || !(same(name, "NAME") || same(name, "SOFT_KEYWORD"))) return;
    for (size_t i = 0; i < grammar->terminals.count; i++) set[i] |= grammar->terminals.items[i].is_soft;
}

bool item_add_first(const Grammar *grammar, const Item *item, TerminalSet set) {
    switch (item->kind) {
        case ITEM_TERMINAL: add_terminal(grammar, item->terminal, set); return false;
        case ITEM_RULE:
            for (size_t i = 0; i < grammar->terminals.count; i++) set[i] |= item->rule->first[i];
            return item->rule->can_be_empty;
        case ITEM_OPTIONAL:
        case ITEM_ZERO_OR_MORE: item_add_first(grammar, item->inner, set); return true;
        case ITEM_ONE_OR_MORE:
        case ITEM_SEPARATED: return item_add_first(grammar, item->inner, set);
        case ITEM_DEMANDED:
        case ITEM_CUT:
            // These have their effect whatever comes next, so nothing may skip them.
            memset(set, true, grammar->terminals.count);
            return item->kind == ITEM_CUT;
        default: return true;
    }
}

bool alternative_add_first(const Grammar *grammar, const Alternative *alternative, TerminalSet set) {
    VECTOR_EACH(item, &alternative->items) {
        if (!item_add_first(grammar, item, set)) return false;
    }
    return true;
}

static bool update_first(const Grammar *grammar, Rule *rule, TerminalSet previous) {
    bool could_be_empty = rule->can_be_empty;
    memcpy(previous, rule->first, grammar->terminals.count);
    VECTOR_EACH(alternative, &rule->alternatives) {
        if (!alternative->is_diagnosis && alternative_add_first(grammar, alternative, rule->first)) {
            rule->can_be_empty = true;
        }
    }
    return could_be_empty != rule->can_be_empty || memcmp(previous, rule->first, grammar->terminals.count) != 0;
}

static void find_first_sets(const Grammar *grammar) {
    VECTOR_EACH(rule, &grammar->rules)(*rule)->first = terminal_set_new(grammar);
    TerminalSet scratch = terminal_set_new(grammar);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = grammar->rules.count; i-- > 0;) {
            changed |= update_first(grammar, grammar->rules.items[i], scratch);
        }
    }
}

static bool can_be_empty(const Grammar *grammar, const Item *item) {
    return item_add_first(grammar, item, terminal_set_new(grammar));
}

// Recursion. Both searches run over a graph that lists, for each rule, the rules it calls.

typedef VECTOR(Rule *) Rules;

enum { UNSEEN, ON_PATH, SEEN };

static void add_calls(Rules *calls, const Item *item, bool only_leftmost) {
    if (item->kind == ITEM_RULE) PUSH(calls, item->rule);
    if (item->inner) add_calls(calls, item->inner, only_leftmost);
    if (item->separator && !only_leftmost) add_calls(calls, item->separator, false);
}

bool alternative_starts_with(const Alternative *alternative, const Rule *rule) {
    return alternative->items.items[0].kind == ITEM_RULE && alternative->items.items[0].rule == rule;
}

static Rules *call_graph(const Grammar *grammar, bool only_leftmost) {
    Rules *graph = allocate(grammar->rules.count * sizeof(Rules));
    VECTOR_EACH(rule, &grammar->rules) {
        VECTOR_EACH(alternative, &(*rule)->alternatives) {
            bool is_loop_step = (*rule)->recursion == RECURSION_LOOP && alternative_starts_with(alternative, *rule);
            if (is_loop_step && only_leftmost) continue;
            for (size_t i = is_loop_step; i < alternative->items.count; i++) {
                const Item *item = &alternative->items.items[i];
                add_calls(&graph[(*rule)->number], item, only_leftmost);
                if (only_leftmost && !can_be_empty(grammar, item)) break;
            }
        }
    }
    return graph;
}

static void clear_marks(const Grammar *grammar) { VECTOR_EACH(rule, &grammar->rules)(*rule)->mark = UNSEEN; }

static bool search(const Rules *graph, const Rule *from, const Rule *goal) {
    VECTOR_EACH(callee, &graph[from->number]) {
        if (*callee == goal) return true;
        if ((*callee)->mark == SEEN) continue;
        (*callee)->mark = SEEN;
        if (search(graph, *callee, goal)) return true;
    }
    return false;
}

static bool reaches(const Grammar *grammar, const Rules *graph, const Rule *from, const Rule *goal, Rule *avoided) {
    clear_marks(grammar);
    if (avoided) avoided->mark = SEEN;
    return search(graph, from, goal);
}

static bool has_loop_form(const Rule *rule) {
    size_t steps = 0;
    for (size_t i = 0; i < rule->alternatives.count; i++) {
        if (!alternative_starts_with(&rule->alternatives.items[i], rule)) continue;
        if (i != steps++) return false;
    }
    return steps > 0 && !rule->can_be_empty;
}

// The leader is the rule through which every turn of the cycle passes.
static void choose_leader(const Grammar *grammar, const Rules *graph, const Rule *member) {
    Rules cycle = {0};
    VECTOR_EACH(rule, &grammar->rules) {
        if (reaches(grammar, graph, member, *rule, NULL) && reaches(grammar, graph, *rule, member, NULL)) {
            (*rule)->recursion = RECURSION_FOLLOWER;
            PUSH(&cycle, *rule);
        }
    }
    VECTOR_EACH(candidate, &cycle) {
        bool breaks_all = true;
        VECTOR_EACH(other, &cycle) {
            if (other != candidate && reaches(grammar, graph, *other, *other, *candidate)) breaks_all = false;
        }
        if (!breaks_all) continue;
        (*candidate)->recursion = RECURSION_LEADER;
        return;
    }
    fail_at(member->place, "'%s' is left-recursive through several cycles that share no rule", member->name);
}

static void find_left_recursion(const Grammar *grammar) {
    VECTOR_EACH(rule, &grammar->rules) {
        if (has_loop_form(*rule)) (*rule)->recursion = RECURSION_LOOP;
    }
    // A rule that still reaches itself, its loop aside, needs the general method after all.
    const Rules *graph = call_graph(grammar, true);
    VECTOR_EACH(rule, &grammar->rules) {
        if (reaches(grammar, graph, *rule, *rule, NULL)) (*rule)->recursion = RECURSION_NONE;
    }
    graph = call_graph(grammar, true);
    VECTOR_EACH(rule, &grammar->rules) {
        if ((*rule)->recursion == RECURSION_NONE && reaches(grammar, graph, *rule, *rule, NULL)) {
            choose_leader(grammar, graph, *rule);
        }
    }
}

static void find_depth_counters(const Rules *graph, Rule *rule) {
    if (rule->mark == ON_PATH) rule->counts_depth = true;
    if (rule->mark != UNSEEN) return;
    rule->mark = ON_PATH;
    VECTOR_EACH(callee, &graph[rule->number]) find_depth_counters(graph, *callee);
    rule->mark = SEEN;
}

// Faults.

static void check_item(const Grammar *grammar, const Item *item) {
    if (!item->inner) return;
    bool repeats = item->kind == ITEM_ZERO_OR_MORE || item->kind == ITEM_ONE_OR_MORE || item->kind == ITEM_SEPARATED;
    if (repeats && can_be_empty(grammar, item->inner)) {
        fail_at(item->place, "%s can match nothing, so repeating it would never end", item->inner->text);
    }
    check_item(grammar, item->inner);
}

static bool hides(const Alternative *earlier, const Alternative *later) {
    if (earlier->is_diagnosis || later->is_diagnosis || earlier->items.count > later->items.count) return false;
    for (size_t i = 0; i < earlier->items.count; i++) {
        if (!same(earlier->items.items[i].text, later->items.items[i].text)) return false;
    }
    return true;
}

static void check_value(const Rule *rule, const Alternative *alternative) {
    if (alternative->is_diagnosis || alternative->action || same(rule->type, untyped)) return;
    const Item *value = alternative_value(alternative);
    if (value && same(item_type(value), rule->type)) return;
    fail_at(alternative->place, "this alternative needs an action in braces to make the %s that '%s' gives", rule->type,
            rule->name);
}

static void check_rule(const Grammar *grammar, const Rule *rule) {
    if (!rule->can_be_empty && !memchr(rule->first, true, grammar->terminals.count)) {
        fail_at(rule->place, "'%s' can never match: no alternative gets as far as a token", rule->name);
    }
    VECTOR_EACH(alternative, &rule->alternatives) {
        VECTOR_EACH(item, &alternative->items) check_item(grammar, item);
        for (const Alternative *earlier = rule->alternatives.items; earlier < alternative; earlier++) {
            if (!hides(earlier, alternative)) continue;
            fail_at(alternative->place, "this alternative is never tried, because %s on line %d matches first",
                    earlier->text, earlier->place.line);
        }
        check_value(rule, alternative);
    }
}

void grammar_analyse(Grammar *grammar) {
    VECTOR_EACH(rule, &grammar->rules) rule_type(*rule);
    find_first_sets(grammar);
    VECTOR_EACH(rule, &grammar->rules) check_rule(grammar, *rule);
    find_left_recursion(grammar);
    const Rules *graph = call_graph(grammar, false);
    clear_marks(grammar);
    VECTOR_EACH(rule, &grammar->rules) find_depth_counters(graph, *rule);
}
