// types.SimpleNamespace: an object that is nothing but its attributes.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    Value dict;
} Namespace;

extern Type namespace_type;

// A namespace with a copy of the items of `dict`, which may be VALUE_EMPTY.
Value namespace_new(Thread *t, Value dict);
