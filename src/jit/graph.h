// The JIT's intermediate form: machine-level operations in static single assignment.
//
// A graph is a list of blocks. A block is entered only at its top and may leave anywhere, by a branch to another block
// or by an exit to the interpreter. No value flows between blocks but through the frame, so there are no phi nodes,
// and every node dominates the rest of its block. That makes it cheap to reuse an earlier node in place of a new one.
#pragma once
#include "base/vector.h"
#include "vm/tier.h"

// Name, whether it has a result (W a word, F a double, N none), and whether an unused one can be dropped.
#define NODE_KINDS(X)                                                                           \
    X(LABEL, N, false) /* Starts block `constant`. */                                           \
    X(ENTRY, N, false) /* Starts a block that is called: a RoutineEntry. */                     \
    X(CONSTANT, W, true)                                                                        \
    X(FLOAT_CONSTANT, F, true)                                                                  \
    X(FRAME, W, true)                                                                           \
    X(STACK, W, true)  /* The C stack pointer. */                                               \
    X(GIVEN, W, true)  /* An entry's second argument. */                                        \
    X(LOAD, W, true)   /* `detail` bytes at address + `constant`, unsigned. */                  \
    X(STORE, N, false) /* Address, value. */                                                    \
    X(ADD, W, true)                                                                             \
    X(SUBTRACT, W, true)                                                                        \
    X(MULTIPLY, W, true)                                                                        \
    X(AND, W, true)                                                                             \
    X(OR, W, true)                                                                              \
    X(XOR, W, true)                                                                             \
    X(SHIFT_LEFT, W, true)                                                                      \
    X(SHIFT_RIGHT, W, true)  /* Keeps the sign. */                                              \
    X(INDEX, W, true)        /* Address + index * `detail`. */                                  \
    X(FLOOR_DIVIDE, W, true) /* These two need a positive divisor. */                           \
    X(MODULO, W, true)                                                                          \
    X(ADD_CHECKED, W, false) /* These three exit on overflow. */                                \
    X(SUBTRACT_CHECKED, W, false)                                                               \
    X(MULTIPLY_CHECKED, W, false)                                                               \
    X(FLOAT_ADD, F, true)                                                                       \
    X(FLOAT_SUBTRACT, F, true)                                                                  \
    X(FLOAT_MULTIPLY, F, true)                                                                  \
    X(FLOAT_DIVIDE, F, true)                                                                    \
    X(UNBOX, F, true) /* Of an immediate int or float; `detail` says which kinds. */            \
    X(BOX, W, false)  /* Exits unless the double can be an immediate. */                        \
    X(TYPE_OF, W, true)                                                                         \
    X(TEST, W, true)    /* True or False, as Condition `detail` holds. */                       \
    X(GUARD, N, false)  /* Exits unless it holds. */                                            \
    X(BRANCH, N, false) /* Goes to block `constant` if it holds. */                             \
    X(JUMP, N, false)                                                                           \
    X(EXIT, N, false)                                                                           \
    X(RETAIN, N, false)       /* In these two, `detail` says which kinds the value may be. */   \
    X(RELEASE, N, false)      /* `constant` is the instruction in progress. */                  \
    X(CALL, W, false)         /* A C function, and its arguments. */                            \
    X(CALL_ROUTINE, W, false) /* A RoutineEntry; what that leaves unfinished is interpreted. */ \
    X(RETURN, N, false)       /* The result; and an object to release on the way out, if any. */

typedef enum {
#define X(name, result, is_pure) NODE_##name,
    NODE_KINDS(X)
#undef X
        NODE_KIND_COUNT,
} NodeKind;

// Each is next to its opposite. They compare signed words, unless they say otherwise or are given doubles.
typedef enum {
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_LESS,
    IF_GREATER_EQUAL,
    IF_GREATER,
    IF_LESS_EQUAL,
    IF_BELOW,  // Unsigned.
    IF_NOT_BELOW,
    IF_NO_BITS,  // In common.
    IF_ANY_BITS,
    IF_ORDERED,  // Neither is a NaN, which no other condition allows for.
    IF_UNORDERED,
} Condition;

static inline Condition opposite_condition(Condition condition) { return condition ^ 1; }

// What a Value may be. Only an object needs counting; a bool and a static object are immortal.
enum {
    MAY_BE_EMPTY = 1 << 0,
    MAY_BE_INT = 1 << 1,
    MAY_BE_FLOAT = 1 << 2,
    MAY_BE_BOOL = 1 << 3,
    MAY_BE_STATIC = 1 << 4,
    MAY_BE_OBJECT = 1 << 5,
    MAY_BE_NUMBER = MAY_BE_INT | MAY_BE_FLOAT,
    MAY_BE_POINTER = MAY_BE_BOOL | MAY_BE_STATIC | MAY_BE_OBJECT,
    MAY_BE_PRESENT = MAY_BE_NUMBER | MAY_BE_POINTER,
    MAY_BE_ANYTHING = MAY_BE_EMPTY | MAY_BE_PRESENT,
};

// What is known of a Value for as long as it lives.
typedef struct {
    unsigned kinds;
    const Type *type;  // A static type, which no assignment to __class__ can change; or NULL.
} Facts;
#define NO_FACTS ((Facts){MAY_BE_ANYTHING})

Facts facts_of_value(Value v);
// What holds of a value that either may describe.
Facts facts_join(Facts a, Facts b);

// A node's index. The first node is never used, so zero means none.
typedef int32_t Ref;
enum { NO_REF = 0, MOST_INPUTS = 5 };

typedef struct {
    uint8_t kind, detail;
    Ref inputs[MOST_INPUTS];
    int32_t exit;  // Zero if it has none.
    Ref previous;  // The last one before it of the same kind.
    int64_t constant;
    Facts facts;
} Node;

typedef enum {
    EXIT_SURPRISED,    // A speculation failed.
    EXIT_UNEXPLORED,   // The instruction had never run when the code was compiled.
    EXIT_PLANNED,      // The interpreter is simply better placed.
    EXIT_POLL,         // An interrupt is pending.
    EXIT_DECLINED,     // An entry passes its call on to enter_call_slowly.
    EXIT_INITIALIZER,  // An __init__ raised, or returned something.
    EXIT_OPERATOR,     // An operator method answered NotImplemented.
} ExitReason;

// A temporary that the interpreter will expect in the frame.
typedef struct {
    uint16_t target;
    bool needs_count;
    Ref value;
} Debt;

typedef struct {
    ExitReason reason;
    Instruction *ip;  // NULL if an exception is pending.
    Ref operand;      // If any: the instruction, if only run time can tell; or what was given or returned.
    uint32_t first_debt, debt_count;
} Exit;

typedef struct {
    VECTOR(Node) nodes;
    VECTOR(Exit) exits;  // The first is never used.
    VECTOR(Debt) debts;
    Ref latest[NODE_KIND_COUNT];
    Ref block_start;
    Ref last_clobber;  // Nothing that was read from memory before this node is known to be there still.
    int label_count;
    bool lacks_memory;
} Graph;

static inline Node *node_at(const Graph *graph, Ref ref) { return &graph->nodes.items[ref]; }
bool node_is_float(const Node *node);
bool node_is_pure(const Node *node);
bool node_has_result(const Node *node);
static inline bool node_is_constant(const Node *node) { return node->kind == NODE_CONSTANT; }

// Empties the graph for another pass. False if memory ran out.
bool graph_reset(Graph *graph);
void graph_free(Graph *graph);
// Appends the node as it is. Once memory has run out it gives NO_REF, whose node is harmless to read and write.
Ref graph_append(Graph *graph, Node node);
// An earlier node of the block that computes or checks the same, or NO_REF.
Ref graph_find(const Graph *graph, const Node *node);
// A value that is equal to the pure `node`: a simpler one, an earlier one, or else the node, appended.
Ref graph_add(Graph *graph, Node node);
// The graph as text, a node to a line.
Value graph_listing(Thread *t, const Graph *graph);
