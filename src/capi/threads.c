// Thread states and the global lock. A thread state is the runtime's own Thread, and there is one interpreter.
#include "runtime/threads.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "capi/boundary.h"
#include "object/dict.h"
#include "object/upcalls.h"

typedef PublicInterpreter PyInterpreterState;
typedef enum { LOCK_WAS_HELD, LOCK_WAS_FREE } PyGILState_STATE;

// The lock

API PyThreadState *PyEval_SaveThread(void) {
    Thread *t = current_thread;
    global_lock_release(t);
    return t;
}

// A state that PyThreadState_New made belongs to whichever system thread runs with it.
API void PyEval_RestoreThread(PyThreadState *t) {
    global_lock_acquire(t);
    if (UNLIKELY(!pthread_equal(t->identifier, pthread_self()))) {
        Thread *earlier = bound_thread;
        thread_bind(t, thread_stack_remaining());
        if (earlier) bound_thread = earlier;
    }
}

API void PyEval_AcquireThread(PyThreadState *t) { PyEval_RestoreThread(t); }
API void PyEval_ReleaseThread(PyThreadState *t) { global_lock_release(t); }
// These two are for a thread that has a state already.
API void PyEval_AcquireLock(void) { global_lock_acquire(bound_thread); }
API void PyEval_ReleaseLock(void) { global_lock_release(bound_thread); }
// The lock exists from the start.
API void PyEval_InitThreads(void) {}
API int PyEval_ThreadsInitialized(void) { return true; }

API PyThreadState *PyThreadState_Swap(PyThreadState *t) {
    Thread *previous = attached_thread;
    if (previous == t) return previous;
    if (previous) global_lock_release(previous);
    if (t) PyEval_RestoreThread(t);
    return previous;
}

API PyGILState_STATE PyGILState_Ensure(void) {
    bool was_held = attached_thread != NULL;
    if (!was_held && bound_thread) {
        global_lock_acquire(bound_thread);
    } else if (!was_held) {
        if (!thread_adopt()) abort_for_lack_of_memory();
        // So that the matching release ends it.
        attached_thread->public_lock_depth = 0;
    }
    attached_thread->public_lock_depth++;
    return was_held ? LOCK_WAS_HELD : LOCK_WAS_FREE;
}

API void PyGILState_Release(PyGILState_STATE state) {
    Thread *t = attached_thread;
    if (t->public_lock_depth == 1 && state == LOCK_WAS_FREE) {
        thread_retire(t);
        return;
    }
    t->public_lock_depth--;
    if (state == LOCK_WAS_FREE) global_lock_release(t);
}

API int PyGILState_Check(void) { return attached_thread != NULL; }
API PyThreadState *PyGILState_GetThisThreadState(void) { return bound_thread; }

// Thread states

API PyThreadState *_PyThreadState_UncheckedGet(void) { return attached_thread; }
API PyThreadState *_PyThreadState_GetCurrent(void) { return attached_thread; }

API PyThreadState *PyThreadState_Get(void) {
    if (LIKELY(attached_thread)) return attached_thread;
    fputs("Fatal Python error: PyThreadState_Get: the function must be called with the GIL held\n", stderr);
    abort();
}

// These two may be called without the lock, which the list of threads needs.

API PyThreadState *PyThreadState_New(PyInterpreterState *interpreter) {
    if (attached_thread) return thread_new();
    if (bound_thread) {
        global_lock_acquire(bound_thread);
        Thread *made = thread_new();
        global_lock_release(bound_thread);
        return made;
    }
    Thread *adopted = thread_adopt();
    if (adopted) global_lock_release(adopted);
    return adopted;
}

API PyThreadState *_PyThreadState_Prealloc(PyInterpreterState *interpreter) { return PyThreadState_New(interpreter); }

API void PyThreadState_Delete(PyThreadState *t) {
    bool must_lock = !attached_thread;
    if (must_lock) global_lock_acquire(t);
    thread_delete(t);
    if (must_lock) global_lock_release(NULL);
}

API void PyThreadState_Clear(PyThreadState *t) { thread_clear(t); }

API void PyThreadState_DeleteCurrent(void) {
    thread_delete(current_thread);
    global_lock_release(NULL);
}

// Borrowed; or NULL, with nothing raised.
static PyObject *dict_in(Value *slot) {
    if (is_empty(*slot)) {
        Value pending = error_take(current_thread), dict = dict_new(current_thread);
        if (!is_error(dict)) *slot = dict;
        error_restore(current_thread, pending);
    }
    return as_object(*slot);
}

API PyObject *PyThreadState_GetDict(void) { return attached_thread ? dict_in(&attached_thread->public_dict) : NULL; }
API PyObject *_PyThreadState_GetDict(PyThreadState *t) { return dict_in(&t->public_dict); }

API uint64_t PyThreadState_GetID(PyThreadState *t) {
    static _Atomic uint64_t last_serial;
    if (t->runtime->serial == 0) t->runtime->serial = ++last_serial;
    return t->runtime->serial;
}

API void PyThreadState_EnterTracing(PyThreadState *t) { t->tracing_depth++; }
API void PyThreadState_LeaveTracing(PyThreadState *t) { t->tracing_depth--; }
API PyThreadState *PyThreadState_Next(PyThreadState *t) { return t->next; }
API PyInterpreterState *PyThreadState_GetInterpreter(PyThreadState *t) { return &public_interpreter; }

API int PyThreadState_SetAsyncExc(unsigned long identifier, PyObject *exception) {
    Thread *thread = thread_find(identifier);
    if (!thread) return 0;
    replace(&thread->runtime->async_exception, retain(value_of(exception)));
    if (exception && thread == current_thread) interrupt_request(INTERRUPT_ASYNC_EXCEPTION);
    return 1;
}

// The interpreter

API int Py_GetRecursionLimit(void) { return recursion_limit_get(); }
API void Py_SetRecursionLimit(int limit) { recursion_limit_set(limit); }

API PyInterpreterState *PyInterpreterState_Get(void) { return &public_interpreter; }
API PyInterpreterState *PyInterpreterState_Main(void) { return &public_interpreter; }
API PyInterpreterState *PyInterpreterState_Head(void) { return &public_interpreter; }
API PyInterpreterState *PyInterpreterState_Next(PyInterpreterState *interpreter) { return NULL; }
API PyThreadState *PyInterpreterState_ThreadHead(PyInterpreterState *interpreter) { return first_thread; }
API int64_t PyInterpreterState_GetID(PyInterpreterState *interpreter) { return 0; }
API PyObject *PyInterpreterState_GetDict(PyInterpreterState *interpreter) { return dict_in(&interpreter->dict); }
