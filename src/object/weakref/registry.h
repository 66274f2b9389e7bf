// What the weak reference types share.
#pragma once
#include "object/weakref.h"

// A reference of `type`, which is weakref_type, a subclass or a proxy type. One with no callback may be shared.
Value weak_reference_make(Thread *t, Type *type, Value referent, Value callback);

// Where the head of an object's list is kept, until a reference to any object is next made or dies; or NULL.
WeakReference **weak_reference_list(Value referent);

void weak_reference_traverse(Object *self, Visitor *visitor);
// Serves as both `clear` and `destroy`.
void weak_reference_clear(Object *self);
