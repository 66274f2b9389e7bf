// What can happen at each instruction of an unfused routine, and whether anybody wants to know.
//
// Most instructions are quiet: they have no event that is wanted, on any thread. Once that has been found, it is noted
// under the current era, and they are passed over until a change in what is wanted starts another. A code object
// whose instructions are all quiet is noted likewise, and stays fused.
#pragma once
#include "vm/eval.h"
#include "vm/frame.h"
#include "vm/monitoring.h"

// One for each word of an unfused routine.
typedef struct TracePoint {
    bool starts_instruction;  // Of the bytecode. If it does not, it has only the opcode and line of that one.
    bool may_start_line;
    uint8_t opcode;
    uint16_t depth;
    int start, unit, argument, line;  // See Decoded.
    EventSet events;                  // Those that the instruction can give rise to.
    uint32_t quiet_in;
} TracePoint;

// The unfused routine, with its points; or NULL if that raised.
Routine *traceable_routine(Thread *t, Code *code);

ALWAYS_INLINE TracePoint *trace_point_at(const Routine *routine, const Instruction *ip) {
    return &routine->points[routine_position(routine, ip) / sizeof(Value)];
}

extern uint32_t trace_era;
// To be called whenever an event may have come to be wanted.
void trace_era_begin(void);
// Adds to the number of threads that have such a hook.
void trace_count_hooks(HookKind kind, int change);
// Those that a hook may want, except for a trace function's `opcode` events.
EventSet events_for_hook(HookKind kind);

// These two find out, and note it if so.
bool trace_point_proves_quiet(const Code *code, TracePoint *point);
Value trace_code_proves_quiet(Thread *t, Code *code);

// Whether the frame's own state calls for a look at its next instruction, whichever that is.
ALWAYS_INLINE bool frame_awaits_event(const Frame *frame) {
    const FrameObject *object = frame->object;
    return object && (object->traces_opcodes | object->pending_unit | object->native_callee.bits);
}

ALWAYS_INLINE bool is_known_quiet(const Frame *frame, const Instruction *ip) {
    const Routine *routine = frame->routine;
    if (!routine->points) return routine->monitor && routine->monitor->quiet_in == trace_era;
    return trace_point_at(routine, ip)->quiet_in == trace_era && !frame_awaits_event(frame);
}
