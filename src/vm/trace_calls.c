// While calls are watched, `frame->ip` is kept up to date at every instruction. So on arriving at the next one it
// still tells how the frame got there: by starting, by being resumed, or by the end of a call.
#include "vm/trace_calls.h"

#include "object/builtin_function.h"
#include "object/descriptor.h"
#include "object/tuple.h"
#include "vm/trace.h"

CallWatcher call_watcher;
bool operation_concerns_calls[OPERATION_COUNT];

static bool is_call(Operation family) {
    return family == DO_CALL || family == DO_CALL_METHOD || family == DO_CALL_SLOTS || family == DO_CALL_UNPACKING;
}

static bool is_suspension(Operation family) { return family == DO_YIELD || family == DO_START_GENERATOR; }
static bool is_return(Operation family) { return family == DO_RETURN || family == DO_RETURN_CONSTANT; }

void call_operations_classify(void) {
    for (int operation = 0; operation < OPERATION_COUNT; operation++) {
        Operation family = operation_facts[operation].family;
        // Unfused, RESUME does nothing.
        operation_concerns_calls[operation] =
            is_call(family) || is_suspension(family) || is_return(family) || family == DO_NOTHING;
    }
}

void call_watcher_set(CallWatcher watcher) {
    Value old = call_watcher.owner;
    call_watcher = watcher;
    retain(watcher.owner);
    int change = !is_empty(watcher.owner) - !is_empty(old);
    monitoring.interest_count += change;
    trace_count_watchers(change);
    release(old);
}

void call_watcher_arrive(Thread *t, const Frame *frame, const Instruction *ip) {
    Operation previous = instruction_family(frame->ip);
    if (frame->ip == ip) {
        // The call that makes a generator runs none of its body.
        bool is_generator = frame_code_of(frame)->flags & CODE_SUSPENDS;
        if (!is_generator && routine_position(frame->routine, ip) == 0) {
            call_watcher.enter(t, call_watcher.owner, frame);
        }
    } else if (is_suspension(previous)) {
        call_watcher.enter(t, call_watcher.owner, frame);
    } else if (is_call(previous)) {
        call_watcher.leave(t, call_watcher.owner, frame, true);
    }
}

// The first argument that the call at `ip` names, or VALUE_EMPTY.
static Value first_argument(const Frame *frame, const Instruction *ip) {
    const Value *after_callee = &frame->registers[ip->d + 2];
    if (ip->operation == DO_CALL_UNPACKING) {
        return is_tuple(*after_callee) && tuple_length(*after_callee) > 0 ? tuple_items(*after_callee)[0] : VALUE_EMPTY;
    }
    if (ip->c == 0) return VALUE_EMPTY;
    return ip->operation == DO_CALL_SLOTS ? *after_callee : frame->registers[ip->operands[0]];
}

static void report_call(Thread *t, const Frame *frame, Operation family) {
    const Instruction *ip = frame->ip;
    const Value *slots = &frame->registers[ip->d];
    bool has_self = (family == DO_CALL_METHOD || family == DO_CALL_SLOTS) && !is_empty(slots[0]);
    Value callee = family == DO_CALL ? frame->registers[ip->b] : slots[!has_self];
    if (is_builtin_function(callee)) {
        call_watcher.enter_native(t, call_watcher.owner, frame, callee, AS(BuiltinFunction, callee)->method);
    } else if (is_method_descriptor(callee)) {
        const MethodDescriptor *descriptor = AS(MethodDescriptor, callee);
        Value self = has_self ? slots[1] : first_argument(frame, ip);
        if (is_empty(self) || !is_instance_of(self, descriptor->owner)) return;
        call_watcher.enter_native(t, call_watcher.owner, frame, callee, descriptor->method);
    }
}

void call_watcher_depart(Thread *t, const Frame *frame) {
    Operation family = instruction_family(frame->ip);
    if (is_call(family)) {
        report_call(t, frame, family);
    } else if (is_return(family) || family == DO_YIELD) {
        call_watcher.leave(t, call_watcher.owner, frame, false);
    }
}
