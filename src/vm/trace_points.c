#include "vm/trace_points.h"

#include <stdlib.h>

#include "object/error.h"
#include "vm/bytecode.h"
#include "vm/trace_calls.h"

static size_t point_count(const Routine *routine) { return routine->size / sizeof(Value); }

static bool shows_line(int opcode) {
    return opcode != BC_RESUME && opcode != BC_END_SEND && opcode != BC_END_FOR && opcode != BC_END_ASYNC_FOR;
}

static EventSet events_of(Decoded at) {
    switch (at.opcode) {
        case BC_RESUME: return at.argument == 0 ? EVENT_BIT(PY_START) : EVENT_BIT(PY_RESUME);
        case BC_RETURN_VALUE:
        case BC_RETURN_CONST: return EVENT_BIT(INSTRUCTION) | EVENT_BIT(PY_RETURN);
        case BC_YIELD_VALUE: return EVENT_BIT(INSTRUCTION) | EVENT_BIT(PY_YIELD);
        case BC_CALL:
        case BC_CALL_FUNCTION_EX:
        case BC_LOAD_SUPER_ATTR: return EVENT_BIT(INSTRUCTION) | EVENT_BIT(CALL);
        case BC_JUMP_FORWARD:
        case BC_JUMP_BACKWARD: return EVENT_BIT(INSTRUCTION) | EVENT_BIT(JUMP);
        case BC_POP_JUMP_IF_TRUE:
        case BC_POP_JUMP_IF_FALSE:
        case BC_POP_JUMP_IF_NONE:
        case BC_POP_JUMP_IF_NOT_NONE:
        case BC_FOR_ITER: return EVENT_BIT(INSTRUCTION) | EVENT_BIT(BRANCH);
        default: return EVENT_BIT(INSTRUCTION);
    }
}

static void fill_points(Routine *routine, const int *lines) {
    const Code *code = routine->code;
    int first_visible = bytecode_first_visible(code), previous_line = NO_LINE;
    for (Decoded at = {.next = 0}; at.next < code->unit_count;) {
        at = bytecode_at(code, routine->units, at.next);
        const UnitFacts *facts = &routine->units[at.start];
        int line = lines[at.unit];
        bool is_shown = at.start >= first_visible && shows_line(at.opcode);
        if (facts->is_reached && at.start >= first_visible) {
            bool may_start_line = is_shown && line != NO_LINE && (line != previous_line || facts->is_label);
            EventSet events = events_of(at) | (may_start_line ? EVENT_BIT(LINE) : 0);
            routine->points[facts->position / sizeof(Value)] = (TracePoint){
                true, may_start_line, (uint8_t)at.opcode, facts->depth, at.start, at.unit, at.argument, line, events};
        }
        if (is_shown) previous_line = line;
    }
    for (TracePoint *point = routine->points + 1; point < routine->points + point_count(routine); point++) {
        if (!point->starts_instruction) *point = (TracePoint){.opcode = point[-1].opcode, .line = point[-1].line};
    }
}

Routine *traceable_routine(Thread *t, Code *code) {
    Routine *routine = routine_unfused(t, code);
    if (!routine || routine->points) return routine;
    int *lines = malloc((size_t)code->unit_count * sizeof(int));
    if (lines) routine->points = calloc(point_count(routine), sizeof(TracePoint));
    if (routine->points) {
        code_decode_lines(code, lines);
        fill_points(routine, lines);
    }
    free(lines);
    if (routine->points) return routine;
    raise_memory_error(t);
    return NULL;
}

// Quietness

// Eras are odd, so a note that is still zero is never current.
uint32_t trace_era = 1;
void trace_era_begin(void) { trace_era += 2; }

static size_t hook_counts[HOOK_KIND_COUNT];
void trace_count_hooks(HookKind kind, int change) { hook_counts[kind] += change; }

EventSet events_for_hook(HookKind kind) {
    EventSet edges = EVENT_BIT(PY_START) | EVENT_BIT(PY_RESUME) | EVENT_BIT(PY_RETURN) | EVENT_BIT(PY_YIELD);
    return edges | (kind == HOOK_TRACE ? EVENT_BIT(LINE) : EVENT_BIT(CALL));
}

static EventSet events_for_all_hooks(void) {
    return (hook_counts[HOOK_TRACE] ? events_for_hook(HOOK_TRACE) : 0) |
           (hook_counts[HOOK_PROFILE] ? events_for_hook(HOOK_PROFILE) : 0);
}

bool trace_point_proves_quiet(const Code *code, TracePoint *point) {
    if (!is_empty(call_watcher.owner) || (point->events & events_for_all_hooks())) return false;
    for (EventSet events = point->events & monitored_events(code); events; events &= events - 1) {
        if (tools_that_want(code, point->unit, __builtin_ctz(events))) return false;
    }
    point->quiet_in = trace_era;
    return true;
}

// Each search goes on from where the last one of the era stopped.
static Value has_only_quiet_points(Thread *t, Code *code, CodeMonitor *monitor) {
    const Routine *routine = traceable_routine(t, code);
    if (!routine) return VALUE_ERROR;
    if (monitor->searched_in != trace_era) monitor->quiet_count = 0;
    monitor->searched_in = trace_era;
    for (; monitor->quiet_count < point_count(routine); monitor->quiet_count++) {
        if (!trace_point_proves_quiet(code, &routine->points[monitor->quiet_count])) return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

Value trace_code_proves_quiet(Thread *t, Code *code) {
    if (!is_empty(call_watcher.owner) || events_for_all_hooks()) return VALUE_FALSE;
    CodeMonitor *monitor = monitor_of_code(t, code);
    if (!monitor) return VALUE_ERROR;
    bool has_local_events = monitored_events(code) & LOCAL_EVENTS;
    if (has_local_events && !TRY_TEST(has_only_quiet_points(t, code, monitor))) return VALUE_FALSE;
    monitor->quiet_in = trace_era;
    return VALUE_TRUE;
}
