// How compiled code is entered and left, and how it calls.
//
// An exit puts its number in RAX and calls a stub that saves every register and hands them to an ExitFunction:
//
//     [ each register by its number | padding | return address | the dying object | return address | spill slots ]
#include <stdlib.h>

#include "jit/code_memory.h"
#include "jit/x64/emission.h"
#include "vm/tier.h"

enum { SAVED_AREA = REGISTER_COUNT + 1, SAVED_DYING = SAVED_AREA + 1, SAVED_SPILL_SLOTS = SAVED_DYING + 2 };

// Entries

static void adjust_stack(Emission *g, Opcode opcode) {
    Assembler *a = assembler_of(g);
    a->lacks_memory |= !vector_push(&g->stack_adjustments, emit_stack_adjustment(a, opcode));
}

static int preserved_count(const Emission *g) { return g->allocator.graph->has_tight_loop ? PRESERVED_COUNT : 0; }

void emit_prologue(Emission *g) {
    emit_push(assembler_of(g), FRAME_REGISTER);
    for (int i = 0; i < preserved_count(g); i++) emit_push(assembler_of(g), preserved_registers[i]);
    adjust_stack(g, X64_SUB);
    emit_move(assembler_of(g), FRAME_REGISTER, RDI);
}

static void emit_epilogue(Emission *g) {
    adjust_stack(g, X64_ADD);
    for (int i = preserved_count(g); i > 0; i--) emit_pop(assembler_of(g), preserved_registers[i - 1]);
    emit_pop(assembler_of(g), FRAME_REGISTER);
}

// Code that makes no call cannot recurse, so it need neither poll nor mind the C stack.
void emit_entry_checks(Emission *g, EntryKind kind) {
    const Routine *routine = g->allocator.graph->exits.inlinings.items[0].routine;
    Assembler *a = assembler_of(g);
    int declined = new_label(a);
    g->checked_entries[kind] = new_label(a);
    bind_label(a, g->checked_entries[kind]);
    emit_instruction(a, X64_MOV, WORD, RAX, place_of_global(a, &current_thread, RAX));
    if (kind == CALL_ENTRY) {
        emit_immediate(a, X64_CMP, sizeof(int32_t), in_register(RSI), routine->plain_argument_count);
        emit_branch(a, CC_NOT_EQUAL, declined);
        emit_instruction(a, X64_LEA, WORD, RDX, in_memory(RDI, routine->frame_size));
    } else {
        emit_instruction(a, X64_MOV, WORD, RDX, in_memory(RAX, offsetof(Thread, frames.top)));
    }
    emit_instruction(a, X64_CMP, WORD, RDX, in_memory(RAX, offsetof(Thread, frames.limit)));
    emit_branch(a, CC_ABOVE, declined);
    emit_immediate(a, X64_CMP, sizeof(int), in_memory(RAX, offsetof(Thread, recursion_remaining)),
                   JIT_RECURSION_RESERVE);
    emit_branch(a, CC_LESS, declined);
    if (g->allocator.graph->has_calls) {
        emit_instruction(a, X64_LEA, WORD, RDX, in_memory(RSP, -JIT_STACK_RESERVE));
        emit_instruction(a, X64_CMP, WORD, RDX, in_memory(RAX, offsetof(Thread, stack_limit)));
        emit_branch(a, CC_BELOW, declined);
        emit_immediate(a, X64_CMP, sizeof pending_interrupts, place_of_global(a, &pending_interrupts, RAX), 0);
        emit_branch(a, CC_NOT_EQUAL, declined);
    }
    a->section = COLD_SECTION;
    bind_label(a, declined);
    emit_tail_call(a, kind == CALL_ENTRY ? enter_call_slowly : enter_resumption_slowly);
    a->section = HOT_SECTION;
}

// Exits

static Location locate(Emission *g, Ref ref) {
    const Node *node = node_in(g, ref);
    if (node->kind != NODE_CONSTANT && node->kind != NODE_FLOAT_CONSTANT) {
        Home home = home_of(&g->allocator, ref);
        return home < REGISTER_COUNT ? home : home - REGISTER_COUNT + SAVED_SPILL_SLOTS;
    }
    __auto_type constants = &g->code->constants;
    size_t index = constants->count;
    while (index > 0 && constants->items[index - 1] != (uint64_t)node->constant) index--;
    if (index > 0) return -(Location)index;
    assembler_of(g)->lacks_memory |= !vector_push(constants, (uint64_t)node->constant);
    return -(Location)constants->count;
}

// Adds the exit to the machine code's table, and says whether it is just like the one before.
static bool record_exit(Emission *g, int32_t index) {
    const ExitTable *from = &g->allocator.graph->exits;
    ExitTable *table = &g->code->exits;
    Exit exit = from->exits.items[index];
    if (!vector_reserve(&table->debts, exit.debt_count + 1U) || !vector_reserve(&table->exits, 1)) {
        assembler_of(g)->lacks_memory = true;
        return false;
    }
    Debt *debts = table->debts.items + table->debts.count;
    for (size_t i = 0; i < exit.debt_count; i++) {
        debts[i] = from->debts.items[exit.first_debt + i];
        if (debt_reads_value(&debts[i])) debts[i].where = locate(g, debts[i].where);
    }
    const Exit *last = table->exits.count > 0 ? &vector_last(&table->exits) : NULL;
    bool shares_debts = last && last->debt_count == exit.debt_count &&
                        memcmp(table->debts.items + last->first_debt, debts, exit.debt_count * sizeof(Debt)) == 0;
    if (shares_debts && index == g->last_exit) return true;
    exit.first_debt = shares_debts ? last->first_debt : (uint32_t)table->debts.count;
    if (!shares_debts) table->debts.count += exit.debt_count;
    table->exits.items[table->exits.count++] = exit;
    g->last_exit = index;
    return false;
}

static void load_exit_number(Emission *g) {
    emit_load_constant(assembler_of(g), RAX, (int64_t)g->code->exits.exits.count - 1);
}

void jump_to_exit(Emission *g, ConditionCode code, const Node *node) {
    Assembler *a = assembler_of(g);
    if (!record_exit(g, node->exit)) {
        Section section = a->section;
        a->section = COLD_SECTION;
        g->last_exit_label = new_label(a);
        bind_label(a, g->last_exit_label);
        load_exit_number(g);
        emit_branch(a, CC_ALWAYS, g->taking_exit);
        a->section = section;
    }
    emit_branch(a, code, g->last_exit_label);
}

static void transfer_all(Assembler *a, int end, bool saves) {
    for (int reg = RCX; reg < end; reg++) {
        bool is_kept = reg == RDX || reg == RSP || reg == FRAME_REGISTER || (is_preserved(reg) && !saves);
        if (!is_kept) emit_copy(a, saves ? REGISTER_COUNT + reg : reg, saves ? reg : REGISTER_COUNT + reg);
    }
}

// All compiled code shares these stubs. RDX is the owner.
static const void *saving_stub(bool destroys, bool saves_floats) {
    static const void *all_stubs[2][2];
    const void **stubs = all_stubs[destroys];
    if (stubs[saves_floats]) return stubs[saves_floats];
    __attribute__((cleanup(assembler_free))) Assembler assembler = {0};
    Assembler *a = &assembler;
    emit_immediate(a, X64_SUB, WORD, in_register(RSP), SAVED_AREA * WORD);
    transfer_all(a, saves_floats ? XMM14 : XMM0, true);
    emit_move(a, RDI, RDX);
    emit_move(a, RSI, RAX);
    emit_move(a, RDX, RSP);
    emit_move(a, RCX, FRAME_REGISTER);
    emit_instruction(a, X64_MOV, WORD, R8, in_memory(RSP, SAVED_DYING * (int64_t)WORD));
    emit_call(a, destroys ? jit_destroy : jit_take_exit);
    transfer_all(a, saves_floats ? XMM14 : XMM0, false);
    emit_immediate(a, X64_ADD, WORD, in_register(RSP), SAVED_AREA * WORD);
    emit_return(a);
    stubs[saves_floats] = assembler_install(a);
    return stubs[saves_floats];
}

static void call_saving_stub(Emission *g, void *owner, bool destroys, bool saves_floats) {
    Assembler *a = assembler_of(g);
    const void *stub = saving_stub(destroys, saves_floats);
    a->lacks_memory |= !stub;
    emit_push(a, RDX);
    emit_load_constant(a, RDX, (intptr_t)owner);
    emit_call(a, stub);
    emit_immediate(a, X64_ADD, WORD, in_register(RSP), WORD);
}

void emit_exit_paths(Emission *g, void *owner) {
    Assembler *a = assembler_of(g);
    int leaving = new_label(a);
    a->section = COLD_SECTION;
    for (int saves_floats = false; saves_floats <= true; saves_floats++) {
        if (!g->destroying[saves_floats]) continue;
        bind_label(a, g->destroying[saves_floats]);
        call_saving_stub(g, owner, true, saves_floats);
        emit_between(g, X64_TEST, RAX, RAX);
        emit_branch(a, CC_NOT_EQUAL, leaving);
        emit_return(a);
    }
    bind_label(a, g->taking_exit);
    emit_push(a, RAX);  // In place of a return address.
    call_saving_stub(g, owner, false, g->allocator.has_used_floats);
    bind_label(a, leaving);
    emit_immediate(a, X64_ADD, WORD, in_register(RSP), WORD);
    emit_epilogue(g);
    emit_return(a);

    // With the return address and RBX, the words on the stack must come to an even number.
    size_t pushed = (size_t)preserved_count(g);
    int32_t spill_size = (int32_t)(ALIGN_UP(g->allocator.spill_slots.count + pushed, 2) - pushed) * WORD;
    VECTOR_EACH(spot, &g->stack_adjustments) patch_int32(a, *spot, spill_size);
}

// Counts

static void emit_preserving_call(Emission *g, const void *function, int argument) {
    save_registers(&g->allocator);
    emit_move(assembler_of(g), RDI, argument);
    emit_call(assembler_of(g), function);
    restore_registers(&g->allocator);
}

#ifdef IMUGI_DEBUG
static void tally_retain(Value v) {
    if (is_object(v)) TALLY_REFERENCES(as_object(v), 1);
}

static void tally_release(Value v) {
    if (!is_object(v)) return;
    assert(as_object(v)->count > 0);
    TALLY_REFERENCES(as_object(v), -1);
}
#endif

static int destroying_label(Emission *g) {
    bool holds_floats = g->allocator.now.occupied & ~INTEGER_SET;
    if (!g->destroying[holds_floats]) g->destroying[holds_floats] = new_label(assembler_of(g));
    return g->destroying[holds_floats];
}

static void emit_destruction(Emission *g, const Node *node, int object) {
    Assembler *a = assembler_of(g);
    int destroy = new_label(a), done = new_label(a);
    emit_branch(a, CC_EQUAL, destroy);
    bind_label(a, done);
    Section section = a->section;
    a->section = COLD_SECTION;
    bind_label(a, destroy);
    if (node->exit) {
        record_exit(g, node->exit);
        emit_move(a, RDX, object);
        load_exit_number(g);
        emit_call_to_label(a, destroying_label(g));
    } else {
        emit_preserving_call(g, (const void *)node->constant, object);
    }
    emit_branch(a, CC_ALWAYS, done);
    a->section = section;
}

void emit_count(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
#ifdef IMUGI_DEBUG
    emit_preserving_call(g, node->kind == NODE_RETAIN ? tally_retain : tally_release, use(g, node->inputs[0], RDX));
#endif
    int value = use(g, node->inputs[0], RDX);
    Spot skips[2];
    int skip_count = 0;
    if (node->detail & MAY_BE_NUMBER) {
        emit_immediate(a, X64_TEST, WORD, in_register(value), TAG_MASK);
        skips[skip_count++] = begin_skip(a, CC_NOT_EQUAL);
    }
    if (node->detail & MAY_BE_EMPTY) {
        emit_between(g, X64_TEST, value, value);
        skips[skip_count++] = begin_skip(a, CC_EQUAL);
    }
    emit_group(a, node->kind == NODE_RETAIN ? X64_INC : X64_DEC, in_memory(value, offsetof(Object, count)));
    if (node->kind == NODE_RELEASE) emit_destruction(g, node, value);
    while (skip_count > 0) end_skip(a, skips[--skip_count]);
}

// Calls and returns

static void finish_callee_if_need_be(Emission *g) {
    Assembler *a = assembler_of(g);
    int unfinished = new_label(a), done = new_label(a);
    emit_immediate(a, X64_CMP, WORD, in_register(RAX), (int32_t)VALUE_UNFINISHED.bits);
    emit_branch(a, CC_EQUAL, unfinished);
    bind_label(a, done);
    Section section = a->section;
    a->section = COLD_SECTION;
    bind_label(a, unfinished);
    emit_move(a, RDI, RDX);
    emit_call(a, jit_finish_callee);
    emit_branch(a, CC_ALWAYS, done);
    a->section = section;
}

void emit_function_call(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    const Node *function = node_in(g, node->inputs[0]);
    prepare_arguments(&g->allocator);
    if (node_is_constant(function)) {
        emit_call(a, (const void *)function->constant);
    } else {
        emit_group(a, X64_CALL_INDIRECT, in_register(R11));
    }
    if (node->kind == NODE_CALL_ROUTINE) finish_callee_if_need_be(g);
    const Lifetime *result = lifetime_of(&g->allocator, g->allocator.current);
    if (result->end > result->position) emit_move(a, define(g, NO_REF), node_is_float(node) ? XMM0 : RAX);
}

static Outcome release_and_return(Value result, Object *object) {
    object_release(object);
    return (Outcome){result};
}

// The last release may free this very code, so that is left to a tail call.
void emit_leaving(Emission *g, const Node *node) {
    Assembler *a = assembler_of(g);
    emit_move(a, RAX, use(g, node->inputs[0], RAX));
    if (node->inputs[1]) emit_move(a, RDX, use(g, node->inputs[1], RDX));
    emit_epilogue(g);
    if (!node->inputs[1]) {
        emit_return(a);
        return;
    }
#ifndef IMUGI_DEBUG
    Place count = in_memory(RDX, offsetof(Object, count));
    emit_immediate(a, X64_CMP, WORD, count, 1);
    Spot is_last = begin_skip(a, CC_EQUAL);
    emit_group(a, X64_DEC, count);
    emit_return(a);
    end_skip(a, is_last);
#endif
    emit_move(a, RDI, RAX);
    emit_move(a, RSI, RDX);
    emit_tail_call(a, release_and_return);
}
