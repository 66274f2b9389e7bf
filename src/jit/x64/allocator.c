#include "jit/x64/allocator.h"

const int8_t preserved_registers[PRESERVED_COUNT] = {RBP, R12, R13, R14, R15};
static const int8_t volatile_registers[] = {RCX, RSI, RDI, R8, R9, R10, R11};
static const int8_t argument_registers[] = {RDI, RSI, RDX, RCX, R8};
enum { STACK_ALIGNMENT = 16 };

bool allocator_start(Allocator *r, const Graph *graph) {
    r->graph = graph;
    r->values = ARENA_ARRAY(&r->arena, Allocation, graph->nodes.count);
    r->at_blocks = ARENA_ARRAY(&r->arena, Registers *, graph->blocks.count);
    if (!r->values || !r->at_blocks || !liveness_find(&r->liveness, graph, &r->arena)) return false;
    r->next_call = r->liveness.calls;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        r->values[i] = (Allocation){graph->nodes.items[i].kind == NODE_FRAME ? FRAME_REGISTER : NO_REGISTER, -1};
    }
    return true;
}

void allocator_free(Allocator *r) {
    assembler_free(&r->assembler);
    vector_free(&r->spill_slots);
    arena_free(&r->arena);
}

static bool outlives_node(const Allocator *r, Ref ref) { return lifetime_of(r, ref)->end > r->position; }

static void vacate(Allocator *r, int reg) {
    r->values[r->now.occupants[reg]].reg = NO_REGISTER;
    registers_clear(&r->now, reg);
}

void allocator_begin_block(Allocator *r, int32_t block) {
    EACH_REGISTER (reg, r->now.occupied) vacate(r, reg);
    if (r->at_blocks[block]) r->now = *r->at_blocks[block];
    EACH_REGISTER (reg, r->now.occupied) r->values[r->now.occupants[reg]].reg = (int8_t)reg;
    r->position = r->liveness.block_starts[block];
    allocator_finish_node(r);
}

void allocator_begin_node(Allocator *r, Ref ref) {
    r->current = ref;
    r->position = lifetime_of(r, ref)->position;
    while (*r->next_call <= r->position) r->next_call++;
}

void allocator_finish_node(Allocator *r) {
    r->locked = 0;
    EACH_REGISTER (reg, r->now.occupied) {
        if (!outlives_node(r, r->now.occupants[reg])) vacate(r, reg);
    }
}

// Spilling

// The node before this one may be a load that has been joined to it, so what ended there still has its slot.
Home spill_home(Allocator *r, Ref ref) {
    Allocation *value = &r->values[ref];
    if (value->spill_slot < 0) {
        size_t slot = 0;
        while (slot < r->spill_slots.count && lifetime_of(r, r->spill_slots.items[slot])->end >= r->position - 1) {
            slot++;
        }
        if (slot < r->spill_slots.count) {
            r->spill_slots.items[slot] = ref;
        } else if (!vector_push(&r->spill_slots, ref)) {
            r->assembler.lacks_memory = true;
        }
        value->spill_slot = (int32_t)slot;
    }
    return REGISTER_COUNT + value->spill_slot;
}

// A value never changes, so it is written once however often it loses its register.
void spill_register(Allocator *r, int reg) {
    if (r->now.spilled >> reg & 1) return;
    r->now.spilled |= 1U << reg;
    emit_copy(&r->assembler, spill_home(r, r->now.occupants[reg]), reg);
}

Home home_of(const Allocator *r, Ref ref) {
    const Allocation *value = &r->values[ref];
    assert(value->reg != NO_REGISTER || value->spill_slot >= 0);
    return value->reg != NO_REGISTER ? value->reg : REGISTER_COUNT + value->spill_slot;
}

// Choosing a register

static int find_free_among(const Registers *registers, const int8_t *candidates, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!registers->occupants[candidates[i]]) return candidates[i];
    }
    return NO_REGISTER;
}

int find_free_register(const Allocator *r, const Registers *registers, Ref ref) {
    if (node_is_float(node_at(r->graph, ref))) {
        for (int reg = XMM0; reg < XMM14; reg++) {
            if (!registers->occupants[reg]) return reg;
        }
        return NO_REGISTER;
    }
    int plain = find_free_among(registers, volatile_registers, COUNT_OF(volatile_registers));
    int preserved = find_free_among(registers, preserved_registers, r->graph->has_tight_loop ? PRESERVED_COUNT : 0);
    bool crosses_call = lifetime_of(r, ref)->end > *r->next_call;
    return plain == NO_REGISTER || (crosses_call && preserved != NO_REGISTER) ? preserved : plain;
}

// One with no later use may still have an earlier one in a loop, and is then wanted after the loop's end.
static int64_t next_use(Allocator *r, Ref ref) {
    const Lifetime *lifetime = lifetime_of(r, ref);
    int32_t *index = &r->values[ref].next_use;
    while (*index < lifetime->use_count && lifetime->uses[*index] < r->position) ++*index;
    if (*index < lifetime->use_count) return MIN(lifetime->uses[*index], lifetime->end);
    return (int64_t)INT32_MAX * 2 - (lifetime->use_count > 0 ? lifetime->uses[lifetime->use_count - 1] : 0);
}

static int evict(Allocator *r, bool is_float) {
    int best = NO_REGISTER;
    EACH_REGISTER (reg, r->now.occupied & ~r->locked & (is_float ? ~INTEGER_SET : INTEGER_SET)) {
        if (best == NO_REGISTER || next_use(r, r->now.occupants[reg]) > next_use(r, r->now.occupants[best])) best = reg;
    }
    spill_register(r, best);
    vacate(r, best);
    return best;
}

static int occupy(Allocator *r, int reg, Ref ref) {
    r->has_used_floats |= is_float_register(reg);
    registers_give(&r->now, reg, ref);
    r->values[ref].reg = (int8_t)reg;
    r->locked |= 1U << reg;
    return reg;
}

static int allocate(Allocator *r, Ref ref) {
    int reg = find_free_register(r, &r->now, ref);
    return occupy(r, reg != NO_REGISTER ? reg : evict(r, node_is_float(node_at(r->graph, ref))), ref);
}

// Inputs and results

int use_register(Allocator *r, Ref ref, int scratch) {
    const Node *node = node_at(r->graph, ref);
    if (node->kind == NODE_CONSTANT || node->kind == NODE_FLOAT_CONSTANT) {
        emit_known_value(&r->assembler, scratch, node);
        return scratch;
    }
    Home home = home_of(r, ref);
    if (home < REGISTER_COUNT) {
        r->locked |= 1U << home;
        return home;
    }
    int reg = allocate(r, ref);
    emit_copy(&r->assembler, reg, home);
    r->now.spilled |= 1U << reg;
    return reg;
}

bool is_last_use(const Allocator *r, Ref ref) {
    int reg = r->values[ref].reg;
    return reg != NO_REGISTER && r->now.occupants[reg] == ref && !outlives_node(r, ref);
}

int define_register(Allocator *r, Ref reusable) {
    if (!reusable || !is_last_use(r, reusable)) return allocate(r, r->current);
    int reg = r->values[reusable].reg;
    vacate(r, reg);
    return occupy(r, reg, r->current);
}

// Calls

static RegisterSet lost_in_a_call(const Allocator *r) { return r->now.occupied & ~PRESERVED_SET; }

void prepare_arguments(Allocator *r) {
    const Node *call = node_at(r->graph, r->current);
    EACH_REGISTER (reg, lost_in_a_call(r)) {
        if (outlives_node(r, r->now.occupants[reg])) spill_register(r, reg);
    }
    Transfer transfers[MOST_INPUTS];
    size_t count = 0;
    if (!node_is_constant(node_at(r->graph, call->inputs[0]))) {
        transfers[count++] = (Transfer){R11, .value = call->inputs[0]};
    }
    for (int i = 0; i + 1 < MOST_INPUTS && call->inputs[i + 1]; i++) {
        Home home = call->kind == NODE_FLOAT_CALL ? XMM0 + i : argument_registers[i];
        transfers[count++] = (Transfer){home, .value = call->inputs[i + 1]};
    }
    emit_transfers(r, transfers, count);
    EACH_REGISTER (reg, lost_in_a_call(r)) vacate(r, reg);
}

static void transfer_registers(Allocator *r, bool saves) {
    int count = __builtin_popcount(lost_in_a_call(r)), slot = REGISTER_COUNT;
    if (count == 0) return;
    int32_t size = (int32_t)ALIGN_UP((size_t)count * sizeof(Value), STACK_ALIGNMENT);
    if (saves) emit_immediate(&r->assembler, X64_SUB, sizeof(Value), in_register(RSP), size);
    EACH_REGISTER (reg, lost_in_a_call(r)) {
        emit_copy(&r->assembler, saves ? slot : reg, saves ? reg : slot);
        slot++;
    }
    if (!saves) emit_immediate(&r->assembler, X64_ADD, sizeof(Value), in_register(RSP), size);
}

void save_registers(Allocator *r) { transfer_registers(r, true); }
void restore_registers(Allocator *r) { transfer_registers(r, false); }
