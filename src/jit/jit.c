// When to compile, how to enter, and what to do when compiled code leaves.
//
// Compiled code checks everything that it assumes, so it never has to be invalidated: it merely exits more often.
// Once one exit has been taken enough, the code is retired, the instructions that were surprised are noted, and the
// routine warms up again. The bar doubles each time and the number of times is bounded, so this always settles.
// Retired code may still be running, and is freed with its routine.
#include "jit/jit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jit/code_memory.h"
#include "jit/machine.h"
#include "object/float.h"
#include "object/str.h"
#include "object/upcalls.h"
#include "vm/call.h"
#include "vm/interpreter.h"

enum { USUAL_THRESHOLD = 5000, EAGER_THRESHOLD = 3 };
enum { REWARMING_SHARE = 8, EXITS_SHARE = 64, NOTED_SHARE = 8, MOST_COMPILATIONS = 10 };

// A loop's edge counts down once for each path that it tries, and must get through them before it is hot again.
enum { EDGE_GRACE = 3 };

int32_t jit_threshold = INT32_MAX;
static bool is_enabled, names_compiled_code;

// A place where the interpreter can hand a frame over.
typedef struct {
    uint32_t position;
    const void *address;
    Facts *facts;  // What the frame must satisfy; NULL if any frame there does.
} Doorway;

typedef struct Compilation {
    Routine *routine;
    MachineCode machine;
    VECTOR(Doorway) doorways;
    Exit *exits;
    uint32_t *exit_counts;
    size_t exit_count;
    Debt *debts;
    Location *debt_locations, *exit_operands;
    struct Compilation *older;
} Compilation;

typedef struct JitRecord {
    Compilation *current;  // Or NULL.
    Compilation *latest;   // With all the older ones behind it.
    int compilation_count;
    uint32_t refusals;  // How often a loop could not enter the current code.
    bool boxes_at_once;
    uint8_t lessons[];
} JitRecord;

void jit_configure(JitMode mode, bool names_code) {
    is_enabled = mode != JIT_OFF && machine_is_supported();
    names_compiled_code = names_code;
    if (is_enabled) jit_threshold = mode == JIT_EAGER ? EAGER_THRESHOLD : USUAL_THRESHOLD;
}

// Compiling

static void compilation_free(Compilation *compilation) {
    if (compilation->machine.code) code_memory_free(compilation->machine.code, compilation->machine.size);
    VECTOR_EACH(doorway, &compilation->doorways) free(doorway->facts);
    vector_free(&compilation->doorways);
    free(compilation->exits);
    free(compilation->exit_counts);
    free(compilation->debts);
    free(compilation->debt_locations);
    free(compilation->exit_operands);
    free(compilation);
}

void jit_forget(Routine *routine) {
    for (Compilation *older, *compilation = routine->jit->latest; compilation; compilation = older) {
        older = compilation->older;
        compilation_free(compilation);
    }
    free(routine->jit);
}

static bool collect_doorways(Compilation *compilation, Builder *b, const void **addresses) {
    const Routine *routine = b->routine;
    for (size_t i = 0; i < routine->site_count; i++) {
        Instruction *ip = routine_instruction(routine, routine->sites[i].position);
        bool is_open = i == 0 || is_suspension(routine_instruction(routine, routine->sites[i - 1].position));
        if ((!is_open && !is_loop_edge(ip)) || !b->blocks.items[block_at(b, ip)].facts) continue;
        Block *block = &b->blocks.items[block_at(b, ip)];
        Doorway doorway = {block->position, addresses[block_at(b, ip)], is_loop_edge(ip) ? block->facts : NULL};
        if (!vector_push(&compilation->doorways, doorway)) return false;
        if (doorway.facts) block->facts = NULL;
    }
    return true;
}

static void *copy_of(const void *items, size_t size) {
    void *copy = malloc(size + 1);
    return copy && size > 0 ? memcpy(copy, items, size) : copy;
}

static bool generate(Compilation *compilation, Builder *b) {
    const Graph *graph = &b->graph;
    compilation->exit_count = graph->exits.count;
    compilation->exits = copy_of(graph->exits.items, graph->exits.count * sizeof(Exit));
    compilation->debts = copy_of(graph->debts.items, graph->debts.count * sizeof(Debt));
    compilation->exit_counts = calloc(graph->exits.count, sizeof(uint32_t));
    compilation->exit_operands = calloc(graph->exits.count, sizeof(Location));
    compilation->debt_locations = calloc(graph->debts.count + 1, sizeof(Location));
    MachineMaps maps = {calloc(b->blocks.count, sizeof(void *)), compilation->debt_locations,
                        compilation->exit_operands};
    bool is_done = compilation->exits && compilation->debts && compilation->exit_counts && maps.block_addresses &&
                   maps.debt_locations && maps.exit_operands &&
                   machine_generate(graph, compilation, &compilation->machine, maps) &&
                   collect_doorways(compilation, b, maps.block_addresses);
    free((void *)maps.block_addresses);
    return is_done;
}

// perf looks for this file by the process's number.
static void name_for_perf(const Compilation *compilation) {
    const Code *code = compilation->routine->code;
    char path[sizeof "/tmp/perf-2147483647.map"];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "ae");
    if (!map) return;
    const char *name = str_is_ascii(code->qualified_name) ? str_data(code->qualified_name) : "?";
    fprintf(map, "%lx %zx py::%s:%d\n", (uintptr_t)compilation->machine.code, compilation->machine.size, name,
            code->first_line);
    fclose(map);
}

static JitRecord *record_of(Routine *routine) {
    if (!routine->jit) routine->jit = calloc(1, sizeof(JitRecord) + routine->size / sizeof(Value));
    return routine->jit;
}

static Builder builder_for(Routine *routine) {
    return (Builder){
        .routine = routine, .lessons = routine->jit->lessons, .boxes_at_once = routine->jit->boxes_at_once};
}

static bool compile(Frame *frame, const Instruction *ip) {
    Routine *routine = frame->routine;
    JitRecord *record = record_of(routine);
    Compilation *compilation = record ? calloc(1, sizeof(Compilation)) : NULL;
    if (!compilation) return false;
    compilation->routine = routine;
    __attribute__((cleanup(builder_free))) Builder builder = builder_for(routine);
    if (!build_graph(&builder, frame, ip) || !generate(compilation, &builder)) {
        compilation_free(compilation);
        return false;
    }
    compilation->older = record->latest;
    record->current = record->latest = compilation;
    record->compilation_count++;
    record->refusals = 0;
    RoutineEntry *const *entries = compilation->machine.entries;
    if (entries[CALL_ENTRY]) routine->call_entry = entries[CALL_ENTRY];
    routine->body_entry = entries[BODY_ENTRY];
    routine->resumption_entry = entries[RESUMPTION_ENTRY];
    if (names_compiled_code) name_for_perf(compilation);
    return true;
}

// Learning

static uint32_t patience(const JitRecord *record) {
    return ((uint32_t)jit_threshold / EXITS_SHARE + 1) << (record->compilation_count - 1);
}
static bool may_recompile(const JitRecord *record) { return record->compilation_count < MOST_COMPILATIONS; }

static uint8_t *lesson_for(const Routine *routine, const Instruction *ip) {
    return &routine->jit->lessons[routine_position(routine, ip) / sizeof(Value)];
}

static void note_surprises(const Compilation *compilation) {
    JitRecord *record = compilation->routine->jit;
    const Instruction *noted = NULL;
    for (size_t i = 0; i < compilation->exit_count; i++) {
        const Exit *exit = &compilation->exits[i];
        if (exit->reason != EXIT_SURPRISED || exit->ip == noted ||
            compilation->exit_counts[i] <= patience(record) / NOTED_SHARE)
            continue;
        uint8_t *lesson = lesson_for(compilation->routine, noted = exit->ip);
        if ((*lesson & LESSON_SURPRISES) < DOUBTS_FEEDBACK) {
            ++*lesson;
        } else {
            record->boxes_at_once = true;
        }
    }
}

static void retire(Routine *routine) {
    note_surprises(routine->jit->current);
    routine->jit->current = NULL;
    routine->call_entry = enter_call_slowly;
    routine->body_entry = NULL;
    routine->resumption_entry = enter_resumption_slowly;
    routine->countdown = jit_threshold / REWARMING_SHARE + EDGE_GRACE;
}

// Entering

static bool frame_satisfies(const Frame *frame, const Instruction *ip, const Facts *facts) {
    size_t live = frame->routine->variable_count + routine_site(frame->routine, ip)->depth;
    for (size_t i = 0; i < live; i++) {
        Facts actual = facts_of_value(frame->registers[i]);
        // Counting an immortal object does no harm.
        unsigned allowed = facts[i].kinds & MAY_BE_OBJECT ? facts[i].kinds | MAY_BE_POINTER : facts[i].kinds;
        if ((actual.kinds & ~allowed) || (facts[i].type && facts[i].type != actual.type)) return false;
    }
    return true;
}

static const void *find_doorway(const Compilation *compilation, const Frame *frame, const Instruction *ip) {
    uint32_t position = routine_position(compilation->routine, ip);
    VECTOR_EACH(doorway, &compilation->doorways) {
        if (doorway->position != position) continue;
        return !doorway->facts || frame_satisfies(frame, ip, doorway->facts) ? doorway->address : NULL;
    }
    return NULL;
}

// The interpreter asks again once `countdown` has run out.
static Outcome refuse(Routine *routine, Instruction *ip, int32_t countdown) {
    routine->countdown = countdown;
    return (Outcome){VALUE_UNFINISHED, ip};
}

Outcome jit_enter(Thread *t, Frame *frame, Instruction *ip) {
    Routine *routine = frame->routine;
    if (!is_enabled || !routine_is_fused(routine)) return refuse(routine, ip, INT32_MAX);
    if (!may_run_compiled(t)) return refuse(routine, ip, jit_threshold);
    if ((!routine->jit || !routine->jit->current) && !compile(frame, ip)) return refuse(routine, ip, INT32_MAX);

    JitRecord *record = routine->jit;
    const void *address = find_doorway(record->current, frame, ip);
    if (LIKELY(address)) {
        routine->countdown = 0;
        return record->current->machine.enter_at(frame, address);
    }
    if (++record->refusals < patience(record)) return refuse(routine, ip, EDGE_GRACE);
    if (!may_recompile(record)) return refuse(routine, ip, jit_threshold);
    *lesson_for(routine, ip) |= LESSON_OPEN_ENTRY;
    retire(routine);
    return (Outcome){VALUE_UNFINISHED, ip};
}

// Leaving

static Value value_at(Location location, const uint64_t *saved) {
    Value value = {location.is_constant ? location.where : saved[location.where]};
    if (!location.is_float) return value;
    double number;
    memcpy(&number, &value.bits, sizeof number);
    return float_from(current_thread, number);
}

// False if there was no memory for a float. The slot then holds None, so that the frame can still be unwound.
static bool pay_debts(const Compilation *compilation, const Exit *exit, Frame *frame, const uint64_t *saved) {
    bool is_paid = true;
    for (size_t i = exit->first_debt; i < exit->first_debt + exit->debt_count; i++) {
        const Debt *debt = &compilation->debts[i];
        Value value = value_at(compilation->debt_locations[i], saved);
        if (debt->needs_count) retain(value);
        is_paid = is_paid && !is_error(value);
        frame->registers[debt->target] = is_error(value) ? VALUE_NONE : value;
    }
    return is_paid;
}

static void count_exit(Compilation *compilation, size_t exit) {
    Routine *routine = compilation->routine;
    JitRecord *record = routine->jit;
    if (compilation != record->current || !may_recompile(record)) return;
    if (++compilation->exit_counts[exit] >= patience(record)) retire(routine);
}

Outcome jit_take_exit(void *owner, size_t index, Frame *frame, const uint64_t *saved) {
    Compilation *compilation = owner;
    const Exit *exit = &compilation->exits[index];
    Thread *t = current_thread;
    Outcome raised = {VALUE_UNFINISHED};
    Value operand = exit->operand ? value_at(compilation->exit_operands[index], saved) : VALUE_EMPTY;
    bool is_paid = pay_debts(compilation, exit, frame, saved);

    if (exit->reason == EXIT_INITIALIZER || exit->reason == EXIT_OPERATOR) {
        call_complete_slowly(t, frame, exit->reason == EXIT_OPERATOR ? FRAME_OPERATES : FRAME_INITIALIZES, operand);
        return raised;
    }
    Instruction *ip = exit->operand ? (Instruction *)operand.bits : exit->ip;
    if (!is_paid || exit->reason == EXIT_POLL) frame->ip = ip;
    if (!is_paid || (exit->reason == EXIT_POLL && is_error(interrupts_handle(t)))) return raised;
    if (exit->reason == EXIT_SURPRISED || exit->reason == EXIT_UNEXPLORED) count_exit(compilation, index);
    if (ip && is_loop_edge(ip)) frame->routine->countdown = MAX(frame->routine->countdown, EDGE_GRACE);
    return (Outcome){VALUE_UNFINISHED, ip};
}

Value jit_finish_callee(Instruction *ip) { return interpret(current_thread, current_thread->frames.frame, ip, false); }

// Looking on

int jit_compilation_count(const Code *code) {
    return code->routine && code->routine->jit ? code->routine->jit->compilation_count : 0;
}

Value jit_graph_listing(Thread *t, Code *code) {
    if (!code->routine) return VALUE_NONE;
    TRY_ALLOCATE(t, record_of(code->routine));
    __attribute__((cleanup(builder_free))) Builder builder = builder_for(code->routine);
    return build_graph(&builder, NULL, NULL) ? graph_listing(t, &builder.graph) : VALUE_NONE;
}
