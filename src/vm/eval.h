// The virtual machine, as the runtime and native modules see it: running code and looking at frames.
//
// A code object's bytecode is translated at its first call into register code (translate.c), which the
// interpreter runs (interpreter.c), rewriting instructions as it learns what they meet (paths.def).
#pragma once
#include "object/thread.h"
#include "object/type.h"

extern Type frame_type, generator_type, coroutine_type, async_generator_type;

// Runs `code` in the dict `globals` and the mapping `locals`. `locals` and the tuple `closure` may be
// VALUE_EMPTY; a closure must hold a cell for each free variable.
Value eval_code(Thread *t, Value code, Value globals, Value locals, Value closure);
// Calls a class body's function with `locals` as its namespace.
Value eval_class_body(Thread *t, Value function, Value locals);

// A zeroed FrameContext gets its memory at the first call, unless this gets it sooner. False if there is none.
bool frames_initialize(Thread *t);
// Frees the memory in which a thread that has ended kept its frames.
void frames_finalize(Thread *t);

// The frame `depth` calls out from the running one, or NULL.
Frame *frame_at_depth(Thread *t, ssize_t depth);
Frame *frame_caller(const Frame *frame);
// These four are borrowed; the last, its function's __module__, may be VALUE_EMPTY.
Value frame_code(const Frame *frame);
Value frame_globals(const Frame *frame);
Value frame_builtins(const Frame *frame);
Value frame_module_name(const Frame *frame);
int frame_line(const Frame *frame);
// The same, for a signal handler or an observer of the heap.
int frame_line_safely(const Frame *frame);
// What locals() gives there.
Value frame_locals(Thread *t, Frame *frame);
// The frame as a Python object, made if this is the first time that it is asked for.
Value frame_object(Thread *t, Frame *frame);
// A frame object for a run of `code` that has never been, such as a traceback through C needs. `locals` may be
// VALUE_EMPTY.
Value frame_object_new(Thread *t, Value code, Value globals, Value locals);
// The value of the frame's variable of that name, borrowed; or VALUE_EMPTY.
Value frame_find_variable(Frame *frame, Value name);
// The frame that a frame object stands for, running or not.
Frame *frame_of_object(Value object);
// Adds the running frame, if there is one, to the traceback of the pending exception.
void traceback_add_running_frame(Thread *t);

// sys.settrace and sys.setprofile for `thread`; None or VALUE_EMPTY turns it off.
void trace_set_function(Thread *thread, Value function);
void trace_set_profile(Thread *thread, Value function);

// The same for an extension's C `function`, which may be NULL. It hears of every frame, through foreign_hook_caller,
// and `object`, which may be VALUE_EMPTY, is what programs see as the hook.
typedef enum { HOOK_PROFILE, HOOK_TRACE, HOOK_KIND_COUNT } HookKind;
void trace_set_foreign(Thread *thread, HookKind kind, void *function, Value object);
extern Value (*foreign_hook_caller)(Thread *t, void *function, Value object, Value frame, Value event, Value argument);
// Reports an event in a frame that an extension has made.
Value trace_tell_hook(Thread *t, HookKind kind, Value frame, Value event, Value argument);

// Sends `value` into a generator, a coroutine or any iterator. `*returned` says whether the result is
// what it returned, and not something that it yielded.
Value iterator_send(Thread *t, Value iterator, Value value, bool *returned);
// The iterator that `await value` drives.
Value awaitable_open(Thread *t, Value value);
