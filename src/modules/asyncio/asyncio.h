// The _asyncio module: futures, the tasks that drive coroutines, and the record of which is running. The event loops
// stay in the asyncio package, and are reached through their Python methods.
#pragma once
#include "object/exception.h"
#include "object/list.h"
#include "object/name.h"
#include "object/str.h"

typedef enum { FUTURE_PENDING, FUTURE_CANCELLED, FUTURE_FINISHED } FutureState;

// Any Value here may be empty.
typedef struct {
    Object header;
    FutureState state;
    bool must_be_retrieved;  // It holds an exception that nothing has looked at, which is logged if it dies so.
    bool is_blocking;        // It has been yielded by `await`, and not by a bare `yield`.
    Value loop;              // Empty until __init__ has run.
    Value callbacks;         // A list: a callback, its context, the next callback...
    Value result, exception, exception_traceback;
    Value cancel_message, cancelled_error;
    Value source_traceback;
} Future;

extern Type future_type, task_type;

ALWAYS_INLINE Future *as_future(Value v) { return AS(Future, v); }
// Whether no method of it can have been overridden.
ALWAYS_INLINE bool is_plain_future(Value v) { return has_type(v, &future_type) || has_type(v, &task_type); }

typedef struct {
    Value current_tasks;    // A dict, from each loop to the task that it is running.
    Value scheduled_tasks;  // A WeakSet.
    Value eager_tasks;      // A set of those that are taking their first step inside their constructor.
    Value cancelled_error, invalid_state_error;
    Value future_repr, task_repr, task_get_stack, task_print_stack;
    Value is_coroutine, extract_stack, copy_context;
    Value context_keyword;  // The tuple ("context",).
} Asyncio;
extern Asyncio asyncio;

// module.c

Value event_loop_get(Thread *t);
// loop.call_soon(callback, argument, context=context); the argument and the context may be VALUE_EMPTY.
Value event_loop_call_soon(Thread *t, Value loop, Value callback, Value argument, Value context);
// object.name(first, second, context=context), likewise.
Value call_with_context(Thread *t, Value object, Value name, Value first, Value second, Value context);
Value current_task_enter(Thread *t, Value loop, Value task);
Value current_task_leave(Thread *t, Value loop, Value task);
// Gives the one that was current. Either may be None.
Value current_task_swap(Thread *t, Value loop, Value task);

// future.c

// `loop` may be None.
Value future_start(Thread *t, Value self, Value loop);
Value future_require_loop(Thread *t, Value self);
Value future_result(Thread *t, Value self);
Value future_set_result(Thread *t, Value self, Value result);
Value future_set_exception(Thread *t, Value self, Value exception);
// Whether it was still pending. `message` may be None or VALUE_EMPTY.
Value future_cancel(Thread *t, Value self, Value message);
Value future_make_cancelled_error(Thread *t, Value self);
// `context` may be VALUE_EMPTY only if the future is done.
Value future_add_callback(Thread *t, Value self, Value callback, Value context);
// Hands the loop's exception handler a message about `self`, which it finds under `role`.
Value future_report(Thread *t, Value self, Value message, Value role, Value exception);
void future_finalize(Thread *t, Value self);
