// Building a graph from register code: the builder's model of the frames, and the words that lowering is written in.
//
// The builder runs the code abstractly. Each register of each frame, inlined ones included, is a Slot, which says what
// node has its value and how much of the interpreter's bookkeeping has been done for it. As little as possible is:
// a value need not be in its frame, counted, boxed or even allocated, and a frame need not be pushed. What is owed is
// settled before a call that could look, or else by an exit.
//
// Three rules keep that sound.
//   - An instruction makes all its guards before it has any effect or gives up an operand, so that the interpreter can
//     simply run it again. Boxing is a guard.
//   - What an instruction lets go of waits as a dying slot, and is released only once the instruction is complete.
//   - Before anything is released, whatever is only borrowed from the heap gets a count of its own.
#pragma once
#include "base/arena.h"
#include "jit/flow.h"
#include "jit/graph/graph.h"
#include "jit/lessons.h"
#include "vm/tier.h"

typedef enum {
    HELD_BORROWED,
    HELD_COUNTED,
    HELD_LENT,  // A constant that is never to be counted.
} Holding;

// A temporary that holds nothing is all zeros.
typedef struct {
    Ref value;  // NO_REF if it must be loaded from the frame.
    uint8_t holding;
    bool is_in_frame;  // And so counted.
    Facts facts;       // Up to date only if there is no node, or the state has been saved.
} Slot;

// Memory is divided into kinds that cannot overlap: a field is always reached at the same offset. Each kind has an
// epoch, which changes whenever it may have been written.
enum { FIELD_KIND_COUNT = 16, MEMORY_OF_ITEMS = FIELD_KIND_COUNT, MEMORY_FIXED, MEMORY_KIND_COUNT };

enum { MOST_VIRTUALS = 12 };

// The slots are: the fields of the virtual objects, from -1 downwards; for each scope its function and then its
// registers; and last the dying.
typedef struct {
    Slot *slots;
    int slot_count, virtual_count;
    int linked_count;  // How many scopes, outermost first, have real frames.
    uint32_t epochs[MEMORY_KIND_COUNT];
    Blueprint blueprints[MOST_VIRTUALS];  // One that is not in use has no type.
} State;

// A path that has reached a site and waits there for the walk.
typedef struct Arrival {
    struct Arrival *next;
    int32_t block;
    const Site *origin;  // The instruction whose dying slots these are.
    State state;
} Arrival;

// One activation of a routine within the graph: the outermost, or one that is inlined.
typedef struct Scope {
    struct Scope *parent;
    Routine *routine;
    int depth, inlining;
    uint64_t key;  // The same in every pass.
    int first_slot, slot_end;
    uint32_t frame_offset;    // Bytes above the first frame that lies on the frame stack.
    bool is_generator;        // Its frame lies in a generator.
    Value globals, builtins;  // VALUE_EMPTY unless they are the same in every call.
    const Site *call;
    Completion completion;
    Flow flow;
    Arrival **arrivals;  // For each site.
} Scope;

// A register or a constant that an instruction works on.
typedef struct {
    int slot;
    Ref constant;
    bool is_consumed;
} Operand;

typedef struct {
    const void *subject;
    Value name;
} Dependency;

typedef struct {
    // What to compile. A loop's entry is at `entry`; without one, the graph is for calls and resumptions.
    Routine *routine;
    const Site *entry;
    Value globals, builtins;
    const uint8_t *spoilt_flag;  // Set once the code must not go on after a call.
    bool may_watch;
    bool exits_at_random;

    Graph graph;
    VECTOR(Dependency) dependencies;  // What the code must watch.

    Arena arena, pass_arena;
    Slot *slot_room;
    struct LoopMemory *loops;  // What the passes so far have found.
    int pass;
    bool needs_another_pass;
    int inlining_budget, loop_count, loop_depth;
    bool is_in_tight_loop;  // The innermost loop makes no call, as far as the passes so far have found.
    uint32_t last_epoch;

    Scope *scope;
    State state;
    bool is_reachable;
    const Site *site;
    Instruction *ip;
    Instruction *resumption;  // Where an exit goes on: `ip`, until that is complete.

    Instruction choice;   // The current instruction, with the path to lower and its inline cache.
    Type *receiver_type;  // The one that the cache was filled for.
    Operand left, right, third;
    Operand listed[MOST_LAID_OUT_ARGUMENTS];
    int listed_count;
    Slot result, method;
} Builder;

enum { SPOILT_FOR_GOOD = 1 << 0, SPOILT_WHILE_TRACING = 1 << 1, SPOILT_BITS = SPOILT_FOR_GOOD | SPOILT_WHILE_TRACING };

static inline Instruction *instruction_of(const Scope *scope, const Site *site) {
    return routine_instruction(scope->routine, site->position);
}
static inline Instruction *next_of(const Instruction *ip) {
    return instruction_after(ip, operation_facts[ip->operation].words);
}
static inline int slot_count_of(const Routine *routine) {
    return 1 + (int)((routine->frame_size - sizeof(Frame)) / sizeof(Value));
}
static inline uint32_t frame_end_offset(const Scope *scope) {
    return scope->frame_offset + (scope->is_generator ? 0 : scope->routine->frame_size);
}
static inline Lesson *current_lesson(const Builder *b) { return lesson_for(b->scope->routine, b->site); }
// Whether the JIT may still guess about the current instruction, beyond what the interpreter has recorded.
static inline bool may_guess(const Builder *b) { return current_lesson(b)->surprises < DOUBTS_GUESSES; }
static inline bool may_guess_again(const Builder *b) { return current_lesson(b)->surprises < DOUBTS_SECOND_GUESSES; }

// Whether the instruction raises often, and the graph is to follow that.
static inline bool expects_exceptions(const Builder *b) {
    return current_lesson(b)->raises && b->scope->flow.has_handlers;
}

// Nodes (words.c)

static inline Node *node_of(const Builder *b, Ref ref) { return node_at(&b->graph, ref); }
static inline NodeKind kind_of(const Builder *b, Ref ref) { return node_of(b, ref)->kind; }
static inline bool is_double(const Builder *b, Ref ref) { return node_is_float(node_of(b, ref)); }
static inline bool is_phantom(const Builder *b, Ref ref) { return node_is_phantom(node_of(b, ref)); }
static inline bool is_virtual(const Builder *b, Ref ref) { return kind_of(b, ref) == NODE_VIRTUAL; }
static inline Ref word(Builder *b, int64_t value) { return graph_word(&b->graph, value); }
#define ADDRESS(b, pointer) word(b, (int64_t)(intptr_t)(pointer))
// A Value that lives for as long as the code is sound: immortal, held by a code object, or watched.
static inline Ref literal(Builder *b, Value value) { return graph_literal(&b->graph, value); }
// The Value that a node is known to be, or else VALUE_EMPTY.
Value literal_of(const Builder *b, Ref ref);

Facts facts_of(const Builder *b, Ref ref);
static inline unsigned kinds_of(const Builder *b, Ref ref) { return facts_of(b, ref).kinds; }
static inline Span span_of(const Builder *b, Ref ref) { return facts_of(b, ref).span; }
static inline Type *known_type(const Builder *b, Ref ref) { return facts_type(facts_of(b, ref)); }
// These record what holds of `value` from here on, and give it.
Ref known_to_satisfy(Builder *b, Ref value, Facts facts);
static inline Ref known_as(Builder *b, Ref value, unsigned kinds) {
    return known_to_satisfy(b, value, facts_of_kinds(kinds));
}

Ref add_pure(Builder *b, Node node);
Ref operate(Builder *b, NodeKind kind, Ref left, Ref right);
static inline Ref convert(Builder *b, NodeKind kind, Ref input) { return operate(b, kind, input, NO_REF); }
static inline Ref plus(Builder *b, Ref left, int64_t right) { return operate(b, NODE_ADD, left, word(b, right)); }
static inline Ref untagged(Builder *b, Ref value) { return convert(b, NODE_UNTAG, value); }
// The immediate int for a number that is known to lie within `span`.
Ref tagged(Builder *b, Ref number, Span span);
Ref test(Builder *b, Condition condition, Ref left, Ref right);
Ref select_if(Builder *b, Condition condition, Ref left, Ref right, Ref if_so, Ref if_not);
Ref thread_pointer(Builder *b);

// Memory. What `load_fixed` reads never changes; what `load_afresh` reads may have at any time.

Ref load(Builder *b, Ref base, int64_t offset, int size);
Ref load_fixed(Builder *b, Ref base, int64_t offset, int size);
Ref load_afresh(Builder *b, Ref base, int64_t offset, int size);
// What `load` would give, if that is known without reading memory; or NO_REF.
Ref load_if_known(Builder *b, Ref base, int64_t offset, int size);
void note_loaded(Builder *b, Ref base, int64_t offset, int size, Ref value);
// The same two for `load_fixed`.
Ref fixed_if_known(Builder *b, Ref base, int64_t offset, int size);
void note_fixed(Builder *b, Ref base, int64_t offset, int size, Ref value);
void store(Builder *b, Ref base, int64_t offset, int size, Ref value);
// A store to what no shared load reads: a frame, the allocator's state, a new object.
void store_unshared(Builder *b, Ref base, int64_t offset, int size, Ref value);
void increase(Builder *b, Ref base, int64_t offset, int size, int amount);
// Element `index` of an array that starts at `offset`.
Ref load_item(Builder *b, Ref base, int64_t offset, int size, Ref index);
void store_item(Builder *b, Ref base, int size, Ref index, Ref value);
// What a search of a dict has found, if nothing at all has been written since; or NO_REF.
Ref search_if_known(Builder *b, Ref container, Ref key);
void note_searched(Builder *b, Ref container, Ref key, Ref found);
// These say that something else has written the fields at `offset`, the items of arrays, or anything.
void forget_field(Builder *b, int64_t offset);
void forget_items(Builder *b);
void forget_memory(Builder *b);

#define FIELD_SIZE(structure, field) ((int)sizeof(__typeof__(((structure *)0)->field)))
#define FIELD(structure, field) (int64_t) offsetof(structure, field), FIELD_SIZE(structure, field)
#define LOAD(b, base, structure, field) load(b, base, FIELD(structure, field))
#define STORE(b, base, structure, field, value) store(b, base, FIELD(structure, field), value)

// A C function that runs no Python code, looks at no frame, frees nothing and raises nothing.
Ref call_leaf(Builder *b, const void *function, const Ref *arguments, int count);
#define REFS(...) (const Ref[]){__VA_ARGS__}, (int)(sizeof((Ref[]){__VA_ARGS__}) / sizeof(Ref))

// Paths that part and meet again within one instruction. No slot may change on the way.
//
//     Fork fork = fork_begin(b);
//     int32_t rare = fork_aside(b, IF_EQUAL, block, word(b, 0));
//     fork_switch(b, &fork, block, rare);
//     Ref result = fork_end(b, &fork, call_leaf(...));
typedef struct {
    int32_t meeting;
    Ref phi;
} Fork;

Fork fork_begin(Builder *b);
// Branches to a new block if the condition holds, and gives that block.
int32_t branch_off(Builder *b, Condition condition, Ref left, Ref right);
int32_t fork_aside(Builder *b, Condition condition, Ref left, Ref right);
// These end a path with its value, which may be NO_REF on all of them. The first goes on with the path at `block`.
void fork_switch(Builder *b, Fork *fork, Ref value, int32_t block);
Ref fork_end(Builder *b, Fork *fork, Ref value);

// Guards (guards.c). Each exits to the interpreter unless its condition holds.

int32_t add_exit(Builder *b, ExitReason reason, Completion completion, Ref operand);
void guard_with(Builder *b, int32_t exit, Condition condition, Ref left, Ref right);
void guard_for(Builder *b, ExitReason reason, Condition condition, Ref left, Ref right);
static inline void guard(Builder *b, Condition condition, Ref left, Ref right) {
    guard_for(b, EXIT_SURPRISED, condition, left, right);
}
Ref operate_checked(Builder *b, NodeKind kind, Ref left, Ref right);
Ref box_double(Builder *b, Ref number, ExitReason reason);
// For what a leaf has given, which is `failure` only if the leaf has had no effect.
void guard_outcome(Builder *b, ExitReason reason, Ref outcome, Value failure);
Ref load_interrupts(Builder *b);
void guard_no_interrupt(Builder *b);
void guard_unspoilt(Builder *b, int32_t exit);
// These give the value, which for a phantom may have had to become another node.
Ref guard_kinds(Builder *b, Ref value, unsigned kinds);
Ref guard_type(Builder *b, Ref value, Type *type);
// The type of any present value.
Ref type_pointer(Builder *b, Ref value);
// These end the path.
void leave_with(Builder *b, int32_t exit);
void leave(Builder *b, ExitReason reason);

// Each of these makes the code watch something, so that it can be taken for a constant; or says that it cannot be.
bool depend_on_type(Builder *b, Type *type);
bool depend_on_function(Builder *b, Function *function);
bool depend_on_name(Builder *b, Value dict, Value name);
void depend_on(Builder *b, const void *subject);

// Slots (slots.c)

static inline Slot borrowed(Ref value) { return (Slot){value, HELD_BORROWED}; }
static inline Slot counted(Ref value) { return (Slot){value, HELD_COUNTED}; }
static inline Slot framed(Facts facts) { return (Slot){NO_REF, HELD_COUNTED, true, facts}; }
static inline bool slot_is_live(const Slot *slot) { return slot->value || slot->is_in_frame; }
static inline Slot *slot_at(const Builder *b, int index) { return &b->state.slots[index]; }
static inline int slot_of_register(const Builder *b, int index) { return b->scope->first_slot + 1 + index; }
static inline int lowest_slot(const State *state) { return -state->virtual_count * MOST_FIELDS; }
static inline int field_slot(int virtual, int field) { return -1 - virtual * MOST_FIELDS - field; }
static inline int64_t register_offset(int index) {
    return (int64_t)(offsetof(Frame, registers) + (size_t)index * sizeof(Value));
}
const Scope *scope_of_slot(const Builder *b, int index);
// Where the slot lies within its frame.
int64_t slot_offset(const Scope *scope, int index);

Facts slot_facts(const Builder *b, int index);
Ref slot_read(Builder *b, int index);
static inline Ref register_read(Builder *b, int index) { return slot_read(b, slot_of_register(b, index)); }
// Empties the slot, and gives what it held.
Slot slot_remove(Builder *b, int index);
// Stores in a temporary, or in a variable, whose old value it lets go of.
void register_write(Builder *b, int index, Slot value);
// Brings it up to date in its frame. This may guard.
void slot_flush(Builder *b, int index);
void slot_count(Builder *b, int index);
// Puts `value` wherever the phantom `old` is, and gives its count, if it has one, to the first such slot.
void slots_replace(Builder *b, Ref old, Slot value);

bool may_need_count(const Builder *b, Ref value);
void add_retain(Builder *b, Ref value);
void add_decrement(Builder *b, Ref value);
// Lets go of it once the instruction is complete.
void let_go(Builder *b, Slot slot);
// Completes the instruction, which is to go on at `resumption`: releases what it has let go of.
void release_dying(Builder *b, Instruction *resumption);
// The same once the outermost frame has ended, so that nothing is owed.
void release_dying_plainly(Builder *b);

static inline Operand constant_operand(Ref value) { return (Operand){.constant = value}; }
static inline Operand register_operand(const Builder *b, int index, bool is_consumed) {
    return (Operand){slot_of_register(b, index), NO_REF, is_consumed};
}
static inline bool operand_exists(Operand operand) { return operand.constant || operand.slot; }
static inline Ref operand_value(Builder *b, Operand operand) {
    return operand.constant ? operand.constant : slot_read(b, operand.slot);
}
// These three use an operand up: as a slot's contents; as a boxed, counted word; and by letting go of it.
Slot operand_move(Builder *b, Operand *operand);
Ref operand_take(Builder *b, Operand *operand);
void operand_drop(Builder *b, Operand *operand);

// Objects that are not made until they must be (objects.c)

// For a leaf that makes something: drops the MemoryError, which the interpreter will raise for itself.
Value empty_if_failed(Value result);
// A new object of a small size, with its header but none of its fields. This is a guard.
Ref allocate_object(Builder *b, Space space, size_t size, Type *type, uint32_t shape);
// A value as a word. This may guard; and it replaces a phantom in every slot, so the old node is of no more use.
Ref boxed(Builder *b, Ref value);
static inline Ref operand_boxed(Builder *b, Operand operand) { return boxed(b, operand_value(b, operand)); }
// Readies an operand to become a field: a double can, but a phantom cannot. This may guard.
void prepare_field(Builder *b, Operand operand);
// A new tuple may hold virtual objects, since that can make no cycle; but only until paths meet, when they are made.
bool holds_nested_virtuals(const Builder *b, const State *state);
void make_nested_virtuals(Builder *b);
// Makes sure that another virtual object can be had. This may guard.
void reserve_virtual(Builder *b);
Ref virtual_new(Builder *b, Blueprint blueprint, const Slot *fields);
static inline int virtual_number(const Builder *b, Ref object) { return (int)node_of(b, object)->constant; }
static inline Blueprint *blueprint_of(Builder *b, Ref object) {
    return &b->state.blueprints[virtual_number(b, object)];
}
Ref virtual_node(Builder *b, int number);
// One, unless it is optional and absent.
Ref virtual_presence(Builder *b, Ref object);
// Lets go of its fields, and frees its number.
void virtual_forget(Builder *b, int number);

// A field of an object that may be virtual. A raw one is a C integer, known to lie within `span`, and is given and
// taken as an int. Writing a Value gives the old one, which is among `old_kinds`.
Ref field_read(Builder *b, Ref object, int64_t offset, unsigned kinds);
Ref raw_field_read(Builder *b, Ref object, int64_t offset, Span span);
void raw_field_write(Builder *b, Ref object, int64_t offset, Ref value);
// The slot of a virtual object's field, or NULL if it is no such thing.
Slot *virtual_field(Builder *b, Ref object, int64_t offset);

// Frames and calls (frames.c)

Ref frame_address(Builder *b, const Scope *scope);
// Makes the outermost `count` frames real ones.
void link_frames(Builder *b, int count);
// Undoes that for the innermost.
void unlink_frame(Builder *b);
void link_generator(Builder *b, Ref generator);
// Must come before a call that can run any code: settles all that is owed below the site's stack depth, and boxes and
// counts what is above it. This may guard.
void prepare_call(Builder *b);
// The same with every slot in its frame.
void prepare_step(Builder *b);
Ref call_prepared(Builder *b, NodeKind kind, Ref function, const Ref *arguments, int count);
// What follows a call or a release that may have run any code.
void forget_after_call(Builder *b);

// Where paths meet (merge.c)

// The current path, saved so that it can go on in `block`.
Arrival *arrival_new(Builder *b, int32_t block);
// Goes on from `arrivals`, which have all reached `site`.
void merge(Builder *b, const Site *site, Arrival *arrivals);

typedef struct LoopMemory LoopMemory;
// What is remembered from pass to pass about the loop at the current site. `key` tells its copies apart.
LoopMemory *loop_memory(Builder *b, uint64_t key);
// Whether its first turn should be compiled apart, so that what that has checked and loaded need not be again.
bool loop_is_peeled(const LoopMemory *loop);
bool loop_is_tight(const LoopMemory *loop);
void loop_open(Builder *b, LoopMemory *loop);
// Takes `arrivals` back to the header. If they do not fit what it assumed, there must be another pass.
void loop_close(Builder *b, LoopMemory *loop, const Site *site, Arrival *arrivals);

// Makes `site` the current one.
static inline void begin_site(Builder *b, const Site *site) {
    b->site = site;
    b->graph.origin = (Origin){(uint16_t)b->scope->inlining, (uint16_t)(site - b->scope->routine->sites)};
    b->ip = b->resumption = instruction_of(b->scope, site);
}

// Ends the path, which goes on at `target`.
void go_to(Builder *b, const Instruction *target);
// The same if the condition holds; or else the path goes on.
void go_to_if(Builder *b, Condition condition, Ref left, Ref right, const Instruction *target);
// Saves the path where the condition holds, to be taken up with `resume`. NULL if it never does; and if it always
// does, the current path has ended.
Arrival *split(Builder *b, Condition condition, Ref left, Ref right);
void resume(Builder *b, const Arrival *arrival);
// The same for a path that is seldom taken and soon ends.
void resume_aside(Builder *b, const Arrival *arrival);
