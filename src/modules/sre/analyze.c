// Works out what each way through the graph can start with. A lookahead may hold too much, but never too little.
#include <limits.h>
#include <string.h>

#include "modules/sre/program.h"

// A walk gives up, and admits everything, after this many nodes or this many nested choices.
enum { MOST_STEPS = 400, MOST_DEPTH = 100 };
// A branch with more alternatives than this gets a table of them.
enum { MOST_SCANNED_ALTERNATIVES = 4 };

typedef struct {
    Lookahead set;
    unsigned mark;
    ssize_t steps_left;
} Walk;

static void admit(Lookahead *set, uint32_t character) { lookahead_add(set, MIN(character, NEXT_WIDE)); }

void lookahead_add_class(Lookahead *set, const Class *class) {
    for (int character = 0; character < LATIN1_COUNT; character++) {
        set->bits[character / UINT64_BITS] |= (uint64_t)(class->table[character] | class->follows_locale)
                                              << character % UINT64_BITS;
    }
    if (!class->has_no_wide) admit(set, NEXT_WIDE);
}

// Adds what can be consumed first from `node` on. False if there is no telling.
static bool walk_from(Walk *walk, Node *node, int depth) {
    if (depth > MOST_DEPTH) return false;
    for (; node->mark != walk->mark; node = node->next) {
        node->mark = walk->mark;
        if (walk->steps_left-- == 0) return false;
        switch (node->kind) {
            case NODE_FAIL: return true;
            case NODE_CHARACTER: admit(&walk->set, node->value); return true;
            case NODE_TEXT: admit(&walk->set, node->text[0]); return true;
            case NODE_CLASS: lookahead_add_class(&walk->set, node->class); return true;
            case NODE_RUN:
            case NODE_LAZY_RUN:
                lookahead_add_class(&walk->set, node->class);
                if (node->min > 0) return true;
                break;
            case NODE_BRANCH:
                for (size_t i = 0; i < node->value; i++) {
                    if (!walk_from(walk, node->alternatives[i].start, depth + 1)) return false;
                }
                return true;
            case NODE_GROUP_TEST:
            case NODE_LOOP:
            case NODE_LAZY_LOOP:
                if (!walk_from(walk, node->other, depth + 1)) return false;
                break;
            // An atomic part commits to its first match whatever follows, so that must not steer its choices.
            case NODE_ATOMIC_END:
            case NODE_LOOK_END:
            case NODE_NEGATIVE_LOOK_END:
            case NODE_GROUP_TEXT:
            case NODE_ACCEPT: return false;
            default: break;
        }
    }
    return true;
}

static Lookahead lookahead_of(Node *node, unsigned *mark, ssize_t most_steps) {
    Walk walk = {.mark = ++*mark, .steps_left = most_steps};
    if (!walk_from(&walk, node, 0)) memset(&walk.set, UINT8_MAX, sizeof walk.set);
    return walk.set;
}

static bool analyze_run(Program *program, Node *run, unsigned *mark) {
    Lookahead *follows = ARENA_NEW(&program->arena, Lookahead), taken = {0};
    if (!follows) return false;
    *follows = lookahead_of(run->next, mark, MOST_STEPS);
    run->follows = follows;
    lookahead_add_class(&taken, run->class);
    bool overlaps = false;
    for (int i = 0; i < LATIN1_COUNT / UINT64_BITS; i++) overlaps |= (taken.bits[i] & follows->bits[i]) != 0;
    run->retreats[0] &= overlaps;
    run->retreats[1] &= overlaps || (lookahead_has(&taken, NEXT_WIDE) && lookahead_has(follows, NEXT_WIDE));
    return true;
}

static bool analyze_branch(Program *program, Node *branch, unsigned *mark) {
    for (size_t i = 0; i < branch->value; i++) {
        branch->alternatives[i].accepts = lookahead_of(branch->alternatives[i].start, mark, MOST_STEPS);
    }
    if (branch->value <= MOST_SCANNED_ALTERNATIVES) return true;
    AlternativeRange *ranges = ARENA_ARRAY(&program->arena, AlternativeRange, NEXT_COUNT);
    if (!ranges) return false;
    for (uint32_t i = 0; i < branch->value; i++) {
        for (int next = 0; next < NEXT_COUNT; next++) {
            if (!lookahead_has(&branch->alternatives[i].accepts, next)) continue;
            if (ranges[next].end == 0) ranges[next].first = i;
            ranges[next].end = i + 1;
        }
    }
    branch->ranges = ranges;
    return true;
}

static void skip_joins(Node **link) {
    while (*link && (*link)->kind == NODE_JOIN) *link = (*link)->next;
}

static bool has_node(const Program *program, NodeKind kind) {
    for (const Node *node = program->newest; node; node = node->older) {
        if (node->kind == kind) return true;
    }
    return false;
}

static bool extend_prefix(Program *program, uint32_t character) {
    if (character >= LATIN1_COUNT || program->prefix.length == LONGEST_LITERAL) return false;
    program->prefix.characters[program->prefix.length++] = character;
    return true;
}

static void find_prefix(Program *program) {
    for (const Node *node = program->start;; node = node->next) {
        if (node->kind == NODE_GROUP_START || node->kind == NODE_GROUP_END || node->kind == NODE_ANCHOR) continue;
        if (node->kind != NODE_CHARACTER && node->kind != NODE_TEXT) return;
        const uint32_t *text = node->kind == NODE_TEXT ? node->text : &node->value;
        for (size_t i = 0; i < (node->kind == NODE_TEXT ? node->value : 1); i++) {
            if (!extend_prefix(program, text[i])) return;
        }
    }
}

static void plan_search(Program *program, unsigned *mark) {
    Lookahead first = lookahead_of(program->start, mark, SSIZE_MAX);
    for (int next = 0; next < NEXT_COUNT; next++) program->can_start[next] = lookahead_has(&first, next);
    find_prefix(program);
    if (program->required.length <= program->prefix.length) program->required.length = 0;

    const Node *node = program->start;
    while (node->kind == NODE_GROUP_START) node = node->next;
    program->is_anchored =
        node->kind == NODE_ANCHOR && (node->value == AT_BEGINNING || node->value == AT_BEGINNING_OF_STRING);
    while (node->kind == NODE_GROUP_START || node->kind == NODE_ANCHOR) node = node->next;
    bool reads_groups = has_node(program, NODE_GROUP_TEXT) || has_node(program, NODE_GROUP_TEST);
    if (node->kind == NODE_RUN && node->max == SSIZE_MAX && !reads_groups) program->leading_run = node;
}

bool program_analyze(Program *program) {
    skip_joins(&program->start);
    // A test may ask about a group that comes later, and must not see what an abandoned way left there.
    bool tests_groups = has_node(program, NODE_GROUP_TEST);
    for (Node *node = program->newest; node; node = node->older) {
        if (tests_groups) node->is_certain = false;
        skip_joins(&node->next);
        skip_joins(&node->other);
        for (size_t i = 0; node->kind == NODE_BRANCH && i < node->value; i++) skip_joins(&node->alternatives[i].start);
    }
    unsigned mark = 0;
    for (Node *node = program->newest; node; node = node->older) {
        if (node->kind == NODE_BRANCH && !analyze_branch(program, node, &mark)) return false;
        if ((node->kind == NODE_RUN || node->kind == NODE_LAZY_RUN) && !analyze_run(program, node, &mark)) return false;
    }
    plan_search(program, &mark);
    return true;
}
