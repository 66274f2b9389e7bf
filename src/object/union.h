// types.UnionType: what `int | str` gives.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    Value arguments;   // A tuple of two or more, in which None stands as its type.
    Value parameters;  // A tuple, or VALUE_EMPTY until it is first asked for.
} Union;

extern Type union_type;

ALWAYS_INLINE bool is_union(Value v) { return has_type(v, &union_type); }
// Borrowed. isinstance and issubclass treat a union as this tuple.
ALWAYS_INLINE Value union_arguments(Value v) { return AS(Union, v)->arguments; }

// The `|` of types, aliases and unions. NotImplemented unless both operands are one of those, or None.
Value union_or(Thread *t, Value left, Value right);
