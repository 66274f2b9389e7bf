// The instructions of 3.12's stack bytecode. Each is listed once, here, and every fact about it derives from its row.
#pragma once
#include "object/code.h"

// Name, number, units of cache padding that follow it, which way it jumps, and how it changes the stack's depth:
// by a number, which the argument or its lowest bit may alter, or in a way that VARIES more than that.
#define BYTECODES(X)                                      \
    X(CACHE, 0, 0, NEXT, 0)                               \
    X(POP_TOP, 1, 0, NEXT, -1)                            \
    X(PUSH_NULL, 2, 0, NEXT, 1)                           \
    X(INTERPRETER_EXIT, 3, 0, NEXT, -1)                   \
    X(END_FOR, 4, 0, NEXT, -2)                            \
    X(END_SEND, 5, 0, NEXT, -1)                           \
    X(NOP, 9, 0, NEXT, 0)                                 \
    X(UNARY_NEGATIVE, 11, 0, NEXT, 0)                     \
    X(UNARY_NOT, 12, 0, NEXT, 0)                          \
    X(UNARY_INVERT, 15, 0, NEXT, 0)                       \
    X(RESERVED, 17, 0, NEXT, 0)                           \
    X(BINARY_SUBSCR, 25, 1, NEXT, -1)                     \
    X(BINARY_SLICE, 26, 0, NEXT, -2)                      \
    X(STORE_SLICE, 27, 0, NEXT, -4)                       \
    X(GET_LEN, 30, 0, NEXT, 1)                            \
    X(MATCH_MAPPING, 31, 0, NEXT, 1)                      \
    X(MATCH_SEQUENCE, 32, 0, NEXT, 1)                     \
    X(MATCH_KEYS, 33, 0, NEXT, 1)                         \
    X(PUSH_EXC_INFO, 35, 0, NEXT, 1)                      \
    X(CHECK_EXC_MATCH, 36, 0, NEXT, 0)                    \
    X(CHECK_EG_MATCH, 37, 0, NEXT, 0)                     \
    X(WITH_EXCEPT_START, 49, 0, NEXT, 1)                  \
    X(GET_AITER, 50, 0, NEXT, 0)                          \
    X(GET_ANEXT, 51, 0, NEXT, 1)                          \
    X(BEFORE_ASYNC_WITH, 52, 0, NEXT, 1)                  \
    X(BEFORE_WITH, 53, 0, NEXT, 1)                        \
    X(END_ASYNC_FOR, 54, 0, NEXT, -2)                     \
    X(CLEANUP_THROW, 55, 0, NEXT, -1)                     \
    X(STORE_SUBSCR, 60, 1, NEXT, -3)                      \
    X(DELETE_SUBSCR, 61, 0, NEXT, -2)                     \
    X(GET_ITER, 68, 0, NEXT, 0)                           \
    X(GET_YIELD_FROM_ITER, 69, 0, NEXT, 0)                \
    X(LOAD_BUILD_CLASS, 71, 0, NEXT, 1)                   \
    X(LOAD_ASSERTION_ERROR, 74, 0, NEXT, 1)               \
    X(RETURN_GENERATOR, 75, 0, NEXT, 0)                   \
    X(RETURN_VALUE, 83, 0, NEXT, -1)                      \
    X(SETUP_ANNOTATIONS, 85, 0, NEXT, 0)                  \
    X(LOAD_LOCALS, 87, 0, NEXT, 1)                        \
    X(POP_EXCEPT, 89, 0, NEXT, -1)                        \
    X(STORE_NAME, 90, 0, NEXT, -1)                        \
    X(DELETE_NAME, 91, 0, NEXT, 0)                        \
    X(UNPACK_SEQUENCE, 92, 1, NEXT, -1 PLUS_ARGUMENT)     \
    X(FOR_ITER, 93, 1, FORWARD, 1)                        \
    X(UNPACK_EX, 94, 0, NEXT, VARIES)                     \
    X(STORE_ATTR, 95, 4, NEXT, -2)                        \
    X(DELETE_ATTR, 96, 0, NEXT, -1)                       \
    X(STORE_GLOBAL, 97, 0, NEXT, -1)                      \
    X(DELETE_GLOBAL, 98, 0, NEXT, 0)                      \
    X(SWAP, 99, 0, NEXT, 0)                               \
    X(LOAD_CONST, 100, 0, NEXT, 1)                        \
    X(LOAD_NAME, 101, 0, NEXT, 1)                         \
    X(BUILD_TUPLE, 102, 0, NEXT, 1 LESS_ARGUMENT)         \
    X(BUILD_LIST, 103, 0, NEXT, 1 LESS_ARGUMENT)          \
    X(BUILD_SET, 104, 0, NEXT, 1 LESS_ARGUMENT)           \
    X(BUILD_MAP, 105, 0, NEXT, VARIES)                    \
    X(LOAD_ATTR, 106, 9, NEXT, 0 PLUS_BIT)                \
    X(COMPARE_OP, 107, 1, NEXT, -1)                       \
    X(IMPORT_NAME, 108, 0, NEXT, -1)                      \
    X(IMPORT_FROM, 109, 0, NEXT, 1)                       \
    X(JUMP_FORWARD, 110, 0, FORWARD, 0)                   \
    X(POP_JUMP_IF_FALSE, 114, 0, FORWARD, -1)             \
    X(POP_JUMP_IF_TRUE, 115, 0, FORWARD, -1)              \
    X(LOAD_GLOBAL, 116, 4, NEXT, 1 PLUS_BIT)              \
    X(IS_OP, 117, 0, NEXT, -1)                            \
    X(CONTAINS_OP, 118, 0, NEXT, -1)                      \
    X(RERAISE, 119, 0, NEXT, -1)                          \
    X(COPY, 120, 0, NEXT, 1)                              \
    X(RETURN_CONST, 121, 0, NEXT, 0)                      \
    X(BINARY_OP, 122, 1, NEXT, -1)                        \
    X(SEND, 123, 1, FORWARD, 0)                           \
    X(LOAD_FAST, 124, 0, NEXT, 1)                         \
    X(STORE_FAST, 125, 0, NEXT, -1)                       \
    X(DELETE_FAST, 126, 0, NEXT, 0)                       \
    X(LOAD_FAST_CHECK, 127, 0, NEXT, 1)                   \
    X(POP_JUMP_IF_NOT_NONE, 128, 0, FORWARD, -1)          \
    X(POP_JUMP_IF_NONE, 129, 0, FORWARD, -1)              \
    X(RAISE_VARARGS, 130, 0, NEXT, 0 LESS_ARGUMENT)       \
    X(GET_AWAITABLE, 131, 0, NEXT, 0)                     \
    X(MAKE_FUNCTION, 132, 0, NEXT, VARIES)                \
    X(BUILD_SLICE, 133, 0, NEXT, VARIES)                  \
    X(JUMP_BACKWARD_NO_INTERRUPT, 134, 0, BACKWARD, 0)    \
    X(MAKE_CELL, 135, 0, NEXT, 0)                         \
    X(LOAD_CLOSURE, 136, 0, NEXT, 1)                      \
    X(LOAD_DEREF, 137, 0, NEXT, 1)                        \
    X(STORE_DEREF, 138, 0, NEXT, -1)                      \
    X(DELETE_DEREF, 139, 0, NEXT, 0)                      \
    X(JUMP_BACKWARD, 140, 0, BACKWARD, 0)                 \
    X(LOAD_SUPER_ATTR, 141, 1, NEXT, -2 PLUS_BIT)         \
    X(CALL_FUNCTION_EX, 142, 0, NEXT, -2 LESS_BIT)        \
    X(LOAD_FAST_AND_CLEAR, 143, 0, NEXT, 1)               \
    X(EXTENDED_ARG, 144, 0, NEXT, 0)                      \
    X(LIST_APPEND, 145, 0, NEXT, -1)                      \
    X(SET_ADD, 146, 0, NEXT, -1)                          \
    X(MAP_ADD, 147, 0, NEXT, -2)                          \
    X(COPY_FREE_VARS, 149, 0, NEXT, 0)                    \
    X(YIELD_VALUE, 150, 0, NEXT, 0)                       \
    X(RESUME, 151, 0, NEXT, 0)                            \
    X(MATCH_CLASS, 152, 0, NEXT, -2)                      \
    X(FORMAT_VALUE, 155, 0, NEXT, VARIES)                 \
    X(BUILD_CONST_KEY_MAP, 156, 0, NEXT, 0 LESS_ARGUMENT) \
    X(BUILD_STRING, 157, 0, NEXT, 1 LESS_ARGUMENT)        \
    X(LIST_EXTEND, 162, 0, NEXT, -1)                      \
    X(SET_UPDATE, 163, 0, NEXT, -1)                       \
    X(DICT_MERGE, 164, 0, NEXT, -1)                       \
    X(DICT_UPDATE, 165, 0, NEXT, -1)                      \
    X(CALL, 171, 3, NEXT, -1 LESS_ARGUMENT)               \
    X(KW_NAMES, 172, 0, NEXT, 0)                          \
    X(CALL_INTRINSIC_1, 173, 0, NEXT, 0)                  \
    X(CALL_INTRINSIC_2, 174, 0, NEXT, -1)                 \
    X(LOAD_FROM_DICT_OR_GLOBALS, 175, 0, NEXT, 0)         \
    X(LOAD_FROM_DICT_OR_DEREF, 176, 0, NEXT, 0)

typedef enum {
#define X(name, number, caches, jump, effect) BC_##name = (number),
    BYTECODES(X)
#undef X
        BYTECODE_FIRST_WITH_ARGUMENT = 90,
    BYTECODE_COUNT = 256,
} Bytecode;

// Where control may go besides the next instruction: GOES_NEXT is not a jump.
typedef enum { GOES_NEXT, GOES_FORWARD, GOES_BACKWARD } JumpKind;

typedef struct {
    const char *name;  // NULL if no instruction has this number.
    uint8_t caches;
    uint8_t jump;      // A JumpKind.
    bool is_straight;  // It is known, and always leads to the next instruction.
    int8_t effect;     // See bytecode_stack_effect.
    int8_t added_bits, taken_bits;
} BytecodeInfo;
extern const BytecodeInfo bytecode_info[BYTECODE_COUNT];

enum { VARIES = INT8_MAX };
int bytecode_varying_effect(int opcode, int argument);

// The change in the stack's depth, which in 3.12 is the same whether or not the instruction jumps.
static inline int bytecode_stack_effect(int opcode, int argument) {
    const BytecodeInfo *info = &bytecode_info[opcode];
    if (UNLIKELY(info->effect == VARIES)) return bytecode_varying_effect(opcode, argument);
    return info->effect + (argument & info->added_bits) - (argument & info->taken_bits);
}

// Whether control never reaches the next instruction.
#define BYTECODE_ENDS_FLOW(opcode)                                                                 \
    ((opcode) == BC_RETURN_VALUE || (opcode) == BC_RETURN_CONST || (opcode) == BC_RAISE_VARARGS || \
     (opcode) == BC_RERAISE || (opcode) == BC_JUMP_FORWARD || (opcode) == BC_JUMP_BACKWARD ||      \
     (opcode) == BC_JUMP_BACKWARD_NO_INTERRUPT)
static inline bool bytecode_ends_flow(int opcode) { return BYTECODE_ENDS_FLOW(opcode); }

// The index of the unit after the instruction at `index` and its caches.
static inline int bytecode_next(int opcode, int index) { return index + 1 + bytecode_info[opcode].caches; }

// The index of the unit to which the jump at `index` goes. `argument` includes any EXTENDED_ARG before it.
static inline int bytecode_jump_target(int opcode, int index, int argument) {
    return bytecode_next(opcode, index) + (bytecode_info[opcode].jump == GOES_BACKWARD ? -argument : argument);
}

// The argument of CALL_INTRINSIC_1.
typedef enum {
    INTRINSIC_PRINT = 1,
    INTRINSIC_IMPORT_STAR,
    INTRINSIC_STOP_ITERATION_ERROR,
    INTRINSIC_ASYNC_GENERATOR_WRAP,
    INTRINSIC_UNARY_POSITIVE,
    INTRINSIC_LIST_TO_TUPLE,
    INTRINSIC_TYPE_VARIABLE,
    INTRINSIC_PARAMETER_SPECIFICATION,
    INTRINSIC_TYPE_VARIABLE_TUPLE,
    INTRINSIC_SUBSCRIPT_GENERIC,
    INTRINSIC_TYPE_ALIAS,
} UnaryIntrinsic;

// The argument of CALL_INTRINSIC_2.
typedef enum {
    INTRINSIC_PREPARE_RERAISE_STAR = 1,
    INTRINSIC_TYPE_VARIABLE_WITH_BOUND,
    INTRINSIC_TYPE_VARIABLE_WITH_CONSTRAINTS,
    INTRINSIC_SET_FUNCTION_TYPE_PARAMETERS,
} BinaryIntrinsic;

// BINARY_OP's argument is a BinaryOp, plus this for the in-place form.
enum { BINARY_OP_IN_PLACE = 13 };
// COMPARE_OP's argument is a CompareOp shifted by this, over a mask of the outcomes that make it true.
enum { COMPARE_OP_SHIFT = 4 };
// The bits of MAKE_FUNCTION's argument: what lies under the code object, deepest first.
enum {
    MAKE_FUNCTION_DEFAULTS = 1,
    MAKE_FUNCTION_KEYWORD_DEFAULTS = 2,
    MAKE_FUNCTION_ANNOTATIONS = 4,
    MAKE_FUNCTION_CLOSURE = 8,
};
// FORMAT_VALUE's argument.
enum { CONVERT_NOTHING, CONVERT_STR, CONVERT_REPR, CONVERT_ASCII, CONVERT_MASK = 3, FORMAT_HAS_SPECIFICATION = 4 };
// RESUME's argument.
enum { RESUME_AT_START, RESUME_AFTER_YIELD, RESUME_AFTER_YIELD_FROM, RESUME_AFTER_AWAIT };
// GET_AWAITABLE's argument: what produced the value.
enum { AWAIT_EXPRESSION, AWAIT_ENTER, AWAIT_EXIT };
// LOAD_SUPER_ATTR's argument is the name's index shifted over these.
enum { SUPER_LOADS_METHOD = 1, SUPER_HAS_ARGUMENTS = 2, SUPER_NAME_SHIFT = 2 };
