// Thunks: function pointers that carry data. A slot of a public type and an entry of the runtime's table are both bare
// function pointers, each with its own way of passing objects. To put one in the place of the other takes an adapter,
// and a thunk is an adapter bound to the one implementation that it must call. (An adapter that looked the
// implementation up in the object's type would recurse for ever once a type called its base's slot.)
#pragma once
#include "object/value.h"

typedef struct Binding {
    void *adapter;
    void *target, *extra;
    struct Binding *next;  // Another with the same target.
} Binding;

// The binding of the thunk that was called last. An adapter reads it before it calls anything, under the global lock.
extern const Binding *entered_binding;
#define BOUND_TARGET(type) ((type)entered_binding->target)

// Raises ImportError where thunks cannot be made.
Value thunks_initialize(Thread *t);
// The same arguments always give the same thunk, which lasts for good.
void *thunk_bind(void *adapter, void *target, void *extra);
// The binding of `function`, if that is a thunk of `adapter`; or else NULL.
const Binding *thunk_examine(const void *function, const void *adapter);
