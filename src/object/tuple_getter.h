// The descriptor of one field of a named tuple. It stands here so that attribute caches can see through it.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    ssize_t index;
    Value doc;
} TupleGetter;

extern Type tuple_getter_type;
