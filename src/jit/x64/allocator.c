#include "jit/x64/allocator.h"

#include <stdlib.h>

static const int8_t word_registers[] = {RCX, R8, R9, R10, R11, RSI, RDI};
static const int8_t argument_registers[] = {RDI, RSI, RDX, RCX};
enum { STACK_ALIGNMENT = 16 };

// Liveness

static void note_use(Allocator *r, Ref ref, Ref user) {
    if (!ref) return;
    if (!r->values[ref].last_use) r->values[ref].last_use = user;
}

bool is_needed(const Allocator *r, Ref ref) { return r->values[ref].last_use || !node_is_pure(node_at(r->graph, ref)); }

bool allocator_start(Allocator *r, const Graph *graph) {
    r->graph = graph;
    r->values = malloc(graph->nodes.count * sizeof(Allocation));
    if (!r->values) return false;
    for (size_t i = 0; i < graph->nodes.count; i++) r->values[i] = (Allocation){.reg = NO_REGISTER, .spill_slot = -1};
    for (Ref ref = (Ref)graph->nodes.count - 1; ref > NO_REF; ref--) {
        const Node *node = node_at(graph, ref);
        if (node->kind == NODE_FRAME || node->kind == NODE_STACK)
            r->values[ref].reg = node->kind == NODE_FRAME ? FRAME_REGISTER : RSP;
        if (!is_needed(r, ref)) continue;
        for (int i = 0; i < MOST_INPUTS; i++) note_use(r, node->inputs[i], ref);
        const Exit *exit = &graph->exits.items[node->exit];
        note_use(r, exit->operand, ref);
        for (size_t i = 0; i < exit->debt_count; i++) note_use(r, graph->debts.items[exit->first_debt + i].value, ref);
    }
    return true;
}

void allocator_free(Allocator *r) {
    assembler_free(&r->assembler);
    vector_free(&r->spill_slots);
    free(r->values);
}

static bool outlives_node(const Allocator *r, Ref ref) { return ref && r->values[ref].last_use > r->current; }

static void vacate(Allocator *r, int reg) {
    if (r->occupants[reg]) r->values[r->occupants[reg]].reg = NO_REGISTER;
    r->occupants[reg] = NO_REF;
}

void allocator_finish_node(Allocator *r) {
    r->locked = 0;
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        if (r->occupants[reg] && !outlives_node(r, r->occupants[reg])) vacate(r, reg);
    }
}

// Spilling

static Place spill_place(int slot) { return in_memory(RSP, slot * (int64_t)sizeof(Value)); }

static void store_register(Assembler *a, Place place, int reg) {
    if (is_float_register(reg)) {
        emit_instruction(a, X64_STORE_FLOAT, sizeof(int32_t), reg, place);
    } else {
        emit_instruction(a, X64_STORE, sizeof(Value), reg, place);
    }
}

static void load_register(Assembler *a, int reg, Place place) {
    if (is_float_register(reg)) {
        emit_instruction(a, X64_LOAD_FLOAT, sizeof(int32_t), reg, place);
    } else {
        emit_instruction(a, X64_MOV, sizeof(Value), reg, place);
    }
}

// A value never changes, so it is written once however often it loses its register.
static void spill(Allocator *r, Ref ref) {
    Allocation *value = &r->values[ref];
    if (value->spill_slot >= 0) return;
    size_t slot = 0;
    while (slot < r->spill_slots.count && r->values[r->spill_slots.items[slot]].last_use >= r->current) slot++;
    if (slot < r->spill_slots.count) {
        r->spill_slots.items[slot] = ref;
    } else if (!vector_push(&r->spill_slots, ref)) {
        r->assembler.lacks_memory = true;
    }
    value->spill_slot = (int16_t)slot;
    store_register(&r->assembler, spill_place((int)slot), value->reg);
}

static int occupy(Allocator *r, int reg, Ref ref) {
    r->highest_register = MAX(r->highest_register, reg);
    r->occupants[reg] = ref;
    r->values[ref].reg = (int8_t)reg;
    r->locked |= 1U << reg;
    return reg;
}

static int allocate(Allocator *r, Ref ref) {
    bool is_float = node_is_float(node_at(r->graph, ref));
    int count = is_float ? XMM14 - XMM0 : (int)COUNT_OF(word_registers), best = NO_REGISTER;
    for (int i = 0; i < count; i++) {
        int reg = is_float ? XMM0 + i : word_registers[i];
        if (!r->occupants[reg]) return occupy(r, reg, ref);
        if (r->locked >> reg & 1) continue;
        if (best == NO_REGISTER || r->values[r->occupants[reg]].last_use > r->values[r->occupants[best]].last_use)
            best = reg;
    }
    spill(r, r->occupants[best]);
    vacate(r, best);
    return occupy(r, best, ref);
}

// Inputs and results

int use_register(Allocator *r, Ref ref, int scratch) {
    const Node *node = node_at(r->graph, ref);
    if (node->kind == NODE_CONSTANT) {
        emit_load_constant(&r->assembler, scratch, node->constant);
        return scratch;
    }
    if (node->kind == NODE_FLOAT_CONSTANT) {
        emit_load_constant(&r->assembler, RAX, node->constant);
        emit_instruction(&r->assembler, X64_MOVQ_TO_FLOAT, sizeof(Value), scratch, in_register(RAX));
        return scratch;
    }
    const Allocation *value = &r->values[ref];
    if (value->reg == NO_REGISTER) load_register(&r->assembler, allocate(r, ref), spill_place(value->spill_slot));
    r->locked |= 1U << value->reg;
    return value->reg;
}

int define_register(Allocator *r, Ref reusable) {
    int reg = reusable ? r->values[reusable].reg : NO_REGISTER;
    if (reg == NO_REGISTER || r->occupants[reg] != reusable || outlives_node(r, reusable))
        return allocate(r, r->current);
    vacate(r, reg);
    return occupy(r, reg, r->current);
}

void define_in(Allocator *r, int reg) { occupy(r, reg, r->current); }

// Calls

static void load_from_elsewhere(Allocator *r, int reg, Ref ref) {
    const Node *node = node_at(r->graph, ref);
    if (node_is_constant(node)) {
        emit_load_constant(&r->assembler, reg, node->constant);
    } else {
        load_register(&r->assembler, reg, spill_place(r->values[ref].spill_slot));
    }
}

static bool is_source(const int *sources, int count, int reg) {
    for (int i = 0; i < count; i++) {
        if (sources[i] == reg) return true;
    }
    return false;
}

// Moves each of `sources` to its argument register. A later source that is in the way steps aside first, into one of
// R8 to R11: at most three of those four can be sources themselves.
static void move_arguments(Assembler *a, int *sources, int count) {
    for (int i = 0; i < count; i++) {
        int target = argument_registers[i];
        if (sources[i] == NO_REGISTER || sources[i] == target) continue;
        if (is_source(sources + i, count - i, target)) {
            int spare = R8;
            while (is_source(sources + i, count - i, spare)) spare++;
            emit_move(a, spare, target);
            for (int later = i + 1; later < count; later++) {
                if (sources[later] == target) sources[later] = spare;
            }
        }
        emit_move(a, target, sources[i]);
    }
}

void prepare_arguments(Allocator *r) {
    const Node *call = node_at(r->graph, r->current);
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        if (outlives_node(r, r->occupants[reg])) spill(r, r->occupants[reg]);
    }
    Ref function = call->inputs[0];
    if (r->values[function].reg != NO_REGISTER) {
        emit_move(&r->assembler, RAX, r->values[function].reg);
    } else if (!node_is_constant(node_at(r->graph, function))) {
        load_from_elsewhere(r, RAX, function);
    }
    const Ref *arguments = call->inputs + 1;
    int sources[MOST_INPUTS - 1], count = 0;
    for (; count < MOST_INPUTS - 1 && arguments[count]; count++) sources[count] = r->values[arguments[count]].reg;
    move_arguments(&r->assembler, sources, count);
    for (int i = 0; i < count; i++) {
        if (sources[i] == NO_REGISTER) load_from_elsewhere(r, argument_registers[i], arguments[i]);
    }
    for (int reg = 0; reg < REGISTER_COUNT; reg++) vacate(r, reg);
}

static void transfer_registers(Allocator *r, bool saves) {
    int count = 0;
    for (int reg = 0; reg < REGISTER_COUNT; reg++) count += outlives_node(r, r->occupants[reg]);
    if (count == 0) return;
    int32_t size = (int32_t)ALIGN_UP((size_t)count * sizeof(Value), STACK_ALIGNMENT);
    if (saves) emit_immediate(&r->assembler, X64_SUB, sizeof(Value), in_register(RSP), size);
    for (int reg = 0, slot = 0; reg < REGISTER_COUNT; reg++) {
        if (!outlives_node(r, r->occupants[reg])) continue;
        if (saves) store_register(&r->assembler, spill_place(slot++), reg);
        if (!saves) load_register(&r->assembler, reg, spill_place(slot++));
    }
    if (!saves) emit_immediate(&r->assembler, X64_ADD, sizeof(Value), in_register(RSP), size);
}

void save_registers(Allocator *r) { transfer_registers(r, true); }
void restore_registers(Allocator *r) { transfer_registers(r, false); }
