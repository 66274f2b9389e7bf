// Code for the nodes that make choices or keep state. Each mirrors its namesake in matcher.c, and gives the node whose
// code should come straight after it, or NULL.
#include <limits.h>

#include "modules/sre/x64/generator.h"
#include "object/text/lanes.h"
#include "runtime/signals.h"

// The stacks

static Place in_choice(size_t field) { return in_memory(CHOICES, (int64_t)field); }
static Place matcher_register(int slot) { return in_memory(REGISTERS, (int64_t)slot * WORD); }

static void require_room(Generator *g, int top, size_t end_offset) {
    emit(g, X64_LEA, RAX, in_memory(STACKS, (int64_t)end_offset));
    jump_if(g, top, CC_EQUAL, in_register(RAX), g->give_up);
}

void emit_push_choice(Generator *g, int resumption) {
    require_room(g, CHOICES, offsetof(MachineStacks, trail));
    emit_load_label(&g->assembler, RAX, resumption);
    emit(g, X64_STORE, RAX, in_choice(offsetof(MachineChoice, resumption)));
    emit(g, X64_STORE, POSITION, in_choice(offsetof(MachineChoice, position)));
    emit(g, X64_STORE, DETAIL, in_choice(offsetof(MachineChoice, detail)));
    emit(g, X64_STORE, TRAIL, in_choice(offsetof(MachineChoice, trail)));
    add_constant(g, CHOICES, sizeof(MachineChoice));
}

// Notes a register on the trail, and gives its place, to be written.
static Place change_register(Generator *g, int slot) {
    require_room(g, TRAIL, sizeof(MachineStacks));
    emit(g, X64_LEA, RAX, matcher_register(slot));
    emit(g, X64_STORE, RAX, in_memory(TRAIL, offsetof(MachineChange, place)));
    emit(g, X64_MOV, RAX, matcher_register(slot));
    emit(g, X64_STORE, RAX, in_memory(TRAIL, offsetof(MachineChange, value)));
    add_constant(g, TRAIL, sizeof(MachineChange));
    return matcher_register(slot);
}

void emit_backtracking(Generator *g) {
    Assembler *a = &g->assembler;
    int undo = new_label(a);
    emit_load_constant(a, RAX, (intptr_t)&signals_have_arrived);
    emit_immediate(a, X64_CMP, sizeof signals_have_arrived, in_memory(RAX, 0), false);
    emit_branch(a, CC_NOT_EQUAL, g->give_up);
    add_constant(g, CHOICES, -(int)sizeof(MachineChoice));
    emit(g, X64_MOV, POSITION, in_choice(offsetof(MachineChoice, position)));
    emit(g, X64_MOV, DETAIL, in_choice(offsetof(MachineChoice, detail)));
    int check = label_here(g);
    jump_if(g, TRAIL, CC_NOT_EQUAL, in_choice(offsetof(MachineChoice, trail)), undo);
    emit_group(a, X64_JUMP_INDIRECT, in_choice(offsetof(MachineChoice, resumption)));
    bind_label(a, undo);
    add_constant(g, TRAIL, -(int)sizeof(MachineChange));
    emit(g, X64_MOV, RCX, in_memory(TRAIL, offsetof(MachineChange, place)));
    emit(g, X64_MOV, RAX, in_memory(TRAIL, offsetof(MachineChange, value)));
    emit(g, X64_STORE, RAX, in_memory(RCX, 0));
    jump(g, check);
}

// Groups

static Place group_register(Generator *g, const Node *mark, int slot) {
    return mark->is_certain ? matcher_register(slot) : change_register(g, slot);
}

static void emit_group_mark(Generator *g, const Node *mark) {
    bool is_end = mark->kind == NODE_GROUP_END;
    emit(g, X64_STORE, POSITION, group_register(g, mark, mark->slot + is_end));
    if (is_end) emit_store_immediate(&g->assembler, WORD, group_register(g, mark, REGISTER_LAST_GROUP), mark->slot / 2);
}

static void emit_group_test(Generator *g, const Node *test) {
    emit(g, X64_MOV, RAX, matcher_register(test->slot));
    jump_if_constant(g, in_register(RAX), CC_EQUAL, UNSET, test->other->number);
    jump_if(g, RAX, CC_GREATER, matcher_register(test->slot + 1), test->other->number);
}

// Branches

// What the alternatives after `index` accept, of that which it accepts itself. False if that is nothing.
static bool find_overlap(const Generator *g, const Node *branch, size_t index, Lookahead *overlap) {
    *overlap = (Lookahead){0};
    uint64_t any = 0;
    for (size_t word = 0; word < COUNT_OF(overlap->bits); word++) {
        for (size_t i = index + 1; i < branch->value; i++) {
            overlap->bits[word] |= branch->alternatives[i].accepts.bits[word];
        }
        overlap->bits[word] &= branch->alternatives[index].accepts.bits[word];
        if (g->width == 1 && word == NEXT_WIDE / UINT64_BITS) {
            overlap->bits[word] &= ~(UINT64_C(1) << NEXT_WIDE % UINT64_BITS);
        }
        any |= overlap->bits[word];
    }
    return any != 0;
}

// Alternative n is taken at the label `first_taken + n`.
static void emit_dispatch(Generator *g, const Node *branch, int first_taken) {
    JumpTable *table = ARENA_NEW(&g->program->arena, JumpTable);
    g->assembler.lacks_memory |= !table || !vector_push(&g->jump_tables, table);
    for (int next = 0; table && next < NEXT_COUNT; next++) {
        AlternativeRange range = branch->ranges[next];
        table->targets[next] = range.end > 0 ? first_taken + (int)range.first : g->fail;
    }
    emit_load_next(g);
    emit_load_constant(&g->assembler, RCX, (intptr_t)table);
    emit_group(&g->assembler, X64_JUMP_INDIRECT, (Place){false, RCX, RAX, WORD});
}

static const Node *emit_branch_node(Generator *g, const Node *branch) {
    Assembler *a = &g->assembler;
    if (branch->value == 0) {
        jump(g, g->fail);
        return NULL;
    }
    int first_taken = new_label(a);
    for (size_t i = 1; i < branch->value; i++) new_label(a);
    if (branch->ranges) emit_dispatch(g, branch, first_taken);
    for (size_t i = 0; i + 1 < branch->value; i++) {
        const Alternative *alternative = &branch->alternatives[i];
        int later = new_label(a);
        emit_test_next(g, &alternative->accepts, later);
        bind_label(a, first_taken + (int)i);
        Lookahead overlap;
        if (find_overlap(g, branch, i, &overlap)) {
            bool is_partial = memcmp(&overlap, &alternative->accepts, sizeof overlap) != 0;
            if (is_partial) emit_test_next(g, &overlap, alternative->start->number);
            emit_push_choice(g, later);
        }
        jump(g, alternative->start->number);
        bind_label(a, later);
    }
    bind_label(a, first_taken + (int)branch->value - 1);
    return branch->alternatives[branch->value - 1].start;
}

// Runs

static void load_position_plus(Generator *g, int reg, ssize_t count) {
    if (fits_int32(count)) {
        emit(g, X64_LEA, reg, in_memory(POSITION, count));
        return;
    }
    emit_load_constant(&g->assembler, reg, count);
    emit(g, X64_ADD, reg, in_register(POSITION));
}

// Takes the characters that the run must have, and puts in LIMIT how far it may go from there.
static void start_run(Generator *g, const Node *run, const CharacterSet *set) {
    enum { MOST_UNROLLED = 4 };
    if (run->min > MOST_UNROLLED) {
        load_position_plus(g, LIMIT, run->min);
        jump_if(g, LIMIT, CC_GREATER, in_register(END), g->fail);
        emit_skip_set(g, set, run->min > LANES_SIZE);
        jump_if(g, POSITION, CC_LESS, in_register(LIMIT), g->fail);
    } else {
        for (ssize_t i = 0; i < run->min; i++) emit_take_one(g, set, END, g->fail);
    }
    if (run->max == SSIZE_MAX) {
        emit_move(&g->assembler, LIMIT, END);
    } else if (run->max > run->min) {
        load_position_plus(g, LIMIT, run->max - run->min);
        emit(g, X64_CMP, LIMIT, in_register(END));
        emit(g, X64_CMOV + CC_GREATER, LIMIT, in_register(END));
    }
}

// DETAIL is the position to which it may retreat.
static void emit_run(Generator *g, const Node *run) {
    Assembler *a = &g->assembler;
    CharacterSet set = set_of_class(run->class);
    start_run(g, run, &set);
    if (run->min == run->max) return;
    bool retreats = run->retreats[g->width > 1];
    if (retreats) emit_move(a, DETAIL, POSITION);
    emit_skip_set(g, &set, run->max - run->min > LANES_SIZE);
    if (!retreats) return;
    int test = new_label(a), done = new_label(a);
    jump(g, test);
    int retreat = label_here(g);
    jump_if(g, POSITION, CC_EQUAL, in_register(DETAIL), g->fail);
    add_constant(g, POSITION, -1);
    bind_label(a, test);
    emit_test_next(g, run->follows, retreat);
    jump_if(g, POSITION, CC_EQUAL, in_register(DETAIL), done);
    emit_push_choice(g, retreat);
    bind_label(a, done);
}

// DETAIL is the position to which it may advance.
static void emit_lazy_run(Generator *g, const Node *run) {
    Assembler *a = &g->assembler;
    CharacterSet set = set_of_class(run->class), passed = set;
    for (size_t i = 0; i < COUNT_OF(passed.members.bits); i++) passed.members.bits[i] &= ~run->follows->bits[i];
    start_run(g, run, &set);
    if (run->min == run->max) return;
    int advance = new_label(a);
    emit_move(a, DETAIL, LIMIT);
    jump(g, advance);
    int resumption = label_here(g);
    emit_move(a, LIMIT, DETAIL);
    emit_take_one(g, &set, LIMIT, g->fail);
    bind_label(a, advance);
    emit_skip_set(g, &passed, true);
    emit_test_next(g, run->follows, g->fail);
    emit_push_choice(g, resumption);
}

// Loops

static const Node *emit_loop(Generator *g, const Node *loop) {
    Assembler *a = &g->assembler;
    int optional_turn = new_label(a), turn = new_label(a), exit = loop->next->number;
    emit_load_constant(a, RAX, loop->min);
    jump_if(g, RAX, CC_GREATER, matcher_register(loop->slot), turn);
    emit_load_constant(a, RAX, loop->max);
    jump_if(g, RAX, CC_LESS_EQUAL, matcher_register(loop->slot), exit);
    jump_if(g, POSITION, CC_EQUAL, matcher_register(loop->slot + 1), exit);
    emit_push_choice(g, loop->kind == NODE_LAZY_LOOP ? optional_turn : exit);
    if (loop->kind == NODE_LAZY_LOOP) jump(g, exit);
    bind_label(a, optional_turn);
    emit(g, X64_STORE, POSITION, change_register(g, loop->slot + 1));
    bind_label(a, turn);
    emit_group(a, X64_INC, change_register(g, loop->slot));
    return loop->other;
}

// Looking ahead and behind

static bool is_step(const Node *node) {
    return node->kind == NODE_CHARACTER || node->kind == NODE_TEXT || node->kind == NODE_CLASS;
}

// What is looked for is one step, so nothing need be put on the stacks.
static void emit_glance(Generator *g, const Node *look, bool is_negative) {
    int absent = is_negative ? new_label(&g->assembler) : g->fail;
    emit_move(&g->assembler, SAVED, POSITION);
    load_position_plus(g, RAX, -(ssize_t)look->value);
    jump_if_constant(g, in_register(RAX), CC_LESS, 0, absent);
    emit_move(&g->assembler, POSITION, RAX);
    emit_subject_step(g, look->other, absent);
    if (is_negative) {
        jump(g, g->fail);
        bind_label(&g->assembler, absent);
    }
    emit_move(&g->assembler, POSITION, SAVED);
}

static const Node *emit_look(Generator *g, const Node *look) {
    bool is_negative = look->kind == NODE_NEGATIVE_LOOK_START;
    const Node *second = look->other->next;
    if (is_step(look->other) && second->kind == (is_negative ? NODE_NEGATIVE_LOOK_END : NODE_LOOK_END)) {
        emit_glance(g, look, is_negative);
        return look->next;
    }
    load_position_plus(g, SAVED, -(ssize_t)look->value);
    jump_if_constant(g, in_register(SAVED), CC_LESS, 0, is_negative ? look->next->number : g->fail);
    emit(g, X64_STORE, CHOICES, matcher_register(look->slot));
    emit(g, X64_STORE, POSITION, matcher_register(look->slot + 1));
    if (is_negative) emit_push_choice(g, look->next->number);
    emit_move(&g->assembler, POSITION, SAVED);
    return look->other;
}

// The graph

static const Node *emit_node(Generator *g, const Node *node, int accept) {
    Assembler *a = &g->assembler;
    switch (node->kind) {
        case NODE_ACCEPT: jump(g, accept); return NULL;
        case NODE_FAIL: jump(g, g->fail); return NULL;
        case NODE_GROUP_START:
        case NODE_GROUP_END: emit_group_mark(g, node); break;
        case NODE_GROUP_TEST: emit_group_test(g, node); break;
        case NODE_BRANCH: return emit_branch_node(g, node);
        case NODE_RUN: emit_run(g, node); break;
        case NODE_LAZY_RUN: emit_lazy_run(g, node); break;
        case NODE_LOOP_START:
            emit_store_immediate(a, WORD, change_register(g, node->slot), 0);
            emit_store_immediate(a, WORD, change_register(g, node->slot + 1), UNSET);
            break;
        case NODE_LOOP:
        case NODE_LAZY_LOOP: return emit_loop(g, node);
        case NODE_ATOMIC_START: emit(g, X64_STORE, CHOICES, matcher_register(node->slot)); break;
        case NODE_ATOMIC_END: emit(g, X64_MOV, CHOICES, matcher_register(node->slot)); break;
        case NODE_LOOK_START:
        case NODE_NEGATIVE_LOOK_START: return emit_look(g, node);
        case NODE_LOOK_END:
            emit(g, X64_MOV, CHOICES, matcher_register(node->slot));
            emit(g, X64_MOV, POSITION, matcher_register(node->slot + 1));
            break;
        case NODE_NEGATIVE_LOOK_END:
            emit(g, X64_MOV, CHOICES, matcher_register(node->slot));
            jump(g, g->fail);
            return NULL;
        default: emit_subject_step(g, node, g->fail);
    }
    return node->next;
}

// Emits nodes one after another for as long as they are new.
static void emit_chain(Generator *g, const Node *node, bool *is_emitted, int accept) {
    for (; node && !is_emitted[node->number]; node = emit_node(g, node, accept)) {
        is_emitted[node->number] = true;
        bind_label(&g->assembler, node->number);
    }
    if (node) jump(g, node->number);
}

void emit_pattern_nodes(Generator *g, const Node *first, int accept) {
    SCOPED_ARENA Arena arena = {0};
    int count = g->program->node_count;
    bool *is_emitted = ARENA_ARRAY(&arena, bool, count);
    const Node **nodes = ARENA_ARRAY(&arena, const Node *, count);
    g->assembler.lacks_memory |= !is_emitted || !nodes;
    if (!is_emitted || !nodes) return;
    for (const Node *node = g->program->newest; node; node = node->older) nodes[node->number] = node;
    emit_chain(g, first, is_emitted, accept);
    for (int i = 0; i < count; i++) {
        if (!is_emitted[i] && nodes[i]->kind != NODE_JOIN) emit_chain(g, nodes[i], is_emitted, accept);
    }
}
