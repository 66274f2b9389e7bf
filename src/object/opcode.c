// The facts about each bytecode instruction, derived from the table in opcode.h.
#include "object/opcode.h"

#define PLUS_BIT , .added_bits = 1
#define LESS_BIT , .taken_bits = 1
#define PLUS_ARGUMENT , .added_bits = ~0
#define LESS_ARGUMENT , .taken_bits = ~0

const BytecodeInfo bytecode_info[BYTECODE_COUNT] = {
#define X(name, number, caches, jump, effect) \
    [number] = {#name, caches, GOES_##jump, GOES_##jump == GOES_NEXT && !BYTECODE_ENDS_FLOW(number), effect},
    BYTECODES(X)
#undef X
};

int bytecode_varying_effect(int opcode, int argument) {
    switch (opcode) {
        case BC_UNPACK_EX: return (argument & UINT8_MAX) + (argument >> 8);
        case BC_BUILD_MAP: return 1 - 2 * argument;
        case BC_MAKE_FUNCTION: return -__builtin_popcount(argument & (2 * MAKE_FUNCTION_CLOSURE - 1));
        case BC_BUILD_SLICE: return argument == 3 ? -2 : -1;
        default: return argument & FORMAT_HAS_SPECIFICATION ? -1 : 0;
    }
}
