// Weak references and proxies.
//
// The references to an object form a list, whose head is in a table keyed by the object's address; so an
// object pays nothing for being weakly referable. MARK_WEAKLY_REFERENCED says that it has an entry.
#pragma once
#include "object/type.h"

typedef struct WeakReference {
    Object header;
    Value referent;  // Borrowed; None once it has died.
    Value callback;  // Or VALUE_EMPTY.
    Hash hash;       // -1 until known.
    struct WeakReference *previous, *next;
    void *public_call;
} WeakReference;
PUBLIC_OFFSET(WeakReference, referent, 16);
PUBLIC_SIZE(WeakReference, 64);

extern Type weakref_type, weak_proxy_type, weak_callable_proxy_type;

ALWAYS_INLINE bool is_weakref(Value v) { return is_instance_of(v, &weakref_type); }
ALWAYS_INLINE bool is_weak_proxy(Value v) {
    return has_type(v, &weak_proxy_type) || has_type(v, &weak_callable_proxy_type);
}
// Cython may give a type its offset only after it has been made ready.
ALWAYS_INLINE bool is_weakly_referable(Value v) {
    return has_type_flag(v, TYPE_WEAKLY_REFERABLE) || type_of(v)->weak_list_offset > 0;
}

// The referent of a reference or proxy, borrowed; or None if it is dead or dying.
ALWAYS_INLINE Value weakref_referent(Value reference) {
    Value referent = AS(WeakReference, reference)->referent;
    return as_object(referent)->count > 0 ? referent : VALUE_NONE;
}

// `callback` may be None or VALUE_EMPTY.
Value weakref_new(Thread *t, Value referent, Value callback);
Value weak_proxy_new(Thread *t, Value referent, Value callback);

// The head of the list of references to `referent`, or NULL.
WeakReference *weakref_first(Value referent);
// The Getter of __weakref__.
Value weakref_get_first(Thread *t, Value referent);

// Makes one reference dead, keeping its callback.
void weakref_detach(WeakReference *reference);
// For an object that is dying: makes all references to it dead, then calls their callbacks, the newest first.
void weakrefs_notify(Object *object);

// Dead references whose callbacks are due, linked through `next`.
typedef struct {
    WeakReference *first, *last;
} CallbackQueue;
// Does nothing if the reference has no callback, or is itself dying.
void callback_queue_add(CallbackQueue *queue, WeakReference *reference);
void callback_queue_run(Thread *t, CallbackQueue *queue);
