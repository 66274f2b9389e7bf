// sys.monitoring: which tools want which events, and telling them. Noticing the events is up to trace.c.
#pragma once
#include "vm/routine.h"

// In the order of their bits in sys.monitoring.events. Those before EVENT_RAISE are local: they can be asked
// for in one code object, and disabled at one instruction.
#define MONITORING_EVENTS(X) \
    X(PY_START)              \
    X(PY_RESUME)             \
    X(PY_RETURN)             \
    X(PY_YIELD)              \
    X(CALL)                  \
    X(LINE)                  \
    X(INSTRUCTION)           \
    X(JUMP)                  \
    X(BRANCH)                \
    X(STOP_ITERATION)        \
    X(RAISE)                 \
    X(EXCEPTION_HANDLED)     \
    X(PY_UNWIND)             \
    X(PY_THROW)              \
    X(RERAISE)               \
    X(C_RETURN)              \
    X(C_RAISE)

#define DECLARE_EVENT(name) EVENT_##name,
typedef enum { MONITORING_EVENTS(DECLARE_EVENT) EVENT_COUNT } Event;
#undef DECLARE_EVENT

typedef uint32_t EventSet;
#define EVENT_BIT(name) ((EventSet)1 << EVENT_##name)
enum {
    LOCAL_EVENT_COUNT = EVENT_RAISE,
    LOCAL_EVENTS = (1 << LOCAL_EVENT_COUNT) - 1,
    TOOL_COUNT = 6,
    PROFILER_TOOL = 2
};

// What is wanted, everywhere or of one code object. The end of a native call goes to the tools that want calls.
typedef struct {
    EventSet events;                 // By any tool.
    uint8_t tools_for[EVENT_COUNT];  // A bit for each tool.
} Interest;

// Hangs from a code object's fused routine.
typedef struct CodeMonitor {
    Interest interest;
    uint32_t restart_count;                  // `disabled` is void unless this is up to date.
    uint8_t (*disabled)[LOCAL_EVENT_COUNT];  // For each unit and event, the tools that are done with it; or NULL.
    uint32_t quiet_in, searched_in;          // Eras; see trace_points.h.
    size_t quiet_count;                      // How many of its first points that search has found quiet.
} CodeMonitor;

typedef struct {
    size_t interest_count;  // How many Interests are not empty; the call watcher counts as one.
    Interest interest;
    uint32_t restart_count;
    Value tool_names[TOOL_COUNT];
    Value callbacks[TOOL_COUNT][EVENT_COUNT];
} Monitoring;
extern Monitoring monitoring;

extern const char *const event_names[EVENT_COUNT];
extern Object monitoring_disable, monitoring_missing;
#define VALUE_DISABLE value_of(&monitoring_disable)
#define VALUE_MISSING value_of(&monitoring_missing)

EventSet interest_of_tool(const Interest *interest, int tool);
void interest_set_for_tool(Interest *interest, int tool, EventSet events);
// Made on first use; NULL if that raised.
CodeMonitor *monitor_of_code(Thread *t, Code *code);
void monitor_free(CodeMonitor *monitor);

ALWAYS_INLINE EventSet monitored_events(const Code *code) {
    const CodeMonitor *monitor = code->routine->monitor;
    return monitoring.interest.events | (monitor ? monitor->interest.events : 0);
}

// A bit for each tool that wants `event` at that unit, and has not disabled it there.
unsigned tools_that_want(const Code *code, int unit, Event event);
// Enables whatever has been disabled.
void monitoring_restart(void);
// Enables those of `events` that the tool has disabled in `code`, which must have a monitor.
void monitoring_renew(const Code *code, int tool, EventSet events);
// Calls the callbacks of the tools that want `event` at that unit, with `arguments`: the code object first.
Value monitoring_tell(Thread *t, int unit, Event event, const Value *arguments, size_t count);
// Drops every tool, at shutdown.
void monitoring_finalize(void);
