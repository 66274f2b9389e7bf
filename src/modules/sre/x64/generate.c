// The function around a pattern's nodes: it finds each place worth trying, and makes an attempt there.
//
// The lowest choice of an attempt is to go on to the next, so failing needs no test for an empty stack.
#include <stdlib.h>

#include "base/processor.h"
#include "modules/sre/x64/generator.h"

static MachineStacks stacks;

// An odd number, which with the return address leaves the stack aligned. The last is only for that.
static const int preserved[] = {POSITION, DATA, END, REGISTERS, CHOICES, TRAIL, RCX};

static Place last_start(void) { return in_memory(GOAL, offsetof(Goal, last_start)); }

static void emit_entry(Generator *g) {
    Assembler *a = &g->assembler;
    for (size_t i = 0; i < COUNT_OF(preserved); i++) emit_push(a, preserved[i]);
    emit_move(a, GOAL, RSI);
    emit(g, X64_MOV, DATA, in_memory(MATCHER, offsetof(Matcher, subject.data)));
    emit(g, X64_MOV, END, in_memory(MATCHER, offsetof(Matcher, subject.end)));
    emit(g, X64_MOV, REGISTERS, in_memory(MATCHER, offsetof(Matcher, registers)));
    emit(g, X64_MOV, POSITION, in_memory(GOAL, offsetof(Goal, start)));
    emit_load_constant(a, STACKS, (intptr_t)&stacks);
    emit(g, X64_LEA, CHOICES, in_memory(STACKS, offsetof(MachineStacks, choices)));
    emit(g, X64_LEA, TRAIL, in_memory(STACKS, offsetof(MachineStacks, trail)));
}

static void emit_exit(Generator *g, Outcome outcome) {
    emit_load_constant(&g->assembler, RAX, outcome);
    for (size_t i = COUNT_OF(preserved); i-- > 0;) emit_pop(&g->assembler, preserved[i]);
    emit_return(&g->assembler);
}

static ssize_t find_prefix(const Matcher *matcher, const Literal *prefix, ssize_t position) {
    return subject_find(&matcher->subject, prefix, position);
}

// Moves POSITION to the first place where a match could begin.
static void emit_find_candidate(Generator *g, int no_match) {
    const Program *program = g->program;
    int found = new_label(&g->assembler);
    jump_if(g, POSITION, CC_GREATER, last_start(), no_match);
    emit_branch(&g->assembler, CC_EQUAL, found);
    if (program->prefix.length > 1) {
        emit_matcher_call(g, find_prefix, &program->prefix);
        jump_if(g, RAX, CC_ABOVE, last_start(), no_match);
        emit_move(&g->assembler, POSITION, RAX);
    } else {
        CharacterSet useless = {0};
        for (int next = 0; next < NEXT_END; next++) {
            if (!program->can_start[next]) lookahead_add(&useless.members, next);
        }
        emit(g, X64_MOV, LIMIT, last_start());
        emit_skip_set(g, &useless, true);
    }
    bind_label(&g->assembler, found);
}

// Tests the anchors with which the pattern opens, which is cheaper before an attempt than in one. Gives the node at
// which the attempt begins.
static const Node *emit_leading_anchors(Generator *g, int next_line, int next_place) {
    const Node *first = g->program->start;
    for (const Node *node = first; node->kind == NODE_ANCHOR || node->kind == NODE_GROUP_START; node = node->next) {
        if (node->kind != NODE_ANCHOR) continue;
        emit_subject_step(g, node, node->value == AT_BEGINNING_OF_LINE ? next_line : next_place);
        if (node == first) first = node->next;
    }
    return first;
}

static void emit_skip_line(Generator *g) {
    CharacterSet within_line = {0};
    for (int next = 0; next < NEXT_END; next++) {
        if (next != '\n') lookahead_add(&within_line.members, next);
    }
    emit(g, X64_MOV, LIMIT, last_start());
    emit_skip_set(g, &within_line, true);
}

// POSITION is where the failed attempt began.
static void emit_skip_leading_run(Generator *g, int next_place, int find) {
    CharacterSet set = set_of_class(g->program->leading_run->class);
    emit(g, X64_MOV, LIMIT, last_start());
    emit_skip_set(g, &set, true);
    jump_if(g, POSITION, CC_EQUAL, in_register(START), next_place);
    jump(g, find);
}

static void emit_function(Generator *g) {
    Assembler *a = &g->assembler;
    int accept = new_label(a), no_match = new_label(a), failed = new_label(a);
    int next_line = new_label(a), next_place = new_label(a);
    emit_entry(g);
    int find = label_here(g);
    emit_find_candidate(g, no_match);
    const Node *first = emit_leading_anchors(g, next_line, next_place);
    emit_move(a, START, POSITION);
    emit_push_choice(g, failed);
    emit_pattern_nodes(g, first, accept);

    bind_label(a, accept);
    jump_if(g, POSITION, CC_LESS, in_memory(GOAL, offsetof(Goal, least_stop)), g->fail);
    emit(g, X64_STORE, START, in_memory(MATCHER, offsetof(Matcher, start)));
    emit(g, X64_STORE, POSITION, in_memory(MATCHER, offsetof(Matcher, stop)));
    emit_exit(g, OUTCOME_MATCH);

    bind_label(a, g->fail);
    emit_backtracking(g);
    bind_label(a, next_line);
    emit_skip_line(g);
    jump(g, next_place);
    bind_label(a, failed);
    if (g->program->leading_run) emit_skip_leading_run(g, next_place, find);
    bind_label(a, next_place);
    add_constant(g, POSITION, 1);
    jump(g, find);

    bind_label(a, no_match);
    emit_exit(g, OUTCOME_NO_MATCH);
    bind_label(a, g->give_up);
    emit(g, X64_STORE, START, in_memory(GOAL, offsetof(Goal, start)));
    emit_exit(g, OUTCOME_GAVE_UP);
}

static void install(Generator *g, Compiled *compiled) {
    size_t size = assembler_size(&g->assembler);
    char *code = assembler_install(&g->assembler);
    if (!code) return;
    VECTOR_EACH(table, &g->jump_tables) {
        uintptr_t *targets = (*table)->targets;
        for (int i = 0; i < NEXT_COUNT; i++) {
            targets[i] = (uintptr_t)code + label_offset(&g->assembler, (int)targets[i]);
        }
    }
    compiled->code = code;
    compiled->size = size;
}

void compiled_generate(Program *program, int width, Compiled *compiled) {
    if (!PROCESSOR_HAS(SSSE3)) return;
    Generator g = {.program = program, .width = width};
    for (int i = 0; i < program->node_count; i++) new_label(&g.assembler);
    g.fail = new_label(&g.assembler);
    g.give_up = new_label(&g.assembler);
    emit_function(&g);
    if (!g.assembler.lacks_memory) install(&g, compiled);
    assembler_free(&g.assembler);
    vector_free(&g.set_tables);
    vector_free(&g.jump_tables);
}
