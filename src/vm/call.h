// Calls made by the interpreter. Where the callee is written in Python these push and link its frame and
// return VALUE_ENTERED, so that the call stays inside the interpreter's loop.
#pragma once
#include "object/error.h"
#include "object/instance.h"
#include "vm/frame.h"

// Calls with a call's stack slots, consuming them: a method or VALUE_EMPTY, its self or else the callable,
// and `count` arguments, of which the last have `names`.
Value call_slots(Thread *t, Value *slots, size_t count, Value names);
// callable(*arguments, **keywords), borrowing them. `keywords` is a dict or VALUE_EMPTY.
Value call_with_unpacking(Thread *t, Value callable, Value arguments, Value keywords);
// Replaces the context manager in `*slot` with its bound __exit__, and calls its __enter__.
Value call_context_enter(Thread *t, Value *slot);
// The same for `async with`; it never enters a frame.
Value call_async_context_enter(Thread *t, Value *slot);

// The result of a call whose frame had FRAME_INITIALIZES or FRAME_OPERATES among its `traits`, given what the
// frame returned, which may be VALUE_ERROR. Consumes that, and what waited in the caller's registers.
Value call_complete_slowly(Thread *t, Frame *caller, uint64_t traits, Value returned);

ALWAYS_INLINE Value call_complete(Thread *t, Frame *caller, uint64_t traits, Value returned) {
    if ((traits & FRAME_INITIALIZES) && is_none(returned)) return caller->registers[caller->ip->d];
    return call_complete_slowly(t, caller, traits, returned);
}

// The Python function that calling `type` comes down to, after making a bare instance; or VALUE_EMPTY.
Value plain_initializer_of(Value type);

ALWAYS_INLINE Value instance_new(Thread *t, Type *type) {
    if (type->basic_size != sizeof(Object) || !type->table->instance_size) return object_new(t, type, 0);
    return value_of(TRY_ALLOCATE(t, instance_allocate(type)));
}

// How errors name a callable: "module.function()".
Value call_describe(Thread *t, Value callable);
