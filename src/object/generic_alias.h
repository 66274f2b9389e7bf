// types.GenericAlias: what `list[int]` gives.
#pragma once
#include "object/type.h"

typedef struct {
    Object header;
    Value origin, arguments;  // Anything, and a tuple.
    Value parameters;         // A tuple, or VALUE_EMPTY until it is first asked for.
    void *public_weak_list;
    bool is_starred;
    void *public_call;
} GenericAlias;
PUBLIC_SIZE(GenericAlias, 64);

extern Type generic_alias_type;

ALWAYS_INLINE bool is_generic_alias(Value v) { return is_instance_of(v, &generic_alias_type); }

// origin[arguments]; `arguments` is a tuple or a single argument.
Value generic_alias_new(Thread *t, Value origin, Value arguments);

// A row for the Method table of a type that can be subscripted.
Value generic_alias_class_getitem(Thread *t, Value type, const Arg *args);
#define CLASS_GETITEM_METHOD \
    { "__class_getitem__($type, item, /)", generic_alias_class_getitem, "Return a generic alias, as in list[int]." }

// The rest is shared with unions.

// The type variables in the tuple `arguments`, in order and without repeats. They are kept in `*cache`.
Value generic_cached_parameters(Thread *t, Value arguments, Value *cache);
// The `arguments` of `generic`, with its `parameters` replaced by what `item` gives.
Value generic_substitute(Thread *t, Value generic, Value arguments, Value parameters, Value item);
// How an argument is shown between brackets: `int` or `decimal.Decimal` for a class, and otherwise its repr.
Value generic_describe_argument(Thread *t, Value argument);
