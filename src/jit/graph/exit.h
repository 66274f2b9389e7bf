// Exits from compiled code, and what each owes the interpreter.
//
// Compiled code leaves undone whatever nobody can see: a variable may be only in a machine register, a reference
// uncounted, an object unallocated, a frame unpushed. An exit lists those debts as a small program for a stack
// machine, which deoptimize.c runs. The lists are kept for as long as the code is, so they are packed.
#pragma once
#include "base/vector.h"
#include "object/heap.h"
#include "vm/routine.h"

// A node's index. The first node is never used, so zero means none.
typedef int32_t Ref;
enum { NO_REF = 0 };

typedef enum {
    EXIT_SURPRISED,   // A guess was wrong.
    EXIT_MISMATCHED,  // So was the last guess that there is for the instruction.
    EXIT_UNEXPLORED,  // The instruction had never run when the code was compiled.
    EXIT_UNBOXABLE,   // A float that was computed earlier needs the heap.
    EXIT_FINALIZER,   // A release ran Python code.
    EXIT_RAISING,     // The instruction is going to raise.
    EXIT_PLANNED,     // The interpreter is simply better placed.
    EXIT_POLL,        // An interrupt is pending.
    EXIT_RETURNED,    // A call raised or spoilt the code. The operand is what it gave.
    EXIT_STEPPED,     // The same for a step function. The operand is the next instruction, or NULL.
} ExitReason;

// What becomes of the value that a call gives, or that an inlined frame returns.
typedef enum {
    COMPLETES_PLAINLY,      // It is the instruction's result.
    COMPLETES_INITIALIZER,  // It must be None, and the result waits in register `d`.
    COMPLETES_OPERATOR,     // It may be NotImplemented, and the operands wait in the registers from `d`.
    COMPLETES_STORE,        // It is dropped, and a __setitem__'s operands wait in the registers from `a`.
    COMPLETES_TRUTH,        // Its truth is the result.
    COMPLETES_RESUMPTION,   // It is the next item, unless the instruction's generator has now finished.
    // The same for a call of one of these, whose answer so far waits in register `d`, and its generator in the next.
    COMPLETES_SUM,
    COMPLETES_ANY,
    COMPLETES_ALL,
} Completion;

static inline bool resumes_generator(Completion completion) { return completion >= COMPLETES_RESUMPTION; }
static inline bool reduces_generator(Completion completion) { return completion > COMPLETES_RESUMPTION; }
static inline int register_of_generator(const Instruction *ip, Completion completion) {
    if (reduces_generator(completion)) return ip->d + 1;
    return ip->operation == DO_SEND ? ip->c : ip->b;
}

// How to make an object. Its fields are the words after its header.
//
// One that is optional is in a variable which may still be unbound, as one that a loop assigns is at the loop's head.
// Its fields are all numbers, and are followed by one more, which is zero if there is no object.
typedef struct {
    Type *type;
    uint32_t shape;
    uint16_t size;
    uint8_t space;
    uint8_t field_count;
    uint8_t raw_fields;  // A bit for each that is a C integer, and is known to the builder as an int.
    bool is_optional;
} Blueprint;
enum { MOST_FIELDS = 8 };

static inline int blueprint_part_count(const Blueprint *blueprint) {
    return blueprint->field_count + blueprint->is_optional;
}
static inline bool same_layout(const Blueprint *a, const Blueprint *b) {
    return a->type == b->type && a->shape == b->shape && a->field_count == b->field_count && a->size == b->size;
}

// How a debt's value is made. The first five read it from `where`.
typedef enum {
    OWED_COUNTED,    // A Value with its reference.
    OWED_BORROWED,   // One that is still to be counted.
    OWED_INT,        // An untagged int.
    OWED_WIDE,       // An unsigned one.
    OWED_DOUBLE,     // A float.
    OWED_EMPTIES,    // `where` registers in a row that hold nothing.
    OWED_AGAIN,      // Another reference to what the exit's debt number `where` made.
    OWED_OPERATION,  // BinaryOp `where` on two ints, popped.
    OWED_OBJECT,     // Blueprint `where`, with its fields popped.
} DebtSource;

// Where it goes, if not to the frame at some depth of inlining.
enum { MOST_DEPTH = 8, TO_STACK = MOST_DEPTH, TO_RELEASE, TO_OPERAND };

// An exit for a release has at most this many more to make.
enum { MOST_DYING = 64 };

typedef struct {
    uint8_t source, destination;
    uint16_t word;  // Within the frame.
    int32_t where;  // In a graph a Ref; in machine code a Location.
} Debt;

static inline bool debt_reads_value(const Debt *debt) { return debt->source <= OWED_DOUBLE; }

// A function's part in the compiled code: the outermost, or one that is inlined.
typedef struct {
    Routine *routine;
    Instruction *call;  // In the parent.
    uint16_t parent;
    uint8_t depth, completion;
} Inlining;

typedef struct {
    uint32_t first_debt;
    uint16_t debt_count;
    uint16_t inlining;
    // Words into the routine: the instruction in progress, and the one to go on at, which may be the same.
    uint16_t position, resumption;
    uint16_t count;  // How often it has been taken.
    uint8_t reason : 4, completion : 4;
    uint8_t linked_count : 4;    // How many of the frames are real already.
    bool may_teach_raising : 1;  // An exception that leaves here would be followed, if that were known to be common.
} Exit;

typedef struct {
    VECTOR(Exit) exits;  // The first is never used.
    VECTOR(Debt) debts;
    VECTOR(Inlining) inlinings;
    VECTOR(Blueprint) blueprints;
} ExitTable;

static inline void exit_table_free(ExitTable *table) {
    vector_free(&table->exits);
    vector_free(&table->debts);
    vector_free(&table->inlinings);
    vector_free(&table->blueprints);
}
