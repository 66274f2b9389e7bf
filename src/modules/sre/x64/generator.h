// A pattern as x86-64 code: what the files of this folder share.
#pragma once
#include "jit/x64/assembler.h"
#include "modules/sre/machine.h"

// RAX, RCX and the vector registers are scratch.
enum {
    POSITION = RBX,
    DATA = R12,
    END = R13,
    REGISTERS = RBP,
    CHOICES = R14,  // These two point just past the tops of their stacks.
    TRAIL = R15,
    MATCHER = RDI,
    GOAL = R8,
    START = R9,  // Of the attempt.
    STACKS = R10,
    SAVED = R11,  // These three hold values only within a node.
    LIMIT = RSI,
    DETAIL = RDX,
};
enum { WORD = sizeof(ssize_t), HALF = sizeof(int32_t) };

// Some characters. If it has NEXT_WIDE, `class` is asked about each wide one, unless that is NULL.
typedef struct {
    Lookahead members;
    const Class *class;
} CharacterSet;

typedef struct SetTable SetTable;
typedef VECTOR(SetTable *) SetTables;

// A table for the code to jump through, which is filled in once the code has an address.
typedef struct {
    uintptr_t targets[NEXT_COUNT];  // Labels until then.
} JumpTable;

typedef struct {
    Assembler assembler;
    Program *program;
    int width;
    int fail, give_up;     // Labels. The first goes back to the latest choice. A node's own is its number.
    SetTables set_tables;  // The program's own.
    VECTOR(JumpTable *) jump_tables;
} Generator;

// Shorthand for instructions on whole words

static inline void emit(Generator *g, Opcode opcode, int reg, Place place) {
    emit_instruction(&g->assembler, opcode, WORD, reg, place);
}

static inline void jump(Generator *g, int label) { emit_branch(&g->assembler, CC_ALWAYS, label); }

static inline void add_constant(Generator *g, int reg, int32_t amount) {
    emit_immediate(&g->assembler, X64_ADD, WORD, in_register(reg), amount);
}

// Jumps if `reg` stands in that relation to `other`.
static inline void jump_if(Generator *g, int reg, ConditionCode relation, Place other, int label) {
    emit(g, X64_CMP, reg, other);
    emit_branch(&g->assembler, relation, label);
}

static inline void jump_if_constant(Generator *g, Place place, ConditionCode relation, int32_t constant, int label) {
    emit_immediate(&g->assembler, X64_CMP, WORD, place, constant);
    emit_branch(&g->assembler, relation, label);
}

// A new label, bound to what is emitted next.
static inline int label_here(Generator *g) {
    int label = new_label(&g->assembler);
    bind_label(&g->assembler, label);
    return label;
}

// characters.c. Each of these may change the scratch registers, and no others that it does not mention.

CharacterSet set_of_class(const Class *class);
// Calls `function(matcher, argument, POSITION, LIMIT)`, and leaves its result in RAX.
void emit_matcher_call(Generator *g, const void *function, const void *argument);
// Puts in RAX what comes next, as a Lookahead numbers it.
void emit_load_next(Generator *g);
void emit_test_next(Generator *g, const Lookahead *accepted, int otherwise);
// Moves POSITION past one character, which must be of the set and before `limit`.
void emit_take_one(Generator *g, const CharacterSet *set, int limit, int otherwise);
// Moves POSITION past the characters of the set, but not past LIMIT.
void emit_skip_set(Generator *g, const CharacterSet *set, bool may_be_long);
// For a node that makes no choice: a character, a text, a class, an anchor or a back reference. May change DETAIL.
void emit_subject_step(Generator *g, const Node *node, int otherwise);

// nodes.c

// The stacks are as the matcher's, with addresses in place of nodes and counts. One pair serves all patterns, since
// nothing interrupts the code. It takes memory only as far as it is used.
typedef struct {
    const void *resumption;  // Which finds the position and the detail in their registers.
    ssize_t position, detail;
    const void *trail;
} MachineChoice;

typedef struct {
    ssize_t *place;
    ssize_t value;
} MachineChange;

enum { MACHINE_STACK_DEPTH = 16384 };

typedef struct {
    MachineChoice choices[MACHINE_STACK_DEPTH];
    MachineChange trail[MACHINE_STACK_DEPTH];
} MachineStacks;

// Emits `first` and all that it leads to. A complete match goes to `accept`.
void emit_pattern_nodes(Generator *g, const Node *first, int accept);
void emit_push_choice(Generator *g, int resumption);
// What stands at the label `fail`.
void emit_backtracking(Generator *g);
