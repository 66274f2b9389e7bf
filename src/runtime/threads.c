#include "runtime/threads.h"

#include <pthread.h>
#include <stdlib.h>

#include "object/collector/control.h"
#include "object/dict.h"
#include "object/error.h"
#include "object/set.h"
#include "object/upcalls.h"
#include "object/watch.h"
#include "vm/eval.h"
#include "vm/tier.h"

enum { DEFAULT_RECURSION_LIMIT = 1000 };

Thread *first_thread, *main_thread;
_Thread_local Thread *bound_thread, *attached_thread;
PublicInterpreter public_interpreter;
static int recursion_limit = DEFAULT_RECURSION_LIMIT;

Thread *thread_new(void) {
    struct {
        Thread thread;
        ThreadRuntime runtime;
    } *block = calloc(1, sizeof *block);
    if (!block) return NULL;
    Thread *thread = &block->thread;
    thread->runtime = &block->runtime;
    thread->recursion_limit = thread->recursion_remaining = recursion_limit;
    thread->public_interpreter = &public_interpreter;
    thread->public_lock_depth = 1;
    thread->handled = &thread->outermost_handled;
    thread->next = first_thread;
    if (first_thread) first_thread->previous = thread;
    first_thread = thread;
    return thread;
}

size_t thread_stack_remaining(void) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
}

void thread_bind(Thread *t, size_t stack_size) {
    bound_thread = attached_thread = t;
    t->identifier = pthread_self();
    t->stack_limit = (const char *)__builtin_frame_address(0) - stack_size + MIN(stack_size / 3, STACK_RESERVE);
}

Thread *thread_adopt(void) {
    // Only the holder of the lock may make a Thread, so a blank one stands in to ask for it.
    static ThreadRuntime blank_runtime;
    static Thread blank = {.runtime = &blank_runtime};
    global_lock_acquire(&blank);
    current_thread = thread_new();
    if (!current_thread) {
        global_lock_release(NULL);
        return NULL;
    }
    thread_bind(current_thread, thread_stack_remaining());
    return current_thread;
}

void thread_retire(Thread *t) {
    thread_clear(t);
    thread_delete(t);
    global_lock_release(NULL);
}

static void unlist(Thread *thread) {
    *(thread->previous ? &thread->previous->next : &first_thread) = thread->next;
    if (thread->next) thread->next->previous = thread->previous;
}

size_t thread_count(void) {
    size_t count = 0;
    for (const Thread *thread = first_thread; thread; thread = thread->next) count++;
    return count;
}

bool thread_is_listed(const Thread *wanted) {
    const Thread *thread = first_thread;
    while (thread && thread != wanted) thread = thread->next;
    return thread;
}

Thread *thread_find(unsigned long identifier) {
    Thread *thread = first_thread;
    while (thread && thread->identifier != identifier) thread = thread->next;
    return thread;
}

// Thread-local data. Threads and locals know each other by address alone, so neither keeps the other alive; and since
// such keys are small ints, no lookup here can fail or run Python code.

static Value address_key(const void *address) { return small_int((intptr_t)address); }

Value thread_local_find(Thread *t, const ThreadLocal *local) { return dict_find(t, local->dicts, address_key(t)); }

Value thread_local_add(Thread *t, ThreadLocal *local) {
    if (is_empty(t->runtime->locals)) t->runtime->locals = TRY(set_new(t));
    TRY(set_add(t, t->runtime->locals, address_key(local)));
    OWNED Value dict = TRY(dict_new(t));
    TRY(dict_set(t, local->dicts, address_key(t), dict));
    return dict;
}

void thread_local_remove(Thread *thread, ThreadLocal *local) {
    release(dict_pop(current_thread, local->dicts, address_key(thread)));
}

void thread_local_forget(const ThreadLocal *local) {
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        Value locals = thread->runtime->locals;
        if (!is_empty(locals)) set_discard(current_thread, locals, address_key(local));
    }
}

static void clear_locals(Thread *thread) {
    Value locals = thread->runtime->locals;
    if (is_empty(locals)) return;
    while (set_length(locals) > 0) {
        thread_local_remove(thread, (ThreadLocal *)small_int_value(set_pop(current_thread, locals)));
    }
    clear(&thread->runtime->locals);
}

void thread_clear(Thread *thread) {
    trace_set_function(thread, VALUE_EMPTY);
    trace_set_profile(thread, VALUE_EMPTY);
    clear(&thread->context);
    clear(&thread->public_dict);
    clear_locals(thread);
    clear(&thread->runtime->async_exception);
    clear(&thread->runtime->event_loop);
    clear(&thread->outermost_handled.exception);
    clear(&thread->reprs_in_progress);
    clear(&thread->async_generator_first_iteration);
    clear(&thread->async_generator_finalizer);
    // A finaliser that asks for the current greenlet makes a new one.
    while (!is_empty(thread->runtime->greenlets)) clear(&thread->runtime->greenlets);
    clear(&thread->exception);

    OWNED Value sentinel = take(&thread->runtime->sentinel);
    if (!is_empty(sentinel)) lock_release(&AS(LockObject, sentinel)->lock);
}

void thread_delete(Thread *thread) {
    if (bound_thread == thread) bound_thread = NULL;
    unlist(thread);
    frames_finalize(thread);
    free(thread);
}

// Their memory stays, since frame objects and generators may still point into it.
void threads_abandon_others(Thread *t) {
    while (first_thread != t || t->next) {
        Thread *other = first_thread != t ? first_thread : t->next;
        collector_forget_thread(other);
        thread_clear(other);
        unlist(other);
    }
}

int recursion_limit_get(void) { return recursion_limit; }

void recursion_limit_set(int limit) {
    recursion_limit = limit;
    for (Thread *thread = first_thread; thread; thread = thread->next) {
        int depth = thread->recursion_limit - thread->recursion_remaining;
        thread->recursion_limit = limit;
        thread->recursion_remaining = limit - depth;
        if (thread->recursion_remaining < JIT_RECURSION_RESERVE) watch_alert(&jit_recursion_reserve, VALUE_EMPTY);
    }
}
