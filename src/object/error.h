// Raising and catching. The pending exception is `t->exception`; whatever sets it returns VALUE_ERROR.
#pragma once
#include <stdarg.h>

#include "object/thread.h"
#include "object/type.h"

// Every built-in exception class: ValueError is `value_error_type`, OSError `os_error_type`.
#include "object/exception/classes.h"

// `format` is str_format's: printf's %s %c %d %u %x %p with their widths and sizes, and for a Value
// %U (a str), %S (its str), %R (its repr), %A (its ascii) and %T (the name of its type).
COLD Value raise_error(Thread *t, Type *type, const char *format, ...);
// The same, with the pending exception as the new one's cause.
COLD Value raise_error_from_pending(Thread *t, Type *type, const char *format, ...);
// Raises type(argument), or type() if it is VALUE_EMPTY. A tuple stays one argument, as a KeyError needs.
Value raise_with(Thread *t, Type *type, Value argument);
// Raises an instance, giving it the exception being handled as its context.
Value raise_instance(Thread *t, Value exception);
COLD Value raise_memory_error(Thread *t);
// The OSError for `errno`. Either file name may be VALUE_EMPTY.
COLD Value raise_os_error(Thread *t, Value filename, Value second_filename);
static inline Value raise_errno(Thread *t) { return raise_os_error(t, VALUE_EMPTY, VALUE_EMPTY); }
// How the `set` of an attribute that cannot be deleted starts.
static inline Value refuse_deletion(Thread *t, Value value) {
    return is_empty(value) ? raise_error(t, &attribute_error_type, "cannot delete attribute") : VALUE_NONE;
}

ALWAYS_INLINE bool error_is_pending(const Thread *t) { return !is_empty(t->exception); }
ALWAYS_INLINE bool error_matches(const Thread *t, const Type *type) {
    return error_is_pending(t) && is_instance_of(t->exception, type);
}
ALWAYS_INLINE void error_clear(Thread *t) { clear(&t->exception); }
// The pending exception, now owned by the caller; or VALUE_EMPTY.
ALWAYS_INLINE Value error_take(Thread *t) { return take(&t->exception); }

// Makes what error_take gave pending again, consuming it.
ALWAYS_INLINE Value error_restore(Thread *t, Value exception) {
    replace(&t->exception, exception);
    return VALUE_ERROR;
}

// Drops the pending exception if it is a `type`, and says whether it did.
ALWAYS_INLINE bool error_catch(Thread *t, const Type *type) {
    if (!error_matches(t, type)) return false;
    error_clear(t);
    return true;
}

// Like error_restore; but if another exception is pending, `earlier` becomes its context instead.
Value error_chain(Thread *t, Value earlier);
// The innermost exception being handled, borrowed; or VALUE_EMPTY.
Value error_being_handled(const Thread *t);

// For a pointer that is NULL when memory ran out: `Cell *cell = TRY_ALLOCATE(t, object_allocate(...))`.
#define TRY_ALLOCATE(t, allocation)                              \
    ({                                                           \
        __auto_type allocated_ = (allocation);                   \
        if (UNLIKELY(!allocated_)) return raise_memory_error(t); \
        allocated_;                                              \
    })
