// Context variables, for native modules that keep a setting in one.
#pragma once
#include "object/value.h"

Value context_variable_new(Thread *t, Value name);
// The variable's value in the current context, borrowed; or VALUE_EMPTY.
Value context_variable_find(Thread *t, Value self);
// Gives the token.
Value context_variable_set(Thread *t, Value variable, Value value);
