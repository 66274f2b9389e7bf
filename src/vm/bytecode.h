// Reading 3.12's bytecode an instruction at a time, and surveying its flow.
#pragma once
#include "object/opcode.h"
#include "vm/routine.h"

typedef struct {
    int start;  // Where its EXTENDED_ARG prefixes begin, and so where a jump to it lands.
    int unit;   // Of the opcode itself.
    int next;
    int opcode, argument;
    const CodeUnit *following;  // Where `next` is in Code.packed.
} Decoded;

// The instruction at `start`, which is `packed`.
ALWAYS_INLINE Decoded bytecode_decode(const Code *code, int start, const CodeUnit *packed) {
    int unit = start;
    unsigned argument = packed->argument;
    while (UNLIKELY(packed->opcode == BC_EXTENDED_ARG) && unit + 1 < code->unit_count) {
        argument = (argument << 8 | (++packed)->argument) & INT32_MAX;
        unit++;
    }
    return (Decoded){start, unit, bytecode_next(packed->opcode, unit), packed->opcode, (int)argument, packed + 1};
}

ALWAYS_INLINE Decoded bytecode_at(const Code *code, const UnitFacts *units, int start) {
    return bytecode_decode(code, start, &code->packed[units[start].index]);
}

ALWAYS_INLINE bool bytecode_jumps(Decoded instruction) { return bytecode_info[instruction.opcode].jump != GOES_NEXT; }

// Where it jumps to. A loop that ends drops its own iterator, and so steps over the END_FOR.
ALWAYS_INLINE int bytecode_destination(Decoded instruction) {
    int target = bytecode_jump_target(instruction.opcode, instruction.unit, instruction.argument);
    return instruction.opcode == BC_FOR_ITER ? target + 1 : target;
}

// The first RESUME. What comes before it sets the frame up, and is shown to no program.
int bytecode_first_visible(const Code *code);

// Fills in all of `units` but their positions, and gives the greatest depth; or -1 if the code is malformed.
// `waiting` is room for a number for each instruction.
int bytecode_survey(const Code *code, UnitFacts *units, const Landing *landings, size_t landing_count, int *waiting);
