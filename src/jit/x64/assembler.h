// Encoding x86-64 instructions. Code is written to three sections, so that what seldom runs stays out of the way.
#pragma once
#include "base/vector.h"

typedef enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    XMM0 = 16,
    XMM14 = 30,
    XMM15,
    REGISTER_COUNT
} Register;
enum { NO_REGISTER = -1 };

static inline bool is_float_register(int reg) { return reg >= XMM0; }

// Opcodes, with any mandatory prefix and 0x0F escape in the higher bytes. Unless it says otherwise, the register
// operand is the destination.
typedef enum {
    X64_ADD = 0x03,
    X64_OR = 0x0B,
    X64_AND = 0x23,
    X64_SUB = 0x2B,
    X64_XOR = 0x33,
    X64_CMP_REVERSED = 0x39,  // The register operand is the second.
    X64_CMP = 0x3B,
    X64_IMUL_IMMEDIATE = 0x69,
    X64_TEST = 0x85,
    X64_STORE_BYTE = 0x88,
    X64_STORE = 0x89,
    X64_MOV = 0x8B,
    X64_LEA = 0x8D,
    X64_MOVAPS = 0x0F28,
    X64_CMOV = 0x0F40,  // Plus a ConditionCode.
    X64_ANDPS = 0x0F54,
    X64_XORPS = 0x0F57,
    X64_IMUL = 0x0FAF,
    X64_LOAD_BYTE = 0x0FB6,
    X64_LOAD_HALF = 0x0FB7,
    X64_BSF = 0x0FBC,
    X64_UCOMISD = 0x660F2E,
    X64_PCMPEQB = 0x660F74,
    X64_PSRLW = 0x660FD1,
    X64_PMOVMSKB = 0x660FD7,
    X64_PAND = 0x660FDB,
    X64_MOVDQU = 0xF30F6F,
    X64_MOVQ_TO_FLOAT = 0x660F6E,
    X64_MOVQ_FROM_FLOAT = 0x660F7E,  // The register operand is the source.
    X64_LOAD_FLOAT = 0xF20F10,
    X64_STORE_FLOAT = 0xF20F11,
    X64_CVTSI2SD = 0xF20F2A,
    X64_CVTTSD2SI = 0xF20F2C,
    X64_SQRTSD = 0xF20F51,
    X64_ADDSD = 0xF20F58,
    X64_MULSD = 0xF20F59,
    X64_SUBSD = 0xF20F5C,
    X64_DIVSD = 0xF20F5E,
} Opcode;

// Instructions with one operand: the opcode, and above it the digit that stands in the register field.
#define X64_GROUP(opcode, digit) ((opcode) | (digit) << 8)
typedef enum {
    X64_ROL = X64_GROUP(0xC1, 0),  // These five take a count.
    X64_ROR = X64_GROUP(0xC1, 1),
    X64_SHL = X64_GROUP(0xC1, 4),
    X64_SHR = X64_GROUP(0xC1, 5),
    X64_SAR = X64_GROUP(0xC1, 7),
    X64_MUL = X64_GROUP(0xF7, 4),
    X64_DIV = X64_GROUP(0xF7, 6),
    X64_INC = X64_GROUP(0xFF, 0),
    X64_DEC = X64_GROUP(0xFF, 1),
    X64_CALL_INDIRECT = X64_GROUP(0xFF, 2),
    X64_JUMP_INDIRECT = X64_GROUP(0xFF, 4),
} GroupOpcode;

// Each is next to its opposite.
typedef enum {
    CC_OVERFLOW = 0x0,
    CC_BELOW = 0x2,
    CC_ABOVE_EQUAL = 0x3,
    CC_EQUAL = 0x4,
    CC_NOT_EQUAL = 0x5,
    CC_BELOW_EQUAL = 0x6,
    CC_ABOVE = 0x7,
    CC_PARITY = 0xA,
    CC_NO_PARITY = 0xB,
    CC_LESS = 0xC,
    CC_GREATER_EQUAL = 0xD,
    CC_LESS_EQUAL = 0xE,
    CC_GREATER = 0xF,
    CC_ALWAYS = 0x10,
} ConditionCode;

// An instruction's other operand: a register, or base + index * scale + displacement, with any part left out.
typedef struct {
    bool is_register;
    int8_t base, index;
    uint8_t scale;
    int32_t displacement;
} Place;

static inline Place in_register(int reg) { return (Place){true, (int8_t)reg, NO_REGISTER, 1}; }
static inline Place in_memory(int base, int64_t displacement) {
    return (Place){false, (int8_t)base, NO_REGISTER, 1, (int32_t)displacement};
}
static inline bool fits_int32(int64_t value) { return value == (int32_t)value; }

typedef enum { HOT_SECTION, ASIDE_SECTION, COLD_SECTION, SECTION_COUNT } Section;

typedef struct {
    Section section;
    uint32_t offset;
} Spot;

typedef struct {
    Spot spot;  // Of a 32-bit displacement.
    int label;  // Or negative, for `address`.
    const void *address;
} Reference;

typedef struct {
    VECTOR(uint8_t) sections[SECTION_COUNT];
    Section section;
    VECTOR(Spot) labels;
    VECTOR(Reference) references;
    bool lacks_memory;
} Assembler;

void assembler_free(Assembler *a);
Spot assembler_spot(const Assembler *a);
int new_label(Assembler *a);
void bind_label(Assembler *a, int label);
// Makes `label` stand for wherever `other` is, or will be.
void alias_label(Assembler *a, int label, int other);
void patch_int32(Assembler *a, Spot spot, int32_t value);
size_t assembler_size(const Assembler *a);
// Lays the sections end to end in code memory, ready to run. NULL if memory ran out, now or before.
void *assembler_install(const Assembler *a);
size_t label_offset(const Assembler *a, int label);

// `size` is that of the operands, in bytes.
void emit_instruction(Assembler *a, Opcode opcode, int size, int reg, Place place);
void emit_group(Assembler *a, GroupOpcode opcode, Place place);
void emit_shift(Assembler *a, GroupOpcode opcode, int reg, int count);
// X64_SHL, X64_SHR or X64_SAR by a register. These are BMI2's, which need no particular one.
void emit_variable_shift(Assembler *a, GroupOpcode opcode, int target, int source, int count);
// So is this.
void emit_rotate_right(Assembler *a, int target, int source, int count);
// X64_ADD to X64_CMP, or X64_TEST.
void emit_immediate(Assembler *a, Opcode opcode, int size, Place place, int32_t value);
void emit_multiply_immediate(Assembler *a, int target, int source, int32_t value);
void emit_store_immediate(Assembler *a, int size, Place place, int32_t value);
// Neither of these two changes the flags.
void emit_load_constant(Assembler *a, int reg, int64_t value);
void emit_move(Assembler *a, int target, int source);
void emit_load_label(Assembler *a, int reg, int label);
// SSSE3's PSHUFB, between two of the first eight vector registers.
void emit_byte_shuffle(Assembler *a, int table, int indexes);
// Moves the stack pointer by an amount that is patched in at the spot that it gives.
Spot emit_stack_adjustment(Assembler *a, Opcode opcode);

void emit_push(Assembler *a, int reg);
void emit_pop(Assembler *a, int reg);
void emit_return(Assembler *a);
void emit_branch(Assembler *a, ConditionCode code, int label);
void emit_call_to_label(Assembler *a, int label);
// A jump over the few instructions up to end_skip.
Spot begin_skip(Assembler *a, ConditionCode code);
void end_skip(Assembler *a, Spot skip);
// To a C function. A far one takes RAX.
void emit_call(Assembler *a, const void *function);
void emit_tail_call(Assembler *a, const void *function);
