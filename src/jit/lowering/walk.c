// The walk over a routine, in the order of its instructions. A path that jumps leaves its state at the target, and is
// merged with the others there when the walk arrives.
//
// A loop's body may be walked more than once. A path that enters in mid-loop, as a resumed generator does, first gets a
// copy of the rest of the turn to itself; and a tight loop's first turn is peeled off, so that whatever does not change
// has been loaded and checked by the time that the loop proper begins.
#include <stdlib.h>

#include "jit/lowering/lowering.h"
#include "object/heap/tuning.h"

// These bound the time and memory of a compilation.
enum { MOST_INSTRUCTIONS = 10000, MOST_REGISTERS = 1000, MOST_NODES = 150000, MOST_DEBTS = 1000000, MOST_PASSES = 16 };
enum { INLINING_BUDGET = 1200 };

// Instructions

static bool lower_without_path(Builder *b) {
    switch (instruction_family(b->ip)) {
        case DO_LOAD_GLOBAL:
        case DO_LOAD_NAME: return lower_constant_name(b);
        case DO_LOAD_ATTRIBUTE:
        case DO_LOAD_METHOD: return lower_constant_of_module(b) || lower_native_class_method(b);
        case DO_BINARY:
        case DO_BINARY_K: return lower_large_operation(b);
        case DO_COMPARE:
        case DO_BRANCH_COMPARE:
        case DO_BRANCH_COMPARE_K:
        case DO_BRANCH_TRUTH: return lower_wide_test(b);
        case DO_CALL:
        case DO_CALL_METHOD: read_listed(b); return lower_known_call(b) || lower_dispatch(b);
        case DO_GET_ITER: return lower_iterator(b);
        default: return false;
    }
}

static bool lower_as_last_resort(Builder *b) {
    switch (instruction_family(b->ip)) {
        case DO_LOAD_ATTRIBUTE:
        case DO_LOAD_METHOD:
        case DO_STORE_ATTRIBUTE: return !b->receiver_type && lower_varied_access(b);
        case DO_GET_SLICE: return lower_plain_access(b);
        case DO_UNARY:
        case DO_BINARY: return lower_special_operation(b);
        case DO_BRANCH_TRUTH:
        case DO_NOT: return lower_truth(b);
        case DO_FOR_ITER: return lower_next(b);
        default: return false;
    }
}

static void lower_family(Builder *b) {
    if (b->ip->operation == instruction_family(b->ip) && b->ip->misses == 0) {
        leave(b, EXIT_UNEXPLORED);
        return;
    }
    read_operands(b, instruction_sources(b->ip));
    bool is_lowered = lower_without_path(b) || (choose_path(b) && lower_path(b)) || lower_as_last_resort(b);
    if (!is_lowered) {
        lower_step(b, false);
    } else if (b->is_reachable) {
        deliver(b);
    }
}

static void lower_instruction(Builder *b) {
    const Instruction *ip = b->ip;
    if (ip->operation == DO_JUMP || ip->operation == DO_LOOP || is_loop_copy(ip)) {
        if (ip->operation != DO_JUMP) guard_no_interrupt(b);
        go_to(b, jump_target_of(ip));
    } else if (instruction_has_paths(ip)) {
        lower_family(b);
    } else if (!lower_plain(b)) {
        lower_step(b, false);
    }
    if (b->is_reachable) release_dying(b, next_of(b->ip));
}

// The walk

static bool must_stop(Builder *b) {
    b->graph.lacks_memory |= b->graph.nodes.count > MOST_NODES || b->graph.exits.debts.count > MOST_DEBTS;
    return b->graph.lacks_memory;
}

static Arrival *take_arrivals(Builder *b, size_t index) {
    if (b->is_reachable) go_to(b, instruction_of(b->scope, &b->scope->routine->sites[index]));
    Arrival *arrivals = b->scope->arrivals[index];
    b->scope->arrivals[index] = NULL;
    return arrivals;
}

static void merge_at(Builder *b, size_t index, Arrival *arrivals) {
    if (arrivals && !must_stop(b)) merge(b, &b->scope->routine->sites[index], arrivals);
}

static void walk_loop(Builder *b, size_t header);

static void walk_sites(Builder *b, size_t first, size_t end, bool is_loop_body) {
    Scope *scope = b->scope;
    for (size_t index = first; index < end && !must_stop(b); index++) {
        bool is_header = is_loop_body && index == first;
        if (scope->flow.loop_ends[index] && !is_header) {
            walk_loop(b, index);
            index = scope->flow.loop_ends[index] - 1U;
            continue;
        }
        if (scope->arrivals[index] && !is_header) merge_at(b, index, take_arrivals(b, index));
        begin_site(b, &scope->routine->sites[index]);
        bool starts_generator = b->ip->operation == DO_START_GENERATOR;
        if (b->is_reachable && !must_stop(b)) lower_instruction(b);
        scope->is_generator |= starts_generator;
    }
}

// Gives the paths that have come round to the header again. `copy` tells this walk of the body from the others.
static Arrival *walk_turn(Builder *b, size_t header, const LoopMemory *loop, uint64_t copy) {
    enum { KEY_SPREAD = 1000003 };
    Scope *scope = b->scope;
    uint64_t key = scope->key;
    size_t end = scope->flow.loop_ends[header];
    scope->key = (key + copy) * KEY_SPREAD;
    bool was_tight = b->is_in_tight_loop;
    b->is_in_tight_loop = loop_is_tight(loop);
    b->loop_depth++;
    walk_sites(b, header, end, true);
    b->loop_depth--;
    b->is_in_tight_loop = was_tight;
    scope->key = key;
    if (must_stop(b)) return NULL;
    if (b->is_reachable) go_to(b, instruction_of(scope, &scope->routine->sites[end]));
    return take_arrivals(b, header);
}

static bool has_arrivals(const Scope *scope, size_t first, size_t end) {
    while (first < end && !scope->arrivals[first]) first++;
    return first < end;
}

// A variable that is read only on some paths through the loop would otherwise be loaded on each.
static void load_variables(Builder *b) {
    for (int i = 0; i < (int)b->scope->routine->variable_count; i++) register_read(b, i);
}

static void walk_loop(Builder *b, size_t header) {
    enum { MIDWAY = 1, PEELED, PROPER };
    const Site *site = &b->scope->routine->sites[header];
    Arrival *entries = take_arrivals(b, header), **last = &entries;
    while (*last) last = &(*last)->next;
    bool is_entered_midway = has_arrivals(b->scope, header + 1, b->scope->flow.loop_ends[header]);
    LoopMemory *loop = entries || is_entered_midway ? loop_memory(b, b->scope->key + header) : NULL;
    if (!loop) return;
    if (is_entered_midway) *last = walk_turn(b, header, loop, MIDWAY);
    merge_at(b, header, entries);
    if (b->is_reachable && loop_is_peeled(loop) && !must_stop(b)) {
        load_variables(b);
        merge_at(b, header, walk_turn(b, header, loop, PEELED));
    }
    if (!b->is_reachable || must_stop(b)) return;
    begin_site(b, site);
    loop_open(b, loop);
    Arrival *back_edges = walk_turn(b, header, loop, PROPER);
    if (back_edges) loop_close(b, loop, site, back_edges);
}

void walk_scope(Builder *b) {
    walk_sites(b, 0, b->scope->routine->site_count, false);
    assert(must_stop(b) || !has_arrivals(b->scope, 0, b->scope->routine->site_count));
}

// Entries

static void begin_entry(Builder *b, EntryKind kind, const Site *site, int live_count) {
    b->graph.entries[kind] = graph_new_block(&b->graph, ROOT_BLOCK);
    graph_enter(&b->graph, b->graph.entries[kind]);
    b->state = (State){b->state.slots, b->scope->slot_end, .linked_count = kind != CALL_ENTRY};
    forget_memory(b);
    *slot_at(b, 0) = framed(facts_of_object(&function_type));
    for (int i = 1; i < b->scope->slot_end; i++) *slot_at(b, i) = i <= live_count ? framed(NO_FACTS) : (Slot){0};
    b->is_reachable = true;
    begin_site(b, site);
}

static void enter_by_call(Builder *b) {
    const Code *code = b->routine->code;
    int parameters = code->argument_count + code->keyword_only_count + (bool)(code->flags & CODE_VARARGS) +
                     (bool)(code->flags & CODE_VARKEYWORDS);
    begin_entry(b, CALL_ENTRY, b->routine->sites, 0);
    for (int i = 0; i < code->variable_count; i++) {
        Slot *slot = slot_at(b, slot_of_register(b, i));
        *slot = i < parameters ? framed(facts_of_kinds(MAY_BE_PRESENT)) : borrowed(literal(b, VALUE_EMPTY));
    }
    go_to(b, b->ip);
}

static void add_entries(Builder *b, bool is_generator) {
    if (b->entry) {
        b->scope->is_generator = is_generator;
        begin_entry(b, LOOP_ENTRY, b->entry, b->scope->slot_end - 1);
        go_to(b, b->ip);
        return;
    }
    enter_by_call(b);
    if (!is_generator) return;
    begin_entry(b, RESUMPTION_ENTRY, b->routine->sites, 0);
    go_to_suspensions(b);
}

static bool run_pass(Builder *b, Flow flow) {
    Routine *routine = b->routine;
    arena_free(&b->pass_arena);
    Scope scope = {.routine = routine,
                   .slot_end = slot_count_of(routine),
                   .globals = b->globals,
                   .builtins = b->builtins,
                   .flow = flow,
                   .arrivals = ARENA_ARRAY(&b->pass_arena, Arrival *, routine->site_count)};
    if (!scope.arrivals || !graph_reset(&b->graph) || !vector_push(&b->graph.exits.inlinings, (Inlining){routine})) {
        return false;
    }
    b->scope = &scope;
    b->dependencies.count = 0;
    b->needs_another_pass = false;
    b->inlining_budget = INLINING_BUDGET;
    depend_on(b, routine->code);
    add_entries(b, routine->code->flags & CODE_SUSPENDS);
    walk_scope(b);
    b->scope = NULL;
    return !must_stop(b);
}

// Inlined frames have their room, and as much again for when they are all dying; so have the virtual objects' fields.
static bool allocate_slots(Builder *b) {
    enum { FIELD_SLOTS = MOST_VIRTUALS * MOST_FIELDS, INLINED_SLOTS = INLINED_FRAMES_ROOM / sizeof(Value) };
    b->slot_room = malloc(2 * (size_t)(FIELD_SLOTS + slot_count_of(b->routine) + INLINED_SLOTS) * sizeof(Slot));
    b->state.slots = b->slot_room ? b->slot_room + FIELD_SLOTS : NULL;
    return b->slot_room;
}

bool build_graph(Builder *b) {
    const Routine *routine = b->routine;
    if (routine->site_count > MOST_INSTRUCTIONS || slot_count_of(routine) > MOST_REGISTERS) return false;
    Flow flow;
    if (!allocate_slots(b) || !find_flow(&flow, routine, b->entry ? b->entry : routine->sites, &b->arena)) return false;
    for (b->pass = 0; b->pass < MOST_PASSES && run_pass(b, flow); b->pass++) {
        if (b->needs_another_pass) continue;
        arena_free(&b->pass_arena);  // Code generation can use its memory again.
        return true;
    }
    return false;
}

void builder_free(Builder *b) {
    enum { LARGE_GRAPH = 1000 };
    bool was_large = b->graph.nodes.count > LARGE_GRAPH;
    graph_free(&b->graph);
    vector_free(&b->dependencies);
    arena_free(&b->arena);
    arena_free(&b->pass_arena);
    free(b->slot_room);
    // Its memory would stay with malloc, where it is of no use to the program's objects.
    if (was_large) tuning_trim();
}
