// sys.monitoring, as tools see it. The events come from vm/trace.c.
#include "vm/monitoring.h"

#include "modules/sys/sys.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/module.h"
#include "object/namespace.h"
#include "object/operations.h"
#include "object/str.h"
#include "object/upcalls.h"

static Value check_tool(Thread *t, int tool) {
    if (tool >= 0 && tool < TOOL_COUNT) return VALUE_NONE;
    return raise_error(t, &value_error_type, "invalid tool %d (must be between 0 and %d)", tool, TOOL_COUNT - 1);
}

static Value use_tool_id(Thread *t, Value module, const Arg *args) {
    int tool = args[0].integer;
    TRY(check_tool(t, tool));
    if (!is_str(args[1].value)) return raise_error(t, &value_error_type, "tool name must be a str");
    if (!is_empty(monitoring.tool_names[tool])) {
        return raise_error(t, &value_error_type, "tool %d is already in use", tool);
    }
    monitoring.tool_names[tool] = retain(args[1].value);
    return VALUE_NONE;
}

static Value free_tool_id(Thread *t, Value module, const Arg *args) {
    TRY(check_tool(t, args[0].integer));
    clear(&monitoring.tool_names[args[0].integer]);
    return VALUE_NONE;
}

static Value get_tool(Thread *t, Value module, const Arg *args) {
    TRY(check_tool(t, args[0].integer));
    return retain_or_none(monitoring.tool_names[args[0].integer]);
}

static Value register_callback(Thread *t, Value module, const Arg *args) {
    int tool = args[0].integer;
    EventSet events = args[1].integer;
    Value callback = args[2].value;
    TRY(check_tool(t, tool));
    if (__builtin_popcount(events) != 1) {
        return raise_error(t, &value_error_type, "The callback can only be set for one event at a time");
    }
    if (events >> EVENT_COUNT) return raise_error(t, &value_error_type, "invalid event %d", args[1].integer);
    TRY(AUDIT(t, "sys.monitoring.register_callback", callback));
    Value *slot = &monitoring.callbacks[tool][__builtin_ctz(events)];
    Value former = take(slot);
    if (!is_none(callback)) *slot = retain(callback);
    return is_empty(former) ? VALUE_NONE : former;
}

// `limit` is the first event that may not be asked for here.
static Value set_interest(Thread *t, Interest *interest, int tool, EventSet events, int limit) {
    const EventSet outcomes = EVENT_BIT(C_RETURN) | EVENT_BIT(C_RAISE), together = outcomes | EVENT_BIT(CALL);
    TRY(check_tool(t, tool));
    if ((events & ~outcomes) >> limit) {
        return raise_error(t, &value_error_type, "invalid %sevent set 0x%x", limit == EVENT_COUNT ? "" : "local ",
                           events);
    }
    if ((events & outcomes) && (events & together) != together) {
        return raise_error(t, &value_error_type, "cannot set C_RETURN or C_RAISE events independently");
    }
    if (is_empty(monitoring.tool_names[tool])) return raise_error(t, &value_error_type, "tool %d is not in use", tool);
    interest_set_for_tool(interest, tool, events & ~outcomes);
    return VALUE_NONE;
}

static Value get_interest(Thread *t, const Interest *interest, int tool) {
    TRY(check_tool(t, tool));
    return small_int(interest_of_tool(interest, tool));
}

static Value get_events(Thread *t, Value module, const Arg *args) {
    return get_interest(t, &monitoring.interest, args[0].integer);
}

static Value set_events(Thread *t, Value module, const Arg *args) {
    return set_interest(t, &monitoring.interest, args[0].integer, args[1].integer, EVENT_COUNT);
}

// NULL if it raised.
static CodeMonitor *monitor_for(Thread *t, Value code) {
    if (is_code(code)) return monitor_of_code(t, as_code(code));
    raise_error(t, &type_error_type, "code must be a code object");
    return NULL;
}

static Value get_local_events(Thread *t, Value module, const Arg *args) {
    const CodeMonitor *monitor = monitor_for(t, args[1].value);
    return monitor ? get_interest(t, &monitor->interest, args[0].integer) : VALUE_ERROR;
}

static Value set_local_events(Thread *t, Value module, const Arg *args) {
    int tool = args[0].integer;
    CodeMonitor *monitor = monitor_for(t, args[1].value);
    if (!monitor) return VALUE_ERROR;
    Interest former = monitor->interest;
    TRY(set_interest(t, &monitor->interest, tool, args[2].integer, LOCAL_EVENT_COUNT));
    // An event stays disabled only for as long as the tool goes on asking for it.
    EventSet kept = interest_of_tool(&former, tool) | interest_of_tool(&monitoring.interest, tool);
    monitoring_renew(as_code(args[1].value), tool, interest_of_tool(&monitor->interest, tool) & ~kept);
    return VALUE_NONE;
}

static Value restart_events(Thread *t, Value module, const Arg *args) {
    monitoring_restart();
    return VALUE_NONE;
}

static Value all_events(Thread *t, Value module, const Arg *args) {
    OWNED Value dict = TRY(dict_new(t));
    for (Event event = 0; event < EVENT_COUNT; event++) {
        uint8_t tools = monitoring.interest.tools_for[event];
        if (tools) TRY(dict_set_owned(t, dict, event_names[event], small_int(tools)));
    }
    return take(&dict);
}

static const Method functions[] = {
    {"use_tool_id(tool_id: int, name, /)", use_tool_id, "Claim one of the six tool numbers."},
    {"free_tool_id(tool_id: int, /)", free_tool_id, "Give a tool number up."},
    {"get_tool(tool_id: int, /)", get_tool, "The name of the tool that has this number, or None."},
    {"register_callback(tool_id: int, event: int, func, /)", register_callback,
     "Set a tool's function for one event, and return the former one."},
    {"get_events(tool_id: int, /)", get_events, "The events that the tool wants everywhere."},
    {"set_events(tool_id: int, event_set: int, /)", set_events, "Set the events that the tool wants everywhere."},
    {"get_local_events(tool_id: int, code, /)", get_local_events, "The events that the tool wants in this code."},
    {"set_local_events(tool_id: int, code, event_set: int, /)", set_local_events,
     "Set the events that the tool wants in this code."},
    {"restart_events()", restart_events, "Undo every DISABLE that a callback has returned."},
    {"_all_events()", all_events, "For each event that is wanted everywhere, a bit for each tool that wants it."},
    {0},
};

static const IntConstant tool_numbers[] = {
    {"DEBUGGER_ID", 0}, {"COVERAGE_ID", 1}, {"PROFILER_ID", PROFILER_TOOL}, {"OPTIMIZER_ID", TOOL_COUNT - 1}, {0}};

static Value describe_events(Thread *t) {
    OWNED Value events = TRY(dict_new(t));
    for (Event event = 0; event < EVENT_COUNT; event++) {
        TRY(dict_set_owned(t, events, event_names[event], small_int(1 << event)));
    }
    TRY(dict_set_owned(t, events, "NO_EVENTS", small_int(0)));
    return namespace_new(t, events);
}

Value sys_create_monitoring(Thread *t) {
    OWNED Value module = TRY(module_new(t, TRY(str_intern_c(t, "sys.monitoring"))));
    TRY(module_add_functions(t, module, functions));
    TRY(module_add_constants(t, module, tool_numbers));
    TRY(module_add(t, module, "DISABLE", retain(VALUE_DISABLE)));
    TRY(module_add(t, module, "MISSING", retain(VALUE_MISSING)));
    TRY(module_add(t, module, "events", describe_events(t)));
    return take(&module);
}
