// While any thread has a trace or profile function, the interpreter shows each instruction to this file first.
// A traced thread's frame is moved to the unfused translation at the first boundary that it comes to, and stays
// there. From then on each register instruction is one of the bytecode's, and events follow 3.12's rules.
#include "vm/trace.h"

#include <stdlib.h>

#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/exception.h"
#include "object/name.h"
#include "object/tuple.h"
#include "object/upcalls.h"
#include "vm/bytecode.h"
#include "vm/eval.h"
#include "vm/interpreter.h"
#include "vm/translate.h"
#include "vm/unwind.h"

// One for each word of an unfused routine.
typedef struct TracePoint {
    bool starts_instruction;  // Of the bytecode. The rest is meaningful only if so.
    bool may_start_line;
    uint8_t opcode;
    uint16_t depth;
    int unit, line;
} TracePoint;

// Turning it on and off

static size_t hook_count;

static void set_hook(Value *hook, Value function) {
    Value old = *hook;
    *hook = is_given(function) ? retain(function) : VALUE_EMPTY;
    bool was_watched = hook_count > 0;
    hook_count = hook_count + !is_empty(*hook) - !is_empty(old);
    if (was_watched != (hook_count > 0)) interpreter_set_watched(hook_count > 0);
    release(old);
}

void trace_set_function(Thread *thread, Value function) { set_hook(&thread->trace_function, function); }
void trace_set_profile(Thread *thread, Value function) { set_hook(&thread->profile_function, function); }

// Moving to the unfused translation

static bool shows_line(int opcode) {
    return opcode != BC_RESUME && opcode != BC_END_SEND && opcode != BC_END_FOR && opcode != BC_END_ASYNC_FOR;
}

static void fill_points(Routine *routine, const int *lines) {
    const Code *code = routine->code;
    int first_visible = bytecode_first_visible(code), previous_line = NO_LINE;
    for (Decoded at = {.next = 0}; at.next < code->unit_count;) {
        at = bytecode_decode(code, at.next);
        const UnitFacts *facts = &routine->units[at.start];
        int line = lines[at.unit];
        bool is_shown = at.start >= first_visible && shows_line(at.opcode);
        if (facts->depth != UNREACHED && at.start >= first_visible) {
            bool may_start_line = is_shown && line != NO_LINE && (line != previous_line || facts->is_label);
            routine->points[facts->position / sizeof(Value)] =
                (TracePoint){true, may_start_line, (uint8_t)at.opcode, (uint16_t)facts->depth, at.unit, line};
        }
        if (is_shown) previous_line = line;
    }
}

static Routine *traceable_routine(Thread *t, Code *code) {
    Routine *routine = routine_unfused(t, code);
    if (!routine || routine->points) return routine;
    int *lines = malloc((size_t)code->unit_count * sizeof(int));
    if (lines) routine->points = calloc(routine->size / sizeof(Value), sizeof(TracePoint));
    if (routine->points) {
        code_decode_lines(code, lines);
        fill_points(routine, lines);
    }
    free(lines);
    if (routine->points) return routine;
    raise_memory_error(t);
    return NULL;
}

static Value find_boundary(Thread *t, Frame *frame, const Instruction *ip, Boundary *boundary) {
    uint32_t position = routine_position(frame->routine, ip);
    if (position == 0 && frame->ip == ip) {
        *boundary = (Boundary){.exists = true};
        return VALUE_NONE;
    }
    // A generator that has just been resumed must not miss its RESUME, though what was sent may be gone.
    if (frame->ip->operation == DO_YIELD && ip == instruction_after(frame->ip, WORDS_YIELD)) {
        if (frame->ip->flags & RESULT_IS_DISCARDED) frame->registers[frame->ip->a] = VALUE_NONE;
        *boundary = (Boundary){true, frame_unit(frame) + 1, routine_site(frame->routine, frame->ip)->depth};
        return VALUE_NONE;
    }
    TRY(translate_to_boundary(t, frame_code_of(frame), position, boundary));
    // Nor may a loop at the very start of a function pass through it a second time.
    bool is_starting = frame->ip->operation == DO_START_GENERATOR;
    if (boundary->exists && !is_starting && frame_code_of(frame)->units[boundary->unit].opcode == BC_RESUME)
        boundary->unit++;
    return VALUE_NONE;
}

// Moves the frame, and `*ip`, if that is at a boundary.
static Value unfuse(Thread *t, Frame *frame, Instruction **ip) {
    Boundary boundary;
    TRY(find_boundary(t, frame, *ip, &boundary));
    if (!boundary.exists) return VALUE_NONE;
    Routine *unfused = traceable_routine(t, frame_code_of(frame));
    if (!unfused) return VALUE_ERROR;
    FrameObject *object = TRY_ALLOCATE(t, frame_object_of(frame));
    object->last_line = frame_line(frame);
    object->last_opcode = instruction_family(frame->ip) == DO_LOOP ? BC_JUMP_BACKWARD : BC_NOP;

    for (int i = 0; i < MIN(boundary.depth, TRACKED_SLOTS); i++) {
        Slot slot = boundary.slots[i];
        if (slot.kind == SLOT_OWNED) continue;
        frame_stack(frame)[i] = retain(slot.kind == SLOT_CONSTANT ? slot.constant : frame->registers[slot.source]);
    }
    frame->routine = unfused;
    frame->ip = *ip = routine_instruction(unfused, unfused->units[boundary.unit].position);
    return VALUE_NONE;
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

// A new frame goes to the thread's trace function, and all else to whichever that gave for the frame.
static Value tell_tracer(Thread *t, FrameObject *object, Value event, Value argument) {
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
    OWNED Value result = call_hook(t, object, t->profile_function, event, argument);
    if (!is_error(result)) return VALUE_NONE;
    trace_set_profile(t, VALUE_EMPTY);
    return VALUE_ERROR;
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

static Value report_line(Thread *t, FrameObject *object, const TracePoint *point) {
    bool is_new =
        point->line != object->last_line || object->last_opcode == BC_RESUME || object->last_opcode == BC_JUMP_BACKWARD;
    if (!point->may_start_line || !is_new || !object->traces_lines || is_empty(object->trace)) return VALUE_NONE;
    object->line = point->line;
    Value outcome = tell_tracer(t, object, NAME(line), VALUE_NONE);
    object->line = 0;
    return outcome;
}

static Value report_instruction(Thread *t, FrameObject *object, const TracePoint *point) {
    Frame *frame = object->frame;
    const Instruction *ip = frame->ip;
    object->last_line = point->line;
    object->last_opcode = point->opcode;
    if (point->opcode == BC_RESUME) return tell_both(t, object, NAME(call), VALUE_NONE);
    if (object->traces_opcodes) TRY(tell_tracer(t, object, NAME(opcode), VALUE_NONE));
    switch (point->opcode) {
        case BC_RETURN_VALUE:
        case BC_YIELD_VALUE: return tell_both(t, object, NAME(return), frame->registers[ip->b]);
        case BC_RETURN_CONST: return tell_both(t, object, NAME(return), ip->constant);
        case BC_CALL:
        case BC_CALL_FUNCTION_EX:
            if (is_empty(t->profile_function)) return VALUE_NONE;
            return begin_native_call(t, object, &frame->registers[ip->d], point->opcode == BC_CALL ? ip->c : 0);
        default: return VALUE_NONE;
    }
}

static const TracePoint *point_of(const Frame *frame) {
    return &frame->routine->points[routine_position(frame->routine, frame->ip) / sizeof(Value)];
}

static Value report_events(Thread *t, Frame *frame) {
    FrameObject *object = TRY_ALLOCATE(t, frame_object_of(frame));
    TRY(finish_native_call(t, object, NAME(c_return)));
    TRY(report_line(t, object, point_of(frame)));
    // The trace function may have jumped.
    return report_instruction(t, object, point_of(frame));
}

Instruction *trace_instruction(Thread *t, Frame *frame, Instruction *ip) {
    // With no memory to unfuse it, the frame's stack cannot be described well enough to raise; it runs on untraced.
    if (routine_is_fused(frame->routine) && is_error(unfuse(t, frame, &ip)))
        report_unraisable(t, "while tracing", VALUE_EMPTY);
    if (routine_is_fused(frame->routine)) return ip;
    frame->ip = ip;
    if (!point_of(frame)->starts_instruction || !is_error(report_events(t, frame))) return frame->ip;
    const TracePoint *point = point_of(frame);
    Instruction *handler = unwind_raised_at(t, frame, (Site){0, (uint32_t)point->unit, point->depth, ALL_SLOTS_OWNED});
    return handler && thread_is_traced(t) ? trace_instruction(t, frame, handler) : handler;
}

// Events with an exception pending

static Value report_exception(Thread *t, FrameObject *object, Value exception) {
    TRY(finish_native_call(t, object, NAME(c_exception)));
    if (is_empty(object->trace)) return VALUE_NONE;
    OWNED Value traceback = retain_or_none(as_exception(exception)->traceback);
    OWNED Value details = TRY(TUPLE(t, value_of(type_of(exception)), exception, traceback));
    return tell_tracer(t, object, NAME(exception), details);
}

static void report_with_pending(Thread *t, Frame *frame, Value event) {
    FrameObject *object = frame_object_of(frame);
    if (!object) return;
    OWNED Value exception = error_take(t);
    Value outcome =
        same(event, NAME(exception)) ? report_exception(t, object, exception) : tell_both(t, object, event, VALUE_NONE);
    if (!is_error(outcome)) error_restore(t, take(&exception));
}

void trace_thrown(Thread *t, Frame *frame) { report_with_pending(t, frame, NAME(call)); }
void trace_exception(Thread *t, Frame *frame) { report_with_pending(t, frame, NAME(exception)); }
void trace_unwound(Thread *t, Frame *frame) { report_with_pending(t, frame, NAME(return)); }

Value trace_generator_returned(Thread *t, Frame *frame, Value returned) {
    if (!frame->object) return VALUE_NONE;
    OWNED Value stop = exception_new(t, &stop_iteration_type, &returned, !is_none(returned));
    if (!is_error(stop) && !is_error(report_exception(t, frame->object, stop))) return VALUE_NONE;
    release(returned);
    return VALUE_ERROR;
}
