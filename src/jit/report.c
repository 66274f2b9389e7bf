// None of this may run Python code or disturb a pending exception, so an entry that cannot be made is simply left out.
#include "jit/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jit/jit.h"
#include "object/bytes.h"
#include "object/error.h"
#include "object/list.h"
#include "object/str.h"

bool report_names_code;
static Value event_log;

void jit_set_log(Value log) { replace(&event_log, retain(log)); }

#define LOG(...)                                                      \
    do {                                                              \
        Thread *t = current_thread;                                   \
        Value pending = error_take(t);                                \
        Value entry = TUPLE_OWNED(t, __VA_ARGS__);                    \
        if (!is_error(entry)) list_append_owned(t, event_log, entry); \
        error_clear(t);                                               \
        error_restore(t, pending);                                    \
    } while (0)

static Value code_of(const Routine *routine) { return retain(value_of(routine->code)); }
static Value line_of(const Routine *routine, const Site *site) {
    return small_int(code_line_at(routine->code, (int)site->unit));
}

Value report_graph(const Graph *graph) {
    if (is_empty(event_log)) return VALUE_EMPTY;
    Value listing = graph_listing(current_thread, graph);
    if (is_error(listing)) error_clear(current_thread);
    return is_error(listing) ? VALUE_EMPTY : listing;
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

static Value inlined_codes(Thread *t, const ExitTable *table) {
    OWNED Value codes = TRY(list_new(t));
    for (size_t i = 1; i < table->inlinings.count; i++)
        TRY(list_append_owned(t, codes, code_of(table->inlinings.items[i].routine)));
    return take(&codes);
}

void report_compilation(const Compilation *compilation, Value listing) {
    OWNED Value graph = listing;
    if (compilation && report_names_code) name_for_perf(compilation);
    if (!compilation || is_empty(graph)) return;
    const Routine *routine = compilation->routine;
    const MachineCode *machine = &compilation->machine;
    LOG(str_intern_c(t, "compiled"), code_of(routine),
        compilation->entry ? line_of(routine, compilation->entry) : VALUE_NONE, inlined_codes(t, &machine->exits),
        retain(graph), small_int((intptr_t)machine->code), bytes_from(t, machine->code, machine->size));
}

void report_exit(const Compilation *compilation, const Exit *exit) {
    static const char *const reasons[] = {[EXIT_SURPRISED] = "surprised",
                                          [EXIT_MISMATCHED] = "surprised",
                                          [EXIT_UNEXPLORED] = "unexplored",
                                          [EXIT_UNBOXABLE] = "unboxable",
                                          [EXIT_FINALIZER] = "finalizer"};
    if (is_empty(event_log)) return;
    const Routine *routine = compilation->machine.exits.inlinings.items[exit->inlining].routine;
    const Instruction *ip = routine_instruction(routine, exit->position * sizeof(Value));
    LOG(str_intern_c(t, "left"), code_of(compilation->routine), code_of(routine),
        line_of(routine, routine_site(routine, ip)), str_intern_c(t, reasons[exit->reason]),
        str_intern_c(t, operation_facts[instruction_family(ip)].name));
}

// Code that is spoilt by its own death cannot be named.
void report_spoiling(const Compilation *compilation) {
    if (is_empty(event_log) || compilation->routine->code->header.count <= 0) return;
    LOG(str_intern_c(t, "spoilt"), code_of(compilation->routine));
}

void report_fault(const Graph *graph, const char *fault) {
    if (!fault) return;
    const Code *code = graph->exits.inlinings.items[0].routine->code;
    const char *name = str_is_ascii(code->qualified_name) ? str_data(code->qualified_name) : "?";
    fprintf(stderr, "The JIT's graph for %s, at line %d, has %s.\n", name, code->first_line, fault);
    OWNED Value listing = graph_listing(current_thread, graph);
    if (!is_error(listing) && str_is_ascii(listing)) fputs(str_data(listing), stderr);
    abort();
}
