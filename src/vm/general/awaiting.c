// General instructions of `yield from`, `await`, `async for` and `async with`.
#include "object/exception.h"
#include "object/opcode.h"
#include "object/operations.h"
#include "vm/call.h"
#include "vm/general.h"
#include "vm/generator.h"

// Whether it is a coroutine, or a generator that types.coroutine has made into one.
static bool acts_as_coroutine(Value v) {
    return is_coroutine(v) || (is_generator(v) && (as_code(as_generator(v)->code)->flags & CODE_ITERABLE_COROUTINE));
}

Value awaitable_open(Thread *t, Value value) {
    if (acts_as_coroutine(value)) return retain(value);
    if (!table_of(value)->await) {
        return raise_error(t, &type_error_type, "object %T can't be used in 'await' expression", value);
    }
    OWNED Value iterator = TRY(table_of(value)->await(t, value));
    if (acts_as_coroutine(iterator)) return raise_error(t, &type_error_type, "__await__() returned a coroutine");
    if (!is_iterator(iterator)) {
        return raise_error(t, &type_error_type, "__await__() returned non-iterator of type '%T'", iterator);
    }
    return take(&iterator);
}

GENERAL_FUNCTION(general_open_delegate) {
    if (is_generator(slots[0])) return retain(slots[0]);
    if (!is_coroutine(slots[0])) return iter_open(t, slots[0]);
    if (frame_code_of(frame)->flags & (CODE_COROUTINE | CODE_ITERABLE_COROUTINE)) return retain(slots[0]);
    return raise_error(t, &type_error_type, "cannot 'yield from' a coroutine object in a non-coroutine generator");
}

GENERAL_FUNCTION(general_open_awaitable) {
    if (argument != AWAIT_EXPRESSION && !acts_as_coroutine(slots[0]) && !table_of(slots[0])->await) {
        return raise_error(t, &type_error_type,
                           "'async with' received an object from %s that does not implement __await__: %T",
                           argument == AWAIT_ENTER ? "__aenter__" : "__aexit__", slots[0]);
    }
    OWNED Value iterator = TRY(awaitable_open(t, slots[0]));
    if (is_coroutine(iterator) && !is_empty(generator_delegate(as_generator(iterator)))) {
        return raise_error(t, &runtime_error_type, "coroutine is being awaited already");
    }
    return take(&iterator);
}

GENERAL_FUNCTION(general_open_async_iterator) {
    UnaryFunction *open = table_of(slots[0])->async_iter;
    if (!open) {
        return raise_error(t, &type_error_type, "'async for' requires an object with __aiter__ method, got %T",
                           slots[0]);
    }
    OWNED Value iterator = TRY(open(t, slots[0]));
    if (table_of(iterator)->async_next) return take(&iterator);
    return raise_error(t, &type_error_type,
                       "'async for' received an object from __aiter__ that does not implement __anext__: %T", iterator);
}

GENERAL_FUNCTION(general_next_awaitable) {
    Value iterator = slots[-1];
    UnaryFunction *next = table_of(iterator)->async_next;
    if (!next) {
        return raise_error(t, &type_error_type, "'async for' requires an iterator with __anext__ method, got %T",
                           iterator);
    }
    OWNED Value pending = TRY(next(t, iterator));
    Value awaitable = awaitable_open(t, pending);
    if (!is_error(awaitable)) return awaitable;
    return raise_error_from_pending(t, &type_error_type, "'async for' received an invalid object from __anext__: %T",
                                    pending);
}

GENERAL_FUNCTION(general_enter_async_with) {
    slots[1] = TRY(call_async_context_enter(t, slots));
    return VALUE_NONE;
}

GENERAL_FUNCTION(general_end_send) { return retain(slots[1]); }

GENERAL_FUNCTION(general_end_async_for) {
    return is_instance_of(slots[1], &stop_async_iteration_type) ? VALUE_NONE : error_restore(t, retain(slots[1]));
}

// Something was thrown in at a delegation. StopIteration ends that with a value; anything else goes on.
GENERAL_FUNCTION(general_finish_throw) {
    Value exception = slots[2];
    if (!is_instance_of(exception, &stop_iteration_type)) return error_restore(t, retain(exception));
    replace(&slots[0], VALUE_NONE);
    replace(&slots[1], retain_or_none(AS(StopIteration, exception)->value));
    release(exception);
    return VALUE_NONE;
}
