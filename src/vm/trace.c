// While any thread has a trace or profile function, or a tool wants events, the interpreter shows each instruction to
// this file first. A traced thread's frame is moved to the unfused translation at the first boundary that it comes to,
// and stays there. From then on each register instruction is one of the bytecode's, and events follow 3.12's rules.
// A watcher of calls alone (trace_calls.h) is served from here too, and moves no frame.
#include "vm/trace.h"

#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/bytecode.h"
#include "vm/eval.h"
#include "vm/interpreter.h"
#include "vm/trace_calls.h"
#include "vm/trace_points.h"
#include "vm/translate.h"
#include "vm/unwind.h"

// Turning it on and off

void trace_count_watchers(int change) {
    static size_t count;
    bool was_watched = count > 0;
    count += change;
    trace_era_begin();
    if (!was_watched && count > 0) call_operations_classify();
    if (was_watched != (count > 0)) interpreter_set_watched(count > 0);
}

Value (*foreign_hook_caller)(Thread *t, void *function, Value object, Value frame, Value event, Value argument);

void trace_set_foreign(Thread *thread, HookKind kind, void *function, Value object) {
    Value *hook = kind == HOOK_TRACE ? &thread->trace_function : &thread->profile_function;
    OWNED Value old = *hook;
    *hook = function || is_given(object) ? retain_or_none(object) : VALUE_EMPTY;
    thread->foreign_hooks[kind] = function;
    thread->public_hooks[kind] = function || is_empty(*hook) ? function : hook_relays[kind];
    int change = !is_empty(*hook) - !is_empty(old);
    trace_count_hooks(kind, change);
    trace_count_watchers(change);
}

void trace_set_function(Thread *thread, Value function) { trace_set_foreign(thread, HOOK_TRACE, NULL, function); }
void trace_set_profile(Thread *thread, Value function) { trace_set_foreign(thread, HOOK_PROFILE, NULL, function); }

// Moving to the unfused translation

static Value find_boundary(Thread *t, Frame *frame, const Instruction *ip, Boundary *boundary) {
    uint32_t position = routine_position(frame->routine, ip);
    // A generator that has just been resumed must not miss its RESUME, though what was sent may be gone.
    if (frame->ip->operation == DO_YIELD && ip == instruction_after(frame->ip, WORDS_YIELD)) {
        if (frame->ip->flags & RESULT_IS_DISCARDED) frame->registers[frame->ip->a] = VALUE_NONE;
        *boundary = (Boundary){true, frame_unit(frame) + 1, routine_site(frame->routine, frame->ip)->depth};
        return VALUE_NONE;
    }
    TRY(translate_to_boundary(t, frame_code_of(frame), position, boundary));
    const Routine *unfused = boundary->exists ? routine_unfused(t, frame_code_of(frame)) : NULL;
    if (!unfused) return boundary->exists ? VALUE_ERROR : VALUE_NONE;
    // Nor may a loop at the very start of a function pass through it a second time.
    bool is_starting = frame->ip->operation == DO_START_GENERATOR;
    if (!is_starting && bytecode_at(unfused->code, unfused->units, boundary->unit).opcode == BC_RESUME) {
        boundary->unit++;
    }
    return VALUE_NONE;
}

// A frame that has yet to begin has no stack to fill.
static Value unfuse_at_start(Thread *t, Frame *frame, Instruction **ip) {
    Routine *unfused = frame->routine->unfused;
    if (!unfused || !unfused->points) unfused = traceable_routine(t, frame_code_of(frame));
    if (!unfused) return VALUE_ERROR;
    frame->routine = unfused;
    frame->ip = *ip = routine_instruction(unfused, 0);
    return VALUE_NONE;
}

// Moves the frame, and `*ip`, if that is at a boundary.
static Value unfuse(Thread *t, Frame *frame, Instruction **ip) {
    Boundary boundary;
    TRY(find_boundary(t, frame, *ip, &boundary));
    if (!boundary.exists) return VALUE_NONE;
    Routine *unfused = traceable_routine(t, frame_code_of(frame));
    if (!unfused) return VALUE_ERROR;

    for (int i = 0; i < MIN(boundary.depth, TRACKED_SLOTS); i++) {
        Slot slot = boundary.slots[i];
        if (slot.kind == SLOT_OWNED) continue;
        frame_stack(frame)[i] = retain(slot.kind == SLOT_CONSTANT ? slot.constant : frame->registers[slot.source]);
    }
    frame->routine = unfused;
    frame->ip = *ip = routine_instruction(unfused, unfused->units[boundary.unit].position);
    return VALUE_NONE;
}

// What is wanted

static bool has_hook(const Thread *t) { return t->trace_function.bits | t->profile_function.bits; }

// By this thread, of this frame.
ALWAYS_INLINE EventSet wanted_events(const Thread *t, const Frame *frame) {
    EventSet events = monitored_events(frame_code_of(frame));
    if (!is_empty(t->profile_function)) events |= events_for_hook(HOOK_PROFILE);
    if (is_empty(t->trace_function)) return events;
    bool is_followed = t->foreign_hooks[HOOK_TRACE] || (frame->object && !is_empty(frame->object->trace));
    return events | (is_followed ? events_for_hook(HOOK_TRACE) : EVENT_BIT(PY_START) | EVENT_BIT(PY_RESUME));
}

// Telling the tools

static Value offset_of(int unit) { return small_int(unit * (int)sizeof(CodeUnit)); }

// The hooks' event under whose rules a callback may set f_lineno, or is refused.
static Value rule_for_jumps(Event event) {
    switch (event) {
        case EVENT_LINE:
        case EVENT_JUMP:
        case EVENT_BRANCH: return NAME(line);
        case EVENT_PY_START: return NAME(call);
        case EVENT_CALL:
        case EVENT_C_RETURN: return NAME(c_call);
        default: return NAME(exception);
    }
}

static Value tell_tools(Thread *t, const Frame *frame, int unit, Event event, const Value *arguments, size_t count) {
    FrameObject *object = frame->object;
    if (object) object->event = rule_for_jumps(event);
    Value outcome = monitoring_tell(t, unit, event, arguments, count);
    if (object) object->event = VALUE_EMPTY;
    return outcome;
}

// Gives the callbacks the code, the unit's offset, and then any further arguments.
#define TELL_TOOLS(t, frame, unit, event, ...) \
    tell_tools(t, frame, unit, event, VALUES(value_of(frame_code_of(frame)), offset_of(unit), ##__VA_ARGS__))

static bool is_python_callable(Value callee) {
    return is_function(is_bound_method(callee) ? AS(BoundMethod, callee)->function : callee);
}

static Value tell_tools_of_call(Thread *t, FrameObject *object, const TracePoint *point) {
    Frame *frame = object->frame;
    int argument = point->argument;
    const Value *top = frame_stack(frame) + point->depth;
    Value callee, first = VALUE_MISSING;
    if (point->opcode == BC_CALL) {
        const Value *slots = top - argument - 2;
        if (is_empty(slots[0])) slots++;
        callee = slots[0];
        if (slots + 1 < top) first = slots[1];
    } else if (point->opcode == BC_CALL_FUNCTION_EX) {
        const Value *slots = top - (argument & 1) - 2;
        callee = slots[0];
        if (is_tuple(slots[1]) && tuple_length(slots[1]) > 0) first = tuple_items(slots[1])[0];
    } else {
        // Under the attribute lie `super`, the class and the instance; this bit says that the source named the last
        // two.
        enum { OPERAND_COUNT = 3, HAS_ARGUMENTS = 2 };
        callee = top[-OPERAND_COUNT];
        if (argument & HAS_ARGUMENTS) first = top[1 - OPERAND_COUNT];
    }
    TRY(TELL_TOOLS(t, frame, point->unit, EVENT_CALL, callee, first));
    if (is_python_callable(callee)) return VALUE_NONE;
    object->pending_unit = point->unit;
    replace(&object->pending_callee, retain(callee));
    replace(&object->pending_argument, retain(first));
    return VALUE_NONE;
}

// The pending call or branch has led to `unit`, or has raised there.
static Value tell_tools_of_outcome(Thread *t, FrameObject *object, int unit, bool has_raised) {
    const Frame *frame = object->frame;
    int origin = object->pending_unit;
    OWNED Value callee = take(&object->pending_callee);
    OWNED Value first = take(&object->pending_argument);
    object->pending_unit = 0;
    Decoded at = bytecode_at(frame_code_of(frame), frame_code_of(frame)->routine->unfused->units, origin);
    if (is_empty(callee)) return has_raised ? VALUE_NONE : TELL_TOOLS(t, frame, origin, EVENT_BRANCH, offset_of(unit));
    // Otherwise the call was one that turned monitoring off, and it ended long ago.
    if (unit != (has_raised ? origin : at.next)) return VALUE_NONE;
    return TELL_TOOLS(t, frame, origin, has_raised ? EVENT_C_RAISE : EVENT_C_RETURN, callee, first);
}

// What the instruction is about to return or yield.
static Value result_at(const Frame *frame, const TracePoint *point) {
    return point->opcode == BC_RETURN_CONST ? frame->ip->constant : frame->registers[frame->ip->b];
}

static Value tell_tools_of_instruction(Thread *t, FrameObject *object, const TracePoint *point) {
    Frame *frame = object->frame;
    int unit = point->unit;
    const Code *code = frame_code_of(frame);
    if (point->events & monitored_events(code) & EVENT_BIT(INSTRUCTION)) {
        TRY(TELL_TOOLS(t, frame, unit, EVENT_INSTRUCTION));
    }
    EventSet own = point->events & monitored_events(code) & ~(EVENT_BIT(INSTRUCTION) | EVENT_BIT(LINE));
    if (!own) return VALUE_NONE;
    Event event = __builtin_ctz(own);
    switch (event) {
        case EVENT_CALL: return tell_tools_of_call(t, object, point);
        case EVENT_BRANCH: object->pending_unit = unit; return VALUE_NONE;
        case EVENT_JUMP: {
            int target = bytecode_jump_target(point->opcode, unit, point->argument);
            return TELL_TOOLS(t, frame, unit, event, offset_of(target));
        }
        case EVENT_PY_RETURN:
        case EVENT_PY_YIELD: return TELL_TOOLS(t, frame, unit, event, result_at(frame, point));
        default: return TELL_TOOLS(t, frame, unit, event);
    }
}

// Telling the hooks

static Value call_hook(Thread *t, FrameObject *object, Value hook, Value event, Value argument) {
    OWNED Value held = retain(hook);
    if (object->locals_were_shown) TRY(frame_export_variables(t, object->frame));
    t->tracing_depth++;
    object->event = event;
    Value result = CALL(t, held, value_of(object), event, argument);
    object->event = VALUE_EMPTY;
    object->line = 0;
    if (object->locals_were_shown) frame_import_variables(t, object->frame);
    object->locals_were_shown = false;
    t->tracing_depth--;
    return result;
}

static Value call_foreign_hook(Thread *t, FrameObject *object, HookKind kind, Value event, Value argument) {
    OWNED Value held = retain(kind == HOOK_TRACE ? t->trace_function : t->profile_function);
    t->tracing_depth++;
    object->event = event;
    Value outcome = foreign_hook_caller(t, t->foreign_hooks[kind], held, value_of(object), event, argument);
    object->event = VALUE_EMPTY;
    object->line = 0;
    t->tracing_depth--;
    return outcome;
}

// A new frame goes to the thread's trace function, and all else to whichever that gave for the frame.
static Value tell_tracer(Thread *t, FrameObject *object, Value event, Value argument) {
    if (t->foreign_hooks[HOOK_TRACE]) return call_foreign_hook(t, object, HOOK_TRACE, event, argument);
    Value hook = same(event, NAME(call)) ? t->trace_function : object->trace;
    if (is_empty(t->trace_function) || is_empty(hook)) return VALUE_NONE;
    Value result = call_hook(t, object, hook, event, argument);
    if (is_error(result)) {
        trace_set_function(t, VALUE_EMPTY);
        clear(&object->trace);
        return VALUE_ERROR;
    }
    if (!is_none(result)) replace(&object->trace, result);
    return VALUE_NONE;
}

static Value tell_profiler(Thread *t, FrameObject *object, Value event, Value argument) {
    if (is_empty(t->profile_function)) return VALUE_NONE;
    if (t->foreign_hooks[HOOK_PROFILE]) return call_foreign_hook(t, object, HOOK_PROFILE, event, argument);
    OWNED Value result = call_hook(t, object, t->profile_function, event, argument);
    if (!is_error(result)) return VALUE_NONE;
    trace_set_profile(t, VALUE_EMPTY);
    return VALUE_ERROR;
}

Value trace_tell_hook(Thread *t, HookKind kind, Value frame, Value event, Value argument) {
    return (kind == HOOK_TRACE ? tell_tracer : tell_profiler)(t, AS(FrameObject, frame), event, argument);
}

static Value tell_both(Thread *t, FrameObject *object, Value event, Value argument) {
    TRY(tell_tracer(t, object, event, argument));
    return tell_profiler(t, object, event, argument);
}

static Value finish_native_call(Thread *t, FrameObject *object, Value event) {
    OWNED Value callee = take(&object->native_callee);
    return is_empty(callee) ? VALUE_NONE : tell_profiler(t, object, event, callee);
}

// `slots` are the call's: a method or nothing, its self or the callable, and the arguments.
static Value begin_native_call(Thread *t, FrameObject *object, const Value *slots, int count) {
    bool has_self = !is_empty(slots[0]);
    Value callable = slots[!has_self], self = has_self || count > 0 ? slots[1 + !has_self] : VALUE_EMPTY;
    OWNED Value callee = VALUE_EMPTY;
    if (is_builtin_function(callable)) {
        callee = retain(callable);
    } else if (is_method_descriptor(callable) && !is_empty(self) &&
               is_instance_of(self, AS(MethodDescriptor, callable)->owner)) {
        callee = TRY(descriptor_bind(t, callable, self, type_of(self)));
    } else {
        return VALUE_NONE;
    }
    TRY(tell_profiler(t, object, NAME(c_call), callee));
    replace(&object->native_callee, take(&callee));
    return VALUE_NONE;
}

static const TracePoint *point_of(const Frame *frame) { return trace_point_at(frame->routine, frame->ip); }

// What the frame ran last.
typedef struct {
    int line;           // NO_LINE if it has only just started or been resumed.
    bool is_loop_edge;  // After which even the same line is new to a trace function, though not to a tool.
} Previous;

static Value report_line(Thread *t, FrameObject *object, const TracePoint *point, Previous previous) {
    bool is_new = point->line != previous.line;
    if (!point->may_start_line || !(is_new || previous.is_loop_edge)) return VALUE_NONE;
    Frame *frame = object->frame;
    if (is_new && (monitored_events(frame_code_of(frame)) & EVENT_BIT(LINE))) {
        TRY(tell_tools(t, frame, point->unit, EVENT_LINE, VALUES(frame_code(frame), small_int(point->line))));
        if (point != point_of(frame)) return VALUE_NONE;
    }
    if (!object->traces_lines || (is_empty(object->trace) && !t->foreign_hooks[HOOK_TRACE])) return VALUE_NONE;
    object->line = point->line;
    Value outcome = tell_tracer(t, object, NAME(line), VALUE_NONE);
    object->line = 0;
    return outcome;
}

static Value report_instruction(Thread *t, FrameObject *object, const TracePoint *point) {
    Frame *frame = object->frame;
    const Instruction *ip = frame->ip;
    if (!has_hook(t)) return VALUE_NONE;
    if (point->opcode == BC_RESUME) return tell_both(t, object, NAME(call), VALUE_NONE);
    if (object->traces_opcodes) TRY(tell_tracer(t, object, NAME(opcode), VALUE_NONE));
    switch (point->opcode) {
        case BC_RETURN_VALUE:
        case BC_RETURN_CONST:
        case BC_YIELD_VALUE: return tell_both(t, object, NAME(return ), result_at(frame, point));
        case BC_CALL:
        case BC_CALL_FUNCTION_EX:
            if (is_empty(t->profile_function)) return VALUE_NONE;
            return begin_native_call(t, object, &frame->registers[ip->d], point->opcode == BC_CALL ? ip->c : 0);
        default: return VALUE_NONE;
    }
}

size_t trace_stack_depth(const Frame *frame) { return point_of(frame)->depth; }

static Value report_events(Thread *t, Frame *frame, Previous previous) {
    FrameObject *object = frame->object ? frame->object : TRY_ALLOCATE(t, frame_object_of(frame));
    object->line = MAX(previous.line, 0);
    Value outcome = finish_native_call(t, object, NAME(c_return));
    object->line = 0;
    TRY(outcome);
    const TracePoint *point = point_of(frame);
    if (object->pending_unit) TRY(tell_tools_of_outcome(t, object, point->start, false));
    // Whoever is told may set f_lineno. The instruction that this leads to has all its events but the line's.
    if (point == point_of(frame)) TRY(report_line(t, object, point, previous));
    do {
        point = point_of(frame);
        TRY(report_instruction(t, object, point));
        TRY(tell_tools_of_instruction(t, object, point));
    } while (point != point_of(frame));
    return VALUE_NONE;
}

static Instruction *trace_events(Thread *t, Frame *frame, Instruction *ip);

static Instruction *trace_unfused(Thread *t, Frame *frame, Instruction *ip, Previous previous) {
    frame->ip = ip;
    TracePoint *point = trace_point_at(frame->routine, ip);
    if (!frame_awaits_event(frame)) {
        bool keeps_line = point->line == previous.line && !(previous.is_loop_edge && has_hook(t));
        EventSet events = point->events & ~(keeps_line ? EVENT_BIT(LINE) : 0);
        if (trace_point_proves_quiet(frame_code_of(frame), point) || !(events & wanted_events(t, frame))) return ip;
    }
    if (!point->starts_instruction || !is_error(report_events(t, frame, previous))) return frame->ip;
    const TracePoint *raiser = point_of(frame);
    Site site = {0, (uint32_t)raiser->unit, raiser->depth, ALL_SLOTS_OWNED};
    Instruction *handler = unwind_raised_at(t, frame, site);
    return handler && thread_is_traced(t) ? trace_events(t, frame, handler) : handler;
}

// If the frame is wanted, moves it and `*ip` as `unfuse` does.
static Value unfuse_if_wanted(Thread *t, Frame *frame, Instruction **ip, Previous *previous) {
    Code *code = frame_code_of(frame);
    if (TRY_TEST(trace_code_proves_quiet(t, code)) || !(has_hook(t) || monitored_events(code))) return VALUE_NONE;
    if (frame->ip == *ip && routine_position(frame->routine, *ip) == 0) return unfuse_at_start(t, frame, ip);
    *previous = (Previous){frame_line(frame), instruction_family(frame->ip) == DO_LOOP};
    return unfuse(t, frame, ip);
}

static NOINLINE Instruction *trace_fused(Thread *t, Frame *frame, Instruction *ip) {
    Previous previous = {NO_LINE};
    // With no memory to unfuse it, the frame's stack cannot be described well enough to raise; it runs on untraced.
    if (is_error(unfuse_if_wanted(t, frame, &ip, &previous))) report_unraisable(t, "while tracing", VALUE_EMPTY);
    frame->ip = ip;
    return routine_is_fused(frame->routine) ? ip : trace_unfused(t, frame, ip, previous);
}

static Instruction *trace_events(Thread *t, Frame *frame, Instruction *ip) {
    if (routine_is_fused(frame->routine)) return trace_fused(t, frame, ip);
    const TracePoint *last = point_of(frame);
    Previous previous = {last->opcode == BC_RESUME ? NO_LINE : last->line, last->opcode == BC_JUMP_BACKWARD};
    return trace_unfused(t, frame, ip, previous);
}

static NOINLINE Instruction *trace_calls_and_events(Thread *t, Frame *frame, Instruction *ip) {
    call_watcher_arrive(t, frame, ip);
    if (!only_calls_are_watched(t)) ip = trace_events(t, frame, ip);
    if (!ip) return NULL;
    frame->ip = ip;
    if (!is_empty(call_watcher.owner)) call_watcher_depart(t, frame);
    return ip;
}

Instruction *trace_instruction(Thread *t, Frame *frame, Instruction *ip) {
    return is_empty(call_watcher.owner) ? trace_events(t, frame, ip) : trace_calls_and_events(t, frame, ip);
}

// Events with an exception pending

static Value report_exception(Thread *t, FrameObject *object, Value exception) {
    TRY(finish_native_call(t, object, NAME(c_exception)));
    if (is_empty(object->trace)) return VALUE_NONE;
    OWNED Value traceback = retain_or_none(as_exception(exception)->traceback);
    OWNED Value details = TRY(TUPLE(t, value_of(type_of(exception)), exception, traceback));
    return tell_tracer(t, object, NAME(exception), details);
}

static Value report_pending(Thread *t, FrameObject *object, Event event, int unit, Value exception) {
    if (object->pending_unit && event == EVENT_RAISE) TRY(tell_tools_of_outcome(t, object, unit, true));
    if (event == EVENT_RAISE) TRY(report_exception(t, object, exception));
    if (event == EVENT_PY_THROW) TRY(tell_both(t, object, NAME(call), VALUE_NONE));
    if (event == EVENT_PY_UNWIND) TRY(tell_both(t, object, NAME(return ), VALUE_NONE));
    return TELL_TOOLS(t, object->frame, unit, event, exception);
}

static void tell_call_watcher(Thread *t, const Frame *frame, Event event) {
    if (is_empty(call_watcher.owner)) return;
    if (event == EVENT_PY_THROW) call_watcher.enter(t, call_watcher.owner, frame);
    if (event == EVENT_RAISE || event == EVENT_PY_UNWIND) {
        call_watcher.leave(t, call_watcher.owner, frame, event == EVENT_RAISE);
    }
}

static void report_with_pending(Thread *t, Frame *frame, Event event, int unit) {
    OWNED Value exception = error_take(t);
    tell_call_watcher(t, frame, event);
    FrameObject *object = only_calls_are_watched(t) ? NULL : frame_object_of(frame);
    if (!object || !is_error(report_pending(t, object, event, unit, exception))) error_restore(t, take(&exception));
}

void trace_thrown(Thread *t, Frame *frame) { report_with_pending(t, frame, EVENT_PY_THROW, frame_unit(frame)); }
void trace_exception(Thread *t, Frame *frame) { report_with_pending(t, frame, EVENT_RAISE, frame_unit(frame)); }
void trace_unwound(Thread *t, Frame *frame) { report_with_pending(t, frame, EVENT_PY_UNWIND, frame_unit(frame)); }
void trace_reraised(Thread *t, Frame *frame) { report_with_pending(t, frame, EVENT_RERAISE, frame_unit(frame)); }
void trace_handled(Thread *t, Frame *frame, int target) {
    report_with_pending(t, frame, EVENT_EXCEPTION_HANDLED, target);
}

static Value report_generator_end(Thread *t, Frame *frame, Value returned) {
    if (!frame->object && !(monitored_events(frame_code_of(frame)) & EVENT_BIT(STOP_ITERATION))) return VALUE_NONE;
    OWNED Value stop = TRY(exception_new(t, &stop_iteration_type, &returned, !is_none(returned)));
    if (frame->object) TRY(report_exception(t, frame->object, stop));
    return TELL_TOOLS(t, frame, frame_unit(frame), EVENT_STOP_ITERATION, stop);
}

Value trace_generator_returned(Thread *t, Frame *frame, Value returned) {
    if (!is_error(report_generator_end(t, frame, returned))) return VALUE_NONE;
    release(returned);
    return VALUE_ERROR;
}
