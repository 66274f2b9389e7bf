// The format of register code. A frame's registers are its variables and then one for each depth of the
// bytecode's stack. An instruction names its operands wherever they are, so reading a variable costs neither
// an instruction nor a count; its flags say which operands are temporaries that it owns and must release.
#pragma once
#include "object/native.h"

typedef enum {
#define PLAIN(name, ...) DO_##name,
#define FAMILY(name, ...) DO_##name,
#define GENERAL(name, ...) DO_##name,
#include "vm/instructions.def"
#define PATH(family, name, ...) DO_##family##_##name,
#include "vm/paths.def"
    OPERATION_COUNT,
} Operation;

// The GENERAL rows come last in instructions.def, from this one on.
#define DO_FIRST_GENERAL DO_MAKE_CELL

enum { LISTED_OPERANDS = 4 };

// An instruction is the first two to five words of this, as instructions.def says.
typedef struct {
    uint16_t operation;
    uint8_t flags;
    uint8_t misses;  // See specialize.c.
    uint16_t a, b, c, d;
    int32_t number;  // A jump is a distance in bytes from this instruction.
    union {
        Value constant;  // Borrowed from the code object.
        uint16_t operands[LISTED_OPERANDS];
        int32_t exit;
        struct {
            uint32_t version, detail;  // What the inline cache was filled for.
        };
    };
    // What the inline cache found. It owns nothing: the versions vouch for it.
    union {
        Value cached;
        Value *cell;
        const Getter *getter;
        uint32_t next_shape;
        const Method *native;
    };
    uint32_t left_version;  // For an operator method, where `version` may be taken up by the constant.
} Instruction;

enum {
    // Register `a` holds nothing to release. This is the tag bit of an integer, so that one test of
    // `old value | flags` tells whether there is a count to drop.
    RESULT_IS_TEMPORARY = TAG_INT,
    RESULT_IS_DISCARDED = 1 << 1,  // On calls, stores and yields.
    JUMPS_IF_FALSE = 1 << 1,       // On branches.
    SUPER_IS_EXPLICIT = 1 << 2,    // On LOAD_SUPER_METHOD: super was given its two arguments.
    OWNS_FIRST = 1 << 3,           // `b`, or the first of the list; each further operand has the next bit.
    OWNS_CALLEE = OWNS_FIRST << LISTED_OPERANDS,
};

// Where a family's left, right and third operands come from.
typedef enum { READS_NOTHING, READS_B, READS_B_C, READS_B_K, READS_B_C_D, READS_CALLEE, READS_CALL_SLOTS } Sources;
// What becomes of its result.
typedef enum { TO_NOWHERE, TO_REGISTER, TO_CALL_RESULT, TO_CALL_SLOTS, TO_BRANCH, TO_LOOP } Delivery;

// For GENERAL rows: the number of inputs depends on the argument; the function writes its own outputs.
enum { BY_ARGUMENT = -1, IN_PLACE = -1 };
enum { GENERAL_WORDS = 2 };

// Each instruction's facts, as constants that handlers can fold.
enum {
#define PLAIN(name, words, listing) WORDS_##name = (words),
#define FAMILY(name, words, sources, delivery, listing) \
    WORDS_##name = (words), SOURCES_##name = (sources), DELIVERY_##name = (delivery),
#include "vm/instructions.def"
};

typedef struct {
    const char *name;
    const char *listing;
    uint16_t family;  // The instruction as translated; the operation itself unless it is a path.
    uint8_t words;
} OperationFacts;
extern const OperationFacts operation_facts[OPERATION_COUNT];

ALWAYS_INLINE Instruction *instruction_at(const void *base, ptrdiff_t bytes) {
    return (Instruction *)((const char *)base + bytes);
}

ALWAYS_INLINE Instruction *instruction_after(const Instruction *instruction, int words) {
    return instruction_at(instruction, words * (ptrdiff_t)sizeof(Value));
}

ALWAYS_INLINE Operation instruction_family(const Instruction *instruction) {
    return operation_facts[instruction->operation].family;
}

ALWAYS_INLINE bool owns_operand(const Instruction *instruction, int index) {
    return instruction->flags & (OWNS_FIRST << index);
}
