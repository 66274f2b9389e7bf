// Building a graph from register code: the builder's model of the frame, and the words that lowering is written in.
//
// Compiled code runs on the interpreter's own frame. Variables are always up to date in it, so anything may look at
// them at any time. Temporaries are not: one stays a node, unboxed and uncounted, for as long as it can, and what the
// frame is owed is settled at a branch, before a call, or by the exit that finds it so.
//
// Two rules keep that sound. An instruction makes all its guards before it has any effect or gives up an operand, so
// that the interpreter can simply run it again. And before anything is released or any other code runs, every
// temporary that is only borrowed gets a count of its own.
#pragma once
#include "jit/graph.h"

typedef enum {
    HELD_BY_FRAME,  // The register is up to date.
    HELD_OWNED,     // Only the node has the value, and a count.
    HELD_BORROWED,  // Only the node has the value; the count is still to be taken.
    HELD_LENT,      // Only the node has the value, a constant that is never to be counted.
} Holding;

typedef struct {
    Ref value;    // NO_REF if it must be loaded.
    Facts facts;  // Meaningful only then; otherwise the node has them.
    Holding holding;
} RegisterState;

// A value that an instruction works on or gives.
typedef struct {
    Ref value;
    int consumed;   // The temporary that it came from, if the instruction uses that up; or -1.
    bool is_owned;  // Of a result; an operand's count is its register's business.
} Operand;

typedef struct {
    Facts *facts;  // Of each register on entry; NULL until something leads here.
    uint32_t position;
} Block;

// What earlier compilations have taught about an instruction.
enum { LESSON_SURPRISES = 0x0F, LESSON_OPEN_ENTRY = 0x10 };
// After one surprise the JIT drops its own guesses about an instruction; after two, the interpreter's as well.
enum { DOUBTS_GUESSES = 1, DOUBTS_FEEDBACK = 2 };

typedef struct {
    Graph graph;
    Routine *routine;
    const uint8_t *lessons;  // One for each word of the routine.
    bool boxes_at_once;      // A float that could not be boxed has surprised an instruction that merely came after it.
    int register_count;
    RegisterState *registers;

    VECTOR(Block) blocks;
    int *block_at;  // For each word of the routine: the block that starts there, or -1.
    int current_block;
    bool is_reachable;
    bool has_called;  // Since the last instruction began, so a tracer may have been set.
    bool needs_another_pass;

    Instruction *ip;
    const Site *site;
    Operand left, right, third;
    Operand result, method;
} Builder;

// Nodes

static inline Node *node_of(const Builder *b, Ref ref) { return node_at(&b->graph, ref); }
static inline unsigned kinds_of(const Builder *b, Ref ref) { return node_of(b, ref)->facts.kinds; }

Ref word(Builder *b, int64_t value);
#define ADDRESS(b, pointer) word(b, (int64_t)(intptr_t)(pointer))
// A Value that will outlive the routine.
Ref literal(Builder *b, Value value);
Ref operate(Builder *b, NodeKind kind, Ref left, Ref right);
Ref operate_checked(Builder *b, NodeKind kind, Ref left, Ref right);
Ref index_into(Builder *b, Ref base, Ref index, int scale);
// Records that `value` is among `kinds`, and gives it.
Ref known_as(Builder *b, Ref value, unsigned kinds);
Ref frame_pointer(Builder *b);
Ref thread_pointer(Builder *b);
Ref type_pointer(Builder *b, Ref value);
Ref test(Builder *b, Condition condition, Ref left, Ref right);

Ref load(Builder *b, Ref base, int64_t offset, int size);
void store(Builder *b, Ref base, int64_t offset, int size, Ref value);
#define FIELD_SIZE(structure, field) ((int)sizeof(__typeof__(((structure *)0)->field)))
#define LOAD(b, base, structure, field) load(b, base, offsetof(structure, field), FIELD_SIZE(structure, field))
#define STORE(b, base, structure, field, value) \
    store(b, base, offsetof(structure, field), FIELD_SIZE(structure, field), value)
Ref load_value(Builder *b, Ref base, int64_t offset, unsigned kinds);

// A value as a word, and as a double. Boxing is a guard.
Ref boxed(Builder *b, Ref value);
Ref unboxed(Builder *b, Ref value);

// Guards. Each exits to the current instruction unless its condition holds.

void guard(Builder *b, Condition condition, Ref left, Ref right);
void guard_for(Builder *b, ExitReason reason, Condition condition, Ref left, Ref right);
// Exits to the instruction `ip`, which is a node.
void guard_or_go_to(Builder *b, Ref ip, Condition condition, Ref left, Ref right);
// For what an __init__ or an operator method returned. If it fails, the call is completed with an exception.
void guard_completion(Builder *b, ExitReason reason, Condition condition, Ref returned, Ref right);
void guard_no_error(Builder *b, Ref result);
void guard_no_interrupt(Builder *b);
void guard_kinds(Builder *b, Ref value, unsigned kinds);
void guard_type(Builder *b, Ref value, const Type *type);
void leave_block(Builder *b, ExitReason reason);
// Whether the JIT may still guess about the current instruction, beyond what the interpreter has recorded.
bool may_guess(const Builder *b);

// Registers and counts

static inline int64_t register_offset(int index) {
    return (int64_t)(offsetof(Frame, registers) + (size_t)index * sizeof(Value));
}

Ref register_read(Builder *b, int index);
Facts register_facts(const Builder *b, int index);
// Says that something else has written the register.
void register_forget(Builder *b, int index);
// Stores a result in a temporary, or in a variable, whose old value it releases. For that it must be boxed already.
void register_write(Builder *b, int index, Operand value);

static inline Operand borrowed(Ref value) { return (Operand){value, -1, false}; }
static inline Operand owned(Ref value) { return (Operand){value, -1, true}; }
Operand operand_read(Builder *b, int index, bool is_consumed);
// Uses an operand up: the first gives a reference to it, and the second releases it if that is due.
Ref operand_take(Builder *b, Operand *operand);
void operand_drop(Builder *b, Operand *operand);
// Whether dropping it would release anything.
bool operand_has_count(const Builder *b, const Operand *operand);
// Makes a result owned, and gives its node.
Ref result_own(Builder *b, Operand *result);
void add_retain(Builder *b, Ref value);
void add_release(Builder *b, Ref value);

// Brings the temporaries below stack depth `depth` up to date in the frame. This may guard.
void settle(Builder *b, int depth);

// Calls

// A C function that runs no Python code and does not raise.
Ref call_leaf(Builder *b, Ref function, const Ref *arguments, int count);
// Must come before a call that may: settles the stack, counts the operands and records the instruction.
void prepare_call(Builder *b);
Ref call_prepared(Builder *b, NodeKind kind, Ref function, const Ref *arguments, int count);
#define REFS(...) (const Ref[]){__VA_ARGS__}, (int)(sizeof((Ref[]){__VA_ARGS__}) / sizeof(Ref))

// Blocks. Every temporary must be settled before leaving for one.

int block_at(const Builder *b, const Instruction *ip);
void block_admit(Builder *b, int block);
void block_begin(Builder *b, int block);
void branch(Builder *b, Condition condition, Ref left, Ref right, int block);
void jump(Builder *b, int block);
