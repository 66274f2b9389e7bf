// A pattern as the matcher runs it: a graph of nodes, each of which knows what follows it.
//
// Wherever the matcher has a choice, the graph says which next characters each way could accept. Most choices are
// settled by that one look ahead, and leave nothing to backtrack to.
#pragma once
#include "base/arena.h"
#include "modules/sre/class.h"

// What may come next in the subject: a character below 256, any greater one, or the end.
enum { NEXT_WIDE = LATIN1_COUNT, NEXT_END, NEXT_COUNT };

typedef struct {
    uint64_t bits[(NEXT_COUNT + UINT64_BITS - 1) / UINT64_BITS];
} Lookahead;

ALWAYS_INLINE bool lookahead_has(const Lookahead *set, unsigned next) {
    return set->bits[next / UINT64_BITS] >> next % UINT64_BITS & 1;
}

static inline void lookahead_add(Lookahead *set, unsigned next) {
    set->bits[next / UINT64_BITS] |= UINT64_C(1) << next % UINT64_BITS;
}
// Adds all that the class may have.
void lookahead_add_class(Lookahead *set, const Class *class);

// The matcher's state is a row of registers. Group n has its start in register 2n and its end in the next; before
// them, in place of group zero, stands the number of the group that was closed last.
enum { REGISTER_LAST_GROUP = 0, UNSET = -1 };

typedef enum {
    NODE_JOIN,  // Does nothing. None is left in a finished graph.
    NODE_ACCEPT,
    NODE_FAIL,
    NODE_CHARACTER,
    NODE_TEXT,
    NODE_CLASS,
    NODE_ANCHOR,
    NODE_GROUP_START,
    NODE_GROUP_END,
    NODE_GROUP_TEXT,  // A back reference.
    NODE_GROUP_TEST,  // Goes to `other` unless the group has matched.
    NODE_BRANCH,
    NODE_RUN,  // A class, repeated.
    NODE_LAZY_RUN,
    NODE_LOOP_START,  // A loop that must count its turns, or guard against empty ones, has two registers:
    NODE_LOOP,        // the count, and where the last optional turn began. `other` is its body.
    NODE_LAZY_LOOP,
    NODE_ATOMIC_START,  // Notes in a register how many choices are open, for the matching end to drop the later ones.
    NODE_ATOMIC_END,
    NODE_LOOK_START,  // The same, with the position in a second register. `other` is what is looked for.
    NODE_LOOK_END,
    NODE_NEGATIVE_LOOK_START,
    NODE_NEGATIVE_LOOK_END,
} NodeKind;

typedef struct Node Node;

typedef struct {
    Node *start;
    Lookahead accepts;
} Alternative;

// The alternatives from `first` to just before `end` include all that accept some next character.
typedef struct {
    uint32_t first, end;
} AlternativeRange;

struct Node {
    NodeKind kind;
    uint32_t value;  // A character, an Anchor, a Folding, a length, or how far to look behind.
    int slot;        // Its first register.
    int number;      // Its place among the nodes.
    unsigned mark;   // Of the last walk that came here.
    // For an end of a group: every match passes it once, so what it stored need not be undone by backtracking.
    bool is_certain;
    Node *next, *other;
    ssize_t min, max;
    union {
        const uint32_t *text;
        struct {
            const Class *class;
            const Lookahead *follows;  // For a run: what `next` accepts.
            // Whether giving characters back could ever help: in a subject of one byte a character, and in any other.
            bool retreats[2];
        };
        struct {
            Alternative *alternatives;       // `value` of them.
            const AlternativeRange *ranges;  // By next character; NULL if there are only a few alternatives.
        };
    };
    Node *older;  // All nodes are on one list.
};

enum { LONGEST_LITERAL = 32 };

// Characters below 256.
typedef struct {
    uint8_t characters[LONGEST_LITERAL];
    size_t length;
} Literal;

// The program as machine code for one width of character (machine.c).
typedef struct {
    void *code;
    size_t size;
    ssize_t heat;  // How much work the matcher has done without it.
} Compiled;

typedef struct {
    Arena arena;
    Word *words;  // Not in the arena.
    size_t word_count;
    Node *start, *newest;
    int group_count;  // Group zero included.
    int register_count, node_count;
    ssize_t min_length;

    // How a search finds the places worth trying.
    bool can_start[NEXT_COUNT];
    bool is_anchored;  // It matches only at the beginning.
    Literal prefix;    // With which every match starts.
    Literal required;  // Which every match contains.
    // What comes first, anchors aside. If it is reached and the attempt fails, so does any attempt that starts within
    // what this run took. May be NULL.
    const Node *leading_run;

    Compiled compiled[3];  // By half the width.
} Program;

// Raises RuntimeError if the words are malformed. The program must be zeroed but for those and `group_count`. Many
// patterns are never used, so it is left with no `start`, and able to start anywhere.
Value program_check(Thread *t, Program *program);
// Builds the graph, or else leaves the program as it was.
Value program_translate(Thread *t, Program *program);
// Works out the lookaheads. False if memory ran out.
bool program_analyze(Program *program);
