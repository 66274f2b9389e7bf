// Registers at the edges between blocks.
#include "jit/x64/allocator.h"

static Registers *new_registers(Allocator *r, int32_t block) {
    Registers *registers = r->at_blocks[block] = ARENA_NEW(&r->arena, Registers);
    r->assembler.lacks_memory |= !registers;
    if (registers) *registers = r->now;
    return registers;
}

void allocator_branch(Allocator *r, int32_t target) { new_registers(r, target); }

// A value from one arm of a branch may be used further on and yet be of no concern where the arms meet.
static bool is_live_into(const Allocator *r, Ref ref, int32_t from, int32_t target) {
    int32_t start = r->liveness.block_starts[target];
    if (lifetime_of(r, ref)->position >= start || lifetime_of(r, ref)->end <= start) return false;
    return block_at(r->graph, target)->dominator == from ||
           graph_dominates(r->graph, node_at(r->graph, ref)->block, target);
}

static bool is_used_between(const Allocator *r, Ref ref, int32_t start, int32_t end) {
    const Lifetime *lifetime = lifetime_of(r, ref);
    for (int32_t i = 0; i < lifetime->use_count && lifetime->uses[i] <= end; i++) {
        if (lifetime->uses[i] > start) return true;
    }
    return false;
}

// Whatever lives through a loop is spilled before it, so that the loop need not. It keeps its register only if the
// loop uses it and no call there would take that anyway.
static void prepare_for_loop(Allocator *r, Registers *registers, int32_t header) {
    int32_t start = r->liveness.block_starts[header], end = r->liveness.block_ends[header];
    registers->spilled |= registers->occupied;
    EACH_REGISTER (reg, registers->occupied) {
        Ref ref = registers->occupants[reg];
        bool keeps = is_used_between(r, ref, start, end) && (is_preserved(reg) || *r->next_call > end);
        if (!keeps) registers_clear(registers, reg);
    }
}

static int register_of(const Registers *registers, Ref ref) {
    EACH_REGISTER (reg, registers->occupied) {
        if (registers->occupants[reg] == ref) return reg;
    }
    return NO_REGISTER;
}

// A phi that changes on every turn has more need of a register than a value that can be loaded again.
static int take_from_spilled(const Allocator *r, const Registers *registers, Ref phi) {
    bool is_float = node_is_float(node_at(r->graph, phi));
    EACH_REGISTER (reg, registers->occupied & registers->spilled) {
        if (is_float_register(reg) == is_float) return reg;
    }
    return NO_REGISTER;
}

// A phi takes its value's register if it can. One that only exits and other phis read stays in its slot.
static void place_phis(Allocator *r, Registers *registers, const Move *moves, size_t count) {
    for (const Move *move = moves; move < moves + count; move++) {
        int reg = r->values[move->value].reg;
        bool is_free = reg != NO_REGISTER && reg != FRAME_REGISTER && !registers->occupants[reg];
        if (is_free && lifetime_of(r, move->phi)->use_count > 0) registers_give(registers, reg, move->phi);
    }
    for (const Move *move = moves; move < moves + count; move++) {
        if (lifetime_of(r, move->phi)->use_count == 0 || register_of(registers, move->phi) != NO_REGISTER) continue;
        int reg = find_free_register(r, registers, move->phi);
        if (reg == NO_REGISTER) reg = take_from_spilled(r, registers, move->phi);
        if (reg != NO_REGISTER) registers_give(registers, reg, move->phi);
        r->has_used_floats |= reg >= XMM0;
    }
}

static Registers *choose_registers(Allocator *r, int32_t from, int32_t target, const Move *moves, size_t count) {
    Registers *registers = new_registers(r, target);
    if (!registers) return NULL;
    EACH_REGISTER (reg, registers->occupied) {
        if (!is_live_into(r, registers->occupants[reg], from, target)) registers_clear(registers, reg);
    }
    if (block_at(r->graph, target)->loop_end) prepare_for_loop(r, registers, target);
    place_phis(r, registers, moves, count);
    return registers;
}

static void spill_what_target_expects(Allocator *r, const Registers *registers, int32_t from, int32_t target) {
    EACH_REGISTER (reg, r->now.occupied & ~r->now.spilled) {
        Ref ref = r->now.occupants[reg];
        int there = registers->occupants[reg] == ref ? reg : register_of(registers, ref);
        bool needs_slot = there == NO_REGISTER || registers->spilled >> there & 1;
        if (needs_slot && is_live_into(r, ref, from, target)) spill_register(r, reg);
    }
}

void allocator_jump(Allocator *r, int32_t from, int32_t target) {
    const Block *block = block_at(r->graph, from);
    const Move *moves = block->move_count > 0 ? &r->graph->moves.items[block->first_move] : NULL;
    const Registers *registers = r->at_blocks[target];
    if (!registers) registers = choose_registers(r, from, target, moves, block->move_count);
    if (!registers) return;
    spill_what_target_expects(r, registers, from, target);

    Transfer transfers[REGISTER_COUNT + block->move_count];
    size_t count = 0;
    EACH_REGISTER (reg, registers->occupied) {
        Ref ref = registers->occupants[reg];
        if (node_at(r->graph, ref)->block == target || r->now.occupants[reg] == ref) continue;
        transfers[count++] = (Transfer){reg, .value = ref};
    }
    for (size_t i = 0; i < block->move_count; i++) {
        if (!lifetime_of(r, moves[i].phi)->is_needed) continue;
        int reg = register_of(registers, moves[i].phi);
        transfers[count++] =
            (Transfer){reg != NO_REGISTER ? reg : spill_home(r, moves[i].phi), .value = moves[i].value};
    }
    emit_transfers(r, transfers, count);
}
