// The walk over a routine. Each block assumes something of every register on entry, and each edge into it widens that.
// An edge that widens a block already passed spoils the graph, so the walk is repeated until none does.
#include "jit/walk.h"

#include <stdlib.h>

#include "jit/lowering.h"
#include "vm/interpreter.h"
#include "vm/specialize.h"

// These bound the time and memory of a compilation.
enum { MOST_INSTRUCTIONS = 4000, MOST_FACTS = 400000, MOST_PASSES = 16 };

static Instruction *instruction_of(const Builder *b, const Site *site) {
    return routine_instruction(b->routine, site->position);
}
static Instruction *next_of(const Instruction *ip) {
    return instruction_after(ip, operation_facts[ip->operation].words);
}
static uint8_t lesson_at(const Builder *b, uint32_t position) { return b->lessons[position / sizeof(Value)]; }

// Where an instruction may go besides the next one. The count is at most three.
static int find_targets(const Instruction *ip, Instruction **targets) {
    const char *listing = operation_facts[instruction_family(ip)].listing;
    int count = 0;
    if (strstr(listing, "@n")) targets[count++] = instruction_at(ip, ip->number);
    if (instruction_family(ip) != DO_FOR_ITER) return count;
    targets[count++] = instruction_at(ip, ip->exit);
    if (targets[0]->operation == DO_UNPACK_2) targets[count++] = next_of(targets[0]);
    return count;
}

// Blocks

enum { NO_BLOCK = -1, WANTS_BLOCK = -2 };

static void want_block(Builder *b, const Instruction *ip) {
    b->block_at[routine_position(b->routine, ip) / sizeof(Value)] = WANTS_BLOCK;
}

static bool find_blocks(Builder *b) {
    const Routine *routine = b->routine;
    size_t words = routine->size / sizeof(Value) + 1;
    b->block_at = malloc(words * sizeof(int));
    if (!b->block_at) return false;
    for (size_t i = 0; i < words; i++) b->block_at[i] = i == 0 ? WANTS_BLOCK : NO_BLOCK;
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        Instruction *ip = instruction_of(b, site), *targets[3];
        for (int i = find_targets(ip, targets); i > 0; i--) want_block(b, targets[i - 1]);
        if (is_loop_edge(ip)) want_block(b, ip);
        if (is_suspension(ip)) want_block(b, next_of(ip));
    }
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        int *block = &b->block_at[site->position / sizeof(Value)];
        if (*block != WANTS_BLOCK) continue;
        *block = (int)b->blocks.count;
        bool has_ending = instruction_family(instruction_of(b, site)) == DO_FOR_ITER;
        for (int i = 0; i <= has_ending; i++) {
            if (!vector_push(&b->blocks, (Block){.position = site->position})) return false;
        }
    }
    b->graph.label_count = (int)b->blocks.count;
    return b->blocks.count * (size_t)b->register_count <= MOST_FACTS;
}

static void forget_all(Builder *b) {
    for (int i = 0; i < b->register_count; i++) register_forget(b, i);
}

static void assume_fresh_frame(Builder *b) {
    const Code *code = b->routine->code;
    int parameters = code->argument_count + code->keyword_only_count + (bool)(code->flags & CODE_VARARGS) +
                     (bool)(code->flags & CODE_VARKEYWORDS);
    forget_all(b);
    for (int i = 0; i < code->variable_count; i++)
        b->registers[i].facts.kinds = i < parameters ? MAY_BE_PRESENT : MAY_BE_EMPTY;
}

// The ways in: the start, each resumption, any loop that has been hard to enter, and the one that is running now.
static void admit_entries(Builder *b, const Frame *frame, const Instruction *running) {
    const Routine *routine = b->routine;
    assume_fresh_frame(b);
    block_admit(b, 0);
    forget_all(b);
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        Instruction *ip = instruction_of(b, site);
        if (is_suspension(ip)) block_admit(b, block_at(b, next_of(ip)));
        if (lesson_at(b, site->position) & LESSON_OPEN_ENTRY) block_admit(b, block_at(b, ip));
    }
    if (!running || !is_loop_edge(running)) return;
    int live = (int)routine->variable_count + routine_site(routine, running)->depth;
    for (int i = 0; i < live; i++) b->registers[i].facts = facts_of_value(frame->registers[i]);
    block_admit(b, block_at(b, running));
}

// Instructions that are left to their step functions

static void forget_what_is_written(Builder *b) {
    const Instruction *ip = b->ip;
    Operation family = instruction_family(ip);
    const char *listing = operation_facts[family].listing;
    int first = (int)b->routine->variable_count + b->site->depth;
    if (family >= DO_FIRST_GENERAL || family == DO_ENTER_WITH) first = MIN(first, ip->b);
    for (int i = first; i < b->register_count; i++) register_forget(b, i);

    if (strstr(listing, "$a =")) register_forget(b, ip->a);
    if (family == DO_TAKE_LOCAL) b->registers[ip->b] = (RegisterState){.facts = {MAY_BE_EMPTY}};
    if (family == DO_MAKE_CELL || family == DO_DELETE_FAST) register_forget(b, ip->number);
    if (family >= DO_UNPACK_2 && family <= DO_UNPACK_4) {
        for (int i = 0; i < ip->c; i++) register_forget(b, ip->operands[i]);
    }
}

static void guard_unwatched(Builder *b, Ref next) {
    guard_or_go_to(b, next, IF_EQUAL, load(b, ADDRESS(b, &interpreter_is_watched), 0, sizeof(bool)), word(b, 0));
    b->has_called = false;
}

// A loop that has ended has no iterator, and one that made a pair has filled the UNPACK's targets.
static void follow_loop_step(Builder *b, Ref next, Instruction **targets, int count) {
    branch(b, IF_EQUAL, next, ADDRESS(b, targets[0]), block_at(b, targets[0]));
    if (count > 2) {
        register_forget(b, targets[0]->operands[0]);
        register_forget(b, targets[0]->operands[1]);
        branch(b, IF_EQUAL, next, ADDRESS(b, targets[2]), block_at(b, targets[2]));
    }
    register_forget(b, b->ip->b);
    guard_or_go_to(b, next, IF_EQUAL, next, ADDRESS(b, targets[1]));
    jump(b, block_at(b, targets[1]));
}

static void lower_step(Builder *b) {
    Instruction *ip = b->ip, *targets[3];
    settle(b, b->register_count - (int)b->routine->variable_count);
    Ref function = ADDRESS(b, step_functions[ip->operation]);
    if (operation_has_paths(instruction_family(ip))) {
        Ref operation = LOAD(b, ADDRESS(b, ip), Instruction, operation);
        function = load(b, index_into(b, ADDRESS(b, step_functions), operation, sizeof(void *)), 0, sizeof(void *));
    }
    Ref next = call_prepared(b, NODE_CALL, function, REFS(thread_pointer(b), frame_pointer(b), ADDRESS(b, ip)));
    forget_what_is_written(b);
    guard_unwatched(b, next);

    int count = find_targets(ip, targets);
    if (instruction_family(ip) == DO_FOR_ITER) {
        follow_loop_step(b, next, targets, count);
        return;
    }
    if (count > 0) branch(b, IF_EQUAL, next, ADDRESS(b, targets[0]), block_at(b, targets[0]));
    guard_or_go_to(b, next, IF_EQUAL, next, ADDRESS(b, next_of(ip)));
    // It never goes on, and what follows it may expect another stack.
    if (ip->operation == DO_RAISE_VARARGS) leave_block(b, EXIT_PLANNED);
}

// The walk

static void lower_instruction(Builder *b) {
    const Instruction *ip = b->ip;
    Operation family = instruction_family(ip);
    if (!operation_has_paths(family)) {
        if (!lower_plain(b)) lower_step(b);
    } else if (ip->operation == family && ip->misses == 0) {
        leave_block(b, EXIT_UNEXPLORED);
    } else {
        bool is_trusted = (lesson_at(b, b->site->position) & LESSON_SURPRISES) < DOUBTS_FEEDBACK && !is_unsettled(ip);
        if (!(is_trusted && lower_path(b)) && !lower_varied_load(b)) lower_step(b);
    }
}

// A list's iterator lets go of its list at the end, which matters only if something else holds the iterator.
static void finish_iterator(Value iterator) {
    if (as_object(iterator)->count > 1) as_object(iterator)->type->table->next(current_thread, iterator);
    release(iterator);
}

static void lower_loop_ending(Builder *b) {
    const Instruction *ip = b->ip;
    block_begin(b, ending_block(b));
    if (!b->is_reachable) return;
    if (ip->operation == DO_FOR_ITER_GENERATOR) {
        add_release(b, register_read(b, ip->b + 1));
        add_release(b, register_read(b, ip->b));
    } else {
        STORE(b, frame_pointer(b), Frame, ip, ADDRESS(b, ip));
        call_leaf(b, ADDRESS(b, finish_iterator), REFS(register_read(b, ip->b)));
    }
    register_forget(b, ip->b);
    register_forget(b, ip->b + 1);
    jump(b, block_at(b, instruction_at(ip, ip->exit)));
}

static void lower_entries(Builder *b) {
    const Routine *routine = b->routine;
    b->ip = routine_instruction(routine, 0);
    b->site = routine->sites;
    forget_all(b);
    graph_append(&b->graph, (Node){NODE_ENTRY, .constant = RESUMPTION_ENTRY});
    Ref waiting = LOAD(b, frame_pointer(b), Frame, ip);
    for (const Site *site = routine->sites + routine->site_count; site-- > routine->sites;) {
        Instruction *ip = instruction_of(b, site);
        if (is_suspension(ip)) branch(b, IF_EQUAL, waiting, ADDRESS(b, ip), block_at(b, next_of(ip)));
    }
    leave_block(b, EXIT_PLANNED);

    graph_append(&b->graph, (Node){NODE_ENTRY, .constant = BODY_ENTRY});
    assume_fresh_frame(b);
    jump(b, 0);

    if (routine->plain_argument_count < 0) return;
    graph_append(&b->graph, (Node){NODE_ENTRY, .constant = CALL_ENTRY});
    lower_call_entry(b);
    assume_fresh_frame(b);
    jump(b, 0);
}

// A constant that was lent to an instruction is of no use after it.
static void forget_lent(Builder *b) {
    for (int i = (int)b->routine->variable_count; i < b->register_count; i++) {
        if (b->registers[i].holding == HELD_LENT) register_forget(b, i);
    }
}

static void walk_routine(Builder *b) {
    const Routine *routine = b->routine;
    b->current_block = NO_BLOCK;
    b->needs_another_pass = false;
    lower_entries(b);
    for (b->site = routine->sites; b->site < routine->sites + routine->site_count; b->site++) {
        b->ip = instruction_of(b, b->site);
        if (b->is_reachable && b->has_called) {
            guard_for(b, EXIT_PLANNED, IF_EQUAL, load(b, ADDRESS(b, &interpreter_is_watched), 0, sizeof(bool)),
                      word(b, 0));
        }
        b->has_called = false;
        if (block_at(b, b->ip) != NO_BLOCK) {
            if (b->is_reachable) settle(b, b->register_count - (int)routine->variable_count);
            if (b->is_reachable) jump(b, block_at(b, b->ip));
            block_begin(b, block_at(b, b->ip));
        }
        if (!b->is_reachable) continue;
        lower_instruction(b);
        if (instruction_family(b->ip) == DO_FOR_ITER) lower_loop_ending(b);
        if (b->ip->operation != DO_LEND_CONSTANT && b->ip->operation != DO_COPY && b->ip->operation != DO_COPY_CONSTANT)
            forget_lent(b);
    }
}

bool build_graph(Builder *b, const Frame *frame, const Instruction *ip) {
    b->register_count = (int)((b->routine->frame_size - sizeof(Frame)) / sizeof(Value));
    b->registers = malloc((size_t)b->register_count * sizeof(RegisterState) + 1);
    b->current_block = NO_BLOCK;
    if (b->routine->site_count > MOST_INSTRUCTIONS || !b->registers || !find_blocks(b)) return false;
    admit_entries(b, frame, ip);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!graph_reset(&b->graph)) return false;
        walk_routine(b);
        if (b->graph.lacks_memory) return false;
        if (!b->needs_another_pass) return true;
    }
    return false;
}

void builder_free(Builder *b) {
    VECTOR_EACH(block, &b->blocks) free(block->facts);
    vector_free(&b->blocks);
    free(b->block_at);
    free(b->registers);
    graph_free(&b->graph);
}
