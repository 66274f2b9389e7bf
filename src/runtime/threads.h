// The list of Python threads. It is read and changed only under the global lock.
#pragma once
#include "object/thread.h"

typedef struct ThreadRuntime {
    Value locals;           // The dicts of this thread's `_thread._local` objects: see thread_local.c.
    Value sentinel;         // A lock that is released when the thread has ended, or VALUE_EMPTY.
    Value async_exception;  // A class to be raised at the next safe point, or VALUE_EMPTY.
} ThreadRuntime;

// Follow `next` for the others.
extern Thread *first_thread;
// The one that runs signal handlers.
extern Thread *main_thread;

// A new entry in the list, or NULL. The system thread that is to use it calls thread_bind first.
Thread *thread_new(void);
// Ties `t` to the calling system thread, whose stack has `stack_size` bytes left.
void thread_bind(Thread *t, size_t stack_size);
// Drops the objects that `thread` holds, which may run Python code on the current thread.
void thread_clear(Thread *thread);
// Removes a cleared thread from the list and frees it.
void thread_delete(Thread *thread);
size_t thread_count(void);

int recursion_limit_get(void);
void recursion_limit_set(int limit);
