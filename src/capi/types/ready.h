// Making an extension's type usable.
#pragma once
#include "capi/boundary.h"

// The items of its instances follow whatever fields a subclass adds, as those of `type` do.
enum { TYPE_ITEMS_AT_END = 1 << 23 };

// PyType_Ready.
Value type_make_ready(Thread *t, Type *type);
// Gives the type the slots, sizes and flags that it leaves to its bases (inherit.c). Its MRO and dict must be made.
void type_inherit(PyTypeObject *type);
// The part of that which the layout depends on, and which needs only tp_base.
void type_inherit_layout(PyTypeObject *type);
