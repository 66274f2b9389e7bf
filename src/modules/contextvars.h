// Context variables, for native modules that keep a setting in one.
#pragma once
#include "object/value.h"

extern Type context_type, context_variable_type, context_token_type;

// Makes `context` the current one, and then again the one that was before it.
Value context_enter(Thread *t, Value context);
Value context_leave(Thread *t, Value context);

Value context_variable_new(Thread *t, Value name);
// The variable's value in the current context, borrowed; or VALUE_EMPTY.
Value context_variable_find(Thread *t, Value self);
// Where its default is kept.
Value *context_variable_fallback(Value variable);
// Gives the token.
Value context_variable_set(Thread *t, Value variable, Value value);
