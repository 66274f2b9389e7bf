// Passing arguments on, and calling special methods without binding them.
#pragma once
#include "object/arity.h"
#include "object/error.h"
#include "object/function.h"
#include "object/tuple.h"
#include "object/type/lookup.h"
#include "object/upcalls.h"

ALWAYS_INLINE size_t keyword_count_of(Value names) { return is_empty(names) ? 0 : (size_t)tuple_length(names); }

// Gives `call` the items of `tuple`, and those of `dict`, which is not empty, as keywords.
Value call_spreading(Thread *t, VectorFunction *call, Value callable, Value tuple, Value dict);

Value call_found_slowly(Thread *t, Value method, const Value *values, size_t count);

// Calls `method`, which was found in the class of values[0], as a method of that value.
ALWAYS_INLINE Value call_found(Thread *t, Value method, const Value *values, size_t count) {
    if (UNLIKELY(!is_function(method))) return call_found_slowly(t, method, values, count);
    return function_call(t, method, values, count, VALUE_EMPTY);
}

// The Python function that is the class's __new__, borrowed; or VALUE_EMPTY.
Value type_python_creator(Type *type);
// Ends a call of `type` whose __new__ gave `made`, consuming that: runs __init__ if it is an instance.
Value type_finish_call(Thread *t, Type *type, Value made, const Value *values, size_t count, Value names);

// These check and consume what a __bool__ and a __len__ returned.
Value truth_from_answer(Thread *t, Value truth);
Value length_from_answer(Thread *t, Value returned, ssize_t *result);
// The special method behind a comparison, such as __lt__.
Value comparison_method_name(CompareOp op);
// The rest of compare_operation, once the left operand has been asked first and has answered NotImplemented.
Value compare_reflected(Thread *t, CompareOp op, Value left, Value right);

// Whether the type has a __new__.
ALWAYS_INLINE bool table_can_create(const TypeTable *table) { return table->create || table->constructor.function; }
