// What the native classes of `typing` share.
#pragma once
#include "object/operations.h"

// Calls the function `name` of the module `typing`, which holds the half that is written in Python.
Value typing_call(Thread *t, Value name, const Value *values, size_t count);
#define TYPING_CALL(t, name, ...) typing_call(t, name, VALUES(__VA_ARGS__))
// typing.Unpack[variable].
Value typing_unpack(Thread *t, Value variable);
// The name of the module whose code is running, or None; borrowed.
Value typing_calling_module(Thread *t);
// `*value`, which is first computed by calling `evaluate` if it is empty.
Value typing_evaluate_once(Thread *t, Value *value, Value evaluate);
