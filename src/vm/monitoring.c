#include "vm/monitoring.h"

#include <limits.h>
#include <stdlib.h>

#include "object/error.h"
#include "object/operations.h"
#include "vm/trace.h"
#include "vm/trace_calls.h"
#include "vm/trace_points.h"

Monitoring monitoring;
Object monitoring_disable = STATIC_HEADER(&object_type), monitoring_missing = STATIC_HEADER(&object_type);

#define EVENT_NAME(name) #name,
const char *const event_names[EVENT_COUNT] = {MONITORING_EVENTS(EVENT_NAME)};

EventSet interest_of_tool(const Interest *interest, int tool) {
    EventSet events = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) events |= (interest->tools_for[event] >> tool & 1U) << event;
    return events;
}

static void note_change(Interest *interest, EventSet events) {
    int change = (events != 0) - (interest->events != 0);
    interest->events = events;
    monitoring.interest_count += change;
    trace_count_watchers(change);
}

void interest_set_for_tool(Interest *interest, int tool, EventSet events) {
    EventSet wanted = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint8_t *tools = &interest->tools_for[event];
        *tools = (*tools & ~(1U << tool)) | (events >> event & 1U) << tool;
        if (*tools) wanted |= 1U << event;
    }
    note_change(interest, wanted);
}

CodeMonitor *monitor_of_code(Thread *t, Code *code) {
    Routine *routine = routine_of(t, code);
    if (!routine) return NULL;
    if (!routine->monitor) routine->monitor = calloc(1, sizeof(CodeMonitor));
    if (!routine->monitor) raise_memory_error(t);
    return routine->monitor;
}

void monitor_free(CodeMonitor *monitor) {
    if (!monitor) return;
    note_change(&monitor->interest, 0);
    free(monitor->disabled);
    free(monitor);
}

void monitoring_restart(void) {
    monitoring.restart_count++;
    trace_era_begin();
}

void monitoring_finalize(void) {
    call_watcher_set((CallWatcher){0});
    for (int tool = 0; tool < TOOL_COUNT; tool++) {
        interest_set_for_tool(&monitoring.interest, tool, 0);
        for (Event event = 0; event < EVENT_COUNT; event++) clear(&monitoring.callbacks[tool][event]);
    }
}

// Telling

static bool has_disabled_events(const CodeMonitor *monitor) {
    return monitor->disabled && monitor->restart_count == monitoring.restart_count;
}

unsigned tools_that_want(const Code *code, int unit, Event event) {
    const CodeMonitor *monitor = code->routine->monitor;
    unsigned tools = monitoring.interest.tools_for[event];
    if (!monitor || (int)event >= LOCAL_EVENT_COUNT) return tools;
    tools |= monitor->interest.tools_for[event];
    return has_disabled_events(monitor) ? tools & ~monitor->disabled[unit][event] : tools;
}

static Value disable(Thread *t, Code *code, int unit, Event event, int tool) {
    if ((int)event >= LOCAL_EVENT_COUNT) {
        clear(&monitoring.callbacks[tool][event]);
        return raise_error(t, &value_error_type, "Cannot disable %s events. Callback removed.", event_names[event]);
    }
    CodeMonitor *monitor = monitor_of_code(t, code);
    if (!monitor) return VALUE_ERROR;
    if (!has_disabled_events(monitor)) {
        free(monitor->disabled);
        monitor->disabled = calloc(code->unit_count, sizeof *monitor->disabled);
        monitor->restart_count = monitoring.restart_count;
    }
    TRY_ALLOCATE(t, monitor->disabled)[unit][event] |= 1U << tool;
    return VALUE_NONE;
}

void monitoring_renew(const Code *code, int tool, EventSet events) {
    CodeMonitor *monitor = code->routine->monitor;
    if (!has_disabled_events(monitor)) return;
    for (events &= LOCAL_EVENTS; events; events &= events - 1) {
        for (int unit = 0; unit < code->unit_count; unit++) {
            monitor->disabled[unit][__builtin_ctz(events)] &= ~(1U << tool);
        }
    }
    trace_era_begin();
}

Value monitoring_tell(Thread *t, int unit, Event event, const Value *arguments, size_t count) {
    Code *code = as_code(arguments[0]);
    unsigned tools = tools_that_want(code, unit, event >= EVENT_C_RETURN ? EVENT_CALL : event);
    while (tools) {
        int tool = (int)sizeof tools * CHAR_BIT - 1 - __builtin_clz(tools);  // The highest number is told first.
        tools ^= 1U << tool;
        if (is_empty(monitoring.callbacks[tool][event])) continue;
        OWNED Value callback = retain(monitoring.callbacks[tool][event]);
        t->tracing_depth++;
        OWNED Value answer = call_vector(t, callback, arguments, count, VALUE_EMPTY);
        t->tracing_depth--;
        if (same(TRY(answer), VALUE_DISABLE)) TRY(disable(t, code, unit, event, tool));
    }
    return VALUE_NONE;
}
