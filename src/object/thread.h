// A Python thread's state. Only the holder of the global lock runs, and its Thread is passed as `t`.
#pragma once
#include <stdatomic.h>

#include "object/value.h"

typedef struct Frame Frame;

// One link of the chain of exceptions being handled: the thread has one and so has each generator.
typedef struct HandledException {
    Value exception;  // None or VALUE_EMPTY if there is none at this link.
    struct HandledException *previous;
} HandledException;

// Where a thread's frames live. Switching the context switches the Python stack.
typedef struct {
    Frame *frame;  // The one running, or NULL.
    char *top, *limit;
    struct FrameChunk *chunk;
} FrameContext;

struct Thread {
    Thread *previous, *next;
    void *public_interpreter;
    uint32_t public_status;
    int recursion_remaining;  // Python frames that may yet be entered.
    int recursion_limit;
    int public_recursion[2];
    int tracing_depth;  // Positive while a trace or profile function runs, which is not itself traced.
    void *public_tracing[2];
    void *public_hooks[2];                   // The foreign hooks, or else relays to the two below.
    Value profile_function, trace_function;  // VALUE_EMPTY when off.
    Value exception;                         // The one being raised, always an instance; or VALUE_EMPTY.
    HandledException *handled;
    Value public_dict;      // For extensions' own data, or VALUE_EMPTY.
    int public_lock_depth;  // How often extensions have asked to run on this thread, and have not yet let go.
    void *public_async_exception;
    unsigned long identifier;
    void *public_lifetime[5];
    int coroutine_origin_depth;
    Value async_generator_first_iteration, async_generator_finalizer;  // Cython's asynchronous generators read these.
    Value context;  // The current contextvars.Context, or VALUE_EMPTY.

    void *foreign_hooks[2];  // See trace_set_foreign.
    FrameContext frames;
    HandledException outermost_handled;
    const char *stack_limit;        // C recursion stops when the stack has grown below this address.
    Value reprs_in_progress;        // See repr_enter.
    struct ThreadRuntime *runtime;  // What src/runtime/ keeps for each thread.
};
PUBLIC_OFFSET(Thread, exception, 96);
PUBLIC_OFFSET(Thread, handled, 104);
PUBLIC_OFFSET(Thread, identifier, 136);
PUBLIC_OFFSET(Thread, async_generator_first_iteration, 192);

// The holder of the global lock, for the few places that are not handed it, such as destructors.
extern Thread *current_thread;

// Work that must wait for a safe point. Loop edges and calls poll this one word.
enum {
    INTERRUPT_SIGNAL = 1 << 0,
    INTERRUPT_LOCK_WANTED = 1 << 1,
    INTERRUPT_COLLECT = 1 << 2,
    INTERRUPT_ASYNC_EXCEPTION = 1 << 3,
};
extern atomic_uint pending_interrupts;

ALWAYS_INLINE void interrupt_request(unsigned kind) { atomic_fetch_or(&pending_interrupts, kind); }
ALWAYS_INLINE bool interrupt_is_pending(void) {
    return UNLIKELY(atomic_load_explicit(&pending_interrupts, memory_order_relaxed));
}

// Raises RecursionError: "maximum recursion depth exceeded" followed by `where`.
COLD Value raise_recursion_error(Thread *t, const char *where);

// Guards C code that can recurse without bound: `TRY(stack_check(t, " in comparison"))`.
ALWAYS_INLINE Value stack_check(Thread *t, const char *where) {
    if (UNLIKELY((const char *)__builtin_frame_address(0) < t->stack_limit)) return raise_recursion_error(t, where);
    return VALUE_NONE;
}
