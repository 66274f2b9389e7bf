// Reading 3.12's bytecode an instruction at a time, and surveying its flow.
#pragma once
#include "object/opcode.h"
#include "vm/routine.h"

typedef struct {
    int start;  // Where its EXTENDED_ARG prefixes begin, and so where a jump to it lands.
    int unit;   // Of the opcode itself.
    int next;
    int opcode, argument;
} Decoded;

// The code must be unpacked, as it is while it is being translated and once it has been traced.
ALWAYS_INLINE Decoded bytecode_decode(const Code *code, int start) {
    int unit = start;
    unsigned argument = code->units[unit].argument;
    while (code->units[unit].opcode == BC_EXTENDED_ARG && unit + 1 < code->unit_count) {
        argument = argument << 8 | code->units[++unit].argument;
    }
    int opcode = code->units[unit].opcode;
    return (Decoded){start, unit, bytecode_next(opcode, unit), opcode, (int)(argument & INT32_MAX)};
}

ALWAYS_INLINE bool bytecode_jumps(Decoded instruction) { return bytecode_info[instruction.opcode].jump != GOES_NEXT; }

// Where it jumps to. A loop that ends drops its own iterator, and so steps over the END_FOR.
ALWAYS_INLINE int bytecode_destination(Decoded instruction) {
    int target = bytecode_jump_target(instruction.opcode, instruction.unit, instruction.argument);
    return instruction.opcode == BC_FOR_ITER ? target + 1 : target;
}

// The first RESUME. What comes before it sets the frame up, and is shown to no program.
int bytecode_first_visible(const Code *code);

// Fills in each unit's `depth` and `is_label`, and gives the greatest depth as an int.
Value bytecode_survey(Thread *t, const Code *code, UnitFacts *units);
