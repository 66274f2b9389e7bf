// The facts about each bytecode instruction, derived from the table in opcode.h.
#include "object/opcode.h"

const BytecodeInfo bytecode_info[BYTECODE_COUNT] = {
#define X(name, number, caches, jump, effect) [number] = {#name, caches, GOES_##jump, effect},
    BYTECODES(X)
#undef X
};

int bytecode_varying_effect(int opcode, int argument) {
    switch (opcode) {
        case BC_UNPACK_SEQUENCE: return argument - 1;
        case BC_UNPACK_EX: return (argument & UINT8_MAX) + (argument >> 8);
        case BC_BUILD_MAP: return 1 - 2 * argument;
        case BC_BUILD_CONST_KEY_MAP:
        case BC_RAISE_VARARGS: return -argument;
        case BC_LOAD_ATTR: return argument & 1;
        case BC_LOAD_GLOBAL: return 1 + (argument & 1);
        case BC_LOAD_SUPER_ATTR: return (argument & SUPER_LOADS_METHOD) - 2;
        case BC_CALL: return -1 - argument;
        case BC_CALL_FUNCTION_EX: return -2 - (argument & 1);
        case BC_MAKE_FUNCTION: return -__builtin_popcount(argument & (2 * MAKE_FUNCTION_CLOSURE - 1));
        case BC_BUILD_SLICE: return argument == 3 ? -2 : -1;
        case BC_FORMAT_VALUE: return argument & FORMAT_HAS_SPECIFICATION ? -1 : 0;
        default: return 1 - argument;  // It builds a tuple, list, set or str.
    }
}
