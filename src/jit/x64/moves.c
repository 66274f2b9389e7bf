// Moving values between registers and spill slots, one at a time or all at once.
#include "jit/x64/allocator.h"

enum { NO_HOME = -1 };

static Place spill_place(Home home) { return in_memory(RSP, (home - REGISTER_COUNT) * (int64_t)sizeof(Value)); }

static void emit_access(Assembler *a, int reg, Home home, bool stores) {
    if (is_float_register(reg)) {
        emit_instruction(a, stores ? X64_STORE_FLOAT : X64_LOAD_FLOAT, sizeof(int32_t), reg, spill_place(home));
    } else {
        emit_instruction(a, stores ? X64_STORE : X64_MOV, sizeof(Value), reg, spill_place(home));
    }
}

// From one slot to another it takes RDX.
void emit_copy(Assembler *a, Home to, Home from) {
    if (to < REGISTER_COUNT && from < REGISTER_COUNT) {
        emit_move(a, to, from);
    } else if (to < REGISTER_COUNT) {
        emit_access(a, to, from, false);
    } else if (from < REGISTER_COUNT) {
        emit_access(a, from, to, true);
    } else if (to != from) {
        emit_access(a, RDX, from, false);
        emit_access(a, RDX, to, true);
    }
}

// Unless it goes to an integer register, it takes RAX.
void emit_known_value(Assembler *a, Home to, const Node *constant) {
    if (to < XMM0) {
        emit_load_constant(a, to, constant->constant);
    } else if (to >= REGISTER_COUNT && fits_int32(constant->constant)) {
        emit_store_immediate(a, sizeof(Value), spill_place(to), (int32_t)constant->constant);
    } else if (constant->constant == 0) {
        emit_instruction(a, X64_XORPS, sizeof(int32_t), to, in_register(to));
    } else {
        emit_load_constant(a, RAX, constant->constant);
        if (to >= REGISTER_COUNT) emit_copy(a, to, RAX);
        if (to < REGISTER_COUNT) emit_instruction(a, X64_MOVQ_TO_FLOAT, sizeof(Value), to, in_register(RAX));
    }
}

static bool is_read(const Transfer *transfers, size_t count, Home home) {
    for (size_t i = 0; i < count; i++) {
        if (transfers[i].from == home) return true;
    }
    return false;
}

// Makes every move whose target is no longer needed, and says whether there was one.
static bool emit_ready(Assembler *a, Transfer *transfers, size_t count) {
    bool has_moved = false;
    for (Transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        if (transfer->from == NO_HOME || is_read(transfers, count, transfer->to)) continue;
        emit_copy(a, transfer->to, transfer->from);
        transfer->from = NO_HOME;
        has_moved = true;
    }
    return has_moved;
}

// What remains goes round in circles. One of them is opened by moving a value aside.
static bool break_cycle(Allocator *r, Transfer *transfers, size_t count) {
    Transfer *first = transfers;
    while (first < transfers + count && first->from == NO_HOME) first++;
    if (first == transfers + count) return false;
    Home aside = node_is_float(node_at(r->graph, first->value)) ? XMM15 : RAX;
    emit_copy(&r->assembler, aside, first->from);
    first->from = aside;
    return true;
}

static bool is_constant(const Node *node) { return node->kind == NODE_CONSTANT || node->kind == NODE_FLOAT_CONSTANT; }

void emit_transfers(Allocator *r, Transfer *transfers, size_t count) {
    for (Transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        transfer->from = is_constant(node_at(r->graph, transfer->value)) ? NO_HOME : home_of(r, transfer->value);
        if (transfer->from == transfer->to) transfer->from = NO_HOME;
    }
    while (emit_ready(&r->assembler, transfers, count) || break_cycle(r, transfers, count)) {
    }
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        const Node *node = node_at(r->graph, transfer->value);
        if (is_constant(node)) emit_known_value(&r->assembler, transfer->to, node);
    }
}
