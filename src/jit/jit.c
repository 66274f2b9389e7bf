// When to compile, how to enter, and what to do when compiled code keeps leaving or is spoilt.
//
// Once one exit has been taken often enough, the code is retired, what surprised it is noted as a lesson, and the
// routine warms up again. The bar doubles each time and the number of times is bounded, so this always settles. Code
// that relied on something which has changed is spoilt: it is retired too, and any activation of it leaves as soon as
// its call returns. Retired code may still be running, and is freed with its routine.
#include "jit/jit.h"

#include <stdlib.h>

#include "jit/compilation.h"
#include "jit/lowering/lowering.h"
#include "jit/report.h"
#include "vm/interpreter.h"

enum { USUAL_THRESHOLD = 3000, EAGER_THRESHOLD = 6 };
enum { REWARMING_SHARE = 3, EXITS_SHARE = 24, RAISES_SHARE = 3, NOTED_SHARE = 8, LOOP_SHARE = 10, MOST_DOUBLINGS = 8 };
// After so many compilations no exit retires the code; after so many spoilings it watches all that it can do without.
enum { MOST_COMPILATIONS = 16, MOST_SPOILINGS = 4, LAST_COMPILATION = 32 };

// A loop's edge counts down once for each path that it tries, and must get through them before it is hot again.
enum { EDGE_GRACE = 3 };

int32_t jit_threshold = INT32_MAX;
const char jit_recursion_reserve;
_Static_assert((int)JIT_RECURSION_RESERVE > MOST_DEPTH, "every inlined call must be allowed");
static JitMode mode = JIT_OFF;

void jit_configure(JitMode wanted, bool names_code) {
    mode = machine_is_supported() ? wanted : JIT_OFF;
    report_names_code = names_code;
    if (mode != JIT_OFF) jit_threshold = mode == JIT_ON ? USUAL_THRESHOLD : EAGER_THRESHOLD;
}

bool jit_is_on(void) { return mode != JIT_OFF; }

void jit_hasten(void) {
    if (mode == JIT_ON) jit_configure(JIT_EAGER, report_names_code);
}

// Flags. They lie together, where an instruction can name them and a tracer can reach them all.

enum { FLAG_COUNT = 1 << 16, FLAG_IS_TAKEN = 1 << 7 };
static uint8_t flags[FLAG_COUNT];
static size_t flags_used;

static uint8_t *take_flag(void) {
    uint8_t *flag = memchr(flags, 0, FLAG_COUNT);
    if (!flag) return NULL;
    flags_used = MAX(flags_used, (size_t)(flag - flags) + 1);
    *flag = FLAG_IS_TAKEN;
    return flag;
}

void jit_set_watched(bool is_watched) {
    for (uint8_t *flag = flags; flag < flags + flags_used; flag++) {
        if (*flag) *flag = is_watched ? *flag | SPOILT_WHILE_TRACING : *flag & ~SPOILT_WHILE_TRACING;
    }
}

// Retiring

static uint32_t patience(const JitRecord *record) {
    return ((uint32_t)jit_threshold / EXITS_SHARE + 1) << MIN(record->compilation_count, MOST_DOUBLINGS);
}

static void retire(Compilation *compilation) {
    Routine *routine = compilation->routine;
    if (!compilation->is_current) return;
    compilation->is_current = false;
    routine->jit->compilation_count++;
    if (compilation->entry) {
        lesson_for(routine, compilation->entry)->heat = 0;
        return;
    }
    routine->call_entry = enter_call_slowly;
    routine->body_entry = NULL;
    routine->resumption_entry = enter_resumption_slowly;
    routine->countdown = jit_threshold / REWARMING_SHARE + EDGE_GRACE;
}

static void spoil(Watcher *watcher) {
    Compilation *compilation = (Compilation *)watcher;
    *compilation->flag |= SPOILT_FOR_GOOD;
    if (!compilation->is_current) return;
    report_spoiling(compilation);
    compilation->routine->jit->spoilt_count++;
    retire(compilation);
}

// Learning

static bool is_for_exception(const Exit *exit) { return exit->reason > EXIT_FINALIZER; }

static const Instruction *instruction_left_at(const Compilation *compilation, const Exit *exit,
                                              const Routine **routine) {
    *routine = compilation->machine.exits.inlinings.items[exit->inlining].routine;
    return routine_instruction(*routine, exit->position * sizeof(Value));
}

// Following an exception saves less than a right guess does, so it must have been much more common.
static uint32_t patience_with(const JitRecord *record, const Exit *exit) {
    return is_for_exception(exit) ? MAX(patience(record), (uint32_t)jit_threshold / RAISES_SHARE) : patience(record);
}

static void note_raising(const Compilation *compilation, const Exit *exit) {
    const Inlining *all = compilation->machine.exits.inlinings.items;
    for (const Inlining *inlining = &all[exit->inlining];; inlining = &all[inlining->parent]) {
        inlining->routine->jit->meets_exceptions = true;
        if (inlining->depth == 0) return;
    }
}

static bool mixes_numbers(const Instruction *ip) {
    return ip->operation >= DO_BINARY_ADD_MIXED && ip->operation <= DO_BINARY_K_DIVIDE_MIXED;
}

// Where ints and floats have turned out to be mixed in another way, they are likely to be throughout the routine.
static void doubt_all_mixtures(const Routine *routine) {
    for (const Site *site = routine->sites; site < routine->sites + routine->site_count; site++) {
        Lesson *lesson = lesson_for(routine, site);
        if (mixes_numbers(routine_instruction(routine, site->position))) {
            lesson->surprises = MAX(lesson->surprises, DOUBTS_GUESSES);
        }
    }
}

static void learn_from_exits(const Compilation *compilation) {
    JitRecord *record = compilation->routine->jit;
    const Lesson *noted = NULL;
    VECTOR_EACH(exit, &compilation->machine.exits.exits) {
        if (exit->count <= patience(record) / NOTED_SHARE) continue;
        const Routine *routine;
        const Instruction *ip = instruction_left_at(compilation, exit, &routine);
        Lesson *lesson = lesson_for(routine, routine_site(routine, ip));
        lesson->raises |= is_for_exception(exit);
        if (is_for_exception(exit)) note_raising(compilation, exit);
        if (exit->reason == EXIT_UNBOXABLE) record->boxes_at_once = true;
        if (exit->reason == EXIT_FINALIZER) lesson->runs_finalizers = true;
        if (exit->reason == EXIT_MISMATCHED) lesson->surprises = DOUBTS_FEEDBACK;
        if (exit->reason != EXIT_SURPRISED || lesson == noted) continue;
        if (lesson->surprises < DOUBTS_FEEDBACK) lesson->surprises++;
        if (mixes_numbers(ip)) doubt_all_mixtures(routine);
        noted = lesson;
    }
}

void compilation_count_exit(Compilation *compilation, Exit *exit, bool has_raised) {
    const JitRecord *record = compilation->routine->jit;
    bool teaches = exit->reason <= EXIT_RAISING || (has_raised && exit->may_teach_raising);
    if (!compilation->is_current || !teaches) return;
    if (exit->count < patience_with(record, exit)) {
        exit->count++;
        report_exit(compilation, exit);
    }
    if (record->compilation_count >= MOST_COMPILATIONS || exit->count < patience_with(record, exit)) return;
    learn_from_exits(compilation);
    retire(compilation);
}

void grant_grace(Routine *routine, const Instruction *ip) {
    if (ip && is_loop_edge(ip)) routine->countdown = MAX(routine->countdown, EDGE_GRACE);
}

// Compiling

static void compilation_free(Compilation *compilation) {
    watcher_clear(&compilation->watcher);
    machine_code_free(&compilation->machine);
    if (compilation->flag) *compilation->flag = 0;
    free(compilation);
}

void jit_forget(Routine *routine) {
    for (Compilation *older, *compilation = routine->jit->latest; compilation; compilation = older) {
        older = compilation->older;
        compilation_free(compilation);
    }
    free(routine->jit);
}

// The frame's function is alive, so the code's home is too.
static Builder builder_for(const Compilation *compilation) {
    const Code *code = compilation->routine->code;
    bool has_one_home = !is_none(code->home_globals);
    return (Builder){
        .routine = compilation->routine,
        .entry = compilation->entry,
        .globals = has_one_home ? code->home_globals : VALUE_EMPTY,
        .builtins = has_one_home ? code->home_builtins : VALUE_EMPTY,
        .spoilt_flag = compilation->flag,
        .may_watch = compilation->routine->jit->spoilt_count < MOST_SPOILINGS,
        .exits_at_random = mode == JIT_RESTLESS,
    };
}

static bool generate(Compilation *compilation) {
    __attribute__((cleanup(builder_free))) Builder builder = builder_for(compilation);
    if (!build_graph(&builder)) return false;
#ifdef IMUGI_DEBUG
    report_fault(&builder.graph, graph_find_fault(&builder.graph));
#endif
    VECTOR_EACH(dependency, &builder.dependencies) {
        if (!watch_add(&compilation->watcher, dependency->subject, dependency->name)) return false;
    }
    OWNED Value listing = report_graph(&builder.graph);
    if (!machine_generate(&builder.graph, compilation, &compilation->machine)) return false;
    report_compilation(compilation, &builder.graph, listing);
    return true;
}

static Compilation *compile(Routine *routine, const Site *entry) {
    JitRecord *record = routine->jit;
    Compilation *compilation = record->compilation_count < LAST_COMPILATION ? calloc(1, sizeof(Compilation)) : NULL;
    if (!compilation) return NULL;
    *compilation =
        (Compilation){{spoil}, routine, entry, .flag = take_flag(), .is_current = true, .older = record->latest};
    if (!compilation->flag || !generate(compilation)) {
        compilation_free(compilation);
        return NULL;
    }
    record->latest = compilation;
    return compilation;
}

// Entering

// The interpreter asks again once `countdown` has run out.
static Outcome refuse(Routine *routine, Instruction *ip, int32_t countdown) {
    routine->countdown = countdown;
    return (Outcome){VALUE_UNFINISHED, ip};
}

static Outcome give_up(Routine *routine, Instruction *ip) {
    if (!routine->jit->is_refused) report_refusal(routine);
    routine->jit->is_refused = true;
    return refuse(routine, ip, INT32_MAX);
}

static Outcome enter_whole(Thread *t, Frame *frame, Instruction *ip, bool is_new) {
    Routine *routine = frame->routine;
    // A frame with extras, such as a module's, is run once; only its loops can be hot.
    if (is_new && !frame_is_plain(frame)) return refuse(routine, ip, EDGE_GRACE);
    if (!routine->body_entry) {
        const Compilation *compilation = compile(routine, NULL);
        if (!compilation) return give_up(routine, ip);
        const MachineCode *machine = &compilation->machine;
        if (routine->plain_argument_count >= 0) routine->call_entry = machine->checked_entry;
        if (machine->entries[RESUMPTION_ENTRY]) routine->resumption_entry = machine->checked_resumption;
        routine->body_entry = machine->entries[CALL_ENTRY];
    }
    return enter_hot_frame(t, frame, ip, is_new);
}

// A handler that jumps back into the main path looks like a loop's edge, but need not be one.
static bool heads_a_loop(const Routine *routine, const Site *site) {
    SCOPED_ARENA Arena arena = {0};
    Flow flow;
    return routine->site_count <= UINT16_MAX && find_flow(&flow, routine, site, &arena) &&
           flow.loop_ends[site - routine->sites];
}

static const Compilation *find_code_for_loop(const JitRecord *record, const Site *header) {
    const Compilation *compilation = record->latest;
    while (compilation && !(compilation->is_current && compilation->entry == header)) compilation = compilation->older;
    return compilation;
}

// A loop gets code of its own only if it goes on turning in the interpreter: most are short, and are better served by
// compiling their function at its next call.
static Outcome enter_loop(Frame *frame, Instruction *edge) {
    Routine *routine = frame->routine;
    const Site *header = routine_site(routine, loop_header_of(edge));
    Lesson *lesson = lesson_for(routine, header);
    if (lesson->has_no_entry) return refuse(routine, edge, EDGE_GRACE);
    const Compilation *compilation = find_code_for_loop(routine->jit, header);
    if (!compilation) {
        if (++lesson->heat <= jit_threshold / LOOP_SHARE) return refuse(routine, edge, EDGE_GRACE);
        compilation = heads_a_loop(routine, header) ? compile(routine, header) : NULL;
        lesson->has_no_entry = !compilation;
        if (!compilation) return refuse(routine, edge, EDGE_GRACE);
    }
    routine->countdown = 0;
    return compilation->machine.entries[LOOP_ENTRY](frame, 0);
}

// A routine is compiled whole, but a loop's turn or a resumption may run only a little of it. So one that has those
// must be the hotter, the longer it is, before compiling it can pay.
static int32_t further_wait(const Routine *routine) {
    enum { LEAST_WAIT = 2000, WAIT_FOR_EACH_SITE = 150 };
    bool repeats = routine->code->flags & CODE_SUSPENDS;
    for (size_t i = 0; !repeats && i < routine->site_count; i++) {
        repeats = is_loop_edge(routine_instruction(routine, routine->sites[i].position));
    }
    return repeats ? LEAST_WAIT + (int32_t)MIN(routine->site_count, UINT16_MAX) * WAIT_FOR_EACH_SITE : EDGE_GRACE;
}

Outcome jit_enter(Thread *t, Frame *frame, Instruction *ip) {
    Routine *routine = frame->routine;
    if (mode == JIT_OFF || !routine_is_fused(routine)) return refuse(routine, ip, INT32_MAX);
    if (!may_run_compiled(t) || !record_of(routine)) {
        return refuse(routine, ip, MAX(jit_threshold / LOOP_SHARE, EDGE_GRACE));
    }
    if (routine->jit->is_refused) return give_up(routine, ip);
    if (!routine->jit->has_waited && mode == JIT_ON) {
        routine->jit->has_waited = true;
        return refuse(routine, ip, further_wait(routine));
    }
    bool is_resumed = is_suspension(frame->ip) && next_of(frame->ip) == ip;
    return is_loop_edge(ip) && !is_resumed ? enter_loop(frame, ip) : enter_whole(t, frame, ip, !is_resumed);
}

int jit_compilation_count(const Code *code) {
    int count = 0;
    const Compilation *compilation = code->routine && code->routine->jit ? code->routine->jit->latest : NULL;
    for (; compilation; compilation = compilation->older) count++;
    return count;
}
