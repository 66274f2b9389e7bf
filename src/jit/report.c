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

static Value text_and_nodes(Thread *t, const Graph *graph) {
    OWNED Value nodes = TRY(list_new(t));
    Value text = graph_listing(t, graph, nodes);
    return TUPLE_OWNED(t, text, take(&nodes));
}

Value report_graph(Graph *graph) {
    if (is_empty(event_log)) return VALUE_EMPTY;
    Value listing = text_and_nodes(current_thread, graph);
    graph->is_reported = !is_error(listing);
    if (is_error(listing)) error_clear(current_thread);
    return is_error(listing) ? VALUE_EMPTY : listing;
}

static const char *printable(Value name) {
    Thread *t = current_thread;
    Value pending = error_take(t);
    const char *text = str_to_c(t, name);
    error_clear(t);
    error_restore(t, pending);
    return text && !strchr(text, '\n') ? text : "?";
}

// perf looks for this file by the process's number.
static void name_for_perf(const Compilation *compilation) {
    const Code *code = compilation->routine->code;
    char path[sizeof "/tmp/perf-2147483647.map"];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    FILE *map = fopen(path, "ae");
    if (!map) return;
    fprintf(map, "%lx %zx py::%s:%s:%d\n", (uintptr_t)compilation->machine.code, compilation->machine.size,
            printable(code->qualified_name), printable(code->filename), code->first_line);
    fclose(map);
}

static Value inlined_codes(Thread *t, const ExitTable *table) {
    OWNED Value codes = TRY(list_new(t));
    for (size_t i = 1; i < table->inlinings.count; i++) {
        TRY(list_append_owned(t, codes, code_of(table->inlinings.items[i].routine)));
    }
    return take(&codes);
}

static Value place_of(Thread *t, const MachineCode *machine, const Graph *graph, Ref ref) {
    if (!ref) return VALUE_NONE;
    Origin origin = node_at(graph, ref)->origin;
    const Routine *routine = machine->exits.inlinings.items[origin.inlining].routine;
    return TUPLE_OWNED(t, code_of(routine), small_int(routine->sites[origin.site].unit));
}

static Value places_of_nodes(Thread *t, const MachineCode *machine, const Graph *graph, Value nodes) {
    OWNED Value places = TRY(list_new(t));
    for (ssize_t i = 0; i < as_list(nodes)->length; i++) {
        Value place = TRY(place_of(t, machine, graph, (Ref)small_int_value(as_list(nodes)->items[i])));
        TRY(list_append_owned(t, places, place));
    }
    return take(&places);
}

static Value places_of_landmarks(Thread *t, const MachineCode *machine, const Graph *graph) {
    OWNED Value places = TRY(list_new(t));
    VECTOR_EACH(landmark, &machine->landmarks) {
        Value pair = TRY(TUPLE_OWNED(t, small_int(landmark->offset), place_of(t, machine, graph, landmark->node)));
        TRY(list_append_owned(t, places, pair));
    }
    return take(&places);
}

void report_compilation(const Compilation *compilation, const Graph *graph, Value listing) {
    if (report_names_code) name_for_perf(compilation);
    if (is_empty(listing)) return;
    const Routine *routine = compilation->routine;
    const MachineCode *machine = &compilation->machine;
    LOG(str_intern_c(t, "compiled"), code_of(routine),
        compilation->entry ? line_of(routine, compilation->entry) : VALUE_NONE, inlined_codes(t, &machine->exits),
        retain(tuple_items(listing)[0]), small_int((intptr_t)machine->code),
        bytes_from(t, machine->code, machine->size), places_of_nodes(t, machine, graph, tuple_items(listing)[1]),
        places_of_landmarks(t, machine, graph));
}

void report_refusal(const Routine *routine) {
    if (!is_empty(event_log)) LOG(str_intern_c(t, "refused"), code_of(routine));
}

void report_exit(const Compilation *compilation, const Exit *exit) {
    static const char *const reasons[] = {
        [EXIT_SURPRISED] = "surprised", [EXIT_MISMATCHED] = "surprised", [EXIT_UNEXPLORED] = "unexplored",
        [EXIT_UNBOXABLE] = "unboxable", [EXIT_FINALIZER] = "finalizer",  [EXIT_RAISING] = "raised",
        [EXIT_RETURNED] = "raised",     [EXIT_STEPPED] = "raised"};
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
    OWNED Value listing = graph_listing(current_thread, graph, VALUE_EMPTY);
    if (!is_error(listing) && str_is_ascii(listing)) fputs(str_data(listing), stderr);
    abort();
}
