// Watching calls and nothing else, which is all that a profiler needs. Calls, returns and yields are register
// instructions in either translation, so frames stay fused and need no frame object.
#pragma once
#include "vm/frame.h"
#include "vm/monitoring.h"

// One watcher serves every thread. These never raise, and any Python code that they run is not watched. `enter` may
// be repeated for a frame, and `leave` may come with nothing entered.
typedef struct {
    Value owner;  // Or VALUE_EMPTY, while there is no watcher.
    void (*enter)(Thread *t, Value owner, const Frame *frame);
    // The frame is about to call `callee`, a built-in function or a method descriptor, which runs `method`.
    void (*enter_native)(Thread *t, Value owner, const Frame *frame, Value callee, const Method *method);
    // The frame has stopped running; or, if `is_native`, what it called has.
    void (*leave)(Thread *t, Value owner, const Frame *frame, bool is_native);
} CallWatcher;
extern CallWatcher call_watcher;

// Replaces the watcher, and keeps its owner alive. A zeroed one stops the watching.
void call_watcher_set(CallWatcher watcher);

// Whether a call can begin at this operation, or has ended by the next.
extern bool operation_concerns_calls[OPERATION_COUNT];
// Fills that in.
void call_operations_classify(void);

// The call watcher counts as one interest.
ALWAYS_INLINE bool only_calls_are_watched(const Thread *t) {
    return !is_empty(call_watcher.owner) && monitoring.interest_count == 1 &&
           !(t->trace_function.bits | t->profile_function.bits);
}

// Whether nobody but a profiler is watching, and `ip` is neither the edge of a call nor just past one.
ALWAYS_INLINE bool profiler_passes_over(const Thread *t, const Frame *frame, const Instruction *ip) {
    return only_calls_are_watched(t) && frame->ip != ip &&
           !(operation_concerns_calls[frame->ip->operation] | operation_concerns_calls[ip->operation]);
}

// Reports what has happened between the frame's last instruction and `ip`.
void call_watcher_arrive(Thread *t, const Frame *frame, const Instruction *ip);
// Reports what `frame->ip` is about to do.
void call_watcher_depart(Thread *t, const Frame *frame);
