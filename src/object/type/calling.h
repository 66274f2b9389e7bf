// Passing arguments on, and calling special methods without binding them.
#pragma once
#include "object/arity.h"
#include "object/error.h"
#include "object/function.h"
#include "object/tuple.h"
#include "object/type/lookup.h"
#include "object/upcalls.h"

ALWAYS_INLINE size_t keyword_count_of(Value names) { return is_empty(names) ? 0 : (size_t)tuple_length(names); }

Value call_found_slowly(Thread *t, Value method, const Value *values, size_t count);

// Calls `method`, which was found in the class of values[0], as a method of that value.
ALWAYS_INLINE Value call_found(Thread *t, Value method, const Value *values, size_t count) {
    // The class may drop the method while it runs.
    OWNED Value held = retain(method);
    if (UNLIKELY(!is_function(held))) return call_found_slowly(t, held, values, count);
    return function_call(t, held, values, count, VALUE_EMPTY);
}

// Whether the type has a __new__.
ALWAYS_INLINE bool table_can_create(const TypeTable *table) { return table->create || table->constructor.function; }
