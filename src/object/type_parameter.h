// Type parameters, `type` aliases and Generic: the native half of `typing`, and what the intrinsics call.
#pragma once
#include "object/type.h"

extern Type type_variable_type, type_variable_tuple_type, type_alias_type;
extern Type parameter_specification_type, parameter_args_type, parameter_kwargs_type;

// INTRINSIC_TYPE_VARIABLE, INTRINSIC_PARAMETER_SPECIFICATION and INTRINSIC_TYPE_VARIABLE_TUPLE.
Value type_variable_new(Thread *t, Value name);
Value parameter_specification_new(Thread *t, Value name);
Value type_variable_tuple_new(Thread *t, Value name);
// INTRINSIC_SUBSCRIPT_GENERIC: Generic[*parameters].
Value generic_subscript(Thread *t, Value parameters);
// INTRINSIC_TYPE_ALIAS, from a tuple: the name, the parameters or None, and the function that gives the value.
Value type_alias_new(Thread *t, Value parts);

// INTRINSIC_TYPE_VARIABLE_WITH_BOUND and INTRINSIC_TYPE_VARIABLE_WITH_CONSTRAINTS; `evaluate` is called on demand.
Value type_variable_with_bound(Thread *t, Value name, Value evaluate);
Value type_variable_with_constraints(Thread *t, Value name, Value evaluate);
// INTRINSIC_SET_FUNCTION_TYPE_PARAMETERS; returns the function.
Value function_with_type_parameters(Thread *t, Value function, Value parameters);

// The class typing.Generic, borrowed, and made first if need be.
Value generic_class(Thread *t);
