// The list of Python threads. It is read and changed only under the global lock.
#pragma once
#include "object/thread.h"
#include "runtime/lock.h"

// What is kept back of a C stack, for the code that runs between two checks and for raising RecursionError.
enum { STACK_RESERVE = 256 * 1024 };

// Python's Lock.
typedef struct {
    Object header;
    Lock lock;
} LockObject;

// How a `_thread._local` starts.
typedef struct {
    Object header;
    Value dicts;  // From each thread's address to the attributes that it sees.
} ThreadLocal;

typedef struct ThreadRuntime {
    Value locals;           // A set of the addresses of the ThreadLocals that hold a dict for this thread.
    Value sentinel;         // A LockObject that is released when the thread has ended, or VALUE_EMPTY.
    Value async_exception;  // A class to be raised at the next safe point, or VALUE_EMPTY.
    Value event_loop;       // The asyncio loop that the thread is running, or VALUE_EMPTY.
    Value greenlets;        // Their Family, or VALUE_EMPTY.
    uint64_t serial;        // Given when an extension first asks for it; zero until then.
} ThreadRuntime;

// Follow `next` for the others.
extern Thread *first_thread;
// The one that runs signal handlers.
extern Thread *main_thread;

// The Thread that is tied to the calling system thread, and the one in whose name it holds the global lock; or NULL.
extern _Thread_local Thread *bound_thread, *attached_thread;

// What extensions see of the one interpreter.
typedef struct {
    Value dict;  // For their own data, or VALUE_EMPTY.
} PublicInterpreter;
extern PublicInterpreter public_interpreter;

// A new entry in the list, or NULL. The system thread that is to use it calls thread_bind first.
Thread *thread_new(void);
// Ties `t` to the calling system thread, whose stack has `stack_size` bytes left.
void thread_bind(Thread *t, size_t stack_size);
// That size, for any system thread but the first.
size_t thread_stack_remaining(void);
// Takes the global lock for a system thread that Python did not start, and gives it a Thread; or else gives NULL.
Thread *thread_adopt(void);
// Clears and deletes the running Thread, and releases the lock.
void thread_retire(Thread *t);
// Drops the objects that `thread` holds, which may run Python code on the current thread.
void thread_clear(Thread *thread);
// Removes a cleared thread from the list and frees it.
void thread_delete(Thread *thread);
// Clears and unlists every thread but `t`, for when they can never run again.
void threads_abandon_others(Thread *t);
bool thread_is_listed(const Thread *wanted);
size_t thread_count(void);
// NULL if no thread has that identifier.
Thread *thread_find(unsigned long identifier);

// The attributes that `t` sees, borrowed; or VALUE_EMPTY if it has none yet.
Value thread_local_find(Thread *t, const ThreadLocal *local);
// Gives `t` an empty dict, and lends it.
Value thread_local_add(Thread *t, ThreadLocal *local);
void thread_local_remove(Thread *thread, ThreadLocal *local);
// To be called before `local` is freed.
void thread_local_forget(const ThreadLocal *local);

int recursion_limit_get(void);
void recursion_limit_set(int limit);
