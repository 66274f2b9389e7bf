// The JIT's intermediate form: blocks of machine-level operations in static single assignment.
//
// Nodes are simplified and shared as they are added, so there is no separate pass for either. That rests on dominance:
// while a block is being filled, the graph knows which blocks every path to it must pass through, and only what was
// computed, checked or learnt in those is used again.
#pragma once
#include "base/vector.h"
#include "jit/graph/exit.h"
#include "jit/graph/facts.h"

typedef enum {
#define NODE(name, result, treatment) NODE_##name,
#include "jit/graph/nodes.def"
    NODE_KIND_COUNT,
} NodeKind;

typedef enum { RESULT_NOTHING, RESULT_WORD, RESULT_DOUBLE, RESULT_PHANTOM } NodeResult;
typedef enum { TREATED_PURE, TREATED_CHECK, TREATED_EFFECT } NodeTreatment;

typedef struct {
    const char *name;
    uint8_t result, treatment;
} NodeKindFacts;
extern const NodeKindFacts node_kinds[NODE_KIND_COUNT];

// Each is next to its opposite. They compare signed words or doubles, unless they say otherwise. As in Python, a NaN
// satisfies only the negative ones.
typedef enum {
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_LESS,
    IF_NOT_LESS,
    IF_LESS_EQUAL,
    IF_NOT_LESS_EQUAL,
    IF_BELOW,  // Unsigned.
    IF_NOT_BELOW,
    IF_NO_BITS,  // In common.
    IF_ANY_BITS,
} Condition;

static inline Condition opposite_condition(Condition condition) { return condition ^ 1; }

enum { MOST_INPUTS = 6 };

// The instruction that a node was made for: in which inlining, and at which of its routine's sites.
typedef struct {
    uint16_t inlining, site;
} Origin;

typedef struct {
    uint8_t kind, detail, scale;
    Ref inputs[MOST_INPUTS];
    int32_t exit;    // Zero if it has none.
    uint32_t epoch;  // Twins are shared only if this is the same; see the builder's Memory.
    int64_t constant;

    int32_t block;
    Ref next;        // In its block.
    Ref twin;        // The previous node in its bucket of the table that finds twins.
    Ref equal;       // If set, the node is in no block, and only says that such a load would give this.
    int32_t lesson;  // The latest of what has been learnt of it in other blocks.
    Origin origin;
    Facts facts;
} Node;

// What a jump gives one of its target's phis.
typedef struct {
    Ref phi, value;
} Move;

typedef struct {
    Ref first, last;
    int32_t dominator;                // The nearest block that every path here passes through.
    int32_t depth;                    // How many such blocks there are.
    int32_t loop_end;                 // Of a loop's header: how many blocks had been placed when the loop was closed.
    uint32_t first_move, move_count;  // Of the JUMP that ends it.
    bool is_placed, is_dominating;
    bool is_aside;  // Its code goes out of the way.
} Block;

// Block zero holds the constants, has no code, and dominates all others.
enum { ROOT_BLOCK = 0 };

// The ways into compiled code.
typedef enum { CALL_ENTRY, RESUMPTION_ENTRY, LOOP_ENTRY, ENTRY_KIND_COUNT } EntryKind;

typedef struct {
    int32_t block, previous;
    Facts facts;
} Learnt;

enum { TWIN_BUCKETS = 1024, CONSTANT_BUCKETS = 512 };

typedef struct {
    VECTOR(Node) nodes;
    VECTOR(Block) blocks;
    VECTOR(int32_t) order;  // Of the blocks. Only a jump to a loop's header goes backwards, and loops are contiguous.
    VECTOR(Move) moves;
    VECTOR(Learnt) learnt;
    ExitTable exits;
    int32_t entries[ENTRY_KIND_COUNT];  // Blocks, or zero.
    int32_t current;                    // The block being filled.
    Origin origin;                      // Of what is being added.
    Ref twins[TWIN_BUCKETS], constants[CONSTANT_BUCKETS];
    bool has_tight_loop;  // One that calls nothing but leaves.
    bool has_calls;       // Other than of leaves.
    bool is_reported;     // So its machine code is to have landmarks.
    bool lacks_memory;
} Graph;

static inline Node *node_at(const Graph *graph, Ref ref) { return &graph->nodes.items[ref]; }
static inline Block *block_at(const Graph *graph, int32_t index) { return &graph->blocks.items[index]; }
static inline bool node_is_float(const Node *node) { return node_kinds[node->kind].result == RESULT_DOUBLE; }
static inline bool node_is_phantom(const Node *node) { return node_kinds[node->kind].result == RESULT_PHANTOM; }
static inline bool node_is_pure(const Node *node) { return node_kinds[node->kind].treatment == TREATED_PURE; }
static inline bool node_is_constant(const Node *node) { return node->kind == NODE_CONSTANT; }
static inline bool node_is_phi(const Node *node) { return node->kind == NODE_PHI || node->kind == NODE_FLOAT_PHI; }
// Whether it is in no block, and can be used anywhere.
static inline bool node_floats(const Node *node) { return node->kind <= NODE_FRAME || node->kind == NODE_VIRTUAL; }

// Empties the graph for another pass. False if memory ran out.
bool graph_reset(Graph *graph);
void graph_free(Graph *graph);

// Blocks

// A block that is not yet in the order. Once memory has run out it gives ROOT_BLOCK.
int32_t graph_new_block(Graph *graph, int32_t dominator);
// Makes it the one being filled, placing it last if it has no place yet.
void graph_enter(Graph *graph, int32_t block);
// Makes it the current one and leaves it out of the order, so that it never becomes code.
void graph_focus(Graph *graph, int32_t block);
int32_t graph_common_dominator(const Graph *graph, int32_t first, int32_t second);
bool graph_dominates(const Graph *graph, int32_t dominator, int32_t block);
// Ends the current block.
void graph_jump(Graph *graph, int32_t target, const Move *moves, size_t count);
// A phi of a block that has no other nodes yet.
Ref graph_phi(Graph *graph, int32_t block, bool is_float, Facts facts);

// Nodes

// Appends the node as it is. Once memory has run out it gives NO_REF, whose node is harmless to read and write.
Ref graph_append(Graph *graph, Node node);
// The same, and graph_find can find it from then on.
Ref graph_append_shared(Graph *graph, const Node *node);
// A dominating node that computes or checks the same, or NO_REF.
Ref graph_find(const Graph *graph, const Node *node);
// A value that is equal to the pure `node`: a simpler one, an earlier one, or else the node, appended.
Ref graph_add(Graph *graph, Node node);
// Says that from here on the load `node` would give `value`.
void graph_note_load(Graph *graph, Node node, Ref value);
Ref graph_word(Graph *graph, int64_t value);
Ref graph_literal(Graph *graph, Value value);
Ref graph_double(Graph *graph, double number);
// The address of the outermost frame.
Ref graph_frame(Graph *graph);

// What is known of a value in the current block, and more of that for the blocks which it dominates.
Facts graph_facts(const Graph *graph, Ref ref);
void graph_learn(Graph *graph, Ref ref, Facts facts);

// simplify.c

// A simpler value that is equal to the pure `node`, or NO_REF.
Ref graph_simplify(Graph *graph, const Node *node);
typedef enum { NEVER_HOLDS, ALWAYS_HOLDS, MAY_HOLD } Certainty;
Certainty graph_decide(const Graph *graph, Condition condition, Ref left, Ref right);

// diamonds.c. Exactly two paths have just jumped to `meeting`, which has no place yet. If they can be made one, this
// goes on in its dominator, and gives each of its phis an `equal`.
bool graph_fold_diamond(Graph *graph, int32_t meeting);

// The graph as text, a node or the head of a block to a line (listing.c). Each line's node, or zero, is appended to
// the list `nodes`, unless that is VALUE_EMPTY.
Value graph_listing(Thread *t, const Graph *graph, Value nodes);
// What is wrong with the finished graph, or NULL (verifier.c).
const char *graph_find_fault(const Graph *graph);
